//! `ashpipe completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::failure::Result;
use crate::{Command, output};

/// Print a script that has a shell complete this command
#[derive(clap::Args)]
pub(crate) struct Args {
    shell: Shell,
}

pub(crate) fn run(args: &Args) -> Result {
    // The generator panics if it cannot write, so it does not get standard output itself.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Command::command(), "ashpipe", &mut script);
    output::print(String::from_utf8_lossy(&script).trim_end())
}
