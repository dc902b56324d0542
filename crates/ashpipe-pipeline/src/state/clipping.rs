//! Clipping at the near and far planes.

use ash::vk::{self, DynamicState as Dynamic};

use super::State;
use super::dynamic::Needs::{self, Both};
use crate::profile::{Enable, Feature, Requirements};

pub(super) const DYNAMIC: &[(Dynamic, Needs)] = &[
    (
        Dynamic::DEPTH_CLIP_ENABLE_EXT,
        Both(
            Feature::EXTENDED_DYNAMIC_STATE3_DEPTH_CLIP_ENABLE,
            &[Enable::Feature(Feature::DEPTH_CLIP_ENABLE)],
        ),
    ),
    (
        Dynamic::DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT,
        Both(
            Feature::EXTENDED_DYNAMIC_STATE3_DEPTH_CLIP_NEGATIVE_ONE_TO_ONE,
            &[Enable::Feature(Feature::DEPTH_CLIP_CONTROL)],
        ),
    ),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Clipping {
    /// `None` clips unless depth is clamped.
    pub(crate) clips_depth: Option<bool>,
    pub(crate) is_negative_one_to_one: bool,
}

impl Clipping {
    pub(crate) const PLAIN: Self = Self { clips_depth: None, is_negative_one_to_one: false };

    pub(super) fn normalize(&mut self, state: &State) {
        let dynamic = &state.dynamic;
        // What Vulkan would do anyway needs no feature.
        let is_implied = self.clips_depth == Some(!state.raster.clamps_depth)
            && !dynamic.has(Dynamic::DEPTH_CLAMP_ENABLE_EXT);
        if is_implied || dynamic.has(Dynamic::DEPTH_CLIP_ENABLE_EXT) {
            self.clips_depth = None;
        }
        if dynamic.has(Dynamic::DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT) {
            self.is_negative_one_to_one = false;
        }
    }

    pub(super) fn require(&self, needs: &mut Requirements) {
        if self.clips_depth.is_some() {
            needs.need(Feature::DEPTH_CLIP_ENABLE, "depth clipping apart from clamping");
        }
        if self.is_negative_one_to_one {
            needs.need(Feature::DEPTH_CLIP_CONTROL, "clipping depth from -1 to 1");
        }
    }

    pub(crate) fn raw(
        &self,
    ) -> Option<vk::PipelineRasterizationDepthClipStateCreateInfoEXT<'static>> {
        let info = vk::PipelineRasterizationDepthClipStateCreateInfoEXT::default();
        Some(info.depth_clip_enable(self.clips_depth?))
    }

    pub(crate) fn raw_range(
        &self,
    ) -> Option<vk::PipelineViewportDepthClipControlCreateInfoEXT<'static>> {
        if !self.is_negative_one_to_one {
            return None;
        }
        Some(vk::PipelineViewportDepthClipControlCreateInfoEXT::default().negative_one_to_one(true))
    }
}
