//! A buffer or an image, with its memory and what the GPU has done to it.

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ash::vk;
use ashpipe_reflect::text::Printable;
use foldhash::HashMap;
use gpu_allocator::MemoryLocation;
use parking_lot::{Mutex, ReentrantMutex};

use super::group::Membership;
use crate::device::Gpu;
use crate::error::{ensure, failed, misuse};
use crate::memory::{Place, Request};
use crate::track::{Cells, History, overlap};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) enum Handle {
    Buffer {
        raw: vk::Buffer,
        size: u64,
    },
    Image {
        raw: vk::Image,
        aspects: vk::ImageAspectFlags,
        levels: u32,
        layers: u32,
        format: vk::Format,
        extent: vk::Extent3D,
    },
}

impl Handle {
    pub(crate) fn image(
        raw: vk::Image,
        info: &vk::ImageCreateInfo,
        aspects: vk::ImageAspectFlags,
    ) -> Self {
        Self::Image {
            raw,
            aspects,
            levels: info.mip_levels,
            layers: info.array_layers,
            format: info.format,
            extent: info.extent,
        }
    }

    /// A buffer has a cell for each byte, and an image for each layer of each mip level.
    #[inline]
    pub(crate) fn cell_count(self) -> u64 {
        match self {
            Self::Buffer { size, .. } => size.max(1),
            Self::Image { levels, layers, .. } => u64::from(levels) * u64::from(layers),
        }
    }
}

/// Mip levels and layers of an image.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub(crate) levels: Range<u32>,
    pub(crate) layers: Range<u32>,
}

impl From<vk::ImageSubresourceLayers> for Region {
    fn from(raw: vk::ImageSubresourceLayers) -> Self {
        Self {
            levels: raw.mip_level..raw.mip_level + 1,
            layers: raw.base_array_layer..raw.base_array_layer + raw.layer_count,
        }
    }
}

/// Bytes of a mapped buffer that the user's code has in hand.
#[derive(Clone, PartialEq)]
pub(crate) struct Loan {
    pub(crate) bytes: Cells,
    pub(crate) writes: bool,
}

/// Holding this lock keeps submissions from using the object, so the host may touch its memory.
pub(crate) struct Uses {
    pub(crate) history: History,
    /// What the next submission that uses a swapchain's image must wait for.
    pub(crate) acquired: Option<vk::Semaphore>,
    /// It is a swapchain's image, and the presentation engine has it.
    pub(crate) is_withdrawn: bool,
    /// It has been released to other code, and not acquired again.
    pub(crate) is_away: bool,
    /// By the address of the group.
    pub(crate) memberships: HashMap<usize, Membership>,
    pub(crate) loans: Vec<Loan>,
}

impl Uses {
    /// Checks that no loan of `object` is in the way of reading `bytes`, or of writing them.
    #[inline]
    pub(crate) fn check_loans(&self, object: &Object, bytes: &Cells, writes: bool) -> Result {
        for loan in &self.loans {
            ensure!(
                !(overlap(&loan.bytes, bytes) && (loan.writes || writes)),
                Mapped,
                "bytes {bytes:?} of {object} cannot be {} while bytes {:?} are mapped; do this \
                 after the closure of `map` or `map_mut` has returned",
                if writes { "written" } else { "read" },
                loan.bytes
            );
        }
        Ok(())
    }
}

/// What every recording reads comes first, so that it takes few cache lines.
#[repr(C)]
pub(crate) struct Object {
    pub(crate) gpu: Arc<Gpu>,
    /// Whether it has ever been in a group. If not, nobody need lock it to ask which.
    pub(crate) was_member: AtomicBool,
    pub(crate) is_mapped: bool,
    /// It is mapped without the host's caches, and the device has other memory that is cached.
    pub(crate) is_slow_to_read: bool,
    pub(crate) handle: Handle,
    /// The host holds this while it reads or writes in several steps. Other threads' commands that
    /// use the object are then not submitted until it is done.
    pub(crate) turn: ReentrantMutex<()>,
    pub(crate) uses: Mutex<Uses>,
    pub(super) place: Option<Place>,
    name: Option<Box<str>>,
    /// What keeps a handle alive that is not ours to destroy: its swapchain, or its importer's owner.
    lender: Option<Arc<dyn Any + Send + Sync>>,
}

impl Object {
    /// Takes `handle` over, unless it has a `lender`.
    pub(crate) fn new(
        gpu: &Arc<Gpu>,
        handle: Handle,
        name: Option<&str>,
        lender: Option<Arc<dyn Any + Send + Sync>>,
    ) -> Self {
        if let Some(name) = name {
            // SAFETY: the object was just made on this device, and is not shared yet.
            unsafe {
                match handle {
                    Handle::Buffer { raw, .. } => gpu.shared.set_name(raw, name),
                    Handle::Image { raw, .. } => gpu.shared.set_name(raw, name),
                }
            }
        }
        let uses = Uses {
            history: History::new(handle.cell_count()),
            acquired: None,
            is_withdrawn: false,
            is_away: false,
            memberships: HashMap::default(),
            loans: Vec::new(),
        };
        Self {
            handle,
            gpu: gpu.clone(),
            was_member: AtomicBool::new(false),
            is_mapped: false,
            is_slow_to_read: false,
            turn: ReentrantMutex::new(()),
            uses: uses.into(),
            place: None,
            name: name.map(Box::from),
            lender,
        }
    }

    /// What a new object needs, to lie in `location` at a multiple of `alignment`.
    pub(crate) fn request(&self, location: MemoryLocation, alignment: u64) -> Request {
        let device = self.gpu.raw();
        // SAFETY: the handle is this device's.
        let (requirements, is_linear) = unsafe {
            match self.handle {
                Handle::Buffer { raw, .. } => (device.get_buffer_memory_requirements(raw), true),
                Handle::Image { raw, .. } => (device.get_image_memory_requirements(raw), false),
            }
        };
        let requirements = requirements.alignment(requirements.alignment.max(alignment));
        Request { requirements, location, is_linear, is_counted: true }
    }

    /// Gives a new object the memory of its own [`request`](Self::request).
    pub(crate) fn allocate(mut self, request: Request) -> Result<Arc<Self>> {
        let place = self.gpu.heap.lock().allocate(request, &self)?;
        // It is stored before binding, so that `drop` frees it if that fails.
        let &mut Place { memory, offset, properties, mapped, .. } = self.place.insert(place);
        let device = self.gpu.raw();
        // SAFETY: the handle has no memory yet, and this was allocated to its requirements.
        unsafe {
            match self.handle {
                Handle::Buffer { raw, .. } => device
                    .bind_buffer_memory(raw, memory, offset)
                    .map_err(failed("vkBindBufferMemory")),
                Handle::Image { raw, .. } => device
                    .bind_image_memory(raw, memory, offset)
                    .map_err(failed("vkBindImageMemory")),
            }
        }?;
        self.is_slow_to_read = request.location == MemoryLocation::CpuToGpu
            && self.gpu.has_cached_memory
            && !properties.contains(vk::MemoryPropertyFlags::HOST_CACHED);
        // Memory for the GPU alone may happen to be mapped, but is not promised to be coherent.
        self.is_mapped = request.location != MemoryLocation::GpuOnly && mapped.is_some();
        Ok(Arc::new(self))
    }

    /// Whether the host can write to its memory, as it can if it [is mapped](Self::is_mapped).
    pub(super) fn is_coherent(&self) -> bool {
        let coherent = vk::MemoryPropertyFlags::HOST_COHERENT;
        self.place
            .as_ref()
            .is_some_and(|place| place.mapped.is_some() && place.properties.contains(coherent))
    }

    /// Where these `bytes` of a [coherent](Self::is_coherent) buffer are.
    pub(crate) fn pointer(&self, bytes: Cells) -> *mut [u8] {
        let place = self.place.as_ref().expect("a buffer has memory");
        let first = place.mapped.expect("the buffer is mapped").as_ptr();
        assert!(bytes.start <= bytes.end && bytes.end <= place.size);
        let length = (bytes.end - bytes.start) as usize;
        std::ptr::slice_from_raw_parts_mut(first.wrapping_add(bytes.start as usize), length)
    }

    /// Null for an image.
    pub(crate) fn raw_buffer(&self) -> vk::Buffer {
        match self.handle {
            Handle::Buffer { raw, .. } => raw,
            Handle::Image { .. } => vk::Buffer::null(),
        }
    }

    /// Whether another thread has its [`turn`](Self::turn).
    #[inline]
    pub(crate) fn is_taken(&self) -> bool {
        self.turn.is_locked() && !self.turn.is_owned_by_current_thread()
    }

    /// Whether a write to it can wait for the next submission. What is lent may be gone by then,
    /// or be needed by its owner before. What is away must be refused, which only a submission does.
    pub(crate) fn can_gather(&self) -> bool {
        !self.is_lent() && !self.uses.lock().is_away
    }

    pub(crate) fn is_lent(&self) -> bool {
        self.lender.is_some()
    }

    pub(crate) fn away_error(&self) -> Error {
        misuse!(
            WrongOwner,
            "{self} has been released to other code, and must be acquired before it is used; call \
             `acquire_buffer` or `acquire_image`"
        )
    }

    /// The cells of a region of an image. They go level by level, so it is one run if it has every
    /// layer, and otherwise one for each level.
    #[inline]
    pub(crate) fn cells_of(&self, region: &Region) -> impl Iterator<Item = Cells> + use<> {
        let all_layers = match self.handle {
            Handle::Image { layers, .. } => u64::from(layers),
            Handle::Buffer { .. } => 0,
        };
        let first_layer = u64::from(region.layers.start);
        let mut levels = region.levels.clone();
        let mut length = region.layers.len() as u64;
        if length == all_layers {
            length *= levels.len() as u64;
            levels.end = levels.start + 1;
        }
        levels.map(move |level| {
            let start = u64::from(level) * all_layers + first_layer;
            start..start + length
        })
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, self.handle) {
            (Some(name), Handle::Buffer { .. }) => write!(f, "buffer `{}`", Printable(name)),
            (Some(name), Handle::Image { .. }) => write!(f, "image `{}`", Printable(name)),
            (None, Handle::Buffer { size, .. }) => write!(f, "an unnamed {size}-byte buffer"),
            (None, Handle::Image { format, extent, .. }) => {
                write!(f, "an unnamed {} x {}", extent.width, extent.height)?;
                if extent.depth > 1 {
                    write!(f, " x {}", extent.depth)?;
                }
                write!(f, " {format:?} image")
            }
        }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: views, sets and submissions hold this object for as long as they use it.
        unsafe {
            match self.handle {
                _ if self.lender.is_some() => {}
                Handle::Buffer { raw, .. } => self.gpu.raw().destroy_buffer(raw, None),
                Handle::Image { raw, .. } => self.gpu.raw().destroy_image(raw, None),
            }
        }
        if let Some(place) = self.place.take() {
            self.gpu.heap.lock().free(place);
        }
        // It may destroy the handle, so it must go before this lets go of the device.
        self.lender = None;
    }
}
