//! Which vertices the rasterizer takes: their stream, and the one that gives flat inputs.

use ash::ext;
use ash::vk::{self, DynamicState as Dynamic, ProvokingVertexModeEXT as Provoking};
use ashpipe_layout::{Warning, WarningKind};
use ashpipe_reflect::{BuiltIn, BuiltInVariable, SourcePositions, Stage, StorageClass};

use super::dynamic::Needs::{self, Both};
use super::{DynamicStates, Problems, State, StateBlock, Surroundings};
use crate::profile::{Audit, Enable, Feature, Property, Requirements};

pub(super) const DYNAMIC: &[(Dynamic, Needs)] = &[
    (
        Dynamic::PROVOKING_VERTEX_MODE_EXT,
        Both(
            Feature::EXTENDED_DYNAMIC_STATE3_PROVOKING_VERTEX_MODE,
            &[Enable::Extension(ext::provoking_vertex::NAME)],
        ),
    ),
    (
        Dynamic::RASTERIZATION_STREAM_EXT,
        Both(
            Feature::EXTENDED_DYNAMIC_STATE3_RASTERIZATION_STREAM,
            &[Enable::Feature(Feature::TRANSFORM_FEEDBACK)],
        ),
    ),
];

/// The outputs that the rasterizer itself reads.
const RASTERIZED: [BuiltIn; 4] =
    [BuiltIn::POSITION, BuiltIn::POINT_SIZE, BuiltIn::CLIP_DISTANCE, BuiltIn::CULL_DISTANCE];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Vertices {
    pub(crate) provoking: Provoking,
    pub(crate) stream: u32,
}

impl Vertices {
    pub(crate) const PLAIN: Self = Self { provoking: Provoking::FIRST_VERTEX, stream: 0 };

    pub(super) fn normalize(&mut self, dynamic: &DynamicStates) {
        if dynamic.has(Dynamic::PROVOKING_VERTEX_MODE_EXT) {
            self.provoking = Self::PLAIN.provoking;
        }
        if dynamic.has(Dynamic::RASTERIZATION_STREAM_EXT) {
            self.stream = Self::PLAIN.stream;
        }
    }

    pub(super) fn require(&self, needs: &mut Requirements) {
        if self.provoking != Self::PLAIN.provoking {
            needs.need(Feature::PROVOKING_VERTEX_LAST, "the last vertex as the provoking one");
        }
        if self.stream != 0 {
            const REASON: &str = "rasterizing a stream other than 0";
            needs.need(Feature::GEOMETRY_STREAMS, REASON);
            needs.need_property(
                Property::Named("transformFeedbackRasterizationStreamSelect"),
                REASON,
            );
        }
    }

    pub(super) fn audit(&self, audit: &mut Audit) {
        let stream = self.stream;
        if stream != 0 {
            audit.named_limit(u64::from(stream) + 1, ("maxTransformFeedbackStreams", 1), || {
                format!("rasterizing stream {stream}")
            });
        }
    }

    pub(crate) fn raw_provoking(
        &self,
    ) -> Option<vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT<'static>> {
        if self.provoking == Self::PLAIN.provoking {
            return None;
        }
        let info = vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT::default();
        Some(info.provoking_vertex_mode(self.provoking))
    }

    pub(crate) fn raw_stream(
        &self,
    ) -> Option<vk::PipelineRasterizationStateStreamCreateInfoEXT<'static>> {
        if self.stream == 0 {
            return None;
        }
        Some(
            vk::PipelineRasterizationStateStreamCreateInfoEXT::default()
                .rasterization_stream(self.stream),
        )
    }
}

/// Reports a rasterized stream that the position does not go to (02319). `state` is normalized.
pub(super) fn check_stream(state: &State, around: &Surroundings, problems: &mut Problems) {
    let stream = state.extended().vertices.stream;
    if stream == 0 {
        return;
    }
    if !around.has(Stage::Geometry) {
        problems
            .push(format!("stream {stream} is rasterized, but only a geometry stage has streams"));
    } else if let Some((output, problem)) = stray_output(state, around) {
        problems.push(problem);
        problems.point_at(output.position());
    }
}

/// The same for the default stream (02320). Drivers take such a pipeline, and programs have them.
pub(super) fn warn_of_stream(state: &State, around: &Surroundings, warnings: &mut Vec<Warning>) {
    if let Some((output, problem)) = stray_output(state, around) {
        let positions = SourcePositions::of([output.position()]);
        warnings.push(Warning::new(WarningKind::DoubtfulState, problem, positions));
    }
}

/// An output for the rasterizer that goes to another stream, with its message.
fn stray_output<'a>(
    state: &State,
    around: &Surroundings<'a>,
) -> Option<(BuiltInVariable<'a>, String)> {
    let geometry = around.stage(Stage::Geometry)?;
    let in_chain = vk::StructureType::PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT;
    if state.dynamic.has(Dynamic::RASTERIZATION_STREAM_EXT)
        || around.chains.block_holds(StateBlock::Rasterization, in_chain)
    {
        return None;
    }
    let stream = state.extended().vertices.stream;
    for output in geometry.built_ins() {
        let built_in = output.built_in();
        if output.storage_class() == StorageClass::OUTPUT
            && RASTERIZED.contains(&built_in)
            && output.stream() != stream
        {
            let problem = format!(
                "the {geometry} writes {built_in} to stream {}, but `rasterization_stream` is {stream}",
                output.stream()
            );
            return Some((output, problem));
        }
    }
    None
}
