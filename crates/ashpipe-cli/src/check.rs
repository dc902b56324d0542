//! `ashpipe check`.

mod json;
mod report;
mod verdict;

use std::path::{Path, PathBuf};

use ashpipe::{FileErrorKind, Profile, ProfileFile, Recording};
use indicatif::ProgressBar;

use self::verdict::{Verdict, Verdicts};
use crate::batch::{Batch, BatchArgs};
use crate::failure::{Failure, Fault, Result};
use crate::input::split_name;
use crate::output;
use crate::recipe::{Recipe, RecipeArgs};
use crate::vouch::VouchArgs;

/// Do all that `build` does, against Vulkan profiles instead of a device. Takes recordings too
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    recipe: RecipeArgs,
    #[command(flatten)]
    batch: BatchArgs,
    /// A Vulkan Profiles file, such as `vulkaninfo --json` writes. JSON stands for all its
    /// profiles, and JSON:NAME for one. May be repeated
    #[arg(long = "profile", required = true, value_name = "JSON[:NAME]")]
    profiles: Vec<PathBuf>,
    #[command(flatten)]
    vouch: VouchArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// A profile, and the file that it came from.
struct Target {
    profile: Profile,
    file: PathBuf,
}

pub(crate) fn run(args: &Args) -> Result {
    refuse_stray_profiles(&args.recipe)?;
    let targets = load_targets(&args.profiles, &args.vouch)?;
    let batch = args.batch.load(&args.recipe)?;
    let recordings = if batch.is_some() { Vec::new() } else { open_recordings(&args.recipe)? };
    let mut pipelines = Vec::new();
    if let Some(batch) = &batch {
        pipelines = check_batch(batch, &targets);
    } else if recordings.is_empty() {
        let recipe = args.recipe.load()?;
        pipelines.push(check_shaders(recipe.stages.subject(), &recipe, &targets));
    }
    for recording in &recordings {
        check_recording(recording, &targets, &mut pipelines);
    }

    report::print_failures(&pipelines, &targets, !recordings.is_empty());
    if recordings.is_empty() {
        report::suggest_render_pass(&pipelines);
    }
    if args.json {
        output::print_json(&json::describe(&pipelines, &targets))?;
    } else {
        report::print(&pipelines, &targets, batch.as_ref())?;
    }
    outcome(&pipelines, targets.len())
}

/// `--profile *.json` leaves all but the first among the shaders.
fn refuse_stray_profiles(args: &RecipeArgs) -> Result {
    for path in args.stages.arguments() {
        if path.is_file()
            && path.extension().is_some_and(|extension| extension == "json")
            && ProfileFile::open(path).is_ok()
        {
            return Err(Failure::in_file(
                path,
                "it is a profile, and needs a --profile of its own",
            ));
        }
    }
    Ok(())
}

fn load_targets(arguments: &[PathBuf], vouch: &VouchArgs) -> Result<Vec<Target>> {
    // All the files are read first, as a profile may build on one in any of them.
    let picks: Vec<_> = arguments.iter().map(|argument| split_name(argument)).collect();
    let mut files = Vec::new();
    for pick in &picks {
        files.push(ProfileFile::open(&pick.path).map_err(Failure::input)?);
    }

    let mut targets = Vec::new();
    for (pick, file) in picks.iter().zip(&files) {
        let names = match &pick.name {
            Some(name) => vec![name.as_str()],
            None => file.names().collect(),
        };
        for name in names {
            let profile = vouch.for_profile(file.profile(name, &files).map_err(Failure::input)?);
            targets.push(Target { profile, file: pick.path.clone() });
        }
    }
    Ok(targets)
}

/// The files as recordings, or none if they are shaders.
fn open_recordings(args: &RecipeArgs) -> Result<Vec<Recording>> {
    let mut recordings = Vec::new();
    let mut other = None;
    for path in args.stages.arguments() {
        match open_recording(path)? {
            Some(recording) => recordings.push(recording),
            None => other = Some(path),
        }
    }
    if recordings.is_empty() {
        return Ok(recordings);
    }
    if let Some(path) = other {
        return Err(Failure::in_file(path, "it is not a recording, and another of the files is"));
    }
    if args.has_options() {
        return Err(Failure::input(
            "a recording holds its own constants and state, so it takes only --profile and --json",
        ));
    }
    Ok(recordings)
}

/// `None` if it is some other kind of file.
fn open_recording(path: &Path) -> Result<Option<Recording>> {
    // A pipe can be read only once, so it is taken to hold a shader.
    if !path.is_file() {
        return Ok(None);
    }
    match Recording::open(path) {
        Ok(recording) => Ok(Some(recording)),
        Err(error) if matches!(error.kind(), FileErrorKind::Foreign(_)) => Ok(None),
        Err(error) => Err(Failure::input(error)),
    }
}

fn check_shaders(name: &str, recipe: &Recipe, targets: &[Target]) -> Verdicts {
    let builder = recipe.builder();
    let mut verdicts = Verdicts::new(name);
    verdicts.link_warnings = recipe.link_warnings.clone();
    for target in targets {
        verdicts.results.push(builder.check(&target.profile).into());
    }
    verdicts
}

fn check_batch(batch: &Batch, targets: &[Target]) -> Vec<Verdicts> {
    let bar = ProgressBar::new(batch.jobs.len() as u64);
    let mut pipelines = Vec::new();
    for job in bar.wrap_iter(batch.jobs.iter()) {
        pipelines.push(match batch.recipe(job) {
            Ok(recipe) => check_shaders(&job.name, &recipe, targets),
            Err(failure) => Verdicts {
                results: vec![Verdict::Fails(failure); targets.len()],
                ..Verdicts::new(&job.name)
            },
        });
    }
    bar.finish_and_clear();
    pipelines
}

fn check_recording(recording: &Recording, targets: &[Target], pipelines: &mut Vec<Verdicts>) {
    let first = pipelines.len();
    for name in recording.names() {
        // The number tells apart the variants of one shader, which share a name.
        let number = pipelines.len();
        let name = match name {
            Some(name) => format!("pipeline {number}: {name}"),
            None => format!("pipeline {number}"),
        };
        pipelines.push(Verdicts::new(&name));
    }
    for target in targets {
        for (pipeline, result) in
            pipelines[first..].iter_mut().zip(recording.check(&target.profile))
        {
            pipeline.results.push(result.into());
        }
    }
}

fn outcome(pipelines: &[Verdicts], targets: usize) -> Result {
    let mut faults = Vec::new();
    for pipeline in pipelines {
        faults.extend(pipeline.results.iter().filter_map(Verdict::fault));
    }
    let Some(fault) = Fault::worst(&faults) else { return Ok(()) };
    let total = pipelines.len() * targets;
    Err(Failure::new(fault, format_args!("{} of {total} checks failed", faults.len())))
}
