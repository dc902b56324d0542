//! Modules that are unusual, or newer than our grammar, but not wrong.

use ashpipe_reflect::{Access, DescriptorKind, Module, Unrecognized, binary};
use rspirv::spirv::{Op, StorageClass};

use crate::writer::{FUTURE_OPCODE, MAIN, Writer, inst, raw};
use crate::{accesses, first_entry, reflect, words};

#[test]
fn byte_order_and_alignment_do_not_matter() {
    let words = words("descriptors.frag");
    let expected = accesses(&reflect("descriptors.frag"));
    for to_bytes in [u32::to_le_bytes, u32::to_be_bytes] {
        for lead in 0..4 {
            let mut bytes = vec![0; lead];
            bytes.extend(words.iter().copied().flat_map(to_bytes));
            assert_eq!(accesses(&Module::from_bytes(&bytes[lead..]).unwrap()), expected);
        }
    }
}

#[test]
fn a_stripped_module_lacks_only_names() {
    let named = words("blocks.comp");
    let is_name = |opcode| [Op::Name, Op::MemberName].map(|op| op as u16).contains(&opcode);
    let kept =
        binary::instructions(&named).map(Result::unwrap).filter(|inst| !is_name(inst.opcode()));
    let mut stripped = named[..binary::HEADER_WORDS].to_vec();
    stripped.extend(kept.flat_map(|inst| &named[inst.offset()..inst.end()]));
    let module = Module::from_words(&stripped).unwrap();
    assert_eq!(accesses(&module), [":r", ":r"]);
    let scene = first_entry(&module).bindings().next().unwrap().block().unwrap();
    assert_eq!((scene.name(), scene.member("3").unwrap().offset()), (None, 224));
}

#[test]
fn names_are_kept_verbatim_and_shown_harmlessly() {
    let mut writer = Writer::new();
    for (binding, name) in (0..).zip([&b"\x1b[2J\n"[..], "größe".as_bytes(), b"a\xffb", b""]) {
        let (buffer, _) = writer.buffer(writer.uint, binding);
        writer.name(buffer, name);
    }
    let module = writer.reflect().unwrap();
    let names: Vec<_> = module.resources().map(|resource| resource.name()).collect();
    assert_eq!(names, [Some("\x1b[2J\n"), Some("größe"), Some("a\u{fffd}b"), None]);
    assert_eq!(module.resources().next().unwrap().to_string(), r"`\u{1b}[2J\n` (set 0, binding 0)");
}

#[test]
fn what_is_newer_than_the_grammar_is_reported() {
    let mut writer = Writer::new();
    writer.preamble.extend(inst(Op::Capability, &[99_001]));
    writer.entry_point(99_002, MAIN, &[]);
    writer.preamble.extend(inst(Op::ExecutionMode, &[MAIN, 99_003]));
    writer.preamble.extend(inst(Op::Decorate, &[writer.uint, 99_004]));
    writer.declarations.extend(raw(FUTURE_OPCODE, &[1, 2, 3]));
    let module = writer.reflect().unwrap();
    use Unrecognized::*;
    let expected = [
        Opcode(FUTURE_OPCODE),
        Capability(99_001),
        Decoration(99_004),
        ExecutionModel(99_002),
        ExecutionMode(99_003),
    ];
    assert_eq!(module.unrecognized(), expected);
    assert_eq!(
        (module.entry_points().len(), module.capabilities()[1].to_string()),
        (1, "99001".into())
    );
}

#[test]
fn a_handle_of_a_new_kind_is_a_resource_that_new_instructions_use() {
    let mut writer = Writer::new();
    let ty = writer.id();
    let loaded = writer.id();
    writer.declarations.extend(raw(FUTURE_OPCODE, &[ty]));
    let handle = writer.resource(StorageClass::UniformConstant, ty, 4);
    writer.main =
        [inst(Op::Load, &[ty, loaded, handle]), raw(FUTURE_OPCODE + 1, &[loaded])].concat();
    let module = writer.reflect().unwrap();
    let binding = first_entry(&module).bindings().next().unwrap();
    assert_eq!(
        (binding.kind(), binding.access()),
        (DescriptorKind::Other, Access::READ | Access::WRITE)
    );
}

#[test]
fn data_of_a_new_kind_is_read_and_written_like_any_other() {
    let mut writer = Writer::new();
    let ty = writer.id();
    let loaded = writer.id();
    writer.declarations.extend(raw(FUTURE_OPCODE, &[ty]));
    let (source, block) = writer.buffer(ty, 0);
    let target = writer.resource(StorageClass::StorageBuffer, block, 1);
    writer.main =
        [inst(Op::Load, &[block, loaded, source]), inst(Op::Store, &[target, loaded])].concat();
    assert_eq!(accesses(&writer.reflect().unwrap()), [":r", ":w"]);
}

#[test]
fn a_binding_makes_a_resource_in_a_new_storage_class_but_not_of_push_constants() {
    let mut writer = Writer::new();
    let block = writer.ty(Op::TypeStruct, &[writer.uint]);
    writer.resource(StorageClass::PushConstant, block, 0);
    writer.resource(StorageClass::ShaderRecordBufferKHR, block, 1);
    writer.resource(StorageClass::TileAttachmentQCOM, block, u32::MAX);
    assert!(writer.reflect().unwrap().resources().map(|it| it.binding()).eq([u32::MAX]));
}

#[test]
fn a_name_left_behind_by_a_removed_member_is_ignored() {
    let mut writer = Writer::new();
    let (_, block) = writer.buffer(writer.uint, 0);
    writer.preamble.extend(inst(Op::MemberName, &[block, 5, u32::from(b'x')]));
    assert_eq!(writer.reflect().unwrap().blocks().next().unwrap().members().len(), 1);
}

#[test]
fn a_module_may_have_no_entry_point() {
    let mut writer = Writer::new();
    writer.preamble = [inst(Op::Capability, &[1]), inst(Op::MemoryModel, &[0, 1])].concat();
    writer.buffer(writer.uint, 0);
    let module = writer.reflect().unwrap();
    assert_eq!((module.entry_points().len(), module.resources().count()), (0, 1));
}

#[test]
fn names_of_any_length_and_alphabet_are_kept_whole() {
    for length in 1..40 {
        for ending in ["", "é", "\u{1}", "\u{7f}x"] {
            let name = "n".repeat(length) + ending;
            let mut writer = Writer::new();
            let (buffer, _) = writer.buffer(writer.uint, 0);
            writer.name(buffer, name.as_bytes());
            assert!(writer.reflect().unwrap().resource(&name).is_some(), "{name:?}");
        }
    }
}
