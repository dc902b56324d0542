//! Why a compile gave no shader, and showing a compiler's words safely.

use std::path::Path;

use ashpipe_reflect::text::{Printable, PrintableLines};

use crate::error::{BuildError, BuildErrorKind};

pub(super) enum Failure {
    /// Its outcome is of no more use.
    Stopped,
    /// The source itself is out of reach.
    Io(std::io::Error),
    Compile {
        problem: String,
        output: String,
    },
}

impl Failure {
    pub(super) fn new(problem: impl Into<String>) -> Self {
        Self::saying(problem, "")
    }

    /// With the compiler's own words.
    pub(super) fn saying(problem: impl Into<String>, output: &str) -> Self {
        Self::Compile { problem: problem.into(), output: output.to_owned() }
    }

    /// Adds a likely cause, ahead of the compiler's words.
    pub(super) fn noting(mut self, note: &str) -> Self {
        if let Self::Compile { problem, .. } = &mut self {
            *problem += &format!("; {note}");
        }
        self
    }

    pub(super) fn about(self, source: &Path) -> BuildError {
        let error = match self {
            Self::Stopped => BuildErrorKind::Abandoned.into(),
            Self::Io(error) => BuildError::from(error),
            Self::Compile { problem, output } => {
                let problem = Printable(&problem).to_string();
                // A compiler quotes its source, which may hold anything.
                let output = PrintableLines(output.trim_end()).to_string();
                BuildErrorKind::Compile { problem, output }.into()
            }
        };
        error.about(Some(&source.to_string_lossy()))
    }
}
