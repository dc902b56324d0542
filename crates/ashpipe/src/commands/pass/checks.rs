//! Whether a pipeline can draw in a pass.

use ash::vk;
use ashpipe_pipeline::{Feature, GraphicsState, Pipeline};
use ashpipe_reflect::DescriptorKind;

use super::Pass;
use crate::error::ensure;
use crate::{Result, Target};

impl Pass<'_, '_> {
    /// Checks that `pipeline`, which has this state, can draw here.
    pub(crate) fn check(&self, pipeline: &Pipeline, state: &GraphicsState) -> Result {
        check_no_input_attachments(pipeline)?;
        let colors = self.targets.iter().filter(|target| target.is_color()).map(Target::format);
        let depth = match self.targets.iter().find(|target| !target.is_color()) {
            Some(target) => target.format(),
            None => vk::Format::UNDEFINED,
        };
        ensure!(
            colors.clone().eq(state.color_formats()),
            "the pipeline was built for the colour targets {:?}, but the pass has {:?}",
            state.color_formats().collect::<Vec<_>>(),
            colors.collect::<Vec<_>>()
        );
        ensure!(
            depth == state.depth_format(),
            "the pipeline was built for the depth target {:?}, but the pass has {depth:?}",
            state.depth_format()
        );
        if let Some(samples) = self.samples
            && !state.dynamic_states().contains(&vk::DynamicState::RASTERIZATION_SAMPLES_EXT)
        {
            ensure!(
                samples == state.samples(),
                "the pipeline was built for {} samples, but the targets have {}",
                state.samples().as_raw(),
                samples.as_raw()
            );
        }
        self.check_extensions(state, depth)?;
        let mask = state.view_mask();
        ensure!(
            self.view_mask.is_none_or(|own| own == mask),
            "the pipeline's view mask, {mask:#b}, is not that of the pass's first draw"
        );
        ensure!(
            self.targets.is_empty() || mask.unbounded_shr(self.layers) == 0,
            "the view mask {mask:#b} reaches past the targets' {} layers",
            self.layers
        );
        Ok(())
    }

    /// Refuses state that asks more of a pass, or of its `depth` target, than this one gives.
    fn check_extensions(&self, state: &GraphicsState, depth: vk::Format) -> Result {
        let has = |property| {
            let abilities = self.commands.device.context().abilities();
            abilities.property(property).is_some_and(|value| value.to_bits() != 0)
        };
        ensure!(
            !state.maps_attachments(),
            "the recorder does not map attachments; record this pipeline yourself, with `Pipeline::map_attachments`"
        );
        if state.has_sample_locations() {
            // 02689 and 01525.
            ensure!(
                depth == vk::Format::UNDEFINED,
                "the recorder's depth targets are not made for sample locations"
            );
            ensure!(
                has("variableSampleLocations"),
                "sample locations in a pass of the recorder's need variableSampleLocations"
            );
        }
        ensure!(
            !state.has_advanced_blend()
                || self.commands.device.has(Feature::ADVANCED_BLEND_COHERENT_OPERATIONS),
            "the recorder does not order advanced blends, and so needs advancedBlendCoherentOperations"
        );
        // 04881.
        if self.provoking_vertex.is_some_and(|earlier| earlier != state.provoking_vertex()) {
            ensure!(
                has("provokingVertexModePerPipeline"),
                "on this device, all the pipelines of a pass must have the same provoking vertex"
            );
        }
        Ok(())
    }
}

/// An input attachment must be one of the pass's own targets (09595), and those no draw may bind.
fn check_no_input_attachments(pipeline: &Pipeline) -> Result {
    for entry in pipeline.entry_points() {
        for binding in entry.bindings() {
            ensure!(
                binding.kind() != DescriptorKind::InputAttachment,
                "{} is an input attachment, which can only be a target of its pass, and a draw \
                 here cannot read those; declare it as a texture, or draw with ash",
                binding.resource()
            );
        }
    }
    Ok(())
}
