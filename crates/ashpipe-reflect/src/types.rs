//! Views of types.

use std::fmt;

use crate::tables::{Flags, Shape, TypeRow, present};
use crate::text::Printable;
use crate::{ImageFormat, Member, Module, ScalarType, SpecConstant, StorageClass};

/// A type. Displays much as WGSL would write it: `vec3<f32>`, `array<Light, 4>`.
#[derive(Clone, Copy)]
pub struct Type<'m> {
    pub(crate) module: &'m Module,
    pub(crate) index: u32,
}

/// What a [`Type`] is made of.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are described with their variants")]
pub enum TypeKind<'m> {
    /// A number or truth value.
    Scalar(ScalarType),
    /// Several scalars.
    #[non_exhaustive]
    Vector { scalar: ScalarType, components: u32 },
    /// Several column vectors.
    #[non_exhaustive]
    Matrix { scalar: ScalarType, columns: u32, rows: u32 },
    /// `length` is `None` for a runtime array, and `stride` outside a block.
    #[non_exhaustive]
    Array { element: Type<'m>, length: Option<u32>, stride: Option<u32> },
    /// See [`Type::members`].
    Struct,
    /// `pointee` is `None` for an untyped pointer. Buffer references may form cycles.
    #[non_exhaustive]
    Pointer { class: StorageClass, pointee: Option<Type<'m>> },
    /// An image or texel buffer.
    Image(ImageType),
    /// A sampler.
    Sampler,
    /// An image with its sampler.
    SampledImage(ImageType),
    /// An acceleration structure.
    AccelerationStructure,
    /// Anything else, such as a ray query or a type newer than our grammar.
    Other,
}

impl<'m> Type<'m> {
    #[inline]
    pub(crate) fn row(&self) -> &'m TypeRow {
        self.module.tables.ty(self.index)
    }

    #[inline]
    pub(crate) fn sibling(&self, index: u32) -> Self {
        Self { index, ..*self }
    }

    /// The result id, which tells the types of one module apart.
    pub fn id(&self) -> u32 {
        self.row().id
    }

    /// The name of a struct, unless it was stripped.
    pub fn name(&self) -> Option<&'m str> {
        self.module.tables.name(self.row().name)
    }

    /// What the type is made of.
    pub fn kind(&self) -> TypeKind<'m> {
        let array = |element, length| TypeKind::Array {
            element: self.sibling(element),
            length,
            stride: self.stride(),
        };
        match self.row().shape {
            Shape::Scalar(scalar) => TypeKind::Scalar(scalar),
            Shape::Vector { scalar, count, .. } => TypeKind::Vector { scalar, components: count },
            Shape::SizedVector { scalar, .. } => {
                TypeKind::Vector { scalar, components: self.part_count() }
            }
            Shape::Matrix { scalar, columns, rows, .. } => {
                TypeKind::Matrix { scalar, columns: columns.into(), rows: rows.into() }
            }
            Shape::Array { element, .. } => {
                array(element, Some(self.module.extents[self.index as usize].length))
            }
            Shape::RuntimeArray { element } => array(element, None),
            Shape::Struct(_) => TypeKind::Struct,
            Shape::Pointer { class, pointee } => TypeKind::Pointer {
                class,
                pointee: present(pointee).map(|pointee| self.sibling(pointee)),
            },
            Shape::Image(image) => TypeKind::Image(image),
            Shape::Sampler => TypeKind::Sampler,
            Shape::SampledImage(image) => TypeKind::SampledImage(image),
            Shape::AccelerationStructure => TypeKind::AccelerationStructure,
            Shape::Tensor | Shape::Other => TypeKind::Other,
        }
    }

    /// The type of a scalar, or of the components of a vector or matrix.
    #[inline]
    pub fn scalar(&self) -> Option<ScalarType> {
        self.row().shape.scalar()
    }

    /// The bytes from one element of an array to the next, or by which arithmetic on a buffer
    /// reference steps, if the module says.
    pub fn stride(&self) -> Option<u32> {
        present(self.row().array_stride)
    }

    /// Whether it is a struct that is decorated as a block.
    pub fn is_block(&self) -> bool {
        self.row().flags.intersects(Flags::BLOCK | Flags::BUFFER_BLOCK)
    }

    /// Whether its size depends on a specialization constant.
    pub fn is_specialized(&self) -> bool {
        self.row().flags.contains(Flags::SPECIALIZED)
    }

    /// The specialization constants that give an array or a vector its length, ascending by id.
    pub fn length_constants(&self) -> Vec<SpecConstant<'m>> {
        self.module.inputs(self.row().shape.length().as_slice())
    }

    /// The type inside however many arrays; this one if it is no array.
    pub fn innermost(&self) -> Self {
        self.sibling(self.module.tables.innermost(self.index))
    }

    /// A struct's members in declaration order, with offsets from its start. Empty for other types.
    pub fn members(&self) -> impl ExactSizeIterator<Item = Member<'m>> + Clone + use<'m> {
        Member::all(*self, 0)
    }

    /// How many lanes, columns, elements or members a value has; 0 if it has no fixed number.
    pub fn part_count(&self) -> u32 {
        match self.row().shape {
            Shape::Vector { count, .. } => count,
            Shape::Matrix { columns, .. } => columns.into(),
            Shape::Struct(members) => members.len() as u32,
            _ => self.module.extents[self.index as usize].length,
        }
    }

    /// The type of lane, column, element or member `index`.
    pub fn part(&self, index: u32) -> Option<Self> {
        let part = match self.row().shape {
            // A runtime array has no length to check the index against.
            Shape::RuntimeArray { element } => element,
            _ if index >= self.part_count() => return None,
            Shape::Vector { lane: part, .. }
            | Shape::SizedVector { lane: part, .. }
            | Shape::Matrix { column: part, .. }
            | Shape::Array { element: part, .. } => part,
            Shape::Struct(members) => members.of(&self.module.tables.members)[index as usize].ty,
            _ => return None,
        };
        Some(self.sibling(part))
    }

    /// Bytes up to the end of the last one used: no trailing padding, and nothing for a runtime
    /// array. For a matrix in a block ask [`Member::size`], since its stride is the member's.
    #[inline]
    pub fn size(&self) -> u64 {
        self.module.extents[self.index as usize].size
    }

    /// How many interface locations a value takes.
    #[inline]
    pub fn locations(&self) -> u32 {
        self.module.extents[self.index as usize].locations
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            TypeKind::Scalar(scalar) => write!(f, "{scalar}"),
            TypeKind::Vector { scalar, components } => write!(f, "vec{components}<{scalar}>"),
            TypeKind::Matrix { scalar, columns, rows } => {
                write!(f, "mat{columns}x{rows}<{scalar}>")
            }
            TypeKind::Array { element, length: Some(length), .. } => {
                write!(f, "array<{element}, {length}>")
            }
            TypeKind::Array { element, .. } => write!(f, "array<{element}>"),
            TypeKind::Struct => write!(f, "{}", Printable(self.name().unwrap_or("struct"))),
            // Only a name, because a pointer may lead back here.
            TypeKind::Pointer { pointee: Some(pointee), .. } => match pointee.name() {
                Some(name) => write!(f, "ptr<{}>", Printable(name)),
                None => f.write_str("ptr"),
            },
            TypeKind::Pointer { pointee: None, .. } => f.write_str("ptr"),
            TypeKind::Image(image) => write!(f, "image{image}"),
            TypeKind::Sampler => f.write_str("sampler"),
            TypeKind::SampledImage(image) => write!(f, "sampler{image}"),
            TypeKind::AccelerationStructure => f.write_str("acceleration_structure"),
            TypeKind::Other => f.write_str("opaque"),
        }
    }
}

crate::debug_as_display!(Type<'_>);

/// The dimensionality of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dimension {
    /// One-dimensional.
    D1,
    /// Two-dimensional.
    D2,
    /// Three-dimensional.
    D3,
    /// A cube map.
    Cube,
    /// A texel buffer.
    Buffer,
    /// An input attachment.
    SubpassData,
    /// One that no Vulkan descriptor serves.
    Other,
}

/// What a shader declares of an image. [`dimension`](Self::dimension) and
/// [`is_arrayed`](Self::is_arrayed) together give the view type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    pub(crate) sampled_type: ScalarType,
    pub(crate) dimension: Dimension,
    pub(crate) depth: bool,
    pub(crate) arrayed: bool,
    pub(crate) multisampled: bool,
    pub(crate) storage: bool,
    /// The number of the [`ImageFormat`], narrowed so that the rows of types stay small.
    pub(crate) format: u16,
}

impl ImageType {
    /// The type of the components that the shader reads or writes.
    pub fn sampled_type(&self) -> ScalarType {
        self.sampled_type
    }

    /// The dimensionality.
    pub fn dimension(&self) -> Dimension {
        self.dimension
    }

    /// Whether it is declared a depth image. Vulkan ignores this; see [`Access::COMPARE`](crate::Access::COMPARE).
    pub fn is_depth(&self) -> bool {
        self.depth
    }

    /// Whether it has layers.
    pub fn is_arrayed(&self) -> bool {
        self.arrayed
    }

    /// Whether it has several samples a texel.
    pub fn is_multisampled(&self) -> bool {
        self.multisampled
    }

    /// The texel format, if the shader fixes one.
    pub fn format(&self) -> Option<ImageFormat> {
        // 0 is SPIR-V's `Unknown`.
        if self.format == 0 { None } else { Some(ImageFormat::from_raw(self.format.into())) }
    }
}

impl fmt::Display for ImageType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dimension = match self.dimension {
            Dimension::D1 => "1D",
            Dimension::D2 => "2D",
            Dimension::D3 => "3D",
            Dimension::Cube => "Cube",
            Dimension::Buffer => "Buffer",
            Dimension::SubpassData => "Subpass",
            Dimension::Other => "",
        };
        let multisampled = if self.multisampled { "MS" } else { "" };
        let arrayed = if self.arrayed { "Array" } else { "" };
        write!(f, "{dimension}{multisampled}{arrayed}<{}", self.sampled_type)?;
        if let Some(format) = self.format() {
            write!(f, ", {format}")?;
        }
        f.write_str(">")
    }
}
