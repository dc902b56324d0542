//! How lines are rasterized, and their stipple.

use ash::vk::{self, DynamicState as Dynamic, LineRasterizationModeKHR as Mode};
use ash::{ext, khr};

use super::dynamic::Needs::{self, AnyOf, Both};
use super::{Problems, State};
use crate::profile::{Audit, Enable, Feature, Lack, Requirements, V1_4};

const EXTENSION: &[Enable] = &[
    Enable::Version(V1_4),
    Enable::Extension(khr::line_rasterization::NAME),
    Enable::Extension(ext::line_rasterization::NAME),
];

pub(super) const DYNAMIC: &[(Dynamic, Needs)] = &[
    (Dynamic::LINE_STIPPLE_KHR, AnyOf(EXTENSION)),
    (
        Dynamic::LINE_RASTERIZATION_MODE_EXT,
        Both(Feature::EXTENDED_DYNAMIC_STATE3_LINE_RASTERIZATION_MODE, EXTENSION),
    ),
    (
        Dynamic::LINE_STIPPLE_ENABLE_EXT,
        Both(Feature::EXTENDED_DYNAMIC_STATE3_LINE_STIPPLE_ENABLE, EXTENSION),
    ),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Lines {
    pub(crate) mode: Mode,
    pub(crate) is_stippled: bool,
    /// The pixels that each bit of the pattern lasts.
    pub(crate) factor: u32,
    pub(crate) pattern: u16,
}

impl Lines {
    pub(crate) const PLAIN: Self =
        Self { mode: Mode::DEFAULT, is_stippled: false, factor: 1, pattern: u16::MAX };

    pub(super) fn normalize(&mut self, state: &State, problems: &mut Problems) {
        let dynamic = &state.dynamic;
        let is_switched = dynamic.has(Dynamic::LINE_STIPPLE_ENABLE_EXT);
        if is_switched {
            self.is_stippled = false;
        }
        if !(self.is_stippled || is_switched) || dynamic.has(Dynamic::LINE_STIPPLE_KHR) {
            self.factor = Self::PLAIN.factor;
            self.pattern = Self::PLAIN.pattern;
        }
        // Vulkan judges a stipple by the static mode, even where that is then replaced.
        if dynamic.has(Dynamic::LINE_RASTERIZATION_MODE_EXT) && !self.is_stippled {
            self.mode = Self::PLAIN.mode;
        }

        if !(1..=256).contains(&self.factor) {
            problems.push(format!("the stipple's factor of {} is not from 1 to 256", self.factor));
        }
        // 02766.
        let multisample = &state.multisample;
        if matches!(self.mode, Mode::BRESENHAM | Mode::RECTANGULAR_SMOOTH)
            && (multisample.alpha_to_coverage
                || multisample.alpha_to_one
                || multisample.shading.is_some())
        {
            problems.push(format!(
                "{:?} lines rule out alpha to coverage, alpha to one and sample shading",
                self.mode
            ));
        }
    }

    pub(super) fn require(&self, needs: &mut Requirements) {
        let (plain, stippled) = match self.mode {
            Mode::RECTANGULAR => {
                (Some(Feature::RECTANGULAR_LINES), Feature::STIPPLED_RECTANGULAR_LINES)
            }
            Mode::BRESENHAM => (Some(Feature::BRESENHAM_LINES), Feature::STIPPLED_BRESENHAM_LINES),
            Mode::RECTANGULAR_SMOOTH => {
                (Some(Feature::SMOOTH_LINES), Feature::STIPPLED_SMOOTH_LINES)
            }
            _ => (None, Feature::STIPPLED_RECTANGULAR_LINES),
        };
        if let Some(feature) = plain {
            needs.need(feature, "the line mode");
        }
        if self.is_stippled {
            needs.need(stippled, "a line stipple");
        }
    }

    /// 02774.
    pub(super) fn audit(&self, audit: &mut Audit) {
        if self.is_stippled
            && self.mode == Mode::DEFAULT
            && audit.property("strictLines").unwrap_or(0) == 0
        {
            let needed_by = "a stipple with no `line_mode`";
            audit.lack(Lack::property(
                "strictLines".into(),
                needed_by,
                "lines that are not strict".into(),
            ));
        }
    }

    pub(crate) fn raw(&self) -> Option<vk::PipelineRasterizationLineStateCreateInfoKHR<'static>> {
        if *self == Self::PLAIN {
            return None;
        }
        let info = vk::PipelineRasterizationLineStateCreateInfoKHR::default()
            .line_rasterization_mode(self.mode)
            .stippled_line_enable(self.is_stippled)
            .line_stipple_factor(self.factor)
            .line_stipple_pattern(self.pattern);
        Some(info)
    }
}
