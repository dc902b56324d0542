//! What every resource holds of its device.

use std::sync::Arc;

use ash::{ext, khr, vk};
use ashpipe_layout::{Limits, SharedDevice};
use ashpipe_pipeline::{Context, Feature};
use parking_lot::Mutex;

use super::instance::Instance;
use crate::memory::Heap;
use crate::resource::{JoinLog, SetPools, WORD};
use crate::{Error, Result};

/// Destroys the device, and then the instance, unless they are adopted.
pub(crate) struct RawDevice {
    pub(crate) raw: ash::Device,
    pub(crate) physical_device: vk::PhysicalDevice,
    pub(crate) instance: Instance,
}

impl Drop for RawDevice {
    fn drop(&mut self) {
        if !self.instance.is_adopted() {
            // SAFETY: everything made on the device holds this object, so all of that is gone.
            unsafe { self.raw.destroy_device(None) };
        }
    }
}

/// The device without its queue. Work in flight holds resources, so they must not hold the queue.
pub(crate) struct Gpu {
    pub(crate) heap: Mutex<Heap>,
    pub(crate) largest_allocation: u64,
    largest_buffer: u64,
    /// Whether some memory is mapped, coherent and cached.
    pub(crate) has_cached_memory: bool,
    /// A bit for each type of memory that is only allocated once it is needed.
    pub(crate) lazy_memory_types: u32,
    pub(crate) has_memory_budget: bool,
    pub(crate) joins: JoinLog,
    pub(crate) set_pools: Mutex<SetPools>,
    pub(crate) structures: khr::acceleration_structure::Device,
    pub(crate) meshes: ext::mesh_shader::Device,
    /// `None` if the instance has no `VK_EXT_debug_utils`.
    pub(crate) labels: Option<ext::debug_utils::Device>,
    pub(crate) queue_families: Vec<vk::QueueFamilyProperties>,
    pub(crate) shared: SharedDevice,
    pub(crate) owner: Arc<RawDevice>,
}

impl Gpu {
    pub(super) fn new(owner: Arc<RawDevice>, context: &Context) -> Result<Self> {
        let instance = &owner.instance.raw;
        let device = &owner.raw;
        let heap = Heap::new(&owner, context.abilities().has(Feature::BUFFER_DEVICE_ADDRESS))?;

        let mut sizes = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut buffers = vk::PhysicalDeviceMaintenance4Properties::default();
        let mut head =
            vk::PhysicalDeviceProperties2::default().push_next(&mut sizes).push_next(&mut buffers);
        // SAFETY: the device has Vulkan 1.3, which knows these structs.
        unsafe { instance.get_physical_device_properties2(owner.physical_device, &mut head) };
        let largest_allocation = sizes.max_memory_allocation_size;
        // Buffers are padded to whole words, so the limit is rounded down to one.
        let largest_buffer = buffers.max_buffer_size.min(largest_allocation) / WORD * WORD;

        // SAFETY: the physical device is this instance's.
        let memory =
            unsafe { instance.get_physical_device_memory_properties(owner.physical_device) };
        let cached = vk::MemoryPropertyFlags::HOST_COHERENT | vk::MemoryPropertyFlags::HOST_CACHED;
        let has_cached_memory =
            memory.memory_types_as_slice().iter().any(|ty| ty.property_flags.contains(cached));
        let mut lazy_memory_types = 0;
        for (index, ty) in memory.memory_types_as_slice().iter().enumerate() {
            if ty.property_flags.contains(vk::MemoryPropertyFlags::LAZILY_ALLOCATED) {
                lazy_memory_types |= 1 << index;
            }
        }
        let mut labels = None;
        if owner.instance.has(ext::debug_utils::NAME) {
            labels = Some(ext::debug_utils::Device::new(instance, device));
        }
        // SAFETY: the physical device is this instance's.
        let queue_families =
            unsafe { instance.get_physical_device_queue_family_properties(owner.physical_device) };

        Ok(Self {
            heap: Mutex::new(heap),
            largest_allocation,
            largest_buffer,
            has_cached_memory,
            lazy_memory_types,
            has_memory_budget: context
                .abilities()
                .enabled()
                .has_extension(ext::memory_budget::NAME),
            joins: JoinLog::default(),
            set_pools: Mutex::new(SetPools::new(context.abilities())),
            structures: khr::acceleration_structure::Device::new(instance, device),
            meshes: ext::mesh_shader::Device::new(instance, device),
            labels,
            queue_families,
            shared: context.device().clone(),
            owner,
        })
    }

    #[inline]
    pub(crate) fn raw(&self) -> &ash::Device {
        &self.owner.raw
    }

    #[inline]
    pub(crate) fn limits(&self) -> &Limits {
        self.shared.limits()
    }

    pub(crate) fn check_buffer_size(&self, size: u64) -> Result {
        if size > self.largest_buffer {
            return Err(Error::OutOfMemory(format!(
                "a buffer of {size} bytes is over the largest allocation, {}",
                self.largest_buffer
            )));
        }
        Ok(())
    }
}
