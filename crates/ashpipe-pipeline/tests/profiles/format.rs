//! The Vulkan Profiles format, as tools and people write it.

use ashpipe_pipeline::{Blend, ColorTarget, Feature, Requirements};
use testkit::{assert_contains, assert_error};

use crate::*;

fn has(profile: &Profile, feature: Feature) -> bool {
    let mut needs = Requirements::default();
    needs.need(feature, "the test");
    profile.lacks(&needs).is_empty()
}

fn of_blocks(blocks: Value, entry: Value) -> Profile {
    let document = json!({ "capabilities": blocks, "profiles": { "tiny": entry } });
    file(document).profile("tiny", &[]).unwrap()
}

fn invocations(count: u32) -> Value {
    core_limits(json!({
        "maxComputeWorkGroupInvocations": count,
        "maxComputeWorkGroupSize": [count, count, 64],
    }))
}

#[test]
fn a_feature_is_the_same_under_each_of_its_structs() {
    for owner in [
        "VkPhysicalDeviceVulkan12Features",
        "VkPhysicalDeviceShaderFloat16Int8Features",
        "VkPhysicalDeviceShaderFloat16Int8FeaturesKHR",
        "VkPhysicalDeviceFloat16Int8FeaturesKHR",
    ] {
        let block =
            json!({ "features": { owner: { "shaderFloat16": true, "shaderInt8": false } } });
        let profile = profile("1.2.0", block);
        assert!(has(&profile, Feature::SHADER_FLOAT16), "{owner}");
        assert!(!has(&profile, Feature::SHADER_INT8), "{owner}");
    }
}

#[test]
fn the_structs_of_vulkan_1_0_may_be_wrapped() {
    let block = json!({
        "features": { "VkPhysicalDeviceFeatures2KHR": { "features": { "shaderFloat64": true } } },
        "properties": { "VkPhysicalDeviceProperties2": { "properties": { "limits": {
            "maxComputeWorkGroupInvocations": 8,
        } } } },
    });
    let profile = profile("1.1.0", block);
    assert_eq!(lacking(&doubles(), &profile), NOTHING);
    assert_eq!(lacking(&saxpy(9), &profile), ["maxComputeWorkGroupInvocations"]);
}

#[test]
fn one_vendors_feature_is_not_anothers_of_the_same_name() {
    let block = json!({
        "features": {
            "VkPhysicalDeviceMeshShaderFeaturesNV": { "meshShader": true },
            "VkPhysicalDeviceRayTracingInvocationReorderFeaturesEXT": {
                "rayTracingInvocationReorder": true,
            },
        },
        "properties": { "VkPhysicalDeviceMeshShaderPropertiesNV": { "maxMeshOutputVertices": 1 } },
    });
    let profile = profile("1.3.0", block);
    assert!(has(&profile, Feature::MESH_SHADER_NV));
    assert!(!has(&profile, Feature::MESH_SHADER));
    assert!(!has(&profile, Feature::RAY_TRACING_INVOCATION_REORDER));
    let mesh = stages(&["tests/requirements/stage_nv.mesh"]);
    assert_eq!(lacking(&mesh, &profile), ["maxMeshOutputVertices"]);
}

#[test]
fn a_feature_brings_the_extension_of_its_struct() {
    let features = json!({ "VkPhysicalDeviceMeshShaderFeaturesEXT": { "meshShader": true } });
    let profile = profile("1.3.0", json!({ "features": features }));
    assert_eq!(lacking(&stages(&["tests/requirements/stage.mesh"]), &profile), NOTHING);
}

#[test]
fn what_is_newer_than_ashpipe_is_passed_over() {
    let block = json!({
        "extensions": { "VK_KHR_telepathy": 1 },
        "features": {
            "VkPhysicalDeviceTelepathyFeaturesKHR": { "telepathy": "sometimes" },
            "VkPhysicalDeviceFeatures": { "shaderFloat64": true, "shaderFloat128": true },
        },
        "properties": {
            "VkPhysicalDeviceTelepathyPropertiesKHR": { "maxViewports": [] },
            "VkPhysicalDeviceVulkan19Properties": { "range": { "far": 1 }, "driverID": null },
            "VkPhysicalDeviceVulkan11Properties": {
                "subgroupSupportedOperations": ["VK_SUBGROUP_FEATURE_GUESS_BIT"],
            },
        },
        "formats": { "VK_FORMAT_R128_SFLOAT": { "VkFormatProperties": { "bufferFeatures": 1 } } },
        "videoProfiles": [],
    });
    assert_eq!(lacking(&doubles(), &profile("1.9.1", block)), NOTHING);
}

#[test]
fn numbers_may_be_quoted_and_flags_may_be_numbers() {
    let mut block = core_limits(json!({ "maxComputeWorkGroupInvocations": "64" }));
    block["features"] = json!({ "VkPhysicalDeviceFeatures": { "shaderFloat64": 1 } });
    let profile = profile("1.1", block);
    assert_eq!(lacking(&doubles(), &profile), NOTHING);
    assert_eq!(lacking(&saxpy(65), &profile), ["maxComputeWorkGroupInvocations"]);
}

#[test]
fn a_byte_order_mark_and_utf_16_are_read() {
    let text = format!("\u{feff}{:#}", document("1.3.0", invocations(16))).replace('\n', "\r\n");
    let little: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<_> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [text.into_bytes(), little, big] {
        let profile = ProfileFile::from_json("saved.json", bytes).unwrap().profile("tiny", &[]);
        assert_eq!(lacks(&saxpy(17), &profile.unwrap())[0].offered(), Some("16"));
    }
}

#[test]
fn all_stages_counts_only_where_it_stands_alone() {
    let with_stages = |stages: Value| {
        let mut block = core_features(json!({ "shaderInt64": true }));
        block["properties"] = json!({ "VkPhysicalDeviceSubgroupProperties": {
            "supportedStages": stages,
            "supportedOperations": ["VK_SUBGROUP_FEATURE_QUAD_BIT"],
            "quadOperationsInAllStages": true,
        } });
        profile("1.3.0", block)
    };
    let vertex = stages(&["tests/requirements/subgroups.vert"]);
    assert_eq!(lacking(&vertex, &with_stages(json!(["VK_SHADER_STAGE_ALL"]))), NOTHING);
    let reported = json!(["VK_SHADER_STAGE_COMPUTE_BIT", "VK_SHADER_STAGE_ALL"]);
    assert_contains(
        &only_lack(&vertex, &with_stages(reported)),
        &["subgroupSupportedStages with vertex", "(it has compute)"],
    );
}

#[test]
fn formats_have_aliases_and_three_structs() {
    let blended =
        white().color_target(ColorTarget::new(vk::Format::A4R4G4B4_UNORM_PACK16).blend(Blend::ADD));
    let narrow =
        json!({ "optimalTilingFeatures": ["VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT"] });
    let wide =
        json!({ "optimalTilingFeatures": ["VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BLEND_BIT_KHR"] });
    for structs in [
        json!({ "VkFormatProperties": narrow }),
        json!({ "VkFormatProperties2": { "formatProperties": narrow } }),
        json!({ "VkFormatProperties3KHR": wide }),
    ] {
        for name in ["VK_FORMAT_A4R4G4B4_UNORM_PACK16", "VK_FORMAT_A4R4G4B4_UNORM_PACK16_EXT"] {
            let profile = profile("1.3.0", json!({ "formats": { name: structs } }));
            assert_eq!(lacking(&blended, &profile), NOTHING, "{name} {structs}");
        }
    }
    assert_eq!(lacks(&blended, &bare("1.3.0")).len(), 1);
}

#[test]
fn of_several_blocks_the_best_counts() {
    let blocks = json!({
        "small": invocations(32),
        "large": invocations(512),
        "on": core_features(json!({ "shaderFloat64": true })),
        "off": core_features(json!({ "shaderFloat64": false })),
    });
    for order in [["small", "large", "on", "off"], ["off", "on", "large", "small"]] {
        let profile =
            of_blocks(blocks.clone(), json!({ "api-version": "1.1.0", "capabilities": order }));
        assert_eq!(lacking(&doubles(), &profile), NOTHING);
        assert_eq!(lacking(&saxpy(512), &profile), NOTHING);
        assert_eq!(lacks(&saxpy(513), &profile).len(), 2);
    }
}

#[test]
fn of_alternatives_only_what_all_have_counts() {
    let mut wide = invocations(1024);
    wide["features"] = json!({ "VkPhysicalDeviceFeatures": { "shaderFloat64": true } });
    let blocks = json!({ "wide": wide, "narrow": invocations(256) });
    let entry = json!({ "api-version": "1.1.0", "capabilities": [["wide", "narrow"]] });
    let profile = of_blocks(blocks, entry);
    assert_eq!(lacking(&saxpy(256), &profile), NOTHING);
    assert_eq!(lacks(&saxpy(257), &profile)[0].offered(), Some("256"));
    assert_contains(&only_lack(&doubles(), &profile), &["only in the alternative `wide`"]);
}

/// A device may be of the kind that `limited` describes, or of one that says nothing.
fn or_anything(version: &str, limited: Value) -> Profile {
    let blocks = json!({ "limited": limited, "silent": {} });
    of_blocks(blocks, json!({ "api-version": version, "capabilities": [["silent", "limited"]] }))
}

#[test]
fn one_alternative_can_take_from_a_guarantee() {
    let narrow = or_anything("1.4.0", invocations(64));
    assert_eq!(lacking(&saxpy(64), &narrow), NOTHING);
    assert_eq!(lacks(&saxpy(65), &narrow)[0].offered(), Some("64"));
    assert!(!lacks(&saxpy(65), &narrow)[0].is_assumed());

    let denied = json!({ "VkPhysicalDeviceVulkan12Features": { "bufferDeviceAddress": false } });
    let denied = or_anything("1.3.0", json!({ "features": denied }));
    assert!(!has(&denied, Feature::BUFFER_DEVICE_ADDRESS));

    let report = json!({
        "properties": { "VkPhysicalDeviceProperties": { "vendorID": 1 } },
        "formats": { "VK_FORMAT_R32G32_SFLOAT": { "VkFormatProperties": { "bufferFeatures": [] } } },
    });
    assert_eq!(
        lacking(&stages(&["triangle.vert"]), &or_anything("1.3.0", report)),
        ["R32G32_SFLOAT as a vertex format"]
    );
}

#[test]
fn one_alternative_can_be_a_portability_device() {
    let subset = json!({
        "extensions": { "VK_KHR_portability_subset": 1 },
        "features": { "VkPhysicalDevicePortabilitySubsetFeaturesKHR": { "triangleFans": true } },
    });
    let profile = or_anything("1.3.0", subset);
    assert!(has(&profile, Feature::TRIANGLE_FANS));
    assert!(!has(&profile, Feature::POINT_POLYGONS));
}

#[test]
fn features_follow_from_others() {
    let with_extensions = |names: &[&str]| {
        let extensions =
            serde_json::Map::from_iter(names.iter().map(|&name| (name.into(), json!(1))));
        profile("1.3.0", json!({ "extensions": extensions }))
    };
    let cases: [(&[&str], _); 6] = [
        (&["VK_KHR_acceleration_structure"], Feature::RUNTIME_DESCRIPTOR_ARRAY),
        (&["VK_EXT_shader_viewport_index_layer"], Feature::SHADER_OUTPUT_LAYER),
        (&["VK_KHR_shader_atomic_int64"], Feature::SHADER_INT64),
        (&["VK_KHR_fragment_shader_barycentric"], Feature::FRAGMENT_SHADER_BARYCENTRIC),
        (
            &["VK_EXT_descriptor_indexing"],
            Feature::DESCRIPTOR_BINDING_INLINE_UNIFORM_BLOCK_UPDATE_AFTER_BIND,
        ),
        (
            &["VK_KHR_ray_tracing_pipeline", "VK_KHR_ray_query"],
            Feature::RAY_TRAVERSAL_PRIMITIVE_CULLING,
        ),
    ];
    for (extensions, feature) in cases {
        assert!(has(&with_extensions(extensions), feature), "{feature:?}");
        assert!(!has(&with_extensions(&extensions[1..]), feature), "{feature:?}");
    }
}

#[test]
fn alternatives_may_meet_a_need_in_different_ways() {
    let blocks = json!({
        "standard": { "features": {
            "VkPhysicalDeviceShaderFloat16Int8FeaturesKHR": { "shaderFloat16": true },
        } },
        "amd": { "extensions": { "VK_AMD_gpu_shader_half_float": 1 } },
    });
    let entry = json!({ "api-version": "1.1.0", "capabilities": [["standard", "amd"]] });
    let halves = stages(&["tests/requirements/float16.comp"]);
    assert_eq!(lacking(&halves, &of_blocks(blocks, entry)), NOTHING);
    assert_eq!(lacks(&halves, &bare("1.1.0")).len(), 1);
}

#[test]
fn an_optional_block_is_no_promise() {
    let blocks = json!({ "extra": core_features(json!({ "shaderFloat64": true })) });
    let entry = json!({ "api-version": "1.1.0", "capabilities": [], "optionals": ["extra"] });
    let lack = only_lack(&doubles(), &of_blocks(blocks, entry));
    assert_contains(&lack, &["shaderFloat64", "only in the optional `extra`"]);
}

fn building_on(name: &str, version: &str, base: &str) -> Value {
    json!({
        "capabilities": {},
        "profiles": { name: { "api-version": version, "capabilities": [], "profiles": [base] } },
    })
}

#[test]
fn a_base_is_found_in_another_file() {
    let base = file(document("1.1.0", core_features(json!({ "shaderFloat64": true }))));
    let child = file(building_on("child", "1.2.0", "tiny"));
    assert_eq!(lacking(&doubles(), &child.profile("child", &[base]).unwrap()), NOTHING);
    assert_error(
        child.profile("child", &[]),
        &["test.json: `child` builds on `tiny`", "tiny.json"],
    );
}

#[test]
fn a_base_is_found_beside_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, document: Value| {
        std::fs::write(folder.path().join(name), document.to_string()).unwrap();
    };
    let top = folder.path().join("top.json");
    write("top.json", building_on("top", "1.3.0", "mid-1.2"));
    write("mid-1.2.json", building_on("mid-1.2", "1.2.0", "tiny"));
    assert_error(Profile::open(&top), &["mid-1.2.json: `mid-1.2` builds on `tiny`", "tiny.json"]);
    write("tiny.json", document("1.1.0", core_features(json!({ "shaderFloat64": true }))));
    assert_eq!(lacking(&doubles(), &Profile::open(&top).unwrap()), NOTHING);

    // A name is no path, even to a file that is there and is no profile.
    std::fs::create_dir(folder.path().join("inner")).unwrap();
    write("secret.json", json!(1));
    write("inner/stray.json", building_on("stray", "1.3.0", "../secret"));
    assert_error(Profile::open(folder.path().join("inner/stray.json")), &["which is missing"]);
}

#[test]
fn profiles_may_build_on_each_other() {
    let mut first = document("1.1.0", core_features(json!({ "shaderFloat64": true })));
    first["profiles"]["tiny"]["profiles"] = json!(["child"]);
    let child = file(building_on("child", "1.1.0", "tiny"));
    assert_eq!(lacking(&doubles(), &child.profile("child", &[file(first)]).unwrap()), NOTHING);
}

#[test]
fn an_older_base_takes_nothing_from_a_newer_version() {
    let base = [file(document("1.1.0", invocations(128)))];
    let most_on = |version| {
        let child = file(building_on("child", version, "tiny")).profile("child", &base).unwrap();
        lacks(&saxpy(1000), &child)[0].offered().unwrap().to_owned()
    };
    assert_eq!(most_on("1.1.0"), "128");
    assert_eq!(most_on("1.4.0"), "256");
}
