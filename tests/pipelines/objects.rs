//! Shader objects: their state, their stages, and what is shared among them.

use ashpipe::ShaderObjects::{Linked, Separate};
use ashpipe::layout::{DescriptorWrites, PushConstants};
use ashpipe::vk::{CullModeFlags as Cull, DynamicState as Dynamic};
use ashpipe::{
    Blend, BuildErrorKind, ColorTarget, DescriptorModel, Device, Feature, Pipeline, Robustness,
    spec, vk,
};
use devicekit::driver::{self, Failure};
use devicekit::{Result, Test, assert_error, test};

use crate::engine::{self, AREA, Engine, Used, dispatch, whole};
use crate::extended::{Job, in_each_form};
use crate::support::*;

pub(crate) fn tests() -> Vec<Test> {
    let tests = [
        test!(core_state_is_as_in_a_pipeline),
        test!(depth_state_is_as_in_a_pipeline),
        test!(every_stage_draws_and_is_unbound_again).needs(Feature::TASK_SHADER),
        test!(a_stage_gets_the_modes_that_it_left_to_the_other),
        test!(dynamic_state_is_left_to_the_caller),
        test!(state_makes_no_new_shaders),
        test!(separate_stages_are_shared_and_trimmed),
        test!(a_failed_stage_is_tried_again_alone).intercepted(),
        test!(subgroups_are_asked_for).needs(Feature::SUBGROUP_SIZE_CONTROL),
        test!(what_only_a_pipeline_has_is_refused),
        test!(they_need_no_feature_for_dynamic_state)
            .device(|device| device.without(Feature::EXTENDED_DYNAMIC_STATE3_POLYGON_MODE)),
    ];
    tests.map(|test| test.needs(Feature::SHADER_OBJECT)).into()
}

fn core_state_is_as_in_a_pipeline(device: &Device) -> Result {
    let shaded =
        |target: ColorTarget| stages(device, &["cover.vert", "white.frag"]).color_target(target);
    let by_constant =
        Blend::new(vk::BlendFactor::CONSTANT_COLOR, vk::BlendOp::ADD, vk::BlendFactor::ONE);
    let plain = ColorTarget::new(RGBA);
    let background = [0x0f, 0, 0, 0];
    for (builder, expected) in [
        (white(device), WHITE),
        (white(device).cull(Cull::BACK), background),
        (white(device).cull(Cull::BACK).front_face(vk::FrontFace::CLOCKWISE), WHITE),
        (white(device).rasterizer_discard(true), background),
        (white(device).sample_mask(0), background),
        (white(device).logic_op(vk::LogicOp::XOR), [0xf0, 255, 255, 255]),
        (shaded(plain.write_mask(vk::ColorComponentFlags::G)), [0x0f, 255, 0, 0]),
        (
            shaded(plain.blend(by_constant)).blend_constants([0.0, 0.2, 0.4, 1.0]),
            [0x0f, 51, 102, 255],
        ),
        (white(device).polygon_mode(vk::PolygonMode::LINE).line_width(2.0), background),
    ] {
        assert_eq!(Job { background, ..Job::TRIANGLE }.pixels(device, builder)?[10], expected);
    }
    Ok(())
}

fn depth_state_is_as_in_a_pipeline(device: &Device) -> Result {
    let builder = || stages(device, &["cover.vert"]).depth_target(DEPTH);
    let stored = |pipeline: &Pipeline| {
        let depth = image(device, DEPTH)?;
        Job::TRIANGLE.draw(device, pipeline, &[&depth])?;
        Ok(depth.read::<f32>()?[0])
    };
    assert_eq!(in_each_form(device, builder(), stored)?, 0.5);
    assert_eq!(in_each_form(device, builder().depth_write(false), stored)?, 1.0);
    assert_eq!(in_each_form(device, builder().depth_test(vk::CompareOp::GREATER), stored)?, 1.0);
    assert!(in_each_form(device, builder().depth_bias(1000.0, 0.0, 0.0), stored)? > 0.5);
    Ok(())
}

/// Draws each in turn in one pass, so that a stage or a state that stayed would show.
fn every_stage_draws_and_is_unbound_again(device: &Device) -> Result {
    let meshes = ash::ext::mesh_shader::Device::new(device.instance(), device.raw());
    let step = Blend::new(vk::BlendFactor::CONSTANT_COLOR, vk::BlendOp::ADD, vk::BlendFactor::ONE);
    let lists: [&[&str]; 6] = [
        &["cover.vert", "pass.tesc", "pass.tese", "white.frag"],
        &["cover.vert", "white.frag"],
        &["points.mesh", "white.frag"],
        &["cover.vert", "grow.geom", "white.frag"],
        &["launch.task", "cover.mesh", "white.frag"],
        &["cover.vert", "pass.tesc", "pass.tese", "white.frag"],
    ];
    let mut pictures = Vec::new();
    for linking in [None, Some(Linked), Some(Separate)] {
        let mut pipelines = Vec::new();
        for names in lists {
            let mut builder = stages(device, names)
                .color_target(ColorTarget::new(RGBA).blend(step))
                .blend_constants([4.0 / 255.0; 4]);
            if let Some(linking) = linking {
                builder = builder.shader_objects(linking);
            }
            pipelines.push(builder.build()?);
        }
        let canvas = image(device, RGBA)?;
        engine::draw(device, &[&canvas], floats(BLANK), Used::default(), |commands| {
            for pipeline in &pipelines {
                // SAFETY: each is for this target, and reads nothing.
                unsafe {
                    pipeline.bind_to_area(commands, AREA);
                    match pipeline.graphics().unwrap().topology() {
                        Some(_) => device.raw().cmd_draw(commands, 3, 1, 0, 0),
                        None => meshes.cmd_draw_mesh_tasks(commands, 1, 1, 1),
                    }
                }
            }
            Ok(())
        })?;
        pictures.push(canvas.read::<Pixel>()?);
    }
    assert!(pictures[0][0][0] >= 4 * 5, "{pictures:?}");
    assert_eq!(pictures[1], pictures[0]);
    assert_eq!(pictures[2], pictures[0]);
    Ok(())
}

fn a_stage_gets_the_modes_that_it_left_to_the_other(device: &Device) -> Result {
    let builder = painter(device, &["cover.vert", "hlsl_modes.spvasm", "white.frag"])
        .shader_objects(Separate);
    // The control stage says clockwise, which is not what an unstated winding gives.
    for (cull, expected) in [(Cull::BACK, BLANK), (Cull::FRONT, WHITE)] {
        let pipeline = builder.clone().cull(cull).build()?;
        assert_eq!(pipeline.rewrites().len(), 2);
        let canvas = image(device, RGBA)?;
        Job::TRIANGLE.draw(device, &pipeline, &[&canvas])?;
        assert_eq!(canvas.read::<Pixel>()?, [expected; 16]);
    }
    Ok(())
}

fn dynamic_state_is_left_to_the_caller(device: &Device) -> Result {
    let pipeline = white(device).shader_objects(Linked).dynamic(Dynamic::CULL_MODE).build()?;
    let left = [Dynamic::SCISSOR_WITH_COUNT, Dynamic::VIEWPORT_WITH_COUNT, Dynamic::CULL_MODE];
    assert_eq!(pipeline.graphics().unwrap().dynamic_states(), left);
    for (cull, expected) in [(Cull::NONE, WHITE), (Cull::BACK, BLANK)] {
        let canvas = image(device, RGBA)?;
        engine::draw(device, &[&canvas], floats(BLANK), Used::default(), |commands| {
            // SAFETY: the pipeline is for this target, and all its state is set.
            unsafe {
                device.raw().cmd_set_cull_mode(commands, cull);
                pipeline.bind_to_area(commands, AREA);
                device.raw().cmd_draw(commands, 3, 1, 0, 0);
            }
            Ok(())
        })?;
        assert_eq!(canvas.read::<Pixel>()?, [expected; 16]);
    }
    Ok(())
}

fn handles(pipeline: &Pipeline) -> Vec<vk::ShaderEXT> {
    pipeline.shader_objects().map(|(_, shader)| shader).collect()
}

fn state_makes_no_new_shaders(device: &Device) -> Result {
    let builder = white(device).shader_objects(Linked);
    let first = builder.build()?;
    let culling = builder.clone().cull(Cull::BACK).build()?;
    assert_eq!(first.raw(), vk::Pipeline::null());
    assert_ne!(first, culling);
    assert_eq!(handles(&first), handles(&culling));
    assert_eq!(builder.build_in_background().wait()?, first);
    let stages: Vec<_> = first.shader_objects().map(|(stage, _)| stage).collect();
    assert_eq!(stages, [vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT]);
    let statistics = device.context().statistics();
    assert_eq!(
        (statistics.compiles, statistics.shader_objects, statistics.shader_modules),
        (1, 1, 0)
    );

    // Linked stages go together, so a constant of one makes both anew.
    let deeper = builder.specialize(spec! { "DEPTH" => 0.75 }).build()?;
    assert!(handles(&deeper).iter().all(|shader| !handles(&first).contains(shader)));
    assert_eq!(white(device).build()?.shader_objects().count(), 0);
    Ok(())
}

fn separate_stages_are_shared_and_trimmed(device: &Device) -> Result {
    let first = white(device).shader_objects(Separate).build()?;
    let second = painter(device, &["cover.vert", "red_green.frag"])
        .color_target(RGBA)
        .shader_objects(Separate)
        .build()?;
    assert_eq!(handles(&first)[0], handles(&second)[0]);
    assert_eq!(device.context().statistics().shader_objects, 3);

    drop(second);
    device.context().trim(0);
    assert_eq!(device.context().statistics().shader_objects, 2);
    let canvas = image(device, RGBA)?;
    Job::TRIANGLE.draw(device, &first, &[&canvas])?;
    assert_eq!(canvas.read::<Pixel>()?, [WHITE; 16]);
    Ok(())
}

fn a_failed_stage_is_tried_again_alone(device: &Device) -> Result {
    let builder = white(device).shader_objects(Separate);
    let failure = Failure::of("vkCreateShadersEXT", vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    driver::inject(Failure { after: 1, ..failure });
    assert_error(builder.build(), &["vkCreateShadersEXT"]);
    driver::recover();
    assert_eq!(handles(&builder.build()?).len(), 2);
    assert_eq!(device.context().statistics().compiles, 2);
    Ok(())
}

fn subgroups_are_asked_for(device: &Device) -> Result {
    let size = device.context().abilities().subgroup_size_control().min_subgroup_size;
    let saxpy = devicekit::shader("saxpy.comp");
    let builder = ashpipe::PipelineBuilder::from_spirv(device, &saxpy).workgroup_size([size, 1, 1]);
    let pipeline =
        builder.subgroup_size(size).full_subgroups(true).shader_objects(Linked).build()?;
    let x = device.buffer_from(&[2.0f32])?;
    let y = device.buffer_from(&[1.0f32])?;
    let mut writes = DescriptorWrites::new(pipeline.layout());
    writes.bind_in_order(0, [whole(&x), whole(&y)])?;
    let mut push = PushConstants::new(pipeline.layout());
    push.set("a", 3.0)?;
    let mut engine = Engine::new(device, DescriptorModel::Sets)?;
    dispatch(&mut engine, &pipeline, &writes, &push, Used { buffers: &[&x, &y], images: &[] })?;
    assert_eq!(y.read::<f32>()?, [7.0]);
    Ok(())
}

fn what_only_a_pipeline_has_is_refused(device: &Device) -> Result {
    let chain = vk::PipelineDiscardRectangleStateCreateInfoEXT::default();
    // SAFETY: none of them is built.
    let builders = unsafe {
        [
            (stages(device, &["trace.rgen"]), "ray-tracing stages"),
            (white(device).render_pass(vk::RenderPass::null(), 0, None), "render pass"),
            (white(device).next(&chain, None), "a chain"),
            (white(device).flags(vk::PipelineCreateFlags::DISABLE_OPTIMIZATION), "`flags`"),
            (
                white(device).create_flags(vk::PipelineCreateFlags2KHR::DISABLE_OPTIMIZATION),
                "no flag DISABLE",
            ),
            (white(device).robustness(Robustness::DISABLED), "robustness"),
            (white(device).sample_shading(1.0), "sample shading"),
            (white(device).view_mask(0b11), "multiview"),
            (white(device).dynamic(Dynamic::VERTEX_INPUT_BINDING_STRIDE), "dynamic strides"),
            (white(device).dynamic(Dynamic::DEPTH_CLAMP_ENABLE_EXT), "dynamic depth clamp"),
        ]
    };
    for (builder, what) in builders {
        let refused = builder.shader_objects(Linked).requirements();
        assert!(matches!(refused.as_ref().unwrap_err().kind(), BuildErrorKind::Form(_)), "{what}");
        assert_error(refused, &["shader objects", what]);
    }
    Ok(())
}

fn they_need_no_feature_for_dynamic_state(device: &Device) -> Result {
    let builder = white(device).dynamic(Dynamic::POLYGON_MODE_EXT);
    assert_error(builder.build(), &["extendedDynamicState3PolygonMode"]);
    builder.shader_objects(Linked).build()?;
    Ok(())
}
