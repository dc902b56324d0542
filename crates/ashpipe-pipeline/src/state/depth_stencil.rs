//! The depth, depth bounds and stencil tests.

use ash::vk::{self, DynamicState as Dynamic, ImageAspectFlags as Aspect};
use ashpipe_layout::plain::Float;

use super::dynamic::EXTENDED;
use super::dynamic::Needs::{self, Nothing};
use super::{DynamicStates, Output, Problems, Raster};
use crate::profile::{Feature, Requirements};

pub(super) const DYNAMIC: &[(Dynamic, Needs)] = &[
    (Dynamic::DEPTH_BOUNDS, Nothing),
    (Dynamic::STENCIL_COMPARE_MASK, Nothing),
    (Dynamic::STENCIL_WRITE_MASK, Nothing),
    (Dynamic::STENCIL_REFERENCE, Nothing),
    (Dynamic::DEPTH_TEST_ENABLE, EXTENDED),
    (Dynamic::DEPTH_WRITE_ENABLE, EXTENDED),
    (Dynamic::DEPTH_COMPARE_OP, EXTENDED),
    (Dynamic::DEPTH_BOUNDS_TEST_ENABLE, EXTENDED),
    (Dynamic::STENCIL_TEST_ENABLE, EXTENDED),
    (Dynamic::STENCIL_OP, EXTENDED),
];

/// Each test applies only where the target has its aspect.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DepthStencil {
    pub(crate) tests_depth: bool,
    pub(crate) writes_depth: bool,
    pub(crate) compare: vk::CompareOp,
    pub(crate) tests_bounds: bool,
    pub(crate) min_bound: Float,
    pub(crate) max_bound: Float,
    pub(crate) tests_stencil: bool,
    /// Boxed, as it is large and most builders have none. `None` stands for the default.
    pub(crate) stencil: Option<Box<StencilFaces>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct StencilFaces {
    pub(crate) front: Stencil,
    pub(crate) back: Stencil,
}

/// `vk::StencilOpState`, which cannot be compared or hashed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stencil {
    pub(crate) fail: vk::StencilOp,
    pub(crate) pass: vk::StencilOp,
    pub(crate) depth_fail: vk::StencilOp,
    pub(crate) compare: vk::CompareOp,
    pub(crate) compare_mask: u32,
    pub(crate) write_mask: u32,
    pub(crate) reference: u32,
}

impl Default for DepthStencil {
    #[inline]
    fn default() -> Self {
        Self {
            tests_depth: true,
            writes_depth: true,
            compare: vk::CompareOp::LESS,
            tests_bounds: false,
            min_bound: Float(0.0),
            max_bound: Float(1.0),
            tests_stencil: false,
            stencil: None,
        }
    }
}

impl DepthStencil {
    pub(super) fn normalize(
        &mut self,
        dynamic: &DynamicStates,
        raster: &Raster,
        output: &Output,
        problems: &mut Problems,
    ) {
        let has_depth = output.has(Aspect::DEPTH) && !raster.discards;
        let has_stencil = output.has(Aspect::STENCIL) && !raster.discards;
        self.normalize_depth(dynamic, has_depth);
        self.normalize_bounds(dynamic, has_depth);
        self.normalize_stencil(dynamic, has_stencil);

        let Float(low) = self.min_bound;
        let Float(high) = self.max_bound;
        if !(0.0..=1.0).contains(&low) || !(0.0..=1.0).contains(&high) {
            problems.push("depth bounds must be from 0 to 1".into());
        }
        if low > high {
            problems.push(format!("the depth bounds {low}..={high} are reversed"));
        }
    }

    fn normalize_depth(&mut self, dynamic: &DynamicStates, has_depth: bool) {
        // A test that may be switched on keeps the rest of its state.
        if dynamic.has(Dynamic::DEPTH_TEST_ENABLE) {
            self.tests_depth = true;
        }
        if !has_depth {
            self.tests_depth = false;
        }
        // Vulkan writes no depth unless it tests it.
        if !self.tests_depth || dynamic.has(Dynamic::DEPTH_WRITE_ENABLE) {
            self.writes_depth = false;
        }
        if !self.tests_depth || dynamic.has(Dynamic::DEPTH_COMPARE_OP) {
            self.compare = Self::default().compare;
        }
    }

    fn normalize_bounds(&mut self, dynamic: &DynamicStates, has_depth: bool) {
        let is_switched = dynamic.has(Dynamic::DEPTH_BOUNDS_TEST_ENABLE);
        let may_test = has_depth && (self.tests_bounds || is_switched);
        if !may_test || is_switched {
            self.tests_bounds = false;
        }
        if !may_test || dynamic.has(Dynamic::DEPTH_BOUNDS) {
            let plain = Self::default();
            self.min_bound = plain.min_bound;
            self.max_bound = plain.max_bound;
        }
    }

    fn normalize_stencil(&mut self, dynamic: &DynamicStates, has_stencil: bool) {
        let is_switched = dynamic.has(Dynamic::STENCIL_TEST_ENABLE);
        let may_test = has_stencil && (self.tests_stencil || is_switched);
        if !may_test || is_switched {
            self.tests_stencil = false;
        }
        if let Some(faces) = &mut self.stencil {
            faces.front.reset_dynamic(dynamic);
            faces.back.reset_dynamic(dynamic);
            if !may_test || **faces == StencilFaces::default() {
                self.stencil = None;
            }
        }
    }

    pub(super) fn require(&self, needs: &mut Requirements) {
        if self.tests_bounds {
            needs.need(Feature::DEPTH_BOUNDS, "the depth bounds test");
        }
        if let Some(faces) = &self.stencil
            && faces.front.reference != faces.back.reference
        {
            needs.need(Feature::SEPARATE_STENCIL_MASK_REF, "a stencil reference for each face");
        }
    }

    pub(crate) fn raw(&self) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
        let mut info = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(self.tests_depth)
            .depth_write_enable(self.writes_depth)
            .depth_compare_op(self.compare)
            .depth_bounds_test_enable(self.tests_bounds)
            .min_depth_bounds(self.min_bound.0)
            .max_depth_bounds(self.max_bound.0)
            .stencil_test_enable(self.tests_stencil);
        if let Some(faces) = &self.stencil {
            info = info.front(faces.front.raw()).back(faces.back.raw());
        }
        info
    }
}

impl Stencil {
    fn reset_dynamic(&mut self, dynamic: &DynamicStates) {
        let plain = Self::default();
        if dynamic.has(Dynamic::STENCIL_OP) {
            self.fail = plain.fail;
            self.pass = plain.pass;
            self.depth_fail = plain.depth_fail;
            self.compare = plain.compare;
        }
        if dynamic.has(Dynamic::STENCIL_COMPARE_MASK) {
            self.compare_mask = plain.compare_mask;
        }
        if dynamic.has(Dynamic::STENCIL_WRITE_MASK) {
            self.write_mask = plain.write_mask;
        }
        if dynamic.has(Dynamic::STENCIL_REFERENCE) {
            self.reference = plain.reference;
        }
    }

    pub(crate) fn raw(&self) -> vk::StencilOpState {
        vk::StencilOpState {
            fail_op: self.fail,
            pass_op: self.pass,
            depth_fail_op: self.depth_fail,
            compare_op: self.compare,
            compare_mask: self.compare_mask,
            write_mask: self.write_mask,
            reference: self.reference,
        }
    }
}

impl From<vk::StencilOpState> for Stencil {
    fn from(raw: vk::StencilOpState) -> Self {
        Self {
            fail: raw.fail_op,
            pass: raw.pass_op,
            depth_fail: raw.depth_fail_op,
            compare: raw.compare_op,
            compare_mask: raw.compare_mask,
            write_mask: raw.write_mask,
            reference: raw.reference,
        }
    }
}
