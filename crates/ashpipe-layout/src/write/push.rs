//! Push constants by name.

use std::ops::Range;

use ash::vk;
use ashpipe_reflect::{Block, SourcePositions, StorageClass};
use bytemuck::NoUninit;
use smallvec::SmallVec;

use super::claims::{Claims, Write};
use super::data::{STRUCT_ALIGNMENT, is_padded};
use super::declarations::{self, member};
use super::push_table::{Field, overlap, used_blocks, used_declarations};
use super::refusal::{Caller, at};
use super::value::Sink;
use crate::describe::DEPTH_BOUNDS_BYTES;
use crate::{BindError, DescriptorModel, PipelineLayout, Place, ShaderValue};

/// The push constants of a pipeline layout, filled in by member path or all at once, and checked
/// against its shaders.
///
/// # Examples
///
/// ```
/// use ashpipe_layout::PushConstants;
/// # use ashpipe_layout::{BindError, PipelineLayout};
/// # fn f(layout: &PipelineLayout, commands: ash::vk::CommandBuffer) -> Result<(), BindError> {
///
/// let mut push = PushConstants::new(layout);
/// push.set("scale", 2.0)?.set("tint", [1.0, 0.5, 0.0, 1.0])?;
/// // SAFETY: `commands` is recording on the layout's device.
/// unsafe { push.record(commands) }?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct PushConstants {
    pub(super) layout: PipelineLayout,
    pub(super) bytes: Vec<u8>,
    /// The bytes of each member that was set.
    pub(super) written: Vec<Range<u64>>,
    /// The indices of the fields with a rival that were set under their own names.
    named: Vec<usize>,
    claims: Claims,
}

impl PushConstants {
    /// Creates push constants for `layout`, with no member set.
    #[inline]
    pub fn new(layout: &PipelineLayout) -> Self {
        let bytes = vec![0; layout.description().push_data_size() as usize];
        Self {
            layout: layout.clone(),
            bytes,
            written: Vec::new(),
            named: Vec::new(),
            claims: Claims::checked_later(),
        }
    }

    /// Clears every member and switches to `layout`. The allocated memory is kept for reuse.
    #[inline]
    pub fn reset(&mut self, layout: &PipelineLayout) {
        // Without push constants, there is nothing to forget.
        if self.bytes.is_empty() && self.layout.has_same_shaders(layout) {
            return;
        }
        self.written.clear();
        self.named.clear();
        self.claims.clear();
        self.bytes.clear();
        self.bytes.resize(layout.table().push.size, 0);
        if !self.layout.has_same_shaders(layout) {
            self.layout = layout.clone();
        }
    }

    /// Sets the member at `path`, such as `lights[2].color`, in every stage that has one.
    ///
    /// The path may start with the name of the block's variable. A member of a block that is
    /// declared but not used is ignored.
    ///
    /// # Errors
    ///
    /// - [`BindError::NoPushConstants`] if no shader declares push constants.
    /// - [`BindError::Path`] if `path` leads to no member.
    /// - [`BindError::WrongValue`] if `value` does not fit the member's type.
    /// - [`BindError::Overlap`] if it would change bytes that were set as another stage's member.
    ///   Once both are set they may change in turn, and [`check_complete`](Self::check_complete)
    ///   compares them.
    #[inline]
    pub fn set(&mut self, path: &str, value: impl ShaderValue) -> Result<&mut Self, BindError> {
        // The usual case is a whole scalar, vector or matrix at the top level, which needs no
        // parsing of the path.
        let field = self.layout.table().push.fields.iter().find(|field| *field.name == *path);
        let Some(Field { bytes, shortcut: Some(shortcut), .. }) = field else {
            self.set_by_path(path, &value).map_err(|error| self.locate(path, error))?;
            return Ok(self);
        };
        let sink = Sink::Block(&mut self.bytes);
        let place = Place::of_numbers(sink, path, shortcut.numbers, shortcut.offset);
        value.write(place).map_err(|error| self.locate(path, error))?;
        note_written(&mut self.written, bytes.clone());
        Ok(self)
    }

    #[cold]
    #[inline(never)]
    fn locate(&self, path: &str, error: BindError) -> BindError {
        declarations::locate(used_blocks(&self.layout), path, error)
    }

    /// Looks `path` up in the block of every stage, and writes `value` wherever it leads.
    fn set_by_path(&mut self, path: &str, value: &dyn ShaderValue) -> Result<(), BindError> {
        let table = &self.layout.table().push;
        let declared: SmallVec<[_; 2]> = used_declarations(&self.layout).collect();
        let groups = declarations::find(&declared, path);
        if groups.is_empty() {
            return self.check_declared(path);
        }

        // Stages may keep one name at different offsets, and then each gets the value.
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

            for found in group {
                let start = found.member.offset();
                note_written(&mut self.written, start..found.member.end());
                if let Some(field) = table.field_with_rival(found.index, start)
                    && !self.named.contains(&field)
                {
                    self.named.push(field);
                }
            }
        }
        Ok(())
    }

    /// Checks a `path` that no used block has. It is passed over if an unused block has it.
    #[cold]
    fn check_declared(&self, path: &str) -> Result<(), BindError> {
        if declared_blocks(&self.layout).any(|block| member(block, path).is_ok()) {
            return Ok(());
        }
        Err(declarations::missing(declared_blocks(&self.layout), path))
    }

    /// Sets all push constants from the bytes of one struct, which starts at offset 0 or else at
    /// the lowest member.
    ///
    /// The struct has the size of the shaders' blocks, or is padded up to the next multiple of 16
    /// bytes. If the blocks are declared but not used, it is ignored.
    ///
    /// # Errors
    ///
    /// Returns [`BindError::WrongSize`] if `value` has any other size.
    pub fn set_all(&mut self, value: &impl NoUninit) -> Result<&mut Self, BindError> {
        let is_used = used_blocks(&self.layout).next().is_some();
        if !is_used && declared_blocks(&self.layout).next().is_some() {
            return Ok(self);
        }

        let given = bytemuck::bytes_of(value);
        let lowest = used_blocks(&self.layout).map(|block| block.start()).min().unwrap_or(0);
        let end = used_blocks(&self.layout).map(|block| block.size()).max().unwrap_or(0);
        // A block may start at a `layout(offset = ..)`, and the struct may or may not mirror the
        // gap before that. Its size tells which.
        let start = if is_padded(given.len(), end) {
            0
        } else if is_padded(given.len(), end - lowest) {
            lowest
        } else {
            let positions = used_blocks(&self.layout).map(|block| block.position());
            return Err(BindError::WrongSize {
                block: "the push-constant block".into(),
                needed: end,
                given: given.len(),
                positions: SourcePositions::of(positions),
            });
        };
        self.bytes[start as usize..end as usize].copy_from_slice(&given[..(end - start) as usize]);

        // The struct speaks for every stage, so all members count as set, and none can disagree.
        self.written.retain(|bytes| bytes.start < start || bytes.end > end);
        note_written(&mut self.written, start..end);
        self.claims.clear();
        self.named.clear();
        for (index, field) in self.layout.table().push.fields.iter().enumerate() {
            if field.rival.is_some() {
                self.named.push(index);
            }
        }
        Ok(self)
    }

    /// Sets the two bounds of a fragment depth clamp, which are at `offset`, to the depth range of
    /// `viewport`. That range may be reversed.
    ///
    /// # Errors
    ///
    /// Returns [`BindError::NoPushConstants`] if the bounds would end past the layout's push
    /// constants.
    pub fn set_depth_bounds(
        &mut self,
        offset: u32,
        viewport: &vk::Viewport,
    ) -> Result<&mut Self, BindError> {
        let start = offset as usize;
        let end = start.saturating_add(DEPTH_BOUNDS_BYTES);
        let Some(bytes) = self.bytes.get_mut(start..end) else {
            return Err(BindError::NoPushConstants("the depth bounds".into()));
        };
        let lower = viewport.min_depth.min(viewport.max_depth);
        let upper = viewport.min_depth.max(viewport.max_depth);
        bytes.copy_from_slice(bytemuck::bytes_of(&[lower, upper]));
        Ok(self)
    }

    /// Returns the push constants' bytes from offset 0, with zeros where nothing is set.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Checks that something was written to every top-level member of the shaders' blocks, and that
    /// members on the same bytes agree.
    ///
    /// # Errors
    ///
    /// - [`BindError::Unset`] if a member was not set.
    /// - [`BindError::Unbound`] if a used resource that is [placed](crate::Placement) in push data
    ///   was not set.
    /// - [`BindError::Overlap`] if two stages' members on the same bytes were given different
    ///   values.
    #[inline]
    pub fn check_complete(&self) -> Result<(), BindError> {
        self.check_complete_as(Caller::Direct)
    }

    /// Like [`check_complete`](Self::check_complete), with advice for `caller`.
    #[doc(hidden)]
    #[inline]
    pub fn check_complete_as(&self, caller: Caller) -> Result<(), BindError> {
        // The usual case is that each member was set once, in order.
        let table = self.layout.table();
        if !table.push.is_shared && table.pushed.is_empty() {
            let fields = table.push.fields.iter().map(|field| &field.bytes);
            if self.written.iter().eq(fields) {
                return Ok(());
            }
        }
        self.check_each_field(caller)
    }

    fn check_each_field(&self, caller: Caller) -> Result<(), BindError> {
        for (index, field) in self.layout.table().push.fields.iter().enumerate() {
            if !self.written.iter().any(|bytes| overlap(bytes, &field.bytes)) {
                return Err(self.unset(field, None, caller));
            }
            // Its bytes were written, but perhaps only as the member of another stage.
            if let Some(rival) = &field.rival
                && !self.named.contains(&index)
                && !self.is_set_under_another_name(field)
            {
                return Err(self.unset(field, Some(rival), caller));
            }
        }
        self.check_placed()?;
        self.claims.check_settled(used_declarations(&self.layout))
    }

    /// The error for a `field` that was not set, although its `rival` may have been.
    #[cold]
    fn unset(&self, field: &Field, rival: Option<&str>, caller: Caller) -> BindError {
        let mut text = field.label.clone();
        if let Some(block) = used_blocks(&self.layout).nth(field.block) {
            text += &at(block.member_position(&field.name));
        }
        if let Some(rival) = rival {
            text += &format!(", which shares bytes with {rival},");
        }
        if caller == Caller::Recorder {
            // The name may have been stripped, or have characters that a path cannot.
            let is_path = used_blocks(&self.layout).any(|block| block.member(&field.name).is_ok());
            if field.shortcut.is_some() || is_path {
                text += &format!("\ncall `.push({:?}, ..)`", field.name);
            } else {
                text += "\ncall `.push_all(..)`";
            }
        }
        BindError::Unset(text)
    }

    /// Whether `field`, which was never set itself, may be meant to hold what was written over it.
    /// If not, its block most likely lacks a `layout(offset = ..)`, and it was forgotten.
    #[cold]
    fn is_set_under_another_name(&self, field: &Field) -> bool {
        let fields = &self.layout.table().push.fields;
        let mut same_block = fields.iter().filter(|other| other.block == field.block);
        // A member that others follow may be there only to step over another stage's bytes.
        if same_block.clone().any(|other| other.bytes.start > field.bytes.start) {
            return true;
        }
        // Where any block has an explicit offset, the overlap was most likely chosen too.
        if used_blocks(&self.layout).any(|block| block.start() > 0) {
            return true;
        }

        // Otherwise it must be the same bytes, only named or divided otherwise: the writes start
        // where a member of its block does, and end with it or within its padding.
        let written = self.written.iter().filter(|bytes| overlap(bytes, &field.bytes));
        let start = written.clone().map(|bytes| bytes.start).min().unwrap_or(0);
        let end = written.map(|bytes| bytes.end).max().unwrap_or(0);
        let padded_end = field.bytes.end.next_multiple_of(STRUCT_ALIGNMENT);
        start <= field.bytes.start
            && (field.bytes.end..=padded_end).contains(&end)
            && same_block.any(|other| other.bytes.start == start)
    }

    /// Records the push constants with `vkCmdPushConstants`, in several calls where the stages'
    /// ranges overlap. For descriptor heaps it uses `vkCmdPushDataEXT`.
    ///
    /// # Errors
    ///
    /// Fails as [`check_complete`](Self::check_complete) does, and then records nothing.
    ///
    /// # Safety
    ///
    /// `commands` is recording on the layout's device.
    #[doc(alias("vkCmdPushConstants", "vkCmdPushDataEXT"))]
    #[inline]
    pub unsafe fn record(&self, commands: vk::CommandBuffer) -> Result<(), BindError> {
        self.check_complete()?;
        // SAFETY: the caller's promise.
        unsafe { self.record_unchecked(commands) };
        Ok(())
    }

    /// Like [`record`](Self::record), for a caller that has made the check already.
    ///
    /// # Safety
    ///
    /// As for [`record`](Self::record).
    #[doc(hidden)]
    #[inline]
    pub unsafe fn record_unchecked(&self, commands: vk::CommandBuffer) {
        if self.layout.description().model() == DescriptorModel::Heap {
            // SAFETY: the caller's promise.
            return unsafe { self.record_as_data(commands) };
        }
        let device = self.layout.device().raw();
        let layout = self.layout.raw();
        for piece in &self.layout.table().push.pieces {
            let bytes = &self.bytes[piece.offset as usize..][..piece.size as usize];
            // SAFETY: each piece names exactly the stages whose ranges cover it, and the caller
            // vouches for the command buffer.
            unsafe {
                device.cmd_push_constants(commands, layout, piece.stage_flags, piece.offset, bytes)
            };
        }
    }

    /// # Safety
    ///
    /// As for [`record`](Self::record), and the layout is for heaps.
    unsafe fn record_as_data(&self, commands: vk::CommandBuffer) {
        let heaps = self.layout.device().functions().heaps.expect("the layout is for heaps");
        for piece in &self.layout.table().push.pieces {
            let bytes = &self.bytes[piece.offset as usize..][..piece.size as usize];
            // SAFETY: the pieces are whole words within the device's limit, and the caller vouches
            // for the command buffer.
            unsafe { heaps.push(commands, piece.offset, bytes) };
        }
    }
}

/// A member may be set any number of times, and the list must not grow with that.
#[inline]
pub(super) fn note_written(written: &mut Vec<Range<u64>>, bytes: Range<u64>) {
    if !written.contains(&bytes) {
        written.push(bytes);
    }
}

/// The push-constant blocks of the layout's modules, whether an entry point uses them or not.
fn declared_blocks(layout: &PipelineLayout) -> impl Iterator<Item = Block<'_>> {
    let blocks = layout.entries().flat_map(|entry| entry.module().blocks());
    blocks.filter(|block| block.storage_class() == StorageClass::PUSH_CONSTANT)
}
