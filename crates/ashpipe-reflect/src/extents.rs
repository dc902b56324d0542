//! The sizes of types, which follow from the values of constants.

use crate::eval::{Value, Values};
use crate::tables::{Flags, MemberRow, Number, Shape, Tables, TypeRow, present};
use crate::{Scalar, ScalarType};

/// The bytes of a buffer address.
const POINTER_SIZE: u32 = 8;

const COMPONENTS_PER_LOCATION: u32 = 4;

/// How large a type is. All arithmetic saturates: a size that large is refused by whoever needs it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    /// Bytes up to the end of the last one used, following explicit offsets and strides.
    pub(crate) size: u64,
    /// Interface locations.
    pub(crate) locations: u32,
    /// Of an array, or of a vector that a constant sizes; 0 if it is a runtime array, or its length is invalid or unknown.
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
        Shape::Vector { scalar, count, .. } => vector(scalar, count),
        Shape::SizedVector { scalar, length, .. } => {
            let length = length_of(tables, values, length);
            Extent { length, ..vector(scalar, length) }
        }
        Shape::Matrix { scalar, columns, rows, .. } => {
            let columns = u32::from(columns);
            sized(
                scalar.size() * u32::from(rows) * columns,
                locations(scalar, rows.into()) * columns,
            )
        }
        Shape::Array { element, length } => {
            let element = extents[element as usize];
            let length = length_of(tables, values, length);
            // Only arrays with an explicit layout state a stride.
            let stride = match present(row.array_stride) {
                Some(stride) => u64::from(stride),
                None => element.size,
            };
            let size = stride.saturating_mul(length.into());
            Extent { size, locations: element.locations.saturating_mul(length), length }
        }
        Shape::Struct(members) => structure(tables, extents, members.of(&tables.members)),
        Shape::Pointer { .. } => sized(POINTER_SIZE, 1),
        _ => Extent::default(),
    }
}

#[inline]
fn vector(scalar: ScalarType, count: u32) -> Extent {
    let size = u64::from(scalar.size()) * u64::from(count);
    Extent { size, locations: locations(scalar, count), length: 0 }
}

#[inline]
fn length_of(tables: &Tables, values: &Values, constant: u32) -> u32 {
    match values.get(tables, constant) {
        Value::Scalar(length) => valid_length(length).unwrap_or(0),
        _ => 0,
    }
}

fn structure(tables: &Tables, extents: &[Extent], members: &[MemberRow]) -> Extent {
    let mut whole = Extent::default();
    let mut may_share_locations = false;
    for member in members {
        let offset = match member.notes.get(Number::OFFSET) {
            Some(offset) => u64::from(offset),
            None => whole.size,
        };
        let end = offset.saturating_add(member_size(tables, extents, member.ty, member));
        // Offsets need not ascend, so the last member need not be the one that ends last.
        whole.size = whole.size.max(end);
        whole.locations = whole.locations.saturating_add(extents[member.ty as usize].locations);
        may_share_locations |= member.notes.get(Number::COMPONENT).is_some();
    }
    if may_share_locations {
        whole.locations = packed_locations(tables, extents, members).unwrap_or(whole.locations);
    }
    whole
}

/// The locations of a block whose members may share some, if each member states its own.
#[cold]
fn packed_locations(tables: &Tables, extents: &[Extent], members: &[MemberRow]) -> Option<u32> {
    let mut in_structs = 0u32;
    // The locations of the other members, as runs and as a sum that ignores their sharing.
    let mut runs = Vec::new();
    let mut slots = 0u32;
    for member in members {
        let start = member.notes.get(Number::LOCATION)?;
        let length = extents[member.ty as usize].locations;
        if let Shape::Struct(_) = tables.ty(tables.innermost(member.ty)).shape {
            in_structs = in_structs.saturating_add(length);
        } else {
            slots = slots.saturating_add(length);
            runs.push(start..start.saturating_add(length));
        }
    }
    // In ascending order, each run adds only what lies past all earlier ones.
    runs.sort_unstable_by_key(|run| run.start);
    let mut covered = 0;
    let mut reached = 0;
    for run in runs {
        covered += run.end.saturating_sub(run.start.max(reached));
        reached = run.end.max(reached);
    }
    // Structs share nothing and at most four others share, so locations bound the number of slots
    // even in an invalid module.
    let at_least = slots.div_ceil(COMPONENTS_PER_LOCATION);
    Some(in_structs.saturating_add(covered.max(at_least)))
}

pub(crate) fn valid_length(value: Scalar) -> Option<u32> {
    let length = u32::try_from(value.as_integer()?).ok()?;
    if length > 0 { Some(length) } else { None }
}

#[inline]
pub(crate) fn locations(scalar: ScalarType, components: u32) -> u32 {
    // A location holds four 32-bit components, and so only two 64-bit ones.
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

/// The size and alignment of a type in shared memory, which Vulkan counts as if laid out by the
/// standard rules for storage buffers.
#[derive(Clone, Copy)]
pub(crate) struct SharedLayout {
    pub(crate) size: u64,
    pub(crate) align: u64,
}

impl SharedLayout {
    const EMPTY: Self = Self { size: 0, align: 1 };
    const POINTER: Self = Self { size: POINTER_SIZE as u64, align: POINTER_SIZE as u64 };

    fn vector(scalar: ScalarType, count: u32) -> Self {
        let size = u64::from(scalar.size());
        let count = u64::from(count);
        // Three components are aligned like four, and so are more.
        Self { size: size * count, align: size * count.next_power_of_two().min(4) }
    }

    /// The same with padding up to a multiple of its alignment.
    fn padded(self) -> Self {
        Self { size: round_up(self.size, self.align), ..self }
    }

    fn array(self, count: u32) -> Self {
        Self { size: self.padded().size.saturating_mul(count.into()), ..self }
    }

    /// Places `next` after all that is laid out so far.
    pub(crate) fn append(&mut self, next: Self) {
        self.size = round_up(self.size, next.align).saturating_add(next.size);
        self.align = self.align.max(next.align);
    }
}

/// The layout of every type in shared memory.
pub(crate) fn shared_layouts(tables: &Tables, extents: &[Extent]) -> Vec<SharedLayout> {
    let mut layouts: Vec<SharedLayout> = Vec::with_capacity(tables.types.len());
    // A type comes after its parts, so their layouts are known by then.
    for (row, extent) in tables.types.iter().zip(extents) {
        let layout = match row.shape {
            Shape::Scalar(scalar) => SharedLayout::vector(scalar, 1),
            Shape::Vector { scalar, count, .. } => SharedLayout::vector(scalar, count),
            Shape::SizedVector { scalar, .. } => SharedLayout::vector(scalar, extent.length),
            Shape::Matrix { scalar, columns, rows, .. } => {
                SharedLayout::vector(scalar, rows.into()).array(columns.into())
            }
            Shape::Array { element, .. } => layouts[element as usize].array(extent.length),
            Shape::Struct(members) => {
                let mut whole = SharedLayout::EMPTY;
                for member in members.of(&tables.members) {
                    whole.append(layouts[member.ty as usize]);
                }
                whole.padded()
            }
            Shape::Pointer { .. } => SharedLayout::POINTER,
            _ => SharedLayout::EMPTY,
        };
        layouts.push(layout);
    }
    layouts
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}
