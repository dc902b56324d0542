//! Ray-tracing groups as Vulkan takes them, and their handles.

use ash::vk::{self, RayTracingShaderGroupTypeKHR as Type};
use ashpipe_layout::VulkanError;

use super::{Driver, RawPipeline};
use crate::error::Result;
use crate::plan::{Group, Groups};

/// `first` is the plan's index of the first stage that is created with it.
pub(super) fn raw_group(
    group: &Group,
    first: u32,
) -> vk::RayTracingShaderGroupCreateInfoKHR<'static> {
    let ty = if group.general.is_some() {
        Type::GENERAL
    } else if group.intersection.is_some() {
        Type::PROCEDURAL_HIT_GROUP
    } else {
        Type::TRIANGLES_HIT_GROUP
    };
    // ash's default of 0 would name the first stage.
    let index = |stage: Option<u32>| stage.map_or(vk::SHADER_UNUSED_KHR, |stage| stage - first);
    vk::RayTracingShaderGroupCreateInfoKHR::default()
        .ty(ty)
        .general_shader(index(group.general))
        .closest_hit_shader(index(group.closest_hit))
        .any_hit_shader(index(group.any_hit))
        .intersection_shader(index(group.intersection))
}

/// The handles of a pipeline's groups, in order.
#[derive(Default)]
pub(crate) struct GroupHandles {
    bytes: Vec<u8>,
    size: usize,
}

impl GroupHandles {
    /// `pipeline` was created on `driver` with `groups`, of which there may be none.
    pub(crate) fn query(driver: &Driver, pipeline: &RawPipeline, groups: &Groups) -> Result<Self> {
        let count = groups.all.len();
        if count == 0 {
            return Ok(Self::default());
        }
        let size =
            driver.profile.abilities().ray_tracing_pipeline().shader_group_handle_size as usize;
        let functions = driver.device.ray_tracing_pipeline();
        // SAFETY: the pipeline has this many groups, and their handles are packed at this size.
        let bytes = unsafe {
            functions.get_ray_tracing_shader_group_handles(
                pipeline.handle(),
                0,
                count as u32,
                count * size,
            )
        };
        let bytes = bytes.map_err(VulkanError::of("vkGetRayTracingShaderGroupHandlesKHR"))?;
        Ok(Self { bytes, size })
    }

    /// The same handles, with that of each of `positions` in turn.
    pub(super) fn reordered(&self, positions: &[usize]) -> Self {
        let handles = positions.iter().filter_map(|&position| self.get(position));
        Self { bytes: handles.flatten().copied().collect(), size: self.size }
    }

    pub(crate) fn get(&self, position: usize) -> Option<&[u8]> {
        self.bytes.get(position * self.size..)?.get(..self.size)
    }
}
