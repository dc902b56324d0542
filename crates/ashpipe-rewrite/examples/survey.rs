//! Runs every pass on every entry point of the `.spv` files under a folder, checks each changed
//! module with `spirv-val`, and prints the counts.
//!
//! ```text
//! cargo run -p ashpipe-rewrite --example survey -- FOLDER
//! ```

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use ashpipe_reflect::{Module, Specialization, binary};
use ashpipe_rewrite::{
    Pass, RewriteError, Rewritten, depth_bounds_offset, freeze, isolate, rewrite,
};
use testkit::{missing_program, spirv_val};

#[derive(Default)]
struct Counts {
    changed: usize,
    unchanged: usize,
    declined: BTreeMap<String, usize>,
    invalid: usize,
}

impl Counts {
    fn record(
        &mut self,
        subject: &str,
        words: &[u32],
        run: impl Fn(&[u32]) -> Result<Rewritten, RewriteError>,
    ) {
        match run(words) {
            Err(RewriteError::Declined { reason, .. }) => self.decline(reason),
            Err(error) => self.decline(error),
            Ok(output) if output.changes().is_empty() => self.unchanged += 1,
            Ok(output) => {
                let verdict = spirv_val(output.words()).and_then(|()| match run(output.words()) {
                    Ok(again) if again.changes().is_empty() => Ok(()),
                    again => Err(format!("a second application gives {again:?}")),
                });
                match verdict {
                    Ok(()) => self.changed += 1,
                    Err(complaint) => {
                        self.invalid += 1;
                        eprintln!("{subject}: {complaint}");
                    }
                }
            }
        }
    }

    fn decline(&mut self, reason: impl ToString) {
        *self.declined.entry(reason.to_string()).or_default() += 1;
    }
}

type Table = BTreeMap<String, Counts>;

fn survey(table: &mut Table, path: &Path, words: &[u32]) -> Result<(), Box<dyn Error>> {
    let module = Module::from_words(words)?;
    let mut record = |task: String, run: &dyn Fn(&[u32]) -> Result<Rewritten, RewriteError>| {
        let subject = format!("{}: {task}", path.display());
        table.entry(task).or_default().record(&subject, words, run);
    };
    record("freeze".to_owned(), &|words| freeze(words, &Specialization::new()));
    for entry in module.entry_points() {
        let clamp = Pass::ClampFragDepth { offset: depth_bounds_offset(entry).try_into()? };
        for pass in [
            Pass::PointSize,
            clamp,
            Pass::Flat,
            Pass::SampleMask,
            Pass::PruneInterface,
            Pass::SourceLanguage,
            Pass::CopiedNames,
            Pass::Invocations,
            Pass::PadTexels,
            Pass::DropNonSemantic,
            Pass::DropForwardReferences,
            Pass::DropReflection,
            Pass::WorkgroupSize([3, 2, 1]),
        ] {
            record(pass.to_string(), &|words| rewrite(words, entry.index(), &[pass]));
        }
        // The second time, it is the only one.
        record("isolate".to_owned(), &|given| {
            isolate(given, &[if given == words { entry.index() } else { 0 }])
        });
    }
    Ok(())
}

fn find_modules(folder: &Path, found: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_dir() {
            find_modules(&path, found)?;
        } else if path.extension().is_some_and(|extension| extension == "spv") {
            found.push(path);
        }
    }
    Ok(())
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: survey FOLDER")?);
    if let Some(program) = missing_program("spirv-val") {
        return Err(format!("{program} is not installed").into());
    }
    let mut paths = Vec::new();
    find_modules(&folder, &mut paths).map_err(|error| format!("{}: {error}", folder.display()))?;
    paths.sort();

    let mut table = Table::new();
    let mut refused = 0;
    for path in &paths {
        let bytes = std::fs::read(path)?;
        match binary::words(&bytes).ok().filter(|words| spirv_val(words).is_ok()) {
            Some(words) => survey(&mut table, path, &words)
                .map_err(|error| format!("{}: {error}", path.display()))?,
            None => refused += 1,
        }
    }

    println!("{} modules, of which spirv-val refuses {refused} as they are\n", paths.len());
    println!("{:30} changed unchanged declined invalid", "");
    for (task, Counts { changed, unchanged, declined, invalid }) in &table {
        let total: usize = declined.values().sum();
        println!("{task:30} {changed:7} {unchanged:9} {total:8} {invalid:7}");
        declined.iter().for_each(|(reason, count)| println!("    {count}: {reason}"));
    }
    let is_clean = table.values().all(|counts| counts.invalid == 0);
    Ok(if is_clean { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
