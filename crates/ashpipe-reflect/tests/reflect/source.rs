//! Positions in the source, from each form of debug information.

use ashpipe_reflect::{Module, PositionKind, SourcePosition, spec};
use rspirv::spirv::{Op, StorageClass};

use crate::writer::{Writer, inst, string};
use crate::{first_entry, reflect};

fn source(name: &str) -> Module {
    reflect(&format!("../source/{name}"))
}

/// `FILE:LINE`, and the line with what is marked in brackets.
fn shown(position: Option<SourcePosition>) -> String {
    let position = position.unwrap();
    let mut text = position.text().unwrap_or("(no text)").to_owned();
    if let Some(span) = position.span() {
        text.insert(span.end, '}');
        text.insert(span.start, '{');
    }
    format!("{position}: {}", text.trim())
}

fn first_input(module: &Module) -> Option<SourcePosition> {
    first_entry(module).inputs().next().unwrap().position()
}

#[test]
fn full_debug_information_gives_declarations() {
    let module = source("sky.vert");
    let position = first_input(&module);
    assert_eq!(position.as_ref().unwrap().kind(), PositionKind::Declaration);
    assert_eq!(position.as_ref().unwrap().label(), "`position` is declared here");
    assert_eq!(shown(position), "sky.vert:7: layout(location = 0) in vec3 {position};");
    let entry = first_entry(&module);
    assert_eq!(shown(entry.position()), "sky.vert:12: void {main}() {");
    assert_eq!(entry.push_constants().unwrap().position().unwrap().line(), 6);
}

#[test]
fn an_included_file_has_its_own_name_and_text() {
    let module = source("sky.vert");
    let camera = module.resource("camera").unwrap();
    assert_eq!(camera.position().unwrap().file(), "./camera.h");
    let block = camera.block().unwrap();
    assert_eq!(shown(block.member_position("tint")), "./camera.h:4: vec4 {tint};");
    assert_eq!(block.member_position("absent"), block.position());
}

#[test]
fn lines_alone_give_the_first_use() {
    let position = first_input(&source("lines.frag"));
    assert_eq!(position.as_ref().unwrap().label(), "`world` is first used here");
    assert_eq!(shown(position), "lines.frag:100: color *= {world};");
    let module = source("lines.frag");
    let color = first_entry(&module).outputs().next().unwrap();
    assert_eq!(shown(color.position()), "lines.frag:9: {color} = vec4(1);");
}

#[test]
fn a_position_needs_no_text() {
    assert_eq!(shown(first_input(&source("textless.frag"))), "textless.frag:5: (no text)");
}

#[test]
fn an_entry_point_without_lines_stands_at_the_function_that_it_calls() {
    let module = source("wrapper.spvasm");
    let position = first_input(&module);
    assert_eq!(position.as_ref().unwrap().kind(), PositionKind::EntryPoint);
    assert_eq!(shown(position), "glow.hlsl:3: float4 {main}(float2 uv : TEXCOORD0) : SV_Target {");
    let glow = module.resource("Glow").unwrap().position();
    assert_eq!(shown(glow), "common.hlsli:1: cbuffer {Glow} { float4 tint; };");
}

#[test]
fn an_input_made_of_a_member_stands_at_that_member() {
    let module = source("signature.spvasm");
    assert_eq!(shown(first_input(&module)), "quad.slang:1: struct In { float {uv}; };");
    let output = first_entry(&module).outputs().next().unwrap();
    assert_eq!(shown(output.position()), "quad.slang:2: struct Out { float {uv}; };");
}

#[test]
fn errors_about_constants_point_at_them() {
    let module = source("sized.comp");
    for values in [spec! { "WORDS" => 0 }, spec! { "WORDS" => 0.5 }, spec! { "WRODS" => 1 }] {
        let error = module.specialize(&values).unwrap_err();
        let lines: Vec<_> = error.positions().iter().map(ToString::to_string).collect();
        assert_eq!(lines, ["sized.comp:4"], "{error}");
    }
}

#[test]
fn a_module_without_debug_information_has_no_positions() {
    let module = source("tolerated.frag");
    assert_eq!(module.generator(), 8);
    assert_eq!(first_input(&module), None);
    assert_eq!(first_entry(&module).position(), None);
    assert!(module.resources().all(|resource| resource.position().is_none()));
}

/// A file that exists is named, and its text must not show.
#[test]
fn a_path_in_a_module_is_not_opened_and_stays_text() {
    let path = format!("{}/Cargo.toml", env!("CARGO_MANIFEST_DIR"));
    for (name, displayed) in [(path.as_str(), None), ("a\x1b[2J\nb", Some(r"a\u{1b}[2J\nb:1"))] {
        let mut writer = Writer::new();
        let file = writer.id();
        writer.preamble.extend(inst(Op::String, &[&[file], &*string(name.as_bytes())].concat()));
        let image = writer.ty(Op::TypeSampler, &[]);
        let sampler = writer.resource(StorageClass::UniformConstant, image, 0);
        writer.main.extend(inst(Op::Line, &[file, 1, 0]));
        let load = writer.code(Op::Load, image, &[sampler]);
        writer.main.extend(load);

        let module = writer.reflect().unwrap();
        let position = module.resources().next().unwrap().position().unwrap();
        assert_eq!((position.file(), position.text()), (name, None));
        if let Some(displayed) = displayed {
            assert_eq!(position.to_string(), displayed);
        }
    }
}
