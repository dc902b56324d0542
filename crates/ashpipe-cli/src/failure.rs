//! Why a command failed, and the exit code that says so.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use ashpipe::{BuildError, BuildErrorKind, Error};
use ashpipe_reflect::text::Printable;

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

#[derive(Debug)]
pub(crate) struct Failure {
    fault: Fault,
    message: String,
}

impl Failure {
    pub(crate) fn new(fault: Fault, message: impl Display) -> Self {
        Self { fault, message: message.to_string() }
    }

    /// The input is wrong.
    pub(crate) fn input(message: impl Display) -> Self {
        Self::new(Fault::Input, message)
    }

    /// Something is wrong with the file at `path`.
    pub(crate) fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::input(format_args!("{}: {cause}", Printable(&path.to_string_lossy())))
    }

    pub(crate) fn fault(&self) -> Fault {
        self.fault
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    /// Writes the message to standard error, and returns the exit code.
    pub(crate) fn report(&self) -> ExitCode {
        // With standard error closed, the exit code is all that can be said.
        let _ = writeln!(std::io::stderr(), "error: {}", self.message);
        ExitCode::from(self.fault as u8)
    }
}

impl From<BuildError> for Failure {
    fn from(error: BuildError) -> Self {
        match error.kind() {
            _ if error.is_device_lacking() => Self::new(Fault::DeviceLacks, error),
            BuildErrorKind::Form(_) => Self::new(Fault::DeviceLacks, error),
            BuildErrorKind::Vulkan(_) => Self::new(Fault::Driver, error),
            _ => Self::input(error),
        }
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
