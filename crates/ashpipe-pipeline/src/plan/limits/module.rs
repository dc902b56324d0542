//! The limits that hold for a whole module, on what specialization constants can set.

use ashpipe_reflect::{Capability, Module, SpecConstant, TexelOffsets, TypeKind};

use super::captures::STREAMS;
use crate::profile::{Audit, Lack};

const LONG_VECTOR: Capability = Capability::from_raw(5425);

/// Every device has these texel offsets.
const LEAST_OFFSET: i64 = -8;
const MOST_OFFSET: i64 = 7;

pub(in crate::plan) fn audit_module(module: &Module, audit: &mut Audit) {
    if let Some(offsets) = module.texel_offsets() {
        audit_offsets(&offsets, "TexelOffset", audit);
    }
    if let Some(offsets) = module.gather_offsets() {
        audit_offsets(&offsets, "TexelGatherOffset", audit);
    }
    // 06310.
    if let Some(&stream) = module.emitted_streams().last() {
        audit
            .named_limit(u64::from(stream) + 1, STREAMS, || format!("emitting to stream {stream}"));
    }
    // 12296 and 10094.
    if module.capabilities().contains(&LONG_VECTOR) {
        audit_vectors(module, ("maxVectorComponents", 1024), audit);
    }
    if module.capabilities().contains(&Capability::COOPERATIVE_VECTOR_NV) {
        audit_vectors(module, ("maxCooperativeVectorComponents", 128), audit);
    }
}

/// Whether a module that is within these limits, or within a device's lists of cooperative shapes,
/// may be outside them with other constants.
pub(in crate::plan) fn depend_on_constants(module: &Module) -> bool {
    let has_constants = |offsets: TexelOffsets| !offsets.constants.is_empty();
    module.cooperative_matrices().len() > 0
        || module.capabilities().contains(&Capability::COOPERATIVE_VECTOR_NV)
        || module.capabilities().contains(&LONG_VECTOR)
        || module.texel_offsets().is_some_and(has_constants)
        || module.gather_offsets().is_some_and(has_constants)
}

/// 06376, 06377, 06435 and 06436. `kind` is how the names of the two limits end.
fn audit_offsets(offsets: &TexelOffsets, kind: &str, audit: &mut Audit) {
    if offsets.least >= LEAST_OFFSET && offsets.most <= MOST_OFFSET {
        return;
    }
    let least = audit.property(&format!("min{kind}")).unwrap_or(LEAST_OFFSET);
    let most = audit.property(&format!("max{kind}")).unwrap_or(MOST_OFFSET);
    if offsets.least < least || offsets.most > most {
        let sources = SpecConstant::sources_note(&offsets.constants);
        audit.lack(Lack::property(
            format!("room between min{kind} and max{kind}"),
            format!("offsets from {} to {}{sources}", offsets.least, offsets.most),
            format!("{least} to {most}"),
        ));
    }
}

fn audit_vectors(module: &Module, limit: (&str, u32), audit: &mut Audit) {
    let vectors = module.types().filter(|ty| matches!(ty.kind(), TypeKind::Vector { .. }));
    let Some(longest) = vectors.max_by_key(|ty| ty.part_count()) else { return };
    audit.named_limit(longest.part_count().into(), limit, || {
        format!("{longest}{}", SpecConstant::sources_note(&longest.length_constants()))
    });
}
