use ashpipe_reflect::{Module, ParseErrorKind};
use rspirv::spirv::{Decoration, ExecutionModel, Op, StorageClass};
use testkit::assert_error;

use crate::words;
use crate::writer::{MAIN, Writer, inst};

#[test]
fn spirv_as_text_is_told_from_source() {
    let words = "0x07230203,0x00010000,0x0008000b,0x0000000d,0x00000000,";
    let arrays = [
        format!("\t// 16.1.0\n\t #pragma once\nconst uint32_t code[] = {{\n\t{words}\n}};"),
        format!("{{{words}}}"),
        format!("#if 0\n; SPIR-V\nOpCapability Shader\n#endif\nconst int code[] = {{ {words} }};"),
        "unsigned char a_spv[] = {\n  0x03, 0x02, 0x23, 0x07, 0x00, 0x00\n};".into(),
        "const BYTE g_main[] =\n{\n      3,   2,  35,   7,   0,   0\n};".into(),
        "const CODE: &[u32] = &[119734787, 65536, 524299, 13, 0];".into(),
    ];
    let hex = [
        format!("\t// 16.1.0\n\t{words}\n"),
        "03022307000001000b000800".into(),
        "03 02 23 07 00 00 01 00".into(),
        "07230203\n00010000\n".into(),
        "00000000: 0302 2307 0000 0100 0b00 0800  ..#.........".into(),
        "0000000 0203 0723 0000 0001".into(),
    ];
    let assembly =
        ["; SPIR-V\n; Version: 1.0\n     OpCapability Shader\n", "OpCapability Shader\n"];
    let source = [
        "#version 450\n// 0x07230203\nconst uint MAGIC[] = { 0x07230203 };",
        "void main() { spirv_asm {\nOpCapability Shader;\n}; }",
    ];
    for (texts, message) in [
        (&arrays[..], "as a C array"),
        (&hex, "as hex text"),
        (&assembly.map(String::from), "spirv-as"),
        (&source.map(String::from), "compile it first"),
    ] {
        for text in texts {
            let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            let wide: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
            for bytes in [text.as_bytes(), marked.as_bytes(), &wide] {
                assert_error(Module::from_bytes(bytes), &[message]);
            }
        }
    }
}

#[test]
fn what_is_not_spirv_is_called_what_it_is() {
    for (bytes, message) in [
        (&b""[..], "the input is empty"),
        (b"#version 450\nvoid main() {}", "is text, not SPIR-V; compile it first"),
        (b"\x7fELF\x02\x01\x01\x00", "does not start with the magic number"),
    ] {
        assert_error(Module::from_bytes(bytes), &[message]);
    }
    let mut writer = Writer::new();
    writer.entry_point(ExecutionModel::Kernel as u32, MAIN, &[]);
    assert_error(writer.reflect(), &["`main` is an OpenCL kernel"]);
}

#[test]
fn a_module_cut_at_any_byte_is_refused() {
    let bytes: Vec<_> = words("pointers.spvasm").into_iter().flat_map(u32::to_le_bytes).collect();
    for length in 4..bytes.len() {
        let error = Module::from_bytes(&bytes[..length]).unwrap_err();
        // Cut between functions, it lacks one that is called.
        let is_cut =
            matches!(error.kind(), ParseErrorKind::Truncated(_) | ParseErrorKind::WrongId { .. });
        assert!(is_cut && error.word_offset() <= Some(length / 4), "{length} bytes: {error}");
    }
}

#[test]
fn a_bad_declaration_is_refused_with_its_offset() {
    let Writer { uint, void, bound: fresh, .. } = Writer::new();
    for (declaration, message) in [
        (vec![Op::Nop as u32], "a length of zero words"),
        (inst(Op::TypeVector, &[fresh, uint]), "OpTypeVector has too few operands"),
        (inst(Op::Extension, &[u32::from_le_bytes(*b"SPV_")]), "a string has no terminator"),
        (inst(Op::TypeBool, &[500]), "id %500 is outside the module's bound of 7"),
        (inst(Op::TypeBool, &[uint]), "id %3 is defined twice"),
        (inst(Op::TypeStruct, &[fresh, fresh]), "id %5 should be a type"),
        (inst(Op::TypeArray, &[fresh, uint, uint]), "id %3 should be a constant"),
        (inst(Op::TypeInt, &[fresh, 0, 0]), "impossible width"),
        (inst(Op::TypeMatrix, &[fresh, uint, 2]), "a matrix is not made of a few vectors"),
        (inst(Op::TypeSampledImage, &[fresh, void]), "id %2 should be an image type"),
        (inst(Op::Variable, &[uint, fresh, 2]), "a variable's type is not a pointer"),
        (inst(Op::SpecConstantOp, &[uint, fresh, Op::IAdd as u32]), "IAdd has too few operands"),
        (inst(Op::SpecConstantOp, &[uint, fresh, Op::Not as u32, fresh]), "should be a constant"),
    ] {
        let mut writer = Writer::new();
        writer.id();
        let offset = format!("at word {}: ", writer.next_offset());
        writer.declarations.extend(declaration);
        assert_error(writer.reflect(), &[&offset, message]);
    }
}

#[test]
fn a_bad_annotation_is_refused_with_its_own_offset() {
    let block = Writer::new().bound;
    for (annotation, message) in [
        (inst(Op::Decorate, &[block, Decoration::Offset as u32]), "lacks its value"),
        (
            inst(Op::MemberDecorate, &[block, 1, Decoration::Flat as u32]),
            "a member that does not exist",
        ),
        (inst(Op::GroupDecorate, &[MAIN, block]), "should be a decoration group"),
    ] {
        let mut writer = Writer::new();
        let offset = format!("at word {}: ", 5 + writer.preamble.len());
        writer.preamble.extend(annotation);
        writer.ty(Op::TypeStruct, &[writer.uint]);
        assert_error(writer.reflect(), &[&offset, message]);
    }
}

#[test]
fn a_bad_call_graph_is_refused() {
    let mut writer = Writer::new();
    let helper = writer.id();
    let body = writer.call(MAIN);
    writer.function(helper, &body);
    writer.main = writer.call(helper);
    assert_error(writer.reflect(), &["function %1 calls itself"]);

    let mut writer = Writer::new();
    writer.main = writer.call(writer.uint);
    assert_error(writer.reflect(), &["id %3 should be a function"]);

    let mut writer = Writer::new();
    writer.main = inst(Op::FunctionEnd, &[]);
    assert_error(writer.reflect(), &["do not pair up"]);
}

#[test]
fn a_used_resource_needs_a_binding() {
    let mut writer = Writer::new();
    let buffer = writer.variable(StorageClass::StorageBuffer, writer.uint);
    writer.name(buffer, b"loose");
    writer.main = writer.code(Op::Load, writer.uint, &[buffer]);
    assert_error(writer.reflect(), &["resource `loose` is used, but has no Binding decoration"]);
}

#[test]
fn a_name_does_not_run_on_into_the_next_instruction() {
    let mut writer = Writer::new();
    let (buffer, _) = writer.buffer(writer.uint, 0);
    writer.preamble.extend(inst(Op::Name, &[buffer, u32::from_le_bytes(*b"name")]));
    assert_eq!(writer.reflect().unwrap_err().kind(), &ParseErrorKind::UnterminatedString);
}
