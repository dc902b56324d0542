//! What drawing in three dimensions takes: depth, smooth edges and a perspective.

use ashpipe::{Device, Image, ImageDescription, PipelineBuilder, Result, Target, vk};
use glam::{Mat4, vec3};

// Every device can draw with these.
const DEPTH: vk::Format = vk::Format::D16_UNORM;
const SAMPLES: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_4;

/// Multisampled colour and depth images that follow the size of what they resolve to.
pub(crate) struct Canvas {
    device: Device,
    format: vk::Format,
    images: Option<[Image; 2]>,
}

impl Canvas {
    pub(crate) fn new(device: &Device, format: vk::Format) -> Self {
        Self { device: device.clone(), format, images: None }
    }

    /// Has a pipeline draw to this canvas.
    pub(crate) fn attach<'a>(&self, pipeline: PipelineBuilder<'a>) -> PipelineBuilder<'a> {
        pipeline.color_target(self.format).depth_target(DEPTH).samples(SAMPLES)
    }

    /// The targets of a pass that starts blank and ends up in `image`.
    pub(crate) fn targets<'a>(&'a mut self, image: &'a Image) -> Result<[Target<'a>; 2]> {
        let new = |format| {
            self.device.image(ImageDescription::new(format, image.extent_2d()).samples(SAMPLES))
        };
        // Frames in flight keep the old images alive.
        let [color, depth] = match self.images.take() {
            Some(images) if images[0].extent() == image.extent() => self.images.insert(images),
            _ => self.images.insert([new(self.format)?, new(DEPTH)?]),
        };
        Ok([
            Target::clear(color, [0.01, 0.01, 0.02, 1.0]).resolve(image),
            Target::clear(depth, 1.0),
        ])
    }
}

/// From a camera's space, where y is up, to Vulkan's clip space, where it is down.
pub(crate) fn perspective(image: &Image) -> Mat4 {
    let [width, height] = image.extent_2d().map(|side| side as f32);
    Mat4::from_scale(vec3(1.0, -1.0, 1.0)) * Mat4::perspective_rh(0.7, width / height, 2.0, 60.0)
}
