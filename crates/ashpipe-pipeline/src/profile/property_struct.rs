//! Property structs by name and member, which needs no type of ash's for any of them.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fmt;

use ash::vk;
use ashpipe_reflect::{Scalar, ScalarType};

use super::Enabled;
use super::chain::{Chain, HEADER_BYTES};
use super::tables::{CORE_LIMITS, PROPERTY_STRUCTS, is_known_to_layer};

/// What the registry says of one property struct.
pub(crate) struct PropertyStruct {
    pub(super) name: &'static str,
    s_type: vk::StructureType,
    /// The version that has it in core.
    core: u32,
    /// The extensions that each provide it.
    extensions: &'static [&'static CStr],
    /// All that follows its header. Arrays and structs are taken apart into their numbers.
    pub(super) members: &'static [Member],
}

pub(crate) struct Member {
    pub(super) name: &'static str,
    pub(super) kind: Kind,
    #[cfg_attr(not(feature = "profiles"), expect(dead_code))]
    pub(super) better: Better,
}

/// A member's type.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Bool,
    U32,
    I32,
    U64,
    I64,
    F32,
    Size,
    Stages,
    Samples,
    /// How far floats of different widths may differ in their modes.
    Independence,
    /// Text or an id, which is not read.
    Bytes(usize),
    /// A list, which is not asked for.
    Pointer,
}

/// Which of two values allows more.
#[derive(Clone, Copy)]
pub(super) enum Better {
    Higher,
    Lower,
    /// The one with more flags.
    Wider,
    Neither,
}

pub(super) const fn row(
    name: &'static str,
    s_type: i32,
    core: u32,
    extensions: &'static [&'static CStr],
    members: &'static [Member],
) -> PropertyStruct {
    PropertyStruct { name, s_type: vk::StructureType::from_raw(s_type), core, extensions, members }
}

pub(super) const fn member(name: &'static str, kind: Kind, better: Better) -> Member {
    Member { name, kind, better }
}

impl Kind {
    /// `None` if it is not read.
    pub(super) fn scalar(self) -> Option<ScalarType> {
        Some(match self {
            Self::Bool => ScalarType::Bool,
            Self::U32 | Self::Stages | Self::Samples | Self::Independence => ScalarType::U32,
            Self::I32 => ScalarType::I32,
            Self::U64 | Self::Size => ScalarType::U64,
            Self::I64 => ScalarType::I64,
            Self::F32 => ScalarType::F32,
            Self::Bytes(_) | Self::Pointer => return None,
        })
    }

    fn size(self) -> usize {
        match self {
            Self::U64 | Self::I64 => size_of::<u64>(),
            Self::Size | Self::Pointer => size_of::<usize>(),
            Self::Bytes(count) => count,
            _ => size_of::<u32>(),
        }
    }

    fn alignment(self) -> usize {
        match self {
            // This is 4 on some 32-bit machines.
            Self::U64 | Self::I64 => align_of::<u64>(),
            Self::Bytes(_) => 1,
            _ => self.size(),
        }
    }
}

impl PropertyStruct {
    /// The limits of Vulkan 1.0, and then the rest.
    pub(super) fn all() -> impl Iterator<Item = &'static Self> {
        std::iter::once(&CORE_LIMITS).chain(PROPERTY_STRUCTS)
    }

    /// The offset of each member if the first comes after `header` bytes, and then the end.
    fn offsets(&self, header: usize) -> Vec<usize> {
        let mut offsets = Vec::with_capacity(self.members.len() + 1);
        let mut end = header;
        for member in self.members {
            let offset = end.next_multiple_of(member.kind.alignment());
            offsets.push(offset);
            end = offset + member.kind.size();
        }
        offsets.push(end);
        offsets
    }

    fn can_be_queried(&self, enabled: &Enabled) -> bool {
        let has = |name: &&CStr| {
            enabled.has_extension(name) && is_known_to_layer(name, enabled.layer_patch)
        };
        self.core <= enabled.api_version() || self.extensions.iter().any(has)
    }
}

/// Which member of which struct, as positions in [`PropertyStruct::all`] and in its members.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub(super) row: usize,
    pub(super) member: usize,
}

impl Position {
    fn owner(self) -> &'static PropertyStruct {
        match self.row.checked_sub(1) {
            Some(row) => &PROPERTY_STRUCTS[row],
            None => &CORE_LIMITS,
        }
    }

    pub(super) fn member(self) -> &'static Member {
        &self.owner().members[self.member]
    }
}

/// The values that a device or a profile gives its properties.
#[derive(Clone, Default)]
pub(crate) struct Reported(pub(super) BTreeMap<Position, Scalar>);

impl Reported {
    pub(crate) fn of_core(limits: &vk::PhysicalDeviceLimits) -> Self {
        let mut reported = Self::default();
        // SAFETY: the first row describes this struct.
        unsafe { reported.read(0, std::ptr::from_ref(limits).cast(), 0) };
        reported
    }

    /// Has `query` fill a chain of every struct that `enabled` has, and reads them.
    pub(crate) fn add_queried(
        &mut self,
        enabled: &Enabled,
        query: impl FnOnce(&mut vk::PhysicalDeviceProperties2),
    ) {
        let mut chain = Chain::default();
        let mut rows = Vec::new();
        for (row, described) in PropertyStruct::all().enumerate().skip(1) {
            if described.can_be_queried(enabled) {
                let end = described.offsets(HEADER_BYTES)[described.members.len()];
                // Zeros leave every list empty.
                chain.push(described.s_type, &vec![0; end - HEADER_BYTES]);
                rows.push(row);
            }
        }
        query(&mut vk::PhysicalDeviceProperties2 { p_next: chain.head(), ..Default::default() });
        for (row, start) in rows.into_iter().zip(chain.starts()) {
            // SAFETY: the struct was sized for this row.
            unsafe { self.read(row, start, HEADER_BYTES) };
        }
    }

    /// # Safety
    ///
    /// `start` points to the struct of `row`, whose members follow `header` bytes.
    unsafe fn read(&mut self, row: usize, start: *const u8, header: usize) {
        let described = Position { row, member: 0 }.owner();
        let offsets = described.offsets(header);
        for (member, Member { kind, .. }) in described.members.iter().enumerate() {
            let Some(ty) = kind.scalar() else { continue };
            // SAFETY: the caller promises a member of this size at this offset.
            let bits = unsafe {
                let at = start.add(offsets[member]);
                if kind.size() == size_of::<u64>() {
                    at.cast::<u64>().read()
                } else {
                    at.cast::<u32>().read().into()
                }
            };
            self.0.insert(Position { row, member }, Scalar::from_bits(ty, bits));
        }
    }

    /// `name` is a member's, perhaps after its struct's and `::`.
    pub(super) fn get(&self, name: &str) -> Option<Scalar> {
        let (owner, name) = name.split_once("::").unwrap_or(("", name));
        for (position, &value) in &self.0 {
            let is_in_owner = owner.is_empty() || position.owner().name == owner;
            if is_in_owner && position.member().name == name {
                return Some(value);
            }
        }
        None
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&'static str, &'static str, Scalar)> {
        self.0.iter().map(|(at, &value)| (at.owner().name, at.member().name, value))
    }
}

impl fmt::Debug for Reported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reported").finish_non_exhaustive()
    }
}

#[test]
fn members_lie_where_ash_has_them() {
    use std::mem::offset_of;

    fn check<T>(name: &str, header: usize, member: &str, offset: usize) {
        let described = PropertyStruct::all().find(|row| row.name == name).unwrap();
        let offsets = described.offsets(header);
        let position = described.members.iter().position(|own| own.name == member).unwrap();
        assert_eq!(offsets[position], offset, "{name}::{member}");
        let size = offsets[described.members.len()].next_multiple_of(align_of::<T>());
        assert_eq!(size, size_of::<T>(), "{name}");
    }
    type Limits = vk::PhysicalDeviceLimits;
    let offset = offset_of!(Limits, non_coherent_atom_size);
    check::<Limits>("VkPhysicalDeviceLimits", 0, "nonCoherentAtomSize", offset);
    // This has text, bytes and a struct before its numbers.
    type Twelve = vk::PhysicalDeviceVulkan12Properties<'static>;
    let member = "maxTimelineSemaphoreValueDifference";
    let offset = offset_of!(Twelve, max_timeline_semaphore_value_difference);
    check::<Twelve>("VkPhysicalDeviceVulkan12Properties", HEADER_BYTES, member, offset);
    // And this has pointers.
    type Copies = vk::PhysicalDeviceHostImageCopyPropertiesEXT<'static>;
    let member = "identicalMemoryTypeRequirements";
    let offset = offset_of!(Copies, identical_memory_type_requirements);
    check::<Copies>("VkPhysicalDeviceHostImageCopyProperties", HEADER_BYTES, member, offset);
}
