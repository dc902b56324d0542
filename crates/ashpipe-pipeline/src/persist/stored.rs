//! The payload of a recording: CBOR, with fields by name.
//!
//! These types are the file format, so their names for fields never change. A field that is missing
//! has its default, which is how older files open. Enumerations and flags are Vulkan's numbers.

use ash::vk;
use ashpipe_layout::{LayoutDescription, Overrides, SetDescription};
use ashpipe_reflect::{Specialization, Stage};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::stored_state::StoredState;
use crate::request::{ModuleOptions, Options, Subgroups};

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
}

impl StoredOptions {
    pub(super) fn new(options: &Options) -> Self {
        Self {
            overrides: options.overrides.clone(),
            flags: options.flags.as_raw(),
            skips_rewrites: options.skips_rewrites,
            clamps_frag_depth: options.clamps_frag_depth,
            recursion_depth: options.recursion_depth,
            hit_groups: options.hit_groups,
        }
    }

    pub(super) fn restore(&self) -> Options {
        Options {
            overrides: self.overrides.clone(),
            flags: vk::PipelineCreateFlags::from_raw(self.flags),
            skips_rewrites: self.skips_rewrites,
            clamps_frag_depth: self.clamps_frag_depth,
            recursion_depth: self.recursion_depth,
            hit_groups: self.hit_groups,
        }
    }
}
