//! The whole text of the commonest errors in building a pipeline. The validation layer is off, so it
//! is ashpipe that explains them. Those of recording are in `tests/commands/messages/common.rs`.

use ashpipe::{BuildError, Device, Feature, PipelineBuilder, VertexBuffer, spec};
use devicekit::{Result, Test, assert_error, test};

use crate::support::*;

pub(crate) fn tests() -> Vec<Test> {
    let tests = [
        test!(a_constant_of_the_wrong_type),
        test!(an_unknown_constant),
        test!(a_fragment_input_that_is_not_written),
        test!(a_type_mismatch_between_stages),
        test!(a_type_mismatch_with_debug_information),
        test!(one_binding_with_two_types),
        test!(a_fragment_stage_alone),
        test!(a_runtime_array_with_no_count).needs(Feature::RUNTIME_DESCRIPTOR_ARRAY),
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

/// Asserts the whole message, without the folder of the shaders.
#[track_caller]
fn says<T>(outcome: std::result::Result<T, BuildError>, expected: &str) {
    let Err(error) = outcome else { panic!("expected the error: {expected}") };
    let folder = testkit::root().join("shaders/").display().to_string();
    let text = error.to_string().replace('\\', "/").replace(&folder.replace('\\', "/"), "");
    assert_eq!(text.replace("tests/pipelines/", ""), expected);
}

fn a_constant_of_the_wrong_type(device: &Device) -> Result {
    says(
        stages(device, &["shared.comp"]).specialize(spec! { "WORDS" => 1.5 }).build(),
        "shared.comp.spv: specialization constant `WORDS` (id 0) is u32 and cannot hold 1.5",
    );
    Ok(())
}

fn an_unknown_constant(device: &Device) -> Result {
    says(
        stages(device, &["shared.comp"]).specialize(spec! { "WRODS" => 4 }).build(),
        "shared.comp.spv: no specialization constant is named `WRODS`; did you mean `WORDS` (id 0, \
         u32)?",
    );
    Ok(())
}

fn a_fragment_input_that_is_not_written(device: &Device) -> Result {
    says(
        painter(device, &["cover.vert", "shade.frag"]).build(),
        "cover.vert.spv, shade.frag.spv: fragment input `shade` (location 0) is vec4<f32>, but the \
         vertex stage writes nothing there",
    );
    Ok(())
}

fn a_type_mismatch_between_stages(device: &Device) -> Result {
    says(
        painter(device, &["level.vert", "shade.frag"]).build(),
        "level.vert.spv, shade.frag.spv: fragment input `shade` (location 0) is vec4<f32>, but the \
         vertex stage writes `red` there as f32",
    );
    Ok(())
}

fn a_type_mismatch_with_debug_information(device: &Device) -> Result {
    says(
        painter(device, &["../source/sky.vert", "../source/lines.frag"]).name("sky").build(),
        "sky: fragment input `world` (location 1) is vec4<f32>, but the vertex stage writes \
         `outWorld` there as vec3<f32>\n  \
         lines.frag:100: `world` is first used here\n  \
         sky.vert:9: `outWorld` is declared here",
    );
    Ok(())
}

fn one_binding_with_two_types(device: &Device) -> Result {
    says(
        painter(device, &["link/merge.vert", "link/conflict.frag"]).build(),
        "link/merge.vert.spv, link/conflict.frag.spv: 2 faults:\n  \
         fragment input `uv` (location 0) is vec2<f32>, but the vertex stage writes nothing there\n  \
         set 0, binding 0 has two types: `camera` (set 0, binding 0) is a uniform_buffer in the \
         vertex stage, and `sky` (set 0, binding 0) is a combined_image_sampler in the fragment stage",
    );
    Ok(())
}

fn a_fragment_stage_alone(device: &Device) -> Result {
    says(
        painter(device, &["white.frag"]).build(),
        "white.frag.spv: the stages do not form a pipeline: the fragment entry point `main` needs a \
         vertex or mesh stage",
    );
    Ok(())
}

fn a_runtime_array_with_no_count(device: &Device) -> Result {
    says(
        stages(device, &["../commands/bindless.comp"]).name("gallery").build(),
        "gallery: `pictures` (set 0, binding 1) is a runtime array, so it needs a count: see \
         `Overrides::count`",
    );
    Ok(())
}

fn a_feature_that_is_not_enabled(device: &Device) -> Result {
    let built = stages(device, &["double.comp"]).build();
    assert!(built.as_ref().is_err_and(|error| error.is_device_lacking()));
    let name = device.name();
    says(
        built,
        &format!(
            "double.comp.spv: {name} lacks, or was created without, feature shaderFloat64, for \
             capability Float64, in `result` (set 0, binding 0)"
        ),
    );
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
    let name = device.name();
    let what = format!("workgroup size {size} x 1 x 1 (from `GROUP_SIZE` = {size})");
    let mut expected =
        format!("saxpy.comp.spv: {what} exceeds maxComputeWorkGroupInvocations, {limit} on {name}");
    let widest = device.context().abilities().limits().max_compute_work_group_size[0];
    if size > widest {
        expected += &format!(
            ";\n  and it lacks room under maxComputeWorkGroupSize[0], for {what} (it has {widest})"
        );
    }
    says(with(size).build(), &expected);
    Ok(())
}

fn push_constants_over_the_limit(device: &Device) -> Result {
    let limit = device.context().abilities().limits().max_push_constants_size;
    let name = device.name();
    says(
        stages(device, &["large_push.comp"]).build(),
        &format!(
            "large_push.comp.spv: a push-constant range that ends at byte 65536, from block `Table` \
             in the compute stage, exceeds maxPushConstantsSize, {limit} on {name}"
        ),
    );
    Ok(())
}

fn a_missing_vertex_attribute(device: &Device) -> Result {
    let buffer = VertexBuffer::per_vertex().attribute("position").attribute("transform");
    says(
        painter(device, &["attributes.vert", "shade.frag"]).vertex_buffer(buffer).build(),
        "attributes.vert.spv, shade.frag.spv: vertex input `color` (location 1) is vec4<f32>, but \
         no vertex buffer has an attribute for it",
    );
    Ok(())
}

fn glsl_text_for_spirv(device: &Device) -> Result {
    let source = include_bytes!("../../shaders/saxpy.comp");
    says(
        PipelineBuilder::from_spirv(device, source).build(),
        "the input is text, not SPIR-V; compile it first (for GLSL: glslang -V FILE)",
    );
    Ok(())
}

fn an_empty_file(_: &Device) -> Result {
    let file = tempfile::NamedTempFile::with_suffix("empty.spv")?;
    let error = ashpipe::Shader::from_file(file.path()).unwrap_err();
    let path = file.path().display();
    assert_eq!(error.to_string(), format!("{path}: the input is empty, not SPIR-V"));
    Ok(())
}

fn a_truncated_file(device: &Device) -> Result {
    let words = shader("add.comp").words();
    says(
        PipelineBuilder::from_spirv(device, &words[..6]).build(),
        "invalid SPIR-V at word 5: the module is truncated: it ends inside this instruction",
    );
    for length in 1..words.len() {
        let built = PipelineBuilder::from_spirv(device, &words[..length]).build();
        assert_error(built, &["the module is truncated"]);
    }
    Ok(())
}

fn a_missing_entry_point(device: &Device) -> Result {
    says(
        painter(device, &["cover.vert", "entries.spvasm"]).entry_point("main").build(),
        "entries.spvasm.spv: the module has no entry point named `main`; it has the fragment entry \
         point `red`, the fragment entry point `green`",
    );
    Ok(())
}
