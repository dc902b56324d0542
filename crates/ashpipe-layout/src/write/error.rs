//! Why a resource or a value was refused.

use ashpipe_reflect::text::{Printable, Suggestion};
use ashpipe_reflect::{PathError, SourcePosition, SourcePositions};

use super::refusal::Details;
use crate::{LimitError, VulkanError};

/// A message lists no more than this many of the declared names.
const MAX_LISTED_NAMES: usize = 16;

/// The end of the message about an undeclared resource: a suggestion, or else what there is.
fn hint(instead: Option<&str>, nearest: Option<&str>, declared: &[String]) -> String {
    if let Some(instead) = instead {
        return format!("; that is {instead}");
    }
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

/// The first line of a tuple variant's string. Names are escaped, so none has a line break.
fn label(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// The end of a tuple variant's message, from the second line of its string.
fn advice(text: &str) -> String {
    match text.split_once('\n') {
        Some((_, advice)) => format!("; {advice}"),
        None => String::new(),
    }
}

/// A resource or a value does not suit the shader, or was left out.
///
/// The strings are ready for display, and their wording may change. `ashpipe`'s recorder adds the
/// names of the pipeline and of the resource to them, and the call that would mend the mistake.
/// In a variant that has only one string, that advice is the string's second line.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BindError {
    /// No stage declares a resource of that name or number.
    #[error("no stage declares a resource {selector}{}", hint(instead.as_deref(), nearest.as_deref(), declared))]
    #[non_exhaustive]
    Undeclared {
        /// The name or number that was asked for.
        selector: String,
        /// The declared name that it may be a misspelling of.
        nearest: Option<String>,
        /// All the declared names.
        declared: Vec<String>,
        /// What else the shaders have of that name, such as a push constant.
        instead: Option<String>,
    },
    /// Several bindings have this name.
    #[error("several bindings are {0}; pick one by `(set, binding)`")]
    Ambiguous(String),
    /// What was given has the wrong kind, usage, size, offset or format for its variable or set.
    #[error("{resource} {problem}{}{positions}", details.advice)]
    #[non_exhaustive]
    Unsuited {
        /// The variable, or the set.
        resource: String,
        /// What is wrong, as the rest of a sentence.
        problem: String,
        /// Where the shaders' source declares the variable.
        positions: SourcePositions,
        #[doc(hidden)]
        details: Box<Details>,
    },
    /// The shaders use this resource, but nothing is bound to it.
    #[error("{} is not bound{}", label(.0), advice(.0))]
    Unbound(String),
    /// This resource is not a uniform or storage buffer, and so has no members.
    #[error("the resource {0} is not a uniform or storage buffer")]
    NotABlock(String),
    /// A value does not convert to its member's type without loss.
    #[error("{member} is {ty}, and cannot be set to {value}{positions}")]
    #[non_exhaustive]
    WrongValue {
        /// The path of the member.
        member: String,
        /// Its type in the shader.
        ty: String,
        /// The value that was given.
        value: String,
        /// Where the shaders' source declares the member.
        positions: SourcePositions,
    },
    /// The bytes that were given for a whole block do not have its size.
    #[error("{block} takes {needed} bytes, but {given} were given{positions}")]
    #[non_exhaustive]
    WrongSize {
        /// The block.
        block: String,
        /// Its size in bytes.
        needed: u64,
        /// How many bytes were given.
        given: usize,
        /// Where the shaders' source declares the block.
        positions: SourcePositions,
    },
    /// Two stages give one member different places or types.
    #[error("the stages disagree about {member}: it is {first}, but {second}{positions}")]
    #[non_exhaustive]
    StagesDisagree {
        /// The path of the member.
        member: String,
        /// How one stage declares it.
        first: String,
        /// How the other does.
        second: String,
        /// Where the shaders' source declares the member, in each of the two stages.
        positions: SourcePositions,
    },
    /// Setting a member would change another that lies on the same bytes.
    #[error("{member} would overwrite {other}: both have byte {offset}{positions}")]
    #[non_exhaustive]
    Overlap {
        /// The member that was being set.
        member: String,
        /// The member that it would overwrite.
        other: String,
        /// A byte that both have.
        offset: u64,
        /// Where the shaders' source declares the two members.
        positions: SourcePositions,
    },
    /// This path cannot be set, as no stage declares push constants.
    #[error("no stage declares push constants, so `{}` cannot be set{}", label(.0), advice(.0))]
    NoPushConstants(String),
    /// This push constant was not set.
    #[error("push constant {} is not set{}", label(.0), advice(.0))]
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

impl BindError {
    /// Returns where the shaders' source has the variables or members that the error is about: for
    /// each its declaration or, failing that, its first use. The message ends with them.
    ///
    /// There are none unless the modules have debug information. [`Unbound`](Self::Unbound) and
    /// [`Unset`](Self::Unset) have none either, but give `FILE:LINE` in their text.
    pub fn positions(&self) -> &[SourcePosition] {
        match self {
            Self::Unsuited { positions, .. }
            | Self::WrongValue { positions, .. }
            | Self::WrongSize { positions, .. }
            | Self::StagesDisagree { positions, .. }
            | Self::Overlap { positions, .. } => positions,
            _ => &[],
        }
    }
}

ashpipe_reflect::debug_as_display!(BindError);
