//! The limits on a stage's locations and built-in arrays.

use std::collections::BTreeMap;

use ashpipe_layout::Properties;
use ashpipe_reflect::{
    BuiltIn, BuiltInVariable, EntryPoint, InterfaceVariable, Qualifiers, Stage, StorageClass, Type,
    TypeKind,
};

use super::{COMPONENTS_PER_LOCATION, Limit, audit_count, is_nvidia_mesh};
use crate::profile::Audit;

pub(super) fn audit(entry: EntryPoint, audit: &mut Audit) {
    if let Some(limit) = input_limit(entry.stage(), audit.properties()) {
        audit_side(entry, StorageClass::INPUT, entry.inputs(), limit, audit);
    }
    if let Some(limit) = output_limit(entry, audit.properties()) {
        audit_side(entry, StorageClass::OUTPUT, entry.outputs(), limit, audit);
    }
    audit_built_ins(entry, audit);
}

/// A vertex stage's inputs are limited as attributes instead.
fn input_limit(stage: Stage, properties: &Properties) -> Option<Limit> {
    let core = &properties.core.limits;
    Some(match stage {
        Stage::TessControl => (
            "maxTessellationControlPerVertexInputComponents",
            core.max_tessellation_control_per_vertex_input_components,
        ),
        Stage::TessEval => (
            "maxTessellationEvaluationInputComponents",
            core.max_tessellation_evaluation_input_components,
        ),
        Stage::Geometry => ("maxGeometryInputComponents", core.max_geometry_input_components),
        Stage::Fragment => ("maxFragmentInputComponents", core.max_fragment_input_components),
        _ => return None,
    })
}

/// A fragment stage's outputs are limited as targets instead.
fn output_limit(entry: EntryPoint, properties: &Properties) -> Option<Limit> {
    let core = &properties.core.limits;
    Some(match entry.stage() {
        Stage::Vertex => ("maxVertexOutputComponents", core.max_vertex_output_components),
        Stage::TessControl => (
            "maxTessellationControlPerVertexOutputComponents",
            core.max_tessellation_control_per_vertex_output_components,
        ),
        Stage::TessEval => (
            "maxTessellationEvaluationOutputComponents",
            core.max_tessellation_evaluation_output_components,
        ),
        Stage::Geometry => ("maxGeometryOutputComponents", core.max_geometry_output_components),
        Stage::Mesh if !is_nvidia_mesh(entry) => {
            ("maxMeshOutputComponents", properties.mesh_shader.max_mesh_output_components)
        }
        _ => return None,
    })
}

/// 06272. The limit is on the highest location, however few are used, and the built-ins count too.
fn audit_side<'m>(
    entry: EntryPoint<'m>,
    class: StorageClass,
    variables: impl Iterator<Item = InterfaceVariable<'m>>,
    limit: Limit,
    audit: &mut Audit,
) {
    let stage = entry.stage();
    let side = if class == StorageClass::INPUT { "input" } else { "output" };
    let mut last = None;
    let mut highest = 0;
    for variable in variables {
        let end = components_end(variable);
        let whole_locations = end.next_multiple_of(COMPONENTS_PER_LOCATION);
        audit.limit(whole_locations, limit, || {
            format!(
                "{stage} {side} {variable}, whose locations end at component {whole_locations},"
            )
        });
        if end > highest {
            highest = end;
            last = Some(variable);
        }
    }

    // What is over the limit by itself has been noted. A mesh stage's built-ins have their own room.
    let Some(last) = last else { return };
    if highest > limit.1.into() || stage == Stage::Mesh {
        return;
    }
    let mut built_in = 0;
    for variable in entry.built_ins() {
        // The tessellation levels are no part of a vertex.
        if variable.storage_class() == class && !variable.qualifiers().contains(Qualifiers::PATCH) {
            built_in += built_in_components(stage, variable);
        }
    }
    audit.limit(highest.saturating_add(built_in), limit, || {
        format!(
            "{stage} {side} {last}, which ends at component {highest}, with {built_in} more for \
             the built-ins,"
        )
    });
}

/// The first component past all that a variable takes, counted from the first of location 0.
pub(super) fn components_end(variable: InterfaceVariable) -> u64 {
    let mut end = 0;
    for slot in variable.slots() {
        let start = u64::from(slot.location()) * COMPONENTS_PER_LOCATION;
        end = end.max(start + u64::from(slot.component()) + components(slot.ty()));
    }
    end
}

/// The 32-bit components of a scalar or a vector, or of arrays of them.
pub(super) fn components(ty: Type) -> u64 {
    if let TypeKind::Array { element, length, .. } = ty.kind() {
        return components(element).saturating_mul(length.unwrap_or(0).into());
    }
    // Anything else here is a buffer address.
    let bits = ty.scalar().map_or(u64::BITS, |scalar| scalar.bits());
    u64::from(ty.part_count().max(1)) * u64::from(bits.div_ceil(u32::BITS))
}

/// What a built-in takes of one vertex or primitive.
pub(super) fn built_in_components(stage: Stage, variable: BuiltInVariable) -> u64 {
    let is_input = variable.storage_class() == StorageClass::INPUT;
    let is_arrayed = match stage {
        Stage::TessControl => true,
        Stage::TessEval | Stage::Geometry => is_input,
        Stage::Mesh => !is_input,
        _ => false,
    };
    let is_own_array =
        variable.member().is_some() || variable.qualifiers().contains(Qualifiers::PATCH);
    match variable.ty().kind() {
        TypeKind::Array { element, .. } if is_arrayed && !is_own_array => components(element),
        _ => components(variable.ty()),
    }
}

/// The lengths of the built-in arrays among a stage's inputs, or among its outputs.
#[derive(Default)]
struct Lengths {
    clip_distances: u64,
    cull_distances: u64,
    sample_mask: u64,
}

fn audit_built_ins(entry: EntryPoint, audit: &mut Audit) {
    let mut sides = BTreeMap::<StorageClass, Lengths>::new();
    for variable in entry.built_ins() {
        // glslang declares distances that nothing uses, even for devices that have none.
        if variable.access().is_empty() {
            continue;
        }
        let side = variable.storage_class();
        let longest = match variable.built_in() {
            BuiltIn::CLIP_DISTANCE => &mut sides.entry(side).or_default().clip_distances,
            BuiltIn::CULL_DISTANCE => &mut sides.entry(side).or_default().cull_distances,
            BuiltIn::SAMPLE_MASK => &mut sides.entry(side).or_default().sample_mask,
            _ => continue,
        };
        *longest = u64::from(inner_length(variable.ty())).max(*longest);
    }

    let core = &audit.properties().core.limits;
    for Lengths { clip_distances, cull_distances, sample_mask } in sides.into_values() {
        let limit = ("maxClipDistances", core.max_clip_distances);
        audit_count(entry, clip_distances, "clip distances", limit, audit);
        let limit = ("maxCullDistances", core.max_cull_distances);
        audit_count(entry, cull_distances, "cull distances", limit, audit);
        let limit = ("maxCombinedClipAndCullDistances", core.max_combined_clip_and_cull_distances);
        audit_count(
            entry,
            clip_distances + cull_distances,
            "clip and cull distances",
            limit,
            audit,
        );
        let limit = ("maxSampleMaskWords", core.max_sample_mask_words);
        audit_count(entry, sample_mask, "words of sample mask", limit, audit);
    }
}

/// The length of an array of scalars, looking through any array with one for each vertex.
fn inner_length(ty: Type) -> u32 {
    match ty.part(0) {
        Some(inner) if inner.part(0).is_some() => inner_length(inner),
        _ => ty.part_count(),
    }
}
