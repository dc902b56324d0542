//! Pipelines that follow their shaders' files.

mod folders;
mod follower;
mod watcher;

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

use parking_lot::Mutex;

use self::follower::{Follower, Signal};
pub(crate) use self::watcher::SharedWatcher;
use crate::error::Result;
use crate::request::{Code, Request};
use crate::{BuildError, BuildErrorKind, Pipeline, PipelineBuilder, Shader};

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
        let latest = self.latest.lock().take()?;
        Some(latest.map_or_else(Reload::Failed, |new| {
            let old = std::mem::replace(&mut self.current, new);
            Reload::Rebuilt { layout_changed: old.layout() != self.current.layout() }
        }))
    }
}

impl Drop for LivePipeline {
    fn drop(&mut self) {
        // Either fails only if the thread has ended already.
        let _ = self.signals.send(Signal::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl PipelineBuilder<'_> {
    /// Builds the pipeline, and rebuilds it whenever the file of one of its shaders changes. Only a
    /// shader from [`Shader::from_file`] has one.
    pub fn watch(&self) -> Result<LivePipeline> {
        let context = self.context()?.clone();
        let request = self.request.to_owned(|code| context.core().load(code))?;
        let files =
            shaders(&request).map(|shader| shader.path().map(std::path::absolute).transpose());
        let files = files.collect::<std::io::Result<Vec<_>>>()?;
        if files.iter().all(Option::is_none) {
            return Err(BuildErrorKind::state(
                "there is nothing to watch: no shader came from `Shader::from_file`",
            )
            .into());
        }
        let current = context.core().build(&request)?;

        let (signals, received) = mpsc::channel();
        let sender = signals.clone();
        let changed = move || {
            let _ = sender.send(Signal::Changed);
        };
        let watched = files.iter().flatten().cloned().collect();
        let watch =
            context.core().watcher.watch(watched, changed).map_err(std::io::Error::other)?;
        let latest = Arc::default();
        let follower = Follower::new(context, request, files, watch, Arc::clone(&latest));
        let thread = std::thread::Builder::new()
            .name("ashpipe reload".into())
            .spawn(move || follower.follow(&received))?;
        Ok(LivePipeline { current, latest, signals, thread: Some(thread) })
    }
}

fn shaders<'a>(request: &'a Request) -> impl Iterator<Item = &'a Shader> {
    request.modules.iter().filter_map(|module| match &module.code {
        Code::Owned(shader) => Some(shader),
        Code::Borrowed(_) => None,
    })
}
