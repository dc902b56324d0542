//! What follows a submission's commands: copying their queries to where the host can read them.
//!
//! It is not part of the commands, as each submission of a list needs a place of its own.

use ash::vk::{self, PipelineStageFlags2 as Stages};
use gpu_allocator::MemoryLocation;

use super::buffers::CommandBuffers;
use super::queries::Queries;
use super::{Block, Queue, barriers};
use crate::Result;
use crate::track::Barrier;

#[derive(Default)]
pub(super) struct Postamble {
    /// Most programs never need these.
    buffers: Option<CommandBuffers>,
    values: Option<Block>,
}

impl Postamble {
    pub(super) fn record(&mut self, queue: &Queue, queries: &Queries) -> Result {
        let size = queries.value_count() * size_of::<u64>();
        if size == 0 {
            return Ok(());
        }
        let block = self.values.insert(queue.staging.lend(size as u64, MemoryLocation::GpuToCpu)?);
        // lavapipe 22 writes nothing for the further views of a query.
        // SAFETY: it has just been lent.
        unsafe { block.zero(size) };
        let buffers = match &mut self.buffers {
            Some(buffers) => buffers,
            none => none.insert(CommandBuffers::new(&queue.gpu, queue.family, false)?),
        };
        let buffer = buffers.begin()?;
        let mut barrier = Barrier::default();
        barrier.add_global(Stages::ALL_TRANSFER, Stages::HOST);
        // SAFETY: the buffer has just been begun, and the block was lent for these values.
        unsafe {
            queries.record_copy(buffer, block.raw());
            barriers::record(queue.gpu.raw(), buffer, &mut barrier, &[]);
            Ok(buffers.end(buffer)?)
        }
    }

    pub(super) fn buffers(&self) -> &[vk::CommandBuffer] {
        self.buffers.as_ref().map_or(&[], |buffers| &buffers.ended)
    }

    /// Gives the meters their readings.
    ///
    /// # Safety
    ///
    /// It was recorded for `queries`, and the GPU is done with it.
    pub(super) unsafe fn deliver(&mut self, queries: &Queries, submission: u64) {
        let mut values = Vec::new();
        if let Some(block) = self.values.take() {
            // SAFETY: the caller's promise.
            let bytes = unsafe { block.bytes(queries.value_count() * size_of::<u64>()) };
            values = bytemuck::pod_collect_to_vec(bytes);
        }
        queries.deliver(&values, submission);
    }

    /// Returns whether it is fit to record again.
    ///
    /// # Safety
    ///
    /// The GPU is done with it.
    pub(super) unsafe fn reset(&mut self) -> bool {
        // SAFETY: the caller's promise.
        self.buffers.as_mut().is_none_or(|buffers| unsafe { buffers.reset() }.is_ok())
    }
}
