//! Why a pipeline was not built.

use std::fmt;
use std::sync::Arc;

use ashpipe_layout::{LayoutError, LimitError, LinkError, VulkanError};
use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{ParseError, SourcePosition, SourcePositions, SpecError};
use ashpipe_rewrite::RewriteError;

use crate::profile::{Lack, Profile, Requirement};

pub(crate) type Result<T, E = BuildError> = std::result::Result<T, E>;

/// The error for a shader that cannot be loaded, or a pipeline or layout that cannot be built.
///
/// It displays the names of the shaders concerned, where they have any, then the cause, and then
/// its [positions](Self::positions) in the source.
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

    /// Returns whether the input is fine, and it is the device that lacks a feature, a format or
    /// room under a limit.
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
pub enum BuildErrorKind {
    /// A file could not be read, or another call to the operating system failed.
    #[error(transparent)]
    Io(Arc<std::io::Error>),
    /// The input is not a SPIR-V module that can be reflected.
    #[error(transparent)]
    Parse(ParseError),
    /// A module has no entry point of the name or stage that was asked for.
    #[error("the module has no {wanted}; it has {}", if found.is_empty() { "none".into() } else { found.join(", ") })]
    #[non_exhaustive]
    NoEntryPoint {
        /// The entry point that was asked for, ready for display.
        wanted: String,
        /// The module's entry points, ready for display. A long list is cut short.
        found: Vec<String>,
    },
    /// Specialization constants could not be set, or their values make a module invalid.
    #[error(transparent)]
    Spec(SpecError),
    /// The stages do not fit each other, the layout or the vertex buffers.
    #[error(transparent)]
    Link(LinkError),
    /// The state that was asked for does not suit the shaders, or contradicts itself.
    #[error("{}", .0.join("\n"))]
    State(Vec<String>),
    /// A module needs a rewrite that cannot be made.
    #[error(transparent)]
    Rewrite(RewriteError),
    /// The device lacks a version, extension, feature, property or format, or was created without
    /// it. [`BuildError::lacks`] has the details.
    #[error("{} lacks, or was created without, {}", Printable(device), lacking.join(";\n  and "))]
    #[non_exhaustive]
    Unsupported {
        /// The name of the device or profile.
        device: String,
        /// Each thing that it lacks, ready for display.
        lacking: Vec<String>,
        /// Those of them that are [`Requirement`]s, rather than formats, limits or the like.
        requirements: Vec<Requirement>,
    },
    /// A limit of the device is exceeded. [`BuildError::lacks`] lists all else that it lacks too.
    #[error(transparent)]
    Limit(LimitError),
    /// A Vulkan call failed.
    #[error(transparent)]
    Vulkan(VulkanError),
    /// The builder was asked to build, but has no [`Context`](crate::Context).
    #[error("the builder has no context; use `from_spirv`, or `with_context`")]
    NoContext,
    /// A build was given up, because its context was dropped or its thread panicked.
    #[error("the build was abandoned: its context was dropped, or its thread panicked")]
    Abandoned,
    /// The pipeline cannot have the shader objects, ray-tracing libraries or descriptor model that
    /// were asked for, on any device. The text says why.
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
