//! Drawing the triangle.

use ashpipe::ash::Device;
use ashpipe::vk::{self, PipelineStageFlags2 as Stages};
use ashpipe::{Buffer, Image};

use super::Pipeline;
use super::queue::Queue;

pub(crate) struct Painter<'d> {
    device: &'d Device,
    queue: Queue<'d>,
}

impl<'d> Painter<'d> {
    pub(crate) fn new(owner: &'d ashpipe::Device) -> Self {
        Self { device: owner.raw(), queue: Queue::new(owner) }
    }

    /// Clears `target`, a square of `side` pixels that nothing else uses, draws to it and waits.
    pub(crate) fn draw(
        &mut self,
        pipeline: &Pipeline,
        vertices: &Buffer,
        target: &Image,
        side: u32,
    ) {
        let device = self.device;
        let commands = self.queue.begin();
        let area = vk::Rect2D::from(vk::Extent2D { width: side, height: side });
        let viewport =
            vk::Viewport::default().width(side as f32).height(side as f32).max_depth(1.0);
        let layout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .level_count(1)
            .layer_count(1);
        let barriers = [vk::ImageMemoryBarrier2::default()
            .image(target.raw())
            .subresource_range(range)
            .new_layout(layout)
            .dst_stage_mask(Stages::COLOR_ATTACHMENT_OUTPUT)
            .dst_access_mask(vk::AccessFlags2::COLOR_ATTACHMENT_WRITE)];
        let targets = [vk::RenderingAttachmentInfo::default()
            .image_view(target.raw_view())
            .image_layout(layout)
            .load_op(vk::AttachmentLoadOp::CLEAR)];
        let pass = vk::RenderingInfo::default()
            .render_area(area)
            .layer_count(1)
            .color_attachments(&targets);
        // SAFETY: the command buffer is recording, and the vertices and the target suit the triangle.
        unsafe {
            device.cmd_pipeline_barrier2(
                commands,
                &vk::DependencyInfo::default().image_memory_barriers(&barriers),
            );
            device.cmd_begin_rendering(commands, &pass);
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline.1);
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[area]);
            device.cmd_bind_vertex_buffers(commands, 0, &[vertices.raw()], &[0]);
            device.cmd_draw(commands, 3, 1, 0, 0);
            device.cmd_end_rendering(commands);
        }
        self.queue.submit();
    }
}
