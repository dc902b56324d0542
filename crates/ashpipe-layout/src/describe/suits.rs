//! Checking a layout against Vulkan's rules and against the shaders that are to use it.

use ash::vk;
use ashpipe_reflect::{Access, Binding, Count, EntryPoint, Stage};

use super::PushRange;
use crate::convert::stage_list;
use crate::write::sampler_problem;
use crate::{BindingDescription, Fault, LayoutDescription, LinkError, stage_flag};

impl LayoutDescription {
    /// Checks that Vulkan allows this layout on some device, and that it serves everything that
    /// `entries` use. The error holds every fault found.
    pub fn check(&self, entries: &[EntryPoint<'_>]) -> Result<(), LinkError> {
        let mut faults = Vec::new();
        for (index, set) in (0..).zip(&self.sets) {
            let label = |binding| {
                let mut used = entries.iter().flat_map(EntryPoint::bindings);
                used.find(|used| (used.set(), used.binding()) == (index, binding)).map_or_else(
                    || format!("set {index}, binding {binding}"),
                    |used| used.to_string(),
                )
            };
            set.check(label, &mut faults);
        }
        if self.sets.iter().filter(|set| set.is_push_descriptor()).count() > 1 {
            let problem = "has more than one set of push descriptors".into();
            faults.push(Fault::Layout { item: "the layout".into(), problem });
        }
        self.check_push_ranges(&mut faults);

        for entry in entries {
            let stage = entry.stage();
            for used in entry.bindings() {
                let problem = match self.binding(used.set(), used.binding()) {
                    Some(given) => mismatch(given, used, stage),
                    None => Some("it has no such binding".into()),
                };
                faults.extend(problem.map(|problem| Fault::Unsuited {
                    stage,
                    item: used.to_string(),
                    problem,
                }));
            }
            if let Some(block) = entry.push_constants() {
                let bytes = block.start()..block.size();
                faults.extend(self.uncovered(stage, bytes, || format!("push-constant {block}")));
            }
        }
        LinkError::check(faults)
    }

    /// Checks that the fragment stage's push constants have room for depth bounds at `offset`.
    #[doc(hidden)]
    pub fn check_depth_bounds(&self, offset: u32) -> Result<(), LinkError> {
        let bytes = offset.into()..u64::from(offset) + 8;
        let fault = self.uncovered(Stage::Fragment, bytes, || "the depth bounds".into());
        LinkError::check(Vec::from_iter(fault))
    }

    fn uncovered(
        &self,
        stage: Stage,
        bytes: std::ops::Range<u64>,
        item: impl Fn() -> String,
    ) -> Option<Fault> {
        let needed = PushRange::covering(stage_flag(stage), bytes);
        let problem =
            match self.push_ranges.iter().find(|given| given.stages.contains(needed.stages)) {
                _ if needed.start >= needed.end => return None,
                Some(given) if given.contains(&needed) => return None,
                Some(given) => format!("its range is {given}, but {needed} are needed"),
                None => format!("it has no range of {needed}"),
            };
        Some(Fault::Unsuited { stage, item: item(), problem })
    }
}

fn mismatch(given: &BindingDescription, used: Binding, stage: Stage) -> Option<String> {
    let needed = used.count().fixed().unwrap_or(1);
    let block_size = used.block().map_or(0, |block| block.size());
    match given.count() {
        _ if !given.kind().serves(used.kind()) => {
            Some(format!("it has {:?} there, but the shader declares a {}", given.ty, used.kind()))
        }
        _ if !given.stages.contains(stage_flag(stage)) => Some(match given.stages {
            stages if stages == vk::ShaderStageFlags::empty() => "no stage can see it".into(),
            stages => format!("only {} can see it", stage_list(stages)),
        }),
        Count::Fixed(_) if given.descriptors() < needed => Some(format!(
            "it has {} descriptors there, but the shader declares {needed}",
            given.descriptors()
        )),
        Count::Fixed(bytes) if given.is_inline() && u64::from(bytes) < block_size => {
            Some(format!("its inline block has {bytes} bytes, but the shader's has {block_size}"))
        }
        _ if !used.kind().serves(ashpipe_reflect::DescriptorKind::Sampler) => None,
        _ => (0..).zip(&given.samplers).find_map(|(element, sampler)| {
            let access: Access =
                if given.samplers.len() == 1 { used.access() } else { used.access_at(element) };
            let problem = sampler_problem(&sampler.raw(), access)?;
            Some(format!("its immutable sampler {problem}"))
        }),
    }
}
