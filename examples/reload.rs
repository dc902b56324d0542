//! A fragment shader that naga compiles again whenever its WGSL source is saved. If the new one is
//! broken, the last good one stays, and naga's message is shown.

mod common;

use std::error::Error;
use std::path::{Path, PathBuf};

use ashpipe::{
    Commands, CompileJob, Compiler, Device, Image, LivePipeline, PipelineBuilder, Reload, Result,
    Shader, Target, vk,
};
use clap::Parser;
use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// In the checkout under `cargo run`, and otherwise in the working directory.
fn dunes() -> PathBuf {
    let root = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    Path::new(&root).join("shaders/gallery/dunes.wgsl")
}

/// WGSL has no includes. A compiler that has them would report each to `job.include`.
fn compile_wgsl(job: &CompileJob) -> Result<Vec<u32>, Box<dyn Error>> {
    let path = job.source().to_string_lossy();
    let text = std::fs::read_to_string(job.source())?;
    let module = naga::front::wgsl::parse_str(&text)
        .map_err(|error| error.emit_to_string_with_path(&text, &path))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all())
        .validate(&module)
        .map_err(|error| error.emit_to_string_with_path(&text, &path))?;
    // These keep the names to bind by, and leave clip space as Vulkan has it.
    let flags = spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS;
    let options = spv::Options { flags, ..Default::default() };
    Ok(spv::write_vec(&module, &info, &options, None)?)
}

/// Paints a window with a fragment shader, and follows its file.
#[derive(Parser)]
#[command(name = "reload")]
struct ReloadOptions {
    /// The fragment shader to follow: WGSL, or a `.spv` file
    #[arg(long, value_name = "FILE", default_value_os_t = dunes())]
    shader: PathBuf,
    #[command(flatten)]
    common: common::Options,
}

struct Painting(LivePipeline);

impl Painting {
    fn new(device: &Device, format: vk::Format, path: &Path) -> Result<Self> {
        let fragment = if path.extension().is_some_and(|extension| extension == "spv") {
            Shader::from_file(path)?
        } else {
            Compiler::from_fn(compile_wgsl).compile(path)?
        };
        let live = PipelineBuilder::from_spirv(device, spirv!("screen.vert"))
            .stage(&fragment)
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
