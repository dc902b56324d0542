//! The limits on all that a stage makes: vertices, primitives and fragment outputs.

use std::collections::BTreeSet;

use ashpipe_reflect::{
    Access, BuiltIn, DescriptorKind, EntryPoint, Qualifiers, Stage, StorageClass,
};

use super::interface::{built_in_components, components, components_end};
use super::{COMPONENTS_PER_LOCATION, audit_count, is_nvidia_mesh};
use crate::profile::Audit;

const VERTICES: &str = "output vertices";
const PRIMITIVES: &str = "output primitives";
const BYTES_PER_LOCATION: u64 = 16;

/// `PrimitivePointIndicesEXT` to `PrimitiveTriangleIndicesEXT`.
const INDICES: std::ops::RangeInclusive<BuiltIn> =
    BuiltIn::from_raw(5294)..=BuiltIn::from_raw(5296);

pub(super) fn audit(entry: EntryPoint, audit: &mut Audit) {
    match entry.stage() {
        Stage::TessControl | Stage::TessEval => audit_patch(entry, audit),
        Stage::Geometry => audit_geometry(entry, audit),
        Stage::Mesh if is_nvidia_mesh(entry) => audit_nvidia_mesh(entry, audit),
        Stage::Mesh => audit_mesh(entry, audit),
        Stage::Fragment => audit_fragment(entry, audit),
        _ => {}
    }
}

/// How much a stage writes for each vertex, and how much for each patch or primitive.
#[derive(Default)]
struct Written {
    per_vertex: u64,
    per_group: u64,
}

impl Written {
    fn components(entry: EntryPoint) -> Self {
        let mut written = Self::built_ins(entry, 1);
        for slot in entry.outputs().flat_map(|output| output.slots()) {
            written.add(slot.qualifiers(), components(slot.ty()));
        }
        written
    }

    fn locations(entry: EntryPoint) -> Self {
        let mut written = Self::built_ins(entry, COMPONENTS_PER_LOCATION);
        // Several outputs may share one.
        let mut seen = BTreeSet::new();
        for slot in entry.outputs().flat_map(|output| output.slots()) {
            if seen.insert(slot.location()) {
                written.add(slot.qualifiers(), slot.locations().into());
            }
        }
        written
    }

    /// Counts in units of `unit` components, of which each built-in starts a new one.
    fn built_ins(entry: EntryPoint, unit: u64) -> Self {
        let mut written = Self::default();
        for variable in entry.built_ins() {
            if variable.storage_class() == StorageClass::OUTPUT
                && variable.access().contains(Access::WRITE)
                && !INDICES.contains(&variable.built_in())
            {
                let count = built_in_components(entry.stage(), variable);
                written.add(variable.qualifiers(), count.div_ceil(unit));
            }
        }
        written
    }

    fn add(&mut self, qualifiers: Qualifiers, count: u64) {
        if qualifiers.intersects(Qualifiers::PATCH | Qualifiers::PER_PRIMITIVE) {
            self.per_group = self.per_group.saturating_add(count);
        } else {
            self.per_vertex = self.per_vertex.saturating_add(count);
        }
    }

    fn total(&self, vertices: u64, groups: u64) -> u64 {
        self.per_vertex
            .saturating_mul(vertices)
            .saturating_add(self.per_group.saturating_mul(groups))
    }
}

fn audit_patch(entry: EntryPoint, audit: &mut Audit) {
    let core = &audit.properties().core.limits;
    let vertices = entry.modes().output_vertices.unwrap_or(0);
    let limit = ("maxTessellationPatchSize", core.max_tessellation_patch_size);
    audit_count(entry, vertices, VERTICES, limit, audit);
    if entry.stage() != Stage::TessControl {
        return;
    }

    let mut per_patch = 0;
    for output in entry.outputs().filter(|output| output.qualifiers().contains(Qualifiers::PATCH)) {
        per_patch += output.slots().map(|slot| components(slot.ty())).sum::<u64>();
    }
    let most = core.max_tessellation_control_per_patch_output_components;
    let limit = ("maxTessellationControlPerPatchOutputComponents", most);
    audit_count(entry, per_patch, "output components for each patch", limit, audit);

    let total = Written::components(entry).total(vertices.into(), 0).saturating_add(per_patch);
    let most = core.max_tessellation_control_total_output_components;
    let limit = ("maxTessellationControlTotalOutputComponents", most);
    audit_count(entry, total, "output components in all", limit, audit);
}

fn audit_geometry(entry: EntryPoint, audit: &mut Audit) {
    let core = &audit.properties().core.limits;
    let modes = entry.modes();
    let vertices = modes.output_vertices.unwrap_or(0);
    let limit = ("maxGeometryOutputVertices", core.max_geometry_output_vertices);
    audit_count(entry, vertices, VERTICES, limit, audit);
    let limit = ("maxGeometryShaderInvocations", core.max_geometry_shader_invocations);
    audit_count(entry, modes.invocations.unwrap_or(0), "invocations", limit, audit);

    // Drivers make room for the declared vertices, however few are emitted.
    let written = Written::components(entry);
    let limit = ("maxGeometryTotalOutputComponents", core.max_geometry_total_output_components);
    audit.limit(written.total(vertices.into(), 0), limit, || {
        format!("the {entry}, with {vertices} vertices of {} components,", written.per_vertex)
    });
}

/// 07115, 07116, 08756 and 08757.
fn audit_mesh(entry: EntryPoint, audit: &mut Audit) {
    let mesh = &audit.properties().mesh_shader;
    let modes = entry.modes();
    let vertices = modes.output_vertices.unwrap_or(0);
    let primitives = modes.output_primitives.unwrap_or(0);
    let limit = ("maxMeshOutputVertices", mesh.max_mesh_output_vertices);
    audit_count(entry, vertices, VERTICES, limit, audit);
    let limit = ("maxMeshOutputPrimitives", mesh.max_mesh_output_primitives);
    audit_count(entry, primitives, PRIMITIVES, limit, audit);

    // A device makes room for whole groups of them.
    let room = |count: u32, group: u32| u64::from(count).next_multiple_of(group.max(1).into());
    let locations = Written::locations(entry).total(
        room(vertices, mesh.mesh_output_per_vertex_granularity),
        room(primitives, mesh.mesh_output_per_primitive_granularity),
    );
    let bytes = locations.saturating_mul(BYTES_PER_LOCATION);
    let limit = ("maxMeshOutputMemorySize", mesh.max_mesh_output_memory_size);
    audit_count(entry, bytes, "bytes of output", limit, audit);
    let payload = entry.task_payload_size();
    if payload > 0 {
        let most = mesh.max_mesh_payload_and_output_memory_size;
        let limit = ("maxMeshPayloadAndOutputMemorySize", most);
        audit_count(
            entry,
            bytes.saturating_add(payload),
            "bytes of output and payload",
            limit,
            audit,
        );
    }
}

/// 07113 and 07114.
fn audit_nvidia_mesh(entry: EntryPoint, audit: &mut Audit) {
    let modes = entry.modes();
    let vertices = modes.output_vertices.unwrap_or(0);
    let limit = ("VkPhysicalDeviceMeshShaderPropertiesNV::maxMeshOutputVertices", 256);
    audit.named_limit(vertices.into(), limit, || {
        format!("the {entry}, with {vertices} {VERTICES},")
    });
    let primitives = modes.output_primitives.unwrap_or(0);
    let limit = ("VkPhysicalDeviceMeshShaderPropertiesNV::maxMeshOutputPrimitives", 256);
    audit.named_limit(primitives.into(), limit, || {
        format!("the {entry}, with {primitives} {PRIMITIVES},")
    });
}

/// 06272 and 06428.
fn audit_fragment(entry: EntryPoint, audit: &mut Audit) {
    let core = &audit.properties().core.limits;
    let mut targets = 0;
    for output in entry.outputs() {
        let end = components_end(output).div_ceil(COMPONENTS_PER_LOCATION);
        let limit = ("maxFragmentOutputAttachments", core.max_fragment_output_attachments);
        audit.limit(end, limit, || {
            format!("fragment output {output}, whose locations end at {end},")
        });
        // An output that shares its location with another is counted with that one.
        if output.component() == 0 && output.index() != Some(1) {
            targets += u64::from(output.locations());
        }
    }

    let mut stored = 0;
    for binding in entry.bindings() {
        if matches!(binding.kind(), DescriptorKind::StorageBuffer | DescriptorKind::StorageImage) {
            // An index that is not constant counts once, as only running tells what it reaches.
            let written =
                binding.descriptors().filter(|used| used.access().contains(Access::WRITE));
            stored += written.count() as u64;
        }
    }
    if stored > 0 {
        let most = core.max_fragment_combined_output_resources;
        audit.limit(targets + stored, ("maxFragmentCombinedOutputResources", most), || {
            format!("the {entry}, which writes {targets} targets and {stored} buffers or images,")
        });
    }
}
