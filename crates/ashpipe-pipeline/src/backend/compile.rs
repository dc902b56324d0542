//! The call that makes the driver compile.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use ash::vk::{self, PipelineCreationFeedbackFlags as Told};
use ashpipe_layout::{SharedDevice, VulkanError};
use smallvec::SmallVec;

use super::Driver;
use crate::error::Result;
use crate::plan::{Ending, flags};
use crate::request::Robustness;
use crate::state::Chains;

/// How long a pipeline took to create, and whether the driver had it cached.
/// [`Pipeline::feedback`](crate::Pipeline::feedback) returns it.
#[doc(alias = "VkPipelineCreationFeedback")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Feedback {
    /// The time that the driver took.
    pub time: Duration,
    /// Whether the driver found the pipeline in the `VkPipelineCache`, or `None` if it does not
    /// report that.
    #[doc(alias = "VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT")]
    pub driver_cache_hit: Option<bool>,
}

/// Owns a pipeline or a library.
pub(crate) struct RawPipeline {
    raw: vk::Pipeline,
    pub(crate) feedback: Feedback,
    device: SharedDevice,
}

impl RawPipeline {
    /// What stands in the place of a pipeline for shader objects, which took `time` to create.
    pub(crate) fn null(device: &SharedDevice, time: Duration) -> Self {
        let feedback = Feedback { time, driver_cache_hit: None };
        Self { raw: vk::Pipeline::null(), feedback, device: device.clone() }
    }

    #[inline]
    pub(crate) fn handle(&self) -> vk::Pipeline {
        self.raw
    }

    /// Names it for debuggers.
    pub(crate) fn named(self, name: Option<&str>) -> Self {
        if let Some(name) = name {
            // SAFETY: the pipeline is this device's, and owning it shows that it is not shared yet.
            unsafe { self.device.set_name(self.raw, name) };
        }
        self
    }
}

impl Drop for RawPipeline {
    fn drop(&mut self) {
        // SAFETY: the pipeline is ours, or null. Whoever records its raw handle answers for that use.
        unsafe { self.device.raw().destroy_pipeline(self.raw, None) };
    }
}

pub(super) enum Info<'a> {
    Compute(vk::ComputePipelineCreateInfo<'a>),
    Graphics(vk::GraphicsPipelineCreateInfo<'a>),
    RayTracing(vk::RayTracingPipelineCreateInfoKHR<'a>),
}

impl Info<'_> {
    fn call(&self) -> &'static str {
        match self {
            Self::Compute(_) => "vkCreateComputePipelines",
            Self::Graphics(_) => "vkCreateGraphicsPipelines",
            Self::RayTracing(_) => "vkCreateRayTracingPipelinesKHR",
        }
    }

    fn p_next(&mut self) -> &mut *const c_void {
        match self {
            Self::Compute(info) => &mut info.p_next,
            Self::Graphics(info) => &mut info.p_next,
            Self::RayTracing(info) => &mut info.p_next,
        }
    }

    fn stage_count(&self) -> usize {
        match self {
            Self::Compute(_) => 1,
            Self::Graphics(info) => info.stage_count as usize,
            Self::RayTracing(info) => info.stage_count as usize,
        }
    }

    fn set_flags(&mut self, flags: vk::PipelineCreateFlags) {
        match self {
            Self::Compute(info) => info.flags = flags,
            Self::Graphics(info) => info.flags = flags,
            Self::RayTracing(info) => info.flags = flags,
        }
    }

    /// Puts a struct at the head of the chain. ash's `push_next` has a trait for each kind.
    fn push(&mut self, header: &mut impl vk::TaggedStructure) {
        let header = std::ptr::from_mut(header).cast::<vk::BaseInStructure>();
        // SAFETY: every tagged struct starts with this header.
        unsafe { (*header).p_next = self.p_next().cast() };
        *self.p_next() = header.cast();
    }

    /// Without stages or optimization there is nothing that the driver could have cached.
    fn makes_code(&self, flags: vk::PipelineCreateFlags2KHR) -> bool {
        let Self::Graphics(info) = self else { return true };
        info.stage_count > 0
            || flags.contains(vk::PipelineCreateFlags2KHR::LINK_TIME_OPTIMIZATION_EXT)
    }
}

/// # Safety
///
/// With the flags and robustness of `ending`, `info` is valid for the device. Its chain ends in
/// the pipeline's among `chains`.
pub(super) unsafe fn compile(
    driver: &Driver,
    mut info: Info,
    ending: Ending,
    chains: &Chains,
) -> Result<RawPipeline> {
    let mut wide_flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(ending.flags);
    if !chains.pipeline_holds(wide_flags.s_type) {
        match flags::narrowed(ending.flags) {
            Some(flags) => info.set_flags(flags),
            None => info.push(&mut wide_flags),
        }
    }
    let mut robustness = ending.robustness.map(raw_robustness);
    if let Some(robustness) = &mut robustness {
        info.push(robustness);
    }

    let mut told = vk::PipelineCreationFeedback::default();
    // We do not read these, but older versions of Vulkan demand room for them.
    let mut told_of_stages = SmallVec::<[_; 5]>::from_elem(told, info.stage_count());
    let mut ask = vk::PipelineCreationFeedbackCreateInfo::default()
        .pipeline_creation_feedback(&mut told)
        .pipeline_stage_creation_feedbacks(&mut told_of_stages);
    if driver.gives_feedback && info.makes_code(ending.flags) && !chains.pipeline_holds(ask.s_type)
    {
        info.push(&mut ask);
    }

    let cache = driver.cache.read();
    let start = Instant::now();
    // SAFETY: the caller's promise, and the lock keeps the cache alive.
    let raw = unsafe { create(&driver.device, cache.raw, &info) }?;
    let mut feedback = Feedback { time: start.elapsed(), driver_cache_hit: None };
    if told.flags.contains(Told::VALID) {
        feedback.driver_cache_hit = Some(told.flags.contains(Told::APPLICATION_PIPELINE_CACHE_HIT));
    }

    driver.compiles.note(feedback.time);
    if feedback.driver_cache_hit == Some(true) {
        driver.compiles.driver_cache_hits.fetch_add(1, Relaxed);
    }
    Ok(RawPipeline { raw, feedback, device: driver.device.clone() })
}

fn raw_robustness(robustness: Robustness) -> vk::PipelineRobustnessCreateInfoEXT<'static> {
    vk::PipelineRobustnessCreateInfoEXT::default()
        .storage_buffers(robustness.storage_buffers)
        .uniform_buffers(robustness.uniform_buffers)
        .vertex_inputs(robustness.vertex_inputs)
        .images(robustness.images)
}

/// # Safety
///
/// `info` is valid for the device, and `cache` is null or one of the device's.
unsafe fn create(
    device: &SharedDevice,
    cache: vk::PipelineCache,
    info: &Info,
) -> Result<vk::Pipeline, VulkanError> {
    // SAFETY: the caller's promise.
    let created = unsafe {
        match *info {
            Info::Compute(info) => device.raw().create_compute_pipelines(cache, &[info], None),
            Info::Graphics(info) => device.raw().create_graphics_pipelines(cache, &[info], None),
            Info::RayTracing(info) => {
                let at_once = vk::DeferredOperationKHR::null();
                let functions = device.ray_tracing_pipeline();
                functions.create_ray_tracing_pipelines(at_once, cache, &[info], None)
            }
        }
    };
    match created {
        Ok(pipelines) => Ok(pipelines[0]),
        // Of a batch of one that failed, there is nothing to destroy.
        Err((_, result)) => Err(VulkanError::of(info.call())(result)),
    }
}
