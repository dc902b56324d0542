//! The files of one pipeline, as `layout`, `build` and `check` take them.

use std::path::{Path, PathBuf};

use ashpipe::layout::{Fault, Linked, link};
use ashpipe::{PipelineBuilder, Shader};
use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{EntryPoint, Module, SpecConstant, SpecKey, Specialization};

use crate::failure::{Failure, Result};
use crate::input::{Pick, refuse_folder, split_name};
use crate::output::list;
use crate::spec::SpecArgs;

#[derive(Clone, clap::Args)]
pub(crate) struct StageArgs {
    /// SPIR-V files. FILE brings all its entry points, and FILE:ENTRY those of that name
    #[arg(required = true, value_name = "FILE[:ENTRY]")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    spec: SpecArgs,
}

/// The sizes that a pipeline may give to its shaders.
#[derive(Clone, Copy, Default, PartialEq, clap::Args)]
pub(crate) struct Sizes {
    /// Give compute, task and mesh shaders this workgroup size
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_size)]
    workgroup_size: Option<[u32; 3]>,
    /// Require this subgroup size of compute, task and mesh shaders, or with none of every stage
    #[arg(long, value_name = "N")]
    subgroup_size: Option<u32>,
}

impl Sizes {
    pub(crate) fn over(self, shared: Self) -> Self {
        Self {
            workgroup_size: self.workgroup_size.or(shared.workgroup_size),
            subgroup_size: self.subgroup_size.or(shared.subgroup_size),
        }
    }
}

fn parse_size(text: &str) -> std::result::Result<[u32; 3], String> {
    let mut size = [1; 3];
    for (axis, side) in text.split(',').enumerate() {
        let place = size.get_mut(axis).ok_or("a workgroup has at most three sides")?;
        *place = side.trim().parse().map_err(|cause| format!("{cause}"))?;
    }
    Ok(size)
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
        let specialized =
            specialized.map_err(|cause| Failure::from(&cause).about(&path.to_string_lossy()))?;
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
    pub(crate) fn of(files: Vec<PathBuf>) -> Self {
        Self { files, spec: SpecArgs::default() }
    }

    /// Takes relative paths to start in `folder`.
    pub(crate) fn start_in(&mut self, folder: &Path) {
        for file in &mut self.files {
            *file = folder.join(&*file);
        }
    }

    /// The files as they were given.
    pub(crate) fn arguments(&self) -> &[PathBuf] {
        &self.files
    }

    pub(crate) fn values(&self) -> Specialization {
        self.spec.specialization()
    }

    pub(crate) fn load(&self) -> Result<Stages> {
        self.load_among(&Specialization::new())
    }

    /// Of the `shared` values, it takes those that its files declare and its own leave alone.
    pub(crate) fn load_among(&self, shared: &Specialization) -> Result<Stages> {
        let picks: Vec<_> = self.files.iter().map(|argument| split_name(argument)).collect();
        let mut shaders = Vec::new();
        for pick in &picks {
            shaders.push(load_shader(&pick.path)?);
        }
        let subject = list(picks.iter().map(|pick| pick.path.display()));
        // A value needs only one of the files to declare it.
        let modules = shaders.iter().map(Shader::module);
        let own = self.values();
        if let Err(cause) = own.check_keys(modules.clone()) {
            return Err(Failure::from(&cause).about(&subject));
        }
        let mut values = Specialization::new();
        for (key, value) in shared.iter() {
            let mut constants = modules.clone().flat_map(Module::spec_constants);
            if let Some(constant) = constants.find(|&constant| sets(key, constant))
                && !own.iter().any(|(own_key, _)| sets(own_key, constant))
            {
                values.set(key.clone(), value.clone());
            }
        }
        values.merge(own);

        let mut inputs = Vec::new();
        for (pick, shader) in picks.into_iter().zip(shaders) {
            inputs.push(Input::new(pick, shader, &values)?);
        }
        Ok(Stages { inputs, values, subject })
    }
}

fn sets(key: &SpecKey, constant: SpecConstant) -> bool {
    match key {
        SpecKey::Id(id) => *id == constant.id(),
        SpecKey::Name(name) => constant.name() == Some(name),
        _ => false,
    }
}

fn load_shader(path: &Path) -> Result<Shader> {
    refuse_folder(path)?;
    Shader::from_file(path).map_err(|error| {
        let failure = Failure::from(error);
        if path.extension().is_some_and(|extension| extension == "txt") {
            return failure.noting("for a list of pipelines, `build` and `check` take --list");
        }
        failure
    })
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
        link(&self.entries()).map_err(|cause| {
            let failure =
                Failure::input(cause.message()).about(&self.subject).at(&cause.positions());
            let is_no_pipeline =
                cause.faults().iter().any(|fault| matches!(fault, Fault::Stages(_)));
            if is_no_pipeline && self.inputs.len() > 1 {
                return failure
                    .noting("for several pipelines, `build` and `check` take --each or --list");
            }
            failure
        })
    }

    pub(crate) fn has_workgroups(&self) -> bool {
        self.inputs.iter().any(Input::has_workgroups)
    }

    /// A builder with the shaders and their constants, and no context.
    pub(crate) fn builder(&self, sizes: Sizes) -> PipelineBuilder<'_> {
        let has_workgroups = self.has_workgroups();
        // clap requires at least one file.
        let mut builder = PipelineBuilder::without_context(&self.inputs[0].shader);
        for (index, input) in self.inputs.iter().enumerate() {
            if index > 0 {
                builder = builder.stage(&input.shader);
            }
            if let Some(name) = &input.entry_point {
                builder = builder.entry_point(name);
            }
            // If no file has workgroups, the builder is left to say what is wrong with that.
            if !input.has_workgroups() && has_workgroups {
                continue;
            }
            if let Some(size) = sizes.workgroup_size {
                builder = builder.workgroup_size(size);
            }
            if let Some(size) = sizes.subgroup_size {
                builder = builder.subgroup_size(size);
            }
        }
        builder.specialize(self.values.clone())
    }
}
