use ashpipe_reflect::{Constant, ConstantValue};
use rspirv::spirv::Op;

use crate::writer::Writer;

/// The last constant that `writer` declared.
fn evaluate<T>(writer: Writer, read: impl FnOnce(Constant) -> T) -> T {
    read(writer.reflect().unwrap().constants().last().unwrap())
}

fn spell(constant: Constant) -> String {
    match constant.value() {
        ConstantValue::Scalar(scalar) => scalar.to_string(),
        ConstantValue::Undefined(_) => "?".into(),
        _ => {
            let parts: Vec<_> = (0..).map_while(|index| constant.part(index)).map(spell).collect();
            format!("[{}]", parts.join(" "))
        }
    }
}

fn literal(writer: &mut Writer, ty: u32, width: u32, bits: u64) -> u32 {
    let words = [bits as u32, (bits >> 32) as u32];
    writer.value(Op::Constant, ty, &words[..width.div_ceil(32) as usize])
}

/// Compares every binary operation with Rust's own, for one width.
macro_rules! agrees_with_rust {
    ($test:ident, $signed:ty, $unsigned:ty) => {
        #[test]
        fn $test() {
            type Case = (Op, fn($unsigned, $unsigned) -> Option<$unsigned>);
            type Comparison = (Op, fn($unsigned, $unsigned) -> bool);
            const WIDTH: u32 = <$unsigned>::BITS;
            let arithmetic: [Case; 14] = [
                (Op::IAdd, |a, b| Some(a.wrapping_add(b))),
                (Op::ISub, |a, b| Some(a.wrapping_sub(b))),
                (Op::IMul, |a, b| Some(a.wrapping_mul(b))),
                (Op::UDiv, |a, b| a.checked_div(b)),
                (Op::UMod, |a, b| a.checked_rem(b)),
                (Op::SDiv, |a, b| {
                    Some(a.cast_signed().checked_div(b.cast_signed())?.cast_unsigned())
                }),
                (Op::SRem, |a, b| {
                    Some(a.cast_signed().checked_rem(b.cast_signed())?.cast_unsigned())
                }),
                (Op::SMod, |a, b| {
                    let positive =
                        a.cast_signed().checked_rem_euclid(b.cast_signed())?.cast_unsigned();
                    Some(if positive != 0 && b.cast_signed() < 0 {
                        positive.wrapping_add(b)
                    } else {
                        positive
                    })
                }),
                (Op::ShiftLeftLogical, |a, b| a.checked_shl(u64::from(b).try_into().ok()?)),
                (Op::ShiftRightLogical, |a, b| a.checked_shr(u64::from(b).try_into().ok()?)),
                (Op::ShiftRightArithmetic, |a, b| {
                    Some(
                        a.cast_signed().checked_shr(u64::from(b).try_into().ok()?)?.cast_unsigned(),
                    )
                }),
                (Op::BitwiseAnd, |a, b| Some(a & b)),
                (Op::BitwiseOr, |a, b| Some(a | b)),
                (Op::BitwiseXor, |a, b| Some(a ^ b)),
            ];
            let comparisons: [Comparison; 10] = [
                (Op::IEqual, |a, b| a == b),
                (Op::INotEqual, |a, b| a != b),
                (Op::ULessThan, |a, b| a < b),
                (Op::ULessThanEqual, |a, b| a <= b),
                (Op::UGreaterThan, |a, b| a > b),
                (Op::UGreaterThanEqual, |a, b| a >= b),
                (Op::SLessThan, |a, b| a.cast_signed() < b.cast_signed()),
                (Op::SLessThanEqual, |a, b| a.cast_signed() <= b.cast_signed()),
                (Op::SGreaterThan, |a, b| a.cast_signed() > b.cast_signed()),
                (Op::SGreaterThanEqual, |a, b| a.cast_signed() >= b.cast_signed()),
            ];
            let edges = [
                0,
                1,
                -1,
                3,
                -7,
                WIDTH as $signed - 1,
                WIDTH as $signed,
                <$signed>::MIN,
                <$signed>::MAX,
            ]
            .map(<$signed>::cast_unsigned);

            let mut writer = Writer::new();
            let mut expected = Vec::new();
            let boolean = writer.ty(Op::TypeBool, &[]);
            // The opcode decides about the sign, whatever the type says.
            for ty in [0, 1].map(|sign| writer.ty(Op::TypeInt, &[WIDTH, sign])) {
                let operands =
                    edges.map(|value| (value, literal(&mut writer, ty, WIDTH, value.into())));
                for ((a, left), (b, right)) in
                    operands.into_iter().flat_map(|a| operands.map(|b| (a, b)))
                {
                    for (op, rust) in arithmetic {
                        let id = writer.operation(op, ty, &[left, right]);
                        expected.push((id, rust(a, b).map(u64::from), format!("{op:?} {a} {b}")));
                    }
                    for (op, rust) in comparisons {
                        let id = writer.operation(op, boolean, &[left, right]);
                        expected.push((id, Some(rust(a, b).into()), format!("{op:?} {a} {b}")));
                    }
                }
            }
            let module = writer.reflect().unwrap();
            let mut constants = module.constants();
            for (id, bits, what) in expected {
                let found =
                    match constants.find(|constant| constant.id() == Some(id)).unwrap().value() {
                        ConstantValue::Scalar(scalar) => Some(scalar.to_bits()),
                        ConstantValue::Undefined(_) => None,
                        other => panic!("{what} is {other:?}"),
                    };
                assert_eq!(found, bits, "{what}");
            }
        }
    };
}

agrees_with_rust!(eight_bit_operations_agree_with_rust, i8, u8);
agrees_with_rust!(sixteen_bit_operations_agree_with_rust, i16, u16);
agrees_with_rust!(thirty_two_bit_operations_agree_with_rust, i32, u32);
agrees_with_rust!(sixty_four_bit_operations_agree_with_rust, i64, u64);

#[test]
fn unary_operations_and_conversions_are_exact() {
    let single = |value: f32| u64::from(value.to_bits());
    // Rounding this to f32 first would land on a tie, and then on 1.0.
    let above_tie = (1.0 + 2f64.powi(-11) + 2f64.powi(-40)).to_bits();
    for (op, from, bits, to, expected) in [
        (Op::SConvert, 8, 0x80, 64, 0xffff_ffff_ffff_ff80),
        (Op::UConvert, 8, 0xffff_ff80, 32, 0x80),
        (Op::SConvert, 64, 0x1_0000_8001, 16, 0x8001),
        (Op::SNegate, 16, 0x8000, 16, 0x8000),
        (Op::SNegate, 8, 1, 8, 0xff),
        (Op::Not, 16, 0x00f0, 16, 0xff0f),
        (Op::FConvert, 16, 0x3e00, 64, 1.5f64.to_bits()),
        (Op::FConvert, 64, above_tie, 16, 0x3c01),
        (Op::QuantizeToF16, 32, single(0.1), 32, single(0.099_975_586)),
        (Op::QuantizeToF16, 32, single(-1e5), 32, single(f32::NEG_INFINITY)),
        (Op::QuantizeToF16, 32, single(1e-5), 32, 0),
    ] {
        let mut writer = Writer::new();
        let [source, result] = [from, to].map(|width| match op {
            Op::FConvert | Op::QuantizeToF16 => writer.ty(Op::TypeFloat, &[width]),
            _ => writer.ty(Op::TypeInt, &[width, 1]),
        });
        let operand = literal(&mut writer, source, from, bits);
        writer.operation(op, result, &[operand]);
        let ConstantValue::Scalar(found) = evaluate(writer, |it| it.value()) else {
            panic!("{op:?}")
        };
        assert_eq!(found.to_bits(), expected, "{op:?} of {bits:#x}");
    }
}

#[test]
fn logic_ignores_an_undefined_operand_that_has_no_say() {
    for (op, operands, expected) in [
        (Op::LogicalAnd, "ft", "false"),
        (Op::LogicalOr, "ft", "true"),
        (Op::LogicalEqual, "ff", "true"),
        (Op::LogicalNotEqual, "tf", "true"),
        (Op::LogicalNot, "t", "false"),
        (Op::LogicalAnd, "f?", "false"),
        (Op::LogicalAnd, "t?", "?"),
        (Op::LogicalOr, "?t", "true"),
        (Op::Select, "tf?", "false"),
        (Op::Select, "ff?", "?"),
        (Op::Select, "?tt", "?"),
    ] {
        let mut writer = Writer::new();
        let boolean = writer.ty(Op::TypeBool, &[]);
        let declare = |letter| match letter {
            't' => writer.value(Op::ConstantTrue, boolean, &[]),
            'f' => writer.value(Op::ConstantNull, boolean, &[]),
            _ => writer.value(Op::Undef, boolean, &[]),
        };
        let ids: Vec<_> = operands.chars().map(declare).collect();
        writer.operation(op, boolean, &ids);
        assert_eq!(evaluate(writer, spell), expected, "{op:?} {operands}");
    }
}

#[test]
fn vectors_are_evaluated_lane_by_lane() {
    type Build = fn(&mut Writer, u32, [u32; 3]) -> u32;
    let cases: [(Build, &str); 6] = [
        (|w, ty, [a, b, _]| w.operation(Op::IMul, ty, &[a, b]), "[12 0]"),
        (|w, ty, [a, b, _]| w.operation(Op::UDiv, ty, &[a, b]), "[3 ?]"),
        (|w, ty, [a, _, null]| w.operation(Op::IAdd, ty, &[null, a]), "[6 7]"),
        (|w, ty, [a, b, _]| w.operation(Op::VectorShuffle, ty, &[a, b, 2, u32::MAX]), "[2 ?]"),
        (|w, _, [a, ..]| w.operation(Op::CompositeExtract, w.uint, &[a, 1]), "7"),
        (
            |w, ty, [a, b, null]| {
                let boolean = w.ty(Op::TypeBool, &[]);
                let booleans = w.ty(Op::TypeVector, &[boolean, 2]);
                let is_zero = w.operation(Op::IEqual, booleans, &[b, null]);
                w.operation(Op::Select, ty, &[is_zero, a, b])
            },
            "[2 7]",
        ),
    ];
    for (build, expected) in cases {
        let mut writer = Writer::new();
        let ty = writer.ty(Op::TypeVector, &[writer.uint, 2]);
        let [a, b] = [[6, 7], [2, 0]].map(|lanes| {
            let lanes = lanes.map(|lane| writer.number(lane));
            writer.value(Op::SpecConstantComposite, ty, &lanes)
        });
        let null = writer.value(Op::ConstantNull, ty, &[]);
        build(&mut writer, ty, [a, b, null]);
        assert_eq!(evaluate(writer, spell), expected);
    }
}

#[test]
fn insertion_reaches_into_null_and_replicated_composites() {
    let mut writer = Writer::new();
    let [two, nine] = [2, 9].map(|value| writer.number(value));
    let row = writer.ty(Op::TypeArray, &[writer.uint, two]);
    let table = writer.ty(Op::TypeStruct, &[row, row]);
    let twos = writer.value(Op::ConstantCompositeReplicateEXT, row, &[two]);
    let mut value = writer.value(Op::ConstantNull, table, &[]);
    for path in [&[twos, 1][..], &[nine, 1, 0], &[nine, 0, 1]] {
        value =
            writer.operation(Op::CompositeInsert, table, &[&[path[0], value], &path[1..]].concat());
    }
    assert_eq!(evaluate(writer, spell), "[[0 9] [9 2]]");
}
