//! A context's caches, and the way of a request through them.
//!
//! A request is looked up as it was made. Failing that, its shaders are specialized and it gets a
//! [`Plan`], which all variants of one shape share. The plan, the state and the constants' values
//! make the key of the pipeline itself, which is compiled only if that is new too.

mod once_map;
mod pending;
mod statistics;
mod workers;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ashpipe_layout::LayoutCache;
use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};

use self::once_map::OnceMap;
pub use self::pending::PendingPipeline;
use self::statistics::Counters;
pub use self::statistics::Statistics;
use self::workers::{Priority, Workers};
use crate::backend::{self, Driver, Libraries, RawPipeline, ShaderModule};
use crate::error::Result;
use crate::key::Key;
use crate::plan::{Plan, Stages, Variant};
use crate::request::{Code, Request};
use crate::shader::Source;
use crate::{Pipeline, Shader};

type ByKey<V> = HashMap<Box<[u8]>, V>;

/// What a context shares with its background threads.
pub(crate) struct Core {
    pub(crate) driver: Driver,
    pub(crate) layouts: LayoutCache,
    pub(crate) modules: OnceMap<Arc<ShaderModule>>,
    pub(crate) libraries: OnceMap<Arc<RawPipeline>>,
    pub(crate) counters: Counters,
    pub(crate) workers: Arc<Workers>,
    pub(crate) frame: AtomicU64,
    #[cfg(feature = "persist")]
    pub(crate) recorders: crate::persist::Recorders,
    #[cfg(feature = "reload")]
    pub(crate) watcher: crate::reload::SharedWatcher,
    requests: RwLock<ByKey<Pipeline>>,
    pending: Mutex<ByKey<PendingPipeline>>,
    /// What was given as bytes or words, by the hash of those.
    shaders: RwLock<HashMap<u128, Shader>>,
    plans: RwLock<ByKey<Arc<Plan>>>,
    pipelines: OnceMap<Pipeline>,
}

impl Core {
    pub(crate) fn new(driver: Driver, background_threads: usize) -> Self {
        Self {
            layouts: LayoutCache::new(driver.device.clone()),
            driver,
            modules: OnceMap::default(),
            libraries: OnceMap::default(),
            counters: Counters::default(),
            workers: Workers::new(background_threads),
            frame: AtomicU64::new(0),
            #[cfg(feature = "persist")]
            recorders: Default::default(),
            #[cfg(feature = "reload")]
            watcher: Default::default(),
            requests: RwLock::default(),
            pending: Mutex::default(),
            shaders: RwLock::default(),
            plans: RwLock::default(),
            pipelines: OnceMap::default(),
        }
    }

    pub(crate) fn build(self: &Arc<Self>, request: &Request) -> Result<Pipeline> {
        let mut key = Key::new();
        request.write_key(&mut key);
        match self.remembered(key.bytes()) {
            Some(pipeline) => Ok(pipeline),
            None => self
                .resolve(request, &key)
                .map_err(|error| error.about(request.subject().as_deref())),
        }
    }

    #[inline]
    fn remembered(&self, key: &[u8]) -> Option<Pipeline> {
        let pipeline = self.requests.read().get(key)?.asked_for(self.frame.load(Relaxed));
        self.counters.hits.fetch_add(1, Relaxed);
        Some(pipeline)
    }

    #[inline(never)]
    fn resolve(self: &Arc<Self>, request: &Request, request_key: &Key) -> Result<Pipeline> {
        let stages = Stages::new(request, |code| self.load(code))?;
        let plan = self.plan(request, &stages)?;
        self.driver.check_workgroups(&stages)?;
        let variant =
            Variant { graphics: plan.state(&self.driver, request, &stages)?, plan, stages };

        let mut key = Key::new();
        variant.write_key(&mut key);
        let mut is_new = false;
        let make = || {
            is_new = true;
            self.compile(request, variant)
        };
        let is_cached = request.foreign().is_identified();
        let pipeline = if is_cached { self.pipelines.get_or_make(&key, make) } else { make() }?;
        let counter = if is_new { &self.counters.misses } else { &self.counters.hits };
        counter.fetch_add(1, Relaxed);

        let best = pipeline.asked_for(self.frame.load(Relaxed));
        // A fast link is what its own request gets, however soon the optimized one follows.
        let answer = if is_new { pipeline.clone() } else { best };
        if is_cached {
            self.requests.write().insert(request_key.bytes().into(), pipeline);
        }
        #[cfg(feature = "persist")]
        self.recorders.note(self, request, request_key);
        Ok(answer)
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
        let shader = Shader::load(bytes, hash, None)?;
        Ok(self.shaders.write().entry(hash).or_insert(shader).clone())
    }

    fn plan(&self, request: &Request, stages: &Stages) -> Result<Arc<Plan>> {
        let mut key = Key::new();
        stages.write_shape(&mut key);
        request.write_settings(&mut key);
        key.add(request.points());
        if let Some(known) = self.plans.read().get(key.bytes()) {
            return Ok(known.clone());
        }
        let plan = Arc::new(Plan::new(self, request, stages)?);
        Ok(self.plans.write().entry(key.bytes().into()).or_insert(plan).clone())
    }

    fn compile(self: &Arc<Self>, request: &Request, variant: Variant) -> Result<Pipeline> {
        let name = self.driver.names_objects().then(|| request.subject()).flatten();
        if !(request.fast_links && variant.can_fast_link()) {
            let raw = backend::whole(self, &variant, request.foreign())?;
            self.driver.name(raw.handle(), name.as_deref());
            return Pipeline::new(self, raw, variant, Libraries::new());
        }

        let libraries = backend::libraries(self, &variant)?;
        let raw = backend::link(self, &variant.plan, &libraries, false)?;
        self.driver.name(raw.handle(), name.as_deref());
        self.counters.fast_links.fetch_add(1, Relaxed);
        let quick = Pipeline::new(self, raw, variant, libraries)?;
        let (core, pipeline) = (self.clone(), quick.clone());
        self.workers.spawn(Priority::Optimization, move || {
            // Should this fail, the fast-linked pipeline goes on serving.
            if let Ok(raw) = backend::link(&core, pipeline.plan(), pipeline.libraries(), true) {
                core.driver.name(raw.handle(), name.as_deref());
                pipeline.set_optimized(raw);
            }
        });
        Ok(quick)
    }

    /// Forgets how requests were made, so that each is resolved once more.
    #[cfg(feature = "persist")]
    pub(crate) fn forget_requests(&self) {
        let forgotten = std::mem::take(&mut *self.requests.write());
        drop(forgotten);
    }

    pub(crate) fn trim(&self, frames: u64) {
        let now = self.frame.load(Relaxed);
        let is_recent = |pipeline: &Pipeline| now.saturating_sub(pipeline.last_frame()) < frames;
        // A holder may record its pipeline in this frame, and drop it with the commands in flight.
        let renew_if_held = |pipeline: &Pipeline, requests: usize| {
            let is_held = pipeline.has_more_handles_than(1 + requests);
            if is_held {
                pipeline.asked_for(now);
            }
            is_held
        };
        {
            let requests = self.requests.read();
            let mut remembered: Vec<_> = requests.values().collect();
            remembered.sort_unstable_by_key(|pipeline| pipeline.address());
            for same in remembered.chunk_by(PartialEq::eq) {
                renew_if_held(same[0], same.len());
            }
        }
        self.requests.write().retain(|_, pipeline| is_recent(pipeline));
        // Recency comes last: a request that races with this is noted before its handle is dropped.
        self.pipelines.retain(|pipeline| {
            (!is_recent(pipeline) && renew_if_held(pipeline, 0)) || is_recent(pipeline)
        });
        // Each of these is held only by what comes before it.
        self.libraries.retain(|library| Arc::strong_count(library) > 1);
        self.plans.write().retain(|_, plan| Arc::strong_count(plan) > 1);
        self.modules.retain(|module| Arc::strong_count(module) > 1);
        self.shaders.write().retain(|_, shader| shader.is_shared());
        self.layouts.trim();
    }
}
