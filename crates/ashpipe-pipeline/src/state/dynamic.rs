//! Which state is left to be set while recording.

use ash::vk::{self, DynamicState as Dynamic};
use ashpipe_reflect::Stage;

use super::{
    Surroundings, assembly, depth_stencil, multisample, needs_next, output, raster, tessellation,
};
use crate::profile::{Enable, Feature, Requirement, Requirements};

/// What making a state dynamic needs of a device.
#[derive(Clone, Copy)]
pub(super) enum Needs {
    Nothing,
    /// Vulkan 1.3, which took it in with no feature, or else the feature of its extension.
    Before13(Feature),
    Always(Feature),
}

pub(super) const EXTENDED: Needs = Needs::Before13(Feature::EXTENDED_DYNAMIC_STATE);
pub(super) const EXTENDED_2: Needs = Needs::Before13(Feature::EXTENDED_DYNAMIC_STATE2);

/// Any other state belongs to an extension whose static state goes in a `pNext` chain.
const KNOWN: [&[(Dynamic, Needs)]; 6] = [
    assembly::DYNAMIC,
    tessellation::DYNAMIC,
    raster::DYNAMIC,
    multisample::DYNAMIC,
    depth_stencil::DYNAMIC,
    output::DYNAMIC,
];

/// A mesh pipeline has no vertex input, and Vulkan forbids these in it (07065-07067).
const NOT_WITH_MESH: [Dynamic; 5] = [
    Dynamic::PRIMITIVE_TOPOLOGY,
    Dynamic::VERTEX_INPUT_BINDING_STRIDE,
    Dynamic::PRIMITIVE_RESTART_ENABLE,
    Dynamic::PATCH_CONTROL_POINTS_EXT,
    Dynamic::VERTEX_INPUT_EXT,
];

fn needs_of(state: Dynamic) -> Option<Needs> {
    for block in KNOWN {
        for &(known, needs) in block {
            if known == state {
                return Some(needs);
            }
        }
    }
    None
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct DynamicStates {
    pub(crate) states: Vec<Dynamic>,
}

impl DynamicStates {
    pub(super) fn has(&self, state: Dynamic) -> bool {
        self.states.contains(&state)
    }

    pub(super) fn normalize(&mut self, around: &Surroundings, problems: &mut Vec<String>) {
        if around.has(Stage::Mesh) {
            self.states.retain(|state| !NOT_WITH_MESH.contains(state));
        }
        self.ensure_either(Dynamic::VIEWPORT, Dynamic::VIEWPORT_WITH_COUNT);
        self.ensure_either(Dynamic::SCISSOR, Dynamic::SCISSOR_WITH_COUNT);
        // The order means nothing to Vulkan, which forbids repeats.
        self.states.sort_unstable_by(|a, b| b.cmp(a));
        self.states.dedup();

        for &state in &self.states {
            if !around.has_next && needs_of(state).is_none() {
                problems.push(needs_next(format_args!("dynamic state {state:?}")));
            }
        }
    }

    /// Viewports and scissors are always dynamic, and Vulkan allows only one of their two forms.
    fn ensure_either(&mut self, plain: Dynamic, with_count: Dynamic) {
        self.states.retain(|&state| state != plain);
        if !self.has(with_count) {
            self.states.push(plain);
        }
    }

    pub(super) fn require(&self, needs: &mut Requirements) {
        for &state in &self.states {
            let any_of: &[Enable] = match needs_of(state) {
                Some(Needs::Before13(feature)) => {
                    &[Enable::Version(vk::API_VERSION_1_3), Enable::Feature(feature)]
                }
                Some(Needs::Always(feature)) => &[Enable::Feature(feature)],
                Some(Needs::Nothing) | None => continue,
            };
            needs
                .push(Requirement::new(format!("dynamic state {state:?}"), any_of.iter().copied()));
        }
    }

    pub(crate) fn raw(&self) -> vk::PipelineDynamicStateCreateInfo<'_> {
        vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&self.states)
    }
}
