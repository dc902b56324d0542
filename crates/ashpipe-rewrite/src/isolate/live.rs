//! Which instructions some entry points cannot do without.

use std::collections::{BTreeSet, HashMap, HashSet};

use ashpipe_reflect::binary::Instruction;
use rspirv::spirv::Op;

use crate::edit::{Decode, Interface, Source, reachable};
use crate::passes::is_size_built_in;

/// The non-semantic sets that do something when the shader runs.
const ACTIVE_SETS: [&str; 2] = ["NonSemantic.DebugPrintf", "NonSemantic.DebugBreak"];

pub(super) struct Live<'s> {
    source: &'s Source<'s>,
    /// Where the `OpEntryPoint`s that stay are.
    entry_points: &'s HashSet<usize>,
    /// The functions that those start at.
    entry_functions: HashSet<u32>,
    /// The extended instruction sets that only describe the module, dropped parts included.
    descriptive_sets: HashSet<u32>,
    ids: BTreeSet<u32>,
}

impl<'s> Live<'s> {
    pub(super) fn find(
        source: &'s Source<'s>,
        entry_points: &'s HashSet<usize>,
        has_workgroups: bool,
    ) -> Self {
        let descriptive_sets = source.imports(|name| {
            let is_non_semantic = name.starts_with("NonSemantic.") && !ACTIVE_SETS.contains(&name);
            is_non_semantic || name.contains("DebugInfo")
        });
        let mut live = Self {
            source,
            entry_points,
            entry_functions: HashSet::new(),
            descriptive_sets,
            ids: BTreeSet::new(),
        };

        let mut roots = Vec::new();
        // The ids in the modes and decorations of each id, which live as long as it does.
        let mut attached = HashMap::<u32, Vec<u32>>::new();
        for inst in source.preamble() {
            match (inst.op(), inst.operands()) {
                (Some(Op::EntryPoint), _) if entry_points.contains(&inst.offset()) => {
                    let interface = Interface::read(*inst);
                    live.entry_functions.insert(interface.function);
                    roots.push(interface.function);
                    roots.extend(interface.variables);
                }
                (Some(Op::Decorate), _) if has_workgroups && is_size_built_in(inst) => {
                    roots.push(inst.operand(0));
                }
                (Some(Op::ExecutionModeId | Op::DecorateId), [target, _, ids @ ..])
                | (Some(Op::MemberDecorateIdEXT), [target, _, _, ids @ ..]) => {
                    attached.entry(*target).or_default().extend(ids);
                }
                // Groups are rare, and what an unknown instruction needs cannot be told.
                (Some(Op::GroupDecorate | Op::GroupMemberDecorate) | None, words) => {
                    roots.extend(words);
                }
                _ => {}
            }
        }
        live.ids = reachable(roots, |id| {
            let mut needed = live.needed_by(id);
            needed.extend(attached.get(&id).into_iter().flatten());
            needed
        });
        live
    }

    /// The ids that the definition of `id` names. That of a function is its whole body.
    fn needed_by(&self, id: u32) -> Vec<u32> {
        let mut definition = self.source.function(id);
        if definition.is_empty() {
            definition = self.source.definition(id).map(std::slice::from_ref).unwrap_or_default();
        }
        let mut needed = Vec::new();
        for inst in definition.iter().filter(|inst| !self.is_descriptive(inst)) {
            for position in self.source.mentions(inst, |_| true) {
                needed.push(inst.operand(position));
            }
            if inst.is(Op::SpecConstantOp) {
                needed.extend(nested_ids(inst));
            }
        }
        needed
    }

    fn is_descriptive(&self, inst: &Instruction) -> bool {
        inst.extended_set().is_some_and(|set| self.descriptive_sets.contains(&set))
    }

    /// Every instruction of the module, with whether it stays.
    pub(super) fn instructions(&self) -> Vec<(&'s Instruction<'s>, bool)> {
        let mut all = Vec::new();
        for inst in self.source.preamble() {
            all.push((inst, self.keeps_global(inst)));
        }
        let mut is_in_live_function = false;
        for inst in self.source.code() {
            if inst.is(Op::Function) {
                is_in_live_function = self.ids.contains(&inst.operand(1));
            }
            all.push((inst, is_in_live_function && !self.is_descriptive(inst)));
        }
        all
    }

    fn keeps_global(&self, inst: &Instruction) -> bool {
        let Some(op) = inst.op() else { return true };
        let subject = match op {
            Op::EntryPoint => return self.entry_points.contains(&inst.offset()),
            Op::ExecutionMode | Op::ExecutionModeId => {
                return self.entry_functions.contains(&inst.operand(0));
            }
            // Sources and lines name these.
            Op::String => return true,
            Op::TypeForwardPointer => Some(inst.operand(0)),
            _ => inst.annotated().or(inst.result()),
        };
        subject.is_none_or(|id| self.ids.contains(&id))
    }
}

/// The ids among the operands of the operation in an `OpSpecConstantOp`.
fn nested_ids<'a>(inst: &Instruction<'a>) -> &'a [u32] {
    let operands = inst.operands().get(3..).unwrap_or_default();
    // These end in literals.
    let count = match Op::from_u32(inst.operand(2)) {
        Some(Op::CompositeExtract) => 1,
        Some(Op::CompositeInsert | Op::VectorShuffle) => 2,
        _ => operands.len(),
    };
    operands.get(..count).unwrap_or(operands)
}
