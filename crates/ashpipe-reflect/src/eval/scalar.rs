//! `OpSpecConstantOp` on scalars. The opcode, not the type, decides between signed and unsigned.

use rspirv::spirv::Op;

use crate::{Scalar, ScalarType};

/// The result, or why SPIR-V leaves it undefined. `None` if only the driver can tell.
pub(super) type Outcome = Option<Result<Scalar, super::Cause>>;

pub(super) fn unary(op: Op, ty: ScalarType, a: Scalar) -> Outcome {
    let bits = match op {
        Op::SConvert => a.sign_extended() as u64,
        Op::UConvert => a.to_bits(),
        Op::SNegate => a.to_bits().wrapping_neg(),
        Op::Not => !a.to_bits(),
        Op::LogicalNot => u64::from(a.to_bits() == 0),
        Op::FConvert => return Scalar::from_f64(ty, a.as_float()?).map(Ok),
        Op::QuantizeToF16 => {
            let value = Scalar::from_f64(ScalarType::F16, a.as_float()?)?.as_float()?;
            let is_subnormal = value.abs() < half::f16::MIN_POSITIVE.to_f64();
            return Scalar::from_f64(ty, if is_subnormal { 0f64.copysign(value) } else { value })
                .map(Ok);
        }
        _ => return None,
    };
    Some(Ok(Scalar::from_bits(ty, bits)))
}

pub(super) fn binary(op: Op, ty: ScalarType, left: Scalar, right: Scalar) -> Outcome {
    let (a, b) = (left.to_bits(), right.to_bits());
    let (signed_a, signed_b) = (left.sign_extended(), right.sign_extended());
    let width = u64::from(left.ty().bits());
    let overflows = signed_b == -1 && signed_a == i64::MIN >> (64 - width);
    let bits = match op {
        Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod if b == 0 => {
            return Some(Err(&"it divides by zero"));
        }
        Op::SDiv | Op::SRem | Op::SMod if overflows => {
            return Some(Err(&"it divides the lowest integer by -1"));
        }
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic if b >= width => {
            return Some(Err(&"it shifts by the width of its type or more"));
        }
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a / b,
        Op::UMod => a % b,
        Op::SDiv => (signed_a / signed_b) as u64,
        Op::SRem => (signed_a % signed_b) as u64,
        Op::SMod => match signed_a % signed_b {
            remainder if remainder != 0 && (remainder < 0) != (signed_b < 0) => {
                (remainder + signed_b) as u64
            }
            remainder => remainder as u64,
        },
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
        _ => return None,
    };
    Some(Ok(Scalar::from_bits(ty, bits)))
}
