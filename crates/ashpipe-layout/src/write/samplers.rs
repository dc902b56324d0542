//! Checking bound samplers against the images that they are used on.

use ashpipe_reflect::{Access, DescriptorKind as Kind};

use super::descriptor::Contents;
use super::image::{Image, Sampling};
use super::table::{Pairing, Slot};
use super::writes::Bound;
use crate::{BindError, DescriptorWrites, PipelineLayout};

const SAMPLES: Access = Access::SAMPLE.union(Access::COMPARE);

impl<T> DescriptorWrites<T> {
    /// Checks the samplers of `slot` against their own images, and against those in these writes.
    pub(super) fn check_pairs(
        &self,
        layout: &PipelineLayout,
        slot: &Slot,
    ) -> Result<(), BindError> {
        if slot.kind == Kind::CombinedImageSampler {
            for halves in self.in_binding(slot).chunk_by(|a, b| a.at.element == b.at.element) {
                check_combined(slot, halves)?;
            }
        }
        for &pairing in &slot.pairings {
            Self::check_pairing(layout, slot, pairing, |_| self)?;
        }
        Ok(())
    }

    /// Checks samplers against the images of other sets that the shaders of `layout` use them on,
    /// where the sets were collected apart. `of_set` gives the writes of each.
    #[inline]
    #[doc(hidden)]
    pub fn check_across_sets<'a>(
        layout: &PipelineLayout,
        of_set: impl Fn(u32) -> &'a Self,
    ) -> Result<(), BindError>
    where
        T: 'a,
    {
        for slot in layout.table().slots() {
            for &pairing in slot.pairings.iter().filter(|pairing| pairing.image_set != slot.set) {
                Self::check_pairing(layout, slot, pairing, &of_set)?;
            }
        }
        Ok(())
    }

    /// Where one side is picked at run time, it is enough that one of its elements suits. If both
    /// are, or if that side is a table, nothing can be told.
    fn check_pairing<'a>(
        layout: &PipelineLayout,
        samplers: &Slot,
        pairing: Pairing,
        of_set: impl Fn(u32) -> &'a Self,
    ) -> Result<(), BindError>
    where
        T: 'a,
    {
        let Some(images) = layout.table().slot((pairing.image_set, pairing.image_binding)) else {
            return Ok(());
        };
        let candidates = |slot: &Slot, element: Option<u32>| match element {
            Some(element) => element..element.saturating_add(1),
            None if slot.is_table => 0..0,
            None => 0..slot.layout.descriptors(),
        };
        let sampler_elements = candidates(samplers, pairing.sampler_element);
        let image_elements = candidates(images, pairing.image_element);
        if sampler_elements.len() > 1 && image_elements.len() > 1 {
            return Ok(());
        }

        let mut refusal = None;
        for sampler_element in sampler_elements {
            let halves = of_set(samplers.set).in_element(samplers, sampler_element);
            let Some(sampling) = sampling(samplers, sampler_element, halves) else { break };
            for element in image_elements.clone() {
                let Some(image) = image(of_set(images.set).in_element(images, element)) else {
                    break;
                };
                let is_sampled = samplers.access_at(sampler_element).intersects(SAMPLES)
                    && images.access_at(element).intersects(SAMPLES);
                let Some(problem) = sampling.problem_with(image, is_sampled) else { return Ok(()) };
                refusal.get_or_insert_with(|| images.unsuited(element, problem));
            }
        }
        refusal.map_or(Ok(()), Err)
    }

    fn in_element(&self, slot: &Slot, element: u32) -> &[Bound<T>] {
        let all = self.in_binding(slot);
        let rest = &all[all.partition_point(|bound| bound.at.element < element)..];
        &rest[..rest.partition_point(|bound| bound.at.element == element)]
    }
}

/// Checks one combined image sampler, of which `halves` are bound.
fn check_combined<T>(slot: &Slot, halves: &[Bound<T>]) -> Result<(), BindError> {
    let element = halves[0].at.element;
    let Some(image) = image(halves) else { return Err(unpaired(slot, element, "image")) };
    let Some(sampling) = sampling(slot, element, halves) else {
        // Only its creator knows the samplers of an adopted layout.
        if slot.layout.has_immutable_samplers() {
            return Ok(());
        }
        return Err(unpaired(slot, element, "sampler"));
    };
    let is_sampled = slot.demand_at(element).access.intersects(SAMPLES);
    let Some(problem) = sampling.problem_with(image, is_sampled) else { return Ok(()) };

    // In a table, the image may be there for a variable that these shaders do not sample.
    let mut sampled = slot.aliases.iter().filter(|alias| alias.access.intersects(SAMPLES));
    if slot.may_pass_over(element)
        && !sampled.any(|alias| image.problem(slot.kind, alias.demand()).is_none())
    {
        return Ok(());
    }
    Err(slot.unsuited(element, problem))
}

fn image<T>(halves: &[Bound<T>]) -> Option<&Image> {
    match &halves.first()?.descriptor.0 {
        Contents::Image(image) => Some(image),
        _ => None,
    }
}

/// How an element of `slot` samples, which has `halves` bound or an immutable sampler.
fn sampling<T>(slot: &Slot, element: u32, halves: &[Bound<T>]) -> Option<Sampling> {
    match (halves.last().map(|half| &half.descriptor.0), &slot.layout.samplers[..]) {
        (Some(&Contents::Sampler(_, sampling)), _) => Some(sampling),
        (_, [all]) => Some(Sampling::from(&all.raw())),
        (_, each) => each.get(element as usize).map(|own| Sampling::from(&own.raw())),
    }
}

pub(super) fn unpaired(slot: &Slot, element: u32, half: &str) -> BindError {
    BindError::Unbound(format!("the {half} of {}", slot.element_label(element)))
}
