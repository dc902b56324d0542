//! Modules that would take forever, fill memory or overflow the stack if read naively.

use ashpipe_reflect::limits::{MAX_ID_BOUND, MAX_MODULE_BYTES, MAX_TYPE_DEPTH};
use ashpipe_reflect::{ConstantValue, Module};
use rspirv::spirv::{Decoration, Op, StorageClass};
use testkit::assert_error;

use crate::exercise::exercise;
use crate::writer::{MAIN, Writer, inst};
use crate::{accesses, first_entry};

#[test]
fn size_and_bound_are_limited() {
    assert_error(
        Module::from_bytes(&vec![0; MAX_MODULE_BYTES + 4]),
        &["268435460 bytes", "268435456"],
    );
    let mut words = Writer::new().words();
    words[3] = MAX_ID_BOUND + 1;
    assert_error(Module::from_words(&words), &["at word 3", "the limit is 4194303"]);
}

#[test]
fn ids_may_be_as_sparse_as_the_bound_allows() {
    let mut writer = Writer::new();
    writer.bound = MAX_ID_BOUND - 10;
    let (buffer, block) = writer.buffer(writer.uint, 0);
    writer.name(buffer, b"far");
    writer.main = writer.code(Op::Load, block, &[buffer]);
    assert_eq!(accesses(&writer.reflect().unwrap()), ["far:r"]);
}

#[test]
fn types_nest_up_to_the_limit() {
    let nested = |op, depth: u8| {
        let mut writer = Writer::new();
        let length = writer.number(1);
        let uint = writer.uint;
        let wrap = |ty, _| writer.ty(op, &[ty, length][..if op == Op::TypeArray { 2 } else { 1 }]);
        let ty = (0..depth).fold(uint, wrap);
        writer.buffer(ty, 0);
        writer.reflect()
    };
    for op in [Op::TypeArray, Op::TypeStruct] {
        let module = nested(op, MAX_TYPE_DEPTH - 1).unwrap();
        assert_eq!(module.blocks().next().unwrap().size(), 4);
        exercise(&module);
        assert_error(nested(op, MAX_TYPE_DEPTH), &["nest more than 255 deep"]);
    }
}

#[test]
fn sizes_that_double_at_every_level_saturate() {
    let mut writer = Writer::new();
    let mut ty = writer.uint;
    for _ in 0..100 {
        ty = writer.ty(Op::TypeStruct, &[ty, ty]);
        for member in 0..2 {
            writer.decorate_member(ty, member, Decoration::Location, 0);
            writer.decorate_member(ty, member, Decoration::Component, 0);
        }
    }
    let input = writer.variable(StorageClass::Input, ty);
    writer.entry_point(0, MAIN, &[input]);
    let module = writer.reflect().unwrap();
    let input = module.entry_point(1).unwrap().inputs().next().unwrap();
    assert_eq!((input.ty().size(), input.locations()), (u64::MAX, u32::MAX));
    exercise(&module);
}

#[test]
fn a_constant_is_not_expanded_to_the_length_that_it_claims() {
    let mut writer = Writer::new();
    let [length, seven] = [u32::MAX, 7].map(|value| writer.number(value));
    let ty = writer.ty(Op::TypeArray, &[writer.uint, length]);
    let mut value = writer.value(Op::ConstantNull, ty, &[]);
    for index in 0..50_000 {
        value = writer.operation(Op::CompositeInsert, ty, &[seven, value, index * 1000]);
    }
    writer.operation(Op::CompositeExtract, writer.uint, &[value, 0]);
    let value = writer.reflect().unwrap().constants().last().unwrap().value();
    assert!(matches!(value, ConstantValue::Scalar(found) if found.to_bits() == 7));
}

#[test]
fn a_deep_call_graph_that_doubles_at_every_level_is_walked_once() {
    let mut writer = Writer::new();
    let (buffer, block) = writer.buffer(writer.uint, 0);
    let mut body = writer.code(Op::Load, block, &[buffer]);
    for _ in 0..50_000 {
        let function = writer.id();
        writer.function(function, &body);
        body = [writer.call(function), writer.call(function)].concat();
    }
    writer.main = body;
    assert_eq!(accesses(&writer.reflect().unwrap()), [":r"]);
}

#[test]
fn a_long_chain_of_selects_is_followed() {
    let mut writer = Writer::new();
    let (mut pointer, block) = writer.buffer(writer.uint, 0);
    let ty = writer.ty(Op::TypePointer, &[StorageClass::StorageBuffer as u32, block]);
    let condition = writer.number(0);
    for _ in 0..50_000 {
        let result = writer.id();
        writer.main.extend(inst(Op::Select, &[ty, result, condition, pointer, pointer]));
        pointer = result;
    }
    writer.main.extend(inst(Op::Store, &[pointer, condition]));
    assert_eq!(accesses(&writer.reflect().unwrap()), [":w"]);
}

#[test]
fn a_description_far_larger_than_its_module_is_refused() {
    let every_entry_uses_all = |count| {
        let mut writer = Writer::new();
        for binding in 0..count {
            let (buffer, block) = writer.buffer(writer.uint, binding);
            let load = writer.code(Op::Load, block, &[buffer]);
            writer.main.extend(load);
            writer.entry_point(0, MAIN, &[]);
        }
        writer.reflect()
    };
    assert_eq!(first_entry(&every_entry_uses_all(400).unwrap()).bindings().len(), 400);
    assert_error(every_entry_uses_all(5000), &["more steps than the limit"]);
}

#[test]
fn many_variables_of_one_huge_struct_are_refused() {
    let mut writer = Writer::new();
    let ty = writer.ty(Op::TypeStruct, &vec![writer.uint; 60_000]);
    let input = writer.variable(StorageClass::Input, ty);
    writer.entry_point(0, MAIN, &vec![input; 60_000]);
    assert_error(writer.reflect(), &["more steps than the limit"]);
}
