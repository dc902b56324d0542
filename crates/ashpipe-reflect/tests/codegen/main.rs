//! Generated structs are committed beside their shaders, compiled here, and compared with fresh
//! output. Set `ASHPIPE_UPDATE_GOLDEN` to write them anew.

use ashpipe_reflect::codegen::Structs;
use ashpipe_reflect::{Module, spec};
use bytemuck::{bytes_of, cast_slice};
use rspirv::spirv::{Decoration, Op};
use testkit::{assert_error, shader, shader_path};

use self::writer::Writer;

#[path = "../reflect/writer.rs"]
#[allow(dead_code, reason = "the reflection tests use the rest")]
mod writer;

include!("golden/addresses.rs");
include!("golden/mesh.rs");
include!("golden/names.rs");
include!("golden/round_trip.rs");

fn reflect(name: &str) -> Module {
    Module::from_words(&shader(&format!("tests/codegen/{name}"))).unwrap()
}

fn generate(module: &Module) -> Result<String, ashpipe_reflect::codegen::CodegenError> {
    let mut structs = Structs::new();
    structs.add("shader", module).map(|()| structs.to_string())
}

#[test]
fn committed_structs_are_current() {
    for name in ["addresses.comp", "mesh.vert", "names.spvasm", "round_trip.comp"] {
        let mut structs = Structs::new();
        structs.add_file(shader_path(&format!("tests/codegen/{name}"))).unwrap();
        let (stem, _) = name.split_once('.').unwrap();
        let golden = format!("{}/tests/codegen/golden/{stem}.rs", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("ASHPIPE_UPDATE_GOLDEN").is_some() {
            std::fs::write(&golden, structs.to_string()).unwrap();
        }
        // Tokens, so that a new release of the formatter may break lines elsewhere.
        let tokens = |code: String| code.replace([' ', '\r', '\n', ','], "");
        let committed = std::fs::read_to_string(&golden).unwrap();
        assert!(tokens(committed) == tokens(structs.to_string()), "{golden} is stale");
    }
}

#[test]
fn values_land_where_the_shader_reads_them() {
    use round_trip_comp::{Item, State, StateItemsElement};
    let mut state =
        State { count: 7, weights: [1.0, 2.0, 3.0].map(Into::into), ..State::default() };
    state.grid[1][0].value[1] = 4.0;
    state.rotation[2][1] = 5.0;
    state.frames[1][1][0] = 6.0;
    state.lights[1].color[2] = 7.0;
    state.projection[1][3] = 8.0;
    let items: [StateItemsElement; 2] =
        [Item::default(), Item { uv: [0.0, 9.0], ..Item::default() }];
    let bytes = [bytes_of(&state), cast_slice(&items)].concat();

    let module = reflect("round_trip.comp");
    let block = module.blocks().next().unwrap();
    let read = |path: &str, further: usize| -> f32 {
        let offset = block.member(path).unwrap().offset() as usize + further;
        bytemuck::pod_read_unaligned(&bytes[offset..][..4])
    };
    let paths =
        ["weights[2]", "grid[1][0][1]", "rotation[2][1]", "frames[1][1][0]", "lights[1].color[2]"];
    assert_eq!(paths.map(|path| read(path, 0)), [3.0, 4.0, 5.0, 6.0, 7.0]);
    assert_eq!([read("projection", 16 + 12), read("items[1].uv[1]", 0)], [8.0, 9.0]);
    assert_eq!(read("count", 0).to_bits(), 7);
}

#[test]
fn a_block_is_never_longer_than_in_the_shader() {
    use addresses_comp::{Node, Push};
    assert_eq!(bytes_of(&Push { head: 1, count: 2 }).len(), 12);
    // Nothing follows it, so it keeps its alignment.
    assert_eq!((size_of::<Node>(), align_of::<Node>()), (24, 8));
    assert_eq!(size_of::<names_spvasm::Globals>(), 80);
}

#[test]
fn vertex_inputs_are_packed_by_location() {
    use mesh_vert::Vertex;
    use std::mem::offset_of;
    let offsets =
        [offset_of!(Vertex, origin), offset_of!(Vertex, lightmap), offset_of!(Vertex, back_2)];
    assert_eq!((offsets, size_of::<Vertex>()), ([16, 40, 92], 96));
}

#[test]
fn arrays_have_their_specialized_lengths() {
    let module = reflect("addresses.comp").specialize(&spec! { "BINS" => 64 }).unwrap();
    assert!(generate(&module).unwrap().contains("pub bins: [u32; 64],"));
}

#[test]
fn any_name_makes_an_identifier_of_its_own() {
    let names = [
        "crate",
        "crate",
        "crate_2",
        "r#fn",
        "_",
        "\u{202e}",
        "颜色",
        "\"]\n#[x",
        &"long".repeat(9000),
    ];
    let mut structs = Structs::new();
    for name in names {
        let mut writer = Writer::new();
        let (_, block) = writer.buffer(writer.uint, 0);
        writer.name(block, name.as_bytes());
        structs.add(name, &writer.reflect().unwrap()).unwrap();
    }
    let code = structs.to_string();
    assert!(code.is_ascii() && code.lines().all(|line| line.len() < 200));
    let modules: Vec<_> =
        code.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(" {")).collect();
    let expected = [
        "crate_",
        "crate_2",
        "crate_2_2",
        "r_fn",
        "shader",
        "shader_2",
        "yan_se",
        "x",
        &"long".repeat(16),
    ];
    assert_eq!(modules, expected);
}

#[test]
fn a_layout_that_rust_cannot_have_is_refused() {
    let array = |length, stride, dimensions| {
        let mut writer = Writer::new();
        let length = writer.number(length);
        let mut ty = writer.uint;
        for _ in 0..dimensions {
            ty = writer.ty(Op::TypeArray, &[ty, length]);
            writer.decorate(ty, Decoration::ArrayStride, stride);
        }
        writer.buffer(ty, 3);
        generate(&writer.reflect().unwrap())
    };
    assert_error(array(2, 2, 1), &["`Set0Binding3.at0`", "its elements overlap"]);
    assert_error(array(1 << 30, 4, 1), &["`Set0Binding3`", "2 GiB or larger"]);
    assert_error(array(1, 4, 200), &["too many dimensions"]);
    assert_error(array(0, 4, 1), &["the length of array", "is 0"]);

    let mut writer = Writer::new();
    let pair = writer.ty(Op::TypeStruct, &[writer.uint, writer.uint]);
    writer.decorate_member(pair, 0, Decoration::Offset, 0);
    writer.decorate_member(pair, 1, Decoration::Offset, 2);
    writer.buffer(pair, 0);
    assert_error(generate(&writer.reflect().unwrap()), &["`Struct.at2`", "overlaps its neighbour"]);
}

#[test]
fn a_bad_file_is_named() {
    assert_error(Structs::new().add_file("missing.spv"), &["missing.spv: "]);
    assert_error(
        Structs::new().add_file(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")),
        &["Cargo.toml: the input is text"],
    );
}
