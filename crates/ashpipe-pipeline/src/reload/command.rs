//! Compile steps that are programs, and the temporary files that they work on.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{self, Child, ExitStatus, Stdio};

use ashpipe_reflect::limits::MAX_MODULE_BYTES;

use super::compiler::{Run, TICK};
use super::depfile;
use super::failure::Failure;

const MAX_WORDS_BYTES: usize = 1 << 20;
const MAX_DEPFILE_BYTES: usize = 16 << 20;

#[derive(Clone, Debug)]
pub(super) struct Command {
    program: PathBuf,
    arguments: Vec<OsString>,
}

/// The files of one compile.
struct Files<'a> {
    input: &'a Path,
    output: PathBuf,
    depfile: PathBuf,
    /// Takes stdout and stderr. A pipe would have to be drained, and a child's child can hold
    /// one open for ever.
    words: PathBuf,
}

/// Runs the commands in turn, and returns the SPIR-V. They start from `spirv`, if there is any.
pub(super) fn run(commands: &[Command], spirv: &[u8], run: &mut Run) -> Result<Vec<u8>, Failure> {
    let scratch = tempfile::Builder::new().prefix("ashpipe-").tempdir().map_err(scratch_failure)?;
    let files = Files {
        input: run.source,
        output: scratch.path().join("output.spv"),
        depfile: scratch.path().join("output.d"),
        words: scratch.path().join("words.txt"),
    };
    if !spirv.is_empty() {
        fs::write(&files.output, spirv).map_err(scratch_failure)?;
    }

    let mut program = Path::new("");
    for command in commands {
        program = &command.program;
        let outcome = command.run(&files, run);
        // Some compilers write one even when they fail.
        let includes = files.take_includes(run.folder);
        if let Ok(includes) = &includes {
            run.includes.extend_from_slice(includes);
        }
        // After a function, a command may need only the SPIR-V so far.
        match outcome {
            Err(failure) if spirv.is_empty() => {
                return Err(with_hint(failure, commands, "{input}"));
            }
            other => other?,
        }
        if let Err(error) = includes {
            let program = program.display();
            return Err(Failure::new(format!("cannot read the depfile of `{program}`: {error}")));
        }
    }

    let spirv = read_up_to(&files.output, MAX_MODULE_BYTES).map_err(scratch_failure)?;
    if spirv.is_empty() {
        let problem = format!("`{}` succeeded, but wrote nothing to {{output}}", program.display());
        return Err(with_hint(Failure::saying(problem, &files.read_words()), commands, "{output}"));
    }
    Ok(spirv)
}

/// Says so if no command was told the path behind `placeholder`.
fn with_hint(failure: Failure, commands: &[Command], placeholder: &str) -> Failure {
    for command in commands {
        if command.arguments.iter().any(|argument| argument.to_string_lossy().contains(placeholder))
        {
            return failure;
        }
    }
    failure.noting(&format!("no argument holds {placeholder}"))
}

impl Command {
    pub(super) fn new(
        program: impl AsRef<OsStr>,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Self {
        let arguments = arguments.into_iter().map(|own| own.as_ref().to_owned()).collect();
        Self { program: program.as_ref().into(), arguments }
    }

    fn run(&self, files: &Files, run: &Run) -> Result<(), Failure> {
        let program = self.program.display();
        let mut command = self.prepare(files, run.folder).map_err(scratch_failure)?;
        let mut child = match command.spawn() {
            Ok(child) => child,
            Err(error) => {
                let is_missing = error.kind() == io::ErrorKind::NotFound && self.is_on_path();
                let hint = if is_missing { "; is it installed, and on PATH?" } else { "" };
                return Err(Failure::new(format!("cannot run `{program}`: {error}{hint}")));
            }
        };
        match wait(&mut child, run.should_stop) {
            Ok(Some(status)) if status.success() => Ok(()),
            Ok(Some(status)) => {
                Err(Failure::saying(format!("`{program}` failed ({status})"), &files.read_words()))
            }
            Ok(None) => Err(Failure::Stopped),
            Err(error) => Err(Failure::new(format!("cannot wait for `{program}`: {error}"))),
        }
    }

    /// Whether the program is a bare name, which the system looks for.
    fn is_on_path(&self) -> bool {
        self.program.components().count() <= 1
    }

    fn prepare(&self, files: &Files, folder: &Path) -> io::Result<process::Command> {
        // Systems disagree on which working directory a relative program starts at.
        let program = if self.is_on_path() { &self.program } else { &folder.join(&self.program) };
        let mut command = process::Command::new(program);
        for argument in &self.arguments {
            command.arg(files.fill_in(argument));
        }
        let words = File::create(&files.words)?;
        command.current_dir(folder).stdin(Stdio::null()).stdout(words.try_clone()?).stderr(words);
        #[cfg(windows)]
        {
            // A program with no console would flash one at each save.
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
        }
        Ok(command)
    }
}

/// Returns `None` if the child had to be killed.
fn wait(
    child: &mut Child,
    should_stop: Option<&dyn Fn() -> bool>,
) -> io::Result<Option<ExitStatus>> {
    let Some(should_stop) = should_stop else { return child.wait().map(Some) };
    while !should_stop() {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(TICK);
    }
    // One that cannot be killed might never end.
    if child.kill().is_ok() {
        child.wait()?;
    }
    Ok(None)
}

impl Files<'_> {
    /// It makes one pass, as a path may itself hold what looks like a placeholder.
    fn fill_in(&self, argument: &OsStr) -> OsString {
        let Some(mut rest) = argument.to_str() else { return argument.to_owned() };
        let placeholders =
            [("{input}", self.input), ("{output}", &self.output), ("{depfile}", &self.depfile)];
        let mut filled = OsString::new();
        while let Some(brace) = rest.find('{') {
            filled.push(&rest[..brace]);
            rest = &rest[brace..];
            match placeholders.iter().find(|(name, _)| rest.starts_with(name)) {
                Some((name, path)) => {
                    filled.push(path);
                    rest = &rest[name.len()..];
                }
                None => {
                    filled.push("{");
                    rest = &rest[1..];
                }
            }
        }
        filled.push(rest);
        filled
    }

    /// Reads the depfile, if there is one, and clears the way for the next command's.
    fn take_includes(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let text = read_up_to(&self.depfile, MAX_DEPFILE_BYTES)?;
        if text.len() > MAX_DEPFILE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let _ = fs::remove_file(&self.depfile);
        depfile::prerequisites(&text, &|path| folder.join(path).is_file()).map_err(io::Error::other)
    }

    fn read_words(&self) -> String {
        let bytes = read_up_to(&self.words, MAX_WORDS_BYTES).unwrap_or_default();
        let mut words = String::from_utf8_lossy(&bytes).into_owned();
        if bytes.len() > MAX_WORDS_BYTES {
            words += "\n(the rest is left out)";
        }
        // These names differ each time, which would make each try of a failed compile look new.
        words = words.replace(&*self.output.to_string_lossy(), "{output}");
        words.replace(&*self.depfile.to_string_lossy(), "{depfile}")
    }
}

/// Reads one byte past `limit`, to show that there is more. A missing file reads as empty.
fn read_up_to(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path) {
        Ok(file) => file.take(limit as u64 + 1).read_to_end(&mut bytes)?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => 0,
        Err(error) => return Err(error),
    };
    Ok(bytes)
}

fn scratch_failure(error: io::Error) -> Failure {
    // The whole error has a random name in it.
    let folder = std::env::temp_dir();
    Failure::new(format!("cannot use temporary files in {}: {}", folder.display(), error.kind()))
}
