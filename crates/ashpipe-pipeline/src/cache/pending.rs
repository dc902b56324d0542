//! Pipelines that are being built on another thread.

use std::sync::{Arc, OnceLock};

use super::Cache;
use super::workers::Priority;
use crate::error::{BuildErrorKind, Result};
use crate::key::Key;
use crate::pipeline::Pipeline;
use crate::request::Request;

/// A handle to a pipeline that is being
/// [built in the background](crate::PipelineBuilder::build_in_background). Clones share the result.
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::{BuildError, PendingPipeline, Pipeline};
///
/// /// Picks the pipeline for this frame, without blocking.
/// fn pick(pending: &PendingPipeline, fallback: &Pipeline) -> Result<Pipeline, BuildError> {
///     pending.poll().unwrap_or_else(|| Ok(fallback.clone()))
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use = "the build goes on without it, but its errors are lost"]
pub struct PendingPipeline(Arc<OnceLock<Result<Pipeline>>>);

impl PendingPipeline {
    pub(crate) fn ready(outcome: Result<Pipeline>) -> Self {
        Self(Arc::new(outcome.into()))
    }

    /// Returns the result of the build, or `None` if it has not ended. It never blocks.
    ///
    /// The result is the one that [`wait`](Self::wait) returns.
    pub fn poll(&self) -> Option<Result<Pipeline>> {
        self.0.get().cloned()
    }

    /// Blocks until the build has ended, and returns the pipeline.
    ///
    /// # Errors
    ///
    /// Fails as [`PipelineBuilder::build`](crate::PipelineBuilder::build) does, and with
    /// [`Abandoned`](BuildErrorKind::Abandoned) if the context was dropped before the build
    /// started, or the build panicked.
    pub fn wait(&self) -> Result<Pipeline> {
        self.0.wait().clone()
    }
}

/// Ends a pending build however its job ends: run, panicked, or dropped unrun.
struct Promise {
    cache: Arc<Cache>,
    /// Under which it is among the pending, if it is.
    key: Option<Box<[u8]>>,
    pending: PendingPipeline,
    outcome: Option<Result<Pipeline>>,
}

impl Drop for Promise {
    fn drop(&mut self) {
        if let Some(key) = &self.key {
            self.cache.pending.lock().remove(key);
        }
        // Moved out, so that a trim just after the wait finds no handle of ours.
        let outcome = self.outcome.take();
        self.pending.0.get_or_init(|| outcome.unwrap_or(Err(BuildErrorKind::Abandoned.into())));
    }
}

impl Cache {
    pub(crate) fn build_in_background(self: &Arc<Self>, request: &Request) -> PendingPipeline {
        let mut key = Key::new();
        request.write_key(&mut key);
        // A request that cannot be compared shares no build with another.
        let is_shared = request.is_identified();
        if is_shared && let Some(pipeline) = self.remembered(&key) {
            return PendingPipeline::ready(Ok(pipeline));
        }

        let pending = PendingPipeline(Arc::default());
        let mut shared_key = None;
        if is_shared {
            let mut all = self.pending.lock();
            if let Some(known) = all.get(key.bytes()) {
                return known.clone();
            }
            all.insert(key.bytes().into(), pending.clone());
            shared_key = Some(key.bytes().into());
        }

        let mut promise = Promise {
            cache: self.clone(),
            key: shared_key,
            pending: pending.clone(),
            outcome: None,
        };
        match request.to_static(|code| self.load(code)) {
            Ok(request) => self.workers.spawn(Priority::Requested, move || {
                // The job must own the whole promise, and not just the fields that it names.
                let mut promise = promise;
                promise.outcome = Some(promise.cache.build(&request));
            }),
            Err(error) => promise.outcome = Some(Err(request.blame(error))),
        }
        pending
    }
}
