//! Push constants by name.

use std::ops::Range;

use ash::vk;
use ashpipe_reflect::{Block, Member, StorageClass};
use bytemuck::NoUninit;
use smallvec::SmallVec;

use super::claims::{Claims, Write};
use super::data::is_padded;
use super::declarations::{self, Declaration, Found, member};
use super::value::{Numbers, Sink};
use crate::{BindError, PipelineLayout, Place, ShaderValue};

/// A top-level member of a stage's block.
struct Field {
    name: Box<str>,
    label: String,
    /// The position of its block among the layout's.
    block: usize,
    bytes: Range<u64>,
    /// With their offset. `None` for an array or a struct, or if the stages disagree about it.
    numbers: Option<(Numbers, u64)>,
    /// The label of a different member that another stage has on some of the same bytes.
    rival: Option<String>,
}

/// What is looked up for each command, gathered once.
pub(super) struct PushTable {
    fields: Vec<Field>,
    /// Whether several stages of one pipeline have a block. A family's pipelines take turns instead.
    is_shared: bool,
    pieces: Vec<vk::PushConstantRange>,
    size: usize,
}

impl PushTable {
    pub(super) fn new(layout: &PipelineLayout) -> Self {
        let mut fields = Vec::<Field>::new();
        for (position, block) in blocks(layout).enumerate() {
            for member in block.members().filter(|member| member.size() > 0) {
                fields.push(Field {
                    name: member.name().unwrap_or_default().into(),
                    label: format!("{member} of {block}"),
                    block: position,
                    bytes: member.offset()..member.end(),
                    numbers: numbers(member),
                    rival: None,
                });
            }
        }
        let is_shared =
            blocks(layout).count() > 1 && declarations::are_one_pipeline(layout.entries());
        if is_shared {
            find_rivals(&mut fields);
        }
        // What the stages disagree about is left to the general lookup.
        for field in &mut fields {
            let mut namesakes = blocks(layout).filter_map(|block| member(block, &field.name).ok());
            let is_alike = |other: Member| {
                (other.offset()..other.end()) == field.bytes && numbers(other) == field.numbers
            };
            if field.name.is_empty() || field.rival.is_some() || !namesakes.all(is_alike) {
                field.numbers = None;
            }
        }
        let description = layout.description();
        Self {
            fields,
            is_shared,
            pieces: description.push_constant_pieces(),
            size: description.push_constant_size() as usize,
        }
    }
}

fn numbers(member: Member) -> Option<(Numbers, u64)> {
    let inner = member.unwrapped();
    Some((Numbers::of(inner)?, inner.offset()))
}

fn find_rivals(fields: &mut [Field]) {
    for index in 0..fields.len() {
        let own = &fields[index];
        let is_rival = |other: &&Field| {
            overlap(&own.bytes, &other.bytes)
                && (own.name != other.name || own.bytes != other.bytes)
        };
        fields[index].rival = fields.iter().find(is_rival).map(|other| other.label.clone());
    }
}

#[inline]
fn overlap(first: &Range<u64>, second: &Range<u64>) -> bool {
    first.start < second.end && second.start < first.end
}

/// The push constants of a layout, filled in by member path or all at once.
#[derive(Clone, Debug)]
pub struct PushConstants {
    layout: PipelineLayout,
    bytes: Vec<u8>,
    written: Vec<Range<u64>>,
    /// The indices of the fields with a rival that were set under their own names.
    named: Vec<usize>,
    claims: Claims,
}

impl PushConstants {
    /// Nothing set yet.
    #[inline]
    pub fn new(layout: &PipelineLayout) -> Self {
        let bytes = vec![0; layout.description().push_constant_size() as usize];
        Self {
            layout: layout.clone(),
            bytes,
            written: Vec::new(),
            named: Vec::new(),
            claims: Claims::checked_later(),
        }
    }

    /// Forgets what is set, and goes on with `layout`. The memory is kept.
    #[inline]
    pub fn reset(&mut self, layout: &PipelineLayout) {
        self.written.clear();
        self.named.clear();
        self.claims.clear();
        self.bytes.clear();
        self.bytes.resize(layout.table().push.size, 0);
        if !self.layout.has_same_shaders(layout) {
            self.layout = layout.clone();
        }
    }

    /// Sets the member at `path`, such as `lights[2].color`, in every stage that has one. The path
    /// may start with the name of the block's variable. A block that is declared but not used is
    /// passed over.
    ///
    /// It is an error if that would change bytes that were set as another stage's member. Once both
    /// are set, they may change in turn, and [`check_complete`](Self::check_complete) compares them.
    #[inline]
    pub fn set(&mut self, path: &str, value: impl ShaderValue) -> Result<&mut Self, BindError> {
        let field = self.layout.table().push.fields.iter().find(|field| *field.name == *path);
        let Some(Field { bytes, numbers: Some((numbers, offset)), .. }) = field else {
            return self.set_anywhere(path, &value).map(|()| self);
        };
        value.write(Place::of_numbers(Sink::Block(&mut self.bytes), path, *numbers, *offset))?;
        note(&mut self.written, bytes.clone());
        Ok(self)
    }

    fn set_anywhere(&mut self, path: &str, value: &dyn ShaderValue) -> Result<(), BindError> {
        let table = &self.layout.table().push;
        let declared: SmallVec<[_; 2]> = declarations(&self.layout).collect();
        let groups = declarations::find(&declared, path);
        if groups.is_empty() {
            return self.check_declared(path);
        }
        for group in &groups {
            // A value that fitted only the shorter of two vectors would leave the other half set.
            let longest =
                *group.iter().max_by_key(|found| found.member.size()).unwrap_or(&group[0]);
            if table.is_shared {
                self.claims.prepare(longest, path, value)?;
                let write = Write { declarations: &declared, group, path };
                self.claims.write(&mut self.bytes, write, longest)?;
            } else {
                value.write(Place::new(Sink::Block(&mut self.bytes), path, longest.member))?;
            }
            for &Found { index: block, member } in group {
                note(&mut self.written, member.offset()..member.end());
                let holds =
                    |own: &Field| own.block == block && own.bytes.contains(&member.offset());
                let field = table.fields.iter().position(|own| own.rival.is_some() && holds(own));
                self.named.extend(field.filter(|field| !self.named.contains(field)));
            }
        }
        Ok(())
    }

    #[cold]
    fn check_declared(&self, path: &str) -> Result<(), BindError> {
        if declared_blocks(&self.layout).any(|block| member(block, path).is_ok()) {
            return Ok(());
        }
        Err(declarations::missing(declared_blocks(&self.layout), path))
    }

    /// Sets everything from one struct, which starts at offset 0 or else at the lowest member. Its
    /// size must be that of the shaders' blocks, with up to 15 bytes of padding. If those are
    /// declared but not used, it is passed over.
    pub fn set_all(&mut self, value: &impl NoUninit) -> Result<&mut Self, BindError> {
        if blocks(&self.layout).next().is_none() && declared_blocks(&self.layout).next().is_some() {
            return Ok(self);
        }
        let given = bytemuck::bytes_of(value);
        let lowest = blocks(&self.layout).map(|block| block.start()).min().unwrap_or(0);
        let end = blocks(&self.layout).map(|block| block.size()).max().unwrap_or(0);
        let Some(start) = [0, lowest].into_iter().find(|start| is_padded(given.len(), end - start))
        else {
            let block = "the push-constant block".into();
            return Err(BindError::WrongSize { block, needed: end, given: given.len() });
        };
        self.bytes[start as usize..end as usize].copy_from_slice(&given[..(end - start) as usize]);
        self.written.clear();
        self.written.push(start..end);
        self.claims.clear();
        self.named.clear();
        let fields = self.layout.table().push.fields.iter().enumerate();
        self.named.extend(fields.filter(|(_, own)| own.rival.is_some()).map(|(index, _)| index));
        Ok(self)
    }

    /// Sets the two bounds of a fragment depth clamp, which are at `offset`, from a viewport. Its
    /// depth range may be reversed.
    pub fn set_depth_bounds(
        &mut self,
        offset: u32,
        viewport: &vk::Viewport,
    ) -> Result<&mut Self, BindError> {
        let (near, far) = (viewport.min_depth, viewport.max_depth);
        let Some(bytes) = self.bytes.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..8))
        else {
            return Err(BindError::NoPushConstants("the depth bounds".into()));
        };
        bytes.copy_from_slice(bytemuck::bytes_of(&[near.min(far), near.max(far)]));
        Ok(self)
    }

    /// The bytes from offset 0, with zeros where nothing is set.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Checks that something was written to every member of the shaders' blocks, and that members
    /// on the same bytes agree.
    #[inline]
    pub fn check_complete(&self) -> Result<(), BindError> {
        for (index, field) in self.layout.table().push.fields.iter().enumerate() {
            if !self.written.iter().any(|bytes| overlap(bytes, &field.bytes)) {
                return Err(BindError::Unset(field.label.clone()));
            }
            if let Some(rival) = &field.rival
                && !self.named.contains(&index)
                && !self.is_set_under_another_name(field)
            {
                let label = format!("{}, which shares bytes with {rival},", field.label);
                return Err(BindError::Unset(label));
            }
        }
        self.claims.check_settled(declarations(&self.layout))
    }

    /// Whether `field` may be meant to hold what was written over it. If not, its block most likely
    /// lacks a `layout(offset = ..)`, and it was forgotten.
    #[cold]
    fn is_set_under_another_name(&self, field: &Field) -> bool {
        let fields = &self.layout.table().push.fields;
        let mut neighbours = fields.iter().filter(|other| other.block == field.block);
        let may_be_padding = neighbours.clone().any(|other| other.bytes.start > field.bytes.start);
        let is_placed_by_hand = blocks(&self.layout).any(|block| block.start() > 0);
        if may_be_padding || is_placed_by_hand {
            return true;
        }

        // The same bytes, only named or divided otherwise.
        let written = self.written.iter().filter(|bytes| overlap(bytes, &field.bytes));
        let start = written.clone().map(|bytes| bytes.start).min().unwrap_or(0);
        let end = written.map(|bytes| bytes.end).max().unwrap_or(0);
        start <= field.bytes.start
            && (field.bytes.end..=field.bytes.end.next_multiple_of(16)).contains(&end)
            && neighbours.any(|other| other.bytes.start == start)
    }

    /// Checks that everything is set, and records it, split where the stages' ranges overlap.
    ///
    /// # Safety
    ///
    /// `commands` is recording on the layout's device.
    #[inline]
    pub unsafe fn record(&self, commands: vk::CommandBuffer) -> Result<(), BindError> {
        self.check_complete()?;
        let (device, layout) = (self.layout.device().raw(), self.layout.raw());
        for piece in &self.layout.table().push.pieces {
            let bytes = &self.bytes[piece.offset as usize..][..piece.size as usize];
            // SAFETY: each piece names exactly the stages whose ranges cover it, and the caller
            // vouches for the command buffer.
            unsafe {
                device.cmd_push_constants(commands, layout, piece.stage_flags, piece.offset, bytes)
            };
        }
        Ok(())
    }
}

#[inline]
fn note(written: &mut Vec<Range<u64>>, bytes: Range<u64>) {
    if !written.contains(&bytes) {
        written.push(bytes);
    }
}

fn declarations(layout: &PipelineLayout) -> impl Iterator<Item = Declaration<'_>> {
    let entries = layout.entries();
    entries.filter_map(|entry| Some(Declaration::new(entry.stage(), entry.push_constants()?)))
}

fn blocks(layout: &PipelineLayout) -> impl Iterator<Item = Block<'_>> {
    declarations(layout).map(|declaration| declaration.block)
}

fn declared_blocks(layout: &PipelineLayout) -> impl Iterator<Item = Block<'_>> {
    let blocks = layout.entries().flat_map(|entry| entry.module().blocks());
    blocks.filter(|block| block.storage_class() == StorageClass::PUSH_CONSTANT)
}
