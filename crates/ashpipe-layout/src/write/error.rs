//! Why a resource or a value was refused.

use ashpipe_reflect::PathError;
use ashpipe_reflect::text::{Printable, Suggestion};

use crate::LimitError;

fn hint(nearest: Option<&str>, declared: &[String]) -> String {
    const MOST: usize = 16;
    let names: Vec<_> =
        declared.iter().take(MOST).map(|name| format!("`{}`", Printable(name))).collect();
    match nearest {
        None if names.is_empty() => {
            "; this layout knows no names, so bind by `(set, binding)`".into()
        }
        None => format!(
            "; declared: {}{}",
            names.join(", "),
            if declared.len() > MOST { ", ..." } else { "" }
        ),
        Some(_) => Suggestion(nearest).to_string(),
    }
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
}

ashpipe_reflect::debug_as_display!(BindError);
