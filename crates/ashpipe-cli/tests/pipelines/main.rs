//! The commands that link shaders or need a device, run as a user would.

mod build;
mod check;
mod layout;
mod many;
mod setup;
mod source;
mod warm;

use std::process::Command;

/// The command, to be run among the compiled shaders. `line` is split at spaces.
fn ashpipe(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ashpipe"));
    command.current_dir(testkit::shader_path("any").parent().unwrap());
    command.env_remove("ASHPIPE_DEVICE").args(line.split(' '));
    command
}

/// What a command printed.
struct Run {
    stdout: String,
    stderr: String,
}

/// Runs `command`, which must exit with `code`.
#[track_caller]
fn exits(code: i32, command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|own| String::from_utf8(own).unwrap());
    assert_eq!(output.status.code(), Some(code), "{command:?}\n{stdout}{stderr}");
    Run { stdout, stderr }
}

impl Run {
    #[track_caller]
    fn prints(self, parts: &[&str]) -> Self {
        testkit::assert_contains(&self.stdout, parts);
        self
    }

    #[track_caller]
    fn complains(self, parts: &[&str]) -> Self {
        testkit::assert_contains(&self.stderr, parts);
        self
    }
}
