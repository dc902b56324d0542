//! Telling that a file has changed, without reading it.

use std::path::Path;
use std::time::{Duration, SystemTime};

/// Files' times go in steps: of a tick of the system's clock, or of up to two seconds, as on FAT.
const FINE_STEP: Duration = Duration::from_millis(20);
const COARSE_STEP: Duration = Duration::from_secs(2);

/// What changes when a file is written, or its path comes to lead to another.
#[derive(Clone, PartialEq)]
pub(super) struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    created: Option<SystemTime>,
    /// The inode and the time of its last change, which a copy cannot preserve.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl Stamp {
    pub(super) fn of(file: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let found = file.metadata().ok()?;
        Some(Self {
            length: found.len(),
            modified: found.modified().ok(),
            created: found.created().ok(),
            #[cfg(unix)]
            inode: (found.ino(), found.ctime(), found.ctime_nsec()),
        })
    }

    /// Whether the file may have been written at `time` or later.
    pub(super) fn may_be_from(&self, time: SystemTime) -> bool {
        let Some(changed) = self.last_change() else { return true };
        match time.duration_since(changed) {
            Ok(age) => age <= COARSE_STEP,
            Err(_) => true,
        }
    }

    /// Whether the file is so new that another write of the same length could leave it this stamp.
    pub(super) fn is_too_new(&self) -> bool {
        let Some(changed) = self.last_change() else { return false };
        let Ok(since_epoch) = changed.duration_since(SystemTime::UNIX_EPOCH) else { return false };
        let step = if since_epoch.subsec_nanos() == 0 { COARSE_STEP } else { FINE_STEP };
        changed.elapsed().is_ok_and(|age| age <= step)
    }

    #[cfg(unix)]
    fn last_change(&self) -> Option<SystemTime> {
        let (_, seconds, nanoseconds) = self.inode;
        let since_epoch = Duration::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?);
        SystemTime::UNIX_EPOCH.checked_add(since_epoch)
    }

    #[cfg(not(unix))]
    fn last_change(&self) -> Option<SystemTime> {
        self.modified.max(self.created)
    }
}
