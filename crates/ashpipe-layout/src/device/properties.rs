//! The properties of a physical device, as plain data.

use ash::vk;
use ashpipe_reflect::DescriptorKind as Kind;

use crate::HeapBytes;

/// The property structs of a physical device that ashpipe reads. One of ash's structs is all zero
/// where the device lacks its extension. No `p_next` is followed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Properties {
    /// The `VkPhysicalDeviceProperties`, with the limits of Vulkan 1.0.
    pub core: vk::PhysicalDeviceProperties,
    /// The properties of `VK_KHR_acceleration_structure`.
    pub acceleration_structure: vk::PhysicalDeviceAccelerationStructurePropertiesKHR<'static>,
    /// The properties of `VK_EXT_descriptor_buffer`.
    pub descriptor_buffer: vk::PhysicalDeviceDescriptorBufferPropertiesEXT<'static>,
    /// The properties of `VK_EXT_descriptor_heap`, or their defaults where it is not enabled.
    pub descriptor_heap: HeapProperties,
    /// The properties of descriptor indexing, with the limits for update-after-bind sets.
    pub descriptor_indexing: vk::PhysicalDeviceDescriptorIndexingProperties<'static>,
    /// The driver's id, name and conformance version.
    pub driver: vk::PhysicalDeviceDriverProperties<'static>,
    /// The denormal and rounding modes that shaders may ask for.
    pub float_controls: vk::PhysicalDeviceFloatControlsProperties<'static>,
    /// The properties of `VK_EXT_graphics_pipeline_library`.
    pub graphics_pipeline_library: vk::PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT<'static>,
    /// The limits for inline uniform blocks.
    pub inline_uniform_block: vk::PhysicalDeviceInlineUniformBlockProperties<'static>,
    /// The limits `maxPerSetDescriptors` and `maxMemoryAllocationSize`.
    pub maintenance3: vk::PhysicalDeviceMaintenance3Properties<'static>,
    /// The properties of `VK_EXT_mesh_shader`.
    pub mesh_shader: vk::PhysicalDeviceMeshShaderPropertiesEXT<'static>,
    /// The limits for multiview rendering.
    pub multiview: vk::PhysicalDeviceMultiviewProperties<'static>,
    /// The properties of `VK_KHR_portability_subset`.
    pub portability_subset: vk::PhysicalDevicePortabilitySubsetPropertiesKHR<'static>,
    /// The properties of `VK_KHR_push_descriptor`.
    pub push_descriptor: vk::PhysicalDevicePushDescriptorPropertiesKHR<'static>,
    /// The properties of `VK_KHR_ray_tracing_pipeline`.
    pub ray_tracing_pipeline: vk::PhysicalDeviceRayTracingPipelinePropertiesKHR<'static>,
    /// The subgroup size, and the stages and operations that support subgroups.
    pub subgroup: vk::PhysicalDeviceSubgroupProperties<'static>,
    /// The subgroup sizes that a pipeline may require.
    pub subgroup_size_control: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    /// The properties of Vulkan 1.3.
    pub vulkan_1_3: vk::PhysicalDeviceVulkan13Properties<'static>,
    /// Whether `robustBufferAccess` is enabled, which can make the descriptors in a descriptor
    /// buffer larger.
    pub is_robust: bool,
}

/// The limits and descriptor sizes from `VkPhysicalDeviceDescriptorHeapPropertiesEXT`, which ash
/// lacks. The default is the worst that Vulkan allows a device.
#[doc(alias = "VkPhysicalDeviceDescriptorHeapPropertiesEXT")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapProperties {
    /// The alignment of a sampler heap's address (`samplerHeapAlignment`).
    pub sampler_heap_alignment: u32,
    /// The alignment of a resource heap's address (`resourceHeapAlignment`).
    pub resource_heap_alignment: u32,
    /// The most bytes in a sampler heap, with its reserved range (`maxSamplerHeapSize`).
    pub max_sampler_heap_size: u32,
    /// The most bytes in a resource heap, with its reserved range (`maxResourceHeapSize`).
    pub max_resource_heap_size: u32,
    /// The bytes of a sampler heap that the driver needs (`minSamplerHeapReservedRange`).
    pub min_sampler_heap_reserved_range: u32,
    /// The bytes of a resource heap that the driver needs (`minResourceHeapReservedRange`).
    pub min_resource_heap_reserved_range: u32,
    /// The bytes in a sampler descriptor (`samplerDescriptorSize`).
    pub sampler_descriptor_size: u32,
    /// The bytes in an image or texel buffer descriptor (`imageDescriptorSize`).
    pub image_descriptor_size: u32,
    /// The bytes in a buffer or acceleration structure descriptor (`bufferDescriptorSize`).
    pub buffer_descriptor_size: u32,
    /// The most bytes of push data (`maxPushDataSize`).
    pub max_push_data_size: u32,
}

impl Default for HeapProperties {
    fn default() -> Self {
        Self {
            sampler_heap_alignment: 1 << 16,
            resource_heap_alignment: 1 << 16,
            max_sampler_heap_size: 4096 * 32,
            max_resource_heap_size: (1 << 20) * 128,
            min_sampler_heap_reserved_range: 96 * 32,
            min_resource_heap_reserved_range: (1 << 15) * 128,
            sampler_descriptor_size: 32,
            image_descriptor_size: 64,
            buffer_descriptor_size: 128,
            max_push_data_size: 256,
        }
    }
}

impl HeapProperties {
    /// Returns the bytes that one descriptor of this kind takes in each heap. Its offset must be a
    /// multiple of that size.
    pub fn descriptor_size(&self, kind: Kind) -> HeapBytes {
        let resources = match kind {
            Kind::Sampler => 0,
            Kind::UniformBuffer | Kind::StorageBuffer | Kind::AccelerationStructure => {
                self.buffer_descriptor_size
            }
            // Vulkan counts texel buffers as images.
            _ => self.image_descriptor_size,
        };
        let samplers = if kind.serves(Kind::Sampler) { self.sampler_descriptor_size } else { 0 };
        HeapBytes { resources, samplers }
    }

    /// Returns the alignment in each heap of the start of a [`HeapTable`](crate::HeapTable).
    pub fn table_alignment(&self) -> HeapBytes {
        HeapBytes {
            resources: self.image_descriptor_size.max(self.buffer_descriptor_size),
            samplers: self.sampler_descriptor_size,
        }
    }

    /// Returns the most bytes that each heap can have for descriptors, beside the range that the
    /// driver reserves.
    pub fn most_room(&self) -> HeapBytes {
        let alignment = self.table_alignment();
        let resources =
            self.max_resource_heap_size.saturating_sub(self.min_resource_heap_reserved_range);
        let samplers =
            self.max_sampler_heap_size.saturating_sub(self.min_sampler_heap_reserved_range);
        HeapBytes {
            resources: resources - resources % alignment.resources,
            samplers: samplers - samplers % alignment.samplers,
        }
    }

    /// Returns the offset in push data at which shaders find the start of the table of `set`, or
    /// `None` if push data has no room for so high a set.
    ///
    /// The start is a `u32` for each heap, resources first. These offsets go down from the end of
    /// push data. They are then the same for every layout, and a table stays bound from one
    /// pipeline to the next.
    pub fn table_push_offset(&self, set: u32) -> Option<u32> {
        let from_end = set.checked_add(1)?.checked_mul(2 * size_of::<u32>() as u32)?;
        (self.max_push_data_size & !3).checked_sub(from_end)
    }
}
