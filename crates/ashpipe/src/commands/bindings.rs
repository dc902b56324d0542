//! From what a command was given to bound descriptor sets and pushed constants.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use ash::vk::{self, PipelineStageFlags2 as Stages, ShaderStageFlags as Shaders};
use ashpipe_layout::{
    DescriptorWrites, DynamicOffset, PipelineLayout, PushConstants, Usage, stage_flag,
};
use ashpipe_pipeline::Pipeline;
use ashpipe_reflect::Access;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::Commands;
use crate::device::Gpu;
use crate::error::ensure;
use crate::queue::{Need, SubmissionState};
use crate::resource::{Held, KeptSet};
use crate::{Buffer, Result};

/// Each graphics shader, with the pipeline stage that it runs in.
const GRAPHICS_STAGES: [(Shaders, Stages); 7] = [
    (Shaders::VERTEX, Stages::VERTEX_SHADER),
    (Shaders::TESSELLATION_CONTROL, Stages::TESSELLATION_CONTROL_SHADER),
    (Shaders::TESSELLATION_EVALUATION, Stages::TESSELLATION_EVALUATION_SHADER),
    (Shaders::GEOMETRY, Stages::GEOMETRY_SHADER),
    (Shaders::TASK_EXT, Stages::TASK_SHADER_EXT),
    (Shaders::MESH_EXT, Stages::MESH_SHADER_EXT),
    (Shaders::FRAGMENT, Stages::FRAGMENT_SHADER),
];

/// What one command was given. It is reused from command to command, to keep its memory.
pub(super) struct Bindings {
    pub(super) writes: DescriptorWrites<Held>,
    pub(super) constants: PushConstants,
    pub(super) sets: Vec<Arc<KeptSet>>,
    pub(super) offsets: Vec<DynamicOffset<'static>>,
    pub(super) addressed: Vec<Addressed>,
    /// For each kept set that suits a pipeline, the tracker's count of changes when its resources
    /// were last ordered. While that stands, a pass's draws need not go through it again.
    visited: HashMap<(vk::DescriptorSet, vk::Pipeline), Option<u64>>,
    /// What `prepare` found for `bind`.
    ready: Vec<Ready>,
}

/// A buffer that the shaders reach by its address.
pub(super) struct Addressed {
    pub(super) buffer: Buffer,
    pub(super) is_written: bool,
}

/// A set that has been checked and written, and has only to be bound.
struct Ready {
    index: u32,
    /// `None` for push descriptors.
    set: Option<vk::DescriptorSet>,
    offsets: Vec<u32>,
}

impl Bindings {
    /// Makes `old`, or a new one, ready for a command with `layout`.
    #[inline]
    pub(super) fn start(old: Option<Box<Self>>, layout: &PipelineLayout) -> Box<Self> {
        let Some(mut bindings) = old else {
            return Box::new(Self {
                writes: DescriptorWrites::new(layout),
                constants: PushConstants::new(layout),
                sets: Vec::new(),
                offsets: Vec::new(),
                addressed: Vec::new(),
                visited: HashMap::default(),
                ready: Vec::new(),
            });
        };
        bindings.writes.reset(layout);
        bindings.constants.reset(layout);
        bindings.sets.clear();
        bindings.offsets.clear();
        bindings.addressed.clear();
        bindings.ready.clear();
        // `visited` stays, as it speaks of the whole recording.
        bindings
    }
}

/// What the command buffer has bound, so that it is not bound again.
#[derive(Default)]
pub(super) struct Bound {
    pipeline: vk::Pipeline,
    layout: vk::PipelineLayout,
    bind_point: vk::PipelineBindPoint,
    /// Null where a set has dynamic offsets or is pushed.
    sets: SmallVec<[vk::DescriptorSet; 4]>,
}

impl Bound {
    pub(super) fn has(&self, pipeline: &Pipeline) -> bool {
        self.pipeline == pipeline.raw()
    }

    pub(super) fn forget(&mut self) {
        *self = Self::default();
    }
}

impl Commands<'_> {
    /// Makes every check, writes the transient sets, and declares what the shaders use, except
    /// through kept sets.
    #[inline]
    pub(super) fn prepare(&mut self, pipeline: &Pipeline, bindings: &mut Bindings) -> Result {
        let layout = pipeline.layout();
        ensure!(
            *layout.device() == self.device.gpu().shared,
            "the pipeline belongs to another device"
        );
        bindings.constants.check_complete()?;
        // A command that was refused may have left some of its needs behind.
        self.submission.tracker.abandon();

        for index in 0..layout.sets().len() as u32 {
            if layout.uses_set(index) {
                self.prepare_set(pipeline, bindings, index)?;
            }
        }
        if !bindings.sets.is_empty() {
            DescriptorWrites::check_across_sets(layout, |index| {
                match kept_set(&bindings.sets, index) {
                    Some(kept) => &kept.writes,
                    None => &bindings.writes,
                }
            })?;
        }

        // Reflection cannot tell which shader follows an address, so all of them count.
        for Addressed { buffer, is_written } in &bindings.addressed {
            let need =
                Need { stages: all_stages(pipeline), writes: *is_written, ..Need::default() };
            self.need_buffer(buffer, need)?;
        }
        Ok(())
    }

    /// Adds set number `index` to those that are ready.
    #[inline(always)]
    fn prepare_set(&mut self, pipeline: &Pipeline, bindings: &mut Bindings, index: u32) -> Result {
        let layout = pipeline.layout();
        let writes;
        let set;
        if let Some(kept) = kept_set(&bindings.sets, index) {
            ensure!(
                !bindings.writes.has_any(index),
                "set {index} is given as a kept set, so nothing else can be bound in it"
            );
            // A kept set never changes, so it is checked against each pipeline only once.
            if let Entry::Vacant(unseen) = bindings.visited.entry((kept.raw, pipeline.raw())) {
                kept.writes.check_for(layout, index)?;
                // Both handles are in the key, so neither may be reused.
                self.submission.keep(kept);
                self.submission.pipelines.insert(pipeline.clone());
                unseen.insert(None);
            }
            writes = &kept.writes;
            set = Some(kept.raw);
        } else {
            writes = &bindings.writes;
            set = self.transient_set(layout, writes, index)?;
        }

        let offsets = writes.dynamic_offsets(layout, index, &bindings.offsets)?;
        if set.is_none() || !offsets.is_empty() {
            self.submission.sets.expect_copy(self.device.queue())?;
        }
        bindings.ready.push(Ready { index, set, offsets });
        Ok(())
    }

    /// Declares what the shaders use of set number `index`, and returns a set that holds it, or
    /// `None` if its descriptors are pushed.
    #[inline(always)]
    fn transient_set(
        &mut self,
        layout: &PipelineLayout,
        writes: &DescriptorWrites<Held>,
        index: u32,
    ) -> Result<Option<vk::DescriptorSet>> {
        let gpu = self.device.gpu();
        let submission = &mut *self.submission;
        for usage in writes.usages(layout, index) {
            keep(submission, usage.owner);
            declare(submission, gpu, usage)?;
        }
        let set_layout = &layout.sets()[index as usize];
        if set_layout.description().is_push_descriptor() {
            writes.check_complete(index)?;
            return Ok(None);
        }
        let set = submission.sets.get(self.device.queue(), set_layout, writes, index)?;
        Ok(Some(set))
    }

    /// Declares what the shaders use through kept sets, after all the command's other needs.
    #[inline]
    pub(super) fn declare_kept(&mut self, pipeline: &Pipeline, bindings: &mut Bindings) -> Result {
        if bindings.sets.is_empty() {
            return Ok(());
        }
        let changes = Some(self.submission.tracker.changes);
        let mut skipped = SmallVec::<[_; 4]>::new();
        for kept in &bindings.sets {
            // A later set may have taken its index, or the pipeline may not use that index.
            if !bindings.ready.iter().any(|ready| ready.set == Some(kept.raw)) {
                continue;
            }
            // Should the command be refused later, `bindings` is dropped, and this mark with it.
            let last_visit = bindings.visited.insert((kept.raw, pipeline.raw()), changes);
            // A kept set can hold thousands of resources, so it is skipped if nothing has changed.
            if last_visit == Some(changes) {
                skipped.push(kept);
            } else {
                self.declare_set(pipeline.layout(), kept)?;
            }
        }
        // Whether skipping was sound is known only now that all the other needs are declared.
        if skipped.is_empty() || self.submission.tracker.only_reads_in_open_pass() {
            return Ok(());
        }
        for kept in skipped {
            self.declare_set(pipeline.layout(), kept)?;
        }
        Ok(())
    }

    fn declare_set(&mut self, layout: &PipelineLayout, kept: &KeptSet) -> Result {
        let gpu = self.device.gpu();
        for usage in kept.writes.usages(layout, kept.index) {
            declare(&mut self.submission, gpu, usage)?;
        }
        Ok(())
    }

    /// Binds what `prepare` made ready, once the command's barriers have been recorded.
    #[inline]
    pub(super) fn bind(&mut self, pipeline: &Pipeline, bindings: &Bindings) -> Result {
        let device = self.device.raw();
        let buffer = self.buffer;
        let bound = &mut self.bound;
        let layout = pipeline.layout();
        let bind_point = pipeline.bind_point();
        if !bound.has(pipeline) {
            bound.pipeline = pipeline.raw();
            self.submission.pipelines.insert(pipeline.clone());
            // SAFETY: the buffer is recording, and the submission holds the pipeline.
            unsafe { device.cmd_bind_pipeline(buffer, bind_point, pipeline.raw()) };
        }
        // Each bind point has its own sets, and those of another layout may not be compatible.
        if bound.layout != layout.raw() || bound.bind_point != bind_point {
            bound.layout = layout.raw();
            bound.bind_point = bind_point;
            bound.sets.clear();
            bound.sets.resize(layout.sets().len(), vk::DescriptorSet::null());
        }

        for &Ready { index, set, ref offsets } in &bindings.ready {
            let bound_set = &mut bound.sets[index as usize];
            let Some(set) = set else {
                *bound_set = vk::DescriptorSet::null();
                // SAFETY: the buffer is recording, the descriptors were checked against the layout,
                // and the submission holds all that they refer to.
                unsafe { bindings.writes.push(index, buffer, bind_point) }?;
                continue;
            };
            let is_bound = *bound_set == set;
            // The next command may give the same set other offsets, so it is not remembered.
            *bound_set = if offsets.is_empty() { set } else { vk::DescriptorSet::null() };
            if is_bound {
                continue;
            }
            // SAFETY: the buffer is recording, the set and its offsets were checked against the
            // layout, and the submission holds all that it refers to.
            unsafe {
                device.cmd_bind_descriptor_sets(
                    buffer,
                    bind_point,
                    layout.raw(),
                    index,
                    &[set],
                    offsets,
                )
            };
        }
        // SAFETY: the buffer is recording, and the constants were checked against the layout.
        unsafe { bindings.constants.record(buffer) }?;
        Ok(())
    }
}

/// The kept set that was given last for set number `index`.
#[inline]
fn kept_set(sets: &[Arc<KeptSet>], index: u32) -> Option<&Arc<KeptSet>> {
    sets.iter().rfind(|kept| kept.index == index)
}

/// Keeps a resource alive, whether or not this pipeline uses it: its descriptor was written.
#[inline]
fn keep(submission: &mut SubmissionState, held: &Held) {
    match held {
        Held::Nothing | Held::Tracked(_) => {}
        Held::Buffer(object) => submission.keep(object),
        Held::Texels(view) => submission.keep(view),
        Held::Image(view) => submission.keep(view),
        Held::Sampler(sampler) => submission.keep(sampler),
        Held::Structure(structure) => submission.keep(structure),
    }
}

/// Tells the tracker what the shaders do to one bound resource.
#[inline(always)]
fn declare(submission: &mut SubmissionState, gpu: &Arc<Gpu>, usage: Usage<Held>) -> Result {
    let need = Need {
        stages: stages_of(usage.stages),
        writes: usage.access.contains(Access::WRITE),
        ..Need::default()
    };
    let touches = usage.access.intersects(Access::READ | Access::WRITE);
    match usage.owner {
        &Held::Tracked(index) if touches => {
            submission.tracker.need_cell(index, 0, need);
            Ok(())
        }
        Held::Buffer(object) if touches => submission.tracker.need_buffer(gpu, object, need),
        Held::Texels(view) if touches => submission.tracker.need_buffer(gpu, &view.object, need),
        // Even an image that is only asked for its size must be in its descriptor's layout.
        Held::Image(view) if !usage.stages.is_empty() => {
            let info = &view.info;
            let need = need.in_layout(info.shader_layout());
            submission.tracker.need_image(gpu, &info.object, &info.region, need)
        }
        _ => Ok(()),
    }
}

/// The pipeline stages of all the shaders of `pipeline`.
fn all_stages(pipeline: &Pipeline) -> Stages {
    let mut shaders = Shaders::empty();
    for entry in pipeline.entry_points() {
        shaders |= stage_flag(entry.stage());
    }
    stages_of(shaders)
}

/// The pipeline stages in which `shaders` run. They are all of one pipeline.
#[inline]
fn stages_of(shaders: Shaders) -> Stages {
    if shaders == Shaders::COMPUTE {
        return Stages::COMPUTE_SHADER;
    }
    // All the ray-tracing shaders share one pipeline stage.
    if !shaders.intersects(Shaders::ALL_GRAPHICS | Shaders::TASK_EXT | Shaders::MESH_EXT) {
        return Stages::RAY_TRACING_SHADER_KHR;
    }
    let mut stages = Stages::NONE;
    for (shader, stage) in GRAPHICS_STAGES {
        if shaders.contains(shader) {
            stages |= stage;
        }
    }
    stages
}
