//! The two descriptor heaps, in memory that the caller provides.

use std::fmt;
use std::ptr::NonNull;

use ash::vk;
use ashpipe_reflect::DescriptorKind as Kind;

use super::descriptor::{Contents, Descriptor};
use super::refusal::Cause;
use super::slot::Slot;
use crate::convert::descriptor_type;
use crate::describe::round_up;
use crate::device::{HeapFunctions, newer};
use crate::{
    BindError, BindingDescription, DescriptorModel, HeapBytes, HeapProperties, SetDescription,
    SharedDevice, VulkanError,
};

/// The kinds that are one descriptor in one heap.
const KINDS: [Kind; 9] = [
    Kind::Sampler,
    Kind::SampledImage,
    Kind::StorageImage,
    Kind::UniformTexelBuffer,
    Kind::StorageTexelBuffer,
    Kind::UniformBuffer,
    Kind::StorageBuffer,
    Kind::InputAttachment,
    Kind::AccelerationStructure,
];

/// A resource heap and a sampler heap (`VK_EXT_descriptor_heap`), in one mapped buffer that you
/// provide.
///
/// It owns no memory, and you decide what goes where in the heaps. Write a set's table with
/// [`DescriptorWrites::write_to_heaps`](crate::DescriptorWrites::write_to_heaps), and single
/// descriptors that shaders select by index with [`write`](Self::write).
///
/// # Examples
///
/// ```
/// use ashpipe_layout::{DescriptorHeaps, HeapBytes};
/// # fn f(
/// #     device: &ashpipe_layout::SharedDevice,
/// #     writes: &ashpipe_layout::DescriptorWrites,
/// #     commands: ash::vk::CommandBuffer,
/// #     allocate: fn(u64, ash::vk::BufferUsageFlags) -> (u64, std::ptr::NonNull<u8>),
/// # ) -> Result<(), ashpipe_layout::BindError> {
///
/// let room = HeapBytes { resources: 1 << 20, samplers: 4096 };
/// let size = DescriptorHeaps::buffer_size(device, room);
/// let (address, mapped) = allocate(size, DescriptorHeaps::USAGE);
/// let start = HeapBytes::default();
/// // SAFETY: the buffer is coherent and serves only these heaps, and `commands` is recording.
/// unsafe {
///     let heaps = DescriptorHeaps::new(device, room, address, mapped)?;
///     writes.write_to_heaps(0, &heaps, start)?;
///     heaps.bind(commands);
///     heaps.bind_table(commands, 0, start)?;
/// }
/// # Ok(()) }
/// ```
pub struct DescriptorHeaps {
    pub(super) device: SharedDevice,
    functions: HeapFunctions,
    resources: Heap,
    samplers: Heap,
    /// One for each of the `KINDS`, to check single descriptors by.
    slots: Vec<Slot>,
}

struct Heap {
    address: vk::DeviceAddress,
    mapped: NonNull<u8>,
    /// The bytes that are the caller's. The driver's follow them.
    room: u32,
    reserved: u32,
}

// SAFETY: the pointers are only written through, in calls whose callers rule out races.
unsafe impl Send for DescriptorHeaps {}
// SAFETY: as above.
unsafe impl Sync for DescriptorHeaps {}

impl Heap {
    fn bind_info(&self) -> newer::BindHeapInfoEXT {
        let size = u64::from(self.room) + u64::from(self.reserved);
        newer::BindHeapInfoEXT {
            heap_range: newer::DeviceAddressRangeKHR { address: self.address, size },
            reserved_range_offset: self.room.into(),
            reserved_range_size: self.reserved.into(),
            ..Default::default()
        }
    }

    fn host_range(&self, offset: u32, size: u32) -> newer::HostAddressRangeEXT {
        let address = self.mapped.as_ptr().wrapping_add(offset as usize).cast();
        newer::HostAddressRangeEXT { address, size: size as usize }
    }
}

/// Each heap holds whole descriptors, and is never empty.
fn rounded(room: HeapBytes, properties: &HeapProperties) -> HeapBytes {
    let alignment = properties.table_alignment();
    HeapBytes {
        resources: round_up(room.resources.max(1), alignment.resources),
        samplers: round_up(room.samplers.max(1), alignment.samplers),
    }
}

impl DescriptorHeaps {
    /// The usage that the buffer needs: `DESCRIPTOR_HEAP_EXT`, which ash lacks, and
    /// `SHADER_DEVICE_ADDRESS`.
    pub const USAGE: vk::BufferUsageFlags = vk::BufferUsageFlags::from_raw(
        1 << 28 | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS.as_raw(),
    );

    /// Returns the size of the buffer that heaps need to have `room` bytes for descriptors. It
    /// allows for the ranges that the driver reserves, and for aligning each heap.
    pub fn buffer_size(device: &SharedDevice, room: HeapBytes) -> u64 {
        let properties = &device.limits().properties().descriptor_heap;
        let room = rounded(room, properties);
        let parts = [
            properties.resource_heap_alignment,
            room.resources,
            properties.min_resource_heap_reserved_range,
            properties.sampler_heap_alignment,
            room.samplers,
            properties.min_sampler_heap_reserved_range,
        ];
        parts.into_iter().map(u64::from).sum()
    }

    /// Lays out both heaps in a buffer, with `room` bytes for descriptors.
    ///
    /// # Errors
    ///
    /// - [`BindError::Unsuited`] if the device lacks the functions of `VK_EXT_descriptor_heap`.
    /// - [`BindError::Limit`] if `room` is more than [`HeapProperties::most_room`].
    ///
    /// # Safety
    ///
    /// The device has `descriptorHeap` enabled. `address` is that of a buffer on it, with
    /// [`USAGE`](Self::USAGE) and at least [`buffer_size`](Self::buffer_size) bytes, and `mapped`
    /// points to the same bytes. They stay valid for as long as this is used, and nothing else
    /// uses them. If the memory is not coherent, flush it after writing.
    pub unsafe fn new(
        device: &SharedDevice,
        room: HeapBytes,
        address: vk::DeviceAddress,
        mapped: NonNull<u8>,
    ) -> Result<Self, BindError> {
        let Some(functions) = device.functions().heaps else {
            let problem = "need the extension VK_EXT_descriptor_heap".into();
            let resource = "descriptor heaps".into();
            return Err(BindError::unsuited(resource, Cause::MissingFeature, problem));
        };
        let properties = &device.limits().properties().descriptor_heap;
        let room = rounded(room, properties);
        let mut exceeded = Vec::new();
        device.limits().check_room(room, || "the room asked for".into(), &mut exceeded);
        if let Some(error) = exceeded.pop() {
            return Err(error.into());
        }

        let mut free = address;
        let mut take = |alignment: u32, room: u32, reserved: u32| {
            let start = free.next_multiple_of(alignment.into());
            free = start + u64::from(room) + u64::from(reserved);
            // SAFETY: `buffer_size` allows for each part that is taken here.
            let mapped = unsafe { mapped.add((start - address) as usize) };
            Heap { address: start, mapped, room, reserved }
        };
        let resources = take(
            properties.resource_heap_alignment,
            room.resources,
            properties.min_resource_heap_reserved_range,
        );
        let samplers = take(
            properties.sampler_heap_alignment,
            room.samplers,
            properties.min_sampler_heap_reserved_range,
        );
        let slots = KINDS.into_iter().map(slot_for).collect();
        Ok(Self { device: device.clone(), functions, resources, samplers, slots })
    }

    /// Returns the bytes of each heap that are free for your descriptors: the room that was asked
    /// for, rounded up to whole descriptors.
    pub fn room(&self) -> HeapBytes {
        HeapBytes { resources: self.resources.room, samplers: self.samplers.room }
    }

    /// Returns the device's descriptor sizes and heap limits.
    pub fn properties(&self) -> &HeapProperties {
        &self.device.limits().properties().descriptor_heap
    }

    /// Binds both heaps to a command buffer. That unbinds all descriptor sets, descriptor buffers
    /// and push constants.
    ///
    /// # Safety
    ///
    /// `commands` is recording on the device, and does not inherit heaps.
    #[doc(alias("vkCmdBindResourceHeapEXT", "vkCmdBindSamplerHeapEXT"))]
    pub unsafe fn bind(&self, commands: vk::CommandBuffer) {
        // SAFETY: `new` laid the heaps out within the device's limits, and the caller vouches for
        // the command buffer.
        unsafe {
            (self.functions.bind_resources)(commands, &self.resources.bind_info());
            (self.functions.bind_samplers)(commands, &self.samplers.bind_info());
        }
    }

    /// Binds the [`HeapTable`](crate::HeapTable) at `start` as set number `set`, by recording
    /// `start` as push data. It stays bound for every pipeline that has the same set, whatever
    /// their other sets are.
    ///
    /// # Errors
    ///
    /// Returns [`BindError::Unsuited`] if `start` is not a multiple of
    /// [`HeapProperties::table_alignment`], or if push data has no room for so high a set.
    ///
    /// # Safety
    ///
    /// `commands` is recording on the device.
    #[doc(alias = "vkCmdPushDataEXT")]
    pub unsafe fn bind_table(
        &self,
        commands: vk::CommandBuffer,
        set: u32,
        start: HeapBytes,
    ) -> Result<(), BindError> {
        self.check_table(set, start, HeapBytes::default())?;
        let Some(offset) = self.properties().table_push_offset(set) else {
            let problem = "is too high for its table to be named in push data".into();
            return Err(BindError::unsuited_set(set, Cause::OutOfRange, problem));
        };
        let words = [start.resources, start.samplers];
        // SAFETY: the words fit at that offset, and the caller vouches for the command buffer.
        unsafe { self.functions.push(commands, offset, bytemuck::bytes_of(&words)) };
        Ok(())
    }

    /// Writes one descriptor, for shaders that index the heap themselves or by a [pushed
    /// index](crate::Placement::PushedIndex).
    ///
    /// `index` counts descriptors of its own [size](HeapProperties::descriptor_size) from the start
    /// of its heap. Buffers and images can differ in size, so two with different indices may
    /// overlap.
    ///
    /// # Errors
    ///
    /// - [`BindError::Unsuited`] if `kind` is `CombinedImageSampler`, `Tensor`, `Mutable` or
    ///   `Other`, `descriptor` is not valid as that kind in a heap, a buffer lacks
    ///   `SHADER_DEVICE_ADDRESS` usage, or `index` is outside the heap.
    /// - [`BindError::Limit`] if a buffer's range exceeds a limit of the device.
    /// - [`BindError::Vulkan`] if the driver fails to write the descriptor.
    ///
    /// # Safety
    ///
    /// Neither the GPU nor another thread is using those bytes.
    #[doc(alias = "vkWriteResourceDescriptorsEXT")]
    #[doc(alias = "vkWriteSamplerDescriptorsEXT")]
    pub unsafe fn write(
        &self,
        kind: Kind,
        index: u32,
        descriptor: &Descriptor,
    ) -> Result<(), BindError> {
        let Some(slot) = self.slots.iter().find(|slot| slot.kind == kind) else {
            let problem = "is not one descriptor in a heap".into();
            return Err(BindError::unsuited(format!("a {kind}"), Cause::Mismatch, problem));
        };
        let is_named = false;
        descriptor.check(slot, index, is_named, self.device.limits())?;
        descriptor.check_addressable(slot, index)?;

        let size = self.properties().descriptor_size(kind);
        let start = HeapBytes {
            resources: size.resources.saturating_mul(index),
            samplers: size.samplers.saturating_mul(index),
        };
        self.check_within(start, size, || slot.element_label(index))?;
        // SAFETY: it was checked as a descriptor of this kind, and the caller vouches for the bytes.
        unsafe { self.write_at(kind, start, descriptor) }
    }

    /// Checks a table of `size` at `start`.
    pub(super) fn check_table(
        &self,
        set: u32,
        start: HeapBytes,
        size: HeapBytes,
    ) -> Result<(), BindError> {
        let label = || format!("the table of set {set}");
        let alignment = self.properties().table_alignment();
        if !start.resources.is_multiple_of(alignment.resources)
            || !start.samplers.is_multiple_of(alignment.samplers)
        {
            let problem = format!("starts at {start:?}, which are not multiples of {alignment:?}");
            return Err(BindError::unsuited(label(), Cause::Misaligned, problem));
        }
        self.check_within(start, size, label)
    }

    /// Checks that what `label` names is within the heaps. It need not be in a heap of which it
    /// takes nothing.
    pub(super) fn check_within(
        &self,
        start: HeapBytes,
        size: HeapBytes,
        label: impl FnOnce() -> String,
    ) -> Result<(), BindError> {
        for (heap, start, size, room) in [
            ("resource", start.resources, size.resources, self.resources.room),
            ("sampler", start.samplers, size.samplers, self.samplers.room),
        ] {
            let end = u64::from(start) + u64::from(size);
            if size > 0 && end > room.into() {
                let problem = format!("ends at byte {end} of the {heap} heap, which has {room}");
                return Err(BindError::unsuited(label(), Cause::OutOfRange, problem));
            }
        }
        Ok(())
    }

    /// Writes a resource or a sampler at `start` in its own heap.
    ///
    /// # Safety
    ///
    /// It was checked as a descriptor of `kind` in a heap, or as half of one, and is addressable.
    /// Its bytes are [within](Self::check_within) the heap, and nothing is using them.
    pub(super) unsafe fn write_at(
        &self,
        kind: Kind,
        start: HeapBytes,
        descriptor: &Descriptor,
    ) -> Result<(), BindError> {
        // SAFETY: the caller's promise.
        let address_range = unsafe { descriptor.address_range(&self.device) };
        let mut image = newer::ImageDescriptorInfoEXT::default();
        let mut texel_buffer =
            newer::TexelBufferDescriptorInfoEXT { address_range, ..Default::default() };
        let data = match descriptor.contents() {
            Contents::Sampler(_, _, Some(info)) => {
                // SAFETY: the caller's promise.
                return unsafe { self.write_sampler(start, info) };
            }
            Contents::Image(facts, Some(view)) => {
                image.p_view = &raw const **view;
                image.layout = facts.layout;
                newer::ResourceDescriptorDataEXT { p_image: &image }
            }
            Contents::Texels { texels, .. } => {
                texel_buffer.format = texels.format;
                newer::ResourceDescriptorDataEXT { p_texel_buffer: &texel_buffer }
            }
            _ => newer::ResourceDescriptorDataEXT { p_address_range: &address_range },
        };

        let kind = if kind == Kind::CombinedImageSampler { Kind::SampledImage } else { kind };
        let ty = descriptor_type(kind).unwrap_or_default();
        let info = newer::ResourceDescriptorInfoEXT { ty, data, ..Default::default() };
        let size = self.properties().descriptor_size(kind).resources;
        let target = self.resources.host_range(start.resources, size);
        // SAFETY: the caller's promise, and `data` is the member that goes with `ty`.
        let result = unsafe {
            (self.functions.write_resources)(self.device.raw().handle(), 1, &info, &target)
        };
        Ok(result.result().map_err(VulkanError::of("vkWriteResourceDescriptorsEXT"))?)
    }

    /// # Safety
    ///
    /// `info` is valid on the device, and the bytes are as for [`write_at`](Self::write_at).
    pub(super) unsafe fn write_sampler(
        &self,
        start: HeapBytes,
        info: &vk::SamplerCreateInfo<'static>,
    ) -> Result<(), BindError> {
        let target =
            self.samplers.host_range(start.samplers, self.properties().sampler_descriptor_size);
        // SAFETY: the caller's promise.
        let result = unsafe {
            (self.functions.write_samplers)(self.device.raw().handle(), 1, info, &target)
        };
        Ok(result.result().map_err(VulkanError::of("vkWriteSamplerDescriptorsEXT"))?)
    }
}

/// A heap as an array of one kind, of which no shader asks anything.
fn slot_for(kind: Kind) -> Slot {
    let ty = descriptor_type(kind).unwrap_or_default();
    let binding = BindingDescription::new(0, ty, u32::MAX, vk::ShaderStageFlags::ALL);
    let set = SetDescription::default().with_model(DescriptorModel::Heap);
    let mut slot = Slot::new(0, 0, &binding, &set);
    slot.label = format!("the heap, as a {kind},");
    slot
}

impl fmt::Debug for DescriptorHeaps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DescriptorHeaps").field("room", &self.room()).finish_non_exhaustive()
    }
}
