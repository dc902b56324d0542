//! The builder's methods for graphics state.

use std::ops::RangeInclusive;

use ash::vk;
use ashpipe_layout::VertexBuffer;
use ashpipe_layout::plain::Float;

use super::PipelineBuilder;
use crate::request::RenderPass;
use crate::state::{ColorTarget, DepthBias, State, StencilFaces};

/// Graphics state. Viewports and scissors are always dynamic. Compute and ray-tracing pipelines
/// ignore these settings.
impl PipelineBuilder<'_> {
    #[inline]
    pub(super) fn with_state(mut self, change: impl FnOnce(&mut State)) -> Self {
        change(self.request.state.get_or_insert_default());
        self
    }

    /// Adds the next binding to `pVertexBindingDescriptions`, and its attributes to
    /// `pVertexAttributeDescriptions`.
    ///
    /// By default all the vertex shader's inputs are packed into binding 0, in order of location.
    #[doc(alias = "pVertexBindingDescriptions")]
    #[doc(alias = "pVertexAttributeDescriptions")]
    pub fn vertex_buffer(self, buffer: VertexBuffer) -> Self {
        self.with_state(|state| state.assembly.buffers.push(buffer))
    }

    /// Sets the input assembly's `topology`. The default is `PATCH_LIST` with tessellation, the
    /// list that a geometry stage takes if there is one, and otherwise `TRIANGLE_LIST`.
    #[doc(alias = "VkPrimitiveTopology")]
    #[inline]
    pub fn topology(self, topology: vk::PrimitiveTopology) -> Self {
        self.with_state(|state| state.assembly.topology = Some(topology))
    }

    /// Sets `primitiveRestartEnable`: an index of all ones ends the strip and starts another. Off
    /// by default.
    #[doc(alias = "primitiveRestartEnable")]
    pub fn primitive_restart(self, enabled: bool) -> Self {
        self.with_state(|state| state.assembly.restarts = enabled)
    }

    /// Sets `patchControlPoints`, the number of vertices in an input patch. The default, which 0
    /// also selects, is the size of the output patch that the tessellation shaders declare.
    #[doc(alias = "patchControlPoints")]
    pub fn patch_points(self, count: u32) -> Self {
        self.with_state(|state| state.tessellation.patch_points = count)
    }

    /// Sets `viewportCount` and `scissorCount`. The default is 1.
    #[doc(alias = "viewportCount", alias = "scissorCount")]
    pub fn viewports(self, count: u32) -> Self {
        self.with_state(|state| state.raster.viewports = count)
    }

    /// Sets `rasterizerDiscardEnable`: all primitives are discarded before rasterization. Off by
    /// default.
    ///
    /// With it on, a fragment stage still counts toward the layout, but is not compiled.
    #[doc(alias = "rasterizerDiscardEnable")]
    pub fn rasterizer_discard(self, enabled: bool) -> Self {
        self.with_state(|state| state.raster.discards = enabled)
    }

    /// Sets `depthClampEnable`: depth is clamped to the viewport's range, and primitives are not
    /// [clipped](Self::depth_clip) at the near and far planes. Off by default.
    #[doc(alias = "depthClampEnable")]
    pub fn depth_clamp(self, enabled: bool) -> Self {
        self.with_state(|state| state.raster.clamps_depth = enabled)
    }

    /// Sets `polygonMode`: whether polygons are filled, or drawn as lines or points. The default is
    /// `FILL`.
    #[doc(alias = "polygonMode")]
    pub fn polygon_mode(self, mode: vk::PolygonMode) -> Self {
        self.with_state(|state| state.raster.polygon_mode = mode)
    }

    /// Sets `cullMode`: which faces of triangles are discarded. The default is `NONE`.
    #[doc(alias = "cullMode")]
    #[inline]
    pub fn cull(self, faces: vk::CullModeFlags) -> Self {
        self.with_state(|state| state.raster.cull = faces)
    }

    /// Sets `frontFace`: which winding order faces the front. The default is `COUNTER_CLOCKWISE`.
    #[doc(alias = "frontFace")]
    #[inline]
    pub fn front_face(self, winding: vk::FrontFace) -> Self {
        self.with_state(|state| state.raster.front_face = winding)
    }

    /// Turns on `depthBiasEnable`, and sets `depthBiasConstantFactor`, `depthBiasSlopeFactor` and
    /// `depthBiasClamp`. Off by default.
    ///
    /// A `clamp` of 0 leaves the bias unlimited. It comes last here, unlike in `vkCmdSetDepthBias`.
    #[doc(alias = "depthBiasEnable")]
    #[doc(alias = "depthBiasConstantFactor")]
    #[doc(alias = "depthBiasSlopeFactor")]
    #[doc(alias = "depthBiasClamp")]
    pub fn depth_bias(self, constant: f32, slope: f32, clamp: f32) -> Self {
        self.with_state(|state| {
            state.raster.has_bias = true;
            state.raster.bias =
                DepthBias { constant: Float(constant), clamp: Float(clamp), slope: Float(slope) };
        })
    }

    /// Sets `lineWidth`, in pixels. The default is 1.
    #[doc(alias = "lineWidth")]
    pub fn line_width(self, width: f32) -> Self {
        self.with_state(|state| state.raster.line_width = Float(width))
    }

    /// Sets `rasterizationSamples`, the number of samples in each pixel. The default is `TYPE_1`.
    #[doc(alias = "rasterizationSamples", alias = "msaa")]
    #[inline]
    pub fn samples(self, samples: vk::SampleCountFlags) -> Self {
        self.with_state(|state| state.multisample.samples = samples)
    }

    /// Turns on `sampleShadingEnable`, and sets `minSampleShading`: the fragment shader runs for at
    /// least this share of the samples, from 0 to 1. Off by default.
    #[doc(alias = "sampleShadingEnable", alias = "minSampleShading")]
    pub fn sample_shading(self, share: f32) -> Self {
        self.with_state(|state| state.multisample.shading = Some(Float(share)))
    }

    /// Sets `pSampleMask`: only the samples whose bits are set can be covered. By default all bits
    /// are set.
    #[doc(alias = "pSampleMask")]
    pub fn sample_mask(self, mask: u64) -> Self {
        self.with_state(|state| state.multisample.mask = mask)
    }

    /// Sets `alphaToCoverageEnable`: coverage is derived from the alpha of the first colour output.
    /// Off by default.
    #[doc(alias = "alphaToCoverageEnable")]
    pub fn alpha_to_coverage(self, enabled: bool) -> Self {
        self.with_state(|state| state.multisample.alpha_to_coverage = enabled)
    }

    /// Sets `alphaToOneEnable`: the alpha of every colour output is replaced by 1. Off by default.
    #[doc(alias = "alphaToOneEnable")]
    pub fn alpha_to_one(self, enabled: bool) -> Self {
        self.with_state(|state| state.multisample.alpha_to_one = enabled)
    }

    /// Adds a colour attachment for the next fragment output location: its format to
    /// `pColorAttachmentFormats`, and its blend state to `pAttachments`. By default there are none.
    ///
    /// Pass a `vk::Format` to write all components with no blending, or else a [`ColorTarget`].
    ///
    /// A fragment output that has no target, or is of another numeric type than its target, gives a
    /// [warning](crate::Pipeline::warnings). To discard an output on purpose, pass `UNDEFINED`.
    #[doc(alias = "pColorAttachmentFormats")]
    #[doc(alias = "pAttachments")]
    #[doc(alias = "colorAttachmentCount")]
    #[inline]
    pub fn color_target(self, target: impl Into<ColorTarget>) -> Self {
        self.with_state(|state| state.output.colors.push(target.into()))
    }

    /// Sets `blendConstants`, the colour that the constant blend factors refer to. The default is
    /// all zeros.
    #[doc(alias = "blendConstants")]
    pub fn blend_constants(self, color: [f32; 4]) -> Self {
        self.with_state(|state| state.output.blend_constants = color.map(Float))
    }

    /// Turns on `logicOpEnable`, and sets `logicOp`: outputs are combined with their attachments
    /// bit by bit, instead of being blended. Off by default.
    #[doc(alias = "logicOpEnable", alias = "logicOp")]
    pub fn logic_op(self, op: vk::LogicOp) -> Self {
        self.with_state(|state| {
            state.output.has_logic_op = true;
            state.output.logic_op = op;
        })
    }

    /// Sets `depthAttachmentFormat` and `stencilAttachmentFormat`, each if `format` has that
    /// aspect. The default is `UNDEFINED`: there is no such attachment.
    ///
    /// With a depth aspect, the pipeline tests depth with `LESS` and writes it, unless
    /// [`depth_test`](Self::depth_test) or [`depth_write`](Self::depth_write) says otherwise.
    #[doc(alias = "depthAttachmentFormat", alias = "stencilAttachmentFormat")]
    #[inline]
    pub fn depth_target(self, format: vk::Format) -> Self {
        self.with_state(|state| state.output.depth_format = format)
    }

    /// Sets `depthTestEnable` and `depthCompareOp`. `None` turns the test off, and depth writes
    /// with it. By default the test is on, with `LESS`.
    ///
    /// The test is always off unless the [`depth_target`](Self::depth_target) has a depth aspect.
    #[doc(alias = "depthTestEnable", alias = "depthCompareOp")]
    #[inline]
    pub fn depth_test(self, compare: impl Into<Option<vk::CompareOp>>) -> Self {
        let compare = compare.into();
        self.with_state(|state| {
            state.depth_stencil.tests_depth = compare.is_some();
            state.depth_stencil.compare = compare.unwrap_or(vk::CompareOp::LESS);
        })
    }

    /// Sets `depthWriteEnable`: fragments that pass the depth test write their depth. On by
    /// default, wherever the [depth test](Self::depth_test) is on.
    #[doc(alias = "depthWriteEnable")]
    #[inline]
    pub fn depth_write(self, enabled: bool) -> Self {
        self.with_state(|state| state.depth_stencil.writes_depth = enabled)
    }

    /// Turns on `depthBoundsTestEnable`, and sets `minDepthBounds` and `maxDepthBounds`, each from
    /// 0 to 1. Off by default.
    ///
    /// A fragment is kept only where the depth that is already stored is within `bounds`.
    #[doc(alias = "depthBoundsTestEnable")]
    #[doc(alias = "minDepthBounds")]
    #[doc(alias = "maxDepthBounds")]
    pub fn depth_bounds(self, bounds: RangeInclusive<f32>) -> Self {
        self.with_state(|state| {
            state.depth_stencil.tests_bounds = true;
            state.depth_stencil.min_bound = Float(*bounds.start());
            state.depth_stencil.max_bound = Float(*bounds.end());
        })
    }

    /// Turns on `stencilTestEnable`, and sets the `front` and `back` stencil state. Off by default.
    ///
    /// The test is always off unless the [`depth_target`](Self::depth_target) has a stencil aspect.
    #[doc(alias = "stencilTestEnable", alias = "VkStencilOpState")]
    pub fn stencil(self, front: vk::StencilOpState, back: vk::StencilOpState) -> Self {
        self.with_state(|state| {
            state.depth_stencil.tests_stencil = true;
            state.depth_stencil.stencil =
                Some(Box::new(StencilFaces { front: front.into(), back: back.into() }));
        })
    }

    /// Rewrites the fragment shader to clamp what it writes to `FragDepth` between two push
    /// constants. Off by default.
    ///
    /// They go after the push constants of every stage, at
    /// [`Pipeline::depth_bounds_offset`](crate::Pipeline::depth_bounds_offset).
    pub fn clamp_frag_depth(mut self) -> Self {
        self.options().clamps_frag_depth = true;
        self
    }

    /// Sets `viewMask`: multiview renders to each layer whose bit is set. The default is 0, which
    /// turns multiview off.
    #[doc(alias = "viewMask", alias = "multiview")]
    pub fn view_mask(self, mask: u32) -> Self {
        self.with_state(|state| state.multiview.view_mask = mask)
    }

    /// Adds a state to `pDynamicStates`, so that it is set while recording. By default only the
    /// viewports and scissors are dynamic.
    ///
    /// The command recorder of the `ashpipe` crate takes a [`StateValue`](crate::StateValue) for it
    /// with each draw.
    #[doc(alias = "pDynamicStates", alias = "VkPipelineDynamicStateCreateInfo")]
    pub fn dynamic(self, dynamic: vk::DynamicState) -> Self {
        self.with_state(|state| state.dynamic.states.push(dynamic))
    }

    /// Sets whether the pipeline is linked from separately cached graphics pipeline libraries. Off
    /// by default.
    ///
    /// Linking is far quicker than compiling, once the shaders' libraries are cached. An optimized
    /// pipeline is then compiled in the background, and later builds return that one.
    ///
    /// The pipeline is compiled as usual where the device cannot link it quickly. So is one with a
    /// render pass, a `pNext` chain, input attachments, remapped attachments, rasterizer discard,
    /// its own robustness, or any create flag but those of its descriptor model.
    #[doc(alias = "VK_EXT_graphics_pipeline_library")]
    #[inline]
    pub fn fast_link(mut self, enabled: bool) -> Self {
        self.request.fast_links = enabled;
        self
    }

    /// Sets `renderPass` and `subpass`. By default the pipeline is for dynamic rendering.
    ///
    /// Still give the builder the subpass's targets, samples and view mask: it checks the shaders
    /// against them.
    ///
    /// Vulkan can reuse a handle's value, so the pipeline is cached only under an `identity`: a
    /// number of yours that stands for the render pass. With `None`, each build creates a new
    /// pipeline.
    ///
    /// # Safety
    ///
    /// The render pass belongs to this device, and lives until every build from this builder has
    /// ended, in the background too. Its subpass has the targets given to the builder and the input
    /// attachments that the shader reads. Render passes with the same identity are compatible.
    ///
    /// None of that is asked of a builder that is never built. To [check](Self::check) one, or to
    /// learn its [requirements](Self::requirements), a null handle will do.
    #[doc(alias = "renderPass", alias = "subpass")]
    pub unsafe fn render_pass(
        mut self,
        render_pass: vk::RenderPass,
        subpass: u32,
        identity: Option<u64>,
    ) -> Self {
        self.handles().foreign.render_pass =
            Some(RenderPass { raw: render_pass, subpass, identity });
        self
    }
}
