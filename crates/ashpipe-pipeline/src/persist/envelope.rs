//! What every stored file is wrapped in, and replacing one atomically.
//!
//! | bytes | holds |
//! | --- | --- |
//! | 8 | the kind of file |
//! | 4 | the format version |
//! | 8 | the payload's length |
//! | any | the payload |
//! | 16 | the XXH3-128 hash of all before it |
//!
//! Numbers are little-endian.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use ashpipe_reflect::text::Printable;
use xxhash_rust::xxh3::xxh3_128;

const HEADER_BYTES: usize = 20;
const CHECKSUM_BYTES: usize = 16;

/// The longest payload that is written or read.
const MAX_PAYLOAD_BYTES: u64 = 1 << 32;

/// What the name of a file starts with until it is whole.
const UNFINISHED_PREFIX: &str = ".ashpipe-saving-";

/// An unfinished file of this age was left by a process that died while saving.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

/// A stored file could not be used, or written. Displays the path and then the cause.
#[derive(thiserror::Error)]
#[error("{}: {kind}", Printable(&path.to_string_lossy()))]
pub struct FileError {
    path: PathBuf,
    kind: FileErrorKind,
}

impl FileError {
    pub(super) fn at(path: &Path) -> impl Fn(FileErrorKind) -> Self {
        move |kind| Self { path: path.to_owned(), kind }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The cause.
    pub fn kind(&self) -> &FileErrorKind {
        &self.kind
    }
}

/// The cause of a [`FileError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum FileErrorKind {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the file is not {0}")]
    Foreign(&'static str),
    #[error("the file has format version {0}, which is newer than this version of ashpipe")]
    Newer(u32),
    #[error("the file is truncated or extended: it has {actual} bytes, not {expected}")]
    #[non_exhaustive]
    WrongLength { actual: u64, expected: u64 },
    #[error("the contents take {0} bytes; the limit is {MAX_PAYLOAD_BYTES}")]
    TooLarge(u64),
    #[error("the file is corrupted: {0}")]
    Corrupted(String),
    #[error("the file is stale: it was saved with another {0}")]
    Stale(&'static str),
    #[error(transparent)]
    Vulkan(#[from] ashpipe_layout::VulkanError),
}

pub(super) struct Format {
    pub(super) magic: &'static [u8; 8],
    pub(super) version: u32,
    pub(super) name: &'static str,
}

impl Format {
    /// The payload, if the file is whole.
    pub(super) fn read(&self, path: &Path) -> Result<Vec<u8>, FileErrorKind> {
        let mut file = File::open(path)?;
        let mut bytes = Vec::new();
        (&mut file).take(HEADER_BYTES as u64).read_to_end(&mut bytes)?;
        let rest = bytes.strip_prefix(self.magic).ok_or(FileErrorKind::Foreign(self.name))?;
        let header = rest
            .split_first_chunk()
            .and_then(|(version, rest)| Some((*version, *rest.first_chunk()?)));
        let (version, length) =
            header.ok_or(FileErrorKind::Corrupted("it ends inside its header".into()))?;
        let (version, length) = (u32::from_le_bytes(version), u64::from_le_bytes(length));
        if version > self.version {
            return Err(FileErrorKind::Newer(version));
        }
        let (actual, expected) =
            (file.metadata()?.len(), length.saturating_add((HEADER_BYTES + CHECKSUM_BYTES) as u64));
        if actual != expected {
            return Err(FileErrorKind::WrongLength { actual, expected });
        } else if length > MAX_PAYLOAD_BYTES {
            return Err(FileErrorKind::TooLarge(length));
        }

        let mut checksum = [0; CHECKSUM_BYTES];
        (&mut file).take(length).read_to_end(&mut bytes)?;
        file.read_exact(&mut checksum)?;
        if checksum != xxh3_128(&bytes).to_le_bytes() {
            return Err(FileErrorKind::Corrupted("its checksum does not match".into()));
        }
        bytes.drain(..HEADER_BYTES);
        Ok(bytes)
    }

    /// Whatever happens meanwhile, `path` holds the old file or the new one.
    pub(super) fn write(&self, path: &Path, payload: &[u8]) -> Result<(), FileErrorKind> {
        let length = payload.len() as u64;
        if length > MAX_PAYLOAD_BYTES {
            return Err(FileErrorKind::TooLarge(length));
        }
        let mut bytes =
            [self.magic, &self.version.to_le_bytes()[..], &length.to_le_bytes(), payload].concat();
        bytes.extend(xxh3_128(&bytes).to_le_bytes());

        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder)?;
        remove_abandoned(folder);
        // Unlike a temporary file, which only its owner can read, it gets the usual permissions.
        let mut file = tempfile::Builder::new()
            .prefix(UNFINISHED_PREFIX)
            .make_in(folder, |path| File::create_new(path))?;
        file.write_all(&bytes)?;
        file.as_file().sync_all()?;
        file.persist(&path).map_err(|error| error.error)?;
        Ok(())
    }
}

fn remove_abandoned(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(UNFINISHED_PREFIX)
            && age().is_some_and(|age| age > ABANDONED_AFTER)
        {
            // Another process may be first, and a leftover is no reason not to save.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

ashpipe_reflect::debug_as_display!(FileError);
