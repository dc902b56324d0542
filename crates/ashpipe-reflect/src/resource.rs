//! Views of the variables that descriptors back, and of what an entry point does to them.

use std::fmt;

use crate::eval::Value;
use crate::tables::{
    Flags, Notes, Number, Part, Shape, Target, TypeRow, Use, VariableRow, rows_with,
};
use crate::text::label;
use crate::{Block, Dimension, EntryPoint, ImageType, Module, StorageClass, Type, TypeKind};

bitflags::bitflags! {
    /// The accesses that a shader's code makes to a variable, as opposed to those that its
    /// qualifiers allow.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u16 {
        /// The variable's memory is read. Sampling reads the image, not the sampler; size queries
        /// do not read.
        const READ = 1;
        /// The variable's memory is written.
        const WRITE = 1 << 1;
        /// Some of the reads or writes are atomic.
        const ATOMIC = 1 << 2;
        /// The variable is used to sample without a depth comparison, so the sampler must not
        /// compare.
        const SAMPLE = 1 << 3;
        /// The variable is used to sample with a depth comparison, so the sampler must compare.
        const COMPARE = 1 << 4;
        /// The sampler must not use unnormalized coordinates.
        const NEEDS_NORMALIZED_COORDINATES = 1 << 5;
        /// The sampler must not use YCbCr conversion.
        const FORBIDS_YCBCR = 1 << 6;
    }
}

/// The kind of descriptor that a variable is declared as. It is a `VkDescriptorType` without the
/// dynamic and inline types, which a shader cannot tell from plain buffers.
#[doc(alias = "VkDescriptorType")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DescriptorKind {
    /// A sampler without an image: GLSL's `sampler`.
    Sampler,
    /// An image together with its sampler, such as GLSL's `sampler2D`.
    CombinedImageSampler,
    /// An image to sample or fetch from, without a sampler, such as GLSL's `texture2D`.
    SampledImage,
    /// An image for loads, stores and atomics, such as GLSL's `image2D`.
    StorageImage,
    /// A buffer view to fetch texels from, such as GLSL's `samplerBuffer`.
    UniformTexelBuffer,
    /// A buffer view for loads, stores and atomics, such as GLSL's `imageBuffer`.
    StorageTexelBuffer,
    /// A uniform block.
    UniformBuffer,
    /// A storage block: GLSL's `buffer`.
    StorageBuffer,
    /// An input attachment, such as GLSL's `subpassInput`.
    InputAttachment,
    /// A top-level acceleration structure.
    AccelerationStructure,
    /// A kind that ashpipe does not know.
    Other,
    /// A tensor (`VK_ARM_tensors`).
    Tensor,
    /// A binding whose descriptors can each be of several kinds. Only a layout's binding has this
    /// kind, never a variable.
    Mutable,
}

impl DescriptorKind {
    /// Returns the kind's name in snake case, such as `storage_buffer`. The kind displays as this
    /// too.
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
            Self::Tensor => "tensor",
            Self::Mutable => "mutable",
        }
    }

    /// Returns whether a descriptor of this kind can back a variable that is declared as
    /// `declared`. Besides its own kind, a combined image sampler can back a sampler or a sampled
    /// image.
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
            // A storage class from an extension is taken to need one if the variable has a binding.
            _ => class > Class::STORAGE_BUFFER && notes.get(Number::BINDING).is_some(),
        };
        if !is_backed {
            return None;
        }
        Some(match (class, &ty.shape) {
            (Class::STORAGE_BUFFER, _) => Self::StorageBuffer,
            // This is how a storage buffer was declared before it had a storage class of its own.
            (Class::UNIFORM, _) if ty.flags.contains(Flags::BUFFER_BLOCK) => Self::StorageBuffer,
            (Class::UNIFORM, _) => Self::UniformBuffer,
            (_, Shape::Image(image) | Shape::SampledImage(image)) => {
                // The dimension comes first: a `samplerBuffer` is a texel buffer, with no sampler.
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
            (_, Shape::Tensor) => Self::Tensor,
            _ => Self::Other,
        })
    }

    /// Corrects the `access` that tracing found for a resource whose innermost type is `ty`.
    #[inline]
    pub(crate) fn settle(self, access: Access, ty: &TypeRow) -> Access {
        match self {
            Self::StorageBuffer | Self::StorageImage | Self::StorageTexelBuffer => access,
            Self::Tensor | Self::Other => access,
            // What is done to a sampled image reaches its sampler too, but a sampler has no memory.
            Self::Sampler => access - (Access::READ | Access::WRITE | Access::ATOMIC),
            // Tracing assumes that an unknown instruction writes, but these kinds are read-only.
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

/// The number of descriptors in a binding, or the length of one of its array dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Count {
    /// A fixed number.
    Fixed(u32),
    /// A runtime array, whose length the application chooses.
    Runtime,
}

impl Count {
    /// Returns the fixed number, or `None` for a runtime array.
    pub fn fixed(self) -> Option<u32> {
        if let Self::Fixed(count) = self { Some(count) } else { None }
    }
}

/// A variable of a module that is backed by descriptors, whether or not an entry point uses it. It
/// displays as `` `name` (set 0, binding 1) ``.
///
/// # Examples
///
/// ```
/// # fn f(module: &ashpipe_reflect::Module) {
/// for resource in module.resources() {
///     println!("{resource}: {:?} x {}", resource.count(), resource.kind());
/// }
/// # }
/// ```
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

    /// Returns the SPIR-V id of the variable.
    #[inline]
    pub fn id(&self) -> u32 {
        self.row().id
    }

    /// Returns the variable's name, or its block's if it has none.
    pub fn name(&self) -> Option<&'m str> {
        match self.module.tables.name(self.row().notes.name) {
            Some(name) => Some(name),
            None => self.block()?.name(),
        }
    }

    /// Returns the number of the resource's descriptor set, which is 0 if it is not decorated with
    /// one.
    #[inline]
    pub fn set(&self) -> u32 {
        self.row().notes.get(Number::SET).unwrap_or(0)
    }

    /// Returns the resource's binding number, which is 0 if it is not decorated with one.
    #[inline]
    pub fn binding(&self) -> u32 {
        self.row().notes.get(Number::BINDING).unwrap_or(0)
    }

    /// Returns the kind of descriptor that the variable is declared as. See
    /// [`DescriptorKind::serves`] for the other kinds that can back it.
    pub fn kind(&self) -> DescriptorKind {
        self.row().kind.unwrap_or(DescriptorKind::Other)
    }

    /// Returns the variable's type, with its array dimensions.
    #[inline]
    pub fn ty(&self) -> Type<'m> {
        Type { module: self.module, index: self.row().ty }
    }

    /// Returns the lengths of the variable's array dimensions, outermost first. Vulkan allows at
    /// most one.
    pub fn dimensions(&self) -> impl Iterator<Item = Count> + use<'m> {
        let mut ty = self.ty();
        std::iter::from_fn(move || {
            let TypeKind::Array { element, length, .. } = ty.kind() else { return None };
            ty = element;
            Some(match length {
                Some(length) => Count::Fixed(length),
                None => Count::Runtime,
            })
        })
    }

    /// Returns the number of descriptors that the variable has, which is 1 if it is not an array.
    pub fn count(&self) -> Count {
        let mut product = 1u32;
        for dimension in self.dimensions() {
            let Count::Fixed(length) = dimension else { return Count::Runtime };
            product = product.saturating_mul(length);
        }
        Count::Fixed(product)
    }

    /// Returns the layout of a uniform or storage buffer, or `None` for another resource.
    pub fn block(&self) -> Option<Block<'m>> {
        Block::of(self.module, self.variable)
    }

    /// Returns the declared type of an image or texel buffer, or `None` for another resource.
    pub fn image(&self) -> Option<ImageType> {
        match self.ty().innermost().kind() {
            TypeKind::Image(image) | TypeKind::SampledImage(image) => Some(image),
            _ => None,
        }
    }

    /// Returns the `InputAttachmentIndex` of an input attachment.
    pub fn input_attachment_index(&self) -> Option<u32> {
        self.row().notes.get(Number::INPUT_ATTACHMENT)
    }

    /// Returns whether the variable, or every member of its block, is decorated `NonWritable`.
    pub fn is_declared_read_only(&self) -> bool {
        if self.row().notes.flags.contains(Flags::NON_WRITABLE) {
            return true;
        }
        // glslang puts a buffer's `readonly` on each of its members.
        let Some(block) = self.block() else { return false };
        block.members().all(|member| member.row.notes.flags.contains(Flags::NON_WRITABLE))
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

/// A [`Resource`] together with the accesses that one entry point makes to it. It dereferences to
/// the resource.
///
/// # Examples
///
/// ```
/// use ashpipe_reflect::Access;
/// # fn f(entry: ashpipe_reflect::EntryPoint) {
///
/// for binding in entry.bindings() {
///     if binding.access().contains(Access::WRITE) {
///         println!("{entry} writes set {}, binding {}", binding.set(), binding.binding());
///     }
/// }
/// # }
/// ```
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

    /// Returns the resource that the entry point uses.
    #[inline]
    pub fn resource(&self) -> Resource<'m> {
        self.resource
    }

    /// Returns all the accesses that the entry point makes to any of the binding's descriptors.
    pub fn access(&self) -> Access {
        self.uses().iter().map(|used| used.access).collect()
    }

    /// Returns all the accesses that the entry point may make to descriptor `index`.
    pub fn access_at(&self, index: u32) -> Access {
        let mut access = Access::empty();
        for used in self.descriptors() {
            // A use with no known index may reach any descriptor.
            if used.index.is_none() || used.index == Some(index) {
                access |= used.access;
            }
        }
        access
    }

    /// Returns whether the entry point indexes this array of descriptors by something other than a
    /// constant.
    pub fn is_dynamically_indexed(&self) -> bool {
        self.uses().iter().any(|used| used.target.part == Part::Dynamic)
    }

    /// Returns the accesses to each descriptor that the code selects. Specialization can give two
    /// of them the same index.
    pub fn descriptors(&self) -> impl Iterator<Item = DescriptorUse<'m>> + use<'m> {
        let entry = self.entry;
        let uses = self.uses();
        // Handing a whole array to a function that picks from it is no use of the other elements.
        let matters = move |used: &&Use| {
            uses.len() == 1 || used.target.part != Part::Whole || !used.access.is_empty()
        };
        uses.iter()
            .filter(matters)
            .map(move |used| DescriptorUse::new(entry, used.target, used.access))
    }
}

/// An entry point's use of one descriptor of a binding, or of any of them if the index is not
/// constant. Get them from [`Binding::descriptors`].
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
        let variable = module.tables.variable(target.variable);
        let is_array = module.tables.ty(variable.ty).shape.element().is_some();
        let index = match target.part {
            _ if !is_array => Some(0),
            Part::Literal(index) => Some(index),
            Part::Constant(constant) => match module.value(constant) {
                Value::Scalar(index) => index.to_bits().try_into().ok(),
                _ => None,
            },
            Part::Whole | Part::Dynamic | Part::Heap(_) => None,
        };
        Self { entry, target, index, access }
    }

    /// Returns the resource that the descriptor belongs to.
    #[inline]
    pub fn resource(&self) -> Resource<'m> {
        Resource { module: self.entry.module, variable: self.target.variable }
    }

    /// Returns the descriptor's array index: 0 if there is no array, and `None` if it may be any.
    pub fn index(&self) -> Option<u32> {
        self.index
    }

    /// Returns the accesses that the entry point makes to the descriptor.
    pub fn access(&self) -> Access {
        self.access
    }

    /// Returns the images that this separate sampler is used on.
    pub fn sampled_images(&self) -> impl Iterator<Item = Self> + use<'m> {
        let Self { entry, target, .. } = *self;
        let pairs = entry.row().pairs.of(&entry.module.tables.pairs);
        rows_with(pairs, target, |pair| pair.sampler).iter().map(move |pair| {
            let uses = entry.uses_of(pair.image.variable);
            let access = match uses.binary_search_by_key(&pair.image, |used| used.target) {
                Ok(row) => uses[row].access,
                Err(_) => Access::empty(),
            };
            Self::new(entry, pair.image, access)
        })
    }
}
