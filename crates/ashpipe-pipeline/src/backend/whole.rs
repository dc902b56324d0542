//! Compiling a pipeline in one piece.

use std::ffi::c_void;

use ash::vk;
use ashpipe_layout::PipelineKind;

use super::compile::{Info, compile};
use super::{Driver, Program, RawPipeline, graphics, rays, stages};
use crate::error::Result;
use crate::plan::Plan;
use crate::request::Foreign;
use crate::state::GraphicsState;

/// `plan` is for the driver's profile, and `program` is its shape on that driver.
pub(crate) fn compile_whole(
    driver: &Driver,
    program: &Program,
    plan: &Plan,
    foreign: Foreign,
) -> Result<RawPipeline> {
    let whole = Whole { driver, program, foreign };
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
    foreign: Foreign,
}

impl Whole<'_> {
    fn compute(&self, stage: vk::PipelineShaderStageCreateInfo) -> Result<RawPipeline> {
        let mut info = vk::ComputePipelineCreateInfo::default()
            .flags(self.program.shape.flags)
            .layout(self.program.layout.raw())
            .stage(stage);
        info.p_next = self.callers_chain();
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
        graphics::with_info(graphics, graphics::ALL_PARTS, |info, mut rendering| {
            let mut info = info
                .flags(self.program.shape.flags)
                .layout(self.program.layout.raw())
                .stages(stages);
            if let Some(pass) = self.foreign.render_pass {
                info = info.render_pass(pass.raw).subpass(pass.subpass);
                info.p_next = self.callers_chain();
            } else {
                rendering.p_next = self.callers_chain();
                info.p_next = (&raw const rendering).cast();
            }
            self.compile(Info::Graphics(info))
        })
    }

    fn ray_tracing(&self, stages: &[vk::PipelineShaderStageCreateInfo]) -> Result<RawPipeline> {
        let groups = &self.program.shape.linkage.groups;
        let raw_groups: Vec<_> = groups.all.iter().map(rays::raw_group).collect();
        let mut info = vk::RayTracingPipelineCreateInfoKHR::default()
            .flags(self.program.shape.flags)
            .layout(self.program.layout.raw())
            .stages(stages)
            .groups(&raw_groups)
            .max_pipeline_ray_recursion_depth(groups.recursion_depth);
        info.p_next = self.callers_chain();
        self.compile(Info::RayTracing(info))
    }

    /// It is linked in by hand, and last, as it must not be written to.
    fn callers_chain(&self) -> *const c_void {
        match self.foreign.next {
            Some(next) => next.head,
            None => std::ptr::null(),
        }
    }

    fn compile(&self, info: Info) -> Result<RawPipeline> {
        // SAFETY: the plan was checked against the device, and whoever gave flags, a chain or a
        // render pass vouched for them.
        unsafe { compile(self.driver, info) }
    }
}
