//! Telling from their names which files make a pipeline together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ashpipe::PipelineKind;
use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{EntryPoint, Module, Stage};
use walkdir::WalkDir;

use super::{Batch, Job};
use crate::failure::{Failure, Result};
use crate::input::{Pick, split_name};
use crate::recipe::{Options, RecipeArgs};
use crate::stages::StageArgs;
use crate::{input, output};

/// The words by which file names tell the stages of one pipeline apart.
const STAGE_WORDS: [&str; 25] = [
    "vert", "tesc", "tese", "geom", "frag", "task", "mesh", "rgen", "rint", "rahit", "rchit",
    "rmiss", "rcall", "vs", "hs", "ds", "gs", "ps", "fs", "as", "ms", "vertex", "geometry",
    "fragment", "pixel",
];

const SEPARATORS: [char; 3] = ['.', '_', '-'];

/// The stages of one pipeline.
#[derive(Default)]
struct Group {
    /// Each is `FILE` or `FILE:ENTRY`.
    arguments: BTreeSet<PathBuf>,
    has_first_stage: bool,
}

/// Adds the pipelines among `arguments`, which are files and folders.
pub(super) fn add(arguments: &[PathBuf], batch: &mut Batch) -> Result {
    // By the name that the files share, and by whether they trace rays.
    let mut groups = BTreeMap::<(PathBuf, bool), Group>::new();
    for given in files(arguments)? {
        let Pick { path: file, name } = split_name(&given);
        let is_picked =
            |entry: &EntryPoint| name.as_deref().is_none_or(|name| name == entry.name());
        // A pipe can be read only once.
        let module = if file.is_file() { input::module(&file).ok() } else { None };
        let module = module.filter(|module| module.entry_points().any(|entry| is_picked(&entry)));
        let Some(module) = module else {
            // As a pipeline by itself, it gets any error in turn.
            batch.jobs.push(job(vec![given]));
            continue;
        };
        for entry in module.entry_points().filter(is_picked) {
            let stage = entry.stage();
            let argument =
                if name.is_some() { given.clone() } else { argument(&file, &module, entry.name()) };
            if stage == Stage::Compute {
                batch.jobs.push(job(vec![argument]));
                continue;
            }
            let group = groups.entry((shared_name(&file), stage.is_ray_tracing())).or_default();
            group.arguments.insert(argument);
            group.has_first_stage |= matches!(stage, Stage::Vertex | Stage::Mesh | Stage::RayGen);
        }
    }

    for group in groups.into_values() {
        let job = job(group.arguments.into_iter().collect());
        if group.has_first_stage {
            batch.jobs.push(job);
            continue;
        }
        batch.skipped += 1;
        output::note(format_args!(
            "skipped {}: no vertex, mesh or ray generation stage has that name; use --list",
            Printable(&job.name)
        ));
    }
    batch.jobs.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(())
}

fn files(arguments: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for argument in arguments {
        if !argument.is_dir() {
            files.insert(argument.clone());
            continue;
        }
        for entry in WalkDir::new(argument) {
            let path =
                entry.map_err(|cause| Failure::input(Printable(&cause.to_string())))?.into_path();
            let is_spirv =
                path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv"));
            if is_spirv && !path.is_dir() {
                files.insert(path);
            }
        }
    }
    Ok(files)
}

/// The file by itself if all its entry points go in one pipeline, and otherwise `FILE:ENTRY`.
fn argument(file: &Path, module: &Module, entry_point: &str) -> PathBuf {
    let mut kinds = module.entry_points().map(|entry| PipelineKind::of(entry.stage()));
    let first = kinds.next();
    if kinds.all(|kind| Some(kind) == first && kind != PipelineKind::Compute) {
        return file.to_owned();
    }
    let mut argument = file.as_os_str().to_owned();
    argument.push(format!(":{entry_point}"));
    argument.into()
}

/// The path without its word for a stage.
fn shared_name(file: &Path) -> PathBuf {
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let mut words: Vec<_> = name.split_inclusive(SEPARATORS).collect();
    // Only the last counts, as a pipeline may itself be called `mesh`.
    let is_stage = |word: &&str| {
        STAGE_WORDS
            .iter()
            .any(|stage| word.trim_end_matches(SEPARATORS).eq_ignore_ascii_case(stage))
    };
    if let Some(last) = words.iter().rposition(is_stage) {
        words.remove(last);
    }
    file.with_file_name(words.concat() + ".spv")
}

fn job(files: Vec<PathBuf>) -> Job {
    let name = output::list(files.iter().map(|file| file.display()));
    Job { name, args: RecipeArgs { stages: StageArgs::of(files), options: Options::default() } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stages_share_what_is_left_of_their_names() {
        for [first, second] in [
            ["a/sky.vert.spv", "a/sky.frag.spv"],
            ["sky_VS.spv", "sky_PS.spv"],
            ["a/vert.spv", "a/frag.spv"],
            ["mesh.vert.spv", "mesh.frag.spv"],
            ["sky.vert.glsl.spv", "sky.frag.glsl.spv"],
        ] {
            assert_eq!(shared_name(first.as_ref()), shared_name(second.as_ref()));
        }
        for [first, second] in [
            ["a/sky.vert.spv", "b/sky.frag.spv"],
            ["mesh.vert.spv", "task.frag.spv"],
            ["lit-a.vert.spv", "lit_a.frag.spv"],
        ] {
            assert_ne!(shared_name(first.as_ref()), shared_name(second.as_ref()));
        }
    }
}
