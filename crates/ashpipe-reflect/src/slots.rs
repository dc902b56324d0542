//! Takes an input or output apart into the scalars and vectors that have locations.

use smallvec::SmallVec;

use crate::tables::{Notes, Number, Shape};
use crate::{Qualifiers, ScalarType, Type, TypeKind, extents};

/// One scalar or vector of an [`InterfaceVariable`](crate::InterfaceVariable).
#[derive(Clone, Copy, Debug)]
pub struct InterfaceSlot<'m> {
    ty: Type<'m>,
    location: u32,
    component: u32,
    qualifiers: Qualifiers,
    member: Option<&'m str>,
}

impl<'m> InterfaceSlot<'m> {
    /// Returns the slot's scalar or vector type.
    pub fn ty(&self) -> Type<'m> {
        self.ty
    }

    /// Returns the type of each of the slot's components. A buffer address counts as a `u64`.
    #[inline]
    pub fn scalar(&self) -> ScalarType {
        self.ty.scalar().unwrap_or(ScalarType::U64)
    }

    /// Returns the number of scalars in the slot.
    pub fn components(&self) -> u32 {
        self.ty.part_count().max(1)
    }

    /// Returns the slot's first location.
    #[inline]
    pub fn location(&self) -> u32 {
        self.location
    }

    /// Returns the number of locations that the slot takes: two for three or four 64-bit
    /// components, and otherwise one.
    pub fn locations(&self) -> u32 {
        extents::locations(self.scalar(), self.components())
    }

    /// Returns the slot's first 32-bit component within its location.
    #[inline]
    pub fn component(&self) -> u32 {
        self.component
    }

    /// Returns the qualifiers of the variable, together with those of the members that contain the
    /// slot.
    pub fn qualifiers(&self) -> Qualifiers {
        self.qualifiers
    }

    /// Returns the name of the innermost struct member that contains the slot, if there is one.
    pub fn member_name(&self) -> Option<&'m str> {
        self.member
    }
}

/// Walks a variable's type depth first. It is lazy, as a few words can declare billions of slots.
pub(crate) struct Slots<'m> {
    /// The values being taken apart, outermost first.
    levels: SmallVec<[Level<'m>; 2]>,
    /// Where the next slot goes, unless a member states a location of its own.
    next_location: u32,
}

#[derive(Clone, Copy)]
struct Level<'m> {
    /// The value's type, and all that its parts inherit.
    value: InterfaceSlot<'m>,
    next_part: u32,
}

impl<'m> Slots<'m> {
    /// The slots of a variable of type `ty` that has these `notes`.
    pub(crate) fn new(ty: Type<'m>, notes: &Notes) -> Self {
        let location = notes.get(Number::LOCATION).unwrap_or(0);
        let component = notes.get(Number::COMPONENT).unwrap_or(0);
        let value =
            InterfaceSlot { ty, location, component, qualifiers: notes.qualifiers, member: None };
        Self {
            levels: SmallVec::from_elem(Level { value, next_part: 0 }, 1),
            next_location: location,
        }
    }
}

impl<'m> Iterator for Slots<'m> {
    type Item = InterfaceSlot<'m>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let level = self.levels.last_mut()?;
            let mut slot = level.value;
            let index = level.next_part;
            level.next_part = index.saturating_add(1);

            let is_leaf = matches!(
                slot.ty.kind(),
                TypeKind::Scalar(_) | TypeKind::Vector { .. } | TypeKind::Pointer { .. }
            );
            if is_leaf {
                self.levels.pop();
                slot.location = self.next_location;
                self.next_location = self.next_location.saturating_add(slot.locations());
                return Some(slot);
            }

            // A type without locations yields nothing, however many parts it claims to have.
            let part = if slot.ty.locations() > 0 { slot.ty.part(index) } else { None };
            let Some(part) = part else {
                self.levels.pop();
                continue;
            };
            if let Shape::Struct(members) = slot.ty.row().shape {
                let tables = &part.module.tables;
                let notes = &members.of(&tables.members)[index as usize].notes;
                // A member without a location follows the one before it.
                if let Some(location) = notes.get(Number::LOCATION) {
                    self.next_location = location;
                }
                slot.component = notes.get(Number::COMPONENT).unwrap_or(0);
                slot.qualifiers |= notes.qualifiers;
                slot.member = tables.name(notes.name);
            }
            slot.ty = part;
            self.levels.push(Level { value: slot, next_part: 0 });
        }
    }
}
