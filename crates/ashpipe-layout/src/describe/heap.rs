//! Where each binding of a layout is in the descriptor heaps, or in push data.

use std::ops::Range;

use ashpipe_reflect::DescriptorKind as Kind;

use crate::{BindingDescription, HeapProperties, LayoutDescription, SetDescription};

/// An offset or a size in each of the two heaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct HeapBytes {
    /// In the heap of buffers, images and acceleration structures.
    pub resources: u32,
    /// In the heap of samplers.
    pub samplers: u32,
}

/// Where shaders find a resource, in place of its set's [table](HeapTable); see
/// [`Overrides::place`](crate::Overrides::place).
///
/// The numbers are offsets into push data. That starts with the shaders' push constants, so an
/// offset may also be that of a member of theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Placement {
    /// Its descriptors start at these offsets in the heaps. It is written with the rest of its set.
    Fixed(HeapBytes),
    /// A `u32` counts descriptors of its own size from the start of the heap. For a combined image
    /// sampler, a second follows for the sampler. See
    /// [`PushConstants::set_index`](crate::PushConstants::set_index).
    PushedIndex(u32),
    /// A device address stands for a buffer or an acceleration structure, with no descriptor and no
    /// bounds check. See [`PushConstants::set_address`](crate::PushConstants::set_address).
    PushedAddress(u32),
    /// A uniform block's own bytes are in push data. See
    /// [`PushConstants::set_block`](crate::PushConstants::set_block).
    PushedData(u32),
}

/// How the descriptors of one set lie in the heaps.
///
/// Those that have no [`Placement`] make a table: a run of bytes in each heap, which can start
/// anywhere. [Binding](crate::DescriptorHeaps::bind_table) it pushes where it starts, so one table
/// takes the place of one descriptor set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeapTable {
    size: HeapBytes,
    bindings: Vec<HeapBinding>,
}

/// One binding of a [`HeapTable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapBinding {
    /// Where its first descriptor is: within the table, or else within the heaps if it is
    /// [`Fixed`](Placement::Fixed).
    pub offset: HeapBytes,
    /// From one element to the next. It is 0 for a heap that the binding has nothing in.
    pub stride: HeapBytes,
}

impl HeapTable {
    /// Lays out `set` for a device. A size that would overflow is `u32::MAX`.
    pub fn new(set: &SetDescription, properties: &HeapProperties) -> Self {
        let mut size = HeapBytes::default();
        let mut bindings = Vec::new();
        for binding in &set.bindings {
            let stride = binding.heap_stride(properties);
            let count = binding.descriptors();
            let offset = match binding.placement {
                Some(Placement::Fixed(offset)) => offset,
                Some(_) => HeapBytes::default(),
                None => HeapBytes {
                    resources: take(&mut size.resources, stride.resources, count),
                    samplers: take(&mut size.samplers, stride.samplers, count),
                },
            };
            bindings.push(HeapBinding { offset, stride });
        }
        size.resources = round_up(size.resources, properties.table_alignment().resources);
        Self { size, bindings }
    }

    /// The room that the table takes. It is a multiple of the
    /// [alignment](HeapProperties::table_alignment), so tables can follow each other.
    pub fn size(&self) -> HeapBytes {
        self.size
    }

    /// One for each of the set's bindings, in their order.
    pub fn bindings(&self) -> &[HeapBinding] {
        &self.bindings
    }
}

/// Takes room for `count` descriptors at `end`, and returns where they start. A descriptor's size
/// is a multiple of its alignment.
fn take(end: &mut u32, stride: u32, count: u32) -> u32 {
    if stride == 0 {
        return 0;
    }
    let start = round_up(*end, stride);
    *end = start.saturating_add(stride.saturating_mul(count));
    start
}

/// What would overflow is `u32::MAX`, which is past every limit.
pub(crate) fn round_up(bytes: u32, alignment: u32) -> u32 {
    bytes.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}

impl BindingDescription {
    /// Where shaders find it, if not in its set's table.
    pub fn placement(&self) -> Option<Placement> {
        self.placement
    }

    /// Places a binding of a set for descriptor heaps. For
    /// [`PushedData`](Placement::PushedData), it must be an inline uniform block.
    pub fn with_placement(self, placement: Placement) -> Self {
        Self { placement: Some(placement), ..self }
    }

    /// An element of a mutable binding has room for the largest of its kinds.
    fn heap_stride(&self, properties: &HeapProperties) -> HeapBytes {
        let mut stride = HeapBytes::default();
        for kind in self.kinds() {
            let size = properties.descriptor_size(kind);
            stride.resources = stride.resources.max(size.resources);
            stride.samplers = stride.samplers.max(size.samplers);
        }
        stride
    }

    /// Whether it takes one pushed index for a resource, and another for a sampler.
    pub(crate) fn has_two_indices(&self) -> bool {
        self.kinds().any(|kind| kind.serves(Kind::Sampler))
            && self.kinds().any(|kind| kind != Kind::Sampler)
    }

    /// The bytes of push data that stand for it, if any do.
    pub(crate) fn pushed_bytes(&self) -> Option<Range<u32>> {
        let (offset, size) = match self.placement? {
            Placement::Fixed(_) => return None,
            Placement::PushedIndex(offset) if self.has_two_indices() => (offset, 8),
            Placement::PushedIndex(offset) => (offset, 4),
            Placement::PushedAddress(offset) => (offset, 8),
            // The count of an inline block is its size.
            Placement::PushedData(offset) => (offset, self.count.unwrap_or(0)),
        };
        Some(offset..offset.saturating_add(size))
    }
}

impl LayoutDescription {
    /// Where the push constants end, with any resources that are [placed](Placement) among them.
    pub(crate) fn push_data_size(&self) -> u32 {
        let mut size = self.push_constant_size();
        if self.model == crate::DescriptorModel::Heap {
            for (_, binding) in self.bindings() {
                if let Some(bytes) = binding.pushed_bytes() {
                    size = size.max(bytes.end);
                }
            }
        }
        size
    }
}
