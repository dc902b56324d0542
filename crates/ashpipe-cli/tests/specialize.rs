//! `ashpipe specialize`, run as a user would.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use ashpipe_reflect::Module;
use testkit::shader_path;

const SIZES: &str = "tests/rewrite/sizes.comp";

fn specialize(file: &Path, output: &Path, values: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ashpipe"));
    command.arg("specialize").arg(file).arg("-o").arg(output);
    command.args(values.iter().flat_map(|value| ["--spec", value])).output().unwrap()
}

#[track_caller]
fn assert_fails(run: &Output, parts: &[&str]) {
    assert_eq!(run.status.code(), Some(1));
    testkit::assert_contains(&String::from_utf8_lossy(&run.stderr), parts);
}

fn workgroup_size(bytes: &[u8]) -> Option<[u32; 3]> {
    let module = Module::from_bytes(bytes).unwrap();
    assert_eq!(module.spec_constants().len(), 0);
    module.entry_point(0).unwrap().workgroup_size()
}

#[test]
fn freezes_a_file_in_place_and_says_what_it_did() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("sizes.spv");
    fs::copy(shader_path(SIZES), &file).unwrap();
    let run = specialize(&file, &file, &["0=0x20", "IMAGES=3"]);
    assert!(run.status.success());
    assert!(String::from_utf8_lossy(&run.stdout).contains("`IMAGES` (id 1) at 3"));
    assert_eq!(workgroup_size(&fs::read(&file).unwrap()), Some([32, 1, 1]));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_module_without_constants_is_written_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let file = shader_path("tests/rewrite/points.vert");
    let output = folder.path().join("out.spv");
    assert!(specialize(&file, &output, &[]).status.success());
    assert_eq!(fs::read(output).unwrap(), fs::read(file).unwrap());
}

#[test]
fn an_error_names_the_file_and_leaves_the_output_alone() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.spv");
    fs::write(&output, "earlier").unwrap();
    let run = |value| specialize(&shader_path(SIZES), &output, &[value]);
    assert_fails(&run("DIVISOR=0"), &["sizes.comp.spv", "`images`", "`DIVISOR` = 0"]);
    assert_fails(&run("MISSING=1"), &["sizes.comp.spv", "`MISSING`"]);
    assert_fails(&specialize(&output, &output, &[]), &["out.spv", "text"]);
    assert_eq!(fs::read(output).unwrap(), b"earlier");
}

#[test]
fn an_output_that_cannot_be_written_is_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("folder")).unwrap();
    for output in ["missing/out.spv", "folder"] {
        assert_fails(&specialize(&shader_path(SIZES), &folder.path().join(output), &[]), &[output]);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through() {
    let folder = tempfile::tempdir().unwrap();
    let [link, target] = ["link.spv", "target.spv"].map(|name| folder.path().join(name));
    fs::write(&target, "earlier").unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    assert!(specialize(&shader_path(SIZES), &link, &["0=8"]).status.success());
    assert_eq!(workgroup_size(&fs::read(target).unwrap()), Some([8, 1, 1]));
}

#[cfg(unix)]
#[test]
fn a_link_to_nothing_stays_and_so_does_the_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [link, target] = ["link.spv", "target.spv"].map(|name| folder.path().join(name));
    symlink("target.spv", &link).unwrap();
    assert!(specialize(&shader_path(SIZES), &link, &["0=4"]).status.success());
    fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    assert!(specialize(&shader_path(SIZES), &link, &["0=8"]).status.success());

    assert!(link.is_symlink());
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(workgroup_size(&fs::read(target).unwrap()), Some([8, 1, 1]));
}

#[cfg(unix)]
#[test]
fn a_pipe_gets_the_module_and_nothing_else() {
    let run = specialize(&shader_path(SIZES), Path::new("/dev/fd/1"), &["0=8"]);
    assert_eq!(workgroup_size(&run.stdout), Some([8, 1, 1]));
}
