//! Whether an image, a texel buffer or a sampler suits what a shader does with it.

use ash::vk;
use ash::vk::{FormatFeatureFlags2 as Features, ImageViewType as View};
use ashpipe_reflect::{Access, DescriptorKind as Kind, Dimension, ImageType};

use super::descriptor::lacking_usage;
use super::table::Demand;
use crate::{FormatInfo, NumericType};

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

#[derive(Clone, Copy, Debug)]
pub(super) struct Texels {
    format: vk::Format,
    pub(super) features: Features,
}

impl Texels {
    /// Until it is told otherwise, a format is taken to support everything.
    pub(super) fn new(format: vk::Format) -> Self {
        Self { format, features: Features::from_raw(u64::MAX) }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sampling {
    compares: bool,
    is_unnormalized: bool,
    is_linear: bool,
}

impl From<&vk::SamplerCreateInfo<'_>> for Sampling {
    fn from(info: &vk::SamplerCreateInfo) -> Self {
        Self {
            compares: info.compare_enable != 0,
            is_unnormalized: info.unnormalized_coordinates != 0,
            is_linear: [info.mag_filter, info.min_filter].contains(&vk::Filter::LINEAR)
                || info.mipmap_mode == vk::SamplerMipmapMode::LINEAR,
        }
    }
}

impl Sampling {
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

    /// Why it cannot be used on `image`, which the shader may only fetch from.
    pub(super) fn problem_with(self, image: &Image, is_sampled: bool) -> Option<String> {
        let Texels { format, features } = image.texels;
        let can_filter = features.contains(Features::SAMPLED_IMAGE_FILTER_LINEAR);
        if self.is_linear && !self.compares && !can_filter {
            Some(format!("is sampled with a linear filter, which the device lacks for {format:?}"))
        } else if !self.is_unnormalized || !is_sampled {
            None
        } else if !matches!(image.view_type, View::TYPE_1D | View::TYPE_2D) {
            Some(format!("is sampled with unnormalized coordinates, but is {:?}", image.view_type))
        } else if image.levels > 1 {
            let levels = image.levels;
            Some(format!("is sampled with unnormalized coordinates, but has {levels} mip levels"))
        } else {
            None
        }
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

    pub(super) fn problem(&self, kind: Kind, demand: Demand) -> Option<String> {
        let Demand { images, access, .. } = demand;
        let usage = match kind {
            Kind::StorageImage => vk::ImageUsageFlags::STORAGE,
            Kind::InputAttachment => vk::ImageUsageFlags::INPUT_ATTACHMENT,
            _ => vk::ImageUsageFlags::SAMPLED,
        };
        let suits = |declared: &ImageType| {
            view_type(declared).is_none_or(|wanted| wanted == self.view_type)
                && declared.is_multisampled() == self.is_multisampled
        };
        if let Some(problem) = lacking_usage(self.usage, usage) {
            Some(problem)
        } else if kind == Kind::StorageImage && self.layout != vk::ImageLayout::GENERAL {
            Some(format!("needs the GENERAL layout, but is given {:?}", self.layout))
        } else if self.aspects.as_raw().count_ones() > 1 {
            Some(format!("needs a view of one aspect, but is given one of {:?}", self.aspects))
        } else if access.contains(Access::COMPARE) && self.aspects != vk::ImageAspectFlags::DEPTH {
            Some(format!("is compared as depth, but is given {:?}", self.texels.format))
        } else if let Some(declared) = images.first().filter(|_| !images.iter().any(suits)) {
            let samples = if self.is_multisampled { "multisampled" } else { "single-sampled" };
            Some(format!(
                "is image{declared}, but is given a {samples} view of {:?}",
                self.view_type
            ))
        } else {
            self.texels.problem(kind, Some(self.aspects), demand)
        }
    }
}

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

impl Texels {
    pub(super) fn buffer_problem(&self, kind: Kind, demand: Demand) -> Option<String> {
        let needed = match kind {
            Kind::UniformTexelBuffer => Features::UNIFORM_TEXEL_BUFFER,
            _ => Features::STORAGE_TEXEL_BUFFER,
        };
        if !self.features.contains(needed) {
            return Some(format!(
                "is given {:?}, for which the device lacks {needed:?}",
                self.format
            ));
        }
        self.problem(kind, None, demand)
    }

    /// Variables that alias a binding are there to view different resources, so one that suits is
    /// enough.
    fn problem(
        &self,
        kind: Kind,
        aspects: Option<vk::ImageAspectFlags>,
        demand: Demand,
    ) -> Option<String> {
        let declared = demand.images.iter();
        let mut problems = declared.map(|own| self.problem_as(own, kind, aspects, demand.access));
        let first = problems.next()??;
        problems.all(|problem| problem.is_some()).then_some(first)
    }

    fn problem_as(
        &self,
        declared: &ImageType,
        kind: Kind,
        aspects: Option<vk::ImageAspectFlags>,
        access: Access,
    ) -> Option<String> {
        let Self { format, features } = *self;
        let info = FormatInfo::of(format)?;
        let numeric = if aspects == Some(vk::ImageAspectFlags::STENCIL) {
            NumericType::Unsigned
        } else {
            info.numeric()
        };
        let is_storage = matches!(kind, Kind::StorageImage | Kind::StorageTexelBuffer);
        let fixed = declared.format().and_then(FormatInfo::declared).filter(|_| is_storage);
        let is_formatless = is_storage && fixed.is_none();
        let needs = [
            (
                kind == Kind::StorageImage && access.contains(Access::ATOMIC),
                Features::STORAGE_IMAGE_ATOMIC,
            ),
            (
                kind == Kind::StorageTexelBuffer && access.contains(Access::ATOMIC),
                Features::STORAGE_TEXEL_BUFFER_ATOMIC,
            ),
            (is_formatless && access.contains(Access::READ), Features::STORAGE_READ_WITHOUT_FORMAT),
            (
                is_formatless && access.contains(Access::WRITE),
                Features::STORAGE_WRITE_WITHOUT_FORMAT,
            ),
            (access.contains(Access::COMPARE), Features::SAMPLED_IMAGE_DEPTH_COMPARISON),
        ];
        let sampled = declared.sampled_type();
        let problem = if let Some(fixed) = fixed.filter(|&fixed| fixed != format) {
            format!("not {fixed:?}")
        } else if NumericType::of(sampled) != Some(numeric)
            || (sampled.bits() == 64) != (info.component_bits() == 64)
        {
            format!("which is not read as {sampled}")
        } else {
            let (_, feature) = needs
                .into_iter()
                .find(|&(is_needed, feature)| is_needed && !features.contains(feature))?;
            format!("for which the device lacks {feature:?}")
        };
        Some(format!("is image{declared}, but is given {format:?}, {problem}"))
    }
}
