//! Shader objects in a plain ash program: one pair of shaders draws with three different states.

mod engine;

use ash::vk::{self, ColorComponentFlags as Channels};
use ashpipe_pipeline::{ColorTarget, PipelineBuilder, Shader, ShaderObjects};

use crate::engine::{Engine, Result, WHOLE_IMAGE};

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const SIZE: vk::Extent2D = vk::Extent2D { width: 3, height: 1 };

/// A white triangle that covers the viewport. Each corner has a position and a colour.
const CORNERS: [[f32; 5]; 3] =
    [[-1.0, -1.0, 1.0, 1.0, 1.0], [3.0, -1.0, 1.0, 1.0, 1.0], [-1.0, 3.0, 1.0, 1.0, 1.0]];

fn main() -> Result {
    // 1. Describe the draws as for pipelines, and ask for shader objects.
    let vertex = Shader::from_spirv(include_bytes!("../shaders/triangle.vert.spv"))?;
    let fragment = Shader::from_spirv(include_bytes!("../shaders/triangle.frag.spv"))?;
    let writing = |channels| {
        PipelineBuilder::without_context(&vertex)
            .stage(&fragment)
            .color_target(ColorTarget::new(FORMAT).write_mask(channels))
            .shader_objects(ShaderObjects::Linked)
    };
    let mut engine =
        Engine::new(writing(Channels::R).requirements()?.to_enable(vk::API_VERSION_1_3))?;

    // 2. Only the first build compiles, as the others differ from it only in state.
    let mut variants = Vec::new();
    for channels in [Channels::R, Channels::G, Channels::B] {
        variants.push(writing(channels).with_context(&*engine.context).build()?);
    }

    // SAFETY: the objects are for this target, each buffer has room for what goes into it, and the
    // host touches no memory while the commands run.
    let pixels = unsafe {
        let (image, view) = engine.target(FORMAT, SIZE)?;
        let vertices =
            engine.buffer(size_of_val(&CORNERS) as u64, vk::BufferUsageFlags::VERTEX_BUFFER)?;
        vertices.mapped.cast().write(CORNERS);
        let copy = engine.buffer(4 * 3, vk::BufferUsageFlags::TRANSFER_DST)?;

        let device = &engine.device;
        engine.run(|commands| {
            begin_pass(device, commands, image, view);
            device.cmd_bind_vertex_buffers(commands, 0, &[vertices.raw], &[0]);
            for (x, variant) in (0..).zip(&variants) {
                // 3. One call binds the shaders, and sets all the state that Vulkan demands.
                let offset = vk::Offset2D { x, y: 0 };
                let extent = vk::Extent2D { width: 1, height: 1 };
                variant.bind_to_area(commands, vk::Rect2D { offset, extent });
                device.cmd_draw(commands, 3, 1, 0, 0);
            }
            end_pass(device, commands, image, copy.raw);
            Ok(())
        })?;
        copy.mapped.cast::<[[u8; 4]; 3]>().read()
    };

    if pixels != [[255, 0, 0, 0], [0, 255, 0, 0], [0, 0, 255, 0]] {
        return Err(format!("the pixels are {pixels:?}").into());
    }
    let compiles = engine.context.statistics().compiles;
    println!("verified: a red, a green and a blue pixel, from {compiles} compile");
    Ok(())
}

/// Starts to draw to an image, which is cleared.
///
/// # Safety
///
/// `commands` is recording on `device`, and `view` is of `image`, a target of `SIZE`.
unsafe fn begin_pass(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    image: vk::Image,
    view: vk::ImageView,
) {
    let barrier = vk::ImageMemoryBarrier::default()
        .image(image)
        .subresource_range(WHOLE_IMAGE)
        .new_layout(vk::ImageLayout::GENERAL)
        .dst_access_mask(vk::AccessFlags::COLOR_ATTACHMENT_WRITE);
    let from = vk::PipelineStageFlags::TOP_OF_PIPE;
    let to = vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT;
    let targets = [vk::RenderingAttachmentInfo::default()
        .image_view(view)
        .image_layout(vk::ImageLayout::GENERAL)
        .load_op(vk::AttachmentLoadOp::CLEAR)];
    let pass = vk::RenderingInfo::default()
        .render_area(SIZE.into())
        .layer_count(1)
        .color_attachments(&targets);
    // SAFETY: the caller's promise.
    unsafe {
        device.cmd_pipeline_barrier(commands, from, to, Default::default(), &[], &[], &[barrier]);
        device.cmd_begin_rendering(commands, &pass);
    }
}

/// Ends the pass, and copies its image to `buffer`.
///
/// # Safety
///
/// It follows [`begin_pass`], and `buffer` has room for the pixels.
unsafe fn end_pass(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    image: vk::Image,
    buffer: vk::Buffer,
) {
    let barrier = vk::MemoryBarrier::default()
        .src_access_mask(vk::AccessFlags::COLOR_ATTACHMENT_WRITE)
        .dst_access_mask(vk::AccessFlags::TRANSFER_READ);
    let from = vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT;
    let to = vk::PipelineStageFlags::TRANSFER;
    let layers = vk::ImageSubresourceLayers::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .layer_count(1);
    let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(SIZE.into());
    // SAFETY: the caller's promise.
    unsafe {
        device.cmd_end_rendering(commands);
        device.cmd_pipeline_barrier(commands, from, to, Default::default(), &[barrier], &[], &[]);
        device.cmd_copy_image_to_buffer(
            commands,
            image,
            vk::ImageLayout::GENERAL,
            buffer,
            &[region],
        );
    }
}
