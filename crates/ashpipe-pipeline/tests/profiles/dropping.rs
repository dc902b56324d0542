//! What is dropped from a module for a device that cannot take it whole.

use ashpipe_pipeline::{Checked, Enable, Feature};
use testkit::assert_error;

use crate::*;

fn library(entry_point: &'static str) -> PipelineBuilder<'static> {
    stages(&["tests/pipelines/library.spvasm"]).entry_point(entry_point)
}

fn subgroups_in(stages: &[&str]) -> Profile {
    let mut block = core_features(json!({ "geometryShader": true, "shaderFloat64": true }));
    block["properties"] = json!({ "VkPhysicalDeviceSubgroupProperties": {
        "supportedStages": stages,
        "supportedOperations": ["VK_SUBGROUP_FEATURE_BASIC_BIT", "VK_SUBGROUP_FEATURE_VOTE_BIT"],
    } });
    profile("1.3.0", block)
}

fn rewrites(checked: &Checked) -> Vec<String> {
    checked.rewrites().iter().map(ToString::to_string).collect()
}

#[test]
fn other_entry_points_stay_where_the_device_takes_them() {
    let generous = subgroups_in(&["VK_SHADER_STAGE_ALL"]);
    assert_eq!(rewrites(&library("plain").check(&generous).unwrap()), NOTHING);
}

#[test]
fn other_entry_points_go_with_what_they_need() {
    let checked = library("plain").check(&bare("1.3.0")).unwrap();
    assert_eq!(rewrites(&checked)[0], "compute: dropped 4 other entry points");
    assert_eq!(lacking(&library("wide"), &bare("1.3.0")), ["feature shaderFloat64"]);
    assert_error(library("plain").rewrites(false).check(&bare("1.3.0")), &["shaderFloat64"]);

    let needs = library("plain").requirements().unwrap();
    let doubles = Enable::Feature(Feature::SHADER_FLOAT64);
    assert!(needs.iter().all(|requirement| !requirement.any_of().contains(&doubles)), "{needs}");
}

#[test]
fn subgroup_operations_count_for_their_own_entry_point() {
    let draw = library("place").stage(shader("tests/pipelines/library.spvasm")).entry_point("vote");
    let draw = draw.color_target(RGBA);
    let in_fragments =
        subgroups_in(&["VK_SHADER_STAGE_COMPUTE_BIT", "VK_SHADER_STAGE_FRAGMENT_BIT"]);
    let done = rewrites(&draw.check(&in_fragments).unwrap());
    assert!(
        done.contains(&"vertex: dropped the GroupNonUniformVote capability".into()),
        "{done:?}"
    );
    assert_eq!(
        lacking(&draw, &subgroups_in(&["VK_SHADER_STAGE_COMPUTE_BIT"])),
        ["property subgroupSupportedStages with fragment"]
    );
}

#[test]
fn reflection_decorations_go_unless_the_device_has_their_extensions() {
    let hlsl =
        stages(&["tests/pipelines/cover.vert", "tests/reflect/hlsl.spvasm"]).color_target(RGBA);
    let mut block = core_features(json!({ "fragmentStoresAndAtomics": true }));
    let done = rewrites(&hlsl.check(&profile("1.3.0", block.clone())).unwrap());
    assert!(done[0].starts_with("fragment: dropped SPV_GOOGLE_hlsl_functionality1"), "{done:?}");
    assert!(!hlsl.requirements().unwrap().to_string().contains("GOOGLE"));
    assert_error(hlsl.clone().rewrites(false).check(&profile("1.3.0", block.clone())), &["GOOGLE"]);

    block["extensions"] = json!({ "VK_GOOGLE_hlsl_functionality1": 1, "VK_GOOGLE_user_type": 1 });
    assert_eq!(rewrites(&hlsl.check(&profile("1.3.0", block)).unwrap()), NOTHING);
}

#[test]
fn debug_information_goes_before_vulkan_1_3() {
    let debug = stages(&["tests/pipelines/cover.vert", "tests/rewrite/depth_debug.frag"]);
    let debug = debug.color_target(RGBA);
    let is_dropped = |version| {
        let features =
            json!({ "VkPhysicalDeviceDynamicRenderingFeaturesKHR": { "dynamicRendering": true } });
        let done =
            rewrites(&debug.check(&profile(version, json!({ "features": features }))).unwrap());
        done.iter()
            .any(|rewrite| rewrite.starts_with("fragment: dropped SPV_KHR_non_semantic_info"))
    };
    assert!(is_dropped("1.2.0"));
    assert!(!is_dropped("1.3.0"));
    // A `printf` is such an instruction too, so whoever makes the device is still told.
    assert!(debug.requirements().unwrap().to_string().contains("SPV_KHR_non_semantic_info"));
}
