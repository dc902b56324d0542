//! Clamps `FragDepth` between two push constants.
//!
//! Only the value that the shader ends with is ever used. Clamping that, as the entry point returns,
//! covers every way of writing it, and a shader that reads its own depth back still sees its own.

use ashpipe_reflect::{BuiltIn, EntryPoint, Stage};
use rspirv::spirv::GlslStd450Op::{self, FMax, FMin, NClamp};
use rspirv::spirv::{Op, StorageClass};

use super::output::{FloatOutput, exits};
use super::push_constants::{self, Bounds};
use crate::edit::{Decode, Editor, Footprint, Source};
use crate::{Change, Reason};

const GLSL: &str = "GLSL.std.450";

pub(super) fn is_needed(entry: EntryPoint) -> bool {
    entry.stage() == Stage::Fragment && entry.writes(BuiltIn::FRAG_DEPTH)
}

pub(super) fn footprint(entry: EntryPoint) -> Footprint {
    let variables = entry.push_constants().iter().map(|block| block.id()).collect();
    Footprint { functions: [entry.function_id()].into(), variables }
}

pub(super) fn apply(editor: &mut Editor, entry: EntryPoint, offset: u32) -> Result<(), Reason> {
    let source = editor.source;
    let Some(output) = FloatOutput::find(source, entry, BuiltIn::FRAG_DEPTH)? else {
        return Ok(());
    };
    if exits(source, entry).next().is_none() || is_clamped(source, entry, output, offset) {
        return Ok(());
    }
    let bounds = push_constants::add_bounds(editor, entry, offset)?;
    let (glsl, float) = (editor.import(GLSL), editor.float_type());
    let float_pointer = editor.pointer_type(StorageClass::PushConstant, float);
    for exit in exits(source, entry) {
        let ends = bounds.members.map(|member| {
            let (member, [pointer, value]) = (editor.uint(member), editor.ids());
            editor
                .before(exit)
                .value(Op::AccessChain, float_pointer, pointer, &[bounds.variable, member])
                .value(Op::Load, float, value, &[pointer]);
            value
        });
        let (pointer, [min, max, depth, clamped]) = (output.pointer(editor, exit), editor.ids());
        // A viewport's depths may be reversed. Unlike `FClamp`, `NClamp` brings in a NaN too.
        editor
            .before(exit)
            .glsl((glsl, FMin), float, min, &ends)
            .glsl((glsl, FMax), float, max, &ends)
            .value(Op::Load, float, depth, &[pointer])
            .glsl((glsl, NClamp), float, clamped, &[depth, min, max])
            .effect(Op::Store, &[pointer, clamped]);
    }
    editor.report(Change::FragDepthClamped { offset });
    Ok(())
}

/// Whether every return already follows the store that [`apply`] would add.
fn is_clamped(source: &Source, entry: EntryPoint, output: FloatOutput, offset: u32) -> bool {
    let (Some(bounds), Some(glsl)) = (Bounds::find(entry, offset), source.import(GLSL)) else {
        return false;
    };
    let points_to = |pointer, variable, member: Option<u32>| match member {
        Some(member) => member_pointer(source, pointer) == Some((variable, member)),
        None => pointer == variable,
    };
    let arguments = |op: GlslStd450Op, value| {
        let call = source.defined_by(Op::ExtInst, value).map(|call| call.operands());
        call.and_then(|call| call.get(2..)?.strip_prefix(&[glsl, op as u32])).unwrap_or_default()
    };
    let is_bound = |value, member| {
        let load = source.defined_by(Op::Load, value);
        load.is_some_and(|load| points_to(load.operand(2), bounds.variable, Some(member)))
    };
    let is_of_bounds = |op, value| match *arguments(op, value) {
        [first, second] => {
            is_bound(first, bounds.members[0]) && is_bound(second, bounds.members[1])
        }
        _ => false,
    };
    let is_clamp = |value| match *arguments(NClamp, value) {
        [_, min, max] => is_of_bounds(FMin, min) && is_of_bounds(FMax, max),
        _ => false,
    };
    let pairs = source.function(entry.function_id()).windows(2);
    pairs.filter(|pair| pair[1].is(Op::Return)).map(|pair| pair[0]).all(|last| {
        last.is(Op::Store)
            && points_to(last.operand(0), output.variable, output.member)
            && is_clamp(last.operand(1))
    })
}

/// The variable and the member of it that `pointer` leads to.
fn member_pointer(source: &Source, pointer: u32) -> Option<(u32, u32)> {
    let &[_, _, variable, index] = source.defined_by(Op::AccessChain, pointer)?.operands() else {
        return None;
    };
    Some((variable, source.defined_by(Op::Constant, index)?.operand(2)))
}
