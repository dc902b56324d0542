//! `OpSpecConstantOp` on scalars. The opcode, not the type, decides between signed and unsigned.

use rspirv::spirv::Op;

use super::Value;
use crate::{Scalar, ScalarType};

pub(super) fn unary(op: Op, ty: ScalarType, a: Scalar) -> Value {
    let bits = match op {
        Op::SConvert => a.sign_extended() as u64,
        Op::UConvert => a.to_bits(),
        Op::SNegate => a.to_bits().wrapping_neg(),
        Op::Not => !a.to_bits(),
        Op::LogicalNot => u64::from(a.to_bits() == 0),
        Op::FConvert | Op::QuantizeToF16 => {
            return match convert_float(op, ty, a) {
                Some(result) => Value::Scalar(result),
                None => Value::Opaque,
            };
        }
        _ => return Value::Opaque,
    };
    Value::Scalar(Scalar::from_bits(ty, bits))
}

/// `None` unless both types are floats that we can decode.
fn convert_float(op: Op, ty: ScalarType, a: Scalar) -> Option<Scalar> {
    let mut value = a.as_float()?;
    if op == Op::QuantizeToF16 {
        value = Scalar::from_f64(ScalarType::F16, value)?.as_float()?;
        // SPIR-V has what is too small for a normal `f16` become zero.
        if value.abs() < half::f16::MIN_POSITIVE.to_f64() {
            value = 0f64.copysign(value);
        }
    }
    Scalar::from_f64(ty, value)
}

pub(super) fn binary(op: Op, ty: ScalarType, left: Scalar, right: Scalar) -> Value {
    let a = left.to_bits();
    let b = right.to_bits();
    let signed_a = left.sign_extended();
    let signed_b = right.sign_extended();
    let width = u64::from(left.ty().bits());
    let lowest = i64::MIN >> (64 - width);
    let overflows = signed_a == lowest && signed_b == -1;
    // The arithmetic is done in 64 bits, and the result is cut to its type's width at the end.
    let bits = match op {
        Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod if b == 0 => {
            return Value::Undefined(&"it divides by zero");
        }
        Op::SDiv | Op::SRem | Op::SMod if overflows => {
            return Value::Undefined(&"it divides the lowest integer by -1");
        }
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic if b >= width => {
            return Value::Undefined(&"it shifts by the width of its type or more");
        }
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a / b,
        Op::UMod => a % b,
        Op::SDiv => (signed_a / signed_b) as u64,
        Op::SRem => (signed_a % signed_b) as u64,
        Op::SMod => {
            // `OpSRem` takes the sign of the dividend, as `%` does. This takes that of the divisor.
            let mut remainder = signed_a % signed_b;
            if remainder != 0 && (remainder < 0) != (signed_b < 0) {
                remainder += signed_b;
            }
            remainder as u64
        }
        Op::ShiftLeftLogical => a << b,
        Op::ShiftRightLogical => a >> b,
        Op::ShiftRightArithmetic => (signed_a >> b) as u64,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return Value::Opaque,
    };
    Value::Scalar(Scalar::from_bits(ty, bits))
}
