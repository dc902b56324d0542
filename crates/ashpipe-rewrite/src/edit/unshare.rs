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

    let results =
        functions.iter().flat_map(|&id| copied_body(source, id)).filter_map(Decode::result);
    let copies: Copies =
        variables.iter().copied().chain(results).map(|id| (id, editor.id())).collect();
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
    for id in interface.variables.iter_mut().chain([&mut interface.function]) {
        *id = *copies.get(id).unwrap_or(id);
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

    let listed = others.iter().flat_map(|other| &other.variables).copied();
    let mut variables: BTreeSet<_> = listed.filter(|id| footprint.variables.contains(id)).collect();
    for &function in &their_functions {
        variables.extend(used(source, function, &footprint.variables));
    }

    let mut callers = HashMap::<u32, Vec<u32>>::new();
    for &caller in call_tree {
        source.callees(caller).for_each(|callee| callers.entry(callee).or_default().push(caller));
    }
    let users = call_tree.iter().filter(|&&id| used(source, id, &variables).next().is_some());
    let changed = reachable(users.chain(&footprint.functions).copied(), |function| {
        callers.get(&function).into_iter().flatten().copied()
    });
    Footprint { functions: &changed & &their_functions, variables }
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

fn renames(source: &Source, inst: &Instruction, copies: &Copies) -> Vec<(usize, u32)> {
    let positions = source.mentions(inst, |id| copies.contains_key(&id));
    positions.into_iter().map(|at| (at, copies[&inst.operand(at)])).collect()
}

fn copy_function(editor: &mut Editor, function: u32, copies: &Copies) -> Result<(), Reason> {
    let source = editor.source;
    for inst in copied_body(source, function) {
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
        match (renames.first(), inst.op()) {
            (None, _) => {}
            (Some(&(at, _)), None) => return Err(source.cannot_redirect(inst.operand(at), inst)),
            (Some(_), Some(_)) => _ = editor.replace(inst).patch(inst, renames),
        }
    }
    Ok(())
}
