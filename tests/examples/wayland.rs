//! The examples on Wayland, where the program and not the window decides a swapchain's size.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use ashpipe::Device;
use ashpipe::ash::khr;
use devicekit::{Result, Test, test};
use tempfile::TempDir;
use testkit::Process;

use crate::example::{Example, wait_until};
use crate::picture::Picture;

const SOCKET: &str = "wayland-test";

/// A bare desktop. The kiosk shell of weston 10 shows no window unless there is an input device.
const SETTINGS: &str = "\
[shell]
panel-position=none
startup-animation=none
[input-method]
path=
";

pub(crate) fn tests() -> Vec<Test> {
    // A driver can be built without Wayland, as conda-forge's lavapipe is.
    let has_wayland =
        Device::builder().instance_extension(khr::wayland_surface::NAME).build().is_ok();
    let tests = match has_wayland {
        true => vec![test!(frames_are_shown), test!(it_closes_after_its_frames)],
        false => vec![test!(a_driver_without_wayland_says_so)],
    };
    tests.into_iter().map(|test| test.needs_program("weston")).collect()
}

/// A weston with no screen. A window of its output's size opens in the top left corner.
struct Compositor {
    _server: Process,
    folder: TempDir,
}

impl Compositor {
    fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let settings = folder.path().join("weston.ini");
        std::fs::write(&settings, SETTINGS)?;
        let mut command = Command::new("weston");
        command.args(["--backend=headless-backend.so", "--use-pixman", "--config"]).arg(settings);
        // Screenshots take `--debug`.
        command.args(["--width=320", "--height=240", "--debug", "--socket", SOCKET]);
        // A driver's own libraries must not stand in for the system's.
        command.env("XDG_RUNTIME_DIR", folder.path()).env_remove("LD_LIBRARY_PATH");
        let server = Process(command.stderr(Stdio::null()).spawn()?);
        wait_until("weston listens", || Ok(folder.path().join(SOCKET).exists()))?;
        Ok(Self { _server: server, folder })
    }

    fn variables(&self) -> [(&str, &OsStr); 2] {
        [("XDG_RUNTIME_DIR", self.folder.path().as_ref()), ("WAYLAND_DISPLAY", SOCKET.as_ref())]
    }

    fn start(&self, example: &str, arguments: &[&str]) -> Result<Example> {
        Example::start(example, arguments, &self.variables())
    }

    fn screenshot(&self) -> Result<Picture> {
        let folder = tempfile::tempdir()?;
        let mut command = Command::new("weston-screenshooter");
        command.envs(self.variables()).env("XDG_PICTURES_DIR", folder.path());
        ensure!(command.status()?.success(), "{command:?} failed");
        let file = folder.path().read_dir()?.next().context("there is no screenshot")??;
        Picture::from_png(&file.path())
    }
}

fn frames_are_shown(_: &Device) -> Result {
    let compositor = Compositor::new()?;
    let mut example = compositor.start("triangle", &["--width", "320", "--height", "240"])?;
    example.wait_for("drawing at 320 x 240")?;
    wait_until("the triangle shows", || Ok(compositor.screenshot()?.is_the_triangle()))?;
    example.stop()
}

fn it_closes_after_its_frames(_: &Device) -> Result {
    let compositor = Compositor::new()?;
    let mut example = compositor.start("scene", &["--frames", "12"])?;
    example.wait_for("showed 12 frames")?;
    example.finish()
}

fn a_driver_without_wayland_says_so(_: &Device) -> Result {
    let compositor = Compositor::new()?;
    let mut example = compositor.start("triangle", &[])?;
    assert!(!example.wait()?);
    assert!(example.said().contains("cannot present to this window"), "{}", example.said());
    Ok(())
}
