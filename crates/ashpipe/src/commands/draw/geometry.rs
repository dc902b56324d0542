//! Checking a draw's vertex and index buffers against its pipeline and its counts.

use ash::vk::{self, BufferUsageFlags as Usage};
use ashpipe_layout::FormatInfo;
use ashpipe_pipeline::GraphicsState;

use super::{Draw, Source};
use crate::error::ensure;
use crate::{Error, Result};

impl Draw<'_, '_, '_> {
    /// Checks that the pipeline takes this kind of draw, and that the buffers hold what it reads.
    pub(super) fn check_geometry(&self, state: &GraphicsState, source: &Source) -> Result {
        // Only a mesh pipeline has no topology.
        let has_mesh_stage = state.topology().is_none();
        if source.is_mesh {
            ensure!(has_mesh_stage, "`draw_mesh` needs a pipeline with a mesh stage");
        } else {
            ensure!(!has_mesh_stage, "a pipeline with a mesh stage is drawn with `draw_mesh`");
        }
        self.check_vertex_buffers(state)?;
        self.check_attributes(state, source)?;
        if let Some(count) = source.indices {
            self.check_indices(count)?;
        }
        Ok(())
    }

    fn check_vertex_buffers(&self, state: &GraphicsState) -> Result {
        let given = self.vertices.len();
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
        for (index, range) in self.vertices.iter().enumerate() {
            let bytes = range.checked(Usage::VERTEX_BUFFER)?;
            ensure!(!bytes.is_empty(), "vertex buffer {index} is empty");
        }
        Ok(())
    }

    /// Checks that each attribute is aligned, and in its buffer for every vertex or instance.
    fn check_attributes(&self, state: &GraphicsState, source: &Source) -> Result {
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
            let range = self.vertices[binding as usize];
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

    /// Checks that an index buffer was given, and that it holds `count` indices.
    fn check_indices(&self, count: u32) -> Result {
        let Some((range, ty)) = self.indices else {
            return Err(Error::Usage("an indexed draw needs `indices`".into()));
        };
        let width = match ty {
            vk::IndexType::UINT16 => size_of::<u16>() as u64,
            vk::IndexType::UINT32 => size_of::<u32>() as u64,
            _ => return Err(Error::Usage(format!("indices are UINT16 or UINT32, not {ty:?}"))),
        };
        let bytes = range.checked(Usage::INDEX_BUFFER)?;
        ensure!(
            bytes.start.is_multiple_of(width),
            "{ty:?} indices cannot start at byte {}",
            bytes.start
        );
        // Vulkan cannot bind a buffer at its end, so even a draw of nothing needs one index.
        let needed = u64::from(count.max(1)) * width;
        let size = bytes.end - bytes.start;
        ensure!(
            needed <= size,
            "{count} {ty:?} indices need {needed} bytes, but their buffer has {size}"
        );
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
