//! The builder's methods for the graphics state that extensions add.

use ash::vk;
use ashpipe_layout::plain::Float;

use super::PipelineBuilder;
use crate::state::{
    AdvancedBlend, Conservative, Extended, InputIndices, SampleLocations, ShadingRate,
};

/// Graphics state from extensions. Each needs its feature only if it differs from the default. See
/// also [`VertexBuffer::divisor`](crate::VertexBuffer::divisor) and
/// [`ColorTarget::write_enable`](crate::ColorTarget::write_enable).
impl PipelineBuilder<'_> {
    fn with_extended(self, change: impl FnOnce(&mut Extended)) -> Self {
        self.with_state(|state| change(state.extended.get_or_insert_default()))
    }

    /// Sets `conservativeRasterizationMode`: a primitive covers every pixel that it touches, or only
    /// those that it fills. An overestimated one grows by `extra_size` pixels. It is off by default.
    pub fn conservative_rasterization(
        self,
        mode: vk::ConservativeRasterizationModeEXT,
        extra_size: f32,
    ) -> Self {
        self.with_extended(|state| {
            state.conservative = Conservative { mode, extra_size: Float(extra_size) }
        })
    }

    /// Sets `lineRasterizationMode`. By default the device chooses.
    pub fn line_mode(self, mode: vk::LineRasterizationModeKHR) -> Self {
        self.with_extended(|state| state.lines.mode = mode)
    }

    /// Draws lines only where `pattern` has a bit set, from the lowest on. Each bit lasts for
    /// `factor` pixels, from 1 to 256.
    pub fn line_stipple(self, factor: u32, pattern: u16) -> Self {
        self.with_extended(|state| {
            state.lines.is_stippled = true;
            state.lines.factor = factor;
            state.lines.pattern = pattern;
        })
    }

    /// Sets `provokingVertexMode`: which vertex of a primitive gives its flat inputs. The default is
    /// the first.
    pub fn provoking_vertex(self, mode: vk::ProvokingVertexModeEXT) -> Self {
        self.with_extended(|state| state.vertices.provoking = mode)
    }

    /// Sets `rasterizationStream`: which of a geometry stage's streams is drawn. The default is 0.
    pub fn rasterization_stream(self, stream: u32) -> Self {
        self.with_extended(|state| state.vertices.stream = stream)
    }

    /// Sets `depthClipEnable`: whether primitives are clipped at the near and far planes. By default
    /// they are, unless depth is [clamped](Self::depth_clamp).
    pub fn depth_clip(self, enabled: bool) -> Self {
        self.with_extended(|state| state.clipping.clips_depth = Some(enabled))
    }

    /// Sets `negativeOneToOne`: the near plane is at a depth of -1, as in OpenGL, and not at 0.
    pub fn depth_clip_negative_one_to_one(self, enabled: bool) -> Self {
        self.with_extended(|state| state.clipping.is_negative_one_to_one = enabled)
    }

    /// Sets `domainOrigin` of tessellation. The default is the upper left; OpenGL's is the lower.
    pub fn tessellation_origin(self, origin: vk::TessellationDomainOrigin) -> Self {
        self.with_state(|state| state.tessellation.origin = origin)
    }

    /// Puts the [samples](Self::samples) at `locations`, from 0 to 1 within their pixels. It has
    /// those of each pixel of a `grid` in turn, row by row, and the grid repeats over the target.
    pub fn sample_locations(self, grid: [u32; 2], locations: &[[f32; 2]]) -> Self {
        let points = locations.iter().map(|location| location.map(Float)).collect();
        self.with_extended(|state| {
            state.sample_locations = SampleLocations { is_on: true, grid, points }
        })
    }

    /// Runs the fragment shader once for each block of `size` pixels, whose sides are 1, 2 or 4.
    /// The `combiners` merge that with the primitive's rate, and then with the attachment's. The
    /// default is one pixel, with `KEEP` for both.
    pub fn shading_rate(
        self,
        size: [u32; 2],
        combiners: [vk::FragmentShadingRateCombinerOpKHR; 2],
    ) -> Self {
        self.with_extended(|state| state.shading_rate = ShadingRate { size, combiners })
    }

    /// Sets how [advanced blend operations](crate::Blend::advanced) read their colours.
    pub fn advanced_blend(self, settings: AdvancedBlend) -> Self {
        self.with_extended(|state| state.advanced_blend = settings)
    }

    /// Gives each colour target the location of the output that it takes, or `None` to leave it
    /// alone. By default target N takes location N. Record the same with
    /// [`Pipeline::map_attachments`](crate::Pipeline::map_attachments).
    pub fn attachment_locations(self, locations: &[Option<u32>]) -> Self {
        self.with_extended(|state| state.local_read.locations = Some(numbers(locations)))
    }

    /// Gives each colour target, and the depth and stencil aspects, the index of the input
    /// attachment that reads it. By default colour target N is input attachment N, and depth and
    /// stencil go to those with no index. Record the same with
    /// [`Pipeline::map_attachments`](crate::Pipeline::map_attachments).
    pub fn input_attachment_indices(
        self,
        colors: &[Option<u32>],
        depth: Option<u32>,
        stencil: Option<u32>,
    ) -> Self {
        let inputs = InputIndices { colors: numbers(colors), depth, stencil };
        self.with_extended(|state| state.local_read.inputs = Some(inputs))
    }
}

fn numbers(given: &[Option<u32>]) -> Vec<u32> {
    given.iter().map(|number| number.unwrap_or(vk::ATTACHMENT_UNUSED)).collect()
}
