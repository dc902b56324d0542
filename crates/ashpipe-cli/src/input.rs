//! Finding files, and reading modules from them. Every error names the file.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ashpipe_reflect::limits::MAX_MODULE_BYTES;
use ashpipe_reflect::{Module, ParseErrorKind};
use clap_lex::OsStrExt;

use crate::failure::{Failure, Result};

/// The bytes of a file that is no longer than a module may be.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    refuse_folder(path)?;
    read_limited(path).map_err(|cause| Failure::in_file(path, cause))
}

pub(crate) fn refuse_folder(path: &Path) -> Result {
    if path.is_dir() {
        return Err(Failure::in_file(path, "it is a directory, and a file is needed here"));
    }
    Ok(())
}

fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    const LIMIT: u64 = MAX_MODULE_BYTES as u64;
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    if length > LIMIT {
        let length = length.try_into().unwrap_or(usize::MAX);
        return Err(io::Error::other(ParseErrorKind::TooLarge(length)));
    }
    // A pipe states no length, and may never end. Reading one byte past the limit is enough.
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(LIMIT + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_MODULE_BYTES {
        return Err(io::Error::other(format!("the input is over the limit of {LIMIT} bytes")));
    }
    Ok(bytes)
}

/// The reflection of a file.
pub(crate) fn module(path: &Path) -> Result<Module> {
    let bytes = read(path)?;
    Module::from_bytes(&bytes).map_err(|cause| Failure::in_file(path, cause))
}

/// A file, and perhaps the name of one thing in it.
pub(crate) struct Pick {
    pub(crate) path: PathBuf,
    pub(crate) name: Option<String>,
}

/// Splits `FILE[:NAME]`. A file's own name may hold colons, so the longest that exists is taken.
pub(crate) fn split_name(argument: &Path) -> Pick {
    let colon = OsStr::new(":");
    let pieces: Vec<_> = argument.as_os_str().split(":").collect();
    if pieces.len() == 1 || argument.exists() {
        return Pick { path: argument.to_owned(), name: None };
    }
    let file = |count: usize| PathBuf::from(pieces[..count].join(colon));
    // If none exists, the error is about the longest.
    let count = (1..pieces.len()).rfind(|&count| file(count).is_file());
    let count = count.unwrap_or(pieces.len() - 1);
    // Reflection makes text of an entry point's name in the same way.
    let name = pieces[count..].join(colon).to_string_lossy().into_owned();
    Pick { path: file(count), name: Some(name) }
}
