//! Push-constant ranges.

use std::ops::Range;

use ash::vk;

use crate::convert::{are_known_stages, stage_list, stages_in};
use crate::{Fault, LayoutDescription, stage_flag};

/// Vulkan measures push constants and inline uniform blocks in multiples of this many bytes.
const WORD_BYTES: u32 = 4;

/// The size of the two `f32` bounds of a fragment depth clamp.
pub(crate) const DEPTH_BOUNDS_BYTES: usize = size_of::<[f32; 2]>();

/// Saturates at the highest multiple that fits a `u32`.
fn round_down_to_word(bytes: u64) -> u32 {
    let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
    bytes - bytes % WORD_BYTES
}

/// Saturates as [`round_down_to_word`] does.
pub(super) fn round_up_to_word(bytes: u64) -> u32 {
    round_down_to_word(bytes.saturating_add(u64::from(WORD_BYTES - 1)))
}

/// The bytes that depth bounds at `offset` take.
pub(super) fn depth_bounds_bytes(offset: u32) -> Range<u64> {
    let start = u64::from(offset);
    start..start + DEPTH_BOUNDS_BYTES as u64
}

/// A `VkPushConstantRange` that can be sorted, hashed and stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PushRange {
    pub(crate) start: u32,
    pub(crate) end: u32,
    pub(crate) stages: vk::ShaderStageFlags,
}

impl PushRange {
    /// Rounds `bytes` outward to multiples of 4.
    pub(crate) fn covering(stages: vk::ShaderStageFlags, bytes: Range<u64>) -> Self {
        Self { start: round_down_to_word(bytes.start), end: round_up_to_word(bytes.end), stages }
    }

    /// Whether it has no bytes.
    pub(super) fn is_empty(&self) -> bool {
        self.start >= self.end
    }

    pub(crate) fn contains(&self, other: &Self) -> bool {
        self.stages.contains(other.stages) && self.start <= other.start && other.end <= self.end
    }

    fn raw(&self) -> vk::PushConstantRange {
        vk::PushConstantRange {
            stage_flags: self.stages,
            offset: self.start,
            // One from a damaged recording may be reversed, and is refused later.
            size: self.end.saturating_sub(self.start),
        }
    }
}

impl From<&vk::PushConstantRange> for PushRange {
    fn from(range: &vk::PushConstantRange) -> Self {
        Self {
            start: range.offset,
            end: range.offset.saturating_add(range.size),
            stages: range.stage_flags,
        }
    }
}

impl std::fmt::Display for PushRange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "bytes {}..{} for {}", self.start, self.end, stage_list(self.stages))
    }
}

impl LayoutDescription {
    /// Returns the push-constant ranges, in ascending order. In a layout that passes
    /// [`check`](Self::check), each stage is in at most one.
    #[doc(alias = "pPushConstantRanges")]
    pub fn push_constant_ranges(&self) -> Vec<vk::PushConstantRange> {
        self.push_ranges.iter().map(PushRange::raw).collect()
    }

    /// Returns the push-constant ranges split at each other's edges, each piece with every stage
    /// that covers it. These are the calls of `vkCmdPushConstants` that Vulkan allows where ranges
    /// overlap.
    pub fn push_constant_pieces(&self) -> Vec<vk::PushConstantRange> {
        let mut edges: Vec<_> =
            self.push_ranges.iter().flat_map(|range| [range.start, range.end]).collect();
        edges.sort_unstable();
        edges.dedup();

        let mut pieces = Vec::new();
        for pair in edges.windows(2) {
            let mut piece = PushRange { start: pair[0], end: pair[1], stages: Default::default() };
            for range in &self.push_ranges {
                if range.start <= piece.start && piece.end <= range.end {
                    piece.stages |= range.stages;
                }
            }
            // A piece with no stage is a gap between two ranges.
            if !piece.stages.is_empty() {
                pieces.push(piece.raw());
            }
        }
        pieces
    }

    /// Returns the highest offset at which a push-constant range ends, or 0 if there are none.
    pub fn push_constant_size(&self) -> u32 {
        self.push_ranges.iter().map(|range| range.end).max().unwrap_or(0)
    }

    /// Returns the push-constant offset of the two `f32` bounds of a fragment depth clamp, if
    /// [`reserve_depth_bounds`](Self::reserve_depth_bounds) has made room for them.
    pub fn depth_bounds_offset(&self) -> Option<u32> {
        self.depth_bounds
    }

    /// Widens the fragment stage's push-constant range to hold the two `f32` bounds of a depth
    /// clamp at `offset`.
    pub fn reserve_depth_bounds(&mut self, offset: u32) {
        let bytes = depth_bounds_bytes(offset);
        self.widen_push_constants(PushRange::covering(vk::ShaderStageFlags::FRAGMENT, bytes));
        self.depth_bounds = Some(offset);
    }

    /// Makes each stage of `wanted` cover its bytes too. Stages with equal ranges share one.
    pub(crate) fn widen_push_constants(&mut self, wanted: PushRange) {
        if wanted.is_empty() {
            return;
        }
        // `ALL` is valid on every device, but its single stages are not, so it cannot be split.
        let all = vk::ShaderStageFlags::ALL;
        if wanted.stages == all || self.push_ranges.iter().any(|old| old.stages == all) {
            let mut whole = PushRange { stages: all, ..wanted };
            for old in &self.push_ranges {
                whole.start = whole.start.min(old.start);
                whole.end = whole.end.max(old.end);
            }
            self.push_ranges = vec![whole];
            return;
        }
        for stage in stages_in(wanted.stages).map(stage_flag) {
            let mut own = PushRange { stages: stage, ..wanted };
            // Vulkan allows a stage in only one range, so it leaves its old one and takes those
            // bytes along. Other stages of that range keep it as it is.
            if let Some(old) = self.push_ranges.iter_mut().find(|old| old.stages.contains(stage)) {
                own.start = own.start.min(old.start);
                own.end = own.end.max(old.end);
                old.stages &= !stage;
            }
            let mut ranges = self.push_ranges.iter_mut();
            match ranges.find(|old| old.start == own.start && old.end == own.end) {
                Some(equal) => equal.stages |= stage,
                None => self.push_ranges.push(own),
            }
        }
        // The same needs must give an equal layout, in whatever order they were added.
        self.push_ranges.retain(|range| !range.stages.is_empty());
        self.push_ranges.sort();
    }

    /// Adds what Vulkan would refuse in ranges that were written by hand.
    pub(crate) fn check_push_ranges(&self, faults: &mut Vec<Fault>) {
        let mut seen = vk::ShaderStageFlags::empty();
        for range in &self.push_ranges {
            let is_aligned =
                range.start.is_multiple_of(WORD_BYTES) && range.end.is_multiple_of(WORD_BYTES);
            let problem = if range.is_empty() || range.stages.is_empty() {
                Some("is empty")
            } else if !is_aligned {
                Some("does not start and end on multiples of 4")
            } else if !are_known_stages(range.stages) {
                Some("is for stages that ashpipe does not know; `ALL` stands only by itself")
            } else if seen.intersects(range.stages) {
                Some("has a stage that is in another range too")
            } else {
                None
            };
            if let Some(problem) = problem {
                let item = format!("the push-constant range of {range}");
                faults.push(Fault::layout(item, problem));
            }
            seen |= range.stages;
        }
    }
}
