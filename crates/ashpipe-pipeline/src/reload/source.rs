//! A source file, the files that it included, and when it must be compiled again.
//!
//! All the stages and pipelines that have one shader share this, so one edit is one compile.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_128;

use super::compiler::{Compiler, Run, TICK};
use super::failure::Failure;
use super::stamp::Stamp;
use crate::error::Result;
use crate::shader::Shader;

/// An edit ends a compile that has run for this long, as it may be hung.
const PATIENCE: Duration = Duration::from_secs(2);

/// A compile that fails seldom says which files it read, and never which it missed. So it is tried
/// again after a rest, which is longer for a slow compiler.
const LEAST_REST: Duration = Duration::from_secs(1);
const REST_PER_COMPILE_TIME: u32 = 4;

type Stamps = BTreeMap<PathBuf, Option<Stamp>>;

pub(super) struct SourceFile {
    compiler: Compiler,
    /// As the caller gave it.
    name: PathBuf,
    /// Absolute, as the working directory may change.
    path: PathBuf,
    /// The working directory of the first compile.
    folder: PathBuf,
    /// Held for as long as a compile runs, which `state` never is.
    turn: Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The source and its includes, as the last compile saw them.
    files: Stamps,
    /// When to compile again, though none of `files` has changed.
    next_try: Option<Instant>,
    latest: Latest,
}

#[derive(Clone, Default)]
pub(super) struct Latest {
    /// It rises with each edit that is compiled, and each outcome that differs from the last.
    pub(super) version: u64,
    /// `None` after the first compile, whose shader holds this and so cannot be held by it.
    pub(super) outcome: Option<Result<Shader>>,
}

impl SourceFile {
    /// Compiles on this thread, and returns a shader that remembers its source.
    pub(super) fn compile_first(compiler: &Compiler, name: &Path) -> Result<Shader> {
        let source = Self::new(compiler, name).map_err(|error| Failure::Io(error).about(name))?;
        let shader = source.compile(None).map_err(|failure| failure.about(name))?;
        shader.origin().get_or_init(|| AssertUnwindSafe(Arc::new(source)));
        Ok(shader)
    }

    fn new(compiler: &Compiler, name: &Path) -> std::io::Result<Self> {
        Ok(Self {
            compiler: compiler.clone(),
            name: name.to_owned(),
            path: std::path::absolute(name)?,
            folder: std::env::current_dir()?,
            turn: Mutex::default(),
            state: Mutex::default(),
        })
    }

    pub(super) fn of(shader: &Shader) -> Option<Arc<Self>> {
        let AssertUnwindSafe(origin) = shader.origin().get()?;
        origin.clone().downcast().ok()
    }

    pub(super) fn files(&self) -> Vec<PathBuf> {
        self.state.lock().files.keys().cloned().collect()
    }

    pub(super) fn version(&self) -> u64 {
        self.state.lock().latest.version
    }

    pub(super) fn is_edited(&self) -> bool {
        any_differs(&self.state.lock().files)
    }

    pub(super) fn wants_another_try(&self) -> bool {
        self.state.lock().next_try.is_some_and(|time| time <= Instant::now())
    }

    /// Compiles if there is cause to. Returns `None` once `is_cancelled` holds.
    pub(super) fn refresh(&self, is_cancelled: &dyn Fn() -> bool) -> Option<Latest> {
        while !is_cancelled() {
            let Some(_turn) = self.turn.try_lock_for(TICK) else { continue };
            let old_files = self.state.lock().files.clone();
            if any_differs(&old_files) || self.wants_another_try() {
                let outcome = match self.compile(Some(is_cancelled)) {
                    Ok(shader) => Ok(shader),
                    Err(Failure::Stopped) => continue,
                    Err(failure) => Err(failure.about(&self.name)),
                };
                let mut state = self.state.lock();
                if state.files != old_files || !state.latest.has(&outcome) {
                    state.latest.version += 1;
                }
                state.latest.outcome = Some(outcome);
            }
            return Some(self.state.lock().latest.clone());
        }
        None
    }

    /// Runs the compiler, and renews the files to follow unless it is stopped.
    fn compile(&self, is_cancelled: Option<&dyn Fn() -> bool>) -> Result<Shader, Failure> {
        let started = Instant::now();
        let start_time = SystemTime::now();
        // Stamped first, so that an edit during the compile counts as a change.
        let mut before = Stamps::new();
        before.insert(self.path.clone(), Stamp::of(&self.path));
        for file in self.files() {
            let stamp = Stamp::of(&file);
            before.insert(file, stamp);
        }
        let mut may_miss_an_edit = before.values().flatten().any(Stamp::is_too_new);

        let should_stop = || {
            is_cancelled.is_some_and(|is_cancelled| is_cancelled())
                || (started.elapsed() > PATIENCE && any_differs(&before))
        };
        let mut run = Run {
            source: &self.path,
            folder: &self.folder,
            should_stop: if is_cancelled.is_some() { Some(&should_stop) } else { None },
            includes: Vec::new(),
        };
        let outcome = self.compiler.run(&mut run).and_then(|spirv| self.load(&spirv));
        if let Err(Failure::Stopped) = outcome {
            return outcome;
        }

        let mut files = if outcome.is_ok() { Stamps::new() } else { before.clone() };
        for file in run.includes.iter().chain([&self.path]) {
            let file = self.folder.join(file);
            if let Some(stamp) = before.get(&file) {
                files.insert(file, stamp.clone());
                continue;
            }
            // A new include can only be stamped afterwards, and the compiler may have read less.
            let stamp = Stamp::of(&file);
            may_miss_an_edit |= stamp.as_ref().is_some_and(|stamp| stamp.may_be_from(start_time));
            files.insert(file, stamp);
        }

        let mut next_try = None;
        if outcome.is_err() {
            let rest = LEAST_REST.max(started.elapsed() * REST_PER_COMPILE_TIME);
            next_try = Some(Instant::now() + rest);
        } else if may_miss_an_edit {
            next_try = Some(Instant::now());
        }
        let mut state = self.state.lock();
        state.files = files;
        state.next_try = next_try;
        outcome
    }

    fn load(&self, spirv: &[u8]) -> Result<Shader, Failure> {
        Shader::load(spirv, xxh3_128(spirv), Some(self.name.clone()))
            .map_err(|error| Failure::new(format!("the compiler's output cannot be used: {error}")))
    }
}

impl Latest {
    fn has(&self, outcome: &Result<Shader>) -> bool {
        match (&self.outcome, outcome) {
            (Some(Ok(old)), Ok(new)) => old.hash() == new.hash(),
            (Some(Err(old)), Err(new)) => old.to_string() == new.to_string(),
            _ => false,
        }
    }
}

fn any_differs(stamps: &Stamps) -> bool {
    stamps.iter().any(|(file, stamp)| Stamp::of(file) != *stamp)
}
