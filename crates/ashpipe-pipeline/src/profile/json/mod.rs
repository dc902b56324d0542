//! Reading the Vulkan Profiles JSON format.
//!
//! A file holds blocks of capabilities, and profiles that name them. Each block is read into
//! [`Facts`]. A profile gathers the facts of its blocks and of the profiles that it builds on, and
//! what they leave unsaid is then filled in from Vulkan's guarantees.

mod block;
mod document;
mod error;
mod facts;
mod figure;
mod gather;
mod least_features;
mod least_formats;
mod least_limits;
mod names;
mod reported;
mod resolve;

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::document::Entry;
pub use self::error::{ProfileError, ProfileErrorKind};
use self::facts::Facts;
use super::Profile;

/// The largest that is published has half a MiB.
const MAX_FILE_BYTES: usize = 64 << 20;

/// Profiles can share their blocks, so a file's size does not bound the work of reading them all.
const MAX_PROFILES: usize = 1024;

/// A file of the [Vulkan Profiles] format, such as `vulkaninfo --json` writes. It holds one
/// [`Profile`] or several.
///
/// [Vulkan Profiles]: https://github.com/KhronosGroup/Vulkan-Profiles
///
/// # Examples
///
/// ```no_run
/// use ashpipe_pipeline::{PipelineBuilder, ProfileFile, Shader};
///
/// let roadmap = ProfileFile::open("VP_KHR_roadmap.json")?.profile("VP_KHR_roadmap_2022", &[])?;
/// PipelineBuilder::without_context(&Shader::from_file("blur.comp.spv")?).check(&roadmap)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct ProfileFile {
    path: PathBuf,
    /// Whether `path` is a real file's, beside which others can be looked for.
    is_on_disk: bool,
    blocks: BTreeMap<String, Arc<Facts>>,
    profiles: BTreeMap<String, Entry>,
}

impl ProfileFile {
    /// Reads a Vulkan Profiles file, in UTF-8 or, with a byte order mark, in UTF-16.
    ///
    /// # Errors
    ///
    /// Returns [`Io`](ProfileErrorKind::Io) if the file cannot be read, and otherwise fails as
    /// [`from_json`](Self::from_json) does.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ProfileError> {
        let path = path.as_ref();
        let bytes = read(path).map_err(|cause| ProfileError::new(path, cause.into()))?;
        Ok(Self { is_on_disk: true, ..Self::from_json(path, &bytes)? })
    }

    /// Parses the contents of a Vulkan Profiles file. `name` stands for its path in errors.
    ///
    /// # Errors
    ///
    /// - [`NotJson`](ProfileErrorKind::NotJson) if `json` is not JSON.
    /// - [`NotAProfile`](ProfileErrorKind::NotAProfile) if it does not follow the format, or has no
    ///   profile.
    /// - [`TooLarge`](ProfileErrorKind::TooLarge) if it is larger than 64 MiB.
    /// - [`TooManyProfiles`](ProfileErrorKind::TooManyProfiles) if it has more than 1024 profiles.
    pub fn from_json(name: impl AsRef<Path>, json: impl AsRef<[u8]>) -> Result<Self, ProfileError> {
        let path = name.as_ref();
        let json = json.as_ref();
        if json.len() > MAX_FILE_BYTES {
            return Err(ProfileError::new(path, ProfileErrorKind::TooLarge));
        }
        let (blocks, profiles) =
            document::parse(json).map_err(|kind| ProfileError::new(path, kind))?;
        Ok(Self { path: path.to_owned(), is_on_disk: false, blocks, profiles })
    }

    /// Returns the names of the file's profiles, in ascending order. There is at least one.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.profiles.keys().map(String::as_str)
    }

    /// Returns the file's profile called `name`, merged with the profiles that it builds on.
    ///
    /// Each of those is looked for in this file, then in `others`, and then in a file beside this
    /// one that has that profile's name and ends in `.json`.
    ///
    /// # Errors
    ///
    /// - [`NoSuchProfile`](ProfileErrorKind::NoSuchProfile) if this file has no such profile.
    /// - [`MissingBase`](ProfileErrorKind::MissingBase) if one that it builds on is not found.
    /// - [`TooManyParts`](ProfileErrorKind::TooManyParts) or
    ///   [`TooManyExtensions`](ProfileErrorKind::TooManyExtensions) if it exceeds those limits.
    /// - Those of [`open`](Self::open), for a file beside this one.
    pub fn profile(&self, name: &str, others: &[ProfileFile]) -> Result<Profile, ProfileError> {
        let Some(entry) = self.profiles.get(name) else {
            let kind =
                ProfileErrorKind::NoSuchProfile { name: name.into(), found: self.all_names() };
            return Err(self.error(kind));
        };
        let gathered = gather::gather(self, name, entry, others)?;
        Ok(resolve::resolve(name, gathered))
    }

    fn all_names(&self) -> Vec<String> {
        self.profiles.keys().cloned().collect()
    }

    fn error(&self, kind: ProfileErrorKind) -> ProfileError {
        ProfileError::new(&self.path, kind)
    }
}

impl fmt::Debug for ProfileFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProfileFile")
            .field("path", &self.path)
            .field("profiles", &self.profiles.keys())
            .finish_non_exhaustive()
    }
}

impl Profile {
    /// Reads the only profile in a Vulkan Profiles file, such as a device's report. For a file with
    /// several, see [`ProfileFile`].
    ///
    /// # Errors
    ///
    /// Returns [`SeveralProfiles`](ProfileErrorKind::SeveralProfiles) if the file has more than
    /// one, and otherwise fails as [`ProfileFile::open`] and [`ProfileFile::profile`] do.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ProfileError> {
        let file = ProfileFile::open(path)?;
        match &file.all_names()[..] {
            [only] => file.profile(only, &[]),
            several => Err(file.error(ProfileErrorKind::SeveralProfiles(several.to_vec()))),
        }
    }
}

fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    // One byte past the limit is enough to refuse a file, or a pipe that never ends.
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
