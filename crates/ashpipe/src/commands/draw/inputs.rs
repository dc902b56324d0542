//! A draw's vertex and index buffers.

use ash::vk::{self, PipelineStageFlags2 as Stages};
use smallvec::SmallVec;

use crate::error::{ensure, misuse};
use crate::queue::Resources;
use crate::resource::{Object, index_width};
use crate::track::{Cells, Need};
use crate::{BufferRange, Error, Result};

const READ: Need = Need::read(Stages::VERTEX_INPUT);

/// Some bytes of a buffer that has the right usage.
pub(super) struct Input {
    raw: vk::Buffer,
    pub(super) bytes: Cells,
    /// Its index among the recording's resources.
    resource: usize,
}

impl Input {
    #[inline(always)]
    pub(super) fn new(
        resources: &mut Resources,
        range: BufferRange,
        usage: vk::BufferUsageFlags,
    ) -> Result<Self> {
        let bytes = range.checked(usage)?;
        Ok(Self {
            raw: range.buffer.raw(),
            bytes,
            resource: resources.index(&range.buffer.object)?,
        })
    }

    /// Its buffer, which is among `resources`.
    pub(super) fn object<'r>(&self, resources: &'r Resources) -> &'r Object {
        resources.object(self.resource)
    }

    #[inline]
    fn start(&self) -> Start {
        Start { buffer: self.raw, offset: self.bytes.start }
    }
}

/// All that Vulkan binds of an input.
#[derive(Clone, Copy, Default, PartialEq)]
struct Start {
    buffer: vk::Buffer,
    offset: u64,
}

/// What the command buffer has bound.
#[derive(Default)]
pub(crate) struct BoundInputs {
    vertices: SmallVec<[Start; 2]>,
    indices: Start,
    index_type: vk::IndexType,
}

/// What a draw has been given.
#[derive(Default)]
pub(crate) struct Inputs {
    pub(super) vertices: Vec<Input>,
    pub(super) indices: Option<Result<Input, Box<Error>>>,
    pub(super) index_type: vk::IndexType,
}

impl Inputs {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.vertices.clear();
        self.indices = None;
    }

    /// The indices of a draw that reads `count` of them, or `None` if it is not indexed.
    #[inline(always)]
    pub(super) fn take_indices(
        &mut self,
        resources: &Resources,
        count: Option<u32>,
    ) -> Result<Option<Input>> {
        let Some(count) = count else { return Ok(None) };
        let Some(input) = self.indices.take() else {
            return Err(misuse!(
                MissingIndexBuffer,
                "an indexed draw needs `indices`; give them with `.indices(..)`, or end it with \
                 `draw`"
            ));
        };
        let ty = self.index_type;
        let width = index_width(ty)?;
        let input = input.map_err(|error| *error)?;
        let Cells { start, end } = input.bytes;
        ensure!(
            start.is_multiple_of(width),
            Misaligned,
            "{ty:?} indices cannot start at byte {start} of {}: they align to {width}",
            input.object(resources)
        );
        // Vulkan cannot bind a buffer at its end, so even a draw of nothing needs one index.
        let needed = u64::from(count.max(1)) * width;
        let size = end - start;
        ensure!(
            needed <= size,
            TooSmall,
            "{count} {ty:?} indices need {needed} bytes, but their buffer has {size} ({}); draw \
             fewer, or give more to `.indices(..)`",
            input.object(resources)
        );
        Ok(Some(input))
    }

    #[inline]
    pub(super) fn declare(&self, resources: &mut Resources, indices: Option<&Input>) {
        for input in &self.vertices {
            resources.tracker.need(input.resource, input.bytes.clone(), READ);
        }
        if let Some(input) = indices {
            resources.tracker.need(input.resource, input.bytes.clone(), READ);
        }
    }

    /// Binds the vertex buffers again, each with its stride.
    ///
    /// # Safety
    ///
    /// As for [`bind`](Self::bind), and the bound pipeline takes these strides.
    pub(super) unsafe fn bind_strides(
        &self,
        strides: &[u32],
        device: &ash::Device,
        commands: vk::CommandBuffer,
    ) {
        for (binding, (input, &stride)) in (0..).zip(self.vertices.iter().zip(strides)) {
            let Start { buffer, offset } = input.start();
            // SAFETY: the caller's promise.
            unsafe {
                device.cmd_bind_vertex_buffers2(
                    commands,
                    binding,
                    &[buffer],
                    &[offset],
                    None,
                    Some(&[stride.into()]),
                )
            };
        }
    }

    /// Binds those that are not `bound` already.
    ///
    /// # Safety
    ///
    /// `commands` is recording on `device`, and the inputs have been checked and declared.
    #[inline]
    pub(super) unsafe fn bind(
        &self,
        indices: Option<&Input>,
        bound: &mut BoundInputs,
        device: &ash::Device,
        commands: vk::CommandBuffer,
    ) {
        if bound.vertices.len() < self.vertices.len() {
            bound.vertices.resize(self.vertices.len(), Start::default());
        }
        for (binding, (input, old)) in (0..).zip(self.vertices.iter().zip(&mut bound.vertices)) {
            if *old != input.start() {
                *old = input.start();
                // SAFETY: the caller's promise.
                unsafe {
                    device.cmd_bind_vertex_buffers(commands, binding, &[old.buffer], &[old.offset])
                };
            }
        }
        if let Some(input) = indices
            && (bound.indices != input.start() || bound.index_type != self.index_type)
        {
            bound.indices = input.start();
            bound.index_type = self.index_type;
            // SAFETY: the caller's promise.
            unsafe {
                device.cmd_bind_index_buffer(
                    commands,
                    input.raw,
                    input.bytes.start,
                    self.index_type,
                )
            };
        }
    }
}
