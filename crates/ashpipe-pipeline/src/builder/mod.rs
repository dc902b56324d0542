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

/// A builder of compute, graphics and ray-tracing pipelines from SPIR-V.
///
/// The shader stages decide which kind of pipeline it is. The descriptor set layouts, push constant
/// ranges and vertex input are derived from the shaders. The setters give what SPIR-V cannot say,
/// such as attachment formats and fixed-function state, and each states its default. To find the
/// setter for a Vulkan field, search these docs for the field's name.
///
/// Nothing is checked until [`build`](Self::build). The [`Context`] caches the result, so building
/// the same description again returns the same pipeline, cheaply enough to do every frame.
///
/// Unless told otherwise, a graphics pipeline uses dynamic rendering and draws a list of filled
/// triangles, with one sample, no culling and no blending. Its viewport and scissor are always
/// dynamic. It has only the attachments (*targets*) that [`color_target`](Self::color_target) and
/// [`depth_target`](Self::depth_target) give it.
///
/// # Examples
///
/// A compute pipeline needs only its shader:
///
/// ```no_run
/// use ashpipe_pipeline::{PipelineBuilder, Shader, vk};
///
/// # fn f(context: &ashpipe_pipeline::Context) -> Result<(), ashpipe_pipeline::BuildError> {
/// let shader = Shader::from_file("saxpy.comp.spv")?;
/// let pipeline = PipelineBuilder::from_spirv(context, &shader).build()?;
///
/// let handle: vk::Pipeline = pipeline.raw();
/// let layout: vk::PipelineLayout = pipeline.layout().raw();
/// # Ok(()) }
/// ```
///
/// A graphics pipeline also needs the formats of its attachments. This one draws transparent
/// meshes, which test depth but do not write it:
///
/// ```no_run
/// use ashpipe_pipeline::{Blend, ColorTarget, PipelineBuilder, Shader, VertexBuffer, vk};
///
/// # fn f(context: &ashpipe_pipeline::Context) -> Result<(), ashpipe_pipeline::BuildError> {
/// let vertex = Shader::from_file("mesh.vert.spv")?;
/// let fragment = Shader::from_file("glass.frag.spv")?;
/// let pipeline = PipelineBuilder::from_spirv(context, &vertex)
///     .stage(&fragment)
///     .vertex_buffer(VertexBuffer::per_vertex().attribute("position").attribute("normal"))
///     .cull(vk::CullModeFlags::BACK)
///     .color_target(ColorTarget::new(vk::Format::B8G8R8A8_SRGB).blend(Blend::ALPHA))
///     .depth_target(vk::Format::D32_SFLOAT)
///     .depth_write(false)
///     .build()?;
/// # Ok(()) }
/// ```
///
/// Specialization constants are set by name or by id. Clone a builder to make variants of it:
///
/// ```no_run
/// use ashpipe_pipeline::{PipelineBuilder, Shader, spec};
///
/// # fn f(context: &ashpipe_pipeline::Context) -> Result<(), ashpipe_pipeline::BuildError> {
/// // layout(constant_id = 0) const int RADIUS = 4;
/// // layout(constant_id = 1) const bool VERTICAL = false;
/// let shader = Shader::from_file("blur.comp.spv")?;
/// let blur = PipelineBuilder::from_spirv(context, &shader).specialize(spec! { "RADIUS" => 8 });
///
/// let horizontal = blur.build()?;
/// let vertical = blur.clone().specialize(spec! { 1 => true }).build()?;
/// assert!(horizontal != vertical);
/// assert!(horizontal == blur.build()?); // This comes from the cache.
/// # Ok(()) }
/// ```
#[doc(alias = "VkComputePipelineCreateInfo")]
#[doc(alias = "VkGraphicsPipelineCreateInfo")]
#[doc(alias = "VkRayTracingPipelineCreateInfoKHR")]
#[derive(Clone, Debug)]
#[must_use = "a builder does nothing until it is built"]
pub struct PipelineBuilder<'a> {
    pub(crate) context: Option<&'a Context>,
    pub(crate) request: Request<'a>,
}

/// Shaders and constants.
impl<'a> PipelineBuilder<'a> {
    /// Creates a builder for `context`, with a stage for each entry point of one SPIR-V module.
    ///
    /// The builder borrows its modules. To keep it past one statement, keep them in variables.
    #[inline]
    pub fn from_spirv(
        context: &'a impl AsRef<Context>,
        spirv: &'a (impl AsSpirv + ?Sized),
    ) -> Self {
        Self { context: Some(context.as_ref()), request: Request::new(ModuleRequest::new(spirv)) }
    }

    /// Creates a builder with no device, with a stage for each entry point of one SPIR-V module.
    ///
    /// Use it to learn the [`requirements`](Self::requirements) for creating a device, or to
    /// [`check`](Self::check) the pipeline against a profile. To build it, call
    /// [`with_context`](Self::with_context) first.
    pub fn without_context(spirv: &'a (impl AsSpirv + ?Sized)) -> Self {
        Self { context: None, request: Request::new(ModuleRequest::new(spirv)) }
    }

    /// Sets the context that the pipeline is built on, in place of any earlier one.
    pub fn with_context(mut self, context: &'a impl AsRef<Context>) -> Self {
        self.context = Some(context.as_ref());
        self
    }

    /// Adds a stage to `pStages` for each entry point of a SPIR-V module.
    ///
    /// To take only some of them, follow this with [`entry_point`](Self::entry_point) or
    /// [`entry_stage`](Self::entry_stage). The order of modules matters only among ray-tracing
    /// stages, where it numbers the shader groups.
    #[doc(alias = "pStages", alias = "VkPipelineShaderStageCreateInfo")]
    #[inline]
    pub fn stage(mut self, spirv: &'a (impl AsSpirv + ?Sized)) -> Self {
        self.request.modules.push(ModuleRequest::new(spirv));
        // With no options, `hit_group` has not been called, and the module needs none either.
        if let Some(options) = &self.request.options {
            self.last_module().hit_group = options.hit_groups;
        }
        self
    }

    /// Sets `pName` for the module that was added last: only its entry points of this name become
    /// stages. By default all its entry points do.
    #[doc(alias = "pName")]
    #[inline]
    pub fn entry_point(mut self, name: impl Into<Cow<'a, str>>) -> Self {
        self.request.modules.last_mut().entry_point = Some(name.into());
        self
    }

    /// Selects by `stage` in the module that was added last: only its entry points for this shader
    /// stage become stages. By default all its entry points do.
    pub fn entry_stage(mut self, stage: Stage) -> Self {
        self.last_module().stage = Some(stage);
        self
    }

    /// Sets specialization constants (`pSpecializationInfo`) in every stage that declares them. By
    /// default each constant has the value that its shader declares.
    ///
    /// [`spec!`](crate::spec) gives values by name or by id. A name is looked up in each stage
    /// separately, and a key that no stage declares fails the build. Several calls add up.
    ///
    /// A tuple applies only to the module that was added last. It holds the values of all that
    /// module's constants, in ascending order of id.
    #[doc(alias = "pSpecializationInfo", alias = "VkSpecializationInfo")]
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

    /// Sets specialization constants (`pSpecializationInfo`) in only the module that was added
    /// last. By default it has those from [`specialize`](Self::specialize), or else its own.
    #[doc(alias = "pSpecializationInfo")]
    pub fn specialize_stage(mut self, values: impl Into<Specialization>) -> Self {
        self.last_module().values.merge(values.into());
        self
    }

    /// Sets the workgroup size of the module that was added last. The default is the shader's own.
    ///
    /// Where the size comes from specialization constants, they are set, and win over any other
    /// values for them. Otherwise the module is rewritten. Values that the shader compiler computed
    /// from a fixed size, such as glslang's `gl_WorkGroupSize`, do not change.
    #[doc(alias = "LocalSize", alias = "local_size_x")]
    pub fn workgroup_size(mut self, size: [u32; 3]) -> Self {
        self.last_module().workgroup_size = Some(size);
        self
    }

    /// Sets `requiredSubgroupSize` for the module that was added last. It must be a power of two.
    /// By default the device chooses the size.
    #[doc(alias = "requiredSubgroupSize")]
    pub fn subgroup_size(mut self, size: u32) -> Self {
        self.last_module().subgroups.size = Some(size);
        self
    }

    /// Sets the `REQUIRE_FULL_SUBGROUPS` flag for the module that was added last: its subgroups are
    /// launched with no inactive invocations.
    ///
    /// It is off by default. It is always on where Vulkan demands it, which is for cooperative
    /// matrices before SPIR-V 1.6.
    #[doc(alias = "VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT")]
    pub fn full_subgroups(mut self, enabled: bool) -> Self {
        self.last_module().subgroups.are_full = enabled;
        self
    }

    /// Starts a hit group in `pGroups`, which takes the closest-hit, any-hit and intersection
    /// shaders that are added next.
    ///
    /// By default a new group starts only when a shader is added whose stage the last group has
    /// already.
    #[doc(alias = "pGroups", alias = "VkRayTracingShaderGroupCreateInfoKHR")]
    pub fn hit_group(mut self) -> Self {
        self.options().hit_groups += 1;
        self
    }

    /// Sets `maxPipelineRayRecursionDepth`. The default is 1: only the ray generation shader traces
    /// rays.
    #[doc(alias = "maxPipelineRayRecursionDepth")]
    pub fn recursion_depth(mut self, depth: u32) -> Self {
        self.options().recursion_depth = Some(depth);
        self
    }

    /// Sets whether a module may be rewritten where it would be invalid in this pipeline. On by
    /// default; [`Pipeline::rewrites`] lists what was done.
    ///
    /// With `false`, the driver gets the modules as they are, even where that is invalid.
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
    /// Adjusts the pipeline layout that is derived from the shaders, for example to make a buffer
    /// dynamic. Several calls add up. By default there are no overrides.
    pub fn overrides(mut self, overrides: Overrides) -> Self {
        self.options().overrides.push(overrides);
        self
    }

    /// Sets element `index` of the pipeline layout's `pSetLayouts`. By default each set layout is
    /// derived from the shaders. The build checks this one against them.
    #[doc(alias = "pSetLayouts")]
    pub fn set_layout(mut self, index: u32, layout: &SetLayout) -> Self {
        self.handles().sets.push((index, GivenSet::Made(layout.clone())));
        self
    }

    /// Sets the pipeline's `layout`, such as one from [`Context::family_layout`]. By default it is
    /// derived from the shaders. The build checks this one against them.
    ///
    /// [`overrides`](Self::overrides) and [`set_layout`](Self::set_layout) then have no effect.
    #[inline]
    pub fn layout(mut self, layout: &'a PipelineLayout) -> Self {
        self.request.layout = Some(GivenLayout::Made(Cow::Borrowed(layout)));
        if let Some(options) = &mut self.request.options {
            options.extends_layout = false;
        }
        self
    }

    /// Starts the pipeline's layout with the set layouts and push constant ranges of `start`, and
    /// derives only the sets after those. By default the whole layout is derived.
    ///
    /// Sets that are bound with `start` then stay bound for this pipeline. The build checks `start`
    /// against the shaders. [`Context::partial_family_layout`] creates such a layout.
    pub fn extend_layout(mut self, start: &'a PipelineLayout) -> Self {
        self = self.layout(start);
        self.options().extends_layout = true;
        self
    }

    /// Sets the pipeline's name in errors and debuggers (`pObjectName`). The default is the names
    /// of its shaders, if they have any. A cached pipeline keeps its first name.
    #[doc(alias = "pObjectName", alias = "vkSetDebugUtilsObjectNameEXT")]
    #[inline]
    pub fn name(mut self, name: impl Into<Cow<'a, str>>) -> Self {
        self.request.name = Some(name.into());
        self
    }
}

/// Building.
impl PipelineBuilder<'_> {
    /// Returns the pipeline from the context's cache, or else checks the description and creates
    /// it.
    ///
    /// If several threads ask for the same pipeline, it is compiled once.
    ///
    /// What Vulkan allows, but is almost surely a mistake, does not fail the build: it is logged,
    /// and listed in [`Pipeline::warnings`]. A fragment output that has no colour target, or is of
    /// another numeric type than its target, is such a case.
    ///
    /// # Errors
    ///
    /// - [`NoContext`](BuildErrorKind::NoContext) if the builder has no context.
    /// - [`Parse`](BuildErrorKind::Parse) if a module that was given as bytes or words is
    ///   malformed.
    /// - [`NoEntryPoint`](BuildErrorKind::NoEntryPoint) if a module has no entry point of the name
    ///   or stage that was asked for.
    /// - [`Spec`](BuildErrorKind::Spec) if a specialization constant is unknown, or its value does
    ///   not suit it.
    /// - [`Link`](BuildErrorKind::Link) if the stages do not fit each other, the layout or the
    ///   vertex buffers.
    /// - [`State`](BuildErrorKind::State) if a setting does not suit the shaders or contradicts
    ///   another, or the given pipeline layout belongs to another device.
    /// - [`Form`](BuildErrorKind::Form) if the pipeline cannot have the shader objects, ray-tracing
    ///   libraries or descriptor model that were asked for.
    /// - [`Rewrite`](BuildErrorKind::Rewrite) if a module needs a rewrite that cannot be made.
    /// - [`Unsupported`](BuildErrorKind::Unsupported) or [`Limit`](BuildErrorKind::Limit) if the
    ///   device lacks a version, extension, feature, property or format, or a limit is exceeded.
    ///   [`BuildError::lacks`](crate::BuildError::lacks) lists all that it lacks.
    /// - [`Vulkan`](BuildErrorKind::Vulkan) if the driver fails to create an object.
    #[doc(alias = "vkCreateComputePipelines")]
    #[doc(alias = "vkCreateGraphicsPipelines")]
    #[doc(alias = "vkCreateRayTracingPipelinesKHR")]
    #[inline]
    pub fn build(&self) -> Result<Pipeline> {
        self.context()?.cache().build(&self.request)
    }

    /// Starts to [`build`](Self::build) the pipeline on another thread, and returns a handle to the
    /// result. Asking for the same pipeline meanwhile adds no work.
    ///
    /// Keep the handle until it has a result. A failure is not cached, so asking again after one
    /// starts a new build.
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
