//! The `ashpipe` command.

mod attachments;
mod batch;
mod build;
mod check;
mod completions;
mod device;
mod devices;
mod diagnostic;
mod failure;
mod form;
mod input;
mod layout;
mod output;
mod recipe;
mod reflect;
mod spec;
mod specialize;
mod stages;
mod structs;
mod vouch;
mod warm;

use std::process::ExitCode;

use clap::Parser;

/// Turns SPIR-V into Vulkan pipelines, and shows each step on the way.
#[derive(Parser)]
#[command(name = "ashpipe", version)]
enum Command {
    Reflect(reflect::Args),
    Layout(layout::Args),
    Build(build::Args),
    Check(check::Args),
    Specialize(specialize::Args),
    Structs(structs::Args),
    Warm(warm::Args),
    Devices(devices::Args),
    Completions(completions::Args),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Reflect(args) => reflect::run(&args),
        Command::Layout(args) => layout::run(&args),
        Command::Build(args) => build::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Warm(args) => warm::run(&args),
        Command::Devices(args) => devices::run(&args),
        Command::Completions(args) => completions::run(&args),
        Command::Specialize(args) => specialize::run(&args),
        Command::Structs(args) => structs::run(&args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
