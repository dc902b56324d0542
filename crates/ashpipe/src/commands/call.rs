//! What dispatches, draws and traces have in common: resources and push constants.

use std::fmt;

use ash::vk;
use ashpipe_layout::{DynamicOffset, Selector, ShaderValue};
use ashpipe_pipeline::{DescriptorModel, Pipeline, PipelineKind};
use bytemuck::NoUninit;

use super::bindings::{Bindings, Note, NoteKind};
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::misuse;
use crate::queue::Record;
use crate::{
    AccelerationStructure, Bind, Binder, Buffer, BufferRange, DescriptorSet, DescriptorTable,
    Device, Error, Image, Result,
};

/// A dispatch, draw or trace that is being given its resources and push constants.
///
/// `K` says which it is: [`Dispatch`](crate::Dispatch), [`Draw`](crate::Draw) or
/// [`Trace`](crate::Trace). Each has its own methods to finish the call. Nothing carries over from
/// one call to the next.
///
/// # Errors
///
/// The method that finishes the call returns the first error of any step, and names the pipeline.
///
/// - [`ErrorCode::WrongPipeline`] if the pipeline is of another kind, or was built for shader
///   objects, descriptor buffers or descriptor heaps.
/// - [`ErrorCode::UnknownName`] or [`ErrorCode::AmbiguousName`] if a name or a path picks nothing,
///   or several bindings.
/// - [`ErrorCode::UnboundResource`] or [`ErrorCode::UnsetPushConstant`] if something that the
///   shaders use was left out.
/// - [`ErrorCode::UnsuitedResource`], [`ErrorCode::MissingUsage`], [`ErrorCode::TooSmall`],
///   [`ErrorCode::Misaligned`], [`ErrorCode::OutOfRange`] or [`ErrorCode::LimitExceeded`] if a
///   resource or its offset does not suit its variable.
/// - [`ErrorCode::WrongValue`], [`ErrorCode::WrongSize`], [`ErrorCode::Overlap`] or
///   [`ErrorCode::StagesDisagree`] if a push constant does not suit its member.
/// - [`ErrorCode::WrongSet`] if a kept set has another layout, or something else is bound in its
///   set too.
/// - [`ErrorCode::TooManyTableStates`] if a table would be held in more than 16 states.
/// - [`ErrorCode::StructureNotBuilt`] if another recording builds an acceleration structure, and
///   has not been submitted.
///
/// It can also fail [as any command can](crate::Commands#errors).
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Buffer, Commands, Pipeline};
/// # fn f(cmd: &mut Commands, saxpy: &Pipeline, x: &Buffer, y: &Buffer) -> ashpipe::Result {
/// cmd.compute(saxpy).bind("x", x).bind("y", y).push("a", 3.0).dispatch_threads([1000, 1, 1])
/// # }
/// ```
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

    /// Binds a resource by the name of its variable or its block, or by `(set, binding)`.
    ///
    /// A resource that the shaders declare but do not use is ignored.
    #[doc(alias("vkUpdateDescriptorSets", "vkCmdPushDescriptorSetKHR"))]
    #[inline]
    pub fn bind<'s>(self, resource: impl Into<Selector<'s>>, value: impl Bind) -> Self {
        self.bind_element(resource, 0, value)
    }

    /// Binds `values` to bindings 0, 1, 2 and so on of `set`.
    ///
    /// A value is ignored if the shaders lack its binding, so one list serves all the variants of a
    /// kernel.
    pub fn bind_in_order(mut self, set: u32, values: impl IntoIterator<Item = impl Bind>) -> Self {
        let layout = self.pipeline.layout().description();
        for (binding, value) in (0..).zip(values) {
            if layout.binding(set, binding).is_some() {
                self = self.bind((set, binding), value);
            }
        }
        self
    }

    /// Binds one or more elements of an array of descriptors, starting at `element`.
    #[doc(alias = "dstArrayElement")]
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

    /// Binds a kept [`DescriptorSet`], which gives all the resources of its set number.
    ///
    /// If the last call used it too, with the same layout, it is not bound again.
    #[doc(alias = "vkCmdBindDescriptorSets")]
    #[inline(always)]
    pub fn set(mut self, set: &DescriptorSet) -> Self {
        self.bindings.give((self.record)(&mut self.kind), &set.kept);
        self
    }

    /// Binds a [`DescriptorTable`], with the entries that it has at this moment. It gives all the
    /// resources of its set number.
    #[inline]
    pub fn table(mut self, table: &DescriptorTable) -> Self {
        self.bindings.give((self.record)(&mut self.kind), &table.kept);
        self
    }

    /// Sets the dynamic offset of a [dynamic](crate::Overrides::dynamic) buffer, which moves its
    /// bound range by `bytes`. The default is 0.
    #[doc(alias = "pDynamicOffsets")]
    pub fn offset<'s>(self, resource: impl Into<Selector<'s>>, bytes: u32) -> Self {
        self.offset_element(resource, 0, bytes)
    }

    /// Sets the dynamic offset of one element of an array, as [`offset`](Self::offset) does for a
    /// single buffer.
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

    /// Sets the push constant at a path such as `lights[2].color`. The value is checked against the
    /// member's type.
    ///
    /// The path may start with the name of the block's variable. Where names were stripped, a
    /// member goes by its position, as in `"0"`.
    #[doc(alias = "vkCmdPushConstants")]
    #[inline]
    pub fn push(self, path: &str, value: impl ShaderValue) -> Self {
        self.attempt(|call| {
            call.bindings.constants.set(path, value)?;
            Ok(())
        })
    }

    /// Sets all the push constants from one struct, which has the size of their block, or is padded
    /// up to the next multiple of 16 bytes.
    #[doc(alias = "vkCmdPushConstants")]
    #[inline]
    pub fn push_all(self, value: &impl NoUninit) -> Self {
        self.attempt(|call| {
            call.bindings.constants.set_all(value)?;
            Ok(())
        })
    }

    /// Declares that the shaders read `buffer` through its device address, so that it gets its
    /// barriers and stays alive. Reflection cannot see such a read.
    pub fn reads(self, buffer: &Buffer) -> Self {
        self.reads_range(buffer.range(..))
    }

    /// Declares that the shaders write `buffer` through its device address, and may read it too.
    pub fn writes(self, buffer: &Buffer) -> Self {
        self.writes_range(buffer.range(..))
    }

    /// Declares that the shaders read a range of a buffer through its device address.
    pub fn reads_range(self, range: BufferRange<'_>) -> Self {
        self.note(range, NoteKind::ReadByAddress)
    }

    /// Declares that the shaders write a range of a buffer through its device address, and may read
    /// it too.
    pub fn writes_range(self, range: BufferRange<'_>) -> Self {
        self.note(range, NoteKind::WrittenByAddress)
    }

    /// Declares that the shaders trace rays through `structure` by its device address.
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

    /// Leaves out the barriers for a buffer or a range between this command and the others of the
    /// recording that also call this, as suits atomics or scattered writes.
    ///
    /// It applies to each range that is bound, or named by address, wholly within `range`.
    ///
    /// These commands are still ordered with all others.
    pub fn unordered<'b>(self, range: impl Into<BufferRange<'b>>) -> Self {
        self.note(range.into(), NoteKind::Unordered)
    }

    /// Leaves out the barriers for the mip levels and layers of a storage image, as
    /// [`unordered`](Self::unordered) does for a buffer.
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
