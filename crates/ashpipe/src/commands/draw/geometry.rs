//! Checking a draw's vertex buffers against its pipeline and its counts.

use ash::vk;
use ashpipe_layout::FormatInfo;
use ashpipe_pipeline::{GraphicsState, Pipeline, Stage};

use super::inputs::Input;
use super::{Draw, Source};
use crate::error::{ensure, misuse};
use crate::{Error, Result};

impl Draw<'_, '_, '_> {
    /// Checks that the pipeline takes this kind of draw, and that the buffers hold what it reads.
    pub(super) fn check_geometry(
        &self,
        pipeline: &Pipeline,
        state: &GraphicsState,
        vertices: &[Input],
        source: &Source,
    ) -> Result {
        // Only a mesh pipeline has no topology.
        let has_mesh_stage = state.topology().is_none();
        if source.is_mesh {
            ensure!(
                has_mesh_stage,
                WrongPipeline,
                "`draw_mesh` needs a pipeline with a mesh stage; end this draw with `draw` or \
                 `draw_indexed`"
            );
        } else {
            ensure!(
                !has_mesh_stage,
                WrongPipeline,
                "a pipeline with a mesh stage is drawn with `draw_mesh`"
            );
        }
        self.check_vertex_buffers(pipeline, state, vertices)?;
        self.check_attributes(pipeline, state, vertices, source)
    }

    fn check_vertex_buffers(
        &self,
        pipeline: &Pipeline,
        state: &GraphicsState,
        vertices: &[Input],
    ) -> Result {
        let resources = &self.pass.commands.record.resources;
        let given = vertices.len();
        // With dynamic vertex input, only the device limits the number of buffers.
        let wanted = if state.dynamic_states().contains(&vk::DynamicState::VERTEX_INPUT_EXT) {
            let limits = self.pass.commands.device.gpu().limits();
            given.min(limits.core().max_vertex_input_bindings as usize)
        } else {
            state.vertex_layout().bindings().len()
        };
        if given < wanted {
            return Err(missing_buffer(pipeline, state, given));
        }
        ensure!(
            given == wanted,
            InvalidArgument,
            "the pipeline takes {wanted} vertex buffers, but {given} were given; call \
             `.vertices(..)` once for each buffer"
        );
        for (index, input) in vertices.iter().enumerate() {
            ensure!(
                !input.bytes.is_empty(),
                TooSmall,
                "vertex buffer {index} is empty ({})",
                input.object(resources)
            );
        }
        Ok(())
    }

    /// Checks that each attribute is aligned, and in its buffer for every vertex or instance.
    fn check_attributes(
        &self,
        pipeline: &Pipeline,
        state: &GraphicsState,
        vertices: &[Input],
        source: &Source,
    ) -> Result {
        let resources = &self.pass.commands.record.resources;
        let layout = state.vertex_layout();
        if source.first_instance > 0 && !layout.divisors().is_empty() {
            // The older extension has no such property, and always allows it.
            let abilities = self.pass.commands.device.context().abilities();
            let allows = abilities.property("supportsNonZeroFirstInstance");
            ensure!(
                allows.is_none_or(|allows| allows.to_bits() != 0),
                MissingFeature,
                "with a vertex divisor, this device can only start at instance 0; start the range \
                 of instances there"
            );
        }
        for attribute in layout.attributes() {
            let vk::VertexInputAttributeDescription { location, binding, format, offset } =
                *attribute;
            let input = &vertices[binding as usize];
            let range = &input.bytes;
            let described = layout.bindings()[binding as usize];
            let Some(info) = FormatInfo::of(format) else { continue };
            let (count, unit) = match described.input_rate {
                vk::VertexInputRate::INSTANCE => (source.instances, "instances"),
                _ => (source.vertices, "vertices"),
            };
            let elements = elements_read(count, source.first_instance, layout.divisor(binding));
            if elements > 0 {
                // The last element need not fill its stride.
                let last_start = u64::from(elements - 1) * u64::from(described.stride);
                let needed = last_start + u64::from(offset + info.block_size());
                let size = range.end - range.start;
                ensure!(
                    needed <= size,
                    TooSmall,
                    "{count} {unit} need {needed} bytes for {}, but vertex buffer {binding} has \
                     {size} ({}); draw fewer, or give more to `.vertices(..)`",
                    attribute_label(pipeline, location),
                    input.object(resources)
                );
            }
            let alignment = info.alignment();
            ensure!(
                range.start.is_multiple_of(alignment.into()),
                Misaligned,
                "vertex buffer {binding} starts at byte {} of {}, but {} is {format:?}, which \
                 aligns to {alignment}",
                range.start,
                input.object(resources),
                attribute_label(pipeline, location)
            );
        }
        Ok(())
    }
}

/// The error for a draw that has only the first `given` of its vertex buffers.
#[cold]
fn missing_buffer(pipeline: &Pipeline, state: &GraphicsState, given: usize) -> Error {
    let layout = state.vertex_layout();
    let mut unfed = Vec::new();
    for attribute in layout.attributes() {
        if attribute.binding as usize >= given {
            unfed.push(attribute_label(pipeline, attribute.location));
        }
    }
    let mut consequence = String::new();
    if !unfed.is_empty() {
        consequence = format!(", so nothing feeds {}", unfed.join(", "));
    }
    let wanted = layout.bindings().len();
    let noun = if wanted == 1 { "buffer" } else { "buffers" };
    misuse!(
        MissingVertexBuffer,
        "the pipeline takes {wanted} vertex {noun}, but {given} were given{consequence}; call \
         `.vertices(..)` once for each buffer"
    )
}

/// What errors call the vertex attribute at `location`.
#[cold]
fn attribute_label(pipeline: &Pipeline, location: u32) -> String {
    for entry in pipeline.entry_points() {
        if entry.stage() != Stage::Vertex {
            continue;
        }
        for input in entry.inputs() {
            for slot in input.slots() {
                if (slot.location()..slot.location() + slot.locations()).contains(&location) {
                    return format!("attribute {input} (location {location})");
                }
            }
        }
    }
    format!("location {location}")
}

/// How many elements of a buffer are read by the vertices or instances up to `end`. A divisor
/// counts from the first instance.
#[inline]
fn elements_read(end: u32, first_instance: u32, divisor: u32) -> u32 {
    if divisor == 1 {
        return end;
    }
    let Some(last) = end.checked_sub(first_instance.saturating_add(1)) else { return 0 };
    first_instance + last.checked_div(divisor).unwrap_or(0) + 1
}
