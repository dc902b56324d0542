//! The function that writes `PointSize` for the vertices of a mesh shader.

use ashpipe_reflect::EntryPoint;
use rspirv::dr::Operand;
use rspirv::spirv::{self, LoopControl, Op, StorageClass};

use super::output::FloatOutput;
use crate::Reason;
use crate::edit::{Editor, Interface, Section};

/// A constant that holds the most vertices a mesh shader outputs.
pub(super) fn max_vertices(editor: &mut Editor, entry: EntryPoint) -> Result<u32, Reason> {
    match entry.modes().output_vertices {
        Some(count @ 1..) => Ok(editor.uint(count)),
        _ => Err(editor.source.unexpected(entry.function_id(), "declared with OutputVertices")),
    }
}

/// Adds a function that sets the size of as many mesh vertices as its argument says. Only the first
/// invocation writes, since its count is the one that holds, and so that no two writes race.
pub(super) fn fill_function(
    editor: &mut Editor,
    entry: EntryPoint,
    interface: &mut Interface,
    output: FloatOutput,
) -> Result<u32, Reason> {
    let void = editor.void_type();
    let bool = editor.bool_type();
    let uint = editor.uint_type();
    let signature = editor.function_type([void, uint]);
    let float = editor.float_type();
    let float_pointer = editor.pointer_type(StorageClass::Output, float);
    let zero = editor.uint(0);
    let one = editor.uint(1);
    let size = editor.float(1.0);
    let (index_variable, index_type) = invocation_index(editor, entry, interface)?;

    let [function, count, index, is_first, end, vertex, is_inside, pointer, next] =
        editor.new_ids();
    let [start, header, body, done] = editor.new_ids();
    let mut path = vec![output.variable, vertex];
    if let Some(member) = output.member {
        path.push(editor.uint(member));
    }
    let merge = [Operand::IdRef(done), Operand::IdRef(body), LoopControl::NONE.into()];

    // In GLSL, the function would be:
    //     uint end = gl_LocalInvocationIndex == 0 ? count : 0;
    //     for (uint vertex = 0; vertex < end; vertex++) sizes[vertex] = 1.0;
    editor.append(Section::Names).name(function, None, "write_point_sizes");
    let code = editor.append(Section::Functions);
    code.function(void, function, signature).value(Op::FunctionParameter, uint, count, &[]);
    code.label(start)
        .value(Op::Load, index_type, index, &[index_variable])
        .value(Op::IEqual, bool, is_first, &[index, zero])
        .value(Op::Select, uint, end, &[is_first, count, zero])
        .effect(Op::Branch, &[header]);
    code.label(header)
        .value(Op::Phi, uint, vertex, &[zero, start, next, body])
        .value(Op::ULessThan, bool, is_inside, &[vertex, end])
        .emit(Op::LoopMerge, None, None, merge)
        .effect(Op::BranchConditional, &[is_inside, body, done]);
    code.label(body)
        .value(Op::AccessChain, float_pointer, pointer, &path)
        .effect(Op::Store, &[pointer, size])
        .value(Op::IAdd, uint, next, &[vertex, one])
        .effect(Op::Branch, &[header]);
    code.label(done).effect(Op::Return, &[]).effect(Op::FunctionEnd, &[]);
    Ok(function)
}

/// The `LocalInvocationIndex` variable and its type.
fn invocation_index(
    editor: &mut Editor,
    entry: EntryPoint,
    interface: &mut Interface,
) -> Result<(u32, u32), Reason> {
    const INDEX: spirv::BuiltIn = spirv::BuiltIn::LocalInvocationIndex;
    // An entry point may declare each built-in input only once, so an existing one must be used.
    match entry.built_ins().find(|found| found.built_in().as_raw() == INDEX as u32) {
        Some(found) if found.member().is_some() => {
            Err(editor.source.unexpected(found.id(), "a plain LocalInvocationIndex variable"))
        }
        Some(found) => Ok((found.id(), found.ty().id())),
        None => {
            let uint = editor.uint_type();
            let variable = editor.built_in(StorageClass::Input, uint, INDEX);
            interface.variables.push(variable);
            Ok((variable, uint))
        }
    }
}
