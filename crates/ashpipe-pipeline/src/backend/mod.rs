//! The calls that make the driver compile.

mod driver;
mod graphics;
mod libraries;
mod module;
mod stages;

use std::time::{Duration, Instant};

use ash::vk;
use ashpipe_layout::{PipelineKind, SharedDevice, VulkanError};
use smallvec::SmallVec;

pub(crate) use self::driver::{Driver, DriverCache};
pub(crate) use self::libraries::{Libraries, libraries, link};
pub(crate) use self::module::ShaderModule;
use crate::cache::Core;
use crate::error::Result;
use crate::plan::Variant;
use crate::request::Foreign;

/// How the creation of a pipeline went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Feedback {
    /// How long the driver took.
    pub time: Duration,
    /// Whether the driver found it in the `VkPipelineCache`. `None` if it does not tell.
    pub driver_cache_hit: Option<bool>,
}

/// Owns a pipeline or a library.
pub(crate) struct RawPipeline {
    raw: vk::Pipeline,
    pub(crate) feedback: Feedback,
    device: SharedDevice,
}

impl RawPipeline {
    #[inline]
    pub(crate) fn handle(&self) -> vk::Pipeline {
        self.raw
    }
}

impl Drop for RawPipeline {
    fn drop(&mut self) {
        // SAFETY: the pipeline is ours. Whoever records its raw handle answers for that use.
        unsafe { self.device.raw().destroy_pipeline(self.raw, None) };
    }
}

/// Compiles a pipeline in one piece.
pub(crate) fn whole(
    core: &Core,
    Variant { plan, graphics, stages }: &Variant,
    foreign: Foreign,
) -> Result<RawPipeline> {
    let (layout, flags) = (plan.layout.raw(), plan.flags);
    let p_next = foreign.next.map_or(std::ptr::null(), |(chain, _)| chain.0);
    // SAFETY: the plan was checked against the device, and whoever gave flags, a chain or a render
    // pass vouched for them.
    let create = |info: Info| unsafe { create(core, info) };

    stages::with_infos(&plan.stages, stages, |stages| match (plan.kind, graphics) {
        (_, Some(state)) => graphics::with_info(state, graphics::WHOLE, |info, mut rendering| {
            // Vulkan forbids a fragment stage that can never run (06894).
            let runs = |stage: &vk::PipelineShaderStageCreateInfo| {
                stage.stage != vk::ShaderStageFlags::FRAGMENT || !state.state.raster.discards
            };
            let stages = &stages[..stages.partition_point(runs)];
            let mut info = info.flags(flags).layout(layout).stages(stages);
            rendering.p_next = p_next;
            match foreign.render_pass {
                Some((pass, subpass, _)) => {
                    (info.render_pass, info.subpass, info.p_next) = (pass, subpass, p_next)
                }
                None => info.p_next = (&raw const rendering).cast(),
            }
            create(Info::Graphics(info))
        }),
        (PipelineKind::Compute, _) => {
            let info = vk::ComputePipelineCreateInfo { p_next, ..Default::default() };
            create(Info::Compute(info.flags(flags).layout(layout).stage(stages[0])))
        }
        _ => {
            let groups = plan.groups.raw();
            let info = vk::RayTracingPipelineCreateInfoKHR { p_next, ..Default::default() };
            let info = info.flags(flags).layout(layout).stages(stages).groups(&groups);
            create(Info::RayTracing(
                info.max_pipeline_ray_recursion_depth(plan.groups.recursion_depth),
            ))
        }
    })
}

enum Info<'a> {
    Compute(vk::ComputePipelineCreateInfo<'a>),
    Graphics(vk::GraphicsPipelineCreateInfo<'a>),
    RayTracing(vk::RayTracingPipelineCreateInfoKHR<'a>),
}

/// # Safety
///
/// `info` is valid for the device.
unsafe fn create(core: &Core, mut info: Info) -> Result<RawPipeline> {
    let (driver, device) = (&core.driver, core.driver.device.raw());
    let compiles = !matches!(&info, Info::Graphics(info)
        if info.stage_count == 0 && !info.flags.contains(vk::PipelineCreateFlags::LINK_TIME_OPTIMIZATION_EXT));
    let (call, p_next, stage_count) = match &mut info {
        Info::Compute(info) => ("vkCreateComputePipelines", &mut info.p_next, 1),
        Info::Graphics(info) => ("vkCreateGraphicsPipelines", &mut info.p_next, info.stage_count),
        Info::RayTracing(info) => {
            ("vkCreateRayTracingPipelinesKHR", &mut info.p_next, info.stage_count)
        }
    };
    let mut told = vk::PipelineCreationFeedback::default();
    let mut told_of_stages = SmallVec::<[_; 5]>::from_elem(told, stage_count as usize);
    // Linked by hand: ash's `push_next` would write to the end of the caller's chain.
    let request = vk::PipelineCreationFeedbackCreateInfo { p_next: *p_next, ..Default::default() }
        .pipeline_creation_feedback(&mut told)
        .pipeline_stage_creation_feedbacks(&mut told_of_stages);
    // Without stages or optimization there is nothing that the driver could have cached.
    if driver.gives_feedback && compiles {
        *p_next = (&raw const request).cast();
    }

    let (cache, start) = (driver.cache.read(), Instant::now());
    // SAFETY: the caller's promise, and the lock keeps the cache alive.
    let created = unsafe {
        match info {
            Info::Compute(info) => device.create_compute_pipelines(cache.raw, &[info], None),
            Info::Graphics(info) => device.create_graphics_pipelines(cache.raw, &[info], None),
            Info::RayTracing(info) => driver.rays.create_ray_tracing_pipelines(
                vk::DeferredOperationKHR::null(),
                cache.raw,
                &[info],
                None,
            ),
        }
    };
    let time = start.elapsed();
    // Of a batch of one that failed, there is nothing to destroy.
    let raw = created.map_err(|(_, result)| VulkanError::of(call)(result))?[0];

    use vk::PipelineCreationFeedbackFlags as Told;
    let driver_cache_hit = told
        .flags
        .contains(Told::VALID)
        .then(|| told.flags.contains(Told::APPLICATION_PIPELINE_CACHE_HIT));
    let feedback = Feedback { time, driver_cache_hit };
    core.counters.count(&feedback);
    Ok(RawPipeline { raw, feedback, device: driver.device.clone() })
}
