//! Noting what a context builds.

use std::sync::Arc;

use foldhash::HashSet;
use parking_lot::Mutex;

use super::Recording;
use crate::cache::Observer;
use crate::context::Context;
use crate::key::Key;
use crate::request::Request;
use crate::shader::Shader;

#[derive(Debug, Default)]
struct Notes {
    /// A request comes by again after a trim, and whenever another recorder starts.
    seen: HashSet<Box<[u8]>>,
    recording: Recording,
}

/// A guard that notes every pipeline that its context is asked for, until it is dropped.
///
/// [`Context::record`] creates one, and [`Recording`] has an example. It holds no Vulkan object.
#[derive(Debug)]
#[must_use = "recording stops when the recorder is dropped"]
pub struct Recorder(Arc<Mutex<Notes>>);

impl Recorder {
    /// Returns a recording of the pipelines that have been asked for so far, including those that
    /// were since [trimmed](Context::trim).
    pub fn recording(&self) -> Recording {
        self.0.lock().recording.clone()
    }
}

impl Context {
    /// Starts to note the pipelines that this context is asked for, so that the application's next
    /// run can [prewarm](Recording::prewarm) them.
    pub fn record(&self) -> Recorder {
        let notes = Arc::<Mutex<Notes>>::default();
        let observer = Arc::downgrade(&notes);
        self.cache().observe(observer);
        Recorder(notes)
    }
}

impl Observer for Mutex<Notes> {
    fn built(&self, request: &Request, key: &Key, shaders: &[Shader]) {
        let mut notes = self.lock();
        if notes.seen.insert(key.bytes().into()) {
            notes.recording.add(request, shaders);
        }
    }
}
