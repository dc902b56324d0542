//! The files of one pipeline, as `layout`, `build` and `check` take them.

use std::path::PathBuf;

use ashpipe::layout::{Linked, link};
use ashpipe::{PipelineBuilder, Shader};
use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{EntryPoint, Module, Specialization};

use crate::failure::{Failure, Result};
use crate::input::{Pick, split_name};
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
    fn new(pick: Pick, shader: Shader, values: &Specialization) -> Result<Self> {
        let Pick { path, name } = pick;
        let specialized = shader.module().specialize_declared(values);
        let specialized = specialized.map_err(|cause| Failure::in_file(&path, cause))?;
        let input = Self { shader, specialized, entry_point: name };
        if input.entries().next().is_some() {
            return Ok(input);
        }
        let found = list(input.specialized.entry_points());
        let cause = match &input.entry_point {
            Some(name) if !found.is_empty() => {
                format!("no entry point is named `{}`; there is {found}", Printable(name))
            }
            _ => "the module has no entry point".into(),
        };
        Err(Failure::in_file(&path, cause))
    }

    fn has_workgroups(&self) -> bool {
        self.entries().any(|entry| entry.stage().has_workgroups())
    }

    fn entries(&self) -> impl Iterator<Item = EntryPoint<'_>> {
        let wanted = self.entry_point.as_deref();
        let entries = self.specialized.entry_points();
        entries.filter(move |entry| wanted.is_none_or(|name| name == entry.name()))
    }
}

pub(crate) struct Stages {
    inputs: Vec<Input>,
    values: Specialization,
    /// All the files, for errors that concern them together.
    subject: String,
}

impl StageArgs {
    /// The files as they were given.
    pub(crate) fn arguments(&self) -> &[PathBuf] {
        &self.files
    }

    pub(crate) fn has_values(&self) -> bool {
        !self.spec.specialization().is_empty()
    }

    pub(crate) fn load(&self) -> Result<Stages> {
        let picks: Vec<_> = self.files.iter().map(|argument| split_name(argument)).collect();
        let mut shaders = Vec::new();
        for pick in &picks {
            shaders.push(Shader::from_file(&pick.path)?);
        }
        let subject = list(picks.iter().map(|pick| pick.path.display()));
        // A value needs only one of the files to declare it.
        let values = self.spec.specialization();
        values
            .check_keys(shaders.iter().map(Shader::module))
            .map_err(|cause| Failure::input(format_args!("{}: {cause}", Printable(&subject))))?;

        let mut inputs = Vec::new();
        for (pick, shader) in picks.into_iter().zip(shaders) {
            inputs.push(Input::new(pick, shader, &values)?);
        }
        Ok(Stages { inputs, values, subject })
    }
}

impl Stages {
    /// All the files, as they were named.
    pub(crate) fn subject(&self) -> &str {
        &self.subject
    }

    pub(crate) fn entries(&self) -> Vec<EntryPoint<'_>> {
        self.inputs.iter().flat_map(Input::entries).collect()
    }

    pub(crate) fn link(&self) -> Result<Linked> {
        link(&self.entries())
            .map_err(|cause| Failure::input(format_args!("{}: {cause}", Printable(&self.subject))))
    }

    /// A builder with the shaders and their constants, and no context.
    pub(crate) fn builder(&self, workgroup_size: Option<[u32; 3]>) -> PipelineBuilder<'_> {
        // clap requires at least one file.
        let mut builder = PipelineBuilder::without_context(&self.inputs[0].shader);
        for (index, input) in self.inputs.iter().enumerate() {
            if index > 0 {
                builder = builder.stage(&input.shader);
            }
            if let Some(name) = &input.entry_point {
                builder = builder.entry_point(name);
            }
            // If no file has workgroups, the builder is left to say so.
            let takes_size =
                input.has_workgroups() || !self.inputs.iter().any(Input::has_workgroups);
            if let Some(size) = workgroup_size
                && takes_size
            {
                builder = builder.workgroup_size(size);
            }
        }
        builder.specialize(self.values.clone())
    }
}
