//! Colour targets, and how they are blended.

use ash::vk;
use ash::vk::BlendFactor as Factor;

/// How a fragment's output is combined with what its target holds.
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
    /// The output replaces the target.
    pub const REPLACE: Self = Self::new(Factor::ONE, vk::BlendOp::ADD, Factor::ZERO);
    /// The output covers the target by its alpha.
    pub const ALPHA: Self = Self::new(
        Factor::SRC_ALPHA,
        vk::BlendOp::ADD,
        Factor::ONE_MINUS_SRC_ALPHA,
    )
    .alpha(Factor::ONE, vk::BlendOp::ADD, Factor::ONE_MINUS_SRC_ALPHA);
    /// Like [`ALPHA`](Self::ALPHA), for colours that are multiplied by their alpha already.
    pub const PREMULTIPLIED: Self =
        Self::new(Factor::ONE, vk::BlendOp::ADD, Factor::ONE_MINUS_SRC_ALPHA);
    /// The output is added to the target.
    pub const ADD: Self = Self::new(Factor::ONE, vk::BlendOp::ADD, Factor::ONE);
    /// The target is multiplied by the output.
    pub const MULTIPLY: Self = Self::new(Factor::DST_COLOR, vk::BlendOp::ADD, Factor::ZERO);
    /// The output covers the target by a second output, of index 1, in each channel apart.
    pub const DUAL_SOURCE: Self =
        Self::new(Factor::SRC1_COLOR, vk::BlendOp::ADD, Factor::ONE_MINUS_SRC1_COLOR);

    /// `output * source`, `op`, `target * destination`, for colour and alpha alike.
    pub const fn new(
        source: vk::BlendFactor,
        op: vk::BlendOp,
        destination: vk::BlendFactor,
    ) -> Self {
        let equation = Equation::new(source, op, destination);
        Self { color: equation, alpha: equation }
    }

    /// An operation of `VK_EXT_blend_operation_advanced`, such as `OVERLAY_EXT`. It takes no factors,
    /// and has [settings](crate::PipelineBuilder::advanced_blend) of its own.
    pub const fn advanced(op: vk::BlendOp) -> Self {
        Self::new(Factor::ONE, op, Factor::ZERO)
    }

    /// Gives alpha an equation of its own.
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

/// One colour attachment of a pipeline. A bare `vk::Format` converts to one with no blending.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct ColorTarget {
    pub(crate) format: vk::Format,
    pub(crate) blend: Option<Blend>,
    pub(crate) mask: vk::ColorComponentFlags,
    pub(crate) is_written: bool,
}

impl ColorTarget {
    /// A target of `format`, with no blending. With `UNDEFINED` the output is discarded.
    #[inline]
    pub const fn new(format: vk::Format) -> Self {
        Self { format, blend: None, mask: vk::ColorComponentFlags::RGBA, is_written: true }
    }

    /// Blends the output with what the target holds.
    #[inline]
    pub const fn blend(self, blend: Blend) -> Self {
        Self { blend: Some(blend), ..self }
    }

    /// Writes only these components. Those that the shader does not write are left alone anyway.
    #[inline]
    pub const fn write_mask(self, mask: vk::ColorComponentFlags) -> Self {
        Self { mask, ..self }
    }

    /// With `false`, nothing is written to it, whatever its mask (`VK_EXT_color_write_enable`).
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
