//! One thing that a pipeline needs and a device does not have.

use std::fmt;

use ash::vk;
use ashpipe_layout::LimitError;
use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{SourcePosition, SourcePositions};

use super::{Enable, Requirement, flag_list};

/// One thing that a pipeline needs, and that a device or a profile does not have.
///
/// [`BuildError::lacks`](crate::BuildError::lacks) and [`Profile::lacks`](crate::Profile::lacks)
/// list them. It displays as `feature shaderFloat64, for capability Float64`, then the variables
/// that need it, and then what is offered instead.
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::{BuildError, LackKind};
///
/// fn explain(error: &BuildError) {
///     for lack in error.lacks() {
///         match (lack.kind(), lack.offered()) {
///             (LackKind::Limit, Some(limit)) => println!("{} is only {limit}", lack.name()),
///             _ => println!("{} is missing, for {}", lack.name(), lack.needed_by()),
///         }
///     }
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lack {
    name: String,
    needed_by: String,
    offered: Option<String>,
    cause: Cause,
    pub(super) positions: SourcePositions,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Cause {
    Requirement(Requirement),
    Limit { error: LimitError, is_assumed: bool },
    Format,
    Property,
}

/// The kind of thing that a [`Lack`] is. Where any of several would do, it is that of the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LackKind {
    /// A later version of Vulkan.
    Version,
    /// A device extension.
    Extension,
    /// A device feature.
    Feature,
    /// A property other than a limit, such as a subgroup operation or a sample count.
    Property,
    /// Support for a format in some use, such as a vertex attribute.
    Format,
    /// Room under a device limit.
    Limit,
    /// Something newer than ashpipe, which it cannot look for.
    Unknown,
}

impl LackKind {
    /// Returns the kind's name in lower case, such as `feature`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Version => "version",
            Self::Extension => "extension",
            Self::Feature => "feature",
            Self::Property => "property",
            Self::Format => "format",
            Self::Limit => "limit",
            Self::Unknown => "unknown",
        }
    }
}

impl Lack {
    fn new(name: String, needed_by: String, offered: Option<String>, cause: Cause) -> Self {
        Self { name, needed_by, offered, cause, positions: SourcePositions::default() }
    }

    /// `culprits` is the phrase that names what in the shaders needs it.
    pub(super) fn unmet(
        requirement: &Requirement,
        culprits: Option<String>,
        offered: Option<String>,
    ) -> Self {
        let mut needed_by = Printable(requirement.reason()).to_string();
        if let Some(culprits) = culprits {
            needed_by = format!("{needed_by}, {culprits}");
        }
        let cause = Cause::Requirement(requirement.clone());
        Self::new(requirement.alternatives(), needed_by, offered, cause)
    }

    pub(crate) fn limit(error: LimitError, is_assumed: bool) -> Self {
        // There it is the subject of a sentence, and may close an aside with a comma.
        let needed_by = error.what.trim_end_matches(',').to_owned();
        let offered = Some(error.limit.to_string());
        Self::new(error.name.clone(), needed_by, offered, Cause::Limit { error, is_assumed })
    }

    /// `role` is what the format is wanted as, such as `vertex format`.
    pub(crate) fn format(
        format: vk::Format,
        role: &str,
        needed_by: String,
        offered: vk::FormatFeatureFlags2,
    ) -> Self {
        use vk::FormatFeatureFlags2 as Features;
        // The other uses are many, and no help in choosing a format for a pipeline.
        let for_pipelines = Features::VERTEX_BUFFER
            | Features::COLOR_ATTACHMENT
            | Features::COLOR_ATTACHMENT_BLEND
            | Features::DEPTH_STENCIL_ATTACHMENT;
        let offered = match offered & for_pipelines {
            uses if uses.is_empty() => None,
            uses => Some(format!("only {}", flag_list(uses))),
        };
        Self::new(format!("{format:?} as a {role}"), needed_by, offered, Cause::Format)
    }

    pub(crate) fn property(name: String, needed_by: impl Into<String>, offered: String) -> Self {
        Self::new(name, needed_by.into(), Some(offered), Cause::Property)
    }

    /// Returns the kind of thing that is lacking.
    pub fn kind(&self) -> LackKind {
        match &self.cause {
            Cause::Requirement(requirement) => match requirement.any_of().first() {
                Some(Enable::Version(_)) => LackKind::Version,
                Some(Enable::Extension(_)) => LackKind::Extension,
                Some(Enable::Feature(_)) => LackKind::Feature,
                Some(Enable::Property(_)) => LackKind::Property,
                None => LackKind::Unknown,
            },
            Cause::Limit { .. } => LackKind::Limit,
            Cause::Format => LackKind::Format,
            Cause::Property => LackKind::Property,
        }
    }

    /// Returns the name of what is lacking, such as `feature shaderFloat64` or
    /// `maxPushConstantsSize`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns what needs the missing thing, with the variables or constants concerned, ready for
    /// display.
    pub fn needed_by(&self) -> &str {
        &self.needed_by
    }

    /// Returns what the device has instead, such as a limit's value, ready for display.
    pub fn offered(&self) -> Option<&str> {
        self.offered.as_deref()
    }

    /// Returns whether this is a limit that the profile does not state. What is
    /// [offered](Self::offered) is then the least that Vulkan guarantees, and a real device may
    /// well have more.
    pub fn is_assumed(&self) -> bool {
        matches!(self.cause, Cause::Limit { is_assumed: true, .. })
    }

    /// Returns the requirement that is not met, or `None` if a format, a limit or the like is
    /// lacking.
    pub fn requirement(&self) -> Option<&Requirement> {
        match &self.cause {
            Cause::Requirement(requirement) => Some(requirement),
            _ => None,
        }
    }

    /// Returns where the shaders' source has what needs it. There are none unless the modules have
    /// debug information.
    pub fn positions(&self) -> &[SourcePosition] {
        &self.positions
    }

    pub(crate) fn limit_error(&self) -> Option<&LimitError> {
        match &self.cause {
            Cause::Limit { error, .. } => Some(error),
            _ => None,
        }
    }
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            // This one says how to vouch for it.
            Cause::Requirement(unknown) if unknown.any_of().is_empty() => return unknown.fmt(f),
            Cause::Limit { .. } => f.write_str("room under ")?,
            _ => {}
        }
        write!(f, "{}, for {}", self.name, self.needed_by)?;
        match &self.offered {
            Some(least) if self.is_assumed() => {
                write!(f, " (not stated; Vulkan guarantees {least})")
            }
            Some(offered) => write!(f, " (it has {offered})"),
            None => Ok(()),
        }
    }
}
