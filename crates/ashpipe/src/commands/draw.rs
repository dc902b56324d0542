//! Draws.

use std::ops::Range;

use ash::vk::{self, BufferUsageFlags as Usage, PipelineStageFlags2 as Stages};
use ashpipe_layout::FormatInfo;
use ashpipe_pipeline::{Feature, GraphicsState, Pipeline, PipelineKind, Stage};
use smallvec::SmallVec;

use super::dispatch::{check_counts, indirect_offset};
use super::{Call, Pass};
use crate::error::ensure;
use crate::queue::Need;
use crate::{BufferRange, Device, Error, Result};

type SetState<'c> = Box<dyn FnOnce(&ash::Device, vk::CommandBuffer) + 'c>;

/// Marks a [`Call`] as a draw; see [`Pass::graphics`].
pub struct Draw<'c, 'p, 'd> {
    pass: &'c mut Pass<'p, 'd>,
    vertices: SmallVec<[BufferRange<'c>; 2]>,
    indices: Option<(BufferRange<'c>, vk::IndexType)>,
    viewports: SmallVec<[vk::Viewport; 1]>,
    scissors: SmallVec<[vk::Rect2D; 1]>,
    set_state: Option<SetState<'c>>,
}

impl std::fmt::Debug for Draw<'_, '_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Draw")
            .field("vertices", &self.vertices)
            .field("indices", &self.indices)
            .finish_non_exhaustive()
    }
}

/// What a draw takes its work from.
#[derive(Clone, Copy, Default)]
struct Source<'b> {
    is_mesh: bool,
    /// One past the last index, vertex and instance, where the host knows them.
    indices: Option<u32>,
    vertices: u32,
    instances: u32,
    arguments: Option<BufferRange<'b>>,
}

impl<'p, 'd> Pass<'p, 'd> {
    /// Starts a draw. Its viewport and scissor cover the targets unless it is given others.
    pub fn graphics<'c>(&'c mut self, pipeline: &'c Pipeline) -> Call<'c, Draw<'c, 'p, 'd>> {
        let (device, old) = (self.commands.device, self.commands.bindings.take());
        let (vertices, viewports, scissors) = Default::default();
        let draw =
            Draw { pass: self, vertices, indices: None, viewports, scissors, set_state: None };
        Call::new(device, old, pipeline, PipelineKind::Graphics, draw, |kind| {
            &mut kind.pass.commands.frame.tracker
        })
    }
}

impl<'c, 'd> Call<'c, Draw<'c, '_, 'd>> {
    /// Gives the pipeline's next vertex buffer.
    pub fn vertices(mut self, buffer: impl Into<BufferRange<'c>>) -> Self {
        self.kind.vertices.push(buffer.into());
        self
    }

    /// Gives the indices, which are `UINT16` or `UINT32`.
    pub fn indices(mut self, buffer: impl Into<BufferRange<'c>>, ty: vk::IndexType) -> Self {
        self.kind.indices = Some((buffer.into(), ty));
        self
    }

    /// Gives the pipeline's next viewport. The depth range of the first also bounds
    /// [clamped fragment depth](crate::PipelineBuilder::clamp_frag_depth).
    pub fn viewport(mut self, viewport: vk::Viewport) -> Self {
        self.kind.viewports.push(viewport);
        self
    }

    /// Gives the pipeline's next scissor.
    pub fn scissor(mut self, scissor: vk::Rect2D) -> Self {
        self.kind.scissors.push(scissor);
        self
    }

    /// Has `set` record the pipeline's other dynamic state, right before the draw.
    ///
    /// # Safety
    ///
    /// It sets all that state validly, and records nothing else.
    pub unsafe fn dynamic_state(
        mut self,
        set: impl FnOnce(&ash::Device, vk::CommandBuffer) + 'c,
    ) -> Self {
        self.kind.set_state = Some(Box::new(set));
        self
    }

    /// Draws these vertices for each of these instances.
    pub fn draw(self, vertices: Range<u32>, instances: Range<u32>) -> Result {
        ensure!(
            self.kind.indices.is_none(),
            "indices were given, so the draw must end with `draw_indexed`"
        );
        warn_if_reversed("vertices", &vertices);
        warn_if_reversed("instances", &instances);
        let (device, buffer) = self.lead_up(Source {
            vertices: vertices.end,
            instances: instances.end,
            ..Source::default()
        })?;
        // SAFETY: all that the draw uses is bound and was checked.
        unsafe {
            device.raw().cmd_draw(
                buffer,
                vertices.len() as u32,
                instances.len() as u32,
                vertices.start,
                instances.start,
            )
        };
        Ok(())
    }

    /// Draws the vertices that these indices pick, counted from `base_vertex`, for each instance.
    pub fn draw_indexed(
        self,
        indices: Range<u32>,
        base_vertex: i32,
        instances: Range<u32>,
    ) -> Result {
        ensure!(indices.start <= indices.end, "the range of indices {indices:?} is reversed");
        warn_if_reversed("instances", &instances);
        let (device, buffer) = self.lead_up(Source {
            indices: Some(indices.end),
            instances: instances.end,
            ..Source::default()
        })?;
        let (count, instance_count) = (indices.len() as u32, instances.len() as u32);
        // SAFETY: all that the draw uses is bound and was checked, and the indices are trusted.
        unsafe {
            device.raw().cmd_draw_indexed(
                buffer,
                count,
                instance_count,
                indices.start,
                base_vertex,
                instances.start,
            )
        };
        Ok(())
    }

    /// Dispatches this many workgroups of the task stage, or else of the mesh stage.
    pub fn draw_mesh(self, groups: [u32; 3]) -> Result {
        let device = self.kind.pass.commands.device;
        let mesh = device.context().abilities().mesh_shader();
        let (stage, sides, most) = match self
            .pipeline
            .entry_points()
            .any(|entry| entry.stage() == Stage::Task)
        {
            true => ("Task", mesh.max_task_work_group_count, mesh.max_task_work_group_total_count),
            false => ("Mesh", mesh.max_mesh_work_group_count, mesh.max_mesh_work_group_total_count),
        };
        let (_, buffer) = self
            .attempt(|_| {
                device.require(Feature::MESH_SHADER, "a mesh draw")?;
                let (limits, total) = (
                    device.gpu().limits(),
                    groups.into_iter().map(u64::from).fold(1, u64::saturating_mul),
                );
                limits.check(
                    total,
                    (format_args!("max{stage}WorkGroupTotalCount"), most),
                    |_| format!("a count of {groups:?}"),
                )?;
                check_counts(limits, groups, format_args!("max{stage}WorkGroupCount"), sides)
            })
            .lead_up(Source { is_mesh: true, ..Source::default() })?;
        // SAFETY: all that the draw uses is bound and was checked.
        unsafe { device.gpu().meshes.cmd_draw_mesh_tasks(buffer, groups[0], groups[1], groups[2]) };
        Ok(())
    }

    /// Makes `count` draws whose arguments lie packed in a buffer. They are
    /// `VkDrawMeshTasksIndirectCommandEXT`s for a mesh pipeline, `VkDrawIndexedIndirectCommand`s if
    /// [`indices`](Self::indices) were given, and otherwise `VkDrawIndirectCommand`s.
    pub fn draw_indirect<'b>(self, arguments: impl Into<BufferRange<'b>>, count: u32) -> Result {
        let (arguments, device) = (arguments.into(), self.kind.pass.commands.device);
        let is_mesh = self.pipeline.graphics().is_some_and(|state| state.topology().is_none());
        let indices = self.kind.indices.map(|_| 0);
        let stride = match indices {
            _ if is_mesh => size_of::<vk::DrawMeshTasksIndirectCommandEXT>(),
            Some(_) => size_of::<vk::DrawIndexedIndirectCommand>(),
            None => size_of::<vk::DrawIndirectCommand>(),
        };
        let offset = indirect_offset(arguments, count, stride)?;
        let limits = device.gpu().limits();
        for (is_needed, feature) in
            [(count > 1, Feature::MULTI_DRAW_INDIRECT), (is_mesh, Feature::MESH_SHADER)]
        {
            is_needed.then(|| device.require(feature, "these indirect draws")).transpose()?;
        }
        limits.check(
            count,
            ("maxDrawIndirectCount", limits.core().max_draw_indirect_count),
            |count| format!("a draw count of {count}"),
        )?;

        let (_, buffer) = self.lead_up(Source {
            is_mesh,
            indices,
            arguments: Some(arguments),
            ..Source::default()
        })?;
        let (raw, stride) = (arguments.buffer.raw(), stride as u32);
        // SAFETY: all that the draws use is bound and was checked, and their arguments are trusted.
        unsafe {
            match indices {
                _ if is_mesh => device
                    .gpu()
                    .meshes
                    .cmd_draw_mesh_tasks_indirect(buffer, raw, offset, count, stride),
                Some(_) => {
                    device.raw().cmd_draw_indexed_indirect(buffer, raw, offset, count, stride)
                }
                None => device.raw().cmd_draw_indirect(buffer, raw, offset, count, stride),
            }
        }
        Ok(())
    }

    /// Makes every check, and records all that comes before the draw itself.
    fn lead_up(self, source: Source) -> Result<(&'d Device, vk::CommandBuffer)> {
        let Self { kind: mut draw, pipeline, mut bindings, error, .. } = self;
        error.map_or(Ok(()), |error| Err(*error))?;
        let state = pipeline.graphics().filter(|_| !pipeline.has_render_pass());
        let state = state.ok_or_else(|| {
            Error::Usage(
                "the pipeline was built for a raw render pass, so it is drawn with ash".into(),
            )
        })?;
        draw.pass.check(pipeline, state)?;
        draw.check_geometry(state, source)?;
        draw.complete_state(state)?;
        if let Some(offset) = pipeline.depth_bounds_offset() {
            bindings.constants.set_depth_bounds(offset, &draw.viewports[0])?;
        }

        let Draw { pass, vertices, indices, viewports, scissors, set_state } = draw;
        let indices = indices.filter(|_| source.indices.is_some());
        pass.commands.prepare(pipeline, &mut bindings)?;
        let inputs = vertices
            .iter()
            .chain(indices.as_ref().map(|indices| &indices.0))
            .map(|range| (range, Stages::VERTEX_INPUT));
        for (range, stages) in
            inputs.chain(source.arguments.iter().map(|range| (range, Stages::DRAW_INDIRECT)))
        {
            pass.commands.need_buffer(range.buffer, Need::read(stages))?;
        }
        pass.commands.declare_kept(pipeline, &mut bindings)?;
        pass.order_draw(state.view_mask())?;
        let cmd = &mut *pass.commands;
        cmd.bind(pipeline, &bindings)?;
        cmd.bindings = Some(bindings);

        let (device, buffer) = (cmd.device.raw(), cmd.buffer);
        let is_dynamic = |dynamic| state.dynamic_states().contains(&dynamic);
        // SAFETY: the buffer is recording, each of these was checked, and the frame holds them.
        unsafe {
            if is_dynamic(vk::DynamicState::VIEWPORT) {
                device.cmd_set_viewport(buffer, 0, &viewports);
            } else if is_dynamic(vk::DynamicState::VIEWPORT_WITH_COUNT) {
                device.cmd_set_viewport_with_count(buffer, &viewports);
            }
            if is_dynamic(vk::DynamicState::SCISSOR) {
                device.cmd_set_scissor(buffer, 0, &scissors);
            } else if is_dynamic(vk::DynamicState::SCISSOR_WITH_COUNT) {
                device.cmd_set_scissor_with_count(buffer, &scissors);
            }
            for (binding, range) in (0..).zip(&vertices) {
                device.cmd_bind_vertex_buffers(
                    buffer,
                    binding,
                    &[range.buffer.raw()],
                    &[range.start],
                );
            }
            if let Some((range, ty)) = indices {
                device.cmd_bind_index_buffer(buffer, range.buffer.raw(), range.start, ty);
            }
        }
        if let Some(set_state) = set_state {
            set_state(device, buffer);
        }
        Ok((cmd.device, buffer))
    }
}

/// Unlike a first index, a first vertex or instance may lie anywhere in a draw of nothing.
#[inline]
fn warn_if_reversed(what: &str, range: &Range<u32>) {
    if range.start > range.end {
        log::warn!("the range of {what} {range:?} is reversed, so nothing is drawn");
    }
}

impl Draw<'_, '_, '_> {
    fn check_geometry(&self, state: &GraphicsState, source: Source) -> Result {
        match (state.topology(), source.is_mesh) {
            (Some(_), true) => {
                return Err(Error::Usage("`draw_mesh` needs a pipeline with a mesh stage".into()));
            }
            (None, false) => {
                return Err(Error::Usage(
                    "a pipeline with a mesh stage is drawn with `draw_mesh`".into(),
                ));
            }
            _ => {}
        }
        let (layout, given) = (state.vertex_layout(), self.vertices.len());
        let most =
            self.pass.commands.device.gpu().limits().core().max_vertex_input_bindings as usize;
        let wanted = match state.dynamic_states().contains(&vk::DynamicState::VERTEX_INPUT_EXT) {
            true => given.min(most),
            false => layout.bindings().len(),
        };
        ensure!(
            given == wanted,
            "the pipeline takes {wanted} vertex buffers, but {given} were given"
        );
        for (index, range) in self.vertices.iter().enumerate() {
            ensure!(
                !range.checked(Usage::VERTEX_BUFFER)?.is_empty(),
                "vertex buffer {index} is empty"
            );
        }
        for &vk::VertexInputAttributeDescription { location, binding, format, offset } in
            layout.attributes()
        {
            let (range, described) =
                (self.vertices[binding as usize], layout.bindings()[binding as usize]);
            let Some(info) = FormatInfo::of(format) else { continue };
            let (count, unit) = match described.input_rate {
                vk::VertexInputRate::INSTANCE => (source.instances, "instances"),
                _ => (source.vertices, "vertices"),
            };
            let needed = count.checked_sub(1).map_or(0, |last| {
                u64::from(last) * u64::from(described.stride)
                    + u64::from(offset + info.block_size())
            });
            let (size, alignment) = (range.end - range.start, info.alignment());
            ensure!(
                needed <= size,
                "{count} {unit} need {needed} bytes for location {location}, but vertex buffer {binding} has {size}"
            );
            ensure!(
                range.start.is_multiple_of(alignment.into()),
                "vertex buffer {binding} starts at byte {}, but {format:?} aligns to {alignment}",
                range.start
            );
        }

        let Some(count) = source.indices else { return Ok(()) };
        let (range, ty) =
            self.indices.ok_or_else(|| Error::Usage("an indexed draw needs `indices`".into()))?;
        ensure!(
            matches!(ty, vk::IndexType::UINT16 | vk::IndexType::UINT32),
            "indices are UINT16 or UINT32, not {ty:?}"
        );
        let (bytes, width) =
            (range.checked(Usage::INDEX_BUFFER)?, if ty == vk::IndexType::UINT16 { 2 } else { 4 });
        let (needed, size) = (u64::from(count.max(1)) * width, bytes.end - bytes.start);
        ensure!(
            bytes.start.is_multiple_of(width),
            "{ty:?} indices cannot start at byte {}",
            bytes.start
        );
        ensure!(
            needed <= size,
            "{count} {ty:?} indices need {needed} bytes, but their buffer has {size}"
        );
        Ok(())
    }

    /// Fills in the default viewports and scissors, and checks those that were given.
    fn complete_state(&mut self, state: &GraphicsState) -> Result {
        use vk::DynamicState as Dynamic;
        let is_ours = |dynamic: &&Dynamic| {
            matches!(
                **dynamic,
                Dynamic::VIEWPORT
                    | Dynamic::SCISSOR
                    | Dynamic::VIEWPORT_WITH_COUNT
                    | Dynamic::SCISSOR_WITH_COUNT
            )
        };
        let unset = state
            .dynamic_states()
            .iter()
            .find(|dynamic| !is_ours(dynamic) && self.set_state.is_none());
        ensure!(
            unset.is_none(),
            "the pipeline has dynamic state {:?}, which `dynamic_state` must set",
            unset.copied().unwrap_or_default()
        );

        let (extent, core) = (self.pass.extent, self.pass.commands.device.gpu().limits().core());
        let is_counted = [Dynamic::VIEWPORT_WITH_COUNT, Dynamic::SCISSOR_WITH_COUNT]
            .iter()
            .all(|own| state.dynamic_states().contains(own));
        let most = if self.pass.commands.device.has(Feature::MULTI_VIEWPORT) {
            core.max_viewports as usize
        } else {
            1
        };
        let count = if is_counted {
            self.viewports.len().clamp(1, most)
        } else {
            state.viewports() as usize
        };
        if self.viewports.is_empty() {
            let whole = vk::Viewport::default()
                .width(extent.width as f32)
                .height(extent.height as f32)
                .max_depth(1.0);
            self.viewports.resize(count, whole);
        }
        if self.scissors.is_empty() {
            self.scissors.resize(count, extent.into());
        }
        let given = (self.viewports.len(), self.scissors.len());
        ensure!(
            given == (count, count),
            "the pipeline takes {count} viewports and scissors, but {} and {} were given",
            given.0,
            given.1
        );

        let ([low, high], [widest, tallest]) =
            (core.viewport_bounds_range, core.max_viewport_dimensions);
        for viewport @ &vk::Viewport { x, y, width, height, min_depth, max_depth } in
            &self.viewports
        {
            let is_valid = width > 0.0
                && width <= widest as f32
                && height.abs() <= tallest as f32
                && [x, x + width, y, y + height].iter().all(|edge| (low..=high).contains(edge))
                && [min_depth, max_depth].iter().all(|depth| (0.0..=1.0).contains(depth));
            ensure!(
                is_valid,
                "{viewport:?} is empty, past the device's limits, or has a depth outside 0 to 1"
            );
        }
        for scissor @ vk::Rect2D { offset, extent } in &self.scissors {
            let fits =
                |start: i32, length| start >= 0 && start.checked_add_unsigned(length).is_some();
            ensure!(
                fits(offset.x, extent.width) && fits(offset.y, extent.height),
                "the scissor {scissor:?} starts below 0, or overflows"
            );
        }
        Ok(())
    }
}
