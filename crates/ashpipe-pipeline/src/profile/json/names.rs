//! From the names that Vulkan's headers give things to ash's values.
//!
//! ash shows a value as its name without the prefix and `_BIT`, so the tables are made from that.
//! Vendor tags are dropped on both sides, which makes an alias the same as what it was promoted to.

use std::fmt::Debug;
use std::sync::LazyLock;

use ash::vk;
use foldhash::HashMap;

use crate::profile::FORMAT_GROUPS;

const VENDOR_TAGS: [&str; 4] = ["_KHR", "_EXT", "_NV", "_IMG"];

fn plain(name: &str) -> String {
    let mut name = name;
    for tag in VENDOR_TAGS {
        name = name.strip_suffix(tag).unwrap_or(name);
    }
    // ash has `ASTC_4X4` for `ASTC_4x4`.
    name.strip_suffix("_BIT").unwrap_or(name).to_ascii_uppercase()
}

fn table<T: Debug>(values: impl Iterator<Item = T>) -> HashMap<String, T> {
    values.map(|value| (plain(&format!("{value:?}")), value)).collect()
}

fn bits() -> impl Iterator<Item = u32> {
    (0..u32::BITS).map(|bit| 1 << bit)
}

pub(super) fn format(name: &str) -> Option<vk::Format> {
    static FORMATS: LazyLock<HashMap<String, vk::Format>> =
        LazyLock::new(|| table(FORMAT_GROUPS.iter().flat_map(|group| group.formats())));
    FORMATS.get(&plain(name.strip_prefix("VK_FORMAT_")?)).copied()
}

/// It takes the names of the narrow flags too, which have the same bits.
pub(super) fn format_feature(name: &str) -> Option<vk::FormatFeatureFlags2> {
    static FEATURES: LazyLock<HashMap<String, vk::FormatFeatureFlags2>> = LazyLock::new(|| {
        table((0..u64::BITS).map(|bit| vk::FormatFeatureFlags2::from_raw(1 << bit)))
    });
    let name = name.strip_prefix("VK_FORMAT_FEATURE_")?;
    FEATURES.get(&plain(name.strip_prefix("2_").unwrap_or(name))).copied()
}

/// A single stage. `ALL` and `ALL_GRAPHICS` are none.
pub(super) fn stage(name: &str) -> Option<vk::ShaderStageFlags> {
    static STAGES: LazyLock<HashMap<String, vk::ShaderStageFlags>> =
        LazyLock::new(|| table(bits().map(vk::ShaderStageFlags::from_raw)));
    STAGES.get(&plain(name.strip_prefix("VK_SHADER_STAGE_")?)).copied()
}

pub(super) fn several_stages(name: &str) -> Option<vk::ShaderStageFlags> {
    match name {
        "VK_SHADER_STAGE_ALL" => Some(vk::ShaderStageFlags::ALL),
        "VK_SHADER_STAGE_ALL_GRAPHICS" => Some(vk::ShaderStageFlags::ALL_GRAPHICS),
        _ => None,
    }
}

pub(super) fn subgroup_operation(name: &str) -> Option<vk::SubgroupFeatureFlags> {
    static OPERATIONS: LazyLock<HashMap<String, vk::SubgroupFeatureFlags>> =
        LazyLock::new(|| table(bits().map(vk::SubgroupFeatureFlags::from_raw)));
    OPERATIONS.get(&plain(name.strip_prefix("VK_SUBGROUP_FEATURE_")?)).copied()
}

/// Each count's flag is the count itself.
pub(super) fn sample_count(name: &str) -> Option<vk::SampleCountFlags> {
    let count: u32 = plain(name.strip_prefix("VK_SAMPLE_COUNT_")?).parse().ok()?;
    if count.is_power_of_two() { Some(vk::SampleCountFlags::from_raw(count)) } else { None }
}

/// The tag at the end of a feature struct's name, such as `KHR`, or nothing.
pub(super) fn vendor_of_features(owner: &str) -> &str {
    match owner.rsplit_once("Features") {
        Some((_, tag)) => tag.trim_start_matches('2'),
        None => "",
    }
}
