//! The way of a request that has not been seen before.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Cache;
use super::workers::Priority;
use crate::backend::{self, GroupHandles, Libraries, Library, Program, ShaderModule};
use crate::error::Result;
use crate::key::Key;
use crate::pipeline::{Compiled, Pipeline};
use crate::plan::{Draft, Plan, Shape, Stages, Words};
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
        let mut key = Key::of(&*program.key);
        plan.write_variant(&mut key);

        let mut is_new = false;
        let make = || {
            is_new = true;
            self.compile(request, program, plan)
        };
        let is_cached = request.foreign().is_identified();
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
        let known = self.programs.read().get(key.bytes()).cloned();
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
        plan: Plan,
    ) -> Result<Pipeline> {
        let driver = &self.driver;
        let name = if driver.device.has_names() { request.subject() } else { None };
        let frame = self.frame.load(Relaxed);

        if request.fast_links
            && let Some(graphics) = plan.fast_linkable()
        {
            let mut libraries = Libraries::new();
            for library in Library::all(&program, &plan, graphics) {
                let make = || library.compile(driver).map(Arc::new);
                libraries.push(self.libraries.get_or_make(&library.key(), make)?);
            }
            let raw = backend::link(driver, &program, &libraries, false)?.named(name.as_deref());
            self.counters.fast_links.fetch_add(1, Relaxed);
            let quick = Pipeline::new(Compiled::FastLinked(raw, libraries), program, plan, frame);
            self.optimize_later(quick.clone(), name);
            return Ok(quick);
        }

        let raw = backend::compile_whole(driver, &program, &plan, request.foreign())?;
        let raw = raw.named(name.as_deref());
        let handles = GroupHandles::query(driver, &raw, &program.shape.linkage.groups)?;
        Ok(Pipeline::new(Compiled::Whole(raw, handles), program, plan, frame))
    }

    fn optimize_later(self: &Arc<Self>, quick: Pipeline, name: Option<String>) {
        let cache = self.clone();
        self.workers.spawn(Priority::Optimization, move || {
            // Should this fail, the fast-linked pipeline goes on serving.
            if let Ok(raw) = backend::link(&cache.driver, quick.program(), quick.libraries(), true)
            {
                quick.set_optimized(raw.named(name.as_deref()));
            }
        });
    }
}
