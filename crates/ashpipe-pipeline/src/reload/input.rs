//! Where each module of a live pipeline comes from.

use std::path::PathBuf;
use std::sync::Arc;

use super::source::SourceFile;
use super::stamp::Stamp;
use crate::error::Result;
use crate::request::Code;
use crate::shader::{Shader, Source};

pub(super) enum Input {
    /// It has no file.
    Fixed,
    /// The path is absolute, as the working directory may change.
    Spirv(PathBuf),
    Source(Arc<SourceFile>),
}

/// Tells one state of an input from another.
#[derive(Clone, PartialEq)]
pub(super) enum Version {
    Fixed,
    Spirv(Option<Stamp>),
    Source(u64),
}

pub(super) struct Reading {
    pub(super) version: Version,
    /// `None` stands for the shader that the pipeline began with.
    pub(super) shader: Result<Option<Shader>>,
}

impl Input {
    pub(super) fn of(code: &Code) -> std::io::Result<Self> {
        let Source::Loaded(shader) = code.source() else { return Ok(Self::Fixed) };
        if let Some(source) = SourceFile::of(shader) {
            return Ok(Self::Source(source));
        }
        match shader.path() {
            Some(path) => Ok(Self::Spirv(std::path::absolute(path)?)),
            None => Ok(Self::Fixed),
        }
    }

    pub(super) fn has_changed_since(&self, version: &Version) -> bool {
        match self {
            Self::Fixed => false,
            Self::Spirv(file) => *version != Version::Spirv(Stamp::of(file)),
            Self::Source(source) => {
                *version != Version::Source(source.version()) || source.is_edited()
            }
        }
    }

    pub(super) fn wants_another_try(&self) -> bool {
        matches!(self, Self::Source(source) if source.wants_another_try())
    }

    /// Returns `None` if `is_cancelled` ends a compile.
    pub(super) fn read(&self, is_cancelled: &dyn Fn() -> bool) -> Option<Reading> {
        match self {
            Self::Fixed => Some(Reading { version: Version::Fixed, shader: Ok(None) }),
            Self::Spirv(file) => {
                // Stamped first, so that a write during the read counts as a change.
                let version = Version::Spirv(Stamp::of(file));
                Some(Reading { version, shader: Shader::from_file(file).map(Some) })
            }
            Self::Source(source) => {
                let latest = source.refresh(is_cancelled)?;
                let version = Version::Source(latest.version);
                Some(Reading { version, shader: latest.outcome.transpose() })
            }
        }
    }
}

/// All the files that the inputs are known to depend on.
pub(super) fn files_of(inputs: &[Input]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for input in inputs {
        match input {
            Input::Fixed => {}
            Input::Spirv(file) => files.push(file.clone()),
            Input::Source(source) => files.extend(source.files()),
        }
    }
    files
}
