//! Finding arrays that constants have grown over what follows them. Offsets are fixed at compile
//! time.

use std::collections::HashSet;
use std::fmt::Display;

use crate::{Member, Module, SpecConstant, SpecError, StorageClass, Type, TypeKind};

impl Module {
    /// Checks that no array which specialization has grown runs into what follows it.
    ///
    /// This does what [`Block::check_overlap`](crate::Block::check_overlap) does for every block,
    /// used or not, and for every struct behind a buffer device address.
    ///
    /// # Errors
    ///
    /// Returns [`SpecError::Overlap`] for the first member that runs into the next, or whose
    /// elements outgrow their stride.
    pub fn check_overlaps(&self) -> Result<(), SpecError> {
        let mut seen = HashSet::new();
        for block in self.blocks() {
            if block.ty().is_specialized() && seen.insert(block.ty().id()) {
                block.check_overlap()?;
            }
        }
        for ty in self.types() {
            if let TypeKind::Pointer { class, pointee: Some(pointee), .. } = ty.kind()
                && class == StorageClass::PHYSICAL_STORAGE_BUFFER
                && pointee.is_specialized()
                && seen.insert(pointee.id())
            {
                check(pointee, &format_args!("`{pointee}` behind a buffer address"))?;
            }
        }
        Ok(())
    }
}

/// Checks the struct `whole`, which an error calls `owner`.
pub(crate) fn check(whole: Type, owner: &dyn Display) -> Result<(), SpecError> {
    if !whole.is_specialized() {
        return Ok(());
    }
    let mut open = vec![whole];
    // A struct can be reached along exponentially many paths, so each is checked only once.
    let mut seen = HashSet::new();
    while let Some(ty) = open.pop() {
        // Members need not be declared in the order of their offsets.
        let mut members: Vec<_> = ty.members().collect();
        members.sort_by_key(Member::offset);
        for (position, &member) in members.iter().enumerate() {
            if !member.ty().is_specialized() {
                continue;
            }
            if let Some(next) = members.get(position + 1)
                && member.end() > next.offset()
            {
                return Err(overlap(owner, member, member.size(), next.to_string(), next.offset()));
            }
            let inner = check_strides(member, owner)?;
            if seen.insert(inner.index) {
                open.push(inner);
            }
        }
    }
    Ok(())
}

/// Checks that the elements of each dimension of `member` still fit their stride, and returns the
/// type inside those dimensions.
fn check_strides<'m>(member: Member<'m>, owner: &dyn Display) -> Result<Type<'m>, SpecError> {
    let mut array = member;
    while let Some(stride) = array.array_stride()
        && let Some(element) = array.element(0)
    {
        if element.size() > stride.into() {
            let next = "its second element".to_owned();
            let next_offset = member.offset().saturating_add(stride.into());
            return Err(overlap(owner, member, element.size(), next, next_offset));
        }
        array = element;
    }
    Ok(array.ty())
}

/// The error for `size` bytes of `member` that run into `next`, which is at `offset`.
fn overlap(owner: &dyn Display, member: Member, size: u64, next: String, offset: u64) -> SpecError {
    let inputs = member.ty().module.inputs(&lengths(member.ty()));
    SpecError::Overlap {
        block: owner.to_string(),
        member: member.to_string(),
        end: member.offset().saturating_add(size),
        next,
        offset,
        inputs: SpecConstant::sources_note(&inputs),
        positions: SpecConstant::positions(&inputs),
    }
}

/// The constants that are lengths of `ty`'s own array dimensions, or of the vector inside them.
fn lengths(mut ty: Type) -> Vec<u32> {
    let mut lengths = Vec::from_iter(ty.row().shape.length());
    while let Some(element) = ty.row().shape.element() {
        ty = ty.sibling(element);
        lengths.extend(ty.row().shape.length());
    }
    lengths
}
