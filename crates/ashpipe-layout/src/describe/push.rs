//! Push-constant ranges.

use std::ops::Range;

use ash::vk;

use crate::convert::{stage_list, stages_in};
use crate::{Fault, LayoutDescription, stage_flag};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "__serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct PushRange {
    pub(crate) start: u32,
    pub(crate) end: u32,
    #[cfg_attr(feature = "__serde", serde(with = "crate::plain::raw"))]
    pub(crate) stages: vk::ShaderStageFlags,
}

impl PushRange {
    /// Rounds `bytes` outward to multiples of 4.
    pub(crate) fn covering(stages: vk::ShaderStageFlags, bytes: Range<u64>) -> Self {
        let aligned = |offset: u64| u32::try_from(offset).unwrap_or(u32::MAX) & !3;
        Self { start: aligned(bytes.start), end: aligned(bytes.end.saturating_add(3)), stages }
    }

    pub(crate) fn contains(&self, other: &Self) -> bool {
        self.stages.contains(other.stages) && self.start <= other.start && other.end <= self.end
    }

    fn raw(&self) -> vk::PushConstantRange {
        vk::PushConstantRange {
            stage_flags: self.stages,
            offset: self.start,
            size: self.end - self.start,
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
    /// The push-constant ranges, ascending. Each stage is in at most one.
    pub fn push_constant_ranges(&self) -> Vec<vk::PushConstantRange> {
        self.push_ranges.iter().map(PushRange::raw).collect()
    }

    /// The ranges cut at each other's edges, each piece with every stage that covers it. These are
    /// the calls of `vkCmdPushConstants` that Vulkan allows where ranges overlap.
    pub fn push_constant_pieces(&self) -> Vec<vk::PushConstantRange> {
        let mut edges: Vec<_> =
            self.push_ranges.iter().flat_map(|range| [range.start, range.end]).collect();
        edges.sort_unstable();
        edges.dedup();
        let pieces = edges.windows(2).map(|edge| {
            let mut piece = PushRange { start: edge[0], end: edge[1], stages: Default::default() };
            for range in &self.push_ranges {
                if range.start <= piece.start && piece.end <= range.end {
                    piece.stages |= range.stages;
                }
            }
            piece.raw()
        });
        pieces.filter(|piece| !piece.stage_flags.is_empty()).collect()
    }

    /// Where the last range ends.
    pub fn push_constant_size(&self) -> u32 {
        self.push_ranges.iter().map(|range| range.end).max().unwrap_or(0)
    }

    /// Where the two `f32` bounds of a fragment depth clamp are, if room was reserved for them.
    pub fn depth_bounds_offset(&self) -> Option<u32> {
        self.depth_bounds
    }

    /// Widens the fragment stage's range to hold two `f32` depth bounds at `offset`.
    pub fn reserve_depth_bounds(&mut self, offset: u32) {
        let bytes = offset.into()..u64::from(offset) + 8;
        self.widen_push_constants(PushRange::covering(vk::ShaderStageFlags::FRAGMENT, bytes));
        self.depth_bounds = Some(offset);
    }

    /// Makes each stage of `wanted` cover its bytes too. Stages with equal ranges share one.
    pub(crate) fn widen_push_constants(&mut self, wanted: PushRange) {
        if wanted.start >= wanted.end {
            return;
        }
        for stage in stages_in(wanted.stages).map(stage_flag) {
            let mut own = PushRange { stages: stage, ..wanted };
            if let Some(old) = self.push_ranges.iter_mut().find(|old| old.stages.contains(stage)) {
                (own.start, own.end) = (own.start.min(old.start), own.end.max(old.end));
                old.stages &= !stage;
            }
            match self
                .push_ranges
                .iter_mut()
                .find(|old| (old.start, old.end) == (own.start, own.end))
            {
                Some(equal) => equal.stages |= stage,
                None => self.push_ranges.push(own),
            }
        }
        self.push_ranges.retain(|range| !range.stages.is_empty());
        self.push_ranges.sort();
    }

    /// Adds what Vulkan would refuse in ranges that were written by hand.
    pub(crate) fn check_push_ranges(&self, faults: &mut Vec<Fault>) {
        let mut seen = vk::ShaderStageFlags::empty();
        for range in &self.push_ranges {
            let problem = if range.start >= range.end || range.stages.is_empty() {
                Some("is empty")
            } else if (range.start | range.end) % 4 != 0 {
                Some("does not start and end on multiples of 4")
            } else {
                seen.intersects(range.stages).then_some("has a stage that is in another range too")
            };
            seen |= range.stages;
            faults.extend(problem.map(|problem| Fault::Layout {
                item: format!("the push-constant range of {range}"),
                problem: problem.into(),
            }));
        }
    }
}
