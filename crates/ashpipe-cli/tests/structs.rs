//! `ashpipe structs`, run as a user would.

use std::process::{Command, Output};

use ashpipe_reflect::codegen::Structs;
use testkit::shader_path;

const ADDRESSES: &str = "tests/codegen/addresses.comp";
const MESH: &str = "tests/codegen/mesh.vert";

fn structs(shaders: &[&str], options: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ashpipe"));
    command
        .arg("structs")
        .args(shaders.iter().copied().map(shader_path))
        .args(options)
        .output()
        .unwrap()
}

#[test]
fn prints_what_a_build_script_gets() {
    let shaders = [ADDRESSES, MESH, MESH];
    let mut expected = Structs::new();
    shaders.iter().for_each(|shader| expected.add_file(shader_path(shader)).unwrap());
    let code = String::from_utf8(structs(&shaders, &[]).stdout).unwrap();
    assert_eq!(code, expected.to_string());
    assert!(code.contains("pub mod mesh_vert {") && code.contains("pub mod mesh_vert_2 {"));
}

#[test]
fn spec_sizes_arrays() {
    let run = structs(&[MESH, ADDRESSES], &["--spec", "BINS=10"]);
    assert!(String::from_utf8(run.stdout).unwrap().contains("pub bins: [u32; 10],"));
}

#[test]
fn an_error_names_the_file_and_leaves_no_half_of_the_code() {
    for (run, parts) in [
        (structs(&[MESH, "missing"], &[]), &["missing.spv"][..]),
        (
            structs(&[ADDRESSES], &["--spec", "BUNS=1"]),
            &["addresses.comp.spv", "did you mean `BINS`"],
        ),
        (
            structs(&[MESH, ADDRESSES], &["--spec", "BINS=0x40000000"]),
            &["addresses.comp.spv", "`Histogram`", "2 GiB"],
        ),
    ] {
        assert_eq!((run.status.code(), run.stdout.len()), (Some(1), 0));
        testkit::assert_contains(&String::from_utf8_lossy(&run.stderr), parts);
    }
}
