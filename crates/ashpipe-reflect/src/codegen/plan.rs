//! Which structs are generated, and how long each may be. That depends on everywhere it is used.

use std::borrow::Cow;

use crate::{Member, Module, StorageClass, Type, TypeKind};

/// What is settled about a struct before any is declared.
#[derive(Clone, Default)]
pub(super) struct Plan<'m> {
    /// The fewest bytes that it has to itself anywhere, if it is used at all.
    room: Option<u64>,
    /// The least stride at which it repeats.
    stride: Option<u64>,
    /// The name of a variable of this type, for when the type has none.
    pub(super) variable: Option<Cow<'m, str>>,
}

impl Plan<'_> {
    pub(super) fn is_used(&self) -> bool {
        self.room.is_some()
    }

    /// Notes a use in which the type has `room` bytes to itself.
    fn confine(&mut self, room: u64) {
        self.room = Some(self.room.unwrap_or(u64::MAX).min(room));
    }

    /// Notes a use in which the type repeats every `stride` bytes.
    fn repeat(&mut self, stride: u32) {
        self.confine(stride.into());
        self.stride = Some(self.stride.unwrap_or(u64::MAX).min(stride.into()));
    }

    /// The size of the Rust struct for `ty`. It takes in the padding after it wherever there is
    /// room, so that its arrays need no wrapper and it need not be packed.
    pub(super) fn size(&self, ty: Type, align: u64) -> u64 {
        // A runtime array starts at the struct's size, so no padding may be added before it.
        if ty
            .members()
            .any(|member| matches!(member.ty().kind(), TypeKind::Array { length: None, .. }))
        {
            return ty.size();
        }
        let Some(room) = self.room else { return ty.size() };
        let fitting = ty.size()..=room;
        if let Some(stride) = self.stride
            && fitting.contains(&stride)
        {
            return stride;
        }
        match ty.size().checked_next_multiple_of(align) {
            Some(aligned) if fitting.contains(&aligned) => aligned,
            _ => ty.size(),
        }
    }
}

/// A struct's members by offset, each with the bytes that it has before the next one or the end.
pub(super) fn members_with_room(ty: Type<'_>) -> Vec<(Member<'_>, u64)> {
    let mut members: Vec<_> = ty.members().collect();
    // An empty member goes before another at the same offset, so that it is the one with no room.
    members.sort_by_key(|member| (member.offset(), member.size()));
    let mut with_room = Vec::with_capacity(members.len());
    for (position, &member) in members.iter().enumerate() {
        let end = match members.get(position + 1) {
            Some(next) => next.offset(),
            None => ty.size(),
        };
        with_room.push((member, end - member.offset()));
    }
    with_room
}

/// A plan for every type. Only the types in blocks or behind addresses count as used.
pub(super) fn plan(module: &Module) -> Vec<Plan<'_>> {
    let mut plans = vec![Plan::default(); module.types().len()];
    plan_blocks(module, &mut plans);
    plan_pointees(module, &mut plans);
    plan_parts(module, &mut plans);
    plans
}

fn plan_blocks<'m>(module: &'m Module, plans: &mut [Plan<'m>]) {
    for block in module.blocks() {
        let plan = &mut plans[block.ty().index as usize];
        // A block's struct is exactly as long as the block.
        plan.confine(block.size());
        let is_pushed = block.storage_class() == StorageClass::PUSH_CONSTANT;
        plan.variable = match block.name() {
            Some(name) => Some(name.into()),
            None if is_pushed => Some("PushConstants".into()),
            None => None,
        };
    }
    // In a stripped module, only its set and binding tell a buffer apart.
    for resource in module.resources().filter(|resource| resource.name().is_none()) {
        let name = format!("Set{}Binding{}", resource.set(), resource.binding());
        plans[resource.ty().innermost().index as usize].variable = Some(name.into());
    }
}

fn plan_pointees(module: &Module, plans: &mut [Plan]) {
    for (class, ty) in module.untyped_views() {
        let plan = &mut plans[ty.innermost().index as usize];
        // Shared memory is of no use to the host.
        if class != StorageClass::WORKGROUP && !plan.is_used() {
            plan.confine(if ty.innermost().is_block() { ty.innermost().size() } else { u64::MAX });
        }
    }
    for ty in module.types() {
        if let TypeKind::Pointer { class, pointee: Some(pointee) } = ty.kind()
            && class == StorageClass::PHYSICAL_STORAGE_BUFFER
        {
            let plan = &mut plans[pointee.index as usize];
            // Nothing is known to follow what an address points at, unless it has a stride.
            plan.confine(u64::MAX);
            if let Some(stride) = ty.stride() {
                plan.repeat(stride);
            }
        }
    }
}

/// Hands the room of each used type down to its elements and members.
fn plan_parts(module: &Module, plans: &mut [Plan]) {
    // A type comes after its parts, so going backwards meets every user first.
    for index in (0..plans.len()).rev() {
        if !plans[index].is_used() {
            continue;
        }
        let ty = Type { module, index: index as u32 };
        if let TypeKind::Array { element, stride, .. } = ty.kind() {
            let plan = &mut plans[element.index as usize];
            match stride {
                Some(stride) => plan.repeat(stride),
                None => plan.confine(element.size()),
            }
        }
        for (member, room) in members_with_room(ty) {
            plans[member.ty().index as usize].confine(room);
        }
    }
}
