//! Each limit, at its edge. A software driver's are too high to reach.

use ashpipe_pipeline::{Blend, ColorTarget, Overrides, SamplerDescription, VertexBuffer, spec};
use testkit::{assert_contains, assert_error};

use crate::*;

const CORE: &str = "VkPhysicalDeviceProperties";
const MESH: &str = "VkPhysicalDeviceMeshShaderPropertiesEXT";
const VULKAN_1_3: &str = "VkPhysicalDeviceVulkan13Properties";

/// A profile with every feature that these tests need, and these `members` of the struct `owner`.
fn roomy(owner: &str, members: Value) -> Profile {
    let members = if owner == CORE { json!({ "limits": members }) } else { members };
    let block = json!({
        "extensions": {
            "VK_EXT_mesh_shader": 1,
            "VK_EXT_transform_feedback": 1,
            "VK_KHR_acceleration_structure": 13,
            "VK_KHR_ray_tracing_pipeline": 1,
        },
        "features": { "VkPhysicalDeviceFeatures": {
            "dualSrcBlend": true,
            "geometryShader": true,
            "multiViewport": true,
            "tessellationShader": true,
            "fragmentStoresAndAtomics": true,
        }, "VkPhysicalDeviceMeshShaderFeaturesEXT": { "multiviewMeshShader": true } },
        "properties": { owner: members },
    });
    profile("1.4.0", block)
}

/// Asserts that `builder` needs exactly `needed` of a limit, and returns what is said to need it.
#[track_caller]
fn edge(builder: &PipelineBuilder, owner: &str, name: &str, needed: u32) -> String {
    assert_eq!(lacking(builder, &roomy(owner, json!({ name: needed }))), NOTHING);
    let lacks = lacks(builder, &roomy(owner, json!({ name: needed - 1 })));
    assert!(!lacks.is_empty(), "{name} is not checked");
    for lack in &lacks {
        assert_eq!(lack.name(), name);
        assert_eq!(lack.offered(), Some((needed - 1).to_string().as_str()));
    }
    lacks[0].needed_by().to_owned()
}

#[test]
fn of_layouts() {
    let large = stages(&["tests/pipelines/large_push.comp"]);
    assert_contains(&edge(&large, CORE, "maxPushConstantsSize", 65_536), &["`Table`"]);
    let buffers = edge(&saxpy(32), CORE, "maxPerStageDescriptorStorageBuffers", 2);
    assert_contains(&buffers, &["`x` (set 0, binding 0), `y` (set 0, binding 1)"]);
    edge(&saxpy(32), CORE, "maxDescriptorSetStorageBuffers", 2);
    edge(&saxpy(32), CORE, "maxPerStageResources", 2);

    let material = stages(&["triangle.vert", "tests/cache/material.frag"]).color_target(RGBA);
    assert_contains(&edge(&material, CORE, "maxBoundDescriptorSets", 2), &["`albedo`"]);
    assert_contains(&edge(&material, CORE, "maxPerStageResources", 3), &["colour targets"]);
    edge(&material, CORE, "maxPerStageDescriptorSamplers", 1);
    let inline = material.clone().overrides(Overrides::new().inline("tuning"));
    edge(&inline, VULKAN_1_3, "maxInlineUniformBlockSize", 16);
    let sampler = SamplerDescription::linear().anisotropy(8.0);
    let filtered = material.overrides(Overrides::new().immutable_samplers("albedo", [sampler]));
    assert_contains(&edge(&filtered, CORE, "maxSamplerAnisotropy", 8), &["`albedo`"]);

    let pushed = saxpy(32).overrides(Overrides::new().push_descriptors(0));
    edge(&pushed, "VkPhysicalDeviceVulkan14Properties", "maxPushDescriptors", 2);
}

#[test]
fn of_compute_shaders() {
    assert_contains(
        &edge(&saxpy(96), CORE, "maxComputeWorkGroupInvocations", 96),
        &["`GROUP_SIZE`"],
    );
    let shared = stages(&["tests/pipelines/shared.comp"]).specialize(spec! { "WORDS" => 100 });
    edge(&shared, CORE, "maxComputeSharedMemorySize", 400);
}

#[test]
fn of_vertex_input() {
    let packed = stages(&["tests/pipelines/attributes.vert"]);
    assert_contains(&edge(&packed, CORE, "maxVertexInputAttributes", 4), &["`transform`"]);
    assert_contains(&edge(&packed, CORE, "maxVertexInputAttributeOffset", 32), &["`transform`"]);
    edge(&packed, CORE, "maxVertexInputBindingStride", 40);
    let apart = packed
        .vertex_buffer(VertexBuffer::per_vertex().attribute("position").attribute("color"))
        .vertex_buffer(VertexBuffer::per_instance().attribute("transform"));
    edge(&apart, CORE, "maxVertexInputBindings", 2);
}

#[test]
fn between_stages() {
    let triangle = stages(&["triangle.vert", "triangle.frag"]).color_target(RGBA);
    // Three are its own, and seven are those of `gl_PerVertex`.
    let lack = edge(&triangle, CORE, "maxVertexOutputComponents", 10);
    assert_contains(&lack, &["vertex output `", "7 more for the built-ins"]);
    assert_contains(&edge(&triangle, CORE, "maxFragmentInputComponents", 4), &["fragment input `"]);
    let patches =
        ["tests/pipelines/cover.vert", "tests/pipelines/pass.tesc", "tests/pipelines/points.tese"];
    edge(&stages(&patches), CORE, "maxTessellationPatchSize", 3);
    edge(&stages(&patches).patch_points(9), CORE, "maxTessellationPatchSize", 9);
}

#[test]
fn of_targets_and_views() {
    let two = stages(&["tests/pipelines/cover.vert", "tests/pipelines/two.frag"]);
    let two = two.color_target(RGBA).color_target(vk::Format::R8G8_UNORM);
    assert_contains(&edge(&two, CORE, "maxColorAttachments", 2), &["`second`"]);
    let dual = stages(&["tests/pipelines/cover.vert", "tests/pipelines/dual.frag"])
        .color_target(ColorTarget::new(RGBA).blend(Blend::DUAL_SOURCE));
    edge(&dual, CORE, "maxFragmentDualSrcAttachments", 1);
    edge(&white().color_target(RGBA).viewports(3), CORE, "maxViewports", 3);
    let views = white().color_target(RGBA).view_mask(0b1001);
    edge(&views, "VkPhysicalDeviceVulkan11Properties", "maxMultiviewViewCount", 4);
}

#[test]
fn of_mesh_shaders_and_rays() {
    let mesh = stages(&["tests/requirements/stage.mesh"]);
    edge(&mesh, MESH, "maxMeshOutputVertices", 3);
    edge(&mesh, MESH, "maxMeshOutputPrimitives", 1);
    edge(&mesh, MESH, "maxMeshWorkGroupInvocations", 1);
    let rays = stages(&["tests/cache/plain.rgen"]).recursion_depth(5);
    edge(&rays, "VkPhysicalDeviceRayTracingPipelinePropertiesKHR", "maxRayRecursionDepth", 5);
}

#[test]
fn of_what_a_stage_makes_in_all() {
    let patches =
        ["tests/pipelines/cover.vert", "tests/pipelines/pass.tesc", "tests/pipelines/points.tese"];
    edge(&stages(&patches), CORE, "maxTessellationControlPerPatchOutputComponents", 4);
    edge(&stages(&patches), CORE, "maxTessellationControlTotalOutputComponents", 3 * 4 + 4);
    let grown = stages(&["tests/pipelines/cover.vert", "tests/pipelines/grow.geom"]);
    let lack = edge(&grown, CORE, "maxGeometryTotalOutputComponents", 24);
    assert_contains(&lack, &["3 vertices of 8 components"]);

    let two = stages(&["tests/pipelines/cover.vert", "tests/pipelines/two.frag"]);
    edge(&two.color_target(RGBA).color_target(RGBA), CORE, "maxFragmentOutputAttachments", 2);
    let storing = stages(&["tests/pipelines/cover.vert", "tests/commands/store.frag"]);
    let storing = storing.color_target(vk::Format::R32_UINT);
    edge(&storing, CORE, "maxFragmentCombinedOutputResources", 2);
}

#[test]
fn of_the_memory_of_task_and_mesh_stages() {
    let both = stages(&["tests/requirements/memory.task", "tests/pipelines/cover.mesh"]);
    let lack = edge(&both, MESH, "maxTaskPayloadAndSharedMemorySize", 400 + 16);
    assert_contains(&lack, &["`WORDS` = 100", "16 of payload"]);
    edge(&both, MESH, "maxMeshPayloadAndSharedMemorySize", 16);
    // One location for each vertex and one for each primitive, with room for 32 of both.
    edge(&both, MESH, "maxMeshOutputMemorySize", 2 * 16 * 32);
    edge(&both, MESH, "maxMeshPayloadAndOutputMemorySize", 2 * 16 * 32 + 16);
    edge(&both.view_mask(0b11), MESH, "maxMeshMultiviewViewCount", 2);
}

#[test]
fn of_transform_feedback() {
    const FEEDBACK: &str = "VkPhysicalDeviceTransformFeedbackPropertiesEXT";
    let capturing = stages(&["tests/requirements/captures.vert"]);
    edge(&capturing, FEEDBACK, "maxTransformFeedbackBufferDataStride", 48);
    edge(&capturing, FEEDBACK, "maxTransformFeedbackStreamDataSize", 32);
    edge(&capturing, FEEDBACK, "maxTransformFeedbackStreams", 1);
}

#[test]
fn of_all_inline_blocks() {
    use ashpipe_pipeline::layout::{BindingDescription, LayoutDescription, SetDescription};

    let block = |binding| {
        let ty = vk::DescriptorType::INLINE_UNIFORM_BLOCK;
        BindingDescription::new(binding, ty, 200, vk::ShaderStageFlags::COMPUTE)
    };
    let layout = LayoutDescription::new([SetDescription::new([block(0), block(1)])], &[]);
    let mut properties = ashpipe_pipeline::layout::Properties::default();
    properties.vulkan_1_3.max_inline_uniform_total_size = 399;
    let limits = ashpipe_pipeline::layout::Limits::named("tiny", properties);
    let exceeded = format!("{:?}", limits.exceeded_by(&layout, &[]));
    assert_contains(
        &exceeded,
        &["400 bytes of inline uniform blocks exceeds maxInlineUniformTotalSize"],
    );
}

#[test]
fn sample_counts_are_for_each_kind_of_target() {
    let eight = json!(["VK_SAMPLE_COUNT_1_BIT", "VK_SAMPLE_COUNT_8_BIT"]);
    let profile = roomy(CORE, json!({ "framebufferColorSampleCounts": eight }));
    let color = white().color_target(RGBA).samples(vk::SampleCountFlags::TYPE_8);
    assert_eq!(lacking(&color, &profile), NOTHING);
    assert_eq!(
        only_lack(&color.depth_target(vk::Format::D16_UNORM), &profile),
        "depth targets of 8 samples, for the sample count (it has TYPE_1 | TYPE_4)"
    );
}

#[test]
fn of_subgroups() {
    let profile = roomy(
        VULKAN_1_3,
        json!({
            "minSubgroupSize": 8,
            "maxSubgroupSize": 32,
            "maxComputeWorkgroupSubgroups": 16,
            "requiredSubgroupSizeStages": ["VK_SHADER_STAGE_COMPUTE_BIT"],
        }),
    );
    let fitting = saxpy(128).subgroup_size(8).full_subgroups(true).check(&profile).unwrap();
    assert_eq!(fitting.unchecked().len(), 0);
    assert_eq!(lacking(&saxpy(136).subgroup_size(8), &profile), ["maxComputeWorkgroupSubgroups"]);
    assert_contains(&only_lack(&saxpy(64).subgroup_size(64), &profile), &["(it has 8 to 32)"]);
    assert_error(
        saxpy(24).subgroup_size(16).full_subgroups(true).check(&profile),
        &["multiple of 16"],
    );
    assert_eq!(
        lacking(&saxpy(64).subgroup_size(16), &bare("1.3.0")),
        ["requiredSubgroupSizeStages with compute"]
    );
}
