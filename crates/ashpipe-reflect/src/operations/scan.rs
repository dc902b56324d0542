//! A second pass over a module, for what depends on the types of values. Most modules need none.

use std::collections::HashMap;

use rspirv::spirv::{Decoration, ExecutionMode, FPFastMathMode, GlslStd450Op, Op, Scope};

use super::{AtomicKind, Operation, ValueTypes};
use crate::binary::{Grammar, Instruction, id_positions, instructions};
use crate::parse::ids::{Ids, Meaning};
use crate::tables::{Shape, Tables, UntypedView};
use crate::{ScalarType, StorageClass};

pub(super) struct Scanner<'a> {
    pub(super) ids: &'a Ids,
    pub(super) tables: &'a mut Tables,
    pub(super) types: ValueTypes,
    /// The `FPFastMathMode` of each instruction that has one, by its result.
    fast_math: HashMap<u32, u32>,
}

/// Unless it `is_thorough`, it looks only at the instructions that call for a scan themselves.
#[inline(never)]
pub(crate) fn scan(words: &[u32], ids: &Ids, tables: &mut Tables, is_thorough: bool) {
    let grammar = Grammar::get();
    let types = ValueTypes::new(ids);
    let mut scanner = Scanner { ids, tables, types, fast_math: HashMap::new() };
    for inst in instructions(words).map_while(Result::ok) {
        // A value is defined before its uses, except in an `OpPhi`, whose result has the same type.
        scanner.types.note(inst, ids, grammar);
        let Some(op) = grammar.op(inst.opcode()) else { continue };
        if !is_thorough && !super::calls_for_scan(op) && op != Op::ImageWrite {
            continue;
        }
        // An instruction that is cut short, or that names what is not there, tells nothing.
        let _ = scanner.instruction(op, inst);
        if !scanner.fast_math.is_empty() && grammar.has_result_type(inst.opcode()) {
            let _ = scanner.fast_math_instruction(inst);
        }
    }
}

impl Scanner<'_> {
    #[inline(never)]
    fn instruction(&mut self, op: Op, inst: Instruction) -> Option<()> {
        match (op, inst.operands()) {
            (Op::Decorate, &[id, decoration, mode]) => {
                if decoration == Decoration::FPFastMathMode as u32 {
                    self.fast_math.insert(id, mode);
                }
            }
            (Op::ExecutionModeId, &[_function, mode, ty, flags]) => {
                if mode == ExecutionMode::FPFastMathDefault as u32 {
                    let ty = self.tables.ty(self.ids.meaning(ty).ty()?).shape.scalar()?;
                    self.fast_math(self.literal(flags)? as u32, ty);
                }
            }
            (Op::ReadClockKHR, &[_ty, _result, scope]) => {
                // Vulkan allows only these two scopes.
                let is_device = self.literal(scope)? == Scope::Device as u64;
                self.add(if is_device { Operation::DeviceClock } else { Operation::SubgroupClock });
            }
            (Op::FmaKHR, &[_ty, result, ..]) => {
                self.add(Operation::FusedMultiplyAdd(self.scalar(result)?));
            }
            (Op::ImageWrite, &[image, _coordinate, texel, ..]) => self.image_write(image, texel)?,
            (Op::ExtInst, &[_ty, _result, set, number, ..]) => {
                let is_glsl = matches!(self.ids.meaning(set), Meaning::GlslInstructions);
                if is_glsl && number == GlslStd450Op::InterpolateAtSample as u32 {
                    self.add(Operation::InterpolateAtSample);
                }
            }
            (Op::EmitStreamVertex, &[stream]) => {
                self.tables.emitted_streams.push(self.constant(stream)?)
            }
            (
                Op::UntypedAccessChainKHR
                | Op::UntypedInBoundsAccessChainKHR
                | Op::UntypedPtrAccessChainKHR
                | Op::UntypedInBoundsPtrAccessChainKHR,
                &[_ty, _result, viewed_as, pointer, ..],
            ) => self.untyped_view(pointer, self.ids.meaning(viewed_as).ty()?)?,
            (Op::CompositeExtract, &[_, _, composite, ref path @ ..])
            | (Op::CompositeInsert, &[_, _, _, composite, ref path @ ..]) => {
                self.literal_indices(composite, path)?;
            }
            (Op::SpecConstantOp, &[_, _, op, ref operands @ ..]) => {
                self.constant_indices(op, operands)?;
            }
            (Op::Load, &[_ty, result, pointer, ..]) => {
                self.untyped_view(pointer, self.types.of(result)?)?
            }
            (Op::Store, &[pointer, value, ..]) => {
                self.untyped_view(pointer, self.types.of(value)?)?
            }
            (_, &[_ty, _result, base, ..]) if super::is_bit_operation(op) => {
                if self.scalar(base)?.bits() != 32 {
                    self.add(Operation::OtherWidthBits);
                }
            }
            _ if super::is_subgroup_on_values(op) => self.subgroup(op, inst)?,
            _ => match super::atomic_kind(op) {
                Some(kind) => self.atomic(op, kind, inst)?,
                None => self.cooperative(op, inst)?,
            },
        }
        Some(())
    }

    pub(super) fn add(&mut self, operation: Operation) {
        self.tables.operations.push(operation);
    }

    pub(super) fn shape(&self, value: u32) -> Option<Shape> {
        Some(self.tables.ty(self.types.of(value)?).shape)
    }

    pub(super) fn scalar(&self, value: u32) -> Option<ScalarType> {
        self.shape(value)?.scalar()
    }

    /// The row of the constant `id`.
    pub(super) fn constant(&self, id: u32) -> Option<u32> {
        if let Meaning::Constant(row) = self.ids.meaning(id) { Some(row) } else { None }
    }

    /// The bits of a constant that specialization cannot change.
    pub(super) fn literal(&self, id: u32) -> Option<u64> {
        self.tables.literal(self.constant(id)?)
    }

    pub(super) fn index(&mut self, value: u32) -> Option<()> {
        if self.scalar(value)?.bits() != 32 {
            self.add(Operation::WideIndex);
        }
        Some(())
    }

    fn atomic(&mut self, op: Op, kind: AtomicKind, inst: Instruction) -> Option<()> {
        // An atomic's result has the type that it works on. A store has none, so its value tells.
        let (pointer, scope, value) = match (op, inst.operands()) {
            (Op::AtomicStore, &[pointer, scope, _semantics, value]) => (pointer, scope, value),
            (_, &[_ty, result, pointer, scope, ..]) => (pointer, scope, result),
            _ => return None,
        };
        if self.literal(scope) == Some(Scope::Device as u64) {
            self.add(Operation::DeviceScope);
        }
        // Atomics on vectors have a capability of their own.
        if let Shape::Pointer { class, .. } = self.shape(pointer)?
            && let Shape::Scalar(ty) = self.shape(value)?
            && (ty.is_float() || ty.bits() == 64)
        {
            self.add(Operation::WideAtomic(kind, ty, class));
        }
        Some(())
    }

    fn subgroup(&mut self, op: Op, inst: Instruction) -> Option<()> {
        let value = match (op, inst.operands()) {
            // The results of these two are of one type, whatever they compare.
            (Op::GroupNonUniformAllEqual, &[_ty, _result, _scope, value]) => value,
            (Op::GroupNonUniformPartitionEXT, &[_ty, _result, value]) => value,
            (_, &[_ty, result, ..]) => result,
            _ => return None,
        };
        match (op, inst.operands()) {
            (Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast, &[.., source])
                if self.constant(source).is_none() =>
            {
                self.add(Operation::DynamicBroadcast);
            }
            (Op::GroupNonUniformRotateKHR, &[_ty, _result, _scope, _value, _delta, _cluster]) => {
                self.add(Operation::ClusteredRotate);
            }
            _ => {}
        }
        let ty = self.scalar(value)?;
        // `shaderSubgroupExtendedTypes` is not needed for `f64`.
        if ty.bits() != 32 && ty != ScalarType::F64 {
            self.add(Operation::SubgroupExtendedTypes);
        }
        Some(())
    }

    fn image_write(&mut self, image: u32, texel: u32) -> Option<()> {
        let Shape::Image(image) = self.shape(image)? else { return None };
        let given = if let Shape::Vector { count, .. } = self.shape(texel)? { count } else { 1 };
        if given < image.format()?.components() {
            self.add(Operation::ShortTexel);
        }
        Some(())
    }

    /// Notes that what `pointer` points at is taken for the type in row `ty`, if it has none.
    fn untyped_view(&mut self, pointer: u32, ty: u32) -> Option<()> {
        let (class, None) = self.shape(pointer)?.pointee()? else { return None };
        let is_aggregate = matches!(
            self.tables.ty(ty).shape,
            Shape::Struct(_) | Shape::Array { .. } | Shape::RuntimeArray { .. }
        );
        // What is in `UniformConstant` is descriptors, whose layout only the device knows.
        if is_aggregate && class != StorageClass::UNIFORM_CONSTANT {
            self.tables.untyped_views.push(UntypedView { class, ty });
        }
        Some(())
    }

    /// A mode applies to the floats among an instruction's operands as well as to its result.
    fn fast_math_instruction(&mut self, inst: Instruction) -> Option<()> {
        let mode = *self.fast_math.get(inst.operands().get(1)?)?;
        for position in id_positions(&inst, 2) {
            if let Some(ty) = self.scalar(inst.operands()[position]) {
                self.fast_math(mode, ty);
            }
        }
        Some(())
    }

    fn fast_math(&mut self, mode: u32, ty: ScalarType) {
        let careless = FPFastMathMode::NOT_NAN | FPFastMathMode::NOT_INF | FPFastMathMode::NSZ;
        if ty.is_float() && !FPFastMathMode::from_bits_retain(mode).contains(careless) {
            self.add(Operation::SpecialFloatsKept(ty.bits()));
        }
    }
}
