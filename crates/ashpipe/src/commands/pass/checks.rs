//! Whether a pipeline can draw in a pass.

use ash::vk;
use ashpipe_pipeline::{Feature, GraphicsState, Pipeline};

use super::Pass;
use crate::error::ensure;
use crate::{Result, Target};

impl Pass<'_, '_> {
    /// Checks that `pipeline`, which has this state, can draw here.
    pub(crate) fn check(&self, pipeline: &Pipeline, state: &GraphicsState) -> Result {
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
        if let Some(samples) = self.frame.samples
            && !state.dynamic_states().contains(&vk::DynamicState::RASTERIZATION_SAMPLES_EXT)
        {
            ensure!(
                samples == state.samples(),
                "the pipeline draws with {} samples, but the targets have {}",
                state.samples().as_raw(),
                samples.as_raw()
            );
        }
        // 00781 and 07471. With targets, their count has decided.
        if self.last_samples.is_some_and(|earlier| earlier != state.samples())
            && self.targets.is_empty()
        {
            let reason = "unlike sample counts in a pass with no targets";
            self.commands.device.require(Feature::VARIABLE_MULTISAMPLE_RATE, reason)?;
        }
        self.check_read_only(state)?;
        self.check_inputs(pipeline)?;
        self.check_extensions(state, depth)?;
        let mask = state.view_mask();
        ensure!(
            self.view_mask.is_none_or(|own| own == mask),
            "the pipeline's view mask, {mask:#b}, is not that of the pass's first draw"
        );
        ensure!(
            self.targets.is_empty() || mask.unbounded_shr(self.frame.layers) == 0,
            "the view mask {mask:#b} reaches past the targets' {} layers",
            self.frame.layers
        );
        Ok(())
    }

    fn check_read_only(&self, state: &GraphicsState) -> Result {
        for target in self.targets.iter().filter(|target| target.is_read_only()) {
            let Some(image) = target.image else { continue };
            ensure!(
                !state.writes_depth_or_stencil(),
                "{} is a read-only target, but the pipeline writes depth or stencil; build it with \
                 `.depth_write(false)`, and stencil operations that keep",
                image.view_info().object
            );
        }
        Ok(())
    }

    /// Refuses state that asks more of a pass, or of its `depth` target, than this one gives.
    fn check_extensions(&self, state: &GraphicsState, depth: vk::Format) -> Result {
        let device = self.commands.device;
        if state.has_sample_locations() {
            // 02689 and 01525.
            ensure!(
                depth == vk::Format::UNDEFINED,
                "the recorder's depth targets are not made for sample locations"
            );
            ensure!(
                device.has_property("variableSampleLocations"),
                "sample locations in a pass of the recorder's need variableSampleLocations"
            );
        }
        ensure!(
            !state.has_advanced_blend() || device.has(Feature::ADVANCED_BLEND_COHERENT_OPERATIONS),
            "the recorder does not order advanced blends, and so needs advancedBlendCoherentOperations"
        );
        // 04881.
        if self.provoking_vertex.is_some_and(|earlier| earlier != state.provoking_vertex()) {
            ensure!(
                device.has_property("provokingVertexModePerPipeline"),
                "on this device, all the pipelines of a pass must have the same provoking vertex"
            );
        }
        Ok(())
    }
}
