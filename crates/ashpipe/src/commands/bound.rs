//! What the command buffer has bound, so that it is not bound again.

use ash::vk;
use ashpipe_pipeline::Pipeline;
use smallvec::SmallVec;

/// A buffer of vertices or indices, from some byte on.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Input {
    pub(super) buffer: vk::Buffer,
    pub(super) offset: u64,
}

#[derive(Default)]
pub(super) struct Bound {
    pub(super) pipeline: vk::Pipeline,
    pub(super) layout: vk::PipelineLayout,
    pub(super) bind_point: vk::PipelineBindPoint,
    /// Null where a set has dynamic offsets or is pushed.
    pub(super) sets: SmallVec<[vk::DescriptorSet; 4]>,
    pub(super) vertices: SmallVec<[Input; 2]>,
    pub(super) indices: Option<(Input, vk::IndexType)>,
    /// Whether the pipeline's viewports and scissors have been set to cover the pass.
    pub(super) covers_pass: bool,
}

impl Bound {
    #[inline]
    pub(super) fn has(&self, pipeline: &Pipeline) -> bool {
        self.pipeline == pipeline.raw()
    }

    pub(super) fn forget(&mut self) {
        *self = Self::default();
    }

    /// Forgets what a draw's own dynamic state may have changed.
    pub(super) fn forget_dynamic_state(&mut self) {
        self.vertices.clear();
        self.covers_pass = false;
    }
}
