//! Checking what a structure is built from, and putting it where the GPU can read it.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};

use ash::vk::{
    self, AccelerationStructureGeometryDataKHR as Data, AccelerationStructureTypeKHR as Level,
    BufferUsageFlags as Usage, GeometryFlagsKHR as Flags, GeometryTypeKHR as Type,
};
use ashpipe_layout::FormatInfo;
use ashpipe_pipeline::Feature;
use bytemuck::NoUninit;

use super::Instanced;
use super::geometry::{Indices, Source, Vertices};
use crate::error::{ensure, misuse, unsupported};
use crate::resource::index_width;
use crate::track::Cells;
use crate::{
    AccelerationStructure, Buffer, BufferDescription, BufferRange, Device, Geometry, Memory,
    RayInstance, Result,
};

const USAGE: Usage = Usage::from_raw(
    Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR.as_raw()
        | Usage::SHADER_DEVICE_ADDRESS.as_raw(),
);

/// The geometries or instances that an [`AccelerationStructure`] is built from; see
/// [`Commands::build_structure`](crate::Commands::build_structure).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum StructureInput<'a> {
    /// The triangles, or the boxes, of a bottom level.
    Geometries(&'a [Geometry<'a>]),
    /// The instances of a top level.
    Instances(&'a [RayInstance<'a>]),
    /// The instances of a top level, as `VkAccelerationStructureInstanceKHR`s that lie packed in a
    /// buffer, with the bottom levels that they may refer to. They are trusted to be valid, and to
    /// have no [addresses](AccelerationStructure::address) but those, or 0.
    InstanceBuffer(BufferRange<'a>, &'a [AccelerationStructure]),
}

/// All that must stay the same of a geometry when its structure is built again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shape {
    ty: Type,
    flags: Flags,
    /// Its triangles, boxes or instances.
    pub(crate) primitives: u32,
    vertices: u32,
    format: vk::Format,
    index_type: vk::IndexType,
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ty, flags, primitives, vertices, format, index_type } = *self;
        match ty {
            Type::INSTANCES => return write!(f, "{primitives} instances"),
            Type::AABBS => write!(f, "{primitives} boxes")?,
            _ => write!(f, "{primitives} triangles of {vertices} {format:?} vertices")?,
        }
        if index_type != vk::IndexType::NONE_KHR {
            write!(f, " and {index_type:?} indices")?;
        }
        write!(f, " with flags [{flags:?}]")
    }
}

impl Shape {
    fn new(ty: Type, flags: Flags, primitives: u64) -> Self {
        Self {
            ty,
            flags,
            primitives: primitives.try_into().unwrap_or(u32::MAX),
            vertices: 0,
            format: vk::Format::UNDEFINED,
            index_type: vk::IndexType::NONE_KHR,
        }
    }
}

/// What one build reads.
pub(crate) struct Inputs {
    pub(crate) level: Level,
    /// These three have an entry for each geometry.
    pub(crate) geometries: Vec<vk::AccelerationStructureGeometryKHR<'static>>,
    pub(crate) shapes: Vec<Shape>,
    /// A hash of its indices and of which primitives are inactive, if the host has given them.
    pub(crate) topologies: Vec<Option<u64>>,
    pub(crate) reads: Vec<(Buffer, Cells)>,
    pub(crate) instanced: Instanced,
}

impl Inputs {
    pub(crate) fn new(device: &Device, input: StructureInput) -> Result<Self> {
        device.require(Feature::ACCELERATION_STRUCTURE, "an acceleration structure")?;
        let mut inputs = Self {
            level: Level::TOP_LEVEL,
            geometries: Vec::new(),
            shapes: Vec::new(),
            topologies: Vec::new(),
            reads: Vec::new(),
            instanced: Instanced::default(),
        };
        match input {
            StructureInput::Geometries(geometries) => {
                inputs.level = Level::BOTTOM_LEVEL;
                for geometry in geometries {
                    inputs.add_geometry(device, geometry)?;
                }
            }
            StructureInput::Instances(instances) => {
                let words = instances
                    .iter()
                    .map(|instance| instance.to_words())
                    .collect::<Result<Vec<_>>>()?;
                inputs.add_instances(upload(device, &words)?.range(..))?;
                inputs.instanced =
                    instances.iter().map(|instance| instance.structure.clone()).collect();
            }
            StructureInput::InstanceBuffer(range, structures) => {
                inputs.add_instances(range)?;
                inputs.instanced = structures.into();
            }
        }
        inputs.check_totals(device)?;
        Ok(inputs)
    }

    fn check_totals(&self, device: &Device) -> Result {
        let is_mixed = self.shapes.windows(2).any(|pair| pair[0].ty != pair[1].ty);
        ensure!(
            !is_mixed,
            InvalidArgument,
            "one bottom-level structure cannot hold both triangles and boxes"
        );
        let limits = device.gpu().limits();
        let most = device.context().abilities().acceleration_structure();
        let primitives: u64 = self.shapes.iter().map(|shape| u64::from(shape.primitives)).sum();
        if self.level == Level::TOP_LEVEL {
            let limit = ("maxInstanceCount", most.max_instance_count);
            return Ok(
                limits.check(primitives, limit, |count| format!("an instance count of {count}"))?
            );
        }
        let limit = ("maxGeometryCount", most.max_geometry_count);
        limits.check(self.shapes.len() as u64, limit, |count| {
            format!("a geometry count of {count}")
        })?;
        let limit = ("maxPrimitiveCount", most.max_primitive_count);
        Ok(limits.check(primitives, limit, |count| format!("a primitive count of {count}"))?)
    }

    fn add_geometry(&mut self, device: &Device, geometry: &Geometry) -> Result {
        let Geometry { source, flags } = *geometry;
        let known = Flags::OPAQUE | Flags::NO_DUPLICATE_ANY_HIT_INVOCATION;
        ensure!(
            known.contains(flags),
            InvalidArgument,
            "{flags:?} are not flags of a geometry that Vulkan defines"
        );
        let topology = match source {
            Source::Triangles { positions, indices } => {
                for &index in indices.unwrap_or_default() {
                    ensure!(
                        (index as usize) < positions.len(),
                        OutOfRange,
                        "index {index} is past the last of {} positions",
                        positions.len()
                    );
                }
                let vertex_buffer = upload(device, positions)?;
                let index_buffer = indices.map(|indices| upload(device, indices)).transpose()?;
                let stride = size_of::<[f32; 3]>() as u32;
                let vertices = Vertices {
                    range: vertex_buffer.range(..),
                    format: vk::Format::R32G32B32_SFLOAT,
                    stride,
                };
                let given = index_buffer
                    .as_ref()
                    .map(|buffer| Indices { range: buffer.range(..), ty: vk::IndexType::UINT32 });
                self.add_triangles(device, vertices, given, flags)?;
                Some(topology(indices, positions.iter().map(|position| position[0])))
            }
            Source::Boxes(corners) => {
                for (number, [low, high]) in corners.iter().enumerate() {
                    // A NaN passes, as that is how Vulkan marks a box as inactive.
                    let is_inverted = (0..3).any(|axis| low[axis] > high[axis]);
                    ensure!(
                        !is_inverted,
                        InvalidArgument,
                        "box {number} has its corners in the wrong order"
                    );
                }
                self.add_boxes(upload(device, corners)?.range(..), flags)?;
                Some(topology(None, corners.iter().map(|[low, _]| low[0])))
            }
            Source::TriangleBuffer { vertices, indices } => {
                self.add_triangles(device, vertices, indices, flags)?;
                None
            }
            Source::BoxBuffer(corners) => {
                self.add_boxes(corners, flags)?;
                None
            }
        };
        self.topologies.push(topology);
        Ok(())
    }

    fn add_triangles(
        &mut self,
        device: &Device,
        vertices: Vertices,
        indices: Option<Indices>,
        flags: Flags,
    ) -> Result {
        let Vertices { range, format, stride } = vertices;
        let info = position_format(device, format)?;
        let alignment = info.alignment();
        let size = u64::from(info.block_size());
        ensure!(
            stride >= info.block_size() && stride.is_multiple_of(alignment),
            Misaligned,
            "positions of {format:?} cannot have a stride of {stride}: they take {size} bytes, \
             and align to {alignment} ({})",
            range.buffer.object
        );
        let (address, bytes) = self.read(range, "positions", alignment.into())?;
        // The last vertex need not fill its stride.
        let vertex_count = if bytes < size { 0 } else { (bytes - size) / u64::from(stride) + 1 };
        let Ok(vertex_count) = u32::try_from(vertex_count) else {
            return Err(misuse!(
                OutOfRange,
                "{vertex_count} positions are more than an index can reach ({})",
                range.buffer.object
            ));
        };
        let mut triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(format)
            .vertex_data(address)
            .vertex_stride(stride.into())
            .max_vertex(vertex_count.saturating_sub(1))
            .index_type(vk::IndexType::NONE_KHR);

        let mut corners = u64::from(vertex_count);
        if let Some(Indices { range, ty }) = indices {
            let width = index_width(ty)?;
            (triangles.index_data, corners) = self.read_packed(range, "indices", width, width)?;
            triangles.index_type = ty;
            ensure!(
                corners == 0 || vertex_count > 0,
                OutOfRange,
                "there are {corners} indices, but no positions"
            );
        }
        ensure!(
            corners % 3 == 0,
            WrongSize,
            "{corners} corners are not a whole number of triangles"
        );
        let shape = Shape {
            vertices: vertex_count,
            format,
            index_type: triangles.index_type,
            ..Shape::new(Type::TRIANGLES, flags, corners / 3)
        };
        self.push(shape, Data { triangles });
        Ok(())
    }

    fn add_boxes(&mut self, corners: BufferRange, flags: Flags) -> Result {
        const ALIGNMENT: u64 = 8;
        let size = size_of::<vk::AabbPositionsKHR>() as u64;
        let (address, count) = self.read_packed(corners, "boxes", size, ALIGNMENT)?;
        let aabbs =
            vk::AccelerationStructureGeometryAabbsDataKHR::default().data(address).stride(size);
        self.push(Shape::new(Type::AABBS, flags, count), Data { aabbs });
        Ok(())
    }

    fn add_instances(&mut self, range: BufferRange) -> Result {
        const ALIGNMENT: u64 = 16;
        let size = size_of::<vk::AccelerationStructureInstanceKHR>() as u64;
        let (address, count) = self.read_packed(range, "instances", size, ALIGNMENT)?;
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(address);
        self.push(Shape::new(Type::INSTANCES, Flags::empty(), count), Data { instances });
        self.topologies.push(None);
        Ok(())
    }

    fn push(&mut self, shape: Shape, data: Data<'static>) {
        let geometry = vk::AccelerationStructureGeometryKHR::default();
        self.geometries.push(geometry.geometry_type(shape.ty).geometry(data).flags(shape.flags));
        self.shapes.push(shape);
    }

    /// Notes that the build reads `range`, and returns its address and its size.
    fn read(
        &mut self,
        range: BufferRange,
        what: &str,
        alignment: u64,
    ) -> Result<(vk::DeviceOrHostAddressConstKHR, u64)> {
        let bytes = range.checked(USAGE)?;
        let size = bytes.end - bytes.start;
        // Even the address of nothing must lie within a buffer.
        let start = if size == 0 { 0 } else { bytes.start };
        let device_address = range.buffer.address()? + start;
        ensure!(
            device_address.is_multiple_of(alignment),
            Misaligned,
            "{what} cannot start at byte {start} of {}: they align to {alignment}",
            range.buffer.object
        );
        self.reads.push((range.buffer.clone(), bytes));
        Ok((vk::DeviceOrHostAddressConstKHR { device_address }, size))
    }

    /// Like [`read`](Self::read), for items of `size` bytes. It returns their count.
    fn read_packed(
        &mut self,
        range: BufferRange,
        what: &str,
        size: u64,
        alignment: u64,
    ) -> Result<(vk::DeviceOrHostAddressConstKHR, u64)> {
        let (address, bytes) = self.read(range, what, alignment)?;
        ensure!(
            bytes.is_multiple_of(size),
            WrongSize,
            "{bytes} bytes of {} are not whole {what}, which take {size} each",
            range.buffer.object
        );
        Ok((address, bytes / size))
    }
}

fn upload<T: NoUninit>(device: &Device, data: &[T]) -> Result<Buffer> {
    device.buffer_with(BufferDescription::default().usage(USAGE).memory(Memory::Upload), data)
}

fn position_format(device: &Device, format: vk::Format) -> Result<FormatInfo> {
    let features = device.context().profile().format_features(format).buffer;
    let is_supported =
        features.contains(vk::FormatFeatureFlags2::ACCELERATION_STRUCTURE_VERTEX_BUFFER_KHR);
    match FormatInfo::of(format) {
        Some(info) if is_supported => Ok(info),
        _ => Err(unsupported!(
            UnsupportedFormat,
            "{} builds no acceleration structures from positions of {format:?}",
            device.name()
        )),
    }
}

/// A vertex or a box is inactive if its first coordinate is NaN.
fn topology(indices: Option<&[u32]>, first_coordinates: impl Iterator<Item = f32>) -> u64 {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    indices.hash(&mut hasher);
    for (number, x) in first_coordinates.enumerate() {
        if x.is_nan() {
            number.hash(&mut hasher);
        }
    }
    hasher.finish()
}
