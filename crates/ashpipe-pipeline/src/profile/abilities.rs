//! What a device can do: what is enabled, and the properties of the hardware.

use ash::vk;
use ashpipe_layout::{HeapProperties, Limits, Properties, stage_flag};
use ashpipe_reflect::{FloatMode, Scalar};

use super::{Enable, Enabled, Feature, Property, Reported, Requirement, Requirements};

/// The version, extensions and features that are [`Enabled`] in a device, with its properties and
/// limits.
///
/// [`Context::abilities`](crate::Context::abilities) returns those of a context. A property struct
/// is all zero unless its extension is enabled or core. Its `p_next` is null.
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::{Abilities, Feature};
///
/// fn describe(abilities: &Abilities) {
///     println!("{}", abilities.name());
///     println!("doubles: {}", abilities.has(Feature::SHADER_FLOAT64));
///     println!("push constants: {} bytes", abilities.limits().max_push_constants_size);
///     println!("subgroup size: {}", abilities.subgroup().subgroup_size);
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Abilities {
    pub(super) enabled: Enabled,
    limits: Limits,
    reported: Reported,
}

/// Declares a getter for each property struct.
macro_rules! getters {
    ($($(#[$doc:meta])* $name:ident: $ty:ident,)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> &vk::$ty<'static> {
            &self.limits.properties().$name
        }
    )*};
}

impl Abilities {
    /// Errors call the device `name`.
    pub(crate) fn new(
        name: impl Into<String>,
        enabled: Enabled,
        mut properties: Properties,
        reported: Reported,
    ) -> Self {
        properties.is_robust = enabled.has(Feature::ROBUST_BUFFER_ACCESS);
        if enabled.has(Feature::DESCRIPTOR_HEAP) {
            read_heap_properties(&reported, &mut properties.descriptor_heap);
        }
        Self { enabled, limits: Limits::named(name, properties), reported }
    }

    /// Returns the version, extensions and features that are enabled.
    pub fn enabled(&self) -> &Enabled {
        &self.enabled
    }

    /// Returns whether a feature is enabled; see [`Enabled::has`].
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.enabled.has(feature)
    }

    /// Returns the device's name.
    #[doc(alias = "deviceName")]
    pub fn name(&self) -> &str {
        self.limits.device_name()
    }

    /// Returns the device's Vulkan 1.0 properties.
    #[doc(alias = "VkPhysicalDeviceProperties")]
    pub fn properties(&self) -> &vk::PhysicalDeviceProperties {
        &self.limits.properties().core
    }

    /// Returns the device's Vulkan 1.0 limits.
    #[doc(alias = "VkPhysicalDeviceLimits")]
    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        self.limits.core()
    }

    /// Returns any limit or other numeric property by its name in Vulkan, even one that ash lacks.
    ///
    /// It is `None` if the name is unknown, or its extension is neither enabled nor core.
    ///
    /// Parts are named as in C: `maxMeshWorkGroupSize[0]`, `maxFragmentSize.width`. Flags and
    /// enumerations are given as their numbers. Where several structs have a member of one name, it
    /// is that of the oldest and most standard, unless its struct is named too:
    /// `VkPhysicalDeviceMeshShaderPropertiesNV::maxMeshOutputVertices`.
    ///
    /// # Examples
    ///
    /// ```no_run
    /// # fn widest(abilities: &ashpipe_pipeline::Abilities) -> Option<i128> {
    /// abilities.property("maxCooperativeVectorComponents")?.as_integer()
    /// # }
    /// ```
    pub fn property(&self, name: &str) -> Option<Scalar> {
        self.reported.get(name)
    }

    /// Returns every [`property`](Self::property), as the name of its struct, its own name and its
    /// value.
    pub fn all_properties(&self) -> impl Iterator<Item = (&'static str, &'static str, Scalar)> {
        self.reported.iter()
    }

    pub(crate) fn named_limits(&self) -> &Limits {
        &self.limits
    }

    getters! {
        /// Returns the subgroup size, and the supported subgroup operations and stages.
        #[doc(alias = "VkPhysicalDeviceSubgroupProperties")]
        subgroup: PhysicalDeviceSubgroupProperties,
        /// Returns the range of subgroup sizes, and the stages that can require one.
        #[doc(alias = "VkPhysicalDeviceSubgroupSizeControlProperties")]
        subgroup_size_control: PhysicalDeviceSubgroupSizeControlProperties,
        /// Returns the limits of multiview.
        #[doc(alias = "VkPhysicalDeviceMultiviewProperties")]
        multiview: PhysicalDeviceMultiviewProperties,
        /// Returns the properties of descriptor indexing, with the limits of update-after-bind
        /// descriptors.
        #[doc(alias = "VkPhysicalDeviceDescriptorIndexingProperties")]
        descriptor_indexing: PhysicalDeviceDescriptorIndexingProperties,
        /// Returns the limits of descriptor buffers, and the sizes of descriptors in them.
        #[doc(alias = "VkPhysicalDeviceDescriptorBufferPropertiesEXT")]
        descriptor_buffer: PhysicalDeviceDescriptorBufferPropertiesEXT,
        /// Returns the limits of inline uniform blocks.
        #[doc(alias = "VkPhysicalDeviceInlineUniformBlockProperties")]
        inline_uniform_block: PhysicalDeviceInlineUniformBlockProperties,
        /// Returns the limit of push descriptors.
        #[doc(alias = "VkPhysicalDevicePushDescriptorPropertiesKHR")]
        push_descriptor: PhysicalDevicePushDescriptorPropertiesKHR,
        /// Returns the driver's id, name and conformance version.
        #[doc(alias = "VkPhysicalDeviceDriverProperties")]
        driver: PhysicalDeviceDriverProperties,
        /// Returns the supported float-control modes.
        #[doc(alias = "VkPhysicalDeviceFloatControlsProperties")]
        float_controls: PhysicalDeviceFloatControlsProperties,
        /// Returns the limits of task and mesh shaders.
        #[doc(alias = "VkPhysicalDeviceMeshShaderPropertiesEXT")]
        mesh_shader: PhysicalDeviceMeshShaderPropertiesEXT,
        /// Returns the limits of ray-tracing pipelines, and the alignment of their shader binding
        /// tables.
        #[doc(alias = "VkPhysicalDeviceRayTracingPipelinePropertiesKHR")]
        ray_tracing_pipeline: PhysicalDeviceRayTracingPipelinePropertiesKHR,
        /// Returns the limits of acceleration structures.
        #[doc(alias = "VkPhysicalDeviceAccelerationStructurePropertiesKHR")]
        acceleration_structure: PhysicalDeviceAccelerationStructurePropertiesKHR,
        /// Returns whether linking graphics pipeline libraries is fast, and whether they must agree
        /// on interpolation.
        #[doc(alias = "VkPhysicalDeviceGraphicsPipelineLibraryPropertiesEXT")]
        graphics_pipeline_library: PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT,
        /// Returns the alignment of vertex strides on a portability device.
        #[doc(alias = "VkPhysicalDevicePortabilitySubsetPropertiesKHR")]
        portability_subset: PhysicalDevicePortabilitySubsetPropertiesKHR,
    }

    /// Returns those of `requirements` that the device does not meet.
    pub fn lacks(&self, requirements: &Requirements) -> Vec<Requirement> {
        requirements.iter().filter(|requirement| !self.meets(requirement)).cloned().collect()
    }

    pub(super) fn meets(&self, requirement: &Requirement) -> bool {
        requirement.any_of().iter().any(|&one| self.offers(one))
            || self.enabled.vouches_for(requirement)
    }

    /// Returns whether the device has this version, extension, feature or property.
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
            Property::FloatIndependence { name, least } => {
                let all = vk::ShaderFloatControlsIndependence::ALL;
                self.property_bits(name).is_some_and(|offered| {
                    offered == least.as_raw() as u32 || offered == all.as_raw() as u32
                })
            }
            Property::Named(name) => self.property_bits(name).is_some_and(|bits| bits != 0),
            Property::NamedStages { name, stage } => {
                self.property_bits(name).is_some_and(|bits| bits & stage_flag(stage).as_raw() != 0)
            }
        }
    }

    fn property_bits(&self, name: &str) -> Option<u32> {
        Some(self.property(name)?.to_bits() as u32)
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

/// What is not reported keeps its default. Offsets into heaps have 32 bits, so sizes end there.
fn read_heap_properties(reported: &Reported, heaps: &mut HeapProperties) {
    // The figure beside each is the least that makes sense.
    for (name, field, least) in [
        ("samplerHeapAlignment", &mut heaps.sampler_heap_alignment, 1),
        ("resourceHeapAlignment", &mut heaps.resource_heap_alignment, 1),
        ("maxSamplerHeapSize", &mut heaps.max_sampler_heap_size, 0),
        ("maxResourceHeapSize", &mut heaps.max_resource_heap_size, 0),
        ("minSamplerHeapReservedRange", &mut heaps.min_sampler_heap_reserved_range, 0),
        ("minResourceHeapReservedRange", &mut heaps.min_resource_heap_reserved_range, 0),
        ("samplerDescriptorSize", &mut heaps.sampler_descriptor_size, 1),
        ("imageDescriptorSize", &mut heaps.image_descriptor_size, 1),
        ("bufferDescriptorSize", &mut heaps.buffer_descriptor_size, 1),
        ("maxPushDataSize", &mut heaps.max_push_data_size, 0),
    ] {
        if let Some(value) =
            reported.get(&format!("VkPhysicalDeviceDescriptorHeapPropertiesEXT::{name}"))
        {
            // `u32::MAX` stands for a size that has overflowed, and must be past every limit.
            *field = value.to_bits().clamp(least, u64::from(u32::MAX - 1)) as u32;
        }
    }
}

// ash's structs hold raw pointers, so this rests on its own `Send` and `Sync` impls.
const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Abilities>();
};
