//! A resource as a descriptor sees it, and whether it suits a binding.

use std::mem::transmute;
use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, Handle};
use ashpipe_reflect::DescriptorKind as Kind;

use super::buffer::{buffer_usage, check_buffer, check_buffer_usage};
use super::image::{Image, Sampling};
use super::refusal::Cause;
use super::slot::{Alias, Demand, Slot};
use super::texels::Texels;
use crate::{BindError, DescriptorModel, FormatInfo, Limits, SamplerDescription};

/// A resource to bind with [`DescriptorWrites`](crate::DescriptorWrites): a Vulkan handle, with the
/// size, usage and format that are checked against the shaders. Those are read from the create
/// infos that it was made with.
///
/// A combined image sampler takes two of these, bound to the same name.
///
/// # Examples
///
/// ```
/// use ashpipe_layout::{Descriptor, DescriptorWrites};
/// # use ash::vk;
/// # fn f(
/// #     writes: &mut DescriptorWrites,
/// #     (view, view_info): (vk::ImageView, vk::ImageViewCreateInfo),
/// #     image_info: vk::ImageCreateInfo,
/// #     (sampler, sampler_info): (vk::Sampler, vk::SamplerCreateInfo),
/// # ) -> Result<(), ashpipe_layout::BindError> {
///
/// let layout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
/// // SAFETY: the handles were created from these infos, and outlive `writes`.
/// unsafe {
///     writes.bind("albedo", Descriptor::image(view, &image_info, &view_info, layout))?;
///     writes.bind("albedo", Descriptor::sampler(sampler, &sampler_info))?;
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Descriptor(pub(super) Contents);

/// What a [`Descriptor`] holds. The `size` of a buffer is that of all of it, not of the range.
#[derive(Clone, Debug)]
pub(super) enum Contents {
    Buffer {
        info: vk::DescriptorBufferInfo,
        usage: vk::BufferUsageFlags,
        size: u64,
    },
    /// Heaps take create infos in place of handles. They are large, and so kept out of line.
    Image(Image, Option<Arc<vk::ImageViewCreateInfo<'static>>>),
    Sampler(vk::Sampler, Sampling, Option<Arc<vk::SamplerCreateInfo<'static>>>),
    Texels {
        view: vk::BufferView,
        bytes: vk::DescriptorBufferInfo,
        usage: vk::BufferUsageFlags,
        texels: Texels,
    },
    AccelerationStructure(vk::AccelerationStructureKHR),
    Inline(Arc<[u8]>),
}

impl Descriptor {
    /// Creates a descriptor for the bytes `range` of a uniform or storage buffer. The range may end
    /// at `vk::WHOLE_SIZE`.
    ///
    /// # Safety
    ///
    /// As for every handle given to this type: it was created from the infos given with it, on the
    /// device that it is bound on, has its memory, and is alive whenever it is written to a set.
    #[doc(alias = "VkDescriptorBufferInfo")]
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

    /// Creates a descriptor for a view of an image that will be in `layout` when the shader runs.
    ///
    /// # Safety
    ///
    /// As for [`buffer`](Self::buffer).
    #[doc(alias = "VkDescriptorImageInfo")]
    pub unsafe fn image(
        view: vk::ImageView,
        image_info: &vk::ImageCreateInfo<'_>,
        view_info: &vk::ImageViewCreateInfo<'_>,
        layout: vk::ImageLayout,
    ) -> Self {
        Self(Contents::Image(Image::new(view, image_info, view_info, layout), None))
    }

    /// Creates an image descriptor for a [descriptor heap](crate::DescriptorHeaps), which needs no
    /// `VkImageView`.
    ///
    /// # Safety
    ///
    /// As for [`buffer`](Self::buffer). A view could be created from `view_info`, and it takes only
    /// one descriptor, which those of YCbCr and subsampled images may not. Any thread may read its
    /// `pNext` chain whenever this is written.
    pub unsafe fn heap_image(
        image_info: &vk::ImageCreateInfo<'_>,
        view_info: &vk::ImageViewCreateInfo<'_>,
        layout: vk::ImageLayout,
    ) -> Self {
        let image = Image::new(vk::ImageView::null(), image_info, view_info, layout);
        // SAFETY: only the lifetime changes, which is that of the chain.
        let kept = unsafe {
            transmute::<vk::ImageViewCreateInfo<'_>, vk::ImageViewCreateInfo<'static>>(*view_info)
        };
        Self(Contents::Image(image, Some(Arc::new(kept))))
    }

    /// Creates a sampler descriptor for a [descriptor heap](crate::DescriptorHeaps), which needs no
    /// `VkSampler`.
    ///
    /// # Safety
    ///
    /// `info` is valid for `vkWriteSamplerDescriptorsEXT` on the device that it is bound on. Any
    /// thread may read its `pNext` chain whenever this is written.
    pub unsafe fn heap_sampler(info: &vk::SamplerCreateInfo<'_>) -> Self {
        // SAFETY: only the lifetime changes, which is that of the chain.
        let kept = unsafe {
            transmute::<vk::SamplerCreateInfo<'_>, vk::SamplerCreateInfo<'static>>(*info)
        };
        Self(Contents::Sampler(vk::Sampler::null(), info.into(), Some(Arc::new(kept))))
    }

    /// Creates a descriptor for a sampler. The `pNext` chain of `info` is not read.
    ///
    /// # Safety
    ///
    /// As for [`buffer`](Self::buffer).
    pub unsafe fn sampler(sampler: vk::Sampler, info: &vk::SamplerCreateInfo<'_>) -> Self {
        Self(Contents::Sampler(sampler, info.into(), None))
    }

    /// Creates a descriptor for a sampler that was made from `description`. Unlike
    /// [`sampler`](Self::sampler), which reads no `pNext` chain, it lets the checks see a
    /// [reduction mode](SamplerDescription::reduction).
    ///
    /// # Safety
    ///
    /// As for [`buffer`](Self::buffer).
    pub unsafe fn described_sampler(
        sampler: vk::Sampler,
        description: &SamplerDescription,
    ) -> Self {
        Self(Contents::Sampler(sampler, description.into(), None))
    }

    /// Creates a descriptor for a uniform or storage texel buffer. For descriptor buffers and
    /// heaps, `view` may be null.
    ///
    /// # Safety
    ///
    /// As for [`buffer`](Self::buffer).
    pub unsafe fn texel_buffer(
        view: vk::BufferView,
        buffer_info: &vk::BufferCreateInfo<'_>,
        view_info: &vk::BufferViewCreateInfo<'_>,
    ) -> Self {
        let texels = Texels::new(view_info.format);
        let vk::BufferViewCreateInfo { buffer, offset, mut range, .. } = *view_info;
        if range == vk::WHOLE_SIZE {
            let texel = FormatInfo::of(view_info.format).map_or(1, |info| info.block_size().max(1));
            range = buffer_info.size.saturating_sub(offset);
            range -= range % u64::from(texel);
        }
        Self(Contents::Texels {
            view,
            bytes: vk::DescriptorBufferInfo { buffer, offset, range },
            usage: buffer_info.usage,
            texels,
        })
    }

    /// Creates a descriptor for a top-level acceleration structure.
    ///
    /// # Safety
    ///
    /// As for [`buffer`](Self::buffer).
    #[doc(alias = "VkWriteDescriptorSetAccelerationStructureKHR")]
    pub unsafe fn acceleration_structure(structure: vk::AccelerationStructureKHR) -> Self {
        Self(Contents::AccelerationStructure(structure))
    }

    /// Creates the contents of an inline uniform block, from a copy of `bytes` that is padded with
    /// zeros to a multiple of 4.
    #[doc(alias = "VkWriteDescriptorSetInlineUniformBlock")]
    pub fn inline(bytes: &[u8]) -> Self {
        // Vulkan writes an inline block in multiples of 4 bytes.
        let padding = std::iter::repeat_n(0, bytes.len().next_multiple_of(4) - bytes.len());
        Self(Contents::Inline(bytes.iter().copied().chain(padding).collect()))
    }

    /// Sets the features that the device has for the format of an image or texel buffer, so that
    /// filtering, comparison, storage and atomics are checked too. By default the format is taken
    /// to support everything.
    #[doc(alias = "VkFormatFeatureFlags2")]
    pub fn with_format_features(mut self, features: vk::FormatFeatureFlags2) -> Self {
        if let Contents::Image(Image { texels, .. }, _) | Contents::Texels { texels, .. } =
            &mut self.0
        {
            texels.features = features;
        }
        self
    }

    #[inline]
    pub(super) fn contents(&self) -> &Contents {
        &self.0
    }

    #[inline]
    pub(super) fn is_sampler(&self) -> bool {
        matches!(self.0, Contents::Sampler(..))
    }

    /// Checks it as descriptor `element` of `slot`.
    ///
    /// A table may hold elements for other shaders, which these shaders never read. So an element
    /// that no constant index picks need only suit its binding. If it `is_named`, that is, bound by
    /// name, it must also suit one of the table's variables.
    pub(super) fn check(
        &self,
        slot: &Slot,
        element: u32,
        is_named: bool,
        limits: &Limits,
    ) -> Result<(), BindError> {
        let check = |demand| self.check_for(demand, slot, element, limits);
        if !slot.may_pass_over(element) {
            return check(slot.demand_at(element));
        }
        if !is_named {
            return check(Demand::NONE);
        }

        let mut aliases = slot.aliases.iter().filter(|alias| self.is_seen_by(alias));
        let Some(first) = aliases.next() else { return check(Demand::NONE) };
        let Err(error) = check(first.demand()) else { return Ok(()) };
        if aliases.any(|alias| check(alias.demand()).is_ok()) {
            return Ok(());
        }

        // An optimizer strips the variables that a shader does not use, so the one that this was
        // meant for may be gone. Binding by number does not need it.
        if check(Demand::NONE).is_ok() {
            let (set, binding) = slot.number();
            let advice = format!("if it is there for other shaders, bind it as ({set}, {binding})");
            return Err(error.with_advice(&advice));
        }
        Err(error)
    }

    /// Whether `alias` sees it. A variable may see only one half of a combined image sampler.
    fn is_seen_by(&self, alias: &Alias) -> bool {
        match self.0 {
            Contents::Image(..) => alias.image.is_some(),
            Contents::Sampler(..) => alias.kind.serves(Kind::Sampler),
            _ => true,
        }
    }

    /// Checks it against the binding of `slot`, and against one `demand` of the shaders.
    fn check_for(
        &self,
        demand: Demand,
        slot: &Slot,
        element: u32,
        limits: &Limits,
    ) -> Result<(), BindError> {
        use Kind::*;
        let count = slot.layout.descriptors();
        if element >= count {
            let problem = format!("is past the end: the count is {count}");
            return Err(slot.unsuited(element, Cause::OutOfRange, problem));
        }

        if let Some(problem) = self.model_problem(slot) {
            return Err(slot.unsuited(element, Cause::Mismatch, problem.into()));
        }

        let problem = match (&self.0, slot.kind) {
            (&Contents::Buffer { info, usage, size }, _) if slot.takes_buffer_at(element) => {
                return check_buffer(info, usage, size, demand.block_size, slot, element, limits);
            }
            (Contents::Inline(bytes), _) if slot.layout.is_inline() => {
                return check_inline(bytes, slot, element);
            }
            (
                Contents::Image(image, _),
                CombinedImageSampler | SampledImage | StorageImage | InputAttachment,
            ) => {
                image.check_usage(slot, element)?;
                image.problem(slot.kind, demand)
            }
            (Contents::Sampler(..), Sampler | CombinedImageSampler)
                if slot.layout.has_immutable_samplers() =>
            {
                Some("has an immutable sampler, and takes no other".into())
            }
            (Contents::Sampler(_, sampling, _), Sampler | CombinedImageSampler) => {
                let problem = sampling.problem(demand.access);
                problem.map(|problem| format!("is given a sampler that {problem}"))
            }
            (Contents::Texels { usage, texels, .. }, UniformTexelBuffer | StorageTexelBuffer) => {
                check_buffer_usage(*usage, buffer_usage(slot.kind), slot, element)?;
                texels.buffer_problem(slot.kind, demand)
            }
            (Contents::AccelerationStructure(_), AccelerationStructure) => None,
            (Contents::Inline(_), UniformBuffer | StorageBuffer) => Some(format!(
                "is {:?}, but is given inline bytes: put them in a buffer, or see `Overrides::inline`",
                slot.layout.ty
            )),
            _ => Some(format!("is {:?}, but is given {}", slot.layout.ty, self.noun())),
        };
        match problem {
            Some(problem) => Err(slot.unsuited(element, Cause::Mismatch, problem)),
            None => Ok(()),
        }
    }

    /// Why it is not what `slot` takes where its descriptors are kept.
    fn model_problem(&self, slot: &Slot) -> Option<&'static str> {
        if slot.is_pushed {
            return Some("is placed in push data, and so is set through `PushConstants`");
        }
        let is_heap = slot.model == DescriptorModel::Heap;
        match &self.0 {
            Contents::Image(_, None) if is_heap => {
                Some("is in a heap, and takes `Descriptor::heap_image`")
            }
            Contents::Sampler(_, _, None) if is_heap => {
                Some("is in a heap, and takes `Descriptor::heap_sampler`")
            }
            Contents::Image(_, Some(_)) | Contents::Sampler(_, _, Some(_)) if !is_heap => {
                Some("is not in a heap, and takes a handle")
            }
            Contents::Texels { view, .. } if view.is_null() && slot.takes_views => {
                Some("takes a `VkBufferView`")
            }
            _ => None,
        }
    }

    fn noun(&self) -> &'static str {
        match self.0 {
            Contents::Buffer { .. } => "a buffer",
            Contents::Image(..) => "an image",
            Contents::Sampler(..) => "a sampler",
            Contents::Texels { .. } => "a texel buffer",
            Contents::AccelerationStructure(_) => "an acceleration structure",
            Contents::Inline(_) => "inline bytes",
        }
    }
}

fn check_inline(bytes: &[u8], slot: &Slot, element: u32) -> Result<(), BindError> {
    let given = bytes.len() as u64;
    // The bytes must cover the shaders' block, and Vulkan allows no empty write.
    let needed = slot.block_size.max(1);
    // The count of an inline uniform block is its size in bytes.
    let room = u64::from(slot.layout.count.unwrap_or(0));
    if (needed..=room).contains(&given) {
        return Ok(());
    }
    let problem = format!("is an inline block of {room} bytes, but is given {given}");
    Err(slot.unsuited(element, Cause::WrongSize, problem))
}
