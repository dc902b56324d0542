//! The view of what an entry point takes from a descriptor heap.

use crate::tables::{Part, present};
use crate::{Access, DescriptorKind, EntryPoint, Type};

/// One type of descriptor that an entry point takes from a descriptor heap
/// (`VK_EXT_descriptor_heap`). Which elements it takes is not known until it runs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HeapUse<'m> {
    /// The kind of descriptor. Samplers come from the sampler heap, and the rest from the resource
    /// heap.
    pub kind: DescriptorKind,
    /// The type of the image or sampler, or the struct that a buffer is accessed as, if any.
    pub ty: Option<Type<'m>>,
    /// The accesses that the entry point makes through such descriptors.
    pub access: Access,
}

impl<'m> EntryPoint<'m> {
    /// Returns the types of descriptor that the entry point takes from descriptor heaps. None of
    /// them is among its [`bindings`](Self::bindings).
    pub fn heap_uses(&self) -> impl Iterator<Item = HeapUse<'m>> + use<'m> {
        let module = self.module;
        self.row().uses.of(&module.tables.uses).iter().filter_map(move |used| {
            let Part::Heap(view) = used.target.part else { return None };
            let view = module.tables.heap_views[view as usize];
            let Some(index) = present(view.ty) else {
                // A buffer has no type until an access chain gives it one.
                let untyped = HeapUse { kind: view.kind, ty: None, access: used.access };
                return if used.access.is_empty() { None } else { Some(untyped) };
            };
            let access = view.kind.settle(used.access, module.tables.ty(index));
            Some(HeapUse { kind: view.kind, ty: Some(Type { module, index }), access })
        })
    }
}
