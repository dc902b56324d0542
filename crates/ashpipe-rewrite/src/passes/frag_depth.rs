//! Clamps `FragDepth` between two push constants.
//!
//! Only the value that the shader ends with is ever used. Clamping that, as the entry point returns,
//! covers every way of writing it, and a shader that reads its own depth back still sees its own.

use ashpipe_reflect::binary::Instruction;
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
    let mut footprint = Footprint::default();
    footprint.functions.insert(entry.function_id());
    if let Some(block) = entry.push_constants() {
        footprint.variables.insert(block.id());
    }
    footprint
}

pub(super) fn apply(editor: &mut Editor, entry: EntryPoint, offset: u32) -> Result<(), Reason> {
    let source = editor.source;
    let Some(output) = FloatOutput::find(source, entry, BuiltIn::FRAG_DEPTH)? else {
        return Ok(());
    };
    // A shader that never returns has no depth to clamp.
    if exits(source, entry).next().is_none() || is_clamped(source, entry, output, offset) {
        return Ok(());
    }
    let bounds = push_constants::add_bounds(editor, entry, offset)?;
    let glsl = editor.import(GLSL);
    let float = editor.float_type();
    let float_pointer = editor.pointer_type(StorageClass::PushConstant, float);
    for exit in exits(source, entry) {
        let ends = bounds.members.map(|member| {
            let member = editor.uint(member);
            let [pointer, value] = editor.new_ids();
            editor
                .before(exit)
                .value(Op::AccessChain, float_pointer, pointer, &[bounds.variable, member])
                .value(Op::Load, float, value, &[pointer]);
            value
        });
        let pointer = output.pointer(editor, exit);
        let [min, max, depth, clamped] = editor.new_ids();
        // A viewport's depths may be reversed. Unlike `FClamp`, `NClamp` brings in a NaN too.
        editor
            .before(exit)
            .glsl(glsl, FMin, float, min, &ends)
            .glsl(glsl, FMax, float, max, &ends)
            .value(Op::Load, float, depth, &[pointer])
            .glsl(glsl, NClamp, float, clamped, &[depth, min, max])
            .effect(Op::Store, &[pointer, clamped]);
    }
    editor.report(Change::FragDepthClamped { offset });
    Ok(())
}

/// Whether every return already follows the store that [`apply`] would add.
fn is_clamped(source: &Source, entry: EntryPoint, output: FloatOutput, offset: u32) -> bool {
    let Some(bounds) = Bounds::find(entry, offset) else { return false };
    let Some(glsl) = source.import(GLSL) else { return false };
    let pattern = ClampPattern { source, glsl, bounds, output };
    for pair in source.function(entry.function_id()).windows(2) {
        if pair[1].is(Op::Return) && !pattern.is_clamping_store(&pair[0]) {
            return false;
        }
    }
    true
}

/// Recognizes the code that [`apply`] adds, so that a second run changes nothing.
struct ClampPattern<'s> {
    source: &'s Source<'s>,
    /// The id of `GLSL.std.450`.
    glsl: u32,
    bounds: Bounds,
    output: FloatOutput,
}

impl ClampPattern<'_> {
    fn is_clamping_store(&self, inst: &Instruction) -> bool {
        inst.is(Op::Store) && self.is_output(inst.operand(0)) && self.is_clamp(inst.operand(1))
    }

    fn is_output(&self, pointer: u32) -> bool {
        match self.output.member {
            Some(member) => self.points_to_member(pointer, self.output.variable, member),
            None => pointer == self.output.variable,
        }
    }

    fn is_clamp(&self, value: u32) -> bool {
        let Some(&[_depth, min, max]) = self.arguments(NClamp, value) else { return false };
        self.is_of_bounds(FMin, min) && self.is_of_bounds(FMax, max)
    }

    /// Whether `value` is `op` applied to the two bounds.
    fn is_of_bounds(&self, op: GlslStd450Op, value: u32) -> bool {
        let Some(&[first, second]) = self.arguments(op, value) else { return false };
        let [first_member, second_member] = self.bounds.members;
        self.is_load_of_bound(first, first_member) && self.is_load_of_bound(second, second_member)
    }

    fn is_load_of_bound(&self, value: u32, member: u32) -> bool {
        let Some(load) = self.source.defined_by(Op::Load, value) else { return false };
        self.points_to_member(load.operand(2), self.bounds.variable, member)
    }

    /// The arguments of the call to `op` whose result is `value`, if it is one.
    fn arguments(&self, op: GlslStd450Op, value: u32) -> Option<&[u32]> {
        let call = self.source.defined_by(Op::ExtInst, value)?;
        let [_ty, _result, set, number, arguments @ ..] = call.operands() else { return None };
        if *set == self.glsl && *number == op as u32 { Some(arguments) } else { None }
    }

    fn points_to_member(&self, pointer: u32, variable: u32, member: u32) -> bool {
        let Some(chain) = self.source.defined_by(Op::AccessChain, pointer) else { return false };
        let &[_ty, _result, base, index] = chain.operands() else { return false };
        let Some(index) = self.source.defined_by(Op::Constant, index) else { return false };
        base == variable && index.operand(2) == member
    }
}
