//! Holding a stage's interface, memory and output against a device's limits. Five-digit numbers are
//! the ends of valid usage ids.

mod captures;
mod interface;
mod memory;
mod module;
mod output;

use ashpipe_layout::PipelineKind;
use ashpipe_reflect::{Capability, EntryPoint};

pub(super) use self::memory::audit_reserved_memory;
pub(super) use self::module::{audit_module, depend_on_constants};
use super::workgroups::positions;
use crate::profile::Audit;

/// Vulkan's name for a limit, and its value.
type Limit = (&'static str, u32);

const COMPONENTS_PER_LOCATION: u64 = 4;

pub(super) fn audit(entry: EntryPoint, audit: &mut Audit) {
    if PipelineKind::of(entry.stage()) == PipelineKind::Graphics {
        let known = audit.count();
        interface::audit(entry, audit);
        output::audit(entry, audit);
        captures::audit(entry, audit);
        audit.point_at(known, || positions(entry, &[]));
    }
    let known = audit.count();
    memory::audit(entry, audit);
    audit.point_at(known, || positions(entry, &entry.shared_memory_constants()));
}

/// NVIDIA's own task and mesh shaders have other limits than the standard ones.
pub(super) fn is_nvidia_mesh(entry: EntryPoint) -> bool {
    entry.module().capabilities().contains(&Capability::MESH_SHADING_NV)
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
