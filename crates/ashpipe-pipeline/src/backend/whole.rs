//! Compiling a pipeline in one piece.

use ash::vk;
use ashpipe_layout::PipelineKind;

use super::compile::{Info, compile};
use super::{Driver, Program, RawPipeline, graphics, rays, stages};
use crate::error::Result;
use crate::plan::{Ending, Plan};
use crate::request::Foreign;
use crate::state::{GraphicsState, Next};

/// `plan` is for the driver's profile, and `program` is its shape on that driver.
pub(crate) fn compile_whole(
    driver: &Driver,
    program: &Program,
    plan: &Plan,
    foreign: &Foreign,
) -> Result<RawPipeline> {
    let whole = Whole { driver, program, ending: plan.ending, foreign };
    stages::with_infos(program, plan, 0..plan.stages.len(), |stages| {
        if let Some(graphics) = &plan.graphics {
            whole.graphics(stages, graphics)
        } else if program.shape.linkage.kind == PipelineKind::Compute {
            whole.compute(stages[0])
        } else {
            whole.ray_tracing(stages)
        }
    })
}

struct Whole<'a> {
    driver: &'a Driver,
    program: &'a Program,
    ending: Ending,
    foreign: &'a Foreign,
}

impl Whole<'_> {
    fn compute(&self, stage: vk::PipelineShaderStageCreateInfo) -> Result<RawPipeline> {
        let mut info =
            vk::ComputePipelineCreateInfo::default().layout(self.program.layout.raw()).stage(stage);
        info.p_next = Next::pointer(self.foreign.chains.pipeline);
        self.compile(Info::Compute(info))
    }

    fn graphics(
        &self,
        mut stages: &[vk::PipelineShaderStageCreateInfo],
        graphics: &GraphicsState,
    ) -> Result<RawPipeline> {
        // Vulkan forbids a fragment stage that can never run (06894).
        if graphics.state.raster.discards {
            stages = &stages[..self.program.shape.stages_before_fragment()];
        }
        graphics::with_info(graphics, graphics::ALL_PARTS, self.foreign, |info| {
            self.compile(Info::Graphics(info.layout(self.program.layout.raw()).stages(stages)))
        })
    }

    fn ray_tracing(&self, stages: &[vk::PipelineShaderStageCreateInfo]) -> Result<RawPipeline> {
        let groups = &self.program.shape.linkage.groups;
        let raw_groups: Vec<_> = groups.all.iter().map(|group| rays::raw_group(group, 0)).collect();
        let mut info = vk::RayTracingPipelineCreateInfoKHR::default()
            .layout(self.program.layout.raw())
            .stages(stages)
            .groups(&raw_groups)
            .max_pipeline_ray_recursion_depth(groups.recursion_depth);
        info.p_next = Next::pointer(self.foreign.chains.pipeline);
        self.compile(Info::RayTracing(info))
    }

    fn compile(&self, info: Info) -> Result<RawPipeline> {
        // SAFETY: the plan was checked against the device, and whoever gave flags, a chain or a
        // render pass vouched for them.
        unsafe { compile(self.driver, info, self.ending, &self.foreign.chains) }
    }
}
