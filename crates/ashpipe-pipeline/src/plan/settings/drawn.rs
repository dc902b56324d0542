//! The values that a draw gives to a pipeline's dynamic state.
//!
//! They are put in the state as if the builder had been told them, and all its rules are applied.

use std::sync::{Arc, OnceLock};

use ash::vk::DynamicState as Dynamic;

use super::{SHADING_RATES, Setting, values};
use crate::error::{BuildError, BuildErrorKind, Result};
use crate::plan::Plan;
use crate::profile::{Audit, Culprits, Enable, Profile, Requirement, Requirements};
use crate::state::{Chains, GraphicsState, StateValue, Surroundings};

/// What `built`, which is the state of `plan`, comes to with these values, and the commands that
/// set them. States that have no value stay dynamic in it.
pub(crate) fn settle(
    plan: &Plan,
    built: &GraphicsState,
    given: &[StateValue],
    profile: &Profile,
) -> Result<(GraphicsState, Vec<Setting>)> {
    let entries = plan.stages.entries();
    let around = Surroundings {
        entries: &entries,
        chains: &Chains::default(),
        is_for_objects: false,
        has_render_pass: plan.shape.has_render_pass,
        declares_input_attachments: plan.shape.linkage.declares_input_attachments,
    };
    let graphics = with_values(built, given, &around)?;

    let mut needs = Requirements::default();
    graphics.require(&around, &mut needs);
    if built.state.dynamic.has(Dynamic::FRAGMENT_SHADING_RATE_KHR) {
        needs.push(Requirement::new("setting a shading rate", SHADING_RATES.map(Enable::Feature)));
    }
    let mut audit = Audit::new(profile);
    audit.require(&needs, || Culprits::find(&entries, &plan.shape.linkage.layout));
    graphics.audit(&around, &mut audit);
    // 07480.
    let colors = &graphics.state.output.colors;
    if built.state.dynamic.has(Dynamic::COLOR_BLEND_ADVANCED_EXT)
        && colors.iter().any(|target| target.blend.is_some())
    {
        audit.named_limit(colors.len() as u64, ("advancedBlendMaxColorAttachments", 1), || {
            format!("a colour target count of {}, with dynamic advanced blends,", colors.len())
        });
    }
    BuildError::if_lacking(profile, audit.into_lacks())?;

    // The settled state gives the values, so one that the driver would ignore cannot be invalid.
    let mut settings = Vec::new();
    for value in given {
        match *value {
            StateValue::RasterizerDiscardEnable(on) => settings.push(Setting::Discard(on)),
            // Each target needs one, even if it has come to have nothing to blend.
            StateValue::ColorBlendAdvanced(ref operations, _) => {
                let blend = graphics.state.extended().advanced_blend;
                for (target, &operation) in (0..).zip(operations) {
                    settings.push(values::advanced(target, operation, blend));
                }
            }
            _ => values::add(value.state(), &graphics, &mut settings),
        }
    }
    Ok((graphics, settings))
}

fn with_values(
    built: &GraphicsState,
    given: &[StateValue],
    around: &Surroundings,
) -> Result<GraphicsState> {
    let mut state = built.state.clone();
    let mut problems = Vec::new();
    // Blending is switched first, as only a target that blends has an equation.
    let is_switch = |value: &&StateValue| value.state() == Dynamic::COLOR_BLEND_ENABLE_EXT;
    for value in
        given.iter().filter(is_switch).chain(given.iter().filter(|value| !is_switch(value)))
    {
        if let Err(problem) = value.apply(built, &mut state) {
            problems.push(problem);
        }
    }
    if !problems.is_empty() {
        return Err(BuildErrorKind::State(problems).into());
    }
    // The chains that vouched for the states of other extensions are gone.
    state.dynamic.keep_known();

    // With no buffers, the state takes its vertex input from here.
    let vertex = OnceLock::new();
    for value in given {
        if let StateValue::VertexInputBindingStride(strides) = value {
            let layout = built.vertex.with_strides(strides)?;
            vertex.get_or_init(|| Arc::new(layout));
        }
    }
    if !built.state.dynamic.has(Dynamic::VERTEX_INPUT_EXT) {
        vertex.get_or_init(|| built.vertex.clone());
    }
    GraphicsState::new(state, around, &vertex)
}
