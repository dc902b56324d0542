//! Why a command failed, and the exit code that says so.

use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;

use ashpipe::{BuildError, BuildErrorKind, Error, SourcePosition};
use ashpipe_reflect::SpecError;
use ashpipe_reflect::text::Printable;

use crate::diagnostic;

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

/// Whose fault a failure is. The numbers are the exit codes; 2 is clap's, for usage errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The input is wrong.
    Input = 1,
    /// The input is fine, but the device lacks something, or the form cannot hold it.
    DeviceLacks = 3,
    /// The validation layer or the driver objected.
    Driver = 4,
}

impl Fault {
    /// The one that decides the exit code. A lack is the mildest, as another device may mend it.
    pub(crate) fn worst(faults: &[Self]) -> Option<Self> {
        [Self::Driver, Self::Input, Self::DeviceLacks]
            .into_iter()
            .find(|fault| faults.contains(fault))
    }

    /// What a summary calls a pipeline with this fault.
    pub(crate) fn verdict(self) -> &'static str {
        match self {
            Self::Input => "wrong",
            Self::DeviceLacks => "unsupported",
            Self::Driver => "rejected by the layer or driver",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    fault: Fault,
    message: String,
    positions: Vec<SourcePosition>,
}

impl Failure {
    pub(crate) fn new(fault: Fault, message: impl Display) -> Self {
        Self { fault, message: message.to_string(), positions: Vec::new() }
    }

    /// Has it start with the files that it concerns.
    pub(crate) fn about(self, subject: &str) -> Self {
        Self { message: format!("{}: {}", Printable(subject), self.message), ..self }
    }

    /// Adds a line of advice.
    pub(crate) fn noting(self, note: &str) -> Self {
        Self { message: format!("{}\nnote: {note}", self.message), ..self }
    }

    /// Has it point at these lines of source.
    pub(crate) fn at(self, positions: &[SourcePosition]) -> Self {
        Self { positions: positions.to_vec(), ..self }
    }

    /// The input is wrong.
    pub(crate) fn input(message: impl Display) -> Self {
        Self::new(Fault::Input, message)
    }

    /// Something is wrong with the file at `path`.
    pub(crate) fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::input(cause).about(&path.to_string_lossy())
    }

    pub(crate) fn fault(&self) -> Fault {
        self.fault
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn positions(&self) -> &[SourcePosition] {
        &self.positions
    }

    /// Writes the message to standard error, and returns the exit code.
    pub(crate) fn report(&self) -> ExitCode {
        diagnostic::error(&self.message, &self.positions);
        ExitCode::from(self.fault as u8)
    }
}

impl From<&SpecError> for Failure {
    fn from(error: &SpecError) -> Self {
        Self::input(error).at(error.positions())
    }
}

impl From<BuildError> for Failure {
    fn from(error: BuildError) -> Self {
        let fault = match error.kind() {
            _ if error.is_device_lacking() => Fault::DeviceLacks,
            BuildErrorKind::Form(_) => Fault::DeviceLacks,
            BuildErrorKind::Vulkan(_) => Fault::Driver,
            _ => Fault::Input,
        };
        Self::new(fault, error.message()).at(&error.positions())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Build(error) => error.into(),
            Error::File(_) => Self::input(error),
            Error::Vulkan(_) | Error::DeviceLost => Self::new(Fault::Driver, error),
            _ => Self::new(Fault::DeviceLacks, error),
        }
    }
}
