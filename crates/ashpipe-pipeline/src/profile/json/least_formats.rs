//! The vertex formats and targets that every device has, from "Required Format Support" in the
//! specification of Vulkan 1.4.360. No version has added to them.

use ash::vk::{Format, FormatFeatureFlags2 as Features};
use foldhash::HashMap;

use crate::profile::FormatFeatures;

#[rustfmt::skip]
const VERTICES: &[Format] = &[
    Format::R8_UNORM, Format::R8_SNORM, Format::R8_UINT, Format::R8_SINT, Format::R8G8_UNORM,
    Format::R8G8_SNORM, Format::R8G8_UINT, Format::R8G8_SINT, Format::R8G8B8A8_UNORM,
    Format::R8G8B8A8_SNORM, Format::R8G8B8A8_UINT, Format::R8G8B8A8_SINT, Format::B8G8R8A8_UNORM,
    Format::A8B8G8R8_UNORM_PACK32, Format::A8B8G8R8_SNORM_PACK32, Format::A8B8G8R8_UINT_PACK32,
    Format::A8B8G8R8_SINT_PACK32, Format::A2B10G10R10_UNORM_PACK32, Format::R16_UNORM,
    Format::R16_SNORM, Format::R16_UINT, Format::R16_SINT, Format::R16_SFLOAT, Format::R16G16_UNORM,
    Format::R16G16_SNORM, Format::R16G16_UINT, Format::R16G16_SINT, Format::R16G16_SFLOAT,
    Format::R16G16B16A16_UNORM, Format::R16G16B16A16_SNORM, Format::R16G16B16A16_UINT,
    Format::R16G16B16A16_SINT, Format::R16G16B16A16_SFLOAT, Format::R32_UINT, Format::R32_SINT,
    Format::R32_SFLOAT, Format::R32G32_UINT, Format::R32G32_SINT, Format::R32G32_SFLOAT,
    Format::R32G32B32_UINT, Format::R32G32B32_SINT, Format::R32G32B32_SFLOAT,
    Format::R32G32B32A32_UINT, Format::R32G32B32A32_SINT, Format::R32G32B32A32_SFLOAT,
];

#[rustfmt::skip]
const BLENDED_TARGETS: &[Format] = &[
    Format::R5G6B5_UNORM_PACK16, Format::A1R5G5B5_UNORM_PACK16, Format::R8_UNORM,
    Format::R8G8_UNORM, Format::R8G8B8A8_UNORM, Format::R8G8B8A8_SRGB, Format::B8G8R8A8_UNORM,
    Format::B8G8R8A8_SRGB, Format::A8B8G8R8_UNORM_PACK32, Format::A8B8G8R8_SRGB_PACK32,
    Format::A2B10G10R10_UNORM_PACK32, Format::R16_SFLOAT, Format::R16G16_SFLOAT,
    Format::R16G16B16A16_SFLOAT,
];

#[rustfmt::skip]
const UNBLENDED_TARGETS: &[Format] = &[
    Format::R8_UINT, Format::R8_SINT, Format::R8G8_UINT, Format::R8G8_SINT, Format::R8G8B8A8_UINT,
    Format::R8G8B8A8_SINT, Format::A8B8G8R8_UINT_PACK32, Format::A8B8G8R8_SINT_PACK32,
    Format::A2B10G10R10_UINT_PACK32, Format::R16_UINT, Format::R16_SINT, Format::R16G16_UINT,
    Format::R16G16_SINT, Format::R16G16B16A16_UINT, Format::R16G16B16A16_SINT, Format::R32_UINT,
    Format::R32_SINT, Format::R32_SFLOAT, Format::R32G32_UINT, Format::R32G32_SINT,
    Format::R32G32_SFLOAT, Format::R32G32B32A32_UINT, Format::R32G32B32A32_SINT,
    Format::R32G32B32A32_SFLOAT,
];

pub(super) fn guaranteed() -> HashMap<Format, FormatFeatures> {
    let mut formats = HashMap::<Format, FormatFeatures>::default();
    for &format in VERTICES {
        formats.entry(format).or_default().buffer = Features::VERTEX_BUFFER;
    }
    for &format in BLENDED_TARGETS {
        formats.entry(format).or_default().image =
            Features::COLOR_ATTACHMENT | Features::COLOR_ATTACHMENT_BLEND;
    }
    for &format in UNBLENDED_TARGETS {
        formats.entry(format).or_default().image = Features::COLOR_ATTACHMENT;
    }
    // A device also has one of two deeper formats and one of two with stencil, but may choose which.
    formats.entry(Format::D16_UNORM).or_default().image = Features::DEPTH_STENCIL_ATTACHMENT;
    formats
}
