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
use crate::queue::{Frame, Need};
use crate::resource::{Held, KeptSet};
use crate::{Buffer, Result};

/// What one command was given. It is reused from command to command, to keep its memory.
pub(super) struct Bindings {
    pub(super) writes: DescriptorWrites<Held>,
    pub(super) constants: PushConstants,
    pub(super) sets: Vec<Arc<KeptSet>>,
    pub(super) offsets: Vec<DynamicOffset<'static>>,
    /// Buffers that are reached by address, each with whether it is written.
    pub(super) addressed: Vec<(Buffer, bool)>,
    /// For each kept set that suits a pipeline, the tracker's count of changes when its resources
    /// were last ordered. While that stands, a pass's draws need not go through it again.
    visited: HashMap<(vk::DescriptorSet, vk::Pipeline), Option<u64>>,
    /// What `prepare` found for `bind`.
    ready: Vec<Ready>,
}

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
        bindings
    }
}

/// What the command buffer has bound, so that it is not bound again.
#[derive(Default)]
pub(super) struct Bound {
    pipeline: vk::Pipeline,
    layout: (vk::PipelineLayout, vk::PipelineBindPoint),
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
        let (layout, gpu, frame) = (pipeline.layout(), self.device.gpu(), &mut *self.frame);
        ensure!(*layout.device() == gpu.shared, "the pipeline belongs to another device");
        bindings.constants.check_complete()?;
        frame.tracker.abandon();

        for (index, set_layout) in
            (0..).zip(layout.sets()).filter(|&(index, _)| layout.uses_set(index))
        {
            let (writes, set) = match bindings.sets.iter().rfind(|kept| kept.index == index) {
                Some(kept) => {
                    ensure!(
                        !bindings.writes.has_any(index),
                        "set {index} is given as a kept set, so nothing else can be bound in it"
                    );
                    let key = (kept.raw, pipeline.raw());
                    if let Entry::Vacant(unseen) = bindings.visited.entry(key) {
                        kept.writes.check_for(layout, index)?;
                        // Both handles are in the key, so neither may be reused.
                        frame.keep(kept);
                        frame.pipelines.insert(pipeline.clone());
                        unseen.insert(None);
                    }
                    (&kept.writes, Some(kept.raw))
                }
                None => {
                    let writes = &bindings.writes;
                    for usage in writes.usages(layout, index) {
                        keep(frame, usage.owner);
                        declare(frame, gpu, usage)?;
                    }
                    let set = if set_layout.description().is_push_descriptor() {
                        writes.check_complete(index)?;
                        None
                    } else {
                        Some(frame.sets.get(self.device.queue(), set_layout, writes, index)?)
                    };
                    (writes, set)
                }
            };
            let offsets = writes.dynamic_offsets(layout, index, &bindings.offsets)?;
            if set.is_none() || !offsets.is_empty() {
                frame.sets.expect_copy(self.device.queue())?;
            }
            bindings.ready.push(Ready { index, set, offsets });
        }

        if !bindings.sets.is_empty() {
            DescriptorWrites::check_across_sets(layout, |index| {
                let kept = bindings.sets.iter().rfind(|kept| kept.index == index);
                kept.map_or(&bindings.writes, |kept| &kept.writes)
            })?;
        }

        for (buffer, writes) in &bindings.addressed {
            let shaders = pipeline
                .entry_points()
                .fold(Shaders::empty(), |all, entry| all | stage_flag(entry.stage()));
            frame.tracker.need_buffer(
                gpu,
                &buffer.object,
                Need { stages: stages_of(shaders), writes: *writes, ..Need::default() },
            )?;
        }
        Ok(())
    }

    /// Declares what the shaders use through kept sets, after all the command's other needs.
    #[inline]
    pub(super) fn declare_kept(&mut self, pipeline: &Pipeline, bindings: &mut Bindings) -> Result {
        if bindings.sets.is_empty() {
            return Ok(());
        }
        let (layout, gpu, frame) = (pipeline.layout(), self.device.gpu(), &mut *self.frame);
        let Bindings { sets, visited, ready, .. } = bindings;
        let changes = Some(frame.tracker.changes);
        let used = sets.iter().filter(|kept| ready.iter().any(|ready| ready.set == Some(kept.raw)));
        let declare_set = |frame: &mut Frame, kept: &KeptSet| {
            kept.writes.usages(layout, kept.index).try_for_each(|usage| declare(frame, gpu, usage))
        };
        let mut skipped = SmallVec::<[_; 4]>::new();
        for kept in used {
            // Should the command be refused later, `bindings` is dropped, and this mark with it.
            match visited.insert((kept.raw, pipeline.raw()), changes) == Some(changes) {
                true => skipped.push(kept),
                false => declare_set(frame, kept)?,
            }
        }
        if skipped.is_empty() || frame.tracker.only_reads_in_open_pass() {
            return Ok(());
        }
        skipped.into_iter().try_for_each(|kept| declare_set(frame, kept))
    }

    /// Binds what `prepare` made ready, once the command's barriers have been recorded.
    #[inline]
    pub(super) fn bind(&mut self, pipeline: &Pipeline, bindings: &Bindings) -> Result {
        let (device, buffer, bound) = (self.device.raw(), self.buffer, &mut self.bound);
        let (layout, bind_point) = (pipeline.layout(), pipeline.bind_point());
        if std::mem::replace(&mut bound.pipeline, pipeline.raw()) != pipeline.raw() {
            self.frame.pipelines.insert(pipeline.clone());
            // SAFETY: the buffer is recording, and the frame holds the pipeline.
            unsafe { device.cmd_bind_pipeline(buffer, bind_point, pipeline.raw()) };
        }
        if std::mem::replace(&mut bound.layout, (layout.raw(), bind_point))
            != (layout.raw(), bind_point)
        {
            bound.sets.clear();
            bound.sets.resize(layout.sets().len(), vk::DescriptorSet::null());
        }
        // SAFETY: the buffer is recording, each set and its offsets were checked against the layout,
        // and the frame holds all that they refer to.
        unsafe {
            for Ready { index, set, offsets } in &bindings.ready {
                let lasting = set.filter(|_| offsets.is_empty()).unwrap_or_default();
                match (*set, std::mem::replace(&mut bound.sets[*index as usize], lasting)) {
                    (Some(set), old) if set == old => {}
                    (Some(set), _) => device.cmd_bind_descriptor_sets(
                        buffer,
                        bind_point,
                        layout.raw(),
                        *index,
                        &[set],
                        offsets,
                    ),
                    (None, _) => bindings.writes.push(*index, buffer, bind_point)?,
                }
            }
            Ok(bindings.constants.record(buffer)?)
        }
    }
}

/// Keeps a resource alive, whether or not this pipeline uses it: its descriptor was written.
#[inline]
fn keep(frame: &mut Frame, held: &Held) {
    match held {
        Held::Nothing | Held::Tracked(_) => {}
        Held::Buffer(object) => frame.keep(object),
        Held::Texels(view) => frame.keep(view),
        Held::Image(view) => frame.keep(view),
        Held::Sampler(sampler) => frame.keep(sampler),
        Held::Structure(structure) => frame.keep(structure),
    }
}

#[inline(always)]
fn declare(frame: &mut Frame, gpu: &Arc<Gpu>, usage: Usage<Held>) -> Result {
    let need = Need {
        stages: stages_of(usage.stages),
        writes: usage.access.contains(Access::WRITE),
        ..Need::default()
    };
    let touches = usage.access.intersects(Access::READ | Access::WRITE);
    match usage.owner {
        &Held::Tracked(index) if touches => {
            frame.tracker.need_cell(index, 0, need);
            Ok(())
        }
        Held::Buffer(object) if touches => frame.tracker.need_buffer(gpu, object, need),
        Held::Texels(view) if touches => frame.tracker.need_buffer(gpu, &view.object, need),
        // Even an image that is only asked for its size must be in its descriptor's layout.
        Held::Image(view) if !usage.stages.is_empty() => {
            let window = &view.window;
            frame.tracker.need(
                gpu,
                &window.object,
                &window.region,
                need.in_layout(window.shader_layout()),
            )
        }
        _ => Ok(()),
    }
}

#[inline]
fn stages_of(shaders: Shaders) -> Stages {
    match shaders {
        Shaders::COMPUTE => return Stages::COMPUTE_SHADER,
        _ if !shaders.intersects(Shaders::ALL_GRAPHICS | Shaders::TASK_EXT | Shaders::MESH_EXT) => {
            return Stages::RAY_TRACING_SHADER_KHR;
        }
        _ => {}
    }
    [
        (Shaders::VERTEX, Stages::VERTEX_SHADER),
        (Shaders::TESSELLATION_CONTROL, Stages::TESSELLATION_CONTROL_SHADER),
        (Shaders::TESSELLATION_EVALUATION, Stages::TESSELLATION_EVALUATION_SHADER),
        (Shaders::GEOMETRY, Stages::GEOMETRY_SHADER),
        (Shaders::TASK_EXT, Stages::TASK_SHADER_EXT),
        (Shaders::MESH_EXT, Stages::MESH_SHADER_EXT),
        (Shaders::FRAGMENT, Stages::FRAGMENT_SHADER),
    ]
    .into_iter()
    .filter(|row| shaders.contains(row.0))
    .fold(Stages::NONE, |all, row| all | row.1)
}
