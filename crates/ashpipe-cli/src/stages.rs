//! The files of one pipeline, as `layout` and `build` take them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ashpipe::layout::{Linked, link};
use ashpipe::{Device, PipelineBuilder, Shader};
use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{EntryPoint, Module, Specialization};
use clap_lex::OsStrExt;

use crate::failure::{Failure, Result};
use crate::output::list;
use crate::spec::SpecArgs;

#[derive(clap::Args)]
pub(crate) struct StageArgs {
    /// SPIR-V files. FILE brings all its entry points, and FILE:ENTRY those of that name
    #[arg(required = true, value_name = "FILE[:ENTRY]")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    spec: SpecArgs,
}

struct Input {
    shader: Shader,
    specialized: Module,
    entry_point: Option<String>,
}

impl Input {
    fn entries(&self) -> impl Iterator<Item = EntryPoint<'_>> {
        let is_picked =
            |entry: &EntryPoint| self.entry_point.as_ref().is_none_or(|name| name == entry.name());
        self.specialized.entry_points().filter(is_picked)
    }
}

pub(crate) struct Stages {
    inputs: Vec<Input>,
    values: Specialization,
    /// All the files, for errors that concern them together.
    subject: String,
}

/// Splits `FILE[:ENTRY]`. A file's own name may hold colons, so the longest that exists is taken.
fn split(argument: &Path) -> (PathBuf, Option<String>) {
    let colon = OsStr::new(":");
    let pieces: Vec<_> = argument.as_os_str().split(":").collect();
    if pieces.len() == 1 || argument.exists() {
        return (argument.to_owned(), None);
    }
    let file = |count: usize| PathBuf::from(pieces[..count].join(colon));
    let count = (1..pieces.len()).rfind(|&count| file(count).is_file());
    let count = count.unwrap_or(pieces.len() - 1);
    // Reflection makes text of an entry point's name in the same way.
    let entry_point = pieces[count..].join(colon).to_string_lossy().into_owned();
    (file(count), Some(entry_point))
}

impl StageArgs {
    pub(crate) fn load(&self) -> Result<Stages> {
        let files: Vec<_> = self.files.iter().map(|argument| split(argument)).collect();
        let shaders = files
            .iter()
            .map(|(path, _)| Ok(Shader::from_file(path)?))
            .collect::<Result<Vec<_>>>()?;
        let subject = Printable(&list(files.iter().map(|(path, _)| path.display()))).to_string();
        let values = self.spec.specialization();
        values
            .check_keys(shaders.iter().map(Shader::module))
            .map_err(|cause| Failure::input(format_args!("{subject}: {cause}")))?;

        let inputs = files.iter().zip(shaders).map(|((path, name), shader)| {
            let specialized = shader
                .module()
                .specialize_declared(&values)
                .map_err(|cause| Failure::in_file(path, cause))?;
            let input = Input { shader, specialized, entry_point: name.clone() };
            if input.entries().next().is_some() {
                return Ok(input);
            }
            let cause = match (name, list(input.specialized.entry_points())) {
                (Some(name), found) if !found.is_empty() => {
                    format!("no entry point is named `{}`; there is {found}", Printable(name))
                }
                _ => "the module has no entry point".into(),
            };
            Err(Failure::in_file(path, cause))
        });
        Ok(Stages { inputs: inputs.collect::<Result<_>>()?, values, subject })
    }
}

impl Stages {
    pub(crate) fn entries(&self) -> Vec<EntryPoint<'_>> {
        self.inputs.iter().flat_map(Input::entries).collect()
    }

    pub(crate) fn link(&self) -> Result<Linked> {
        link(&self.entries())
            .map_err(|cause| Failure::input(format_args!("{}: {cause}", self.subject)))
    }

    /// A builder with the shaders and their constants.
    pub(crate) fn builder<'a>(&'a self, device: &'a Device) -> PipelineBuilder<'a> {
        let pick = |builder: PipelineBuilder<'a>, input: &'a Input| {
            input.entry_point.iter().fold(builder, PipelineBuilder::entry_point)
        };
        let (first, others) = self.inputs.split_first().expect("clap requires a file");
        let builder = pick(PipelineBuilder::from_spirv(device, &first.shader), first);
        others
            .iter()
            .fold(builder, |builder, input| pick(builder.stage(&input.shader), input))
            .specialize(self.values.clone())
    }
}
