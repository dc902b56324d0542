//! Handing collected descriptors to Vulkan.

use ash::vk;
use smallvec::SmallVec;

use super::descriptor::Contents;
use super::writes::Bound;
use crate::{BindError, DescriptorWrites};

/// What a write points to, where that is not in the descriptor itself.
enum Extra<'a> {
    Image(vk::DescriptorImageInfo),
    AccelerationStructure(vk::WriteDescriptorSetAccelerationStructureKHR<'a>),
    Inline(vk::WriteDescriptorSetInlineUniformBlock<'a>),
}

/// A set of up to this many descriptors is written without allocating.
const INLINE: usize = 8;

impl<T> DescriptorWrites<T> {
    /// Checks that set number `set` is complete, and writes it to `target`.
    ///
    /// # Safety
    ///
    /// `target` was allocated on the layout's device with that set's layout and with at least its
    /// [`variable_count`](Self::variable_count). No other thread is using it, nor any command
    /// buffer unless its bindings are updated after bind.
    #[inline]
    pub unsafe fn update(&self, set: u32, target: vk::DescriptorSet) -> Result<(), BindError> {
        self.with_raw(set, target, |writes| {
            // SAFETY: each descriptor was checked against its binding, and the caller vouches for
            // the set.
            unsafe { self.layout.device().raw().update_descriptor_sets(writes, &[]) }
        })
    }

    /// Checks that set number `set` is complete, and records it as push descriptors.
    ///
    /// # Safety
    ///
    /// `commands` is recording on the layout's device, for a queue that has `bind_point`.
    pub unsafe fn push(
        &self,
        set: u32,
        commands: vk::CommandBuffer,
        bind_point: vk::PipelineBindPoint,
    ) -> Result<(), BindError> {
        let sets = self.layout.description().sets();
        if !sets.get(set as usize).is_some_and(|set| set.is_push_descriptor()) {
            let problem = "cannot be pushed: see `Overrides::push_descriptors`".into();
            return Err(BindError::Unsuited { resource: format!("set {set}"), problem });
        }
        let (functions, layout) = (self.layout.device().push_descriptor(), self.layout.raw());
        self.with_raw(set, vk::DescriptorSet::null(), |writes| {
            // SAFETY: the set is one of push descriptors, so the device has them. Each descriptor
            // was checked against its binding, and the caller vouches for the command buffer.
            unsafe { functions.cmd_push_descriptor_set(commands, bind_point, layout, set, writes) }
        })
    }

    #[inline]
    fn with_raw(
        &self,
        set: u32,
        target: vk::DescriptorSet,
        send: impl FnOnce(&[vk::WriteDescriptorSet]),
    ) -> Result<(), BindError> {
        self.check_complete(set)?;
        let (slots, bound) = (self.layout.table().set(set), self.in_set(set));
        let descriptors =
            || bound.chunk_by(|a, b| (a.at.slot, a.at.element) == (b.at.slot, b.at.element));
        let mut extras = SmallVec::<[_; INLINE]>::new();
        for halves in descriptors() {
            if let Some(extra) = Extra::of(halves) {
                extras.push(extra);
            }
        }

        let (mut writes, mut extras) = (SmallVec::<[_; INLINE]>::new(), extras.iter_mut());
        for halves in descriptors() {
            let (first, binding) = (&halves[0], &slots[halves[0].at.slot as usize].layout);
            let write = vk::WriteDescriptorSet::default()
                .dst_set(target)
                .dst_binding(binding.binding)
                .dst_array_element(first.at.element)
                .descriptor_type(binding.ty);
            let is_half = || {
                binding.ty == vk::DescriptorType::COMBINED_IMAGE_SAMPLER
                    && halves.len() == 1
                    && !binding.has_immutable_samplers()
            };
            writes.push(match &first.descriptor.0 {
                Contents::Buffer { info, .. } => write.buffer_info(std::slice::from_ref(info)),
                Contents::Texels { view, .. } => {
                    write.texel_buffer_view(std::slice::from_ref(view))
                }
                _ => match extras.next() {
                    Some(Extra::Image(info)) if !is_half() => {
                        write.image_info(std::slice::from_ref(info))
                    }
                    Some(Extra::AccelerationStructure(info)) => {
                        write.descriptor_count(1).push_next(info)
                    }
                    Some(Extra::Inline(info)) => {
                        write.descriptor_count(info.data_size).push_next(info)
                    }
                    // Only bindings that no shader uses get here half bound, and Vulkan takes no halves.
                    _ => continue,
                },
            });
        }
        if !writes.is_empty() {
            send(&writes);
        }
        Ok(())
    }
}

impl<'a> Extra<'a> {
    /// For one descriptor, which may be bound as an image and then a sampler.
    #[inline]
    fn of<T>(halves: &'a [Bound<T>]) -> Option<Self> {
        let sampler = || match halves[halves.len() - 1].descriptor.0 {
            Contents::Sampler(sampler, _) => vk::DescriptorImageInfo::default().sampler(sampler),
            _ => vk::DescriptorImageInfo::default(),
        };
        match &halves[0].descriptor.0 {
            Contents::Buffer { .. } | Contents::Texels { .. } => None,
            Contents::Image(image) => {
                Some(Self::Image(sampler().image_view(image.view).image_layout(image.layout)))
            }
            Contents::Sampler(..) => Some(Self::Image(sampler())),
            Contents::AccelerationStructure(structure) => Some(Self::AccelerationStructure(
                vk::WriteDescriptorSetAccelerationStructureKHR::default()
                    .acceleration_structures(std::slice::from_ref(structure)),
            )),
            Contents::Inline(bytes) => {
                Some(Self::Inline(vk::WriteDescriptorSetInlineUniformBlock::default().data(bytes)))
            }
        }
    }
}
