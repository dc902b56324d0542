//! Buffers seen as texels.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage, FormatFeatureFlags2 as Features};
use ashpipe_layout::{Descriptor, FormatInfo};
use gpu_allocator::vulkan::Allocation;

use super::Object;
use crate::error::{ensure, failed};
use crate::{Buffer, BufferRange, Error, Result};

pub(crate) struct TexelView {
    pub(crate) object: Arc<Object>,
    pub(super) descriptor: Descriptor,
    raw: vk::BufferView,
    /// What the view is of, unless that is the buffer itself.
    _alias: Option<Alias>,
}

/// A second buffer on the memory of another, with fewer uses. A view's format must support every
/// texel usage that its buffer has, and only `maintenance5` has another way around that.
struct Alias {
    raw: vk::Buffer,
    original: Arc<Object>,
}

impl Alias {
    fn new(buffer: &Buffer, usage: Usage) -> Result<Self> {
        let device = buffer.device.raw();
        let info = vk::BufferCreateInfo::default().size(buffer.size()).usage(usage);
        // SAFETY: the original has this size and this usage, among others.
        let raw = unsafe { device.create_buffer(&info, None) }.map_err(failed("vkCreateBuffer"))?;
        let alias = Self { raw, original: buffer.object.clone() };
        // SAFETY: the buffer has just been made.
        let needs = unsafe { device.get_buffer_memory_requirements(raw) };

        let history = buffer.object.history.lock();
        let fits = |allocation: &&Allocation| {
            needs.size <= allocation.size() && allocation.offset().is_multiple_of(needs.alignment)
        };
        let Some(allocation) = history.allocation.as_ref().filter(fits) else {
            let object = &buffer.object;
            return Err(Error::Unsupported(format!(
                "{object} must be limited to {usage:?} usage for this"
            )));
        };
        // SAFETY: size and alignment were checked, fewer uses rule out no type of memory, and the
        // alias holds the original.
        unsafe { device.bind_buffer_memory(raw, allocation.memory(), allocation.offset()) }
            .map_err(failed("vkBindBufferMemory"))?;
        Ok(alias)
    }
}

impl Drop for Alias {
    fn drop(&mut self) {
        // SAFETY: only its view uses it, and that is gone.
        unsafe { self.original.gpu.raw().destroy_buffer(self.raw, None) };
    }
}

impl Drop for TexelView {
    fn drop(&mut self) {
        // SAFETY: sets and submissions hold this view for as long as they use it.
        unsafe { self.object.gpu.raw().destroy_buffer_view(self.raw, None) };
    }
}

/// A view of a buffer as texels of one format. Clones share it.
#[derive(Clone)]
pub struct TexelBuffer(pub(super) Arc<TexelView>);

impl TexelBuffer {
    /// The Vulkan handle.
    pub fn raw(&self) -> vk::BufferView {
        self.0.raw
    }
}

impl std::fmt::Debug for TexelBuffer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("TexelBuffer").field(&self.raw()).finish()
    }
}

impl Buffer {
    /// Views the whole buffer as texels of `format`.
    pub fn texels(&self, format: vk::Format) -> Result<TexelBuffer> {
        self.range(..).texels(format)
    }
}

impl BufferRange<'_> {
    /// Views these bytes as texels of `format`.
    pub fn texels(&self, format: vk::Format) -> Result<TexelBuffer> {
        let (buffer, bytes) = (self.buffer, self.checked(Usage::empty())?);
        let (gpu, object, size) = (&buffer.object.gpu, &buffer.object, bytes.end - bytes.start);
        let wanted = buffer.usage() & (Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER);
        ensure!(!wanted.is_empty(), "{object} has no texel buffer usage");
        let info = FormatInfo::of(format)
            .ok_or_else(|| Error::Usage(format!("{format:?} is not a format of texels")))?;
        let features = gpu.format_features(format).1;
        let mut usage = wanted;
        if !features.contains(Features::UNIFORM_TEXEL_BUFFER) {
            usage &= !Usage::UNIFORM_TEXEL_BUFFER;
        }
        if !features.contains(Features::STORAGE_TEXEL_BUFFER) {
            usage &= !Usage::STORAGE_TEXEL_BUFFER;
        }
        if usage.is_empty() {
            let device = buffer.device.name();
            return Err(Error::Unsupported(format!(
                "{device} lacks {format:?} for {wanted:?} usage, which {object} has"
            )));
        }

        let (texel, core) = (u64::from(info.block_size()), gpu.limits().core());
        let alignment = core.min_texel_buffer_offset_alignment;
        ensure!(
            size > 0 && size.is_multiple_of(texel),
            "{size} bytes are not one or more whole texels of {format:?}"
        );
        ensure!(
            bytes.start.is_multiple_of(alignment),
            "offset {} is not a multiple of minTexelBufferOffsetAlignment, {alignment}",
            bytes.start
        );
        gpu.limits().check(
            size / texel,
            ("maxTexelBufferElements", core.max_texel_buffer_elements),
            |count| format!("a view of {count} texels"),
        )?;

        let queue = buffer.device.queue();
        let alias = match usage == wanted {
            true => None,
            false => Some(queue.with_room(|| Alias::new(buffer, usage))?),
        };
        let info = vk::BufferViewCreateInfo::default()
            .buffer(alias.as_ref().map_or(buffer.raw(), |alias| alias.raw))
            .format(format)
            .offset(bytes.start)
            .range(size);
        let raw = queue.with_room(|| {
            // SAFETY: the info was just checked, and the view holds the buffer.
            unsafe { gpu.raw().create_buffer_view(&info, None) }
                .map_err(failed("vkCreateBufferView"))
        })?;
        let buffer_info = vk::BufferCreateInfo::default().usage(buffer.usage());
        // SAFETY: the view is held with its descriptor. The features rule out what an alias lacks.
        let descriptor = unsafe { Descriptor::texel_buffer(raw, &buffer_info, &info) };
        Ok(TexelBuffer(Arc::new(TexelView {
            object: object.clone(),
            descriptor: descriptor.with_format_features(features),
            raw,
            _alias: alias,
        })))
    }
}
