//! Pipelines that follow their shaders' files.

mod command;
mod compiler;
mod depfile;
mod failure;
mod follower;
mod function;
mod input;
mod source;
mod stamp;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

pub use self::compiler::Compiler;
use self::follower::{Follower, Shared, Signal};
pub use self::function::CompileJob;
use self::input::Input;
use crate::builder::PipelineBuilder;
use crate::error::{BuildError, BuildErrorKind, Result};
use crate::pipeline::Pipeline;

/// The outcome of a change to a [`LivePipeline`]'s files, as [`LivePipeline::update`] returns it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Reload {
    /// The pipeline was rebuilt, and [`LivePipeline::pipeline`] returns the new one.
    #[non_exhaustive]
    Rebuilt {
        /// Whether its layout differs from the old pipeline's. If so, descriptor sets that were
        /// made for the old one may have to be made again.
        layout_changed: bool,
    },
    /// A file could not be read or compiled, or the shaders do not make a pipeline. The old
    /// pipeline stays in use, and the files are still followed.
    Failed(BuildError),
}

/// A pipeline that is rebuilt in the background when its shaders' files change.
///
/// [`PipelineBuilder::watch`] creates one. Replaced pipelines stay in the context's cache until it
/// is trimmed.
///
/// Dropping it stops the watching. That waits for a pipeline that the driver is creating, but not
/// for a [`Compiler`]: a command is killed, and a function is left to end on its own thread.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe_pipeline::{BuildError, Context, PipelineBuilder, Reload, Shader};
/// # fn run(context: &Context) -> Result<(), BuildError> {
/// let shader = Shader::from_file("blur.comp.spv")?;
/// let mut live = PipelineBuilder::from_spirv(context, &shader).watch()?;
/// loop {
///     if let Some(Reload::Failed(error)) = live.update() {
///         eprintln!("keeping the old pipeline: {error}");
///     }
///     let pipeline = live.pipeline();
///     // Record the frame with `pipeline`.
/// }
/// # }
/// ```
#[derive(Debug)]
pub struct LivePipeline {
    current: Pipeline,
    shared: Arc<Shared>,
    signals: Sender<Signal>,
    thread: Option<JoinHandle<()>>,
}

impl LivePipeline {
    /// Returns the pipeline as of the last [`update`](Self::update).
    pub fn pipeline(&self) -> &Pipeline {
        &self.current
    }

    /// Returns the outcome of the latest rebuild, if one has ended since the last call, and
    /// switches to its pipeline if it succeeded. It never blocks, so call it every frame.
    pub fn update(&mut self) -> Option<Reload> {
        let new = match self.shared.latest.lock().take()? {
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
        self.shared.is_dropped.store(true, Ordering::Relaxed);
        // Either fails only if the thread has ended already.
        let _ = self.signals.send(Signal::Stop);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

impl PipelineBuilder<'_> {
    /// Builds the pipeline, and rebuilds it in the background whenever its shaders' files change.
    ///
    /// A shader from [`Shader::from_file`](crate::Shader::from_file) is read again. One from
    /// [`Compiler::compile`] is compiled again, when its source or a file that it included changes.
    /// Other shaders stay as they are. One pipeline may have all three kinds.
    ///
    /// # Errors
    ///
    /// Fails as [`build`](Self::build) does, with [`BuildErrorKind::State`] if no shader has a
    /// file, and with [`BuildErrorKind::Io`] if the file watcher or its thread cannot be started.
    pub fn watch(&self) -> Result<LivePipeline> {
        let context = self.context()?.clone();
        let request = self.request.to_static(|code| context.cache().load(code))?;
        let mut inputs = Vec::new();
        for module in request.modules.iter() {
            inputs.push(Input::of(&module.code)?);
        }
        let files = input::files_of(&inputs);
        if files.is_empty() {
            return Err(BuildErrorKind::state(
                "there is nothing to watch: no shader came from `Shader::from_file` or \
                 `Compiler::compile`",
            )
            .into());
        }
        let current = context.cache().build(&request)?;

        let (signals, received) = mpsc::channel();
        let sender = signals.clone();
        let changed = move || {
            let _ = sender.send(Signal::Changed);
        };
        let watch = context.watcher().watch(files, changed).map_err(std::io::Error::other)?;
        let shared = Arc::default();
        let follower = Follower::new(context, request, inputs, watch, Arc::clone(&shared));
        let thread = std::thread::Builder::new()
            .name("ashpipe reload".into())
            .spawn(move || follower.follow(&received))?;
        Ok(LivePipeline { current, shared, signals, thread: Some(thread) })
    }
}
