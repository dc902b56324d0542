//! Measuring what commands do on the GPU.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use ashpipe_pipeline::Feature;

#[cfg(doc)]
use crate::ErrorCode;
use crate::error::unsupported;
use crate::queue::{Counts, Quantity, Readings};
use crate::{Device, Result};

/// A collector of GPU queries, with one reading for each scope that is
/// [measured](crate::Commands::measure) with it.
///
/// `T` is what it measures: see [`Device::timer`], [`Device::sample_counter`] and
/// [`Device::statistics_counter`]. Clones share the readings.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Commands, Device};
/// # fn frames(device: &Device, draw_shadows: fn(&mut Commands) -> ashpipe::Result) -> ashpipe::Result {
/// let timer = device.timer()?;
/// loop {
///     device.submit(|cmd| cmd.measure(&timer, "shadows", draw_shadows))?;
///     // These are of earlier frames.
///     for reading in timer.take()? {
///         println!("{}: {:?}", reading.name, reading.value);
///     }
/// }
/// # }
/// ```
#[doc(alias = "VkQueryPool")]
#[derive(Clone)]
pub struct Meter<T> {
    pub(crate) readings: Arc<Readings>,
    pub(crate) device: Device,
    convert: fn(Counts) -> T,
}

/// The result of one run of one measured scope.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reading<T> {
    /// The scope's name.
    pub name: Arc<str>,
    /// How many scopes of the same meter it lay within. It is part of their readings too.
    pub depth: usize,
    /// The number of its submission. That is the same for the scopes of one frame, and then rises.
    pub submission: u64,
    /// What was measured.
    pub value: T,
}

/// The counts of a pipeline statistics query over one scope. Drivers count some of these loosely.
///
/// Vulkan allows mesh draws to add only to the fragment invocations and, with `meshShaderQueries`,
/// to the last two.
#[doc(alias = "VkQueryPipelineStatisticFlagBits")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PipelineStatistics {
    /// The vertices that input assembly has read.
    pub input_assembly_vertices: u64,
    /// The primitives that input assembly has made.
    pub input_assembly_primitives: u64,
    /// How often a vertex shader has run.
    pub vertex_shader_invocations: u64,
    /// How often a geometry shader has run.
    pub geometry_shader_invocations: u64,
    /// The primitives that geometry shaders have emitted.
    pub geometry_shader_primitives: u64,
    /// The primitives that have reached clipping.
    pub clipping_invocations: u64,
    /// The primitives that clipping has passed on.
    pub clipping_primitives: u64,
    /// How often a fragment shader has run.
    pub fragment_shader_invocations: u64,
    /// The patches that tessellation control shaders have processed.
    pub tessellation_control_shader_patches: u64,
    /// How often a tessellation evaluation shader has run.
    pub tessellation_evaluation_shader_invocations: u64,
    /// How often a compute shader has run.
    pub compute_shader_invocations: u64,
    /// How often a task shader has run. It is 0 without `meshShaderQueries`.
    pub task_shader_invocations: u64,
    /// How often a mesh shader has run. It is 0 without `meshShaderQueries`.
    pub mesh_shader_invocations: u64,
}

impl PipelineStatistics {
    fn new(counts: Counts) -> Self {
        use vk::QueryPipelineStatisticFlags as Flags;
        let of = |flag: Flags| counts[flag.as_raw().trailing_zeros() as usize];
        Self {
            input_assembly_vertices: of(Flags::INPUT_ASSEMBLY_VERTICES),
            input_assembly_primitives: of(Flags::INPUT_ASSEMBLY_PRIMITIVES),
            vertex_shader_invocations: of(Flags::VERTEX_SHADER_INVOCATIONS),
            geometry_shader_invocations: of(Flags::GEOMETRY_SHADER_INVOCATIONS),
            geometry_shader_primitives: of(Flags::GEOMETRY_SHADER_PRIMITIVES),
            clipping_invocations: of(Flags::CLIPPING_INVOCATIONS),
            clipping_primitives: of(Flags::CLIPPING_PRIMITIVES),
            fragment_shader_invocations: of(Flags::FRAGMENT_SHADER_INVOCATIONS),
            tessellation_control_shader_patches: of(Flags::TESSELLATION_CONTROL_SHADER_PATCHES),
            tessellation_evaluation_shader_invocations: of(
                Flags::TESSELLATION_EVALUATION_SHADER_INVOCATIONS,
            ),
            compute_shader_invocations: of(Flags::COMPUTE_SHADER_INVOCATIONS),
            task_shader_invocations: of(Flags::TASK_SHADER_INVOCATIONS_EXT),
            mesh_shader_invocations: of(Flags::MESH_SHADER_INVOCATIONS_EXT),
        }
    }
}

impl Device {
    /// Creates a meter of GPU time, from when all that came before a scope is done until all in it
    /// is.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::UnsupportedQueue`] if the queue has no timestamps.
    #[doc(alias = "timestamp")]
    pub fn timer(&self) -> Result<Meter<Duration>> {
        let valid_bits = self.queue().properties().timestamp_valid_bits;
        if valid_bits == 0 {
            return Err(unsupported!(
                UnsupportedQueue,
                "the queue of {} has no timestamps",
                self.name()
            ));
        }
        let period = self.context().abilities().limits().timestamp_period;
        let quantity = Quantity::Time { valid_bits, period };
        Ok(self.meter(quantity, |counts| Duration::from_nanos(counts[0])))
    }

    /// Creates a meter of the samples that pass the depth and stencil tests: an occlusion query.
    /// Without `occlusionQueryPrecise`, it only tells none from some.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::UnsupportedQueue`] if the queue has no graphics.
    #[doc(alias = "occlusion")]
    pub fn sample_counter(&self) -> Result<Meter<u64>> {
        self.require_graphics()?;
        let is_precise = self.has(Feature::OCCLUSION_QUERY_PRECISE);
        Ok(self.meter(Quantity::Samples { is_precise }, |counts| counts[0]))
    }

    /// Creates a meter of how often each pipeline stage runs: a pipeline statistics query.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::MissingFeature`] without `pipelineStatisticsQuery`.
    pub fn statistics_counter(&self) -> Result<Meter<PipelineStatistics>> {
        self.require(Feature::PIPELINE_STATISTICS_QUERY, "counting statistics")?;
        let quantity = Quantity::Statistics { has_meshes: self.has(Feature::MESH_SHADER_QUERIES) };
        Ok(self.meter(quantity, PipelineStatistics::new))
    }

    fn meter<T>(&self, quantity: Quantity, convert: fn(Counts) -> T) -> Meter<T> {
        Meter { readings: Readings::new(quantity), device: self.clone(), convert }
    }
}

impl<T> Meter<T> {
    /// Returns the readings of the submissions that have finished since the last call, in the order
    /// in which their scopes began.
    ///
    /// It never waits for the GPU. Only the latest 65,536 readings are kept.
    ///
    /// # Errors
    ///
    /// It fails only [as the device can](crate::Device#errors).
    #[doc(alias = "vkGetQueryPoolResults")]
    pub fn take(&self) -> Result<Vec<Reading<T>>> {
        self.device.queue().poll()?;
        let mut readings = Vec::new();
        for Reading { name, depth, submission, value } in self.readings.take() {
            readings.push(Reading { name, depth, submission, value: (self.convert)(value) });
        }
        Ok(readings)
    }
}

impl<T> fmt::Debug for Meter<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Meter").field(&self.readings.quantity).finish()
    }
}
