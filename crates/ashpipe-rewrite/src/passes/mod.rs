//! The passes that work on one entry point, and running them in turn.

mod copied_names;
mod extend_block;
mod flat;
mod frag_depth;
mod mesh_sizes;
mod output;
mod point_size;
mod prune;
mod push_constants;
mod sample_mask;
mod source_language;

use std::fmt;

use ashpipe_reflect::binary;
use ashpipe_reflect::{EntryPoint, Module};

use crate::edit::{Editor, Footprint, Source, unshare};
use crate::{Reason, RewriteError, Rewritten};

pub use push_constants::depth_bounds_offset;

/// A rewrite of one entry point. It changes nothing in a stage that it is not meant for.
///
/// Displays as what it does, such as `write PointSize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// Writes 1.0 to `PointSize` for every vertex of a vertex, tessellation evaluation, geometry or
    /// mesh shader that never writes it, adding the output and its capability as needed. An output
    /// variable with an initializer is given that value instead.
    ///
    /// Whether the pipeline draws points, and whether the device allows the write, is for the caller
    /// to decide.
    PointSize,
    /// Clamps the `FragDepth` that a fragment shader ends with between two `f32` push constants.
    /// They are added to the shader's own block, or to a new one if it uses none.
    ClampFragDepth {
        /// Where the first bound is. The second follows at `offset + 4`. Like a viewport's depths,
        /// they may come in either order. [`depth_bounds_offset`] gives an offset that is free.
        offset: u32,
    },
    /// Decorates integer and 64-bit fragment inputs `Flat`, built-ins included. In a struct only
    /// the members that need it are decorated.
    Flat,
    /// Turns a scalar `SampleMask`, input or output, into an array of one element. An entry point
    /// that shares the variable gets the array too.
    SampleMask,
    /// Drops the resources and push-constant blocks that the entry point lists but never uses,
    /// which Vulkan would otherwise want in the pipeline layout.
    PruneInterface,
    /// Replaces a source language that was registered in 2023 or later, such as Slang or WGSL, by
    /// `Unknown`. It means nothing to a driver, but a validation layer that is older than the
    /// language refuses the module.
    SourceLanguage,
    /// Drops the names of the structs that an `OpCopyLogical` copies, and of their members. Older
    /// Mesa drivers fail on a copy between structs whose names differ, which Slang writes.
    CopiedNames,
}

impl Pass {
    /// Whether the pass may change this entry point. If not, [`rewrite`] can be skipped.
    pub fn is_needed(self, entry: EntryPoint) -> bool {
        match self {
            Self::PointSize => point_size::is_needed(entry),
            Self::ClampFragDepth { .. } => frag_depth::is_needed(entry),
            Self::Flat => flat::is_needed(entry),
            Self::SampleMask => sample_mask::scalar_masks(entry).next().is_some(),
            Self::PruneInterface => entry.listed_unused().next().is_some(),
            Self::SourceLanguage => source_language::is_needed(entry),
            Self::CopiedNames => entry.module().has_logical_copies(),
        }
    }

    fn footprint(self, source: &Source, entry: EntryPoint) -> Footprint {
        match self {
            Self::PointSize => point_size::footprint(source, entry),
            Self::ClampFragDepth { .. } => frag_depth::footprint(entry),
            Self::Flat => flat::footprint(entry),
            Self::SampleMask | Self::PruneInterface | Self::SourceLanguage | Self::CopiedNames => {
                Footprint::default()
            }
        }
    }

    /// Makes the pass's own changes, without regard for other entry points.
    fn edit(
        self,
        source: &Source,
        entry: EntryPoint,
    ) -> Result<Option<Rewritten<'static>>, Reason> {
        let mut editor = Editor::new(source);
        match self {
            Self::PointSize => point_size::apply(&mut editor, entry)?,
            Self::ClampFragDepth { offset } => frag_depth::apply(&mut editor, entry, offset)?,
            Self::Flat => flat::apply(&mut editor, entry)?,
            Self::SampleMask => sample_mask::apply(&mut editor, entry)?,
            Self::PruneInterface => prune::apply(&mut editor, entry),
            Self::SourceLanguage => source_language::apply(&mut editor),
            Self::CopiedNames => copied_names::apply(&mut editor, entry),
        }
        editor.finish()
    }

    /// Runs the pass on `words`, which `entry` was reflected from. `None` if nothing changes.
    fn run(
        self,
        words: &[u32],
        entry: EntryPoint,
    ) -> Result<Option<Rewritten<'static>>, RewriteError> {
        let declined = |reason: Reason| reason.declined(format!("{self} in the {entry}"));
        let source = Source::new(words)?;
        let mut editor = Editor::new(&source);
        unshare(&mut editor, entry, self.footprint(&source, entry)).map_err(declined)?;
        let Some(unshared) = editor.finish().map_err(declined)? else {
            return self.edit(&source, entry).map_err(declined);
        };

        // The copies have new ids, so the pass needs a new description to work from.
        let module = Module::from_words(unshared.words())?;
        let source = Source::new(unshared.words())?;
        let entry = find(&module, entry.index())?;
        match self.edit(&source, entry).map_err(declined)? {
            Some(edited) => Ok(Some(unshared.followed_by(edited))),
            // If the pass changes nothing, the copies are of no use.
            None => Ok(None),
        }
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::PointSize => "write PointSize",
            Self::ClampFragDepth { .. } => "clamp FragDepth",
            Self::Flat => "add Flat",
            Self::SampleMask => "make SampleMask an array",
            Self::PruneInterface => "unlist unused resources",
            Self::SourceLanguage => "hide the source language",
            Self::CopiedNames => "unname copied structs",
        })
    }
}

/// Applies `passes` in order to the entry point with this [`index`](EntryPoint::index).
///
/// Specialization constants keep working, and entry points keep their order. The module's other
/// entry points do what they did before: a function or variable that they share with this one is
/// copied before it is changed.
pub fn rewrite<'a>(
    words: &'a [u32],
    entry_point: usize,
    passes: &[Pass],
) -> Result<Rewritten<'a>, RewriteError> {
    let native = binary::words(bytemuck::cast_slice(words))?;
    let mut module = Module::from_words(&native)?;
    let mut outcome = Rewritten::unchanged(words);
    // A bad index is an error even if there are no passes.
    find(&module, entry_point)?;
    for pass in passes {
        let entry = find(&module, entry_point)?;
        // Until something changes, `outcome` holds the input, which may be in the other byte order.
        let current = if outcome.changes.is_empty() { &native } else { outcome.words() };
        if pass.is_needed(entry)
            && let Some(next) = pass.run(current, entry)?
        {
            module = Module::from_words(next.words())?;
            outcome = outcome.followed_by(next);
        }
    }
    Ok(outcome)
}

fn find(module: &Module, index: usize) -> Result<EntryPoint<'_>, RewriteError> {
    let count = module.entry_points().len();
    module.entry_point(index).ok_or(RewriteError::NoEntryPoint { index, count })
}
