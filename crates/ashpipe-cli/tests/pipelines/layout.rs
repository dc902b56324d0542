//! `ashpipe layout`.

use serde_json::{Value, json};

use crate::{ashpipe, exits};

fn layout(arguments: &str) -> Value {
    exits(0, &mut ashpipe(&format!("layout --json {arguments}"))).stdout.parse().unwrap()
}

#[test]
fn gives_sets_and_push_constants_as_json() {
    let layout = layout("saxpy.comp.spv");
    let buffer = |binding| json!({ "binding": binding, "type": "storage_buffer", "count": 1, "stages": ["compute"] });
    assert_eq!(layout["kind"], "compute");
    assert_eq!(layout["sets"], json!([{ "set": 0, "bindings": [buffer(0), buffer(1)] }]));
    let range = json!({ "offset": 0, "size": 4, "stages": ["compute"] });
    assert_eq!(layout["push_constant_ranges"], json!([range]));
}

#[test]
fn names_resources_for_a_person() {
    exits(0, &mut ashpipe("layout tests/cache/material.frag.spv triangle.vert.spv")).prints(&[
        "graphics pipeline: vertex, fragment",
        "tuning",
        "albedo",
    ]);
}

#[test]
fn counts_after_specializing() {
    let count = |arguments| layout(arguments)["sets"][0]["bindings"][0]["count"].clone();
    assert_eq!(count("tests/rewrite/sizes.comp.spv"), 12);
    assert_eq!(count("tests/rewrite/sizes.comp.spv --spec IMAGES=3 --spec 2=0x2"), 9);
}

#[test]
fn leaves_a_runtime_array_open_and_says_what_it_needs() {
    let layout = layout("tests/cache/plain.vert.spv tests/requirements/indexing.frag.spv");
    assert_eq!(layout["sets"][0]["bindings"][0]["count"], Value::Null);
    assert!(layout["requirements"].to_string().contains("runtimeDescriptorArray"));
}

#[test]
fn picks_entry_points_by_name() {
    let file = "tests/rewrite/shared_fragments.spvasm.spv";
    assert_eq!(layout(&format!("{file}:main {file}:second"))["kind"], "graphics");
    exits(1, &mut ashpipe(&format!("layout {file}"))).complains(&[file, "fragment"]);
    exits(1, &mut ashpipe(&format!("layout {file}:third")))
        .complains(&[file, "`third`", "`second`"]);
}

#[test]
fn wrong_input_names_the_file_and_the_cause() {
    for (arguments, parts) in [
        ("missing.spv", ["missing.spv", "os error"]),
        ("saxpy.comp", ["saxpy.comp", "SPIR-V"]),
        ("saxpy.comp.spv --spec BAIS=1", ["saxpy.comp.spv", "did you mean `BIAS`"]),
        ("saxpy.comp.spv --spec GROUP_SIZE=-1", ["saxpy.comp.spv", "GROUP_SIZE"]),
        ("tests/cache/plain.vert.spv triangle.frag.spv", ["triangle.frag.spv", "`tint`"]),
    ] {
        let run = exits(1, &mut ashpipe(&format!("layout {arguments}"))).complains(&parts);
        assert_eq!(run.stdout, "");
    }
    exits(2, &mut ashpipe("layout")).complains(&["FILE"]);
}

/// macOS has no such names.
#[cfg(target_os = "linux")]
#[test]
fn names_need_not_be_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &[u8]| folder.path().join(std::ffi::OsStr::from_bytes(name));
    let mut bytes = std::fs::read(testkit::shader_path("saxpy.comp")).unwrap();
    std::fs::write(path(b"caf\xe9:1.spv"), &bytes).unwrap();
    exits(0, ashpipe("layout").arg(path(b"caf\xe9:1.spv:main"))).prints(&["compute pipeline"]);

    let name = bytes.windows(4).position(|word| word == b"main").unwrap();
    bytes[name + 1] = 0xe4;
    std::fs::write(path(b"a.spv"), &bytes).unwrap();
    exits(0, ashpipe("layout").arg(path(b"a.spv:m\xe4in"))).prints(&["compute pipeline"]);
}
