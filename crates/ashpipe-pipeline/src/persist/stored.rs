//! The payload of a recording: CBOR, with fields by name.
//!
//! These types are the file format, so their names for fields never change. A field that is missing
//! has its default, which is how older files open. Enumerations and flags are Vulkan's numbers.

use ash::vk;
use ashpipe_layout::{DescriptorModel, LayoutDescription, Overrides, SetDescription};
use ashpipe_reflect::{Specialization, Stage};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::stored_state::StoredState;
use crate::request::{ModuleOptions, Options, Robustness, ShaderObjects, Subgroups};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredRecording {
    /// Each module once, as little-endian words.
    pub(super) shaders: Vec<ByteBuf>,
    pub(super) pipelines: Vec<StoredPipeline>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredPipeline {
    pub(super) name: Option<String>,
    pub(super) modules: Vec<StoredModule>,
    pub(super) values: Specialization,
    pub(super) state: Option<StoredState>,
    pub(super) layout: Option<LayoutDescription>,
    pub(super) sets: Vec<(u32, SetDescription)>,
    pub(super) options: Option<StoredOptions>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredModule {
    /// An index into the shaders.
    pub(super) shader: usize,
    pub(super) entry_point: Option<String>,
    pub(super) options: Option<Box<StoredModuleOptions>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredModuleOptions {
    stage: Option<Stage>,
    values: Specialization,
    subgroups: StoredSubgroups,
    #[serde(skip_serializing_if = "Option::is_none")]
    workgroup_size: Option<[u32; 3]>,
    pub(super) hit_group: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredSubgroups {
    size: Option<u32>,
    are_full: bool,
}

impl StoredModuleOptions {
    pub(super) fn new(options: &ModuleOptions) -> Self {
        let Subgroups { size, are_full } = options.subgroups;
        Self {
            stage: options.stage,
            values: options.values.clone(),
            subgroups: StoredSubgroups { size, are_full },
            workgroup_size: options.workgroup_size,
            hit_group: options.hit_group,
        }
    }

    pub(super) fn restore(&self) -> ModuleOptions {
        let StoredSubgroups { size, are_full } = self.subgroups;
        ModuleOptions {
            stage: self.stage,
            values: self.values.clone(),
            subgroups: Subgroups { size, are_full },
            workgroup_size: self.workgroup_size,
            hit_group: self.hit_group,
            next: None,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredOptions {
    overrides: Vec<Overrides>,
    pub(super) flags: u32,
    skips_rewrites: bool,
    clamps_frag_depth: bool,
    recursion_depth: Option<u32>,
    pub(super) hit_groups: u32,
    extends_layout: bool,
    descriptors: Option<DescriptorModel>,
    shader_objects: Option<StoredObjects>,
    checked_flags: u64,
    /// Storage buffers, uniform buffers, vertex inputs and images.
    robustness: [i32; 4],
    wants_statistics: bool,
    has_ray_libraries: bool,
    least_ray_payload: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum StoredObjects {
    Linked,
    Separate,
}

impl StoredOptions {
    pub(super) fn new(options: &Options) -> Self {
        let Robustness { storage_buffers, uniform_buffers, vertex_inputs, images } =
            options.robustness;
        Self {
            overrides: options.overrides.clone(),
            flags: options.flags.as_raw(),
            skips_rewrites: options.skips_rewrites,
            clamps_frag_depth: options.clamps_frag_depth,
            recursion_depth: options.recursion_depth,
            hit_groups: options.hit_groups,
            extends_layout: options.extends_layout,
            descriptors: options.descriptors,
            shader_objects: options.shader_objects.map(|linking| match linking {
                ShaderObjects::Linked => StoredObjects::Linked,
                ShaderObjects::Separate => StoredObjects::Separate,
            }),
            checked_flags: options.checked_flags.as_raw(),
            robustness: [
                storage_buffers.as_raw(),
                uniform_buffers.as_raw(),
                vertex_inputs.as_raw(),
                images.as_raw(),
            ],
            wants_statistics: options.wants_statistics,
            has_ray_libraries: options.has_ray_libraries,
            least_ray_payload: options.least_ray_payload,
        }
    }

    pub(super) fn restore(&self) -> Options {
        use vk::PipelineRobustnessBufferBehaviorEXT as Buffers;
        let [storage_buffers, uniform_buffers, vertex_inputs, images] = self.robustness;
        Options {
            overrides: self.overrides.clone(),
            flags: vk::PipelineCreateFlags::from_raw(self.flags),
            skips_rewrites: self.skips_rewrites,
            clamps_frag_depth: self.clamps_frag_depth,
            recursion_depth: self.recursion_depth,
            hit_groups: self.hit_groups,
            extends_layout: self.extends_layout,
            descriptors: self.descriptors,
            shader_objects: self.shader_objects.map(|linking| match linking {
                StoredObjects::Linked => ShaderObjects::Linked,
                StoredObjects::Separate => ShaderObjects::Separate,
            }),
            checked_flags: vk::PipelineCreateFlags2KHR::from_raw(self.checked_flags),
            robustness: Robustness {
                storage_buffers: Buffers::from_raw(storage_buffers),
                uniform_buffers: Buffers::from_raw(uniform_buffers),
                vertex_inputs: Buffers::from_raw(vertex_inputs),
                images: vk::PipelineRobustnessImageBehaviorEXT::from_raw(images),
            },
            wants_statistics: self.wants_statistics,
            has_ray_libraries: self.has_ray_libraries,
            least_ray_payload: self.least_ray_payload,
        }
    }
}
