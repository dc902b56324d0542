//! The view of a built-in variable.

use crate::tables::{Flags, Notes, Number, Part, VariableRow};
use crate::{Access, BuiltIn, EntryPoint, Qualifiers, StorageClass, Type};

/// A built-in that an entry point declares, as a variable or as a member of a block. Get them from
/// [`EntryPoint::built_ins`].
#[derive(Clone, Copy, Debug)]
pub struct BuiltInVariable<'m> {
    built_in: BuiltIn,
    pub(crate) variable: &'m VariableRow,
    member: Option<u32>,
    ty: Type<'m>,
    qualifiers: Qualifiers,
    access: Access,
}

impl<'m> BuiltInVariable<'m> {
    /// Returns the value of the `BuiltIn` decoration.
    pub fn built_in(&self) -> BuiltIn {
        self.built_in
    }

    /// Returns the SPIR-V id of the variable.
    pub fn id(&self) -> u32 {
        self.variable.id
    }

    /// Returns the built-in's position in the variable's block, or `None` if it is the whole
    /// variable.
    pub fn member(&self) -> Option<u32> {
        self.member
    }

    /// Returns the variable's storage class, which is usually `Input` or `Output`.
    pub fn storage_class(&self) -> StorageClass {
        self.variable.class
    }

    /// Returns the type of the variable or member.
    pub fn ty(&self) -> Type<'m> {
        self.ty
    }

    /// Returns the qualifiers of the variable, together with those of the member.
    pub fn qualifiers(&self) -> Qualifiers {
        self.qualifiers
    }

    /// Returns whether the entry point's code reads or writes the built-in. Declaring it does
    /// neither.
    pub fn access(&self) -> Access {
        self.access
    }
}

/// The built-ins in the variable at `index`: the variable itself, or the members of its block.
pub(crate) fn in_variable(
    entry: EntryPoint<'_>,
    index: u32,
) -> impl Iterator<Item = BuiltInVariable<'_>> {
    let variable = entry.module.tables.variable(index);
    let ty = Type { module: entry.module, index: variable.ty };
    let own = describe(entry, index, None, &variable.notes, ty);

    // A block such as `gl_PerVertex` may be in an array, with an element for each vertex.
    let block = ty.innermost();
    let is_built_in_block = block.row().flags.contains(Flags::BUILT_IN_BLOCK);
    let count = if is_built_in_block { block.members().len() } else { 0 };
    let members = block.members().take(count).enumerate().filter_map(move |(position, member)| {
        describe(entry, index, Some(position as u32), &member.row.notes, member.ty())
    });
    own.into_iter().chain(members)
}

/// The variable at `index`, or one `member` of it, if its `notes` say that it is a built-in.
fn describe<'m>(
    entry: EntryPoint<'m>,
    index: u32,
    member: Option<u32>,
    notes: &Notes,
    ty: Type<'m>,
) -> Option<BuiltInVariable<'m>> {
    let built_in = BuiltIn::from_raw(notes.get(Number::BUILT_IN)?);
    let mut access = Access::empty();
    for used in entry.uses_of(index) {
        // A use counts for every member, unless it is known to pick another.
        let reaches = match (used.target.part, member) {
            (Part::Literal(picked), Some(own)) => picked == own,
            _ => true,
        };
        if reaches {
            access |= used.access;
        }
    }
    let variable = entry.module.tables.variable(index);
    let qualifiers = variable.notes.qualifiers | notes.qualifiers;
    Some(BuiltInVariable { built_in, variable, member, ty, qualifiers, access })
}
