//! Evaluates a module's constants, given values for those that can be set.

mod scalar;

use rspirv::spirv::Op;
use smallvec::SmallVec;

use crate::limits::{Budget, Exhausted};
use crate::tables::{Definition, Shape, Span, Tables};
use crate::{Scalar, ScalarType};

/// What `OpVectorShuffle` picks for a lane that has no source.
const UNDEFINED_LANE: u32 = u32::MAX;

/// How many of an operation's operands are constants; `None` if shaders may not use it.
pub(crate) fn arity(op: Op) -> Option<usize> {
    use Op::*;
    match op {
        SConvert | UConvert | FConvert | QuantizeToF16 | SNegate | Not | LogicalNot
        | CompositeExtract => Some(1),
        IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod | ShiftRightLogical
        | ShiftRightArithmetic | ShiftLeftLogical | BitwiseOr | BitwiseXor | BitwiseAnd
        | LogicalOr | LogicalAnd | LogicalEqual | LogicalNotEqual | IEqual | INotEqual
        | ULessThan | SLessThan | UGreaterThan | SGreaterThan | ULessThanEqual | SLessThanEqual
        | UGreaterThanEqual | SGreaterThanEqual | VectorShuffle | CompositeInsert => Some(2),
        Select => Some(3),
        _ => None,
    }
}

/// A constant's value. Composites share their parts, and none is ever expanded to the length that
/// its type claims.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value {
    Scalar(Scalar),
    /// The values of the constants in a list.
    Listed(Span),
    /// A run of computed values.
    Lanes(Span),
    Replicated(u32),
    /// The composite `base` with `part` at `index`.
    Patched {
        base: u32,
        index: u32,
        part: u32,
    },
    Null,
    Undefined(Cause),
    Opaque,
}

impl Value {
    /// The value as a scalar of type `ty`. Each part of a null composite is null, and for a scalar
    /// that means zero.
    pub(crate) fn null_to_zero(self, ty: ScalarType) -> Self {
        match self {
            Self::Null => Self::Scalar(Scalar::from_bits(ty, 0)),
            _ => self,
        }
    }
}

/// Why a value is undefined. The extra reference makes this a thin pointer.
pub(crate) type Cause = &'static &'static str;

/// The value of each constant, in the order of their table, followed by intermediate ones.
#[derive(Clone, Default)]
pub(crate) struct Values {
    rows: Vec<Value>,
}

impl Values {
    /// `given` has the value, if one is set, for each row of the specialization constants.
    pub(crate) fn evaluate(tables: &Tables, given: &[Option<Scalar>]) -> Result<Self, Exhausted> {
        if !tables.has_computed_constants {
            return Ok(Self::default());
        }
        let values = Self { rows: vec![Value::Opaque; tables.constants.len()] };
        let mut evaluator = Evaluator { tables, values, budget: Budget::for_words(tables.words) };
        // A constant is declared after its operands, so one pass in order evaluates them all.
        for (index, row) in tables.constants.iter().enumerate() {
            evaluator.values.rows[index] = match row.definition {
                Definition::Spec { default, spec_id } => {
                    match given_value(tables, given, spec_id) {
                        // Constants that share an id take the same bits, as in the driver.
                        Some(value) => {
                            Value::Scalar(Scalar::from_bits(default.ty(), value.to_bits()))
                        }
                        None => Value::Scalar(default),
                    }
                }
                Definition::Operation { op, operands } => {
                    evaluator.operation(op, tables.ty(row.ty).shape, operands.of(&tables.lists))?
                }
                plain => fixed(plain),
            };
        }
        Ok(evaluator.values)
    }

    pub(crate) fn get(&self, tables: &Tables, index: u32) -> Value {
        match self.rows.get(index as usize) {
            Some(&value) => value,
            // A module without specialization needs no table of its own.
            None => fixed(tables.constant(index).definition),
        }
    }

    /// Part `index` of a composite, and the number of steps that finding it took.
    pub(crate) fn part(&self, tables: &Tables, mut value: Value, index: u32) -> (Value, usize) {
        let mut steps = 1;
        let found = loop {
            match value {
                Value::Listed(list) => break list.of(&tables.lists).get(index as usize).copied(),
                Value::Lanes(lanes) => break (lanes.start..lanes.end).nth(index as usize),
                Value::Replicated(part) => break Some(part),
                Value::Patched { index: patched, part, .. } if patched == index => {
                    break Some(part);
                }
                Value::Patched { base, .. } => value = self.get(tables, base),
                Value::Scalar(_) => break None,
                // Each part of such a composite is like the whole.
                Value::Null | Value::Undefined(_) | Value::Opaque => return (value, steps),
            }
            steps += 1;
        };
        let part = match found {
            Some(part) => self.get(tables, part),
            None => Value::Undefined(&"it indexes past the end of a composite"),
        };
        (part, steps)
    }
}

fn given_value(tables: &Tables, given: &[Option<Scalar>], spec_id: u32) -> Option<Scalar> {
    let row = tables.spec_constants.binary_search_by_key(&spec_id, |row| row.spec_id).ok()?;
    *given.get(row)?
}

/// The value of a constant that needs no evaluating.
fn fixed(definition: Definition) -> Value {
    match definition {
        Definition::Scalar(value) => Value::Scalar(value),
        Definition::Composite(parts) => Value::Listed(parts),
        Definition::Replicate(part) => Value::Replicated(part),
        Definition::Null => Value::Null,
        Definition::Undef => Value::Undefined(&"it comes from OpUndef"),
        Definition::Spec { .. } | Definition::Operation { .. } | Definition::Opaque => {
            Value::Opaque
        }
    }
}

struct Evaluator<'a> {
    tables: &'a Tables,
    values: Values,
    budget: Budget,
}

impl Evaluator<'_> {
    fn value(&self, constant: u32) -> Value {
        self.values.get(self.tables, constant)
    }

    fn shape(&self, constant: u32) -> Shape {
        self.tables.ty(self.tables.constant(constant).ty).shape
    }

    fn part(&mut self, value: Value, index: u32) -> Result<Value, Exhausted> {
        let (part, steps) = self.values.part(self.tables, value, index);
        self.budget.spend(steps)?;
        Ok(part)
    }

    /// One lane of a vector. A scalar has itself in every lane.
    fn lane(&mut self, constant: u32, lane: u32) -> Result<Value, Exhausted> {
        match self.shape(constant) {
            Shape::Vector { scalar, .. } | Shape::SizedVector { scalar, .. } => {
                let value = self.part(self.value(constant), lane)?;
                Ok(value.null_to_zero(scalar))
            }
            _ => Ok(self.value(constant)),
        }
    }

    /// Stores an intermediate value, and returns the index by which others can refer to it.
    fn keep(&mut self, value: Value) -> u32 {
        self.values.rows.push(value);
        self.values.rows.len() as u32 - 1
    }

    fn operation(&mut self, op: Op, result: Shape, operands: &[u32]) -> Result<Value, Exhausted> {
        match (op, result, operands) {
            (Op::CompositeExtract, _, &[composite, ref path @ ..]) => {
                self.extract(composite, path, result)
            }
            (Op::CompositeInsert, _, &[part, composite, ref path @ ..]) => {
                self.insert(part, composite, path)
            }
            // A scalar condition picks a whole operand, which may be any composite.
            (Op::Select, _, &[condition, yes, no])
                if matches!(self.shape(condition), Shape::Scalar(_)) =>
            {
                Ok(select(self.value(condition), self.value(yes), self.value(no)))
            }
            (_, Shape::Scalar(scalar), _) => self.lanewise(op, scalar, operands, 0),
            (_, Shape::Vector { scalar, count, .. }, _) => {
                self.budget.spend(count as usize)?;
                let start = self.values.rows.len();
                for lane in 0..count {
                    let value = self.lanewise(op, scalar, operands, lane)?;
                    self.keep(value);
                }
                Ok(Value::Lanes(Span::new(start, self.values.rows.len())))
            }
            _ => Ok(Value::Opaque),
        }
    }

    fn extract(&mut self, composite: u32, path: &[u32], result: Shape) -> Result<Value, Exhausted> {
        let mut value = self.value(composite);
        for &index in path {
            value = self.part(value, index)?;
        }
        if let Shape::Scalar(scalar) = result {
            value = value.null_to_zero(scalar);
        }
        Ok(value)
    }

    fn insert(&mut self, part: u32, composite: u32, path: &[u32]) -> Result<Value, Exhausted> {
        // First go down the path, and keep each composite that one of its indices applies to.
        let mut outer = SmallVec::<[u32; 4]>::new();
        let mut value = self.value(composite);
        outer.push(self.keep(value));
        let all_but_last = &path[..path.len().saturating_sub(1)];
        for &index in all_but_last {
            value = self.part(value, index)?;
            outer.push(self.keep(value));
        }
        // Then come back up, and patch each with the patched composite inside it.
        let mut patched = part;
        for (&base, &index) in outer.iter().zip(path).rev() {
            patched = self.keep(Value::Patched { base, index, part: patched });
        }
        Ok(self.value(patched))
    }

    /// One lane of an `OpVectorShuffle`, whose `picks` count through both vectors in turn.
    fn shuffle(
        &mut self,
        first: u32,
        second: u32,
        picks: &[u32],
        lane: u32,
    ) -> Result<Value, Exhausted> {
        let Shape::Vector { count, .. } = self.shape(first) else { return Ok(Value::Opaque) };
        match picks.get(lane as usize) {
            None | Some(&UNDEFINED_LANE) => {
                Ok(Value::Undefined(&"it is a lane that a shuffle leaves undefined"))
            }
            Some(&pick) if pick < count => self.lane(first, pick),
            Some(&pick) => self.lane(second, pick - count),
        }
    }

    /// One lane of an operation's result, whose lanes have type `ty`.
    fn lanewise(
        &mut self,
        op: Op,
        ty: ScalarType,
        operands: &[u32],
        lane: u32,
    ) -> Result<Value, Exhausted> {
        if op == Op::VectorShuffle
            && let &[first, second, ref picks @ ..] = operands
        {
            return self.shuffle(first, second, picks, lane);
        }
        let mut inputs = SmallVec::<[Value; 3]>::new();
        for &operand in operands.iter().take(arity(op).unwrap_or(0)) {
            inputs.push(self.lane(operand, lane)?);
        }
        Ok(match inputs[..] {
            // Only `OpSelect` has three operands.
            [condition, yes, no] => select(condition, yes, no),
            [Value::Scalar(a)] => scalar::unary(op, ty, a),
            [Value::Scalar(a), Value::Scalar(b)] => scalar::binary(op, ty, a, b),
            // As in `n != 0 && size / n > 1`, where the second operand has no say.
            [Value::Scalar(known), _] | [_, Value::Scalar(known)]
                if matches!((op, known.to_bits()), (Op::LogicalAnd, 0) | (Op::LogicalOr, 1)) =>
            {
                Value::Scalar(known)
            }
            [Value::Undefined(cause), ..] | [_, Value::Undefined(cause)] => Value::Undefined(cause),
            _ => Value::Opaque,
        })
    }
}

fn select(condition: Value, yes: Value, no: Value) -> Value {
    match condition {
        Value::Scalar(condition) if condition.to_bits() != 0 => yes,
        Value::Scalar(_) => no,
        Value::Undefined(_) => condition,
        _ => Value::Opaque,
    }
}
