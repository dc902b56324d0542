//! Evicting what has not been asked for lately.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Cache;
use crate::pipeline::Pipeline;

impl Cache {
    pub(crate) fn next_frame(&self) {
        self.frame.fetch_add(1, Relaxed);
    }

    pub(crate) fn trim(&self, frames: u64) {
        let now = self.frame.load(Relaxed);
        let is_recent = |pipeline: &Pipeline| now.saturating_sub(pipeline.last_frame()) < frames;

        self.renew_held_requests(now);
        self.requests.write().retain(|_, pipeline| is_recent(pipeline));
        self.pipelines.retain(|pipeline| {
            if !is_recent(pipeline) && renew_if_held(pipeline, 0, now) {
                return true;
            }
            // Recency comes last: a request that races with this is noted before its handle is
            // dropped.
            is_recent(pipeline)
        });

        // Each of these is held only by what comes before it.
        self.libraries.retain(|library| Arc::strong_count(library) > 1);
        self.objects.retain(|batch| Arc::strong_count(batch) > 1);
        self.programs.write().retain(|_, program| Arc::strong_count(program) > 1);
        self.modules.retain(|module| Arc::strong_count(module) > 1);
        self.shaders.write().retain(|_, shader| shader.is_shared());
        self.driver.layouts.trim();
    }

    fn renew_held_requests(&self, now: u64) {
        // Several requests can lead to one pipeline, and each of them has a handle to it.
        let requests = self.requests.read();
        let mut remembered: Vec<_> = requests.values().collect();
        remembered.sort_unstable_by_key(|pipeline| pipeline.address());
        for same in remembered.chunk_by(PartialEq::eq) {
            renew_if_held(same[0], same.len(), now);
        }
    }
}

/// Counts a pipeline as asked for if anyone but the cache and its `requests` holds it. A holder may
/// record it in this frame, and drop it with the commands in flight.
fn renew_if_held(pipeline: &Pipeline, requests: usize, now: u64) -> bool {
    let is_held = pipeline.has_more_handles_than(1 + requests);
    if is_held {
        pipeline.asked_for(now);
    }
    is_held
}
