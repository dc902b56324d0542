//! Graphics pipelines as four libraries, each of which holds only its share of the state.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Part, PipelineCreateFlags2KHR as Flags};
use smallvec::SmallVec;

use super::compile::{Info, compile};
use super::{Driver, Program, RawPipeline, graphics, stages};
use crate::error::Result;
use crate::key::Key;
use crate::plan::Plan;
use crate::request::Foreign;
use crate::state::{Chains, GraphicsState};

pub(crate) type Libraries = SmallVec<[Arc<RawPipeline>; 4]>;

/// One part of a plan that can be fast-linked.
pub(crate) struct Library<'a> {
    part: Part,
    program: &'a Program,
    plan: &'a Plan,
    graphics: &'a GraphicsState,
}

impl<'a> Library<'a> {
    /// `graphics` is what [`Plan::fast_linkable`] gave.
    pub(crate) fn all(
        program: &'a Program,
        plan: &'a Plan,
        graphics: &'a GraphicsState,
    ) -> impl Iterator<Item = Self> {
        const PARTS: [Part; 4] = [
            Part::VERTEX_INPUT_INTERFACE,
            Part::PRE_RASTERIZATION_SHADERS,
            Part::FRAGMENT_SHADER,
            Part::FRAGMENT_OUTPUT_INTERFACE,
        ];
        // A mesh pipeline has no vertex input.
        let parts = if graphics.topology().is_some() { &PARTS[..] } else { &PARTS[1..] };
        parts.iter().map(move |&part| Self { part, program, plan, graphics })
    }

    /// The stages that it holds, among those of the plan.
    fn stages(&self) -> Range<usize> {
        let split = self.program.shape.stages_before_fragment();
        match self.part {
            Part::PRE_RASTERIZATION_SHADERS => 0..split,
            Part::FRAGMENT_SHADER => split..self.plan.stages.len(),
            _ => 0..0,
        }
    }

    /// The other parts suit any layout.
    fn has_layout(&self) -> bool {
        self.part.intersects(Part::PRE_RASTERIZATION_SHADERS | Part::FRAGMENT_SHADER)
    }

    /// All that the driver would see of it.
    pub(crate) fn key(&self) -> Key {
        let state = &self.graphics.state;
        let own = state.extended();
        let mut key = Key::of((self.part, &state.dynamic, &state.multiview));
        key.add(self.plan.ending.flags);
        match self.part {
            Part::VERTEX_INPUT_INTERFACE => key.add((&self.graphics.vertex, &state.assembly)),
            Part::PRE_RASTERIZATION_SHADERS => {
                key.add((&state.tessellation, &state.raster, own.shading_rate));
                key.add((own.conservative, own.lines, own.clipping, own.vertices));
            }
            Part::FRAGMENT_SHADER => {
                key.add((&state.depth_stencil, own.shading_rate));
                key.add((&state.multisample, &own.sample_locations));
            }
            _ => {
                key.add((&state.output, own.advanced_blend));
                key.add((&state.multisample, &own.sample_locations));
            }
        }
        if self.has_layout() {
            key.add(&self.program.layout);
        }
        self.plan.write_stages(self.stages(), &mut key);
        key
    }

    pub(crate) fn compile(&self, driver: &Driver) -> Result<RawPipeline> {
        let ending = self
            .plan
            .ending
            .with_flags(Flags::LIBRARY | Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT);
        stages::with_infos(self.program, self.plan, self.stages(), |stages| {
            graphics::with_info(self.graphics, self.part, &Foreign::NONE, |info| {
                let mut part = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(self.part);
                let mut info = info.push_next(&mut part);
                if self.has_layout() {
                    info = info.layout(self.program.layout.raw());
                }
                // An empty slice would still set the pointer.
                if !stages.is_empty() {
                    info = info.stages(stages);
                }
                // SAFETY: the plan was checked against the device, which has libraries.
                unsafe { compile(driver, Info::Graphics(info), ending, &Chains::NONE) }
            })
        })
    }
}

/// Links [all](Library::all) the libraries of `plan`, whose shape is that of `program`.
pub(crate) fn link(
    driver: &Driver,
    program: &Program,
    plan: &Plan,
    libraries: &[Arc<RawPipeline>],
    optimizes: bool,
) -> Result<RawPipeline> {
    let handles: SmallVec<[_; 4]> = libraries.iter().map(|library| library.handle()).collect();
    let mut parts = vk::PipelineLibraryCreateInfoKHR::default().libraries(&handles);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .layout(program.layout.raw())
        .push_next(&mut parts);
    let mut ending = plan.ending;
    if optimizes {
        ending.flags |= Flags::LINK_TIME_OPTIMIZATION_EXT;
    }
    // SAFETY: the libraries are the parts of one plan, with its layout and flags, and retain what
    // is needed to optimize.
    unsafe { compile(driver, Info::Graphics(info), ending, &Chains::NONE) }
}
