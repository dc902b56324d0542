//! `ashpipe specialize`.

use std::fs;
use std::path::PathBuf;

use ashpipe_reflect::binary;
use ashpipe_rewrite::freeze;

use crate::failure::{Failure, Result};
use crate::spec::SpecArgs;
use crate::{input, output};

/// Write a module in which every specialization constant is folded to a plain one
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A SPIR-V file
    file: PathBuf,
    /// Where to write the result. It may be FILE itself
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    spec: SpecArgs,
}

pub(crate) fn run(args: &Args) -> Result {
    let Args { file, output, spec } = args;
    let bytes = input::read(file)?;
    let words = binary::words(&bytes).map_err(|cause| Failure::in_file(file, cause))?;
    let frozen =
        freeze(&words, &spec.specialization()).map_err(|cause| Failure::in_file(file, cause))?;
    let bytes: Vec<_> = frozen.words().iter().flat_map(|word| word.to_le_bytes()).collect();

    let unwritable = |cause| Failure::in_file(output, cause);
    // A pipe or a device must not be renamed over, and may be standard output itself.
    if output.exists() && !output.is_file() {
        return fs::write(output, bytes).map_err(unwritable);
    }
    // The output may be the input, which a write that fails halfway must not destroy.
    ashpipe::replace_file(output, &bytes).map_err(unwritable)?;

    if frozen.changes().is_empty() {
        return output::print("no specialization constants to freeze");
    }
    for change in frozen.changes() {
        output::print(change)?;
    }
    Ok(())
}
