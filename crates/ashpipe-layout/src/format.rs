//! What the Vulkan registry says of each format.

mod table;

use std::fmt;

use ash::vk::{self, ImageAspectFlags as Aspects};
use ashpipe_reflect::{ImageFormat, ScalarType};

const COLOR: Aspects = Aspects::COLOR;
const DEPTH: Aspects = Aspects::DEPTH;
const STENCIL: Aspects = Aspects::STENCIL;
const DEPTH_STENCIL: Aspects = Aspects::from_raw(DEPTH.as_raw() | STENCIL.as_raw());

/// The numeric type that a shader sees for a format. A format and a shader variable must agree on
/// it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NumericType {
    /// Floats, and the normalized, scaled and sRGB formats.
    Float,
    /// Signed integers.
    Signed,
    /// Unsigned integers.
    Unsigned,
}

impl NumericType {
    /// Returns the numeric type of a shader's scalar type, or `None` for one that no format holds,
    /// such as `bool`.
    pub fn of(scalar: ScalarType) -> Option<Self> {
        if scalar.is_float() {
            Some(Self::Float)
        } else if scalar.is_signed() {
            Some(Self::Signed)
        } else if scalar.is_integer() {
            Some(Self::Unsigned)
        } else {
            None
        }
    }
}

impl fmt::Display for NumericType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Float => "float",
            Self::Signed => "signed integer",
            Self::Unsigned => "unsigned integer",
        })
    }
}

/// The properties of a `VkFormat` that are the same on every device, from the Vulkan registry.
///
/// # Examples
///
/// ```
/// use ash::vk;
/// use ashpipe_layout::{FormatInfo, NumericType};
///
/// let info = FormatInfo::of(vk::Format::R16G16_SNORM).unwrap();
/// assert_eq!((info.numeric(), info.components(), info.block_size()), (NumericType::Float, 2, 4));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FormatInfo {
    numeric: NumericType,
    components: u8,
    component_bits: u8,
    block_size: u8,
    block_extent: [u8; 3],
    is_packed: bool,
    aspects: Aspects,
}

/// Keeps each format of the generated table on one line.
const fn row(
    numeric: NumericType,
    components: u8,
    component_bits: u8,
    block_size: u8,
    block_extent: [u8; 3],
    is_packed: bool,
    aspects: Aspects,
) -> FormatInfo {
    FormatInfo { numeric, components, component_bits, block_size, block_extent, is_packed, aspects }
}

impl FormatInfo {
    /// Returns the properties of `format`, or `None` if it is `UNDEFINED` or newer than ashpipe.
    #[inline]
    pub fn of(format: vk::Format) -> Option<Self> {
        table::info(format)
    }

    /// Returns the `VkFormat` that matches a shader's image format, or `None` for `Unknown`.
    pub fn declared(format: ImageFormat) -> Option<vk::Format> {
        table::declared(format.as_raw())
    }

    /// Returns the numeric type of the format's colour aspect, or else of its depth, or else of its
    /// stencil.
    pub fn numeric(self) -> NumericType {
        self.numeric
    }

    /// Returns the number of components. Depth and stencil count as one each.
    pub fn components(self) -> u32 {
        self.components.into()
    }

    /// Returns the bits in the widest component, or 0 if the format is compressed.
    pub fn component_bits(self) -> u32 {
        self.component_bits.into()
    }

    /// Returns the size of a texel block, in bytes.
    pub fn block_size(self) -> u32 {
        self.block_size.into()
    }

    /// Returns the width, height and depth of a texel block. All are 1 unless texels are stored in
    /// groups.
    pub fn block_extent(self) -> [u32; 3] {
        self.block_extent.map(u32::from)
    }

    /// Returns whether the components are bit fields of a word, as in the `_PACK` formats.
    pub fn is_packed(self) -> bool {
        self.is_packed
    }

    /// Returns the alignment, in bytes, that the address of a vertex attribute of this format
    /// needs.
    #[inline]
    pub fn alignment(self) -> u32 {
        // Vulkan aligns a packed format as a whole, and any other by its components.
        let bytes = if self.is_packed() { self.block_size() } else { self.component_bits() / 8 };
        // A compressed format has no component width.
        bytes.max(1)
    }

    /// Returns the aspects of a whole image of this format: colour, or depth, stencil or both.
    pub fn aspects(self) -> Aspects {
        self.aspects
    }
}
