//! Writes `PointSize` in a stage that does not.

use ashpipe_reflect::binary::Instruction;
use ashpipe_reflect::{BuiltIn, Capability, EntryPoint, Stage};
use rspirv::spirv::{self, ExecutionModel, Op, StorageClass};

use super::mesh_sizes::{fill_function, max_vertices};
use super::output::{FloatOutput, exits};
use crate::edit::{Decode, Editor, Footprint, Interface, Section, Source};
use crate::{Change, Reason};

pub(super) fn is_needed(entry: EntryPoint) -> bool {
    matches!(entry.stage(), Stage::Vertex | Stage::TessEval | Stage::Geometry | Stage::Mesh)
        && !entry.writes(BuiltIn::POINT_SIZE)
}

pub(super) fn footprint(source: &Source, entry: EntryPoint) -> Footprint {
    let functions = sites(source, entry).into_iter().map(|site| site.function).collect();
    Footprint { functions, ..Footprint::default() }
}

/// An instruction that settles a stage's vertices.
struct Site<'s> {
    function: u32,
    inst: &'s Instruction<'s>,
}

fn sites<'s>(source: &'s Source, entry: EntryPoint) -> Vec<Site<'s>> {
    let ops: &[Op] = if entry.stage() == Stage::Geometry {
        // Emitting a vertex leaves every output undefined, so each needs its own write.
        &[Op::EmitVertex, Op::EmitStreamVertex]
    } else if Interface::of(source, entry).has_model(ExecutionModel::MeshEXT) {
        &[Op::SetMeshOutputsEXT]
    } else {
        let function = entry.function_id();
        return exits(source, entry).map(|inst| Site { function, inst }).collect();
    };
    let mut sites = Vec::new();
    for function in source.call_tree([entry.function_id()]) {
        for inst in source.function(function) {
            if ops.iter().any(|&op| inst.is(op)) {
                sites.push(Site { function, inst });
            }
        }
    }
    sites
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
        write_mesh_sizes(editor, entry, &mut interface, output, &sites)?;
    } else {
        write_size(editor, output, &sites);
    }
    interface.save(editor);
    editor.report(Change::PointSizeWritten { declared: existing.is_none() });
    require_capability(editor, entry);
    Ok(())
}

fn write_size(editor: &mut Editor, output: FloatOutput, sites: &[Site]) {
    let size = match initial_size(editor.source, output) {
        Some(size) => size,
        None => editor.float(1.0),
    };
    for site in sites {
        let pointer = output.pointer(editor, site.inst);
        editor.before(site.inst).effect(Op::Store, &[pointer, size]);
    }
}

fn write_mesh_sizes(
    editor: &mut Editor,
    entry: EntryPoint,
    interface: &mut Interface,
    output: FloatOutput,
    sites: &[Site],
) -> Result<(), Reason> {
    let fill = fill_function(editor, entry, interface, output)?;
    let void = editor.void_type();
    if interface.has_model(ExecutionModel::MeshEXT) {
        // Outputs may be written only after `OpSetMeshOutputsEXT`, and only up to its count.
        for site in sites {
            let count = site.inst.operand(0);
            let call = editor.new_id();
            editor.after(site.inst).value(Op::FunctionCall, void, call, &[fill, count]);
        }
    } else {
        // An NV mesh shader states no count of vertices, so all that it may have are written.
        let count = max_vertices(editor, entry)?;
        for site in sites {
            let call = editor.new_id();
            editor.before(site.inst).value(Op::FunctionCall, void, call, &[fill, count]);
        }
    }
    Ok(())
}

/// Adds the output as its own variable, since inputs and other stages may share `gl_PerVertex`.
fn declare(
    editor: &mut Editor,
    entry: EntryPoint,
    interface: &mut Interface,
) -> Result<FloatOutput, Reason> {
    let mut ty = editor.float_type();
    if entry.stage() == Stage::Mesh {
        // A mesh shader's outputs are arrays, with an element for each vertex.
        let length = max_vertices(editor, entry)?;
        let array = editor.new_id();
        editor.append(Section::Globals).array_type(array, ty, length);
        ty = array;
    }
    let variable = editor.built_in(StorageClass::Output, ty, spirv::BuiltIn::PointSize);
    interface.variables.push(variable);
    Ok(FloatOutput { variable, member: None })
}

/// The size that the output is initialized with. A null initializer chooses none.
fn initial_size(source: &Source, output: FloatOutput) -> Option<u32> {
    let variable = source.definition(output.variable)?;
    let mut initializer = source.definition(variable.operand(3))?;
    if let Some(member) = output.member {
        if !matches!(initializer.op()?, Op::ConstantComposite | Op::SpecConstantComposite) {
            return None;
        }
        // The parts follow the composite's type and id.
        initializer = source.definition(initializer.operand(2 + member as usize))?;
    }
    match initializer.op()? {
        Op::Constant | Op::SpecConstant => initializer.result(),
        _ => None,
    }
}

fn require_capability(editor: &mut Editor, entry: EntryPoint) {
    let needed = match entry.stage() {
        Stage::TessEval => spirv::Capability::TessellationPointSize,
        Stage::Geometry => spirv::Capability::GeometryPointSize,
        // The other stages may write it without a capability of their own.
        _ => return,
    };
    let capability = Capability::from_raw(needed as u32);
    if !entry.module().capabilities().contains(&capability) {
        editor.append(Section::Capabilities).emit(Op::Capability, None, None, [needed.into()]);
        editor.report(Change::CapabilityAdded(capability));
    }
}
