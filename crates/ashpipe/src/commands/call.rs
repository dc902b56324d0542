//! What dispatches, draws and traces have in common: resources and push constants.

use std::fmt;

use ash::vk;
use ashpipe_layout::{DynamicOffset, Selector, ShaderValue};
use ashpipe_pipeline::{DescriptorModel, Pipeline, PipelineKind};
use bytemuck::NoUninit;

use super::bindings::{Bindings, Note, NoteKind};
use crate::error::misuse;
use crate::queue::Record;
use crate::{
    AccelerationStructure, Bind, Binder, Buffer, BufferRange, DescriptorSet, DescriptorTable,
    Device, Error, Image, Result,
};

/// A dispatch, draw or trace that is being given its resources. `K` is which: [`Dispatch`],
/// [`Draw`] or [`Trace`], each with its own methods to finish the call.
///
/// Nothing carries over from one call to the next. The first refusal is returned by the method that
/// finishes it, which also refuses if anything that the shaders use was left out.
///
/// [`Dispatch`]: crate::Dispatch
/// [`Draw`]: crate::Draw
/// [`Trace`]: crate::Trace
#[must_use = "nothing is recorded until the call is finished"]
pub struct Call<'c, K> {
    pub(super) kind: K,
    pub(super) pipeline: &'c Pipeline,
    pub(super) bindings: Box<Bindings>,
    /// The first refusal. It is boxed, as a call is moved at each step.
    pub(super) error: Option<Box<Error>>,
    device: &'c Device,
    /// Reaches the recording, which `kind` borrows.
    record: fn(&mut K) -> &mut Record,
}

impl<'c, K> Call<'c, K> {
    #[inline]
    pub(super) fn new(
        device: &'c Device,
        old: Option<Box<Bindings>>,
        pipeline: &'c Pipeline,
        wanted: PipelineKind,
        kind: K,
        record: fn(&mut K) -> &mut Record,
    ) -> Self {
        let mut error = None;
        if pipeline.kind() != wanted {
            error = Some(wrong_kind(wanted, pipeline.kind()));
        } else if pipeline.has_shader_objects()
            || pipeline.layout().description().model() != DescriptorModel::Sets
        {
            error = Some(wrong_form(pipeline));
        }
        let bindings = Bindings::start(old, pipeline.layout());
        Self { kind, pipeline, bindings, error, device, record }
    }

    /// Runs `step` unless the call has been refused already, and keeps its refusal for the end.
    #[inline]
    pub(super) fn attempt(mut self, step: impl FnOnce(&mut Self) -> Result) -> Self {
        if self.error.is_none()
            && let Err(error) = step(&mut self)
        {
            self.error = Some(Box::new(error));
        }
        self
    }

    /// Binds a resource by its variable's or its block's name, or by `(set, binding)`. One that the
    /// shaders declare but do not use is passed over.
    #[inline]
    pub fn bind<'s>(self, resource: impl Into<Selector<'s>>, value: impl Bind) -> Self {
        self.bind_element(resource, 0, value)
    }

    /// Binds each value to the binding of `set` whose number is its position. A number that these
    /// shaders lack is passed over, so one list serves all the variants of a kernel.
    pub fn bind_in_order(mut self, set: u32, values: impl IntoIterator<Item = impl Bind>) -> Self {
        let layout = self.pipeline.layout().description();
        for (binding, value) in (0..).zip(values) {
            if layout.binding(set, binding).is_some() {
                self = self.bind((set, binding), value);
            }
        }
        self
    }

    /// Binds elements of an array, from `element` on.
    #[inline]
    pub fn bind_element<'s>(
        self,
        resource: impl Into<Selector<'s>>,
        element: u32,
        value: impl Bind,
    ) -> Self {
        self.attempt(|call| {
            value.bind(Binder {
                device: call.device,
                writes: &mut call.bindings.writes,
                resource: &resource.into(),
                element,
                kind: None,
                record: Some((call.record)(&mut call.kind)),
            })
        })
    }

    /// Uses a kept set for all the resources of its index. If the last call used it too, with the
    /// same layout, it stays bound.
    #[inline(always)]
    pub fn set(mut self, set: &DescriptorSet) -> Self {
        self.bindings.give((self.record)(&mut self.kind), &set.kept);
        self
    }

    /// Uses a bindless table for all the resources of its index, with the entries that it has now.
    #[inline]
    pub fn table(mut self, table: &DescriptorTable) -> Self {
        self.bindings.give((self.record)(&mut self.kind), &table.kept);
        self
    }

    /// Moves a [dynamic](crate::Overrides::dynamic) buffer's range on by `bytes`.
    pub fn offset<'s>(self, resource: impl Into<Selector<'s>>, bytes: u32) -> Self {
        self.offset_element(resource, 0, bytes)
    }

    /// Like [`offset`](Self::offset), for one element of an array.
    pub fn offset_element<'s>(
        mut self,
        resource: impl Into<Selector<'s>>,
        element: u32,
        bytes: u32,
    ) -> Self {
        let offset = DynamicOffset::new(resource.into().into_owned(), bytes).element(element);
        self.bindings.offsets.push(offset);
        self
    }

    /// Sets the push constant at a path such as `lights[2].color`.
    #[inline]
    pub fn push(self, path: &str, value: impl ShaderValue) -> Self {
        self.attempt(|call| {
            call.bindings.constants.set(path, value)?;
            Ok(())
        })
    }

    /// Sets all push constants from one struct of their size.
    #[inline]
    pub fn push_all(self, value: &impl NoUninit) -> Self {
        self.attempt(|call| {
            call.bindings.constants.set_all(value)?;
            Ok(())
        })
    }

    /// Says that the shaders read `buffer` by its address, which reflection cannot see.
    pub fn reads(self, buffer: &Buffer) -> Self {
        self.reads_range(buffer.range(..))
    }

    /// Says that the shaders write `buffer` by its address, and perhaps read it.
    pub fn writes(self, buffer: &Buffer) -> Self {
        self.writes_range(buffer.range(..))
    }

    /// Like [`reads`](Self::reads), for some bytes of a buffer.
    pub fn reads_range(self, range: BufferRange<'_>) -> Self {
        self.note(range, NoteKind::ReadByAddress)
    }

    /// Like [`writes`](Self::writes), for some bytes of a buffer.
    pub fn writes_range(self, range: BufferRange<'_>) -> Self {
        self.note(range, NoteKind::WrittenByAddress)
    }

    /// Says that the shaders trace rays through `structure` by its address.
    pub fn traces(self, structure: &AccelerationStructure) -> Self {
        self.attempt(|call| {
            let record = (call.record)(&mut call.kind);
            structure.0.check_usable(call.device, Some(record))?;
            record.keep(&structure.0);
            let resource = record.resources.index(&structure.0.family)?;
            call.bindings.notes.push(Note { resource, cells: 0..1, kind: NoteKind::ReadByAddress });
            Ok(())
        })
    }

    /// Says that what this command does within a buffer or a range needs no order with the other
    /// commands of the recording that say the same, as with atomics or scattered writes. They get no
    /// barriers between them, and are still ordered with everything else.
    ///
    /// It applies to each range that is bound, or named by address, wholly within `range`.
    pub fn unordered<'b>(self, range: impl Into<BufferRange<'b>>) -> Self {
        self.note(range.into(), NoteKind::Unordered)
    }

    /// Like [`unordered`](Self::unordered), for the levels and layers of a storage image.
    pub fn unordered_image(self, image: &Image) -> Self {
        self.attempt(|call| {
            let view = image.view_info();
            view.check_usage(vk::ImageUsageFlags::STORAGE)?;
            let resource = (call.record)(&mut call.kind).resources.index(&view.object)?;
            for cells in view.object.cells_of(&view.region) {
                call.bindings.notes.push(Note { resource, cells, kind: NoteKind::Unordered });
            }
            Ok(())
        })
    }

    fn note(self, range: BufferRange, kind: NoteKind) -> Self {
        self.attempt(|call| {
            let cells = range.checked(vk::BufferUsageFlags::empty())?;
            let resource = (call.record)(&mut call.kind).resources.index(&range.buffer.object)?;
            call.bindings.notes.push(Note { resource, cells, kind });
            Ok(())
        })
    }
}

#[cold]
fn wrong_kind(wanted: PipelineKind, given: PipelineKind) -> Box<Error> {
    let start = match given {
        PipelineKind::Compute => "Commands::compute",
        PipelineKind::Graphics => "Pass::graphics",
        _ => "Commands::rays",
    };
    Box::new(misuse!(
        WrongPipeline,
        "a {wanted} pipeline is needed here, but this is a {given} one; use it with `{start}`"
    ))
}

#[cold]
fn wrong_form(pipeline: &Pipeline) -> Box<Error> {
    let mut form = pipeline.layout().description().model().to_string();
    if pipeline.has_shader_objects() {
        form = "shader objects".into();
    }
    Box::new(misuse!(
        WrongPipeline,
        "the recorder takes pipelines with descriptor sets, but this was built for {form}; record \
         it yourself, with `Pipeline::bind`"
    ))
}

impl<K> fmt::Debug for Call<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("pipeline", self.pipeline)
            .field("error", &self.error)
            .finish_non_exhaustive()
    }
}
