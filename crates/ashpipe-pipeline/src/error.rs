//! Why a pipeline was not built.

use std::fmt;
use std::sync::Arc;

use ashpipe_layout::{LayoutError, LimitError, LinkError, VulkanError};
use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{ParseError, SpecError};
use ashpipe_rewrite::RewriteError;

use crate::profile::{Lack, Profile, Requirement};

pub(crate) type Result<T, E = BuildError> = std::result::Result<T, E>;

/// A shader could not be loaded, or a pipeline or layout could not be built. Displays the names of
/// the shaders concerned, where they have any, and then the cause.
#[derive(Clone)]
pub struct BuildError(Box<Details>);

#[derive(Clone)]
struct Details {
    subject: Option<String>,
    kind: BuildErrorKind,
    lacks: Vec<Lack>,
}

impl BuildError {
    /// The cause.
    pub fn kind(&self) -> &BuildErrorKind {
        &self.0.kind
    }

    /// Whether the input is fine, and this device lacks a feature, a format or room under a limit.
    pub fn is_device_lacking(&self) -> bool {
        use BuildErrorKind::*;
        matches!(self.kind(), Unsupported { .. } | Limit(_))
    }

    /// All that the device or profile lacks, with what needs each. It is empty for other errors.
    pub fn lacks(&self) -> &[Lack] {
        &self.0.lacks
    }

    /// Fails if there are any `lacks`. The first decides the kind of error.
    pub(crate) fn if_lacking(profile: &Profile, lacks: Vec<Lack>) -> Result<()> {
        let Some(first) = lacks.first() else { return Ok(()) };
        let kind = match first.limit_error() {
            Some(error) => BuildErrorKind::Limit(error.clone()),
            None => BuildErrorKind::Unsupported {
                device: profile.name().into(),
                lacking: lacks.iter().map(Lack::to_string).collect(),
                requirements: lacks.iter().filter_map(Lack::requirement).cloned().collect(),
            },
        };
        Err(Self(Box::new(Details { subject: None, kind, lacks })))
    }

    /// Says what it is about, unless something more exact is known already.
    pub(crate) fn about(mut self, subject: Option<&str>) -> Self {
        if self.0.subject.is_none() {
            self.0.subject = subject.map(str::to_owned);
        }
        self
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { subject, kind, lacks } = &*self.0;
        if let Some(subject) = subject {
            write!(f, "{}: ", Printable(subject))?;
        }
        kind.fmt(f)?;
        // This kind has room for only the first.
        if let BuildErrorKind::Limit(_) = kind {
            for lack in lacks.iter().skip(1) {
                write!(f, ";\n  and it lacks {lack}")?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for BuildError {}

/// The cause of a [`BuildError`].
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum BuildErrorKind {
    #[error(transparent)]
    Io(Arc<std::io::Error>),
    #[error(transparent)]
    Parse(ParseError),
    #[error("the module has no {wanted}; it has {}", if found.is_empty() { "none".into() } else { found.join(", ") })]
    #[non_exhaustive]
    NoEntryPoint { wanted: String, found: Vec<String> },
    #[error(transparent)]
    Spec(SpecError),
    #[error(transparent)]
    Link(LinkError),
    /// The state that was asked for does not suit the shaders, or contradicts itself.
    #[error("{}", .0.join("\n"))]
    State(Vec<String>),
    #[error(transparent)]
    Rewrite(RewriteError),
    /// `lacking` is ready for display; `requirements` holds those of them that can be enabled.
    #[error("{} lacks, or was created without, {}", Printable(device), lacking.join(";\n  and "))]
    #[non_exhaustive]
    Unsupported { device: String, lacking: Vec<String>, requirements: Vec<Requirement> },
    #[error(transparent)]
    Limit(LimitError),
    #[error(transparent)]
    Vulkan(VulkanError),
    #[error("the builder has no context; use `from_spirv`, or `with_context`")]
    NoContext,
    #[error("the build was abandoned: its context was dropped, or its thread panicked")]
    Abandoned,
    /// The request is sound, but not in the form that it asks for, on any device.
    #[error("{0}")]
    Form(String),
}

impl BuildErrorKind {
    pub(crate) fn state(problem: impl Into<String>) -> Self {
        Self::State(vec![problem.into()])
    }
}

impl From<BuildErrorKind> for BuildError {
    #[cold]
    fn from(kind: BuildErrorKind) -> Self {
        let mut lacks = Vec::new();
        if let BuildErrorKind::Limit(error) = &kind {
            // This came from a device, which states all its limits.
            lacks.push(Lack::limit(error.clone(), false));
        }
        Self(Box::new(Details { subject: None, kind, lacks }))
    }
}

macro_rules! causes {
    ($($variant:ident($source:ty)),*) => {$(
        impl From<$source> for BuildError {
            #[cold]
            fn from(source: $source) -> Self {
                BuildErrorKind::$variant(source.into()).into()
            }
        }
    )*};
}
causes!(
    Io(std::io::Error),
    Parse(ParseError),
    Spec(SpecError),
    Link(LinkError),
    Rewrite(RewriteError),
    Limit(LimitError),
    Vulkan(VulkanError)
);

impl From<LayoutError> for BuildError {
    fn from(error: LayoutError) -> Self {
        match error {
            LayoutError::Link(error) => error.into(),
            LayoutError::Limit(error) => error.into(),
            LayoutError::Vulkan(error) => error.into(),
            LayoutError::MutableTypes { device, types, .. } => {
                let name = format!("mutable descriptors of {types:?}");
                let lack = Lack::property(name, "a mutable binding", "fewer types".into());
                let lacking = vec![lack.to_string()];
                let kind =
                    BuildErrorKind::Unsupported { device, lacking, requirements: Vec::new() };
                Self(Box::new(Details { subject: None, kind, lacks: vec![lack] }))
            }
            other => BuildErrorKind::state(other.to_string()).into(),
        }
    }
}

ashpipe_reflect::debug_as_display!(BuildError);
