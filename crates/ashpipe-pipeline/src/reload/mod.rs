//! Pipelines that follow their shaders' files.

mod watcher;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;

pub(crate) use self::watcher::SharedWatcher;
use self::watcher::Watch;
use crate::builder::request::{Code, ModuleRequest, Request};
use crate::error::Result;
use crate::{BuildError, BuildErrorKind, Context, Pipeline, PipelineBuilder, Shader};

/// How long files must be left alone before they are read.
const SETTLE_TIME: Duration = Duration::from_millis(40);

/// How long a file may stay missing or half written before that counts as an error.
const PATIENCE: Duration = Duration::from_millis(500);

/// How often to look for a folder that has gone, and so cannot be watched.
const RETRY_TIME: Duration = Duration::from_millis(250);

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

enum Signal {
    Changed,
    Stop,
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
        // A file may have changed since it was loaded.
        let _ = signals.send(Signal::Changed);
        let latest = Arc::default();
        let follower = Follower {
            context,
            request,
            files,
            watch,
            latest: Arc::clone(&latest),
            has_failed: false,
        };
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

struct Follower {
    context: Context,
    /// What was last tried.
    request: Request<'static>,
    /// One for each module.
    files: Vec<Option<PathBuf>>,
    watch: Watch,
    latest: Arc<Mutex<Option<Result<Pipeline>>>>,
    has_failed: bool,
}

impl Follower {
    fn follow(mut self, signals: &Receiver<Signal>) {
        let mut wait = Duration::MAX;
        loop {
            wait = match signals.recv_timeout(wait) {
                Ok(Signal::Changed) => SETTLE_TIME,
                Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => self.look(wait),
            };
        }
    }

    /// Rebuilds if the files call for it, and returns how long to wait before looking again.
    fn look(&mut self, waited: Duration) -> Duration {
        // A folder that was replaced, or a link that leads elsewhere now, needs a new watch.
        let watched = self.watch.renew();
        match self.read() {
            Err(_) if waited == SETTLE_TIME => return PATIENCE,
            Err(_) if waited == RETRY_TIME && self.has_failed => {}
            Ok(false) if !self.has_failed => {}
            read => {
                let outcome = read.and_then(|_| self.context.core().build(&self.request));
                self.has_failed = outcome.is_err();
                *self.latest.lock() = Some(outcome);
            }
        }
        if watched.is_ok() { Duration::MAX } else { RETRY_TIME }
    }

    /// Loads the files into the request, and says whether any differs from what it had.
    fn read(&mut self) -> Result<bool> {
        let (mut files, mut differs) = (self.files.iter(), false);
        self.request.modules = self.request.modules.try_map(|old| {
            let Some(Some(file)) = files.next() else { return Ok(old.clone()) };
            let code = Code::Owned(Shader::from_file(file)?);
            differs |= code.hash() != old.code.hash();
            Result::Ok(ModuleRequest { code, ..old.clone() })
        })?;
        Ok(differs)
    }
}
