//! Checked create flags, and a pipeline's own robustness.

use ashpipe::layout::DescriptorWrites;
use ashpipe::vk::{
    PipelineCreateFlags2KHR as Flags, PipelineRobustnessBufferBehaviorEXT as Buffers,
};
use ashpipe::{
    DescriptorModel, Device, Feature, PipelineBuilder, Robustness, ShaderObjects, spec, vk,
};
use devicekit::{Result, Test, assert_error, test};

use crate::engine::{self, Engine, Used, whole};
use crate::support::{stages, white};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(a_dispatch_can_have_a_base),
        test!(flags_are_held_against_the_pipeline),
        test!(a_pipeline_is_robust_on_a_device_that_is_not)
            .needs(Feature::PIPELINE_ROBUSTNESS)
            .device(|device| device.robust_buffer_access(false)),
        test!(robustness_needs_its_feature)
            .device(|device| device.without(Feature::PIPELINE_ROBUSTNESS)),
    ]
}

/// Without the flag, the layer would object.
fn a_dispatch_can_have_a_base(device: &Device) -> Result {
    let saxpy = devicekit::shader("saxpy.comp");
    let builder = PipelineBuilder::from_spirv(device, &saxpy)
        .specialize(spec! { "GROUP_SIZE" => 1 })
        .create_flags(Flags::DISPATCH_BASE);
    let mut builders = vec![builder.clone()];
    if device.context().abilities().has(Feature::SHADER_OBJECT) {
        builders.push(builder.shader_objects(ShaderObjects::Linked));
    }
    for builder in builders {
        let pipeline = builder.build()?;
        let x = device.buffer_from(&[1.0f32; 3])?;
        let y = device.buffer_from(&[0.0f32; 3])?;
        let mut engine = Engine::new(device, DescriptorModel::Sets)?;
        let mut writes = DescriptorWrites::new(pipeline.layout());
        writes.bind_in_order(0, [whole(&x), whole(&y)])?;
        engine::run(device, Used { buffers: &[&x, &y], images: &[] }, |commands| {
            // SAFETY: all that the shader uses is bound, and it was built for a base.
            unsafe {
                pipeline.bind(commands);
                engine.bind(commands, &pipeline, &writes)?;
                ashpipe::layout::PushConstants::new(pipeline.layout())
                    .set("a", 2.0)?
                    .record(commands)?;
                device.raw().cmd_dispatch_base(commands, 1, 0, 0, 1, 1, 1);
            }
            Ok(())
        })?;
        assert_eq!(y.read::<f32>()?, [0.0, 2.0, 0.0]);
    }
    Ok(())
}

fn flags_are_held_against_the_pipeline(device: &Device) -> Result {
    let rays = || stages(device, &["trace.rgen", "record.rchit"]);
    for (builder, flags, problem) in [
        (white(device), Flags::DISPATCH_BASE, "DISPATCH_BASE is not for a graphics pipeline"),
        (white(device), Flags::LIBRARY, "0x800 cannot be checked"),
        (white(device), Flags::from_raw(1 << 62), "cannot be checked"),
        (rays(), Flags::RAY_TRACING_SKIP_AABBS | Flags::RAY_TRACING_SKIP_TRIANGLES, "skip both"),
        (rays(), Flags::NO_PROTECTED_ACCESS_EXT, "not for a ray-tracing pipeline"),
        (rays(), Flags::RAY_TRACING_NO_NULL_ANY_HIT_SHADERS, "hit group 0 has no any-hit shader"),
    ] {
        assert_error(builder.create_flags(flags).requirements(), &[problem]);
    }
    let captures = devicekit::shader("tests/requirements/captures.vert");
    let indirect =
        PipelineBuilder::without_context(&captures).create_flags(Flags::from_raw(1 << 38));
    assert_error(indirect.requirements(), &["transform feedback", "INDIRECT_BINDABLE"]);
    let wide = white(device).create_flags(Flags::from_raw(1 << 43)).requirements()?;
    testkit::assert_contains(&wide.to_string(), &["shader64BitIndexing", "VK_KHR_maintenance5"]);
    assert_ne!(
        white(device).create_flags(Flags::DISABLE_OPTIMIZATION).build()?,
        white(device).build()?
    );
    Ok(())
}

fn a_pipeline_is_robust_on_a_device_that_is_not(device: &Device) -> Result {
    let robustness = Robustness::new().storage_buffers(Buffers::ROBUST_BUFFER_ACCESS_2);
    let builder = stages(device, &["reach.comp"]);
    let pipeline = builder.clone().robustness(robustness).build()?;
    assert_ne!(pipeline, builder.build()?);
    assert_eq!(builder.clone().robustness(Robustness::new()).build()?, builder.build()?);

    let result = device.buffer_from(&[300u32])?;
    let source = device.buffer_from(&[7u32; 512])?;
    device.run(|cmd| {
        cmd.compute(&pipeline)
            .bind("result", &result)
            .bind("source", source.range(..256))
            .dispatch([1; 3])
    })?;
    assert_eq!(result.read::<u32>()?, [0]);
    Ok(())
}

fn robustness_needs_its_feature(device: &Device) -> Result {
    assert_error(white(device).robustness(Robustness::DISABLED).build(), &["pipelineRobustness"]);
    let undefined = Robustness::new().images(vk::PipelineRobustnessImageBehaviorEXT::from_raw(9));
    assert_error(white(device).robustness(undefined).build(), &["does not define"]);
    Ok(())
}
