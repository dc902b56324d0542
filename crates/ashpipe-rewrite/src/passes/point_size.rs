//! Writes `PointSize` in a stage that does not.

use ashpipe_reflect::binary::Instruction;
use ashpipe_reflect::{BuiltIn, Capability, EntryPoint, Stage};
use rspirv::dr::Operand;
use rspirv::spirv::{self, ExecutionModel, LoopControl, Op, StorageClass};

use super::output::{FloatOutput, exits};
use crate::edit::{Decode, Editor, Footprint, Interface, Section, Source};
use crate::{Change, Reason};

pub(super) fn is_needed(entry: EntryPoint) -> bool {
    matches!(entry.stage(), Stage::Vertex | Stage::TessEval | Stage::Geometry | Stage::Mesh)
        && !entry.writes(BuiltIn::POINT_SIZE)
}

pub(super) fn footprint(source: &Source, entry: EntryPoint) -> Footprint {
    let functions = sites(source, entry).into_iter().map(|(function, _)| function).collect();
    Footprint { functions, ..Footprint::default() }
}

/// The instructions that settle a stage's vertices, each with the function that it is in.
fn sites<'s>(source: &'s Source, entry: EntryPoint) -> Vec<(u32, &'s Instruction<'s>)> {
    let ops: &[Op] = match entry.stage() {
        // Emitting a vertex leaves every output undefined, so each needs its own write.
        Stage::Geometry => &[Op::EmitVertex, Op::EmitStreamVertex],
        _ if Interface::of(source, entry).has_model(ExecutionModel::MeshEXT) => {
            &[Op::SetMeshOutputsEXT]
        }
        _ => return exits(source, entry).map(|exit| (entry.function_id(), exit)).collect(),
    };
    let functions = source.call_tree([entry.function_id()]).into_iter();
    functions
        .flat_map(|function| source.function(function).iter().map(move |inst| (function, inst)))
        .filter(|(_, inst)| ops.iter().any(|&op| inst.is(op)))
        .collect()
}

pub(super) fn apply(editor: &mut Editor, entry: EntryPoint) -> Result<(), Reason> {
    let source = editor.source;
    let sites = sites(source, entry);
    if sites.is_empty() {
        return Ok(());
    }
    let mut interface = Interface::of(source, entry);
    let existing = FloatOutput::find(source, entry, BuiltIn::POINT_SIZE)?;
    let output = match existing {
        Some(output) => output,
        None => declare(editor, entry, &mut interface)?,
    };

    if entry.stage() == Stage::Mesh {
        let fill = fill_function(editor, entry, &mut interface, output)?;
        let void = editor.void_type();
        if interface.has_model(ExecutionModel::MeshEXT) {
            for (_, site) in sites {
                let call = editor.id();
                editor.after(site).value(Op::FunctionCall, void, call, &[fill, site.operand(0)]);
            }
        } else {
            let count = max_vertices(editor, entry)?;
            for (_, site) in sites {
                let call = editor.id();
                editor.before(site).value(Op::FunctionCall, void, call, &[fill, count]);
            }
        }
    } else {
        let size = initial_size(source, output).unwrap_or_else(|| editor.float(1.0));
        for (_, site) in sites {
            let pointer = output.pointer(editor, site);
            editor.before(site).effect(Op::Store, &[pointer, size]);
        }
    }
    interface.save(editor);
    editor.report(Change::PointSizeWritten { declared: existing.is_none() });
    require_capability(editor, entry);
    Ok(())
}

/// A variable of its own leaves `gl_PerVertex`, which inputs and other stages may share, as it is.
fn declare(
    editor: &mut Editor,
    entry: EntryPoint,
    interface: &mut Interface,
) -> Result<FloatOutput, Reason> {
    let mut ty = editor.float_type();
    if entry.stage() == Stage::Mesh {
        let (length, array) = (max_vertices(editor, entry)?, editor.id());
        editor.append(Section::Globals).array_type(array, ty, length);
        ty = array;
    }
    let variable = editor.built_in(StorageClass::Output, ty, spirv::BuiltIn::PointSize);
    interface.variables.push(variable);
    Ok(FloatOutput { variable, member: None })
}

/// The size that the output is initialized with. A null initializer chooses none.
fn initial_size(source: &Source, output: FloatOutput) -> Option<u32> {
    let mut initializer = source.definition(source.definition(output.variable)?.operand(3))?;
    if let Some(member) = output.member {
        let is_block =
            matches!(initializer.op()?, Op::ConstantComposite | Op::SpecConstantComposite);
        let part = is_block.then(|| initializer.operand(2 + member as usize))?;
        initializer = source.definition(part)?;
    }
    let is_scalar = initializer.is(Op::Constant) || initializer.is(Op::SpecConstant);
    initializer.result().filter(|_| is_scalar)
}

/// A constant that holds the most vertices a mesh shader outputs.
fn max_vertices(editor: &mut Editor, entry: EntryPoint) -> Result<u32, Reason> {
    match entry.modes().output_vertices {
        Some(count @ 1..) => Ok(editor.uint(count)),
        _ => Err(editor.source.unexpected(entry.function_id(), "declared with OutputVertices")),
    }
}

/// Adds a function that sets the size of as many mesh vertices as its argument says. Only the first
/// invocation writes, since its count is the one that holds, and so that no two writes race.
fn fill_function(
    editor: &mut Editor,
    entry: EntryPoint,
    interface: &mut Interface,
    output: FloatOutput,
) -> Result<u32, Reason> {
    let (void, bool, uint) = (editor.void_type(), editor.bool_type(), editor.uint_type());
    let (signature, float) = (editor.function_type([void, uint]), editor.float_type());
    let float_pointer = editor.pointer_type(StorageClass::Output, float);
    let (zero, one, size) = (editor.uint(0), editor.uint(1), editor.float(1.0));
    let (index_variable, index_type) = invocation_index(editor, entry, interface)?;

    let [function, count, index, is_first, end, vertex, is_inside, pointer, next] = editor.ids();
    let [start, header, body, done] = editor.ids();
    let mut path = vec![output.variable, vertex];
    path.extend(output.member.map(|member| editor.uint(member)));
    let merge = [Operand::IdRef(done), Operand::IdRef(body), LoopControl::NONE.into()];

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

fn require_capability(editor: &mut Editor, entry: EntryPoint) {
    let needed = match entry.stage() {
        Stage::TessEval => spirv::Capability::TessellationPointSize,
        Stage::Geometry => spirv::Capability::GeometryPointSize,
        _ => return,
    };
    let capability = Capability::from_raw(needed as u32);
    if !entry.module().capabilities().contains(&capability) {
        editor.append(Section::Capabilities).emit(Op::Capability, None, None, [needed.into()]);
        editor.report(Change::CapabilityAdded(capability));
    }
}
