//! The state that extensions add, in a recording, by the rules of [`stored`](super::stored).

use ash::vk;
use ashpipe_layout::plain::Float;
use serde::{Deserialize, Serialize};

use crate::state::{
    AdvancedBlend, Clipping, Conservative, Extended, InputIndices, Lines, LocalRead,
    SampleLocations, ShadingRate, Vertices,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredExtended {
    conservative_mode: i32,
    conservative_extra_size: f32,
    line_mode: i32,
    is_stippled: bool,
    stipple_factor: u32,
    stipple_pattern: u16,
    clips_depth: Option<bool>,
    is_negative_one_to_one: bool,
    provoking_vertex: i32,
    stream: u32,
    has_sample_locations: bool,
    sample_grid: [u32; 2],
    sample_locations: Vec<[f32; 2]>,
    shading_rate: [u32; 2],
    combiners: [i32; 2],
    is_source_premultiplied: bool,
    is_target_premultiplied: bool,
    blend_overlap: i32,
    attachment_locations: Option<Vec<u32>>,
    input_indices: Option<StoredInputIndices>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct StoredInputIndices {
    colors: Vec<u32>,
    depth: Option<u32>,
    stencil: Option<u32>,
}

impl Default for StoredExtended {
    fn default() -> Self {
        Self::new(&Extended::default())
    }
}

impl StoredExtended {
    pub(super) fn new(state: &Extended) -> Self {
        let points = state.sample_locations.points.iter();
        let inputs = state.local_read.inputs.clone();
        Self {
            conservative_mode: state.conservative.mode.as_raw(),
            conservative_extra_size: state.conservative.extra_size.0,
            line_mode: state.lines.mode.as_raw(),
            is_stippled: state.lines.is_stippled,
            stipple_factor: state.lines.factor,
            stipple_pattern: state.lines.pattern,
            clips_depth: state.clipping.clips_depth,
            is_negative_one_to_one: state.clipping.is_negative_one_to_one,
            provoking_vertex: state.vertices.provoking.as_raw(),
            stream: state.vertices.stream,
            has_sample_locations: state.sample_locations.is_on,
            sample_grid: state.sample_locations.grid,
            sample_locations: points.map(|&[Float(x), Float(y)]| [x, y]).collect(),
            shading_rate: state.shading_rate.size,
            combiners: state.shading_rate.combiners.map(|combiner| combiner.as_raw()),
            is_source_premultiplied: state.advanced_blend.is_source_premultiplied,
            is_target_premultiplied: state.advanced_blend.is_target_premultiplied,
            blend_overlap: state.advanced_blend.overlap.as_raw(),
            attachment_locations: state.local_read.locations.clone(),
            input_indices: inputs.map(|InputIndices { colors, depth, stencil }| {
                StoredInputIndices { colors, depth, stencil }
            }),
        }
    }

    pub(super) fn restore(&self) -> Extended {
        let inputs = self.input_indices.clone();
        Extended {
            conservative: Conservative {
                mode: vk::ConservativeRasterizationModeEXT::from_raw(self.conservative_mode),
                extra_size: Float(self.conservative_extra_size),
            },
            lines: Lines {
                mode: vk::LineRasterizationModeKHR::from_raw(self.line_mode),
                is_stippled: self.is_stippled,
                factor: self.stipple_factor,
                pattern: self.stipple_pattern,
            },
            clipping: Clipping {
                clips_depth: self.clips_depth,
                is_negative_one_to_one: self.is_negative_one_to_one,
            },
            vertices: Vertices {
                provoking: vk::ProvokingVertexModeEXT::from_raw(self.provoking_vertex),
                stream: self.stream,
            },
            sample_locations: SampleLocations {
                is_on: self.has_sample_locations,
                grid: self.sample_grid,
                points: self.sample_locations.iter().map(|point| point.map(Float)).collect(),
            },
            shading_rate: ShadingRate {
                size: self.shading_rate,
                combiners: self.combiners.map(vk::FragmentShadingRateCombinerOpKHR::from_raw),
            },
            advanced_blend: AdvancedBlend {
                is_source_premultiplied: self.is_source_premultiplied,
                is_target_premultiplied: self.is_target_premultiplied,
                overlap: vk::BlendOverlapEXT::from_raw(self.blend_overlap),
            },
            local_read: LocalRead {
                locations: self.attachment_locations.clone(),
                inputs: inputs.map(|StoredInputIndices { colors, depth, stencil }| InputIndices {
                    colors,
                    depth,
                    stencil,
                }),
            },
        }
    }
}
