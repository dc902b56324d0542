//! Pipelines that follow their shaders' files.

mod follower;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

use parking_lot::Mutex;

use self::follower::{Follower, Signal};
use crate::builder::PipelineBuilder;
use crate::error::{BuildError, BuildErrorKind, Result};
use crate::pipeline::Pipeline;
use crate::request::Request;
use crate::shader::Source;

/// What became of a change to a [`LivePipeline`]'s files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Reload {
    /// There is a new pipeline.
    #[non_exhaustive]
    Rebuilt {
        /// Whether its layout is another, so that kept descriptor sets may need making anew.
        layout_changed: bool,
    },
    /// The files do not make a pipeline, and the old one stays.
    Failed(BuildError),
}

/// A pipeline that is rebuilt in the background when its `.spv` files change; see
/// [`PipelineBuilder::watch`].
///
/// Replaced pipelines stay in the context's cache until it is trimmed.
#[derive(Debug)]
pub struct LivePipeline {
    current: Pipeline,
    latest: Arc<Mutex<Option<Result<Pipeline>>>>,
    signals: Sender<Signal>,
    thread: Option<JoinHandle<()>>,
}

impl LivePipeline {
    /// The pipeline as of the last [`update`](Self::update).
    pub fn pipeline(&self) -> &Pipeline {
        &self.current
    }

    /// Takes up the outcome of the latest rebuild, if one has ended since the last call. It never
    /// blocks, so call it every frame.
    pub fn update(&mut self) -> Option<Reload> {
        let new = match self.latest.lock().take()? {
            Ok(new) => new,
            Err(error) => return Some(Reload::Failed(error)),
        };
        let layout_changed = new.layout() != self.current.layout();
        self.current = new;
        Some(Reload::Rebuilt { layout_changed })
    }
}

impl Drop for LivePipeline {
    fn drop(&mut self) {
        // Either fails only if the thread has ended already.
        let _ = self.signals.send(Signal::Stop);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

impl PipelineBuilder<'_> {
    /// Builds the pipeline, and rebuilds it whenever the file of one of its shaders changes. Only a
    /// shader from [`Shader::from_file`](crate::Shader::from_file) has one.
    pub fn watch(&self) -> Result<LivePipeline> {
        let context = self.context()?.clone();
        let request = self.request.to_static(|code| context.cache().load(code))?;
        let files = files_of(&request)?;
        if files.iter().all(Option::is_none) {
            return Err(BuildErrorKind::state(
                "there is nothing to watch: no shader came from `Shader::from_file`",
            )
            .into());
        }
        let current = context.cache().build(&request)?;

        let (signals, received) = mpsc::channel();
        let sender = signals.clone();
        let changed = move || {
            let _ = sender.send(Signal::Changed);
        };
        let watched = files.iter().flatten().cloned().collect();
        let watch = context.watcher().watch(watched, changed).map_err(std::io::Error::other)?;
        let latest = Arc::default();
        let follower = Follower::new(context, request, files, watch, Arc::clone(&latest));
        let thread = std::thread::Builder::new()
            .name("ashpipe reload".into())
            .spawn(move || follower.follow(&received))?;
        Ok(LivePipeline { current, latest, signals, thread: Some(thread) })
    }
}

/// The file of each module that has one. They are absolute, as the working directory may change.
fn files_of(request: &Request) -> std::io::Result<Vec<Option<PathBuf>>> {
    let mut files = Vec::new();
    for module in request.modules.iter() {
        if let Source::Loaded(shader) = module.code.source()
            && let Some(path) = shader.path()
        {
            files.push(Some(std::path::absolute(path)?));
        } else {
            files.push(None);
        }
    }
    Ok(files)
}
