//! Holding a stage's interface, memory and output against a device's limits.

use std::collections::BTreeMap;

use ashpipe_layout::{PipelineKind, Properties};
use ashpipe_reflect::{
    BuiltIn, EntryPoint, InterfaceVariable, SpecConstant, Stage, StorageClass, Type,
};

use crate::profile::Audit;

/// Vulkan's name for a limit, and its value.
type Limit = (&'static str, u32);

const COMPONENTS_PER_LOCATION: u64 = 4;

pub(super) fn audit(entry: EntryPoint, audit: &mut Audit) {
    if PipelineKind::of(entry.stage()) == PipelineKind::Graphics {
        if let Some(limit) = input_limit(entry.stage(), audit.properties()) {
            for input in entry.inputs() {
                audit_variable(entry.stage(), "input", input, limit, audit);
            }
        }
        if let Some(limit) = output_limit(entry.stage(), audit.properties()) {
            for output in entry.outputs() {
                audit_variable(entry.stage(), "output", output, limit, audit);
            }
        }
        audit_built_ins(entry, audit);
    }
    audit_modes(entry, audit);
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
fn output_limit(stage: Stage, properties: &Properties) -> Option<Limit> {
    let core = &properties.core.limits;
    Some(match stage {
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
        Stage::Mesh if has_mesh_limits(properties) => {
            ("maxMeshOutputComponents", properties.mesh_shader.max_mesh_output_components)
        }
        _ => return None,
    })
}

/// The limits of NVIDIA's own mesh shaders are elsewhere, and are left to its driver.
pub(super) fn has_mesh_limits(properties: &Properties) -> bool {
    properties.mesh_shader.max_mesh_output_vertices > 0
}

/// The limit is on the highest location, however few are used.
fn audit_variable(
    stage: Stage,
    side: &str,
    variable: InterfaceVariable,
    limit: Limit,
    audit: &mut Audit,
) {
    let components = locations_end(variable) * COMPONENTS_PER_LOCATION;
    audit.limit(components, limit, || {
        format!("{stage} {side} {variable}, whose locations end at component {components},")
    });
}

/// The first location past all that a variable takes.
pub(super) fn locations_end(variable: InterfaceVariable) -> u64 {
    let mut end = 0;
    for slot in variable.slots() {
        end = end.max(u64::from(slot.location()) + u64::from(slot.locations()));
    }
    end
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

fn audit_modes(entry: EntryPoint, audit: &mut Audit) {
    const VERTICES: &str = "output vertices";
    let properties = audit.properties();
    let core = &properties.core.limits;
    let mesh = &properties.mesh_shader;
    let modes = entry.modes();
    let vertices = modes.output_vertices.unwrap_or(0);
    match entry.stage() {
        Stage::Compute => {
            let limit = ("maxComputeSharedMemorySize", core.max_compute_shared_memory_size);
            audit_shared_memory(entry, limit, audit);
        }
        Stage::TessControl | Stage::TessEval => {
            let limit = ("maxTessellationPatchSize", core.max_tessellation_patch_size);
            audit_count(entry, vertices, VERTICES, limit, audit);
        }
        Stage::Geometry => {
            let limit = ("maxGeometryOutputVertices", core.max_geometry_output_vertices);
            audit_count(entry, vertices, VERTICES, limit, audit);
            let limit = ("maxGeometryShaderInvocations", core.max_geometry_shader_invocations);
            audit_count(entry, modes.invocations.unwrap_or(0), "invocations", limit, audit);
        }
        Stage::Task if has_mesh_limits(properties) => {
            let limit = ("maxTaskSharedMemorySize", mesh.max_task_shared_memory_size);
            audit_shared_memory(entry, limit, audit);
            let limit = ("maxTaskPayloadSize", mesh.max_task_payload_size);
            audit_count(entry, entry.task_payload_size(), "bytes of payload", limit, audit);
        }
        Stage::Mesh if has_mesh_limits(properties) => {
            let limit = ("maxMeshSharedMemorySize", mesh.max_mesh_shared_memory_size);
            audit_shared_memory(entry, limit, audit);
            let limit = ("maxMeshOutputVertices", mesh.max_mesh_output_vertices);
            audit_count(entry, vertices, VERTICES, limit, audit);
            let primitives = modes.output_primitives.unwrap_or(0);
            let limit = ("maxMeshOutputPrimitives", mesh.max_mesh_output_primitives);
            audit_count(entry, primitives, "output primitives", limit, audit);
        }
        _ => {}
    }
}

fn audit_shared_memory(entry: EntryPoint, limit: Limit, audit: &mut Audit) {
    let bytes = entry.shared_memory_size();
    audit.limit(bytes, limit, || {
        let sources = SpecConstant::sources_note(&entry.shared_memory_constants());
        format!("the {entry}, with {bytes} bytes of shared memory{sources},")
    });
}

fn audit_count(
    entry: EntryPoint,
    count: impl Into<u64>,
    unit: &str,
    limit: Limit,
    audit: &mut Audit,
) {
    let count = count.into();
    audit.limit(count, limit, || format!("the {entry}, with {count} {unit},"));
}
