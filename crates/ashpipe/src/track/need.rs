//! What a command does to some cells.

use ash::vk::{ImageLayout as Layout, PipelineStageFlags2 as Stages};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Read,
    Write,
    /// A write that needs no order with others like it.
    Unordered,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Need {
    /// Never empty.
    pub(crate) stages: Stages,
    pub(crate) effect: Effect,
    /// `UNDEFINED` for a buffer.
    pub(crate) layout: Layout,
}

impl Need {
    #[inline]
    pub(crate) const fn new(stages: Stages, writes: bool) -> Self {
        let effect = if writes { Effect::Write } else { Effect::Read };
        Self { stages, effect, layout: Layout::UNDEFINED }
    }

    #[inline]
    pub(crate) const fn read(stages: Stages) -> Self {
        Self::new(stages, false)
    }

    pub(crate) const fn write(stages: Stages) -> Self {
        Self::new(stages, true)
    }

    #[inline]
    pub(crate) const fn in_layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    #[inline]
    pub(crate) fn writes(self) -> bool {
        self.effect != Effect::Read
    }
}
