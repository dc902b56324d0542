//! What a context does with several builders at once.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

use ashpipe_layout::{LayoutDescription, Overrides, PipelineLayout};

use super::PipelineBuilder;
use crate::context::Context;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::plan::{Stages, free_offset, wanted_model};

/// The progress of a batch of builds, such as [`Context::build_all`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The number of builds that have ended, failed ones included.
    pub done: usize,
    /// The number of builds in the batch.
    pub total: usize,
}

impl Context {
    /// Builds many pipelines on this context in parallel, and returns a result for each, in order.
    ///
    /// `progress` is called on this thread as each build ends. A builder's own context is ignored.
    /// Each build can fail as [`PipelineBuilder::build`] does, without stopping the others.
    pub fn build_all(
        &self,
        builders: &[PipelineBuilder<'_>],
        mut progress: impl FnMut(Progress),
    ) -> Vec<Result<Pipeline>> {
        let total = builders.len();
        let next = &AtomicUsize::new(0);
        let mut results = Vec::with_capacity(total);
        std::thread::scope(|scope| {
            let (sender, finished) = mpsc::channel();
            for _ in 0..self.batch_threads().min(total) {
                let sender = sender.clone();
                scope.spawn(move || {
                    // Builds differ widely in cost, so each thread takes one at a time.
                    loop {
                        let index = next.fetch_add(1, Relaxed);
                        let Some(builder) = builders.get(index) else { break };
                        // Sending fails only if `progress` has panicked.
                        if sender.send((index, self.cache().build(&builder.request))).is_err() {
                            break;
                        }
                    }
                });
            }
            // The channel closes once the threads have dropped their senders too.
            drop(sender);
            for result in finished {
                results.push(result);
                progress(Progress { done: results.len(), total });
            }
        });
        results.sort_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Returns one pipeline layout for a family of pipelines, merged from all their shaders, so
    /// that a set that is bound for one stays bound for the others.
    ///
    /// Give it to each member with [`PipelineBuilder::layout`]. It takes in the members'
    /// specialization constants, overrides, set layouts,
    /// [depth clamps](PipelineBuilder::clamp_frag_depth) and descriptor model, and then
    /// `overrides`.
    ///
    /// # Errors
    ///
    /// - Those of [`PipelineBuilder::build`], if a member's stages cannot be loaded, specialized or
    ///   given their workgroup size.
    /// - [`Link`](crate::BuildErrorKind::Link) if the shaders disagree about a binding, or an
    ///   override or a given set layout does not suit them.
    /// - [`Form`](crate::BuildErrorKind::Form) if a shader indexes descriptor heaps, and the
    ///   members ask for another model.
    /// - Those of [`pipeline_layout`](Self::pipeline_layout), for the merged layout.
    ///
    /// # Examples
    ///
    /// ```no_run
    /// use ashpipe_pipeline::{Overrides, PipelineBuilder, Shader};
    ///
    /// # fn f(context: &ashpipe_pipeline::Context) -> Result<(), ashpipe_pipeline::BuildError> {
    /// let shaders = [Shader::from_file("cull.comp.spv")?, Shader::from_file("sort.comp.spv")?];
    /// let members = shaders.each_ref().map(|shader| PipelineBuilder::from_spirv(context, shader));
    /// let layout = context.family_layout(&members, &Overrides::new())?;
    /// let [cull, sort] = members.map(|member| member.layout(&layout).build());
    /// # Ok(()) }
    /// ```
    pub fn family_layout(
        &self,
        members: &[PipelineBuilder<'_>],
        overrides: &Overrides,
    ) -> Result<PipelineLayout> {
        self.family(members, None, overrides)
    }

    /// Returns a [`family_layout`](Self::family_layout) of only the first `shared_sets` sets and
    /// the push constants.
    ///
    /// The members may differ in later sets, as materials do. Give it to each with
    /// [`PipelineBuilder::extend_layout`], and bind the shared sets with it.
    ///
    /// # Errors
    ///
    /// Fails as [`family_layout`](Self::family_layout) does, and with
    /// [`Link`](crate::BuildErrorKind::Link) if `shared_sets` is above
    /// [`MAX_SETS`](ashpipe_layout::MAX_SETS).
    pub fn partial_family_layout(
        &self,
        members: &[PipelineBuilder<'_>],
        shared_sets: u32,
        overrides: &Overrides,
    ) -> Result<PipelineLayout> {
        self.family(members, Some(shared_sets), overrides)
    }

    fn family(
        &self,
        members: &[PipelineBuilder<'_>],
        shared_sets: Option<u32>,
        overrides: &Overrides,
    ) -> Result<PipelineLayout> {
        let mut stages = Vec::new();
        for member in members {
            stages.push(Stages::new(&member.request, |code| self.cache().load(code))?);
        }
        let entries: Vec<_> = stages.iter().flat_map(Stages::entries).collect();
        let mut layout = LayoutDescription::merge_first(&entries, shared_sets.unwrap_or(u32::MAX))?;

        let mut clamps_frag_depth = false;
        let mut model = None;
        let mut given_sets = Vec::new();
        for member in members {
            let options = member.request.options();
            for own in &options.overrides {
                layout.apply(own, &entries)?;
            }
            clamps_frag_depth |= options.clamps_frag_depth;
            model = model.or(options.descriptors);
            given_sets.extend(member.request.made_sets());
        }
        layout.apply(overrides, &entries)?;
        if clamps_frag_depth {
            layout.reserve_depth_bounds(free_offset(&entries));
        }
        for &entry in &entries {
            model = wanted_model(model, entry)?;
        }
        layout.set_model(model.unwrap_or_default());

        let Some(count) = shared_sets else {
            return self.layout_for(layout, &given_sets, &entries);
        };
        layout.resize(count)?;
        given_sets.retain(|(index, _)| *index < count);
        Ok(self.layout_for(layout, &given_sets, &[])?.for_start_of(&entries)?)
    }
}
