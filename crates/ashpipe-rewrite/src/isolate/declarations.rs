//! Dropping the capabilities and extensions that only dropped code called for.
//!
//! Not every reason for a capability can be seen. So one goes only if the dropped code shows a
//! reason for it, and the rest shows none.

use std::collections::BTreeSet;

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Op};

use super::Evidence;
use crate::Change;
use crate::edit::{Decode, Editor, Section, string};

/// Plain instructions can need these, by what their operands are.
const NEVER_DROPPED: [Capability; 4] = [
    Capability::Matrix,
    Capability::Shader,
    Capability::VariablePointers,
    Capability::VariablePointersStorageBuffer,
];

pub(super) fn drop_unneeded(editor: &mut Editor, mut kept: Evidence, mut dropped: Evidence) {
    if kept.is_incomplete {
        return;
    }
    let source = editor.source;
    let mut declared = BTreeSet::new();
    for inst in source.all(Op::Capability) {
        // One that we do not know may build on any other.
        let Some(capability) = Capability::from_u32(inst.operand(0)) else { return };
        declared.insert(capability);
    }

    let certain = &kept.capabilities & &with_implied(&declared);
    kept.settle(&certain);
    dropped.settle(&BTreeSet::new());

    let theirs = with_implied(&dropped.capabilities);
    let mut wanted = BTreeSet::new();
    let mut unwanted = BTreeSet::new();
    for capability in with_implied(&declared) {
        let is_theirs = theirs.contains(&capability)
            && !kept.capabilities.contains(&capability)
            && !NEVER_DROPPED.contains(&capability);
        if is_theirs {
            unwanted.insert(capability)
        } else {
            wanted.insert(capability)
        };
    }
    for inst in source.all(Op::Capability) {
        if Capability::from_u32(inst.operand(0)).is_some_and(|own| unwanted.contains(&own)) {
            editor.remove(inst);
            let capability = ashpipe_reflect::Capability::from_raw(inst.operand(0));
            editor.report(Change::CapabilityDropped(capability));
        }
    }
    // A capability declares those that it builds on, as `Geometry` does `Shader`.
    let mut still_declared = &declared - &unwanted;
    for &capability in &wanted {
        still_declared.extend(Operand::Capability(capability).required_capabilities());
    }
    for &capability in wanted.difference(&still_declared) {
        editor.append(Section::Capabilities).emit(Op::Capability, None, None, [capability.into()]);
    }

    for capability in with_implied(&wanted) {
        kept.add_operand(&capability.into());
    }
    for capability in unwanted {
        dropped.add_operand(&capability.into());
    }
    for inst in source.all(Op::Extension) {
        let name = string(inst.operands());
        if dropped.extensions.contains(&name) && !kept.extensions.contains(&name) {
            editor.remove(inst);
        }
    }
}

fn with_implied(capabilities: &BTreeSet<Capability>) -> BTreeSet<Capability> {
    let mut all = BTreeSet::new();
    let mut open = Vec::from_iter(capabilities.iter().copied());
    while let Some(capability) = open.pop() {
        if all.insert(capability) {
            open.extend(Operand::Capability(capability).required_capabilities());
        }
    }
    all
}
