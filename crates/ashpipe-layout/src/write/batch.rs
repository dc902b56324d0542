//! Turning bound descriptors into `VkWriteDescriptorSet`s.

use std::ops::Range;

use ash::vk::{self, DescriptorType as Type, Handle};
use ashpipe_reflect::DescriptorKind as Kind;
use smallvec::SmallVec;

use super::descriptor::Contents;
use super::list::{Bound, Position};
use crate::SetLayout;
use crate::convert::descriptor_type;

/// A set of up to this many descriptors is written without allocating.
const ON_STACK: usize = 8;

/// Neighbouring elements of one binding, which make one write. Mesa 22 pushes an array wrongly if
/// it is given element by element.
struct Run {
    /// The position of the binding in its set.
    slot: u32,
    first_element: u32,
    /// A write has one type, even in a mutable binding.
    kind: Kind,
    /// Where its descriptors are, in the list for their type.
    listed: Range<usize>,
}

/// The writes of one set, with all that they point to.
pub(super) struct Batch<'a> {
    layout: &'a SetLayout,
    runs: SmallVec<[Run; ON_STACK]>,
    buffers: SmallVec<[vk::DescriptorBufferInfo; ON_STACK]>,
    images: SmallVec<[vk::DescriptorImageInfo; ON_STACK]>,
    texels: SmallVec<[vk::BufferView; ON_STACK]>,
    structures: SmallVec<[vk::AccelerationStructureKHR; 2]>,
    blocks: SmallVec<[&'a [u8]; 2]>,
}

/// `VkWriteDescriptorSet` has no field for these two types, which go in its `pNext` chain.
#[derive(Default)]
struct Chained<'a> {
    structures: vk::WriteDescriptorSetAccelerationStructureKHR<'a>,
    block: vk::WriteDescriptorSetInlineUniformBlock<'a>,
}

impl<'a> Batch<'a> {
    #[inline]
    pub(super) fn new(layout: &'a SetLayout) -> Self {
        Self {
            layout,
            runs: SmallVec::new(),
            buffers: SmallVec::new(),
            images: SmallVec::new(),
            texels: SmallVec::new(),
            structures: SmallVec::new(),
            blocks: SmallVec::new(),
        }
    }

    /// Adds one descriptor. `halves` has one item, or the image and then the sampler of a combined
    /// image sampler.
    #[inline]
    pub(super) fn add(&mut self, halves: &'a [Bound]) {
        let Position { slot, element, kind, .. } = halves[0].at;
        let index = match halves[0].descriptor.contents() {
            Contents::Buffer { info, .. } => append(&mut self.buffers, *info),
            Contents::Texels { view, .. } => append(&mut self.texels, *view),
            Contents::AccelerationStructure(raw) => append(&mut self.structures, *raw),
            Contents::Inline(bytes) => append(&mut self.blocks, &bytes[..]),
            Contents::Image(..) | Contents::Sampler(..) => {
                let Some(info) = self.image_info(halves) else { return };
                append(&mut self.images, info)
            }
        };
        self.extend_run(slot, element, kind, index);
    }

    /// `None` for a combined image sampler that lacks one half, which Vulkan cannot write. Only a
    /// binding that no shader uses gets this far in that state.
    fn image_info(&self, halves: &[Bound]) -> Option<vk::DescriptorImageInfo> {
        let binding = &self.layout.description().bindings()[halves[0].at.slot as usize];
        let mut info = vk::DescriptorImageInfo::default();
        for half in halves {
            match half.descriptor.contents() {
                Contents::Image(image, _) => {
                    info = info.image_view(image.view).image_layout(image.layout)
                }
                Contents::Sampler(sampler, ..) => info = info.sampler(*sampler),
                _ => {}
            }
        }
        let has_sampler = !info.sampler.is_null() || binding.has_immutable_samplers();
        let is_half = halves[0].at.kind == Kind::CombinedImageSampler
            && (info.image_view.is_null() || !has_sampler);
        if is_half { None } else { Some(info) }
    }

    /// A set has its immutable samplers from the start, but push descriptors get them only by a
    /// write, even where there is no image to bind with them.
    pub(super) fn add_lone_samplers(&mut self) {
        for (slot, binding) in (0..).zip(self.layout.description().bindings()) {
            if binding.ty != Type::SAMPLER || !binding.has_immutable_samplers() {
                continue;
            }
            for element in 0..binding.descriptors() {
                // The layout has the sampler, and Vulkan ignores this.
                let index = append(&mut self.images, vk::DescriptorImageInfo::default());
                self.extend_run(slot, element, Kind::Sampler, index);
            }
        }
    }

    /// Schedules the descriptor at `index` of its list to be written to this element.
    #[inline]
    fn extend_run(&mut self, slot: u32, element: u32, kind: Kind, index: usize) {
        // Descriptors arrive in order, so the next element is also the next in its list.
        if let Some(last) = self.runs.last_mut()
            && last.slot == slot
            && last.kind == kind
            && last.first_element + last.listed.len() as u32 == element
        {
            last.listed.end += 1;
            return;
        }
        self.runs.push(Run { slot, first_element: element, kind, listed: index..index + 1 });
    }

    /// Calls `send` with the writes to `target`, unless there are none.
    #[inline]
    pub(super) fn send(
        &self,
        target: vk::DescriptorSet,
        send: impl FnOnce(&[vk::WriteDescriptorSet]),
    ) {
        // Writes point into this list, so it has its full length before the first is made.
        let mut chains = SmallVec::<[Chained; 2]>::new();
        chains.resize_with(self.structures.len() + self.blocks.len(), Chained::default);
        let mut chains = chains.iter_mut();

        let mut writes = SmallVec::<[_; ON_STACK]>::new();
        for run in &self.runs {
            let binding = &self.layout.description().bindings()[run.slot as usize];
            let listed = run.listed.clone();
            let mut ty = binding.ty;
            if binding.is_mutable() {
                ty = descriptor_type(run.kind).unwrap_or(ty);
            }
            let write = vk::WriteDescriptorSet::default()
                .dst_set(target)
                .dst_binding(binding.binding)
                .dst_array_element(run.first_element)
                .descriptor_type(ty);
            let write = match ty {
                Type::UNIFORM_BUFFER
                | Type::STORAGE_BUFFER
                | Type::UNIFORM_BUFFER_DYNAMIC
                | Type::STORAGE_BUFFER_DYNAMIC => write.buffer_info(&self.buffers[listed]),
                Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => {
                    write.texel_buffer_view(&self.texels[listed])
                }
                Type::ACCELERATION_STRUCTURE_KHR => {
                    let chain = &mut chains.next().expect("one for each structure").structures;
                    *chain = chain.acceleration_structures(&self.structures[listed]);
                    write.descriptor_count(chain.acceleration_structure_count).push_next(chain)
                }
                Type::INLINE_UNIFORM_BLOCK => {
                    let chain = &mut chains.next().expect("one for each block").block;
                    *chain = chain.data(self.blocks[listed.start]);
                    // For an inline block, the descriptor count is its size in bytes.
                    write.descriptor_count(chain.data_size).push_next(chain)
                }
                _ => write.image_info(&self.images[listed]),
            };
            writes.push(write);
        }
        // `vkCmdPushDescriptorSetKHR` must be given at least one write.
        if !writes.is_empty() {
            send(&writes);
        }
    }
}

/// Pushes `item`, and returns its index.
#[inline]
fn append<T, const N: usize>(list: &mut SmallVec<[T; N]>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}
