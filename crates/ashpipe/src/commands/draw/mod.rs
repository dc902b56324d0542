//! Draws.

mod geometry;
mod indirect;
mod inputs;
mod values;
mod viewports;

use std::ops::Range;

use ash::vk::{self, BufferUsageFlags as Usage, PipelineStageFlags2 as Stages};
use ashpipe_pipeline::{Feature, Pipeline, PipelineKind, Stage, StateValue};

use self::inputs::Input;
pub(super) use self::inputs::{BoundInputs, Inputs};
use super::bindings::Bindings;
use super::dispatch::{check_counts, total};
use super::{Call, Pass};
use crate::error::{about_pipeline, ensure, misuse};
use crate::queue::Activity;
use crate::track::Need;
use crate::{BufferRange, Device, Result};

type SetState<'c> = Box<dyn FnOnce(&ash::Device, vk::CommandBuffer) + 'c>;

/// Marks a [`Call`] as a draw; see [`Pass::graphics`].
pub struct Draw<'c, 'p, 'd> {
    pass: &'c mut Pass<'p, 'd>,
    set_state: Option<SetState<'c>>,
}

impl std::fmt::Debug for Draw<'_, '_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Draw").finish_non_exhaustive()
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
    first_instance: u32,
    /// The indirect arguments, and their count.
    fetched: [Option<BufferRange<'b>>; 2],
}

impl<'p, 'd> Pass<'p, 'd> {
    /// Starts a draw. Its viewport and scissor cover the pass's area unless it is given others.
    #[inline]
    pub fn graphics<'c>(&'c mut self, pipeline: &'c Pipeline) -> Call<'c, Draw<'c, 'p, 'd>> {
        let device = self.commands.device;
        let old = self.commands.bindings.take();
        let draw = Draw { pass: self, set_state: None };
        let mut call = Call::new(device, old, pipeline, PipelineKind::Graphics, draw, |kind| {
            &mut kind.pass.commands.record
        });
        call.bindings.inputs.clear();
        call.bindings.viewports.clear();
        call.bindings.scissors.clear();
        call.bindings.values.clear();
        call
    }
}

impl<'c, 'd> Call<'c, Draw<'c, '_, 'd>> {
    /// Gives the pipeline's next vertex buffer.
    #[inline]
    pub fn vertices(self, buffer: impl Into<BufferRange<'c>>) -> Self {
        self.attempt(|call| {
            let resources = &mut call.kind.pass.commands.record.resources;
            let input = Input::new(resources, buffer.into(), Usage::VERTEX_BUFFER)?;
            call.bindings.inputs.vertices.push(input);
            Ok(())
        })
    }

    /// Gives the indices, which are `UINT16` or `UINT32`.
    #[inline]
    pub fn indices(mut self, buffer: impl Into<BufferRange<'c>>, ty: vk::IndexType) -> Self {
        let resources = &mut self.kind.pass.commands.record.resources;
        let inputs = &mut self.bindings.inputs;
        inputs.index_type = ty;
        // A fault counts only if the draw turns out to use them.
        inputs.indices =
            Some(Input::new(resources, buffer.into(), Usage::INDEX_BUFFER).map_err(Box::new));
        self
    }

    /// Gives the pipeline's next viewport. The depth range of the first also bounds
    /// [clamped fragment depth](crate::PipelineBuilder::clamp_frag_depth).
    pub fn viewport(mut self, viewport: vk::Viewport) -> Self {
        self.bindings.viewports.push(viewport);
        self
    }

    /// Gives the pipeline's next scissor. It is cut to the pass's area.
    pub fn scissor(mut self, scissor: vk::Rect2D) -> Self {
        self.bindings.scissors.push(scissor);
        self
    }

    /// Gives a value to state that the pipeline has as [dynamic](crate::PipelineBuilder::dynamic).
    /// Each such state needs one, with every draw.
    ///
    /// ```no_run
    /// # use ashpipe::{Pass, Pipeline, StateValue, vk};
    /// # fn draw(pass: &mut Pass, pipeline: &Pipeline) -> ashpipe::Result {
    /// pass.graphics(pipeline)
    ///     .state(StateValue::CullMode(vk::CullModeFlags::FRONT))
    ///     .state(StateValue::StencilReference { front: 1, back: 1 })
    ///     .draw(0..36, 0..1)
    /// # }
    /// ```
    pub fn state(mut self, value: StateValue) -> Self {
        self.bindings.values.push(value);
        self
    }

    /// Has `set` record the dynamic state that has no [value](Self::state), such as that of an
    /// extension that ashpipe does not know, right before the draw.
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
    #[inline]
    pub fn draw(self, vertices: Range<u32>, instances: Range<u32>) -> Result {
        let call = self.attempt(|call| {
            ensure!(
                call.bindings.inputs.indices.is_none(),
                InvalidArgument,
                "indices were given, so the draw must end with `draw_indexed`"
            );
            Ok(())
        });
        warn_if_reversed("vertices", &vertices);
        warn_if_reversed("instances", &instances);
        let (device, buffer) = call.lead_up(Source {
            vertices: vertices.end,
            first_instance: instances.start,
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
    #[inline]
    pub fn draw_indexed(
        self,
        indices: Range<u32>,
        base_vertex: i32,
        instances: Range<u32>,
    ) -> Result {
        let call = self.attempt(|_| {
            ensure!(
                indices.start <= indices.end,
                InvalidArgument,
                "the range of indices {indices:?} is reversed"
            );
            Ok(())
        });
        warn_if_reversed("instances", &instances);
        let (device, buffer) = call.lead_up(Source {
            indices: Some(indices.end),
            first_instance: instances.start,
            instances: instances.end,
            ..Source::default()
        })?;
        let count = indices.len() as u32;
        let instance_count = instances.len() as u32;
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
        let call = self.attempt(|call| check_mesh_groups(device, call.pipeline, groups));
        let (_, buffer) = call.lead_up(Source { is_mesh: true, ..Source::default() })?;
        // SAFETY: all that the draw uses is bound and was checked.
        unsafe { device.gpu().meshes.cmd_draw_mesh_tasks(buffer, groups[0], groups[1], groups[2]) };
        Ok(())
    }

    /// Makes every check, and records all that comes before the draw itself.
    #[inline(always)]
    fn lead_up(mut self, source: Source) -> Result<(&'d Device, vk::CommandBuffer)> {
        let outcome = match self.error {
            Some(error) => Err(*error),
            None => self.kind.lead_up(self.pipeline, self.bindings, &source),
        };
        outcome.map_err(|error| about_pipeline(self.pipeline, error))
    }
}

impl<'d> Draw<'_, '_, 'd> {
    fn lead_up(
        &mut self,
        pipeline: &Pipeline,
        mut bindings: Box<Bindings>,
        source: &Source,
    ) -> Result<(&'d Device, vk::CommandBuffer)> {
        let built = match pipeline.graphics() {
            Some(state) if !pipeline.has_render_pass() => state,
            _ => {
                return Err(misuse!(
                    WrongPipeline,
                    "the pipeline was built for a raw render pass, so it is drawn with ash"
                ));
            }
        };
        let drawn = self.drawn_state(pipeline, &bindings.values)?;
        let state = match &drawn {
            Some(drawn) => drawn.graphics(),
            None => built,
        };
        // A pipeline with dynamic state is checked anew, as the last draw's values count no more.
        let is_repeat = self.pass.last_pipeline == pipeline.raw() && drawn.is_none();
        if !is_repeat {
            self.check_all_set(built, &bindings.values)?;
            self.pass.check(pipeline, state)?;
        }
        let resources = &self.pass.commands.record.resources;
        let indices = bindings.inputs.take_indices(resources, source.indices)?;
        self.check_geometry(pipeline, state, &bindings.inputs.vertices, source)?;
        self.check_viewports(built, &bindings, is_repeat)?;
        if let Some(offset) = pipeline.depth_bounds_offset() {
            let viewport = bindings.viewports.first().copied().unwrap_or(self.whole_viewport());
            bindings.constants.set_depth_bounds(offset, &viewport)?;
        }

        self.pass.commands.prepare(pipeline, &mut bindings)?;
        bindings.inputs.declare(&mut self.pass.commands.record.resources, indices.as_ref());
        let mut read_targets = 0;
        if self.pass.has_inputs {
            read_targets = self.pass.read_targets(pipeline, state, &bindings)?;
        }
        for &range in source.fetched.iter().flatten() {
            self.pass.commands.need_buffer(range, Need::read(Stages::DRAW_INDIRECT))?;
        }
        self.pass.commands.declare_kept(pipeline, &mut bindings)?;
        // These can move on to a new command buffer, so nothing is bound before them.
        if !is_repeat {
            self.pass.separate(state)?;
        }
        self.pass.order_draw(state.view_mask())?;
        self.pass.commands.count(if source.is_mesh {
            Activity::MeshDraw
        } else {
            Activity::Draw
        })?;
        self.pass.provoking_vertex = Some(state.provoking_vertex());
        self.pass.last_samples = Some(state.samples());
        if self.pass.has_inputs {
            self.pass.order_inputs(state, read_targets);
        }
        if !self.pass.commands.bound.has(pipeline) {
            self.pass.map_attachments(pipeline, state);
        }

        let cmd = &mut *self.pass.commands;
        cmd.bind(pipeline, &bindings)?;
        let device = cmd.device;
        let buffer = cmd.buffer;
        let has_own_state = drawn.is_some() || self.set_state.is_some();
        // Each such draw needs a barrier of its own, and so cannot count as a repeat.
        let needs_barrier = !is_repeat && self.pass.blends_incoherently(state);
        self.pass.last_pipeline =
            if has_own_state || needs_barrier { vk::Pipeline::null() } else { pipeline.raw() };
        // SAFETY: the buffer is recording, the state and the inputs were checked, and the
        // recording holds the inputs.
        unsafe {
            self.record_viewports(built, &mut bindings, device.raw(), buffer);
            bindings.inputs.bind(
                indices.as_ref(),
                &mut self.pass.commands.bound.inputs,
                device.raw(),
                buffer,
            );
            if let Some(drawn) = drawn {
                self.record_values(drawn, &bindings);
            }
        }
        self.pass.commands.bindings = Some(bindings);
        if let Some(set_state) = self.set_state.take() {
            set_state(device.raw(), buffer);
            self.pass.commands.bound.forget_dynamic_state();
        }
        Ok((device, buffer))
    }
}

/// Checks a mesh draw's workgroups against the limits of the pipeline's first stage.
fn check_mesh_groups(device: &Device, pipeline: &Pipeline, groups: [u32; 3]) -> Result {
    device.require(Feature::MESH_SHADER, "a mesh draw")?;
    let mesh = device.context().abilities().mesh_shader();
    let has_task = pipeline.entry_points().any(|entry| entry.stage() == Stage::Task);
    let (stage, sides, most) = if has_task {
        ("Task", mesh.max_task_work_group_count, mesh.max_task_work_group_total_count)
    } else {
        ("Mesh", mesh.max_mesh_work_group_count, mesh.max_mesh_work_group_total_count)
    };
    let limits = device.gpu().limits();
    limits.check(total(groups), (format_args!("max{stage}WorkGroupTotalCount"), most), |_| {
        format!("a count of {groups:?}")
    })?;
    check_counts(limits, groups, format_args!("max{stage}WorkGroupCount"), sides)
}

/// Unlike a first index, a first vertex or instance may lie anywhere in a draw of nothing.
#[inline]
fn warn_if_reversed(what: &str, range: &Range<u32>) {
    if range.start > range.end {
        log::warn!("the range of {what} {range:?} is reversed, so nothing is drawn");
    }
}
