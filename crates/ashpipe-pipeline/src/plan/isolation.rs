//! Dropping the entry points and declarations that would make a module invalid. Vulkan judges a module
//! as a whole, however little of it a stage uses.

use std::collections::{BTreeMap, BTreeSet};

use ashpipe_layout::MAX_LOCATIONS;
use ashpipe_reflect::{Capability, DescriptorKind, EntryPoint, InstructionGroup, Module, Stage};
use ashpipe_rewrite::{Pass, rewrite};

use super::{ShaderStage, Stages, limits};
use crate::error::Result;
use crate::profile::{Audit, Culprits, Profile, Requirements};
use crate::request::Request;
use crate::shader::Shader;

/// A stage's entry point in a module that is cut down.
#[derive(Clone)]
pub(super) struct Isolated {
    pub(super) shader: Shader,
    pub(super) index: usize,
}

/// What stands in for each stage that needs it, by the stage's position. With no `profile`, that is
/// every stage whose module has an entry point that the pipeline does not use.
pub(super) fn isolate(
    request: &Request,
    stages: &Stages,
    profile: Option<&Profile>,
) -> Result<BTreeMap<usize, Isolated>> {
    let mut isolated = BTreeMap::new();
    if request.options().skips_rewrites {
        return Ok(isolated);
    }
    // A ray-tracing pipeline may take hundreds of stages from one module.
    let mut users = BTreeMap::<u128, Vec<usize>>::new();
    for (position, stage) in stages.iter().enumerate() {
        if stage.shader.module().entry_points().len() > 1 || has_harmful_leftovers(stage, request) {
            users.entry(stage.shader.hash()).or_default().push(position);
        }
    }
    for positions in users.values() {
        let module = stages[positions[0]].entry().module();
        let can_stay = match profile {
            _ if positions.iter().any(|&at| has_harmful_leftovers(&stages[at], request)) => false,
            Some(profile) => is_valid_whole(module, profile),
            None => indices(stages, positions).len() == module.entry_points().len(),
        };
        if !can_stay {
            split(stages, positions, &mut isolated)?;
        }
    }
    Ok(isolated)
}

/// Whether something that the stage does not use may be wrong for this pipeline on any device.
fn has_harmful_leftovers(stage: &ShaderStage, request: &Request) -> bool {
    let entry = stage.entry();
    let module = entry.module();
    // Linking has refused an overlap in any block that is used.
    if stage.shader.can_change_shape() && module.check_overlaps().is_err() {
        return true;
    }
    // Without a render pass, the mere capability calls for a feature (06061).
    entry.stage() == Stage::Fragment
        && module.capabilities().contains(&Capability::INPUT_ATTACHMENT)
        && request.foreign().render_pass.is_none()
        && entry.bindings().all(|used| used.kind() != DescriptorKind::InputAttachment)
}

/// Makes a module for each kind of stage among those at `positions`, which share one.
fn split(
    stages: &[ShaderStage],
    positions: &[usize],
    isolated: &mut BTreeMap<usize, Isolated>,
) -> Result<()> {
    let mut kinds = BTreeMap::<Stage, Vec<usize>>::new();
    for &position in positions {
        kinds.entry(stages[position].entry().stage()).or_default().push(position);
    }
    for positions in kinds.values() {
        let whole = &stages[positions[0]].shader;
        let kept = indices(stages, positions);
        // An entry point may list variables that it does not use, which would keep them.
        let mut shader = whole.clone();
        if let [only] = kept[..] {
            shader = shader.derive(|words| rewrite(words, only, &[Pass::PruneInterface]))?;
        }
        let shader = shader.derive(|words| ashpipe_rewrite::isolate(words, &kept))?;
        for &position in positions {
            // Those that are kept stay in order.
            let index = kept.partition_point(|&other| other < stages[position].entry().index());
            isolated.insert(position, Isolated { shader: shader.clone(), index });
        }
    }
    Ok(())
}

/// The indices of the entry points of the stages at `positions`, ascending and each once.
fn indices(stages: &[ShaderStage], positions: &[usize]) -> Vec<usize> {
    let indices: BTreeSet<_> = positions.iter().map(|&at| stages[at].entry().index()).collect();
    indices.into_iter().collect()
}

fn is_valid_whole(module: &Module, profile: &Profile) -> bool {
    // The answer has to hold for every value of the constants.
    if limits::depend_on_constants(module) || module.entry_points().any(has_endless_interface) {
        return false;
    }
    let mut needs = Requirements::of_module(module);
    let has_subgroups =
        module.entry_points().any(|entry| entry.executes(InstructionGroup::Subgroup));
    let has_quads = module.entry_points().any(|entry| entry.executes(InstructionGroup::Quad));
    for entry in module.entry_points() {
        needs.add_entry_point(entry);
        // The validation layer holds such an operation against every stage of its module.
        if has_subgroups {
            needs.add_subgroup_stage(entry.stage(), has_quads);
        }
    }

    let mut audit = Audit::new(profile);
    audit.require(&needs, Culprits::default);
    limits::audit_module(module, &mut audit);
    for entry in module.entry_points() {
        limits::audit(entry, &mut audit);
    }
    audit.into_lacks().is_empty()
}

/// Linking has bounded the locations of only those entry points that are used.
fn has_endless_interface(entry: EntryPoint) -> bool {
    let variables = entry.inputs().chain(entry.outputs());
    let locations: u64 = variables.map(|variable| u64::from(variable.locations())).sum();
    locations > MAX_LOCATIONS.into()
}
