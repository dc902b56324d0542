//! Buffers, and getting data in and out of them.

use std::fmt;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use ashpipe_pipeline::Feature;
use bytemuck::NoUninit;
use gpu_allocator::MemoryLocation;

use super::object::{Handle, Object};
use super::shader_table::Handles;
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::{about_new, ensure, failed, misuse, unsupported};
use crate::{Device, Result};

/// The bytes in a word. Vulkan fills and updates buffers by words, and aligns many offsets to one.
pub(crate) const WORD: u64 = 4;

/// Every buffer starts at a multiple of this, so that its address suits a vector of four words.
const LEAST_ALIGNMENT: u64 = 16;

/// The bytes of an index.
#[inline]
pub(crate) fn index_width(ty: vk::IndexType) -> Result<u64> {
    match ty {
        vk::IndexType::UINT16 => Ok(size_of::<u16>() as u64),
        vk::IndexType::UINT32 => Ok(size_of::<u32>() as u64),
        _ => Err(misuse!(InvalidArgument, "indices are UINT16 or UINT32, not {ty:?}")),
    }
}

/// The kind of memory that a buffer lives in. Every kind can be read and written; only the speed
/// differs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Memory {
    /// Like `Device` on a discrete GPU, and mapped memory where the GPU shares the host's.
    #[default]
    Auto,
    /// Device-local memory, which is fastest for the GPU. The host reaches it through a copy.
    Device,
    /// Host-visible memory, for the host to write often.
    Upload,
    /// Host-visible and cached memory, for the host to read often.
    Download,
}

/// The size, usage, memory and name of a [`Buffer`] that is to be created. A size in bytes converts
/// to one.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{BufferDescription, Device, Memory, vk};
/// # fn f(device: &Device) -> ashpipe::Result {
/// let description = BufferDescription::new(256)
///     .usage(vk::BufferUsageFlags::UNIFORM_BUFFER)
///     .memory(Memory::Upload)
///     .name("camera");
/// let camera = device.buffer(description)?;
/// # Ok(()) }
/// ```
#[doc(alias = "VkBufferCreateInfo")]
#[derive(Clone, Debug)]
#[must_use]
pub struct BufferDescription {
    size: u64,
    usage: Option<Usage>,
    memory: Memory,
    alignment: u64,
    is_zeroed: bool,
    name: Option<String>,
}

impl BufferDescription {
    /// Describes a buffer of `size` bytes, which starts as zeros.
    pub fn new(size: u64) -> Self {
        Self {
            size,
            usage: None,
            memory: Memory::Auto,
            alignment: LEAST_ALIGNMENT,
            is_zeroed: true,
            name: None,
        }
    }

    /// Sets `usage`, to which `TRANSFER_SRC` and `TRANSFER_DST` are always added.
    ///
    /// The default is every usage of Vulkan 1.0, with those for device addresses, build inputs and
    /// shader binding tables where the device has the features.
    #[doc(alias = "VkBufferUsageFlags")]
    pub fn usage(self, usage: vk::BufferUsageFlags) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// Sets the kind of memory that the buffer lives in. The default is [`Memory::Auto`].
    pub fn memory(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    /// Sets whether the buffer starts as zeros, as it does by default. With `false` it starts with
    /// whatever its memory last held, which saves filling it.
    pub fn zeroed(self, is_zeroed: bool) -> Self {
        Self { is_zeroed, ..self }
    }

    /// Names the buffer in errors and debuggers. By default errors give its size.
    #[doc(alias = "vkSetDebugUtilsObjectNameEXT")]
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    pub(super) fn aligned(self, alignment: u64) -> Self {
        Self { alignment: self.alignment.max(alignment), ..self }
    }
}

/// Describes a buffer that is empty, or as long as the data that it is
/// [created with](Device::buffer_with).
impl Default for BufferDescription {
    fn default() -> Self {
        Self::new(0)
    }
}

impl From<u64> for BufferDescription {
    fn from(size: u64) -> Self {
        Self::new(size)
    }
}

/// A `VkBuffer` with its memory. Clones share it.
///
/// # Examples
///
/// ```no_run
/// # fn f(device: &ashpipe::Device) -> ashpipe::Result {
/// let buffer = device.buffer_from(&[1u32, 2, 3])?;
/// buffer.write(4, &[7u32])?;
/// assert_eq!(buffer.range(4..).read::<u32>()?, [7, 3]);
/// # Ok(()) }
/// ```
#[doc(alias = "VkBuffer")]
#[derive(Clone)]
pub struct Buffer {
    pub(crate) object: Arc<Object>,
    raw: vk::Buffer,
    size: u64,
    usage: Usage,
    pub(super) memory: Memory,
    /// Where the group handles lie, if it holds a shader binding table.
    pub(super) handles: Option<Arc<Handles>>,
    pub(super) device: Device,
}

impl Device {
    /// Creates a buffer from a size in bytes or a [`BufferDescription`]. It starts as zeros, unless
    /// it is described otherwise.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::MissingFeature`] if the device lacks a usage that is asked for.
    /// - [`ErrorCode::OutOfMemory`] if the size is over the device's largest allocation.
    ///
    /// It can also fail [as the device can](crate::Device#errors).
    #[doc(alias = "vkCreateBuffer")]
    pub fn buffer(&self, description: impl Into<BufferDescription>) -> Result<Buffer> {
        let description = description.into();
        let buffer = self.unfilled_buffer(&description)?;
        if description.is_zeroed {
            buffer.zero_new()?;
        }
        Ok(buffer)
    }

    /// Creates a buffer that holds `data`, with the [default usage](BufferDescription::usage).
    ///
    /// # Errors
    ///
    /// It fails as [`buffer`](Self::buffer) does.
    pub fn buffer_from<T: NoUninit>(&self, data: &[T]) -> Result<Buffer> {
        self.buffer_with(BufferDescription::default(), data)
    }

    /// Creates a buffer that starts with `data`, and is at least that long. If it is described as
    /// longer, the rest is zeros.
    ///
    /// # Errors
    ///
    /// It fails as [`buffer`](Self::buffer) does.
    pub fn buffer_with<T: NoUninit>(
        &self,
        description: BufferDescription,
        data: &[T],
    ) -> Result<Buffer> {
        let size = size_of_val(data) as u64;
        let buffer = if description.size > size {
            self.buffer(description)?
        } else {
            // The data covers all of it, so it needs no zeros first.
            self.unfilled_buffer(&BufferDescription { size, ..description })?
        };
        buffer.write(0, data)?;
        Ok(buffer)
    }

    pub(super) fn unfilled_buffer(&self, description: &BufferDescription) -> Result<Buffer> {
        let BufferDescription { size, usage, memory, alignment, ref name, .. } = *description;
        let offered = self.buffer_usages();
        let mut usage = usage.unwrap_or(offered & !Usage::ACCELERATION_STRUCTURE_STORAGE_KHR);
        // Reading and writing may go through a copy, so every buffer must allow those.
        usage |= Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        if !offered.contains(usage) {
            let error = unsupported!(
                MissingFeature,
                "{} has no buffers with {:?} usage; `DeviceBuilder::feature` turns on what a \
                 usage needs",
                self.name(),
                usage & !offered
            );
            return Err(about_new("buffer", name.as_deref(), error));
        }
        self.gpu()
            .check_buffer_size(size)
            .map_err(|error| about_new("buffer", name.as_deref(), error))?;
        let location = self.location_of(memory);
        // Vulkan has no empty buffers, and fills only whole words.
        let info =
            vk::BufferCreateInfo::default().size(size.max(1).next_multiple_of(WORD)).usage(usage);
        self.queue().with_room(|| {
            // SAFETY: the size and the usage were checked against the device.
            let raw = unsafe { self.raw().create_buffer(&info, None) }
                .map_err(failed("vkCreateBuffer"))?;
            let object =
                Object::new(self.gpu(), Handle::Buffer { raw, size }, name.as_deref(), None);
            let request = object.request(location, alignment);
            let object = object.allocate(request)?;
            Ok(Buffer { object, raw, size, usage, memory, handles: None, device: self.clone() })
        })
    }

    fn location_of(&self, memory: Memory) -> MemoryLocation {
        // These devices share the host's memory, so a copy would gain nothing.
        let is_shared = matches!(
            self.context().abilities().properties().device_type,
            vk::PhysicalDeviceType::INTEGRATED_GPU | vk::PhysicalDeviceType::CPU
        );
        match memory {
            Memory::Upload => MemoryLocation::CpuToGpu,
            Memory::Download => MemoryLocation::GpuToCpu,
            Memory::Auto if is_shared => MemoryLocation::CpuToGpu,
            Memory::Auto | Memory::Device => MemoryLocation::GpuOnly,
        }
    }

    /// Every usage that the device's features allow.
    fn buffer_usages(&self) -> Usage {
        // The flags of Vulkan 1.0 are the bits up to that for indirect buffers.
        let mut usages = Usage::from_raw(Usage::INDIRECT_BUFFER.as_raw() * 2 - 1);
        if self.has(Feature::BUFFER_DEVICE_ADDRESS) {
            usages |= Usage::SHADER_DEVICE_ADDRESS;
        }
        if self.has(Feature::ACCELERATION_STRUCTURE) {
            usages |= Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
            usages |= Usage::ACCELERATION_STRUCTURE_STORAGE_KHR;
        }
        if self.has(Feature::RAY_TRACING_PIPELINE) {
            usages |= Usage::SHADER_BINDING_TABLE_KHR;
        }
        usages
    }
}

impl Buffer {
    /// One for all of `object`, which was created with `info` by other code.
    pub(super) fn imported(device: &Device, object: Object, info: &vk::BufferCreateInfo) -> Self {
        Self {
            raw: object.raw_buffer(),
            object: Arc::new(object),
            size: info.size,
            usage: info.usage,
            memory: Memory::Device,
            handles: None,
            device: device.clone(),
        }
    }

    /// Returns the `VkBuffer`.
    #[inline]
    pub fn raw(&self) -> vk::Buffer {
        self.raw
    }

    /// Returns the buffer's size in bytes.
    #[inline]
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Returns the usage flags that the buffer was created with.
    #[inline]
    pub fn usage(&self) -> vk::BufferUsageFlags {
        self.usage
    }

    /// Returns the buffer's device address.
    ///
    /// A command that reaches the buffer this way must declare that, with
    /// [`Call::reads`](crate::Call::reads) or [`Call::writes`](crate::Call::writes).
    ///
    /// # Errors
    ///
    /// [`ErrorCode::MissingFeature`] without `bufferDeviceAddress`, or [`ErrorCode::MissingUsage`]
    /// if the buffer lacks `SHADER_DEVICE_ADDRESS`.
    #[doc(alias = "vkGetBufferDeviceAddress")]
    pub fn address(&self) -> Result<vk::DeviceAddress> {
        self.device.require(Feature::BUFFER_DEVICE_ADDRESS, "a buffer's address")?;
        self.range(..).checked(Usage::SHADER_DEVICE_ADDRESS)?;
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.raw);
        // SAFETY: the feature is on, and the buffer has the usage.
        Ok(unsafe { self.device.raw().get_buffer_device_address(&info) })
    }

    /// Returns a range of the buffer's bytes. It is checked against the buffer's size where it is
    /// used.
    #[inline]
    pub fn range(&self, bytes: impl RangeBounds<u64>) -> BufferRange<'_> {
        let start = match bytes.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match bytes.end_bound() {
            Bound::Included(end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.size,
        };
        BufferRange { buffer: self, start, end }
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer")
            .field("raw", &self.raw)
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}

/// A range of a buffer's bytes; see [`Buffer::range`]. A whole `&Buffer` converts to one.
#[doc(alias = "VkDescriptorBufferInfo")]
#[derive(Clone, Copy, Debug)]
pub struct BufferRange<'a> {
    pub(crate) buffer: &'a Buffer,
    pub(crate) start: u64,
    pub(crate) end: u64,
}

impl<'a> From<&'a Buffer> for BufferRange<'a> {
    #[inline]
    fn from(buffer: &'a Buffer) -> Self {
        buffer.range(..)
    }
}

impl BufferRange<'_> {
    /// The bytes, if the buffer has them and they may be replaced by `data`, or by anything.
    pub(crate) fn writable(&self, data: Option<&[u8]>) -> Result<Range<u64>> {
        let bytes = self.checked(Usage::TRANSFER_DST)?;
        if let Some(handles) = &self.buffer.handles {
            handles.check_write(bytes.clone(), data)?;
        }
        Ok(bytes)
    }

    /// The bytes, if the buffer has them and has `usage`.
    #[inline]
    pub(crate) fn checked(&self, usage: Usage) -> Result<Range<u64>> {
        let Self { buffer, start, end } = *self;
        let Buffer { object, size, usage: own, .. } = buffer;
        ensure!(
            start <= end && end <= *size,
            OutOfRange,
            "bytes {start}..{end} are not within {object}, which has {size} bytes"
        );
        ensure!(
            own.contains(usage),
            MissingUsage,
            "{object} needs {usage:?} usage for this, but has {own:?}; add it to \
             `BufferDescription::usage`"
        );
        Ok(start..end)
    }
}
