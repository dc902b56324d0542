//! The thread that rebuilds a live pipeline.
//!
//! The system's events tell of a save at once. They stay silent when a link or a folder further up
//! the path is swapped, and on network drives, so the files are polled as well.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use crate::context::Context;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::request::{Code, ModuleRequest, Request};
use crate::shader::Shader;
use crate::watch::Watch;

pub(super) enum Signal {
    Changed,
    Stop,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Between two polls.
    Idle,
    /// The files must be left alone for a moment before they are read.
    Settling,
    /// A file is missing or half written, which is an error only if it stays so.
    Patient,
}

impl Phase {
    fn duration(self) -> Duration {
        match self {
            Self::Settling => Duration::from_millis(40),
            Self::Idle | Self::Patient => Duration::from_millis(500),
        }
    }
}

/// What changes when a file is written, or its path comes to lead to another.
#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    created: Option<SystemTime>,
    /// The inode and the time of its last change, which a copy cannot preserve.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl Stamp {
    fn of(file: &Path) -> Option<Self> {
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
}

pub(super) struct Follower {
    context: Context,
    /// What was last tried.
    request: Request<'static>,
    /// One for each module.
    files: Vec<Option<PathBuf>>,
    /// Of the files, from just before they were last read.
    stamps: Vec<Option<Stamp>>,
    watch: Watch,
    latest: Arc<Mutex<Option<Result<Pipeline>>>>,
    has_failed: bool,
}

impl Follower {
    pub(super) fn new(
        context: Context,
        request: Request<'static>,
        files: Vec<Option<PathBuf>>,
        watch: Watch,
        latest: Arc<Mutex<Option<Result<Pipeline>>>>,
    ) -> Self {
        Self { context, request, files, stamps: Vec::new(), watch, latest, has_failed: false }
    }

    pub(super) fn follow(mut self, signals: &Receiver<Signal>) {
        // A file may have changed since it was loaded.
        let mut phase = Phase::Settling;
        loop {
            phase = match signals.recv_timeout(phase.duration()) {
                Ok(Signal::Changed) => Phase::Settling,
                Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) if phase == Phase::Idle => self.poll(),
                Err(RecvTimeoutError::Timeout) => self.rebuild(phase),
            };
        }
    }

    fn current_stamps(&self) -> Vec<Option<Stamp>> {
        self.files.iter().flatten().map(|file| Stamp::of(file)).collect()
    }

    fn poll(&mut self) -> Phase {
        if self.current_stamps() == self.stamps {
            return Phase::Idle;
        }
        // No event told of this change, so a watch may be on a folder that has been replaced.
        self.watch.restart();
        Phase::Settling
    }

    /// Rebuilds if the files call for it.
    fn rebuild(&mut self, phase: Phase) -> Phase {
        self.watch.follow_files();
        self.stamps = self.current_stamps();
        let outcome = match self.read() {
            Err(_) if phase == Phase::Settling => return Phase::Patient,
            Err(error) => Err(error),
            Ok(false) if !self.has_failed => return Phase::Idle,
            Ok(_) => self.context.cache().build(&self.request),
        };
        self.has_failed = outcome.is_err();
        *self.latest.lock() = Some(outcome);
        Phase::Idle
    }

    /// Loads the files into the request, and says whether any differs from what it had.
    fn read(&mut self) -> Result<bool> {
        let mut files = self.files.iter();
        let mut differs = false;
        self.request.modules = self.request.modules.try_map(|old| {
            let Some(Some(file)) = files.next() else { return Ok(old.clone()) };
            let code = Code::Owned(Shader::from_file(file)?);
            differs |= code.hash() != old.code.hash();
            Ok(ModuleRequest { code, ..old.clone() })
        })?;
        Ok(differs)
    }
}
