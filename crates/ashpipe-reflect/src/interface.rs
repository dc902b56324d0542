//! Views of what passes between stages.

use std::fmt;

use crate::slots::Slots;
use crate::tables::{MemberRow, Notes, Number, VariableRow};
use crate::text::label;
use crate::{InterfaceSlot, Module, Stage, StorageClass, Type};

bitflags::bitflags! {
    /// The decorations that qualify an input or output.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u16 {
        /// `Flat`: the value is not interpolated.
        const FLAT = 1;
        /// `NoPerspective`: the value is interpolated linearly in screen space.
        const NO_PERSPECTIVE = 1 << 1;
        /// `Centroid`: the value is interpolated inside the covered area.
        const CENTROID = 1 << 2;
        /// `Sample`: the value is interpolated for each sample.
        const SAMPLE = 1 << 3;
        /// `Patch`: there is one value for a tessellation patch.
        const PATCH = 1 << 4;
        /// `PerPrimitiveEXT`: there is one value for a mesh primitive.
        const PER_PRIMITIVE = 1 << 5;
        /// `PerVertexKHR`: a fragment input has the value at each vertex.
        const PER_VERTEX = 1 << 6;
        /// `Invariant`: the value is computed alike in every pipeline.
        const INVARIANT = 1 << 7;
    }
}

/// A place in a stage's interface. Positions sort by location first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub(crate) location: u32,
    pub(crate) component: u32,
}

impl Position {
    /// The position that `notes` state, if they have a location.
    #[inline]
    fn of(notes: &Notes) -> Option<Self> {
        let location = notes.get(Number::LOCATION)?;
        let component = notes.get(Number::COMPONENT).unwrap_or(0);
        Some(Self { location, component })
    }
}

/// The lowest position of a variable, which a block may leave to its members.
#[inline]
pub(crate) fn first_position(variable: &VariableRow, members: &[MemberRow]) -> Position {
    // The variable's own location is where its first member goes, unless that has another.
    let mut lowest = Position::of(&variable.notes);
    for (index, member) in members.iter().enumerate() {
        let Some(position) = Position::of(&member.notes) else { continue };
        if index == 0 || lowest.is_none_or(|lowest| position < lowest) {
            lowest = Some(position);
        }
    }
    lowest.unwrap_or_default()
}

/// An input or output of a stage that is not a built-in. It displays as its name in backticks.
///
/// # Examples
///
/// ```
/// # fn f(entry: ashpipe_reflect::EntryPoint) {
/// for input in entry.inputs() {
///     println!("location {}: {input} is {}", input.location(), input.ty());
/// }
/// # }
/// ```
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

    fn first_position(&self) -> Position {
        let members = self.declared_type().innermost().row().shape.members();
        first_position(self.row(), members.of(&self.module.tables.members))
    }

    /// Returns the SPIR-V id of the variable.
    pub fn id(&self) -> u32 {
        self.row().id
    }

    /// Returns the variable's name, unless it was stripped.
    pub fn name(&self) -> Option<&'m str> {
        self.module.tables.name(self.row().notes.name)
    }

    /// Returns the lowest `Location` of the variable or of its members.
    #[inline]
    pub fn location(&self) -> u32 {
        self.first_position().location
    }

    /// Returns the first `Component` at the variable's lowest location.
    #[inline]
    pub fn component(&self) -> u32 {
        self.first_position().component
    }

    /// Returns the `Index` decoration of a fragment output for dual-source blending, if it has one.
    pub fn index(&self) -> Option<u32> {
        self.row().notes.get(Number::INDEX)
    }

    /// Returns the qualifiers of the variable, together with those that every member of its block
    /// has.
    pub fn qualifiers(&self) -> Qualifiers {
        let members = self.declared_type().innermost().members();
        let mut on_every_member =
            if members.len() > 0 { Qualifiers::all() } else { Qualifiers::empty() };
        for member in members {
            on_every_member &= member.row.notes.qualifiers;
        }
        self.row().notes.qualifiers | on_every_member
    }

    /// Returns whether the variable has an outer array with one element for each vertex or
    /// primitive.
    pub fn is_arrayed(&self) -> bool {
        let is_input = self.row().class == StorageClass::INPUT;
        let qualifiers = self.qualifiers();
        let by_stage = match self.stage {
            Stage::TessControl => true,
            Stage::TessEval | Stage::Geometry => is_input,
            Stage::Mesh => !is_input,
            _ => qualifiers.contains(Qualifiers::PER_VERTEX),
        };
        let is_array = self.declared_type().row().shape.element().is_some();
        // A patch variable has one value for all vertices, so an array there is its own.
        by_stage && is_array && !qualifiers.contains(Qualifiers::PATCH)
    }

    /// Returns the variable's type, without the per-vertex or per-primitive outer array.
    pub fn ty(&self) -> Type<'m> {
        let ty = self.declared_type();
        match ty.row().shape.element() {
            Some(element) if self.is_arrayed() => ty.sibling(element),
            _ => ty,
        }
    }

    /// Returns the number of locations that the variable occupies, not counting gaps between
    /// members.
    pub fn locations(&self) -> u32 {
        self.ty().locations()
    }

    /// Returns the scalars and vectors that the variable consists of, each with its own location.
    /// They are produced on demand, at most four for each of its [`locations`](Self::locations).
    pub fn slots(&self) -> impl Iterator<Item = InterfaceSlot<'m>> + use<'m> {
        Slots::new(self.ty(), &self.row().notes)
    }
}

impl fmt::Display for InterfaceVariable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&label(self.name().or(self.ty().name()), self.id()))
    }
}

crate::debug_as_display!(InterfaceVariable<'_>);
