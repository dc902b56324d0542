//! `ashpipe build`.

mod attachments;

use ashpipe::{Device, Error, Overrides, vk};

use self::attachments::Attachments;
use crate::device::DeviceArgs;
use crate::failure::{Failure, Fault, Result};
use crate::layout;
use crate::output::{self, Table, list};
use crate::stages::{StageArgs, Stages};

/// Small enough that several such arrays stay within the limits of any device.
const RUNTIME_ARRAY_COUNT: u32 = 4;

/// Link the files and create the real pipeline, with validation on and all state inferred
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    stages: StageArgs,
    /// Draw points instead of what the shaders imply
    #[arg(long)]
    points: bool,
    /// Clamp the depth that the fragment shader writes
    #[arg(long)]
    clamp_frag_depth: bool,
    /// Hand the modules to the driver as they are
    #[arg(long)]
    no_rewrites: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

pub(crate) fn run(args: &Args) -> Result {
    let stages = args.stages.load()?;
    // Wrong input is reported as such, even where there is no device.
    stages.link()?;
    let device = match args.device.builder().validation(true).build() {
        Err(missing @ Error::NoValidationLayer) => {
            output::note(format_args!("warning: building unchecked: {missing}"));
            args.device.builder().validation(false).build()
        }
        other => other,
    }?;

    let (report, messages) = (build(args, &stages, &device), device.messages());
    drop(device);
    let (errors, warnings): (Vec<_>, Vec<_>) =
        messages.take().into_iter().partition(|message| message.is_error);
    // The layer quotes names from the shader.
    let lines = |text: &str| {
        text.lines()
            .map(|line| ashpipe_reflect::text::Printable(line).to_string())
            .collect::<Vec<_>>()
            .join("\n")
    };
    warnings
        .iter()
        .for_each(|warning| output::note(format_args!("warning: {}", lines(&warning.text))));
    errors.iter().for_each(|error| output::note(lines(&error.text)));
    if !errors.is_empty() {
        let rules = list(errors.iter().map(|error| &error.id));
        return Err(Failure::new(
            Fault::Driver,
            format_args!("the validation layer objected: {rules}"),
        ));
    }
    output::print(report?)
}

fn build(args: &Args, stages: &Stages, device: &Device) -> Result<String> {
    let entries = stages.entries();
    let attachments = Attachments::new(device, &entries)?;
    let mut builder = attachments
        .describe(stages.builder(device))
        .overrides(Overrides::new().default_count(RUNTIME_ARRAY_COUNT))
        .rewrites(!args.no_rewrites);
    if args.points {
        builder = builder.topology(vk::PrimitiveTopology::POINT_LIST);
    }
    if args.clamp_frag_depth {
        builder = builder.clamp_frag_depth();
    }
    let pipeline = builder.build()?;

    let (kind, time) = (pipeline.kind(), pipeline.feedback().time);
    let rewrites =
        Table::new(["rewrites"], pipeline.rewrites().iter().map(|rewrite| [rewrite.to_string()]));
    let (stages, tables) =
        (layout::stage_list(&entries), layout::tables(pipeline.layout().description(), &entries));
    Ok(format!(
        "built a {kind} pipeline ({stages}) on {} in {time:.1?}{tables}{rewrites}",
        device.name()
    ))
}
