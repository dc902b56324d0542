//! Buffers seen as texels.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage, FormatFeatureFlags2 as Features};
use ashpipe_layout::{Descriptor, FormatInfo};

use super::Object;
use crate::error::{ensure, failed};
use crate::{Buffer, BufferRange, Error, Result};

pub(crate) struct TexelView {
    pub(crate) object: Arc<Object>,
    pub(super) descriptor: Descriptor,
    raw: vk::BufferView,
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
        let uses = [
            (Usage::UNIFORM_TEXEL_BUFFER, Features::UNIFORM_TEXEL_BUFFER),
            (Usage::STORAGE_TEXEL_BUFFER, Features::STORAGE_TEXEL_BUFFER),
        ];
        ensure!(
            uses.iter().any(|&(usage, _)| buffer.usage().contains(usage)),
            "{object} has no texel buffer usage"
        );
        let info = FormatInfo::of(format)
            .ok_or_else(|| Error::Usage(format!("{format:?} is not a format of texels")))?;
        let features = gpu.format_features(format).1;
        // A view must support every texel usage that its buffer has.
        if let Some((usage, _)) = uses
            .into_iter()
            .find(|&(usage, feature)| buffer.usage().contains(usage) && !features.contains(feature))
        {
            let device = buffer.device.name();
            return Err(Error::Unsupported(format!(
                "{device} lacks {format:?} for {usage:?} usage, which {object} has"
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

        let info = vk::BufferViewCreateInfo::default()
            .buffer(buffer.raw())
            .format(format)
            .offset(bytes.start)
            .range(size);
        // SAFETY: the info was just checked, and the view holds the buffer.
        let (raw, descriptor) = unsafe {
            let raw =
                gpu.raw().create_buffer_view(&info, None).map_err(failed("vkCreateBufferView"))?;
            (
                raw,
                Descriptor::texel_buffer(
                    raw,
                    &vk::BufferCreateInfo::default().usage(buffer.usage()),
                    &info,
                ),
            )
        };
        Ok(TexelBuffer(Arc::new(TexelView {
            object: object.clone(),
            descriptor: descriptor.with_format_features(features),
            raw,
        })))
    }
}
