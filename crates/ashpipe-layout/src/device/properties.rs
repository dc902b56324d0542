//! The properties of a physical device, as plain data.

use ash::vk;

/// The property structs of a device that ashpipe reads. One is all zero where the device lacks its
/// extension, and no `p_next` is followed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is named after its struct")]
pub struct Properties {
    pub core: vk::PhysicalDeviceProperties,
    pub acceleration_structure: vk::PhysicalDeviceAccelerationStructurePropertiesKHR<'static>,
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
}
