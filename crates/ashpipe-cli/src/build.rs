//! `ashpipe build`.

mod render_pass;

use ashpipe::{DescriptorModel, Device, Error, Executable, Message, Pipeline};
use ashpipe_reflect::text::Printable;

use self::render_pass::RenderPass;
use crate::device::DeviceArgs;
use crate::failure::{Failure, Fault, Result};
use crate::layout;
use crate::output::{self, Table, list};
use crate::recipe::{self, Recipe, RecipeArgs};

/// Link the files and create the real pipeline, with validation on and all state inferred
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    recipe: RecipeArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub(crate) fn run(args: &Args) -> Result {
    let recipe = args.recipe.load()?;
    let mut builder = args.device.builder();
    if let Some(feature) = args.recipe.form.feature() {
        builder = builder.feature(feature);
    }
    let device = match builder.clone().validation(true).build() {
        Err(missing @ Error::NoValidationLayer) => {
            output::note(format_args!("warning: building unchecked: {missing}"));
            builder.validation(false).build()
        }
        other => other,
    }?;

    let report = build(&recipe, &device).and_then(|pipeline| report(&pipeline, &device));
    // The layer reports leaks only when the device is destroyed.
    let messages = device.messages();
    drop(device);
    report_messages(&messages.take())?;
    output::print(report?)
}

fn build(recipe: &Recipe, device: &Device) -> Result<Pipeline> {
    let builder = recipe.builder().with_context(device).statistics(true);
    if !recipe.has_render_pass() {
        return Ok(builder.build()?);
    }
    let pass = RenderPass::new(device, &recipe.attachments)?;
    // SAFETY: the subpass was made on this device from the builder's targets and the shader's input
    // attachments, and it outlives the build.
    Ok(unsafe { builder.render_pass(pass.raw, 0, None) }.build()?)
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

/// Prints what the validation layer said, and fails if any of it is an error.
fn report_messages(messages: &[Message]) -> Result {
    for warning in messages.iter().filter(|message| !message.is_error) {
        output::note(format_args!("warning: {}", printable_lines(&warning.text)));
    }
    let mut rules = Vec::new();
    for error in messages.iter().filter(|message| message.is_error) {
        output::note(printable_lines(&error.text));
        rules.push(&error.id);
    }
    if rules.is_empty() {
        return Ok(());
    }
    Err(Failure::new(Fault::Driver, format_args!("the validation layer objected: {}", list(rules))))
}

/// The layer quotes names from the shader.
fn printable_lines(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(|line| Printable(line).to_string()).collect();
    lines.join("\n")
}
