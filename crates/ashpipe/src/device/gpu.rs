//! What every resource holds of its device.

use std::sync::Arc;

use ash::{ext, khr, vk};
use ashpipe_layout::{Limits, SharedDevice};
use ashpipe_pipeline::{Context, Feature};
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};
use parking_lot::Mutex;

use super::instance::Instance;
use crate::resource::{SetPools, WORD};
use crate::{Error, Result};

/// Destroys the device, and then the instance.
pub(crate) struct RawDevice {
    pub(crate) raw: ash::Device,
    pub(crate) physical_device: vk::PhysicalDevice,
    pub(crate) instance: Instance,
}

impl Drop for RawDevice {
    fn drop(&mut self) {
        // SAFETY: everything made on the device holds this object, so all of that is gone.
        unsafe { self.raw.destroy_device(None) };
    }
}

/// The device without its queue. Work in flight holds resources, so they must not hold the queue.
pub(crate) struct Gpu {
    allocator: Mutex<Allocator>,
    pub(crate) largest_allocation: u64,
    pub(crate) largest_buffer: u64,
    /// Whether some memory is mapped, coherent and cached.
    pub(crate) has_cached_memory: bool,
    pub(crate) set_pools: Mutex<SetPools>,
    pub(crate) structures: khr::acceleration_structure::Device,
    pub(crate) meshes: ext::mesh_shader::Device,
    pub(crate) shared: SharedDevice,
    pub(crate) owner: Arc<RawDevice>,
}

impl Gpu {
    pub(super) fn new(owner: Arc<RawDevice>, context: &Context) -> Result<Self> {
        const MIB: u64 = 1 << 20;
        let instance = &owner.instance.raw;
        let device = &owner.raw;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: device.clone(),
            physical_device: owner.physical_device,
            debug_settings: Default::default(),
            buffer_device_address: context.abilities().has(Feature::BUFFER_DEVICE_ADDRESS),
            // Blocks start small, so that a small job stays small.
            allocation_sizes: AllocationSizes::new(8 * MIB, 8 * MIB)
                .with_max_device_memblock_size(256 * MIB)
                .with_max_host_memblock_size(64 * MIB),
        });
        let allocator = allocator.map_err(|error| Error::Unsupported(error.to_string()))?;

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

        Ok(Self {
            allocator: Mutex::new(allocator),
            largest_allocation,
            largest_buffer,
            has_cached_memory,
            set_pools: Mutex::new(SetPools::new(context.abilities())),
            structures: khr::acceleration_structure::Device::new(instance, device),
            meshes: ext::mesh_shader::Device::new(instance, device),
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

    pub(crate) fn allocate(
        &self,
        name: &str,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Allocation> {
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let wanted =
            AllocationCreateDesc { name, requirements, location, linear, allocation_scheme };
        self.allocator.lock().allocate(&wanted).map_err(|error| match error {
            AllocationError::OutOfMemory => {
                Error::OutOfMemory(format!("{} bytes for {name}", requirements.size))
            }
            // This is how the allocator reports that the host has no memory or address space left.
            AllocationError::Internal(cause) | AllocationError::FailedToMap(cause) => {
                Error::OutOfMemory(format!("{} bytes for {name} ({cause})", requirements.size))
            }
            other => Error::Unsupported(format!("{name} cannot be allocated: {other}")),
        })
    }

    pub(crate) fn free(&self, allocation: Allocation) {
        if let Err(error) = self.allocator.lock().free(allocation) {
            log::error!("memory could not be freed: {error}");
        }
    }

    pub(crate) fn allocated_bytes(&self) -> u64 {
        self.allocator.lock().generate_report().total_allocated_bytes
    }
}
