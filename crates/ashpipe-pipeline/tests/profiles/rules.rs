//! Rules that tie shaders to state or to a rare property.

use ashpipe_pipeline::{ColorTarget, Overrides, spec};
use testkit::{assert_contains, assert_error};

use crate::*;

#[test]
fn float_modes_of_different_widths_need_independence() {
    let with = |independence: &str| {
        let controls = json!({
            "roundingModeIndependence": format!("VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_{independence}"),
            "shaderRoundingModeRTEFloat16": true,
            "shaderRoundingModeRTZFloat32": true,
        });
        profile(
            "1.3.0",
            json!({ "properties": { "VkPhysicalDeviceVulkan12Properties": controls } }),
        )
    };
    let mixed = stages(&["tests/requirements/independence.spvasm"]);
    assert_eq!(lacking(&mixed, &with("ALL")), NOTHING);
    assert_eq!(lacking(&mixed, &with("32_BIT_ONLY")), NOTHING);
    assert_contains(&only_lack(&mixed, &with("NONE")), &["roundingModeIndependence"]);
}

#[test]
fn texel_offsets_follow_their_constants() {
    let reaching = |sample: i32, gather: i32| {
        stages(&["tests/pipelines/cover.vert", "tests/requirements/offsets.frag"])
            .color_target(RGBA)
            .specialize(spec! { "REACH" => sample, "GATHER_REACH" => gather })
    };
    let mut block = core_limits(json!({ "minTexelGatherOffset": -32, "maxTexelGatherOffset": 31 }));
    block["features"] =
        json!({ "VkPhysicalDeviceFeatures": { "shaderImageGatherExtended": true } });
    let profile = profile("1.3.0", block);
    assert_eq!(lacking(&reaching(-8, 31), &profile), NOTHING);
    assert_eq!(
        only_lack(&reaching(-9, 0), &profile),
        "room between minTexelOffset and maxTexelOffset, for offsets from -9 to 0 (from `REACH` = -9) \
         (it has -8 to 7)"
    );
    assert_contains(&only_lack(&reaching(0, 32), &profile), &["maxTexelGatherOffset", "-32 to 31"]);
}

#[test]
fn long_vectors_have_a_limit() {
    let block = json!({
        "features": { "VkPhysicalDeviceShaderLongVectorFeaturesEXT": { "longVector": true } },
    });
    let profile = profile("1.3.0", block);
    let of =
        |lanes: i32| stages(&["tests/reflect/long_vectors.comp"]).specialize(spec! { 0 => lanes });
    assert_eq!(lacking(&of(1024), &profile), NOTHING);
    assert_contains(
        &only_lack(&of(1025), &profile),
        &["maxVectorComponents", "`LANES` = 1025", "Vulkan guarantees 1024"],
    );
}

#[test]
fn derivatives_need_whole_quads() {
    let features = json!({ "computeDerivativeGroupQuads": true });
    let block =
        json!({ "features": { "VkPhysicalDeviceComputeShaderDerivativesFeaturesKHR": features } });
    let profile = profile("1.3.0", block);
    let slopes = stages(&["tests/requirements/derivatives.comp"]);
    slopes.clone().workgroup_size([4, 2, 1]).check(&profile).unwrap();
    assert_error(slopes.workgroup_size([4, 3, 1]).check(&profile), &["even width and height"]);
}

#[test]
fn a_layout_may_name_only_stages_that_the_device_knows() {
    let seen_by = |stages| saxpy(32).overrides(Overrides::new().all_stages(stages));
    assert_eq!(lacking(&seen_by(vk::ShaderStageFlags::ALL), &bare("1.3.0")), NOTHING);
    assert_contains(
        &only_lack(&seen_by(vk::ShaderStageFlags::MESH_EXT), &bare("1.3.0")),
        &["VK_EXT_mesh_shader", "names the mesh stage"],
    );
}

#[test]
fn a_format_needs_its_extension() {
    let needs = white().color_target(vk::Format::A8_UNORM_KHR).requirements().unwrap();
    assert_contains(&needs.to_string(), &["Vulkan 1.4 or extension VK_KHR_maintenance5"]);
}

#[test]
fn a_shared_exponent_is_written_whole() {
    let target = ColorTarget::new(vk::Format::E5B9G9R9_UFLOAT_PACK32);
    white().color_target(target).requirements().unwrap();
    let red = white().color_target(target.write_mask(vk::ColorComponentFlags::R));
    assert_error(red.requirements(), &["can only be written whole"]);
}

#[test]
fn numbers_that_vulkan_does_not_define_are_refused() {
    let wrong = white()
        .color_target(RGBA)
        .topology(vk::PrimitiveTopology::from_raw(11))
        .front_face(vk::FrontFace::from_raw(-1));
    assert_error(wrong.requirements(), &["11 is not a topology", "-1 is not a front face"]);
}

#[test]
fn a_shader_that_reads_a_heap_is_built_for_heaps() {
    let builder = stages(&["tests/reflect/heap.comp"]);
    assert!(builder.requirements().unwrap().to_string().contains("feature descriptorHeap"));
    let with_sets = builder.descriptors(ashpipe_pipeline::DescriptorModel::Sets);
    assert_error(with_sets.requirements(), &["descriptors from a heap", "descriptor sets"]);
}

#[test]
fn a_length_of_64_bits_needs_its_execution_mode() {
    let wide = stages(&["tests/requirements/wide_length.spvasm"]);
    assert_error(wide.requirements(), &["64 bits", "Shader64BitIndexingEXT"]);
}

#[test]
fn a_large_set_is_left_to_the_device() {
    let limits = json!({ "maxPerStageDescriptorStorageBuffers": 5000, "maxPerStageResources": 5000,
        "maxDescriptorSetStorageBuffers": 5000 });
    let profile = profile("1.3.0", core_limits(limits));
    let unchecked = |count| {
        let checked = saxpy(32).overrides(Overrides::new().count("x", count)).check(&profile);
        format!("{:?}", checked.unwrap().unchecked())
    };
    assert!(!unchecked(1023).contains("maxPerSetDescriptors"));
    assert_contains(&unchecked(1024), &["maxPerSetDescriptors"]);
}
