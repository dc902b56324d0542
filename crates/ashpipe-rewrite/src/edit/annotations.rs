//! Names and decorations, which may reach their target through a decoration group.

use std::collections::{HashMap, HashSet};

use ashpipe_reflect::binary::Instruction;
use rspirv::spirv::{Decoration, Op};

use super::{Decode, Editor, Section, Source};

/// The words that each target of a group takes: an id, or a struct and one of its members.
const ID_TARGET_WORDS: usize = 1;
const MEMBER_TARGET_WORDS: usize = 2;

impl Source<'_> {
    /// The structs and positions of the members that have one of these decorations.
    pub(crate) fn members_with(&self, decorations: &[Decoration]) -> HashSet<(u32, u32)> {
        let is_wanted = |number| decorations.iter().any(|&wanted| wanted as u32 == number);
        let mut members = HashSet::new();
        for inst in self.all(Op::MemberDecorate) {
            if is_wanted(inst.operand(2)) {
                members.insert((inst.operand(0), inst.operand(1)));
            }
        }
        // A group is decorated like any other id, and then applied to members.
        let decorated = self.all(Op::Decorate).filter(|inst| is_wanted(inst.operand(1)));
        let groups: HashSet<_> = decorated.map(|inst| inst.operand(0)).collect();
        for inst in self.all(Op::GroupMemberDecorate) {
            if groups.contains(&inst.operand(0)) {
                for target in targets(inst, MEMBER_TARGET_WORDS) {
                    members.insert((target[0], target[1]));
                }
            }
        }
        members
    }
}

impl Editor<'_> {
    /// Gives each copy the names, decorations and execution modes of its original.
    pub(crate) fn copy_annotations(&mut self, copies: &HashMap<u32, u32>) {
        for inst in self.source.preamble() {
            let Some(op) = inst.op() else { continue };
            match op {
                Op::GroupDecorate => self.copy_membership(inst, ID_TARGET_WORDS, copies),
                Op::GroupMemberDecorate => self.copy_membership(inst, MEMBER_TARGET_WORDS, copies),
                _ => {
                    if let Some(target) = inst.annotated()
                        && let Some(&copy) = copies.get(&target)
                    {
                        self.append(Section::of(op)).patch(inst, [(0, copy)]);
                    }
                }
            }
        }
    }

    /// Removes the names and decorations of ids that are gone.
    pub(crate) fn remove_annotations(&mut self, is_gone: impl Fn(u32) -> bool) {
        for inst in self.source.preamble() {
            if inst.annotated().is_some_and(&is_gone) {
                self.remove(inst);
            }
        }
    }

    /// Applies the group that `inst` applies to the copies of its targets too.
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

/// What a group is applied to, `width` words each.
fn targets<'a>(inst: &Instruction<'a>, width: usize) -> impl Iterator<Item = &'a [u32]> + use<'a> {
    inst.operands().get(1..).unwrap_or_default().chunks_exact(width)
}
