//! Has the system watch each folder once. On Windows and macOS, notify leaks a second watch.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use notify::RecursiveMode;

/// Failures are passed over here: where a watch is missing, changes are found by polling.
pub(super) struct Folders {
    watcher: Box<dyn notify::Watcher + Send>,
    /// How many hold each folder.
    holders: HashMap<PathBuf, usize>,
}

impl Folders {
    pub(super) fn new(watcher: Box<dyn notify::Watcher + Send>) -> Self {
        Self { watcher, holders: HashMap::default() }
    }

    pub(super) fn hold(&mut self, folder: &Path) {
        let holders = self.holders.entry(folder.to_owned()).or_default();
        *holders += 1;
        if *holders == 1 {
            let _ = self.watcher.watch(folder, RecursiveMode::NonRecursive);
        }
    }

    pub(super) fn release(&mut self, folder: &Path) {
        let Some(holders) = self.holders.get_mut(folder) else { return };
        *holders -= 1;
        if *holders == 0 {
            self.holders.remove(folder);
            let _ = self.watcher.unwatch(folder);
        }
    }

    /// Moves the watch of a folder that is held to whatever has that path now.
    pub(super) fn restart(&mut self, folder: &Path) {
        let _ = self.watcher.unwatch(folder);
        let _ = self.watcher.watch(folder, RecursiveMode::NonRecursive);
    }
}
