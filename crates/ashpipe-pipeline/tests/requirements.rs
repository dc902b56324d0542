//! What shaders need, and what to enable for them. No device is involved.

use std::ffi::CStr;

use ash::vk::{self, API_VERSION_1_1 as V1_1, API_VERSION_1_2 as V1_2, API_VERSION_1_3 as V1_3};
use ash::{ext, khr};
use ashpipe_pipeline::{Enable, Enabled, Feature as F, Property, Requirement, Requirements};
use ashpipe_reflect::{Capability, Module, Stage};

fn needs(shader: &str) -> Requirements {
    let words = testkit::shader(&format!("tests/requirements/{shader}"));
    Requirements::of(Module::from_words(&words).unwrap().entry_point(0).unwrap())
}

/// The features that `shader` has no alternative to, ascending by name.
fn features(shader: &str) -> Vec<F> {
    let only_feature = |requirement: &Requirement| match requirement.any_of() {
        [Enable::Feature(feature)] => Some(*feature),
        _ => None,
    };
    needs(shader).iter().filter_map(only_feature).collect()
}

fn needs_property(shader: &str, property: Property) -> bool {
    needs(shader).iter().any(|requirement| requirement.any_of() == [Enable::Property(property)])
}

fn extensions(enabled: &Enabled) -> Vec<&CStr> {
    enabled.extensions().collect()
}

fn is_enough(enabled: &Enabled, shader: &str) -> bool {
    needs(shader).iter().all(|requirement| enabled.meets(requirement))
}

#[test]
fn operations_need_features_that_no_capability_tells_of() {
    let found = features("hidden.comp");
    for feature in [
        F::MAINTENANCE8,
        F::MAINTENANCE9,
        F::SHADER_SUBGROUP_ROTATE_CLUSTERED,
        F::SHADER_UNIFORM_BUFFER_UNSIZED_ARRAY,
        F::SUBGROUP_BROADCAST_DYNAMIC_ID,
    ] {
        assert!(found.contains(&feature), "{feature} is not in {found:?}");
    }
    assert_eq!(features("narrow.spvasm"), [F::SHADER_INT16, F::STORAGE_BUFFER16_BIT_ACCESS]);
}

#[test]
fn shared_blocks_and_untyped_views_have_layouts_too() {
    let shared = features("layout_shared.comp");
    assert!(shared.contains(&F::WORKGROUP_MEMORY_EXPLICIT_LAYOUT_SCALAR_BLOCK_LAYOUT));
    assert!(!shared.contains(&F::SCALAR_BLOCK_LAYOUT));
    assert!(features("layout_untyped.spvasm").contains(&F::SCALAR_BLOCK_LAYOUT));
}

#[test]
fn a_plain_shader_needs_nothing() {
    assert!(needs("plain.comp").is_empty(), "{}", needs("plain.comp"));
}

#[test]
fn a_capability_names_its_feature() {
    assert_eq!(needs("float64.comp").to_string(), "feature shaderFloat64, for capability Float64");
}

#[test]
fn spirv_versions_need_vulkan_versions() {
    let first = |shader| needs(shader).iter().next().unwrap().to_string();
    assert_eq!(first("subgroups.vert"), "Vulkan 1.1, for SPIR-V 1.3");
    assert_eq!(first("stage.mesh"), "Vulkan 1.2 or extension VK_KHR_spirv_1_4, for SPIR-V 1.4");
    assert_eq!(first("trace.rgen"), "Vulkan 1.2, for SPIR-V 1.5");
    assert_eq!(first("local_size_id.comp"), "Vulkan 1.3, for SPIR-V 1.6");
}

#[test]
fn what_is_newer_than_the_tables_must_be_vouched_for() {
    let message = needs("newer.spvasm").to_string();
    testkit::assert_contains(
        &message,
        &["capability 9999", "`vouch_for`", "SPV_EXT_from_the_future"],
    );

    let enabled = Enabled::new(V1_3).vouch_for(Capability::from_raw(9999));
    assert!(!is_enough(&enabled, "newer.spvasm"));
    assert!(is_enough(&enabled.vouch_for_extension("SPV_EXT_from_the_future"), "newer.spvasm"));
}

#[test]
fn a_stage_needs_its_own_feature() {
    assert_eq!(features("stage.mesh"), [F::MESH_SHADER]);
    assert_eq!(features("stage_nv.mesh"), [F::MESH_SHADER_NV]);
    assert_eq!(features("trace.rgen"), [F::RAY_TRACING_PIPELINE]);
}

#[test]
fn the_storage_class_picks_the_feature_of_an_atomic() {
    let expected = [
        F::SHADER_BUFFER_FLOAT32_ATOMIC_ADD,
        F::SHADER_IMAGE_FLOAT32_ATOMICS,
        F::SHADER_INT64,
        F::SHADER_SHARED_INT64_ATOMICS,
    ];
    assert_eq!(features("atomics.comp"), expected);
    // The capabilities' own alternatives add nothing to those.
    assert!(needs("atomics.comp").to_enable(V1_2).features().eq(expected));
}

#[test]
fn the_width_picks_the_property_of_a_float_control() {
    let property =
        Property::FloatControl { mode: ashpipe_reflect::FloatMode::RoundingModeRTZ, bits: 32 };
    assert!(needs_property("float_controls.spvasm", property));
    assert_eq!(property.to_string(), "shaderRoundingModeRTZFloat32");
}

#[test]
fn stores_follow_from_the_declaration_of_a_used_resource() {
    assert_eq!(features("stores.frag"), [F::FRAGMENT_STORES_AND_ATOMICS]);
    assert!(needs("stores.frag").to_string().contains("`colors` (set 0, binding 0)"));
    assert_eq!(features("stores.vert"), [F::VERTEX_PIPELINE_STORES_AND_ATOMICS]);
    assert_eq!(features("read_only.frag"), []);
}

#[test]
fn local_size_id_needs_maintenance4() {
    assert_eq!(features("local_size_id.comp"), [F::MAINTENANCE4]);
}

#[test]
fn initialized_shared_memory_needs_its_feature() {
    assert_eq!(features("initializer.comp"), [F::SHADER_ZERO_INITIALIZE_WORKGROUP_MEMORY]);
}

#[test]
fn the_scope_picks_the_feature_of_a_clock() {
    assert_eq!(features("clock.comp"), [F::SHADER_DEVICE_CLOCK]);
}

#[test]
fn subgroup_operations_depend_on_type_and_stage() {
    assert_eq!(features("subgroups.vert"), [F::SHADER_INT64, F::SHADER_SUBGROUP_EXTENDED_TYPES]);
    let quad = Property::SubgroupOperations(vk::SubgroupFeatureFlags::QUAD);
    for property in
        [quad, Property::SubgroupStage(Stage::Vertex), Property::QuadOperationsInAllStages]
    {
        assert!(needs_property("subgroups.vert", property), "{property}");
    }
}

#[test]
fn descriptor_arrays_need_features_that_glslang_does_not_declare() {
    let expected = [
        F::RUNTIME_DESCRIPTOR_ARRAY,
        F::SHADER_SAMPLED_IMAGE_ARRAY_DYNAMIC_INDEXING,
        F::SHADER_UNIFORM_BUFFER_ARRAY_DYNAMIC_INDEXING,
    ];
    assert_eq!(features("indexing.frag"), expected);
}

#[test]
fn a_std430_uniform_block_needs_either_layout_feature() {
    let shader = "layout_std430.comp";
    assert!(!is_enough(&Enabled::new(V1_2), shader));
    assert!(is_enough(&Enabled::new(V1_2).feature(F::UNIFORM_BUFFER_STANDARD_LAYOUT), shader));
    assert!(is_enough(&Enabled::new(V1_2).feature(F::SCALAR_BLOCK_LAYOUT), shader));
}

#[test]
fn anything_tighter_than_std430_needs_scalar_layout() {
    for rule in ["stride", "matrix", "straddle", "padding", "address"] {
        let features = features(&format!("layout_{rule}.comp"));
        assert!(features.contains(&F::SCALAR_BLOCK_LAYOUT), "{rule}");
    }
    assert!(needs("layout_matrix.comp").to_string().contains("Tight"));
}

#[test]
fn an_unaligned_vector_that_does_not_straddle_needs_nothing() {
    assert!(needs("layout_relaxed.comp").is_empty());
}

#[test]
fn portability_features_matter_only_on_a_portability_device() {
    let cases = [
        (
            "isolines.tese",
            F::TESSELLATION_SHADER,
            &[F::TESSELLATION_ISOLINES, F::TESSELLATION_POINT_MODE][..],
        ),
        (
            "interpolation.frag",
            F::SAMPLE_RATE_SHADING,
            &[F::SHADER_SAMPLE_RATE_INTERPOLATION_FUNCTIONS],
        ),
    ];
    for (shader, ordinary, portability) in cases {
        let mut enabled = needs(shader).to_enable(V1_1);
        assert!(enabled.features().eq([ordinary]) && is_enough(&enabled, shader));
        enabled = enabled.extension(khr::portability_subset::NAME);
        for &feature in portability {
            assert!(!is_enough(&enabled, shader));
            enabled = enabled.feature(feature);
        }
        assert!(is_enough(&enabled, shader));
    }
}

#[test]
fn merging_in_any_order_gives_one_result() {
    let mut other = Requirements::default();
    other.need(F::SHADER_FLOAT64, "another reason");
    let parts = [needs("float64.comp"), other, needs("stage.mesh"), needs("newer.spvasm")];
    let forward: Requirements = parts.iter().flatten().cloned().collect();
    let mut backward = Requirements::default();
    parts.iter().rev().for_each(|part| backward.merge(part));
    assert_eq!(forward, backward);
    assert_eq!(forward.to_string().matches("shaderFloat64").count(), 1);
}

#[test]
fn a_feature_brings_its_extension_only_where_it_is_not_core() {
    let needs = needs("float16.comp");
    assert_eq!(extensions(&needs.to_enable(V1_1)), [khr::shader_float16_int8::NAME]);
    assert!(needs.to_enable(V1_2).extensions().next().is_none());
    assert!(needs.to_enable(V1_1).has(F::SHADER_FLOAT16));
}

#[test]
fn the_version_rises_only_where_nothing_else_will_do() {
    let mesh = needs("stage.mesh").to_enable(V1_1);
    assert_eq!(mesh.api_version(), V1_1);
    let expected = [ext::mesh_shader::NAME, khr::shader_float_controls::NAME, khr::spirv_1_4::NAME];
    assert_eq!(extensions(&mesh), expected);

    let rays = needs("trace.rgen").to_enable(V1_1);
    assert_eq!(rays.api_version(), V1_2);
    let expected = [
        khr::acceleration_structure::NAME,
        khr::deferred_host_operations::NAME,
        khr::ray_tracing_pipeline::NAME,
    ];
    assert_eq!(extensions(&rays), expected);
    assert!(rays.has(F::ACCELERATION_STRUCTURE));
}

#[test]
fn the_memory_model_comes_with_device_scope() {
    for version in [V1_1, V1_2, V1_3] {
        let enabled = needs("memory_model.comp").to_enable(version);
        assert!(enabled.has(F::VULKAN_MEMORY_MODEL));
        assert!(enabled.has(F::VULKAN_MEMORY_MODEL_DEVICE_SCOPE));
    }
    assert!(!needs("plain.comp").to_enable(V1_2).has(F::VULKAN_MEMORY_MODEL_DEVICE_SCOPE));
}
