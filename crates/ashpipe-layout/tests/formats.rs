//! The format table, against facts from the specification's Formats chapter.

use ash::vk::{Format, ImageAspectFlags as Aspects};
use ashpipe_layout::{FormatInfo, NumericType};
use ashpipe_reflect::{ImageFormat, ScalarType};

fn info(format: Format) -> FormatInfo {
    FormatInfo::of(format).unwrap_or_else(|| panic!("{format:?} is not in the table"))
}

#[test]
fn every_core_format_is_known_and_no_made_up_one() {
    for raw in 1..=Format::ASTC_12X12_SRGB_BLOCK.as_raw() {
        assert!(info(Format::from_raw(raw)).block_size() > 0);
    }
    assert_eq!(FormatInfo::of(Format::UNDEFINED), None);
    assert_eq!(FormatInfo::of(Format::from_raw(-1)), None);
}

#[test]
fn only_integer_formats_are_integers_to_a_shader() {
    for format in [Format::R8_UNORM, Format::R8_SSCALED, Format::R8_SRGB, Format::R64_SFLOAT] {
        assert_eq!(info(format).numeric(), NumericType::Float, "{format:?}");
    }
    assert_eq!(info(Format::R16G16_SINT).numeric(), NumericType::Signed);
    assert_eq!(info(Format::R32_UINT).numeric(), NumericType::Unsigned);
}

#[test]
fn scalars_have_a_numeric_type_unless_no_format_holds_them() {
    assert_eq!(NumericType::of(ScalarType::F16), Some(NumericType::Float));
    assert_eq!(NumericType::of(ScalarType::I64), Some(NumericType::Signed));
    assert_eq!(NumericType::of(ScalarType::U8), Some(NumericType::Unsigned));
    assert_eq!(NumericType::of(ScalarType::Bool), None);
}

#[test]
fn a_packed_format_reports_its_widest_component() {
    let packed = info(Format::A2B10G10R10_UNORM_PACK32);
    assert_eq!((packed.components(), packed.component_bits(), packed.block_size()), (4, 10, 4));
    assert!(packed.is_packed() && !info(Format::R8G8B8A8_UNORM).is_packed());
}

#[test]
fn depth_comes_before_stencil() {
    let summary = |format| (info(format).aspects(), info(format).numeric());
    let both = Aspects::DEPTH | Aspects::STENCIL;
    assert_eq!(summary(Format::D24_UNORM_S8_UINT), (both, NumericType::Float));
    assert_eq!(summary(Format::D32_SFLOAT), (Aspects::DEPTH, NumericType::Float));
    assert_eq!(summary(Format::S8_UINT), (Aspects::STENCIL, NumericType::Unsigned));
}

#[test]
fn blocks_can_hold_several_texels() {
    let block = |format| (info(format).block_extent(), info(format).block_size());
    assert_eq!(block(Format::ASTC_10X6_SRGB_BLOCK), ([10, 6, 1], 16));
    assert_eq!(block(Format::G8B8G8R8_422_UNORM), ([2, 1, 1], 4));
    assert_eq!(block(Format::R32G32B32_SFLOAT), ([1, 1, 1], 12));
    assert_eq!(info(Format::G8B8G8R8_422_UNORM).components(), 3);
    assert_eq!(info(Format::EAC_R11_UNORM_BLOCK).component_bits(), 0);
}

#[test]
fn every_image_format_but_unknown_has_a_vulkan_format() {
    assert_eq!(FormatInfo::declared(ImageFormat::RGBA8), Some(Format::R8G8B8A8_UNORM));
    assert_eq!(FormatInfo::declared(ImageFormat::R64UI), Some(Format::R64_UINT));
    let declared = |raw| FormatInfo::declared(ImageFormat::from_raw(raw));
    assert_eq!(declared(0), None);
    assert!((1..=41).all(|raw| declared(raw).is_some()));
}
