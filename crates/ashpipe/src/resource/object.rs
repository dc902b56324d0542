//! A buffer or an image, with its memory and what the GPU has done to it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::Allocation;
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::Result;
use crate::device::Gpu;
use crate::error::failed;
use crate::queue::State;

#[derive(Clone, Copy)]
pub(crate) enum Handle {
    Buffer(vk::Buffer),
    Image { raw: vk::Image, aspects: vk::ImageAspectFlags, levels: u32, layers: u32 },
}

/// The numbers of the last submissions that used an object, and that wrote it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Uses {
    pub(crate) last: u64,
    pub(crate) last_write: u64,
    /// What the next submission that uses a swapchain's image must wait for.
    pub(crate) acquired: Option<vk::Semaphore>,
}

/// Holding this lock keeps submissions from using the object, so the host may touch its memory.
pub(crate) struct History {
    /// One for each cell.
    pub(crate) states: SmallVec<[State; 1]>,
    pub(crate) uses: Uses,
    /// It is a swapchain's image, and the presentation engine has it.
    pub(crate) is_withdrawn: bool,
    pub(crate) allocation: Option<Allocation>,
}

pub(crate) struct Object {
    pub(crate) handle: Handle,
    pub(crate) history: Mutex<History>,
    pub(crate) is_mapped: bool,
    /// It is mapped without the host's caches, and the device has other memory that is cached.
    pub(crate) is_slow_to_read: bool,
    name: Option<Box<str>>,
    /// The swapchain of an image that is not ours to destroy.
    lender: Option<Arc<dyn Any + Send + Sync>>,
    pub(crate) gpu: Arc<Gpu>,
}

impl Object {
    /// Takes `handle` over, unless it has a `lender`.
    pub(crate) fn new(
        gpu: &Arc<Gpu>,
        handle: Handle,
        name: Option<&str>,
        lender: Option<Arc<dyn Any + Send + Sync>>,
    ) -> Self {
        let history = History {
            states: SmallVec::new(),
            uses: Uses::default(),
            is_withdrawn: lender.is_some(),
            allocation: None,
        };
        let mut object = Self {
            handle,
            history: history.into(),
            is_mapped: false,
            is_slow_to_read: false,
            name: name.map(Box::from),
            lender,
            gpu: gpu.clone(),
        };
        object.history.get_mut().states =
            SmallVec::from_elem(State::default(), object.cell_count());
        if let Some(name) = name {
            // SAFETY: the object was just made on this device, and is not shared yet.
            unsafe {
                match handle {
                    Handle::Buffer(raw) => gpu.shared.set_name(raw, name),
                    Handle::Image { raw, .. } => gpu.shared.set_name(raw, name),
                }
            }
        }
        object
    }

    /// Gives a new object its memory, at a multiple of `alignment`.
    pub(super) fn allocate(
        mut self,
        location: MemoryLocation,
        alignment: u64,
    ) -> Result<Arc<Self>> {
        let device = self.gpu.raw();
        // SAFETY: the handle is this device's.
        let (requirements, is_linear) = unsafe {
            match self.handle {
                Handle::Buffer(raw) => (device.get_buffer_memory_requirements(raw), true),
                Handle::Image { raw, .. } => (device.get_image_memory_requirements(raw), false),
            }
        };
        let requirements = requirements.alignment(requirements.alignment.max(alignment));
        let allocation = self.gpu.allocate(&self.to_string(), requirements, location, is_linear)?;
        // It is stored before binding, so that `drop` frees it if that fails.
        let allocation = self.history.get_mut().allocation.insert(allocation);
        // SAFETY: the handle has no memory yet, and this was allocated to its requirements.
        unsafe {
            let memory = allocation.memory();
            let offset = allocation.offset();
            match self.handle {
                Handle::Buffer(raw) => device
                    .bind_buffer_memory(raw, memory, offset)
                    .map_err(failed("vkBindBufferMemory")),
                Handle::Image { raw, .. } => device
                    .bind_image_memory(raw, memory, offset)
                    .map_err(failed("vkBindImageMemory")),
            }
        }?;
        self.is_slow_to_read = location == MemoryLocation::CpuToGpu
            && self.gpu.has_cached_memory
            && !allocation.memory_properties().contains(vk::MemoryPropertyFlags::HOST_CACHED);
        // Memory for the GPU alone may happen to be mapped, but is not promised to be coherent.
        self.is_mapped = location != MemoryLocation::GpuOnly;
        Ok(Arc::new(self))
    }

    /// Hazards are tracked for a buffer as a whole, and for each level of each layer of an image.
    pub(crate) fn cell_count(&self) -> usize {
        match self.handle {
            Handle::Buffer(_) => 1,
            Handle::Image { levels, layers, .. } => (levels * layers) as usize,
        }
    }

    /// The number of the cell for one level of one layer.
    #[inline]
    pub(crate) fn cell(&self, level: u32, layer: u32) -> u32 {
        match self.handle {
            Handle::Buffer(_) => 0,
            Handle::Image { layers, .. } => level * layers + layer,
        }
    }

    /// The part of the image that a [cell](Self::cell) stands for. `None` for a buffer.
    #[inline]
    pub(crate) fn subresource(&self, cell: u32) -> Option<(vk::Image, vk::ImageSubresourceRange)> {
        let Handle::Image { raw, aspects, layers, .. } = self.handle else { return None };
        let range = vk::ImageSubresourceRange {
            aspect_mask: aspects,
            base_mip_level: cell / layers,
            level_count: 1,
            base_array_layer: cell % layers,
            layer_count: 1,
        };
        Some((raw, range))
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, self.handle) {
            (Some(name), Handle::Buffer(_)) => write!(f, "buffer `{name}`"),
            (Some(name), Handle::Image { .. }) => write!(f, "image `{name}`"),
            (None, Handle::Buffer(_)) => f.write_str("a buffer"),
            (None, Handle::Image { .. }) => f.write_str("an image"),
        }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: views, sets and submissions hold this object for as long as they use it.
        unsafe {
            match self.handle {
                _ if self.lender.is_some() => {}
                Handle::Buffer(raw) => self.gpu.raw().destroy_buffer(raw, None),
                Handle::Image { raw, .. } => self.gpu.raw().destroy_image(raw, None),
            }
        }
        if let Some(allocation) = self.history.get_mut().allocation.take() {
            self.gpu.free(allocation);
        }
    }
}
