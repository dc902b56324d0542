//! Things that a module does which need a device feature that no capability names exactly.

use std::collections::HashMap;

use rspirv::grammar::OperandKind;
use rspirv::spirv::{Op, Scope};

use crate::binary::{Grammar, instructions};
use crate::parse::ids::{Ids, Meaning};
use crate::tables::{Definition, Shape, Tables};
use crate::{ScalarType, StorageClass};

/// Something done anywhere in a module that a device must allow.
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
}

/// The groups of atomic operations that Vulkan has separate features for.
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

pub(crate) fn atomic_kind(op: Op) -> Option<AtomicKind> {
    match op {
        Op::AtomicFAddEXT => Some(AtomicKind::FloatAdd),
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => Some(AtomicKind::FloatMinMax),
        Op::AtomicFlagTestAndSet => Some(AtomicKind::Basic),
        _ => is_between(op, Op::AtomicLoad, Op::AtomicXor).then_some(AtomicKind::Basic),
    }
}

fn is_between(op: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

fn is_subgroup(op: Op) -> bool {
    is_between(op, Op::GroupNonUniformAllEqual, Op::GroupNonUniformQuadSwap)
        || op == Op::GroupNonUniformRotateKHR
}

/// Adds the operations in function bodies. That takes the type of every value, so it is done only
/// if tracing met an instruction that may matter.
pub(crate) fn find(words: &[u32], ids: &Ids, tables: &mut Tables) {
    if std::mem::take(&mut tables.has_typed_operations) {
        scan(words, ids, tables);
    }
    tables.operations.sort_unstable();
    tables.operations.dedup();
}

/// Whether `op` can be an [`Operation`], depending on its operands.
pub(crate) fn depends_on_operands(op: Op) -> bool {
    atomic_kind(op).is_some() || is_subgroup(op) || op == Op::ReadClockKHR
}

#[cold]
fn scan(words: &[u32], ids: &Ids, tables: &mut Tables) {
    let grammar = Grammar::get();
    let mut shapes = HashMap::new();
    for inst in instructions(words).map_while(Result::ok) {
        let Some(op) = grammar.op(inst.opcode()) else { continue };
        let has_type = grammar
            .operands(op)
            .first()
            .is_some_and(|first| first.kind == OperandKind::IdResultType);
        if let (true, &[ty, result, ..]) = (has_type, inst.operands())
            && let Some(ty) = ids.meaning(ty).ty()
        {
            shapes.insert(result, tables.ty(ty).shape);
        }
        let shape = |position: usize| shapes.get(inst.operands().get(position)?).copied();
        let scalar = |position| shape(position)?.scalar();
        let found = if let Some(kind) = atomic_kind(op) {
            let (pointer, value) = if has_type { (2, 1) } else { (0, 3) };
            match (shape(pointer), scalar(value)) {
                (Some(Shape::Pointer { class, .. }), Some(ty))
                    if ty.is_float() || ty.bits() == 64 =>
                {
                    Some(Operation::WideAtomic(kind, ty, class))
                }
                _ => None,
            }
        } else if is_subgroup(op) {
            let value = if op == Op::GroupNonUniformAllEqual { 3 } else { 1 };
            let is_extended = |ty: &ScalarType| ty.bits() != 32 && *ty != ScalarType::F64;
            scalar(value).filter(is_extended).map(|_| Operation::SubgroupExtendedTypes)
        } else if let (Op::ReadClockKHR, Some(&scope)) = (op, inst.operands().get(2))
            && let Meaning::Constant(scope) = ids.meaning(scope)
            && let Definition::Scalar(scope) = tables.constants[scope as usize].definition
        {
            let is_device = scope.to_bits() == Scope::Device as u64;
            Some(if is_device { Operation::DeviceClock } else { Operation::SubgroupClock })
        } else {
            None
        };
        tables.operations.extend(found);
    }
}
