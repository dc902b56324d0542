//! A virtual display, whose pixels can be read.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use devicekit::Result;
use tempfile::TempDir;
use testkit::Process;

use crate::example::{Example, wait_until};
use crate::picture::Picture;

/// An Xvfb with no window manager, so windows open in its top left corner.
pub(crate) struct Screen {
    _server: Process,
    display: String,
    folder: TempDir,
}

impl Screen {
    pub(crate) fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-screen", "0", "800x600x24", "-nocursor", "-noreset"]);
        command.arg("-fbdir").arg(folder.path()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = Process(command.spawn()?);
        // It picks a free display, and names it once it is ready.
        let output = BufReader::new(server.0.stdout.as_mut().context("Xvfb has no output")?);
        let number = output.lines().next().context("Xvfb did not start")??;
        Ok(Self { _server: server, display: format!(":{number}"), folder })
    }

    #[cfg(unix)]
    pub(crate) fn display(&self) -> &str {
        &self.display
    }

    pub(crate) fn start(&self, example: &str, arguments: &[&str]) -> Result<Example> {
        Example::start(example, arguments, &[("DISPLAY", self.display.as_ref())])
    }

    /// Has xdotool do `action` to the window with this title.
    pub(crate) fn command(&self, title: &str, action: &[&str]) -> Result {
        let mut command = Command::new("xdotool");
        command.env("DISPLAY", &self.display).args(["search", "--name", title]).args(action);
        ensure!(command.status()?.success(), "{command:?} failed");
        Ok(())
    }

    /// Waits until the top left corner, of this size, shows `what`.
    pub(crate) fn wait_for(
        &self,
        what: &str,
        size: [usize; 2],
        shows: impl Fn(&Picture) -> bool,
    ) -> Result {
        wait_until(&format!("the screen shows {what}"), || Ok(shows(&self.corner(size)?)))
    }

    /// Xvfb keeps its screen as an XWD file: a big-endian header, a palette, and BGRX pixels.
    fn corner(&self, size @ [width, height]: [usize; 2]) -> Result<Picture> {
        let file = std::fs::read(self.folder.path().join("Xvfb_screen0"))?;
        let field = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]) as usize;
        let header_size = field(0);
        let row_size = field(12);
        let palette_length = field(19);
        let rows = file[header_size + 12 * palette_length..].chunks(row_size).take(height);
        let pixels = rows.flat_map(|row| &row.as_chunks().0[..width]);
        Ok(Picture {
            size,
            pixels: pixels.map(|&[blue, green, red, _]| [red, green, blue]).collect(),
        })
    }
}
