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

/// What was given does not suit the shader. Variables are named ready for display.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum BindError {
    #[error("no stage declares a resource {selector}{}", hint(nearest.as_deref(), declared))]
    #[non_exhaustive]
    Undeclared { selector: String, nearest: Option<String>, declared: Vec<String> },
    #[error("several bindings are {0}; pick one by `(set, binding)`")]
    Ambiguous(String),
    #[error("{resource} {problem}")]
    #[non_exhaustive]
    Unsuited { resource: String, problem: String },
    #[error("{0} is not bound")]
    Unbound(String),
    #[error("the resource {0} is not a uniform or storage buffer")]
    NotABlock(String),
    #[error("{member} is {ty}, and cannot be set to {value}")]
    #[non_exhaustive]
    WrongValue { member: String, ty: String, value: String },
    #[error("{block} takes {needed} bytes, but {given} were given")]
    #[non_exhaustive]
    WrongSize { block: String, needed: u64, given: usize },
    #[error("the stages disagree about {member}: it is {first}, but {second}")]
    #[non_exhaustive]
    StagesDisagree { member: String, first: String, second: String },
    #[error("{member} would overwrite {other}: both have byte {offset}")]
    #[non_exhaustive]
    Overlap { member: String, other: String, offset: u64 },
    #[error("no stage declares push constants, so `{0}` cannot be set")]
    NoPushConstants(String),
    #[error("push constant {0} is not set")]
    Unset(String),
    #[error(transparent)]
    Path(#[from] PathError),
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error(transparent)]
    Vulkan(#[from] VulkanError),
}

ashpipe_reflect::debug_as_display!(BindError);
