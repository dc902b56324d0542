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

pub(crate) fn run(Args { files, spec }: &Args) -> Result {
    let values = spec.specialization();
    let modules = files.iter().map(|path| input::module(path)).collect::<Result<Vec<_>>>()?;
    values.check_keys(modules.iter()).map_err(|cause| Failure::in_file(&files[0], cause))?;
    let mut structs = Structs::new();
    for (path, module) in files.iter().zip(modules) {
        let module =
            module.specialize_declared(&values).map_err(|cause| Failure::in_file(path, cause))?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        structs.add(&name, &module).map_err(|cause| Failure::in_file(path, cause))?;
    }
    output::print(structs.to_string().trim_end())
}
