//! Checking pipelines against small profiles. No device is involved.

#![cfg(feature = "profiles")]

mod dropping;
mod errors;
mod format;
mod guarantees;
mod lacks;
mod limits;
mod portability;
mod rules;

use ashpipe_pipeline::{Lack, PipelineBuilder, Profile, ProfileFile, Shader, vk};
use serde_json::{Value, json};

const RGBA: vk::Format = vk::Format::R8G8B8A8_UNORM;

const NOTHING: [&str; 0] = [];

fn file(document: Value) -> ProfileFile {
    ProfileFile::from_json("test.json", document.to_string()).unwrap()
}

/// A file with the one profile `tiny`, which is made of `block`.
fn document(version: &str, block: Value) -> Value {
    json!({
        "capabilities": { "all": block },
        "profiles": { "tiny": { "api-version": version, "capabilities": ["all"] } },
    })
}

fn profile(version: &str, block: Value) -> Profile {
    file(document(version, block)).profile("tiny", &[]).unwrap()
}

/// The least that a version guarantees.
fn bare(version: &str) -> Profile {
    profile(version, json!({}))
}

fn core_features(features: Value) -> Value {
    json!({ "features": { "VkPhysicalDeviceFeatures": features } })
}

fn core_limits(limits: Value) -> Value {
    json!({ "properties": { "VkPhysicalDeviceProperties": { "limits": limits } } })
}

/// Leaked, so that a builder can outlive the statement that names its shaders.
fn shader(name: &str) -> &'static Shader {
    Box::leak(Box::new(Shader::from_spirv(&testkit::shader(name)).unwrap()))
}

fn stages(names: &[&str]) -> PipelineBuilder<'static> {
    let mut builder = PipelineBuilder::without_context(shader(names[0]));
    for name in &names[1..] {
        builder = builder.stage(shader(name));
    }
    builder
}

fn saxpy(group_size: u32) -> PipelineBuilder<'static> {
    stages(&["saxpy.comp"]).specialize(ashpipe_pipeline::spec! { "GROUP_SIZE" => group_size })
}

fn doubles() -> PipelineBuilder<'static> {
    stages(&["tests/requirements/float64.comp"])
}

/// With no target yet.
fn white() -> PipelineBuilder<'static> {
    stages(&["tests/pipelines/cover.vert", "tests/pipelines/white.frag"])
}

/// All that `profile` lacks. Any other error fails the test.
#[track_caller]
fn lacks(builder: &PipelineBuilder, profile: &Profile) -> Vec<Lack> {
    match builder.check(profile) {
        Ok(_) => Vec::new(),
        Err(error) => {
            assert!(error.is_device_lacking() && !error.lacks().is_empty(), "{error}");
            error.lacks().to_vec()
        }
    }
}

#[track_caller]
fn lacking(builder: &PipelineBuilder, profile: &Profile) -> Vec<String> {
    lacks(builder, profile).iter().map(|lack| lack.name().to_owned()).collect()
}

/// The one thing that is lacking, as it is displayed.
#[track_caller]
fn only_lack(builder: &PipelineBuilder, profile: &Profile) -> String {
    let lacks = lacks(builder, profile);
    assert_eq!(lacks.len(), 1, "{lacks:#?}");
    lacks[0].to_string()
}
