//! The rules of `VK_KHR_portability_subset`, which MoltenVK has.

use ashpipe_pipeline::{Blend, ColorTarget, Overrides, SamplerDescription, VertexBuffer};
use testkit::assert_contains;

use crate::*;

fn full_device() -> Value {
    core_features(json!({
        "fillModeNonSolid": true,
        "sampleRateShading": true,
        "tessellationShader": true,
    }))
}

fn subset(features: Value) -> Value {
    let mut block = full_device();
    block["extensions"] = json!({ "VK_KHR_portability_subset": 1 });
    block["features"]["VkPhysicalDevicePortabilitySubsetFeaturesKHR"] = features;
    block
}

/// Asserts that `builder` needs just `features` of a subset, and nothing more of any other device.
#[track_caller]
fn assert_needs(builder: &PipelineBuilder, features: &[&str]) {
    let names: Vec<_> = features.iter().map(|feature| format!("feature {feature}")).collect();
    assert_eq!(lacking(builder, &profile("1.3.0", subset(json!({})))), names);
    let all = Value::from_iter(features.iter().map(|&feature| (feature, true)));
    assert_eq!(lacking(builder, &profile("1.3.0", subset(all))), NOTHING);
    assert_eq!(lacking(builder, &profile("1.3.0", full_device())), NOTHING);
}

#[test]
fn primitives() {
    let plain = white().color_target(RGBA);
    assert_needs(&plain.clone().topology(vk::PrimitiveTopology::TRIANGLE_FAN), &["triangleFans"]);
    assert_needs(&plain.polygon_mode(vk::PolygonMode::POINT), &["pointPolygons"]);
}

#[test]
fn tessellation() {
    let isolines = [
        "tests/pipelines/cover.vert",
        "tests/pipelines/pass.tesc",
        "tests/requirements/isolines.tese",
    ];
    assert_needs(&stages(&isolines), &["tessellationIsolines", "tessellationPointMode"]);
}

#[test]
fn interpolation_functions() {
    let shaders = ["tests/pipelines/attributes.vert", "tests/requirements/interpolation.frag"];
    assert_needs(&stages(&shaders).color_target(RGBA), &["shaderSampleRateInterpolationFunctions"]);
}

#[test]
fn a_samplers_bias() {
    let biased = SamplerDescription::linear().level_of_detail(1.0, 0.0..=4.0);
    let overrides = Overrides::new().immutable_samplers("maps", [biased]);
    assert_needs(
        &stages(&["tests/pipelines/sample.comp"]).overrides(overrides),
        &["samplerMipLodBias"],
    );
}

#[test]
fn constant_alpha_in_a_colour_blend() {
    use vk::BlendFactor as Factor;
    let blended = |blend| white().color_target(ColorTarget::new(RGBA).blend(blend));
    for factor in [Factor::CONSTANT_ALPHA, Factor::ONE_MINUS_CONSTANT_ALPHA] {
        let needs = &["constantAlphaColorBlendFactors"];
        assert_needs(&blended(Blend::new(factor, vk::BlendOp::ADD, Factor::ONE)), needs);
        assert_needs(&blended(Blend::new(Factor::ONE, vk::BlendOp::ADD, factor)), needs);
        let in_alpha = blended(Blend::ADD.alpha(factor, vk::BlendOp::ADD, factor));
        assert_eq!(lacking(&in_alpha, &profile("1.3.0", subset(json!({})))), NOTHING);
    }
}

#[test]
fn stencil_references() {
    let face = |reference| vk::StencilOpState { reference, ..Default::default() };
    let builder = white().color_target(RGBA).depth_target(vk::Format::S8_UINT);
    let builder = builder.stencil(face(1), face(2));
    let name = "feature separateStencilMaskRef".to_owned();
    assert!(lacking(&builder, &profile("1.3.0", subset(json!({})))).contains(&name));
    assert!(!lacking(&builder, &profile("1.3.0", full_device())).contains(&name));
}

fn with_stride(stride: u32) -> PipelineBuilder<'static> {
    let buffer = VertexBuffer::per_vertex()
        .attribute_as("position", vk::Format::R8G8_UNORM)
        .attribute_as("color", vk::Format::R8G8B8A8_UNORM);
    stages(&["triangle.vert"]).vertex_buffer(buffer.stride(stride))
}

#[test]
fn an_attribute_beyond_the_stride() {
    assert_needs(&with_stride(5), &["vertexAttributeAccessBeyondStride"]);
    let profile = profile("1.3.0", subset(json!({})));
    assert_eq!(lacking(&with_stride(6), &profile), NOTHING);
    // The stride is not known yet.
    let dynamic = with_stride(5).dynamic(vk::DynamicState::VERTEX_INPUT_BINDING_STRIDE);
    assert_eq!(lacking(&dynamic, &profile), NOTHING);
}

#[test]
fn the_alignment_of_strides() {
    let mut block = subset(json!({}));
    let unstated = with_stride(6).check(&profile("1.3.0", block.clone())).unwrap();
    assert_contains(&format!("{:?}", unstated.unchecked()), &["alignment of vertex strides"]);

    block["properties"] = json!({ "VkPhysicalDevicePortabilitySubsetPropertiesKHR": {
        "minVertexInputBindingStrideAlignment": 4,
    } });
    let profile = profile("1.3.0", block);
    assert_eq!(with_stride(8).check(&profile).unwrap().unchecked().len(), 0);
    assert_contains(&only_lack(&with_stride(6), &profile), &["such as 6", "multiples of 4"]);
}

#[test]
fn a_report_lacks_the_formats_that_it_leaves_out() {
    let packed = white().color_target(vk::Format::R5G6B5_UNORM_PACK16);
    let mut block = subset(json!({}));
    block["properties"] = json!({ "VkPhysicalDeviceProperties": { "vendorID": 1 } });
    assert_eq!(lacking(&packed, &profile("1.3.0", block.clone())), NOTHING);
    block["formats"] =
        json!({ "VK_FORMAT_R8_UNORM": { "VkFormatProperties": { "bufferFeatures": [] } } });
    assert_eq!(lacks(&packed, &profile("1.3.0", block)).len(), 1);
}

#[test]
fn a_comparing_sampler_must_be_immutable() {
    let shadow = stages(&["tests/commands/shadow.comp"]);
    assert_needs(&shadow, &["mutableComparisonSamplers"]);
    let less = SamplerDescription::nearest().compare(vk::CompareOp::LESS);
    assert_needs(&shadow.overrides(Overrides::new().immutable_samplers("shadow", [less])), &[]);
}

#[test]
fn a_stride_cannot_be_0() {
    let mut block = subset(json!({ "vertexAttributeAccessBeyondStride": true }));
    block["properties"] = json!({
        "VkPhysicalDevicePortabilitySubsetPropertiesKHR": { "minVertexInputBindingStrideAlignment": 4 },
    });
    let buffer = VertexBuffer::per_vertex().attribute(0).attribute(1).stride(0);
    let constant = stages(&["triangle.vert"]).vertex_buffer(buffer);
    assert_eq!(lacking(&constant, &profile("1.3.0", block)), ["vertex strides of 0"]);
}
