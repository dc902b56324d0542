//! What the examples that draw share: their options, and showing a scene in a window or a file.

#[allow(dead_code, reason = "only the examples in three dimensions need it")]
pub(crate) mod canvas;
mod window;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use ashpipe::{Commands, Device, Image, ImageDescription, Result, vk};
use winit::event_loop::EventLoop;

/// The window's title, and the name of the file where there is no display.
const NAME: &str = env!("CARGO_CRATE_NAME");

/// The bytes that a source in `shaders/gallery` was compiled to.
#[macro_export]
macro_rules! spirv {
    ($source:literal) => {
        include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/gallery/", $source, ".spv"))
    };
}

/// Something to draw.
pub(crate) trait Scene {
    /// Records the frame that comes `seconds` after the start.
    fn draw(&mut self, cmd: &mut Commands, image: &Image, seconds: f32) -> Result;

    /// Whether the last frame had all that it should. A file is written only then.
    fn is_complete(&self) -> bool {
        true
    }

    /// Prints what there is to say of the frame that is written.
    fn report(&self) {}
}

/// Draws in a window, or to a PNG file where there is no display.
#[derive(clap::Parser)]
#[command(name = NAME)]
pub(crate) struct Options {
    /// Write a PNG file instead of opening a window
    #[arg(long, value_name = "FILE.png")]
    output: Option<PathBuf>,
    /// Save a recording of the pipelines, for `ashpipe check` or `ashpipe warm`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Close the window after this many frames
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// In a file, show the scene so long after its start
    #[arg(long, value_name = "S")]
    seconds: Option<f32>,
    /// The picture's width, in pixels
    #[arg(long, default_value_t = 640, value_parser = clap::value_parser!(u32).range(1..))]
    width: u32,
    /// The picture's height, in pixels
    #[arg(long, default_value_t = 480, value_parser = clap::value_parser!(u32).range(1..))]
    height: u32,
}

impl Options {
    /// Shows the scene that `new_scene` makes for a device and the format of its images.
    pub(crate) fn show<S: Scene>(
        &self,
        new_scene: impl Fn(&Device, vk::Format) -> Result<S>,
    ) -> anyhow::Result<()> {
        let device = Device::new()?;
        println!("device: {}", device.name());
        let messages = device.messages();
        let recorder = device.context().record();
        if let Some(path) = &self.output {
            self.save(&device, new_scene, path)?;
        } else if let Ok(events) = EventLoop::new() {
            window::run(events, &device, self, &new_scene)?;
        } else {
            println!("there is no display, so this draws to a file");
            self.save(&device, new_scene, &Path::new(NAME).with_extension("png"))?;
        }
        if let Some(path) = &self.record {
            recorder.recording().save(path)?;
        }
        drop(device);
        // There are none unless `ASHPIPE_VALIDATION=1` is set.
        let messages: Vec<_> = messages.take().into_iter().map(|message| message.text).collect();
        ensure!(messages.is_empty(), "the validation layer said:\n{}", messages.join("\n"));
        Ok(())
    }

    fn save<S: Scene>(
        &self,
        device: &Device,
        new_scene: impl Fn(&Device, vk::Format) -> Result<S>,
        path: &Path,
    ) -> anyhow::Result<()> {
        let format = vk::Format::R8G8B8A8_SRGB;
        let image = device.image(ImageDescription::new(format, [self.width, self.height]))?;
        let mut scene = new_scene(device, format)?;
        draw_whole(device, &mut scene, &image, 0.0)?;
        if let Some(seconds) = self.seconds {
            draw_whole(device, &mut scene, &image, seconds)?;
        }
        scene.report();

        let file = File::create(path).with_context(|| path.display().to_string())?;
        let mut encoder = png::Encoder::new(file, self.width, self.height);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&image.read()?)?;
        writer.finish()?;
        println!("wrote {}", path.display());
        Ok(())
    }
}

/// Draws one moment until the scene has all that it wants for it.
fn draw_whole(device: &Device, scene: &mut impl Scene, image: &Image, seconds: f32) -> Result {
    loop {
        device.run(|cmd| scene.draw(cmd, image, seconds))?;
        if scene.is_complete() {
            return Ok(());
        }
    }
}
