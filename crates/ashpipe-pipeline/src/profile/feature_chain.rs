//! Feature structs in `pNext` chains. Each is a header followed by flags, so one type serves all.

use std::ffi::{CStr, c_void};

use ash::vk;

use super::chain::{Chain, HEADER_BYTES};
use super::feature::FeatureSet;
use super::tables::STRUCTS;
use super::{Enabled, Feature};

/// The features that a device has unless it declares itself a subset of Vulkan.
pub(super) static PORTABILITY_FEATURES: FeatureSet = {
    let s_type = vk::StructureType::PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR;
    let mut index = 0;
    while STRUCTS[index].s_type.as_raw() != s_type.as_raw() {
        index += 1;
    }
    let mut set = FeatureSet::EMPTY;
    set.insert_all(STRUCTS[index].features);
    set
};

/// What the registry says of one feature struct.
pub(crate) struct FeatureStruct {
    s_type: vk::StructureType,
    /// The version that has it in core.
    pub(super) core: u32,
    /// The extensions that each provide it, the most standard first.
    pub(super) extensions: &'static [&'static CStr],
    /// Its flags, in order.
    pub(super) features: &'static [Feature],
}

pub(super) const fn row(
    s_type: i32,
    core: u32,
    extensions: &'static [&'static CStr],
    features: &'static [Feature],
) -> FeatureStruct {
    FeatureStruct { s_type: vk::StructureType::from_raw(s_type), core, extensions, features }
}

impl FeatureStruct {
    pub(super) fn of_type(s_type: vk::StructureType) -> Option<&'static Self> {
        STRUCTS.iter().find(|row| row.s_type == s_type)
    }

    /// The structs that hold `feature`: one, or two if a version has gathered it.
    pub(super) fn holding(feature: Feature) -> impl Iterator<Item = &'static Self> + Clone {
        STRUCTS.iter().filter(move |row| row.features.contains(&feature))
    }

    /// The structs that `enabled` can chain, with each feature in just one.
    pub(super) fn available_to(enabled: &Enabled) -> Vec<&'static Self> {
        let mut available = Vec::new();
        let mut covered = FeatureSet::EMPTY;
        for row in STRUCTS {
            if !row.is_available_to(enabled) {
                continue;
            }
            // Vulkan forbids a struct beside the version's struct that absorbed it.
            if !row.has_any_of(&covered) {
                available.push(row);
            }
            covered.insert_all(row.features);
        }
        available
    }

    pub(super) fn has_any_of(&self, set: &FeatureSet) -> bool {
        self.features.iter().any(|&feature| set.contains(feature))
    }

    pub(super) fn is_available_to(&self, enabled: &Enabled) -> bool {
        self.core <= enabled.api_version()
            || self.extensions.iter().any(|name| enabled.has_extension(name))
    }
}

impl Chain {
    /// A chain of `structs`, in which the features `on` are set.
    pub(super) fn of_features(structs: &[&FeatureStruct], on: &FeatureSet) -> Self {
        let mut chain = Self::default();
        for row in structs {
            let flags: Vec<_> = row.features.iter().map(|&feature| on.contains(feature)).collect();
            chain.push_flags(row.s_type, &flags);
        }
        chain
    }

    pub(super) fn push_flags(&mut self, s_type: vk::StructureType, flags: &[bool]) {
        let flags: Vec<vk::Bool32> = flags.iter().map(|&flag| flag.into()).collect();
        self.push(s_type, bytemuck::cast_slice(&flags));
    }
}

/// Turns on the features that are set in the chain at `next`, in structs available to `enabled`.
///
/// # Safety
///
/// `next` is null or starts a valid `pNext` chain.
pub(super) unsafe fn read_chain(mut next: *const c_void, enabled: &mut Enabled) {
    // SAFETY: every struct in a chain starts with this header.
    while let Some(header) = unsafe { next.cast::<vk::BaseInStructure>().as_ref() } {
        if let Some(row) = FeatureStruct::of_type(header.s_type)
            && row.is_available_to(enabled)
        {
            // SAFETY: by its `sType` this is the struct of `row`, whose flags follow the header.
            unsafe { read_flags(row, next.byte_add(HEADER_BYTES).cast(), enabled) };
        }
        next = header.p_next.cast();
    }
}

/// # Safety
///
/// `flags` points to one flag for each feature of `row`.
unsafe fn read_flags(row: &FeatureStruct, flags: *const vk::Bool32, enabled: &mut Enabled) {
    // SAFETY: the caller promises this many.
    let flags = unsafe { std::slice::from_raw_parts(flags, row.features.len()) };
    for (&feature, &flag) in row.features.iter().zip(flags) {
        if flag != vk::FALSE {
            enabled.features.insert(feature);
        }
    }
}
