//! Checking bound samplers against the images that they are used on.

use std::ops::Range;

use ashpipe_reflect::{Access, DescriptorKind as Kind};

use super::descriptor::Contents;
use super::equal_range;
use super::image::{Image, Sampling};
use super::list::Bound;
use super::refusal::{Caller, Cause};
use super::slot::{Pairing, Slot};
use crate::{BindError, DescriptorWrites, PipelineLayout};

/// The accesses that go through a sampler.
const SAMPLES: Access = Access::SAMPLE.union(Access::COMPARE);

impl<T> DescriptorWrites<T> {
    /// Checks the samplers of `slot` against their own images, and against those in these writes.
    pub(super) fn check_pairs(
        &self,
        layout: &PipelineLayout,
        slot: &Slot,
        caller: Caller,
    ) -> Result<(), BindError> {
        if slot.kind == Kind::CombinedImageSampler {
            for halves in self.in_binding(slot).chunk_by(|a, b| a.at.element == b.at.element) {
                // A mutable binding holds other kinds too.
                if halves[0].at.kind == slot.kind {
                    check_combined(layout, slot, halves, caller)?;
                }
            }
        }
        for &pairing in &slot.pairings {
            Self::check_pairing(layout, slot, pairing, |_, _, _| self)?;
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
        if !layout.table().pairs_across_sets {
            return Ok(());
        }
        for slot in layout.table().slots() {
            for &pairing in &slot.pairings {
                // A pair within one set is checked when that set is written.
                if pairing.image_set != slot.set {
                    Self::check_pairing(layout, slot, pairing, |set, _, _| of_set(set))?;
                }
            }
        }
        Ok(())
    }

    /// Checks every separate sampler against the images that the shaders of `layout` use it on.
    /// `holder` gives the writes that have an element, from its set and the position of its binding.
    #[doc(hidden)]
    pub fn check_all_pairings<'a>(
        layout: &PipelineLayout,
        holder: impl Fn(u32, u32, u32) -> &'a Self,
    ) -> Result<(), BindError>
    where
        T: 'a,
    {
        for slot in layout.table().slots() {
            for &pairing in &slot.pairings {
                Self::check_pairing(layout, slot, pairing, &holder)?;
            }
        }
        Ok(())
    }

    /// Checks a sampler of the binding `samplers` against an image that a shader uses it on.
    ///
    /// If the shader picks one of the two at run time, it is enough that one element suits. If it
    /// picks both, or picks from a table, nothing can be told.
    fn check_pairing<'a>(
        layout: &PipelineLayout,
        samplers: &Slot,
        pairing: Pairing,
        holder: impl Fn(u32, u32, u32) -> &'a Self,
    ) -> Result<(), BindError>
    where
        T: 'a,
    {
        let Some(images) = layout.table().slot((pairing.image_set, pairing.image_binding)) else {
            return Ok(());
        };
        let sampler_elements = candidates(samplers, pairing.sampler_element);
        let image_elements = candidates(images, pairing.image_element);
        if sampler_elements.len() > 1 && image_elements.len() > 1 {
            return Ok(());
        }

        let halves_of = |slot: &Slot, element| {
            holder(slot.set, slot.position, element).in_element(slot, element)
        };
        // Each search stops at an element that is not bound here. Completeness is checked apart.
        let mut refusal = None;
        for sampler_element in sampler_elements {
            let halves = halves_of(samplers, sampler_element);
            let Some(sampling) = sampling(samplers, sampler_element, halves) else { break };
            for element in image_elements.clone() {
                let Some(image) = image(halves_of(images, element)) else {
                    break;
                };
                let is_sampled = samplers.access_at(sampler_element).intersects(SAMPLES)
                    && images.access_at(element).intersects(SAMPLES);
                let Some(problem) = sampling.problem_with(image, is_sampled) else { return Ok(()) };
                if refusal.is_none() {
                    refusal = Some((element, problem));
                }
            }
        }
        let Some((element, problem)) = refusal else { return Ok(()) };
        let error = images.unsuited(element, Cause::Mismatch, problem);
        Err(images.locate_bound(layout, element, error))
    }

    pub(super) fn in_element(&self, slot: &Slot, element: u32) -> &[Bound] {
        equal_range(self.in_binding(slot), element, |bound| bound.at.element)
    }
}

/// The elements of `slot` that may be meant by an index, which is `None` if it is not constant.
fn candidates(slot: &Slot, element: Option<u32>) -> Range<u32> {
    match element {
        Some(element) => element..element.saturating_add(1),
        // Any element of a table may be there only for other shaders.
        None if slot.is_table => 0..0,
        None => 0..slot.layout.descriptors(),
    }
}

/// Checks one combined image sampler, of which `halves` are bound.
pub(super) fn check_combined(
    layout: &PipelineLayout,
    slot: &Slot,
    halves: &[Bound],
    caller: Caller,
) -> Result<(), BindError> {
    let element = halves[0].at.element;
    let Some(image) = image(halves) else {
        return Err(slot.unpaired(layout, element, "image", caller));
    };
    let Some(sampling) = sampling(slot, element, halves) else {
        // Only its creator knows the samplers of an adopted layout.
        if slot.layout.has_immutable_samplers() {
            return Ok(());
        }
        return Err(slot.unpaired(layout, element, "sampler", caller));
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
    Err(slot.locate_bound(layout, element, slot.unsuited(element, Cause::Mismatch, problem)))
}

/// The image among the `halves` of one element, where it sorts first.
fn image(halves: &[Bound]) -> Option<&Image> {
    match halves.first()?.descriptor.contents() {
        Contents::Image(image, _) => Some(image),
        _ => None,
    }
}

/// How an element of `slot` samples, which has `halves` bound or an immutable sampler.
fn sampling(slot: &Slot, element: u32, halves: &[Bound]) -> Option<Sampling> {
    if let Some(last) = halves.last()
        && let Contents::Sampler(_, sampling, _) = last.descriptor.contents()
    {
        return Some(*sampling);
    }
    let immutable = match &slot.layout.samplers[..] {
        [for_all] => for_all,
        for_each => for_each.get(element as usize)?,
    };
    Some(Sampling::from(immutable))
}
