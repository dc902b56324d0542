//! Checking a layout against Vulkan's rules and against the shaders that are to use it.

use std::ops::Range;

use ashpipe_reflect::{
    Binding, Count, DescriptorKind, EntryPoint, Resource, SourcePositions, Stage,
};

use super::PushRange;
use super::push::depth_bounds_bytes;
use crate::convert::stage_list;
use crate::write::sampler_problem;
use crate::{BindingDescription, Fault, LayoutDescription, LinkError, Placement, stage_flag};

impl LayoutDescription {
    /// Checks that Vulkan allows this layout on some device, and that it serves everything that
    /// `entries` use.
    ///
    /// # Errors
    ///
    /// Returns a [`LinkError`] with every fault found:
    ///
    /// - [`Fault::Layout`] if the layout breaks a rule of Vulkan that holds on every device.
    /// - [`Fault::Unsuited`] if a resource has no binding, or one of the wrong type, count, stages
    ///   or immutable sampler, or if no push-constant range covers a stage's block.
    pub fn check(&self, entries: &[EntryPoint<'_>]) -> Result<(), LinkError> {
        let mut faults = Vec::new();
        self.check_rules(entries, &mut faults);
        for entry in entries {
            self.check_serves(entry, u32::MAX, &mut faults);
        }
        LinkError::check(faults)
    }

    /// Checks that it serves what `entries` use of its own sets, whatever they use of later ones.
    pub(crate) fn check_as_start(&self, entries: &[EntryPoint<'_>]) -> Result<(), LinkError> {
        let mut faults = Vec::new();
        for entry in entries {
            self.check_serves(entry, self.sets.len() as u32, &mut faults);
        }
        LinkError::check(faults)
    }

    /// Checks that the fragment stage's push constants have room for the bounds that its depth is
    /// clamped to: two `f32` values, `offset` bytes in.
    ///
    /// # Errors
    ///
    /// - [`Fault::Unsuited`] if the fragment stage has no push-constant range that covers them.
    /// - [`Fault::Layout`] if a resource is placed at the same bytes of the push data.
    pub fn check_depth_bounds(&self, offset: u32) -> Result<(), LinkError> {
        if let Some(problem) = self.push_range_problem(Stage::Fragment, depth_bounds_bytes(offset))
        {
            let item = "the depth bounds".into();
            let positions = SourcePositions::default();
            return Err(Fault::Unsuited { stage: Stage::Fragment, item, problem, positions }.into());
        }
        let bounds = depth_bounds_bytes(offset);
        for (set, binding) in self.bindings() {
            if let Some(bytes) = binding.pushed_bytes()
                && u64::from(bytes.start) < bounds.end
                && bounds.start < u64::from(bytes.end)
            {
                let item = binding_label(&[], set, binding.binding);
                let problem =
                    format!("is pushed at bytes {bytes:?}, but the depth bounds are at {bounds:?}");
                return Err(Fault::layout(item, problem).into());
            }
        }
        Ok(())
    }

    /// Adds resources that would overwrite each other in push data. Two may share one whole place.
    fn check_placements(&self, entries: &[EntryPoint], faults: &mut Vec<Fault>) {
        let mut pushed = Vec::new();
        for (set, binding) in self.bindings() {
            if let Some(bytes) = binding.pushed_bytes() {
                pushed.push((bytes, set, binding));
            }
        }
        pushed.sort_by_key(|(bytes, ..)| bytes.start);
        for pair in pushed.windows(2) {
            let (first_bytes, first_set, first) = &pair[0];
            let (bytes, set, binding) = &pair[1];
            let is_shared = bytes == first_bytes && binding.placement == first.placement;
            if bytes.start < first_bytes.end && !is_shared {
                let other = binding_label(entries, *first_set, first.binding);
                let item = binding_label(entries, *set, binding.binding);
                let problem =
                    format!("is pushed at bytes {bytes:?}, but {other} is at {first_bytes:?}");
                faults.push(Fault::layout(item, problem));
                return;
            }
        }
    }

    /// Adds what Vulkan would refuse on any device. `entries` only give names to the bindings.
    fn check_rules(&self, entries: &[EntryPoint], faults: &mut Vec<Fault>) {
        for (index, set) in (0..).zip(&self.sets) {
            let fault = |binding, problem: &str| match resource_at(entries, index, binding) {
                Some(resource) => Fault::layout_of(resource, problem),
                None => Fault::layout(binding_label(&[], index, binding), problem),
            };
            set.check(fault, faults);
        }
        if self.sets.iter().filter(|set| set.is_push_descriptor()).count() > 1 {
            let problem = "has more than one set of push descriptors";
            faults.push(Fault::layout("the layout", problem));
        }
        self.check_model(faults);
        self.check_push_ranges(faults);
        self.check_placements(entries, faults);
    }

    /// Adds a fault for each thing that `entry` uses and this layout does not serve. A resource
    /// past the first `sets` sets is passed over, unless that is `u32::MAX`.
    fn check_serves(&self, entry: &EntryPoint, sets: u32, faults: &mut Vec<Fault>) {
        let stage = entry.stage();
        for used in entry.bindings() {
            if sets != u32::MAX && used.set() >= sets {
                continue;
            }
            let problem = match self.binding(used.set(), used.binding()) {
                Some(given) => binding_problem(given, used, stage),
                None => Some("it has no such binding".into()),
            };
            if let Some(problem) = problem {
                let positions = SourcePositions::of([used.position()]);
                faults.push(Fault::Unsuited { stage, item: used.to_string(), problem, positions });
            }
        }
        if let Some(block) = entry.push_constants()
            && let Some(problem) = self.push_range_problem(stage, block.start()..block.size())
        {
            let item = format!("push-constant {block}");
            let positions = SourcePositions::of([block.position()]);
            faults.push(Fault::Unsuited { stage, item, problem, positions });
        }
    }

    /// Why the push constants of `stage` do not cover `bytes`.
    fn push_range_problem(&self, stage: Stage, bytes: Range<u64>) -> Option<String> {
        let needed = PushRange::covering(stage_flag(stage), bytes);
        if needed.is_empty() {
            return None;
        }
        // A stage may be in only one range, so that range must cover all the bytes.
        match self.push_ranges.iter().find(|given| given.stages.contains(needed.stages)) {
            Some(given) if given.contains(&needed) => None,
            Some(given) => Some(format!("its range is {given}, but {needed} are needed")),
            None => Some(format!("it has no range of {needed}")),
        }
    }
}

/// Names a binding as the first shader that uses it does, or else by its numbers.
pub(crate) fn binding_label(entries: &[EntryPoint], set: u32, binding: u32) -> String {
    match resource_at(entries, set, binding) {
        Some(resource) => resource.to_string(),
        None => format!("set {set}, binding {binding}"),
    }
}

fn resource_at<'m>(entries: &[EntryPoint<'m>], set: u32, binding: u32) -> Option<Resource<'m>> {
    for entry in entries {
        for used in entry.bindings() {
            if used.set() == set && used.binding() == binding {
                return Some(used.resource());
            }
        }
    }
    None
}

/// Why the layout's binding `given` does not serve what `stage` declares there.
fn binding_problem(given: &BindingDescription, used: Binding, stage: Stage) -> Option<String> {
    let declared = used.kind();
    if !given.kinds().any(|kind| kind.serves(declared)) {
        let types = match given.types() {
            [only] => format!("{only:?}"),
            several => format!("{several:?}"),
        };
        return Some(format!("it has {types} there, but the shader declares a {declared}"));
    }
    // 10391.
    if given.is_inline() && used.dimensions().next().is_some() {
        return Some("it has an inline block there, but the shader declares an array".into());
    }
    // 11318 and 11378.
    if let Some(Placement::PushedAddress(_)) = given.placement {
        if used.dimensions().next().is_some() {
            return Some("it has one address there, but the shader declares an array".into());
        }
        if used.resource().is_measured() {
            return Some("it has only an address there, but the shader asks for a length".into());
        }
    }
    if !given.stages.contains(stage_flag(stage)) {
        if given.stages.is_empty() {
            return Some("no stage can see it".into());
        }
        return Some(format!("only {} can see it", stage_list(given.stages)));
    }

    // A binding that has no count yet is reported by `check_rules`.
    if let Count::Fixed(count) = given.count() {
        // A runtime array may have any length, but needs at least one descriptor.
        let needed = used.count().fixed().unwrap_or(1);
        let descriptors = given.descriptors();
        if descriptors < needed {
            return Some(format!(
                "it has {descriptors} descriptors there, but the shader declares {needed}"
            ));
        }
        // The count of an inline uniform block is its size in bytes.
        if given.is_inline()
            && let Some(block) = used.block()
            && u64::from(count) < block.size()
        {
            let size = block.size();
            return Some(format!(
                "its inline block has {count} bytes, but the shader's has {size}"
            ));
        }
    }

    immutable_sampler_problem(given, used)
}

/// Why an immutable sampler of `given` does not suit what the shader does with it.
fn immutable_sampler_problem(given: &BindingDescription, used: Binding) -> Option<String> {
    // A variable that sees only the image of a combined image sampler never uses its sampler.
    if !used.kind().serves(DescriptorKind::Sampler) {
        return None;
    }
    // A single sampler stands for every element, so it must suit all that is done to any.
    let is_shared = given.samplers.len() == 1;
    for (element, sampler) in (0..).zip(&given.samplers) {
        let access = if is_shared { used.access() } else { used.access_at(element) };
        if let Some(problem) = sampler_problem(&sampler.raw(), access) {
            return Some(format!("its immutable sampler {problem}"));
        }
    }
    None
}
