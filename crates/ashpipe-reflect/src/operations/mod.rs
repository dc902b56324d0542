//! Things that a module does which a device must allow, and that no capability names exactly.

mod cooperative;
mod literal_indices;
mod scan;
mod value_types;
mod whole_texels;

use rspirv::spirv::Op;

pub(crate) use self::literal_indices::has_specialized_values;
pub(crate) use self::scan::scan;
pub(crate) use self::value_types::ValueTypes;
pub(crate) use self::whole_texels::writes_whole_texel;
use crate::binary::Instruction;
use crate::parse::ids::Ids;
use crate::tables::Tables;
use crate::{ScalarType, StorageClass};

/// An operation, anywhere in a module, that needs support from the device which no capability names
/// exactly. [`Module::operations`](crate::Module::operations) lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// A workgroup size is given with `LocalSizeId`.
    LocalSizeId,
    /// A `Workgroup` variable has an initializer.
    WorkgroupInitializer,
    /// A subgroup operation works on 8-, 16- or 64-bit integers, or on `f16`.
    SubgroupExtendedTypes,
    /// The subgroup's clock is read.
    SubgroupClock,
    /// The device's clock is read.
    DeviceClock,
    /// An atomic operation works on a float or a 64-bit integer in this storage class.
    WideAtomic(AtomicKind, ScalarType, StorageClass),
    /// Bits are counted, reversed, inserted or extracted in integers of other than 32 bits.
    OtherWidthBits,
    /// A texel offset that is not constant is used by an instruction other than a gather.
    VaryingTexelOffset,
    /// An extended instruction refers to a later id, as debug information does for a recursive
    /// type.
    ForwardReference,
    /// A subgroup broadcast selects its source invocation at run time.
    DynamicBroadcast,
    /// A subgroup rotation has a cluster size.
    ClusteredRotate,
    /// `OpFmaKHR` works on this type.
    FusedMultiplyAdd(ScalarType),
    /// A barrier or an atomic operation has `Device` scope.
    DeviceScope,
    /// Fast math is told to keep signed zeros, infinities or NaNs in floats of this many bits.
    SpecialFloatsKept(u32),
    /// An array's length, or an offset into a buffer, is an integer of other than 32 bits.
    WideIndex,
    /// An image is written with fewer components than its format has.
    ShortTexel,
    /// A cooperative vector of this type is accumulated into memory.
    VectorAccumulation(ScalarType),
    /// An input is interpolated at a sample that the shader selects.
    InterpolateAtSample,
}

/// A group of atomic operations that Vulkan has a separate feature for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum AtomicKind {
    /// Load, store, exchange and every integer operation.
    Basic,
    /// Floating-point addition.
    FloatAdd,
    /// Floating-point minimum and maximum.
    FloatMinMax,
}

/// A group of instructions that a device may allow in only some stages or pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstructionGroup {
    /// Subgroup operations, and barriers with the scope of a subgroup.
    Subgroup,
    /// Broadcasts and swaps within a quad.
    Quad,
    /// Tracing rays with motion blur.
    Motion,
    /// Instructions on cooperative matrices.
    CooperativeMatrix,
    /// Instructions on cooperative vectors.
    CooperativeVector,
    /// Instructions on tensors.
    Tensor,
}

/// One bit for each [`InstructionGroup`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct InstructionGroups(u8);

impl InstructionGroups {
    pub(crate) fn contains(self, group: InstructionGroup) -> bool {
        self.0 & (1 << group as u8) != 0
    }

    pub(crate) fn insert(&mut self, group: InstructionGroup) {
        self.0 |= 1 << group as u8;
    }

    pub(crate) fn insert_all(&mut self, other: Self) {
        self.0 |= other.0;
    }

    /// Adds the groups that `op` is in.
    #[inline]
    pub(crate) fn note(&mut self, op: Op) {
        use Op::*;
        match op {
            GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap => {
                self.insert(InstructionGroup::Subgroup);
                self.insert(InstructionGroup::Quad);
            }
            GroupNonUniformElect
            | GroupNonUniformAll
            | GroupNonUniformAny
            | GroupNonUniformQuadAllKHR
            | GroupNonUniformQuadAnyKHR => {
                self.insert(InstructionGroup::Subgroup);
            }
            _ if is_subgroup_on_values(op) => self.insert(InstructionGroup::Subgroup),
            TraceMotionNV
            | TraceRayMotionNV
            | HitObjectTraceRayMotionNV
            | HitObjectTraceRayMotionEXT
            | HitObjectTraceMotionReorderExecuteEXT => self.insert(InstructionGroup::Motion),
            CooperativeMatrixLoadTensorNV | CooperativeMatrixStoreTensorNV => {
                self.insert(InstructionGroup::CooperativeMatrix);
            }
            _ if is_between(op, CooperativeMatrixLoadKHR, CooperativeMatrixLengthKHR)
                || is_between(op, CooperativeMatrixLoadNV, CooperativeMatrixLengthNV) =>
            {
                self.insert(InstructionGroup::CooperativeMatrix);
            }
            CooperativeVectorLoadNV | CooperativeVectorStoreNV => {
                self.insert(InstructionGroup::CooperativeVector);
            }
            _ if is_between(op, CooperativeVectorMatrixMulNV, CooperativeVectorMatrixMulAddNV) => {
                self.insert(InstructionGroup::CooperativeVector);
            }
            TensorReadARM | TensorWriteARM | TensorQuerySizeARM => {
                self.insert(InstructionGroup::Tensor);
            }
            _ => {}
        }
    }
}

pub(crate) fn atomic_kind(op: Op) -> Option<AtomicKind> {
    match op {
        Op::AtomicFAddEXT => Some(AtomicKind::FloatAdd),
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => Some(AtomicKind::FloatMinMax),
        Op::AtomicFlagTestAndSet => Some(AtomicKind::Basic),
        _ if is_between(op, Op::AtomicLoad, Op::AtomicXor) => Some(AtomicKind::Basic),
        _ => None,
    }
}

fn is_between(op: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

/// Whether it is a subgroup operation that can work on values of any type.
fn is_subgroup_on_values(op: Op) -> bool {
    is_between(op, Op::GroupNonUniformAllEqual, Op::GroupNonUniformQuadSwap)
        || matches!(op, Op::GroupNonUniformRotateKHR | Op::GroupNonUniformPartitionEXT)
}

fn is_bit_operation(op: Op) -> bool {
    is_between(op, Op::BitFieldInsert, Op::BitCount)
}

/// Whether `op` is a reason to [`scan`] its module. `OpImageWrite` can be one too.
#[inline]
pub(crate) fn calls_for_scan(op: Op) -> bool {
    atomic_kind(op).is_some()
        || is_subgroup_on_values(op)
        || is_bit_operation(op)
        || matches!(op, Op::ReadClockKHR | Op::FmaKHR)
}

/// Notes an instruction whose result is an array's length or a descriptor's size.
pub(crate) fn note_size(inst: Instruction, ids: &Ids, tables: &mut Tables) {
    match *inst.operands() {
        // The untyped form has the struct's type before the pointer.
        [_, _, pointer, _] | [_, _, _, pointer, _] => tables.measured.push(pointer),
        _ => {}
    }
    if let Some(&result_type) = inst.operands().first()
        && let Some(ty) = ids.meaning(result_type).ty()
        && let Some(scalar) = tables.ty(ty).shape.scalar()
        && scalar.bits() != 32
    {
        tables.operations.push(Operation::WideIndex);
    }
}
