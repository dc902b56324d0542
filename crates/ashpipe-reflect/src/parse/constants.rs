//! Constant declarations. They are recorded here, and evaluated in `eval`.

use rspirv::spirv::Op;

use super::ids::Meaning;
use super::{Parser, Result};
use crate::binary::Instruction;
use crate::tables::{ConstantRow, Definition, Notes, Number, Shape, Span, SpecName, SpecRow};
use crate::{BuiltIn, ParseErrorKind as Kind, Scalar, ScalarType, eval};

impl Parser<'_> {
    #[inline]
    pub(super) fn constant_of(&mut self, id: u32, inst: Instruction) -> Result<u32> {
        match self.ids.meaning(id) {
            Meaning::Constant(index) => Ok(index),
            _ => self.unknown_constant(id, inst),
        }
    }

    #[cold]
    fn unknown_constant(&mut self, id: u32, inst: Instruction) -> Result<u32> {
        if !self.may_be_unknown(id) {
            return Err(inst.error(Kind::WrongId { id, expected: "a constant" }));
        }
        let ty = self.anonymous_type();
        self.add_constant(ConstantRow { id, ty, definition: Definition::Opaque }, inst)
    }

    #[inline(always)]
    fn add_constant(&mut self, row: ConstantRow, inst: Instruction) -> Result<u32> {
        let index = self.tables.constants.len() as u32;
        self.ids.define(row.id, Meaning::Constant(index), inst)?;
        self.tables.constants.push(row);
        Ok(index)
    }

    /// An `OpConstant`. Most constants are these, and they need no names or decorations.
    #[inline(always)]
    pub(super) fn literal_constant(&mut self, inst: Instruction) -> Result {
        let &[ty, id] = inst.first()?;
        let ty = self.type_of(ty, inst)?;
        let Shape::Scalar(scalar) = self.tables.ty(ty).shape else {
            return self.constant(Op::Constant, inst);
        };
        let definition = Definition::Scalar(literal(scalar, inst)?);
        self.add_constant(ConstantRow { id, ty, definition }, inst)?;
        Ok(())
    }

    /// Any other constant.
    pub(super) fn constant(&mut self, op: Op, inst: Instruction) -> Result {
        let (&[ty, id], operands) = inst.split()?;
        let ty = self.type_of(ty, inst)?;
        let notes = self.notes_on(id, Span::default())?;
        let definition = match (op, self.tables.ty(ty).shape) {
            (Op::ConstantTrue | Op::ConstantFalse, _) => {
                Definition::Scalar(truth(op == Op::ConstantTrue))
            }
            (Op::SpecConstant, Shape::Scalar(scalar)) => {
                self.settable(&notes, literal(scalar, inst)?)
            }
            (Op::SpecConstantTrue | Op::SpecConstantFalse, _) => {
                self.settable(&notes, truth(op == Op::SpecConstantTrue))
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                Definition::Composite(self.operand_list(operands, operands.len(), inst)?)
            }
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, _) => {
                let &[_ty, _id, part] = inst.first()?;
                Definition::Replicate(self.constant_of(part, inst)?)
            }
            (Op::ConstantNull, Shape::Scalar(scalar)) => {
                Definition::Scalar(Scalar::from_bits(scalar, 0))
            }
            (Op::ConstantNull, _) => Definition::Null,
            (Op::Undef, _) => Definition::Undef,
            (Op::SpecConstantOp, _) => self.operation(inst)?,
            _ => Definition::Opaque,
        };
        let index = self.add_constant(ConstantRow { id, ty, definition }, inst)?;
        self.tables.has_computed_constants |=
            matches!(definition, Definition::Spec { .. } | Definition::Operation { .. });
        // Unlike other built-ins, this one decorates a constant.
        if notes.get(Number::BUILT_IN) == Some(BuiltIn::WORKGROUP_SIZE.as_raw()) {
            self.tables.workgroup_size = Some(index);
        }
        Ok(())
    }

    fn settable(&mut self, notes: &Notes, default: Scalar) -> Definition {
        // Without a `SpecId` nothing can set the constant, so it is as good as a plain one.
        let Some(spec_id) = notes.get(Number::SPEC_ID) else { return Definition::Scalar(default) };
        self.tables.spec_constants.push(SpecRow {
            spec_id,
            name: notes.name,
            default,
            constant: self.tables.constants.len() as u32,
            has_other_defaults: false,
        });
        Definition::Spec { default, spec_id }
    }

    fn operation(&mut self, inst: Instruction) -> Result<Definition> {
        let (&[_, _, opcode], operands) = inst.split()?;
        // An operation that we cannot evaluate is no error: the driver may know it.
        let Ok(opcode) = u16::try_from(opcode) else { return Ok(Definition::Opaque) };
        let Some(op) = self.grammar.op(opcode) else { return Ok(Definition::Opaque) };
        let Some(constants) = eval::arity(op) else { return Ok(Definition::Opaque) };
        if operands.len() < constants {
            return Err(inst.error(Kind::MissingOperand(format!("OpSpecConstantOp {op:?}"))));
        }
        Ok(Definition::Operation { op, operands: self.operand_list(operands, constants, inst)? })
    }

    /// Lists `operands`, of which the first `constants` are ids and the rest literals.
    fn operand_list(
        &mut self,
        operands: &[u32],
        constants: usize,
        inst: Instruction,
    ) -> Result<Span> {
        let start = self.tables.lists.len();
        for &id in &operands[..constants] {
            let constant = self.constant_of(id, inst)?;
            self.tables.lists.push(constant);
        }
        self.tables.lists.extend_from_slice(&operands[constants..]);
        Ok(Span::new(start, self.tables.lists.len()))
    }

    /// Leaves one row for each `SpecId`: the first constant with a name, if any has one.
    pub(super) fn index_spec_constants(&mut self) {
        let tables = &mut *self.tables;
        if tables.spec_constants.is_empty() {
            return;
        }
        // The names are taken first, as any name of a constant sets all that share its id.
        for row in &tables.spec_constants {
            if row.name.len() > 0 {
                tables.spec_names.push(SpecName { name: row.name, spec_id: row.spec_id });
            }
        }
        let text = &self.text;
        tables.spec_names.sort_unstable_by_key(|row| (row.name.of(text), row.spec_id));

        tables.spec_constants.sort_unstable_by_key(|row| {
            let is_nameless = row.name.len() == 0;
            (row.spec_id, is_nameless, row.constant)
        });
        tables.spec_constants.dedup_by(|other, kept| {
            let is_same = other.spec_id == kept.spec_id;
            if is_same && other.default.to_bits() != kept.default.to_bits() {
                kept.has_other_defaults = true;
            }
            is_same
        });
    }
}

fn truth(value: bool) -> Scalar {
    Scalar::from_bits(ScalarType::Bool, value.into())
}

#[inline(always)]
fn literal(ty: ScalarType, inst: Instruction) -> Result<Scalar> {
    let &[_, _, low] = inst.first()?;
    let mut bits = u64::from(low);
    // A wide literal takes two words, the low one first.
    if ty.bits() > 32 {
        let &[_, _, _, high] = inst.first()?;
        bits |= u64::from(high) << 32;
    }
    Ok(Scalar::from_bits(ty, bits))
}
