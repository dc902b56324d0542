//! Dispatches and ray traces.

use ash::vk::{self, PipelineStageFlags2 as Stages};
use ashpipe_layout::Limits;
use ashpipe_pipeline::{Pipeline, PipelineKind, Regions};

use super::bindings::Bindings;
use super::{Call, Commands};
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::{about_pipeline, ensure, misuse};
use crate::queue::Activity;
use crate::resource::WORD;
use crate::track::Need;
use crate::{BufferRange, Device, Result, ShaderTable};

/// Marks a [`Call`] as a dispatch; see [`Commands::compute`].
#[derive(Debug)]
pub struct Dispatch<'c, 'd>(&'c mut Commands<'d>);

/// Marks a [`Call`] as a ray trace; see [`Commands::rays`].
#[derive(Debug)]
pub struct Trace<'c, 'd> {
    commands: &'c mut Commands<'d>,
    table: &'c ShaderTable,
    raygen: usize,
}

impl<'d> Commands<'d> {
    /// Starts a dispatch of a compute pipeline. Finish it with [`Call::dispatch`] or the like.
    #[inline]
    pub fn compute<'c>(&'c mut self, pipeline: &'c Pipeline) -> Call<'c, Dispatch<'c, 'd>> {
        let device = self.device;
        let old = self.bindings.take();
        Call::new(device, old, pipeline, PipelineKind::Compute, Dispatch(self), |Dispatch(cmd)| {
            &mut cmd.record
        })
    }

    /// Starts a ray trace with the pipeline of `table`. Finish it with [`Call::trace`].
    pub fn rays<'c>(&'c mut self, table: &'c ShaderTable) -> Call<'c, Trace<'c, 'd>> {
        let device = self.device;
        let old = self.bindings.take();
        let trace = Trace { commands: self, table, raygen: 0 };
        Call::new(device, old, table.table.pipeline(), PipelineKind::RayTracing, trace, |trace| {
            &mut trace.commands.record
        })
    }

    /// Records all that comes before a dispatch or trace, which also reads `extra` in those stages.
    #[inline]
    fn lead_up(
        &mut self,
        pipeline: &Pipeline,
        mut bindings: Box<Bindings>,
        extra: Option<(BufferRange, Stages)>,
    ) -> Result {
        self.prepare(pipeline, &mut bindings)?;
        if let Some((range, stages)) = extra {
            self.need_buffer(range, Need::read(stages))?;
        }
        self.declare_kept(pipeline, &mut bindings)?;
        self.order();
        self.count(Activity::Dispatch)?;
        self.bind(pipeline, &bindings)?;
        self.bindings = Some(bindings);
        Ok(())
    }
}

/// Checks each of three `counts` against the limit that Vulkan calls `name`.
#[inline]
pub(super) fn check_counts(
    limits: &Limits,
    counts: [u32; 3],
    name: impl std::fmt::Display,
    most: [impl Into<u64> + Copy; 3],
) -> Result {
    if (0..3).all(|axis| u64::from(counts[axis]) <= most[axis].into()) {
        return Ok(());
    }
    for axis in 0..3 {
        limits.check(counts[axis], (format_args!("{name}[{axis}]"), most[axis]), |_| {
            format!("a grid of {counts:?}")
        })?;
    }
    Ok(())
}

/// The product of three counts. It saturates, so that it still fails any check against a limit.
pub(super) fn total(counts: [u32; 3]) -> u64 {
    let [x, y, z] = counts.map(u64::from);
    (x * y).saturating_mul(z)
}

/// Checks the size of a trace against the device's limits.
fn check_trace_size(device: &Device, size: [u32; 3]) -> Result {
    let limits = device.gpu().limits();
    let core = limits.core();
    // Vulkan allows each side as many rays as a dispatch could have threads.
    let sides: [_; 3] = std::array::from_fn(|axis| {
        u64::from(core.max_compute_work_group_count[axis])
            * u64::from(core.max_compute_work_group_size[axis])
    });
    check_counts(limits, size, "maxComputeWorkGroupCount x maxComputeWorkGroupSize", sides)?;

    let rays = device.context().abilities().ray_tracing_pipeline();
    let limit = ("maxRayDispatchInvocationCount", rays.max_ray_dispatch_invocation_count);
    limits.check(total(size), limit, |_| format!("a trace of {size:?}"))?;
    Ok(())
}

/// The bytes of `count` indirect commands of `size` bytes, if `arguments` starts with them.
pub(super) fn indirect_range(
    arguments: BufferRange,
    count: u32,
    size: usize,
) -> Result<BufferRange> {
    let bytes = arguments.checked(vk::BufferUsageFlags::INDIRECT_BUFFER)?;
    let object = &arguments.buffer.object;
    let needed = u64::from(count) * size as u64;
    let given = bytes.end - bytes.start;
    ensure!(
        bytes.start.is_multiple_of(WORD),
        Misaligned,
        "indirect arguments start at byte {} of {object}, which is not a multiple of 4",
        bytes.start
    );
    ensure!(
        needed <= given,
        TooSmall,
        "the indirect arguments take {needed} bytes, but {given} were given ({object})"
    );
    Ok(BufferRange { end: bytes.start + needed, ..arguments })
}

impl Call<'_, Dispatch<'_, '_>> {
    /// Dispatches this many workgroups along x, y and z.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::LimitExceeded`] if a count is over `maxComputeWorkGroupCount`. It can also fail
    /// [as any call can](crate::Call#errors).
    #[doc(alias = "vkCmdDispatch")]
    #[inline]
    pub fn dispatch(self, groups: [u32; 3]) -> Result {
        let pipeline = self.pipeline;
        self.record_dispatch(groups).map_err(|error| about_pipeline(pipeline, error))
    }

    #[inline]
    fn record_dispatch(self, groups: [u32; 3]) -> Result {
        let Self { kind: Dispatch(cmd), pipeline, bindings, error, .. } = self;
        if let Some(error) = error {
            return Err(*error);
        }
        let limits = cmd.device.gpu().limits();
        check_counts(
            limits,
            groups,
            "maxComputeWorkGroupCount",
            limits.core().max_compute_work_group_count,
        )?;
        cmd.lead_up(pipeline, bindings, None)?;
        // SAFETY: the pipeline and all that it uses are bound, and the counts are within the limit.
        unsafe { cmd.device.raw().cmd_dispatch(cmd.buffer, groups[0], groups[1], groups[2]) };
        Ok(())
    }

    /// Dispatches enough workgroups, of the specialized size, to cover this many threads. The
    /// shader must ignore the threads past the end.
    ///
    /// # Errors
    ///
    /// It fails as [`dispatch`](Self::dispatch) does.
    #[inline]
    pub fn dispatch_threads(self, threads: [u32; 3]) -> Result {
        let size = self.pipeline.workgroup_size().unwrap_or([1; 3]);
        self.dispatch(std::array::from_fn(|axis| threads[axis].div_ceil(size[axis])))
    }

    /// Dispatches as many workgroups as the `VkDispatchIndirectCommand` at the start of `arguments`
    /// says. Those counts are trusted.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::OutOfRange`] if `arguments` is not within its buffer.
    /// - [`ErrorCode::MissingUsage`] if the buffer lacks `INDIRECT_BUFFER`.
    /// - [`ErrorCode::Misaligned`] if `arguments` does not start at a multiple of 4.
    /// - [`ErrorCode::TooSmall`] if it has fewer than 12 bytes.
    ///
    /// It can also fail [as any call can](crate::Call#errors).
    #[doc(alias = "vkCmdDispatchIndirect")]
    pub fn dispatch_indirect<'b>(self, arguments: impl Into<BufferRange<'b>>) -> Result {
        let pipeline = self.pipeline;
        self.record_indirect(arguments.into()).map_err(|error| about_pipeline(pipeline, error))
    }

    fn record_indirect(self, arguments: BufferRange) -> Result {
        let Self { kind: Dispatch(cmd), pipeline, bindings, error, .. } = self;
        if let Some(error) = error {
            return Err(*error);
        }
        let arguments = indirect_range(arguments, 1, size_of::<vk::DispatchIndirectCommand>())?;
        cmd.lead_up(pipeline, bindings, Some((arguments, Stages::DRAW_INDIRECT)))?;
        // SAFETY: the pipeline and all that it uses are bound, and indirect arguments are trusted.
        unsafe {
            cmd.device.raw().cmd_dispatch_indirect(
                cmd.buffer,
                arguments.buffer.raw(),
                arguments.start,
            )
        };
        Ok(())
    }
}

impl Call<'_, Trace<'_, '_>> {
    /// Picks the record of the table's raygen region that the trace starts from. The default is 0.
    #[doc(alias = "pRaygenShaderBindingTable")]
    pub fn raygen(mut self, record: usize) -> Self {
        self.kind.raygen = record;
        self
    }

    /// Runs the raygen shader once for each cell of a grid of this width, height and depth.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::OutOfRange`] if the table has no such raygen record.
    /// - [`ErrorCode::LimitExceeded`] if a side is too long, or the grid is over
    ///   `maxRayDispatchInvocationCount`.
    ///
    /// It can also fail [as any call can](crate::Call#errors).
    #[doc(alias = "vkCmdTraceRaysKHR")]
    pub fn trace(self, size: [u32; 3]) -> Result {
        let pipeline = self.pipeline;
        self.record_trace(size).map_err(|error| about_pipeline(pipeline, error))
    }

    fn record_trace(self, size: [u32; 3]) -> Result {
        let Self { kind, pipeline, bindings, error, .. } = self;
        let Trace { commands: cmd, table, raygen } = kind;
        if let Some(error) = error {
            return Err(*error);
        }
        let Some(regions) = table.table.regions(table.address, raygen) else {
            return Err(misuse!(
                OutOfRange,
                "the table has no raygen record {raygen}; add one to its `BindingTable`, or pick \
                 another with `.raygen(..)`"
            ));
        };
        check_trace_size(cmd.device, size)?;

        cmd.lead_up(
            pipeline,
            bindings,
            Some((table.buffer.range(..), Stages::RAY_TRACING_SHADER_KHR)),
        )?;
        let Regions { raygen, miss, hit, callable, .. } = &regions;
        let [width, height, depth] = size;
        let gpu = cmd.device.gpu();
        let functions = gpu.shared.ray_tracing_pipeline();
        // SAFETY: the pipeline and all that it uses are bound, the table is its own, and the size is
        // within the limits.
        unsafe {
            functions.cmd_trace_rays(cmd.buffer, raygen, miss, hit, callable, width, height, depth)
        };
        Ok(())
    }
}
