//! `ashpipe warm`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use ashpipe::{CacheFile, Device, Recording};
use indicatif::ProgressBar;

use crate::device::DeviceArgs;
use crate::failure::{Failure, Fault, Result};
use crate::{diagnostic, output};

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
    let cache = match &args.cache {
        Some(path) => Some(open_cache(&device, path)?),
        None => None,
    };

    let total = recording.len();
    let bar = ProgressBar::new(total as u64);
    let start = Instant::now();
    let results = recording.prewarm(&device, |progress| bar.set_position(progress.done as u64));
    let time = start.elapsed();
    bar.finish_and_clear();
    if let Some(cache) = cache {
        cache.save().map_err(Failure::input)?;
    }

    let mut failed = 0;
    // The mildest fault, until the first that is worse.
    let mut fault = Fault::DeviceLacks;
    for (index, result) in results.into_iter().enumerate() {
        let Err(error) = result else { continue };
        let failure = Failure::from(error);
        diagnostic::failed_part(
            &format!("pipeline {index}: {}", failure.message()),
            failure.positions(),
        );
        failed += 1;
        if fault == Fault::DeviceLacks {
            fault = failure.fault();
        }
    }
    output::print(format_args!(
        "built {} of {total} pipelines on {} in {time:.1?}",
        total - failed,
        device.name()
    ))?;
    if failed == 0 {
        return Ok(());
    }
    let file = args.recording.display();
    Err(Failure::new(fault, format_args!("{file}: {failed} could not be built")))
}

fn open_cache(device: &Device, path: &Path) -> Result<CacheFile> {
    let cache = device.context().open_cache_file(path).map_err(Failure::input)?;
    if let Some(refusal) = cache.refusal() {
        // If the path cannot take a cache, say so now and not after all the builds.
        cache.save().map_err(Failure::input)?;
        output::note(format_args!("starting with an empty cache: {refusal}"));
    }
    Ok(cache)
}
