//! Building a recording's pipelines again, or checking them against a profile.

use std::borrow::Cow;
use std::sync::Arc;

use super::Recording;
use super::stored::{StoredModule, StoredPipeline};
use super::stored_state::StoredState;
use crate::builder::{Checked, PipelineBuilder, Progress};
use crate::context::Context;
use crate::error::{BuildErrorKind, Result};
use crate::pipeline::Pipeline;
use crate::profile::Profile;
use crate::request::{Code, GivenLayout, GivenSet, ModuleRequest, Request};

impl Recording {
    /// Builds all the recording's pipelines in parallel, so that the application later finds them
    /// in the context's cache.
    ///
    /// It returns a result for each, in order; one that this device cannot build fails alone.
    /// `progress` is called on this thread as each build ends.
    pub fn prewarm(
        &self,
        context: &impl AsRef<Context>,
        mut progress: impl FnMut(Progress),
    ) -> Vec<Result<Pipeline>> {
        let context = context.as_ref();
        let total = self.len();
        let mut builders = Vec::new();
        let mut failures = Vec::new();
        for (index, stored) in self.pipelines.iter().enumerate() {
            match self.builder_on(stored, context) {
                Ok(builder) => builders.push(builder),
                Err(error) => {
                    failures.push((index, error.about(stored.name.as_deref())));
                    progress(Progress { done: failures.len(), total });
                }
            }
        }

        let built = context.build_all(&builders, |built| {
            progress(Progress { done: failures.len() + built.done, total });
        });
        // Each failure goes back between the builds that it came between.
        let mut built = built.into_iter();
        let mut results = Vec::with_capacity(total);
        for (index, error) in failures {
            results.extend(built.by_ref().take(index - results.len()));
            results.push(Err(error));
        }
        results.extend(built);
        results
    }

    /// [Checks](PipelineBuilder::check) all the recording's pipelines against `profile`, with no
    /// device, and returns a result for each, in order.
    pub fn check(&self, profile: &Profile) -> Vec<Result<Checked>> {
        let mut results = Vec::new();
        for stored in &self.pipelines {
            results.push(match self.request(stored) {
                Ok(request) => PipelineBuilder { context: None, request }.check(profile),
                Err(error) => Err(error.about(stored.name.as_deref())),
            });
        }
        results
    }

    /// The application gave layouts that were made, and only the same objects give the same key.
    fn builder_on<'a>(
        &self,
        stored: &'a StoredPipeline,
        context: &'a Context,
    ) -> Result<PipelineBuilder<'a>> {
        let mut request = self.request(stored)?;
        if let Some(handles) = &mut request.handles {
            for (_, set) in &mut handles.sets {
                *set = GivenSet::Made(context.set_layout(set.description())?);
            }
        }
        if let Some(layout) = &mut request.layout {
            *layout = GivenLayout::Made(Cow::Owned(context.pipeline_layout(layout.description())?));
        }
        Ok(PipelineBuilder { context: Some(context), request })
    }

    fn request<'a>(&self, stored: &'a StoredPipeline) -> Result<Request<'a>> {
        let Some((first, others)) = stored.modules.split_first() else {
            return Err(BuildErrorKind::state("it has no shader").into());
        };
        let mut request = Request::new(self.module(first));
        for module in others {
            request.modules.push(self.module(module));
        }
        request.name = stored.name.as_deref().map(Cow::Borrowed);
        request.values = stored.values.clone();
        request.state = stored.state.as_ref().map(StoredState::restore);
        request.options = stored.options.as_ref().map(|options| Box::new(options.restore()));
        if let Some(layout) = &stored.layout {
            request.layout = Some(GivenLayout::Described(Arc::new(layout.clone())));
        }
        for (index, set) in &stored.sets {
            let handles = request.handles.get_or_insert_default();
            handles.sets.push((*index, GivenSet::Described(set.clone())));
        }
        Ok(request)
    }

    fn module<'a>(&self, stored: &'a StoredModule) -> ModuleRequest<'a> {
        ModuleRequest {
            code: Code::Owned(self.shaders[stored.shader].clone()),
            entry_point: stored.entry_point.as_deref().map(Cow::Borrowed),
            options: stored.options.as_ref().map(|options| Box::new(options.restore())),
        }
    }
}
