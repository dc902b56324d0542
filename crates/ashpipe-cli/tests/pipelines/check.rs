//! `ashpipe check`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{ashpipe, exits};

const DOUBLES: &str = "tests/requirements/float64.comp.spv";
const TRIANGLE: &str = "triangle.vert.spv triangle.frag.spv";

/// A folder with `gpus.json`, whose profiles are `phone` and `desktop`.
struct Profiles(TempDir);

impl Profiles {
    fn new() -> Self {
        let profiles = Self(TempDir::new().unwrap());
        let gpus = json!({
            "capabilities": {
                "doubles": { "features": { "VkPhysicalDeviceFeatures": { "shaderFloat64": true } } },
            },
            "profiles": {
                "phone": { "api-version": "1.1.0", "capabilities": [] },
                "desktop": { "api-version": "1.4.0", "capabilities": ["doubles"] },
            },
        });
        profiles.write("gpus.json", &gpus);
        profiles
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, document: &Value) {
        fs::write(self.path(name), document.to_string()).unwrap();
    }

    /// With no driver to be found, so that a device could not be made.
    fn check(&self, line: &str, profiles: &[&str]) -> Command {
        let mut command = ashpipe(&format!("check {line}"));
        command
            .env("VK_DRIVER_FILES", self.path("none"))
            .env("VK_ICD_FILENAMES", self.path("none"));
        for profile in profiles {
            command.arg("--profile").arg(self.path(profile));
        }
        command
    }

    fn check_recording(&self, options: &str, profiles: &[&str]) -> Command {
        let mut command = self.check(options, profiles);
        command.arg(testkit::root().join("tests/cache/samples/recording-v1"));
        command
    }
}

#[test]
fn a_pipeline_that_runs_is_described() {
    exits(0, &mut Profiles::new().check("saxpy.comp.spv", &["gpus.json:phone"]))
        .prints(&["a compute pipeline (compute) runs on phone (Vulkan 1.1)", "storage_buffer"]);
}

#[test]
fn all_that_is_lacking_is_listed() {
    let line = "saxpy.comp.spv --spec GROUP_SIZE=200";
    let run = exits(3, &mut Profiles::new().check(line, &["gpus.json:phone"])).complains(&[
        "saxpy.comp.spv: phone lacks\n",
        "maxComputeWorkGroupInvocations, for workgroup size 200 x 1 x 1 (from `GROUP_SIZE` = 200)",
        "maxComputeWorkGroupSize[0]",
        "(not stated; Vulkan guarantees 128)",
    ]);
    assert_eq!(run.stdout, "");
}

#[test]
fn a_file_stands_for_all_its_profiles() {
    let run = exits(3, &mut Profiles::new().check(DOUBLES, &["gpus.json"]))
        .complains(&["phone lacks\n  feature shaderFloat64", "1 of 2 checks failed"]);
    let cells: Vec<_> = run.stdout.split_whitespace().collect();
    assert_eq!(cells, ["PROFILE", DOUBLES, "desktop", "runs", "phone", "lacks", "1"]);
}

#[test]
fn a_render_pass_is_suggested_where_dynamic_rendering_is_lacking() {
    exits(3, &mut Profiles::new().check(TRIANGLE, &["gpus.json:phone"]))
        .complains(&["feature dynamicRendering", "with --render-pass"]);
}

#[test]
fn a_profile_among_the_shaders_is_pointed_out() {
    let profiles = Profiles::new();
    let mut command = profiles.check(DOUBLES, &["gpus.json"]);
    exits(1, command.arg(profiles.path("gpus.json"))).complains(&["needs a --profile of its own"]);
}

#[test]
fn json_cannot_steer_a_terminal() {
    const NAME: &str = "caf\u{e9} \u{9b}2J\u{202e}\u{7f}\u{e0001}";
    let profiles = Profiles::new();
    let entry = json!({ "api-version": "1.1.0", "capabilities": [] });
    profiles.write("odd.json", &json!({ "capabilities": {}, "profiles": { NAME: entry } }));
    let run = exits(0, &mut profiles.check("saxpy.comp.spv --json", &["odd.json"]))
        .prints(&["caf\u{e9} \\u009b2J\\u202e\\u007f\\udb40\\udc01"]);
    let value: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(value["profiles"][0]["name"], NAME);
}

#[test]
fn json_has_every_result() {
    let profiles = Profiles::new();
    let run = exits(3, &mut profiles.check(&format!("{DOUBLES} --json"), &["gpus.json"]));
    let file = profiles.path("gpus.json");
    let lack = json!({
        "kind": "feature",
        "name": "feature shaderFloat64",
        "needed_by": "capability Float64, in `Data` (set 0, binding 0)",
        "offered": null,
        "assumed": false,
        "positions": [],
    });
    let expected = json!({
        "profiles": [
            { "name": "desktop", "file": file, "version": "1.4" },
            { "name": "phone", "file": file, "version": "1.1" },
        ],
        "pipelines": [{ "name": DOUBLES, "warnings": [], "results": [
            { "profile": "desktop", "runs": true, "lacks": [], "not_checked": [], "error": null,
              "positions": [] },
            { "profile": "phone", "runs": false, "lacks": [lack], "not_checked": [], "error": null,
              "positions": [] },
        ] }],
    });
    assert_eq!(serde_json::from_str::<Value>(&run.stdout).unwrap(), expected);
}

#[test]
fn it_takes_the_flags_of_build() {
    let profiles = Profiles::new();
    exits(3, &mut profiles.check(TRIANGLE, &["gpus.json:phone"])).complains(&["dynamicRendering"]);
    exits(
        0,
        &mut profiles.check(&format!("{TRIANGLE} --render-pass --points"), &["gpus.json:phone"]),
    )
    .prints(&["PointSize", "NOT CHECKED", "the render pass"]);
    exits(0, &mut ashpipe(&format!("build {TRIANGLE} --render-pass")));
}

#[test]
fn wrong_shaders_are_wrong_on_any_profile() {
    let profiles = Profiles::new();
    exits(1, &mut profiles.check("triangle.frag.spv saxpy.comp.spv", &["gpus.json"]))
        .complains(&["do not form a pipeline"]);
    exits(1, &mut profiles.check("saxpy.comp.spv --spec SIZE=1", &["gpus.json"]))
        .complains(&["`SIZE`"]);
    exits(2, &mut profiles.check("saxpy.comp.spv", &[]));
}

#[test]
fn wrong_profiles_are_named() {
    let profiles = Profiles::new();
    profiles.write("package.json", &json!({ "name": "app" }));
    for (profile, problem) in [
        ("absent.json", "absent.json: "),
        ("package.json", "package.json: the file is not a Vulkan profile: missing field"),
        ("gpus.json:watch", "no profile named `watch`; the file has desktop, phone"),
    ] {
        exits(1, &mut profiles.check("saxpy.comp.spv", &[profile])).complains(&[problem]);
    }
}

#[test]
fn a_profile_may_build_on_one_in_another_argument() {
    let profiles = Profiles::new();
    let entry = json!({ "api-version": "1.4.0", "capabilities": [], "profiles": ["desktop"] });
    profiles.write("next.json", &json!({ "capabilities": {}, "profiles": { "next": entry } }));
    exits(1, &mut profiles.check(DOUBLES, &["next.json"])).complains(&["desktop.json"]);
    exits(0, &mut profiles.check(DOUBLES, &["next.json", "gpus.json:desktop"])).prints(&["next"]);
}

#[test]
fn a_recording_is_checked_whole() {
    let profiles = Profiles::new();
    let run = exits(3, &mut profiles.check_recording("--json", &["gpus.json"]))
        .complains(&["desktop lacks", "feature meshShader"]);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let pipelines = report["pipelines"].as_array().unwrap();
    assert!(pipelines.len() >= 10);
    assert_eq!(pipelines[0]["name"], "pipeline 0: constants");
    assert_eq!(pipelines[0]["results"][1]["runs"], true);

    exits(1, &mut profiles.check_recording("--points", &["gpus.json"]))
        .complains(&["only --profile"]);
    exits(1, &mut profiles.check_recording("saxpy.comp.spv", &["gpus.json"]))
        .complains(&["saxpy.comp.spv: it is not a recording"]);
}
