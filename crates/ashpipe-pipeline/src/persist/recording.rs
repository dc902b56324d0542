//! What an application built, in a form that any device can build again.

use std::path::Path;

use ash::vk::DescriptorSetLayoutCreateFlags as SetFlags;
use ashpipe_layout::SetDescription;
use foldhash::HashMap;
use serde_bytes::ByteBuf;

use super::envelope::Format;
use super::stored::{
    StoredModule, StoredModuleOptions, StoredOptions, StoredPipeline, StoredRecording,
};
use super::stored_state::StoredState;
use super::{FileError, FileErrorKind};
use crate::request::Request;
use crate::shader::Shader;

const FORMAT: Format = Format { magic: b"ashpipeR", version: 2, name: "an ashpipe recording" };

/// Hit groups may be empty, so the size of a file does not bound how many it asks for.
const MAX_HIT_GROUPS: u32 = 1 << 16;

/// The shaders and descriptions of a list of pipelines, from a [`Recorder`](crate::Recorder) or a
/// file.
///
/// It belongs to no device, so any device can build its pipelines ahead of their use. Like the
/// shaders in it, a recording is trusted.
///
/// # Examples
///
/// ```no_run
/// use ashpipe_pipeline::Recording;
///
/// # fn f(context: &ashpipe_pipeline::Context) -> Result<(), ashpipe_pipeline::FileError> {
/// let recorder = context.record();
/// if let Ok(last_run) = Recording::open("pipelines.recording") {
///     last_run.prewarm(context, |progress| println!("{} of {}", progress.done, progress.total));
/// }
/// // Run the application here.
/// recorder.recording().save("pipelines.recording")?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub(super) shaders: Vec<Shader>,
    /// By hash. Only a recorder, which adds to it, needs them.
    shader_indices: HashMap<u128, usize>,
    pub(super) pipelines: Vec<StoredPipeline>,
    skipped: Vec<String>,
}

impl Recording {
    /// Reads a recording that [`save`](Self::save) wrote, in this or any earlier version of
    /// ashpipe.
    ///
    /// # Errors
    ///
    /// - [`Io`](FileErrorKind::Io) if the file cannot be read.
    /// - [`Foreign`](FileErrorKind::Foreign) if it is not a recording.
    /// - [`Newer`](FileErrorKind::Newer) if it has a later format version.
    /// - [`WrongLength`](FileErrorKind::WrongLength) or [`Corrupted`](FileErrorKind::Corrupted) if
    ///   it is damaged.
    /// - [`TooLarge`](FileErrorKind::TooLarge) if its contents exceed 4 GiB.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        let payload = FORMAT.read(path).map_err(FileError::at(path))?;
        Self::decode(&payload).map_err(FileError::at(path))
    }

    fn decode(payload: &[u8]) -> Result<Self, FileErrorKind> {
        let stored: StoredRecording = ciborium::from_reader(payload).map_err(corrupted)?;
        let mut shaders = Vec::new();
        for bytes in &stored.shaders {
            shaders.push(Shader::from_spirv(bytes.as_slice()).map_err(corrupted)?);
        }
        for (index, pipeline) in stored.pipelines.iter().enumerate() {
            if let Some(defect) = defect(pipeline, shaders.len()) {
                return Err(corrupted(format_args!("pipeline {index} {defect}")));
            }
        }
        Ok(Self { shaders, pipelines: stored.pipelines, ..Self::default() })
    }

    /// Writes the recording to `path`, atomically replacing the file there or the one that it links
    /// to. Missing folders are created.
    ///
    /// # Errors
    ///
    /// - [`Io`](FileErrorKind::Io) if `path` leads to anything but a plain file, or writing fails.
    /// - [`TooLarge`](FileErrorKind::TooLarge) if the contents exceed 4 GiB.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        let path = path.as_ref();
        let payload = self.encode().map_err(FileError::at(path))?;
        FORMAT.write(path, &payload).map_err(FileError::at(path))
    }

    fn encode(&self) -> Result<Vec<u8>, FileErrorKind> {
        let mut shaders = Vec::new();
        for shader in &self.shaders {
            let bytes: Vec<_> = shader.words().iter().flat_map(|word| word.to_le_bytes()).collect();
            shaders.push(ByteBuf::from(bytes));
        }
        let stored = StoredRecording { shaders, pipelines: self.pipelines.clone() };
        let mut payload = Vec::new();
        ciborium::into_writer(&stored, &mut payload).map_err(corrupted)?;
        Ok(payload)
    }

    /// Returns the number of pipelines in the recording.
    pub fn len(&self) -> usize {
        self.pipelines.len()
    }

    /// Returns whether the recording has no pipelines.
    pub fn is_empty(&self) -> bool {
        self.pipelines.is_empty()
    }

    /// Returns each pipeline's [name](crate::PipelineBuilder::name), or else its shaders' files, or
    /// `None` if it had neither.
    pub fn names(&self) -> impl ExactSizeIterator<Item = Option<&str>> + Clone {
        self.pipelines.iter().map(|pipeline| pipeline.name.as_deref())
    }

    /// Returns a line of text for each pipeline that could not be recorded, with the reason, such
    /// as a raw handle, a `pNext` chain or unchecked flags. This list is not saved.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }

    /// Adds a request that was built from `shaders`, one for each of its modules.
    pub(super) fn add(&mut self, request: &Request, shaders: &[Shader]) {
        let name = request.subject();
        if let Some(obstacle) = obstacle(request) {
            let name = name.unwrap_or_else(|| entry_point_list(shaders));
            self.skipped.push(format!("{name} has {obstacle}"));
            return;
        }

        let mut modules = Vec::new();
        for (module, shader) in request.modules.iter().zip(shaders) {
            let options = module.options.as_deref().map(StoredModuleOptions::new);
            modules.push(StoredModule {
                shader: self.index_of(shader),
                entry_point: module.entry_point.as_deref().map(str::to_owned),
                options: options.map(Box::new),
            });
        }
        let mut sets = Vec::new();
        for (index, set) in request.given_sets() {
            sets.push((*index, set.description().clone()));
        }
        self.pipelines.push(StoredPipeline {
            name,
            modules,
            values: request.values.clone(),
            state: request.state.as_ref().map(StoredState::new),
            layout: request.layout.as_ref().map(|layout| layout.description().clone()),
            sets,
            options: request.options.as_deref().map(StoredOptions::new),
        });
    }

    /// Adds the shader, if it is new.
    fn index_of(&mut self, shader: &Shader) -> usize {
        let index = *self.shader_indices.entry(shader.hash()).or_insert(self.shaders.len());
        if index == self.shaders.len() {
            self.shaders.push(shader.clone());
        }
        index
    }
}

/// What keeps a request from being built again in another process.
fn obstacle(request: &Request) -> Option<&'static str> {
    let foreign = request.foreign();
    let options = request.options();
    if foreign.render_pass.is_some() {
        Some("a raw render pass")
    } else if request.has_chains() {
        Some("a `pNext` chain")
    } else if request.has_adopted_layout() {
        Some("a raw layout")
    } else if !options.flags.is_empty() {
        Some("create flags, which are vouched for on one device only")
    } else if options.hit_groups > MAX_HIT_GROUPS {
        Some("too many hit groups")
    } else {
        None
    }
}

fn entry_point_list(shaders: &[Shader]) -> String {
    let mut entries = Vec::new();
    for shader in shaders {
        entries.extend(shader.module().entry_points().map(|entry| entry.to_string()));
    }
    entries.join(", ")
}

/// What no recorder writes, and building therefore does not check for.
fn defect(pipeline: &StoredPipeline, shaders: usize) -> Option<&'static str> {
    if pipeline.modules.iter().any(|module| module.shader >= shaders) {
        return Some("refers to a shader that is not there");
    }

    let options = pipeline.options.clone().unwrap_or_default();
    let mut sets: Vec<&SetDescription> = pipeline.sets.iter().map(|(_, set)| set).collect();
    if let Some(layout) = &pipeline.layout {
        sets.extend(layout.sets());
    }
    let own_flags = SetFlags::PUSH_DESCRIPTOR_KHR
        | SetFlags::UPDATE_AFTER_BIND_POOL
        | SetFlags::DESCRIPTOR_BUFFER_EXT;
    if options.flags != 0 || sets.iter().any(|set| !own_flags.contains(set.flags())) {
        return Some("has create flags");
    }

    // A builder's count of hit groups only ever grows.
    let mut counts = Vec::new();
    for module in &pipeline.modules {
        if let Some(options) = &module.options {
            counts.push(options.hit_group);
        }
    }
    counts.extend([options.hit_groups, MAX_HIT_GROUPS]);
    if !counts.is_sorted() {
        return Some("has too many hit groups, or has them out of order");
    }

    if sets.iter().any(|set| !set.bindings().is_sorted_by_key(|binding| binding.binding())) {
        return Some("has bindings out of order");
    }
    None
}

fn corrupted(cause: impl std::fmt::Display) -> FileErrorKind {
    FileErrorKind::Corrupted(cause.to_string())
}
