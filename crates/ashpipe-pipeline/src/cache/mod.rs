//! The one place that takes a request to a pipeline, and that remembers each step on the way.
//!
//! A request is looked up as it was made. Failing that it is planned, with the help of any earlier
//! plan of the same shape. The plan makes the key of the pipeline itself, which is compiled only if
//! that is new too.

#[cfg(feature = "persist")]
mod observers;
mod once_map;
mod pending;
mod resolve;
mod statistics;
mod trim;
mod warned;
mod workers;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};

#[cfg(feature = "persist")]
pub(crate) use self::observers::Observer;
use self::once_map::OnceMap;
pub use self::pending::PendingPipeline;
use self::statistics::Counters;
pub use self::statistics::Statistics;
use self::workers::Workers;
use crate::backend::{Driver, Program, RawPipeline, RawShaders, ShaderModule};
use crate::error::Result;
use crate::key::Key;
use crate::pipeline::Pipeline;
use crate::request::{Code, Request};
use crate::shader::{Shader, Source};

type ByKey<V> = HashMap<Box<[u8]>, V>;

/// What a context shares with its background threads.
pub(crate) struct Cache {
    pub(crate) driver: Driver,
    pub(crate) workers: Arc<Workers>,
    frame: AtomicU64,
    counters: Counters,
    warned: warned::Warned,
    #[cfg(feature = "persist")]
    observers: observers::Observers,
    /// By the request as it was made.
    requests: RwLock<ByKey<Pipeline>>,
    /// Requests that are being built in the background.
    pending: Mutex<ByKey<PendingPipeline>>,
    /// What was given as bytes or words, by the hash of those.
    shaders: RwLock<HashMap<u128, Shader>>,
    /// By the key of their shape.
    programs: RwLock<ByKey<Arc<Program>>>,
    /// These four are keyed by what the driver would see.
    modules: OnceMap<Arc<ShaderModule>>,
    libraries: OnceMap<Arc<RawPipeline>>,
    objects: OnceMap<Arc<RawShaders>>,
    pipelines: OnceMap<Pipeline>,
}

impl Cache {
    pub(crate) fn new(driver: Driver, background_threads: usize) -> Self {
        Self {
            driver,
            workers: Workers::new(background_threads),
            frame: AtomicU64::new(0),
            counters: Counters::default(),
            warned: Default::default(),
            #[cfg(feature = "persist")]
            observers: Default::default(),
            requests: RwLock::default(),
            pending: Mutex::default(),
            shaders: RwLock::default(),
            programs: RwLock::default(),
            modules: OnceMap::default(),
            libraries: OnceMap::default(),
            objects: OnceMap::default(),
            pipelines: OnceMap::default(),
        }
    }

    pub(crate) fn build(self: &Arc<Self>, request: &Request) -> Result<Pipeline> {
        let mut key = Key::new();
        request.write_key(&mut key);
        if let Some(pipeline) = self.remembered(&key) {
            return Ok(pipeline);
        }
        self.resolve(request, &key).map_err(|error| request.blame(error))
    }

    #[inline]
    fn remembered(&self, key: &Key) -> Option<Pipeline> {
        let pipeline = self.requests.read().get(key.bytes())?.asked_for(self.frame.load(Relaxed));
        self.counters.hits.fetch_add(1, Relaxed);
        Some(pipeline)
    }

    /// Reflects bytes or words only the first time that they are seen.
    pub(crate) fn load(&self, code: &Code) -> Result<Shader> {
        let bytes = match code.source() {
            Source::Loaded(shader) => return Ok(shader.clone()),
            Source::Bytes(bytes) => bytes,
        };
        let hash = code.hash();
        if let Some(known) = self.shaders.read().get(&hash) {
            return Ok(known.clone());
        }
        // Outside the lock. Should another thread be first, its shader is the one that stays.
        let shader = Shader::load(bytes, hash, None)?;
        Ok(self.shaders.write().entry(hash).or_insert(shader).clone())
    }
}
