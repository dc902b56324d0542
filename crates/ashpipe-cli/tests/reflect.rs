//! `ashpipe reflect`, run as a user would.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::{Value, json};

fn shader(name: &str) -> PathBuf {
    testkit::shader_path(&format!("tests/reflect/{name}"))
}

fn reflect(files: &[PathBuf], options: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_ashpipe"))
        .arg("reflect")
        .args(files)
        .args(options)
        .output()
        .unwrap()
}

fn lines(run: &Output) -> Vec<Value> {
    str::from_utf8(&run.stdout).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

fn describe(name: &str, options: &[&str]) -> Value {
    let run = reflect(&[shader(name)], &[options, &["--json"]].concat());
    assert!(run.status.success(), "{run:?}");
    lines(&run).remove(0)
}

/// Asserts that `found` has all that `expected` has. It may have more keys.
#[track_caller]
fn assert_has(found: &Value, expected: &Value) {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            for (key, value) in expected {
                assert_has(found.get(key).expect(key), value);
            }
        }
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            found.iter().zip(expected).for_each(|(found, expected)| assert_has(found, expected));
        }
        _ => assert_eq!(found, expected),
    }
}

#[track_caller]
fn assert_exits(run: &Output, code: i32, parts: &[&str]) {
    assert_eq!(run.status.code(), Some(code));
    testkit::assert_contains(&String::from_utf8_lossy(&run.stderr), parts);
}

#[test]
fn json_describes_bindings_blocks_and_push_constants() {
    let members = json!([{"name": "head", "offset": 0}, {"name": "exposure"}, {"offset": 12}]);
    let entry = json!({
        "name": "main",
        "stage": "compute",
        "workgroup_size": [1, 1, 1],
        "bindings": [
            {"set": 0, "binding": 0, "name": "scene", "type": "uniform_buffer", "count": 1},
            {"name": "Points", "read": true, "write": false, "atomic": false, "block": {"size": 12, "members": members}},
        ],
        "push_constants": {"offset": 16, "size": 12},
        "inputs": [],
    });
    let capabilities = ["Shader", "PhysicalStorageBufferAddresses"];
    assert_has(
        &describe("blocks.comp", &[]),
        &json!({"capabilities": capabilities, "entry_points": [entry]}),
    );
}

#[test]
fn json_has_null_for_what_does_not_apply() {
    let entry = &describe("descriptors.frag", &[])["entry_points"][0];
    assert_has(entry, &json!({"workgroup_size": null, "push_constants": null}));
    assert_has(&entry["bindings"][2], &json!({"name": "skies", "count": null, "block": null}));
    let outputs = json!([{"name": "color", "location": 0, "locations": 1}, {"index": 1}]);
    assert_has(&describe("interface.frag", &[])["entry_points"][0]["outputs"], &outputs);
}

#[test]
fn spec_changes_figures_but_not_defaults() {
    let module = describe("constants.comp", &["--spec", "ROUNDS=0x10", "--spec", "1=true"]);
    assert_has(
        &module["spec_constants"][3],
        &json!({"id": 4, "type": "i64", "default": -5_000_000_000i64}),
    );
    assert_has(
        &module["spec_constants"][6],
        &json!({"name": "ROUNDS", "default": 12, "value": 16}),
    );
    let entry = json!({"workgroup_size": [16, 2, 1], "bindings": [{"count": 32}, {"count": 1}]});
    assert_has(&module["entry_points"][0], &entry);
}

#[test]
fn a_key_need_be_declared_by_only_one_file() {
    let files = [shader("blocks.comp"), shader("constants.comp")];
    assert!(reflect(&files, &["--spec", "ROUNDS=8"]).status.success());
    assert_exits(
        &reflect(&files, &["--spec", "RUONDS=8"]),
        1,
        &["blocks.comp.spv", "did you mean `ROUNDS`"],
    );
}

#[test]
fn a_bad_value_is_an_input_error_and_bad_syntax_a_usage_error() {
    let run = |value| reflect(&[shader("constants.comp")], &["--spec", value]);
    assert_exits(&run("TINY=1.5"), 1, &["constants.comp.spv", "`TINY` (id 2) is i8"]);
    assert_exits(&run("DIVISOR=0"), 1, &["constants.comp.spv", "divides by zero"]);
    assert_exits(&run("ROUNDS"), 2, &["KEY=VALUE"]);
    assert_exits(&reflect(&[], &[]), 2, &["FILE"]);
}

#[test]
fn a_bad_file_takes_its_line_and_the_rest_go_on() {
    let folder = tempfile::tempdir().unwrap();
    let [cut, missing] = ["cut.spv", "missing.spv"].map(|name| folder.path().join(name));
    fs::write(&cut, &fs::read(shader("blocks.comp")).unwrap()[..24]).unwrap();
    let run = reflect(&[cut, shader("blocks.comp"), missing], &["--json"]);
    assert_exits(&run, 1, &["cut.spv: invalid SPIR-V at word 5", "missing.spv"]);
    let is_error: Vec<_> = lines(&run).iter().map(|line| line["error"].is_string()).collect();
    assert_eq!(is_error, [true, false, true]);
}

#[test]
fn the_report_is_tables_for_a_person() {
    let run = reflect(&[shader("descriptors.frag")], &[]);
    let words =
        String::from_utf8(run.stdout).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    testkit::assert_contains(
        &words,
        &[
            "fragment entry point `main`",
            "counters 0 3 storage_image 1 image3D<u64, R64ui> read, write, atomic",
            "UNUSED RESOURCE SET BINDING KIND COUNT TYPE idle 3 0",
            "struct Camera, 16 bytes",
        ],
    );
}

#[test]
fn a_name_stays_text() {
    const HOSTILE: &str = "\x1b[2J\"\n";
    let mut bytes = fs::read(shader("descriptors.frag")).unwrap();
    let at = bytes.windows(6).position(|name| name == b"albedo").unwrap();
    bytes[at..][..6].copy_from_slice(HOSTILE.as_bytes());
    let folder = tempfile::tempdir().unwrap();
    let files = [folder.path().join("hostile.spv")];
    fs::write(&files[0], bytes).unwrap();

    let report = String::from_utf8(reflect(&files, &[]).stdout).unwrap();
    assert!(report.contains(r#"\u{1b}[2J"\n"#) && !report.contains('\x1b'));
    assert_eq!(
        lines(&reflect(&files, &["--json"]))[0]["entry_points"][0]["bindings"][9]["name"],
        HOSTILE
    );
}

#[test]
fn tells_of_hlsl_heaps_graphs_and_matrices() {
    let hlsl = &describe("hlsl.spvasm", &[])["entry_points"][0];
    assert_has(&hlsl["outputs"][0], &json!({ "semantic": "SV_Target0" }));
    let counted = json!({
        "user_type": "appendstructuredbuffer:<float4>",
        "counter": { "set": 0, "binding": 5, "name": "count" },
    });
    assert_has(&hlsl["bindings"][0], &counted);

    let heap = describe("heap.comp", &[]);
    let buffer = json!({ "type": "storage_buffer", "access": ["write"], "struct": heap["structs"][0]["id"] });
    assert_has(&heap["entry_points"][0]["heap_uses"][1], &buffer);
    assert_eq!(describe("graph.spvasm", &[])["graphs"], json!(["copy"]));
    let matrix = json!({ "type": "f32", "rows": 8, "scope": "subgroup", "role": "Accumulator" });
    assert_has(&describe("callbacks.comp", &[])["cooperative_matrices"][0], &matrix);
}

/// The module with each `OpName` and `OpMemberName` replaced by what `rename` makes of it.
fn renamed(name: &str, rename: impl Fn(&[u32]) -> Vec<u32>) -> tempfile::NamedTempFile {
    const OP_NAME: u16 = 5;
    const OP_MEMBER_NAME: u16 = 6;
    let words = testkit::shader(name);
    let mut kept = words[..ashpipe_reflect::binary::HEADER_WORDS].to_vec();
    for inst in ashpipe_reflect::binary::instructions(&words).flatten() {
        let whole = &words[inst.offset()..inst.end()];
        match inst.opcode() {
            OP_NAME => kept.extend(rename(whole)),
            OP_MEMBER_NAME => {}
            _ => kept.extend(whole),
        }
    }
    testkit::module_file(&kept)
}

#[test]
fn a_nameless_struct_is_tied_to_its_binding() {
    let file = renamed("tests/source/nested.vert", |_| Vec::new());
    let text = String::from_utf8(reflect(&[file.path().into()], &[]).stdout).unwrap();
    let heading = text.lines().find(|line| line.contains("(set 0, binding 3)")).unwrap();
    let (name, _) = heading.split_once(" (").unwrap();
    assert!(name.starts_with("struct %"), "{text}");
    let is_its_row = |line: &str| line.contains("uniform_buffer") && line.contains(name);
    assert!(text.lines().any(is_its_row), "{text}");
    assert!(text.contains("array<struct %"), "{text}");
}

#[test]
fn errors_say_that_names_were_stripped() {
    let file = renamed("saxpy.comp", |_| Vec::new());
    let run = reflect(&[file.path().into()], &["--spec", "BIAS=1"]);
    testkit::assert_contains(str::from_utf8(&run.stderr).unwrap(), &["stripped, so give an id"]);
    let module = ashpipe_reflect::Module::from_bytes(&fs::read(&file).unwrap()).unwrap();
    let block = module.entry_point(0).unwrap().push_constants().unwrap();
    testkit::assert_error(block.member("a"), &["stripped, so give a position"]);
}

#[test]
fn a_long_name_is_printed_whole() {
    const WORDS: u32 = 250;
    let file = renamed("saxpy.comp", |old| {
        let letters = [u32::from_le_bytes(*b"qqqq"); WORDS as usize];
        [&[(WORDS + 3) << 16 | old[0] & 0xffff, old[1]][..], &letters, &[0]].concat()
    });
    let run = Command::new(env!("CARGO_BIN_EXE_ashpipe")).arg("layout").arg(file.path()).output();
    let text = String::from_utf8(run.unwrap().stdout).unwrap();
    // Two bindings have it.
    assert_eq!(text.matches('q').count(), 2 * 4 * WORDS as usize, "{text}");
}
