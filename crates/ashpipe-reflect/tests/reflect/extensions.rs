//! What recent extensions of SPIR-V add.

use ashpipe_reflect::{
    DescriptorKind, MatrixRole, MatrixScope, Module, Operation, ScalarType, StorageClass, binary,
    spec,
};
use rspirv::spirv::{self, Op};
use testkit::assert_error;

use crate::writer::Writer;
use crate::{accesses, binding, first_entry, memory_access, reflect};

fn reflect_in(folder: &str, name: &str) -> Module {
    Module::from_words(&testkit::shader(&format!("tests/{folder}/{name}"))).unwrap()
}

#[test]
fn a_function_that_is_an_operand_counts_as_called() {
    assert_eq!(accesses(&reflect("callbacks.comp")), ["factors:r", "result:w"]);
}

#[test]
fn a_function_that_an_unknown_instruction_names_counts_as_called() {
    const PER_ELEMENT_OP: u32 = 5369;
    let mut words = crate::words("callbacks.comp");
    let head = words.iter_mut().find(|word| **word & 0xffff == PER_ELEMENT_OP).unwrap();
    *head = *head & !0xffff | crate::writer::FUTURE_OPCODE;
    assert_eq!(accesses(&Module::from_words(&words).unwrap()), ["factors:r", "result:w"]);
}

#[test]
fn pointers_are_followed_through_copies_and_initializers() {
    assert_eq!(accesses(&reflect("copies.spvasm")), ["copied:w", "initial:r"]);
}

#[test]
fn small_floats_have_their_own_types_and_bits() {
    let module = reflect("small_floats.comp");
    let block = binding(&module, "weights").block().unwrap();
    let members: Vec<_> =
        block.members().map(|it| format!("{} at {}", it.ty(), it.offset())).collect();
    assert_eq!(members, ["f8e4m3 at 0", "f8e5m2 at 1", "bf16 at 2", "vec2<bf16> at 4"]);

    let bits = |module: &Module| -> Vec<u64> {
        module.spec_constants().map(|constant| constant.value().to_bits()).collect()
    };
    assert_eq!(bits(&module), [0x3fc0, 0x28, 0xc0]);
    let values = spec! { "BRAIN" => -2.0, "FINE" => 448.0, "WIDE" => 57344.0 };
    assert_eq!(bits(&module.specialize(&values).unwrap()), [0xc000, 0x7e, 0x7b]);
    assert_error(module.specialize(&spec! { "FINE" => 500.0 }), &["`FINE`", "f8e4m3"]);
}

#[test]
fn vectors_can_be_long_and_specialized() {
    let module = reflect("long_vectors.comp");
    let nine = binding(&module, "data").block().unwrap().member("nine").unwrap();
    assert_eq!(nine.ty().to_string(), "vec9<f32>");
    assert_eq!(nine.size(), 36);
    assert_eq!(first_entry(&module).shared_memory_size(), 24);

    let longer = module.specialize(&spec! { "LANES" => 100 }).unwrap();
    assert_eq!(first_entry(&longer).shared_memory_size(), 400);
    assert_error(module.specialize(&spec! { "LANES" => 0 }), &["vector `lanes`", "`LANES` = 0"]);
}

#[test]
fn an_untyped_pointer_shows_what_memory_is_taken_for() {
    let module = reflect_in("requirements", "layout_untyped.spvasm");
    let views: Vec<_> = module.untyped_views().map(|(class, ty)| (class, ty.to_string())).collect();
    assert_eq!(views, [(StorageClass::STORAGE_BUFFER, "Packed".to_owned())]);
}

/// Reflects a shader that declares the capability `implying` in place of `implied`.
fn reflect_implied(path: &str, implied: spirv::Capability, implying: spirv::Capability) -> Module {
    let mut words = testkit::shader(path);
    let declares = |inst: &binary::Instruction| {
        inst.opcode() == Op::Capability as u16 && inst.operands() == [implied as u32]
    };
    let offset = binary::instructions(&words).flatten().find(declares).unwrap().offset();
    words[offset + 1] = implying as u32;
    Module::from_words(&words).unwrap()
}

#[test]
fn a_capability_that_is_only_implied_hides_nothing() {
    use spirv::Capability::*;
    let path = "tests/requirements/layout_untyped.spvasm";
    let module = reflect_implied(path, UntypedPointersKHR, DescriptorHeapEXT);
    assert_eq!(module.untyped_views().count(), 1);

    let path = "tests/pipelines/matrix.comp";
    let module = reflect_implied(path, CooperativeMatrixKHR, BFloat16CooperativeMatrixKHR);
    assert_eq!(module.matrix_products().count(), 1);
}

#[test]
fn a_length_of_64_bits_is_found_without_its_capability() {
    for bits in [32, 64] {
        let mut writer = Writer::new();
        let length = if bits == 32 { writer.uint } else { writer.ty(Op::TypeInt, &[bits, 0]) };
        let array = writer.ty(Op::TypeRuntimeArray, &[writer.uint]);
        let (buffer, _) = writer.buffer(array, 0);
        writer.main = writer.code(Op::ArrayLength, length, &[buffer, 0]);
        let module = writer.reflect().unwrap();
        assert_eq!(module.operations().contains(&Operation::WideIndex), bits == 64);
    }
}

#[test]
fn a_descriptor_size_of_64_bits_is_found() {
    for bits in [32, 64] {
        let mut writer = Writer::new();
        let size = if bits == 32 { writer.uint } else { writer.ty(Op::TypeInt, &[bits, 0]) };
        let sampler = writer.ty(Op::TypeSampler, &[]);
        writer.value(Op::ConstantSizeOfEXT, size, &[sampler]);
        let module = writer.reflect().unwrap();
        assert_eq!(module.operations().contains(&Operation::WideIndex), bits == 64);
    }
}

#[test]
fn a_module_may_have_only_a_graph() {
    let module = reflect("graph.spvasm");
    assert_eq!(module.entry_points().len(), 0);
    assert!(module.graphs().eq(["copy"]));
    assert_eq!(module.resource("source").unwrap().kind(), DescriptorKind::Tensor);
}

#[test]
fn what_is_taken_from_a_heap_is_no_binding() {
    let module = reflect("heap.comp");
    let entry = first_entry(&module);
    assert_eq!(entry.bindings().len(), 0);
    let mut uses = Vec::new();
    for used in entry.heap_uses() {
        uses.push(format!("{} {}:{}", used.kind, used.ty.unwrap(), memory_access(used.access)));
    }
    uses.sort();
    assert_eq!(
        uses,
        ["sampled_image image2D<f32>:r", "sampler sampler:", "storage_buffer Result:w"]
    );
}

#[test]
fn hlsl_tells_its_semantics_types_and_counters() {
    let module = reflect("hlsl.spvasm");
    let entry = first_entry(&module);
    assert_eq!(entry.outputs().next().unwrap().semantic(), Some("SV_Target0"));
    assert_eq!(entry.built_ins().next().unwrap().semantic(), Some("SV_Position"));

    let hits = module.resource("hits").unwrap();
    assert_eq!(hits.user_type(), Some("appendstructuredbuffer:<float4>"));
    let counter = hits.counter().unwrap();
    assert_eq!(counter.binding(), 5);
    assert!(counter.counter().is_none());
}

#[test]
fn cooperative_matrices_follow_their_constants() {
    let module = reflect_in("pipelines", "matrix.comp");
    let module = module.specialize(&spec! { "M" => 4, "N" => 8, "K" => 32 }).unwrap();
    let products: Vec<_> = module.matrix_products().collect();
    let [product] = products[..] else { panic!("{products:?}") };
    assert_eq!(
        product.matrices.map(|matrix| matrix.to_string()),
        [
            "4 x 32 A matrix of f16",
            "32 x 8 B matrix of f16",
            "4 x 8 accumulator matrix of f32",
            "4 x 8 accumulator matrix of f32",
        ]
    );
    assert_eq!(product.scalars[2], ScalarType::F32);

    let right = product.matrices[1];
    assert_eq!(right.role(), Some(MatrixRole::B));
    assert_eq!(right.scope(), MatrixScope::Subgroup);
    assert!(right.constants().iter().map(|constant| constant.name().unwrap()).eq(["N", "K"]));
}

#[test]
fn captures_and_texel_offsets_are_found() {
    let module = reflect_in("requirements", "captures.vert");
    let captures = first_entry(&module).captures();
    assert_eq!(captures.len(), 1);
    assert_eq!(captures[0].name, Some("kept"));
    assert_eq!(captures[0].stride, 48);
    assert_eq!(captures[0].end, 32);

    let module = reflect_in("requirements", "offsets.frag");
    let module = module.specialize(&spec! { "REACH" => -9, "GATHER_REACH" => 20 }).unwrap();
    assert_eq!(module.texel_offsets().unwrap().least, -9);
    assert_eq!(module.gather_offsets().unwrap().most, 20);
}

#[test]
fn an_array_cannot_shrink_under_a_literal_index() {
    let module = reflect_in("rewrite", "long_insert.spvasm");
    module.specialize(&spec! { "LENGTH" => 2 }).unwrap();
    assert_error(module.specialize(&spec! { "LENGTH" => 1 }), &["takes element 1", "`LENGTH` = 1"]);
}

#[test]
fn a_message_gives_the_default_that_a_figure_came_from() {
    let module = reflect_in("reflect", "two_defaults.comp");
    let constants = first_entry(&module).workgroup_size_constants();
    assert_eq!(constants[0].value().to_bits(), 64);
    assert_eq!(ashpipe_reflect::SpecConstant::sources_note(&constants), " (from `WIDTH` = 1)");
}
