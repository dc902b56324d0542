//! `ashpipe build` of many pipelines.

use std::time::{Duration, Instant};

use ashpipe_reflect::text::Printable;
use indicatif::ProgressBar;

use super::checked_device::CheckedDevice;
use crate::batch::{Batch, Job};
use crate::device::DeviceArgs;
use crate::failure::{Failure, Fault, Result};
use crate::form::Form;
use crate::recipe::Recipe;
use crate::{diagnostic, output};

struct Run<'a> {
    args: &'a DeviceArgs,
    bar: ProgressBar,
    /// Each form turns on features of its own, so a change of form takes a new device.
    device: CheckedDevice,
    warnings: usize,
}

pub(super) fn run(batch: &Batch, args: &DeviceArgs) -> Result {
    let total = batch.jobs.len();
    let bar = ProgressBar::new(total as u64);
    let device = CheckedDevice::new(args, Form::Pipeline, &bar)?;
    let mut run = Run { args, bar, device, warnings: 0 };
    let start = Instant::now();
    let mut faults = Vec::new();
    for (index, job) in batch.jobs.iter().enumerate() {
        let outcome = batch.recipe(job).and_then(|recipe| run.build(job, &recipe));
        let line = format!("[{}/{total}] {}", index + 1, Printable(&job.name));
        run.bar.suspend(|| match outcome {
            Ok(time) => output::print(format_args!("{line}: built in {time:.1?}")),
            Err(failure) => {
                failure.report();
                faults.push(failure.fault());
                output::print(format_args!("{line}: {}", failure.fault().verdict()))
            }
        })?;
        run.bar.inc(1);
    }
    run.bar.finish_and_clear();

    let built = total - faults.len();
    let name = run.device.device.name();
    let time = start.elapsed();
    let tallies = batch.tallies(&faults, run.warnings);
    output::print(format_args!(
        "built {built} of {total} pipelines on {name} in {time:.1?}{tallies}"
    ))?;
    run.device.close()?;
    match Fault::worst(&faults) {
        Some(fault) => {
            Err(Failure::new(fault, format_args!("{} could not be built", faults.len())))
        }
        None => Ok(()),
    }
}

impl Run<'_> {
    /// Returns the time that the driver took.
    fn build(&mut self, job: &Job, recipe: &Recipe) -> Result<Duration> {
        if recipe.form() != self.device.form {
            let next = CheckedDevice::new(self.args, recipe.form(), &self.bar)?;
            std::mem::replace(&mut self.device, next).close()?;
        }
        // No pipeline is asked for twice, and a run may have thousands.
        self.device.device.context().trim(0);
        let built = self.device.build(recipe);
        let warnings = super::warnings(recipe, &built);
        self.warnings += warnings.len();
        self.bar.suspend(|| diagnostic::warnings(&job.name, warnings));
        Ok(built?.feedback().time)
    }
}
