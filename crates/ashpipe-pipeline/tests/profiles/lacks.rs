//! All that is lacking is listed, with what needs it and what is on offer.

use ashpipe_pipeline::{BuildErrorKind, LackKind, Overrides, spec};
use testkit::{assert_contains, assert_error};

use crate::*;

#[test]
fn every_kind_is_listed_at_once() {
    let builder = stages(&["tests/pipelines/cover.vert", "tests/requirements/indexing.frag"])
        .overrides(Overrides::new().count("textures", 17).push_descriptors(0))
        .color_target(vk::Format::R16G16B16_SFLOAT)
        .samples(vk::SampleCountFlags::TYPE_8)
        .dynamic(vk::DynamicState::CULL_MODE);
    let error = builder.check(&bare("1.1.0")).unwrap_err();
    let kinds: Vec<_> = error.lacks().iter().map(Lack::kind).collect();
    use LackKind::*;
    for kind in [Version, Extension, Feature, Limit, Format, Property] {
        assert!(kinds.contains(&kind), "{kind:?} is not in {error}");
    }
    for lack in error.lacks() {
        assert_contains(&error.to_string(), &[&lack.to_string()]);
    }
    let BuildErrorKind::Unsupported { device, requirements, .. } = error.kind() else { panic!() };
    assert_eq!(device, "tiny");
    assert!(requirements.iter().eq(error.lacks().iter().filter_map(Lack::requirement)));
}

#[test]
fn limits_alone_make_a_limit_error_that_names_them_all() {
    let error = saxpy(512).check(&bare("1.3.0")).unwrap_err();
    assert!(matches!(error.kind(), BuildErrorKind::Limit(first) if first.limit == 128));
    assert_eq!(
        error.to_string(),
        "workgroup size 512 x 1 x 1 (from `GROUP_SIZE` = 512) exceeds \
         maxComputeWorkGroupInvocations, 128 on tiny;\n  and it lacks room under \
         maxComputeWorkGroupSize[0], for workgroup size 512 x 1 x 1 (from `GROUP_SIZE` = 512) \
         (not stated; Vulkan guarantees 128)"
    );
}

#[test]
fn a_feature_names_the_variable_that_needs_it() {
    let profile = bare("1.3.0");
    assert_eq!(
        only_lack(&doubles(), &profile),
        "feature shaderFloat64, for capability Float64, in `Data` (set 0, binding 0)"
    );
    let table = stages(&["tests/commands/bindless.comp"])
        .overrides(Overrides::new().count("pictures", 4).partially_bound("pictures"));
    let lacks = lacks(&table, &profile);
    for name in ["feature runtimeDescriptorArray", "feature descriptorBindingPartiallyBound"] {
        let lack = lacks.iter().find(|lack| lack.name() == name).unwrap();
        assert_contains(lack.needed_by(), &["`pictures` (set 0, binding 1)"]);
    }
}

#[test]
fn a_feature_that_only_code_needs_names_the_stage() {
    let lack = only_lack(&stages(&["tests/requirements/float16.comp"]), &bare("1.3.0"));
    assert_contains(&lack, &["feature shaderFloat16", "in the compute stage"]);
}

#[test]
fn shared_memory_names_the_constant_that_sizes_it() {
    let shared = stages(&["tests/pipelines/shared.comp"]).specialize(spec! { "WORDS" => 4097 });
    let lack = only_lack(&shared, &bare("1.3.0"));
    assert_contains(&lack, &["maxComputeSharedMemorySize", "16388 bytes", "`WORDS` = 4097"]);
}

#[test]
fn the_limits_of_a_missing_feature_are_not_listed() {
    let patches =
        ["tests/pipelines/cover.vert", "tests/pipelines/pass.tesc", "tests/pipelines/points.tese"];
    assert_eq!(lacking(&stages(&patches), &bare("1.3.0")), ["feature tessellationShader"]);
}

#[test]
fn wrong_input_is_an_error_and_no_lack() {
    let depth = ashpipe_pipeline::vk::Format::D32_SFLOAT;
    let error = white().color_target(depth).check(&bare("1.3.0")).unwrap_err();
    assert!(!error.is_device_lacking() && error.lacks().is_empty());
    assert_contains(&error.to_string(), &["is not of a colour format"]);
}

/// The count often comes from a device's limits, so it may be missing until there is a device.
#[test]
fn requirements_stop_before_the_layout_is_checked() {
    let table = stages(&["tests/commands/bindless.comp"]);
    assert!(!table.requirements().unwrap().is_empty());
    let indexing = json!({ "extensions": { "VK_EXT_descriptor_indexing": 2 } });
    assert_error(table.check(&profile("1.2.0", indexing)), &["`pictures`", "needs a count"]);
}

#[test]
fn what_no_profile_says_is_not_checked() {
    let single = white().color_target(RGBA);
    assert_eq!(single.check(&bare("1.3.0")).unwrap().unchecked().len(), 0);
    let several = single.samples(vk::SampleCountFlags::TYPE_4).check(&bare("1.3.0")).unwrap();
    assert_contains(&format!("{:?}", several.unchecked()), &["sample counts"]);

    let full = saxpy(24).full_subgroups(true).check(&bare("1.3.0")).unwrap();
    assert_contains(&format!("{:?}", full.unchecked()), &["size of subgroups"]);
}
