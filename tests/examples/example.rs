//! Running an example as a process, under the validation layer.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use devicekit::Result;
use tempfile::TempDir;
use testkit::Process;

/// How long to wait for something that should happen at once.
const PATIENCE: Duration = Duration::from_secs(120);

/// Polls until `what` holds.
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> Result<bool>) -> Result {
    let start = Instant::now();
    while !holds()? {
        ensure!(start.elapsed() < PATIENCE, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// The layer writes its own log, so that examples that collect no messages are checked too.
const LAYER_SETTINGS: &str = "\
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.log_filename = validation.log
khronos_validation.report_flags = error,warn,perf
khronos_validation.validate_sync = true
";

/// Each example's binary. `cargo test --test examples` builds none, so this asks cargo for them.
pub(crate) static BINARIES: LazyLock<HashMap<String, PathBuf>> = LazyLock::new(|| {
    if let Some(bundle) = testkit::bundle() {
        let paths = bundle
            .join("examples")
            .read_dir()
            .expect("the bundle's examples")
            .flatten()
            .map(|entry| entry.path());
        return paths.filter_map(|path| Some((path.file_stem()?.to_str()?.into(), path))).collect();
    }
    let output = Command::new(env!("CARGO"))
        .args(["build", "--examples", "--quiet", "--message-format=json-render-diagnostics"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stderr(Stdio::inherit())
        .output()
        .expect("running cargo");
    assert!(output.status.success(), "the examples do not build");
    let binary = |message: serde_json::Value| {
        Some((message["target"]["name"].as_str()?.into(), message["executable"].as_str()?.into()))
    };
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    messages.filter_map(|message| binary(message.expect("cargo's JSON"))).collect()
});

/// A running example, in a folder of its own.
pub(crate) struct Example {
    process: Process,
    lines: Receiver<String>,
    /// Its output and errors, as far as they have been read.
    said: String,
    folder: TempDir,
}

impl Example {
    /// Runs it to a good end, with no display.
    pub(crate) fn run(name: &str, arguments: &[&str]) -> Result<Self> {
        let mut example = Self::start(name, arguments, &[])?;
        example.finish()?;
        Ok(example)
    }

    /// `display` holds the variables that lead to a display, if there is one.
    pub(crate) fn start(
        name: &str,
        arguments: &[&str],
        display: &[(&str, &OsStr)],
    ) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("vk_layer_settings.txt"), LAYER_SETTINGS)?;
        let (output, pipe) = std::io::pipe()?;
        let mut command = Command::new(&BINARIES[name]);
        for variable in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"] {
            command.env_remove(variable);
        }
        command
            .args(arguments)
            .current_dir(&folder)
            .envs(display.iter().copied())
            .env("CARGO_MANIFEST_DIR", testkit::root())
            .env("ASHPIPE_VALIDATION", "1")
            .env("VK_LAYER_SETTINGS_PATH", folder.path())
            // For an example that makes its own instance.
            .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
            .stdout(pipe.try_clone()?)
            .stderr(pipe);
        let process = Process(command.spawn()?);

        let (sender, lines) = mpsc::channel();
        let mut output = BufReader::new(output).lines().map_while(|line| line.ok());
        std::thread::spawn(move || output.try_for_each(|line| sender.send(line)));
        Ok(Self { process, lines, said: String::new(), folder })
    }

    pub(crate) fn said(&self) -> &str {
        &self.said
    }

    /// The path of a file that it wrote.
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Reads on to the next line that holds `text`, and returns that line.
    pub(crate) fn wait_for(&mut self, text: &str) -> Result<String> {
        while let Some(line) = self.next_line()? {
            if line.contains(text) {
                return Ok(line);
            }
        }
        bail!("it ended without saying {text:?}:\n{}", self.said)
    }

    /// Waits for it to end, and returns whether it succeeded.
    pub(crate) fn wait(&mut self) -> Result<bool> {
        while self.next_line()?.is_some() {}
        let status = self.process.0.wait()?;
        self.check_validation()?;
        ensure!(matches!(status.code(), Some(0 | 1)), "it crashed, {status}:\n{}", self.said);
        Ok(status.success())
    }

    /// Waits for it to succeed.
    pub(crate) fn finish(&mut self) -> Result {
        ensure!(self.wait()?, "it failed:\n{}", self.said);
        Ok(())
    }

    /// Ends one that would go on for ever.
    pub(crate) fn stop(mut self) -> Result {
        ensure!(self.process.0.try_wait()?.is_none(), "it ended by itself:\n{}", self.said);
        self.process.0.kill()?;
        self.process.0.wait()?;
        self.check_validation()
    }

    fn next_line(&mut self) -> Result<Option<String>> {
        let line = self.lines.recv_timeout(PATIENCE);
        ensure!(line != Err(RecvTimeoutError::Timeout), "it fell silent after:\n{}", self.said);
        Ok(line.ok().inspect(|line| self.said.extend([line, "\n"])))
    }

    fn check_validation(&self) -> Result {
        let log = std::fs::read_to_string(self.file("validation.log"))
            .with_context(|| format!("the validation layer did not run:\n{}", self.said))?;
        ensure!(log.trim().is_empty(), "the validation layer said:\n{log}");
        Ok(())
    }
}
