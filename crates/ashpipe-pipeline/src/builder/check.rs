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
    /// Returns the Vulkan version, extensions and features that the shaders, the layout and the
    /// state need. This needs no device.
    ///
    /// It also checks the shaders against each other and against the state. It leaves out what only
    /// an unused entry point or reflection decorations need, as [`rewrites`](Self::rewrites) drop
    /// those where a device lacks it.
    ///
    /// # Errors
    ///
    /// Fails as [`build`](Self::build) does if the description is wrong on any device: for example
    /// with [`Parse`](crate::BuildErrorKind::Parse), [`Spec`](crate::BuildErrorKind::Spec),
    /// [`Link`](crate::BuildErrorKind::Link) or [`State`](crate::BuildErrorKind::State).
    pub fn requirements(&self) -> Result<Requirements> {
        match self.draft(None) {
            Ok(draft) => Ok(draft.requirements),
            Err(error) => Err(self.request.blame(error)),
        }
    }

    /// Checks the pipeline against `profile`, with no device.
    ///
    /// This does all that [`build`](Self::build) does short of calling Vulkan, for a device that
    /// has everything in `profile` enabled.
    ///
    /// # Errors
    ///
    /// Fails as [`build`](Self::build) would on such a device, but never with
    /// [`NoContext`](crate::BuildErrorKind::NoContext) or
    /// [`Vulkan`](crate::BuildErrorKind::Vulkan). [`BuildError::lacks`](crate::BuildError::lacks)
    /// lists all that the profile lacks.
    ///
    /// # Examples
    ///
    /// ```no_run
    /// # use ashpipe_pipeline::{PipelineBuilder, Profile, Shader, spec};
    /// # fn check(profile: &Profile) -> Result<(), ashpipe_pipeline::BuildError> {
    /// let blur = Shader::from_file("blur.comp.spv")?;
    /// let builder =
    ///     PipelineBuilder::without_context(&blur).specialize(spec! { "GROUP_SIZE" => 512 });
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

/// The description of a pipeline that has passed [`PipelineBuilder::check`] against a profile.
///
/// It holds no Vulkan object.
///
/// # Examples
///
/// ```no_run
/// use ashpipe_pipeline::{PipelineBuilder, Profile, Shader};
///
/// # fn check(profile: &Profile) -> Result<(), ashpipe_pipeline::BuildError> {
/// let shader = Shader::from_file("cull.comp.spv")?;
/// let checked = PipelineBuilder::without_context(&shader).check(profile)?;
/// for warning in checked.warnings() {
///     println!("warning: {warning}");
/// }
/// for condition in checked.unchecked() {
///     println!("not checked: {condition}");
/// }
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Checked {
    plan: Plan,
    unchecked: Vec<&'static str>,
}

impl Checked {
    /// Returns whether this is a compute, graphics or ray-tracing pipeline.
    pub fn kind(&self) -> PipelineKind {
        self.plan.shape.linkage.kind
    }

    /// Returns the specialized entry points, as they were before any rewrite.
    pub fn entry_points(&self) -> impl ExactSizeIterator<Item = EntryPoint<'_>> + Clone {
        self.plan.stages.iter().map(ShaderStage::entry)
    }

    /// Returns the description of the layout that the pipeline would have.
    pub fn layout(&self) -> &LayoutDescription {
        &self.plan.shape.linkage.layout
    }

    /// Returns the changes that would be made to the shaders to make them valid in this pipeline.
    pub fn rewrites(&self) -> &[Rewrite] {
        &self.plan.shape.rewrites
    }

    /// Returns what Vulkan allows in this pipeline, but is almost surely a mistake. These warnings
    /// are not logged.
    pub fn warnings(&self) -> &[Warning] {
        &self.plan.warnings
    }

    /// Returns what else the pipeline depends on that the profile does not tell, each as a phrase
    /// for display.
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
