//! Which output location and which input attachment each target of dynamic rendering is.

use ash::vk::{self, ATTACHMENT_UNUSED as UNUSED};
use ashpipe_layout::{Warning, WarningKind};
use ashpipe_reflect::{DescriptorKind, Resource, SourcePositions};

use super::{Problems, Surroundings};
use crate::profile::{Audit, Feature, Requirements};

/// Without a mapping, colour target N is location N and input attachment N.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LocalRead {
    /// One for each colour target, or `UNUSED`.
    pub(crate) locations: Option<Vec<u32>>,
    pub(crate) inputs: Option<InputIndices>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InputIndices {
    /// One for each colour target, or `UNUSED`.
    pub(crate) colors: Vec<u32>,
    /// With none, the aspect goes to an input attachment that has no index.
    pub(crate) depth: Option<u32>,
    pub(crate) stencil: Option<u32>,
}

impl InputIndices {
    fn all(&self) -> impl Iterator<Item = u32> {
        // One index may stand for both aspects.
        let stencil = self.stencil.filter(|&index| Some(index) != self.depth);
        self.colors.iter().copied().chain(self.depth).chain(stencil)
    }
}

fn is_identity(numbers: &[u32]) -> bool {
    numbers.iter().copied().eq(0..numbers.len() as u32)
}

fn first_repeat(numbers: impl Iterator<Item = u32>) -> Option<u32> {
    let mut numbers: Vec<_> = numbers.filter(|&number| number != UNUSED).collect();
    numbers.sort_unstable();
    Some(numbers.windows(2).find(|pair| pair[0] == pair[1])?[0])
}

impl LocalRead {
    pub(crate) const PLAIN: Self = Self { locations: None, inputs: None };

    /// The location that colour target `target` takes its output from.
    pub(super) fn location_of(&self, target: usize) -> Option<u32> {
        match &self.locations {
            Some(locations) => {
                locations.get(target).copied().filter(|&location| location != UNUSED)
            }
            None => Some(target as u32),
        }
    }

    /// The colour target that an output at `location` goes to, which need not exist.
    pub(super) fn target_of(&self, location: u32) -> Option<usize> {
        match &self.locations {
            Some(locations) => locations.iter().position(|&own| own == location),
            None => Some(location as usize),
        }
    }

    pub(super) fn normalize(
        &mut self,
        targets: usize,
        around: &Surroundings,
        problems: &mut Problems,
    ) {
        let mut check_count = |what: &str, count: usize| {
            if count != targets {
                problems.push(format!("there are {count} {what}, but {targets} colour targets"));
            }
        };
        if let Some(locations) = &self.locations {
            check_count("attachment locations", locations.len());
        }
        if let Some(inputs) = &self.inputs {
            check_count("input indices for colour", inputs.colors.len());
        }
        self.locations.take_if(|locations| is_identity(locations));
        self.inputs.take_if(|inputs| {
            is_identity(&inputs.colors) && inputs.depth.or(inputs.stencil).is_none()
        });

        if around.has_render_pass && *self != Self::PLAIN {
            problems
                .push("a render pass has its own attachment locations and input indices".into());
        }
        if let Some(locations) = &self.locations
            && let Some(location) = first_repeat(locations.iter().copied())
        {
            problems.push(format!("two colour targets have location {location}"));
        }
        if let Some(inputs) = &self.inputs
            && let Some(index) = first_repeat(inputs.all())
        {
            problems.push(format!("two targets are input attachment {index}"));
        }
    }

    /// Reports each input attachment that no target is, unless the pipeline has a chain.
    pub(super) fn check_inputs(
        &self,
        targets: usize,
        around: &Surroundings,
        problems: &mut Problems,
    ) {
        if around.chains.pipeline.is_none() {
            for (input, problem) in self.unmapped_inputs(targets, around) {
                problems.push(problem);
                problems.point_at(input.position());
            }
        }
    }

    /// With a chain, a struct that ashpipe does not know may map them, so they are only warned of.
    pub(super) fn warn_of_inputs(
        &self,
        targets: usize,
        around: &Surroundings,
        warnings: &mut Vec<Warning>,
    ) {
        if around.chains.pipeline.is_some() {
            for (input, problem) in self.unmapped_inputs(targets, around) {
                let positions = SourcePositions::of([input.position()]);
                warnings.push(Warning::new(WarningKind::DoubtfulState, problem, positions));
            }
        }
    }

    /// The input attachments that no target is (09652), each with its message.
    fn unmapped_inputs<'a>(
        &self,
        targets: usize,
        around: &Surroundings<'a>,
    ) -> Vec<(Resource<'a>, String)> {
        let mut unmapped = Vec::new();
        let in_chain = vk::StructureType::RENDERING_INPUT_ATTACHMENT_INDEX_INFO_KHR;
        if around.has_render_pass || around.chains.pipeline_holds(in_chain) {
            return unmapped;
        }
        let is_mapped = |index: u32| match &self.inputs {
            Some(inputs) => index != UNUSED && inputs.all().any(|own| own == index),
            None => (index as usize) < targets,
        };
        let bindings = around.entries.iter().flat_map(|entry| entry.bindings());
        for input in bindings.filter(|binding| binding.kind() == DescriptorKind::InputAttachment) {
            let Some(first) = input.input_attachment_index() else { continue };
            // An array takes the indices that follow its own too.
            let last = first.saturating_add(input.count().fixed().unwrap_or(1).saturating_sub(1));
            if let Some(index) = (first..=last).rev().find(|&index| !is_mapped(index)) {
                let problem = format!(
                    "{} is input attachment {index}, which takes a `render_pass` or else a colour \
                     target {index}, or a target that `input_attachment_indices` maps to it",
                    input.resource()
                );
                unmapped.push((input.resource(), problem));
            }
        }
        unmapped
    }

    pub(super) fn require(&self, needs: &mut Requirements) {
        if *self != Self::PLAIN {
            needs.need(
                Feature::DYNAMIC_RENDERING_LOCAL_READ,
                "attachment locations or input indices",
            );
        }
    }

    pub(super) fn audit(&self, audit: &mut Audit) {
        let core = &audit.properties().core.limits;
        let locations = self.locations.iter().flatten().copied();
        if let Some(highest) = locations.filter(|&location| location != UNUSED).max() {
            let limit = ("maxColorAttachments", core.max_color_attachments);
            audit.limit(highest + 1, limit, || format!("attachment location {highest}"));
        }
        let indices = self.inputs.iter().flat_map(InputIndices::all);
        if let Some(highest) = indices.filter(|&index| index != UNUSED).max() {
            let limit = (
                "maxPerStageDescriptorInputAttachments",
                core.max_per_stage_descriptor_input_attachments,
            );
            audit.limit(highest + 1, limit, || format!("input attachment {highest}"));
        }
    }

    pub(crate) fn raw_locations(&self) -> Option<vk::RenderingAttachmentLocationInfoKHR<'_>> {
        let info = vk::RenderingAttachmentLocationInfoKHR::default();
        Some(info.color_attachment_locations(self.locations.as_ref()?))
    }

    pub(crate) fn raw_inputs(&self) -> Option<vk::RenderingInputAttachmentIndexInfoKHR<'_>> {
        let inputs = self.inputs.as_ref()?;
        let mut info = vk::RenderingInputAttachmentIndexInfoKHR::default()
            .color_attachment_input_indices(&inputs.colors);
        if let Some(depth) = &inputs.depth {
            info = info.depth_input_attachment_index(depth);
        }
        if let Some(stencil) = &inputs.stencil {
            info = info.stencil_input_attachment_index(stencil);
        }
        Some(info)
    }
}
