//! Checking a draw's vertex buffers against its pipeline and its counts.

use ash::vk;
use ashpipe_layout::FormatInfo;
use ashpipe_pipeline::GraphicsState;

use super::inputs::Input;
use super::{Draw, Source};
use crate::Result;
use crate::error::ensure;

impl Draw<'_, '_, '_> {
    /// Checks that the pipeline takes this kind of draw, and that the buffers hold what it reads.
    pub(super) fn check_geometry(
        &self,
        state: &GraphicsState,
        vertices: &[Input],
        source: &Source,
    ) -> Result {
        // Only a mesh pipeline has no topology.
        let has_mesh_stage = state.topology().is_none();
        if source.is_mesh {
            ensure!(has_mesh_stage, "`draw_mesh` needs a pipeline with a mesh stage");
        } else {
            ensure!(!has_mesh_stage, "a pipeline with a mesh stage is drawn with `draw_mesh`");
        }
        self.check_vertex_buffers(state, vertices)?;
        self.check_attributes(state, vertices, source)
    }

    fn check_vertex_buffers(&self, state: &GraphicsState, vertices: &[Input]) -> Result {
        let given = vertices.len();
        // With dynamic vertex input, only the device limits the number of buffers.
        let wanted = if state.dynamic_states().contains(&vk::DynamicState::VERTEX_INPUT_EXT) {
            let limits = self.pass.commands.device.gpu().limits();
            given.min(limits.core().max_vertex_input_bindings as usize)
        } else {
            state.vertex_layout().bindings().len()
        };
        ensure!(
            given == wanted,
            "the pipeline takes {wanted} vertex buffers, but {given} were given"
        );
        for (index, input) in vertices.iter().enumerate() {
            ensure!(!input.bytes.is_empty(), "vertex buffer {index} is empty");
        }
        Ok(())
    }

    /// Checks that each attribute is aligned, and in its buffer for every vertex or instance.
    fn check_attributes(
        &self,
        state: &GraphicsState,
        vertices: &[Input],
        source: &Source,
    ) -> Result {
        let layout = state.vertex_layout();
        if source.first_instance > 0 && !layout.divisors().is_empty() {
            // The older extension has no such property, and always allows it.
            let abilities = self.pass.commands.device.context().abilities();
            let allows = abilities.property("supportsNonZeroFirstInstance");
            ensure!(
                allows.is_none_or(|allows| allows.to_bits() != 0),
                "with a vertex divisor, this device can only start at instance 0"
            );
        }
        for attribute in layout.attributes() {
            let vk::VertexInputAttributeDescription { location, binding, format, offset } =
                *attribute;
            let range = &vertices[binding as usize].bytes;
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
                    "{count} {unit} need {needed} bytes for location {location}, but vertex buffer \
                     {binding} has {size}"
                );
            }
            let alignment = info.alignment();
            ensure!(
                range.start.is_multiple_of(alignment.into()),
                "vertex buffer {binding} starts at byte {}, but {format:?} aligns to {alignment}",
                range.start
            );
        }
        Ok(())
    }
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
