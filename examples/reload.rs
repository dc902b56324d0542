//! A fragment shader that is swapped whenever its `.spv` file changes. If the new one is broken,
//! the last good one stays.

mod common;

use std::path::{Path, PathBuf};

use ashpipe::{
    Commands, Device, Image, LivePipeline, PipelineBuilder, Reload, Result, Shader, Target, vk,
};
use clap::Parser;

/// In the checkout under `cargo run`, and otherwise in the working directory.
fn dunes() -> PathBuf {
    let root = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    Path::new(&root).join("shaders/gallery/dunes.wgsl.spv")
}

/// Paints a window with a fragment shader, and follows its file.
#[derive(Parser)]
#[command(name = "reload")]
struct ReloadOptions {
    /// The fragment shader to follow
    #[arg(long, value_name = "FILE.spv", default_value_os_t = dunes())]
    shader: PathBuf,
    #[command(flatten)]
    common: common::Options,
}

struct Painting(LivePipeline);

impl Painting {
    fn new(device: &Device, format: vk::Format, path: &Path) -> Result<Self> {
        let live = PipelineBuilder::from_spirv(device, spirv!("screen.vert"))
            .stage(&Shader::from_file(path)?)
            .color_target(format)
            .watch()?;
        println!("following {}", path.display());
        Ok(Self(live))
    }
}

impl common::Scene for Painting {
    fn draw(&mut self, cmd: &mut Commands, image: &Image, seconds: f32) -> Result {
        match self.0.update() {
            Some(Reload::Rebuilt { .. }) => println!("reloaded"),
            Some(Reload::Failed(error)) => println!("kept the last good shader: {error}"),
            _ => {}
        }
        let [width, height] = image.extent_2d();
        cmd.render(&[Target::clear(image, [0.0, 0.0, 0.0, 1.0])], |pass| {
            pass.graphics(self.0.pipeline())
                .push("aspect", width as f32 / height as f32)
                .push("seconds", seconds)
                .draw(0..3, 0..1)
        })
    }
}

fn main() -> anyhow::Result<()> {
    let ReloadOptions { shader, common } = ReloadOptions::parse();
    common.show(|device, format| Painting::new(device, format, &shader))
}
