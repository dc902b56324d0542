//! The pipelines that most tests build, and waiting for other threads.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use ashpipe::{Context, Device, Pipeline, PipelineBuilder, Shader, spec, vk};
use devicekit::{Result, shader};
use tempfile::TempDir;

pub(crate) const COLOR: vk::Format = vk::Format::R8G8B8A8_UNORM;

pub(crate) static STORE: LazyLock<Shader> = LazyLock::new(|| shader("tests/cache/store.comp"));
pub(crate) static VERTEX: LazyLock<Shader> = LazyLock::new(|| shader("triangle.vert"));
pub(crate) static FRAGMENT: LazyLock<Shader> = LazyLock::new(|| shader("triangle.frag"));
pub(crate) static MATERIAL: LazyLock<Shader> =
    LazyLock::new(|| shader("tests/cache/material.frag"));

/// A compute pipeline that stores `value`.
pub(crate) fn store(context: &impl AsRef<Context>, value: u32) -> PipelineBuilder<'_> {
    PipelineBuilder::from_spirv(context, &*STORE).specialize(spec! { "VALUE" => value })
}

/// What such a pipeline stores when it runs.
pub(crate) fn stored_by(device: &Device, pipeline: &Pipeline) -> Result<u32> {
    let result = device.buffer_from(&[0u32])?;
    device.run(|cmd| cmd.compute(pipeline).bind("result", &result).dispatch_threads([1, 1, 1]))?;
    Ok(result.read()?[0])
}

pub(crate) fn triangle(context: &impl AsRef<Context>) -> PipelineBuilder<'_> {
    PipelineBuilder::from_spirv(context, &*VERTEX).stage(&*FRAGMENT).color_target(COLOR)
}

/// A graphics pipeline with a constant and two sets.
pub(crate) fn material(context: &impl AsRef<Context>) -> PipelineBuilder<'_> {
    PipelineBuilder::from_spirv(context, &*VERTEX).stage(&*MATERIAL).color_target(COLOR)
}

/// Lends a render pass that suits [`triangle`].
pub(crate) fn with_render_pass(
    device: &Device,
    then: impl FnOnce(vk::RenderPass) -> Result,
) -> Result {
    let attachments = [vk::AttachmentDescription::default()
        .format(COLOR)
        .samples(vk::SampleCountFlags::TYPE_1)
        .initial_layout(vk::ImageLayout::GENERAL)
        .final_layout(vk::ImageLayout::GENERAL)];
    let colors = [vk::AttachmentReference::default().layout(vk::ImageLayout::GENERAL)];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colors); 2];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    // SAFETY: the info is valid.
    let pass = unsafe { device.raw().create_render_pass(&info, None) }?;
    let outcome = then(pass);
    // SAFETY: no command uses the pass.
    unsafe { device.raw().destroy_render_pass(pass, None) };
    outcome
}

/// A chain that adds nothing to a graphics pipeline, on a device with pipeline libraries.
pub(crate) fn harmless_chain() -> vk::GraphicsPipelineLibraryCreateInfoEXT<'static> {
    let all_parts = vk::GraphicsPipelineLibraryFlagsEXT::from_raw(0b1111);
    vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(all_parts)
}

/// A path with no file yet, in a folder that lives as long as this does.
pub(crate) struct Scratch {
    pub(crate) folder: TempDir,
    pub(crate) path: PathBuf,
}

impl Scratch {
    pub(crate) fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        Ok(Self { path: folder.path().join("file"), folder })
    }
}

impl AsRef<Path> for Scratch {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

/// Polls until there is a value. The deadline only turns a hang into a failure.
#[track_caller]
pub(crate) fn eventually<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = poll() {
            return value;
        }
        assert!(Instant::now() < deadline, "what was waited for never came");
        std::thread::sleep(Duration::from_millis(1));
    }
}
