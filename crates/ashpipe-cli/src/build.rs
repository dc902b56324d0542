//! `ashpipe build`.

mod render_pass;

use ashpipe::{Device, Error, Message, Pipeline};
use ashpipe_reflect::text::Printable;

use self::render_pass::RenderPass;
use crate::device::DeviceArgs;
use crate::failure::{Failure, Fault, Result};
use crate::layout;
use crate::output::{self, list};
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
    let device = match args.device.builder().validation(true).build() {
        Err(missing @ Error::NoValidationLayer) => {
            output::note(format_args!("warning: building unchecked: {missing}"));
            args.device.builder().validation(false).build()
        }
        other => other,
    }?;

    let report = build(&recipe, &device).map(|pipeline| report(&pipeline, &device));
    // The layer reports leaks only when the device is destroyed.
    let messages = device.messages();
    drop(device);
    report_messages(&messages.take())?;
    output::print(report?)
}

fn build(recipe: &Recipe, device: &Device) -> Result<Pipeline> {
    let builder = recipe.builder().with_context(device);
    if !recipe.has_render_pass() {
        return Ok(builder.build()?);
    }
    let pass = RenderPass::new(device, &recipe.attachments)?;
    // SAFETY: the subpass was made on this device from the builder's targets and the shader's input
    // attachments, and it outlives the build.
    Ok(unsafe { builder.render_pass(pass.raw, 0, None) }.build()?)
}

fn report(pipeline: &Pipeline, device: &Device) -> String {
    let entries: Vec<_> = pipeline.entry_points().collect();
    format!(
        "built a {} pipeline ({}) on {} in {:.1?}{}",
        pipeline.kind(),
        layout::stage_list(&entries),
        device.name(),
        pipeline.feedback().time,
        recipe::tables(pipeline.layout().description(), &entries, pipeline.rewrites()),
    )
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
