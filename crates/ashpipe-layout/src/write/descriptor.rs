//! A resource as a descriptor sees it, and whether it suits a binding.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use ash::vk::{FormatFeatureFlags2 as Features, ImageViewType as View};
use ashpipe_reflect::{Access, DescriptorKind as Kind, Dimension, ImageType};

use super::table::Slot;
use crate::{BindError, FormatInfo, Limits, NumericType};

/// Something to bind: a Vulkan handle with the facts that it is checked by. They are read from the
/// create infos that it was made with.
///
/// A combined image sampler takes two of these, bound to the same name.
#[derive(Clone, Debug)]
#[must_use]
pub struct Descriptor(pub(super) Contents);

#[derive(Clone, Debug)]
pub(super) enum Contents {
    Buffer { info: vk::DescriptorBufferInfo, usage: vk::BufferUsageFlags, size: u64 },
    Image(Image),
    Sampler(vk::Sampler, Sampling),
    Texels { view: vk::BufferView, usage: vk::BufferUsageFlags, texels: Texels },
    AccelerationStructure(vk::AccelerationStructureKHR),
    Inline(Arc<[u8]>),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Image {
    pub(super) view: vk::ImageView,
    pub(super) layout: vk::ImageLayout,
    usage: vk::ImageUsageFlags,
    view_type: View,
    aspects: vk::ImageAspectFlags,
    is_multisampled: bool,
    texels: Texels,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Texels {
    format: vk::Format,
    features: Features,
}

impl Texels {
    /// Until it is told otherwise, a format is taken to support everything.
    fn new(format: vk::Format) -> Self {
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

impl Descriptor {
    /// The bytes `range` of a buffer. It may end at `vk::WHOLE_SIZE`.
    ///
    /// # Safety
    ///
    /// As for every handle given to this type: it was created from the infos given with it, on the
    /// device that it is bound on, has its memory, and is alive whenever it is written to a set.
    #[inline]
    pub unsafe fn buffer(
        buffer: vk::Buffer,
        info: &vk::BufferCreateInfo<'_>,
        range: Range<u64>,
    ) -> Self {
        let end = if range.end == vk::WHOLE_SIZE { info.size } else { range.end };
        let bytes = vk::DescriptorBufferInfo {
            buffer,
            offset: range.start,
            range: end.saturating_sub(range.start),
        };
        Self(Contents::Buffer { info: bytes, usage: info.usage, size: info.size })
    }

    /// A view of an image that will be in `layout` when the shader runs.
    ///
    /// # Safety
    ///
    /// As for [`buffer`](Self::buffer).
    pub unsafe fn image(
        view: vk::ImageView,
        image_info: &vk::ImageCreateInfo<'_>,
        view_info: &vk::ImageViewCreateInfo<'_>,
        layout: vk::ImageLayout,
    ) -> Self {
        Self(Contents::Image(Image {
            view,
            layout,
            usage: image_info.usage,
            view_type: view_info.view_type,
            aspects: view_info.subresource_range.aspect_mask,
            is_multisampled: image_info.samples != vk::SampleCountFlags::TYPE_1,
            texels: Texels::new(view_info.format),
        }))
    }

    /// A sampler.
    ///
    /// # Safety
    ///
    /// As for [`buffer`](Self::buffer).
    pub unsafe fn sampler(sampler: vk::Sampler, info: &vk::SamplerCreateInfo<'_>) -> Self {
        Self(Contents::Sampler(sampler, info.into()))
    }

    /// A view of a buffer as texels.
    ///
    /// # Safety
    ///
    /// As for [`buffer`](Self::buffer).
    pub unsafe fn texel_buffer(
        view: vk::BufferView,
        buffer_info: &vk::BufferCreateInfo<'_>,
        view_info: &vk::BufferViewCreateInfo<'_>,
    ) -> Self {
        Self(Contents::Texels {
            view,
            usage: buffer_info.usage,
            texels: Texels::new(view_info.format),
        })
    }

    /// A top-level acceleration structure.
    ///
    /// # Safety
    ///
    /// As for [`buffer`](Self::buffer).
    pub unsafe fn acceleration_structure(structure: vk::AccelerationStructureKHR) -> Self {
        Self(Contents::AccelerationStructure(structure))
    }

    /// The contents of an inline uniform block.
    pub fn inline(bytes: &[u8]) -> Self {
        let padding = std::iter::repeat_n(0, bytes.len().next_multiple_of(4) - bytes.len());
        Self(Contents::Inline(bytes.iter().copied().chain(padding).collect()))
    }

    /// Has an image or texel buffer also checked for what the device can do with its format:
    /// filtering, comparison, storage and atomics.
    pub fn with_format_features(mut self, features: vk::FormatFeatureFlags2) -> Self {
        if let Contents::Image(Image { texels, .. }) | Contents::Texels { texels, .. } = &mut self.0
        {
            texels.features = features;
        }
        self
    }

    #[inline]
    pub(super) fn is_sampler(&self) -> bool {
        matches!(self.0, Contents::Sampler(..))
    }

    /// Checks it as descriptor `element` of `slot`.
    pub(super) fn check(
        &self,
        slot: &Slot,
        element: u32,
        limits: &Limits,
    ) -> Result<(), BindError> {
        use Kind::*;
        let access = slot.access_at(element);
        let problem = match (&self.0, slot.kind) {
            _ if element >= slot.layout.descriptors() => {
                Some(format!("is past the end: the count is {}", slot.layout.descriptors()))
            }
            (&Contents::Buffer { info, usage, size }, _) if slot.takes_buffer_at(element) => {
                return check_buffer(info, usage, size, slot, element, limits);
            }
            (Contents::Inline(bytes), _) if slot.layout.is_inline() => inline_problem(bytes, slot),

            (
                Contents::Image(image),
                CombinedImageSampler | SampledImage | StorageImage | InputAttachment,
            ) => image.problem(slot, access),
            (Contents::Sampler(..), Sampler | CombinedImageSampler)
                if slot.layout.has_immutable_samplers() =>
            {
                Some("has an immutable sampler, and takes no other".into())
            }
            (Contents::Sampler(_, sampling), Sampler | CombinedImageSampler) => {
                sampling.problem(access).map(|problem| format!("is given a sampler that {problem}"))
            }
            (Contents::Texels { usage, texels, .. }, UniformTexelBuffer | StorageTexelBuffer) => {
                lacking_usage(*usage, buffer_usage(slot.kind))
                    .or_else(|| texels.problem(slot, None, access))
            }
            (Contents::AccelerationStructure(_), AccelerationStructure) => None,
            (Contents::Inline(_), UniformBuffer | StorageBuffer) => Some(format!(
                "is {:?}, but is given inline bytes: put them in a buffer, or see `Overrides::inline`",
                slot.layout.ty
            )),
            _ => Some(format!("is {:?}, but is given {}", slot.layout.ty, self.noun())),
        };
        problem.map_or(Ok(()), |problem| Err(slot.unsuited(element, problem)))
    }

    fn noun(&self) -> &'static str {
        match self.0 {
            Contents::Buffer { .. } => "a buffer",
            Contents::Image(_) => "an image",
            Contents::Sampler(..) => "a sampler",
            Contents::Texels { .. } => "a texel buffer",
            Contents::AccelerationStructure(_) => "an acceleration structure",
            Contents::Inline(_) => "inline bytes",
        }
    }
}

#[inline]
fn buffer_usage(kind: Kind) -> vk::BufferUsageFlags {
    match kind {
        Kind::UniformBuffer => vk::BufferUsageFlags::UNIFORM_BUFFER,
        Kind::UniformTexelBuffer => vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER,
        Kind::StorageTexelBuffer => vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER,
        _ => vk::BufferUsageFlags::STORAGE_BUFFER,
    }
}

#[inline]
fn lacking_usage<F>(given: F, needed: F) -> Option<String>
where
    F: Copy + PartialEq + std::ops::BitAnd<Output = F> + std::fmt::Debug,
{
    (given & needed != needed)
        .then(|| format!("needs {needed:?} usage, but is given something with {given:?}"))
}

/// The alignment of a buffer's offset and the limit on its range, each with Vulkan's name.
#[inline]
pub(super) fn buffer_limits(
    kind: Kind,
    limits: &Limits,
) -> ((&'static str, u64), (&'static str, u32)) {
    let core = limits.core();
    match kind {
        Kind::UniformBuffer => (
            ("minUniformBufferOffsetAlignment", core.min_uniform_buffer_offset_alignment),
            ("maxUniformBufferRange", core.max_uniform_buffer_range),
        ),
        _ => (
            ("minStorageBufferOffsetAlignment", core.min_storage_buffer_offset_alignment),
            ("maxStorageBufferRange", core.max_storage_buffer_range),
        ),
    }
}

#[inline(always)]
pub(super) fn check_buffer(
    vk::DescriptorBufferInfo { offset, range, .. }: vk::DescriptorBufferInfo,
    usage: vk::BufferUsageFlags,
    size: u64,
    slot: &Slot,
    element: u32,
    limits: &Limits,
) -> Result<(), BindError> {
    let ((alignment_name, alignment), longest) = buffer_limits(slot.kind, limits);
    let (end, needed) = (offset.saturating_add(range), slot.block_size.max(1));
    let problem = if end > size {
        format!("is given bytes {offset}..{end} of a buffer that has {size}")
    } else if range < needed {
        format!("needs at least {needed} bytes, but is given {range}")
    } else if offset & alignment.wrapping_sub(1) != 0 {
        format!(
            "is given offset {offset}, which is not a multiple of {alignment_name}, {alignment}"
        )
    } else if let Some(problem) = lacking_usage(usage, buffer_usage(slot.kind)) {
        problem
    } else {
        let what =
            |bytes| format!("the range of {bytes} bytes given to {}", slot.element_label(element));
        return Ok(limits.check(range, longest, what)?);
    };
    Err(slot.unsuited(element, problem))
}

fn inline_problem(bytes: &[u8], slot: &Slot) -> Option<String> {
    let (given, room) = (bytes.len() as u64, slot.layout.count.unwrap_or(0).into());
    (!(slot.block_size.max(1)..=room).contains(&given))
        .then(|| format!("is an inline block of {room} bytes, but is given {given}"))
}

impl Sampling {
    fn problem(self, access: Access) -> Option<&'static str> {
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

    /// Why it cannot be used on `image`.
    pub(super) fn problem_with(self, image: &Image) -> Option<String> {
        let Texels { format, features } = image.texels;
        let can_filter = features.contains(Features::SAMPLED_IMAGE_FILTER_LINEAR);
        if self.is_linear && !self.compares && !can_filter {
            Some(format!("is sampled with a linear filter, which the device lacks for {format:?}"))
        } else if self.is_unnormalized && !matches!(image.view_type, View::TYPE_1D | View::TYPE_2D)
        {
            Some(format!("is sampled with unnormalized coordinates, but is {:?}", image.view_type))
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
    fn problem(&self, slot: &Slot, access: Access) -> Option<String> {
        let usage = match slot.kind {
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
        } else if slot.kind == Kind::StorageImage && self.layout != vk::ImageLayout::GENERAL {
            Some(format!("needs the GENERAL layout, but is given {:?}", self.layout))
        } else if self.aspects.as_raw().count_ones() > 1 {
            Some(format!("needs a view of one aspect, but is given one of {:?}", self.aspects))
        } else if access.contains(Access::COMPARE) && self.aspects != vk::ImageAspectFlags::DEPTH {
            Some(format!("is compared as depth, but is given {:?}", self.texels.format))
        } else if let Some(declared) =
            slot.images.first().filter(|_| !slot.images.iter().any(suits))
        {
            let samples = if self.is_multisampled { "multisampled" } else { "single-sampled" };
            Some(format!(
                "is image{declared}, but is given a {samples} view of {:?}",
                self.view_type
            ))
        } else {
            self.texels.problem(slot, Some(self.aspects), access)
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
    /// Variables that alias a binding are there to view different resources, so one that suits is
    /// enough.
    fn problem(
        &self,
        slot: &Slot,
        aspects: Option<vk::ImageAspectFlags>,
        access: Access,
    ) -> Option<String> {
        let mut problems = slot
            .images
            .iter()
            .map(|declared| self.problem_as(declared, slot.kind, aspects, access));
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
            (kind == Kind::UniformTexelBuffer, Features::UNIFORM_TEXEL_BUFFER),
            (kind == Kind::StorageTexelBuffer, Features::STORAGE_TEXEL_BUFFER),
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
