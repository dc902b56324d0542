//! What a device can do: what is enabled, and the properties of the hardware.

use ash::{ext, khr, vk};
use ashpipe_layout::stage_flag;
use ashpipe_reflect::FloatMode;

use super::enabled::without_patch;
use super::tables::V1_1;
use super::{Enable, Enabled, Feature, Property, Requirement, Requirements};

/// Declares the property structs, each with the test for whether a device knows it.
macro_rules! properties {
    ($($(#[$doc:meta])* $name:ident: $ty:ident = $extension:expr,)*) => {
        #[derive(Clone, Debug, Default)]
        struct Extended {
            $($name: vk::$ty<'static>,)*
        }

        impl Extended {
            /// # Safety
            ///
            /// As for [`Abilities::query`], and the version is at least 1.1.
            unsafe fn query(
                instance: &ash::Instance,
                physical_device: vk::PhysicalDevice,
                enabled: &Enabled,
            ) -> Self {
                let is_known = |extension: Option<_>| {
                    extension.is_none_or(|name| enabled.has_extension_or_core(name))
                };
                let mut all = Self::default();
                let mut head = vk::PhysicalDeviceProperties2::default();
                $(if is_known($extension) {
                    head = head.push_next(&mut all.$name);
                })*
                // SAFETY: the call is core in 1.1, and the device knows every chained struct.
                unsafe { instance.get_physical_device_properties2(physical_device, &mut head) };
                $(all.$name.p_next = std::ptr::null_mut();)*
                all
            }
        }

        impl Abilities {
            $(
                $(#[$doc])*
                pub fn $name(&self) -> &vk::$ty<'static> {
                    &self.extended.$name
                }
            )*
        }
    };
}

properties! {
    /// The subgroup size, and the supported operations and stages.
    subgroup: PhysicalDeviceSubgroupProperties = None,
    /// The range of subgroup sizes, and the stages that can require one.
    subgroup_size_control: PhysicalDeviceSubgroupSizeControlProperties
        = Some(ext::subgroup_size_control::NAME),
    /// The limits of multiview.
    multiview: PhysicalDeviceMultiviewProperties = None,
    /// The limits of descriptors that are updated after binding.
    descriptor_indexing: PhysicalDeviceDescriptorIndexingProperties
        = Some(ext::descriptor_indexing::NAME),
    /// The limits of inline uniform blocks.
    inline_uniform_block: PhysicalDeviceInlineUniformBlockProperties
        = Some(ext::inline_uniform_block::NAME),
    /// The limit of push descriptors.
    push_descriptor: PhysicalDevicePushDescriptorPropertiesKHR = Some(khr::push_descriptor::NAME),
    /// Which driver this is.
    driver: PhysicalDeviceDriverProperties = Some(khr::driver_properties::NAME),
    /// The supported float-control modes.
    float_controls: PhysicalDeviceFloatControlsProperties = Some(khr::shader_float_controls::NAME),
    /// The limits of task and mesh shaders.
    mesh_shader: PhysicalDeviceMeshShaderPropertiesEXT = Some(ext::mesh_shader::NAME),
    /// The limits of ray-tracing pipelines, and the alignment of their binding tables.
    ray_tracing_pipeline: PhysicalDeviceRayTracingPipelinePropertiesKHR
        = Some(khr::ray_tracing_pipeline::NAME),
    /// The limits of acceleration structures.
    acceleration_structure: PhysicalDeviceAccelerationStructurePropertiesKHR
        = Some(khr::acceleration_structure::NAME),
    /// Whether linking libraries is fast, and whether they must agree on interpolation.
    graphics_pipeline_library: PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT
        = Some(ext::graphics_pipeline_library::NAME),
    /// The alignment of vertex strides on a portability device.
    portability_subset: PhysicalDevicePortabilitySubsetPropertiesKHR
        = Some(khr::portability_subset::NAME),
}

/// What is [`Enabled`] in a device, with its properties.
///
/// A property struct is all zero unless its extension is enabled or core. Its `p_next` is null.
#[derive(Clone, Debug)]
pub struct Abilities {
    enabled: Enabled,
    name: String,
    properties: vk::PhysicalDeviceProperties,
    extended: Extended,
}

impl Abilities {
    /// Reads the properties that go with `enabled`, which is [completed](Enabled::completed) and
    /// has its version capped at the device's.
    ///
    /// # Safety
    ///
    /// `physical_device` belongs to `instance` and supports the extensions of `enabled`, whose
    /// version is no higher than the instance's.
    pub unsafe fn query(
        instance: &ash::Instance,
        physical_device: vk::PhysicalDevice,
        mut enabled: Enabled,
    ) -> Self {
        // SAFETY: the caller promises the handles.
        let properties = unsafe { instance.get_physical_device_properties(physical_device) };
        enabled.api_version = enabled.api_version.min(without_patch(properties.api_version));
        let enabled = enabled.completed();
        let extended = if enabled.api_version() >= V1_1 {
            // SAFETY: the caller's promise, and the version was just checked.
            unsafe { Extended::query(instance, physical_device, &enabled) }
        } else {
            Extended::default()
        };
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into();
        Self { enabled, name, properties, extended }
    }

    /// The version, extensions and features.
    pub fn enabled(&self) -> &Enabled {
        &self.enabled
    }

    /// Whether a feature is on; see [`Enabled::has`].
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.enabled.has(feature)
    }

    /// The device's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The properties of Vulkan 1.0.
    pub fn properties(&self) -> &vk::PhysicalDeviceProperties {
        &self.properties
    }

    /// The limits of Vulkan 1.0.
    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.properties.limits
    }

    /// The requirements that are not met.
    pub fn lacks(&self, requirements: &Requirements) -> Vec<Requirement> {
        let is_met = |requirement: &Requirement| {
            requirement.any_of().iter().any(|&one| self.offers(one))
                || self.enabled.vouches_for(requirement)
        };
        requirements.iter().filter(|requirement| !is_met(requirement)).cloned().collect()
    }

    /// Whether the device has this version, extension, feature or property.
    pub fn offers(&self, enable: Enable) -> bool {
        let Enable::Property(property) = enable else { return self.enabled.allows(enable) };
        let subgroup = self.subgroup();
        match property {
            Property::SubgroupOperations(flags) => subgroup.supported_operations.contains(flags),
            Property::SubgroupStage(stage) => {
                subgroup.supported_stages.intersects(stage_flag(stage))
            }
            Property::QuadOperationsInAllStages => {
                subgroup.quad_operations_in_all_stages != vk::FALSE
            }
            Property::FloatControl { mode, bits } => self.has_float_control(mode, bits),
        }
    }

    fn has_float_control(&self, mode: FloatMode, bits: u32) -> bool {
        let controls = self.float_controls();
        let supported = match (mode, bits) {
            (FloatMode::DenormPreserve, 16) => controls.shader_denorm_preserve_float16,
            (FloatMode::DenormPreserve, 32) => controls.shader_denorm_preserve_float32,
            (FloatMode::DenormPreserve, 64) => controls.shader_denorm_preserve_float64,
            (FloatMode::DenormFlushToZero, 16) => controls.shader_denorm_flush_to_zero_float16,
            (FloatMode::DenormFlushToZero, 32) => controls.shader_denorm_flush_to_zero_float32,
            (FloatMode::DenormFlushToZero, 64) => controls.shader_denorm_flush_to_zero_float64,
            (FloatMode::SignedZeroInfNanPreserve, 16) => {
                controls.shader_signed_zero_inf_nan_preserve_float16
            }
            (FloatMode::SignedZeroInfNanPreserve, 32) => {
                controls.shader_signed_zero_inf_nan_preserve_float32
            }
            (FloatMode::SignedZeroInfNanPreserve, 64) => {
                controls.shader_signed_zero_inf_nan_preserve_float64
            }
            (FloatMode::RoundingModeRTE, 16) => controls.shader_rounding_mode_rte_float16,
            (FloatMode::RoundingModeRTE, 32) => controls.shader_rounding_mode_rte_float32,
            (FloatMode::RoundingModeRTE, 64) => controls.shader_rounding_mode_rte_float64,
            (FloatMode::RoundingModeRTZ, 16) => controls.shader_rounding_mode_rtz_float16,
            (FloatMode::RoundingModeRTZ, 32) => controls.shader_rounding_mode_rtz_float32,
            (FloatMode::RoundingModeRTZ, 64) => controls.shader_rounding_mode_rtz_float64,
            _ => vk::FALSE,
        };
        supported != vk::FALSE
    }
}

// ash's structs hold raw pointers, so this rests on its own `Send` and `Sync` impls.
const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Abilities>();
};
