//! The sizes of types, which follow from the values of constants.

use crate::eval::{Value, Values};
use crate::tables::{Flags, MemberRow, Number, Shape, Tables, TypeRow, present};
use crate::{Scalar, ScalarType};

/// All arithmetic saturates: a size that large is refused by whoever needs it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    /// Bytes up to the end of the last one used, following explicit offsets and strides.
    pub(crate) size: u64,
    /// Interface locations.
    pub(crate) locations: u32,
    /// Of an array; 0 if it is a runtime array, or its length is invalid or unknown.
    pub(crate) length: u32,
}

pub(crate) fn measure(tables: &Tables, values: &Values) -> Vec<Extent> {
    let mut extents = Vec::with_capacity(tables.types.len());
    for row in &tables.types {
        extents.push(of(row, tables, values, &extents));
    }
    extents
}

/// The extent of a type, given the `extents` of those before it.
#[inline(always)]
pub(crate) fn of(row: &TypeRow, tables: &Tables, values: &Values, extents: &[Extent]) -> Extent {
    let sized = |size: u32, locations| Extent { size: size.into(), locations, length: 0 };
    match row.shape {
        Shape::Scalar(scalar) => sized(scalar.size(), 1),
        Shape::Vector { scalar, count, .. } => {
            sized(scalar.size() * u32::from(count), locations(scalar, count))
        }
        Shape::Matrix { scalar, columns, rows, .. } => {
            let columns = u32::from(columns);
            sized(scalar.size() * u32::from(rows) * columns, locations(scalar, rows) * columns)
        }
        Shape::Array { element, length } => {
            let element = extents[element as usize];
            let length = match values.get(tables, length) {
                Value::Scalar(length) => valid_length(length).unwrap_or(0),
                _ => 0,
            };
            let stride = present(row.array_stride).map_or(element.size, u64::from);
            let size = stride.saturating_mul(length.into());
            Extent { size, locations: element.locations.saturating_mul(length), length }
        }
        Shape::Struct(members) => structure(tables, extents, members.of(&tables.members)),
        Shape::Pointer { .. } => sized(8, 1),
        _ => Extent::default(),
    }
}

fn structure(tables: &Tables, extents: &[Extent], members: &[MemberRow]) -> Extent {
    let (mut whole, mut is_packed) = (Extent::default(), false);
    for member in members {
        let offset = member.notes.get(Number::OFFSET).map_or(whole.size, u64::from);
        let end = offset.saturating_add(member_size(tables, extents, member.ty, member));
        whole.size = whole.size.max(end);
        whole.locations = whole.locations.saturating_add(extents[member.ty as usize].locations);
        is_packed |= member.notes.get(Number::COMPONENT).is_some();
    }
    if is_packed {
        whole.locations = packed_locations(tables, extents, members).unwrap_or(whole.locations);
    }
    whole
}

/// The locations of a block whose members may share some, if each member states its own.
#[cold]
fn packed_locations(tables: &Tables, extents: &[Extent], members: &[MemberRow]) -> Option<u32> {
    let (mut runs, mut structs, mut slots) = (Vec::new(), 0u32, 0u32);
    for member in members {
        let start = member.notes.get(Number::LOCATION)?;
        let length = extents[member.ty as usize].locations;
        if let Shape::Struct(_) = tables.ty(tables.innermost(member.ty)).shape {
            structs = structs.saturating_add(length);
        } else {
            slots = slots.saturating_add(length);
            runs.push((start, start.saturating_add(length)));
        }
    }
    runs.sort_unstable();
    let (mut shared, mut reached) = (0, 0);
    for (start, end) in runs {
        shared += end.saturating_sub(start.max(reached));
        reached = end.max(reached);
    }
    // Structs share nothing and at most four others share, so locations bound the number of slots
    // even in an invalid module.
    Some(structs.saturating_add(shared.max(slots.div_ceil(4))))
}

pub(crate) fn valid_length(value: Scalar) -> Option<u32> {
    u32::try_from(value.as_integer()?).ok().filter(|&length| length > 0)
}

#[inline]
pub(crate) fn locations(scalar: ScalarType, components: u8) -> u32 {
    if scalar.bits() == 64 && components > 2 { 2 } else { 1 }
}

/// The size of a `ty` that is `member` or one of its elements. A matrix's layout is its member's.
#[inline]
pub(crate) fn member_size(tables: &Tables, extents: &[Extent], ty: u32, member: &MemberRow) -> u64 {
    match (tables.ty(ty).shape, member.notes.get(Number::MATRIX_STRIDE)) {
        (Shape::Matrix { columns, rows, .. }, Some(stride)) => {
            let vectors =
                if member.notes.flags.contains(Flags::ROW_MAJOR) { rows } else { columns };
            u64::from(stride) * u64::from(vectors)
        }
        _ => extents[ty as usize].size,
    }
}

/// The size and alignment of every type in shared memory, which Vulkan counts as if laid out by
/// the standard rules for storage buffers.
pub(crate) fn shared_layouts(tables: &Tables, extents: &[Extent]) -> Vec<(u64, u64)> {
    let vector = |scalar: ScalarType, count: u8| {
        let size = u64::from(scalar.size());
        (size * u64::from(count), size * u64::from(count).next_power_of_two().min(4))
    };
    let repeat =
        |(size, align), count: u32| (round_up(size, align).saturating_mul(count.into()), align);
    let mut layouts = Vec::with_capacity(tables.types.len());
    for (row, extent) in tables.types.iter().zip(extents) {
        let layout = match row.shape {
            Shape::Scalar(scalar) => vector(scalar, 1),
            Shape::Vector { scalar, count, .. } => vector(scalar, count),
            Shape::Matrix { scalar, columns, rows, .. } => {
                repeat(vector(scalar, rows), columns.into())
            }
            Shape::Array { element, .. } => repeat(layouts[element as usize], extent.length),
            Shape::Struct(members) => {
                let parts =
                    members.of(&tables.members).iter().map(|member| layouts[member.ty as usize]);
                repeat(parts.fold((0, 1), append), 1)
            }
            Shape::Pointer { .. } => (8, 8),
            _ => (0, 1),
        };
        layouts.push(layout);
    }
    layouts
}

/// Places one more thing, given as size and alignment, after others.
pub(crate) fn append((end, widest): (u64, u64), (size, align): (u64, u64)) -> (u64, u64) {
    (round_up(end, align).saturating_add(size), widest.max(align))
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}
