//! One file watcher for all of a context's live pipelines. Linux gives a user only 128 by default.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

/// A context's watcher, which lives as long as any [`Watch`] does.
#[derive(Default)]
pub(crate) struct SharedWatcher(Mutex<Weak<Watcher>>);

struct Watcher {
    raw: Mutex<RecommendedWatcher>,
    listeners: Arc<Mutex<Vec<Weak<Listener>>>>,
}

struct Listener {
    /// Of its files and their folders.
    names: Mutex<Vec<OsString>>,
    on_change: Box<dyn Fn() + Send + Sync>,
}

/// Has some files watched until it is dropped.
pub(super) struct Watch {
    watcher: Arc<Watcher>,
    listener: Arc<Listener>,
    files: Vec<PathBuf>,
}

impl SharedWatcher {
    /// `on_change` is called on the watcher's thread, whenever one of `files` may have changed.
    pub(super) fn watch(
        &self,
        files: Vec<PathBuf>,
        on_change: impl Fn() + Send + Sync + 'static,
    ) -> notify::Result<Watch> {
        let mut shared = self.0.lock();
        let watcher = shared.upgrade().map_or_else(Watcher::new, Ok)?;
        *shared = Arc::downgrade(&watcher);

        let listener =
            Arc::new(Listener { names: Mutex::default(), on_change: Box::new(on_change) });
        let mut listeners = watcher.listeners.lock();
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Arc::downgrade(&listener));
        drop(listeners);

        let watch = Watch { watcher, listener, files };
        watch.renew().map(|()| watch)
    }
}

impl Watcher {
    fn new() -> notify::Result<Arc<Self>> {
        let listeners = Arc::<Mutex<Vec<Weak<Listener>>>>::default();
        let told = listeners.clone();
        let raw = notify::recommended_watcher(move |event: notify::Result<Event>| {
            for listener in told.lock().iter().filter_map(Weak::upgrade) {
                // After an error, any file may have changed.
                if event.as_ref().map_or(true, |event| listener.cares_about(event)) {
                    (listener.on_change)();
                }
            }
        })?;
        Ok(Arc::new(Self { raw: Mutex::new(raw), listeners }))
    }
}

impl Listener {
    fn cares_about(&self, event: &Event) -> bool {
        let names = self.names.lock();
        let mut changed = event.paths.iter().filter_map(|path| path.file_name());
        event.need_rescan()
            || (!matches!(event.kind, EventKind::Access(_))
                && changed.any(|name| names.iter().any(|own| own == name)))
    }
}

impl Watch {
    /// Watches the folders that hold the files now. Saving by rename replaces a file, so a watch on
    /// that would not last.
    pub(super) fn renew(&self) -> notify::Result<()> {
        // A link can be replaced, and so can what it leads to.
        let targets: Vec<_> = self.files.iter().flat_map(|file| file.canonicalize()).collect();
        let files = self.files.iter().chain(&targets).map(PathBuf::as_path);
        let mut folders = files.clone().filter_map(Path::parent);
        let names = files.chain(folders.clone()).filter_map(Path::file_name);
        *self.listener.names.lock() = names.map(OsString::from).collect();

        let mut raw = self.watcher.raw.lock();
        folders.try_for_each(|folder| raw.watch(folder, RecursiveMode::NonRecursive))
    }
}
