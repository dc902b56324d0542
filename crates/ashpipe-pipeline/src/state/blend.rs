//! Colour targets, and how they are blended.

use ash::vk;
use ash::vk::BlendFactor as Factor;

/// The blend factors and operations that combine a fragment's output (the source) with a colour
/// attachment (the destination).
///
/// Give one to [`ColorTarget::blend`]. The constants cover the usual cases.
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::Blend;
/// use ashpipe_pipeline::vk::{BlendFactor, BlendOp};
///
/// let over = Blend::new(BlendFactor::SRC_ALPHA, BlendOp::ADD, BlendFactor::ONE_MINUS_SRC_ALPHA)
///     .alpha(BlendFactor::ONE, BlendOp::ADD, BlendFactor::ONE_MINUS_SRC_ALPHA);
/// assert_eq!(over, Blend::ALPHA);
/// ```
#[doc(alias = "VkColorBlendEquationEXT")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Blend {
    pub(crate) color: Equation,
    pub(crate) alpha: Equation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Equation {
    pub(crate) source: Factor,
    pub(crate) op: vk::BlendOp,
    pub(crate) target: Factor,
}

impl Equation {
    const fn new(source: Factor, op: vk::BlendOp, target: Factor) -> Self {
        match op {
            // These ignore their factors.
            vk::BlendOp::MIN | vk::BlendOp::MAX => {
                Self { source: Factor::ONE, op, target: Factor::ONE }
            }
            // So do the advanced ones.
            _ if op.as_raw() > vk::BlendOp::MAX.as_raw() => {
                Self { source: Factor::ONE, op, target: Factor::ZERO }
            }
            _ => Self { source, op, target },
        }
    }
}

impl Blend {
    /// The source replaces the destination: `src`.
    pub const REPLACE: Self = Self::new(Factor::ONE, vk::BlendOp::ADD, Factor::ZERO);
    /// The source covers the destination by its alpha: `src * src.a + dst * (1 - src.a)` for
    /// colour, and `src.a + dst.a * (1 - src.a)` for alpha.
    pub const ALPHA: Self = Self::new(
        Factor::SRC_ALPHA,
        vk::BlendOp::ADD,
        Factor::ONE_MINUS_SRC_ALPHA,
    )
    .alpha(Factor::ONE, vk::BlendOp::ADD, Factor::ONE_MINUS_SRC_ALPHA);
    /// A source that is already multiplied by its alpha covers the destination:
    /// `src + dst * (1 - src.a)`.
    pub const PREMULTIPLIED: Self =
        Self::new(Factor::ONE, vk::BlendOp::ADD, Factor::ONE_MINUS_SRC_ALPHA);
    /// The source is added to the destination: `src + dst`.
    pub const ADD: Self = Self::new(Factor::ONE, vk::BlendOp::ADD, Factor::ONE);
    /// The destination is multiplied by the source: `src * dst`.
    pub const MULTIPLY: Self = Self::new(Factor::DST_COLOR, vk::BlendOp::ADD, Factor::ZERO);
    /// The source covers the destination by a second output, of index 1, in each component
    /// separately: `src * src1 + dst * (1 - src1)`.
    pub const DUAL_SOURCE: Self =
        Self::new(Factor::SRC1_COLOR, vk::BlendOp::ADD, Factor::ONE_MINUS_SRC1_COLOR);

    /// Creates a blend from `srcColorBlendFactor`, `colorBlendOp` and `dstColorBlendFactor`. Alpha
    /// has the same equation, unless [`alpha`](Self::alpha) gives it another.
    #[doc(alias = "srcColorBlendFactor")]
    #[doc(alias = "colorBlendOp")]
    #[doc(alias = "dstColorBlendFactor")]
    pub const fn new(
        source: vk::BlendFactor,
        op: vk::BlendOp,
        destination: vk::BlendFactor,
    ) -> Self {
        let equation = Equation::new(source, op, destination);
        Self { color: equation, alpha: equation }
    }

    /// Creates a blend from an operation of `VK_EXT_blend_operation_advanced`, such as
    /// `OVERLAY_EXT`.
    ///
    /// It takes no factors, and has [settings](crate::PipelineBuilder::advanced_blend) of its own.
    #[doc(alias = "VK_EXT_blend_operation_advanced")]
    pub const fn advanced(op: vk::BlendOp) -> Self {
        Self::new(Factor::ONE, op, Factor::ZERO)
    }

    /// Sets `srcAlphaBlendFactor`, `alphaBlendOp` and `dstAlphaBlendFactor`. By default they are
    /// the same as for colour.
    #[doc(alias = "srcAlphaBlendFactor")]
    #[doc(alias = "alphaBlendOp")]
    #[doc(alias = "dstAlphaBlendFactor")]
    pub const fn alpha(
        self,
        source: vk::BlendFactor,
        op: vk::BlendOp,
        destination: vk::BlendFactor,
    ) -> Self {
        Self { alpha: Equation::new(source, op, destination), ..self }
    }

    /// Vulkan numbers related factors in a row.
    fn has(&self, factors: std::ops::RangeInclusive<Factor>) -> bool {
        let Self { color, alpha } = self;
        [color.source, color.target, alpha.source, alpha.target]
            .iter()
            .any(|own| factors.contains(own))
    }

    pub(super) fn uses_constants(&self) -> bool {
        self.has(Factor::CONSTANT_COLOR..=Factor::ONE_MINUS_CONSTANT_ALPHA)
    }

    /// Whether colour is scaled by the constant's alpha.
    pub(super) fn uses_constant_alpha_for_color(&self) -> bool {
        let factors = Factor::CONSTANT_ALPHA..=Factor::ONE_MINUS_CONSTANT_ALPHA;
        factors.contains(&self.color.source) || factors.contains(&self.color.target)
    }

    pub(super) fn is_dual_source(&self) -> bool {
        self.has(Factor::SRC1_COLOR..=Factor::ONE_MINUS_SRC1_ALPHA)
    }

    pub(super) fn uses_source_alpha(&self) -> bool {
        self.has(Factor::SRC_ALPHA..=Factor::ONE_MINUS_SRC_ALPHA)
            || self.has(Factor::SRC_ALPHA_SATURATE..=Factor::SRC_ALPHA_SATURATE)
    }

    pub(crate) fn is_advanced(&self) -> bool {
        self.color.op.max(self.alpha.op) > vk::BlendOp::MAX
    }
}

/// The format and blend state of one colour attachment of a pipeline.
///
/// A bare `vk::Format` converts to one with no blending.
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::vk::{ColorComponentFlags as Components, Format};
/// use ashpipe_pipeline::{Blend, ColorTarget, PipelineBuilder};
///
/// fn accumulate_light(builder: PipelineBuilder) -> PipelineBuilder {
///     let target = ColorTarget::new(Format::R16G16B16A16_SFLOAT)
///         .blend(Blend::ADD)
///         .write_mask(Components::R | Components::G | Components::B);
///     builder.color_target(target)
/// }
/// ```
#[doc(alias = "VkPipelineColorBlendAttachmentState")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct ColorTarget {
    pub(crate) format: vk::Format,
    pub(crate) blend: Option<Blend>,
    pub(crate) mask: vk::ColorComponentFlags,
    pub(crate) is_written: bool,
}

impl ColorTarget {
    /// Creates a colour target of `format`, with no blending. With `UNDEFINED`, the output at its
    /// location is discarded.
    #[inline]
    pub const fn new(format: vk::Format) -> Self {
        Self { format, blend: None, mask: vk::ColorComponentFlags::RGBA, is_written: true }
    }

    /// Turns on `blendEnable`, and sets the blend factors and operations. Off by default.
    #[doc(alias = "blendEnable")]
    #[inline]
    pub const fn blend(self, blend: Blend) -> Self {
        Self { blend: Some(blend), ..self }
    }

    /// Sets `colorWriteMask`: only these components are written. The default is `RGBA`.
    ///
    /// Components that the shader does not write are left alone in any case.
    #[doc(alias = "colorWriteMask")]
    #[inline]
    pub const fn write_mask(self, mask: vk::ColorComponentFlags) -> Self {
        Self { mask, ..self }
    }

    /// Sets this attachment's element of `pColorWriteEnables`. On by default.
    ///
    /// With `false`, nothing is written to it, whatever its mask. That needs
    /// `VK_EXT_color_write_enable`.
    #[doc(alias = "pColorWriteEnables")]
    #[inline]
    pub const fn write_enable(self, is_written: bool) -> Self {
        Self { is_written, ..self }
    }

    /// Whether it only holds the place of a location that has no target.
    pub(super) fn is_gap(&self) -> bool {
        self.format == vk::Format::UNDEFINED
    }

    pub(super) fn raw(&self) -> vk::PipelineColorBlendAttachmentState {
        let Blend { color, alpha } = self.blend.unwrap_or(Blend::REPLACE);
        vk::PipelineColorBlendAttachmentState {
            blend_enable: self.blend.is_some().into(),
            src_color_blend_factor: color.source,
            dst_color_blend_factor: color.target,
            color_blend_op: color.op,
            src_alpha_blend_factor: alpha.source,
            dst_alpha_blend_factor: alpha.target,
            alpha_blend_op: alpha.op,
            color_write_mask: self.mask,
        }
    }
}

impl From<vk::Format> for ColorTarget {
    #[inline]
    fn from(format: vk::Format) -> Self {
        Self::new(format)
    }
}
