//! The way of a request that has not been seen before.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Cache;
use super::once_map::OnceMap;
use super::workers::Priority;
use crate::backend::{
    self, Batch, GroupHandles, Libraries, Library, Objects, Program, RayLinker, ShaderModule,
};
use crate::error::Result;
use crate::key::Key;
use crate::pipeline::{Compiled, Pipeline};
use crate::plan::{Draft, Form, Plan, Shape, Stages, Words};
use crate::request::Request;

impl Cache {
    /// It is kept out of line, so that a hit stays short.
    #[inline(never)]
    pub(super) fn resolve(
        self: &Arc<Self>,
        request: &Request,
        request_key: &Key,
    ) -> Result<Pipeline> {
        let (program, plan) = self.plan(request)?;
        self.warned.log_new(request, &plan);
        let mut key = Key::of(&*program.key);
        plan.write_variant(&mut key);

        let mut is_new = false;
        let make = || {
            is_new = true;
            self.compile(request, program, plan)
        };
        let is_cached = request.is_identified();
        let pipeline = if is_cached { self.pipelines.get_or_make(&key, make)? } else { make()? };
        let counter = if is_new { &self.counters.misses } else { &self.counters.hits };
        counter.fetch_add(1, Relaxed);

        let best = pipeline.asked_for(self.frame.load(Relaxed));
        // A fast link is what its own request gets, however soon the optimized one follows.
        let answer = if is_new { pipeline.clone() } else { best };
        if is_cached {
            self.requests.write().insert(request_key.bytes().into(), pipeline);
        }
        #[cfg(feature = "persist")]
        self.tell_observers(request, request_key);
        Ok(answer)
    }

    /// Plans the request, and only then makes any objects that its shape still lacks.
    fn plan(&self, request: &Request) -> Result<(Arc<Program>, Plan)> {
        self.driver.check_owns(request)?;
        let stages = Stages::new(request, |code| self.load(code))?;
        let key = Shape::key(request, &stages);
        let mut known = self.programs.read().get(key.bytes()).cloned();
        // The key cannot tell such chains apart, and linking checks what they hold.
        if !request.is_identified() {
            known = None;
        }
        let known_shape = known.as_ref().map(|program| program.shape.clone());
        let profile = &self.driver.profile;
        let plan = Draft::new(request, stages, known_shape, Some(profile))?.fit(profile)?;
        if let Some(program) = known {
            return Ok((program, plan));
        }

        // Threads that race here make equal programs of the same objects, and one of them stays.
        let program = Program::new(&self.driver, request, &plan, |words| self.module(words))?;
        let mut programs = self.programs.write();
        let program = programs.entry(key.bytes().into()).or_insert(Arc::new(program));
        Ok((program.clone(), plan))
    }

    fn module(&self, words: &Words) -> Result<Arc<ShaderModule>> {
        self.modules
            .get_or_make(&Key::of(words), || Ok(Arc::new(ShaderModule::new(&self.driver, words)?)))
    }

    fn compile(
        self: &Arc<Self>,
        request: &Request,
        program: Arc<Program>,
        mut plan: Plan,
    ) -> Result<Pipeline> {
        let driver = &self.driver;
        plan.name = request.name.as_deref().map(str::to_owned);
        let name = if driver.device.has_names() { request.subject() } else { None };
        let compiled = match plan.ending.form {
            Form::ShaderObjects(linking) => {
                let mut batches = Vec::new();
                for batch in Batch::all(&program, &plan, linking) {
                    let make = || batch.create(driver, name.as_deref());
                    batches.push(shared(&self.objects, request, &batch.key(), make)?);
                }
                Compiled::Objects(Box::new(Objects::new(driver, &plan, batches)))
            }
            Form::RayLibraries { payload } => {
                let linker = RayLinker { driver, program: &program, plan: &plan, payload };
                let mut libraries = Libraries::new();
                for group in linker.libraries() {
                    let make = || linker.compile(group);
                    libraries.push(shared(&self.libraries, request, &linker.key(group), make)?);
                }
                let (raw, handles) = linker.link(&libraries)?;
                self.counters.fast_links.fetch_add(1, Relaxed);
                Compiled::FromGroups(raw.named(name.as_deref()), libraries, handles)
            }
            Form::Pipeline => self.compile_pipeline(request, &program, &plan, name.as_deref())?,
        };

        let pipeline = Pipeline::new(compiled, program, plan, self.frame.load(Relaxed));
        if pipeline.is_fast_linked() {
            self.optimize_later(pipeline.clone(), name);
        }
        Ok(pipeline)
    }

    fn compile_pipeline(
        &self,
        request: &Request,
        program: &Program,
        plan: &Plan,
        name: Option<&str>,
    ) -> Result<Compiled> {
        let driver = &self.driver;
        if request.fast_links
            && let Some(graphics) = plan.fast_linkable()
        {
            let mut libraries = Libraries::new();
            for library in Library::all(program, plan, graphics) {
                let make = || library.compile(driver);
                libraries.push(shared(&self.libraries, request, &library.key(), make)?);
            }
            let raw = backend::link(driver, program, plan, &libraries, false)?.named(name);
            self.counters.fast_links.fetch_add(1, Relaxed);
            return Ok(Compiled::FastLinked(raw, libraries));
        }

        let raw = backend::compile_whole(driver, program, plan, request.foreign())?.named(name);
        let handles = GroupHandles::query(driver, &raw, &program.shape.linkage.groups)?;
        Ok(Compiled::Whole(raw, handles))
    }

    fn optimize_later(self: &Arc<Self>, quick: Pipeline, name: Option<String>) {
        let cache = self.clone();
        self.workers.spawn(Priority::Optimization, move || {
            // Should this fail, the fast-linked pipeline goes on serving.
            if let Ok(raw) =
                backend::link(&cache.driver, quick.program(), quick.plan(), quick.libraries(), true)
            {
                quick.set_optimized(raw.named(name.as_deref()));
            }
        });
    }
}

/// Finds or makes a part of a pipeline. If `key` cannot stand for the request's chains, it is made
/// for this request alone.
fn shared<T>(
    map: &OnceMap<Arc<T>>,
    request: &Request,
    key: &Key,
    make: impl FnOnce() -> Result<T>,
) -> Result<Arc<T>> {
    let make = || make().map(Arc::new);
    if request.is_identified() { map.get_or_make(key, make) } else { make() }
}
