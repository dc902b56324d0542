//! What the workspace's tests share: shaders, `spirv-val`, and a harness that can skip by name.

pub mod heap;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use libtest_mimic::{Arguments, Trial};

/// When this is set, a test that would be skipped fails instead.
pub const NO_SKIPS: &str = "ASHPIPE_TEST_NO_SKIPS";

/// A hung driver would otherwise hang the whole run.
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// The working directory, if that is a bundle of binaries from `cargo xtask bundle`.
pub fn bundle() -> Option<PathBuf> {
    std::env::current_dir()
        .ok()
        .filter(|folder| folder.join("bin").is_dir() && folder.join("shaders").is_dir())
}

/// The top of the checkout, or of the bundle.
pub fn root() -> PathBuf {
    bundle().unwrap_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))
}

/// The compiled form of `shaders/{name}`.
pub fn shader_path(name: &str) -> PathBuf {
    root().join(format!("shaders/{name}.spv"))
}

/// The words of the compiled form of `shaders/{name}`.
pub fn shader(name: &str) -> Vec<u32> {
    let bytes = std::fs::read(shader_path(name)).unwrap_or_else(|error| panic!("{name}: {error}"));
    bytemuck::pod_collect_to_vec(&bytes)
}

/// A temporary file that holds `words`.
pub fn module_file(words: &[u32]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, bytemuck::cast_slice(words)).expect("writing the module");
    file
}

/// Names `program` if it is not installed.
pub fn missing_program(program: &str) -> Option<String> {
    Command::new(program).arg("--version").output().is_err().then(|| program.to_owned())
}

/// Runs `spirv-val` for Vulkan 1.3, on a module.
///
/// # Errors
///
/// Its complaint, if it has one.
pub fn spirv_val(words: &[u32]) -> Result<(), String> {
    let file = module_file(words);
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", "vulkan1.3", "--scalar-block-layout"]).arg(file.path());
    let output = command.output().expect("running spirv-val");
    output.status.success().then_some(()).ok_or(String::from_utf8_lossy(&output.stderr).into())
}

/// Asserts that `result` is an error whose message holds all of `parts`.
#[track_caller]
pub fn assert_error<T>(result: Result<T, impl std::fmt::Display>, parts: &[&str]) {
    let Err(error) = result else { panic!("expected an error that mentions {parts:?}") };
    assert_contains(&error.to_string(), parts);
}

/// Asserts that `text` holds all of `parts`.
#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// A child process that does not outlive its test.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if it has ended already.
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// A test with a time limit. If something that it needs is `missing`, it is reported as skipped.
pub fn trial(name: &str, missing: Option<String>, body: impl FnOnce() + Send + 'static) -> Trial {
    match missing {
        Some(what) if std::env::var_os(NO_SKIPS).is_some() => {
            Trial::test(name, move || Err(format!("needs {what}, and {NO_SKIPS} is set").into()))
        }
        Some(what) => Trial::test(format!("{name} (needs {what})"), move || Err(what.into()))
            .with_ignored_flag(true),
        None => Trial::test(name, move || {
            let (done, finished) = mpsc::channel::<()>();
            let thread = std::thread::spawn(move || {
                let _done = done;
                body();
            });
            if finished.recv_timeout(TIME_LIMIT) == Err(RecvTimeoutError::Timeout) {
                return Err(format!("no result in {TIME_LIMIT:?}").into());
            }
            thread.join().map_err(|panic| std::panic::resume_unwind(panic))
        }),
    }
}

/// The `main` of a test binary with `harness = false`. `threads` overrides the command line's.
pub fn run(trials: Vec<Trial>, threads: Option<usize>) -> ExitCode {
    let mut arguments = Arguments::from_args();
    arguments.test_threads = threads.or(arguments.test_threads);
    libtest_mimic::run(&arguments, trials).exit_code()
}
