//! What parsing leaves behind: flat tables whose rows refer to each other by index.
//!
//! Nothing here depends on the values of specialization constants, so all specializations of a
//! module share one `Tables`.

mod rare;

use std::ops::Range;

use rspirv::spirv::Op;
use smallvec::SmallVec;

pub(crate) use self::rare::{
    Cooperative, HeapView, Initializer, LeastLength, MatrixProductRow, MatrixRow, Remark,
    UntypedView, VectorProductRow,
};
use crate::operations::InstructionGroups;
use crate::source::DebugInfo;
use crate::{
    Access, BuiltIn, Capability, DescriptorKind, Dimension, ImageType, Operation, Qualifiers,
    Scalar, ScalarType, Stage, StorageClass, Unrecognized,
};

/// Stands for an absent index or stride. An `Option` would double the size of most rows.
pub(crate) const NONE: u32 = u32::MAX;

/// `value`, unless it is [`NONE`].
pub(crate) fn present(value: u32) -> Option<u32> {
    if value == NONE { None } else { Some(value) }
}

/// The rows whose key is `wanted`, in a table that ascends by that key.
#[inline]
pub(crate) fn rows_with<T, K: Ord>(rows: &[T], wanted: K, key: impl Fn(&T) -> K) -> &[T] {
    let start = rows.partition_point(|row| key(row) < wanted);
    let rest = &rows[start..];
    let count = rest.partition_point(|row| key(row) == wanted);
    &rest[..count]
}

/// A run of rows in some table, or of bytes in [`Tables::text`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub(crate) fn of<T>(self, table: &[T]) -> &[T] {
        &table[self.range()]
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}

#[derive(Default)]
pub(crate) struct Tables {
    pub(crate) version: (u8, u8),
    pub(crate) generator: u16,
    pub(crate) words: usize,
    pub(crate) newest_source_language: u32,
    pub(crate) has_logical_copies: bool,
    /// Every name, back to back.
    pub(crate) text: String,
    pub(crate) capabilities: SmallVec<[Capability; 6]>,
    pub(crate) extensions: SmallVec<[Span; 3]>,
    pub(crate) unrecognized: Vec<Unrecognized>,
    pub(crate) operations: Vec<Operation>,
    /// There is an instruction that `operations` must look at.
    pub(crate) needs_scan: bool,
    /// A declaration makes `operations` look at every instruction.
    pub(crate) needs_thorough_scan: bool,
    /// A struct or an array can hold a handle or a logical pointer.
    pub(crate) has_referring_aggregates: bool,
    /// A variable is a descriptor heap.
    pub(crate) has_heaps: bool,
    /// A variable is `Workgroup` memory, or the payload of a task or a ray.
    pub(crate) has_shared_memory: bool,
    /// A constant can be set, or is the result of an operation.
    pub(crate) has_computed_constants: bool,
    pub(crate) types: Vec<TypeRow>,
    pub(crate) members: Vec<MemberRow>,
    pub(crate) constants: Vec<ConstantRow>,
    /// Ascending by id, one row for each.
    pub(crate) spec_constants: Vec<SpecRow>,
    /// Every name of a specialization constant with its id, ascending by name.
    pub(crate) spec_names: Vec<SpecName>,
    /// The constant decorated `WorkgroupSize`.
    pub(crate) workgroup_size: Option<u32>,
    pub(crate) variables: Vec<VariableRow>,
    pub(crate) entry_points: SmallVec<[EntryRow; 1]>,
    pub(crate) modes: SmallVec<[ModeRow; 2]>,
    /// Lists of indices and literals that other rows point into.
    pub(crate) lists: Vec<u32>,
    pub(crate) uses: Vec<Use>,
    pub(crate) pairs: Vec<SamplerPair>,
    /// Private variables that start out as pointers to others, ascending by holder.
    pub(crate) initializers: Vec<Initializer>,
    pub(crate) heap_views: Vec<HeapView>,
    pub(crate) untyped_views: Vec<UntypedView>,
    /// Ascending by their keys.
    pub(crate) remarks: Vec<Remark>,
    pub(crate) graphs: Vec<Span>,
    pub(crate) cooperative: Option<Box<Cooperative>>,
    pub(crate) least_lengths: Vec<LeastLength>,
    // These three list constants.
    pub(crate) texel_offsets: Vec<u32>,
    pub(crate) gather_offsets: Vec<u32>,
    pub(crate) emitted_streams: Vec<u32>,
    /// The ids of the pointers whose runtime arrays are asked for their length.
    pub(crate) measured: Vec<u32>,
    /// Kept only if there is an `OpString`, without which no debug information names a file.
    pub(crate) debug: Option<Box<DebugInfo>>,
}

impl Tables {
    /// The text in `span`, unless it is empty, as glslang's name for an anonymous variable is.
    pub(crate) fn name(&self, span: Span) -> Option<&str> {
        let name = &self.text[span.range()];
        if name.is_empty() { None } else { Some(name) }
    }

    #[inline]
    pub(crate) fn ty(&self, index: u32) -> &TypeRow {
        &self.types[index as usize]
    }

    #[inline]
    pub(crate) fn variable(&self, index: u32) -> &VariableRow {
        &self.variables[index as usize]
    }

    #[inline]
    pub(crate) fn constant(&self, index: u32) -> &ConstantRow {
        &self.constants[index as usize]
    }

    /// The bits of a constant that specialization cannot change.
    pub(crate) fn literal(&self, constant: u32) -> Option<u64> {
        match self.constant(constant).definition {
            Definition::Scalar(value) => Some(value.to_bits()),
            _ => None,
        }
    }

    pub(crate) fn cooperative(&mut self) -> &mut Cooperative {
        self.cooperative.get_or_insert_with(|| Box::new(Cooperative::EMPTY))
    }

    /// Sorts the lists that may have repeats, and leaves one of each.
    pub(crate) fn tidy(&mut self) {
        fn tidy<T: Ord>(list: &mut Vec<T>) {
            if list.len() > 1 {
                list.sort_unstable();
                list.dedup();
            }
        }
        tidy(&mut self.unrecognized);
        tidy(&mut self.operations);
        tidy(&mut self.texel_offsets);
        tidy(&mut self.gather_offsets);
        tidy(&mut self.emitted_streams);
        tidy(&mut self.measured);
        tidy(&mut self.least_lengths);
        tidy(&mut self.untyped_views);
        if let Some(cooperative) = &mut self.cooperative {
            tidy(&mut cooperative.matrix_products);
            tidy(&mut cooperative.vector_products);
        }
    }

    /// The type inside however many arrays.
    pub(crate) fn innermost(&self, mut index: u32) -> u32 {
        while let Some(element) = self.ty(index).shape.element() {
            index = element;
        }
        index
    }
}

bitflags::bitflags! {
    /// Decorations without operands that are not interface [`Qualifiers`], and derived facts.
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct Flags: u8 {
        const BLOCK = 1;
        const BUFFER_BLOCK = 1 << 1;
        const ROW_MAJOR = 1 << 2;
        const NON_WRITABLE = 1 << 3;
        /// A struct with built-in members.
        const BUILT_IN_BLOCK = 1 << 4;
        /// A value of this type refers to a variable: it is or holds a handle or a logical pointer.
        const REFERS = 1 << 5;
        /// The type's size depends on a specialization constant.
        const SPECIALIZED = 1 << 6;
    }
}

/// The name and decorations of an id or a struct member.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Notes {
    pub(crate) name: Span,
    pub(crate) flags: Flags,
    pub(crate) qualifiers: Qualifiers,
    /// A bit for each of `numbers` that is given. No value is free to mean "absent".
    given: u8,
    numbers: [u32; Number::COUNT],
}

/// The decorations that carry a number. Those that never meet on one target share a slot.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    slot: u8,
}

impl Number {
    pub(crate) const BUILT_IN: Self = Self { slot: 0 };
    pub(crate) const LOCATION: Self = Self { slot: 1 };
    pub(crate) const COMPONENT: Self = Self { slot: 2 };
    pub(crate) const SET: Self = Self { slot: 3 };
    pub(crate) const SPEC_ID: Self = Self { slot: 3 };
    pub(crate) const MATRIX_STRIDE: Self = Self { slot: 3 };
    pub(crate) const BINDING: Self = Self { slot: 4 };
    pub(crate) const ARRAY_STRIDE: Self = Self { slot: 4 };
    pub(crate) const OFFSET: Self = Self { slot: 5 };
    pub(crate) const INDEX: Self = Self { slot: 6 };
    pub(crate) const INPUT_ATTACHMENT: Self = Self { slot: 6 };
    const COUNT: usize = 7;
}

impl Notes {
    pub(crate) const EMPTY: Self = Self {
        name: Span { start: 0, end: 0 },
        flags: Flags::empty(),
        qualifiers: Qualifiers::empty(),
        given: 0,
        numbers: [0; Number::COUNT],
    };

    #[inline]
    pub(crate) fn get(&self, number: Number) -> Option<u32> {
        let is_given = self.given & (1 << number.slot) != 0;
        if is_given { Some(self.numbers[usize::from(number.slot)]) } else { None }
    }

    #[inline]
    pub(crate) fn set(&mut self, number: Number, value: u32) {
        self.given |= 1 << number.slot;
        self.numbers[usize::from(number.slot)] = value;
    }

    /// Adds the decorations of a group.
    pub(crate) fn absorb(&mut self, group: &Self) {
        self.flags |= group.flags;
        self.qualifiers |= group.qualifiers;
        for slot in 0..Number::COUNT as u8 {
            let number = Number { slot };
            if let Some(value) = group.get(number) {
                self.set(number, value);
            }
        }
    }
}

/// The tag has a byte to itself, which is quicker to test than one hidden in an `ImageType`.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(crate) enum Shape {
    Scalar(ScalarType),
    /// `lane` and `column` are types.
    Vector {
        scalar: ScalarType,
        count: u32,
        lane: u32,
    },
    /// A vector whose `length` is a constant.
    SizedVector {
        scalar: ScalarType,
        length: u32,
        lane: u32,
    },
    Matrix {
        scalar: ScalarType,
        columns: u8,
        rows: u8,
        column: u32,
    },
    /// `length` is a constant.
    Array {
        element: u32,
        length: u32,
    },
    RuntimeArray {
        element: u32,
    },
    Struct(Span),
    /// `pointee` is `NONE` if the pointer is untyped.
    Pointer {
        class: StorageClass,
        pointee: u32,
    },
    Image(ImageType),
    Sampler,
    SampledImage(ImageType),
    AccelerationStructure,
    Tensor,
    Other,
}

impl Shape {
    #[inline]
    pub(crate) fn element(&self) -> Option<u32> {
        match *self {
            Self::Array { element, .. } | Self::RuntimeArray { element } => Some(element),
            _ => None,
        }
    }

    /// The constant that is the length of an array or a vector.
    #[inline]
    pub(crate) fn length(&self) -> Option<u32> {
        match *self {
            Self::Array { length, .. } | Self::SizedVector { length, .. } => Some(length),
            _ => None,
        }
    }

    /// A pointer's storage class, and the type that it points at unless it is untyped.
    pub(crate) fn pointee(&self) -> Option<(StorageClass, Option<u32>)> {
        if let Self::Pointer { class, pointee } = *self {
            Some((class, present(pointee)))
        } else {
            None
        }
    }

    #[inline]
    pub(crate) fn members(&self) -> Span {
        if let Self::Struct(members) = *self { members } else { Span::default() }
    }

    #[inline]
    pub(crate) fn scalar(&self) -> Option<ScalarType> {
        match *self {
            Self::Scalar(scalar)
            | Self::Vector { scalar, .. }
            | Self::SizedVector { scalar, .. }
            | Self::Matrix { scalar, .. } => Some(scalar),
            _ => None,
        }
    }

    /// What sampling this image asks of the sampler, whichever instruction does it.
    pub(crate) fn sampler_needs(&self) -> Access {
        // Vulkan allows unnormalized coordinates only on 1D and 2D views without layers.
        match self {
            Self::SampledImage(image)
                if image.arrayed || matches!(image.dimension, Dimension::D3 | Dimension::Cube) =>
            {
                Access::NEEDS_NORMALIZED_COORDINATES
            }
            _ => Access::empty(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TypeRow {
    pub(crate) id: u32,
    pub(crate) shape: Shape,
    pub(crate) name: Span,
    pub(crate) array_stride: u32,
    pub(crate) flags: Flags,
    /// How many arrays and structs nest in it, itself included.
    pub(crate) depth: u8,
    /// Which index of an access chain, counted from 1, picks a descriptor or a built-in member out
    /// of a variable of this type; 0 if none does.
    pub(crate) part_level: u8,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MemberRow {
    pub(crate) ty: u32,
    pub(crate) notes: Notes,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Definition {
    Scalar(Scalar),
    Spec {
        default: Scalar,
        spec_id: u32,
    },
    /// A list of constants.
    Composite(Span),
    Replicate(u32),
    Null,
    Undef,
    /// `operands` lists constants, then the operation's literals.
    Operation {
        op: Op,
        operands: Span,
    },
    /// Known only to the driver.
    Opaque,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ConstantRow {
    pub(crate) id: u32,
    pub(crate) ty: u32,
    pub(crate) definition: Definition,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SpecRow {
    pub(crate) spec_id: u32,
    pub(crate) name: Span,
    pub(crate) default: Scalar,
    pub(crate) constant: u32,
    /// Another constant with this id has a different default.
    pub(crate) has_other_defaults: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SpecName {
    pub(crate) name: Span,
    pub(crate) spec_id: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct VariableRow {
    pub(crate) id: u32,
    /// The type of the contents.
    pub(crate) ty: u32,
    pub(crate) class: StorageClass,
    /// Of the descriptor that backs the variable, if one does.
    pub(crate) kind: Option<DescriptorKind>,
    pub(crate) notes: Notes,
}

impl VariableRow {
    pub(crate) fn built_in(&self) -> Option<BuiltIn> {
        self.notes.get(Number::BUILT_IN).map(BuiltIn::from_raw)
    }

    pub(crate) fn is_heap(&self) -> bool {
        matches!(self.built_in(), Some(BuiltIn::RESOURCE_HEAP | BuiltIn::SAMPLER_HEAP))
    }

    pub(crate) fn is_resource(&self) -> bool {
        self.kind.is_some()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct EntryRow {
    pub(crate) name: Span,
    pub(crate) stage: Stage,
    pub(crate) function_id: u32,
    /// Where the `OpEntryPoint` starts.
    pub(crate) offset: u32,
    /// A list of the variables in the `OpEntryPoint`. It holds their ids until all are declared.
    pub(crate) listed: Span,
    /// Rows of `uses`, ascending by variable and part.
    pub(crate) uses: Span,
    /// Rows of `pairs`, ascending by sampler and then by image.
    pub(crate) pairs: Span,
    /// Lists of variables, in the order in which they are reported.
    pub(crate) bindings: Span,
    pub(crate) inputs: Span,
    pub(crate) outputs: Span,
    pub(crate) groups: InstructionGroups,
}

/// An execution mode. The table ascends by function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ModeRow {
    pub(crate) function_id: u32,
    pub(crate) mode: rspirv::spirv::ExecutionMode,
    /// Literals. `LocalSizeId` has ids, which become rows of constants once all are declared.
    pub(crate) operands: [u32; 3],
    pub(crate) offset: u32,
}

/// Which descriptor of an array, or which member of a built-in block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Whole,
    /// Picked at run time.
    Dynamic,
    Literal(u32),
    /// Picked by this specialization constant or operation.
    Constant(u32),
    /// Any descriptor of a heap that is taken as this row of `heap_views`.
    Heap(u32),
}

/// A part of a global variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Target {
    pub(crate) variable: u32,
    pub(crate) part: Part,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    pub(crate) target: Target,
    pub(crate) access: Access,
}

/// A separate sampler, and an image that it is used on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SamplerPair {
    pub(crate) sampler: Target,
    pub(crate) image: Target,
}
