//! Reading any property that the registry has, and combining what several blocks state of it.

use ash::vk::ShaderFloatControlsIndependence as Independence;
use ashpipe_reflect::{Scalar, SpecValue};
use serde_json::{Map, Value};

use super::figure::{read_bool, read_flags, read_number, read_stages};
use super::names;
use crate::profile::Reported;
use crate::profile::property_struct::{Better, Kind, Position, PropertyStruct};

/// Adds the members of the struct that a block calls `owner`. What cannot be read stays unsaid.
pub(super) fn read(reported: &mut Reported, owner: &str, members: &Map<String, Value>) {
    // The limits of Vulkan 1.0 lie one or two structs deep.
    for inner in ["properties", "limits"] {
        if let Some(Value::Object(members)) = members.get(inner) {
            return read(reported, "VkPhysicalDeviceLimits", members);
        }
    }
    let Some(row) = find_struct(owner) else { return };
    let Some(described) = PropertyStruct::all().nth(row) else { return };
    for (member, declared) in described.members.iter().enumerate() {
        if let Some(value) = find_part(members, declared.name)
            && let Some(value) = read_value(declared.kind, value)
        {
            reported.insert(Position { row, member }, value);
        }
    }
}

/// A file may use the name that a struct had before it was promoted.
fn find_struct(owner: &str) -> Option<usize> {
    let stem = owner.trim_end_matches("KHR").trim_end_matches("EXT");
    for name in [owner, stem, &format!("{stem}KHR")] {
        if let Some(row) = PropertyStruct::all().position(|row| row.name == name) {
            return Some(row);
        }
    }
    None
}

/// The value of a name such as `maxViewports`, `maxViewportDimensions[1]` or `maxFragmentSize.width`.
fn find_part<'v>(members: &'v Map<String, Value>, name: &str) -> Option<&'v Value> {
    if let Some((outer, inner)) = name.split_once('.') {
        return members.get(outer)?.get(inner);
    }
    match name.trim_end_matches(']').split_once('[') {
        Some((array, index)) => members.get(array)?.get(index.parse::<usize>().ok()?),
        None => members.get(name),
    }
}

fn read_value(kind: Kind, value: &Value) -> Option<Scalar> {
    let value = match kind {
        Kind::Bool => SpecValue::from(read_bool(value).ok()?),
        Kind::Stages => read_stages(value).ok()?.as_raw().into(),
        Kind::Samples => read_flags(value, names::sample_count).ok()?.as_raw().into(),
        Kind::Independence => read_independence(value.as_str()?)?.as_raw().into(),
        // An `f64` cannot hold every integer.
        _ => match value.as_u64() {
            Some(integer) => integer.into(),
            None => read_number(value)?.into(),
        },
    };
    value.convert(kind.scalar()?)
}

fn read_independence(name: &str) -> Option<Independence> {
    match name.strip_prefix("VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_")?.trim_end_matches("_KHR") {
        "32_BIT_ONLY" => Some(Independence::TYPE_32_ONLY),
        "ALL" => Some(Independence::ALL),
        "NONE" => Some(Independence::NONE),
        _ => None,
    }
}

impl Reported {
    /// Of two values for one property, the better counts.
    fn insert(&mut self, position: Position, value: Scalar) {
        let known = self.0.entry(position).or_insert(value);
        if let Some(pair) = Ranked::new(position, *known, value) {
            *known = pair.better;
        }
    }

    /// Becomes what a device has that has both this and `other`.
    pub(super) fn add(&mut self, other: &Self) {
        for (&position, &value) in &other.0 {
            self.insert(position, value);
        }
    }

    /// Becomes what a device is sure to have that has this or `other`.
    pub(super) fn keep_common(&mut self, other: &Self) {
        self.0.retain(|&position, value| {
            let Some(&theirs) = other.0.get(&position) else { return false };
            let Some(pair) = Ranked::new(position, *value, theirs) else { return false };
            *value = pair.worse;
            true
        });
    }
}

struct Ranked {
    better: Scalar,
    worse: Scalar,
}

impl Ranked {
    /// `None` if the values differ, and neither is the better.
    fn new(position: Position, first: Scalar, second: Scalar) -> Option<Self> {
        let as_given = Self { better: first, worse: second };
        let swapped = Self { better: second, worse: first };
        let is_first_higher = match (first.as_float(), first.as_integer()) {
            (Some(float), _) => Some(float) > second.as_float(),
            (_, Some(integer)) => Some(integer) > second.as_integer(),
            _ => first.as_bool() > second.as_bool(),
        };
        match position.member().better {
            Better::Higher if is_first_higher => Some(as_given),
            Better::Lower if !is_first_higher => Some(as_given),
            Better::Higher | Better::Lower => Some(swapped),
            Better::Wider => Some(Self {
                better: Scalar::from_bits(first.ty(), first.to_bits() | second.to_bits()),
                worse: Scalar::from_bits(first.ty(), first.to_bits() & second.to_bits()),
            }),
            Better::Neither if first == second => Some(as_given),
            Better::Neither => None,
        }
    }
}
