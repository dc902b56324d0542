//! Whether an image or a sampler suits what a shader does with it.

use ash::vk;
use ash::vk::{FormatFeatureFlags2 as Features, ImageViewType as View};
use ashpipe_reflect::{Access, DescriptorKind as Kind, Dimension, ImageType};

use super::refusal::Cause;
use super::slot::{Demand, Slot};
use super::texels::Texels;
use crate::{BindError, SamplerDescription};

/// An image view, with the facts that it is checked by.
#[derive(Clone, Copy, Debug)]
pub(super) struct Image {
    pub(super) view: vk::ImageView,
    pub(super) layout: vk::ImageLayout,
    usage: vk::ImageUsageFlags,
    view_type: View,
    aspects: vk::ImageAspectFlags,
    levels: u32,
    is_multisampled: bool,
    pub(super) texels: Texels,
}

/// The facts that a sampler is checked by.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sampling {
    compares: bool,
    is_unnormalized: bool,
    is_linear: bool,
    reduces: bool,
}

impl From<&vk::SamplerCreateInfo<'_>> for Sampling {
    fn from(info: &vk::SamplerCreateInfo) -> Self {
        Self {
            compares: info.compare_enable != vk::FALSE,
            is_unnormalized: info.unnormalized_coordinates != vk::FALSE,
            is_linear: info.mag_filter == vk::Filter::LINEAR
                || info.min_filter == vk::Filter::LINEAR
                || info.mipmap_mode == vk::SamplerMipmapMode::LINEAR,
            reduces: false,
        }
    }
}

impl From<&SamplerDescription> for Sampling {
    fn from(description: &SamplerDescription) -> Self {
        Self { reduces: description.reduces(), ..Self::from(&description.raw()) }
    }
}

impl Sampling {
    /// Why it does not suit a shader that does `access` with it.
    pub(super) fn problem(self, access: Access) -> Option<&'static str> {
        if access.contains(Access::COMPARE) && !self.compares {
            Some("does not compare, although the shader compares depth with it")
        } else if access.contains(Access::SAMPLE) && self.compares {
            Some("compares, although the shader samples without a depth comparison")
        } else if access.contains(Access::NEEDS_NORMALIZED_COORDINATES) && self.is_unnormalized {
            Some(
                "has unnormalized coordinates, although the shader's sampling needs normalized ones",
            )
        } else {
            None
        }
    }

    /// Why it cannot be used on `image`. Unless `is_sampled`, the shader only fetches or queries.
    pub(super) fn problem_with(self, image: &Image, is_sampled: bool) -> Option<String> {
        let Texels { format, features } = image.texels;
        let (filter, needed) = if self.reduces {
            ("minimum or maximum", Features::SAMPLED_IMAGE_FILTER_MINMAX)
        } else {
            ("linear", Features::SAMPLED_IMAGE_FILTER_LINEAR)
        };
        // Vulkan asks for the feature only of a sampler that does not compare.
        if self.is_linear && !self.compares && !features.contains(needed) {
            return Some(format!(
                "is sampled with a {filter} filter, which the device lacks for {format:?}"
            ));
        }

        // Unnormalized coordinates can address only a plain 1D or 2D view of one mip level.
        if self.is_unnormalized && is_sampled {
            let Image { view_type, levels, .. } = *image;
            if !matches!(view_type, View::TYPE_1D | View::TYPE_2D) {
                return Some(format!(
                    "is sampled with unnormalized coordinates, but is {view_type:?}"
                ));
            }
            if levels > 1 {
                return Some(format!(
                    "is sampled with unnormalized coordinates, but has {levels} mip levels"
                ));
            }
        }
        None
    }
}

/// Why a sampler does not suit a shader that does `access` with it.
pub(crate) fn sampler_problem(
    info: &vk::SamplerCreateInfo,
    access: Access,
) -> Option<&'static str> {
    Sampling::from(info).problem(access)
}

impl Image {
    pub(super) fn new(
        view: vk::ImageView,
        image_info: &vk::ImageCreateInfo,
        view_info: &vk::ImageViewCreateInfo,
        layout: vk::ImageLayout,
    ) -> Self {
        let range = view_info.subresource_range;
        // The count may be `REMAINING_MIP_LEVELS`.
        let remaining = image_info.mip_levels.saturating_sub(range.base_mip_level);
        Self {
            view,
            layout,
            usage: image_info.usage,
            view_type: view_info.view_type,
            aspects: range.aspect_mask,
            levels: range.level_count.min(remaining),
            is_multisampled: image_info.samples != vk::SampleCountFlags::TYPE_1,
            texels: Texels::new(view_info.format),
        }
    }

    /// Checks that it has the usage to be descriptor `element` of `slot`.
    pub(super) fn check_usage(&self, slot: &Slot, element: u32) -> Result<(), BindError> {
        let needed = match slot.kind {
            Kind::StorageImage => vk::ImageUsageFlags::STORAGE,
            Kind::InputAttachment => vk::ImageUsageFlags::INPUT_ATTACHMENT,
            _ => vk::ImageUsageFlags::SAMPLED,
        };
        let given = self.usage;
        if given.contains(needed) {
            return Ok(());
        }
        let problem = format!("needs {needed:?} usage, but is given something with {given:?}");
        Err(slot.unsuited(element, Cause::ImageUsage { needed, given }, problem))
    }

    /// Why, usage aside, it cannot be a descriptor of `kind` for shaders that ask `demand` of it.
    pub(super) fn problem(&self, kind: Kind, demand: Demand) -> Option<String> {
        if kind == Kind::StorageImage && self.layout != vk::ImageLayout::GENERAL {
            return Some(format!("needs the GENERAL layout, but is given {:?}", self.layout));
        }

        // A descriptor may view the depth or the stencil of an image, but not both.
        let aspects = self.aspects;
        if aspects.as_raw().count_ones() > 1 {
            return Some(format!("needs a view of one aspect, but is given one of {aspects:?}"));
        }
        if demand.access.contains(Access::COMPARE) && aspects != vk::ImageAspectFlags::DEPTH {
            return Some(format!("is compared as depth, but is given {:?}", self.texels.format));
        }

        // Variables that alias a binding are there to view different images, so one that suits is
        // enough. The message names the first.
        if let Some(declared) = demand.images.first()
            && !demand.images.iter().any(|declared| self.has_shape_of(declared))
        {
            let samples = if self.is_multisampled { "multisampled" } else { "single-sampled" };
            let view_type = self.view_type;
            return Some(format!(
                "is image{declared}, but is given a {samples} view of {view_type:?}"
            ));
        }
        self.texels.problem(kind, Some(aspects), demand)
    }

    /// Whether its view type and its samples are those that a shader has `declared`.
    fn has_shape_of(&self, declared: &ImageType) -> bool {
        if let Some(wanted) = view_type(declared)
            && wanted != self.view_type
        {
            return false;
        }
        declared.is_multisampled() == self.is_multisampled
    }
}

/// The view type that `declared` needs. `None` if it leaves that open, as an input attachment does.
fn view_type(declared: &ImageType) -> Option<View> {
    Some(match (declared.dimension(), declared.is_arrayed()) {
        (Dimension::D1, false) => View::TYPE_1D,
        (Dimension::D1, true) => View::TYPE_1D_ARRAY,
        (Dimension::D2, false) => View::TYPE_2D,
        (Dimension::D2, true) => View::TYPE_2D_ARRAY,
        (Dimension::D3, _) => View::TYPE_3D,
        (Dimension::Cube, false) => View::CUBE,
        (Dimension::Cube, true) => View::CUBE_ARRAY,
        _ => return None,
    })
}
