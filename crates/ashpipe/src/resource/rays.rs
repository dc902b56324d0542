//! Acceleration structures.

use std::fmt;
use std::sync::Arc;

use ash::vk::{self, AccelerationStructureTypeKHR as Level, BufferUsageFlags as Usage};
use ashpipe_pipeline::Feature;

use super::Object;
use crate::error::{ensure, failed};
use crate::{Buffer, BufferDescription, Device, Memory, Result};

/// Triangles or boxes for a bottom-level [`AccelerationStructure`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Geometry<'a> {
    shape: Shape<'a>,
    flags: vk::GeometryFlagsKHR,
}

#[derive(Clone, Copy, Debug)]
enum Shape<'a> {
    Triangles(&'a [[f32; 3]], Option<&'a [u32]>),
    Boxes(&'a [[[f32; 3]; 2]]),
}

impl<'a> Geometry<'a> {
    /// A triangle for every three positions.
    pub fn triangles(positions: &'a [[f32; 3]]) -> Self {
        Self { shape: Shape::Triangles(positions, None), flags: vk::GeometryFlagsKHR::OPAQUE }
    }

    /// A triangle for every three indices.
    pub fn indexed_triangles(positions: &'a [[f32; 3]], indices: &'a [u32]) -> Self {
        Self {
            shape: Shape::Triangles(positions, Some(indices)),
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
            custom_index.max(hit_record) < 1 << 24,
            "an instance's custom index and hit record must fit in 24 bits"
        );
        let [x, y, z] = self.transform.map(|row| row.map(f64::from));
        let determinant = x[0] * (y[1] * z[2] - y[2] * z[1]) - x[1] * (y[0] * z[2] - y[2] * z[0])
            + x[2] * (y[0] * z[1] - y[1] * z[0]);
        ensure!(
            determinant.is_normal(),
            "an instance's transform must be invertible, but is {:?}; hide it with `mask(0)`",
            self.transform
        );
        let mut words = [0; 16];
        words[..12].copy_from_slice(bytemuck::cast_slice(&self.transform));
        words[12..14].copy_from_slice(&[custom_index | u32::from(mask) << 24, hit_record]);
        words[14..].copy_from_slice(bytemuck::cast_slice(&[structure.address()]));
        Ok(words)
    }
}

/// It is built before it is returned and never changes, so no command waits for it.
pub(crate) struct Structure {
    pub(super) raw: vk::AccelerationStructureKHR,
    pub(super) level: Level,
    pub(super) storage: Arc<Object>,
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
    counts: Vec<u32>,
    buffers: Vec<Buffer>,
}

impl Inputs {
    fn upload(&mut self, device: &Device, bytes: &[u8]) -> Result<vk::DeviceOrHostAddressConstKHR> {
        let usage =
            Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR | Usage::SHADER_DEVICE_ADDRESS;
        let buffer = device
            .buffer_with(BufferDescription::default().usage(usage).memory(Memory::Upload), bytes)?;
        let device_address = buffer.address()?;
        self.buffers.push(buffer);
        Ok(vk::DeviceOrHostAddressConstKHR { device_address })
    }

    fn add(&mut self, device: &Device, Geometry { shape, flags }: Geometry) -> Result {
        let (kind, data, count) = match shape {
            Shape::Triangles(positions, indices) => {
                let corners = indices.map_or(positions.len(), <[u32]>::len);
                ensure!(corners % 3 == 0, "{corners} corners are not a whole number of triangles");
                let stray =
                    indices.into_iter().flatten().find(|&&index| index as usize >= positions.len());
                ensure!(
                    stray.is_none(),
                    "index {} is past the last of {} positions",
                    stray.unwrap_or(&0),
                    positions.len()
                );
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
                (
                    vk::GeometryTypeKHR::TRIANGLES,
                    vk::AccelerationStructureGeometryDataKHR { triangles },
                    corners / 3,
                )
            }
            Shape::Boxes(corners) => {
                let inverted = corners
                    .iter()
                    .position(|[low, high]| low.iter().zip(high).any(|(low, high)| low > high));
                ensure!(
                    inverted.is_none(),
                    "box {} has its corners in the wrong order",
                    inverted.unwrap_or(0)
                );
                let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default()
                    .data(self.upload(device, bytemuck::cast_slice(corners))?)
                    .stride(size_of::<vk::AabbPositionsKHR>() as u64);
                (
                    vk::GeometryTypeKHR::AABBS,
                    vk::AccelerationStructureGeometryDataKHR { aabbs },
                    corners.len(),
                )
            }
        };
        self.push(
            vk::AccelerationStructureGeometryKHR::default()
                .geometry_type(kind)
                .geometry(data)
                .flags(flags),
            count,
        );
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
        geometries.iter().try_for_each(|&geometry| inputs.add(self, geometry))?;
        let is_mixed =
            inputs.geometries.windows(2).any(|pair| pair[0].geometry_type != pair[1].geometry_type);
        ensure!(!is_mixed, "one bottom-level structure cannot hold both triangles and boxes");

        let (limits, most) =
            (self.gpu().limits(), self.context().abilities().acceleration_structure());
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
        let limit = (
            "maxInstanceCount",
            self.context().abilities().acceleration_structure().max_instance_count,
        );
        self.gpu().limits().check(instances.len() as u64, limit, |count| {
            format!("an instance count of {count}")
        })?;
        let is_ours =
            |instance: &RayInstance| Arc::ptr_eq(&instance.structure.0.storage.gpu, self.gpu());
        ensure!(instances.iter().all(is_ours), "an instance's structure belongs to another device");

        let words =
            instances.iter().map(|instance| instance.to_words()).collect::<Result<Vec<_>>>()?;
        let mut inputs = Inputs::default();
        let data = vk::AccelerationStructureGeometryInstancesDataKHR::default()
            .data(inputs.upload(self, bytemuck::cast_slice(&words))?);
        let geometry = vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(vk::GeometryTypeKHR::INSTANCES);
        inputs.push(
            geometry.geometry(vk::AccelerationStructureGeometryDataKHR { instances: data }),
            instances.len(),
        );
        self.build_structure(
            Level::TOP_LEVEL,
            &inputs,
            instances.iter().map(|instance| instance.structure.clone()).collect(),
        )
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

        let buffer = |size, usage, alignment| {
            let description =
                BufferDescription::new(size).usage(usage | Usage::SHADER_DEVICE_ADDRESS);
            self.unfilled_buffer(&description.memory(Memory::Device).aligned(alignment))
        };
        let scratch_alignment = self
            .context()
            .abilities()
            .acceleration_structure()
            .min_acceleration_structure_scratch_offset_alignment;
        let scratch =
            buffer(sizes.build_scratch_size, Usage::STORAGE_BUFFER, scratch_alignment.into())?;
        let storage = buffer(
            sizes.acceleration_structure_size,
            Usage::ACCELERATION_STRUCTURE_STORAGE_KHR,
            256,
        )?;
        let create_info = vk::AccelerationStructureCreateInfoKHR::default()
            .buffer(storage.raw())
            .size(storage.size())
            .ty(level);
        let raw = self.queue().with_room(|| {
            // SAFETY: the buffer has the usage and the size for it, and the structure holds it.
            unsafe { functions.create_acceleration_structure(&create_info, None) }
                .map_err(failed("vkCreateAccelerationStructureKHR"))
        })?;
        let structure =
            Arc::new(Structure { raw, level, storage: storage.object, _instanced: instanced });

        let info = info
            .dst_acceleration_structure(raw)
            .scratch_data(vk::DeviceOrHostAddressKHR { device_address: scratch.address()? });
        let ranges: Vec<_> = inputs
            .counts
            .iter()
            .map(|&count| {
                vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count)
            })
            .collect();
        self.run(|cmd| {
            // Should the wait fail, the build may outlast this function.
            cmd.keep(&structure);
            for buffer in inputs.buffers.iter().chain([&scratch]) {
                cmd.keep(&buffer.object);
            }
            // SAFETY: the inputs were checked, and all that the build touches is new or was written
            // by the host, and is kept.
            unsafe { functions.cmd_build_acceleration_structures(cmd.raw(), &[info], &[&ranges]) };
            Ok(())
        })?;
        Ok(AccelerationStructure(structure))
    }
}
