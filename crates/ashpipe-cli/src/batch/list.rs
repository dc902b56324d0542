//! Lists of pipelines: on each line, the arguments that `build` would take for one.

use std::path::Path;

use ashpipe_reflect::text::Printable;
use clap::Parser;

use super::Job;
use crate::failure::{Failure, Result};
use crate::input;
use crate::recipe::RecipeArgs;

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Line {
    #[command(flatten)]
    args: RecipeArgs,
}

pub(super) fn read(path: &Path) -> Result<Vec<Job>> {
    let bytes = input::read(path)?;
    // A byte order mark picks the encoding: PowerShell writes UTF-16.
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if is_damaged || text.contains('\0') {
        return Err(Failure::in_file(path, "it is not a list of pipelines in UTF-8 or UTF-16"));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut jobs = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let place = format!("{}:{}", path.display(), index + 1);
        let refuse = |cause: &str| Failure::input(Printable(cause)).about(&place);
        // A backslash is Windows' separator here, and no escape.
        let words = shlex::split(&line.replace('\\', "/"))
            .ok_or_else(|| refuse("a quote is not closed"))?;
        if words.is_empty() {
            continue;
        }
        let mut args = Line::try_parse_from(&words).map_err(|error| refuse(&cause(&error)))?.args;
        args.stages.start_in(folder);
        jobs.push(Job { name: words.join(" "), args });
    }
    Ok(jobs)
}

/// The first paragraph of what clap says, on one line. The rest is about a command line.
fn cause(error: &clap::Error) -> String {
    let text = error.to_string();
    let paragraph = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    paragraph.split_whitespace().collect::<Vec<_>>().join(" ")
}
