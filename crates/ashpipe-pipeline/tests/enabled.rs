//! Sets of extensions and features, and their create infos. No device is involved.

use ash::vk::StructureType as Type;
use ash::vk::{self, API_VERSION_1_1 as V1_1, API_VERSION_1_2 as V1_2, API_VERSION_1_3 as V1_3};
use ash::{ext, khr};
use ashpipe_pipeline::{Enabled, Feature as F};

const V1_4: u32 = vk::make_api_version(0, 1, 4, 0);

fn read(api_version: u32, info: &vk::DeviceCreateInfo<'_>) -> Enabled {
    // SAFETY: the tests make their create infos with ash's builders or with `with_create_info`.
    unsafe { Enabled::from_create_info(api_version, info) }
}

fn chained_types(enabled: &Enabled) -> Vec<Type> {
    enabled.with_create_info(|info| {
        let mut types = Vec::new();
        let mut next = info.p_next.cast::<vk::BaseInStructure>();
        // SAFETY: the chain is valid while the closure runs.
        while let Some(link) = unsafe { next.as_ref() } {
            types.push(link.s_type);
            next = link.p_next;
        }
        types
    })
}

fn every_feature(api_version: u32) -> Enabled {
    F::all().fold(Enabled::new(api_version), Enabled::feature).completed()
}

#[test]
fn features_are_found_by_name() {
    assert!(F::all().all(|feature| F::named(feature.name()) == Some(feature)));
    assert_eq!(F::named("meshShader"), Some(F::MESH_SHADER));
    assert_eq!(F::BUFFER_DEVICE_ADDRESS_EXT.name(), "bufferDeviceAddressEXT");
    assert_eq!(F::named("shaderFloat128"), None);
}

#[test]
fn a_promoted_extension_is_core_without_being_listed() {
    let name = ext::pipeline_creation_feedback::NAME;
    assert!(
        Enabled::new(V1_3).has_extension_or_core(name) && !Enabled::new(V1_3).has_extension(name)
    );
    assert!(!Enabled::new(V1_2).has_extension_or_core(name));
    assert!(Enabled::new(V1_2).extension(name).has_extension_or_core(name));
}

#[test]
fn a_create_info_is_read_whichever_struct_holds_a_feature() {
    let core = vk::PhysicalDeviceFeatures::default().inherited_queries(true);
    let mut summary = vk::PhysicalDeviceVulkan12Features::default().shader_int8(true);
    let mut single = vk::PhysicalDeviceMaintenance4Features::default().maintenance4(true);
    let mut other = vk::DevicePrivateDataCreateInfo::default().private_data_slot_request_count(1);
    let info = vk::DeviceCreateInfo::default()
        .enabled_features(&core)
        .push_next(&mut summary)
        .push_next(&mut other)
        .push_next(&mut single);
    assert!(read(V1_3, &info).features().eq([
        F::INHERITED_QUERIES,
        F::MAINTENANCE4,
        F::SHADER_INT8
    ]));
}

#[test]
fn a_chained_feature_counts_only_with_its_extension() {
    let mut mesh = vk::PhysicalDeviceMeshShaderFeaturesEXT::default().mesh_shader(true);
    let info = vk::DeviceCreateInfo::default().push_next(&mut mesh);
    assert!(!read(V1_3, &info).has(F::MESH_SHADER));
    let names = [ext::mesh_shader::NAME.as_ptr(), c"VK_EXT_newer_than_ash".as_ptr()];
    let enabled = read(V1_3, &info.enabled_extension_names(&names));
    assert!(enabled.has(F::MESH_SHADER) && !enabled.has(F::MESH_SHADER_NV));
    assert!(enabled.has_extension(c"VK_EXT_newer_than_ash"));
}

#[test]
fn a_version_struct_replaces_those_that_it_absorbed() {
    let with = |version| Enabled::new(version).feature(F::SHADER_INT8).feature(F::MULTIVIEW);
    assert_eq!(
        chained_types(&with(V1_1)),
        [
            Type::PHYSICAL_DEVICE_MULTIVIEW_FEATURES,
            Type::PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES
        ]
    );
    assert_eq!(
        chained_types(&with(V1_2).extension(khr::shader_float16_int8::NAME)),
        [Type::PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, Type::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES]
    );
}

#[test]
fn every_feature_survives_a_round_trip() {
    for version in [V1_1, V1_2, V1_3, V1_4] {
        let enabled = every_feature(version).extension(khr::portability_subset::NAME);
        let back = enabled.with_create_info(|info| read(version, &info));
        assert!(back.features().eq(enabled.features()));
        assert!(back.extensions().eq(enabled.extensions()));
    }
    assert!(every_feature(V1_4).features().eq(F::all()));
}

/// `VkPhysicalDeviceVulkan14Features`, as a program that is newer than ash declares it.
#[repr(C)]
struct Features14 {
    header: vk::BaseInStructure<'static>,
    flags: [vk::Bool32; 21],
}

#[test]
fn the_features_of_vulkan_1_4_are_read_from_a_create_info() {
    let mut features = Features14 { header: Default::default(), flags: [vk::FALSE; 21] };
    features.header.s_type = vk::StructureType::from_raw(55);
    features.flags[15] = vk::TRUE;
    features.flags[20] = vk::TRUE;
    let info = vk::DeviceCreateInfo { p_next: (&raw const features).cast(), ..Default::default() };
    assert!(read(V1_4, &info).features().eq([F::MAINTENANCE5, F::PUSH_DESCRIPTOR]));
    assert_eq!(read(V1_3, &info).features().count(), 0);
}

/// The tables are made from the registry alone, so this holds them against another reading of it.
#[test]
fn flags_lie_where_ash_has_them() {
    let mut mesh = vk::PhysicalDeviceMeshShaderFeaturesEXT::default().mesh_shader_queries(true);
    let mut lines = vk::PhysicalDeviceLineRasterizationFeaturesKHR::default().smooth_lines(true);
    let names = [ext::mesh_shader::NAME.as_ptr(), khr::line_rasterization::NAME.as_ptr()];
    let info = vk::DeviceCreateInfo::default().enabled_extension_names(&names);
    let info = info.push_next(&mut mesh).push_next(&mut lines);
    assert!(read(V1_3, &info).features().eq([F::MESH_SHADER_QUERIES, F::SMOOTH_LINES]));
}

#[test]
fn a_feature_keeps_its_name_when_a_more_standard_one_follows() {
    let extensions_of = |feature| {
        let enabled = Enabled::new(V1_3).feature(feature).completed();
        enabled.extensions().map(ToOwned::to_owned).collect::<Vec<_>>()
    };
    let nvidia = c"VK_NV_device_generated_commands".to_owned();
    assert_eq!(extensions_of(F::DEVICE_GENERATED_COMMANDS), [nvidia]);
    // Of the two extensions that it can rest on, the older is taken.
    let standard = [c"VK_EXT_device_generated_commands", c"VK_KHR_maintenance5"];
    assert_eq!(extensions_of(F::DEVICE_GENERATED_COMMANDS_EXT), standard.map(ToOwned::to_owned));
}

#[test]
fn a_feature_struct_that_is_newer_than_the_tables_is_chained_as_it_is() {
    let s_type = vk::StructureType::from_raw(1_000_999_000);
    let enabled = Enabled::new(V1_3).feature_struct(s_type, &[false, true]);
    enabled.with_create_info(|info| {
        // SAFETY: with no other feature on, the chain is that struct: a header, and two flags.
        let (header, flags) = unsafe {
            let header = info.p_next.cast::<vk::BaseInStructure>();
            (&*header, *header.add(1).cast::<[vk::Bool32; 2]>())
        };
        assert_eq!((header.s_type, flags), (s_type, [vk::FALSE, vk::TRUE]));
        assert!(header.p_next.is_null());
    });

    // A program goes on working once the tables have its struct.
    let known = vk::StructureType::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT;
    assert!(
        Enabled::new(V1_3).feature_struct(known, &[false, true]).features().eq([F::MESH_SHADER])
    );
}

#[test]
fn completing_adds_what_must_be_on_together() {
    let enabled = Enabled::new(V1_2)
        .feature(F::MULTIVIEW_MESH_SHADER)
        .feature(F::SMOOTH_LINES)
        .extension(ext::line_rasterization::NAME)
        .extension(ext::shader_viewport_index_layer::NAME)
        .completed();
    assert!(enabled.has(F::MULTIVIEW) && enabled.has(F::SHADER_OUTPUT_LAYER));
    assert!(enabled.has_extension(ext::mesh_shader::NAME));
    assert!(!enabled.has_extension(khr::line_rasterization::NAME));
}

#[test]
fn completing_drops_a_feature_that_the_version_cannot_have() {
    let enabled = Enabled::new(V1_1).feature(F::SUBGROUP_BROADCAST_DYNAMIC_ID).completed();
    assert_eq!((enabled.features().count(), enabled.api_version()), (0, V1_1));
}

#[test]
fn what_is_recommended_has_no_conflicts_and_no_debugging_features() {
    let supported = every_feature(V1_3).extension(khr::swapchain::NAME);
    let recommended = supported.recommended();
    for feature in [
        F::ROBUST_BUFFER_ACCESS,
        F::DYNAMIC_RENDERING,
        F::MAINTENANCE5,
        F::EXTENDED_DYNAMIC_STATE2_LOGIC_OP,
        F::TASK_SHADER,
        F::RAY_QUERY,
        F::BUFFER_DEVICE_ADDRESS,
        F::PIPELINE_FRAGMENT_SHADING_RATE,
    ] {
        assert!(recommended.has(feature), "{feature}");
    }
    for feature in [
        F::PROTECTED_MEMORY,
        F::BUFFER_DEVICE_ADDRESS_CAPTURE_REPLAY,
        F::BUFFER_DEVICE_ADDRESS_EXT,
        F::SHADING_RATE_IMAGE,
    ] {
        assert!(!recommended.has(feature), "{feature}");
    }
    assert!(!recommended.has_extension(khr::swapchain::NAME));
    assert!(recommended.extensions().all(|name| supported.has_extension(name)));
    assert!(recommended.completed().extensions().eq(recommended.extensions()));
}

#[test]
fn a_feature_is_not_recommended_without_one_that_it_depends_on() {
    let mut supported = every_feature(V1_3);
    supported.remove(F::PRIMITIVE_FRAGMENT_SHADING_RATE);
    let recommended = supported.recommended();
    assert!(recommended.has(F::MESH_SHADER));
    assert!(!recommended.has(F::PRIMITIVE_FRAGMENT_SHADING_RATE_MESH_SHADER));
}

#[test]
fn what_is_on_already_wins_over_a_recommendation() {
    let mut enabled = Enabled::new(V1_3).feature(F::FRAGMENT_DENSITY_MAP);
    enabled.add_recommended(&every_feature(V1_3));
    assert!(enabled.has(F::FRAGMENT_DENSITY_MAP) && enabled.has(F::MESH_SHADER));
    assert!(!enabled.has(F::PIPELINE_FRAGMENT_SHADING_RATE));
}

#[test]
fn a_portability_device_is_recommended_its_subset() {
    let supported =
        Enabled::new(V1_2).extension(khr::portability_subset::NAME).feature(F::POINT_POLYGONS);
    let recommended = supported.recommended();
    assert!(recommended.has_extension(khr::portability_subset::NAME));
    assert!(recommended.has(F::POINT_POLYGONS) && !recommended.has(F::TRIANGLE_FANS));
}

#[test]
fn the_memory_model_is_recommended_only_with_device_scope() {
    let supported = Enabled::new(V1_2).feature(F::VULKAN_MEMORY_MODEL);
    assert!(!supported.recommended().has(F::VULKAN_MEMORY_MODEL));
    let supported = supported.feature(F::VULKAN_MEMORY_MODEL_DEVICE_SCOPE);
    assert!(supported.recommended().has(F::VULKAN_MEMORY_MODEL));
}
