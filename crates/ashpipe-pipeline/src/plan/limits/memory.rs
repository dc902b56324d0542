//! The limits on shared memory and task payloads.

use ashpipe_reflect::{Capability, EntryPoint, SpecConstant, Stage};

use super::{Limit, audit_count, is_nvidia_mesh};
use crate::profile::Audit;

const SPLIT_BARRIER: Capability = Capability::from_raw(6141);

pub(super) fn audit(entry: EntryPoint, audit: &mut Audit) {
    let core = &audit.properties().core.limits;
    let mesh = &audit.properties().mesh_shader;
    match entry.stage() {
        Stage::Compute => {
            let limit = ("maxComputeSharedMemorySize", core.max_compute_shared_memory_size);
            audit_shared_memory(entry, limit, audit);
            if entry.module().capabilities().contains(&SPLIT_BARRIER) {
                audit_reserved_memory(entry, "splitBarrierReservedSharedMemory", 8, audit);
            }
        }
        Stage::Task if !is_nvidia_mesh(entry) => {
            let limit = ("maxTaskSharedMemorySize", mesh.max_task_shared_memory_size);
            audit_shared_memory(entry, limit, audit);
            let limit = ("maxTaskPayloadSize", mesh.max_task_payload_size);
            audit_count(entry, entry.task_payload_size(), "bytes of payload", limit, audit);
            let most = mesh.max_task_payload_and_shared_memory_size;
            audit_with_payload(entry, ("maxTaskPayloadAndSharedMemorySize", most), audit);
        }
        Stage::Mesh if !is_nvidia_mesh(entry) => {
            let limit = ("maxMeshSharedMemorySize", mesh.max_mesh_shared_memory_size);
            audit_shared_memory(entry, limit, audit);
            let most = mesh.max_mesh_payload_and_shared_memory_size;
            audit_with_payload(entry, ("maxMeshPayloadAndSharedMemorySize", most), audit);
        }
        _ => {}
    }
}

fn audit_shared_memory(entry: EntryPoint, limit: Limit, audit: &mut Audit) {
    audit.limit(entry.shared_memory_size(), limit, || format!("{},", describe(entry)));
}

/// 08755 and 08760.
fn audit_with_payload(entry: EntryPoint, limit: Limit, audit: &mut Audit) {
    let payload = entry.task_payload_size();
    if payload > 0 {
        audit.limit(entry.shared_memory_size().saturating_add(payload), limit, || {
            format!("{} and {payload} of payload,", describe(entry))
        });
    }
}

/// 10168 and 13562: a device keeps some shared memory for itself. The property `reserve` says how
/// much, and it is at `most` this.
pub(in crate::plan) fn audit_reserved_memory(
    entry: EntryPoint,
    reserve: &str,
    most: u32,
    audit: &mut Audit,
) {
    let all = audit.properties().core.limits.max_compute_shared_memory_size;
    let reserved = audit.property(reserve).map_or(most, |bytes| bytes as u32);
    let name = format!("maxComputeSharedMemorySize less {reserve}");
    let limit = (name, all.saturating_sub(reserved));
    audit.limit(entry.shared_memory_size(), limit, || format!("{},", describe(entry)));
}

fn describe(entry: EntryPoint) -> String {
    let bytes = entry.shared_memory_size();
    let sources = SpecConstant::sources_note(&entry.shared_memory_constants());
    format!("the {entry}, with {bytes} bytes of shared memory{sources}")
}
