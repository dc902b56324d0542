//! Up to which set two layouts can share what is bound.

use std::fmt;

use crate::convert::stage_list;
use crate::{BindingDescription, LayoutDescription, SetDescription};

/// How far two layouts are compatible: sets bound with one stay valid under the other.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compatibility {
    /// How many sets, counting from set 0, are compatible.
    pub sets: u32,
    /// Why no more are. `None` if the layouts are the same throughout.
    pub obstacle: Option<String>,
}

impl fmt::Display for Compatibility {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.sets.checked_sub(1), &self.obstacle) {
            (_, None) => f.write_str("compatible throughout"),
            (None, Some(obstacle)) => write!(f, "compatible for no set: {obstacle}"),
            (Some(last), Some(obstacle)) => write!(f, "compatible up to set {last}: {obstacle}"),
        }
    }
}

impl LayoutDescription {
    /// Up to which set this layout and `other` are compatible, and why not further.
    pub fn compatibility(&self, other: &Self) -> Compatibility {
        if self.push_ranges != other.push_ranges {
            let list = |layout: &Self| {
                let ranges: Vec<_> = layout.push_ranges.iter().map(ToString::to_string).collect();
                if ranges.is_empty() { "none".into() } else { ranges.join(", ") }
            };
            let obstacle =
                format!("the push constants differ: {} against {}", list(self), list(other));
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
        let numbers = self.bindings.iter().chain(&other.bindings).map(|binding| binding.binding);
        match numbers.filter(|&number| self.binding(number) != other.binding(number)).min() {
            Some(number) => match (describe(self.binding(number)), describe(other.binding(number)))
            {
                (own, other) if own == other => {
                    format!("binding {number} has other immutable samplers")
                }
                (own, other) => format!("binding {number} is {own} against {other}"),
            },
            None => format!("the flags are {:?} against {:?}", self.flags(), other.flags()),
        }
    }
}

fn describe(binding: Option<&BindingDescription>) -> String {
    let Some(binding) = binding else { return "absent".into() };
    let count = binding.count.map_or("any number".into(), |count| count.to_string());
    let flags =
        if binding.flags.is_empty() { String::new() } else { format!(" ({:?})", binding.flags) };
    format!("{count} x {:?} for {}{flags}", binding.ty, stage_list(binding.stages))
}
