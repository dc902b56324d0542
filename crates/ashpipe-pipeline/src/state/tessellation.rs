//! The patches that tessellation takes.

use ash::vk::{self, DynamicState as Dynamic};
use ashpipe_reflect::Stage;

use super::dynamic::Needs::{self, Always};
use super::{DynamicStates, Surroundings};
use crate::profile::{Audit, Feature};

pub(super) const DYNAMIC: &[(Dynamic, Needs)] = &[
    (
        Dynamic::PATCH_CONTROL_POINTS_EXT,
        Always(Feature::EXTENDED_DYNAMIC_STATE2_PATCH_CONTROL_POINTS),
    ),
    (
        Dynamic::TESSELLATION_DOMAIN_ORIGIN_EXT,
        Always(Feature::EXTENDED_DYNAMIC_STATE3_TESSELLATION_DOMAIN_ORIGIN),
    ),
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tessellation {
    /// 0 leaves it to the shaders. Once normalized, 0 means that there is no tessellation.
    pub(crate) patch_points: u32,
    pub(crate) origin: vk::TessellationDomainOrigin,
}

impl Tessellation {
    pub(super) fn normalize(&mut self, around: &Surroundings, dynamic: &DynamicStates) {
        if !around.has(Stage::TessControl) || dynamic.has(Dynamic::TESSELLATION_DOMAIN_ORIGIN_EXT) {
            self.origin = vk::TessellationDomainOrigin::UPPER_LEFT;
        }
        if !around.has(Stage::TessControl) {
            self.patch_points = 0;
        } else if dynamic.has(Dynamic::PATCH_CONTROL_POINTS_EXT) {
            self.patch_points = 1;
        } else if self.patch_points == 0 {
            self.patch_points = output_patch_size(around).max(1);
        }
    }

    pub(super) fn audit(&self, audit: &mut Audit) {
        let most = audit.properties().core.limits.max_tessellation_patch_size;
        let points = self.patch_points;
        audit.limit(points, ("maxTessellationPatchSize", most), || {
            format!("a patch size of {points}")
        });
    }

    /// `None` without tessellation.
    pub(crate) fn raw(&self) -> Option<vk::PipelineTessellationStateCreateInfo<'static>> {
        if self.patch_points == 0 {
            return None;
        }
        let info = vk::PipelineTessellationStateCreateInfo::default();
        Some(info.patch_control_points(self.patch_points))
    }

    pub(crate) fn raw_origin(
        &self,
    ) -> Option<vk::PipelineTessellationDomainOriginStateCreateInfo<'static>> {
        if self.origin == vk::TessellationDomainOrigin::UPPER_LEFT {
            return None;
        }
        Some(
            vk::PipelineTessellationDomainOriginStateCreateInfo::default()
                .domain_origin(self.origin),
        )
    }
}

/// Either stage may declare it.
fn output_patch_size(around: &Surroundings) -> u32 {
    for stage in [Stage::TessControl, Stage::TessEval] {
        if let Some(entry) = around.stage(stage)
            && let Some(size) = entry.modes().output_vertices
        {
            return size;
        }
    }
    0
}
