//! Makes room for the two depth bounds among an entry point's push constants.

use std::collections::HashMap;
use std::ops::Range;

use ashpipe_reflect::{Block, EntryPoint, Member, Module, SpecValue, Specialization, TypeKind};
use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op, StorageClass};

use super::extend_block::extend_block;
use super::prune;
use crate::Reason;
use crate::edit::{Decode, Editor, Interface, Section};

const CLASS: StorageClass = StorageClass::PushConstant;

/// The bytes of one bound, which is an `f32`.
const BOUND_SIZE: u32 = 4;

/// Where the minimum and the maximum are.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) variable: u32,
    pub(super) members: [u32; 2],
}

impl Bounds {
    /// The members that the entry point's block already has at `offset` and `offset + 4`.
    pub(super) fn find(entry: EntryPoint, offset: u32) -> Option<Self> {
        let block = entry.push_constants()?;
        let member_at = |offset: u64| block.members().position(|member| member.offset() == offset);
        let first = member_at(offset.into())?;
        let second = member_at(u64::from(offset) + u64::from(BOUND_SIZE))?;
        Some(Self { variable: block.id(), members: [first as u32, second as u32] })
    }
}

/// Returns the lowest offset after a fragment shader's push constants that
/// [`Pass::ClampFragDepth`](crate::Pass::ClampFragDepth) accepts. It accepts any later multiple of
/// 4 too.
///
/// The offset can lie past the block's size, because nothing may sit in the padding after a struct.
/// Where a constant sizes an array in the block, give the specialized entry point: the offset is
/// then free both with its values and with the defaults, which are what the pass sees.
pub fn depth_bounds_offset(entry: EntryPoint) -> u64 {
    let mut end = end_of_push_constants(entry);
    if let Some(defaults) = with_defaults(entry.module())
        && let Some(unspecialized) = defaults.entry_point(entry.index())
    {
        end = end.max(end_of_push_constants(unspecialized));
    }
    round_up(end, BOUND_SIZE.into())
}

fn end_of_push_constants(entry: EntryPoint) -> u64 {
    let Some(block) = entry.push_constants() else { return 0 };
    taken(block).map(|(_, bytes)| bytes.end).max().unwrap_or(0)
}

/// `module` with the constants that can decide a length set back, if any of them were changed.
fn with_defaults(module: &Module) -> Option<Module> {
    let mut defaults = Specialization::new();
    for constant in module.spec_constants() {
        if constant.changed_value().is_some() && !constant.ty().is_float() {
            // Text is read as the constant's own type, whichever that is.
            defaults.set(constant.id(), SpecValue::Text(constant.default().to_string().into()));
        }
    }
    if defaults.is_empty() { None } else { module.specialize(&defaults).ok() }
}

fn round_up(value: u64, alignment: u64) -> u64 {
    value.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

/// Each member, with the bytes that no other may use unless scalar block layout is enabled.
fn taken(block: Block<'_>) -> impl Iterator<Item = (Member<'_>, Range<u64>)> {
    let mut known = HashMap::new();
    block.members().map(move |member| {
        let padded_to = match member.ty().kind() {
            TypeKind::Scalar(_) | TypeKind::Vector { .. } => 1,
            // Vulkan allows nothing between the end of a struct, an array or a matrix and the next
            // multiple of its alignment.
            _ => base_alignment(member, &mut known),
        };
        (member, member.offset()..round_up(member.end(), padded_to))
    })
}

/// `known` has the structs seen so far, which would otherwise be visited once for each path.
fn base_alignment(member: Member, known: &mut HashMap<u32, u64>) -> u64 {
    let ty = member.ty().innermost();
    let (scalar, lanes) = match ty.kind() {
        TypeKind::Scalar(scalar) => (scalar, 1),
        TypeKind::Vector { scalar, components, .. } => (scalar, components),
        TypeKind::Matrix { scalar, columns, .. } if member.is_row_major() => (scalar, columns),
        TypeKind::Matrix { scalar, rows, .. } => (scalar, rows),
        TypeKind::Struct => {
            if let Some(&alignment) = known.get(&ty.id()) {
                return alignment;
            }
            let alignment =
                ty.members().map(|inner| base_alignment(inner, known)).max().unwrap_or(1);
            known.insert(ty.id(), alignment);
            return alignment;
        }
        // All that is left in a block is a buffer address.
        _ => return size_of::<u64>() as u64,
    };
    // Three lanes are aligned like four.
    (scalar.size() * lanes.next_power_of_two()).into()
}

pub(super) fn add_bounds(
    editor: &mut Editor,
    entry: EntryPoint,
    offset: u32,
) -> Result<Bounds, Reason> {
    let Some(end) = offset.checked_add(2 * BOUND_SIZE) else {
        return Err(Reason::BadOffset { offset });
    };
    if !offset.is_multiple_of(BOUND_SIZE) {
        return Err(Reason::BadOffset { offset });
    }
    // An entry point may use only one block of push constants, so an existing one is extended.
    let Some(block) = entry.push_constants() else { return Ok(new_block(editor, entry, offset)) };
    for (member, bytes) in taken(block) {
        if bytes.start < end.into() && bytes.end > offset.into() {
            let member = member.to_string();
            return Err(Reason::OffsetTaken { offset, member, start: bytes.start, end: bytes.end });
        }
    }
    let ty = extend_block(editor, block)?;
    let members = describe_bounds(editor, ty, block.ty().part_count(), offset);
    Ok(Bounds { variable: block.id(), members })
}

fn new_block(editor: &mut Editor, entry: EntryPoint, offset: u32) -> Bounds {
    let source = editor.source;
    let float = editor.float_type();
    let ty = editor.new_id();
    let members = [float, float].map(Operand::IdRef);
    editor.append(Section::Globals).emit(Op::TypeStruct, None, Some(ty), members);
    editor.append(Section::Annotations).decorate(ty, None, Decoration::Block, None);
    let variable = editor.variable(CLASS, ty, "depth_bounds");
    // Earlier versions list only inputs and outputs.
    if entry.module().version() >= (1, 4) {
        let mut interface = Interface::of(source, entry);
        // An entry point may list only one block, used or not.
        let is_block = |id| match source.definition(id) {
            Some(variable) => variable.operand(2) == CLASS as u32,
            None => false,
        };
        prune::unlist(editor, &mut interface, is_block);
        interface.variables.push(variable);
        interface.save(editor);
    }
    Bounds { variable, members: describe_bounds(editor, ty, 0, offset) }
}

/// Names and places the bounds, which are member `first` of `ty` and the next, and returns both.
fn describe_bounds(editor: &mut Editor, ty: u32, first: u32, offset: u32) -> [u32; 2] {
    let mut describe = |member: u32, name: &str, offset: u32| {
        let offset = Some(Operand::LiteralBit32(offset));
        editor.append(Section::Names).name(ty, Some(member), name);
        editor.append(Section::Annotations).decorate(ty, Some(member), Decoration::Offset, offset);
    };
    describe(first, "frag_depth_min", offset);
    describe(first + 1, "frag_depth_max", offset + BOUND_SIZE);
    [first, first + 1]
}
