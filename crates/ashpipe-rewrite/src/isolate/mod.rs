//! Cuts a module down to some of its entry points.

mod declarations;
mod evidence;
mod live;

use std::collections::HashSet;

use ashpipe_reflect::{Module, binary};
use rspirv::spirv::Op;

use self::evidence::Evidence;
use self::live::Live;
use crate::edit::{Decode, Editor, Source};
use crate::{Change, Reason, RewriteError, Rewritten};

/// Removes every entry point of a module except those with these
/// [indices](ashpipe_reflect::EntryPoint::index), which keep their order in the module.
///
/// Vulkan validates a module as a whole, so an entry point that is not even used can make it
/// invalid on a device.
///
/// Everything that the kept entry points do not need is removed too: code, variables, types,
/// constants, and the capabilities and extensions for those. So is debug information, which
/// describes it all; names and lines stay.
///
/// # Errors
///
/// - [`RewriteError::Parse`] if `words` are not a module that can be reflected.
/// - [`RewriteError::NoEntryPoint`] if an index is out of range.
/// - [`RewriteError::Declined`] with [`Reason::NoneLeft`] if `entry_points` is empty.
///
/// # Examples
///
/// ```
/// # fn f(words: &[u32]) -> Result<(), ashpipe_rewrite::RewriteError> {
/// let first_only = ashpipe_rewrite::isolate(words, &[0])?;
/// assert_eq!(ashpipe_reflect::Module::from_words(first_only.words())?.entry_points().len(), 1);
/// # Ok(()) }
/// ```
pub fn isolate<'a>(
    words: &'a [u32],
    entry_points: &[usize],
) -> Result<Rewritten<'a>, RewriteError> {
    let native = binary::words(bytemuck::cast_slice(words))?;
    let module = Module::from_words(&native)?;
    let count = module.entry_points().len();
    let mut offsets = HashSet::new();
    let mut has_workgroups = false;
    for &index in entry_points {
        let entry = module.entry_point(index).ok_or(RewriteError::NoEntryPoint { index, count })?;
        offsets.insert(entry.word_offset());
        has_workgroups |= entry.stage().has_workgroups();
    }
    let declined = |reason: Reason| reason.declined("drop entry points");
    if offsets.is_empty() {
        return Err(declined(Reason::NoneLeft));
    }

    let source = Source::new(&native)?;
    let live = Live::find(&source, &offsets, has_workgroups);
    let mut editor = Editor::new(&source);
    let mut kept = Evidence::default();
    let mut dropped = Evidence::default();
    let mut instructions = 0;
    for (inst, is_live) in live.instructions() {
        if inst.is(Op::Capability) || inst.is(Op::Extension) {
            continue;
        }
        if is_live {
            kept.add(inst);
        } else {
            dropped.add(inst);
            editor.remove(inst);
            instructions += 1;
        }
    }
    if offsets.len() < count {
        editor.report(Change::EntryPointsDropped { count: count - offsets.len() });
    } else if instructions > 0 {
        editor.report(Change::UnusedDropped { instructions });
    }
    declarations::drop_unneeded(&mut editor, kept, dropped);
    let isolated = editor.finish().map_err(declined)?;
    Ok(isolated.unwrap_or(Rewritten::unchanged(words)))
}
