//! Views of what passes between stages.

use std::fmt;

use crate::tables::{MemberRow, Notes, Number, Shape, VariableRow};
use crate::text::label;
use crate::{Access, BuiltIn, Module, ScalarType, Stage, StorageClass, Type, TypeKind, extents};

bitflags::bitflags! {
    /// The decorations that qualify an input or output.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u16 {
        /// Not interpolated.
        const FLAT = 1;
        /// Interpolated linearly on the screen.
        const NO_PERSPECTIVE = 1 << 1;
        /// Interpolated inside the covered area.
        const CENTROID = 1 << 2;
        /// Interpolated for each sample.
        const SAMPLE = 1 << 3;
        /// One value for a tessellation patch.
        const PATCH = 1 << 4;
        /// One value for a mesh primitive.
        const PER_PRIMITIVE = 1 << 5;
        /// A fragment input with the value at each vertex.
        const PER_VERTEX = 1 << 6;
        /// Computed alike in every pipeline.
        const INVARIANT = 1 << 7;
    }
}

/// The lowest location and component of a variable, which a block may leave to its members.
#[inline]
pub(crate) fn first_slot(variable: &VariableRow, members: &[MemberRow]) -> (u32, u32) {
    let slot = |notes: &Notes| {
        Some((notes.get(Number::LOCATION)?, notes.get(Number::COMPONENT).unwrap_or(0)))
    };
    // The variable's own location is where its first member goes, unless that has another.
    let own = members.first().and_then(|first| slot(&first.notes)).or(slot(&variable.notes));
    members.iter().filter_map(|member| slot(&member.notes)).chain(own).min().unwrap_or((0, 0))
}

/// An input or output of a stage that is not a built-in. Displays as its name in backticks.
#[derive(Clone, Copy)]
pub struct InterfaceVariable<'m> {
    pub(crate) module: &'m Module,
    pub(crate) variable: u32,
    pub(crate) stage: Stage,
}

impl<'m> InterfaceVariable<'m> {
    #[inline]
    fn row(&self) -> &'m VariableRow {
        self.module.tables.variable(self.variable)
    }

    #[inline]
    fn declared_type(&self) -> Type<'m> {
        Type { module: self.module, index: self.row().ty }
    }

    fn first_slot(&self) -> (u32, u32) {
        let members = self.declared_type().innermost().row().shape.members();
        first_slot(self.row(), members.of(&self.module.tables.members))
    }

    /// The id of the variable.
    pub fn id(&self) -> u32 {
        self.row().id
    }

    /// The name, unless it was stripped.
    pub fn name(&self) -> Option<&'m str> {
        self.module.tables.name(self.row().notes.name)
    }

    /// The lowest location.
    #[inline]
    pub fn location(&self) -> u32 {
        self.first_slot().0
    }

    /// The first component at that location.
    #[inline]
    pub fn component(&self) -> u32 {
        self.first_slot().1
    }

    /// The `Index` of a dual-source fragment output.
    pub fn index(&self) -> Option<u32> {
        self.row().notes.get(Number::INDEX)
    }

    /// The qualifiers on the variable, and those on every member of its block.
    pub fn qualifiers(&self) -> Qualifiers {
        let members =
            self.declared_type().innermost().members().map(|member| member.row.notes.qualifiers);
        self.row().notes.qualifiers | members.reduce(Qualifiers::intersection).unwrap_or_default()
    }

    /// Whether the variable has an outer array with one element for each vertex or primitive.
    pub fn is_arrayed(&self) -> bool {
        let is_input = self.row().class == StorageClass::INPUT;
        let qualifiers = self.qualifiers();
        let by_stage = match self.stage {
            Stage::TessControl => true,
            Stage::TessEval | Stage::Geometry => is_input,
            Stage::Mesh => !is_input,
            _ => qualifiers.contains(Qualifiers::PER_VERTEX),
        };
        by_stage
            && !qualifiers.contains(Qualifiers::PATCH)
            && self.declared_type().row().shape.element().is_some()
    }

    /// The type, without the per-vertex or per-primitive outer array.
    pub fn ty(&self) -> Type<'m> {
        let ty = self.declared_type();
        ty.row()
            .shape
            .element()
            .filter(|_| self.is_arrayed())
            .map_or(ty, |element| ty.sibling(element))
    }

    /// How many locations it occupies, gaps between members aside.
    pub fn locations(&self) -> u32 {
        self.ty().locations()
    }

    /// The scalars and vectors that it consists of, each with its own location. They are produced
    /// on demand, at most four for each of its [`locations`](Self::locations).
    pub fn slots(&self) -> impl Iterator<Item = InterfaceSlot<'m>> + use<'m> {
        let notes = &self.row().notes;
        let mut location = notes.get(Number::LOCATION).unwrap_or(0);
        let component = notes.get(Number::COMPONENT).unwrap_or(0);
        let whole = InterfaceSlot {
            ty: self.ty(),
            location,
            component,
            qualifiers: notes.qualifiers,
            member: None,
        };
        // Each level holds a value being taken apart, and the next of its parts.
        let mut levels = smallvec::SmallVec::<[_; 2]>::from_elem((whole, 0u32), 1);
        std::iter::from_fn(move || {
            loop {
                let (outer, next) = levels.last_mut()?;
                let (mut slot, index) = (*outer, std::mem::replace(next, next.saturating_add(1)));
                if matches!(
                    slot.ty.kind(),
                    TypeKind::Scalar(_) | TypeKind::Vector { .. } | TypeKind::Pointer { .. }
                ) {
                    levels.pop();
                    slot.location = location;
                    location = location.saturating_add(slot.locations());
                    return Some(slot);
                }
                let Some(part) = slot.ty.part(index).filter(|_| slot.ty.locations() > 0) else {
                    levels.pop();
                    continue;
                };
                if let Shape::Struct(members) = slot.ty.row().shape {
                    let notes = &members.of(&part.module.tables.members)[index as usize].notes;
                    location = notes.get(Number::LOCATION).unwrap_or(location);
                    slot.component = notes.get(Number::COMPONENT).unwrap_or(0);
                    slot.qualifiers |= notes.qualifiers;
                    slot.member = part.module.tables.name(notes.name);
                }
                levels.push((InterfaceSlot { ty: part, ..slot }, 0));
            }
        })
    }
}

impl fmt::Display for InterfaceVariable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&label(self.name().or(self.ty().name()), self.id()))
    }
}

crate::debug_as_display!(InterfaceVariable<'_>);

/// One scalar or vector of an [`InterfaceVariable`].
#[derive(Clone, Copy, Debug)]
pub struct InterfaceSlot<'m> {
    ty: Type<'m>,
    location: u32,
    component: u32,
    qualifiers: Qualifiers,
    member: Option<&'m str>,
}

impl<'m> InterfaceSlot<'m> {
    /// The scalar or vector type.
    pub fn ty(&self) -> Type<'m> {
        self.ty
    }

    /// The type of each component. A buffer address counts as a `u64`.
    #[inline]
    pub fn scalar(&self) -> ScalarType {
        self.ty.scalar().unwrap_or(ScalarType::U64)
    }

    /// How many scalars it has.
    pub fn components(&self) -> u32 {
        self.ty.part_count().max(1)
    }

    /// Its first location.
    #[inline]
    pub fn location(&self) -> u32 {
        self.location
    }

    /// How many locations it takes: two for three or four 64-bit components, else one.
    pub fn locations(&self) -> u32 {
        extents::locations(self.scalar(), self.components() as u8)
    }

    /// Its first 32-bit component within the location.
    #[inline]
    pub fn component(&self) -> u32 {
        self.component
    }

    /// The qualifiers of the variable and of the members that it lies in.
    pub fn qualifiers(&self) -> Qualifiers {
        self.qualifiers
    }

    /// The name of the innermost member that it lies in.
    pub fn member_name(&self) -> Option<&'m str> {
        self.member
    }
}

/// A built-in that an entry point declares, as a variable or as a member of a block.
#[derive(Clone, Copy, Debug)]
pub struct BuiltInVariable<'m> {
    pub(crate) built_in: BuiltIn,
    pub(crate) variable: &'m VariableRow,
    pub(crate) member: Option<u32>,
    pub(crate) ty: Type<'m>,
    pub(crate) qualifiers: Qualifiers,
    pub(crate) access: Access,
}

impl<'m> BuiltInVariable<'m> {
    /// Which built-in it is.
    pub fn built_in(&self) -> BuiltIn {
        self.built_in
    }

    /// The id of the variable.
    pub fn id(&self) -> u32 {
        self.variable.id
    }

    /// Its position in the variable's block, if it is a member.
    pub fn member(&self) -> Option<u32> {
        self.member
    }

    /// The storage class, usually `Input` or `Output`.
    pub fn storage_class(&self) -> StorageClass {
        self.variable.class
    }

    /// The type of the variable or member.
    pub fn ty(&self) -> Type<'m> {
        self.ty
    }

    /// The qualifiers.
    pub fn qualifiers(&self) -> Qualifiers {
        self.qualifiers
    }

    /// Whether the code reads or writes it. Declaring it does neither.
    pub fn access(&self) -> Access {
        self.access
    }
}
