//! Views of the variables that descriptors back, and of what an entry point does to them.

use std::fmt;

use crate::eval::Value;
use crate::tables::{Flags, Notes, Number, Part, Shape, Target, TypeRow, Use, VariableRow};
use crate::text::label;
use crate::{Block, Dimension, EntryPoint, ImageType, Module, StorageClass, Type, TypeKind};

bitflags::bitflags! {
    /// What code does to a variable, as opposed to what its qualifiers allow.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u16 {
        /// Its memory is read. Sampling reads the image, not the sampler; size queries do not read.
        const READ = 1;
        /// Its memory is written.
        const WRITE = 1 << 1;
        /// Some of those accesses are atomic.
        const ATOMIC = 1 << 2;
        /// It is sampled without a depth comparison, so the sampler must not compare.
        const SAMPLE = 1 << 3;
        /// It is sampled with a depth comparison, so the sampler must compare.
        const COMPARE = 1 << 4;
        /// The sampler must not use unnormalized coordinates.
        const NEEDS_NORMALIZED_COORDINATES = 1 << 5;
        /// The sampler must not use YCbCr conversion.
        const FORBIDS_YCBCR = 1 << 6;
    }
}

/// The kind of descriptor that a variable is declared as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub enum DescriptorKind {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
    /// A kind newer than these.
    Other,
}

impl DescriptorKind {
    /// The name in snake case, such as `storage_buffer`. The kind displays as this too.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sampler => "sampler",
            Self::CombinedImageSampler => "combined_image_sampler",
            Self::SampledImage => "sampled_image",
            Self::StorageImage => "storage_image",
            Self::UniformTexelBuffer => "uniform_texel_buffer",
            Self::StorageTexelBuffer => "storage_texel_buffer",
            Self::UniformBuffer => "uniform_buffer",
            Self::StorageBuffer => "storage_buffer",
            Self::InputAttachment => "input_attachment",
            Self::AccelerationStructure => "acceleration_structure",
            Self::Other => "other",
        }
    }

    /// Whether a descriptor of this kind can back a variable declared as `declared`.
    pub fn serves(self, declared: Self) -> bool {
        self == declared
            || (self == Self::CombinedImageSampler
                && matches!(declared, Self::Sampler | Self::SampledImage))
    }

    /// The descriptor that backs a variable whose innermost type is `ty`, if one does.
    #[inline]
    pub(crate) fn of(class: StorageClass, ty: &TypeRow, notes: &Notes) -> Option<Self> {
        use StorageClass as Class;
        let is_backed = match class {
            // Descriptor heaps are built-ins, and need none.
            Class::UNIFORM_CONSTANT | Class::UNIFORM | Class::STORAGE_BUFFER => {
                notes.get(Number::BUILT_IN).is_none()
            }
            // Some compilers number these too, which means nothing.
            Class::PUSH_CONSTANT | Class::SHADER_RECORD_BUFFER => false,
            _ => class > Class::STORAGE_BUFFER && notes.get(Number::BINDING).is_some(),
        };
        is_backed.then(|| match (class, &ty.shape) {
            (Class::STORAGE_BUFFER, _) => Self::StorageBuffer,
            (Class::UNIFORM, _) if ty.flags.contains(Flags::BUFFER_BLOCK) => Self::StorageBuffer,
            (Class::UNIFORM, _) => Self::UniformBuffer,
            (_, Shape::Image(image) | Shape::SampledImage(image)) => {
                match (image.dimension, image.storage) {
                    (Dimension::Other, _) => Self::Other,
                    (Dimension::SubpassData, _) => Self::InputAttachment,
                    (Dimension::Buffer, true) => Self::StorageTexelBuffer,
                    (Dimension::Buffer, false) => Self::UniformTexelBuffer,
                    _ if matches!(ty.shape, Shape::SampledImage(_)) => Self::CombinedImageSampler,
                    (_, true) => Self::StorageImage,
                    (_, false) => Self::SampledImage,
                }
            }
            (_, Shape::Sampler) => Self::Sampler,
            (_, Shape::AccelerationStructure) => Self::AccelerationStructure,
            _ => Self::Other,
        })
    }

    /// Corrects the `access` that tracing found for a resource whose innermost type is `ty`.
    #[inline]
    pub(crate) fn settle(self, access: Access, ty: &TypeRow) -> Access {
        match self {
            Self::StorageBuffer | Self::StorageImage | Self::StorageTexelBuffer | Self::Other => {
                access
            }
            // What is done to a sampled image reaches its sampler too.
            Self::Sampler => access - (Access::READ | Access::WRITE | Access::ATOMIC),
            // An unknown instruction is assumed to write.
            _ if access.contains(Access::SAMPLE) => {
                (access - Access::WRITE) | ty.shape.sampler_needs()
            }
            _ => access - Access::WRITE,
        }
    }
}

impl fmt::Display for DescriptorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// How many descriptors a binding has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Count {
    /// This many.
    Fixed(u32),
    /// As many as the application chooses.
    Runtime,
}

impl Count {
    /// The number, unless this is a runtime array.
    pub fn fixed(self) -> Option<u32> {
        if let Self::Fixed(count) = self { Some(count) } else { None }
    }
}

/// A declared variable that descriptors back. Displays as `` `name` (set 0, binding 1) ``.
#[derive(Clone, Copy)]
pub struct Resource<'m> {
    pub(crate) module: &'m Module,
    pub(crate) variable: u32,
}

impl<'m> Resource<'m> {
    #[inline]
    fn row(&self) -> &'m VariableRow {
        self.module.tables.variable(self.variable)
    }

    /// The id of the variable.
    #[inline]
    pub fn id(&self) -> u32 {
        self.row().id
    }

    /// The variable's name, or its block's if it has none.
    pub fn name(&self) -> Option<&'m str> {
        self.module.tables.name(self.row().notes.name).or_else(|| self.block()?.name())
    }

    /// The descriptor set.
    #[inline]
    pub fn set(&self) -> u32 {
        self.row().notes.get(Number::SET).unwrap_or(0)
    }

    /// The binding number.
    #[inline]
    pub fn binding(&self) -> u32 {
        self.row().notes.get(Number::BINDING).unwrap_or(0)
    }

    /// The declared kind. See [`DescriptorKind::serves`] for the others that can back it.
    pub fn kind(&self) -> DescriptorKind {
        self.row().kind.unwrap_or(DescriptorKind::Other)
    }

    /// The variable's type, array dimensions included.
    #[inline]
    pub fn ty(&self) -> Type<'m> {
        Type { module: self.module, index: self.row().ty }
    }

    /// The lengths of the array dimensions, outermost first. Vulkan allows at most one.
    pub fn dimensions(&self) -> impl Iterator<Item = Count> + use<'m> {
        let mut ty = self.ty();
        std::iter::from_fn(move || {
            let TypeKind::Array { element, length, .. } = ty.kind() else { return None };
            ty = element;
            Some(length.map_or(Count::Runtime, Count::Fixed))
        })
    }

    /// The number of descriptors.
    pub fn count(&self) -> Count {
        let product = self
            .dimensions()
            .try_fold(1u32, |all, length| Some(all.saturating_mul(length.fixed()?)));
        product.map_or(Count::Runtime, Count::Fixed)
    }

    /// The layout of a buffer.
    pub fn block(&self) -> Option<Block<'m>> {
        Block::of(self.module, self.variable)
    }

    /// What is declared of an image or texel buffer.
    pub fn image(&self) -> Option<ImageType> {
        match self.ty().innermost().kind() {
            TypeKind::Image(image) | TypeKind::SampledImage(image) => Some(image),
            _ => None,
        }
    }

    /// The `InputAttachmentIndex` of an input attachment.
    pub fn input_attachment_index(&self) -> Option<u32> {
        self.row().notes.get(Number::INPUT_ATTACHMENT)
    }

    /// Whether the variable, or every member of its block, is decorated `NonWritable`.
    pub fn is_declared_read_only(&self) -> bool {
        let is_marked = |flags: Flags| flags.contains(Flags::NON_WRITABLE);
        is_marked(self.row().notes.flags)
            || self.block().is_some_and(|block| {
                block.members().all(|member| is_marked(member.row.notes.flags))
            })
    }
}

impl fmt::Display for Resource<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} (set {}, binding {})",
            label(self.name(), self.id()),
            self.set(),
            self.binding()
        )
    }
}

crate::debug_as_display!(Resource<'_>);

/// A [`Resource`] as one entry point uses it. It dereferences to the resource.
#[derive(Clone, Copy, Debug)]
pub struct Binding<'m> {
    pub(crate) entry: EntryPoint<'m>,
    pub(crate) resource: Resource<'m>,
}

impl<'m> std::ops::Deref for Binding<'m> {
    type Target = Resource<'m>;

    fn deref(&self) -> &Resource<'m> {
        &self.resource
    }
}

impl<'m> Binding<'m> {
    fn uses(&self) -> &'m [Use] {
        self.entry.uses_of(self.resource.variable)
    }

    /// The declaration.
    #[inline]
    pub fn resource(&self) -> Resource<'m> {
        self.resource
    }

    /// Everything that is done to any of the descriptors.
    pub fn access(&self) -> Access {
        self.uses().iter().map(|used| used.access).collect()
    }

    /// Everything that may be done to descriptor `index`.
    pub fn access_at(&self, index: u32) -> Access {
        let reaching = self.descriptors().filter(|used| used.index.is_none_or(|own| own == index));
        reaching.map(|used| used.access).collect()
    }

    /// Whether an array of descriptors is indexed by something other than a constant.
    pub fn is_dynamically_indexed(&self) -> bool {
        self.uses().iter().any(|used| used.target.part == Part::Dynamic)
    }

    /// What is done to each descriptor that the code picks out. Specialization can make two of
    /// them the same.
    pub fn descriptors(&self) -> impl Iterator<Item = DescriptorUse<'m>> + use<'m> {
        let (entry, uses) = (self.entry, self.uses());
        // Handing a whole array to a function that picks from it is no use of the other elements.
        let matters = move |used: &&Use| {
            uses.len() == 1 || used.target.part != Part::Whole || !used.access.is_empty()
        };
        uses.iter()
            .filter(matters)
            .map(move |used| DescriptorUse::new(entry, used.target, used.access))
    }
}

/// One descriptor of a binding, or any of them, as an entry point uses it.
#[derive(Clone, Copy, Debug)]
pub struct DescriptorUse<'m> {
    entry: EntryPoint<'m>,
    target: Target,
    index: Option<u32>,
    access: Access,
}

impl<'m> DescriptorUse<'m> {
    fn new(entry: EntryPoint<'m>, target: Target, access: Access) -> Self {
        let module = entry.module;
        let is_array =
            module.tables.ty(module.tables.variable(target.variable).ty).shape.element().is_some();
        let index = match target.part {
            _ if !is_array => Some(0),
            Part::Literal(index) => Some(index),
            Part::Constant(constant) => match module.value(constant) {
                Value::Scalar(index) => index.to_bits().try_into().ok(),
                _ => None,
            },
            Part::Whole | Part::Dynamic => None,
        };
        Self { entry, target, index, access }
    }

    /// The variable.
    #[inline]
    pub fn resource(&self) -> Resource<'m> {
        Resource { module: self.entry.module, variable: self.target.variable }
    }

    /// The array index: 0 where there is no array, and `None` for "any".
    pub fn index(&self) -> Option<u32> {
        self.index
    }

    /// What is done to it.
    pub fn access(&self) -> Access {
        self.access
    }

    /// The images that this separate sampler is used on.
    pub fn sampled_images(&self) -> impl Iterator<Item = Self> + use<'m> {
        let Self { entry, target, .. } = *self;
        let pairs = entry.row().pairs.of(&entry.module.tables.pairs);
        let own = pairs[pairs.partition_point(|pair| pair.0 < target)..]
            .iter()
            .take_while(move |pair| pair.0 == target);
        own.map(move |&(_, image)| {
            let uses = entry.uses_of(image.variable);
            let row = uses.binary_search_by_key(&image, |used| used.target);
            Self::new(entry, image, row.map_or(Access::empty(), |row| uses[row].access))
        })
    }
}
