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

/// Notes every pipeline that its context is asked for, until it is dropped; see
/// [`Context::record`]. It holds no Vulkan object.
#[derive(Debug)]
#[must_use = "recording stops when the recorder is dropped"]
pub struct Recorder(Arc<Mutex<Notes>>);

impl Recorder {
    /// What has been asked for so far, trimmed pipelines included.
    pub fn recording(&self) -> Recording {
        self.0.lock().recording.clone()
    }
}

impl Context {
    /// Starts to note the pipelines that are asked for, to [prewarm](Recording::prewarm) them at the
    /// next start.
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
