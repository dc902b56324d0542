//! The blend operations of `VK_EXT_blend_operation_advanced`.

use std::ops::RangeInclusive;

use ash::ext::blend_operation_advanced::NAME;
use ash::vk::{self, BlendOp, BlendOverlapEXT as Overlap, DynamicState as Dynamic};

use super::Output;
use super::dynamic::Needs::{self, Both};
use crate::profile::{Audit, Enable, Feature, Property, Requirement, Requirements};

pub(super) const DYNAMIC: &[(Dynamic, Needs)] = &[(
    Dynamic::COLOR_BLEND_ADVANCED_EXT,
    Both(Feature::EXTENDED_DYNAMIC_STATE3_COLOR_BLEND_ADVANCED, &[Enable::Extension(NAME)]),
)];

pub(super) const OPERATIONS: RangeInclusive<BlendOp> = BlendOp::ZERO_EXT..=BlendOp::BLUE_EXT;

/// Those that every device with the extension has (01409).
const USUAL_OPERATIONS: RangeInclusive<BlendOp> = BlendOp::MULTIPLY_EXT..=BlendOp::EXCLUSION_EXT;
const HSL_OPERATIONS: RangeInclusive<BlendOp> = BlendOp::HSL_HUE_EXT..=BlendOp::HSL_LUMINOSITY_EXT;

/// How [advanced blend operations](crate::Blend::advanced) read their colours: the fields of
/// `VkPipelineColorBlendAdvancedStateCreateInfoEXT`.
///
/// By default both colours are premultiplied by their alpha, and their coverage is uncorrelated.
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::{AdvancedBlend, Blend, ColorTarget, PipelineBuilder, vk};
///
/// fn overlay(builder: PipelineBuilder, format: vk::Format) -> PipelineBuilder {
///     builder
///         .color_target(ColorTarget::new(format).blend(Blend::advanced(vk::BlendOp::OVERLAY_EXT)))
///         .advanced_blend(AdvancedBlend::new().source_premultiplied(false))
/// }
/// ```
#[doc(alias = "VkPipelineColorBlendAdvancedStateCreateInfoEXT")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct AdvancedBlend {
    pub(crate) is_source_premultiplied: bool,
    pub(crate) is_target_premultiplied: bool,
    pub(crate) overlap: Overlap,
}

impl Default for AdvancedBlend {
    fn default() -> Self {
        Self::new()
    }
}

impl AdvancedBlend {
    /// Creates the default settings: both colours premultiplied, and `UNCORRELATED` overlap.
    pub const fn new() -> Self {
        Self {
            is_source_premultiplied: true,
            is_target_premultiplied: true,
            overlap: Overlap::UNCORRELATED,
        }
    }

    /// Sets `srcPremultiplied`: the shader's output is already multiplied by its alpha. On by
    /// default.
    #[doc(alias = "srcPremultiplied")]
    pub const fn source_premultiplied(self, is_premultiplied: bool) -> Self {
        Self { is_source_premultiplied: is_premultiplied, ..self }
    }

    /// Sets `dstPremultiplied`: the attachment's colour is already multiplied by its alpha. On by
    /// default.
    #[doc(alias = "dstPremultiplied")]
    pub const fn target_premultiplied(self, is_premultiplied: bool) -> Self {
        Self { is_target_premultiplied: is_premultiplied, ..self }
    }

    /// Sets `blendOverlap`: how the source's and the destination's coverage of a pixel are
    /// correlated. The default is `UNCORRELATED`.
    #[doc(alias = "blendOverlap")]
    pub const fn overlap(self, overlap: vk::BlendOverlapEXT) -> Self {
        Self { overlap, ..self }
    }

    pub(super) fn normalize(&mut self, output: &Output) {
        if !output.has_advanced_blend() {
            *self = Self::new();
        }
    }

    pub(super) fn require(&self, output: &Output, needs: &mut Requirements) {
        if !output.has_advanced_blend() {
            return;
        }
        needs.push(Requirement::new("an advanced blend operation", [Enable::Extension(NAME)]));
        let mut need = |name, reason| needs.need_property(Property::Named(name), reason);
        if !self.is_source_premultiplied {
            need("advancedBlendNonPremultipliedSrcColor", "a source that is not premultiplied");
        }
        if !self.is_target_premultiplied {
            need("advancedBlendNonPremultipliedDstColor", "a target that is not premultiplied");
        }
        if self.overlap != Overlap::UNCORRELATED {
            need("advancedBlendCorrelatedOverlap", "a correlated overlap");
        }

        let attachments = output.raw_attachments();
        for attachment in &attachments {
            let op = attachment.color_blend_op;
            if op != attachments[0].color_blend_op {
                need("advancedBlendIndependentBlend", "an advanced blend beside another");
            }
            if OPERATIONS.contains(&op)
                && !USUAL_OPERATIONS.contains(&op)
                && !HSL_OPERATIONS.contains(&op)
            {
                need("advancedBlendAllOperations", "one of the rarer advanced blend operations");
            }
        }
    }

    pub(crate) fn raw(&self) -> Option<vk::PipelineColorBlendAdvancedStateCreateInfoEXT<'static>> {
        if *self == Self::new() {
            return None;
        }
        let info = vk::PipelineColorBlendAdvancedStateCreateInfoEXT::default()
            .src_premultiplied(self.is_source_premultiplied)
            .dst_premultiplied(self.is_target_premultiplied)
            .blend_overlap(self.overlap);
        Some(info)
    }
}

pub(super) fn audit(output: &Output, audit: &mut Audit) {
    if output.has_advanced_blend() {
        let count = output.colors.len() as u64;
        audit.named_limit(count, ("advancedBlendMaxColorAttachments", 1), || {
            format!("a colour target count of {count}, with an advanced blend,")
        });
    }
}
