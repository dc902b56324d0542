//! Names and decorations, which may reach their target through a decoration group.

use std::collections::{HashMap, HashSet};

use ashpipe_reflect::binary::Instruction;
use rspirv::spirv::{Decoration, Op};

use super::{Decode, Editor, Section, Source};

impl Source<'_> {
    /// The structs and positions of the members that have one of these decorations.
    pub(crate) fn members_with(&self, decorations: &[Decoration]) -> HashSet<(u32, u32)> {
        let is_wanted = |number| decorations.iter().any(|&wanted| wanted as u32 == number);
        let decorated = self.all(Op::Decorate).filter(|inst| is_wanted(inst.operand(1)));
        let groups: HashSet<_> = decorated.map(|inst| inst.operand(0)).collect();
        let direct = self.all(Op::MemberDecorate).filter(|inst| is_wanted(inst.operand(2)));
        let grouped = self
            .all(Op::GroupMemberDecorate)
            .filter(|inst| groups.contains(&inst.operand(0)))
            .flat_map(|inst| targets(inst, 2));
        let direct = direct.map(|inst| (inst.operand(0), inst.operand(1)));
        direct.chain(grouped.map(|target| (target[0], target[1]))).collect()
    }
}

impl Editor<'_> {
    /// Gives each copy the names, decorations and execution modes of its original.
    pub(crate) fn copy_annotations(&mut self, copies: &HashMap<u32, u32>) {
        for inst in self.source.preamble() {
            let Some(op) = inst.op() else { continue };
            match op {
                Op::GroupDecorate => self.copy_membership(inst, 1, copies),
                Op::GroupMemberDecorate => self.copy_membership(inst, 2, copies),
                _ if op.is_annotation() || is_name_or_mode(op) => {
                    if let Some(&copy) = copies.get(&inst.operand(0)) {
                        self.append(Section::of(op)).patch(inst, [(0, copy)]);
                    }
                }
                _ => {}
            }
        }
    }

    fn copy_membership(&mut self, inst: &Instruction, width: usize, copies: &HashMap<u32, u32>) {
        let mut operands = vec![inst.operand(0)];
        for target in targets(inst, width) {
            if let Some(&copy) = copies.get(&target[0]) {
                operands.push(copy);
                operands.extend(&target[1..]);
            }
        }
        if operands.len() > 1 {
            self.append(Section::Annotations).copy(inst, &operands);
        }
    }
}

fn is_name_or_mode(op: Op) -> bool {
    matches!(op, Op::Name | Op::MemberName | Op::ExecutionMode | Op::ExecutionModeId)
}

/// What a group is applied to, `width` words each.
fn targets<'a>(inst: &Instruction<'a>, width: usize) -> impl Iterator<Item = &'a [u32]> + use<'a> {
    inst.operands().get(1..).unwrap_or_default().chunks_exact(width)
}
