//! Which layout feature the offsets and strides in a module call for, by the rules in Vulkan's
//! "Offset and Stride Assignment". No capability tells.

use ashpipe_reflect::{Capability, Member, Module, ScalarType, StorageClass, Type, TypeKind};
use smallvec::SmallVec;

use crate::profile::{Feature, Requirement, Requirements};

const PHYSICAL_STORAGE_BUFFER_ADDRESSES: Capability = Capability::from_raw(5347);

impl Requirements {
    pub(super) fn add_block_layouts(&mut self, module: &Module) {
        let mut nested = Nested::default();
        for block in module.blocks() {
            let layout = Layout::of_struct(block.ty(), &mut nested);
            let reason = || format!("the layout of {block}");
            if layout.is_scalar_only() {
                self.need(Feature::SCALAR_BLOCK_LAYOUT, reason());
            } else if layout.breaks_extended && block.storage_class() == StorageClass::UNIFORM {
                let any_of =
                    [Feature::UNIFORM_BUFFER_STANDARD_LAYOUT, Feature::SCALAR_BLOCK_LAYOUT];
                self.push(Requirement::new(reason(), any_of.map(Into::into)));
            }
        }
        for (class, ty) in module.variable_types() {
            if class == StorageClass::WORKGROUP && ty.is_block() {
                self.add_view(class, ty, &mut nested);
            }
        }
        for (class, ty) in module.untyped_views() {
            self.add_view(class, ty, &mut nested);
        }
        if !module.capabilities().contains(&PHYSICAL_STORAGE_BUFFER_ADDRESSES) {
            return;
        }
        // An address can be made from an integer, so not every pointee is reached from a block.
        for ty in module.types() {
            if let TypeKind::Pointer {
                class: StorageClass::PHYSICAL_STORAGE_BUFFER, pointee, ..
            } = ty.kind()
                && let Some(pointee) = pointee
                && Layout::of(pointee, None, &mut nested).is_scalar_only()
            {
                let reason = format!("the layout of `{pointee}` behind a buffer address");
                self.need(Feature::SCALAR_BLOCK_LAYOUT, reason);
                break;
            }
        }
    }

    /// Adds what it takes to see memory of `class` as a `ty`.
    fn add_view(&mut self, class: StorageClass, ty: Type, nested: &mut Nested) {
        let feature = match class {
            StorageClass::WORKGROUP => {
                Feature::WORKGROUP_MEMORY_EXPLICIT_LAYOUT_SCALAR_BLOCK_LAYOUT
            }
            _ => Feature::SCALAR_BLOCK_LAYOUT,
        };
        if Layout::of(ty, None, nested).is_scalar_only() {
            self.need(feature, format!("the layout of `{ty}` in storage class {class}"));
        }
    }
}

/// The layouts of structs by id. Without it, structs that share members take exponential time.
type Nested = foldhash::HashMap<u32, Layout>;

/// What a type's container must know to judge its own layout.
#[derive(Clone, Copy, Default)]
struct Layout {
    /// Up to the last byte used.
    size: u64,
    base_alignment: u64,
    /// Arrays, matrices and structs have stricter rules than vectors, which need only not straddle.
    is_aggregate: bool,
    /// Bit N is set if a vector improperly straddles when the type is at N modulo 16.
    straddles: u16,
    /// Something inside breaks the rules of base alignment, which std430 obeys.
    breaks_base: bool,
    /// Something inside breaks the rules of extended alignment, which std140 obeys.
    breaks_extended: bool,
}

impl Layout {
    /// `member` is the one whose decorations say how matrices in `ty` are stored.
    fn of(ty: Type<'_>, member: Option<Member<'_>>, nested: &mut Nested) -> Self {
        match ty.kind() {
            TypeKind::Scalar(scalar) => Self::of_vector(scalar, 1),
            TypeKind::Vector { scalar, components, .. } => Self::of_vector(scalar, components),
            TypeKind::Matrix { scalar, columns, rows, .. } => {
                let is_row_major = member.is_some_and(|member| member.is_row_major());
                // It is stored as an array of its rows, or else of its columns.
                let count = if is_row_major { rows } else { columns };
                let lanes = if is_row_major { columns } else { rows };
                let stride = member.and_then(|member| member.matrix_stride());
                Self::of_vector(scalar, lanes).repeated(Some(count), stride)
            }
            TypeKind::Array { element, length, stride, .. } => {
                Self::of(element, member, nested).repeated(length, stride)
            }
            TypeKind::Struct => {
                if let Some(&known) = nested.get(&ty.id()) {
                    return known;
                }
                let layout = Self::of_struct(ty, nested);
                nested.insert(ty.id(), layout);
                layout
            }
            // A buffer address, or something that we cannot judge.
            TypeKind::Pointer { .. } => Self::of_vector(ScalarType::U64, 1),
            _ => Self::of_vector(ScalarType::U8, 1),
        }
    }

    fn of_vector(scalar: ScalarType, components: u32) -> Self {
        let width = u64::from(scalar.size().max(1));
        let size = width * u64::from(components);
        // The offsets from which it would cross into the next 16 bytes. Only 0 suits a longer one.
        let straddles = u16::MAX.unbounded_shl(17 - size.min(16) as u32);
        // A long vector is aligned as one of four components.
        let base_alignment = width * u64::from(components.min(4)).next_power_of_two();
        Self { size, base_alignment, straddles, ..Self::default() }
    }

    /// The layout of an array of this.
    fn repeated(self, length: Option<u32>, stride: Option<u32>) -> Self {
        let mut array = Self { is_aggregate: true, ..self };
        let Some(stride) = stride.map(u64::from) else { return array };
        let last = length.unwrap_or(1).saturating_sub(1);
        array.size = self.size.saturating_add(stride * u64::from(last));
        // Offsets modulo 16 repeat after 16 elements at most.
        for index in 0..length.unwrap_or(u32::MAX).min(16) {
            array.straddles |= self.straddles_at(stride * u64::from(index));
        }
        array.check(|alignment| stride % alignment == 0, array);
        array
    }

    fn of_struct(ty: Type<'_>, nested: &mut Nested) -> Self {
        let mut members = SmallVec::<[_; 16]>::new();
        for member in ty.members() {
            members.push((member.offset(), Self::of(member.ty(), Some(member), nested)));
        }
        // Members need not be declared in the order of their offsets.
        members.sort_unstable_by_key(|&(offset, _)| offset);
        let mut whole = Self { base_alignment: 1, is_aggregate: true, ..Self::default() };
        for (index, &(offset, member)) in members.iter().enumerate() {
            let end = offset.saturating_add(member.size);
            whole.size = whole.size.max(end);
            whole.base_alignment = whole.base_alignment.max(member.base_alignment);
            whole.straddles |= member.straddles_at(offset);
            whole.breaks_base |= member.breaks_base;
            whole.breaks_extended |= member.breaks_extended;
            if member.is_aggregate {
                let next = members.get(index + 1).map(|&(offset, _)| offset);
                // Nothing may lie between an aggregate's end and the next multiple of its alignment.
                let is_in_padding = |alignment| match next {
                    Some(next) => next >= end && next / alignment < end.div_ceil(alignment),
                    None => false,
                };
                whole.check(
                    |alignment| offset % alignment == 0 && !is_in_padding(alignment),
                    member,
                );
            }
        }
        whole
    }

    /// Records whether a rule holds for each of the two alignments of `aggregate`.
    fn check(&mut self, holds: impl Fn(u64) -> bool, aggregate: Self) {
        self.breaks_base |= !holds(aggregate.base_alignment);
        self.breaks_extended |= !holds(aggregate.base_alignment.next_multiple_of(16));
    }

    /// `straddles` for a container that holds this at `offset`.
    fn straddles_at(self, offset: u64) -> u16 {
        self.straddles.rotate_right((offset % 16) as u32)
    }

    fn is_scalar_only(self) -> bool {
        self.breaks_base || self.straddles & 1 != 0
    }
}
