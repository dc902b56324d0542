//! Things that a module does which need a device feature that no capability names exactly.

use std::collections::HashMap;

use rspirv::grammar::OperandKind;
use rspirv::spirv::{Op, Scope};

use crate::binary::{Grammar, Instruction, instructions};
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
        _ if is_between(op, Op::AtomicLoad, Op::AtomicXor) => Some(AtomicKind::Basic),
        _ => None,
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
    let mut shapes = Shapes::new();
    for inst in instructions(words).map_while(Result::ok) {
        let Some(op) = grammar.op(inst.opcode()) else { continue };
        let first_operand = grammar.operands(op).first();
        let has_result = first_operand.is_some_and(|first| first.kind == OperandKind::IdResultType);
        if has_result
            && let &[ty, result, ..] = inst.operands()
            && let Some(ty) = ids.meaning(ty).ty()
        {
            shapes.insert(result, tables.ty(ty).shape);
        }
        let found = if let Some(kind) = atomic_kind(op) {
            wide_atomic(kind, inst, has_result, &shapes)
        } else if is_subgroup(op) {
            extended_subgroup(op, inst, &shapes)
        } else if op == Op::ReadClockKHR {
            clock(inst, ids, tables)
        } else {
            None
        };
        if let Some(operation) = found {
            tables.operations.push(operation);
        }
    }
}

/// The shape of each value's type, by the value's id.
type Shapes = HashMap<u32, Shape>;

fn wide_atomic(
    kind: AtomicKind,
    inst: Instruction,
    has_result: bool,
    shapes: &Shapes,
) -> Option<Operation> {
    // An atomic's result has the type that it works on. A store has none, so its value tells.
    let (pointer, value) = match *inst.operands() {
        [_ty, result, pointer, ..] if has_result => (pointer, result),
        [pointer, _scope, _semantics, value, ..] => (pointer, value),
        _ => return None,
    };
    let Shape::Pointer { class, .. } = *shapes.get(&pointer)? else { return None };
    let ty = shapes.get(&value)?.scalar()?;
    let is_wide = ty.is_float() || ty.bits() == 64;
    if is_wide { Some(Operation::WideAtomic(kind, ty, class)) } else { None }
}

fn extended_subgroup(op: Op, inst: Instruction, shapes: &Shapes) -> Option<Operation> {
    let value = if op == Op::GroupNonUniformAllEqual {
        // Its result is a `bool`, whatever it compares.
        let &[_ty, _result, _scope, value] = inst.operands().first_chunk()?;
        value
    } else {
        let &[_ty, result] = inst.operands().first_chunk()?;
        result
    };
    let ty = shapes.get(&value)?.scalar()?;
    // `shaderSubgroupExtendedTypes` is not needed for `f64`.
    let is_extended = ty.bits() != 32 && ty != ScalarType::F64;
    if is_extended { Some(Operation::SubgroupExtendedTypes) } else { None }
}

fn clock(inst: Instruction, ids: &Ids, tables: &Tables) -> Option<Operation> {
    let &[_ty, _result, scope] = inst.operands().first_chunk()?;
    let Meaning::Constant(scope) = ids.meaning(scope) else { return None };
    let Definition::Scalar(scope) = tables.constant(scope).definition else { return None };
    // Vulkan allows only these two scopes.
    let is_device = scope.to_bits() == Scope::Device as u64;
    Some(if is_device { Operation::DeviceClock } else { Operation::SubgroupClock })
}
