//! The thread that rebuilds a live pipeline.
//!
//! The system's events tell of a save at once. They stay silent when a link or a folder further up
//! the path is swapped, and on network drives, so the files are polled as well.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use parking_lot::Mutex;

use super::input::{self, Input, Version};
use crate::context::Context;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::request::{Code, ModuleRequest, Request};
use crate::shader::Shader;
use crate::watch::Watch;

pub(super) enum Signal {
    Changed,
    Stop,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Between two polls.
    Idle,
    /// The files must be left alone for a moment before they are read.
    Settling,
    /// A file is missing or half written, which is an error only if it stays so.
    Patient,
}

impl Phase {
    fn duration(self) -> Duration {
        match self {
            Self::Settling => Duration::from_millis(40),
            Self::Idle | Self::Patient => Duration::from_millis(500),
        }
    }
}

/// What a live pipeline and its thread both hold.
#[derive(Debug, Default)]
pub(super) struct Shared {
    pub(super) latest: Mutex<Option<Result<Pipeline>>>,
    /// Unlike [`Signal::Stop`], this is seen during a compile.
    pub(super) is_dropped: AtomicBool,
}

/// A failure that the caller has been told of.
#[derive(PartialEq)]
struct Reported {
    versions: Vec<Version>,
    message: String,
}

pub(super) struct Follower {
    context: Context,
    /// What was last tried.
    request: Request<'static>,
    /// One for each module.
    inputs: Vec<Input>,
    /// Of the inputs, when they were last read.
    versions: Vec<Version>,
    watch: Watch,
    shared: Arc<Shared>,
    /// Unless the last outcome was a pipeline.
    failure: Option<Reported>,
}

impl Follower {
    pub(super) fn new(
        context: Context,
        request: Request<'static>,
        inputs: Vec<Input>,
        watch: Watch,
        shared: Arc<Shared>,
    ) -> Self {
        Self { context, request, inputs, versions: Vec::new(), watch, shared, failure: None }
    }

    pub(super) fn follow(mut self, signals: &Receiver<Signal>) {
        // A file may have changed since it was loaded.
        let mut phase = Phase::Settling;
        loop {
            phase = match signals.recv_timeout(phase.duration()) {
                Ok(Signal::Changed) => Phase::Settling,
                Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) if phase == Phase::Idle => self.poll(),
                Err(RecvTimeoutError::Timeout) => self.rebuild(phase),
            };
        }
    }

    fn poll(&mut self) -> Phase {
        let mut phase = Phase::Idle;
        for (input, version) in self.inputs.iter().zip(&self.versions) {
            if input.has_changed_since(version) {
                // No event told of this, so a watch may be on a folder that has been replaced.
                self.watch.restart();
                return Phase::Settling;
            }
            if input.wants_another_try() {
                phase = Phase::Settling;
            }
        }
        phase
    }

    /// Rebuilds if the files call for it.
    fn rebuild(&mut self, phase: Phase) -> Phase {
        self.watch.follow_files();
        let Some(shaders) = self.read() else { return Phase::Idle };
        // A source may include other files than it did.
        self.watch.set_files(input::files_of(&self.inputs));
        let outcome = match self.replace_modules(shaders) {
            Err(_) if phase == Phase::Settling => return Phase::Patient,
            Err(error) => Err(error),
            Ok(false) if self.failure.is_none() => return Phase::Idle,
            Ok(_) => self.context.cache().build(&self.request),
        };
        self.report(outcome);
        Phase::Idle
    }

    /// Reads every input, even after one has failed. Returns `None` if the pipeline is dropped.
    fn read(&mut self) -> Option<Vec<Result<Option<Shader>>>> {
        let is_dropped = || self.shared.is_dropped.load(Ordering::Relaxed);
        let mut shaders = Vec::new();
        self.versions.clear();
        for input in &self.inputs {
            let reading = input.read(&is_dropped)?;
            self.versions.push(reading.version);
            shaders.push(reading.shader);
        }
        Some(shaders)
    }

    /// Puts the shaders into the request, and says whether any differs from what it had.
    fn replace_modules(&mut self, shaders: Vec<Result<Option<Shader>>>) -> Result<bool> {
        let mut shaders = shaders.into_iter();
        let mut differs = false;
        self.request.modules = self.request.modules.try_map(|old| {
            let Some(shader) = shaders.next().unwrap_or(Ok(None))? else { return Ok(old.clone()) };
            let code = Code::Owned(shader);
            differs |= code.hash() != old.code.hash();
            Ok(ModuleRequest { code, ..old.clone() })
        })?;
        Ok(differs)
    }

    fn report(&mut self, outcome: Result<Pipeline>) {
        let mut failure = None;
        if let Err(error) = &outcome {
            failure =
                Some(Reported { versions: self.versions.clone(), message: error.to_string() });
            // A source that fails is tried again and again, which is no news.
            if failure == self.failure {
                return;
            }
        }
        self.failure = failure;
        *self.shared.latest.lock() = Some(outcome);
    }
}
