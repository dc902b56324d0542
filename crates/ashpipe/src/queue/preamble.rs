//! What goes ahead of a submission's commands: the gathered uploads, and the barriers against
//! earlier submissions.

use std::sync::Arc;

use ash::vk;
use ashpipe_layout::VulkanError;

use super::barriers;
use super::buffers::CommandBuffers;
use super::exchange::{self, Direction};
use super::ledger::{GroupEntry, Ledger, Moment};
use super::resources::Resources;
use super::uploads::Uploads;
use crate::Result;
use crate::device::Gpu;
use crate::resource::Object;
use crate::track::Barrier;

/// Command buffers that are begun only once there is something to put in them.
struct Output {
    buffers: CommandBuffers,
    open: Option<vk::CommandBuffer>,
    barrier: Barrier,
    gpu: Arc<Gpu>,
}

impl Output {
    fn buffer(&mut self) -> Result<vk::CommandBuffer> {
        match self.open {
            Some(buffer) => Ok(buffer),
            None => Ok(*self.open.insert(self.buffers.begin()?)),
        }
    }

    /// Records the barrier, if there is one. Its transitions are of `objects`.
    fn record_barrier(&mut self, objects: &[Arc<Object>]) -> Result {
        if self.barrier.is_empty() {
            return Ok(());
        }
        let buffer = self.buffer()?;
        // SAFETY: the buffer is open, and a preamble has no passes.
        unsafe { barriers::record(self.gpu.raw(), buffer, &mut self.barrier, objects) };
        Ok(())
    }

    /// Ends the open buffer, and goes on in `next`, if there is one.
    fn move_on(&mut self, next: Option<vk::CommandBuffer>) -> Result {
        if let Some(buffer) = std::mem::replace(&mut self.open, next) {
            // SAFETY: the buffer is open, and a preamble has no passes.
            unsafe { self.buffers.end(buffer) }?;
        }
        Ok(())
    }
}

pub(super) struct Preamble {
    output: Output,
    uploaded: Resources,
    /// These four are entered in this order.
    of_uploads: Ledger,
    of_arrivals: Ledger,
    of_groups: Vec<GroupEntry>,
    of_commands: Ledger,
}

impl Preamble {
    pub(super) fn new(gpu: &Arc<Gpu>, family: u32) -> Result<Self, VulkanError> {
        let buffers = CommandBuffers::new(gpu, family, false)?;
        Ok(Self {
            output: Output { buffers, open: None, barrier: Barrier::default(), gpu: gpu.clone() },
            uploaded: Resources::new(gpu),
            of_uploads: Ledger::default(),
            of_arrivals: Ledger::default(),
            of_groups: Vec::new(),
            of_commands: Ledger::default(),
        })
    }

    /// Enters the uploads, and then the commands with these `resources`, in the histories, and
    /// records what that calls for. Then it must be [closed](Self::close) or [taken
    /// back](Self::take_back).
    pub(super) fn record(
        &mut self,
        moment: Moment,
        uploads: &Uploads,
        resources: Option<&Resources>,
    ) -> Result {
        let output = &mut self.output;
        if !uploads.is_empty() {
            let copies = output.buffers.begin()?;
            // SAFETY: the buffer has just been begun, and lives as long as the resources do.
            unsafe { uploads.record(output.gpu.raw(), copies, &mut self.uploaded) }?;
            self.uploaded.finish();
            // What the copies must wait for is known only now, so it takes a buffer ahead of theirs.
            self.of_uploads.enter(&self.uploaded, moment, &mut output.barrier)?;
            output.record_barrier(&self.uploaded.objects)?;
            output.move_on(Some(copies))?;
        }
        if let Some(resources) = resources {
            if !resources.arrivals.is_empty() {
                self.of_arrivals.enter_arrivals(resources, moment.serial, &mut output.barrier)?;
                let buffer = output.buffer()?;
                let Resources { arrivals, objects, .. } = resources;
                let family = output.buffers.family;
                // SAFETY: the buffer is open, and a preamble has no passes.
                unsafe {
                    exchange::record(
                        output.gpu.raw(),
                        buffer,
                        arrivals,
                        Direction::Arrives,
                        family,
                        objects,
                    )
                };
            }
            // Each has a barrier of its own, as two of them may change one image's layout in turn.
            for read in &resources.group_reads {
                let mut entry = GroupEntry::new(read, moment, &mut output.barrier);
                let mut outcome = entry.enter_members(read, moment, &mut output.barrier);
                if outcome.is_ok() {
                    outcome = output.record_barrier(&entry.members);
                }
                self.of_groups.push(entry);
                outcome?;
            }
            self.of_commands.enter(resources, moment, &mut output.barrier)?;
            output.record_barrier(&resources.objects)?;
        }
        output.move_on(None)?;
        match self.ledgers_of_commands().find_map(|ledger| ledger.away.as_ref()) {
            Some(object) => Err(object.away_error()),
            None => Ok(()),
        }
    }

    fn ledgers_of_commands(&self) -> impl Iterator<Item = &Ledger> {
        self.of_groups.iter().map(|entry| &entry.ledger).chain([&self.of_commands])
    }

    /// An object of the commands' that another thread is in the middle of reading or writing. The
    /// uploads need not wait for that, as they were gathered before it began.
    pub(super) fn taken(&self) -> Option<Arc<Object>> {
        self.ledgers_of_commands().find_map(|ledger| ledger.taken.clone())
    }

    pub(super) fn buffers(&self) -> &[vk::CommandBuffer] {
        &self.output.buffers.ended
    }

    pub(super) fn semaphores(&self) -> impl Iterator<Item = vk::Semaphore> {
        self.of_commands.semaphores()
    }

    /// Lets what was entered stand. Returns how much that was.
    pub(super) fn close(&mut self) -> usize {
        let members: usize = self.of_groups.iter().map(|entry| entry.members.len()).sum();
        self.of_uploads.close() + self.of_arrivals.close() + members + self.of_commands.close()
    }

    /// Leaves the resources as they were before it was recorded for them.
    pub(super) fn take_back(&mut self, resources: Option<&Resources>) {
        if let Some(resources) = resources {
            self.of_commands.take_back(&resources.objects);
        }
        for entry in self.of_groups.drain(..).rev() {
            entry.take_back();
        }
        if let Some(resources) = resources {
            self.of_arrivals.take_back(&resources.objects);
        }
        self.of_uploads.take_back(&self.uploaded.objects);
    }

    /// # Safety
    ///
    /// The GPU is done with it.
    pub(super) unsafe fn reset(&mut self) -> Result<(), VulkanError> {
        // SAFETY: the caller's promise.
        unsafe { self.output.buffers.reset() }?;
        self.uploaded.clear();
        self.of_groups.clear();
        Ok(())
    }
}
