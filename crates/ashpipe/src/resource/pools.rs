//! Descriptor pools that grow as needed. Their sets are reused, never freed one by one.

use ash::vk;
use ashpipe_layout::SetLayout;
use foldhash::HashMap;

use crate::Result;
use crate::error::failed;

const MAX_SETS_PER_POOL: usize = 1024;

/// Sets of one layout and one variable count. Each pool is made for exactly its sets, so it cannot
/// run out or fragment.
struct Stock {
    layout: SetLayout,
    variable_count: Option<u32>,
    pools: Vec<vk::DescriptorPool>,
    sets: Vec<vk::DescriptorSet>,
    /// The first `lent` of the sets are in use.
    lent: usize,
}

impl Stock {
    fn grow(&mut self) -> Result {
        let (device, description) = (self.layout.device().raw(), self.layout.description());
        let mut sizes = description.pool_sizes();
        let widest = sizes.iter().map(|size| size.descriptor_count as usize).fold(1, usize::max);
        let count = self.sets.len().min(MAX_SETS_PER_POOL).min((1 << 20) / widest).max(1);
        sizes.iter_mut().for_each(|size| size.descriptor_count *= count as u32);
        if sizes.is_empty() {
            sizes.push(vk::DescriptorPoolSize {
                ty: vk::DescriptorType::SAMPLER,
                descriptor_count: 1,
            });
        }
        let inline = description
            .bindings()
            .iter()
            .filter(|binding| binding.ty() == vk::DescriptorType::INLINE_UNIFORM_BLOCK);
        let mut inline = vk::DescriptorPoolInlineUniformBlockCreateInfo::default()
            .max_inline_uniform_block_bindings((inline.count() * count) as u32);
        let mut info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(count as u32)
            .pool_sizes(&sizes)
            .push_next(&mut inline);
        if description.is_updated_after_bind() {
            info.flags |= vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND;
        }
        // SAFETY: the sizes and flags come from a layout that exists on this device.
        let pool = unsafe { device.create_descriptor_pool(&info, None) }
            .map_err(failed("vkCreateDescriptorPool"))?;
        self.pools.push(pool);

        let (layouts, counts) =
            (vec![self.layout.raw(); count], vec![self.variable_count.unwrap_or(0); count]);
        let mut variable = vk::DescriptorSetVariableDescriptorCountAllocateInfo::default()
            .descriptor_counts(&counts);
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool)
            .set_layouts(&layouts)
            .push_next(&mut variable);
        // SAFETY: the pool is new, and has room for exactly these sets.
        self.sets.extend(
            unsafe { device.allocate_descriptor_sets(&info) }
                .map_err(failed("vkAllocateDescriptorSets"))?,
        );
        Ok(())
    }
}

impl Drop for Stock {
    fn drop(&mut self) {
        for &pool in &self.pools {
            // SAFETY: a stock is dropped only once nothing uses its sets.
            unsafe { self.layout.device().raw().destroy_descriptor_pool(pool, None) };
        }
    }
}

#[derive(Default)]
pub(crate) struct SetPools(HashMap<(vk::DescriptorSetLayout, Option<u32>), Stock>);

impl SetPools {
    /// A set that nothing else uses. It may hold the descriptors of an earlier use.
    #[inline]
    pub(crate) fn take(
        &mut self,
        layout: &SetLayout,
        variable_count: Option<u32>,
    ) -> Result<vk::DescriptorSet> {
        // The stock holds the layout, so its handle's value is not reused meanwhile.
        let stock = self.0.entry((layout.raw(), variable_count)).or_insert_with(|| Stock {
            layout: layout.clone(),
            variable_count,
            pools: Vec::new(),
            sets: Vec::new(),
            lent: 0,
        });
        if stock.lent == stock.sets.len() {
            stock.grow()?;
        }
        stock.lent += 1;
        Ok(stock.sets[stock.lent - 1])
    }

    /// Returns one set. The pools go with the last of their kind.
    pub(super) fn give_back(
        &mut self,
        layout: &SetLayout,
        variable_count: Option<u32>,
        set: vk::DescriptorSet,
    ) {
        let key = (layout.raw(), variable_count);
        let Some(stock) = self.0.get_mut(&key) else { return };
        // Sets that come back singly are told apart by their owners, so only the free ones matter.
        stock.lent -= 1;
        stock.sets[stock.lent] = set;
        if stock.lent == 0 {
            self.0.remove(&key);
        }
    }

    /// Returns every set. Pools that were not drawn on since the last time go.
    pub(crate) fn give_back_all(&mut self) {
        self.0.retain(|_, stock| std::mem::take(&mut stock.lent) > 0);
    }
}
