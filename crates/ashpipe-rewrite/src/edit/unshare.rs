//! Gives an entry point its own copies of what a pass is about to change, so that the pass need
//! not care about the module's other entry points.

use std::collections::{BTreeSet, HashMap};

use ashpipe_reflect::EntryPoint;
use ashpipe_reflect::binary::Instruction;
use rspirv::spirv::Op;

use super::source::reachable;
use super::{Decode, Editor, Interface, Section, Source};
use crate::{Change, Reason};

/// What a pass changes in a way that another entry point would notice.
#[derive(Default)]
pub(crate) struct Footprint {
    pub(crate) functions: BTreeSet<u32>,
    pub(crate) variables: BTreeSet<u32>,
}

/// The id of each copy, by that of its original.
type Copies = HashMap<u32, u32>;

pub(crate) fn unshare(
    editor: &mut Editor,
    entry: EntryPoint,
    footprint: Footprint,
) -> Result<(), Reason> {
    let source = editor.source;
    let call_tree = source.call_tree([entry.function_id()]);
    let Footprint { functions, variables } = shared_part(source, entry, &call_tree, footprint);
    if functions.is_empty() && variables.is_empty() {
        return Ok(());
    }

    // All new ids are chosen first, as code may name an id ahead of its definition.
    let mut copies = Copies::new();
    for &variable in &variables {
        copies.insert(variable, editor.new_id());
    }
    for &function in &functions {
        for inst in copied_body(source, function) {
            if let Some(id) = inst.result() {
                copies.insert(id, editor.new_id());
            }
        }
    }
    editor.copy_annotations(&copies);
    for id in &variables {
        let (declaration, _) = source.variable(*id)?;
        editor.append(Section::Globals).patch(declaration, [(1, copies[id])]);
    }
    for &function in &call_tree {
        if functions.contains(&function) {
            copy_function(editor, function, &copies)?;
        } else {
            redirect(editor, function, &copies)?;
        }
    }

    let mut interface = Interface::of(source, entry);
    let copy_of = |id: u32| copies.get(&id).copied().unwrap_or(id);
    interface.function = copy_of(interface.function);
    for variable in &mut interface.variables {
        *variable = copy_of(*variable);
    }
    interface.save(editor);
    editor.report(Change::Unshared { functions: functions.len(), variables: variables.len() });
    Ok(())
}

/// What has to be copied: the part of `footprint` that other entry points reach, and the shared
/// functions that lead to it.
fn shared_part(
    source: &Source,
    entry: EntryPoint,
    call_tree: &BTreeSet<u32>,
    footprint: Footprint,
) -> Footprint {
    let others: Vec<_> = source
        .all(Op::EntryPoint)
        .filter(|inst| inst.offset() != entry.word_offset())
        .map(|&inst| Interface::read(inst))
        .collect();
    let their_functions = source.call_tree(others.iter().map(|other| other.function));

    // Before SPIR-V 1.4 an entry point lists only inputs and outputs, so its code is searched too.
    let mut variables = BTreeSet::new();
    for other in &others {
        variables.extend(other.variables.iter().filter(|id| footprint.variables.contains(id)));
    }
    for &function in &their_functions {
        variables.extend(used(source, function, &footprint.variables));
    }

    // A function changes if the pass edits it, or if it names a variable that is copied.
    let mut edited = footprint.functions;
    for &function in call_tree {
        if used(source, function, &variables).next().is_some() {
            edited.insert(function);
        }
    }
    // Its callers change too, as they have to call the copy.
    let callers = callers(source, call_tree);
    let changed =
        reachable(edited, |function| callers.get(&function).into_iter().flatten().copied());
    let functions = changed.intersection(&their_functions).copied().collect();
    Footprint { functions, variables }
}

/// For each function, those in `call_tree` that call it.
fn callers(source: &Source, call_tree: &BTreeSet<u32>) -> HashMap<u32, Vec<u32>> {
    let mut callers = HashMap::<u32, Vec<u32>>::new();
    for &caller in call_tree {
        for callee in source.callees(caller) {
            callers.entry(callee).or_default().push(caller);
        }
    }
    callers
}

/// Each use that `function` makes of one of `variables`.
fn used(source: &Source, function: u32, variables: &BTreeSet<u32>) -> impl Iterator<Item = u32> {
    source.function(function).iter().flat_map(move |inst| {
        source.mentions(inst, |id| variables.contains(&id)).into_iter().map(|at| inst.operand(at))
    })
}

/// Debug information stays with the original, since a source function has only one definition.
fn copied_body<'s>(
    source: &'s Source<'s>,
    function: u32,
) -> impl Iterator<Item = &'s Instruction<'s>> {
    source.function(function).iter().filter(|inst| !source.is_debug_info(inst))
}

/// Each operand of `inst` that names an original: its position, and the id of the copy.
fn renames(source: &Source, inst: &Instruction, copies: &Copies) -> Vec<(usize, u32)> {
    let positions = source.mentions(inst, |id| copies.contains_key(&id));
    positions.into_iter().map(|at| (at, copies[&inst.operand(at)])).collect()
}

fn copy_function(editor: &mut Editor, function: u32, copies: &Copies) -> Result<(), Reason> {
    let source = editor.source;
    for inst in copied_body(source, function) {
        // An unknown instruction may define an id, and its copy would define that id again.
        if inst.op().is_none() {
            let function = source.label(function);
            return Err(Reason::SharedFunction { function, opcode: inst.opcode() });
        }
        editor.append(Section::Functions).patch(inst, renames(source, inst, copies));
    }
    Ok(())
}

/// Points a function that is the entry point's alone at the copies.
fn redirect(editor: &mut Editor, function: u32, copies: &Copies) -> Result<(), Reason> {
    let source = editor.source;
    for inst in source.function(function) {
        let renames = renames(source, inst, copies);
        let Some(&(position, _)) = renames.first() else { continue };
        // In an unknown instruction, the word may be a literal that only looks like the id.
        if inst.op().is_none() {
            return Err(source.cannot_redirect(inst.operand(position), inst));
        }
        editor.replace(inst).patch(inst, renames);
    }
    Ok(())
}
