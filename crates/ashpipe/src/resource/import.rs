//! Buffers and images that other code has made.

use std::any::Any;
use std::sync::Arc;

use ash::vk::{self, ImageUsageFlags as Usage, ImageViewType as ViewType};
use ashpipe_pipeline::Feature;

use super::{Handle, Object, Purpose, image_format};
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::ensure;
use crate::track::Past;
use crate::{Buffer, Device, Image, Result};

impl Device {
    /// Wraps a `VkBuffer` that you have created, and that ashpipe will not destroy.
    ///
    /// The host reaches it through copies, which need its transfer usages. Other code's work on it
    /// is ordered by [`acquire_buffer`](crate::Commands::acquire_buffer) and
    /// [`release_buffer`](crate::Commands::release_buffer).
    ///
    /// ashpipe keeps `owner` for as long as it uses the buffer, so dropping that may destroy it;
    /// `()` stands for none. It is dropped while the queue is locked, so it must neither hold nor
    /// call this `Device`: give it a clone of [`raw`](Self::raw).
    ///
    /// # Safety
    ///
    /// `raw` was created on this device from `info`, is not protected, has all its memory, and
    /// lives until `owner` is dropped. No other `Buffer` or `Image` has that memory. While ashpipe
    /// has the buffer, this queue's family owns it, and no other code uses it.
    pub unsafe fn import_buffer(
        &self,
        raw: vk::Buffer,
        info: &vk::BufferCreateInfo<'_>,
        owner: impl Any + Send + Sync,
    ) -> Buffer {
        let handle = Handle::Buffer { raw, size: info.size };
        Buffer::imported(self, Object::new(self.gpu(), handle, None, Some(Arc::new(owner))), info)
    }

    /// Wraps a `VkImage` that you have created and that is in `layout`, as
    /// [`import_buffer`](Self::import_buffer) does a buffer. It is viewed as an array if it has
    /// layers.
    ///
    /// It is an [input attachment](crate::ImageDescription::input_attachment), and can be
    /// [sampled while it is tested](crate::ImageDescription::sampled_while_tested), where its usage
    /// and the device allow that.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::UnsupportedFormat`] if its format belongs to an extension.
    /// - [`ErrorCode::InvalidArgument`] if its tiling is neither `OPTIMAL` nor `LINEAR`.
    ///
    /// It can also fail [as the device can](crate::Device#errors).
    ///
    /// # Safety
    ///
    /// As for [`import_buffer`](Self::import_buffer). The chain of `info` is still valid, and has
    /// no separate usage for stencil.
    pub unsafe fn import_image(
        &self,
        raw: vk::Image,
        info: &vk::ImageCreateInfo<'_>,
        layout: vk::ImageLayout,
        owner: impl Any + Send + Sync,
    ) -> Result<Image> {
        let format = image_format(info.format)?;
        ensure!(
            matches!(info.tiling, vk::ImageTiling::OPTIMAL | vk::ImageTiling::LINEAR),
            InvalidArgument,
            "an image with {:?} tiling cannot be imported; copy it to another with ash",
            info.tiling
        );
        let purpose = Purpose {
            is_input: info.usage.contains(Usage::INPUT_ATTACHMENT)
                && info.usage.intersects(Usage::COLOR_ATTACHMENT | Usage::DEPTH_STENCIL_ATTACHMENT)
                && self.has(Feature::DYNAMIC_RENDERING_LOCAL_READ),
            is_sampled_while_tested: info
                .usage
                .contains(Usage::SAMPLED | Usage::DEPTH_STENCIL_ATTACHMENT),
            // SAFETY: the caller's promise.
            view_formats: unsafe { listed_formats(info) },
        };
        let view_type = match (info.image_type, info.array_layers) {
            (vk::ImageType::TYPE_1D, 1) => ViewType::TYPE_1D,
            (vk::ImageType::TYPE_1D, _) => ViewType::TYPE_1D_ARRAY,
            (vk::ImageType::TYPE_2D, 1) => ViewType::TYPE_2D,
            (vk::ImageType::TYPE_2D, _) => ViewType::TYPE_2D_ARRAY,
            _ => ViewType::TYPE_3D,
        };
        // The copy borrows nothing.
        let image_info = vk::ImageCreateInfo::default()
            .flags(info.flags)
            .image_type(info.image_type)
            .format(info.format)
            .extent(info.extent)
            .mip_levels(info.mip_levels)
            .array_layers(info.array_layers)
            .samples(info.samples)
            .tiling(info.tiling)
            .usage(info.usage);

        let handle = Handle::image(raw, info, format.aspects());
        let mut object = Object::new(self.gpu(), handle, None, Some(Arc::new(owner)));
        object
            .uses
            .get_mut()
            .history
            .set(0..handle.cell_count(), Past { layout, ..Past::default() });
        Image::whole(self, Arc::new(object), raw, image_info, purpose, view_type)
    }
}

/// The formats that the chain of `info` limits views to, if it does.
///
/// # Safety
///
/// The chain is valid.
unsafe fn listed_formats(info: &vk::ImageCreateInfo) -> Option<Arc<[vk::Format]>> {
    let mut next = info.p_next.cast::<vk::BaseInStructure>();
    // SAFETY: the caller's promise, and each struct is of the type that it states.
    unsafe {
        while let Some(link) = next.as_ref() {
            if link.s_type == vk::StructureType::IMAGE_FORMAT_LIST_CREATE_INFO {
                let list = &*next.cast::<vk::ImageFormatListCreateInfo>();
                let count = list.view_format_count as usize;
                if count > 0 {
                    return Some(std::slice::from_raw_parts(list.p_view_formats, count).into());
                }
            }
            next = link.p_next;
        }
    }
    None
}
