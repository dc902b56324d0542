//! What an application built, in a form that any device can build again.
//!
//! The payload is CBOR, with fields by name. One that is missing has its default.

use std::borrow::Cow;
use std::path::Path;

use ash::vk::DescriptorSetLayoutCreateFlags as SetFlags;
use ashpipe_layout::{LayoutDescription, SetDescription};
use ashpipe_reflect::Specialization;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::envelope::Format;
use super::{FileError, FileErrorKind};
use crate::error::Result;
use crate::request::{Code, Handles, ModuleOptions, ModuleRequest, Options, Request};
use crate::state::State;
use crate::{BuildErrorKind, Context, Pipeline, PipelineBuilder, Progress, Shader};

const FORMAT: Format = Format { magic: b"ashpipeR", version: 1, name: "an ashpipe recording" };

/// Hit groups may be empty, so the size of a file does not bound how many it asks for.
const MAX_HIT_GROUPS: u32 = 1 << 16;

#[derive(Serialize, Deserialize)]
struct Stored {
    /// Each module once, as little-endian words.
    shaders: Vec<ByteBuf>,
    pipelines: Vec<StoredPipeline>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredPipeline {
    name: Option<String>,
    modules: Vec<StoredModule>,
    values: Specialization,
    state: Option<State>,
    layout: Option<LayoutDescription>,
    sets: Vec<(u32, SetDescription)>,
    options: Option<Box<Options>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredModule {
    /// An index into the shaders.
    shader: usize,
    entry_point: Option<String>,
    options: Option<Box<ModuleOptions>>,
}

impl StoredPipeline {
    /// What no recorder writes, and building therefore does not check for.
    fn defect(&self, shaders: usize) -> Option<&'static str> {
        let options = self.options.as_deref().cloned().unwrap_or_default();
        let hit_groups = self.modules.iter().filter_map(|module| module.options.as_ref());
        let hit_groups = hit_groups.map(|options| options.hit_group);
        let pinned = self.sets.iter().map(|(_, set)| set);
        let mut sets = self.layout.iter().flat_map(LayoutDescription::sets).chain(pinned);
        let has_own_flags = |set: &SetDescription| {
            !(SetFlags::PUSH_DESCRIPTOR_KHR | SetFlags::UPDATE_AFTER_BIND_POOL)
                .contains(set.flags())
        };
        first_that_holds([
            (
                self.modules.iter().any(|module| module.shader >= shaders),
                "refers to a shader that is not there",
            ),
            (!options.flags.is_empty() || sets.clone().any(has_own_flags), "has create flags"),
            (
                !hit_groups.chain([options.hit_groups, MAX_HIT_GROUPS]).is_sorted(),
                "has too many hit groups, or has them out of order",
            ),
            (
                sets.any(|set| !set.bindings().is_sorted_by_key(|binding| binding.binding())),
                "has bindings out of order",
            ),
        ])
    }
}

/// Shaders and descriptions of pipelines, from a [`Recorder`](crate::Recorder) or a file. It
/// belongs to no device. Like the shaders in it, a recording is trusted.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    shaders: Vec<Shader>,
    shader_indices: foldhash::HashMap<u128, usize>,
    pipelines: Vec<StoredPipeline>,
    skipped: Vec<String>,
}

impl Recording {
    /// Reads a file that [`save`](Self::save) wrote, in this or any earlier version.
    pub fn open(path: impl AsRef<Path>) -> std::result::Result<Self, FileError> {
        let path = path.as_ref();
        FORMAT.read(path).and_then(|payload| Self::decode(&payload)).map_err(FileError::at(path))
    }

    fn decode(payload: &[u8]) -> std::result::Result<Self, FileErrorKind> {
        let Stored { shaders, pipelines } = ciborium::from_reader(payload).map_err(corrupted)?;
        let shaders = shaders.iter().map(|bytes| Shader::from_spirv(bytes.as_slice()));
        let shaders = shaders.collect::<Result<Vec<_>>>().map_err(corrupted)?;
        for (index, pipeline) in pipelines.iter().enumerate() {
            if let Some(defect) = pipeline.defect(shaders.len()) {
                return Err(corrupted(format_args!("pipeline {index} {defect}")));
            }
        }
        Ok(Self { shaders, pipelines, ..Self::default() })
    }

    /// Replaces the file at `path`, or the one that it links to, atomically. Anything but a plain
    /// file is an error.
    pub fn save(&self, path: impl AsRef<Path>) -> std::result::Result<(), FileError> {
        let bytes = |shader: &Shader| {
            shader.words().iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>()
        };
        let shaders = self.shaders.iter().map(|shader| ByteBuf::from(bytes(shader))).collect();
        let mut payload = Vec::new();
        ciborium::into_writer(&Stored { shaders, pipelines: self.pipelines.clone() }, &mut payload)
            .map_err(corrupted)
            .and_then(|()| FORMAT.write(path.as_ref(), &payload))
            .map_err(FileError::at(path.as_ref()))
    }

    /// How many pipelines it holds.
    pub fn len(&self) -> usize {
        self.pipelines.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.pipelines.is_empty()
    }

    /// The pipelines that could not be recorded, each with the raw handle or chain that it has.
    /// This list is not saved.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }

    /// Builds every pipeline in parallel, so that the application's own requests are hits. There is
    /// a result for each, in order; one that this device cannot build fails alone.
    pub fn prewarm(
        &self,
        context: &impl AsRef<Context>,
        mut progress: impl FnMut(Progress),
    ) -> Vec<Result<Pipeline>> {
        let context = context.as_ref();
        let (mut builders, mut failures) = (Vec::new(), Vec::new());
        for stored in &self.pipelines {
            let request =
                self.request(stored, context).map_err(|error| error.about(stored.name.as_deref()));
            failures.push(
                request
                    .map(|request| {
                        builders.push(PipelineBuilder { context: Some(context), request })
                    })
                    .err(),
            );
        }
        let (failed, total) = (self.len() - builders.len(), self.len());
        (1..=failed).for_each(|done| progress(Progress { done, total }));
        let advance = |built: Progress| progress(Progress { done: failed + built.done, total });
        let mut built = context.build_all(&builders, advance).into_iter();
        failures
            .into_iter()
            .filter_map(|failure| failure.map(Err).or_else(|| built.next()))
            .collect()
    }

    fn request<'a>(&self, stored: &'a StoredPipeline, context: &Context) -> Result<Request<'a>> {
        let module = |module: &'a StoredModule| ModuleRequest {
            code: Code::Owned(self.shaders[module.shader].clone()),
            entry_point: module.entry_point.as_deref().map(Cow::Borrowed),
            options: module.options.clone(),
        };
        let mut modules = stored.modules.iter().map(module);
        let first = modules.next().ok_or_else(|| BuildErrorKind::state("it has no shader"))?;
        let mut all = Request::new(first).modules;
        modules.for_each(|module| all.push(module));
        let sets = stored.sets.iter().map(|(index, set)| Ok((*index, context.set_layout(set)?)));
        let sets = sets.collect::<Result<Vec<_>>>()?;
        Ok(Request {
            modules: all,
            values: stored.values.clone(),
            state: stored.state.clone(),
            layout: stored
                .layout
                .as_ref()
                .map(|layout| context.pipeline_layout(layout))
                .transpose()?
                .map(Cow::Owned),
            options: stored.options.clone(),
            handles: (!sets.is_empty()).then(|| Box::new(Handles { sets, ..Handles::default() })),
            name: stored.name.as_deref().map(Cow::Borrowed),
            fast_links: false,
        })
    }

    /// Adds a request that was built from `shaders`, one for each of its modules.
    pub(super) fn add(&mut self, request: &Request, shaders: &[Shader]) {
        let name = request.subject();
        if let Some(obstacle) = obstacle(request) {
            let entries = shaders.iter().flat_map(|shader| shader.module().entry_points());
            let entries = || entries.map(|entry| entry.to_string()).collect::<Vec<_>>().join(", ");
            self.skipped.push(format!("{} has {obstacle}", name.unwrap_or_else(entries)));
            return;
        }
        let modules = request.modules.iter().zip(shaders).map(|(module, shader)| StoredModule {
            shader: *self.shader_indices.entry(shader.hash()).or_insert_with(|| {
                self.shaders.push(shader.clone());
                self.shaders.len() - 1
            }),
            entry_point: module.entry_point.as_deref().map(str::to_owned),
            options: module.options.clone(),
        });
        let modules = modules.collect();
        self.pipelines.push(StoredPipeline {
            name,
            modules,
            values: request.values.clone(),
            state: request.state.clone(),
            layout: request.layout.as_ref().map(|layout| layout.description().clone()),
            sets: request
                .pinned_sets()
                .iter()
                .map(|(index, set)| (*index, set.description().clone()))
                .collect(),
            options: request.options.clone(),
        });
    }
}

fn obstacle(request: &Request) -> Option<&'static str> {
    let foreign = request.foreign();
    let options = request.options();
    let is_adopted = request.layout.as_ref().is_some_and(|layout| layout.is_adopted())
        || request.pinned_sets().iter().any(|(_, set)| set.is_adopted());
    first_that_holds([
        (foreign.render_pass.is_some(), "a raw render pass"),
        (foreign.next.is_some(), "a `pNext` chain"),
        (is_adopted, "a raw layout"),
        (!options.flags.is_empty(), "create flags, which are vouched for on one device only"),
        (options.hit_groups > MAX_HIT_GROUPS, "too many hit groups"),
    ])
}

fn first_that_holds<const N: usize>(cases: [(bool, &'static str); N]) -> Option<&'static str> {
    cases.into_iter().find_map(|(holds, text)| holds.then_some(text))
}

fn corrupted(cause: impl std::fmt::Display) -> FileErrorKind {
    FileErrorKind::Corrupted(cause.to_string())
}
