//! Describing a pipeline.

mod check;
mod extensions;
mod forms;
mod graphics;
mod many;

use std::borrow::Cow;

use ashpipe_layout::{Overrides, PipelineLayout, SetLayout};
use ashpipe_reflect::{Specialization, Stage};

pub use self::check::Checked;
pub use self::many::Progress;
use crate::cache::PendingPipeline;
use crate::context::Context;
use crate::error::{BuildErrorKind, Result};
use crate::pipeline::Pipeline;
use crate::request::{
    GivenLayout, GivenSet, Handles, ModuleOptions, ModuleRequest, Options, Request,
};
use crate::shader::AsSpirv;

/// Describes a pipeline by its shaders, and by whatever they cannot say.
///
/// The stages decide whether it is a compute, graphics or ray-tracing pipeline. Nothing is checked
/// until it is built, and building the same thing again returns the same pipeline, cheaply enough
/// to do every frame.
///
/// ```no_run
/// # use ashpipe_pipeline::{Context, PipelineBuilder, Shader, spec, vk};
/// # fn pipelines(context: &Context) -> Result<(), ashpipe_pipeline::BuildError> {
/// let blur = Shader::from_file("blur.comp.spv")?;
/// let blur = PipelineBuilder::from_spirv(context, &blur).specialize(spec! { "RADIUS" => 8 }).build()?;
///
/// let mesh = PipelineBuilder::from_spirv(context, &Shader::from_file("mesh.vert.spv")?)
///     .stage(&Shader::from_file("mesh.frag.spv")?)
///     .color_target(vk::Format::R8G8B8A8_UNORM)
///     .depth_target(vk::Format::D16_UNORM)
///     .build()?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use = "a builder does nothing until it is built"]
pub struct PipelineBuilder<'a> {
    pub(crate) context: Option<&'a Context>,
    pub(crate) request: Request<'a>,
}

/// Shaders and constants.
impl<'a> PipelineBuilder<'a> {
    /// Starts with one module, and all its entry points. The builder borrows its modules, so to keep
    /// it past one statement, keep them in variables.
    #[inline]
    pub fn from_spirv(
        context: &'a impl AsRef<Context>,
        spirv: &'a (impl AsSpirv + ?Sized),
    ) -> Self {
        Self { context: Some(context.as_ref()), request: Request::new(ModuleRequest::new(spirv)) }
    }

    /// Starts with no device, to learn the [`requirements`](Self::requirements) for making one, or
    /// to [`check`](Self::check) against a profile.
    pub fn without_context(spirv: &'a (impl AsSpirv + ?Sized)) -> Self {
        Self { context: None, request: Request::new(ModuleRequest::new(spirv)) }
    }

    /// Sets the context to build on.
    pub fn with_context(mut self, context: &'a impl AsRef<Context>) -> Self {
        self.context = Some(context.as_ref());
        self
    }

    /// Adds a module, with all its entry points. The order matters only among ray-tracing stages.
    #[inline]
    pub fn stage(mut self, spirv: &'a (impl AsSpirv + ?Sized)) -> Self {
        self.request.modules.push(ModuleRequest::new(spirv));
        // With no options, `hit_group` has not been called, and the module needs none either.
        if let Some(options) = &self.request.options {
            self.last_module().hit_group = options.hit_groups;
        }
        self
    }

    /// Takes only the entry points of this name from the module that was added last.
    #[inline]
    pub fn entry_point(mut self, name: impl Into<Cow<'a, str>>) -> Self {
        self.request.modules.last_mut().entry_point = Some(name.into());
        self
    }

    /// Takes only the entry points of this stage from the module that was added last.
    pub fn entry_stage(mut self, stage: Stage) -> Self {
        self.last_module().stage = Some(stage);
        self
    }

    /// Sets specialization constants in every stage that declares them. A name resolves in each
    /// stage by itself, and a key that no stage declares is an error.
    ///
    /// A tuple holds all the values of the module that was added last, in ascending id order.
    #[inline]
    pub fn specialize(mut self, values: impl Into<Specialization>) -> Self {
        let values = values.into();
        if values.is_positional() {
            self.last_module().values = values;
        } else {
            self.request.values.merge(values);
        }
        self
    }

    /// Sets specialization constants in the module that was added last only.
    pub fn specialize_stage(mut self, values: impl Into<Specialization>) -> Self {
        self.last_module().values.merge(values.into());
        self
    }

    /// Sets the workgroup size of the module that was added last, in place of the shader's own.
    ///
    /// Where the size has constant ids, they are set, and win over any other values for them.
    /// Otherwise the module is rewritten. What a compiler has computed from a fixed size stays as it
    /// is, as glslang's `gl_WorkGroupSize` does.
    pub fn workgroup_size(mut self, size: [u32; 3]) -> Self {
        self.last_module().workgroup_size = Some(size);
        self
    }

    /// Requires a subgroup size of the module that was added last.
    pub fn subgroup_size(mut self, size: u32) -> Self {
        self.last_module().subgroups.size = Some(size);
        self
    }

    /// Requires that the subgroups of the module that was added last have no inactive invocations.
    pub fn full_subgroups(mut self, enabled: bool) -> Self {
        self.last_module().subgroups.are_full = enabled;
        self
    }

    /// Starts a hit group, which takes the closest-hit, any-hit and intersection shaders that are
    /// added next. Without this, a group ends when one of its stages comes again.
    pub fn hit_group(mut self) -> Self {
        self.options().hit_groups += 1;
        self
    }

    /// Sets how deep rays may recurse. The default is 1: only the raygen shader traces.
    pub fn recursion_depth(mut self, depth: u32) -> Self {
        self.options().recursion_depth = Some(depth);
        self
    }

    /// With `false`, hands the modules to the driver as they are, even where that is invalid. By
    /// default they are rewritten where they need it; see [`Pipeline::rewrites`].
    pub fn rewrites(mut self, enabled: bool) -> Self {
        self.options().skips_rewrites = !enabled;
        self
    }

    fn last_module(&mut self) -> &mut ModuleOptions {
        self.request.modules.last_mut().options.get_or_insert_default()
    }

    fn options(&mut self) -> &mut Options {
        self.request.options.get_or_insert_default()
    }

    fn handles(&mut self) -> &mut Handles {
        self.request.handles.get_or_insert_default()
    }
}

/// The layout.
impl<'a> PipelineBuilder<'a> {
    /// Adjusts the layout that is derived from the shaders. Several calls add up.
    pub fn overrides(mut self, overrides: Overrides) -> Self {
        self.options().overrides.push(overrides);
        self
    }

    /// Uses this layout for set `index`. It is checked against the shaders.
    pub fn set_layout(mut self, index: u32, layout: &SetLayout) -> Self {
        self.handles().sets.push((index, GivenSet::Made(layout.clone())));
        self
    }

    /// Uses this layout, such as a [family's](Context::family_layout), and derives none: overrides
    /// and set layouts then have no effect. It is checked against the shaders.
    #[inline]
    pub fn layout(mut self, layout: &'a PipelineLayout) -> Self {
        self.request.layout = Some(GivenLayout::Made(Cow::Borrowed(layout)));
        if let Some(options) = &mut self.request.options {
            options.extends_layout = false;
        }
        self
    }

    /// Takes the sets and push constants of this layout, such as a
    /// [partial family's](Context::partial_family_layout), and derives only the sets after those.
    /// What is bound for it then stays bound for this pipeline. It is checked against the shaders.
    pub fn extend_layout(mut self, start: &'a PipelineLayout) -> Self {
        self = self.layout(start);
        self.options().extends_layout = true;
        self
    }

    /// Names the pipeline in errors and debuggers. A cached pipeline keeps its first name.
    #[inline]
    pub fn name(mut self, name: impl Into<Cow<'a, str>>) -> Self {
        self.request.name = Some(name.into());
        self
    }
}

/// Building.
impl PipelineBuilder<'_> {
    /// Returns the cached pipeline, or else checks everything and builds it. If several threads ask
    /// for one pipeline, it is compiled once.
    #[inline]
    pub fn build(&self) -> Result<Pipeline> {
        self.context()?.cache().build(&self.request)
    }

    /// Like [`build`](Self::build), but on another thread. Asking again meanwhile adds no work.
    ///
    /// Keep the handle until it has an outcome: a failure is not remembered, and asking after one
    /// starts anew.
    pub fn build_in_background(&self) -> PendingPipeline {
        match self.context() {
            Ok(context) => context.cache().build_in_background(&self.request),
            Err(error) => PendingPipeline::ready(Err(error)),
        }
    }

    #[inline]
    pub(crate) fn context(&self) -> Result<&Context> {
        self.context.ok_or_else(|| BuildErrorKind::NoContext.into())
    }
}
