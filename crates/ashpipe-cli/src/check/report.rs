//! What `check` tells a person.

use std::collections::BTreeSet;

use ashpipe::{BuildError, Checked, Enable, Feature, Lack};
use ashpipe_reflect::text::Printable;

use super::{Target, Verdicts};
use crate::failure::Result;
use crate::output::{self, Table};
use crate::{layout, recipe};

/// Says on standard error why each check that failed did so.
pub(super) fn print_failures(pipelines: &[Verdicts], targets: &[Target]) {
    for (number, pipeline) in pipelines.iter().enumerate() {
        let name = Printable(&pipeline.name);
        // A fault of the input is the same under most profiles.
        let mut faults = BTreeSet::new();
        for (result, target) in pipeline.results.iter().zip(targets) {
            let Err(error) = result else { continue };
            if error.is_device_lacking() {
                output::note(format_args!("{name}: {} lacks", Printable(target.profile.name())));
                for lack in error.lacks() {
                    output::note(format_args!("  {lack}"));
                }
            } else if faults.insert(error.to_string()) {
                // The error names the pipeline's files itself.
                match pipelines.len() {
                    1 => output::note(error),
                    _ => output::note(format_args!("pipeline {number}: {error}")),
                }
            }
        }
    }
}

/// For shaders, dynamic rendering was this command's choice and not the user's.
pub(super) fn suggest_render_pass(pipeline: &Verdicts) {
    let wanted = Enable::Feature(Feature::DYNAMIC_RENDERING);
    for result in &pipeline.results {
        let Err(error) = result else { continue };
        let mut requirements = error.lacks().iter().filter_map(Lack::requirement);
        if requirements.any(|requirement| requirement.any_of().contains(&wanted)) {
            output::note("note: with --render-pass, the pipeline needs no dynamic rendering");
            return;
        }
    }
}

pub(super) fn print(pipelines: &[Verdicts], targets: &[Target]) -> Result {
    let summary = match (pipelines, targets) {
        ([], _) => "there is no pipeline to check".to_owned(),
        ([pipeline], [target]) => match &pipeline.results[0] {
            Ok(checked) => describe(checked, target),
            Err(_) => return Ok(()),
        },
        _ => matrix(pipelines, targets).to_string().trim_start_matches('\n').to_owned(),
    };

    let mut unchecked = BTreeSet::new();
    for pipeline in pipelines {
        for checked in pipeline.results.iter().flatten() {
            unchecked.extend(checked.unchecked());
        }
    }
    let unchecked =
        Table::new(["not checked"], unchecked.into_iter().map(|item| [item.to_owned()]));
    output::print(format_args!("{summary}{unchecked}"))
}

fn describe(checked: &Checked, target: &Target) -> String {
    let entries: Vec<_> = checked.entry_points().collect();
    format!(
        "a {} pipeline ({}) runs on {} ({}){}",
        checked.kind(),
        layout::stage_list(&entries),
        Printable(target.profile.name()),
        Enable::Version(target.profile.api_version()),
        recipe::tables(checked.layout(), &entries, checked.rewrites()),
    )
}

/// Pipelines against profiles. Names are long, so whichever there are more of go down the side.
fn matrix(pipelines: &[Verdicts], targets: &[Target]) -> Table {
    let mut rows = Vec::new();
    let mut header = Vec::new();
    if pipelines.len() > targets.len() {
        header.push("PIPELINE");
        header.extend(targets.iter().map(|target| target.profile.name()));
        for pipeline in pipelines {
            let mut row = vec![pipeline.name.clone()];
            row.extend(pipeline.results.iter().map(cell));
            rows.push(row);
        }
    } else {
        header.push("PROFILE");
        header.extend(pipelines.iter().map(|pipeline| pipeline.name.as_str()));
        for (index, target) in targets.iter().enumerate() {
            let mut row = vec![target.profile.name().to_owned()];
            row.extend(pipelines.iter().map(|pipeline| cell(&pipeline.results[index])));
            rows.push(row);
        }
    }
    Table::with_names(&header, rows)
}

fn cell(result: &std::result::Result<Checked, BuildError>) -> String {
    match result {
        Ok(_) => "runs".into(),
        Err(error) if error.is_device_lacking() => format!("lacks {}", error.lacks().len()),
        Err(_) => "error".into(),
    }
}
