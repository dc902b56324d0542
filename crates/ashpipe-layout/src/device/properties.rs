//! The properties of a physical device, as plain data.

use ash::vk;
use ashpipe_reflect::DescriptorKind as Kind;

use crate::HeapBytes;

/// The property structs of a device that ashpipe reads. One is all zero where the device lacks its
/// extension, and no `p_next` is followed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is named after its struct")]
pub struct Properties {
    pub core: vk::PhysicalDeviceProperties,
    pub acceleration_structure: vk::PhysicalDeviceAccelerationStructurePropertiesKHR<'static>,
    pub descriptor_buffer: vk::PhysicalDeviceDescriptorBufferPropertiesEXT<'static>,
    pub descriptor_heap: HeapProperties,
    pub descriptor_indexing: vk::PhysicalDeviceDescriptorIndexingProperties<'static>,
    pub driver: vk::PhysicalDeviceDriverProperties<'static>,
    pub float_controls: vk::PhysicalDeviceFloatControlsProperties<'static>,
    pub graphics_pipeline_library: vk::PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT<'static>,
    pub inline_uniform_block: vk::PhysicalDeviceInlineUniformBlockProperties<'static>,
    pub maintenance3: vk::PhysicalDeviceMaintenance3Properties<'static>,
    pub mesh_shader: vk::PhysicalDeviceMeshShaderPropertiesEXT<'static>,
    pub multiview: vk::PhysicalDeviceMultiviewProperties<'static>,
    pub portability_subset: vk::PhysicalDevicePortabilitySubsetPropertiesKHR<'static>,
    pub push_descriptor: vk::PhysicalDevicePushDescriptorPropertiesKHR<'static>,
    pub ray_tracing_pipeline: vk::PhysicalDeviceRayTracingPipelinePropertiesKHR<'static>,
    pub subgroup: vk::PhysicalDeviceSubgroupProperties<'static>,
    pub subgroup_size_control: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    pub vulkan_1_3: vk::PhysicalDeviceVulkan13Properties<'static>,
    /// Whether `robustBufferAccess` is on, which can make descriptors in a buffer larger.
    pub is_robust: bool,
}

/// `VkPhysicalDeviceDescriptorHeapPropertiesEXT`, which ash lacks. The default is the worst that
/// Vulkan allows a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub struct HeapProperties {
    pub sampler_heap_alignment: u32,
    pub resource_heap_alignment: u32,
    pub max_sampler_heap_size: u32,
    pub max_resource_heap_size: u32,
    pub min_sampler_heap_reserved_range: u32,
    pub min_resource_heap_reserved_range: u32,
    pub sampler_descriptor_size: u32,
    pub image_descriptor_size: u32,
    pub buffer_descriptor_size: u32,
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
    /// What one descriptor takes of each heap. It must start at a multiple of that.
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

    /// What the start of a [table](crate::HeapTable) must be a multiple of.
    pub fn table_alignment(&self) -> HeapBytes {
        HeapBytes {
            resources: self.image_descriptor_size.max(self.buffer_descriptor_size),
            samplers: self.sampler_descriptor_size,
        }
    }

    /// The most room that each heap can have, beside what the driver reserves.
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

    /// Where in push data shaders find the start of the table of `set`: a `u32` for each heap,
    /// resources first. `None` if there is no room for so high a set.
    ///
    /// These go down from the end of push data. They are then the same for every layout, and a
    /// table stays bound from one pipeline to the next.
    pub fn table_push_offset(&self, set: u32) -> Option<u32> {
        let from_end = set.checked_add(1)?.checked_mul(2 * size_of::<u32>() as u32)?;
        (self.max_push_data_size & !3).checked_sub(from_end)
    }
}
