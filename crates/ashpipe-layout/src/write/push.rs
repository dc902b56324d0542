//! Push constants by name.

use std::ops::Range;

use ash::vk;
use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{Block, Member, PathError, StorageClass};
use bytemuck::NoUninit;

use super::data::{is_padded, member};
use super::value::Numbers;
use crate::{BindError, PipelineLayout, Place, ShaderValue};

/// A top-level member of a stage's block.
struct Field {
    name: Box<str>,
    label: String,
    bytes: Range<u64>,
    /// With their offset. `None` for an array or a struct, or if the name is not one of a kind.
    numbers: Option<(Numbers, u64)>,
}

/// What is looked up for each command, gathered once.
pub(super) struct PushTable {
    fields: Vec<Field>,
    pieces: Vec<vk::PushConstantRange>,
    size: usize,
}

impl PushTable {
    pub(super) fn new(layout: &PipelineLayout) -> Self {
        let mut fields = Vec::<Field>::new();
        for block in blocks(layout) {
            fields.extend(block.members().filter(|member| member.size() > 0).map(|member| {
                let inner = member.unwrapped();
                Field {
                    name: member.name().unwrap_or_default().into(),
                    label: format!("{member} of {block}"),
                    bytes: member.offset()..member.end(),
                    numbers: Numbers::of(inner).zip(Some(inner.offset())),
                }
            }));
        }
        // A name that leads to different places in different blocks is left to the general lookup.
        for field in &mut fields {
            let mut namesakes = blocks(layout).filter_map(|block| member(block, &field.name).ok());
            let is_alike = |other: Member| {
                let inner = other.unwrapped();
                (other.offset()..other.end()) == field.bytes
                    && Numbers::of(inner).zip(Some(inner.offset())) == field.numbers
            };
            if field.name.is_empty() || !namesakes.all(is_alike) {
                field.numbers = None;
            }
        }
        let description = layout.description();
        Self {
            fields,
            pieces: description.push_constant_pieces(),
            size: description.push_constant_size() as usize,
        }
    }
}

/// The push constants of a layout, filled in by member path or all at once.
#[derive(Clone, Debug)]
pub struct PushConstants {
    layout: PipelineLayout,
    bytes: Vec<u8>,
    written: Vec<Range<u64>>,
}

impl PushConstants {
    /// Nothing set yet.
    #[inline]
    pub fn new(layout: &PipelineLayout) -> Self {
        let bytes = vec![0; layout.description().push_constant_size() as usize];
        Self { layout: layout.clone(), bytes, written: Vec::new() }
    }

    /// Forgets what is set, and goes on with `layout`. The memory is kept.
    #[inline]
    pub fn reset(&mut self, layout: &PipelineLayout) {
        self.written.clear();
        self.bytes.clear();
        self.bytes.resize(layout.table().push.size, 0);
        if !self.layout.has_same_shaders(layout) {
            self.layout = layout.clone();
        }
    }

    /// Sets the member at `path`, such as `lights[2].color`, in every stage that has one. The path
    /// may start with the name of the block's variable. A block that is declared but not used is
    /// passed over.
    #[inline]
    pub fn set(&mut self, path: &str, value: impl ShaderValue) -> Result<&mut Self, BindError> {
        let field = self.layout.table().push.fields.iter().find(|field| *field.name == *path);
        let Some(Field { bytes, numbers: Some((numbers, offset)), .. }) = field else {
            return self.set_anywhere(path, &value).map(|()| self);
        };
        value.write(Place::of_numbers(&mut self.bytes, path, *numbers, *offset))?;
        note(&mut self.written, bytes.clone());
        Ok(self)
    }

    fn set_anywhere(&mut self, path: &str, value: &dyn ShaderValue) -> Result<(), BindError> {
        let mut is_found = false;
        for member in blocks(&self.layout).filter_map(|block| member(block, path).ok()) {
            value.write(Place::new(&mut self.bytes, path, member))?;
            note(&mut self.written, member.offset()..member.end());
            is_found = true;
        }
        if is_found { Ok(()) } else { self.check_declared(path) }
    }

    #[cold]
    fn check_declared(&self, path: &str) -> Result<(), BindError> {
        let mut best = None;
        for block in declared_blocks(&self.layout) {
            match member(block, path) {
                Ok(_) => return Ok(()),
                Err(error @ PathError::NoMember { nearest: None, .. }) => {
                    best = best.or(Some(error))
                }
                Err(error) => best = Some(error),
            }
        }
        Err(best.map_or_else(
            || BindError::NoPushConstants(Printable(path).to_string()),
            BindError::Path,
        ))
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

    /// Checks that something was written to every member of the shaders' blocks.
    #[inline]
    pub fn check_complete(&self) -> Result<(), BindError> {
        let is_written = |field: &&Field| {
            self.written
                .iter()
                .any(|bytes| bytes.start < field.bytes.end && field.bytes.start < bytes.end)
        };
        match self.layout.table().push.fields.iter().find(|field| !is_written(field)) {
            Some(field) => Err(BindError::Unset(field.label.clone())),
            None => Ok(()),
        }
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

fn blocks(layout: &PipelineLayout) -> impl Iterator<Item = Block<'_>> {
    layout.entries().filter_map(|entry| entry.push_constants())
}

fn declared_blocks(layout: &PipelineLayout) -> impl Iterator<Item = Block<'_>> {
    let blocks = layout.entries().flat_map(|entry| entry.module().blocks());
    blocks.filter(|block| block.storage_class() == StorageClass::PUSH_CONSTANT)
}
