//! Why a pipeline was not built.

use std::fmt;
use std::sync::Arc;

use ashpipe_layout::{LayoutError, LimitError, LinkError, VulkanError};
use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{ParseError, SourcePosition, SourcePositions, SpecError};
use ashpipe_rewrite::RewriteError;

use crate::profile::{Lack, Profile, Requirement};

pub(crate) type Result<T, E = BuildError> = std::result::Result<T, E>;

/// A shader could not be loaded, or a pipeline or layout could not be built. Displays the names of
/// the shaders concerned, where they have any, then the cause, and then its
/// [positions](Self::positions) in the source.
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::BuildError;
///
/// fn report(error: &BuildError) {
///     eprintln!("{}", error.message());
///     for position in error.positions().iter() {
///         eprintln!("see line {} of {:?}", position.line(), position.file());
///     }
///     if error.is_device_lacking() {
///         eprintln!("another device may do");
///     }
/// }
/// ```
#[derive(Clone)]
pub struct BuildError(Box<Details>);

#[derive(Clone)]
struct Details {
    subject: Option<String>,
    kind: BuildErrorKind,
    lacks: Vec<Lack>,
    /// Those that neither the kind nor the lacks have room for.
    positions: SourcePositions,
}

impl BuildError {
    fn new(kind: BuildErrorKind, lacks: Vec<Lack>) -> Self {
        Self(Box::new(Details {
            subject: None,
            kind,
            lacks,
            positions: SourcePositions::default(),
        }))
    }

    /// Returns the cause.
    pub fn kind(&self) -> &BuildErrorKind {
        &self.0.kind
    }

    /// Returns where the shaders' source has what the error is about: for each side its declaration
    /// or, failing that, its first use. There are none unless the modules have debug information.
    pub fn positions(&self) -> SourcePositions {
        let mut positions = self.0.positions.clone();
        match self.kind() {
            BuildErrorKind::Link(error) => positions.add_all(&error.positions()),
            BuildErrorKind::Spec(error) => positions.add_all(error.positions()),
            _ => {}
        }
        for lack in self.lacks() {
            positions.add_all(lack.positions());
        }
        positions
    }

    /// Returns the message without the positions, for showing those in your own way.
    pub fn message(&self) -> String {
        let Details { subject, kind, lacks, .. } = &*self.0;
        let mut message = match kind {
            BuildErrorKind::Link(error) => error.message(),
            _ => kind.to_string(),
        };
        // This kind has room for only the first.
        if let BuildErrorKind::Limit(_) = kind {
            for lack in lacks.iter().skip(1) {
                message += &format!(";\n  and it lacks {lack}");
            }
        }
        match subject {
            Some(subject) => format!("{}: {message}", Printable(subject)),
            None => message,
        }
    }

    /// Returns whether the input is fine, and it is the device that lacks a feature, a format or room
    /// under a limit.
    pub fn is_device_lacking(&self) -> bool {
        use BuildErrorKind::*;
        matches!(self.kind(), Unsupported { .. } | Limit(_))
    }

    /// Returns all that the device or profile lacks, with what needs each. The list is empty for
    /// other errors.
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
        Err(Self::new(kind, lacks))
    }

    /// Adds where the source has what it is about.
    pub(crate) fn at(mut self, positions: &[SourcePosition]) -> Self {
        self.0.positions.add_all(positions);
        self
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
        write!(f, "{}{}", self.message(), self.positions())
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
    /// A shader could not be compiled from its source, with the `reload` feature.
    #[error("{problem}{}{output}", if output.is_empty() { "" } else { ":\n" })]
    #[non_exhaustive]
    Compile {
        /// What went wrong, in one line.
        problem: String,
        /// What the compiler said, if anything. Control characters but line feeds are escaped.
        output: String,
    },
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
        Self::new(kind, lacks)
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
                Self::new(kind, vec![lack])
            }
            other => BuildErrorKind::state(other.to_string()).into(),
        }
    }
}

ashpipe_reflect::debug_as_display!(BuildError);
