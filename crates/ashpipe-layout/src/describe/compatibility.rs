//! Up to which set two layouts can share what is bound.

use std::fmt;

use crate::convert::stage_list;
use crate::{BindingDescription, LayoutDescription, SetDescription};

/// The result of [`LayoutDescription::compatibility`]: up to which set two pipeline layouts are
/// compatible, so that sets bound with one stay valid under the other.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compatibility {
    /// The number of compatible sets, counting from set 0.
    pub sets: u32,
    /// The reason why the next set is not compatible, or `None` if the layouts are compatible
    /// throughout.
    pub obstacle: Option<String>,
}

impl fmt::Display for Compatibility {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(obstacle) = &self.obstacle else { return f.write_str("compatible throughout") };
        match self.sets {
            0 => write!(f, "compatible for no set: {obstacle}"),
            sets => write!(f, "compatible up to set {}: {obstacle}", sets - 1),
        }
    }
}

impl LayoutDescription {
    /// Returns up to which set this layout is compatible with `other`, and why not further.
    pub fn compatibility(&self, other: &Self) -> Compatibility {
        if self.model != other.model {
            let obstacle = format!("one is for {}, the other for {}", self.model, other.model);
            return Compatibility { sets: 0, obstacle: Some(obstacle) };
        }
        // Vulkan calls two layouts compatible for set N if they have the same push-constant ranges,
        // and the same sets from 0 to N.
        if self.push_ranges != other.push_ranges {
            let own = describe_push_ranges(self);
            let other = describe_push_ranges(other);
            let obstacle = format!("the push constants differ: {own} against {other}");
            return Compatibility { sets: 0, obstacle: Some(obstacle) };
        }
        let sets = self.sets.iter().zip(&other.sets).take_while(|(a, b)| a == b).count();
        let obstacle = match (self.sets.get(sets), other.sets.get(sets)) {
            (Some(own), Some(other)) => Some(format!("in set {sets}, {}", own.difference(other))),
            (None, None) => None,
            _ => Some(format!("only one of them has a set {sets}")),
        };
        Compatibility { sets: sets as u32, obstacle }
    }
}

impl SetDescription {
    /// The first way in which this differs from `other`.
    pub(crate) fn difference(&self, other: &Self) -> String {
        if self.model != other.model {
            return format!("it is for {} against {}", self.model, other.model);
        }
        let numbers = self.bindings.iter().chain(&other.bindings).map(|binding| binding.binding);
        let differing = numbers.filter(|&number| self.binding(number) != other.binding(number));
        let Some(number) = differing.min() else {
            return format!("the flags are {:?} against {:?}", self.flags(), other.flags());
        };

        let own = describe_binding(self.binding(number));
        let other = describe_binding(other.binding(number));
        if own == other {
            // The samplers are all that the text leaves out.
            format!("binding {number} has other immutable samplers")
        } else {
            format!("binding {number} is {own} against {other}")
        }
    }
}

fn describe_push_ranges(layout: &LayoutDescription) -> String {
    if layout.push_ranges.is_empty() {
        return "none".into();
    }
    let ranges: Vec<_> = layout.push_ranges.iter().map(ToString::to_string).collect();
    ranges.join(", ")
}

fn describe_binding(binding: Option<&BindingDescription>) -> String {
    let Some(binding) = binding else { return "absent".into() };
    let count = match binding.count {
        Some(count) => count.to_string(),
        None => "any number".into(),
    };
    let mut text = format!("{count} x {:?} for {}", binding.ty, stage_list(binding.stages));
    if binding.is_mutable() {
        text += &format!(" of {:?}", binding.mutable_types);
    }
    if let Some(placement) = binding.placement {
        text += &format!(" at {placement:?}");
    }
    if !binding.flags.is_empty() {
        text += &format!(" ({:?})", binding.flags);
    }
    text
}
