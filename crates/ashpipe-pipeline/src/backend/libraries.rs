//! Graphics pipelines as four libraries, each cached by just the state that it holds.

use std::sync::Arc;

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Part, PipelineCreateFlags as Flags};

use super::{Info, RawPipeline, create, graphics, stages};
use crate::cache::Core;
use crate::error::Result;
use crate::key::Key;
use crate::plan::{Plan, Variant};

const PARTS: [Part; 4] = [
    Part::VERTEX_INPUT_INTERFACE,
    Part::PRE_RASTERIZATION_SHADERS,
    Part::FRAGMENT_SHADER,
    Part::FRAGMENT_OUTPUT_INTERFACE,
];

pub(crate) type Libraries = smallvec::SmallVec<[Arc<RawPipeline>; 4]>;

/// The libraries of a variant that can be fast-linked.
pub(crate) fn libraries(
    core: &Core,
    Variant { plan, graphics, stages }: &Variant,
) -> Result<Libraries> {
    let Some(graphics) = graphics else { return Ok(Libraries::new()) };
    let state = &graphics.state;
    let split = plan.stages.partition_point(|stage| stage.stage != vk::ShaderStageFlags::FRAGMENT);

    let library = |part: Part| {
        let mut key = Key::new();
        key.add((part, &state.dynamic, state.view_mask));
        let range = match part {
            Part::VERTEX_INPUT_INTERFACE => {
                key.add((&graphics.vertex, &state.assembly));
                0..0
            }
            Part::PRE_RASTERIZATION_SHADERS => {
                key.add((&plan.layout, &state.raster));
                0..split
            }
            Part::FRAGMENT_SHADER => {
                key.add((&plan.layout, &state.tests, &state.multisample));
                split..stages.len()
            }
            _ => {
                key.add((&state.output, &state.multisample));
                0..0
            }
        };
        let (planned, stages) = (&plan.stages[range.clone()], &stages[range]);
        key.add(planned);
        stages.iter().for_each(|stage| stage.write_values(&mut key));
        let layout = part
            .intersects(Part::PRE_RASTERIZATION_SHADERS | Part::FRAGMENT_SHADER)
            .then_some(&plan.layout);
        core.libraries.get_or_make(&key, || {
            stages::with_infos(planned, stages, |stage_infos| {
                graphics::with_info(graphics, part, |info, mut rendering| {
                    let mut library =
                        vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(part);
                    let mut info = info
                        .flags(Flags::LIBRARY_KHR | Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT)
                        .layout(layout.map(|layout| layout.raw()).unwrap_or_default())
                        .push_next(&mut rendering)
                        .push_next(&mut library);
                    if !stage_infos.is_empty() {
                        info = info.stages(stage_infos);
                    }
                    // SAFETY: the plan was checked against the device, which has libraries.
                    unsafe { create(core, Info::Graphics(info)) }.map(Arc::new)
                })
            })
        })
    };

    // A mesh pipeline has no vertex input.
    let is_mesh = state.assembly.topology.is_none();
    PARTS[usize::from(is_mesh)..].iter().copied().map(library).collect()
}

/// Links the [`libraries`] of `plan`.
pub(crate) fn link(
    core: &Core,
    plan: &Plan,
    libraries: &[Arc<RawPipeline>],
    optimizes: bool,
) -> Result<RawPipeline> {
    let handles: smallvec::SmallVec<[_; 4]> =
        libraries.iter().map(|library| library.handle()).collect();
    let mut parts = vk::PipelineLibraryCreateInfoKHR::default().libraries(&handles);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .flags(if optimizes { Flags::LINK_TIME_OPTIMIZATION_EXT } else { Flags::empty() })
        .layout(plan.layout.raw())
        .push_next(&mut parts);
    // SAFETY: the libraries are the parts of this plan, with its layout, and retain what is needed
    // to optimize.
    unsafe { create(core, Info::Graphics(info)) }
}
