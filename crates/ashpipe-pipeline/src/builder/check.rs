//! Asking what a pipeline needs, and whether a profile has it, with no device.

use std::fmt;

use ashpipe_layout::{LayoutDescription, PipelineKind, Warning};
use ashpipe_reflect::EntryPoint;

use super::PipelineBuilder;
use crate::error::Result;
use crate::plan::{Draft, Plan, Rewrite, ShaderStage, Stages, own_requirement};
use crate::profile::{Profile, Requirements};

/// Checking, which needs no context.
impl PipelineBuilder<'_> {
    /// The version, extensions and features that the shaders, the layout and the state need. This
    /// checks the shaders against each other and against the state too.
    ///
    /// It leaves out what only an unused entry point or reflection decorations need, as
    /// [`rewrites`](Self::rewrites) drop those where a device lacks it.
    pub fn requirements(&self) -> Result<Requirements> {
        match self.draft(None) {
            Ok(draft) => Ok(draft.requirements),
            Err(error) => Err(self.request.blame(error)),
        }
    }

    /// Does all that [`build`](Self::build) does short of calling Vulkan, for a device that has
    /// everything in `profile` enabled, and fails as that would. The error then
    /// [lists](crate::BuildError::lacks) all that the profile lacks.
    ///
    /// ```no_run
    /// # use ashpipe_pipeline::{PipelineBuilder, Profile, Shader, spec};
    /// # fn check(profile: &Profile) -> Result<(), ashpipe_pipeline::BuildError> {
    /// let blur = Shader::from_file("blur.comp.spv")?;
    /// let builder = PipelineBuilder::without_context(&blur).specialize(spec! { "GROUP_SIZE" => 512 });
    /// match builder.check(profile) {
    ///     Ok(checked) => println!("it runs; not checked: {:?}", checked.unchecked()),
    ///     Err(error) if error.is_device_lacking() => println!("it lacks {:?}", error.lacks()),
    ///     Err(error) => return Err(error),
    /// }
    /// # Ok(()) }
    /// ```
    pub fn check(&self, profile: &Profile) -> Result<Checked> {
        match self.plan(profile) {
            Ok(plan) => Ok(Checked { unchecked: plan.unchecked(&self.request, profile), plan }),
            Err(error) => Err(self.request.blame(error)),
        }
    }

    fn draft(&self, profile: Option<&Profile>) -> Result<Draft<'_>> {
        let stages = Stages::new(&self.request, |code| code.source().load())?;
        Draft::new(&self.request, stages, None, profile)
    }

    fn plan(&self, profile: &Profile) -> Result<Plan> {
        let mut draft = self.draft(Some(profile))?;
        // On a device, this is checked when the context is made.
        draft.requirements.push(own_requirement());
        draft.fit(profile)
    }
}

/// A pipeline that a profile lacks nothing for; see [`PipelineBuilder::check`].
#[derive(Clone)]
pub struct Checked {
    plan: Plan,
    unchecked: Vec<&'static str>,
}

impl Checked {
    /// What its stages make it.
    pub fn kind(&self) -> PipelineKind {
        self.plan.shape.linkage.kind
    }

    /// The specialized entry points, as they were before any rewrite.
    pub fn entry_points(&self) -> impl ExactSizeIterator<Item = EntryPoint<'_>> + Clone {
        self.plan.stages.iter().map(ShaderStage::entry)
    }

    /// The layout that it would have.
    pub fn layout(&self) -> &LayoutDescription {
        &self.plan.shape.linkage.layout
    }

    /// What would be done to its shaders to make them valid in it.
    pub fn rewrites(&self) -> &[Rewrite] {
        &self.plan.shape.rewrites
    }

    /// Returns what Vulkan allows in it, but is almost surely a mistake. These are not logged.
    pub fn warnings(&self) -> &[Warning] {
        &self.plan.warnings
    }

    /// What it also depends on that the profile does not tell, each as a phrase for a person.
    pub fn unchecked(&self) -> impl ExactSizeIterator<Item = &str> + Clone + fmt::Debug {
        self.unchecked.iter().copied()
    }
}

impl fmt::Debug for Checked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry_points: Vec<_> = self.entry_points().collect();
        f.debug_struct("Checked")
            .field("entry_points", &entry_points)
            .field("unchecked", &self.unchecked)
            .finish_non_exhaustive()
    }
}
