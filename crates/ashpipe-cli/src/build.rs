//! `ashpipe build`.

mod checked_device;
mod many;
mod render_pass;

use ashpipe::{DescriptorModel, Device, Executable, Pipeline, Warning};
use ashpipe_reflect::text::Printable;
use indicatif::ProgressBar;

use self::checked_device::CheckedDevice;
use crate::batch::BatchArgs;
use crate::device::DeviceArgs;
use crate::failure::Result;
use crate::output::{self, Table};
use crate::recipe::{self, Recipe, RecipeArgs};
use crate::{diagnostic, layout};

/// Link the files and create the real pipeline, with validation on and all state inferred
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    recipe: RecipeArgs,
    #[command(flatten)]
    batch: BatchArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub(crate) fn run(args: &Args) -> Result {
    if let Some(batch) = args.batch.load(&args.recipe)? {
        return many::run(&batch, &args.device);
    }
    let recipe = args.recipe.load()?;
    let device = CheckedDevice::new(&args.device, recipe.form(), &ProgressBar::hidden())?;
    let built = device.build(&recipe);
    diagnostic::warnings(recipe.stages.subject(), warnings(&recipe, &built));
    let report = built.and_then(|pipeline| report(&pipeline, &device.device));
    device.close()?;
    output::print(report?)
}

fn warnings<'a>(recipe: &'a Recipe, built: &'a Result<Pipeline>) -> &'a [Warning] {
    match built {
        Ok(pipeline) => pipeline.warnings(),
        Err(_) => &recipe.link_warnings,
    }
}

fn report(pipeline: &Pipeline, device: &Device) -> Result<String> {
    let entries: Vec<_> = pipeline.entry_points().collect();
    let description = pipeline.layout().description();
    let mut what = format!("a {} pipeline", pipeline.kind());
    if pipeline.has_shader_objects() {
        what = format!("{} shader objects", pipeline.kind());
    }
    if description.model() != DescriptorModel::Sets {
        what = format!("{what} for {}", description.model());
    }
    let statistics = pipeline.executables()?.into_iter().flat_map(statistics_rows);
    Ok(format!(
        "built {what} ({}) on {} in {:.1?}{}{}",
        layout::stage_list(&entries),
        device.name(),
        pipeline.feedback().time,
        recipe::tables(description, &entries, pipeline.rewrites()),
        Table::new(["executable", "statistic", "value"], statistics),
    ))
}

/// The names are the driver's own.
fn statistics_rows(executable: Executable) -> Vec<[String; 3]> {
    let name = Printable(&executable.name).to_string();
    let mut rows = Vec::new();
    for statistic in &executable.statistics {
        rows.push([
            name.clone(),
            Printable(&statistic.name).to_string(),
            statistic.value.to_string(),
        ]);
    }
    rows
}
