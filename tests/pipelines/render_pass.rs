//! Subpasses and input attachments, recorded with raw ash.

use ashpipe::vk::{self, AccessFlags as Access, ImageLayout, ImageUsageFlags as Usage};
use ashpipe::vk::{PipelineStageFlags as Stage, PipelineStageFlags2};
use ashpipe::{Device, ImageDescription};
use devicekit::{Result, Test, assert_error, test};

use crate::support::*;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(a_subpass_reads_the_one_before),
        test!(an_input_attachment_needs_a_source),
        test!(no_other_image_is_an_input_attachment)
            .needs(ashpipe::Feature::DYNAMIC_RENDERING_LOCAL_READ),
    ]
}

/// Subpass 0 draws to attachment 0. Subpass 1 reads that, and draws to attachment 1.
fn two_subpasses(device: &Device) -> Result<vk::RenderPass> {
    let attachments = [vk::AttachmentDescription::default()
        .format(RGBA)
        .samples(vk::SampleCountFlags::TYPE_1)
        .initial_layout(ImageLayout::GENERAL)
        .final_layout(ImageLayout::GENERAL); 2];
    let [first, second] = [0, 1]
        .map(|attachment| [vk::AttachmentReference { attachment, layout: ImageLayout::GENERAL }]);
    let subpasses = [
        vk::SubpassDescription::default().color_attachments(&first),
        vk::SubpassDescription::default().input_attachments(&first).color_attachments(&second),
    ];
    let dependencies = [vk::SubpassDependency::default()
        .dst_subpass(1)
        .src_stage_mask(Stage::COLOR_ATTACHMENT_OUTPUT)
        .src_access_mask(Access::COLOR_ATTACHMENT_WRITE)
        .dst_stage_mask(Stage::FRAGMENT_SHADER | Stage::COLOR_ATTACHMENT_OUTPUT)
        .dst_access_mask(Access::INPUT_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_WRITE)];
    let info = vk::RenderPassCreateInfo::default()
        .attachments(&attachments)
        .subpasses(&subpasses)
        .dependencies(&dependencies);
    // SAFETY: the info is valid on any device.
    Ok(unsafe { device.raw().create_render_pass(&info, None) }?)
}

fn a_subpass_reads_the_one_before(device: &Device) -> Result {
    let raw = device.raw();
    let render_pass = two_subpasses(device)?;
    let usage = Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT | Usage::TRANSFER_SRC;
    let between = device.image(ImageDescription::new(RGBA, SIZE).usage(usage))?;
    let canvas = image(device, RGBA)?;
    let area = vk::Rect2D::from(vk::Extent2D { width: SIZE[0], height: SIZE[1] });
    let viewport = vk::Viewport::default().width(SIZE[0] as f32).height(SIZE[1] as f32);

    // SAFETY: the pipelines suit their subpasses, the commands have all that they use bound, and
    // they have finished before anything is destroyed.
    unsafe {
        let red = painter(device, &["cover.vert", "entries.spvasm"]).entry_point("red");
        let red = red.render_pass(render_pass, 0, None).build()?;
        let swap = painter(device, &["cover.vert", "subpass.frag"]);
        let swap = swap.render_pass(render_pass, 1, None).build()?;

        let sizes = swap.layout().description().pool_sizes();
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = raw.create_descriptor_pool(&pool, None)?;
        let layouts = [swap.layout().sets()[0].raw()];
        let sets = raw.allocate_descriptor_sets(
            &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
        )?;
        let input = [vk::DescriptorImageInfo::default()
            .image_view(between.raw_view())
            .image_layout(ImageLayout::GENERAL)];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(sets[0])
            .descriptor_type(vk::DescriptorType::INPUT_ATTACHMENT)
            .image_info(&input);
        raw.update_descriptor_sets(&[write], &[]);

        let views = [between.raw_view(), canvas.raw_view()];
        let framebuffer = vk::FramebufferCreateInfo::default()
            .render_pass(render_pass)
            .attachments(&views)
            .width(SIZE[0])
            .height(SIZE[1])
            .layers(1);
        let framebuffer = raw.create_framebuffer(&framebuffer, None)?;

        device.run(|cmd| {
            for image in [&between, &canvas] {
                let stages = PipelineStageFlags2::ALL_GRAPHICS;
                cmd.prepare_image(image, stages, ashpipe::Access::WRITE, ImageLayout::GENERAL)?;
            }
            let commands = cmd.raw();
            let point = swap.bind_point();
            let begin = vk::RenderPassBeginInfo::default()
                .render_pass(render_pass)
                .framebuffer(framebuffer)
                .render_area(area);
            raw.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            raw.cmd_set_viewport(commands, 0, &[viewport]);
            raw.cmd_set_scissor(commands, 0, &[area]);
            raw.cmd_bind_pipeline(commands, point, red.raw());
            raw.cmd_draw(commands, 3, 1, 0, 0);
            raw.cmd_next_subpass(commands, vk::SubpassContents::INLINE);
            raw.cmd_bind_pipeline(commands, point, swap.raw());
            raw.cmd_bind_descriptor_sets(commands, point, swap.layout().raw(), 0, &sets, &[]);
            raw.cmd_draw(commands, 3, 1, 0, 0);
            raw.cmd_end_render_pass(commands);
            Ok(())
        })?;
        raw.destroy_framebuffer(framebuffer, None);
        raw.destroy_descriptor_pool(pool, None);
        raw.destroy_render_pass(render_pass, None);
    }
    assert_eq!(canvas.read::<Pixel>()?, [GREEN; 16]);
    Ok(())
}

fn an_input_attachment_needs_a_source(device: &Device) -> Result {
    let requirements = painter(device, &["cover.vert", "subpass.frag"]).requirements()?;
    let enabled = requirements.to_enable(vk::API_VERSION_1_3);
    assert!(enabled.has(ashpipe::Feature::DYNAMIC_RENDERING_LOCAL_READ));
    assert_error(
        stages(device, &["cover.vert", "subpass.frag"]).rasterizer_discard(true).build(),
        &["`previous`", "is input attachment 0", "`render_pass`"],
    );
    Ok(())
}

fn no_other_image_is_an_input_attachment(device: &Device) -> Result {
    let pipeline = painter(device, &["cover.vert", "subpass.frag"]).build()?;
    let usage = Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT;
    let unrelated = device.image(ImageDescription::new(RGBA, SIZE).usage(usage))?;
    let drawn =
        paint(device, |pass| triangle(pass.graphics(&pipeline).bind("previous", &unrelated)));
    assert_error(drawn, &["`previous`", "no target of the pass is described with"]);
    Ok(())
}
