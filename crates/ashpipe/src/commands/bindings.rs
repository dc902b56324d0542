//! From what a command was given to bound descriptor sets and pushed constants.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::{Caller, DescriptorWrites, DynamicOffset, PipelineLayout, PushConstants};
use ashpipe_pipeline::{Pipeline, StateValue};

use super::Commands;
use super::draw::Inputs;
use super::kept::Picked;
use super::needs::{all_stages, declare};
use crate::error::{ensure, given_earlier};
use crate::queue::Record;
use crate::resource::{Held, KeptSet};
use crate::track::{Cells, Need};
use crate::{Error, Result};

/// What one command was given. It is reused from command to command, to keep its memory.
pub(super) struct Bindings {
    pub(super) writes: DescriptorWrites<Held>,
    pub(super) constants: PushConstants,
    pub(super) offsets: Vec<DynamicOffset<'static>>,
    pub(super) notes: Vec<Note>,
    pub(super) inputs: Inputs,
    pub(super) viewports: Vec<vk::Viewport>,
    pub(super) scissors: Vec<vk::Rect2D>,
    pub(super) values: Vec<StateValue>,
    /// By set number.
    kept: Vec<Given>,
    has_kept: bool,
    picked: Vec<Picked>,
    /// What `prepare` found for `bind`.
    ready: Vec<Ready>,
    ordered_offsets: Vec<u32>,
}

/// The kept set that was last given for some set number.
#[derive(Clone, Copy, Default)]
struct Given {
    /// Its index among the recording's.
    kept: usize,
    /// Whether the command that is being recorded was given it.
    is_current: bool,
}

/// Something about cells of one of the recording's resources that reflection cannot see.
pub(super) struct Note {
    pub(super) resource: usize,
    pub(super) cells: Cells,
    pub(super) kind: NoteKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NoteKind {
    ReadByAddress,
    WrittenByAddress,
    Unordered,
}

/// A set that has been checked and written, and has only to be bound.
struct Ready {
    index: u32,
    /// `None` for push descriptors.
    set: Option<vk::DescriptorSet>,
    /// Its index among the recording's kept sets, if it is one and has yet to be declared.
    kept: Option<usize>,
    /// Where its dynamic offsets are among the ordered ones.
    offsets: Range<usize>,
}

impl Bindings {
    /// Makes `old`, or a new one, ready for a command with `layout`.
    #[inline]
    pub(super) fn start(old: Option<Box<Self>>, layout: &PipelineLayout) -> Box<Self> {
        let Some(mut bindings) = old else { return Self::new(layout) };
        bindings.writes.reset(layout);
        bindings.constants.reset(layout);
        bindings.offsets.clear();
        bindings.notes.clear();
        bindings.ordered_offsets.clear();
        bindings.ready.clear();
        if std::mem::take(&mut bindings.has_kept) {
            bindings.picked.clear();
            for given in &mut bindings.kept {
                given.is_current = false;
            }
        }
        bindings
    }

    #[cold]
    fn new(layout: &PipelineLayout) -> Box<Self> {
        Box::new(Self {
            writes: DescriptorWrites::new(layout),
            constants: PushConstants::new(layout),
            offsets: Vec::new(),
            notes: Vec::new(),
            inputs: Inputs::default(),
            viewports: Vec::new(),
            scissors: Vec::new(),
            values: Vec::new(),
            kept: Vec::new(),
            has_kept: false,
            picked: Vec::new(),
            ready: Vec::new(),
            ordered_offsets: Vec::new(),
        })
    }

    #[inline]
    pub(super) fn give(&mut self, record: &mut Record, set: &Arc<KeptSet>) {
        let index = set.index as usize;
        if self.kept.len() <= index {
            self.kept.resize(index + 1, Given::default());
        }
        let kept = record.kept_sets.index(set, self.kept[index].kept);
        self.kept[index] = Given { kept, is_current: true };
        self.has_kept = true;
    }

    /// The kept set that the command was given for set number `index`.
    #[inline]
    fn given(&self, index: u32) -> Option<usize> {
        let given = self.kept.get(index as usize)?;
        if given.is_current { Some(given.kept) } else { None }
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
            WrongDevice,
            "the pipeline belongs to another device"
        );
        bindings.constants.check_complete_as(Caller::Recorder)?;
        // A command that was refused may have left some of its needs behind.
        self.record.resources.tracker.abandon();

        for index in 0..layout.sets().len() as u32 {
            if layout.uses_set(index) {
                self.prepare_set(layout, bindings, index)
                    .map_err(|error| self.name_given(bindings, error))?;
            }
        }
        if bindings.has_kept {
            self.check_samplers(layout, bindings)
                .map_err(|error| self.name_given(bindings, error))?;
        }

        let tracker = &mut self.record.resources.tracker;
        for &Note { resource, ref cells, kind } in &bindings.notes {
            if kind == NoteKind::Unordered {
                tracker.allow_any_order(resource, cells.clone());
            } else {
                // Reflection cannot tell which shader follows an address, so all of them count.
                let need = Need::new(all_stages(pipeline), kind == NoteKind::WrittenByAddress);
                tracker.need(resource, cells.clone(), need);
            }
        }
        Ok(())
    }

    /// The descriptors that a command has in set number `index`.
    #[inline]
    pub(super) fn writes_of<'a>(
        &'a self,
        bindings: &'a Bindings,
        index: u32,
    ) -> &'a DescriptorWrites<Held> {
        match bindings.given(index) {
            Some(kept) => &self.record.kept_sets.uses[kept].set.writes,
            None => &bindings.writes,
        }
    }

    /// The writes that have an `element` of the binding at `position` of `set`.
    #[inline]
    fn holder<'a>(
        &'a self,
        bindings: &'a Bindings,
        set: u32,
        position: u32,
        element: u32,
    ) -> &'a DescriptorWrites<Held> {
        for entry in &bindings.picked {
            if entry.set == set && entry.position == position && entry.element == element {
                return &entry.writes;
            }
        }
        self.writes_of(bindings, set)
    }

    #[cold]
    fn name_given(&self, bindings: &Bindings, error: Error) -> Error {
        let holder = |set, position, element| self.holder(bindings, set, position, element);
        given_earlier(holder, Some(&self.record.resources), error)
    }

    /// Checks the samplers that are used on images of another set, or on a table's entries.
    #[inline]
    fn check_samplers(&self, layout: &PipelineLayout, bindings: &Bindings) -> Result {
        let of_set = |index| self.writes_of(bindings, index);
        if bindings.picked.is_empty() {
            return Ok(DescriptorWrites::check_across_sets(layout, of_set)?);
        }
        DescriptorWrites::check_all_pairings(layout, |set, position, element| {
            self.holder(bindings, set, position, element)
        })?;
        Ok(())
    }

    /// Adds set number `index` to those that are ready.
    #[inline(always)]
    fn prepare_set(
        &mut self,
        layout: &PipelineLayout,
        bindings: &mut Bindings,
        index: u32,
    ) -> Result {
        let kept = bindings.given(index);
        let mut set = None;
        let mut writes = &bindings.writes;
        if let Some(kept) = kept {
            ensure!(
                !writes.has_any(index),
                WrongSet,
                "set {index} is given as a kept set, so nothing else can be bound in it; bind it \
                 in the `DescriptorSetBuilder`, or leave out `.set(..)`"
            );
            set = Some(self.prepare_kept(kept, layout, &mut bindings.picked)?);
            writes = &self.record.kept_sets.uses[kept].set.writes;
        }

        let ordered = &mut bindings.ordered_offsets;
        let first_offset = ordered.len();
        writes.append_offsets(layout, index, &bindings.offsets, ordered, Caller::Recorder)?;
        let offsets = first_offset..ordered.len();

        if kept.is_none() {
            for usage in bindings.writes.usages(layout, index) {
                keep(&mut self.record, usage.owner);
                declare(&mut self.record.resources, usage, &ordered[first_offset..])?;
            }
            set = self.transient_set(layout, &bindings.writes, index)?;
        }
        if set.is_none() || !offsets.is_empty() {
            self.record.sets.expect_copy(self.device.queue())?;
        }
        bindings.ready.push(Ready { index, set, kept, offsets });
        Ok(())
    }

    /// A set that holds set number `index` of `writes`, or `None` if its descriptors are pushed.
    #[inline(always)]
    fn transient_set(
        &mut self,
        layout: &PipelineLayout,
        writes: &DescriptorWrites<Held>,
        index: u32,
    ) -> Result<Option<vk::DescriptorSet>> {
        let set_layout = &layout.sets()[index as usize];
        if set_layout.description().is_push_descriptor() {
            writes.check_complete_as(index, Caller::Recorder)?;
            return Ok(None);
        }
        Ok(Some(self.record.sets.get(self.device.queue(), set_layout, writes, index)?))
    }

    /// Declares what the shaders use through kept sets, after all the command's other needs.
    #[inline]
    pub(super) fn declare_kept(&mut self, pipeline: &Pipeline, bindings: &mut Bindings) -> Result {
        if !bindings.has_kept {
            return Ok(());
        }
        let mut has_repeat = false;
        for Ready { kept, offsets, .. } in &mut bindings.ready {
            let Some(index) = *kept else { continue };
            if self.is_declared(index) {
                has_repeat = true;
            } else {
                self.declare_set(
                    index,
                    pipeline.layout(),
                    &bindings.ordered_offsets[offsets.clone()],
                )?;
                *kept = None;
            }
        }
        // Whether the repeats can be left out is known only now that all the other needs are declared.
        if has_repeat && !self.record.resources.tracker.is_quiet() {
            for kept in bindings.ready.iter().filter_map(|ready| ready.kept) {
                self.declare_set(kept, pipeline.layout(), &[])?;
            }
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
            bound.covers_pass = false;
            bound.state = None;
            self.record.pipelines.insert(pipeline.clone());
            // SAFETY: the buffer is recording, and the recording holds the pipeline.
            unsafe { device.cmd_bind_pipeline(buffer, bind_point, pipeline.raw()) };
        }
        // Each bind point has its own sets, and those of another layout may not be compatible.
        if bound.layout != layout.raw() || bound.bind_point != bind_point {
            bound.layout = layout.raw();
            bound.bind_point = bind_point;
            bound.sets.clear();
            bound.sets.resize(layout.sets().len(), vk::DescriptorSet::null());
        }

        for &Ready { index, set, ref offsets, .. } in &bindings.ready {
            let offsets = &bindings.ordered_offsets[offsets.clone()];
            let bound_set = &mut bound.sets[index as usize];
            let Some(set) = set else {
                *bound_set = vk::DescriptorSet::null();
                // SAFETY: the buffer is recording, the descriptors were checked against the layout,
                // and the recording holds all that they refer to.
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
            // layout, and the recording holds all that it refers to.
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
        unsafe { bindings.constants.record_unchecked(buffer) };
        Ok(())
    }
}

/// Keeps a resource alive, whether or not this pipeline uses it: its descriptor was written.
#[inline(always)]
fn keep(record: &mut Record, held: &Held) {
    match held {
        Held::Nothing | Held::Tracked { .. } => {}
        Held::Buffer { object, .. } => record.keep(object),
        Held::Texels(view) => record.keep(view),
        Held::Image(view) | Held::Input(view) => record.keep(view),
        Held::Sampler(sampler) => record.keep(sampler),
        Held::Structure(structure) => record.keep(structure),
    }
}
