use ashpipe_reflect::{Count, Module, ScalarType, SpecValue, Specialization, spec};
use rspirv::spirv::{Decoration, Op};
use testkit::assert_error;

use crate::writer::Writer;
use crate::{binding, first_entry, reflect};

fn specialize(values: Specialization) -> Result<Module, ashpipe_reflect::SpecError> {
    reflect("constants.comp").specialize(&values)
}

#[test]
fn constants_ascend_with_their_types_sizes_and_defaults() {
    let module = reflect("constants.comp");
    let found: Vec<_> = module
        .spec_constants()
        .map(|it| format!("{it}: {} ({}) = {}", it.ty(), it.ty().size(), it.default()))
        .collect();
    let expected = [
        "`DOUBLED` (id 1): bool (4) = false",
        "`TINY` (id 2): i8 (1) = -3",
        "`SHORT` (id 3): u16 (2) = 65535",
        "`LONG` (id 4): i64 (8) = -5000000000",
        "`HALF` (id 5): f16 (2) = 1.5",
        "`SCALE` (id 6): f32 (4) = 2.5",
        "`ROUNDS` (id 7): i32 (4) = 12",
        "`DIVISOR` (id 8): i32 (4) = 4",
        "`WIDE` (id 900): f64 (8) = -0.125",
    ];
    assert_eq!(found, expected);
}

#[test]
fn counts_and_sizes_follow_and_values_accumulate() {
    let once = specialize(spec! { "ROUNDS" => 20, 8 => 2 }).unwrap();
    assert_eq!(binding(&once, "images").count(), Count::Fixed(10));
    assert_eq!(binding(&once, "data").block().unwrap().member("parts").unwrap().size(), 8);
    let twice = once.specialize(&spec! { "DOUBLED" => true }).unwrap();
    assert_eq!(binding(&twice, "images").count(), Count::Fixed(40));
}

#[test]
fn a_name_sets_every_constant_with_its_id() {
    // glslang gives the workgroup a nameless twin of `ROUNDS`, with another default.
    assert_eq!(first_entry(&reflect("constants.comp")).workgroup_size(), Some([1, 2, 1]));
    let module = specialize(spec! { "ROUNDS" => 12, "DIVISOR" => 4 }).unwrap();
    assert_eq!(first_entry(&module).workgroup_size(), Some([12, 2, 1]));
    let changed = module.spec_constants().filter(|it| it.changed_value().is_some());
    assert!(changed.map(|it| it.id()).eq([7]));
}

#[test]
fn a_tuple_sets_all_constants_in_id_order() {
    let module = specialize((true, 1, 2, 3, 0.5, 0.25, 6, 1, 8.0).into()).unwrap();
    let values: Vec<_> = module.spec_constants().map(|it| it.value().to_string()).collect();
    assert_eq!(values, ["true", "1", "2", "3", "0.5", "0.25", "6", "1", "8.0"]);
    assert_error(specialize((true, 1).into()), &["2 values", "9 specialization constants"]);
}

#[test]
fn values_convert_only_if_nothing_is_lost() {
    use ScalarType::*;
    let text = |text: &str| SpecValue::Text(text.into());
    for (value, ty, expected) in [
        (64.into(), U32, Some("64")),
        ((-1).into(), U32, None),
        (128.into(), I8, None),
        (u64::MAX.into(), I64, None),
        (1.5.into(), I32, None),
        (2.0.into(), I32, Some("2")),
        (f64::NAN.into(), I32, None),
        (16_777_217.into(), F32, None),
        (0.1.into(), F16, Some("0.099975586")),
        (1e5.into(), F16, None),
        (1.into(), Bool, None),
        (true.into(), U32, None),
        (text("-0x80"), I8, Some("-128")),
        (text("18446744073709551615"), U64, Some("18446744073709551615")),
        (text("1e39"), F32, None),
        (text("1e999"), F64, None),
        (text("-inf"), F32, Some("-inf")),
        (text("-0x+1"), I32, None),
        (text("yes"), Bool, None),
    ] {
        let converted = value.convert(ty).map(|scalar| scalar.to_string());
        assert_eq!(converted.as_deref(), expected, "{value} as {ty}");
    }
}

#[test]
fn each_refusal_names_the_constant() {
    for (values, message) in [
        (spec! { "RUONDS" => 1 }, "is named `RUONDS`; did you mean `ROUNDS` (id 7, i32)?"),
        (spec! { 9 => 1 }, "no specialization constant has id 9; declared: `DOUBLED` (id 1)"),
        (spec! { "TINY" => 200 }, "`TINY` (id 2) is i8 and cannot hold 200"),
        (spec! { "ROUNDS" => 8, 7 => 9 }, "`ROUNDS` (id 7) is set by name and by id"),
        (spec! { "ROUNDS" => 3 }, "the length of array `images` is 0, but must be from 1"),
        (
            spec! { "DIVISOR" => 0 },
            "it divides by zero (from `DOUBLED` = false, `ROUNDS` = 12, `DIVISOR` = 0)",
        ),
    ] {
        assert_error(specialize(values), &[message]);
    }
    let workgroup = reflect("operations.comp").specialize(&spec! { 0 => 0 });
    assert_error(workgroup, &["the workgroup size in x", "is 0", "id 0 = 0"]);
}

#[test]
fn an_array_may_not_grow_over_the_next_member() {
    let check = |divisor: i32| {
        let module = specialize(spec! { "DIVISOR" => divisor }).unwrap();
        binding(&module, "data").block().unwrap().check_overlap()
    };
    assert_eq!(check(4), Ok(()));
    assert_error(
        check(5),
        &["`parts` now ends at byte 20", "`last` at offset 16", "`DIVISOR` = 5"],
    );
}

#[test]
fn defaults_need_not_be_valid_and_any_number_is_an_id() {
    let mut writer = Writer::new();
    let length = writer.value(Op::SpecConstant, writer.uint, &[0]);
    writer.decorate(length, Decoration::SpecId, u32::MAX);
    writer.ty(Op::TypeArray, &[writer.uint, length]);
    let module = writer.reflect().unwrap();
    assert_error(module.check_constants(), &["is 0", "id 4294967295 = 0"]);
    let module = module.specialize(&spec! { u32::MAX => 3 }).unwrap();
    assert_eq!(module.types().last().unwrap().size(), 12);
}
