//! The many pipelines of one run of `build` or `check`.

mod grouping;
mod list;

use ashpipe_reflect::Specialization;

use crate::failure::{Failure, Fault, Result};
use crate::input::{self, split_name};
use crate::output;
use crate::recipe::{Options, Recipe, RecipeArgs};

#[derive(clap::Args)]
pub(crate) struct BatchArgs {
    /// Make many pipelines: one of each set of stages that share a name, such as sky.vert.spv and
    /// sky.frag.spv. A FILE that is a folder implies this, and stands for every .spv file under it
    #[arg(long)]
    each: bool,
    /// Make many pipelines: each FILE is text, with the files and options of one pipeline a line
    #[arg(long, conflicts_with = "each")]
    list: bool,
}

/// One pipeline of many.
pub(crate) struct Job {
    pub(crate) name: String,
    args: RecipeArgs,
}

pub(crate) struct Batch {
    pub(crate) jobs: Vec<Job>,
    /// How many sets of stages were left out for having no first stage.
    skipped: usize,
    /// These two are the command line's, and go to each pipeline that they apply to.
    values: Specialization,
    options: Options,
}

impl BatchArgs {
    /// `None` if the files are those of one pipeline.
    pub(crate) fn load(&self, args: &RecipeArgs) -> Result<Option<Batch>> {
        let files = args.stages.arguments();
        let mut batch = Batch {
            jobs: Vec::new(),
            skipped: 0,
            values: args.stages.values(),
            options: args.options,
        };
        if self.list {
            for file in files {
                batch.jobs.extend(list::read(file)?);
            }
        } else if self.each || files.iter().any(|file| file.is_dir()) {
            grouping::add(files, &mut batch)?;
        } else {
            return Ok(None);
        }
        if batch.jobs.is_empty() {
            let files = output::list(files.iter().map(|file| file.display()));
            let problem = if self.list {
                "no pipeline was found"
            } else {
                "no pipeline was found in any .spv file"
            };
            return Err(Failure::input(problem).about(&files));
        }
        batch.check_keys()?;
        Ok(Some(batch))
    }
}

impl Batch {
    pub(crate) fn recipe(&self, job: &Job) -> Result<Recipe> {
        job.args.load_among(&self.values, self.options)
    }

    /// The end of a summary, such as `; wrong: 1; warnings: 3`. `faults` has one for each pipeline
    /// that failed.
    pub(crate) fn tallies(&self, faults: &[Fault], warnings: usize) -> String {
        let mut counts = Vec::new();
        for fault in [Fault::Input, Fault::DeviceLacks, Fault::Driver] {
            counts.push((fault.verdict(), faults.iter().filter(|&&own| own == fault).count()));
        }
        counts.push(("warnings", warnings));
        counts.push(("skipped", self.skipped));
        let mut text = String::new();
        for (what, count) in counts {
            if count > 0 {
                text += &format!("; {what}: {count}");
            }
        }
        text
    }

    /// A shared value need not suit every pipeline, but one that suits none is a mistake.
    fn check_keys(&self) -> Result {
        if self.values.is_empty() {
            return Ok(());
        }
        let mut modules = Vec::new();
        for job in &self.jobs {
            for argument in job.args.stages.arguments() {
                // A bad file is reported when its pipeline's turn comes.
                if let Ok(module) = input::module(&split_name(argument).path)
                    && module.spec_constants().len() > 0
                {
                    modules.push(module);
                }
            }
        }
        self.values.check_keys(modules.iter()).map_err(|cause| Failure::from(&cause))
    }
}
