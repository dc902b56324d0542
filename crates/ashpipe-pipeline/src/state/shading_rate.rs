//! How many pixels one run of the fragment shader covers.

use ash::khr;
use ash::vk::{self, DynamicState as Dynamic, FragmentShadingRateCombinerOpKHR as Combiner};

use super::dynamic::Needs::{self, AnyOf};
use super::{DynamicStates, Problems};
use crate::profile::{Enable, Feature, Property, Requirements};

pub(super) const DYNAMIC: &[(Dynamic, Needs)] = &[(
    Dynamic::FRAGMENT_SHADING_RATE_KHR,
    AnyOf(&[Enable::Extension(khr::fragment_shading_rate::NAME)]),
)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ShadingRate {
    pub(crate) size: [u32; 2],
    /// How the rate is combined with the primitive's, and then with the attachment's.
    pub(crate) combiners: [Combiner; 2],
}

impl ShadingRate {
    pub(crate) const PLAIN: Self = Self { size: [1, 1], combiners: [Combiner::KEEP; 2] };

    /// Whether a pass's shading-rate attachment has a say, which takes a create flag.
    pub(crate) fn reads_attachment(&self) -> bool {
        self.combiners[1] != Combiner::KEEP
    }

    pub(super) fn normalize(&mut self, dynamic: &DynamicStates, problems: &mut Problems) {
        if dynamic.has(Dynamic::FRAGMENT_SHADING_RATE_KHR) {
            *self = Self::PLAIN;
        }
        if !self.size.iter().all(|side| matches!(side, 1 | 2 | 4)) {
            let [width, height] = self.size;
            problems.push(format!(
                "the shading rate {width} x {height} has a side other than 1, 2 or 4"
            ));
        }
    }

    pub(super) fn require(&self, needs: &mut Requirements) {
        if self.size != Self::PLAIN.size {
            needs.need(Feature::PIPELINE_FRAGMENT_SHADING_RATE, "a shading rate");
        }
        if self.combiners[0] != Combiner::KEEP {
            needs.need(Feature::PRIMITIVE_FRAGMENT_SHADING_RATE, "the primitive's shading rate");
        }
        if self.reads_attachment() {
            needs.need(Feature::ATTACHMENT_FRAGMENT_SHADING_RATE, "an attachment's shading rate");
        }
        if self.combiners.iter().any(|&combiner| combiner > Combiner::REPLACE) {
            let property = Property::Named("fragmentShadingRateNonTrivialCombinerOps");
            needs.need_property(property, "combining shading rates");
        }
    }

    pub(crate) fn extent(&self) -> vk::Extent2D {
        vk::Extent2D { width: self.size[0], height: self.size[1] }
    }

    pub(crate) fn raw(&self) -> Option<vk::PipelineFragmentShadingRateStateCreateInfoKHR<'static>> {
        if *self == Self::PLAIN {
            return None;
        }
        let info = vk::PipelineFragmentShadingRateStateCreateInfoKHR::default();
        Some(info.fragment_size(self.extent()).combiner_ops(self.combiners))
    }
}
