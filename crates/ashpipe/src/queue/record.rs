//! Recorded commands, and all that they use.

use std::any::Any;
use std::sync::Arc;

use ash::vk::{self, PipelineStageFlags2 as Stages};
use ashpipe_layout::VulkanError;
use ashpipe_pipeline::Pipeline;
use foldhash::{HashMap, HashSet};

use super::buffers::CommandBuffers;
use super::idle::Footprint;
use super::kept::KeptUses;
use super::queries::Queries;
use super::resources::Resources;
use super::sets::RecordSets;
use super::staging::{Block, Staged, Stager};
use super::{Queue, Semaphore};
use crate::device::Gpu;
use crate::resource::{Instanced, Structure, TableLease, address};

/// A build of an acceleration structure, which takes effect on the host when it is submitted.
pub(crate) struct Build {
    pub(crate) structure: Arc<Structure>,
    pub(crate) instanced: Instanced,
}

/// One that is submitted once is recycled for another when the GPU is done with it.
pub(crate) struct Record {
    /// These come first, so that they are destroyed before what they refer to.
    pub(crate) buffers: CommandBuffers,
    pub(crate) resources: Resources,
    pub(crate) sets: RecordSets,
    pub(crate) kept_sets: KeptUses,
    stager: Stager,
    pub(crate) pipelines: HashSet<Pipeline>,
    /// By the address of the table.
    pub(crate) tables: HashMap<usize, TableLease>,
    pub(crate) queries: Queries,
    pub(super) builds: Vec<Build>,
    /// The addresses of those structures.
    built: HashSet<usize>,
    pub(crate) waits: Vec<Semaphore>,
    pub(crate) signals: Vec<Semaphore>,
    /// Whether it copies to staging memory, for the host to read.
    has_download: bool,
    pub(crate) command_count: usize,
    /// Whatever else must outlive the commands, by address.
    kept: HashMap<usize, Arc<dyn Any + Send + Sync>>,
    footprint: Footprint,
}

impl Record {
    pub(super) fn new(
        gpu: &Arc<Gpu>,
        family: u32,
        is_reusable: bool,
    ) -> Result<Box<Self>, VulkanError> {
        Ok(Box::new(Self {
            buffers: CommandBuffers::new(gpu, family, is_reusable)?,
            resources: Resources::new(gpu),
            sets: RecordSets::new(gpu),
            kept_sets: KeptUses::default(),
            stager: Stager::default(),
            pipelines: HashSet::default(),
            tables: HashMap::default(),
            queries: Queries::new(gpu),
            builds: Vec::new(),
            built: HashSet::default(),
            waits: Vec::new(),
            signals: Vec::new(),
            has_download: false,
            command_count: 0,
            kept: HashMap::default(),
            footprint: Footprint::default(),
        }))
    }

    /// Holds `object` until the GPU is done with the commands.
    #[inline]
    pub(crate) fn keep<T: Any + Send + Sync>(&mut self, object: &Arc<T>) {
        self.kept.entry(address(object)).or_insert_with(|| object.clone());
    }

    pub(crate) fn add_build(&mut self, build: Build) {
        self.built.insert(address(&build.structure));
        self.builds.push(build);
    }

    /// Whether `structure` will have been built by the time that the next command runs.
    pub(crate) fn finds_built(&self, structure: &Arc<Structure>) -> bool {
        structure.is_built() || self.built.contains(&address(structure))
    }

    /// Holds a block that the commands copy to, for the host to read.
    pub(crate) fn keep_download(&mut self, block: &Arc<Block>) {
        self.keep(block);
        self.has_download = true;
    }

    /// Copies `data` to where the commands can read it, at a multiple of `alignment`.
    pub(crate) fn stage(
        &mut self,
        queue: &Queue,
        data: &[u8],
        alignment: u64,
    ) -> crate::Result<Staged> {
        queue.with_room(|| self.stager.put(&queue.staging, data, alignment))
    }

    /// Ends the recording.
    ///
    /// # Safety
    ///
    /// `last` is the one buffer that is still open, and has no pass open.
    pub(crate) unsafe fn finish(&mut self, last: vk::CommandBuffer) -> Result<(), VulkanError> {
        // SAFETY: the caller's promise.
        unsafe { self.resources.record_departures(last, self.buffers.family) };
        self.resources.finish();
        if self.has_download {
            self.resources.barrier.add_global(Stages::ALL_TRANSFER, Stages::HOST);
        }
        // SAFETY: the caller's promise.
        unsafe {
            self.resources.record_barrier(last);
            self.buffers.end(last)
        }
    }

    /// Readies a finished recording to be kept for as long as its user likes.
    pub(crate) fn make_lasting(&mut self) {
        self.resources.shrink();
        self.sets.make_lasting();
        for lease in self.tables.values_mut() {
            lease.suspend();
        }
    }

    /// Lets go of all that the commands used. Returns whether it is fit to record again.
    ///
    /// # Safety
    ///
    /// It never reached the queue, or the GPU is done with it.
    pub(super) unsafe fn recycle(&mut self) -> bool {
        // A command buffer takes a driver as much memory as many commands do.
        let size = self.command_count + self.resources.objects.len() + 64 * self.buffers.count();
        // SAFETY: the caller's promise.
        if !self.footprint.is_worth_keeping(size) || unsafe { self.buffers.reset() }.is_err() {
            return false;
        }
        // SAFETY: the caller's promise.
        unsafe { self.sets.give_back() };
        self.resources.clear();
        self.kept_sets.clear();
        self.stager.clear();
        self.pipelines.clear();
        self.tables.clear();
        self.queries.clear();
        self.builds.clear();
        self.built.clear();
        self.waits.clear();
        self.signals.clear();
        self.has_download = false;
        self.command_count = 0;
        self.kept.clear();
        true
    }
}
