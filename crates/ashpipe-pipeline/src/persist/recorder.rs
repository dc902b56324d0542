//! Noting what a context builds.

use std::sync::{Arc, Weak};

use foldhash::HashSet;
use parking_lot::{Mutex, RwLock};

use crate::cache::Core;
use crate::error::Result;
use crate::key::Key;
use crate::request::Request;
use crate::{Context, Recording};

#[derive(Debug, Default)]
struct Notes {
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
        let notes = Arc::default();
        let mut recorders = self.core().recorders.0.write();
        recorders.retain(|recorder| recorder.strong_count() > 0);
        recorders.push(Arc::downgrade(&notes));
        // Hits are not noted, which would slow them. This makes each pass by once more.
        self.core().forget_requests();
        Recorder(notes)
    }
}

#[derive(Default)]
pub(crate) struct Recorders(RwLock<Vec<Weak<Mutex<Notes>>>>);

impl Recorders {
    /// Notes a request that has been built.
    pub(crate) fn note(&self, core: &Core, request: &Request, key: &Key) {
        for notes in self.0.read().iter().filter_map(Weak::upgrade) {
            let shaders = request.modules.iter().map(|module| core.load(&module.code));
            let mut notes = notes.lock();
            if let Ok(shaders) = shaders.collect::<Result<Vec<_>>>()
                && notes.seen.insert(key.bytes().into())
            {
                notes.recording.add(request, &shaders);
            }
        }
    }
}
