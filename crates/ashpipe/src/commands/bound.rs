//! What the command buffer has bound, so that it is not bound again.

use std::sync::Arc;

use ash::vk;
use ashpipe_pipeline::{DrawnState, Pipeline};
use smallvec::SmallVec;

use super::draw::BoundInputs;

#[derive(Default)]
pub(super) struct Bound {
    pub(super) pipeline: vk::Pipeline,
    pub(super) layout: vk::PipelineLayout,
    pub(super) bind_point: vk::PipelineBindPoint,
    /// Null where a set has dynamic offsets or is pushed.
    pub(super) sets: SmallVec<[vk::DescriptorSet; 4]>,
    pub(super) inputs: BoundInputs,
    /// Whether the pipeline's viewports and scissors have been set to cover the pass.
    pub(super) covers_pass: bool,
    /// The values that the pipeline's other dynamic state has been set to.
    pub(super) state: Option<Arc<DrawnState>>,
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
        self.inputs = BoundInputs::default();
        self.covers_pass = false;
        self.state = None;
    }
}
