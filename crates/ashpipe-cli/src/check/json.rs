//! `ashpipe check --json`.

use ashpipe::{Lack, vk};
use serde_json::{Value, json};

use super::{Target, Verdict, Verdicts};
use crate::diagnostic::{positions_json, warnings_json};

pub(super) fn describe(pipelines: &[Verdicts], targets: &[Target]) -> Value {
    let mut all = Vec::new();
    for pipeline in pipelines {
        let mut results = Vec::new();
        for (outcome, target) in pipeline.results.iter().zip(targets) {
            results.push(result(outcome, target));
        }
        let warnings = warnings_json(pipeline.warnings());
        all.push(json!({ "name": pipeline.name, "results": results, "warnings": warnings }));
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

fn result(outcome: &Verdict, target: &Target) -> Value {
    let mut lacks = Vec::new();
    let mut unchecked = Vec::new();
    let mut fault = None;
    let mut positions = positions_json(&[]);
    match outcome {
        Verdict::Runs(checked) => unchecked.extend(checked.unchecked()),
        Verdict::Lacks(error) => lacks.extend(error.lacks().iter().map(lack)),
        Verdict::Fails(failure) => {
            fault = Some(failure.message());
            positions = positions_json(failure.positions());
        }
    }
    json!({
        "profile": target.profile.name(),
        "runs": outcome.checked().is_some(),
        "lacks": lacks,
        "not_checked": unchecked,
        "error": fault,
        "positions": positions,
    })
}

fn lack(lack: &Lack) -> Value {
    json!({
        "kind": lack.kind().name(),
        "name": lack.name(),
        "needed_by": lack.needed_by(),
        "offered": lack.offered(),
        "assumed": lack.is_assumed(),
        "positions": positions_json(lack.positions()),
    })
}
