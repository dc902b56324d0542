//! Pipelines that are being built on another thread.

use std::sync::{Arc, OnceLock};

use super::workers::Priority;
use super::{Core, Key};
use crate::error::Result;
use crate::request::Request;
use crate::{BuildErrorKind, Pipeline};

/// A pipeline that may still be building. Clones share the outcome.
#[derive(Clone, Debug)]
#[must_use = "the build goes on without it, but its errors are lost"]
pub struct PendingPipeline(Arc<OnceLock<Result<Pipeline>>>);

impl PendingPipeline {
    pub(crate) fn ready(outcome: Result<Pipeline>) -> Self {
        Self(Arc::new(outcome.into()))
    }

    /// The outcome, if the build has ended. It never blocks.
    pub fn poll(&self) -> Option<Result<Pipeline>> {
        self.0.get().cloned()
    }

    /// Waits for the outcome.
    pub fn wait(&self) -> Result<Pipeline> {
        self.0.wait().clone()
    }
}

/// Ends a pending build however its job ends: run, panicked, or dropped unrun.
struct Promise {
    core: Arc<Core>,
    key: Option<Box<[u8]>>,
    pending: PendingPipeline,
    outcome: Option<Result<Pipeline>>,
}

impl Drop for Promise {
    fn drop(&mut self) {
        if let Some(key) = &self.key {
            self.core.pending.lock().remove(key);
        }
        // Moved out, so that a trim just after the wait finds no handle of ours.
        let outcome = self.outcome.take();
        self.pending.0.get_or_init(|| outcome.unwrap_or(Err(BuildErrorKind::Abandoned.into())));
    }
}

impl Core {
    pub(crate) fn build_in_background(self: &Arc<Self>, request: &Request) -> PendingPipeline {
        let mut key = Key::new();
        request.write_key(&mut key);
        let key = request.foreign().is_identified().then(|| key.bytes());
        if let Some(pipeline) = key.and_then(|key| self.remembered(key)) {
            return PendingPipeline::ready(Ok(pipeline));
        }
        let pending = PendingPipeline(Arc::default());
        if let Some(key) = key {
            let mut all = self.pending.lock();
            if let Some(known) = all.get(key) {
                return known.clone();
            }
            all.insert(key.into(), pending.clone());
        }
        let mut promise = Promise {
            core: self.clone(),
            key: key.map(Box::from),
            pending: pending.clone(),
            outcome: None,
        };
        match request.to_owned(|code| self.load(code)) {
            Ok(request) => self.workers.spawn(Priority::Requested, move || {
                let mut promise = promise;
                promise.outcome = Some(promise.core.build(&request));
            }),
            Err(error) => promise.outcome = Some(Err(error.about(request.subject().as_deref()))),
        }
        pending
    }
}
