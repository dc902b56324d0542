//! Binding a pipeline in a command buffer of the caller's.

use ash::vk::{self, DynamicState as Dynamic};
use smallvec::{SmallVec, smallvec};

use super::Pipeline;

/// Recording into your own command buffers. None of these calls keeps the pipeline alive.
impl Pipeline {
    /// Binds the pipeline with `vkCmdBindPipeline`, or its shader objects with
    /// `vkCmdBindShadersEXT`.
    ///
    /// For shader objects it binds every stage, the absent ones to null, and sets all the state
    /// that Vulkan then demands to the builder's values. Only the
    /// [dynamic states](crate::GraphicsState::dynamic_states) are left to you, as for a pipeline.
    /// Among them are the viewports and scissors, which [`bind_to_area`](Self::bind_to_area) sets.
    ///
    /// # Safety
    ///
    /// `commands` is recording on the pipeline's device, for a queue that supports its
    /// [bind point](Self::bind_point), and the pipeline may be bound there. The pipeline stays
    /// alive until those commands have run.
    #[doc(alias = "vkCmdBindPipeline", alias = "vkCmdBindShadersEXT")]
    #[inline]
    pub unsafe fn bind(&self, commands: vk::CommandBuffer) {
        // SAFETY: the caller's promise.
        unsafe {
            match &self.0.objects {
                Some(objects) => objects.bind(commands),
                None => self.layout().device().raw().cmd_bind_pipeline(
                    commands,
                    self.bind_point(),
                    self.raw(),
                ),
            }
        }
    }

    /// [Binds](Self::bind) the pipeline and, if it is a graphics pipeline, sets each viewport and
    /// scissor to cover `area`, with depths from 0 to 1.
    ///
    /// # Safety
    ///
    /// As for [`bind`](Self::bind). `area` is not empty, and is within the device's limits on
    /// viewports and scissors, as that of any pass is.
    #[doc(alias = "vkCmdSetViewport", alias = "vkCmdSetScissor")]
    #[inline]
    pub unsafe fn bind_to_area(&self, commands: vk::CommandBuffer, area: vk::Rect2D) {
        // SAFETY: the caller's promise.
        unsafe { self.bind(commands) };
        let Some(graphics) = self.graphics() else { return };
        let viewport = vk::Viewport {
            x: area.offset.x as f32,
            y: area.offset.y as f32,
            width: area.extent.width as f32,
            height: area.extent.height as f32,
            min_depth: 0.0,
            max_depth: 1.0,
        };
        let count = graphics.viewports();
        let viewports: SmallVec<[_; 1]> = smallvec![viewport; count as usize];
        let scissors: SmallVec<[_; 1]> = smallvec![area; count as usize];

        let device = self.layout().device().raw();
        let counted = &self.0.program.functions.objects;
        // SAFETY: the caller's promise. Each goes in the form that the pipeline has it in, and the
        // device has the commands for that.
        unsafe {
            if graphics.state.dynamic.has(Dynamic::VIEWPORT_WITH_COUNT) {
                (counted.cmd_set_viewport_with_count_ext)(commands, count, viewports.as_ptr());
            } else {
                device.cmd_set_viewport(commands, 0, &viewports);
            }
            if graphics.state.dynamic.has(Dynamic::SCISSOR_WITH_COUNT) {
                (counted.cmd_set_scissor_with_count_ext)(commands, count, scissors.as_ptr());
            } else {
                device.cmd_set_scissor(commands, 0, &scissors);
            }
        }
    }

    /// Records the [attachment locations](crate::PipelineBuilder::attachment_locations) and
    /// [input attachment indices](crate::PipelineBuilder::input_attachment_indices) that a graphics
    /// pipeline was built with.
    ///
    /// They last to the end of the pass, so call this too for a later pipeline that has the
    /// defaults.
    ///
    /// # Safety
    ///
    /// The pipeline's device has `dynamicRenderingLocalRead` enabled. `commands` is recording on
    /// it, within dynamic rendering to the pipeline's targets.
    #[doc(alias = "vkCmdSetRenderingAttachmentLocationsKHR")]
    #[doc(alias = "vkCmdSetRenderingInputAttachmentIndicesKHR")]
    pub unsafe fn map_attachments(&self, commands: vk::CommandBuffer) {
        let Some(graphics) = self.graphics() else { return };
        let mapping = &graphics.state.extended().local_read;
        // With no list, Vulkan maps each target to its own number.
        let mut locations = mapping.raw_locations().unwrap_or_default();
        let mut inputs = mapping.raw_inputs().unwrap_or_default();
        locations.color_attachment_count = graphics.color_formats().len() as u32;
        inputs.color_attachment_count = locations.color_attachment_count;

        let functions = &self.0.program.functions.local_read;
        // SAFETY: the caller's promise, and the lists were checked with the pipeline.
        unsafe {
            (functions.cmd_set_rendering_attachment_locations_khr)(commands, &locations);
            (functions.cmd_set_rendering_input_attachment_indices_khr)(commands, &inputs);
        }
    }
}
