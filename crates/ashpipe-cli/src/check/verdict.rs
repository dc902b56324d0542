//! How pipelines fare under profiles.

use ashpipe::{BuildError, Checked, Warning};

use crate::failure::{Failure, Fault};

/// How one pipeline fares under one profile.
#[derive(Clone)]
pub(super) enum Verdict {
    Runs(Box<Checked>),
    Lacks(BuildError),
    /// It is wrong in itself, or cannot have the form that was asked for.
    Fails(Failure),
}

impl From<Result<Checked, BuildError>> for Verdict {
    fn from(result: Result<Checked, BuildError>) -> Self {
        match result {
            Ok(checked) => Self::Runs(Box::new(checked)),
            Err(error) if error.is_device_lacking() => Self::Lacks(error),
            Err(error) => Self::Fails(error.into()),
        }
    }
}

impl Verdict {
    pub(super) fn checked(&self) -> Option<&Checked> {
        if let Self::Runs(checked) = self { Some(checked) } else { None }
    }

    pub(super) fn fault(&self) -> Option<Fault> {
        match self {
            Self::Runs(_) => None,
            Self::Lacks(_) => Some(Fault::DeviceLacks),
            Self::Fails(failure) => Some(failure.fault()),
        }
    }
}

/// How one pipeline fares under each profile.
pub(super) struct Verdicts {
    pub(super) name: String,
    pub(super) results: Vec<Verdict>,
    /// Those that are known even if it runs nowhere.
    pub(super) link_warnings: Vec<Warning>,
}

impl Verdicts {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), results: Vec::new(), link_warnings: Vec::new() }
    }

    /// They are the same under every profile.
    pub(super) fn warnings(&self) -> &[Warning] {
        match self.results.iter().find_map(Verdict::checked) {
            Some(checked) => checked.warnings(),
            None => &self.link_warnings,
        }
    }
}
