//! From how shaders use a descriptor to what the tracker is told.

use ash::vk::{PipelineStageFlags2 as Stages, ShaderStageFlags as Shaders};
use ashpipe_layout::{Usage, stage_flag};
use ashpipe_pipeline::Pipeline;
use ashpipe_reflect::Access;

use crate::Result;
use crate::queue::Resources;
use crate::resource::Held;
use crate::track::{Cells, Need};

/// Each graphics shader, with the pipeline stage that it runs in.
const GRAPHICS_STAGES: [(Shaders, Stages); 7] = [
    (Shaders::VERTEX, Stages::VERTEX_SHADER),
    (Shaders::TESSELLATION_CONTROL, Stages::TESSELLATION_CONTROL_SHADER),
    (Shaders::TESSELLATION_EVALUATION, Stages::TESSELLATION_EVALUATION_SHADER),
    (Shaders::GEOMETRY, Stages::GEOMETRY_SHADER),
    (Shaders::TASK_EXT, Stages::TASK_SHADER_EXT),
    (Shaders::MESH_EXT, Stages::MESH_SHADER_EXT),
    (Shaders::FRAGMENT, Stages::FRAGMENT_SHADER),
];

/// Tells the tracker what the shaders do to one bound resource, in a set with these dynamic `offsets`.
#[inline(always)]
pub(super) fn declare(resources: &mut Resources, usage: Usage<Held>, offsets: &[u32]) -> Result {
    if usage.stages.is_empty() {
        return Ok(());
    }
    let need = Need::new(stages_of(usage.stages), usage.access.contains(Access::WRITE));
    let touches = usage.access.intersects(Access::READ | Access::WRITE);
    let moved = |bytes: &Cells| {
        let offset = usage.dynamic_index.map_or(0, |index| u64::from(offsets[index as usize]));
        bytes.start + offset..bytes.end + offset
    };
    match usage.owner {
        Held::Tracked { resource, bytes } if touches => {
            resources.tracker.need(*resource, moved(bytes), need);
            Ok(())
        }
        Held::Buffer { object, bytes } if touches => {
            resources.need_buffer(object, moved(bytes), need)
        }
        Held::Texels(view) if touches => {
            resources.need_buffer(&view.object, view.bytes.clone(), need)
        }
        Held::Structure(structure) => {
            resources.need_buffer(&structure.family, 0..1, Need::read(need.stages))
        }
        // Even an image that is only asked for its size must be in its descriptor's layout.
        Held::Image(view) => {
            let info = &view.info;
            resources.need_image(&info.object, &info.region, need.in_layout(info.shader_layout()))
        }
        _ => Ok(()),
    }
}

/// The pipeline stages of all the shaders of `pipeline`.
pub(super) fn all_stages(pipeline: &Pipeline) -> Stages {
    let mut shaders = Shaders::empty();
    for entry in pipeline.entry_points() {
        shaders |= stage_flag(entry.stage());
    }
    stages_of(shaders)
}

/// The pipeline stages in which `shaders` run. They are all of one pipeline.
#[inline]
pub(super) fn stages_of(shaders: Shaders) -> Stages {
    if shaders == Shaders::COMPUTE {
        return Stages::COMPUTE_SHADER;
    }
    // All the ray-tracing shaders share one pipeline stage.
    if !shaders.intersects(Shaders::ALL_GRAPHICS | Shaders::TASK_EXT | Shaders::MESH_EXT) {
        return Stages::RAY_TRACING_SHADER_KHR;
    }
    let mut stages = Stages::NONE;
    for (shader, stage) in GRAPHICS_STAGES {
        if shaders.contains(shader) {
            stages |= stage;
        }
    }
    stages
}
