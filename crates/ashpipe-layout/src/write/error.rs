//! Why a resource or a value was refused.

use ashpipe_reflect::PathError;
use ashpipe_reflect::text::{Printable, Suggestion};

use crate::{LimitError, VulkanError};

/// A message lists no more than this many of the declared names.
const MAX_LISTED_NAMES: usize = 16;

/// The end of the message about an undeclared resource: a suggestion, or else what there is.
fn hint(nearest: Option<&str>, declared: &[String]) -> String {
    if nearest.is_some() {
        return Suggestion(nearest).to_string();
    }
    if declared.is_empty() {
        return "; this layout knows no names, so bind by `(set, binding)`".into();
    }
    let listed = declared.iter().take(MAX_LISTED_NAMES);
    let names: Vec<_> = listed.map(|name| format!("`{}`", Printable(name))).collect();
    let more = if declared.len() > MAX_LISTED_NAMES { ", ..." } else { "" };
    format!("; declared: {}{more}", names.join(", "))
}

/// Splits a label from the advice that `ashpipe`'s recorder may have put after it, as `; advice`.
fn split_advice(text: &str) -> (&str, &str) {
    text.split_at(text.rfind("; ").unwrap_or(text.len()))
}

/// A resource or a value does not suit the shader, or was left out.
///
/// The strings are ready for display, and their wording may change. `ashpipe`'s recorder adds the
/// names of the pipeline and of the resource to them, and the call that would mend the mistake.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BindError {
    /// No stage declares a resource of that name or number.
    #[error("no stage declares a resource {selector}{}", hint(nearest.as_deref(), declared))]
    #[non_exhaustive]
    Undeclared {
        /// The name or number that was asked for.
        selector: String,
        /// The declared name that it may be a misspelling of.
        nearest: Option<String>,
        /// All the declared names.
        declared: Vec<String>,
    },
    /// Several bindings have this name.
    #[error("several bindings are {0}; pick one by `(set, binding)`")]
    Ambiguous(String),
    /// What was given has the wrong kind, usage, size, offset or format for its variable or set.
    #[error("{resource} {problem}")]
    #[non_exhaustive]
    Unsuited {
        /// The variable, or the set.
        resource: String,
        /// What is wrong, as the rest of a sentence.
        problem: String,
    },
    /// The shaders use this resource, but nothing is bound to it.
    #[error("{} is not bound{}", split_advice(.0).0, split_advice(.0).1)]
    Unbound(String),
    /// This resource is not a uniform or storage buffer, and so has no members.
    #[error("the resource {0} is not a uniform or storage buffer")]
    NotABlock(String),
    /// A value does not convert to its member's type without loss.
    #[error("{member} is {ty}, and cannot be set to {value}")]
    #[non_exhaustive]
    WrongValue {
        /// The path of the member.
        member: String,
        /// Its type in the shader.
        ty: String,
        /// The value that was given.
        value: String,
    },
    /// The bytes that were given for a whole block do not have its size.
    #[error("{block} takes {needed} bytes, but {given} were given")]
    #[non_exhaustive]
    WrongSize {
        /// The block.
        block: String,
        /// Its size in bytes.
        needed: u64,
        /// How many bytes were given.
        given: usize,
    },
    /// Two stages give one member different places or types.
    #[error("the stages disagree about {member}: it is {first}, but {second}")]
    #[non_exhaustive]
    StagesDisagree {
        /// The path of the member.
        member: String,
        /// How one stage declares it.
        first: String,
        /// How the other does.
        second: String,
    },
    /// Setting a member would change another that lies on the same bytes.
    #[error("{member} would overwrite {other}: both have byte {offset}")]
    #[non_exhaustive]
    Overlap {
        /// The member that was being set.
        member: String,
        /// The member that it would overwrite.
        other: String,
        /// A byte that both have.
        offset: u64,
    },
    /// This path cannot be set, as no stage declares push constants.
    #[error(
        "no stage declares push constants, so `{}` cannot be set{}",
        split_advice(.0).0,
        split_advice(.0).1
    )]
    NoPushConstants(String),
    /// This push constant was not set.
    #[error("push constant {} is not set{}", split_advice(.0).0, split_advice(.0).1)]
    Unset(String),
    /// A path names no member of its block.
    #[error(transparent)]
    Path(#[from] PathError),
    /// A range is over one of the device's limits.
    #[error(transparent)]
    Limit(#[from] LimitError),
    /// A Vulkan call failed.
    #[error(transparent)]
    Vulkan(#[from] VulkanError),
}

ashpipe_reflect::debug_as_display!(BindError);
