//! A compile step that is a function of the caller's.

use std::any::Any;
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};

use super::compiler::{Run, TICK};
use super::failure::Failure;

pub(super) type Function =
    Arc<dyn Fn(&CompileJob) -> Result<Vec<u8>, Box<dyn Error>> + Send + Sync>;

/// One call of a function that was given to [`Compiler::from_fn`](super::Compiler::from_fn).
///
/// It names the source to compile, and collects the files that the source includes.
#[derive(Debug)]
pub struct CompileJob {
    source: PathBuf,
    includes: Mutex<Vec<PathBuf>>,
}

impl CompileJob {
    /// Returns the absolute path of the source file to compile.
    pub fn source(&self) -> &Path {
        &self.source
    }

    /// Reports a file that the source includes, so that a change to it compiles the source again.
    ///
    /// The report counts even if the function then fails, and the file need not exist, so call
    /// this before opening it. A relative path starts at the working directory that
    /// [`Compiler::compile`](super::Compiler::compile) was called in.
    pub fn include(&self, path: impl AsRef<Path>) {
        let path = path.as_ref().to_owned();
        self.includes.lock().unwrap_or_else(PoisonError::into_inner).push(path);
    }
}

pub(super) fn run(function: &Function, run: &mut Run) -> Result<Vec<u8>, Failure> {
    let job = Arc::new(CompileJob { source: run.source.to_owned(), includes: Mutex::default() });
    let outcome = match run.should_stop {
        None => call(function, &job),
        Some(should_stop) => call_apart(function.clone(), job.clone(), should_stop),
    };
    run.includes.append(&mut job.includes.lock().unwrap_or_else(PoisonError::into_inner));
    outcome
}

/// A function cannot be interrupted, so it gets a thread that can be left behind.
fn call_apart(
    function: Function,
    job: Arc<CompileJob>,
    should_stop: &dyn Fn() -> bool,
) -> Result<Vec<u8>, Failure> {
    // As much as a main thread has on Linux, since compilers recurse deeply.
    const STACK_BYTES: usize = 8 << 20;
    let (sender, receiver) = mpsc::channel();
    let work = move || {
        // This fails only if the call has been left behind.
        let _ = sender.send(call(&function, &job));
    };
    let thread = std::thread::Builder::new().name("ashpipe compile".into()).stack_size(STACK_BYTES);
    if let Err(error) = thread.spawn(work) {
        return Err(Failure::new(format!("cannot start a thread to compile on: {error}")));
    }
    while !should_stop() {
        match receiver.recv_timeout(TICK) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Err(Failure::new(PANICKED)),
        }
    }
    Err(Failure::Stopped)
}

const PANICKED: &str = "the compile function panicked";

fn call(function: &Function, job: &CompileJob) -> Result<Vec<u8>, Failure> {
    let work = || function(job).map_err(|error| with_causes(&*error));
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(spirv)) if spirv.is_empty() => {
            Err(Failure::new("the compile function succeeded, but returned no SPIR-V"))
        }
        Ok(Ok(spirv)) => Ok(spirv),
        Ok(Err(words)) => Err(Failure::saying("the compile function failed", &words)),
        Err(panic) => Err(Failure::saying(PANICKED, message_of(&*panic))),
    }
}

fn with_causes(mut error: &dyn Error) -> String {
    let mut words = error.to_string();
    while let Some(cause) = error.source() {
        words += &format!("\ncaused by: {cause}");
        error = cause;
    }
    words
}

fn message_of(panic: &dyn Any) -> &str {
    if let Some(message) = panic.downcast_ref::<String>() {
        return message;
    }
    panic.downcast_ref::<&str>().copied().unwrap_or_default()
}
