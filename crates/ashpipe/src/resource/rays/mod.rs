//! Acceleration structures.

mod geometry;
mod inputs;
mod instance;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use ash::vk::{
    self, AccelerationStructureTypeKHR as Level, BufferUsageFlags as Usage,
    BuildAccelerationStructureFlagsKHR as Flags,
};
use ashpipe_pipeline::Feature;
use parking_lot::Mutex;

pub use self::geometry::Geometry;
pub(crate) use self::inputs::Inputs;
use self::inputs::Shape;
pub use self::inputs::StructureInput;
pub use self::instance::RayInstance;
use super::{Handle, Object};
use crate::device::Gpu;
use crate::error::{ensure, failed};
use crate::queue::Record;
use crate::{Buffer, BufferDescription, Device, Memory, Result};

/// Vulkan aligns a structure within its buffer to this many bytes.
const STRUCTURE_ALIGNMENT: u64 = 256;

/// The bottom levels that a top level refers to. It does so by address, and so must keep them alive.
pub(crate) type Instanced = Arc<[AccelerationStructure]>;

pub(crate) struct Structure {
    pub(crate) raw: vk::AccelerationStructureKHR,
    pub(crate) level: Level,
    pub(crate) flags: Flags,
    pub(crate) sizes: vk::AccelerationStructureBuildSizesInfoKHR<'static>,
    pub(crate) storage: Arc<Object>,
    /// One cell that stands for all the device's structures, which builds write and shaders read. A
    /// ray reaches any number of them, and is ordered at the cost of one.
    pub(crate) family: Arc<Object>,
    address: vk::DeviceAddress,
    shapes: Vec<Shape>,
    /// The first that the host has given for each geometry.
    topologies: Vec<OnceLock<u64>>,
    /// These two are as the last submitted build leaves them.
    is_built: AtomicBool,
    instanced: Mutex<Instanced>,
}

impl Structure {
    /// Makes a device's [`family`](Self::family).
    pub(crate) fn new_family(gpu: &Arc<Gpu>) -> Arc<Object> {
        Arc::new(Object::new(gpu, Handle::Buffer { raw: vk::Buffer::null(), size: 1 }, None, None))
    }

    /// One with room for `inputs`, that has yet to be built.
    pub(crate) fn new(device: &Device, inputs: &Inputs, flags: Flags) -> Result<Arc<Self>> {
        let flags = checked_flags(device, flags)?;
        let functions = &device.gpu().structures;
        let info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(inputs.level)
            .flags(flags)
            .geometries(&inputs.geometries);
        let counts: Vec<_> = inputs.shapes.iter().map(|shape| shape.primitives).collect();
        let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
        let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
        // SAFETY: the device has the feature, and there is a count for each geometry.
        unsafe {
            functions.get_acceleration_structure_build_sizes(on_device, &info, &counts, &mut sizes)
        };

        let usage = Usage::ACCELERATION_STRUCTURE_STORAGE_KHR;
        let storage = device.addressed_buffer(
            sizes.acceleration_structure_size,
            usage,
            STRUCTURE_ALIGNMENT,
        )?;
        let info = vk::AccelerationStructureCreateInfoKHR::default()
            .buffer(storage.raw())
            .size(storage.size())
            .ty(inputs.level);
        let raw = device.queue().with_room(|| {
            // SAFETY: the buffer has the usage and the size for it, and the structure holds it.
            unsafe { functions.create_acceleration_structure(&info, None) }
                .map_err(failed("vkCreateAccelerationStructureKHR"))
        })?;
        let info =
            vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(raw);
        Ok(Arc::new(Self {
            raw,
            level: inputs.level,
            flags,
            sizes,
            storage: storage.object,
            family: device.structure_family().clone(),
            // SAFETY: the structure has just been made, on memory that has an address.
            address: unsafe { functions.get_acceleration_structure_device_address(&info) },
            shapes: inputs.shapes.clone(),
            topologies: inputs
                .topologies
                .iter()
                .map(|given| given.map_or(OnceLock::new(), OnceLock::from))
                .collect(),
            is_built: AtomicBool::new(false),
            instanced: Mutex::default(),
        }))
    }

    pub(crate) fn is_built(&self) -> bool {
        self.is_built.load(Ordering::Acquire)
    }

    /// Takes a build as submitted, and returns what the structure referred to until then.
    pub(crate) fn note_build(&self, instanced: &Instanced) -> Instanced {
        self.is_built.store(true, Ordering::Release);
        std::mem::replace(&mut self.instanced.lock(), instanced.clone())
    }

    /// Checks that the next command of `record` can use it. With none, that is any command.
    pub(crate) fn check_usable(
        self: &Arc<Self>,
        device: &Device,
        record: Option<&Record>,
    ) -> Result {
        ensure!(
            Arc::ptr_eq(&self.storage.gpu, device.gpu()),
            WrongDevice,
            "an acceleration structure belongs to another device"
        );
        ensure!(
            record.map_or(self.is_built(), |record| record.finds_built(self)),
            StructureNotBuilt,
            "an acceleration structure's build has not been submitted; until it is, only the \
             later commands of that recording can use it, and no kept set"
        );
        Ok(())
    }

    /// Checks that it can be built again from `inputs`.
    pub(crate) fn check_same_shape(&self, inputs: &Inputs) -> Result {
        ensure!(
            self.level == inputs.level && self.shapes.len() == inputs.shapes.len(),
            StructureMismatch,
            "a {:?} structure of {} geometries cannot become a {:?} one of {}; build a new one",
            self.level,
            self.shapes.len(),
            inputs.level,
            inputs.shapes.len()
        );
        for (number, (own, given)) in self.shapes.iter().zip(&inputs.shapes).enumerate() {
            ensure!(
                own == given,
                StructureMismatch,
                "geometry {number} of a structure was {own}, and cannot become {given}; build a \
                 new one"
            );
            if let Some(given) = inputs.topologies[number] {
                ensure!(
                    *self.topologies[number].get_or_init(|| given) == given,
                    StructureMismatch,
                    "geometry {number} of a structure cannot change its indices, or which of its \
                     primitives are inactive; build a new one"
                );
            }
        }
        Ok(())
    }
}

/// The flags that a structure gets if `wanted` are asked for.
fn checked_flags(device: &Device, wanted: Flags) -> Result<Flags> {
    let preferences = Flags::PREFER_FAST_TRACE | Flags::PREFER_FAST_BUILD;
    let known = preferences
        | Flags::ALLOW_UPDATE
        | Flags::ALLOW_COMPACTION
        | Flags::LOW_MEMORY
        | Flags::ALLOW_DATA_ACCESS;
    ensure!(
        known.contains(wanted),
        InvalidArgument,
        "ashpipe builds no structures with the flags {:?}",
        wanted & !known
    );
    ensure!(
        !wanted.contains(preferences),
        InvalidArgument,
        "a structure cannot prefer both a fast trace and a fast build"
    );
    if wanted.contains(Flags::ALLOW_DATA_ACCESS) {
        device.require(Feature::RAY_TRACING_POSITION_FETCH, "the flag ALLOW_DATA_ACCESS")?;
    }
    // Any shader of this device may then ask for the positions of what it has hit.
    if device.has(Feature::RAY_TRACING_POSITION_FETCH) {
        return Ok(wanted | Flags::ALLOW_DATA_ACCESS);
    }
    Ok(wanted)
}

impl Drop for Structure {
    fn drop(&mut self) {
        // SAFETY: sets, submissions and top levels hold this object for as long as they use it.
        unsafe { self.storage.gpu.structures.destroy_acceleration_structure(self.raw, None) };
    }
}

/// A `VkAccelerationStructureKHR` with its memory. Clones share it.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Device, Geometry, RayInstance};
/// # fn f(device: &Device, corners: &[[f32; 3]]) -> ashpipe::Result {
/// let mesh = device.bottom_level(&[Geometry::triangles(corners)])?;
/// let scene = device.top_level(&[RayInstance::new(&mesh)])?;
/// # Ok(()) }
/// ```
#[doc(alias = "VkAccelerationStructureKHR")]
#[derive(Clone)]
pub struct AccelerationStructure(pub(crate) Arc<Structure>);

impl AccelerationStructure {
    /// Returns the `VkAccelerationStructureKHR`.
    pub fn raw(&self) -> vk::AccelerationStructureKHR {
        self.0.raw
    }

    /// Returns the structure's device address, for shaders and instances.
    ///
    /// If recordings build or change the structure, a command that reaches it this way must declare
    /// that, with [`Call::traces`](crate::Call::traces).
    #[doc(alias = "vkGetAccelerationStructureDeviceAddressKHR")]
    pub fn address(&self) -> vk::DeviceAddress {
        self.0.address
    }
}

impl fmt::Debug for AccelerationStructure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AccelerationStructure").field(&self.raw()).field(&self.0.level).finish()
    }
}

impl Device {
    /// Builds a bottom-level acceleration structure of triangles or of boxes, with
    /// `PREFER_FAST_TRACE`, and waits for it.
    ///
    /// [`Commands::build_structure`](crate::Commands::build_structure) does not wait, and takes
    /// flags.
    ///
    /// # Errors
    ///
    /// It fails as [`Commands::build_structure`](crate::Commands::build_structure) and
    /// [`submit`](Self::submit) do.
    #[doc(alias = "BLAS")]
    pub fn bottom_level(&self, geometries: &[Geometry<'_>]) -> Result<AccelerationStructure> {
        self.run(|cmd| {
            cmd.build_structure(StructureInput::Geometries(geometries), Flags::PREFER_FAST_TRACE)
        })
    }

    /// Builds a top-level acceleration structure, which is what shaders bind, with
    /// `PREFER_FAST_TRACE`, and waits for it. It keeps its instances' structures alive.
    ///
    /// # Errors
    ///
    /// It fails as [`Commands::build_structure`](crate::Commands::build_structure) and
    /// [`submit`](Self::submit) do.
    #[doc(alias = "TLAS")]
    pub fn top_level(&self, instances: &[RayInstance<'_>]) -> Result<AccelerationStructure> {
        self.run(|cmd| {
            cmd.build_structure(StructureInput::Instances(instances), Flags::PREFER_FAST_TRACE)
        })
    }

    /// An unfilled buffer in the device's memory, which the GPU reaches by its address.
    pub(crate) fn addressed_buffer(
        &self,
        size: u64,
        usage: Usage,
        alignment: u64,
    ) -> Result<Buffer> {
        let description = BufferDescription::new(size)
            .usage(usage | Usage::SHADER_DEVICE_ADDRESS)
            .memory(Memory::Device)
            .aligned(alignment);
        self.unfilled_buffer(&description)
    }
}
