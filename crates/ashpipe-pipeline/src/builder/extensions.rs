//! The builder's methods for the graphics state that extensions add.

use ash::vk;
use ashpipe_layout::plain::Float;

use super::PipelineBuilder;
use crate::state::{
    AdvancedBlend, Conservative, Extended, InputIndices, SampleLocations, ShadingRate,
};

/// Graphics state from extensions. Each setting needs its extension or feature only if it differs
/// from the default. See also [`VertexBuffer::divisor`](crate::VertexBuffer::divisor) and
/// [`ColorTarget::write_enable`](crate::ColorTarget::write_enable).
impl PipelineBuilder<'_> {
    fn with_extended(self, change: impl FnOnce(&mut Extended)) -> Self {
        self.with_state(|state| change(state.extended.get_or_insert_default()))
    }

    /// Sets `conservativeRasterizationMode` and `extraPrimitiveOverestimationSize`. The defaults
    /// are `DISABLED` and 0.
    ///
    /// An overestimated primitive covers every pixel that it touches, and grows by `extra_size`
    /// pixels. An underestimated one covers only the pixels that it fills.
    #[doc(alias = "conservativeRasterizationMode")]
    #[doc(alias = "extraPrimitiveOverestimationSize")]
    pub fn conservative_rasterization(
        self,
        mode: vk::ConservativeRasterizationModeEXT,
        extra_size: f32,
    ) -> Self {
        self.with_extended(|state| {
            state.conservative = Conservative { mode, extra_size: Float(extra_size) }
        })
    }

    /// Sets `lineRasterizationMode`. The default is `DEFAULT`, with which the device chooses.
    #[doc(alias = "lineRasterizationMode")]
    pub fn line_mode(self, mode: vk::LineRasterizationModeKHR) -> Self {
        self.with_extended(|state| state.lines.mode = mode)
    }

    /// Turns on `stippledLineEnable`, and sets `lineStippleFactor` and `lineStipplePattern`. Off by
    /// default.
    ///
    /// Lines are drawn only where `pattern` has a bit set, starting from the lowest. Each bit lasts
    /// for `factor` pixels, from 1 to 256.
    #[doc(alias = "stippledLineEnable")]
    #[doc(alias = "lineStippleFactor")]
    #[doc(alias = "lineStipplePattern")]
    pub fn line_stipple(self, factor: u32, pattern: u16) -> Self {
        self.with_extended(|state| {
            state.lines.is_stippled = true;
            state.lines.factor = factor;
            state.lines.pattern = pattern;
        })
    }

    /// Sets `provokingVertexMode`: which vertex of a primitive supplies flat-shaded inputs. The
    /// default is `FIRST_VERTEX`.
    #[doc(alias = "provokingVertexMode")]
    pub fn provoking_vertex(self, mode: vk::ProvokingVertexModeEXT) -> Self {
        self.with_extended(|state| state.vertices.provoking = mode)
    }

    /// Sets `rasterizationStream`: which of a geometry stage's vertex streams is rasterized. The
    /// default is 0.
    #[doc(alias = "rasterizationStream")]
    pub fn rasterization_stream(self, stream: u32) -> Self {
        self.with_extended(|state| state.vertices.stream = stream)
    }

    /// Sets `depthClipEnable`: primitives are clipped at the near and far planes. On by default,
    /// unless [`depth_clamp`](Self::depth_clamp) is on.
    #[doc(alias = "depthClipEnable")]
    pub fn depth_clip(self, enabled: bool) -> Self {
        self.with_extended(|state| state.clipping.clips_depth = Some(enabled))
    }

    /// Sets `negativeOneToOne`: the near plane is at a depth of -1, as in OpenGL, and not at 0. Off
    /// by default.
    #[doc(alias = "negativeOneToOne")]
    pub fn depth_clip_negative_one_to_one(self, enabled: bool) -> Self {
        self.with_extended(|state| state.clipping.is_negative_one_to_one = enabled)
    }

    /// Sets the `domainOrigin` of tessellation. The default is `UPPER_LEFT`; OpenGL's is
    /// `LOWER_LEFT`.
    #[doc(alias = "domainOrigin")]
    pub fn tessellation_origin(self, origin: vk::TessellationDomainOrigin) -> Self {
        self.with_state(|state| state.tessellation.origin = origin)
    }

    /// Turns on `sampleLocationsEnable`, and sets `sampleLocationGridSize` and `pSampleLocations`.
    /// Off by default.
    ///
    /// `locations` holds the [samples](Self::samples) of each pixel of `grid` in turn, row by row,
    /// with coordinates from 0 to 1 within the pixel. The grid repeats over the attachment.
    #[doc(alias = "sampleLocationsEnable")]
    #[doc(alias = "sampleLocationGridSize")]
    #[doc(alias = "pSampleLocations")]
    pub fn sample_locations(self, grid: [u32; 2], locations: &[[f32; 2]]) -> Self {
        let points = locations.iter().map(|location| location.map(Float)).collect();
        self.with_extended(|state| {
            state.sample_locations = SampleLocations { is_on: true, grid, points }
        })
    }

    /// Sets `fragmentSize` and `combinerOps` of the fragment shading rate. The default is one
    /// pixel, with `KEEP` for both combiners.
    ///
    /// The fragment shader runs once for each block of `size` pixels, whose sides are 1, 2 or 4.
    /// The `combiners` merge that rate with the primitive's, and then with the attachment's.
    #[doc(alias = "fragmentSize", alias = "combinerOps")]
    pub fn shading_rate(
        self,
        size: [u32; 2],
        combiners: [vk::FragmentShadingRateCombinerOpKHR; 2],
    ) -> Self {
        self.with_extended(|state| state.shading_rate = ShadingRate { size, combiners })
    }

    /// Sets `VkPipelineColorBlendAdvancedStateCreateInfoEXT`: how
    /// [advanced blend operations](crate::Blend::advanced) read their colours. The default is
    /// [`AdvancedBlend::new`].
    #[doc(alias = "VkPipelineColorBlendAdvancedStateCreateInfoEXT")]
    pub fn advanced_blend(self, settings: AdvancedBlend) -> Self {
        self.with_extended(|state| state.advanced_blend = settings)
    }

    /// Sets `pColorAttachmentLocations`: the fragment output location that each colour attachment
    /// takes, or `None` to leave it unwritten. By default attachment N takes location N.
    ///
    /// Record the same mapping with
    /// [`Pipeline::map_attachments`](crate::Pipeline::map_attachments).
    #[doc(alias = "pColorAttachmentLocations")]
    pub fn attachment_locations(self, locations: &[Option<u32>]) -> Self {
        self.with_extended(|state| state.local_read.locations = Some(numbers(locations)))
    }

    /// Sets `pColorAttachmentInputIndices`, `pDepthInputAttachmentIndex` and
    /// `pStencilInputAttachmentIndex`: the index of the input attachment that reads each.
    ///
    /// By default colour attachment N is input attachment N, and depth and stencil are read by the
    /// input attachments that have no index. Record the same mapping with
    /// [`Pipeline::map_attachments`](crate::Pipeline::map_attachments).
    #[doc(alias = "pColorAttachmentInputIndices")]
    #[doc(alias = "pDepthInputAttachmentIndex")]
    #[doc(alias = "pStencilInputAttachmentIndex")]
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
