//! Handing collected descriptors to Vulkan.

use ash::vk::{self, Handle};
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

    /// Appends numbers that stand for what is bound in `set`. Among sets of one layout and variable
    /// count they are equal just if [`update`](Self::update) writes the same, so a written set can be
    /// looked up by them for as long as its resources live.
    #[inline]
    pub fn append_key(&self, set: u32, key: &mut Vec<u64>) {
        for Bound { at, descriptor, .. } in self.in_set(set) {
            // The binding decides what kind of contents follow.
            key.push(
                u64::from(at.slot) << 33 | u64::from(at.element) << 1 | u64::from(at.is_sampler),
            );
            match &descriptor.0 {
                Contents::Buffer { info, .. } => {
                    key.extend([info.buffer.as_raw(), info.offset, info.range]);
                }
                Contents::Image(image) => {
                    key.extend([image.view.as_raw(), image.layout.as_raw() as u64]);
                }
                Contents::Sampler(sampler, _) => key.push(sampler.as_raw()),
                Contents::Texels { view, .. } => key.push(view.as_raw()),
                Contents::AccelerationStructure(structure) => key.push(structure.as_raw()),
                Contents::Inline(bytes) => {
                    key.push(bytes.len() as u64);
                    let (words, _) = bytes.as_chunks();
                    key.extend(words.iter().map(|&word| u64::from(u32::from_ne_bytes(word))));
                }
            }
        }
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
        let ignored = [vk::DescriptorImageInfo::default()];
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
        // A set has its immutable samplers from the start, but as push descriptors they must be
        // pushed like any other. Vulkan ignores what the write points to.
        if self.layout.sets()[set as usize].description().is_push_descriptor() {
            for binding in slots.iter().map(|slot| &slot.layout) {
                if binding.ty == vk::DescriptorType::SAMPLER && binding.has_immutable_samplers() {
                    let write = vk::WriteDescriptorSet::default()
                        .dst_binding(binding.binding)
                        .descriptor_type(binding.ty)
                        .image_info(&ignored);
                    let elements = 0..binding.descriptors();
                    writes.extend(elements.map(|element| write.dst_array_element(element)));
                }
            }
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
