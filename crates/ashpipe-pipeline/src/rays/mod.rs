//! The shader groups of a ray-tracing pipeline.

mod table;

use ash::vk;
use ashpipe_layout::VulkanError;
use ashpipe_reflect::Stage;

pub use self::table::{BindingTable, Regions};
use crate::backend::Driver;
use crate::error::Result;
use crate::plan::Stages;
use crate::request::Options;

/// The kinds of shader group, which are also the regions of a binding table. Groups of one kind are
/// numbered in the order in which their shaders were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum GroupKind {
    /// A ray generation shader.
    RayGen,
    /// A miss shader.
    Miss,
    /// Up to one each of closest-hit, any-hit and intersection shaders.
    Hit,
    /// A callable shader.
    Callable,
}

impl GroupKind {
    pub(crate) fn of(stage: Stage) -> Option<Self> {
        match stage {
            Stage::RayGen => Some(Self::RayGen),
            Stage::Miss => Some(Self::Miss),
            Stage::ClosestHit | Stage::AnyHit | Stage::Intersection => Some(Self::Hit),
            Stage::Callable => Some(Self::Callable),
            _ => None,
        }
    }
}

#[derive(Hash)]
pub(crate) struct Group {
    pub(crate) kind: GroupKind,
    /// The indices of its general, closest-hit, any-hit and intersection stages.
    stages: [Option<u32>; 4],
}

impl Group {
    pub(crate) fn stages(&self) -> impl Iterator<Item = usize> {
        self.stages.into_iter().flatten().map(|index| index as usize)
    }
}

#[derive(Default, Hash)]
pub(crate) struct Groups {
    /// Sorted by kind.
    pub(crate) all: Vec<Group>,
    pub(crate) recursion_depth: u32,
}

impl Groups {
    pub(crate) fn new(stages: &Stages, options: &Options) -> Self {
        let empty = |kind| Group { kind, stages: [None; 4] };
        let (mut all, mut hits, mut started) = (Vec::new(), Vec::new(), 0);
        for (stage, index) in stages.iter().zip(0..) {
            let place = match stage.entry().stage() {
                Stage::ClosestHit => 1,
                Stage::AnyHit => 2,
                Stage::Intersection => 3,
                general => {
                    let stages = [Some(index), None, None, None];
                    all.extend(GroupKind::of(general).map(|kind| Group { kind, stages }));
                    continue;
                }
            };
            hits.extend((started..stage.hit_group).map(|_| empty(GroupKind::Hit)));
            started = stage.hit_group;
            if hits.last().is_none_or(|group| group.stages[place].is_some()) {
                hits.push(empty(GroupKind::Hit));
            }
            let last = hits.len() - 1;
            hits[last].stages[place] = Some(index);
        }
        hits.extend((started..options.hit_groups).map(|_| empty(GroupKind::Hit)));
        all.append(&mut hits);
        all.sort_by_key(|group| group.kind);
        Self { all, recursion_depth: options.recursion_depth.unwrap_or(1) }
    }

    pub(crate) fn raw(&self) -> Vec<vk::RayTracingShaderGroupCreateInfoKHR<'static>> {
        let raw = |group: &Group| {
            let [general, closest_hit, any_hit, intersection] =
                group.stages.map(|stage| stage.unwrap_or(vk::SHADER_UNUSED_KHR));
            let ty = match group.stages {
                [Some(_), ..] => vk::RayTracingShaderGroupTypeKHR::GENERAL,
                [.., Some(_)] => vk::RayTracingShaderGroupTypeKHR::PROCEDURAL_HIT_GROUP,
                _ => vk::RayTracingShaderGroupTypeKHR::TRIANGLES_HIT_GROUP,
            };
            vk::RayTracingShaderGroupCreateInfoKHR::default()
                .ty(ty)
                .general_shader(general)
                .closest_hit_shader(closest_hit)
                .any_hit_shader(any_hit)
                .intersection_shader(intersection)
        };
        self.all.iter().map(raw).collect()
    }

    /// The handles of `pipeline`, which was created with these groups. `None` if there are none.
    pub(crate) fn handles(
        &self,
        driver: &Driver,
        pipeline: vk::Pipeline,
    ) -> Result<Option<Box<Handles>>> {
        if self.all.is_empty() {
            return Ok(None);
        }
        let properties = *driver.abilities.ray_tracing_pipeline();
        let (count, size) = (self.all.len(), properties.shader_group_handle_size as usize);
        // SAFETY: the pipeline has this many groups, and their handles are packed at this size.
        let bytes = unsafe {
            driver.rays.get_ray_tracing_shader_group_handles(
                pipeline,
                0,
                count as u32,
                count * size,
            )
        }
        .map_err(VulkanError::of("vkGetRayTracingShaderGroupHandlesKHR"))?;
        Ok(Some(Box::new(Handles { bytes, properties })))
    }
}

pub(crate) struct Handles {
    pub(crate) bytes: Vec<u8>,
    pub(crate) properties: vk::PhysicalDeviceRayTracingPipelinePropertiesKHR<'static>,
}
