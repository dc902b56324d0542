//! One file watcher for all of a context's live pipelines. Linux gives a user only 128 by default.

mod folders;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use notify::{Event, EventKind};
use parking_lot::Mutex;

use self::folders::Folders;

/// A context's watcher, which lives as long as any [`Watch`] does.
#[derive(Default)]
pub(crate) struct SharedWatcher(Mutex<Weak<Watcher>>);

struct Watcher {
    folders: Mutex<Folders>,
    listeners: Arc<Mutex<Vec<Weak<Listener>>>>,
}

struct Listener {
    /// Of its files and their folders.
    names: Mutex<Vec<OsString>>,
    on_change: Box<dyn Fn() + Send + Sync>,
}

/// Has some files watched until it is dropped.
pub(crate) struct Watch {
    watcher: Arc<Watcher>,
    listener: Arc<Listener>,
    files: Vec<PathBuf>,
    /// Canonical, so that no folder is watched under two names.
    folders: BTreeSet<PathBuf>,
}

impl SharedWatcher {
    /// `on_change` is called on the watcher's thread, whenever one of `files` may have changed.
    pub(crate) fn watch(
        &self,
        files: Vec<PathBuf>,
        on_change: impl Fn() + Send + Sync + 'static,
    ) -> notify::Result<Watch> {
        let mut shared = self.0.lock();
        let watcher = match shared.upgrade() {
            Some(watcher) => watcher,
            None => Watcher::new()?,
        };
        *shared = Arc::downgrade(&watcher);

        let listener =
            Arc::new(Listener { names: Mutex::default(), on_change: Box::new(on_change) });
        let mut listeners = watcher.listeners.lock();
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Arc::downgrade(&listener));
        drop(listeners);

        let mut watch = Watch { watcher, listener, files, folders: BTreeSet::new() };
        watch.follow_files();
        Ok(watch)
    }
}

impl Watcher {
    fn new() -> notify::Result<Arc<Self>> {
        let listeners = Arc::<Mutex<Vec<Weak<Listener>>>>::default();
        let told = listeners.clone();
        let raw = notify::recommended_watcher(move |event: notify::Result<Event>| {
            for listener in told.lock().iter() {
                let Some(listener) = listener.upgrade() else { continue };
                let may_have_changed = match &event {
                    Ok(event) => listener.cares_about(event),
                    // After an error, any file may have changed.
                    Err(_) => true,
                };
                if may_have_changed {
                    (listener.on_change)();
                }
            }
        })?;
        Ok(Arc::new(Self { folders: Mutex::new(Folders::new(Box::new(raw))), listeners }))
    }
}

impl Listener {
    fn cares_about(&self, event: &Event) -> bool {
        if event.need_rescan() {
            return true;
        }
        // Our own reading of a file is an event too.
        if matches!(event.kind, EventKind::Access(_)) {
            return false;
        }
        let names = self.names.lock();
        for path in &event.paths {
            if let Some(changed) = path.file_name()
                && names.iter().any(|own| own == changed)
            {
                return true;
            }
        }
        false
    }
}

impl Watch {
    /// Watches these files in place of those that it had.
    pub(crate) fn set_files(&mut self, files: Vec<PathBuf>) {
        if files != self.files {
            self.files = files;
            self.follow_files();
        }
    }

    /// Watches the folders that hold the files now, and no others. Saving by rename replaces a
    /// file, so a watch on that would not last.
    pub(crate) fn follow_files(&mut self) {
        // A link can be replaced, and so can what it leads to.
        let mut files = self.files.clone();
        for file in &self.files {
            if let Ok(target) = file.canonicalize() {
                files.push(target);
            }
        }
        let mut wanted = BTreeSet::new();
        for file in &files {
            if let Some(parent) = file.parent()
                && let Ok(folder) = parent.canonicalize()
            {
                wanted.insert(folder);
            }
        }
        let names = files.iter().chain(&wanted).filter_map(|path| path.file_name());
        *self.listener.names.lock() = names.map(OsString::from).collect();
        self.move_to(wanted);
    }

    /// Has the system watch its folders anew, as a watch stays with a folder that is replaced.
    pub(crate) fn restart(&self) {
        let mut folders = self.watcher.folders.lock();
        for folder in &self.folders {
            folders.restart(folder);
        }
    }

    fn move_to(&mut self, wanted: BTreeSet<PathBuf>) {
        let mut folders = self.watcher.folders.lock();
        // The old go first: a folder that was renamed is still watched under its old name.
        for old in self.folders.difference(&wanted) {
            folders.release(old);
        }
        for new in wanted.difference(&self.folders) {
            folders.hold(new);
        }
        self.folders = wanted;
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.move_to(BTreeSet::new());
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use notify::RecursiveMode;

    use super::*;

    /// Like the watchers of Windows and macOS, it lists a folder as often as it is given it.
    #[derive(Clone, Default)]
    struct Listing(Arc<Mutex<Vec<PathBuf>>>);

    impl notify::Watcher for Listing {
        fn new<F: notify::EventHandler>(_: F, _: notify::Config) -> notify::Result<Self> {
            Ok(Self::default())
        }

        fn watch(&mut self, path: &Path, _: RecursiveMode) -> notify::Result<()> {
            self.0.lock().push(path.to_owned());
            Ok(())
        }

        fn unwatch(&mut self, path: &Path) -> notify::Result<()> {
            let mut listed = self.0.lock();
            let position = listed.iter().position(|own| own == path).expect("it is watched");
            listed.remove(position);
            Ok(())
        }

        fn kind() -> notify::WatcherKind {
            notify::WatcherKind::NullWatcher
        }
    }

    #[test]
    fn a_folder_is_watched_once_and_only_while_it_is_needed() {
        let listing = Listing::default();
        let folders = Mutex::new(Folders::new(Box::new(listing.clone())));
        let watcher = Arc::new(Watcher { folders, listeners: Arc::default() });
        let shared = SharedWatcher(Mutex::new(Arc::downgrade(&watcher)));

        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).canonicalize().unwrap();
        let mut first = shared.watch(vec![folder.join("a.spv")], || {}).unwrap();
        let second = shared.watch(vec![folder.join("src/../b.spv")], || {}).unwrap();
        for _ in 0..3 {
            first.follow_files();
            first.restart();
        }
        drop(first);
        assert_eq!(*listing.0.lock(), [folder]);
        drop(second);
        assert!(listing.0.lock().is_empty());
    }
}
