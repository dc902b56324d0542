//! Vulkan that is newer than ash, and than the validation layer.

use ashpipe::reflect::Capability;
use ashpipe::{Device, Enable, Enabled, Feature, PipelineBuilder, vk};
use devicekit::{Result, Test, assert_error, shader, test};

const V1_4: u32 = vk::make_api_version(0, 1, 4, 0);

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(a_device_has_the_newest_version_that_it_offers).unvalidated(),
        test!(features_that_ash_lacks_are_on).needs(Feature::MAINTENANCE9).unvalidated(),
        test!(what_1_4_took_in_keeps_its_extension).needs(Enable::Version(V1_4)).unvalidated(),
        test!(the_layer_is_shown_nothing_that_it_does_not_know),
        test!(properties_by_name_are_those_of_ash),
        test!(properties_that_ash_lacks_are_read).needs(Feature::MAINTENANCE9).unvalidated(),
        test!(what_is_vouched_for_is_not_looked_for).unvalidated(),
    ]
}

fn a_device_has_the_newest_version_that_it_offers(device: &Device) -> Result {
    let abilities = device.context().abilities();
    let offered = vk::api_version_minor(abilities.properties().api_version);
    assert_eq!(vk::api_version_minor(abilities.enabled().api_version()), offered.min(4));
    Ok(())
}

fn features_that_ash_lacks_are_on(device: &Device) -> Result {
    assert!(device.context().abilities().enabled().has_extension(c"VK_KHR_maintenance9"));
    let without = Device::builder().without(Feature::MAINTENANCE9).build()?;
    assert!(!without.context().abilities().has(Feature::MAINTENANCE9));
    Ok(())
}

fn what_1_4_took_in_keeps_its_extension(device: &Device) -> Result {
    let enabled = device.context().abilities().enabled();
    assert!(enabled.has(Feature::PUSH_DESCRIPTOR) && enabled.has(Feature::MAINTENANCE5));
    assert!(enabled.has_extension(c"VK_KHR_push_descriptor"));
    assert!(enabled.has_extension(c"VK_KHR_maintenance5"));
    Ok(())
}

/// The harness fails it on any message. It bites where the layer is older than the driver.
fn the_layer_is_shown_nothing_that_it_does_not_know(device: &Device) -> Result {
    PipelineBuilder::from_spirv(device, &shader("saxpy.comp")).build()?;

    // An engine asks in the same way.
    let version = device.context().abilities().enabled().api_version();
    // SAFETY: the handles are the device's, whose version is no higher than its instance's.
    let supported =
        unsafe { Enabled::supported_by(device.instance(), version, device.physical_device()) }?;
    let queues = [vk::DeviceQueueCreateInfo::default()
        .queue_family_index(device.queue_family())
        .queue_priorities(&[1.0])];
    // SAFETY: the physical device supports what is recommended, and the new one is not used.
    supported.recommended().with_create_info(|info| unsafe {
        let info = info.queue_create_infos(&queues);
        device
            .instance()
            .create_device(device.physical_device(), &info, None)?
            .destroy_device(None);
        Ok(())
    })
}

fn properties_by_name_are_those_of_ash(device: &Device) -> Result {
    let abilities = device.context().abilities();
    let integer = |name| abilities.property(name).unwrap().as_integer().unwrap();
    let limits = abilities.limits();
    assert_eq!(integer("minTexelOffset"), limits.min_texel_offset.into());
    assert_eq!(integer("maxComputeWorkGroupSize[2]"), limits.max_compute_work_group_size[2].into());
    assert_eq!(integer("nonCoherentAtomSize"), limits.non_coherent_atom_size.into());
    assert_eq!(integer("subgroupSize"), abilities.subgroup().subgroup_size.into());
    assert_eq!(
        integer("VkPhysicalDeviceVulkan13Properties::maxInlineUniformBlockSize"),
        abilities.inline_uniform_block().max_inline_uniform_block_size.into()
    );
    let bias = abilities.property("maxSamplerLodBias").unwrap();
    assert_eq!(bias.as_float(), Some(limits.max_sampler_lod_bias.into()));
    assert_eq!(abilities.property("maxNothing"), None);
    Ok(())
}

fn properties_that_ash_lacks_are_read(device: &Device) -> Result {
    let mut all = device.context().abilities().all_properties();
    assert!(all.any(|(owner, name, _)| {
        owner == "VkPhysicalDeviceMaintenance9PropertiesKHR"
            && name == "defaultVertexAttributeValue"
    }));
    Ok(())
}

/// No driver would take the module, so it is only checked.
fn what_is_vouched_for_is_not_looked_for(device: &Device) -> Result {
    let newer = shader("tests/requirements/newer.spvasm");
    let builder = PipelineBuilder::without_context(&newer);
    assert_error(builder.check(device.context().profile()), &["capability 9999"]);

    // SAFETY: nothing is built on the device, and drivers pass over a struct that they do not know.
    let vouching = unsafe {
        Device::builder()
            .validation(false)
            .vouch_for(Capability::from_raw(9999))
            .vouch_for_extension("SPV_EXT_from_the_future")
            .feature_struct(vk::StructureType::from_raw(1_000_999_000), &[true])
    };
    builder.check(vouching.build()?.context().profile())?;
    Ok(())
}
