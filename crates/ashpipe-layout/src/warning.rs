//! What Vulkan allows, but is almost surely a mistake.

use std::fmt;

use ashpipe_reflect::{SourcePosition, SourcePositions};

/// Something about a pipeline that does not stop it from being built, but is almost surely a
/// mistake. Displays its message, and then its [positions](Self::positions) in the source.
///
/// # Examples
///
/// ```no_run
/// use ashpipe_layout::{WarningKind, link};
/// # fn check(entries: &[ashpipe_reflect::EntryPoint]) -> Result<(), ashpipe_layout::LinkError> {
/// for warning in link(entries)?.warnings {
///     if warning.kind() != WarningKind::VaryingShape {
///         eprintln!("warning: {warning}");
///     }
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    kind: WarningKind,
    message: String,
    positions: SourcePositions,
}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// Two stages lay out the members of one uniform or storage buffer differently.
    BlockMembers,
    /// Two stages take the same bytes of the push constants for different things.
    PushConstants,
    /// An input reads one output, while the output of its own name is at another location.
    SwappedVaryings,
    /// An input and its output have the same vectors, but not the same arrays or matrices of them.
    VaryingShape,
    /// A fragment output has no colour target, so it is discarded.
    OutputWithoutTarget,
    /// A fragment output is not of its target's numeric type, so the values are undefined.
    OutputType,
    /// State seems to break a rule of Vulkan, in a way that drivers tolerate or that a `pNext`
    /// chain may mend.
    DoubtfulState,
}

impl WarningKind {
    /// Returns a name for the kind that never changes, such as `block-members`.
    pub fn name(self) -> &'static str {
        match self {
            Self::BlockMembers => "block-members",
            Self::PushConstants => "push-constants",
            Self::SwappedVaryings => "swapped-varyings",
            Self::VaryingShape => "varying-shape",
            Self::OutputWithoutTarget => "output-without-target",
            Self::OutputType => "output-type",
            Self::DoubtfulState => "doubtful-state",
        }
    }
}

impl Warning {
    #[doc(hidden)]
    pub fn new(kind: WarningKind, message: String, positions: SourcePositions) -> Self {
        Self { kind, message, positions }
    }

    /// Returns what it is about, for a program to match.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }

    /// Returns the message without the positions. Names from shaders in it are escaped.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Returns where the source has each side. There are none unless the modules have debug
    /// information.
    pub fn positions(&self) -> &[SourcePosition] {
        &self.positions
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.message, self.positions)
    }
}
