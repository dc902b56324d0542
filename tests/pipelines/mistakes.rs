//! Common mistakes are explained by ashpipe itself, with the validation layer off.

use ashpipe::{Device, Feature, PipelineBuilder, VertexBuffer, spec};
use devicekit::{Result, Test, assert_error, test};

use crate::support::*;

pub(crate) fn tests() -> Vec<Test> {
    let tests = [
        test!(a_constant_of_the_wrong_type),
        test!(an_unknown_constant),
        test!(a_fragment_input_that_is_not_written),
        test!(a_type_mismatch_between_stages),
        test!(one_binding_with_two_types),
        test!(a_feature_that_is_not_enabled)
            .device(|device| device.without(Feature::SHADER_FLOAT64)),
        test!(a_workgroup_over_the_limit_through_a_constant),
        test!(push_constants_over_the_limit),
        test!(a_missing_vertex_attribute),
        test!(glsl_text_for_spirv),
        test!(an_empty_file),
        test!(a_truncated_file),
        test!(a_missing_entry_point),
    ];
    tests.map(Test::unvalidated).into()
}

fn a_constant_of_the_wrong_type(device: &Device) -> Result {
    assert_error(
        stages(device, &["shared.comp"]).specialize(spec! { "WORDS" => 1.5 }).build(),
        &["shared.comp", "specialization constant `WORDS` (id 0) is u32 and cannot hold 1.5"],
    );
    Ok(())
}

fn an_unknown_constant(device: &Device) -> Result {
    assert_error(
        stages(device, &["shared.comp"]).specialize(spec! { "WRODS" => 4 }).build(),
        &["no specialization constant is named `WRODS`; did you mean `WORDS` (id 0, u32)?"],
    );
    Ok(())
}

fn a_fragment_input_that_is_not_written(device: &Device) -> Result {
    assert_error(
        painter(device, &["cover.vert", "shade.frag"]).build(),
        &["fragment input `shade` (location 0) is vec4<f32>, but the vertex stage writes nothing"],
    );
    Ok(())
}

fn a_type_mismatch_between_stages(device: &Device) -> Result {
    assert_error(
        painter(device, &["level.vert", "shade.frag"]).build(),
        &[
            "input `shade` (location 0) is vec4<f32>, but the vertex stage writes `red` there as f32",
        ],
    );
    Ok(())
}

fn one_binding_with_two_types(device: &Device) -> Result {
    assert_error(
        painter(device, &["link/merge.vert", "link/conflict.frag"]).build(),
        &["set 0, binding 0 has two types", "`camera`", "uniform", "`sky`", "sampler"],
    );
    Ok(())
}

fn a_feature_that_is_not_enabled(device: &Device) -> Result {
    let built = stages(device, &["double.comp"]).build();
    assert!(built.as_ref().is_err_and(|error| error.is_device_lacking()));
    assert_error(built, &["double.comp", device.name(), "was created without", "shaderFloat64"]);
    Ok(())
}

fn a_workgroup_over_the_limit_through_a_constant(device: &Device) -> Result {
    let limit = device.context().abilities().limits().max_compute_work_group_invocations;
    let saxpy = devicekit::shader("saxpy.comp");
    let size = limit + 1;
    let with = |size: u32| {
        PipelineBuilder::from_spirv(device, &saxpy).specialize(spec! { "GROUP_SIZE" => size })
    };
    // A variant that fits must not vouch for one that does not.
    with(limit).build()?;
    let message = format!(
        "workgroup size {size} x 1 x 1 (from `GROUP_SIZE` = {size}) exceeds \
         maxComputeWorkGroupInvocations, {limit} on {}",
        device.name()
    );
    assert_error(with(size).build(), &[&message]);
    Ok(())
}

fn push_constants_over_the_limit(device: &Device) -> Result {
    let limit = device.context().abilities().limits().max_push_constants_size;
    assert_error(
        stages(device, &["large_push.comp"]).build(),
        &[
            "large_push.comp",
            &format!(
                "ends at byte 65536, from block `Table` in the compute stage, exceeds maxPushConstantsSize, {limit}"
            ),
        ],
    );
    Ok(())
}

fn a_missing_vertex_attribute(device: &Device) -> Result {
    let buffer = VertexBuffer::per_vertex().attribute("position").attribute("transform");
    assert_error(
        painter(device, &["attributes.vert", "shade.frag"]).vertex_buffer(buffer).build(),
        &["input `color` (location 1) is vec4<f32>, but no vertex buffer has an attribute for it"],
    );
    Ok(())
}

fn glsl_text_for_spirv(device: &Device) -> Result {
    let source = include_bytes!("../../shaders/saxpy.comp");
    assert_error(
        PipelineBuilder::from_spirv(device, source).build(),
        &["the input is text, not SPIR-V; compile it first"],
    );
    Ok(())
}

fn an_empty_file(_: &Device) -> Result {
    let file = tempfile::NamedTempFile::with_suffix("empty.spv")?;
    assert_error(ashpipe::Shader::from_file(file.path()), &["empty.spv", "the input is empty"]);
    Ok(())
}

fn a_truncated_file(device: &Device) -> Result {
    let words = shader("add.comp").words();
    for length in 1..words.len() {
        let built = PipelineBuilder::from_spirv(device, &words[..length]).build();
        assert_error(built, &["the module is truncated"]);
    }
    Ok(())
}

fn a_missing_entry_point(device: &Device) -> Result {
    assert_error(
        painter(device, &["cover.vert", "entries.spvasm"]).entry_point("main").build(),
        &["entries.spvasm", "no entry point named `main`", "`red`", "`green`"],
    );
    Ok(())
}
