//! Reading a pass's own targets as input attachments.

use ash::vk::{
    self, AccessFlags2 as Access, ImageAspectFlags as Aspect, PipelineStageFlags2 as Stages,
};
use ashpipe_pipeline::{GraphicsState, Pipeline};
use ashpipe_reflect::DescriptorKind;

use super::Pass;
use crate::commands::bindings::Bindings;
use crate::error::{ensure, misuse};
use crate::resource::{Held, ViewInfo};
use crate::{Result, Target};

/// A bit for each target, by its position in the pass. Past 64 they share bits, which is safe.
type Targets = u64;

fn bit(position: usize) -> Targets {
    1 << (position as u32 % Targets::BITS)
}

/// What the draws have done since the last barrier, or since the pass was begun or resumed.
#[derive(Debug, Default)]
pub(super) struct LocalRead {
    written: Targets,
    read: Targets,
    /// Whether the locations and input indices may be other than Vulkan's default.
    is_mapped: bool,
}

impl LocalRead {
    /// For loads, clears and raw commands.
    pub(super) fn assume_anything(&mut self) {
        self.written = Targets::MAX;
    }
}

/// The target that an input attachment reads.
struct Input<'t> {
    position: usize,
    view: &'t ViewInfo,
    /// The descriptor may show any one of these.
    aspects: Aspect,
}

impl Pass<'_, '_> {
    /// The target that `state` makes the input attachment with `index`.
    fn input(&self, state: &GraphicsState, index: Option<u32>) -> Option<Input<'_>> {
        let mut all = self.targets.iter().enumerate();
        let (position, target, aspects) = match state.color_of_input(index) {
            Some(number) => {
                let (position, target) = all.filter(|(_, target)| target.is_color()).nth(number)?;
                (position, target, Aspect::COLOR)
            }
            None => {
                let (position, target) = all.find(|(_, target)| !target.is_color())?;
                (position, target, state.aspects_of_input(index) & target.aspects())
            }
        };
        let view = target.image?.view_info();
        if aspects.is_empty() { None } else { Some(Input { position, view, aspects }) }
    }

    /// Checks that the pass can have input attachments at all, if `pipeline` reads any.
    pub(super) fn check_inputs(&self, pipeline: &Pipeline) -> Result {
        if !self.has_inputs
            && let Some(input) = inputs_of(pipeline).next()
        {
            return Err(misuse!(
                MissingUsage,
                "{} is an input attachment, but no target of the pass is described with \
                 `.input_attachment()`",
                input.resource()
            ));
        }
        Ok(())
    }

    /// Checks that each input attachment is given the target that it stands for (09595), and
    /// returns those targets. The `bindings` have been prepared.
    pub(in crate::commands) fn read_targets(
        &self,
        pipeline: &Pipeline,
        state: &GraphicsState,
        bindings: &Bindings,
    ) -> Result<Targets> {
        let layout = pipeline.layout();
        let mut read = 0;
        for variable in inputs_of(pipeline) {
            let name = variable.resource();
            let set = variable.set();
            let Some(facts) = layout.find_binding(&(set, variable.binding()).into())? else {
                continue;
            };
            let writes = self.commands.writes_of(bindings, set);
            // The layout may have room for more elements than this variable has.
            let count = variable.count().fixed().unwrap_or(u32::MAX);
            for usage in writes
                .usages_at(layout, set, facts.position())
                .filter(|usage| usage.element < count)
            {
                let index = variable
                    .input_attachment_index()
                    .map(|first| first.saturating_add(usage.element));
                let Some(input) = self.input(state, index) else {
                    return Err(misuse!(
                        TargetMismatch,
                        "{name} is an input attachment that no target of the pass stands for; \
                         give `render` that target, or build the pipeline with \
                         `.input_attachment_indices(..)`"
                    ));
                };
                let object = &input.view.object;
                ensure!(
                    input.view.purpose.is_input,
                    MissingUsage,
                    "{name} stands for the pass's target number {}, {object}, which must be \
                     described with `.input_attachment()`",
                    input.position
                );
                ensure!(
                    matches!(usage.owner, Held::Input(given) if shows(&given.info, &input)),
                    TargetMismatch,
                    "{name} is an input attachment that reads the {:?} of the pass's target \
                     number {}, {object}, but is given another image or view; `.bind(..)` that \
                     target",
                    input.aspects,
                    input.position
                );
                read |= bit(input.position);
            }
        }
        Ok(read)
    }

    /// Orders a draw, which `reads` these targets as input attachments, with the earlier ones. The
    /// pass is open.
    pub(in crate::commands) fn order_inputs(&mut self, state: &GraphicsState, reads: Targets) {
        let writes = written_targets(self.targets, state);
        let local = &mut self.local_read;
        if reads & local.written != 0 || writes & local.read != 0 {
            local.written = 0;
            local.read = 0;
            let cmd = &mut *self.commands;
            // SAFETY: a target is an input attachment, so the device has the feature.
            unsafe { record_barrier(cmd.device.raw(), cmd.buffer, state.view_mask()) };
            cmd.barrier_count += 1;
        }
        local.written |= writes;
        local.read |= reads;
    }

    /// Gives the open pass the locations and input indices of a pipeline that is about to be bound.
    pub(in crate::commands) fn map_attachments(
        &mut self,
        pipeline: &Pipeline,
        state: &GraphicsState,
    ) {
        let was_mapped =
            std::mem::replace(&mut self.local_read.is_mapped, state.maps_attachments());
        if was_mapped || state.maps_attachments() {
            // SAFETY: some pipeline has a mapping, so the device has the feature. This one was
            // checked against the targets.
            unsafe { pipeline.map_attachments(self.commands.buffer) };
        }
    }
}

fn inputs_of(pipeline: &Pipeline) -> impl Iterator<Item = ashpipe_reflect::Binding<'_>> {
    let all = pipeline.entry_points().flat_map(|entry| entry.bindings());
    all.filter(|binding| binding.kind() == DescriptorKind::InputAttachment)
}

fn shows(given: &ViewInfo, input: &Input) -> bool {
    let target = input.view;
    given.image == target.image
        && given.view_format == target.view_format
        && given.view_type == target.view_type
        && given.slices == target.slices
        && given.region.levels == target.region.levels
        && given.region.layers == target.region.layers
        && input.aspects.contains(given.aspect)
}

fn written_targets(targets: &[Target], state: &GraphicsState) -> Targets {
    let mut written = 0;
    let mut colors = 0;
    for (position, target) in targets.iter().enumerate() {
        let is_written = if target.is_color() {
            state.writes_color(colors)
        } else {
            state.writes_depth_or_stencil()
        };
        if is_written {
            written |= bit(position);
        }
        colors += usize::from(target.is_color());
    }
    written
}

/// Orders all that the draws do to the targets, pixel by pixel.
///
/// # Safety
///
/// `commands` is recording in a pass with `view_mask`, on a device with `dynamicRenderingLocalRead`.
unsafe fn record_barrier(device: &ash::Device, commands: vk::CommandBuffer, view_mask: u32) {
    let stages = Stages::EARLY_FRAGMENT_TESTS
        | Stages::FRAGMENT_SHADER
        | Stages::LATE_FRAGMENT_TESTS
        | Stages::COLOR_ATTACHMENT_OUTPUT;
    let writes = Access::COLOR_ATTACHMENT_WRITE | Access::DEPTH_STENCIL_ATTACHMENT_WRITE;
    let barriers = [vk::MemoryBarrier2::default()
        .src_stage_mask(stages)
        .src_access_mask(writes)
        .dst_stage_mask(stages)
        .dst_access_mask(writes | Access::INPUT_ATTACHMENT_READ)];
    let mut flags = vk::DependencyFlags::BY_REGION;
    if view_mask != 0 {
        flags |= vk::DependencyFlags::VIEW_LOCAL;
    }
    let info = vk::DependencyInfo::default().dependency_flags(flags).memory_barriers(&barriers);
    // SAFETY: the caller's promise, and these are the stages that a pass allows.
    unsafe { device.cmd_pipeline_barrier2(commands, &info) };
}
