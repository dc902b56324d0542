//! Buffers seen as texels.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage, FormatFeatureFlags2 as Features};
use ashpipe_layout::{Descriptor, FormatInfo};

use super::Object;
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::{ensure, failed, misuse, unsupported};
use crate::memory::Place;
use crate::{Buffer, BufferRange, Result};

pub(crate) struct TexelView {
    pub(crate) object: Arc<Object>,
    pub(crate) bytes: Range<u64>,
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

        let place = match &buffer.object.place {
            Some(place) if fits(place, needs) => place,
            _ => {
                return Err(unsupported!(
                    UnsupportedFormat,
                    "{} must be limited to {usage:?} usage for this; describe it with that \
                     `.usage(..)`",
                    buffer.object
                ));
            }
        };
        // SAFETY: size and alignment were checked, fewer uses rule out no type of memory, and the
        // alias holds the original.
        unsafe { device.bind_buffer_memory(raw, place.memory, place.offset) }
            .map_err(failed("vkBindBufferMemory"))?;
        Ok(alias)
    }
}

fn fits(place: &Place, needs: vk::MemoryRequirements) -> bool {
    needs.size <= place.size && place.offset.is_multiple_of(needs.alignment)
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

/// A `VkBufferView`: a view of a buffer as texels of one format. Clones share it.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Device, Pipeline, vk};
/// # fn f(device: &Device, shade: &Pipeline) -> ashpipe::Result {
/// let palette = device.buffer_from(&[[255u8; 4]; 16])?.texels(vk::Format::R8G8B8A8_UNORM)?;
/// device.run(|cmd| cmd.compute(shade).bind("palette", &palette).dispatch([1; 3]))
/// # }
/// ```
#[doc(alias = "VkBufferView")]
#[derive(Clone)]
pub struct TexelBuffer(pub(super) Arc<TexelView>);

impl TexelBuffer {
    /// Returns the `VkBufferView`.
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
    /// Creates a view of the whole buffer as texels of `format`.
    ///
    /// # Errors
    ///
    /// It fails as [`BufferRange::texels`] does.
    #[doc(alias = "vkCreateBufferView")]
    pub fn texels(&self, format: vk::Format) -> Result<TexelBuffer> {
        self.range(..).texels(format)
    }
}

impl BufferRange<'_> {
    /// Creates a view of this range as texels of `format`.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::OutOfRange`] if the range is not within its buffer.
    /// - [`ErrorCode::MissingUsage`] if the buffer has neither texel buffer usage.
    /// - [`ErrorCode::UnsupportedFormat`] if the device lacks `format` for that usage.
    /// - [`ErrorCode::WrongSize`] if the range is not one or more whole texels.
    /// - [`ErrorCode::Misaligned`] if it does not start at a multiple of
    ///   `minTexelBufferOffsetAlignment`.
    /// - [`ErrorCode::LimitExceeded`] if it is over `maxTexelBufferElements`.
    ///
    /// It can also fail [as the device can](crate::Device#errors).
    #[doc(alias = "vkCreateBufferView")]
    pub fn texels(&self, format: vk::Format) -> Result<TexelBuffer> {
        let buffer = self.buffer;
        let object = &buffer.object;
        let gpu = &object.gpu;
        let bytes = self.checked(Usage::empty())?;
        let wanted = buffer.usage() & (Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER);
        ensure!(
            !wanted.is_empty(),
            MissingUsage,
            "{object} has no texel buffer usage; add UNIFORM_TEXEL_BUFFER or STORAGE_TEXEL_BUFFER \
             to `BufferDescription::usage`"
        );
        let Some(format_info) = FormatInfo::of(format) else {
            return Err(misuse!(
                UnsupportedFormat,
                "{format:?} is not a format of texels, so {object} cannot be viewed in it"
            ));
        };

        // A buffer has both texel usages by default, but many formats support only one.
        let features = buffer.device.context().profile().format_features(format).buffer;
        let mut usage = wanted;
        if !features.contains(Features::UNIFORM_TEXEL_BUFFER) {
            usage &= !Usage::UNIFORM_TEXEL_BUFFER;
        }
        if !features.contains(Features::STORAGE_TEXEL_BUFFER) {
            usage &= !Usage::STORAGE_TEXEL_BUFFER;
        }
        if usage.is_empty() {
            let device = buffer.device.name();
            return Err(unsupported!(
                UnsupportedFormat,
                "{device} lacks {format:?} for {wanted:?} usage, which {object} has"
            ));
        }
        check_texels(object, &bytes, format, format_info.block_size().into())?;

        let queue = buffer.device.queue();
        let mut alias = None;
        if usage != wanted {
            alias = Some(queue.with_room(|| Alias::new(buffer, usage))?);
        }
        let viewed = match &alias {
            Some(alias) => alias.raw,
            None => buffer.raw(),
        };
        let info = vk::BufferViewCreateInfo::default()
            .buffer(viewed)
            .format(format)
            .offset(bytes.start)
            .range(bytes.end - bytes.start);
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
            bytes,
            descriptor: descriptor.with_format_features(features),
            raw,
            _alias: alias,
        })))
    }
}

/// Checks that a view can show `bytes` of `object` as texels of `format`, of `texel_size` each.
fn check_texels(
    object: &Object,
    bytes: &Range<u64>,
    format: vk::Format,
    texel_size: u64,
) -> Result {
    let limits = object.gpu.limits();
    let size = bytes.end - bytes.start;
    ensure!(
        size > 0 && size.is_multiple_of(texel_size),
        WrongSize,
        "{size} bytes of {object} are not one or more whole texels of {format:?}"
    );
    let alignment = limits.core().min_texel_buffer_offset_alignment;
    ensure!(
        bytes.start.is_multiple_of(alignment),
        Misaligned,
        "offset {} is not a multiple of minTexelBufferOffsetAlignment, {alignment}, so a view of \
         {object} cannot start there",
        bytes.start
    );
    let limit = ("maxTexelBufferElements", limits.core().max_texel_buffer_elements);
    limits
        .check(size / texel_size, limit, |count| format!("a view of {count} texels of {object}"))?;
    Ok(())
}
