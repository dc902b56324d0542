//! Rasterization, depth, stencil, multisampling, dynamic state, and the ways out.

use ashpipe::vk::{self, CompareOp, CullModeFlags as Cull, DynamicState as Dynamic};
use ashpipe::vk::{PrimitiveTopology as Topology, SampleCountFlags as Samples};
use ashpipe::{Blend, Clear, ColorTarget, Device, Feature, PipelineBuilder, Target, spec};
use devicekit::{Result, Test, assert_error, test};

use crate::support::*;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(faces_are_culled_by_winding),
        test!(polygons_can_be_outlines).needs(Feature::FILL_MODE_NON_SOLID),
        test!(lines_have_their_width).needs(Feature::WIDE_LINES),
        test!(the_highest_index_restarts_a_strip),
        test!(depth_is_tested_and_written),
        test!(depth_is_clamped_instead_of_clipped).needs(Feature::DEPTH_CLAMP),
        test!(depth_is_biased).needs(Feature::DEPTH_BIAS_CLAMP),
        test!(stencil_is_written_and_tested),
        test!(samples_are_masked),
        test!(alpha_becomes_coverage),
        test!(sample_shading_runs_for_each_sample).needs(Feature::SAMPLE_RATE_SHADING),
        test!(dynamic_state_is_set_while_recording),
        test!(every_dynamic_state_gives_a_valid_pipeline),
        test!(impossible_state_is_refused),
        test!(flags_reach_the_driver).needs(Feature::PIPELINE_CREATION_CACHE_CONTROL),
        test!(a_chain_reaches_the_driver).needs(Feature::MAINTENANCE5),
    ]
}

fn faces_are_culled_by_winding(device: &Device) -> Result {
    let clockwise = white(device).front_face(vk::FrontFace::CLOCKWISE);
    assert_eq!(paint_triangle(device, white(device).cull(Cull::BACK))?, [BLANK; 16]);
    assert_eq!(paint_triangle(device, white(device).cull(Cull::FRONT))?, [WHITE; 16]);
    assert_eq!(paint_triangle(device, clockwise.cull(Cull::BACK))?, [WHITE; 16]);
    Ok(())
}

/// The triangle is shifted so that its top and left edges run through the centres of pixels.
fn polygons_can_be_outlines(device: &Device) -> Result {
    let builder = painter(device, &["shifted.vert", "white.frag"]);
    let pipeline = builder.polygon_mode(vk::PolygonMode::LINE).build()?;
    let pixels = paint(device, |pass| {
        triangle(pass.graphics(&pipeline).push("shift", [0.25, 0.25, 0.0, 0.0]))
    })?;
    assert_eq!([pixels[1], pixels[4], pixels[5]], [WHITE, WHITE, BLANK]);
    Ok(())
}

/// The line runs along the top edge, so half of its width shows.
fn lines_have_their_width(device: &Device) -> Result {
    let line = white(device).topology(Topology::LINE_LIST).line_width(4.0);
    assert_eq!(lit(&paint_triangle(device, line)?), Vec::from_iter(0..8));
    Ok(())
}

fn the_highest_index_restarts_a_strip(device: &Device) -> Result {
    let pipeline =
        white(device).topology(Topology::TRIANGLE_STRIP).primitive_restart(true).build()?;
    for (indices, expected) in [([0, 1, u16::MAX, 2], BLANK), ([u16::MAX, 0, 1, 2], WHITE)] {
        let indices = device.buffer_from(&indices)?;
        let pixels = paint(device, |pass| {
            pass.graphics(&pipeline).indices(&indices, vk::IndexType::UINT16).draw_indexed(
                0..4,
                0,
                0..1,
            )
        })?;
        assert_eq!(pixels, [expected; 16]);
    }
    Ok(())
}

fn at_depth(device: &Device, depth: f32) -> PipelineBuilder<'_> {
    white(device).depth_target(DEPTH).specialize(spec! { "DEPTH" => depth })
}

/// The colour and the depth after drawing over a depth of 0.5.
fn over_half(device: &Device, builder: PipelineBuilder) -> Result<(Pixel, f32)> {
    let pipeline = builder.build()?;
    let color = image(device, RGBA)?;
    let depth = image(device, DEPTH)?;
    let targets = [Target::clear(&color, floats(BLANK)), Target::clear(&depth, 0.5)];
    render(device, &targets, |pass| triangle(pass.graphics(&pipeline)))?;
    Ok((color.read()?[0], depth.read()?[0]))
}

fn depth_is_tested_and_written(device: &Device) -> Result {
    let near = at_depth(device, 0.25);
    let far = at_depth(device, 0.75);
    assert_eq!(over_half(device, near.clone())?, (WHITE, 0.25));
    assert_eq!(over_half(device, near.depth_write(false))?, (WHITE, 0.5));
    assert_eq!(over_half(device, far.clone())?, (BLANK, 0.5));
    assert_eq!(over_half(device, far.clone().depth_test(CompareOp::GREATER))?, (WHITE, 0.75));
    assert_eq!(over_half(device, far.depth_test(None))?, (WHITE, 0.5));
    Ok(())
}

fn depth_is_clamped_instead_of_clipped(device: &Device) -> Result {
    assert_eq!(over_half(device, at_depth(device, -1.0))?, (BLANK, 0.5));
    assert_eq!(over_half(device, at_depth(device, -1.0).depth_clamp(true))?, (WHITE, 0.0));
    Ok(())
}

fn depth_is_biased(device: &Device) -> Result {
    let biased = |clamp| over_half(device, at_depth(device, 0.25).depth_bias(1e6, 0.0, clamp));
    let limit = 1.0 / 128.0;
    assert!(biased(0.0)?.1 > 0.25 + limit);
    assert_eq!(biased(limit)?, (WHITE, 0.25 + limit));
    Ok(())
}

fn stencil_is_written_and_tested(device: &Device) -> Result {
    let format = vk::Format::D32_SFLOAT_S8_UINT;
    let stenciled = |compare_op, reference| {
        let back = vk::StencilOpState::default()
            .compare_op(compare_op)
            .pass_op(vk::StencilOp::INCREMENT_AND_CLAMP)
            .compare_mask(0xff)
            .write_mask(0xff)
            .reference(reference);
        let front = back.compare_op(CompareOp::NEVER);
        white(device).depth_target(format).depth_test(None).stencil(front, back).build()
    };
    let if_five = stenciled(CompareOp::EQUAL, 5)?;
    let if_six = stenciled(CompareOp::EQUAL, 6)?;
    let color = image(device, RGBA)?;
    let stencil = image(device, format)?;
    let targets = [
        Target::clear(&color, floats(BLANK)),
        Target::clear(&stencil, Clear::DepthStencil(1.0, 5)),
    ];
    render(device, &targets, |pass| {
        [&if_six, &if_five, &if_five, &if_six]
            .into_iter()
            .try_for_each(|pipeline| triangle(pass.graphics(pipeline)))
    })?;
    assert_eq!(stencil.stencil()?.read::<u8>()?, [7; 16]);
    Ok(())
}

fn samples_are_masked(device: &Device) -> Result {
    for mask in [0b1111, 0b1011, 0b0100, 0] {
        let pipeline = white(device).samples(Samples::TYPE_4).sample_mask(mask).build()?;
        assert_eq!(u32::from(covered_samples(device, &pipeline, triangle)?), mask.count_ones());
    }
    Ok(())
}

fn alpha_becomes_coverage(device: &Device) -> Result {
    let builder = painter(device, &["cover.vert", "color.frag"]).samples(Samples::TYPE_4);
    let covered = |builder: PipelineBuilder, alpha: f32| {
        covered_samples(device, &builder.build()?, |call| {
            triangle(call.push("color", [1.0, 1.0, 1.0, alpha]))
        })
    };
    assert_eq!(covered(builder.clone(), 0.0)?, 4);
    assert_eq!(covered(builder.clone().alpha_to_coverage(true), 0.0)?, 0);
    assert_eq!(covered(builder.alpha_to_coverage(true), 1.0)?, 4);
    Ok(())
}

fn sample_shading_runs_for_each_sample(device: &Device) -> Result {
    let pipeline = painter(device, &["cover.vert", "count.frag"])
        .samples(Samples::TYPE_4)
        .sample_shading(1.0)
        .build()?;
    let counter = device.buffer_from(&[0u32])?;
    covered_samples(device, &pipeline, |call| triangle(call.bind("Counter", &counter)))?;
    assert_eq!(counter.read::<u32>()?, [16 * 4]);
    Ok(())
}

fn dynamic_state_is_set_while_recording(device: &Device) -> Result {
    let builder = white(device).dynamic(Dynamic::CULL_MODE).dynamic(Dynamic::PRIMITIVE_TOPOLOGY);
    let pipeline = builder.build()?;
    for (cull, expected) in [(Cull::BACK, BLANK), (Cull::FRONT, WHITE)] {
        let pixels = paint(device, |pass| {
            // SAFETY: both states are dynamic, and a strip is of the class of the pipeline's list.
            triangle(unsafe {
                pass.graphics(&pipeline).dynamic_state(|raw, commands| {
                    raw.cmd_set_cull_mode(commands, cull);
                    raw.cmd_set_primitive_topology(commands, Topology::TRIANGLE_STRIP);
                })
            })
        })?;
        assert_eq!(pixels, [expected; 16]);
    }
    let ignored = builder.cull(Cull::FRONT_AND_BACK).topology(Topology::TRIANGLE_STRIP);
    assert_eq!(ignored.build()?.raw(), pipeline.raw());
    Ok(())
}

/// Each state alone and all together, over static state that they replace.
fn every_dynamic_state_gives_a_valid_pipeline(device: &Device) -> Result {
    let span =
        |first: Dynamic, last: Dynamic| (first.as_raw()..=last.as_raw()).map(Dynamic::from_raw);
    let states = span(Dynamic::VIEWPORT, Dynamic::STENCIL_REFERENCE)
        .chain(span(Dynamic::CULL_MODE, Dynamic::STENCIL_OP))
        .chain(span(Dynamic::PATCH_CONTROL_POINTS_EXT, Dynamic::PRIMITIVE_RESTART_ENABLE))
        .chain(span(Dynamic::TESSELLATION_DOMAIN_ORIGIN_EXT, Dynamic::COLOR_WRITE_MASK_EXT))
        .chain([Dynamic::VERTEX_INPUT_EXT, Dynamic::COLOR_WRITE_ENABLE_EXT]);
    let stencil =
        vk::StencilOpState::default().compare_op(CompareOp::EQUAL).compare_mask(1).reference(1);
    let base = stages(device, &["attributes.vert", "shade.frag"])
        .color_target(ColorTarget::new(RGBA).blend(Blend::ALPHA))
        .depth_target(vk::Format::D32_SFLOAT_S8_UINT)
        .stencil(stencil, stencil)
        .depth_bias(1.0, 1.0, 0.0)
        .topology(Topology::TRIANGLE_STRIP)
        .primitive_restart(true)
        .samples(Samples::TYPE_4);

    let mut all = base.clone();
    for state in states {
        match base.clone().dynamic(state).build() {
            Err(error) if error.is_device_lacking() => continue,
            built => {
                assert!(built?.graphics().is_some_and(|it| it.dynamic_states().contains(&state)))
            }
        }
        all = all.dynamic(state);
    }
    let all = all.build()?;
    assert!(all.graphics().is_some_and(|it| it.dynamic_states().contains(&Dynamic::STENCIL_OP)));
    Ok(())
}

fn impossible_state_is_refused(device: &Device) -> Result {
    assert_error(
        white(device).viewports(0).sample_shading(2.0).samples(Samples::from_raw(3)).build(),
        &["at least one viewport", "sample shading must be from 0 to 1", "not one sample count"],
    );
    assert_error(white(device).viewports(999).build(), &["999", "maxViewports"]);
    assert_error(
        white(device).dynamic(Dynamic::DISCARD_RECTANGLE_EXT).build(),
        &["DISCARD_RECTANGLE_EXT", "`next`"],
    );
    let most = Samples::TYPE_64;
    assert_error(white(device).samples(most).build(), &["colour targets of 64 samples"]);
    let vertices = stages(device, &["cover.vert"]).samples(most);
    assert_error(vertices.build(), &["targetless passes of 64 samples"]);
    assert_error(
        vertices.depth_target(vk::Format::D32_SFLOAT_S8_UINT).build(),
        &["depth targets of 64 samples", "stencil targets of 64 samples"],
    );
    Ok(())
}

fn flags_reach_the_driver(device: &Device) -> Result {
    let with = |flags| {
        // SAFETY: the flags given below are valid on this device.
        unsafe { white(device).flags(flags) }
    };
    let unoptimized = with(vk::PipelineCreateFlags::DISABLE_OPTIMIZATION);
    assert_ne!(unoptimized.build()?.raw(), white(device).build()?.raw());
    assert_eq!(paint_triangle(device, unoptimized)?, [WHITE; 16]);
    assert_error(
        with(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED).build(),
        &["vkCreateGraphicsPipelines", "PIPELINE_COMPILE_REQUIRED"],
    );
    Ok(())
}

/// Flags in a chain take the place of those in the create info.
fn a_chain_reaches_the_driver(device: &Device) -> Result {
    let chain = |flags| vk::PipelineCreateFlags2CreateInfoKHR::default().flags(flags);
    let plain = chain(vk::PipelineCreateFlags2KHR::DISABLE_OPTIMIZATION);
    let failing = chain(vk::PipelineCreateFlags2KHR::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
    // SAFETY: the chains are valid with maintenance5, and each identity stands for one of them.
    let with = |chain, identity| unsafe { white(device).next(chain, identity) };

    assert_error(with(&failing, Some(1)).build(), &["PIPELINE_COMPILE_REQUIRED"]);
    assert_eq!(paint_triangle(device, with(&plain, None))?, [WHITE; 16]);
    assert_eq!(with(&plain, Some(2)).build()?.raw(), with(&plain, Some(2)).build()?.raw());
    let one = with(&plain, None).build()?;
    let other = with(&plain, None).build()?;
    assert_ne!(one.raw(), other.raw());
    Ok(())
}
