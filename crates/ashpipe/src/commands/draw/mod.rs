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
#[cfg(doc)]
use crate::ErrorCode;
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
    /// Starts a draw with a graphics pipeline. Finish it with [`Call::draw`] or the like.
    ///
    /// The viewport and the scissor cover the pass's area unless the draw is given others.
    ///
    /// # Errors
    ///
    /// The method that finishes any draw fails [as any call can](crate::Call#errors), and with:
    ///
    /// - [`ErrorCode::TargetMismatch`] if the pipeline was built for other formats, samples, views
    ///   or input attachments than the pass has.
    /// - [`ErrorCode::ReadOnlyTarget`] if it would write to a read-only target.
    /// - [`ErrorCode::TargetInUse`] if the shaders are given a target of this pass.
    /// - [`ErrorCode::CannotResumePass`] if the draw needs a barrier, and a target is discarded.
    /// - [`ErrorCode::MissingVertexBuffer`] if it has too few vertex buffers, or
    ///   [`ErrorCode::InvalidArgument`] if too many.
    /// - [`ErrorCode::MissingUsage`], [`ErrorCode::OutOfRange`], [`ErrorCode::Misaligned`] or
    ///   [`ErrorCode::TooSmall`] if a vertex or index buffer does not suit the draw.
    /// - [`ErrorCode::UnsetDynamicState`] if some dynamic state has no value, or
    ///   [`ErrorCode::BuildFailed`] if a value is not valid.
    /// - [`ErrorCode::InvalidArgument`] or [`ErrorCode::OutOfRange`] if the viewports or scissors
    ///   have the wrong count or size.
    /// - [`ErrorCode::WrongPipeline`] if the pipeline was built for a `VkRenderPass`, or has a mesh
    ///   stage in a draw of vertices.
    /// - [`ErrorCode::MissingFeature`] if the device cannot draw this state in a pass.
    ///
    /// The pass begins with its first draw, so that also returns the errors of the targets that
    /// [`Commands::render`](crate::Commands::render) lists.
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
    /// Binds the pipeline's next vertex buffer. The first call gives binding 0.
    #[doc(alias = "vkCmdBindVertexBuffers")]
    #[inline]
    pub fn vertices(self, buffer: impl Into<BufferRange<'c>>) -> Self {
        self.attempt(|call| {
            let resources = &mut call.kind.pass.commands.record.resources;
            let input = Input::new(resources, buffer.into(), Usage::VERTEX_BUFFER)?;
            call.bindings.inputs.vertices.push(input);
            Ok(())
        })
    }

    /// Binds the index buffer, whose indices are `UINT16` or `UINT32`. Their values are trusted.
    #[doc(alias = "vkCmdBindIndexBuffer")]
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

    /// Sets the pipeline's next viewport. By default each covers the pass's area, with depths from
    /// 0 to 1.
    ///
    /// The depth range of the first also bounds [clamped fragment
    /// depth](crate::PipelineBuilder::clamp_frag_depth).
    #[doc(alias = "vkCmdSetViewport")]
    pub fn viewport(mut self, viewport: vk::Viewport) -> Self {
        self.bindings.viewports.push(viewport);
        self
    }

    /// Sets the pipeline's next scissor, which is cut to the pass's area. By default each is that
    /// area.
    #[doc(alias = "vkCmdSetScissor")]
    pub fn scissor(mut self, scissor: vk::Rect2D) -> Self {
        self.bindings.scissors.push(scissor);
        self
    }

    /// Sets a value of the pipeline's [dynamic](crate::PipelineBuilder::dynamic) state. Each such
    /// state needs one with every draw.
    ///
    /// # Examples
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

    /// Calls `set` right before the draw, to record dynamic state that has no [`StateValue`], such
    /// as that of an extension that ashpipe does not know.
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

    /// Draws a range of vertices for each of a range of instances. A reversed range draws nothing,
    /// and logs a warning.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::TooSmall`] if a vertex buffer ends before the last vertex or instance.
    /// - [`ErrorCode::InvalidArgument`] if [`indices`](Self::indices) were given.
    ///
    /// It can also fail [as any draw can](crate::Pass::graphics).
    #[doc(alias = "vkCmdDraw")]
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

    /// Draws the vertices that a range of the index buffer picks, for each of a range of instances.
    /// `base_vertex` is added to each index.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::MissingIndexBuffer`] if no [`indices`](Self::indices) were given.
    /// - [`ErrorCode::TooSmall`] if the index buffer ends before the range does.
    /// - [`ErrorCode::InvalidArgument`] if `indices` is reversed, or their type is neither `UINT16`
    ///   nor `UINT32`.
    ///
    /// It can also fail [as any draw can](crate::Pass::graphics).
    #[doc(alias = "vkCmdDrawIndexed")]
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

    /// Dispatches this many workgroups of the task stage, or of the mesh stage if there is no task
    /// stage.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::MissingFeature`] without `meshShader`.
    /// - [`ErrorCode::WrongPipeline`] if the pipeline has no mesh stage.
    /// - [`ErrorCode::LimitExceeded`] if the counts are over that stage's limits.
    ///
    /// It can also fail [as any draw can](crate::Pass::graphics).
    #[doc(alias = "vkCmdDrawMeshTasksEXT")]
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
        format!("a grid of {groups:?}")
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
