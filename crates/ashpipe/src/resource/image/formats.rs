//! What the formats of images allow.

use ash::vk::{self, FormatFeatureFlags2 as Features, ImageUsageFlags as Usage};
use ashpipe_layout::FormatInfo;

use crate::Result;
use crate::error::misuse;

pub(super) const TRANSFER: Usage =
    Usage::from_raw(Usage::TRANSFER_SRC.as_raw() | Usage::TRANSFER_DST.as_raw());
pub(super) const ATTACHMENT: Usage =
    Usage::from_raw(Usage::COLOR_ATTACHMENT.as_raw() | Usage::DEPTH_STENCIL_ATTACHMENT.as_raw());

/// Each usage, with what a format must support for it.
const USAGES: [(Usage, Features); 8] = [
    (Usage::TRANSFER_SRC, Features::TRANSFER_SRC),
    (Usage::TRANSFER_DST, Features::TRANSFER_DST),
    (Usage::SAMPLED, Features::SAMPLED_IMAGE),
    (Usage::COLOR_ATTACHMENT, Features::COLOR_ATTACHMENT),
    (Usage::DEPTH_STENCIL_ATTACHMENT, Features::DEPTH_STENCIL_ATTACHMENT),
    (Usage::STORAGE, Features::STORAGE_IMAGE),
    // Input attachments have no format feature of their own. Any attachment can be one.
    (Usage::INPUT_ATTACHMENT, Features::COLOR_ATTACHMENT),
    (Usage::INPUT_ATTACHMENT, Features::DEPTH_STENCIL_ATTACHMENT),
];

/// Those of [`USAGES`] that a format with these features allows.
pub(super) fn supported_usage(features: Features) -> Usage {
    let mut supported = Usage::empty();
    for (usage, feature) in USAGES {
        if features.contains(feature) {
            supported |= usage;
        }
    }
    supported
}

/// The facts about a format that ashpipe has images of.
pub(crate) fn image_format(format: vk::Format) -> Result<FormatInfo> {
    match FormatInfo::of(format) {
        // Later formats need extensions, or YCbCr conversion.
        Some(info) if format <= vk::Format::ASTC_12X12_SRGB_BLOCK => Ok(info),
        _ => Err(misuse!(
            UnsupportedFormat,
            "{format:?} is not a format that ashpipe makes images of; use ash for it"
        )),
    }
}

/// Checks that an image of format `own` can be viewed as `other`: that they are of one class.
pub(super) fn check_viewable(own: vk::Format, other: vk::Format) -> Result {
    let own_info = image_format(own)?;
    let other_info = image_format(other)?;
    // Compressed formats come last, in pairs that differ only in how their values are read.
    let first_compressed = vk::Format::BC1_RGB_UNORM_BLOCK;
    let pair = |format: vk::Format| (format.as_raw() - first_compressed.as_raw()).div_euclid(2);
    let is_compatible = if own.max(other) >= first_compressed {
        pair(own) == pair(other)
    } else if (own_info.aspects() | other_info.aspects()) == vk::ImageAspectFlags::COLOR {
        own_info.block_size() == other_info.block_size()
    } else {
        own == other
    };
    if !is_compatible {
        return Err(misuse!(
            InvalidView,
            "an image of {own:?} cannot be viewed as {other:?}: it takes colours of the same \
             size, or blocks of the same compression"
        ));
    }
    Ok(())
}
