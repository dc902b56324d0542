//! The value of one property, and how two of them combine.

use std::ops::BitOrAssign;

use ash::vk;
use serde_json::Value;

use super::names;

/// What was expected, and is not there.
type Expected = &'static str;

/// The variant says what the type is, and which of two values is the better.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Figure {
    Most(u32),
    /// Lower is better, and 0 is unknown.
    Least(u32),
    Ratio(f32),
    Sides([u32; 3]),
    Flag(vk::Bool32),
    Samples(vk::SampleCountFlags),
    Stages(vk::ShaderStageFlags),
    Operations(vk::SubgroupFeatureFlags),
}

impl Figure {
    /// Reads a value of the same variant.
    pub(super) fn read_like(self, value: &Value) -> Result<Self, Expected> {
        Ok(match self {
            Self::Most(_) => Self::Most(read_count(value)?),
            Self::Least(_) => Self::Least(read_count(value)?),
            Self::Ratio(_) => Self::Ratio(read_number(value).ok_or("expected a number")? as f32),
            Self::Sides(_) => match value.as_array().map(Vec::as_slice) {
                Some([x, y, z]) => Self::Sides([read_count(x)?, read_count(y)?, read_count(z)?]),
                _ => return Err("expected a list of three numbers"),
            },
            Self::Flag(_) => Self::Flag(read_bool(value)?.into()),
            Self::Samples(_) => Self::Samples(read_flags(value, names::sample_count)?),
            Self::Stages(_) => Self::Stages(read_stages(value)?),
            Self::Operations(_) => Self::Operations(read_flags(value, names::subgroup_operation)?),
        })
    }

    /// What a device has that has both.
    pub(super) fn both(self, other: Self) -> Self {
        match (self, other) {
            (Self::Most(a), Self::Most(b)) => Self::Most(a.max(b)),
            (Self::Least(0), known) | (known, Self::Least(0)) => known,
            (Self::Least(a), Self::Least(b)) => Self::Least(a.min(b)),
            (Self::Ratio(a), Self::Ratio(b)) => Self::Ratio(a.max(b)),
            (Self::Sides(a), Self::Sides(b)) => Self::Sides([0, 1, 2].map(|i| a[i].max(b[i]))),
            (Self::Flag(a), Self::Flag(b)) => Self::Flag(a | b),
            (Self::Samples(a), Self::Samples(b)) => Self::Samples(a | b),
            (Self::Stages(a), Self::Stages(b)) => Self::Stages(a | b),
            (Self::Operations(a), Self::Operations(b)) => Self::Operations(a | b),
            // A property has only one variant.
            _ => self,
        }
    }

    /// What a device is sure to have that has one or the other.
    pub(super) fn either(self, other: Self) -> Self {
        match (self, other) {
            (Self::Most(a), Self::Most(b)) => Self::Most(a.min(b)),
            (Self::Least(0), _) | (_, Self::Least(0)) => Self::Least(0),
            (Self::Least(a), Self::Least(b)) => Self::Least(a.max(b)),
            (Self::Ratio(a), Self::Ratio(b)) => Self::Ratio(a.min(b)),
            (Self::Sides(a), Self::Sides(b)) => Self::Sides([0, 1, 2].map(|i| a[i].min(b[i]))),
            (Self::Flag(a), Self::Flag(b)) => Self::Flag(a & b),
            (Self::Samples(a), Self::Samples(b)) => Self::Samples(a & b),
            (Self::Stages(a), Self::Stages(b)) => Self::Stages(a & b),
            (Self::Operations(a), Self::Operations(b)) => Self::Operations(a & b),
            _ => self,
        }
    }
}

/// The Android profiles have some numbers in quotes.
pub(super) fn read_number(value: &Value) -> Option<f64> {
    match value {
        Value::String(text) => text.parse().ok().filter(|number: &f64| number.is_finite()),
        other => other.as_f64(),
    }
}

fn read_count(value: &Value) -> Result<u32, Expected> {
    match read_number(value) {
        // The cast saturates, which suits a limit.
        Some(number) if number >= 0.0 && number.fract() == 0.0 => Ok(number as u32),
        _ => Err("expected a whole number from 0 up"),
    }
}

/// A `VkBool32` is a number, and some tools write it as one.
pub(super) fn read_bool(value: &Value) -> Result<bool, Expected> {
    match (value.as_bool(), value.as_u64()) {
        (Some(is_on), _) => Ok(is_on),
        (_, Some(number @ (0 | 1))) => Ok(number == 1),
        _ => Err("expected true or false"),
    }
}

/// A name that `flag` does not know is newer than we are, and is passed over.
pub(super) fn read_flags<F: BitOrAssign + Default>(
    value: &Value,
    flag: impl Fn(&str) -> Option<F>,
) -> Result<F, Expected> {
    const EXPECTED: Expected = "expected a list of the names of flags";
    let mut flags = F::default();
    for name in value.as_array().ok_or(EXPECTED)? {
        if let Some(known) = flag(name.as_str().ok_or(EXPECTED)?) {
            flags |= known;
        }
    }
    Ok(flags)
}

/// Reports from vulkan.gpuinfo.org list `ALL` and `ALL_GRAPHICS` beside the stages wherever any
/// one of those is supported. So these count only where they stand alone.
pub(super) fn read_stages(value: &Value) -> Result<vk::ShaderStageFlags, Expected> {
    let single = read_flags(value, names::stage)?;
    if single.is_empty() { read_flags(value, names::several_stages) } else { Ok(single) }
}
