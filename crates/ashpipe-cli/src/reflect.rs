//! `ashpipe reflect`.

mod facts;
mod json;
mod report;

use std::path::PathBuf;

use ashpipe_reflect::{Module, SpecError, Specialization};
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
    let keys = values.check_keys(modules.iter().flatten());
    let mut last_failure = None::<Failure>;
    for (path, module) in args.files.iter().zip(modules) {
        let file = path.to_string_lossy();
        let module = module.and_then(|module| {
            let specialized = keys.clone().and_then(|()| specialize(module, &values));
            specialized.map_err(|cause| Failure::in_file(path, cause))
        });
        match module {
            Ok(module) if args.json => output::print(json::module(&file, &module))?,
            Ok(module) => output::print(report::Report { file: &file, module: &module })?,
            Err(failure) => {
                if args.json {
                    output::print(json!({ "file": file, "error": failure.message() }))?;
                }
                // `main` reports the last one.
                if let Some(earlier) = last_failure.replace(failure) {
                    earlier.report();
                }
            }
        }
    }
    last_failure.map_or(Ok(()), Err)
}

/// Without values the module is described as it is, since its defaults need not be valid.
fn specialize(module: Module, values: &Specialization) -> std::result::Result<Module, SpecError> {
    if values.is_empty() { Ok(module) } else { module.specialize_declared(values) }
}
