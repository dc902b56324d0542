//! Views of types.

use std::fmt;

use crate::tables::{Flags, Shape, TypeRow, present};
use crate::text::Printable;
use crate::{ImageFormat, Member, Module, ScalarType, SpecConstant, StorageClass};

/// A type that a module declares. It displays much as WGSL would write it: `vec3<f32>`,
/// `array<Light, 4>`.
///
/// # Examples
///
/// ```
/// use ashpipe_reflect::{Type, TypeKind};
///
/// fn describe(ty: Type) -> String {
///     match ty.kind() {
///         TypeKind::Array { element, length: None, .. } => format!("any number of {element}"),
///         _ => format!("{ty}, of {} bytes", ty.size()),
///     }
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Type<'m> {
    pub(crate) module: &'m Module,
    pub(crate) index: u32,
}

/// The structure of a [`Type`], from [`Type::kind`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum TypeKind<'m> {
    /// A number or a `bool`.
    Scalar(ScalarType),
    /// A vector of scalars.
    #[non_exhaustive]
    Vector {
        /// The type of each component.
        scalar: ScalarType,
        /// The number of components.
        components: u32,
    },
    /// A matrix of column vectors.
    #[non_exhaustive]
    Matrix {
        /// The type of each component.
        scalar: ScalarType,
        /// The number of columns.
        columns: u32,
        /// The number of components in each column.
        rows: u32,
    },
    /// An array, of fixed or runtime length.
    #[non_exhaustive]
    Array {
        /// The type of each element.
        element: Type<'m>,
        /// The number of elements, or `None` for a runtime array.
        length: Option<u32>,
        /// The `ArrayStride` in bytes, or `None` if it has none, as outside a block.
        stride: Option<u32>,
    },
    /// A struct; see [`Type::members`].
    Struct,
    /// A pointer, such as a buffer reference. Buffer references may form cycles.
    #[non_exhaustive]
    Pointer {
        /// The storage class that it points into.
        class: StorageClass,
        /// The type that it points to, or `None` for an untyped pointer.
        pointee: Option<Type<'m>>,
    },
    /// An image or texel buffer.
    Image(ImageType),
    /// A sampler.
    Sampler,
    /// An image with its sampler.
    SampledImage(ImageType),
    /// An acceleration structure.
    AccelerationStructure,
    /// Any other type, such as a ray query or one that is newer than ashpipe.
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

    /// Returns the type's result id, which tells the types of one module apart.
    pub fn id(&self) -> u32 {
        self.row().id
    }

    /// Returns the name of a struct type, unless it was stripped.
    pub fn name(&self) -> Option<&'m str> {
        self.module.tables.name(self.row().name)
    }

    /// Returns the structure of the type, to match on.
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

    /// Returns the type of a scalar, or of the components of a vector or matrix.
    #[inline]
    pub fn scalar(&self) -> Option<ScalarType> {
        self.row().shape.scalar()
    }

    /// Returns the type's `ArrayStride`, if it has one: the bytes from one element of an array to
    /// the next, or by which arithmetic on a buffer reference steps.
    pub fn stride(&self) -> Option<u32> {
        present(self.row().array_stride)
    }

    /// Returns whether the type is a struct that is decorated `Block` or `BufferBlock`.
    pub fn is_block(&self) -> bool {
        self.row().flags.intersects(Flags::BLOCK | Flags::BUFFER_BLOCK)
    }

    /// Returns whether the type's size depends on a specialization constant.
    pub fn is_specialized(&self) -> bool {
        self.row().flags.contains(Flags::SPECIALIZED)
    }

    /// Returns the specialization constants that give an array or a vector its length, in ascending
    /// order of id.
    pub fn length_constants(&self) -> Vec<SpecConstant<'m>> {
        self.module.inputs(self.row().shape.length().as_slice())
    }

    /// Returns the element type inside all array dimensions, or this type if it is not an array.
    pub fn innermost(&self) -> Self {
        self.sibling(self.module.tables.innermost(self.index))
    }

    /// Returns a struct's members in declaration order, with offsets from its start. Other types
    /// have none.
    pub fn members(&self) -> impl ExactSizeIterator<Item = Member<'m>> + Clone + use<'m> {
        Member::all(*self, 0)
    }

    /// Returns the number of components, columns, elements or members in a value of the type, or 0
    /// if it has no fixed number.
    pub fn part_count(&self) -> u32 {
        match self.row().shape {
            Shape::Vector { count, .. } => count,
            Shape::Matrix { columns, .. } => columns.into(),
            Shape::Struct(members) => members.len() as u32,
            _ => self.module.extents[self.index as usize].length,
        }
    }

    /// Returns the type of component, column, element or member `index`, or `None` if there is no
    /// such part.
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

    /// Returns the type's size up to the last byte that is used: with no trailing padding, and
    /// nothing for a runtime array. For a matrix in a block use [`Member::size`], since its stride
    /// belongs to the member.
    #[inline]
    pub fn size(&self) -> u64 {
        self.module.extents[self.index as usize].size
    }

    /// Returns the number of interface locations that a value of the type takes.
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
    /// A dimensionality that no Vulkan descriptor supports.
    Other,
}

/// The type of an image as a shader declares it. [`dimension`](Self::dimension) and
/// [`is_arrayed`](Self::is_arrayed) together give the view type.
#[doc(alias = "OpTypeImage")]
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
    /// Returns the type of the components that the shader reads or writes.
    pub fn sampled_type(&self) -> ScalarType {
        self.sampled_type
    }

    /// Returns the image's dimensionality.
    pub fn dimension(&self) -> Dimension {
        self.dimension
    }

    /// Returns whether the image is declared as a depth image. Vulkan ignores this; see
    /// [`Access::COMPARE`](crate::Access::COMPARE).
    pub fn is_depth(&self) -> bool {
        self.depth
    }

    /// Returns whether the image has array layers.
    pub fn is_arrayed(&self) -> bool {
        self.arrayed
    }

    /// Returns whether the image is multisampled.
    pub fn is_multisampled(&self) -> bool {
        self.multisampled
    }

    /// Returns the texel format that the shader declares, or `None` if it is `Unknown`.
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
