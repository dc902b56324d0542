//! Logging each warning once, however many variants of a pipeline have it.

use ashpipe_reflect::text::Printable;
use foldhash::HashSet;
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_128;

use crate::key::Key;
use crate::plan::Plan;
use crate::request::Request;

/// The hash of each warning that was logged, with its shaders. Trimming leaves these, or a pipeline
/// that comes and goes would warn each time.
#[derive(Default)]
pub(super) struct Warned(Mutex<HashSet<u128>>);

impl Warned {
    pub(super) fn log_new(&self, request: &Request, plan: &Plan) {
        for warning in &plan.warnings {
            let mut key = Key::of(warning.message());
            for stage in plan.stages.iter() {
                key.add(stage.shader.hash());
            }
            let is_new = self.0.lock().insert(xxh3_128(key.bytes()));
            if !is_new {
                continue;
            }
            match request.subject() {
                Some(subject) => {
                    log::warn!(target: "ashpipe", "{}: {warning}", Printable(&subject))
                }
                None => log::warn!(target: "ashpipe", "{warning}"),
            }
        }
    }
}
