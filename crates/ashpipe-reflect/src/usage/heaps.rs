//! Telling apart what is taken from a descriptor heap, which is one variable with no type.

use super::Result;
use super::flow::Flow;
use super::place::{Origin, Place, Root};
use crate::binary::Instruction;
use crate::tables::{HeapView, NONE, Notes, Part, Shape};
use crate::{Access, DescriptorKind, StorageClass};

impl Flow<'_> {
    /// Defines `result`, of type `ty`, if it is a descriptor that `pointer` takes from a heap: by
    /// loading a handle, or with `OpBufferPointerEXT`. Says whether it was.
    #[cold]
    pub(super) fn take_from_heap(
        &mut self,
        [ty, result, pointer]: [u32; 3],
        inst: Instruction,
    ) -> Result<bool> {
        let Some(Place { root, part: Part::Whole }) = self.heap_place(pointer) else {
            return Ok(false);
        };
        let Some(ty) = self.ids.meaning(ty).ty() else { return Ok(false) };
        let (class, ty) = match self.tables.ty(ty).shape.pointee() {
            Some((class, pointee)) => (class, pointee.unwrap_or(NONE)),
            None => (StorageClass::UNIFORM_CONSTANT, ty),
        };
        let kind = match class {
            StorageClass::STORAGE_BUFFER => Some(DescriptorKind::StorageBuffer),
            StorageClass::UNIFORM => Some(DescriptorKind::UniformBuffer),
            _ if ty == NONE => None,
            _ => DescriptorKind::of(class, self.tables.ty(ty), &Notes::EMPTY),
        };
        let kind = kind.unwrap_or(DescriptorKind::Other);
        self.define_view(result, root, HeapView { kind, ty }, inst)?;
        Ok(true)
    }

    /// Defines the result of an untyped access chain, if that is the first to take a buffer from a
    /// heap for a struct. Says whether it was.
    #[cold]
    pub(super) fn type_heap_buffer(&mut self, inst: Instruction) -> Result<bool> {
        let &[_ty, result, viewed_as, pointer] = inst.first()?;
        if let Some(Place { root, part: Part::Heap(view) }) = self.heap_place(pointer)
            && let HeapView { kind, ty: NONE } = self.tables.heap_views[view as usize]
            && let Some(ty) = self.ids.meaning(viewed_as).ty()
            && let Shape::Struct(_) = self.tables.ty(ty).shape
        {
            self.define_view(result, root, HeapView { kind, ty }, inst)?;
            return Ok(true);
        }
        Ok(false)
    }

    fn heap_place(&self, pointer: u32) -> Option<Place> {
        let place = self.origin(pointer)?.place;
        let Root::Variable(variable) = place.root else { return None };
        if self.tables.variable(variable).is_heap() { Some(place) } else { None }
    }

    fn define_view(&mut self, id: u32, root: Root, view: HeapView, inst: Instruction) -> Result {
        let views = &mut self.tables.heap_views;
        let index = *self.heap_views.entry(view).or_insert_with(|| {
            views.push(view);
            views.len() as u32 - 1
        });
        let place = Place { root, part: Part::Heap(index) };
        self.record(place, Access::empty());
        self.define(id, Origin::settled(place), inst)
    }
}
