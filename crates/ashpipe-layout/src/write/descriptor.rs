//! A resource as a descriptor sees it, and whether it suits a binding.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use ashpipe_reflect::DescriptorKind as Kind;

use super::image::{Image, Sampling, Texels};
use super::table::{Demand, Slot};
use crate::{BindError, Limits};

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
        Self(Contents::Image(Image::new(view, image_info, view_info, layout)))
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
    ///
    /// A table may hold what is there for other shaders, and these never pick. Such an element must
    /// suit only its binding or, if it `is_named`, also one of the variables on that.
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
        let mut aliases = slot.aliases.iter().filter(|alias| match self.0 {
            Contents::Image(_) => alias.image.is_some(),
            Contents::Sampler(..) => alias.kind.serves(Kind::Sampler),
            _ => true,
        });
        let Some(first) = aliases.next().filter(|_| is_named) else { return check(Demand::NONE) };
        let outcome = check(first.demand());
        if outcome.is_err() && aliases.any(|alias| check(alias.demand()).is_ok()) {
            return Ok(());
        }
        match outcome {
            // An optimizer strips the variables that a shader does not use.
            Err(BindError::Unsuited { resource, problem }) if check(Demand::NONE).is_ok() => {
                let (set, binding) = slot.number();
                let hint =
                    format!("if it is there for other shaders, bind it as ({set}, {binding})");
                Err(BindError::Unsuited { resource, problem: format!("{problem}; {hint}") })
            }
            outcome => outcome,
        }
    }

    fn check_for(
        &self,
        demand: Demand,
        slot: &Slot,
        element: u32,
        limits: &Limits,
    ) -> Result<(), BindError> {
        use Kind::*;
        let problem = match (&self.0, slot.kind) {
            _ if element >= slot.layout.descriptors() => {
                Some(format!("is past the end: the count is {}", slot.layout.descriptors()))
            }
            (&Contents::Buffer { info, usage, size }, _) if slot.takes_buffer_at(element) => {
                return check_buffer(info, usage, size, demand.block_size, slot, element, limits);
            }
            (Contents::Inline(bytes), _) if slot.layout.is_inline() => inline_problem(bytes, slot),

            (
                Contents::Image(image),
                CombinedImageSampler | SampledImage | StorageImage | InputAttachment,
            ) => image.problem(slot.kind, demand),
            (Contents::Sampler(..), Sampler | CombinedImageSampler)
                if slot.layout.has_immutable_samplers() =>
            {
                Some("has an immutable sampler, and takes no other".into())
            }
            (Contents::Sampler(_, sampling), Sampler | CombinedImageSampler) => sampling
                .problem(demand.access)
                .map(|problem| format!("is given a sampler that {problem}")),
            (Contents::Texels { usage, texels, .. }, UniformTexelBuffer | StorageTexelBuffer) => {
                lacking_usage(*usage, buffer_usage(slot.kind))
                    .or_else(|| texels.buffer_problem(slot.kind, demand))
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
pub(super) fn lacking_usage<F>(given: F, needed: F) -> Option<String>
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
    block_size: u64,
    slot: &Slot,
    element: u32,
    limits: &Limits,
) -> Result<(), BindError> {
    let ((alignment_name, alignment), longest) = buffer_limits(slot.kind, limits);
    let (end, needed) = (offset.saturating_add(range), block_size.max(1));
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
