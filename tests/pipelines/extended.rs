//! The effect of each setter of extension state: in a pipeline, in a fast link and in shader objects.

use std::fmt::Debug;

use ashpipe::layout::DescriptorWrites;
use ashpipe::vk::{
    DynamicState as Dynamic, LineRasterizationModeKHR as LineMode, PrimitiveTopology as Topology,
};
use ashpipe::{
    AdvancedBlend, Blend, Buffer, ColorTarget, DescriptorModel, Device, Enable, Feature, Image,
    ImageDescription, Pipeline, PipelineBuilder, ShaderObjects, Target, VertexBuffer, vk,
};
use devicekit::{Result, Test, assert_error, test};

use crate::engine::{self, AREA, Engine, Used};
use crate::support::*;

pub(crate) fn tests() -> Vec<Test> {
    let locations = Enable::Extension(ash::ext::sample_locations::NAME);
    let advanced = Enable::Extension(ash::ext::blend_operation_advanced::NAME);
    vec![
        test!(the_line_mode_shapes_lines)
            .needs(Feature::BRESENHAM_LINES)
            .needs(Feature::SMOOTH_LINES),
        test!(a_stipple_leaves_gaps).needs(Feature::STIPPLED_BRESENHAM_LINES),
        test!(the_provoking_vertex_gives_flat_inputs).needs(Feature::PROVOKING_VERTEX_LAST),
        test!(depth_is_clipped_apart_from_clamping).needs(Feature::DEPTH_CLIP_ENABLE),
        test!(depth_may_start_at_minus_one).needs(Feature::DEPTH_CLIP_CONTROL),
        test!(samples_are_where_they_are_put).needs(locations),
        test!(instances_share_elements).needs(Feature::VERTEX_ATTRIBUTE_INSTANCE_RATE_ZERO_DIVISOR),
        test!(the_recorder_counts_shared_elements)
            .needs(Feature::VERTEX_ATTRIBUTE_INSTANCE_RATE_DIVISOR),
        test!(advanced_operations_blend).needs(advanced),
        test!(the_recorder_takes_incoherent_blends_too)
            .needs(Feature::ADVANCED_BLEND_COHERENT_OPERATIONS),
        test!(a_target_can_be_left_unwritten).needs(Feature::COLOR_WRITE_ENABLE),
        test!(the_origin_turns_tessellation_over),
        test!(another_stream_is_rasterized).needs_that("a choice of stream", |abilities| {
            let property = abilities.property("transformFeedbackRasterizationStreamSelect");
            property.is_some_and(|value| value.to_string() == "true")
        }),
        test!(outputs_go_to_their_locations)
            .needs(Feature::DYNAMIC_RENDERING_LOCAL_READ)
            .tolerating(&["ShaderOutputNotConsumed"]),
        test!(targets_are_read_by_their_indices).needs(Feature::DYNAMIC_RENDERING_LOCAL_READ),
        test!(defaults_and_idle_state_make_no_other_pipeline),
        test!(dynamic_state_is_left_out_of_the_key)
            .needs(Feature::EXTENDED_DYNAMIC_STATE3_PROVOKING_VERTEX_MODE),
        test!(impossible_state_is_refused),
        test!(the_recorder_refuses_what_its_passes_lack).needs(locations),
    ]
}

/// A position, and a colour.
type Vertex = [f32; 7];

fn vertex(position: [f32; 3], color: Pixel) -> Vertex {
    let [x, y, z] = position;
    let [red, green, blue, alpha] = floats(color);
    [x, y, z, red, green, blue, alpha]
}

fn cover(depth: f32, colors: [Pixel; 3]) -> [Vertex; 3] {
    [
        vertex([-1.0, -1.0, depth], colors[0]),
        vertex([3.0, -1.0, depth], colors[1]),
        vertex([-1.0, 3.0, depth], colors[2]),
    ]
}

fn flat(device: &Device) -> PipelineBuilder<'_> {
    stages(device, &["flat.vert", "flat.frag"])
}

/// What `draw` gives for a fast link and for a whole pipeline, which must be the same.
fn in_each_pipeline<T: PartialEq + Debug>(
    device: &Device,
    builder: PipelineBuilder,
    draw: impl Fn(&Pipeline) -> Result<T>,
) -> Result<T> {
    // Libraries are kept, so a key that left some state out would show in a later call.
    let linked = draw(&builder.clone().fast_link(true).build()?)?;
    device.context().wait_for_background();
    // A flag makes it another pipeline, which is compiled whole.
    let whole = builder.create_flags(vk::PipelineCreateFlags2KHR::ALLOW_DERIVATIVES);
    assert_eq!(draw(&whole.build()?)?, linked, "compiled whole");
    Ok(linked)
}

/// The same, and for shader objects too where the device has them.
pub(crate) fn in_each_form<T: PartialEq + Debug>(
    device: &Device,
    builder: PipelineBuilder,
    draw: impl Fn(&Pipeline) -> Result<T>,
) -> Result<T> {
    let drawn = in_each_pipeline(device, builder.clone(), &draw)?;
    if device.context().abilities().has(Feature::SHADER_OBJECT) {
        let objects = builder.shader_objects(ShaderObjects::Separate).build()?;
        assert_eq!(draw(&objects)?, drawn, "as shader objects");
    }
    Ok(drawn)
}

/// One draw, with raw commands.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) buffers: &'a [&'a Buffer],
    pub(crate) vertices: u32,
    pub(crate) instances: u32,
    pub(crate) background: Pixel,
}

impl Job<'_> {
    pub(crate) const TRIANGLE: Self =
        Self { buffers: &[], vertices: 3, instances: 1, background: BLANK };

    pub(crate) fn draw(self, device: &Device, pipeline: &Pipeline, targets: &[&Image]) -> Result {
        engine::draw(
            device,
            targets,
            floats(self.background),
            Used { buffers: self.buffers, images: &[] },
            |commands| {
                // SAFETY: the pipeline is for these targets, and the buffers hold what it reads.
                unsafe {
                    pipeline.bind_to_area(commands, AREA);
                    if pipeline.graphics().unwrap().maps_attachments() {
                        pipeline.map_attachments(commands);
                    }
                    for (binding, buffer) in (0..).zip(self.buffers) {
                        device.raw().cmd_bind_vertex_buffers(
                            commands,
                            binding,
                            &[buffer.raw()],
                            &[0],
                        );
                    }
                    device.raw().cmd_draw(commands, self.vertices, self.instances, 0, 0);
                }
                Ok(())
            },
        )
    }

    /// The pixels of each of the builder's colour targets in turn.
    pub(crate) fn pixels(self, device: &Device, builder: PipelineBuilder) -> Result<Vec<Pixel>> {
        in_each_form(device, builder, |pipeline| {
            let formats = pipeline.graphics().unwrap().color_formats();
            let targets =
                formats.map(|format| image(device, format)).collect::<Result<Vec<_>>>()?;
            self.draw(device, pipeline, &Vec::from_iter(&targets))?;
            let mut pixels = Vec::new();
            for target in &targets {
                pixels.extend(target.read::<Pixel>()?);
            }
            Ok(pixels)
        })
    }
}

fn pixels(device: &Device, builder: PipelineBuilder, vertices: &[Vertex]) -> Result<Vec<Pixel>> {
    let buffers = &[&device.buffer_from(vertices)?];
    Job { buffers, vertices: vertices.len() as u32, ..Job::TRIANGLE }.pixels(device, builder)
}

fn lines(device: &Device, mode: LineMode) -> PipelineBuilder<'_> {
    flat(device).color_target(RGBA).topology(Topology::LINE_LIST).line_mode(mode)
}

fn the_line_mode_shapes_lines(device: &Device) -> Result {
    // It lies most of the way from the centres of the second row to those of the third.
    let line = [vertex([-1.0, -0.05, 0.5], WHITE), vertex([1.0, -0.05, 0.5], WHITE)];
    let sharp = pixels(device, lines(device, LineMode::BRESENHAM), &line)?;
    assert_eq!(lit(&sharp), [4, 5, 6, 7]);
    let smooth = pixels(device, lines(device, LineMode::RECTANGULAR_SMOOTH), &line)?;
    assert!(smooth.iter().any(|&[.., alpha]| alpha > 0 && alpha < 255), "{smooth:?}");
    Ok(())
}

fn a_stipple_leaves_gaps(device: &Device) -> Result {
    let line = [vertex([-1.0, -0.75, 0.5], WHITE), vertex([1.0, -0.75, 0.5], WHITE)];
    for (factor, expected) in [(1, [0, 2]), (2, [0, 1])] {
        let builder = lines(device, LineMode::BRESENHAM).line_stipple(factor, 0x5555);
        assert_eq!(lit(&pixels(device, builder, &line)?), expected);
    }
    Ok(())
}

fn the_provoking_vertex_gives_flat_inputs(device: &Device) -> Result {
    let corners = cover(0.5, [RED, WHITE, GREEN]);
    let builder = flat(device).color_target(RGBA);
    assert_eq!(pixels(device, builder.clone(), &corners)?, [RED; 16]);
    let last = builder.provoking_vertex(vk::ProvokingVertexModeEXT::LAST_VERTEX);
    assert_eq!(pixels(device, last, &corners)?, [GREEN; 16]);
    Ok(())
}

fn depth_is_clipped_apart_from_clamping(device: &Device) -> Result {
    let beyond = cover(1.5, [WHITE; 3]);
    let builder = flat(device).color_target(RGBA);
    assert_eq!(pixels(device, builder.clone(), &beyond)?, [BLANK; 16]);
    assert_eq!(pixels(device, builder.clone().depth_clip(false), &beyond)?, [WHITE; 16]);
    assert_eq!(pixels(device, builder.clone().depth_clamp(true), &beyond)?, [WHITE; 16]);
    assert_eq!(pixels(device, builder.depth_clamp(true).depth_clip(true), &beyond)?, [BLANK; 16]);
    Ok(())
}

fn depth_may_start_at_minus_one(device: &Device) -> Result {
    let near = cover(-0.5, [WHITE; 3]);
    let builder = flat(device).color_target(RGBA);
    assert_eq!(pixels(device, builder.clone(), &near)?, [BLANK; 16]);
    assert_eq!(pixels(device, builder.depth_clip_negative_one_to_one(true), &near)?, [WHITE; 16]);
    Ok(())
}

fn samples_are_where_they_are_put(device: &Device) -> Result {
    // Its edge runs down the middle of the first column.
    let corners = [[-0.75, -9.0, 0.5], [-0.75, 9.0, 0.5], [-9.0, 0.0, 0.5]];
    let buffers = &[&device.buffer_from(&corners.map(|corner| vertex(corner, WHITE)))?];
    let covered = |pipeline: &Pipeline| {
        let samples = device
            .image(ImageDescription::new(RGBA, SIZE).samples(vk::SampleCountFlags::TYPE_4))?;
        Job { buffers, ..Job::TRIANGLE }.draw(device, pipeline, &[&samples])?;
        let resolved = image(device, RGBA)?;
        render(device, &[Target::keep(&samples).resolve(&resolved)], |_| Ok(()))?;
        Ok((f32::from(resolved.read::<Pixel>()?[0][0]) / 255.0 * 4.0).round() as u8)
    };
    let builder = flat(device).color_target(RGBA).samples(vk::SampleCountFlags::TYPE_4);
    assert_eq!(in_each_form(device, builder.clone(), covered)?, 2);
    for (sides, count) in [([0.25, 0.25, 0.25, 0.75], 3), ([0.75; 4], 0)] {
        let moved = builder.clone().sample_locations([1, 1], &sides.map(|x| [x, 0.5]));
        assert_eq!(in_each_form(device, moved, covered)?, count);
    }
    Ok(())
}

/// Each instance adds its colour, of which there are three.
fn instanced(device: &Device, divisor: u32) -> Result<(PipelineBuilder<'_>, [Buffer; 2])> {
    let builder = flat(device)
        .color_target(ColorTarget::new(RGBA).blend(Blend::ADD))
        .vertex_buffer(
            VertexBuffer::per_vertex().attribute("position").stride(size_of::<Vertex>() as u32),
        )
        .vertex_buffer(VertexBuffer::per_instance().attribute_as("color", RGBA).divisor(divisor));
    let colors = [[10u8, 0, 0, 0], [0, 10, 0, 0], [0, 0, 10, 0]];
    Ok((builder, [device.buffer_from(&cover(0.5, [BLANK; 3]))?, device.buffer_from(&colors)?]))
}

fn instances_share_elements(device: &Device) -> Result {
    for (divisor, sum) in [(1, [10, 10, 10, 0]), (2, [20, 10, 0, 0]), (0, [30, 0, 0, 0])] {
        let (builder, buffers) = instanced(device, divisor)?;
        let job = Job { buffers: &buffers.each_ref(), instances: 3, ..Job::TRIANGLE };
        assert_eq!(job.pixels(device, builder)?, [sum; 16]);
    }
    Ok(())
}

fn the_recorder_counts_shared_elements(device: &Device) -> Result {
    let (builder, [corners, colors]) = instanced(device, 2)?;
    let pipeline = builder.build()?;
    let draw = |instances| {
        paint(device, |pass| {
            pass.graphics(&pipeline).vertices(&corners).vertices(&colors).draw(0..3, instances)
        })
    };
    assert_eq!(draw(0..6)?, [[20, 20, 20, 0]; 16]);
    assert_error(draw(0..7), &["7 instances need 16 bytes"]);
    // The divisor counts from the first instance.
    assert!(draw(2..5).is_err());
    Ok(())
}

fn advanced_operations_blend(device: &Device) -> Result {
    let blended = |op, settings, color| -> Result<Pixel> {
        let builder = flat(device)
            .color_target(ColorTarget::new(RGBA).blend(Blend::advanced(op)))
            .advanced_blend(settings);
        let buffers = &[&device.buffer_from(&cover(0.5, [color; 3]))?];
        Ok(Job { buffers, background: [200, 50, 0, 255], ..Job::TRIANGLE }
            .pixels(device, builder)?[0])
    };
    let plain = AdvancedBlend::new();
    assert_eq!(blended(vk::BlendOp::DIFFERENCE_EXT, plain, [50, 200, 0, 255])?, [150, 150, 0, 255]);
    // A fifth of it covers the target, and its blue is scaled by that only if it is not already.
    assert_eq!(blended(vk::BlendOp::LIGHTEN_EXT, plain, [0, 0, 50, 51])?[2], 50);
    let straight = plain.source_premultiplied(false);
    assert_eq!(blended(vk::BlendOp::LIGHTEN_EXT, straight, [0, 0, 50, 51])?[2], 10);
    Ok(())
}

fn the_recorder_takes_incoherent_blends_too(device: &Device) -> Result {
    let darkened = |device: &Device| {
        let target = ColorTarget::new(RGBA).blend(Blend::advanced(vk::BlendOp::DARKEN_EXT));
        paint_triangle(device, stages(device, &["cover.vert", "white.frag"]).color_target(target))
    };
    assert_eq!(darkened(device)?, [WHITE; 16]);
    let incoherent =
        Device::builder().without(Feature::ADVANCED_BLEND_COHERENT_OPERATIONS).build()?;
    assert_eq!(darkened(&incoherent)?, [WHITE; 16]);
    Ok(())
}

fn red_green(device: &Device) -> PipelineBuilder<'_> {
    stages(device, &["cover.vert", "red_green.frag"])
}

fn a_target_can_be_left_unwritten(device: &Device) -> Result {
    for (is_written, first) in [(true, RED), (false, BLANK)] {
        let builder = red_green(device)
            .color_target(ColorTarget::new(RGBA).write_enable(is_written))
            .color_target(RGBA);
        assert_eq!(Job::TRIANGLE.pixels(device, builder)?, [[first; 16], [GREEN; 16]].concat());
    }
    Ok(())
}

fn the_origin_turns_tessellation_over(device: &Device) -> Result {
    let builder = painter(device, &["cover.vert", "pass.tesc", "pass.tese", "white.frag"])
        .cull(vk::CullModeFlags::BACK);
    let upper = Job::TRIANGLE.pixels(device, builder.clone())?;
    let lower = Job::TRIANGLE
        .pixels(device, builder.tessellation_origin(vk::TessellationDomainOrigin::LOWER_LEFT))?;
    assert_eq!((upper, lower), (vec![WHITE; 16], vec![BLANK; 16]));
    Ok(())
}

fn another_stream_is_rasterized(device: &Device) -> Result {
    let builder = painter(device, &["cover.vert", "stream.geom", "white.frag"]);
    let discarding = builder.clone().rasterizer_discard(true);
    // The first release built these, so the default stream is only warned of.
    for builder in [&builder, &discarding] {
        let checked = builder.check(device.context().profile())?;
        let [warning] = checked.warnings() else { panic!("{:?}", checked.warnings()) };
        testkit::assert_contains(
            warning.message(),
            &["to stream 1", "`rasterization_stream` is 0"],
        );
    }
    assert_error(builder.clone().rasterization_stream(2).build(), &["to stream 1", "is 2"]);
    discarding.rasterization_stream(1).build()?;

    // lavapipe ignores the command that sets it, so shader objects are tested on a stand-in.
    let pixels = in_each_pipeline(device, builder.rasterization_stream(1), |pipeline| {
        let canvas = image(device, RGBA)?;
        Job::TRIANGLE.draw(device, pipeline, &[&canvas])?;
        Ok(canvas.read::<Pixel>()?)
    })?;
    assert_eq!(lit(&pixels), [0]);
    Ok(())
}

fn outputs_go_to_their_locations(device: &Device) -> Result {
    let builder = red_green(device).color_target(RGBA).color_target(RGBA);
    let swapped = builder.clone().attachment_locations(&[Some(1), Some(0)]);
    assert_eq!(Job::TRIANGLE.pixels(device, swapped)?, [[GREEN; 16], [RED; 16]].concat());
    let one = builder.attachment_locations(&[None, Some(0)]);
    assert_eq!(Job::TRIANGLE.pixels(device, one)?, [[BLANK; 16], [RED; 16]].concat());

    // Types are checked through the mapping.
    let mixed = stages(device, &["cover.vert", "white.frag"])
        .color_target(vk::Format::R32_UINT)
        .color_target(RGBA);
    let checked = mixed.check(device.context().profile())?;
    testkit::assert_contains(checked.warnings()[0].message(), &["R32_UINT"]);
    assert_eq!(mixed.attachment_locations(&[None, Some(0)]).build()?.warnings(), []);
    Ok(())
}

fn targets_are_read_by_their_indices(device: &Device) -> Result {
    let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::INPUT_ATTACHMENT;
    let writer = red_green(device).color_target(RGBA).color_target(RGBA).build()?;
    let reader = stages(device, &["cover.vert", "local_read.frag"])
        .color_target(RGBA)
        .color_target(RGBA)
        .attachment_locations(&[None, Some(0)]);
    let unmapped = reader.clone().input_attachment_indices(&[Some(0), None], None, None);
    assert_error(
        unmapped.build(),
        &["`earlier`", "input attachment 1", "input_attachment_indices"],
    );

    let pixels = in_each_form(
        device,
        reader.input_attachment_indices(&[Some(1), None], None, None),
        |reader| {
            let canvas = image(device, RGBA)?;
            let earlier = device.image(ImageDescription::new(RGBA, SIZE).usage(usage))?;
            let mut engine = Engine::new(device, DescriptorModel::Sets)?;
            let mut writes = DescriptorWrites::new(reader.layout());
            writes.bind("earlier", engine.image(&earlier, usage))?;
            let barriers = [vk::MemoryBarrier2::default()
                .src_stage_mask(vk::PipelineStageFlags2::COLOR_ATTACHMENT_OUTPUT)
                .src_access_mask(vk::AccessFlags2::COLOR_ATTACHMENT_WRITE)
                .dst_stage_mask(vk::PipelineStageFlags2::FRAGMENT_SHADER)
                .dst_access_mask(vk::AccessFlags2::INPUT_ATTACHMENT_READ)];
            let dependency = vk::DependencyInfo::default()
                .dependency_flags(vk::DependencyFlags::BY_REGION)
                .memory_barriers(&barriers);
            engine::draw(
                device,
                &[&earlier, &canvas],
                floats(BLANK),
                Used::default(),
                |commands| {
                    // SAFETY: both are for these targets, and the barrier orders the read after the write.
                    unsafe {
                        writer.bind_to_area(commands, AREA);
                        writer.map_attachments(commands);
                        device.raw().cmd_draw(commands, 3, 1, 0, 0);
                        device.raw().cmd_pipeline_barrier2(commands, &dependency);
                        reader.bind_to_area(commands, AREA);
                        reader.map_attachments(commands);
                        engine.bind(commands, reader, &writes)?;
                        device.raw().cmd_draw(commands, 3, 1, 0, 0);
                    }
                    Ok(())
                },
            )?;
            Ok(canvas.read::<Pixel>()?)
        },
    )?;
    assert_eq!(pixels, [RED; 16]);
    Ok(())
}

/// None of these needs a feature, then.
fn defaults_and_idle_state_make_no_other_pipeline(device: &Device) -> Result {
    let spelled_out = white(device)
        .conservative_rasterization(vk::ConservativeRasterizationModeEXT::DISABLED, 0.5)
        .line_mode(LineMode::DEFAULT)
        .provoking_vertex(vk::ProvokingVertexModeEXT::FIRST_VERTEX)
        .rasterization_stream(0)
        .depth_clip(true)
        .depth_clip_negative_one_to_one(false)
        .tessellation_origin(vk::TessellationDomainOrigin::LOWER_LEFT)
        .shading_rate([1, 1], [vk::FragmentShadingRateCombinerOpKHR::KEEP; 2])
        .advanced_blend(AdvancedBlend::new().target_premultiplied(false))
        .attachment_locations(&[Some(0)])
        .input_attachment_indices(&[Some(0)], None, None);
    assert_eq!(spelled_out.requirements()?, white(device).requirements()?);
    assert_eq!(spelled_out.build()?, white(device).build()?);

    let discarding = white(device).rasterizer_discard(true);
    let idle = discarding.clone().line_stipple(2, 1).shading_rate([2, 2], Default::default());
    assert_eq!(idle.build()?, discarding.build()?);
    Ok(())
}

fn dynamic_state_is_left_out_of_the_key(device: &Device) -> Result {
    let dynamic = white(device).dynamic(Dynamic::PROVOKING_VERTEX_MODE_EXT);
    assert_eq!(
        dynamic.clone().provoking_vertex(vk::ProvokingVertexModeEXT::LAST_VERTEX).build()?,
        dynamic.build()?
    );
    let stippled = |factor| white(device).line_mode(LineMode::BRESENHAM).line_stipple(factor, 1);
    assert_ne!(stippled(2).build()?, stippled(3).build()?);
    assert_eq!(
        stippled(2).dynamic(Dynamic::LINE_STIPPLE_KHR).build()?,
        stippled(3).dynamic(Dynamic::LINE_STIPPLE_KHR).build()?
    );
    Ok(())
}

fn impossible_state_is_refused(device: &Device) -> Result {
    let four = || white(device).samples(vk::SampleCountFlags::TYPE_4);
    let overestimate = vk::ConservativeRasterizationModeEXT::OVERESTIMATE;
    let unlike = Blend::advanced(vk::BlendOp::SCREEN_EXT).alpha(
        vk::BlendFactor::ONE,
        vk::BlendOp::ADD,
        vk::BlendFactor::ONE,
    );
    let at_sample =
        painter(device, &["textured.vert", "at_sample.frag"]).samples(vk::SampleCountFlags::TYPE_4);
    let per_vertex = VertexBuffer::per_vertex().attribute("position").attribute("color").divisor(2);
    let two = || red_green(device).color_target(RGBA).color_target(RGBA);
    for (builder, problem) in [
        (white(device).line_stipple(0, 1), "factor of 0"),
        (white(device).line_mode(LineMode::from_raw(9)), "9 is not a line mode"),
        (four().line_mode(LineMode::BRESENHAM).alpha_to_coverage(true), "BRESENHAM lines rule out"),
        (white(device).conservative_rasterization(overestimate, f32::NAN), "0 or more"),
        (white(device).shading_rate([3, 1], Default::default()), "3 x 1"),
        (white(device).rasterization_stream(1), "only a geometry stage"),
        (four().sample_locations([1, 1], &[[0.5; 2]; 2]), "2 sample locations"),
        (four().sample_locations([0, 1], &[[0.5; 2]; 4]), "0 x 1 pixels"),
        (four().sample_locations([1, 1], &[[1.5; 2]; 4]), "from 0 to 1"),
        (at_sample.sample_locations([1, 1], &[[0.5; 2]; 4]), "interpolates at a sample"),
        (flat(device).color_target(RGBA).vertex_buffer(per_vertex), "has a divisor"),
        (
            flat(device).color_target(ColorTarget::new(RGBA).blend(unlike)),
            "same for colour and alpha",
        ),
        (two().attachment_locations(&[Some(1)]), "1 attachment locations, but 2"),
        (two().attachment_locations(&[Some(1), Some(1)]), "two colour targets have location 1"),
        (
            two().input_attachment_indices(&[Some(2), None], Some(2), None),
            "two targets are input attachment 2",
        ),
    ] {
        assert_error(builder.requirements(), &[problem]);
    }
    Ok(())
}

fn the_recorder_refuses_what_its_passes_lack(device: &Device) -> Result {
    let samples = vk::SampleCountFlags::TYPE_4;
    let builder = stages(device, &["cover.vert"]).depth_target(DEPTH).samples(samples);
    let pipeline = builder.sample_locations([1, 1], &[[0.5; 2]; 4]).build()?;
    let depth = device.image(ImageDescription::new(DEPTH, SIZE).samples(samples))?;
    let drawn =
        render(device, &[Target::clear(&depth, 1.0)], |pass| triangle(pass.graphics(&pipeline)));
    assert_error(drawn, &["not made for sample locations"]);
    Ok(())
}
