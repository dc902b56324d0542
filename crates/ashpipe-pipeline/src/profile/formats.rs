//! What a device can do with each format.

use std::ffi::CStr;

use ash::vk::{self, Format};
use ash::{ext, img, khr, nv};

use super::tables::{NEVER, V1_0, V1_1, V1_3, V1_4};
use super::{Enable, Requirement, Requirements};

/// The features that a device supports for one format, from
/// [`Profile::format_features`](crate::Profile::format_features).
#[doc(alias = "VkFormatProperties3")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FormatFeatures {
    /// The `optimalTilingFeatures`: those of an optimally tiled image.
    #[doc(alias = "optimalTilingFeatures")]
    pub image: vk::FormatFeatureFlags2,
    /// The `bufferFeatures`: those of a buffer.
    #[doc(alias = "bufferFeatures")]
    pub buffer: vk::FormatFeatureFlags2,
}

/// Formats that are numbered in a row, and that a device knows all or none of.
pub(crate) struct FormatGroup {
    first: Format,
    last: Format,
    /// The version that has them in core.
    core: u32,
    /// The extension that makes them known before that.
    extension: Option<&'static CStr>,
}

impl FormatGroup {
    pub(crate) fn formats(&self) -> impl Iterator<Item = Format> + use<> {
        (self.first.as_raw()..=self.last.as_raw()).map(Format::from_raw)
    }

    /// Whether a device that offers `extensions` may be asked about them. `version` is the one in
    /// use, which is the application's where that is below the device's.
    pub(crate) fn may_be_queried(&self, version: u32, extensions: &[&CStr]) -> bool {
        self.core <= version || self.extension.is_some_and(|name| extensions.contains(&name))
    }
}

impl Requirements {
    /// A device may be asked about the formats of an extension that it only offers, but not be
    /// given them.
    pub(crate) fn add_format(&mut self, format: Format) {
        for group in &FORMAT_GROUPS[1..] {
            if !(group.first..=group.last).contains(&format) {
                continue;
            }
            let mut any_of = Vec::from_iter(group.extension.map(Enable::Extension));
            if group.core != NEVER {
                any_of.insert(0, Enable::Version(group.core));
            }
            self.push(Requirement::new(format!("the format {format:?}"), any_of));
        }
    }
}

/// Every format that ash has, starting with those of Vulkan 1.0.
pub(crate) const FORMAT_GROUPS: [FormatGroup; 8] = [
    FormatGroup {
        first: Format::R4G4_UNORM_PACK8,
        last: Format::ASTC_12X12_SRGB_BLOCK,
        core: V1_0,
        extension: None,
    },
    FormatGroup {
        first: Format::G8B8G8R8_422_UNORM,
        last: Format::G16_B16_R16_3PLANE_444_UNORM,
        core: V1_1,
        extension: Some(khr::sampler_ycbcr_conversion::NAME),
    },
    FormatGroup {
        first: Format::G8_B8R8_2PLANE_444_UNORM,
        last: Format::G16_B16R16_2PLANE_444_UNORM,
        core: V1_3,
        // Their extension is not enough without its feature (12272). No pipeline can name them.
        extension: None,
    },
    FormatGroup {
        first: Format::A4R4G4B4_UNORM_PACK16,
        last: Format::A4B4G4R4_UNORM_PACK16,
        core: V1_3,
        extension: Some(ext::_4444_formats::NAME),
    },
    FormatGroup {
        first: Format::ASTC_4X4_SFLOAT_BLOCK,
        last: Format::ASTC_12X12_SFLOAT_BLOCK,
        core: V1_3,
        extension: Some(ext::texture_compression_astc_hdr::NAME),
    },
    FormatGroup {
        first: Format::A1B5G5R5_UNORM_PACK16_KHR,
        last: Format::A8_UNORM_KHR,
        core: V1_4,
        extension: Some(khr::maintenance5::NAME),
    },
    FormatGroup {
        first: Format::PVRTC1_2BPP_UNORM_BLOCK_IMG,
        last: Format::PVRTC2_4BPP_SRGB_BLOCK_IMG,
        core: NEVER,
        extension: Some(img::format_pvrtc::NAME),
    },
    FormatGroup {
        first: Format::R16G16_S10_5_NV,
        last: Format::R16G16_S10_5_NV,
        core: NEVER,
        extension: Some(nv::optical_flow::NAME),
    },
];

#[test]
fn the_groups_hold_the_formats_of_the_registry() {
    use ashpipe_layout::FormatInfo;

    let mut grouped: Vec<_> = FORMAT_GROUPS.iter().flat_map(FormatGroup::formats).collect();
    grouped.sort();
    // An extension numbers its formats from 1,000,000,000 plus 1,000 times its own number.
    let numbers = (0..1_000).chain(1_000_000_000..1_001_000_000);
    let mut known: Vec<_> = numbers.map(Format::from_raw).collect();
    known.retain(|&format| FormatInfo::of(format).is_some());
    assert_eq!(grouped, known);
}

#[test]
fn formats_of_a_later_version_are_queried_only_with_their_extension() {
    let is_queried = |format, version, extensions: &[&CStr]| {
        let group = FORMAT_GROUPS.iter().find(|group| group.formats().any(|own| own == format));
        group.unwrap().may_be_queried(version, extensions)
    };
    assert!(is_queried(Format::R8_UNORM, V1_0, &[]));
    assert!(!is_queried(Format::A4R4G4B4_UNORM_PACK16, V1_1, &[]));
    assert!(is_queried(Format::A4R4G4B4_UNORM_PACK16, V1_1, &[ext::_4444_formats::NAME]));
    assert!(is_queried(Format::A4R4G4B4_UNORM_PACK16, V1_3, &[]));

    let planes = Format::G8_B8R8_2PLANE_444_UNORM;
    assert!(!is_queried(planes, V1_1, &[ext::ycbcr_2plane_444_formats::NAME]));
    assert!(is_queried(planes, V1_3, &[]));
}
