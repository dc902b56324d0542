//! The blocks of state that extensions add. Few pipelines have any, so they are kept out of line.

use ash::vk::StructureType as Type;

use super::{
    AdvancedBlend, Clipping, Conservative, GraphicsState, Lines, LocalRead, Problems,
    SampleLocations, ShadingRate, State, StateBlock, Surroundings, Vertices,
};
use crate::profile::{Audit, Requirements};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Extended {
    pub(crate) conservative: Conservative,
    pub(crate) lines: Lines,
    pub(crate) clipping: Clipping,
    pub(crate) vertices: Vertices,
    pub(crate) sample_locations: SampleLocations,
    pub(crate) shading_rate: ShadingRate,
    pub(crate) advanced_blend: AdvancedBlend,
    pub(crate) local_read: LocalRead,
}

pub(super) static PLAIN: Extended = Extended {
    conservative: Conservative::PLAIN,
    lines: Lines::PLAIN,
    clipping: Clipping::PLAIN,
    vertices: Vertices::PLAIN,
    sample_locations: SampleLocations::PLAIN,
    shading_rate: ShadingRate::PLAIN,
    advanced_blend: AdvancedBlend::new(),
    local_read: LocalRead::PLAIN,
};

impl Default for Extended {
    fn default() -> Self {
        PLAIN.clone()
    }
}

impl Extended {
    /// `state` is the rest, which is normalized already.
    pub(super) fn normalize(
        &mut self,
        state: &State,
        around: &Surroundings,
        problems: &mut Problems,
    ) {
        if state.raster.discards {
            // The mapping says which passes it may be used in, and the stream must still be that of
            // the position.
            let vertices = Vertices { stream: self.vertices.stream, ..Vertices::PLAIN };
            *self = Self { local_read: self.local_read.clone(), vertices, ..Self::default() };
        }
        self.conservative.normalize(&state.dynamic, problems);
        self.lines.normalize(state, problems);
        self.clipping.normalize(state);
        self.vertices.normalize(&state.dynamic);
        self.sample_locations.normalize(state, around, problems);
        self.shading_rate.normalize(&state.dynamic, problems);
        self.advanced_blend.normalize(&state.output);
    }

    pub(super) fn require(&self, state: &State, around: &Surroundings, needs: &mut Requirements) {
        self.conservative.require(state, around, needs);
        self.lines.require(needs);
        self.clipping.require(needs);
        self.vertices.require(needs);
        self.sample_locations.require(needs);
        self.shading_rate.require(needs);
        self.advanced_blend.require(&state.output, needs);
        self.local_read.require(needs);
    }

    pub(super) fn audit(&self, audit: &mut Audit) {
        self.conservative.audit(audit);
        self.lines.audit(audit);
        self.vertices.audit(audit);
        self.sample_locations.audit(audit);
        self.local_read.audit(audit);
    }
}

impl GraphicsState {
    /// Reports each struct that a setter calls for and that the caller's chain holds too. Vulkan
    /// allows only one of each.
    pub(super) fn check_doubles(&self, around: &Surroundings, problems: &mut Problems) {
        use StateBlock::*;
        let chains = around.chains;
        if chains.iter().next().is_none() {
            return;
        }
        let state = &self.state;
        let own = state.extended();
        #[rustfmt::skip]
        let structs = [
            (Some(VertexInput), Type::PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_KHR, !self.vertex.divisors().is_empty()),
            (Some(Tessellation), Type::PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO, state.tessellation.raw_origin().is_some()),
            (Some(Viewport), Type::PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT, own.clipping.raw_range().is_some()),
            (Some(Rasterization), Type::PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT, own.clipping.raw().is_some()),
            (Some(Rasterization), Type::PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT, own.conservative != Conservative::PLAIN),
            (Some(Rasterization), Type::PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_KHR, own.lines.raw().is_some()),
            (Some(Rasterization), Type::PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT, own.vertices.raw_provoking().is_some()),
            (Some(Rasterization), Type::PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT, own.vertices.raw_stream().is_some()),
            (Some(Multisample), Type::PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT, own.sample_locations != SampleLocations::PLAIN),
            (Some(ColorBlend), Type::PIPELINE_COLOR_BLEND_ADVANCED_STATE_CREATE_INFO_EXT, own.advanced_blend.raw().is_some()),
            (Some(ColorBlend), Type::PIPELINE_COLOR_WRITE_CREATE_INFO_EXT, state.output.has_disabled_writes()),
            (None, Type::PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR, own.shading_rate.raw().is_some()),
            (None, Type::RENDERING_ATTACHMENT_LOCATION_INFO_KHR, own.local_read.raw_locations().is_some()),
            (None, Type::RENDERING_INPUT_ATTACHMENT_INDEX_INFO_KHR, own.local_read.raw_inputs().is_some()),
        ];
        for (block, s_type, is_set) in structs {
            let is_given = match block {
                Some(block) => chains.block_holds(block, s_type),
                None => chains.pipeline_holds(s_type),
            };
            if is_set && is_given {
                problems
                    .push(format!("{s_type:?} is in a chain, but the builder sets that state too"));
            }
        }
    }
}
