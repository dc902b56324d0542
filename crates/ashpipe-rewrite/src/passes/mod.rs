//! The passes that work on one entry point, and running them in turn.

mod copied_names;
mod extend_block;
mod flat;
mod frag_depth;
mod invocations;
mod mesh_sizes;
mod output;
mod point_size;
mod prune;
mod push_constants;
mod remarks;
mod sample_mask;
mod source_language;
mod tessellation;
mod texels;
mod workgroup_size;

use std::fmt;

use ashpipe_reflect::binary;
use ashpipe_reflect::{EntryPoint, Module};

use crate::edit::{Editor, Footprint, Source, unshare};
use crate::{Reason, RewriteError, Rewritten};

pub use push_constants::depth_bounds_offset;
pub use tessellation::TessellationModes;
pub(crate) use workgroup_size::is_size_built_in;

/// A change that [`rewrite`] can make to one entry point. It does nothing in a stage that it is not
/// meant for.
///
/// It displays as what it does, such as `write PointSize`.
///
/// # Examples
///
/// ```
/// use ashpipe_rewrite::{Pass, rewrite};
/// # use {ashpipe_reflect::EntryPoint, ashpipe_rewrite::RewriteError};
/// # fn f(words: &[u32], entry: EntryPoint) -> Result<(), RewriteError> {
///
/// if Pass::PointSize.is_needed(entry) {
///     let for_points = rewrite(words, entry.index(), &[Pass::PointSize])?;
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// Writes 1.0 to `PointSize` for every vertex of a vertex, tessellation evaluation, geometry or
    /// mesh shader that never writes it, adding the output and its capability as needed. An output
    /// variable with an initializer is given that value instead.
    ///
    /// Whether the pipeline draws points, and whether the device allows the write, is for the
    /// caller to decide.
    PointSize,
    /// Clamps the `FragDepth` that a fragment shader ends with between two `f32` push constants.
    /// They are added to the shader's own block, or to a new one if it uses none.
    ClampFragDepth {
        /// The byte offset of the first bound. The second follows at `offset + 4`. Like a
        /// viewport's depths, they may come in either order. [`depth_bounds_offset`] gives an
        /// offset that is free.
        offset: u32,
    },
    /// Decorates integer and 64-bit fragment inputs `Flat`, built-ins included. In a struct only
    /// the members that need it are decorated.
    Flat,
    /// Turns a scalar `SampleMask`, input or output, into an array of one element. An entry point
    /// that shares the variable gets the array too.
    SampleMask,
    /// Removes from `OpEntryPoint` the resources and push-constant blocks that the entry point
    /// never uses, which Vulkan would otherwise require in the pipeline layout.
    PruneInterface,
    /// Replaces a source language that was registered in 2023 or later, such as Slang or WGSL, by
    /// `Unknown`. It means nothing to a driver, but a validation layer that is older than the
    /// language refuses the module.
    SourceLanguage,
    /// Drops the names of the structs that an `OpCopyLogical` copies, and of their members. Older
    /// Mesa drivers fail on a copy between structs whose names differ, which Slang writes.
    CopiedNames,
    /// Adds the execution mode `Invocations 1` to a geometry shader that does not state how many
    /// times it runs.
    Invocations,
    /// Pads with zeros each texel that is written to an image whose format has more components, as
    /// HLSL allows and Vulkan does not. It changes the module's other entry points too.
    PadTexels,
    /// Drops `SPV_KHR_non_semantic_info` and all its instructions: debug information, and `printf`.
    DropNonSemantic,
    /// Drops `SPV_KHR_relaxed_extended_instruction`, and the debug information that needs it to
    /// describe a type that points to itself.
    DropForwardReferences,
    /// Drops HLSL's semantics, user types and counter links, and Google's extensions for them.
    DropReflection,
    /// Sets the workgroup size of a compute, task or mesh shader, whatever specialization constants
    /// are set.
    ///
    /// The `WorkgroupSize` built-in changes too, and with it any other entry point of the module
    /// that has workgroups. What a compiler has computed from the old size stays as it is: glslang
    /// does that with `gl_WorkGroupSize` unless the size has constant ids.
    WorkgroupSize([u32; 3]),
    /// Adds the execution modes that a tessellation shader lacks: the patch size to a control
    /// shader, and the rest of these modes to an evaluation shader. A shader object cannot leave
    /// them to the other stage.
    Tessellation(TessellationModes),
}

impl Pass {
    /// Returns the SPIR-V extensions that the pass removes from a module.
    pub fn dropped_extensions(self) -> &'static [&'static str] {
        match self {
            Self::DropNonSemantic => remarks::NON_SEMANTIC_EXTENSIONS,
            Self::DropForwardReferences => remarks::FORWARD_REFERENCE_EXTENSIONS,
            Self::DropReflection => remarks::REFLECTION_EXTENSIONS,
            _ => &[],
        }
    }

    /// Returns whether the pass gives the same module whichever entry point it is run for, so that
    /// one run serves them all.
    pub fn is_for_whole_module(self) -> bool {
        matches!(
            self,
            Self::SourceLanguage
                | Self::PadTexels
                | Self::DropNonSemantic
                | Self::DropForwardReferences
                | Self::DropReflection
        )
    }

    /// Returns whether the pass may change this entry point. If not, [`rewrite`] can be skipped.
    pub fn is_needed(self, entry: EntryPoint) -> bool {
        match self {
            Self::PointSize => point_size::is_needed(entry),
            Self::ClampFragDepth { .. } => frag_depth::is_needed(entry),
            Self::Flat => flat::is_needed(entry),
            Self::SampleMask => sample_mask::scalar_masks(entry).next().is_some(),
            Self::PruneInterface => entry.listed_unused().next().is_some(),
            Self::SourceLanguage => source_language::is_needed(entry),
            Self::CopiedNames => entry.module().has_logical_copies(),
            Self::Invocations => invocations::is_needed(entry),
            Self::Tessellation(modes) => tessellation::is_needed(entry, modes),
            Self::PadTexels => texels::is_needed(entry),
            Self::DropNonSemantic | Self::DropForwardReferences | Self::DropReflection => {
                remarks::declares_any(entry, self.dropped_extensions())
            }
            Self::WorkgroupSize(size) => workgroup_size::is_needed(entry, size),
        }
    }

    fn footprint(self, source: &Source, entry: EntryPoint) -> Footprint {
        match self {
            Self::PointSize => point_size::footprint(source, entry),
            Self::ClampFragDepth { .. } => frag_depth::footprint(entry),
            Self::Flat => flat::footprint(entry),
            Self::WorkgroupSize(_) => workgroup_size::footprint(entry),
            _ => Footprint::default(),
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
            Self::Invocations => invocations::apply(&mut editor, entry),
            Self::Tessellation(modes) => tessellation::apply(&mut editor, entry, modes),
            Self::PadTexels => texels::apply(&mut editor),
            Self::DropNonSemantic => remarks::drop_non_semantic(&mut editor),
            Self::DropForwardReferences => remarks::drop_forward_references(&mut editor),
            Self::DropReflection => remarks::drop_reflection(&mut editor),
            Self::WorkgroupSize(size) => workgroup_size::apply(&mut editor, entry, size)?,
        }
        editor.finish()
    }

    /// Runs the pass on `words`, which `entry` was reflected from. `None` if nothing changes.
    fn run(
        self,
        words: &[u32],
        entry: EntryPoint,
    ) -> Result<Option<Rewritten<'static>>, RewriteError> {
        let declined = |reason: Reason| {
            if self.is_for_whole_module() {
                reason.declined(format!("{self} in the module"))
            } else {
                reason.declined(format!("{self} in the {entry}"))
            }
        };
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
            Self::Invocations => "state the invocations",
            Self::Tessellation(_) => "state the tessellation modes",
            Self::PadTexels => "pad texels",
            Self::DropNonSemantic => "drop non-semantic instructions",
            Self::DropForwardReferences => "drop forward references",
            Self::DropReflection => "drop reflection decorations",
            Self::WorkgroupSize(_) => "set the workgroup size",
        })
    }
}

/// Applies `passes` in order to the entry point with this [`index`](EntryPoint::index).
///
/// Specialization constants keep working, and entry points keep their order. The module's other
/// entry points do what they did before, unless a [`Pass`] says otherwise: a function or variable
/// that they share with this one is copied before it is changed.
///
/// # Errors
///
/// - [`RewriteError::Parse`] if `words`, or the result of a pass, are not a module that can be
///   reflected.
/// - [`RewriteError::NoEntryPoint`] if `entry_point` is out of range.
/// - [`RewriteError::Declined`] if a pass cannot be applied safely. Its [`Reason`] says why.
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
