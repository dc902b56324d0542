//! Which state is left to be set while recording.

use ash::vk::{self, DynamicState as Dynamic};
use ashpipe_reflect::Stage;

use super::{
    Problems, StateBlock, Surroundings, advanced_blend, assembly, clipping, conservative,
    depth_stencil, lines, multisample, output, raster, sample_locations, shading_rate,
    tessellation, vertices,
};
use crate::profile::{Enable, Feature, Requirement, Requirements};

/// What making a state dynamic needs of a device.
#[derive(Clone, Copy)]
pub(super) enum Needs {
    Nothing,
    /// Vulkan 1.3, which took it in with no feature, or else the feature of its extension.
    Before13(Feature),
    Always(Feature),
    /// One of the things that give a device the state at all.
    AnyOf(&'static [Enable]),
    /// A feature for making it dynamic, and one of the things that give a device the state.
    Both(Feature, &'static [Enable]),
}

pub(super) const EXTENDED: Needs = Needs::Before13(Feature::EXTENDED_DYNAMIC_STATE);
pub(super) const EXTENDED_2: Needs = Needs::Before13(Feature::EXTENDED_DYNAMIC_STATE2);

/// Any other state belongs to an extension whose static state goes in a `pNext` chain.
const KNOWN: &[&[(Dynamic, Needs)]] = &[
    assembly::DYNAMIC,
    tessellation::DYNAMIC,
    raster::DYNAMIC,
    multisample::DYNAMIC,
    depth_stencil::DYNAMIC,
    output::DYNAMIC,
    advanced_blend::DYNAMIC,
    clipping::DYNAMIC,
    conservative::DYNAMIC,
    lines::DYNAMIC,
    sample_locations::DYNAMIC,
    shading_rate::DYNAMIC,
    vertices::DYNAMIC,
];

/// `VK_EXT_depth_clamp_control` is newer than ash.
pub(crate) const DEPTH_CLAMP_RANGE: Dynamic = Dynamic::from_raw(1_000_582_000);

/// The block whose chain takes the struct for a state that ashpipe has no setter for. With none,
/// it is the pipeline's own.
fn block_of(state: Dynamic) -> Option<StateBlock> {
    match state {
        Dynamic::VIEWPORT_W_SCALING_NV
        | Dynamic::VIEWPORT_W_SCALING_ENABLE_NV
        | Dynamic::VIEWPORT_SWIZZLE_NV
        | Dynamic::VIEWPORT_SHADING_RATE_PALETTE_NV
        | Dynamic::VIEWPORT_COARSE_SAMPLE_ORDER_NV
        | Dynamic::SHADING_RATE_IMAGE_ENABLE_NV
        | Dynamic::EXCLUSIVE_SCISSOR_NV
        | Dynamic::EXCLUSIVE_SCISSOR_ENABLE_NV
        | DEPTH_CLAMP_RANGE => Some(StateBlock::Viewport),
        Dynamic::COVERAGE_TO_COLOR_ENABLE_NV
        | Dynamic::COVERAGE_TO_COLOR_LOCATION_NV
        | Dynamic::COVERAGE_MODULATION_MODE_NV
        | Dynamic::COVERAGE_MODULATION_TABLE_NV
        | Dynamic::COVERAGE_MODULATION_TABLE_ENABLE_NV
        | Dynamic::COVERAGE_REDUCTION_MODE_NV => Some(StateBlock::Multisample),
        _ => None,
    }
}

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
        for &(known, needs) in *block {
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
    pub(crate) fn has(&self, state: Dynamic) -> bool {
        self.states.contains(&state)
    }

    pub(super) fn normalize(&mut self, around: &Surroundings, problems: &mut Problems) {
        if around.has(Stage::Mesh) {
            self.states.retain(|state| !NOT_WITH_MESH.contains(state));
        }
        self.ensure_either(Dynamic::VIEWPORT, Dynamic::VIEWPORT_WITH_COUNT);
        self.ensure_either(Dynamic::SCISSOR, Dynamic::SCISSOR_WITH_COUNT);
        // The order means nothing to Vulkan, which forbids repeats.
        self.states.sort_unstable_by(|a, b| b.cmp(a));
        self.states.dedup();

        for &state in &self.states {
            // Shader objects are not told of it: it is only left out when they are bound.
            if needs_of(state).is_some() || around.is_for_objects {
                continue;
            }
            let advice = match block_of(state) {
                Some(block) if !around.vouches_for(block) => format!("`state_next`, for {block:?}"),
                None if around.chains.pipeline.is_none() => "`next`".into(),
                _ => continue,
            };
            problems.push(format!(
                "dynamic state {state:?} belongs to an extension that ashpipe cannot check; give its \
                 create info to {advice}"
            ));
        }
    }

    /// Leaves out the states of extensions that ashpipe cannot check.
    pub(crate) fn keep_known(&mut self) {
        self.states.retain(|&state| needs_of(state).is_some());
    }

    /// Shader objects take only the forms of viewports and scissors that have a count.
    pub(super) fn give_counts(&mut self) {
        for state in &mut self.states {
            match *state {
                Dynamic::VIEWPORT => *state = Dynamic::VIEWPORT_WITH_COUNT,
                Dynamic::SCISSOR => *state = Dynamic::SCISSOR_WITH_COUNT,
                _ => {}
            }
        }
        self.states.sort_unstable_by(|a, b| b.cmp(a));
    }

    /// Viewports and scissors are always dynamic, and Vulkan allows only one of their two forms.
    fn ensure_either(&mut self, plain: Dynamic, with_count: Dynamic) {
        self.states.retain(|&state| state != plain);
        if !self.has(with_count) {
            self.states.push(plain);
        }
    }

    pub(super) fn require(&self, around: &Surroundings, needs: &mut Requirements) {
        for &state in &self.states {
            let Some(needed) = needs_of(state) else { continue };
            let mut need = |any_of: &[Enable]| {
                needs.push(Requirement::new(
                    format!("dynamic state {state:?}"),
                    any_of.iter().copied(),
                ));
            };
            if let Needs::AnyOf(any_of) | Needs::Both(_, any_of) = needed {
                need(any_of);
            }
            // Shader objects bring the commands for all the state that a device has.
            if around.is_for_objects {
                continue;
            }
            match needed {
                Needs::Before13(feature) => {
                    need(&[Enable::Version(vk::API_VERSION_1_3), Enable::Feature(feature)])
                }
                Needs::Always(feature) | Needs::Both(feature, _) => {
                    need(&[Enable::Feature(feature)])
                }
                Needs::Nothing | Needs::AnyOf(_) => {}
            }
        }
    }

    pub(crate) fn raw(&self) -> vk::PipelineDynamicStateCreateInfo<'_> {
        vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&self.states)
    }
}
