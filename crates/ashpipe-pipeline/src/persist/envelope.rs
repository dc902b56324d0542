//! What every stored file is wrapped in.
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
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use ashpipe_reflect::text::Printable;
use xxhash_rust::xxh3::xxh3_128;

use super::replace::{follow_links, plain_file, replace_file};

/// What every kind of file starts with. One letter follows.
const FAMILY: &[u8; 7] = b"ashpipe";

const HEADER_BYTES: usize = 20;
const CHECKSUM_BYTES: usize = 16;

/// The longest payload that is written or read.
const MAX_PAYLOAD_BYTES: u64 = 1 << 32;

/// An error in reading or writing a [`CacheFile`](crate::CacheFile) or a
/// [`Recording`](crate::Recording). It displays the path and then the cause.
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

    /// Returns the path of the file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the cause of the error.
    pub fn kind(&self) -> &FileErrorKind {
        &self.kind
    }
}

/// The cause of a [`FileError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileErrorKind {
    /// The file could not be read or written, or is not a plain file.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file to read is not of the expected kind, which the text names.
    #[error("the file is not {0}")]
    Foreign(&'static str),
    /// The file to replace is not of the expected kind, which the text names, and was left alone.
    #[error("the file is not {0}, and is left as it is; give another path, or delete the file")]
    NotReplaced(&'static str),
    /// The file has this format version, which is newer than this version of ashpipe reads.
    #[error("the file has format version {0}, which is newer than this version of ashpipe")]
    Newer(u32),
    /// The file is shorter or longer than its header states.
    #[error("the file is truncated or extended: it has {actual} bytes, not {expected}")]
    #[non_exhaustive]
    WrongLength {
        /// The length of the file, in bytes.
        actual: u64,
        /// The length that its header calls for, in bytes.
        expected: u64,
    },
    /// The contents take this many bytes, which exceeds the limit of 4 GiB.
    #[error("the contents take {0} bytes; the limit is {MAX_PAYLOAD_BYTES}")]
    TooLarge(u64),
    /// The file fails its checksum or is malformed, as the text describes.
    #[error("the file is corrupted: {0}")]
    Corrupted(String),
    /// The cache was saved with another device, driver version or driver build, as the text says.
    #[error("the file is stale: it was saved with another {0}")]
    Stale(&'static str),
    /// The driver failed to create the `VkPipelineCache`, or to return its data.
    #[error(transparent)]
    Vulkan(#[from] ashpipe_layout::VulkanError),
}

pub(super) struct Format {
    pub(super) magic: &'static [u8; 8],
    pub(super) version: u32,
    pub(super) name: &'static str,
}

struct Header {
    version: u32,
    payload_bytes: u64,
}

impl Header {
    /// `None` if there are too few `bytes`. The kind of file is passed over.
    fn parse(bytes: &[u8]) -> Option<Self> {
        let (version, rest) = bytes.get(8..)?.split_first_chunk()?;
        let length = rest.first_chunk()?;
        Some(Self {
            version: u32::from_le_bytes(*version),
            payload_bytes: u64::from_le_bytes(*length),
        })
    }

    fn file_bytes(&self) -> u64 {
        self.payload_bytes.saturating_add((HEADER_BYTES + CHECKSUM_BYTES) as u64)
    }
}

fn read_header(file: &mut File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(HEADER_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn checksum_matches(bytes: &[u8]) -> bool {
    let Some((rest, sum)) = bytes.split_last_chunk() else { return false };
    *sum == xxh3_128(rest).to_le_bytes()
}

fn is_all_zeros(file: File) -> io::Result<bool> {
    let mut reader = BufReader::new(file);
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() || chunk.iter().any(|&byte| byte != 0) {
            return Ok(chunk.is_empty());
        }
        let length = chunk.len();
        reader.consume(length);
    }
}

impl Format {
    /// The payload, if the file is whole.
    pub(super) fn read(&self, path: &Path) -> Result<Vec<u8>, FileErrorKind> {
        let mut file = File::open(path)?;
        let mut bytes = read_header(&mut file)?;
        if !bytes.starts_with(self.magic) {
            return Err(FileErrorKind::Foreign(self.name));
        }
        let Some(header) = Header::parse(&bytes) else {
            return Err(FileErrorKind::Corrupted("it ends inside its header".into()));
        };
        if header.version > self.version {
            return Err(FileErrorKind::Newer(header.version));
        }
        // A plain file states its length beforehand. A pipe's is known once it has been read.
        let expected = header.file_bytes();
        let stated = file.metadata()?;
        if stated.is_file() && stated.len() != expected {
            return Err(FileErrorKind::WrongLength { actual: stated.len(), expected });
        }
        if header.payload_bytes > MAX_PAYLOAD_BYTES {
            return Err(FileErrorKind::TooLarge(header.payload_bytes));
        }

        file.take(expected - HEADER_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        let actual = bytes.len() as u64;
        if actual < expected {
            return Err(FileErrorKind::WrongLength { actual, expected });
        }
        if actual > expected {
            return Err(FileErrorKind::Corrupted(format!("it goes on past its {expected} bytes")));
        }
        if !checksum_matches(&bytes) {
            return Err(FileErrorKind::Corrupted("its checksum does not match".into()));
        }
        bytes.truncate(bytes.len() - CHECKSUM_BYTES);
        bytes.drain(..HEADER_BYTES);
        Ok(bytes)
    }

    /// Fails unless `path` leads to nothing, or to a file of this kind, however damaged.
    pub(super) fn check_replaceable(&self, path: &Path) -> Result<(), FileErrorKind> {
        match plain_file(path)? {
            Some(found) if !self.may_be(File::open(path)?, found.len())? => {
                Err(FileErrorKind::NotReplaced(self.name))
            }
            _ => Ok(()),
        }
    }

    /// Whether `file`, which has `length` bytes, is of this kind or is what is left of one.
    fn may_be(&self, mut file: File, length: u64) -> io::Result<bool> {
        let mut bytes = read_header(&mut file)?;
        if bytes.starts_with(self.magic) || self.magic.starts_with(&bytes) {
            return Ok(true);
        }
        // A crash can leave a file its length and none of its contents.
        if bytes.iter().all(|&byte| byte == 0) {
            return is_all_zeros(file);
        }
        // With its first bytes damaged, it still states its own length.
        if Header::parse(&bytes).is_none_or(|header| header.file_bytes() != length) {
            return Ok(false);
        }
        if !bytes.starts_with(FAMILY) {
            return Ok(true);
        }
        // So do the other kinds, which differ in one letter. Only the checksum tells them apart.
        bytes[..self.magic.len()].copy_from_slice(self.magic);
        file.take(MAX_PAYLOAD_BYTES + CHECKSUM_BYTES as u64).read_to_end(&mut bytes)?;
        Ok(checksum_matches(&bytes))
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

        if let Some(folder) = follow_links(path)?.parent() {
            std::fs::create_dir_all(folder)?;
        }
        Ok(replace_file(path, &bytes)?)
    }
}

ashpipe_reflect::debug_as_display!(FileError);
