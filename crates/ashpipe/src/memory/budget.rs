//! How much memory the device has to give.

use ash::vk;

use crate::Device;

/// One of a device's memory heaps, at one moment; see [`Device::memory_budget`].
#[doc(alias = "VkMemoryHeap")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryHeap {
    /// Its size in bytes.
    pub size: u64,
    /// How many bytes this process can take in all before allocating may fail or things slow down.
    /// Where the driver does not tell, this is the size.
    pub budget: u64,
    /// How many bytes this process has taken, if the driver tells.
    pub usage: Option<u64>,
    /// Whether it is the GPU's own memory.
    pub is_device_local: bool,
}

impl Device {
    /// Returns the present budget of each memory heap, from `VK_EXT_memory_budget`. Other programs
    /// change it, so ask again from time to time.
    #[doc(alias("heapBudget", "heapUsage"))]
    pub fn memory_budget(&self) -> Vec<MemoryHeap> {
        let has_budget = self.gpu().has_memory_budget;
        let mut budgets = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        let mut head = vk::PhysicalDeviceMemoryProperties2::default();
        if has_budget {
            head = head.push_next(&mut budgets);
        }
        // SAFETY: the physical device is this instance's, and knows each struct in the chain.
        unsafe {
            self.instance()
                .get_physical_device_memory_properties2(self.physical_device(), &mut head)
        };
        let properties = head.memory_properties;

        let mut heaps = Vec::new();
        for (index, heap) in properties.memory_heaps_as_slice().iter().enumerate() {
            heaps.push(MemoryHeap {
                size: heap.size,
                budget: if has_budget { budgets.heap_budget[index] } else { heap.size },
                usage: if has_budget { Some(budgets.heap_usage[index]) } else { None },
                is_device_local: heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL),
            });
        }
        heaps
    }
}
