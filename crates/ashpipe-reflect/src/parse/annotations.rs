//! Names and decorations. They come before what they describe, so each is only chained to its id
//! at first, and decoded when that id is declared. Those of local variables never are.

use rspirv::spirv::{Decoration, Op};

use super::ids::Meaning;
use super::{Parser, Result};
use crate::binary::Instruction;
use crate::tables::{Flags, NONE, Notes, Number, Remark, Span};
use crate::{ParseErrorKind as Kind, Qualifiers, Unrecognized};

#[derive(Clone, Copy)]
pub(super) struct Annotation {
    /// Where the instruction starts or, for a group applied to a member, where its number is.
    offset: u32,
    /// The same id's previous annotation, counted from 1.
    previous: u32,
}

const NAME: u16 = Op::Name as u16;
const MEMBER_NAME: u16 = Op::MemberName as u16;
const DECORATE: u16 = Op::Decorate as u16;
const MEMBER_DECORATE: u16 = Op::MemberDecorate as u16;

/// Which operand is the decoration: it follows the target, and the member if there is one.
pub(super) const DECORATION_POSITION: usize = 1;
pub(super) const MEMBER_DECORATION_POSITION: usize = 2;

/// Marks an [`Annotation::offset`] as that of a member in an `OpGroupMemberDecorate`. The
/// annotation before it in the table then holds the instruction's own offset.
const GROUP_MEMBER: u32 = 1 << 31;

/// Whether this is one of the four annotations that make up nearly half of all declarations.
#[inline]
pub(super) fn is_common(opcode: u16) -> bool {
    matches!(opcode, NAME | MEMBER_NAME | DECORATE | MEMBER_DECORATE)
}

/// Whether a decoration is a remark, or may be newer than our grammar.
#[inline(always)]
fn is_rare(decoration: u32) -> bool {
    // The numbers up to this one are all taken.
    const LAST_OF_FIRST_RUN: u32 = Decoration::MaxByteOffsetId as u32;
    const REMARKS: u64 = 1 << Decoration::Stream as u32
        | 1 << Decoration::XfbBuffer as u32
        | 1 << Decoration::XfbStride as u32;
    decoration > LAST_OF_FIRST_RUN || REMARKS >> decoration & 1 != 0
}

impl Parser<'_> {
    /// Takes an instruction for which [`is_common`] holds.
    #[inline(always)]
    pub(super) fn annotate(&mut self, inst: Instruction) -> Result {
        let &[id, _] = inst.first()?;
        // Of the four opcodes, the two for decorations are the higher.
        if inst.opcode() >= DECORATE {
            let is_on_member = inst.opcode() == MEMBER_DECORATE;
            let position = DECORATION_POSITION + usize::from(is_on_member);
            if inst.operands().get(position).is_some_and(|&number| is_rare(number)) {
                self.rare_decoration(inst, position)?;
            }
        }
        self.chain(id, inst.offset() as u32, inst)
    }

    #[inline(always)]
    fn chain(&mut self, id: u32, offset: u32, inst: Instruction) -> Result {
        // An annotation that comes after its target's declaration is out of place, and is ignored.
        if let Meaning::Undefined(latest) = self.ids.slot(id, inst)? {
            self.annotations.push(Annotation { offset, previous: *latest });
            *latest = self.annotations.len() as u32;
        }
        Ok(())
    }

    /// Keeps the decoration in operand `position` if it is a remark, or lists it as unrecognized if
    /// our grammar lacks it.
    #[cold]
    pub(super) fn rare_decoration(&mut self, inst: Instruction, position: usize) -> Result {
        let Some(&[decoration, ref operands @ ..]) = inst.operands().get(position..) else {
            return Ok(());
        };
        let is_on_member = position == MEMBER_DECORATION_POSITION;
        let mut remark = Remark {
            id: inst.operands()[0],
            member: if is_on_member { inst.operands()[1] } else { NONE },
            decoration,
            value: operands.first().copied().unwrap_or(0),
            text: Span::default(),
        };
        match Decoration::from_u32(decoration) {
            Some(Decoration::UserSemantic | Decoration::UserTypeGOOGLE) => {
                (remark.text, _) = self.string(operands, inst)?;
                self.tables.remarks.push(remark);
            }
            Some(
                Decoration::CounterBuffer
                | Decoration::Stream
                | Decoration::XfbBuffer
                | Decoration::XfbStride,
            ) => self.tables.remarks.push(remark),
            Some(_) => {}
            None => self.tables.unrecognized.push(Unrecognized::Decoration(decoration)),
        }
        Ok(())
    }

    /// Turns the ids of counters into rows of variables, and sorts the remarks.
    #[cold]
    pub(super) fn resolve_remarks(&mut self) {
        for remark in &mut self.tables.remarks {
            if remark.decoration == Decoration::CounterBuffer as u32 {
                remark.value = match self.ids.meaning(remark.value) {
                    Meaning::Variable(variable) => variable,
                    _ => NONE,
                };
            }
        }
        self.tables.remarks.sort_by_key(Remark::key);
    }

    #[cold]
    pub(super) fn group(&mut self, op: Op, inst: Instruction) -> Result {
        let (&[group], targets) = inst.split()?;
        let offset = inst.offset() as u32;
        match op {
            Op::DecorationGroup => {
                // A group's decorations all come before it, so they can be decoded now.
                let meaning = Meaning::DecorationGroup(self.groups.len() as u32);
                let annotation = self.ids.define(group, meaning, inst)?;
                let notes = self.notes(annotation, Span::default())?;
                self.groups.push(notes);
            }
            Op::GroupDecorate => {
                for &id in targets {
                    self.chain(id, offset, inst)?;
                }
            }
            _ => {
                // Each target is a struct and a member's number. The first number comes after the
                // opcode, the group and the first struct.
                let mut member_offset = offset + 3;
                for target in targets.chunks_exact(2) {
                    self.annotations.push(Annotation { offset, previous: 0 });
                    self.chain(target[0], GROUP_MEMBER | member_offset, inst)?;
                    member_offset += 2;
                }
            }
        }
        Ok(())
    }

    /// Decodes the annotations up to `latest`. Those of `members` are written to their rows.
    #[inline(always)]
    pub(super) fn notes(&mut self, latest: u32, members: Span) -> Result<Notes> {
        let mut notes = Notes::EMPTY;
        if latest != 0 {
            self.decode(latest, &mut notes, members)?;
        }
        Ok(notes)
    }

    /// Adds to `notes` the chain of annotations that starts at `next`, which is counted from 1.
    pub(super) fn decode(&mut self, mut next: u32, notes: &mut Notes, members: Span) -> Result {
        while next != 0 {
            let index = next as usize - 1;
            let Annotation { offset, previous } = self.annotations[index];
            next = previous;
            if offset & GROUP_MEMBER != 0 {
                self.decode_group_member(index, members)?;
                continue;
            }
            let inst = Instruction::read(self.words, offset as usize)?;
            match inst.opcode() {
                DECORATE => {
                    let (&[_, decoration], operands) = inst.split()?;
                    apply(notes, decoration, operands, inst)?;
                }
                NAME => {
                    let (&[_], words) = inst.split()?;
                    notes.name = self.name(words, inst)?;
                }
                MEMBER_DECORATE => {
                    let (&[_, member, decoration], operands) = inst.split()?;
                    apply(self.member(members, member, inst)?, decoration, operands, inst)?;
                }
                MEMBER_NAME => {
                    let (&[_, member], words) = inst.split()?;
                    // Optimizers that remove members can leave their names behind.
                    if (member as usize) < members.len() {
                        let name = self.name(words, inst)?;
                        self.member(members, member, inst)?.name = name;
                    }
                }
                // The only other instruction that is chained is `OpGroupDecorate`.
                _ => notes.absorb(&self.group_notes(inst)?),
            }
        }
        Ok(())
    }

    #[cold]
    fn decode_group_member(&mut self, annotation: usize, members: Span) -> Result {
        let instruction_offset = self.annotations[annotation - 1].offset;
        let member_offset = self.annotations[annotation].offset & !GROUP_MEMBER;
        let inst = Instruction::read(self.words, instruction_offset as usize)?;
        let group = self.group_notes(inst)?;
        let member = self.words[member_offset as usize];
        self.member(members, member, inst)?.absorb(&group);
        Ok(())
    }

    #[inline(always)]
    fn member(&mut self, members: Span, index: u32, inst: Instruction) -> Result<&mut Notes> {
        if index as usize >= members.len() {
            return Err(inst.malformed("a decoration names a member that does not exist"));
        }
        Ok(&mut self.tables.members[(members.start + index) as usize].notes)
    }

    /// The decorations of the group that `inst` applies.
    #[cold]
    fn group_notes(&self, inst: Instruction) -> Result<Notes> {
        let &[id] = inst.first()?;
        if let Meaning::DecorationGroup(group) = self.ids.meaning(id)
            && let Some(&notes) = self.groups.get(group as usize)
        {
            return Ok(notes);
        }
        Err(inst.error(Kind::WrongId { id, expected: "a decoration group" }))
    }
}

/// What a decoration adds to [`Notes`].
#[derive(Clone, Copy)]
struct Effect {
    number: Option<Number>,
    flags: Flags,
    qualifiers: Qualifiers,
}

impl Effect {
    const NONE: Self =
        Self { number: None, flags: Flags::empty(), qualifiers: Qualifiers::empty() };

    const fn number(number: Number) -> Self {
        Self { number: Some(number), ..Self::NONE }
    }

    const fn flag(flags: Flags) -> Self {
        Self { flags, ..Self::NONE }
    }

    const fn qualifier(qualifiers: Qualifiers) -> Self {
        Self { qualifiers, ..Self::NONE }
    }

    /// Uses a table, as a `match` would branch on an order that no branch predictor learns.
    #[inline(always)]
    fn of(decoration: u32) -> Self {
        if let Some(&effect) = CORE_EFFECTS.get(decoration as usize) {
            return effect;
        }
        // Extensions number their decorations in the thousands.
        for &(known, effect) in &EFFECTS {
            if known as u32 == decoration {
                return effect;
            }
        }
        Self::NONE
    }
}

/// The effects of the decorations with low numbers, indexed by number.
const CORE_EFFECTS: [Effect; 64] = {
    let mut table = [Effect::NONE; 64];
    let mut row = 0;
    while row < EFFECTS.len() {
        let (decoration, effect) = EFFECTS[row];
        if (decoration as usize) < table.len() {
            table[decoration as usize] = effect;
        }
        row += 1;
    }
    table
};

const EFFECTS: [(Decoration, Effect); 23] = [
    (Decoration::BuiltIn, Effect::number(Number::BUILT_IN)),
    (Decoration::Location, Effect::number(Number::LOCATION)),
    (Decoration::Component, Effect::number(Number::COMPONENT)),
    (Decoration::Index, Effect::number(Number::INDEX)),
    (Decoration::DescriptorSet, Effect::number(Number::SET)),
    (Decoration::Binding, Effect::number(Number::BINDING)),
    (Decoration::InputAttachmentIndex, Effect::number(Number::INPUT_ATTACHMENT)),
    (Decoration::Offset, Effect::number(Number::OFFSET)),
    (Decoration::ArrayStride, Effect::number(Number::ARRAY_STRIDE)),
    (Decoration::MatrixStride, Effect::number(Number::MATRIX_STRIDE)),
    (Decoration::SpecId, Effect::number(Number::SPEC_ID)),
    (Decoration::Block, Effect::flag(Flags::BLOCK)),
    (Decoration::BufferBlock, Effect::flag(Flags::BUFFER_BLOCK)),
    (Decoration::RowMajor, Effect::flag(Flags::ROW_MAJOR)),
    (Decoration::NonWritable, Effect::flag(Flags::NON_WRITABLE)),
    (Decoration::Flat, Effect::qualifier(Qualifiers::FLAT)),
    (Decoration::NoPerspective, Effect::qualifier(Qualifiers::NO_PERSPECTIVE)),
    (Decoration::Centroid, Effect::qualifier(Qualifiers::CENTROID)),
    (Decoration::Sample, Effect::qualifier(Qualifiers::SAMPLE)),
    (Decoration::Patch, Effect::qualifier(Qualifiers::PATCH)),
    (Decoration::PerPrimitiveEXT, Effect::qualifier(Qualifiers::PER_PRIMITIVE)),
    (Decoration::PerVertexKHR, Effect::qualifier(Qualifiers::PER_VERTEX)),
    (Decoration::Invariant, Effect::qualifier(Qualifiers::INVARIANT)),
];

#[inline(always)]
fn apply(notes: &mut Notes, decoration: u32, operands: &[u32], inst: Instruction) -> Result {
    let effect = Effect::of(decoration);
    notes.flags |= effect.flags;
    notes.qualifiers |= effect.qualifiers;
    if let Some(number) = effect.number {
        let Some(&value) = operands.first() else {
            return Err(inst.malformed("a decoration lacks its value"));
        };
        notes.set(number, value);
    }
    Ok(())
}
