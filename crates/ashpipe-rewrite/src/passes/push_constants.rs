//! Makes room for the two depth bounds among an entry point's push constants.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use ashpipe_reflect::{
    Block, EntryPoint, Member, Module, SpecValue, Specialization, Type, TypeKind,
};
use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op, StorageClass};

use super::prune;
use crate::Reason;
use crate::edit::{Decode, Editor, Interface, Section};

const CLASS: StorageClass = StorageClass::PushConstant;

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
        let at =
            |offset| Some(block.members().position(|member| member.offset() == offset)? as u32);
        Some(Self {
            variable: block.id(),
            members: [at(offset.into())?, at(u64::from(offset) + 4)?],
        })
    }
}

/// The lowest offset after a fragment shader's push constants that
/// [`Pass::ClampFragDepth`](crate::Pass::ClampFragDepth) accepts. Any later multiple of 4 does too.
///
/// It can lie past the block's size, because nothing may sit in the padding after a struct. Where a
/// constant sizes an array in the block, give the specialized entry point: the offset is then free
/// both with its values and with the defaults, which are what the pass sees.
pub fn depth_bounds_offset(entry: EntryPoint) -> u64 {
    let defaults = with_defaults(entry.module());
    let unspecialized = defaults.as_ref().and_then(|module| module.entry_point(entry.index()));
    let blocks = unspecialized.into_iter().chain([entry]).filter_map(|it| it.push_constants());
    round_up(blocks.flat_map(taken).map(|(_, bytes)| bytes.end).max().unwrap_or(0), 4)
}

/// `module` with the constants that can decide a length set back, if any of them were changed.
fn with_defaults(module: &Module) -> Option<Module> {
    let mut defaults = Specialization::new();
    for constant in module.spec_constants().filter(|it| it.changed_value().is_some()) {
        if !constant.ty().is_float() {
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
            let alignment = known.get(&ty.id()).copied().unwrap_or_else(|| {
                ty.members().map(|inner| base_alignment(inner, known)).max().unwrap_or(1)
            });
            known.insert(ty.id(), alignment);
            return alignment;
        }
        _ => return size_of::<u64>() as u64,
    };
    (scalar.size() * lanes.next_power_of_two()).into()
}

pub(super) fn add_bounds(
    editor: &mut Editor,
    entry: EntryPoint,
    offset: u32,
) -> Result<Bounds, Reason> {
    let Some(end) = offset.checked_add(8).filter(|_| offset.is_multiple_of(4)) else {
        return Err(Reason::BadOffset { offset });
    };
    let Some(block) = entry.push_constants() else { return Ok(new_block(editor, entry, offset)) };
    match taken(block).find(|(_, bytes)| bytes.start < end.into() && bytes.end > offset.into()) {
        Some((member, Range { start, end })) => {
            Err(Reason::OffsetTaken { offset, member: member.to_string(), start, end })
        }
        None => extend_block(editor, block, offset),
    }
}

fn new_block(editor: &mut Editor, entry: EntryPoint, offset: u32) -> Bounds {
    let (source, float, ty) = (editor.source, editor.float_type(), editor.id());
    let members = [float, float].map(Operand::IdRef);
    editor.append(Section::Globals).emit(Op::TypeStruct, None, Some(ty), members);
    editor.append(Section::Annotations).decorate(ty, None, Decoration::Block, None);
    let variable = editor.variable(CLASS, ty, "depth_bounds");
    // Earlier versions list only inputs and outputs.
    if entry.module().version() >= (1, 4) {
        let mut interface = Interface::of(source, entry);
        // An entry point may list only one block, used or not.
        let is_block = |id| source.definition(id).is_some_and(|it| it.operand(2) == CLASS as u32);
        prune::unlist(editor, &mut interface, is_block);
        interface.variables.push(variable);
        interface.save(editor);
    }
    Bounds { variable, members: describe_bounds(editor, ty, 0, offset) }
}

/// The variable gets a longer copy of its struct, which buffers and values may be using too.
fn extend_block(editor: &mut Editor, block: Block, offset: u32) -> Result<Bounds, Reason> {
    let (declaration, old) = editor.source.variable(block.id())?;
    if old != block.ty().id() {
        return Err(editor.source.unexpected(block.id(), "a single block"));
    }
    let (float, [ty, pointer]) = (editor.float_type_before(declaration), editor.ids());
    let members = block.members().map(|member| member.ty().id()).chain([float, float]);
    editor
        .replace(declaration)
        .emit(Op::TypeStruct, None, Some(ty), members.map(Operand::IdRef))
        .pointer_type(pointer, CLASS, ty)
        .patch(declaration, [(0, pointer)]);
    editor.copy_annotations(&[(old, ty)].into());
    redirect_whole_uses(editor, block, pointer)?;
    let members = describe_bounds(editor, ty, block.ty().part_count(), offset);
    Ok(Bounds { variable: block.id(), members })
}

fn describe_bounds(editor: &mut Editor, ty: u32, first: u32, offset: u32) -> [u32; 2] {
    [(0, "frag_depth_min"), (1, "frag_depth_max")].map(|(index, name)| {
        let (member, offset) = (first + index, Some(Operand::LiteralBit32(offset + 4 * index)));
        editor.append(Section::Names).name(ty, Some(member), name);
        editor.append(Section::Annotations).decorate(ty, Some(member), Decoration::Offset, offset);
        member
    })
}

/// Pointers to members stay right as they are. Whatever takes the block as a whole has to go on
/// seeing the old struct.
fn redirect_whole_uses(editor: &mut Editor, block: Block, pointer_type: u32) -> Result<(), Reason> {
    let (source, old) = (editor.source, block.ty());
    let (mut aliases, mut loader) = (HashSet::from([block.id()]), None);
    for inst in source.code().iter().filter(|inst| !source.is_debug_info(inst)) {
        if source.mentions(inst, |id| aliases.contains(&id)).is_empty() {
            continue;
        }
        let mut loader = || *loader.get_or_insert_with(|| loader_function(editor, block.id(), old));
        match (inst.op(), inst.operands()) {
            (Some(Op::AccessChain | Op::InBoundsAccessChain), [_, _, _, _, ..]) => {}
            (Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject), &[_, alias, _]) => {
                aliases.insert(alias);
                editor.replace(inst).patch(inst, [(0, pointer_type)]);
            }
            (Some(Op::Load), &[ty, value, ..]) => {
                let loader = loader();
                editor.replace(inst).value(Op::FunctionCall, ty, value, &[loader]);
            }
            (Some(Op::CopyMemory), &[target, _, ref masks @ ..]) if masks.len() <= 1 => {
                let (loader, value) = (loader(), editor.id());
                editor
                    .replace(inst)
                    .value(Op::FunctionCall, old.id(), value, &[loader])
                    .effect(Op::Store, &[target, value]);
            }
            _ => return Err(source.cannot_redirect(block.id(), inst)),
        }
    }
    Ok(())
}

/// Adds a function that gathers a value of the `old` struct from the extended variable.
fn loader_function(editor: &mut Editor, variable: u32, old: Type) -> u32 {
    let (signature, [function, start, whole]) = (editor.function_type([old.id()]), editor.ids());
    editor.append(Section::Names).name(function, None, "load_push_constants");
    editor.append(Section::Functions).function(old.id(), function, signature).label(start);
    let load = |(member, index): (Member, u32)| {
        let ty = member.ty().id();
        let (pointer_type, index) = (editor.pointer_type(CLASS, ty), editor.uint(index));
        let [pointer, value] = editor.ids();
        editor
            .append(Section::Functions)
            .value(Op::AccessChain, pointer_type, pointer, &[variable, index])
            .value(Op::Load, ty, value, &[pointer]);
        value
    };
    let members: Vec<_> = old.members().zip(0..).map(load).collect();
    editor
        .append(Section::Functions)
        .value(Op::CompositeConstruct, old.id(), whole, &members)
        .effect(Op::ReturnValue, &[whole])
        .effect(Op::FunctionEnd, &[]);
    function
}
