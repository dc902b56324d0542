//! Shader objects: creating them from a plan, and binding them with its state.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk::{self, ShaderCreateFlagsEXT as Flags, ShaderStageFlags as Stages};
use ashpipe_layout::{DescriptorModel, SetLayout, SharedDevice, VulkanError};
use smallvec::SmallVec;

use super::record::record;
use super::{Driver, Functions, Program, stages};
use crate::error::Result;
use crate::key::Key;
use crate::plan::{Plan, Setting, flags, settings};
use crate::profile::{Abilities, Feature};
use crate::request::ShaderObjects;

/// Owns the shader objects that one call created.
pub(crate) struct RawShaders {
    shaders: Vec<vk::ShaderEXT>,
    time: Duration,
    functions: Arc<Functions>,
    device: SharedDevice,
}

impl Drop for RawShaders {
    fn drop(&mut self) {
        for &shader in &self.shaders {
            // SAFETY: it is ours, or null. Whoever records its raw handle answers for that use.
            unsafe {
                (self.functions.objects.destroy_shader_ext)(
                    self.device.raw().handle(),
                    shader,
                    std::ptr::null(),
                )
            };
        }
    }
}

/// The stages of a plan that are created in one call: all of them if they are linked, or else one.
pub(crate) struct Batch<'a> {
    program: &'a Program,
    plan: &'a Plan,
    stages: Range<usize>,
}

impl<'a> Batch<'a> {
    pub(crate) fn all(program: &'a Program, plan: &'a Plan, linking: ShaderObjects) -> Vec<Self> {
        let count = plan.stages.len();
        match linking {
            ShaderObjects::Linked => vec![Self { program, plan, stages: 0..count }],
            ShaderObjects::Separate => {
                (0..count).map(|index| Self { program, plan, stages: index..index + 1 }).collect()
            }
        }
    }

    /// All that the driver would see of it. None of the graphics state is.
    pub(crate) fn key(&self) -> Key {
        let mut key = Key::of(&self.program.layout);
        self.plan.write_stages(self.stages.clone(), &mut key);
        for index in self.stages.clone() {
            key.add(self.flags(index));
        }
        key
    }

    fn flags(&self, index: usize) -> Flags {
        let planned = &self.plan.shape.stages;
        let stage = &planned[index];
        let mut flags = flags::for_shader(self.plan.ending.flags, stage.stage);
        if self.stages.len() > 1 {
            flags |= Flags::LINK_STAGE;
        }
        if stage.subgroups.are_full {
            flags |= Flags::REQUIRE_FULL_SUBGROUPS;
        }
        if stage.stage == Stages::MESH_EXT && planned[0].stage != Stages::TASK_EXT {
            flags |= Flags::NO_TASK_SHADER;
        }
        flags
    }

    /// A stage that is not linked allows all that could follow it, so that it can be shared.
    fn next_stages(&self, index: usize, abilities: &Abilities) -> Stages {
        let planned = &self.plan.shape.stages;
        if index + 1 < self.stages.end {
            return planned[index + 1].stage;
        }
        let possible = match planned[index].stage {
            Stages::VERTEX => Stages::TESSELLATION_CONTROL | Stages::GEOMETRY | Stages::FRAGMENT,
            Stages::TESSELLATION_CONTROL => Stages::TESSELLATION_EVALUATION,
            Stages::TESSELLATION_EVALUATION => Stages::GEOMETRY | Stages::FRAGMENT,
            Stages::GEOMETRY | Stages::MESH_EXT => Stages::FRAGMENT,
            Stages::TASK_EXT => Stages::MESH_EXT,
            _ => Stages::empty(),
        };
        let mut next = Stages::empty();
        for stage in graphics_stages(abilities) {
            next |= possible & stage;
        }
        next
    }

    pub(crate) fn create(&self, driver: &Driver, name: Option<&str>) -> Result<RawShaders> {
        let layout = &self.program.layout;
        let sets: Vec<_> = layout.sets().iter().map(SetLayout::raw).collect();
        let ranges = layout.description().push_constant_ranges();
        stages::with_infos(self.program, self.plan, self.stages.clone(), |stages| {
            let mut infos = Vec::new();
            for (index, stage) in self.stages.clone().zip(stages) {
                let mut info = vk::ShaderCreateInfoEXT::default()
                    .flags(self.flags(index))
                    .stage(stage.stage)
                    .next_stage(self.next_stages(index, driver.profile.abilities()))
                    .code_type(vk::ShaderCodeTypeEXT::SPIRV)
                    .code(bytemuck::cast_slice(self.plan.shape.stages[index].words.as_slice()));
                // Every struct that extends a pipeline's stage here extends a shader object too.
                info.p_next = stage.p_next;
                info.p_name = stage.p_name;
                info.p_specialization_info = stage.p_specialization_info;
                // With heaps, even the pointers must be null (11291, 11371).
                if layout.description().model() != DescriptorModel::Heap {
                    info = info.set_layouts(&sets).push_constant_ranges(&ranges);
                }
                infos.push(info);
            }
            // SAFETY: the plan was checked against the device, and whoever gave a chain vouched for it.
            unsafe { create(driver, &infos, name) }
        })
    }
}

/// # Safety
///
/// `infos` are valid for the device.
unsafe fn create(
    driver: &Driver,
    infos: &[vk::ShaderCreateInfoEXT],
    name: Option<&str>,
) -> Result<RawShaders> {
    // Should the call fail, this destroys those that it did create.
    let mut created = RawShaders {
        shaders: vec![vk::ShaderEXT::null(); infos.len()],
        time: Duration::ZERO,
        functions: driver.functions.clone(),
        device: driver.device.clone(),
    };
    let start = Instant::now();
    // SAFETY: the caller's promise, and there is room for a handle for each.
    let result = unsafe {
        (driver.functions.objects.create_shaders_ext)(
            driver.device.raw().handle(),
            infos.len() as u32,
            infos.as_ptr(),
            std::ptr::null(),
            created.shaders.as_mut_ptr(),
        )
    };
    result.result().map_err(VulkanError::of("vkCreateShadersEXT"))?;
    created.time = start.elapsed();
    driver.compiles.note(created.time);

    if let Some(name) = name {
        for &shader in &created.shaders {
            // SAFETY: the shader is this device's, and is not shared yet.
            unsafe { driver.device.set_name(shader, name) };
        }
    }
    Ok(created)
}

/// The graphics stages that a device has. Each must be bound, if only to nothing.
fn graphics_stages(abilities: &Abilities) -> SmallVec<[Stages; 7]> {
    let mut stages = SmallVec::from_slice(&[Stages::VERTEX, Stages::FRAGMENT]);
    for (feature, stage) in [
        (Feature::TESSELLATION_SHADER, Stages::TESSELLATION_CONTROL),
        (Feature::TESSELLATION_SHADER, Stages::TESSELLATION_EVALUATION),
        (Feature::GEOMETRY_SHADER, Stages::GEOMETRY),
        (Feature::TASK_SHADER, Stages::TASK_EXT),
        (Feature::TASK_SHADER_NV, Stages::TASK_EXT),
        (Feature::MESH_SHADER, Stages::MESH_EXT),
        (Feature::MESH_SHADER_NV, Stages::MESH_EXT),
    ] {
        if abilities.has(feature) && !stages.contains(&stage) {
            stages.push(stage);
        }
    }
    stages
}

/// The shader objects of one plan, with all that binding them records.
pub(crate) struct Objects {
    stages: SmallVec<[Stages; 7]>,
    /// One for each stage, and null for those that the plan lacks.
    shaders: SmallVec<[vk::ShaderEXT; 7]>,
    settings: Vec<Setting>,
    batches: Vec<Arc<RawShaders>>,
}

impl Objects {
    /// `batches` were created from [all](Batch::all) those of `plan`.
    pub(crate) fn new(driver: &Driver, plan: &Plan, batches: Vec<Arc<RawShaders>>) -> Self {
        let abilities = driver.profile.abilities();
        let mut stages = SmallVec::from_slice(&[Stages::COMPUTE]);
        let mut state = Vec::new();
        if let Some(graphics) = &plan.graphics {
            stages = graphics_stages(abilities);
            state = settings(graphics, &plan.stages.entries(), abilities);
        }
        let mut shaders = SmallVec::from_elem(vk::ShaderEXT::null(), stages.len());
        let created = batches.iter().flat_map(|batch| &batch.shaders);
        for (planned, &shader) in plan.shape.stages.iter().zip(created) {
            if let Some(position) = stages.iter().position(|&stage| stage == planned.stage) {
                shaders[position] = shader;
            }
        }
        Self { stages, shaders, settings: state, batches }
    }

    /// In the order of the plan's stages.
    pub(crate) fn handles(&self) -> impl Iterator<Item = vk::ShaderEXT> {
        self.batches.iter().flat_map(|batch| batch.shaders.iter().copied())
    }

    /// How long the driver took to create them, whenever that was.
    pub(crate) fn time(&self) -> Duration {
        self.batches.iter().map(|batch| batch.time).sum()
    }

    /// # Safety
    ///
    /// `commands` is recording on their device, for a queue that has their stages.
    #[inline]
    pub(crate) unsafe fn bind(&self, commands: vk::CommandBuffer) {
        let RawShaders { functions, device, .. } = &*self.batches[0];
        let count = self.stages.len() as u32;
        // SAFETY: the caller's promise, and there is a shader or a null for each stage.
        unsafe {
            (functions.objects.cmd_bind_shaders_ext)(
                commands,
                count,
                self.stages.as_ptr(),
                self.shaders.as_ptr(),
            );
            for setting in &self.settings {
                record(setting, device.raw(), functions, commands);
            }
        }
    }
}
