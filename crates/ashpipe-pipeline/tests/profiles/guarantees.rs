//! What a profile leaves unsaid is the least that its version guarantees.

use ashpipe_pipeline::{Blend, ColorTarget, Overrides, SamplerDescription, VertexBuffer};
use testkit::assert_contains;

use crate::*;

#[test]
fn limits_rise_with_vulkan_1_4() {
    for (version, most) in [("1.1.0", 128), ("1.3.0", 128), ("1.4.0", 256)] {
        assert_eq!(lacking(&saxpy(most), &bare(version)), NOTHING);
        assert_eq!(
            lacking(&saxpy(most + 1), &bare(version)),
            ["maxComputeWorkGroupInvocations", "maxComputeWorkGroupSize[0]"]
        );
    }
}

#[test]
fn dynamic_rendering_comes_with_vulkan_1_3_or_its_extension() {
    let builder = white().color_target(RGBA);
    assert_eq!(lacking(&builder, &bare("1.2.0")), ["feature dynamicRendering"]);
    assert_eq!(lacking(&builder, &bare("1.3.0")), NOTHING);
    let extension = json!({ "extensions": { "VK_KHR_dynamic_rendering": 1 } });
    assert_eq!(lacking(&builder, &profile("1.2.0", extension)), NOTHING);

    // SAFETY: it is never built.
    let builder = unsafe { builder.render_pass(vk::RenderPass::null(), 0, None) };
    assert!(builder.check(&bare("1.1.0")).unwrap().unchecked().eq(["the render pass"]));
}

#[test]
fn vulkan_1_4_has_what_were_extensions() {
    let pushed = saxpy(32).overrides(Overrides::new().push_descriptors(0));
    assert_eq!(
        lacking(&pushed, &bare("1.3.0")),
        ["extension VK_KHR_push_descriptor or feature pushDescriptor"]
    );
    assert_eq!(lacking(&pushed, &bare("1.4.0")), NOTHING);

    // With maintenance5, points need no size.
    let points = white().color_target(RGBA).topology(vk::PrimitiveTopology::POINT_LIST);
    assert_eq!(points.check(&bare("1.3.0")).unwrap().rewrites().len(), 1);
    assert_eq!(points.check(&bare("1.4.0")).unwrap().rewrites(), []);
}

#[test]
fn what_is_stated_stands_against_a_guarantee() {
    let denied = json!({ "VkPhysicalDeviceVulkan13Features": { "dynamicRendering": false } });
    let profile = profile("1.3.0", json!({ "features": denied }));
    assert_eq!(lacking(&white().color_target(RGBA), &profile), ["feature dynamicRendering"]);
}

#[test]
fn ashpipe_needs_vulkan_1_1() {
    assert_eq!(
        only_lack(&saxpy(32), &bare("1.0.68")),
        "Vulkan 1.1, for ashpipe itself (it has Vulkan 1.0)"
    );
}

#[test]
fn a_feature_brings_its_least_limits() {
    let viewports = |count| white().color_target(RGBA).viewports(count);
    let several = profile("1.3.0", core_features(json!({ "multiViewport": true })));
    assert_eq!(lacking(&viewports(16), &several), NOTHING);
    assert_eq!(lacking(&viewports(17), &several), ["maxViewports"]);
}

#[test]
fn descriptor_indexing_brings_its_features_and_limits() {
    let table = |count| {
        let overrides = Overrides::new().count("pictures", count).update_after_bind("pictures");
        stages(&["tests/commands/bindless.comp"]).overrides(overrides)
    };
    let indexing = json!({ "VkPhysicalDeviceVulkan12Features": { "descriptorIndexing": true } });
    let indexing = profile("1.2.0", json!({ "features": indexing }));
    assert_eq!(lacking(&table(499_999), &indexing), NOTHING);
    // The shader's buffer is a resource too.
    assert_eq!(lacking(&table(500_000), &indexing), ["maxPerStageUpdateAfterBindResources"]);

    // With only some of its features, the limits are the plain ones.
    let mut block = core_features(json!({ "shaderSampledImageArrayDynamicIndexing": true }));
    block["features"]["VkPhysicalDeviceVulkan12Features"] = json!({
        "descriptorBindingSampledImageUpdateAfterBind": true,
        "runtimeDescriptorArray": true,
    });
    let some = profile("1.2.0", block);
    assert_eq!(lacking(&table(16), &some), NOTHING);
    assert_eq!(lacks(&table(17), &some)[0].offered(), Some("16"));
    assert!(lacks(&table(17), &bare("1.2.0")).iter().all(|lack| lack.requirement().is_some()));
}

#[test]
fn the_limits_of_a_layout_grow_with_the_stages() {
    let storage = |count: u32| {
        let overrides = Overrides::new().count("x", count - 1);
        saxpy(32).overrides(overrides)
    };
    let with_features = |features| {
        let mut block = core_limits(json!({ "maxPerStageDescriptorStorageBuffers": 100 }));
        block["features"] = json!({ "VkPhysicalDeviceFeatures": features });
        profile("1.1.0", block)
    };
    let all_stages = json!({ "tessellationShader": true, "geometryShader": true });
    for (features, most) in [(json!({}), 12), (all_stages, 24)] {
        let profile = with_features(features);
        assert_eq!(lacking(&storage(most), &profile), NOTHING);
        assert_eq!(lacking(&storage(most + 1), &profile), ["maxDescriptorSetStorageBuffers"]);
    }
}

#[test]
fn only_some_formats_are_guaranteed() {
    let profile = bare("1.3.0");
    let wide = vk::Format::R32G32B32A32_SFLOAT;
    assert_eq!(lacking(&white().color_target(wide), &profile), NOTHING);
    assert_eq!(
        only_lack(&white().color_target(ColorTarget::new(wide).blend(Blend::ADD)), &profile),
        "R32G32B32A32_SFLOAT as a blended colour target, for location 0 (`target`) \
         (it has only COLOR_ATTACHMENT)"
    );

    let depth = |format| white().color_target(RGBA).depth_target(format);
    assert_eq!(lacking(&depth(vk::Format::D16_UNORM), &profile), NOTHING);
    assert_eq!(lacking(&depth(vk::Format::D32_SFLOAT), &profile), ["D32_SFLOAT as a depth target"]);

    let buffer = VertexBuffer::per_vertex()
        .attribute("position")
        .attribute_as("color", vk::Format::R8G8B8_UNORM);
    let triangle = stages(&["triangle.vert"]).vertex_buffer(buffer);
    assert_contains(
        &only_lack(&triangle, &profile),
        &["R8G8B8_UNORM as a vertex format", "`color`"],
    );
}

#[test]
fn a_class_adds_to_the_guaranteed_formats_and_a_report_is_exact() {
    let mut block = json!({ "formats": { "VK_FORMAT_R32G32_SFLOAT": {
        "VkFormatProperties": { "bufferFeatures": [] },
    } } });
    let triangle = stages(&["triangle.vert"]);
    assert_eq!(lacking(&triangle, &profile("1.3.0", block.clone())), NOTHING);
    block["properties"] = json!({ "VkPhysicalDeviceProperties": { "vendorID": 1 } });
    assert_eq!(lacking(&triangle, &profile("1.3.0", block)), ["R32G32_SFLOAT as a vertex format"]);
}

#[test]
fn a_limit_that_is_not_stated_is_told_from_one_that_is() {
    let profile = profile("1.3.0", core_limits(json!({ "maxComputeWorkGroupInvocations": 200 })));
    let lacks = lacks(&saxpy(256), &profile);
    assert!(!lacks[0].is_assumed() && lacks[1].is_assumed());
    assert_contains(&lacks[0].to_string(), &["(it has 200)"]);
    assert_contains(&lacks[1].to_string(), &["Size[0]", "(not stated; Vulkan guarantees 128)"]);
}

#[test]
fn a_block_from_before_vulkan_1_4_does_not_take_its_anisotropy() {
    let sampler = SamplerDescription::linear().anisotropy(16.0);
    let overrides = Overrides::new().immutable_samplers("maps", [sampler]);
    let builder = stages(&["tests/pipelines/sample.comp"]).overrides(overrides);
    let stating = |most| profile("1.4.0", core_limits(json!({ "maxSamplerAnisotropy": most })));
    assert_eq!(lacking(&builder, &stating(1)), NOTHING);
    assert_eq!(lacking(&builder, &stating(8)), ["maxSamplerAnisotropy"]);
}
