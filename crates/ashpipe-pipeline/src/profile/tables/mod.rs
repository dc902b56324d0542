//! Facts from the Vulkan registry. `cargo xtask registry` writes the other files in this folder.

mod extensions;
mod features;
mod properties;
mod spirv;
mod structs;

use std::ffi::CStr;

pub(super) use ash::vk::{
    API_VERSION_1_0 as V1_0, API_VERSION_1_1 as V1_1, API_VERSION_1_2 as V1_2,
    API_VERSION_1_3 as V1_3,
};
pub(super) use extensions::REGISTRY_VERSION;
pub(super) use features::FEATURE_NAMES;
pub(super) use properties::{CORE_LIMITS, PROPERTY_STRUCTS};
pub(super) use spirv::{CAPABILITIES, SPIRV_EXTENSIONS};
pub(super) use structs::STRUCTS;

/// ash is older than this version.
pub(crate) const V1_4: u32 = ash::vk::make_api_version(0, 1, 4, 0);

/// The version of what is in no core version.
pub(super) const NEVER: u32 = u32::MAX;

struct Extension {
    name: &'static CStr,
    /// The first patch of Vulkan that has it, counted from the first of 1.3.
    patch: u32,
    /// The oldest version that it can be enabled in.
    since: u32,
    /// The version that it was promoted to.
    core: u32,
    /// The device extensions that it depends on directly, in that oldest version.
    needs: &'static [&'static CStr],
}

const fn extension(
    name: &'static CStr,
    patch: u32,
    since: u32,
    core: u32,
    needs: &'static [&'static CStr],
) -> Extension {
    Extension { name, patch, since, core, needs }
}

fn find(name: &CStr) -> Option<&'static Extension> {
    let table = extensions::EXTENSIONS;
    let index = table.binary_search_by_key(&name, |row| row.name).ok()?;
    Some(&table[index])
}

/// The registry's own copy of a device extension's name.
pub(super) fn known_extension(name: &CStr) -> Option<&'static CStr> {
    Some(find(name)?.name)
}

/// Whether a validation layer that was made for this patch of Vulkan knows an extension. With no
/// layer, there is nothing to object.
pub(crate) fn is_known_to_layer(name: &CStr, layer_patch: Option<u32>) -> bool {
    let Some(layer_patch) = layer_patch else { return true };
    find(name).is_some_and(|row| row.patch <= layer_patch)
}

/// Whether a validation layer that was made for this patch of Vulkan is older than the tables.
pub(crate) fn is_older_than_tables(layer_patch: u32) -> bool {
    extensions::EXTENSIONS.iter().any(|row| row.patch > layer_patch)
}

/// The oldest version that an extension can be enabled in, from 1.1 up.
pub(super) fn since(name: &CStr) -> u32 {
    match find(name) {
        Some(row) => row.since,
        None => V1_1,
    }
}

/// Whether an extension was promoted to `version` or an earlier one.
pub(super) fn is_core(name: &CStr, version: u32) -> bool {
    find(name).is_some_and(|row| row.core <= version)
}

/// The device extensions that must be enabled beside `name` in `version`.
pub(super) fn dependencies(name: &CStr, version: u32) -> impl Iterator<Item = &'static CStr> {
    let needs = match find(name) {
        Some(row) => row.needs,
        None => &[],
    };
    needs.iter().copied().filter(move |name| !is_core(name, version))
}
