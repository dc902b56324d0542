//! `ashpipe check --json`.

use ashpipe::{BuildError, Checked, Lack, vk};
use serde_json::{Value, json};

use super::{Target, Verdicts};

pub(super) fn describe(pipelines: &[Verdicts], targets: &[Target]) -> Value {
    let mut all = Vec::new();
    for pipeline in pipelines {
        let mut results = Vec::new();
        for (outcome, target) in pipeline.results.iter().zip(targets) {
            results.push(result(outcome, target));
        }
        all.push(json!({ "name": pipeline.name, "results": results }));
    }
    let profiles: Vec<_> = targets.iter().map(profile).collect();
    json!({ "profiles": profiles, "pipelines": all })
}

fn profile(target: &Target) -> Value {
    let version = target.profile.api_version();
    let major = vk::api_version_major(version);
    let minor = vk::api_version_minor(version);
    json!({
        "name": target.profile.name(),
        "file": target.file.to_string_lossy(),
        "version": format!("{major}.{minor}"),
    })
}

fn result(outcome: &Result<Checked, BuildError>, target: &Target) -> Value {
    let mut lacks = Vec::new();
    let mut unchecked = Vec::new();
    let mut fault = None;
    match outcome {
        Ok(checked) => unchecked.extend(checked.unchecked()),
        Err(error) if error.is_device_lacking() => lacks.extend(error.lacks().iter().map(lack)),
        Err(error) => fault = Some(error.to_string()),
    }
    json!({
        "profile": target.profile.name(),
        "runs": outcome.is_ok(),
        "lacks": lacks,
        "not_checked": unchecked,
        "error": fault,
    })
}

fn lack(lack: &Lack) -> Value {
    json!({
        "kind": lack.kind().name(),
        "name": lack.name(),
        "needed_by": lack.needed_by(),
        "offered": lack.offered(),
        "assumed": lack.is_assumed(),
    })
}
