//! `build` and `check` of many pipelines in one run.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{ashpipe, exits};

/// A folder with `shaders/`, in which two pipelines are sound, and with `gpu.json`.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        project.copy("saxpy.comp", "shaders/math/saxpy.spv");
        project.copy("triangle.vert", "shaders/my triangle_vs.spv");
        project.copy("triangle.frag", "shaders/my triangle_ps.spv");
        project.write("shaders/notes.txt", "not a shader");
        let gpu = json!({ "capabilities": {}, "profiles": { "gpu": { "api-version": "1.3.0", "capabilities": [] } } });
        project.write("gpu.json", gpu.to_string());
        project
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn copy(&self, shader: &str, name: &str) {
        self.write(name, fs::read(testkit::shader_path(shader)).unwrap());
    }

    fn run(&self, line: &str) -> Command {
        let mut command = ashpipe(line);
        command.current_dir(&self.0);
        command
    }
}

#[test]
fn a_folder_is_built_by_the_names_of_its_files() {
    let project = Project::new();
    exits(0, &mut project.run("build shaders")).prints(&[
        "[1/2] ",
        "saxpy.spv: built in",
        "triangle_vs.spv: built in",
        "built 2 of 2 pipelines on",
    ]);

    project.copy("tests/source/sky.vert", "shaders/sky.vert.spv");
    project.copy("tests/source/doubtful.frag", "shaders/sky.frag.spv");
    project.copy("triangle.frag", "shaders/lone.frag.spv");
    project.copy("tests/pipelines/large_push.comp", "shaders/large.spv");
    exits(3, &mut project.run("build shaders"))
        .prints(&[
            "large.spv: unsupported",
            "built 3 of 4",
            "; unsupported: 1; warnings: 5; skipped: 1",
        ])
        .complains(&["skipped shaders", "lone.frag.spv", "maxPushConstantsSize"]);

    // Wrong input is the worse fault, and stops nothing.
    project.write("shaders/a.spv", "");
    exits(1, &mut project.run("build shaders"))
        .prints(&["built 3 of 5", "; wrong: 1; unsupported: 1"])
        .complains(&["a.spv: the input is empty", "2 could not be built"]);
}

#[test]
fn each_takes_files_apart_too() {
    let mut command = ashpipe("build --each triangle.frag.spv saxpy.comp.spv triangle.vert.spv");
    exits(0, &mut command).prints(&["triangle.frag.spv, triangle.vert.spv: built", "built 2 of 2"]);
    exits(0, &mut ashpipe("build --each triangle.frag.spv:main triangle.vert.spv:main"))
        .prints(&["built 1 of 1"]);
    exits(1, &mut ashpipe("build triangle.vert.spv saxpy.comp.spv")).complains(&["--each"]);
}

#[test]
fn options_go_to_the_pipelines_that_they_apply_to() {
    let project = Project::new();
    exits(0, &mut project.run("build shaders --spec BIAS=2 --workgroup-size 32"))
        .prints(&["built 2 of 2"]);
    exits(3, &mut project.run("build shaders --spec GROUP_SIZE=1000000")).prints(&["built 1 of 2"]);
    exits(1, &mut project.run("build shaders --spec BAIS=2")).complains(&["did you mean `BIAS`"]);
}

#[test]
fn a_list_is_read_as_people_write_it() {
    let project = Project::new();
    let list = "# All of them.\n\n'my triangle_vs.spv' \"my triangle_ps.spv\" --points\n\
                math\\saxpy.spv --spec GROUP_SIZE=32  # Small.\n";
    let windows = format!("\u{feff}{}", list.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [list.into(), list.replace('\n', "\r").into_bytes(), windows.into_bytes(), utf16] {
        project.write("shaders/all.txt", bytes);
        // A line's own value wins, whether the constant goes by its name or by its id.
        exits(0, &mut project.run("build --list shaders/all.txt --spec 0=1000000"));
        exits(0, &mut project.run("build --list shaders/all.txt --spec GROUP_SIZE=1000000"))
            .prints(&["saxpy.spv --spec GROUP_SIZE=32: built", "built 2 of 2"]);
    }
}

#[test]
fn a_bad_list_names_its_line() {
    let project = Project::new();
    for (list, cause) in [
        ("a.spv\n'b.spv\n", "all.txt:2: a quote is not closed"),
        ("\n\na.spv --pionts\n", "all.txt:3: unexpected argument '--pionts'"),
        ("--points\n", "all.txt:1: the following required arguments"),
        ("# Nothing.\n", "all.txt: no pipeline was found"),
    ] {
        project.write("all.txt", list);
        exits(1, &mut project.run("build --list all.txt")).complains(&[cause]);
    }
    exits(1, &mut project.run("build --list shaders/math/saxpy.spv")).complains(&["not a list"]);
}

#[test]
fn many_are_checked_against_profiles() {
    let project = Project::new();
    exits(0, &mut project.run("check shaders --profile gpu.json"))
        .prints(&["PIPELINE", "2 of 2 pipelines run on every profile"]);

    project.copy("tests/requirements/float64.comp", "shaders/doubles.spv");
    project.copy("tests/source/sky.vert", "shaders/sky.vert.spv");
    project.copy("tests/source/lines.frag", "shaders/sky.frag.spv");
    exits(1, &mut project.run("check shaders --profile gpu.json"))
        .prints(&["2 of 4 pipelines run on every profile; wrong: 1; unsupported: 1"])
        .complains(&["shaderFloat64", "sky.vert:9"]);

    let run = exits(1, &mut project.run("check shaders --profile gpu.json --json"));
    let report: Value = run.stdout.parse().unwrap();
    let pipelines = report["pipelines"].as_array().unwrap();
    let runs: Vec<_> = pipelines.iter().map(|pipeline| &pipeline["results"][0]["runs"]).collect();
    assert_eq!(runs, [false, true, true, false]);
    assert_eq!(pipelines[3]["results"][0]["positions"][1]["line"], 9);
}
