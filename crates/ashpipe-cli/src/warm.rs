//! `ashpipe warm`.

use std::path::PathBuf;
use std::time::Instant;

use ashpipe::Recording;
use indicatif::ProgressBar;

use crate::device::DeviceArgs;
use crate::failure::{Failure, Fault, Result};
use crate::output;

/// Build every pipeline of a recording, so that the driver's caches have them
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file that `Recording::save` wrote
    #[arg(value_name = "FILE")]
    recording: PathBuf,
    /// Start from this pipeline cache file, if it suits the device, and save it afterwards
    #[arg(long, value_name = "FILE")]
    cache: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceArgs,
}

pub(crate) fn run(args: &Args) -> Result {
    let recording = Recording::open(&args.recording).map_err(Failure::input)?;
    let device = args.device.builder().build()?;
    let cache = args.cache.as_ref().map(|path| device.context().open_cache_file(path));
    let cache = cache.transpose().map_err(Failure::input)?;
    if let Some(cache) = &cache
        && let Some(refusal) = cache.refusal()
    {
        // If the path cannot take a cache, say so now and not after all the builds.
        cache.save().map_err(Failure::input)?;
        output::note(format_args!("starting with an empty cache: {refusal}"));
    }

    let (bar, start) = (ProgressBar::new(recording.len() as u64), Instant::now());
    let results = recording.prewarm(&device, |progress| bar.set_position(progress.done as u64));
    let time = start.elapsed();
    bar.finish_and_clear();
    cache.map(|cache| cache.save()).transpose().map_err(Failure::input)?;

    let failures = results
        .into_iter()
        .enumerate()
        .filter_map(|(index, result)| Some((index, Failure::from(result.err()?))));
    let (mut count, mut worst) = (0, None);
    for (index, failure) in failures {
        output::note(format_args!("pipeline {index}: {}", failure.message()));
        count += 1;
        worst = worst.filter(|&fault| fault != Fault::DeviceLacks).or(Some(failure.fault()));
    }
    let total = recording.len();
    output::print(format_args!(
        "built {} of {total} pipelines on {} in {time:.1?}",
        total - count,
        device.name()
    ))?;
    worst.map_or(Ok(()), |fault| {
        Err(Failure::new(
            fault,
            format_args!("{}: {count} could not be built", args.recording.display()),
        ))
    })
}
