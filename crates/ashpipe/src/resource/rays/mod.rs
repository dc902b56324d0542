//! Acceleration structures.

use std::fmt;
use std::sync::Arc;

use ash::vk::{self, AccelerationStructureTypeKHR as Level, BufferUsageFlags as Usage};
use ashpipe_pipeline::Feature;

use super::Object;
use crate::error::{ensure, failed};
use crate::{Buffer, BufferDescription, Device, Memory, Result};

/// An instance's custom index and its hit record each have this many bits of a word.
const INDEX_BITS: u32 = 24;

/// Vulkan aligns a structure within its buffer to this many bytes.
const STRUCTURE_ALIGNMENT: u64 = 256;

/// Triangles or boxes for a bottom-level [`AccelerationStructure`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Geometry<'a> {
    shape: Shape<'a>,
    flags: vk::GeometryFlagsKHR,
}

#[derive(Clone, Copy, Debug)]
enum Shape<'a> {
    Triangles { positions: &'a [[f32; 3]], indices: Option<&'a [u32]> },
    Boxes(&'a [[[f32; 3]; 2]]),
}

impl<'a> Geometry<'a> {
    /// A triangle for every three positions.
    pub fn triangles(positions: &'a [[f32; 3]]) -> Self {
        Self {
            shape: Shape::Triangles { positions, indices: None },
            flags: vk::GeometryFlagsKHR::OPAQUE,
        }
    }

    /// A triangle for every three indices.
    pub fn indexed_triangles(positions: &'a [[f32; 3]], indices: &'a [u32]) -> Self {
        Self {
            shape: Shape::Triangles { positions, indices: Some(indices) },
            flags: vk::GeometryFlagsKHR::OPAQUE,
        }
    }

    /// Boxes for an intersection shader, each as its lowest and its highest corner.
    pub fn boxes(corners: &'a [[[f32; 3]; 2]]) -> Self {
        Self { shape: Shape::Boxes(corners), flags: vk::GeometryFlagsKHR::OPAQUE }
    }

    /// Has any-hit shaders run for it. By default it is opaque.
    pub fn non_opaque(self) -> Self {
        Self { flags: vk::GeometryFlagsKHR::empty(), ..self }
    }
}

/// A placed bottom-level structure, for a top-level one.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RayInstance<'a> {
    structure: &'a AccelerationStructure,
    transform: [[f32; 4]; 3],
    custom_index: u32,
    hit_record: u32,
    mask: u8,
}

impl<'a> RayInstance<'a> {
    /// `structure` where it is, seen by every ray, with the first hit record.
    pub fn new(structure: &'a AccelerationStructure) -> Self {
        let transform = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
        Self { structure, transform, custom_index: 0, hit_record: 0, mask: u8::MAX }
    }

    /// Sets the three rows of its affine transform, which must be invertible.
    pub fn transform(self, rows: [[f32; 4]; 3]) -> Self {
        Self { transform: rows, ..self }
    }

    /// Sets the 24-bit number that shaders see as `InstanceCustomIndex`.
    pub fn custom_index(self, custom_index: u32) -> Self {
        Self { custom_index, ..self }
    }

    /// Sets where its records start in the hit region of the binding table.
    pub fn hit_record(self, hit_record: u32) -> Self {
        Self { hit_record, ..self }
    }

    /// Lets only rays whose mask shares a bit with this one see it.
    pub fn mask(self, mask: u8) -> Self {
        Self { mask, ..self }
    }

    /// A `VkAccelerationStructureInstanceKHR`.
    fn to_words(self) -> Result<[u32; 16]> {
        let Self { structure, custom_index, hit_record, mask, .. } = self;
        ensure!(
            structure.0.level == Level::BOTTOM_LEVEL,
            "an instance must be of a bottom-level structure"
        );
        ensure!(
            custom_index.max(hit_record) < 1 << INDEX_BITS,
            "an instance's custom index and hit record must fit in 24 bits"
        );
        ensure!(
            determinant(self.transform).is_normal(),
            "an instance's transform must be invertible, but is {:?}; hide it with `mask(0)`",
            self.transform
        );
        let mut words = [0; 16];
        words[..12].copy_from_slice(bytemuck::cast_slice(&self.transform));
        words[12] = custom_index | u32::from(mask) << INDEX_BITS;
        // The top byte of this word holds the instance's flags, of which none is set.
        words[13] = hit_record;
        words[14..].copy_from_slice(bytemuck::cast_slice(&[structure.address()]));
        Ok(words)
    }
}

/// The determinant of the linear part of an affine transform.
fn determinant(rows: [[f32; 4]; 3]) -> f64 {
    // In `f32`, the product of three small scales could round to zero.
    let [x, y, z] = rows.map(|row| row.map(f64::from));
    x[0] * (y[1] * z[2] - y[2] * z[1]) - x[1] * (y[0] * z[2] - y[2] * z[0])
        + x[2] * (y[0] * z[1] - y[1] * z[0])
}

/// It is built before it is returned and never changes, so no command waits for it.
pub(crate) struct Structure {
    pub(super) raw: vk::AccelerationStructureKHR,
    pub(super) level: Level,
    pub(super) storage: Arc<Object>,
    /// A top level refers to its bottom levels by address, so it must keep them alive.
    _instanced: Vec<AccelerationStructure>,
}

impl Drop for Structure {
    fn drop(&mut self) {
        // SAFETY: sets, submissions and top levels hold this object for as long as they use it.
        unsafe { self.storage.gpu.structures.destroy_acceleration_structure(self.raw, None) };
    }
}

/// A built `VkAccelerationStructureKHR` with its memory. Clones share it.
#[derive(Clone)]
pub struct AccelerationStructure(pub(super) Arc<Structure>);

impl AccelerationStructure {
    /// The Vulkan handle.
    pub fn raw(&self) -> vk::AccelerationStructureKHR {
        self.0.raw
    }

    /// Its address in shaders and in instances.
    pub fn address(&self) -> vk::DeviceAddress {
        let info = vk::AccelerationStructureDeviceAddressInfoKHR::default()
            .acceleration_structure(self.raw());
        // SAFETY: the structure exists, so the device has the extension.
        unsafe { self.0.storage.gpu.structures.get_acceleration_structure_device_address(&info) }
    }
}

impl fmt::Debug for AccelerationStructure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AccelerationStructure").field(&self.raw()).field(&self.0.level).finish()
    }
}

/// What one build reads.
#[derive(Default)]
struct Inputs {
    geometries: Vec<vk::AccelerationStructureGeometryKHR<'static>>,
    /// How many triangles, boxes or instances each geometry has.
    counts: Vec<u32>,
    buffers: Vec<Buffer>,
}

impl Inputs {
    fn upload(&mut self, device: &Device, bytes: &[u8]) -> Result<vk::DeviceOrHostAddressConstKHR> {
        let usage =
            Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR | Usage::SHADER_DEVICE_ADDRESS;
        let description = BufferDescription::default().usage(usage).memory(Memory::Upload);
        let buffer = device.buffer_with(description, bytes)?;
        let device_address = buffer.address()?;
        self.buffers.push(buffer);
        Ok(vk::DeviceOrHostAddressConstKHR { device_address })
    }

    fn add_triangles(
        &mut self,
        device: &Device,
        positions: &[[f32; 3]],
        indices: Option<&[u32]>,
        flags: vk::GeometryFlagsKHR,
    ) -> Result {
        let corners = match indices {
            Some(indices) => indices.len(),
            None => positions.len(),
        };
        ensure!(corners % 3 == 0, "{corners} corners are not a whole number of triangles");
        for &index in indices.unwrap_or_default() {
            ensure!(
                (index as usize) < positions.len(),
                "index {index} is past the last of {} positions",
                positions.len()
            );
        }

        let mut triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_data(self.upload(device, bytemuck::cast_slice(positions))?)
            .vertex_stride(size_of::<[f32; 3]>() as u64)
            .max_vertex(positions.len().saturating_sub(1) as u32)
            .index_type(vk::IndexType::NONE_KHR);
        if let Some(indices) = indices {
            triangles = triangles
                .index_type(vk::IndexType::UINT32)
                .index_data(self.upload(device, bytemuck::cast_slice(indices))?);
        }
        let geometry = vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(vk::GeometryTypeKHR::TRIANGLES)
            .geometry(vk::AccelerationStructureGeometryDataKHR { triangles })
            .flags(flags);
        self.push(geometry, corners / 3);
        Ok(())
    }

    fn add_boxes(
        &mut self,
        device: &Device,
        corners: &[[[f32; 3]; 2]],
        flags: vk::GeometryFlagsKHR,
    ) -> Result {
        for (number, [low, high]) in corners.iter().enumerate() {
            // A NaN passes, as that is how Vulkan marks a box as inactive.
            let is_inverted = (0..3).any(|axis| low[axis] > high[axis]);
            ensure!(!is_inverted, "box {number} has its corners in the wrong order");
        }
        let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default()
            .data(self.upload(device, bytemuck::cast_slice(corners))?)
            .stride(size_of::<vk::AabbPositionsKHR>() as u64);
        let geometry = vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(vk::GeometryTypeKHR::AABBS)
            .geometry(vk::AccelerationStructureGeometryDataKHR { aabbs })
            .flags(flags);
        self.push(geometry, corners.len());
        Ok(())
    }

    fn add_instances(&mut self, device: &Device, instances: &[RayInstance]) -> Result {
        let words =
            instances.iter().map(|instance| instance.to_words()).collect::<Result<Vec<_>>>()?;
        let data = vk::AccelerationStructureGeometryInstancesDataKHR::default()
            .data(self.upload(device, bytemuck::cast_slice(&words))?);
        let geometry = vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(vk::GeometryTypeKHR::INSTANCES)
            .geometry(vk::AccelerationStructureGeometryDataKHR { instances: data });
        self.push(geometry, instances.len());
        Ok(())
    }

    /// The count is below 2^32, as its data fitted in one allocation.
    fn push(&mut self, geometry: vk::AccelerationStructureGeometryKHR<'static>, count: usize) {
        self.geometries.push(geometry);
        self.counts.push(count as u32);
    }
}

impl Device {
    /// Builds a bottom-level acceleration structure, of triangles or of boxes, and waits for it.
    pub fn bottom_level(&self, geometries: &[Geometry<'_>]) -> Result<AccelerationStructure> {
        self.require(Feature::ACCELERATION_STRUCTURE, "an acceleration structure")?;
        let mut inputs = Inputs::default();
        for &Geometry { shape, flags } in geometries {
            match shape {
                Shape::Triangles { positions, indices } => {
                    inputs.add_triangles(self, positions, indices, flags)?;
                }
                Shape::Boxes(corners) => inputs.add_boxes(self, corners, flags)?,
            }
        }
        let is_mixed =
            inputs.geometries.windows(2).any(|pair| pair[0].geometry_type != pair[1].geometry_type);
        ensure!(!is_mixed, "one bottom-level structure cannot hold both triangles and boxes");

        let limits = self.gpu().limits();
        let most = self.context().abilities().acceleration_structure();
        let primitives: u64 = inputs.counts.iter().copied().map(u64::from).sum();
        limits.check(
            geometries.len() as u64,
            ("maxGeometryCount", most.max_geometry_count),
            |count| format!("a geometry count of {count}"),
        )?;
        limits.check(primitives, ("maxPrimitiveCount", most.max_primitive_count), |count| {
            format!("a primitive count of {count}")
        })?;
        self.build_structure(Level::BOTTOM_LEVEL, &inputs, Vec::new())
    }

    /// Builds a top-level acceleration structure, which is what shaders bind, and waits for it. It
    /// keeps its instances' structures alive.
    pub fn top_level(&self, instances: &[RayInstance<'_>]) -> Result<AccelerationStructure> {
        self.require(Feature::ACCELERATION_STRUCTURE, "an acceleration structure")?;
        let most = self.context().abilities().acceleration_structure();
        let limit = ("maxInstanceCount", most.max_instance_count);
        self.gpu().limits().check(instances.len() as u64, limit, |count| {
            format!("an instance count of {count}")
        })?;
        for instance in instances {
            ensure!(
                Arc::ptr_eq(&instance.structure.0.storage.gpu, self.gpu()),
                "an instance's structure belongs to another device"
            );
        }

        let mut inputs = Inputs::default();
        inputs.add_instances(self, instances)?;
        let instanced = instances.iter().map(|instance| instance.structure.clone()).collect();
        self.build_structure(Level::TOP_LEVEL, &inputs, instanced)
    }

    fn build_structure(
        &self,
        level: Level,
        inputs: &Inputs,
        instanced: Vec<AccelerationStructure>,
    ) -> Result<AccelerationStructure> {
        let functions = &self.gpu().structures;
        let mut flags = vk::BuildAccelerationStructureFlagsKHR::PREFER_FAST_TRACE;
        // Any shader of this device may then ask for the positions of what it has hit.
        if self.has(Feature::RAY_TRACING_POSITION_FETCH) {
            flags |= vk::BuildAccelerationStructureFlagsKHR::ALLOW_DATA_ACCESS;
        }
        let info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(level)
            .flags(flags)
            .geometries(&inputs.geometries);
        let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
        // SAFETY: the device has the feature, and there is a count for each geometry.
        unsafe {
            functions.get_acceleration_structure_build_sizes(
                vk::AccelerationStructureBuildTypeKHR::DEVICE,
                &info,
                &inputs.counts,
                &mut sizes,
            )
        };

        let properties = self.context().abilities().acceleration_structure();
        let alignment = properties.min_acceleration_structure_scratch_offset_alignment.into();
        let scratch =
            self.addressed_buffer(sizes.build_scratch_size, Usage::STORAGE_BUFFER, alignment)?;
        let structure =
            self.empty_structure(level, sizes.acceleration_structure_size, instanced)?;

        let info = info
            .dst_acceleration_structure(structure.raw)
            .scratch_data(vk::DeviceOrHostAddressKHR { device_address: scratch.address()? });
        let whole = vk::AccelerationStructureBuildRangeInfoKHR::default();
        let ranges: Vec<_> =
            inputs.counts.iter().map(|&count| whole.primitive_count(count)).collect();
        self.run(|cmd| {
            // Should the wait fail, the build may outlast this function.
            cmd.keep(&structure);
            cmd.keep(&scratch.object);
            for buffer in &inputs.buffers {
                cmd.keep(&buffer.object);
            }
            // SAFETY: the inputs were checked, and all that the build touches is new or was written
            // by the host, and is kept.
            unsafe { functions.cmd_build_acceleration_structures(cmd.raw(), &[info], &[&ranges]) };
            Ok(())
        })?;
        Ok(AccelerationStructure(structure))
    }

    /// A structure of `size` bytes that has yet to be built.
    fn empty_structure(
        &self,
        level: Level,
        size: u64,
        instanced: Vec<AccelerationStructure>,
    ) -> Result<Arc<Structure>> {
        let usage = Usage::ACCELERATION_STRUCTURE_STORAGE_KHR;
        let storage = self.addressed_buffer(size, usage, STRUCTURE_ALIGNMENT)?;
        let info = vk::AccelerationStructureCreateInfoKHR::default()
            .buffer(storage.raw())
            .size(storage.size())
            .ty(level);
        let raw = self.queue().with_room(|| {
            // SAFETY: the buffer has the usage and the size for it, and the structure holds it.
            unsafe { self.gpu().structures.create_acceleration_structure(&info, None) }
                .map_err(failed("vkCreateAccelerationStructureKHR"))
        })?;
        Ok(Arc::new(Structure { raw, level, storage: storage.object, _instanced: instanced }))
    }

    /// An unfilled buffer in the device's memory, which the GPU reaches by its address.
    fn addressed_buffer(&self, size: u64, usage: Usage, alignment: u64) -> Result<Buffer> {
        let description = BufferDescription::new(size)
            .usage(usage | Usage::SHADER_DEVICE_ADDRESS)
            .memory(Memory::Device)
            .aligned(alignment);
        self.unfilled_buffer(&description)
    }
}
