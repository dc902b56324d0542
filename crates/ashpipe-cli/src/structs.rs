//! `ashpipe structs`.

use std::path::PathBuf;

use ashpipe_reflect::codegen::Structs;

use crate::failure::{Failure, Result};
use crate::spec::SpecArgs;
use crate::{input, output};

/// Print Rust structs for each module's blocks and vertex inputs, with their layouts asserted
#[derive(clap::Args)]
pub(crate) struct Args {
    /// SPIR-V files. Each becomes a Rust module of its name
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    spec: SpecArgs,
}

pub(crate) fn run(args: &Args) -> Result {
    let Args { files, spec } = args;
    let mut modules = Vec::new();
    for path in files {
        modules.push(input::module(path)?);
    }
    // A key need only name a constant of one of the files. Clap requires at least one file.
    let values = spec.specialization();
    values.check_keys(modules.iter()).map_err(|cause| Failure::in_file(&files[0], cause))?;

    let mut structs = Structs::new();
    for (path, module) in files.iter().zip(modules) {
        // Constants can set the lengths of arrays, and so the sizes of structs.
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        structs
            .add_specialized(&name, &module, &values)
            .map_err(|cause| Failure::in_file(path, cause))?;
    }
    output::print(structs.to_string().trim_end())
}
