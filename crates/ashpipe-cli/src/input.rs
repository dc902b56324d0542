//! Reading modules from files. Every error names the file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ashpipe_reflect::limits::MAX_MODULE_BYTES;
use ashpipe_reflect::{Module, ParseErrorKind};

use crate::failure::{Failure, Result};

/// The bytes of a file that is no longer than a module may be.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    read_limited(path).map_err(|cause| Failure::in_file(path, cause))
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
