//! A descriptor pool for sets of one layout. Its sets are reused, never freed one by one.

use ash::vk;
use ashpipe_layout::SetLayout;

use super::{MappingLimit, Mappings};
use crate::Result;
use crate::error::failed;

// The most that one pool holds, unless a single set has more descriptors.
const MAX_SETS: usize = 256;
const MAX_DESCRIPTORS: u64 = 1 << 20;

/// Sets of one kind can come from the same pool.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SetKind {
    /// A pool holds its layout, so this value is not reused while there is one.
    layout: vk::DescriptorSetLayout,
    /// The most that a set's last binding may have, if its count is variable.
    variable_room: Option<u32>,
}

impl SetKind {
    #[inline]
    pub(crate) fn new(layout: &SetLayout, variable_room: Option<u32>) -> Self {
        Self { layout: layout.raw(), variable_room }
    }
}

/// Pools of one shape can stand in for each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PoolShape {
    kind: SetKind,
    pub(super) sets: usize,
    /// Of all the sets together.
    pub(super) descriptors: u64,
}

impl PoolShape {
    /// For a user that has `held` such sets already. Pools double, so that few are needed.
    pub(crate) fn new(layout: &SetLayout, variable_room: Option<u32>, held: usize) -> Self {
        let each: u64 =
            sizes(layout, variable_room).map(|size| u64::from(size.descriptor_count)).sum();
        let fitting = (MAX_DESCRIPTORS / each.max(1)) as usize;
        let sets = held.min(MAX_SETS).min(fitting).max(1);
        Self { kind: SetKind::new(layout, variable_room), sets, descriptors: each * sets as u64 }
    }
}

/// What one set takes from a pool.
fn sizes(
    layout: &SetLayout,
    variable_room: Option<u32>,
) -> impl Iterator<Item = vk::DescriptorPoolSize> {
    layout.description().bindings().iter().map(move |binding| {
        let is_variable =
            binding.flags().contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT);
        let most = binding.count().fixed().unwrap_or(0);
        let descriptor_count = match variable_room {
            Some(room) if is_variable => room.min(most),
            _ => most,
        };
        vk::DescriptorPoolSize { ty: binding.ty(), descriptor_count }
    })
}

/// It is made for exactly its shape's sets, so it cannot run out or fragment.
pub(crate) struct Pool {
    raw: vk::DescriptorPool,
    layout: SetLayout,
    pub(super) shape: PoolShape,
    /// Those that have been allocated. The first `lent` are in use.
    sets: Vec<vk::DescriptorSet>,
    lent: usize,
    _mappings: Option<Mappings>,
}

impl Pool {
    pub(super) fn new(
        layout: &SetLayout,
        shape: PoolShape,
        limit: Option<MappingLimit>,
    ) -> Result<Self> {
        let mappings = match limit {
            Some(limit) => Some(limit.take(shape.sets)?),
            None => None,
        };
        let count = shape.sets as u32;
        let mut pool_sizes = Vec::new();
        let mut inline_blocks = 0;
        for size in sizes(layout, shape.kind.variable_room) {
            // Vulkan takes no size of zero, and no empty list of them.
            pool_sizes.push(size.descriptor_count(size.descriptor_count.max(1) * count));
            // An inline block's size is in bytes, so Vulkan asks apart how many blocks there are.
            if size.ty == vk::DescriptorType::INLINE_UNIFORM_BLOCK {
                inline_blocks += count;
            }
        }
        if pool_sizes.is_empty() {
            pool_sizes.push(vk::DescriptorPoolSize::default().descriptor_count(1));
        }
        let mut inline = vk::DescriptorPoolInlineUniformBlockCreateInfo::default()
            .max_inline_uniform_block_bindings(inline_blocks);
        let mut info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(count)
            .pool_sizes(&pool_sizes)
            .push_next(&mut inline);
        if layout.description().is_updated_after_bind() {
            info.flags |= vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND;
        }
        // SAFETY: the sizes and flags come from a layout that exists on this device.
        let raw = unsafe { layout.device().raw().create_descriptor_pool(&info, None) }
            .map_err(failed("vkCreateDescriptorPool"))?;
        Ok(Self {
            raw,
            layout: layout.clone(),
            shape,
            sets: Vec::new(),
            lent: 0,
            _mappings: mappings,
        })
    }

    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.lent == self.shape.sets
    }

    /// A set that nothing else uses. It may hold the descriptors of an earlier use.
    ///
    /// The pool must not be full, and must have room for `variable_count`.
    #[inline]
    pub(crate) fn take(&mut self, variable_count: Option<u32>) -> Result<vk::DescriptorSet> {
        if self.lent == self.sets.len() {
            self.allocate(variable_count)?;
        }
        self.lent += 1;
        Ok(self.sets[self.lent - 1])
    }

    /// Like [`take`](Self::take), if that needs no allocating.
    #[inline]
    pub(crate) fn take_allocated(&mut self) -> Option<vk::DescriptorSet> {
        let set = *self.sets.get(self.lent)?;
        self.lent += 1;
        Some(set)
    }

    fn allocate(&mut self, variable_count: Option<u32>) -> Result {
        let layouts = [self.layout.raw()];
        let counts = [variable_count.unwrap_or(0)];
        let mut variable = vk::DescriptorSetVariableDescriptorCountAllocateInfo::default()
            .descriptor_counts(&counts);
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.raw)
            .set_layouts(&layouts)
            .push_next(&mut variable);
        // SAFETY: the pool is ours alone, and has room for this set.
        let sets = unsafe { self.layout.device().raw().allocate_descriptor_sets(&info) };
        self.sets.extend(sets.map_err(failed("vkAllocateDescriptorSets"))?);
        Ok(())
    }

    /// Takes every set back.
    ///
    /// # Safety
    ///
    /// Nothing uses them any more.
    pub(super) unsafe fn reset(&mut self) -> Result {
        self.lent = 0;
        // A set cannot change its count, and every descriptor within that may have to be valid.
        if self.shape.kind.variable_room.is_some() {
            self.sets.clear();
            // SAFETY: the caller's promise.
            unsafe {
                self.layout.device().raw().reset_descriptor_pool(self.raw, Default::default())
            }
            .map_err(failed("vkResetDescriptorPool"))?;
        }
        Ok(())
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: submissions and kept sets give their sets back only once nothing uses them.
        unsafe { self.layout.device().raw().destroy_descriptor_pool(self.raw, None) };
    }
}
