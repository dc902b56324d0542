//! Handing collected descriptors to Vulkan.

use ash::vk::{self, Handle};
use smallvec::SmallVec;

use super::batch::Batch;
use super::descriptor::Contents;
use super::list::{Bound, Position};
use super::refusal::Cause;
use super::table::FEW_BUFFERS;
use crate::{BindError, DescriptorModel, DescriptorWrites};

impl<T> DescriptorWrites<T> {
    /// Writes the descriptors of set number `set` to `target`, with `vkUpdateDescriptorSets`.
    ///
    /// # Errors
    ///
    /// Returns [`BindError::Unsuited`] if the layout is for descriptor buffers or heaps, and
    /// otherwise any error of [`check_complete`](Self::check_complete).
    ///
    /// # Safety
    ///
    /// `target` was allocated on the layout's device with that set's layout and with at least its
    /// [`variable_count`](Self::variable_count). No other thread is using it, nor any command
    /// buffer unless its bindings are updated after bind.
    #[doc(alias = "vkUpdateDescriptorSets")]
    #[inline]
    pub unsafe fn update(&self, set: u32, target: vk::DescriptorSet) -> Result<(), BindError> {
        self.check_model(set, DescriptorModel::Sets)?;
        self.check_complete(set)?;
        // SAFETY: the caller's promise.
        unsafe { self.update_part(set, target) };
        Ok(())
    }

    /// Writes what is bound in `set` to `target`, and leaves its other descriptors as they are.
    ///
    /// # Safety
    ///
    /// As for [`update`](Self::update), and the layout has this set, for descriptor sets.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn update_part(&self, set: u32, target: vk::DescriptorSet) {
        let send = |writes: &[vk::WriteDescriptorSet]| {
            // SAFETY: each descriptor was checked against its binding, and the caller vouches for
            // the set.
            unsafe { self.layout.device().raw().update_descriptor_sets(writes, &[]) }
        };
        if !self.layout.table().facts(set).has_few_buffers {
            return self.with_raw(set, target, send);
        }

        // This is the usual set of a compute job. Its writes can point straight at what is bound.
        let slots = self.layout.table().set(set);
        let mut writes = SmallVec::<[_; FEW_BUFFERS]>::new();
        for Bound { at, descriptor, .. } in self.in_set(set) {
            let Contents::Buffer { info, .. } = descriptor.contents() else { continue };
            let binding = &slots[at.slot as usize].layout;
            let write = vk::WriteDescriptorSet::default()
                .dst_set(target)
                .dst_binding(binding.binding)
                .descriptor_type(binding.ty)
                .buffer_info(std::slice::from_ref(info));
            writes.push(write);
        }
        send(&writes);
    }

    /// Records the descriptors of set number `set` as push descriptors, with
    /// `vkCmdPushDescriptorSetKHR`.
    ///
    /// # Errors
    ///
    /// Returns [`BindError::Unsuited`] if it is not a set of push descriptors, and otherwise any
    /// error of [`check_complete`](Self::check_complete).
    ///
    /// # Safety
    ///
    /// `commands` is recording on the layout's device, for a queue that has `bind_point`.
    #[doc(alias = "vkCmdPushDescriptorSetKHR")]
    pub unsafe fn push(
        &self,
        set: u32,
        commands: vk::CommandBuffer,
        bind_point: vk::PipelineBindPoint,
    ) -> Result<(), BindError> {
        let sets = self.layout.description().sets();
        if !sets.get(set as usize).is_some_and(|set| set.is_push_descriptor()) {
            let problem = "cannot be pushed: see `Overrides::push_descriptors`".into();
            return Err(BindError::unsuited_set(set, Cause::WrongSet, problem));
        }
        let push = self.layout.device().functions().push_descriptor.cmd_push_descriptor_set_khr;
        let layout = self.layout.raw();
        self.check_complete(set)?;
        // Vulkan ignores the target set of a pushed write.
        self.with_raw(set, vk::DescriptorSet::null(), |writes| {
            // SAFETY: the set is one of push descriptors, so the device has them. Each descriptor
            // was checked against its binding, and the caller vouches for the command buffer.
            unsafe { push(commands, bind_point, layout, set, writes.len() as u32, writes.as_ptr()) }
        });
        Ok(())
    }

    /// Appends to `key` numbers that identify the descriptors bound in `set`, for a cache of
    /// written sets.
    ///
    /// Among sets of one layout and variable count, keys are equal exactly if
    /// [`update`](Self::update) writes the same. So a written set can be looked up by its key for
    /// as long as its resources live. Keys say nothing of descriptor buffers or heaps.
    #[inline]
    pub fn append_key(&self, set: u32, key: &mut Vec<u64>) {
        for Bound { at, descriptor, .. } in self.in_set(set) {
            // The position says what kind of contents follow.
            let at = position_key(*at);
            match descriptor.contents() {
                Contents::Buffer { info, .. } => {
                    key.extend([at, info.buffer.as_raw(), info.offset, info.range]);
                }
                Contents::Image(image, _) => {
                    key.extend([at, image.view.as_raw(), image.layout.as_raw() as u64]);
                }
                Contents::Sampler(sampler, ..) => key.extend([at, sampler.as_raw()]),
                Contents::Texels { view, .. } => key.extend([at, view.as_raw()]),
                Contents::AccelerationStructure(structure) => key.extend([at, structure.as_raw()]),
                Contents::Inline(bytes) => {
                    key.extend([at, bytes.len() as u64]);
                    // `Descriptor::inline` pads to whole words, so no bytes are left over.
                    let (words, _) = bytes.as_chunks();
                    key.extend(words.iter().map(|&word| u64::from(u32::from_ne_bytes(word))));
                }
            }
        }
    }

    /// Calls `send` with the writes of `set`, unless there are none.
    #[inline(never)]
    fn with_raw(
        &self,
        set: u32,
        target: vk::DescriptorSet,
        send: impl FnOnce(&[vk::WriteDescriptorSet]),
    ) {
        let layout = &self.layout.sets()[set as usize];
        let mut batch = Batch::new(layout);
        for halves in self.descriptors_in(set) {
            batch.add(halves);
        }
        if layout.description().is_push_descriptor() {
            batch.add_lone_samplers();
        }
        batch.send(target, send);
    }
}

/// Packs a position within one set into a number: its kind, slot, element and half.
#[inline]
fn position_key(at: Position) -> u64 {
    const ELEMENT_SHIFT: u32 = 1;
    const SLOT_SHIFT: u32 = ELEMENT_SHIFT + u32::BITS;
    // A set has far fewer bindings than would reach this.
    const KIND_SHIFT: u32 = 58;
    let kind = (at.kind as u64) << KIND_SHIFT;
    let slot = u64::from(at.slot) << SLOT_SHIFT;
    let element = u64::from(at.element) << ELEMENT_SHIFT;
    kind | slot | element | u64::from(at.is_sampler)
}
