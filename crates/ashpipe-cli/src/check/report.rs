//! What `check` tells a person.

use std::collections::BTreeSet;

use ashpipe::{Checked, Enable, Feature, Lack};
use ashpipe_reflect::text::Printable;

use super::{Target, Verdict, Verdicts};
use crate::batch::Batch;
use crate::failure::{Fault, Result};
use crate::output::{self, Table};
use crate::{diagnostic, layout, recipe};

/// Says on standard error why each check that failed did so.
pub(super) fn print_failures(pipelines: &[Verdicts], targets: &[Target], are_recorded: bool) {
    for (number, pipeline) in pipelines.iter().enumerate() {
        let name = Printable(&pipeline.name);
        // A fault of the input is the same under most profiles.
        let mut faults = BTreeSet::new();
        for (result, target) in pipeline.results.iter().zip(targets) {
            match result {
                Verdict::Lacks(error) => {
                    let mut text = format!("{name}: {} lacks", Printable(target.profile.name()));
                    for lack in error.lacks() {
                        text += &format!("\n  {lack}");
                    }
                    diagnostic::failed_part(&text, &error.positions());
                }
                Verdict::Fails(failure) if faults.insert(failure.message()) => {
                    // The error names the pipeline's files itself.
                    let mut text = failure.message().to_owned();
                    if are_recorded && pipelines.len() > 1 {
                        text = format!("pipeline {number}: {text}");
                    }
                    diagnostic::failed_part(&text, failure.positions());
                }
                _ => {}
            }
        }
    }
}

/// For shaders, dynamic rendering was this command's choice and not the user's.
pub(super) fn suggest_render_pass(pipelines: &[Verdicts]) {
    let wanted = Enable::Feature(Feature::DYNAMIC_RENDERING);
    for result in pipelines.iter().flat_map(|pipeline| &pipeline.results) {
        let Verdict::Lacks(error) = result else { continue };
        let mut requirements = error.lacks().iter().filter_map(Lack::requirement);
        if requirements.any(|requirement| requirement.any_of().contains(&wanted)) {
            output::note("note: with --render-pass, the pipeline needs no dynamic rendering");
            return;
        }
    }
}

pub(super) fn print(pipelines: &[Verdicts], targets: &[Target], batch: Option<&Batch>) -> Result {
    for pipeline in pipelines {
        diagnostic::warnings(&pipeline.name, pipeline.warnings());
    }
    let mut text = match (pipelines, targets, batch) {
        ([], ..) => "there is no pipeline to check".to_owned(),
        ([pipeline], [target], None) => match pipeline.results[0].checked() {
            Some(checked) => describe(checked, target),
            None => return Ok(()),
        },
        _ => matrix(pipelines, targets).to_string().trim_start_matches('\n').to_owned(),
    };

    let mut unchecked = BTreeSet::new();
    for pipeline in pipelines {
        for checked in pipeline.results.iter().filter_map(Verdict::checked) {
            unchecked.extend(checked.unchecked());
        }
    }
    text += &output::lines("not checked", unchecked);
    if let Some(batch) = batch {
        text += &format!("\n\n{}", summary(pipelines, batch));
    }
    output::print(text)
}

fn summary(pipelines: &[Verdicts], batch: &Batch) -> String {
    let mut faults = Vec::new();
    let mut warnings = 0;
    for pipeline in pipelines {
        let own: Vec<_> = pipeline.results.iter().filter_map(Verdict::fault).collect();
        faults.extend(Fault::worst(&own));
        warnings += pipeline.warnings().len();
    }
    let total = pipelines.len();
    format!(
        "{} of {total} pipelines run on every profile{}",
        total - faults.len(),
        batch.tallies(&faults, warnings)
    )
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

fn cell(result: &Verdict) -> String {
    match result {
        Verdict::Runs(_) => "runs".into(),
        Verdict::Lacks(error) => format!("lacks {}", error.lacks().len()),
        Verdict::Fails(_) => "error".into(),
    }
}
