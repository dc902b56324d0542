//! Why a profile could not be read.

use std::path::{Path, PathBuf};

use ashpipe_reflect::text::{Printable, Suggestion, nearest};

use super::gather::{MAX_EXTENSIONS, MAX_PARTS};
use super::{MAX_FILE_BYTES, MAX_PROFILES};

/// An error in reading a Vulkan Profiles file. It displays the path and then the cause.
#[derive(thiserror::Error)]
#[error("{}: {kind}", Printable(&path.to_string_lossy()))]
pub struct ProfileError {
    path: PathBuf,
    kind: ProfileErrorKind,
}

impl ProfileError {
    pub(super) fn new(path: &Path, kind: ProfileErrorKind) -> Self {
        Self { path: path.to_owned(), kind }
    }

    /// Returns the path of the file, or the name that
    /// [`ProfileFile::from_json`](super::ProfileFile::from_json) was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the cause of the error.
    pub fn kind(&self) -> &ProfileErrorKind {
        &self.kind
    }
}

ashpipe_reflect::debug_as_display!(ProfileError);

/// The cause of a [`ProfileError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileErrorKind {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The file is larger than 64 MiB.
    #[error("the file is over the limit of {MAX_FILE_BYTES} bytes")]
    TooLarge,
    /// The file has more than 1024 profiles.
    #[error("the file has more than {MAX_PROFILES} profiles")]
    TooManyProfiles,
    /// The file is not JSON. The text ends with a line and a column.
    #[error("the file is not JSON: {}", Printable(.0))]
    NotJson(String),
    /// The file is JSON, but not of the Vulkan Profiles format. The text ends with a line and a
    /// column, or with the keys that lead to the place.
    #[error("the file is not a Vulkan profile: {}", Printable(.0))]
    NotAProfile(String),
    /// The file has no profile of the name that was asked for.
    #[error("there is no profile named `{}`{}", Printable(name), hint(name, found))]
    #[non_exhaustive]
    NoSuchProfile {
        /// The name that was asked for.
        name: String,
        /// The names of the file's profiles.
        found: Vec<String>,
    },
    /// The file has the profiles of these names, where only one was expected.
    #[error("the file has several profiles, so one must be named: {}", list(.0))]
    SeveralProfiles(Vec<String>),
    #[error(
        "`{}` builds on `{base}`, which is missing: put {base}.json beside this file, or give the \
         file that has it too",
        Printable(profile),
        base = Printable(base)
    )]
    /// A profile builds on another, which was not found.
    #[non_exhaustive]
    MissingBase {
        /// The name of the profile that builds on `base`.
        profile: String,
        /// The name of the missing profile.
        base: String,
    },
    /// The profile of this name is made of more than 256 capability blocks and profiles.
    #[error("`{}` is made of more than {MAX_PARTS} blocks and profiles", Printable(.0))]
    TooManyParts(String),
    /// The capability blocks of the profile of this name list more than 4096 extensions in all.
    #[error("the blocks of `{}` list more than {MAX_EXTENSIONS} extensions", Printable(.0))]
    TooManyExtensions(String),
}

impl ProfileErrorKind {
    /// `place` is the keys that lead to what is wrong.
    pub(super) fn at(place: &[&str], cause: impl std::fmt::Display) -> Self {
        Self::NotAProfile(format!("{cause} at {}", place.join(".")))
    }
}

fn hint(wanted: &str, found: &[String]) -> String {
    match nearest(wanted, found.iter().map(String::as_str)) {
        Some(close) if found.len() > MOST_LISTED => Suggestion(Some(close)).to_string(),
        _ => format!("; the file has {}", list(found)),
    }
}

const MOST_LISTED: usize = 16;

fn list(names: &[String]) -> String {
    let listed = names[..names.len().min(MOST_LISTED)].join(", ");
    let more = if names.len() > MOST_LISTED { ", ..." } else { "" };
    format!("{}{more}", Printable(&listed))
}
