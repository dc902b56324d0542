//! The builder's methods for graphics state.

use std::ops::RangeInclusive;

use ash::vk;
use ashpipe_layout::VertexBuffer;
use ashpipe_layout::plain::Float;

use super::PipelineBuilder;
use crate::request::RenderPass;
use crate::state::{ColorTarget, DepthBias, State, StencilFaces};

/// Graphics state. Viewport and scissor are always dynamic. Other kinds of pipeline ignore all this.
impl PipelineBuilder<'_> {
    #[inline]
    pub(super) fn with_state(mut self, change: impl FnOnce(&mut State)) -> Self {
        change(self.request.state.get_or_insert_default());
        self
    }

    /// Adds the next vertex buffer. With none, all inputs are packed into buffer 0 by location.
    pub fn vertex_buffer(self, buffer: VertexBuffer) -> Self {
        self.with_state(|state| state.assembly.buffers.push(buffer))
    }

    /// Sets the topology. The default is what a tessellation or geometry stage takes, or else a
    /// list of triangles.
    #[inline]
    pub fn topology(self, topology: vk::PrimitiveTopology) -> Self {
        self.with_state(|state| state.assembly.topology = Some(topology))
    }

    /// Has the highest index start a new strip.
    pub fn primitive_restart(self, enabled: bool) -> Self {
        self.with_state(|state| state.assembly.restarts = enabled)
    }

    /// Sets the vertices of an input patch. The default is the size of the output patch.
    pub fn patch_points(self, count: u32) -> Self {
        self.with_state(|state| state.tessellation.patch_points = count)
    }

    /// Sets how many viewports and scissors there are. The default is 1.
    pub fn viewports(self, count: u32) -> Self {
        self.with_state(|state| state.raster.viewports = count)
    }

    /// Discards all primitives before they are rasterized. A fragment stage still counts toward
    /// the layout, but is not compiled.
    pub fn rasterizer_discard(self, enabled: bool) -> Self {
        self.with_state(|state| state.raster.discards = enabled)
    }

    /// Clamps depth to the viewport's range instead of clipping at the near and far planes.
    pub fn depth_clamp(self, enabled: bool) -> Self {
        self.with_state(|state| state.raster.clamps_depth = enabled)
    }

    /// Draws polygons filled, which is the default, or as lines or points.
    pub fn polygon_mode(self, mode: vk::PolygonMode) -> Self {
        self.with_state(|state| state.raster.polygon_mode = mode)
    }

    /// Sets which faces are culled. By default none is.
    #[inline]
    pub fn cull(self, faces: vk::CullModeFlags) -> Self {
        self.with_state(|state| state.raster.cull = faces)
    }

    /// Sets which winding is the front. The default is counter-clockwise.
    #[inline]
    pub fn front_face(self, winding: vk::FrontFace) -> Self {
        self.with_state(|state| state.raster.front_face = winding)
    }

    /// Offsets depth by a constant and by the slope, up to `clamp` unless that is 0.
    pub fn depth_bias(self, constant: f32, slope: f32, clamp: f32) -> Self {
        self.with_state(|state| {
            state.raster.has_bias = true;
            state.raster.bias =
                DepthBias { constant: Float(constant), clamp: Float(clamp), slope: Float(slope) };
        })
    }

    /// Sets the width of lines, in pixels. The default is 1.
    pub fn line_width(self, width: f32) -> Self {
        self.with_state(|state| state.raster.line_width = Float(width))
    }

    /// Sets the samples of each pixel. The default is 1.
    #[inline]
    pub fn samples(self, samples: vk::SampleCountFlags) -> Self {
        self.with_state(|state| state.multisample.samples = samples)
    }

    /// Runs the fragment shader for at least this share of the samples.
    pub fn sample_shading(self, share: f32) -> Self {
        self.with_state(|state| state.multisample.shading = Some(Float(share)))
    }

    /// Covers only the samples whose bits are set.
    pub fn sample_mask(self, mask: u64) -> Self {
        self.with_state(|state| state.multisample.mask = mask)
    }

    /// Derives coverage from the alpha of the first output.
    pub fn alpha_to_coverage(self, enabled: bool) -> Self {
        self.with_state(|state| state.multisample.alpha_to_coverage = enabled)
    }

    /// Replaces the alpha of every output by 1.
    pub fn alpha_to_one(self, enabled: bool) -> Self {
        self.with_state(|state| state.multisample.alpha_to_one = enabled)
    }

    /// Adds the target of the next fragment output location: a format, or a [`ColorTarget`].
    #[inline]
    pub fn color_target(self, target: impl Into<ColorTarget>) -> Self {
        self.with_state(|state| state.output.colors.push(target.into()))
    }

    /// Sets the colour that constant blend factors refer to.
    pub fn blend_constants(self, color: [f32; 4]) -> Self {
        self.with_state(|state| state.output.blend_constants = color.map(Float))
    }

    /// Combines outputs with their targets bit by bit, instead of blending.
    pub fn logic_op(self, op: vk::LogicOp) -> Self {
        self.with_state(|state| {
            state.output.has_logic_op = true;
            state.output.logic_op = op;
        })
    }

    /// Sets the format of the depth and stencil target. Unless told otherwise, the pipeline then
    /// keeps fragments of `LESS` depth, and writes their depth.
    #[inline]
    pub fn depth_target(self, format: vk::Format) -> Self {
        self.with_state(|state| state.output.depth_format = format)
    }

    /// Sets the depth test. `None` turns it off, and depth writes with it.
    #[inline]
    pub fn depth_test(self, compare: impl Into<Option<vk::CompareOp>>) -> Self {
        let compare = compare.into();
        self.with_state(|state| {
            state.depth_stencil.tests_depth = compare.is_some();
            state.depth_stencil.compare = compare.unwrap_or(vk::CompareOp::LESS);
        })
    }

    /// Sets whether fragments that pass the depth test write their depth.
    #[inline]
    pub fn depth_write(self, enabled: bool) -> Self {
        self.with_state(|state| state.depth_stencil.writes_depth = enabled)
    }

    /// Keeps only fragments where the depth already stored is within `bounds`.
    pub fn depth_bounds(self, bounds: RangeInclusive<f32>) -> Self {
        self.with_state(|state| {
            state.depth_stencil.tests_bounds = true;
            state.depth_stencil.min_bound = Float(*bounds.start());
            state.depth_stencil.max_bound = Float(*bounds.end());
        })
    }

    /// Turns the stencil test on.
    pub fn stencil(self, front: vk::StencilOpState, back: vk::StencilOpState) -> Self {
        self.with_state(|state| {
            state.depth_stencil.tests_stencil = true;
            state.depth_stencil.stencil =
                Some(Box::new(StencilFaces { front: front.into(), back: back.into() }));
        })
    }

    /// Clamps what the fragment shader writes to `FragDepth` between two push constants, which go
    /// after those of every stage; see [`Pipeline::depth_bounds_offset`](crate::Pipeline::depth_bounds_offset).
    pub fn clamp_frag_depth(mut self) -> Self {
        self.options().clamps_frag_depth = true;
        self
    }

    /// Renders to each layer whose bit is set, with multiview.
    pub fn view_mask(self, mask: u32) -> Self {
        self.with_state(|state| state.multiview.view_mask = mask)
    }

    /// Leaves a piece of state to be set while recording. ashpipe's recorder takes a
    /// [`StateValue`](crate::StateValue) for it with each draw.
    pub fn dynamic(self, dynamic: vk::DynamicState) -> Self {
        self.with_state(|state| state.dynamic.states.push(dynamic))
    }

    /// Links the pipeline from separately cached libraries, which is far quicker than compiling it
    /// when its shaders are known. An optimized one is then compiled in the background, and later
    /// builds return that. Where the device cannot do this, the pipeline is compiled as usual.
    #[inline]
    pub fn fast_link(mut self, enabled: bool) -> Self {
        self.request.fast_links = enabled;
        self
    }

    /// Builds for a subpass instead of dynamic rendering. Targets, samples and the view mask are
    /// still given to the builder, which checks the shaders against them.
    ///
    /// A handle's value can be reused, so the pipeline is cached only under an `identity`.
    ///
    /// # Safety
    ///
    /// The render pass belongs to this device, and lives until every build from this builder has
    /// ended, in the background too. Its subpass has the targets given to the builder and the input
    /// attachments that the shader reads. Render passes with the same identity are compatible.
    ///
    /// None of that is asked of a builder that is never built. To [check](Self::check) one, or to
    /// learn its [requirements](Self::requirements), a null handle will do.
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
