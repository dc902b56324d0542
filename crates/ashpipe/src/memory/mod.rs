//! The memory behind buffers and images.

mod budget;
mod slabs;

use std::fmt;
use std::ptr::NonNull;

use ash::vk;
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};

pub use self::budget::MemoryHeap;
use self::slabs::{Class, Slabs, Slot};
use crate::device::RawDevice;
use crate::error::unsupported;
use crate::{Error, Result};

pub(crate) const KIB: u64 = 1 << 10;
pub(crate) const MIB: u64 = 1 << 20;

/// What a new object asks for.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub(crate) requirements: vk::MemoryRequirements,
    pub(crate) location: MemoryLocation,
    pub(crate) is_linear: bool,
    /// Whether it is one of the user's.
    pub(crate) is_counted: bool,
}

/// Where an object lies. It must be given back to its [`Heap`].
pub(crate) struct Place {
    pub(crate) memory: vk::DeviceMemory,
    pub(crate) offset: u64,
    pub(crate) size: u64,
    pub(crate) properties: vk::MemoryPropertyFlags,
    pub(crate) mapped: Option<NonNull<u8>>,
    is_counted: bool,
    /// It has one of these two.
    allocation: Option<Box<Allocation>>,
    slot: Option<Slot>,
}

// SAFETY: the pointer is to the driver's mapping, which any thread may use.
unsafe impl Send for Place {}
// SAFETY: as above. Whoever follows the pointer answers for that.
unsafe impl Sync for Place {}

impl Place {
    /// `size` bytes from byte `start` of `allocation`.
    fn within(allocation: &Allocation, start: u64, size: u64) -> Self {
        Self {
            // SAFETY: the handle is only bound to, and never freed.
            memory: unsafe { allocation.memory() },
            offset: allocation.offset() + start,
            size,
            properties: allocation.memory_properties(),
            // SAFETY: `start` is within the allocation, all of which is mapped.
            mapped: allocation
                .mapped_ptr()
                .map(|first| unsafe { first.cast().add(start as usize) }),
            is_counted: true,
            allocation: None,
            slot: None,
        }
    }
}

/// gpu-allocator, with slabs for small objects in front of it. It searches all its free ranges for
/// each request, and thousands of small objects would leave it thousands.
pub(crate) struct Heap {
    allocator: Allocator,
    slabs: Slabs,
    /// What the user's buffers and images take.
    allocated_bytes: u64,
}

impl Heap {
    pub(crate) fn new(device: &RawDevice, buffer_device_address: bool) -> Result<Self> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: device.instance.raw.clone(),
            device: device.raw.clone(),
            physical_device: device.physical_device,
            debug_settings: Default::default(),
            buffer_device_address,
            // Blocks start small, so that a small job stays small. The allocator keeps its last
            // block of each type even when that is empty, so they do not grow far either.
            allocation_sizes: AllocationSizes::new(8 * MIB, 8 * MIB)
                .with_max_device_memblock_size(64 * MIB)
                .with_max_host_memblock_size(64 * MIB),
        });
        let allocator = allocator.map_err(|error| unsupported!(Unsupported, "{error}"))?;
        Ok(Self { allocator, slabs: Slabs::default(), allocated_bytes: 0 })
    }

    pub(crate) fn allocated_bytes(&self) -> u64 {
        self.allocated_bytes
    }

    /// `name` is the object's, for errors.
    pub(crate) fn allocate(&mut self, request: Request, name: &dyn fmt::Display) -> Result<Place> {
        let size = request.requirements.size;
        let mut place = self.find_place(request).map_err(|error| match error {
            AllocationError::OutOfMemory => Error::OutOfMemory(format!("{size} bytes for {name}")),
            // This is how the allocator reports that the host has no memory or address space left.
            AllocationError::Internal(cause) | AllocationError::FailedToMap(cause) => {
                Error::OutOfMemory(format!("{size} bytes for {name} ({cause})"))
            }
            other => unsupported!(Unsupported, "{name} cannot be allocated: {other}"),
        })?;
        place.is_counted = request.is_counted;
        if place.is_counted {
            self.allocated_bytes += place.size;
        }
        Ok(place)
    }

    fn find_place(&mut self, request: Request) -> Result<Place, AllocationError> {
        let size = request.requirements.size;
        let Some(class) = Class::of(request) else {
            let allocation = self.ask_allocator(request)?;
            let mut place = Place::within(&allocation, 0, size);
            place.allocation = Some(Box::new(allocation));
            return Ok(place);
        };
        if !self.slabs.has_room(class) {
            let requirements = class.slab_requirements();
            let allocation = self.ask_allocator(Request { requirements, ..request })?;
            self.slabs.add(class, allocation);
        }
        let (slot, allocation) = self.slabs.take(class);
        Ok(Place { slot: Some(slot), ..Place::within(allocation, slot.offset(), size) })
    }

    fn ask_allocator(&mut self, request: Request) -> Result<Allocation, AllocationError> {
        let Request { requirements, location, is_linear: linear, .. } = request;
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let name = "ashpipe";
        self.allocator.allocate(&AllocationCreateDesc {
            name,
            requirements,
            location,
            linear,
            allocation_scheme,
        })
    }

    pub(crate) fn free(&mut self, place: Place) {
        if place.is_counted {
            self.allocated_bytes -= place.size;
        }
        let unused = match place.slot {
            Some(slot) => self.slabs.give_back(slot),
            None => place.allocation.map(|allocation| *allocation),
        };
        if let Some(allocation) = unused
            && let Err(error) = self.allocator.free(allocation)
        {
            log::error!("memory could not be freed: {error}");
        }
    }
}
