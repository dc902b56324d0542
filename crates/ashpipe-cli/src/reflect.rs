//! `ashpipe reflect`.

mod facts;
mod json;
mod report;

use std::path::PathBuf;

use ashpipe_reflect::{Module, Specialization};
use serde_json::json;

use crate::failure::{Failure, Result};
use crate::spec::SpecArgs;
use crate::{input, output};

/// Describe each module: entry points, resources and their use, blocks, interface and constants
#[derive(clap::Args)]
pub(crate) struct Args {
    /// SPIR-V files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print one JSON object for each file, one a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    spec: SpecArgs,
}

pub(crate) fn run(args: &Args) -> Result {
    let values = args.spec.specialization();
    let modules: Vec<_> = args.files.iter().map(|path| input::module(path)).collect();
    // A key need only name a constant of one of the files, so all are read before any is printed.
    let keys = values.check_keys(modules.iter().flatten());

    // A bad file does not keep the others from being described.
    let mut last_failure = None::<Failure>;
    for (path, module) in args.files.iter().zip(modules) {
        let file = path.to_string_lossy();
        let module = match (module, &keys) {
            (Err(failure), _) => Err(failure),
            (Ok(_), Err(cause)) => Err(Failure::from(cause).about(&file)),
            (Ok(module), Ok(())) => specialize(&file, module, &values),
        };
        match module {
            Ok(module) if args.json => output::print_json(&json::module(&file, &module))?,
            Ok(module) => output::print(report::Report { file: &file, module: &module })?,
            Err(failure) => {
                if args.json {
                    output::print_json(&json!({ "file": file, "error": failure.message() }))?;
                }
                // `main` reports the last one.
                if let Some(earlier) = last_failure.replace(failure) {
                    earlier.report();
                }
            }
        }
    }
    match last_failure {
        Some(failure) => Err(failure),
        None => Ok(()),
    }
}

fn specialize(file: &str, module: Module, values: &Specialization) -> Result<Module> {
    // Without values the module is described as it is, since its defaults need not be valid.
    if values.is_empty() {
        return Ok(module);
    }
    module.specialize_declared(values).map_err(|cause| Failure::from(&cause).about(file))
}
