//! Where each binding of a layout is in the descriptor heaps, or in push data.

use std::ops::Range;

use ashpipe_reflect::DescriptorKind as Kind;

use crate::{BindingDescription, HeapProperties, LayoutDescription, SetDescription};

/// A pair of byte offsets or sizes: one for the resource heap, and one for the sampler heap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct HeapBytes {
    /// The bytes in the resource heap, which holds buffers, images and acceleration structures.
    pub resources: u32,
    /// The bytes in the sampler heap.
    pub samplers: u32,
}

/// A place where shaders find a resource when it is not in its set's [`HeapTable`]. Choose one with
/// [`Overrides::place`](crate::Overrides::place).
///
/// The `u32` of each pushed variant is a byte offset into push data. Push data starts with the
/// shaders' push constants, so the offset may also be that of one of their members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Placement {
    /// The descriptors start at these offsets in the heaps. They are written with the rest of their
    /// set.
    Fixed(HeapBytes),
    /// Push data holds a `u32` index into the heap, which counts descriptors of the resource's own
    /// size. For a combined image sampler, a second index follows for the sampler. See
    /// [`PushConstants::set_index`](crate::PushConstants::set_index).
    PushedIndex(u32),
    /// Push data holds the device address of a buffer or an acceleration structure. There is no
    /// descriptor and no bounds check. See
    /// [`PushConstants::set_address`](crate::PushConstants::set_address).
    PushedAddress(u32),
    /// Push data holds the bytes of a uniform block itself. See
    /// [`PushConstants::set_block`](crate::PushConstants::set_block).
    PushedData(u32),
}

/// The layout of one set's descriptors in the descriptor heaps.
///
/// The bindings that have no [`Placement`] form a *table*: a run of bytes in each heap, which can
/// start at any [aligned](HeapProperties::table_alignment) offset.
/// [Binding](crate::DescriptorHeaps::bind_table) a table pushes where it starts, so one table takes
/// the place of one descriptor set.
///
/// # Examples
///
/// ```
/// use ash::vk;
/// use ashpipe_layout::{BindingDescription, HeapProperties, HeapTable, SetDescription};
///
/// let ty = vk::DescriptorType::STORAGE_BUFFER;
/// let buffers = BindingDescription::new(0, ty, 3, vk::ShaderStageFlags::COMPUTE);
/// let properties = HeapProperties::default();
/// let table = HeapTable::new(&SetDescription::new([buffers]), &properties);
/// assert_eq!(table.size().resources, 3 * properties.buffer_descriptor_size);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeapTable {
    size: HeapBytes,
    bindings: Vec<HeapBinding>,
}

/// The offset and stride of one binding of a [`HeapTable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapBinding {
    /// The offset of the first descriptor from the start of the table, or from the start of the
    /// heaps if its placement is [`Placement::Fixed`].
    pub offset: HeapBytes,
    /// The bytes from one array element to the next. It is 0 for a heap that the binding does not
    /// use.
    pub stride: HeapBytes,
}

impl HeapTable {
    /// Computes the table of `set` for a device with these `properties`. A size that would overflow
    /// is `u32::MAX`.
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

    /// Returns the bytes that the table takes in each heap. They are a multiple of the
    /// [alignment](HeapProperties::table_alignment), so tables can follow each other.
    pub fn size(&self) -> HeapBytes {
        self.size
    }

    /// Returns the offset and stride of each of the set's bindings, in the order of
    /// [`SetDescription::bindings`].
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
    /// Returns the binding's placement, or `None` if it is in its set's table.
    pub fn placement(&self) -> Option<Placement> {
        self.placement
    }

    /// Sets where shaders find the binding, in a set for descriptor heaps. By default it is in the
    /// set's table. For [`Placement::PushedData`], it must be an inline uniform block.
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
