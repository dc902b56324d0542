//! What a layout's shaders declare as push constants, gathered once.

use std::ops::Range;

use ash::vk;
use ashpipe_reflect::{Block, Member};

use super::declarations::{Declaration, are_one_pipeline, member};
use super::numbers::Numbers;
use crate::{DescriptorModel, LayoutDescription, PipelineLayout};

/// All that it takes to write a scalar, vector or matrix, without looking at its module.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shortcut {
    pub(super) numbers: Numbers,
    pub(super) offset: u64,
}

impl Shortcut {
    /// `None` for an array or a struct.
    fn of(member: Member) -> Option<Self> {
        let inner = member.unwrapped();
        let numbers = Numbers::of(inner)?;
        Some(Self { numbers, offset: inner.offset() })
    }
}

/// A top-level member of a stage's block.
pub(super) struct Field {
    /// Empty if names were stripped.
    pub(super) name: Box<str>,
    /// How messages name it.
    pub(super) label: String,
    /// The position of its block among [`used_blocks`].
    pub(super) block: usize,
    pub(super) bytes: Range<u64>,
    /// `None` for an array or a struct, or if the stages disagree about it.
    pub(super) shortcut: Option<Shortcut>,
    /// The label of a different member that another stage has on some of the same bytes.
    pub(super) rival: Option<String>,
}

impl Field {
    /// Whether each block of `layout` that has a member of this name stores it in the same way.
    fn is_alike_in_all_blocks(&self, layout: &PipelineLayout) -> bool {
        for block in used_blocks(layout) {
            let Ok(other) = member(block, &self.name) else { continue };
            let bytes = other.offset()..other.end();
            if bytes != self.bytes || Shortcut::of(other) != self.shortcut {
                return false;
            }
        }
        true
    }

    /// Whether `other` is a different member on some of the same bytes.
    fn is_rival_of(&self, other: &Self) -> bool {
        let is_same = self.name == other.name && self.bytes == other.bytes;
        overlap(&self.bytes, &other.bytes) && !is_same
    }
}

/// What is looked up for each command.
pub(super) struct PushTable {
    pub(super) fields: Vec<Field>,
    /// Whether several stages of one pipeline have a block. The pipelines of a family never run
    /// together, so their blocks cannot overwrite each other.
    pub(super) is_shared: bool,
    /// The calls of `vkCmdPushConstants` to make, or of `vkCmdPushDataEXT`.
    pub(super) pieces: Vec<vk::PushConstantRange>,
    pub(super) size: usize,
}

impl PushTable {
    pub(super) fn new(layout: &PipelineLayout) -> Self {
        let mut fields = gather_fields(layout);
        let is_shared = used_blocks(layout).count() > 1 && are_one_pipeline(layout.entries());
        if is_shared {
            find_rivals(&mut fields);
        }
        // The shortcut writes to one place and notes no claims. What has no name, or what the
        // stages disagree about, is left to the lookup by path.
        for field in &mut fields {
            if field.name.is_empty()
                || field.rival.is_some()
                || !field.is_alike_in_all_blocks(layout)
            {
                field.shortcut = None;
            }
        }
        let description = layout.description();
        let pieces = match description.model() {
            DescriptorModel::Heap => push_data_pieces(description),
            _ => description.push_constant_pieces(),
        };
        Self { fields, is_shared, pieces, size: description.push_data_size() as usize }
    }

    /// The index of the field of `block` that has the byte at `offset`, if that field has a rival.
    pub(super) fn field_with_rival(&self, block: usize, offset: u64) -> Option<usize> {
        self.fields.iter().position(|field| {
            field.rival.is_some() && field.block == block && field.bytes.contains(&offset)
        })
    }
}

/// Push data has no stages, so neighbours go together. Gaps are left as the caller pushed them.
fn push_data_pieces(layout: &LayoutDescription) -> Vec<vk::PushConstantRange> {
    let mut ranges: Vec<_> =
        layout.push_ranges.iter().map(|range| range.start..range.end).collect();
    ranges.extend(layout.bindings().filter_map(|(_, binding)| binding.pushed_bytes()));
    ranges.sort_by_key(|range| range.start);

    let mut pieces = Vec::<vk::PushConstantRange>::new();
    for range in ranges {
        match pieces.last_mut() {
            Some(last) if range.start <= last.offset + last.size => {
                last.size = last.size.max(range.end - last.offset);
            }
            _ if range.is_empty() => {}
            _ => pieces.push(
                vk::PushConstantRange::default().offset(range.start).size(range.end - range.start),
            ),
        }
    }
    pieces
}

fn gather_fields(layout: &PipelineLayout) -> Vec<Field> {
    let mut fields = Vec::new();
    for (position, block) in used_blocks(layout).enumerate() {
        for member in block.members() {
            // A member with no bytes cannot be written, so it must not be reported as unset.
            if member.size() == 0 {
                continue;
            }
            fields.push(Field {
                name: member.name().unwrap_or_default().into(),
                label: format!("{member} of {block}"),
                block: position,
                bytes: member.offset()..member.end(),
                shortcut: Shortcut::of(member),
                rival: None,
            });
        }
    }
    fields
}

fn find_rivals(fields: &mut [Field]) {
    for index in 0..fields.len() {
        let rival = fields.iter().find(|other| fields[index].is_rival_of(other));
        fields[index].rival = rival.map(|rival| rival.label.clone());
    }
}

#[inline]
pub(super) fn overlap(first: &Range<u64>, second: &Range<u64>) -> bool {
    first.start < second.end && second.start < first.end
}

/// The push-constant block of each entry point that uses one, with its stage.
pub(super) fn used_declarations(layout: &PipelineLayout) -> impl Iterator<Item = Declaration<'_>> {
    layout.entries().filter_map(|entry| {
        let block = entry.push_constants()?;
        Some(Declaration::new(entry.stage(), block))
    })
}

/// The blocks of [`used_declarations`], in the same order.
pub(super) fn used_blocks(layout: &PipelineLayout) -> impl Iterator<Item = Block<'_>> {
    used_declarations(layout).map(|declaration| declaration.block)
}
