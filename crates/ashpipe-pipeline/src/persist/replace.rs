//! Replacing a file atomically.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// What the name of a file starts with until it is whole.
const UNFINISHED_PREFIX: &str = ".ashpipe-saving-";

/// An unfinished file of this age was left by a process that died while saving.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Leaves the file at `path`, or the one that it links to, either as it was or holding `bytes`.
/// It keeps its permissions. Anything but a plain file is refused.
#[doc(hidden)]
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = plain_file(path)?;
    let path = follow_links(path)?;
    let folder = path.parent().unwrap_or(&path);
    remove_abandoned(folder);

    // Unlike a temporary file, which only its owner can read, it gets the usual permissions.
    let mut draft = tempfile::Builder::new()
        .prefix(UNFINISHED_PREFIX)
        .make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = old {
        #[cfg(unix)]
        keep_owner(draft.as_file(), &old);
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}

/// Describes the file that `path` leads to, if there is one. A folder, pipe or device is an error.
pub(super) fn plain_file(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() => Ok(Some(found)),
        Ok(_) => Err(io::Error::other("it is not a plain file, and is left as it is")),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(cause),
    }
}

/// Where a file that is written at `path` ends up. Unlike `canonicalize`, it need not exist yet.
pub(super) fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        let target = path.read_link()?;
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("it leads through too many links"))
}

/// Only root may give a file away, and only a member may give it to a group, so either can fail.
#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(file, None, Some(old.gid()));
    let _ = fchown(file, Some(old.uid()), None);
}

fn remove_abandoned(folder: &Path) {
    // A leftover is no reason not to save, so every failure here is passed over.
    let Ok(entries) = folder.read_dir() else { return };
    for entry in entries.flatten() {
        if entry.file_name().to_string_lossy().starts_with(UNFINISHED_PREFIX)
            && age(&entry).is_some_and(|age| age > ABANDONED_AFTER)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn age(entry: &fs::DirEntry) -> Option<Duration> {
    let modified = entry.metadata().ok()?.modified().ok()?;
    modified.elapsed().ok()
}
