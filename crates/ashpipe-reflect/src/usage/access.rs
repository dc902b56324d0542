//! What image, atomic and similar instructions do to the one pointer or handle that they take.

use rspirv::spirv::{ImageOperands, Op};

use crate::binary::Instruction;
use crate::{Access, operations};

pub(super) const READ_WRITE: Access = Access::READ.union(Access::WRITE);

// Vulkan forbids unnormalized coordinates with an implicit level of detail, a projection, a depth
// comparison or an offset. It forbids YCbCr conversion with a fetch, a gather or an offset.
const NORMALIZED: Access = Access::NEEDS_NORMALIZED_COORDINATES;
const COMPARE: Access = Access::COMPARE.union(NORMALIZED);
const NO_YCBCR: Access = Access::FORBIDS_YCBCR;

// Where the pointer or handle is among the operands.
const FIRST: usize = 0;
const AFTER_RESULT: usize = 2;

// Where the optional image operands start: after the coordinate, or after the depth reference or
// gathered component that follows it.
pub(super) const AFTER_COORDINATE: usize = 4;
pub(super) const AFTER_EXTRA: usize = 5;

/// For an instruction with one pointer or handle: that operand's position, and what is done to it.
#[inline]
pub(super) fn single_access(op: Op, inst: Instruction) -> Option<(usize, Access)> {
    use Op::*;
    let sampling = |mask_position: usize, access: Access| {
        Some((AFTER_RESULT, Access::READ | access | offset_needs(inst, mask_position)))
    };
    match op {
        ImageSampleExplicitLod | ImageSparseSampleExplicitLod => {
            sampling(AFTER_COORDINATE, Access::SAMPLE)
        }
        ImageSampleImplicitLod
        | ImageSampleProjImplicitLod
        | ImageSampleProjExplicitLod
        | ImageSparseSampleImplicitLod
        | ImageSparseSampleProjImplicitLod
        | ImageSparseSampleProjExplicitLod => {
            sampling(AFTER_COORDINATE, Access::SAMPLE | NORMALIZED)
        }
        ImageSampleDrefImplicitLod
        | ImageSampleDrefExplicitLod
        | ImageSampleProjDrefImplicitLod
        | ImageSampleProjDrefExplicitLod
        | ImageSparseSampleDrefImplicitLod
        | ImageSparseSampleDrefExplicitLod
        | ImageSparseSampleProjDrefImplicitLod
        | ImageSparseSampleProjDrefExplicitLod => sampling(AFTER_EXTRA, COMPARE),
        ImageGather | ImageSparseGather => sampling(AFTER_EXTRA, Access::SAMPLE | NO_YCBCR),
        ImageDrefGather | ImageSparseDrefGather => sampling(AFTER_EXTRA, COMPARE | NO_YCBCR),
        ImageFetch | ImageSparseFetch => Some((AFTER_RESULT, Access::READ | NO_YCBCR)),
        ImageQueryLod => Some((AFTER_RESULT, NORMALIZED)),
        // These need the descriptor, but none of the memory behind it.
        ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples
        | ImageQueryFormat | ImageQueryOrder | ArrayLength | TensorQuerySizeARM | ConvertPtrToU => {
            Some((AFTER_RESULT, Access::empty()))
        }
        // The struct's type comes before the pointer.
        UntypedArrayLengthKHR => Some((AFTER_RESULT + 1, Access::empty())),
        ImageWrite
        | CooperativeMatrixStoreKHR
        | CooperativeMatrixStoreNV
        | CooperativeMatrixStoreTensorNV
        | CooperativeVectorStoreNV
        | TensorWriteARM => Some((FIRST, Access::WRITE)),
        CooperativeVectorOuterProductAccumulateNV | CooperativeVectorReduceSumAccumulateNV => {
            Some((FIRST, READ_WRITE | Access::ATOMIC))
        }
        AtomicLoad => Some((AFTER_RESULT, Access::READ | Access::ATOMIC)),
        AtomicStore | AtomicFlagClear => Some((FIRST, Access::WRITE | Access::ATOMIC)),
        _ if operations::atomic_kind(op).is_some() => {
            Some((AFTER_RESULT, READ_WRITE | Access::ATOMIC))
        }
        _ => None,
    }
}

/// What the sampler must be like if the image operands at `mask_position` include an offset.
#[inline]
fn offset_needs(inst: Instruction, mask_position: usize) -> Access {
    let offsets = ImageOperands::CONST_OFFSET
        | ImageOperands::OFFSET
        | ImageOperands::CONST_OFFSETS
        | ImageOperands::OFFSETS;
    let mask = inst.operands().get(mask_position).copied().unwrap_or(0);
    if ImageOperands::from_bits_truncate(mask).intersects(offsets) {
        NORMALIZED | NO_YCBCR
    } else {
        Access::empty()
    }
}
