//! What images are cleared to.

use ash::vk::{self, ImageAspectFlags as Aspect};
use ashpipe_layout::NumericType;

use crate::Result;
use crate::error::{ensure, misuse};
use crate::resource::ViewInfo;

/// The value that an image is cleared to. Four numbers convert to a colour, and one `f32` to a
/// depth with a stencil value of 0.
///
/// For a format of 64-bit integers, the first two numbers are the halves of red, the low one first.
/// The other two are those of green, or zeros if there is none, unless every bit is set. A format
/// with more than two 64-bit components cannot be cleared.
///
/// # Examples
///
/// ```
/// use ashpipe::Clear;
///
/// assert_eq!(Clear::from([0.0, 0.0, 0.0, 1.0]), Clear::Float([0.0, 0.0, 0.0, 1.0]));
/// assert_eq!(Clear::from(1.0), Clear::DepthStencil(1.0, 0));
/// ```
#[doc(alias = "VkClearValue")]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Clear {
    /// A colour for the formats that shaders see as floats, such as `UNORM` and `SFLOAT`.
    Float([f32; 4]),
    /// A colour for `SINT` formats.
    Signed([i32; 4]),
    /// A colour for `UINT` formats.
    Unsigned([u32; 4]),
    /// A depth from 0 to 1, and a stencil value.
    DepthStencil(f32, u32),
}

impl From<[f32; 4]> for Clear {
    fn from(value: [f32; 4]) -> Self {
        Self::Float(value)
    }
}

impl From<[i32; 4]> for Clear {
    fn from(value: [i32; 4]) -> Self {
        Self::Signed(value)
    }
}

impl From<[u32; 4]> for Clear {
    fn from(value: [u32; 4]) -> Self {
        Self::Unsigned(value)
    }
}

impl From<f32> for Clear {
    fn from(value: f32) -> Self {
        Self::DepthStencil(value, 0)
    }
}

impl Clear {
    /// As Vulkan takes it, if it suits the image's format.
    pub(super) fn raw(self, view: &ViewInfo) -> Result<vk::ClearValue> {
        let value = if view.format.component_bits() == 64 { self.widened(view)? } else { self };
        let is_color = view.aspect == Aspect::COLOR;
        let numeric = view.format.numeric();
        Ok(match value {
            Self::Float(float32) if is_color && numeric == NumericType::Float => {
                vk::ClearValue { color: vk::ClearColorValue { float32 } }
            }
            Self::Signed(int32) if is_color && numeric == NumericType::Signed => {
                vk::ClearValue { color: vk::ClearColorValue { int32 } }
            }
            Self::Unsigned(uint32) if is_color && numeric == NumericType::Unsigned => {
                vk::ClearValue { color: vk::ClearColorValue { uint32 } }
            }
            Self::DepthStencil(depth, stencil) if !is_color && (0.0..=1.0).contains(&depth) => {
                vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil } }
            }
            Self::DepthStencil(..) if !is_color => {
                return Err(misuse!(
                    OutOfRange,
                    "{} has the format {:?}, and cannot be cleared to {self:?}; a depth is from 0 to 1",
                    view.object,
                    view.view_format
                ));
            }
            _ => {
                let wanted = match numeric {
                    _ if !is_color => "one `f32` from 0 to 1, or a `Clear::DepthStencil`",
                    NumericType::Signed => "an `[i32; 4]`",
                    NumericType::Unsigned => "a `[u32; 4]`",
                    _ => "an `[f32; 4]`",
                };
                return Err(misuse!(
                    WrongFormat,
                    "{} has the format {:?}, and cannot be cleared to {self:?}; give it {wanted}",
                    view.object,
                    view.view_format
                ));
            }
        })
    }

    /// Vulkan reads the four numbers of a 64-bit format's value as the halves of two.
    fn widened(self, view: &ViewInfo) -> Result<Self> {
        ensure!(
            view.format.components() <= 2,
            UnsupportedFormat,
            "{} has the format {:?}, and cannot be cleared: a clear value holds only two 64-bit components",
            view.object,
            view.view_format
        );
        let halves = match self {
            Self::Float([red, green, ..]) => {
                return Ok(Self::Float(bytemuck::cast([f64::from(red), f64::from(green)])));
            }
            Self::Signed(halves) => halves.map(i32::cast_unsigned),
            Self::Unsigned(halves) => halves,
            Self::DepthStencil(..) => return Ok(self),
        };
        // Whoever gives more than red's halves means four components, and would get another red.
        ensure!(
            view.format.components() == 2 || halves[2..] == [0; 2] || halves == [u32::MAX; 4],
            InvalidArgument,
            "{} has the format {:?}, and cannot be cleared to {self:?}: give its halves, as [low, high, 0, 0]",
            view.object,
            view.view_format
        );
        Ok(self)
    }
}
