//! Shaders, and a canvas of 4 x 4 pixels to draw on.

use ashpipe::{
    Call, Context, Device, Draw, Enabled, Image, ImageDescription, Pass, Pipeline, PipelineBuilder,
    Shader, Target, vk,
};
use devicekit::Result;

pub(crate) type Pixel = [u8; 4];

pub(crate) const RGBA: vk::Format = vk::Format::R8G8B8A8_UNORM;
pub(crate) const DEPTH: vk::Format = vk::Format::D32_SFLOAT;
pub(crate) const SIZE: [u32; 2] = [4, 4];

pub(crate) const BLANK: Pixel = [0; 4];
pub(crate) const RED: Pixel = [255, 0, 0, 255];
pub(crate) const GREEN: Pixel = [0, 255, 0, 255];
pub(crate) const WHITE: Pixel = [255; 4];

/// Leaked, so that a builder can outlive the statement that names its shaders.
pub(crate) fn shader(name: &str) -> &'static Shader {
    Box::leak(Box::new(devicekit::shader(&format!("tests/pipelines/{name}"))))
}

pub(crate) fn stages<'a>(device: &'a Device, names: &[&str]) -> PipelineBuilder<'a> {
    let first = PipelineBuilder::from_spirv(device, shader(names[0]));
    names[1..].iter().fold(first, |builder, name| builder.stage(shader(name)))
}

/// A pipeline for the canvas.
pub(crate) fn painter<'a>(device: &'a Device, names: &[&str]) -> PipelineBuilder<'a> {
    stages(device, names).color_target(RGBA)
}

/// A pipeline that covers the canvas in white.
pub(crate) fn white(device: &Device) -> PipelineBuilder<'_> {
    painter(device, &["cover.vert", "white.frag"])
}

pub(crate) fn floats(pixel: Pixel) -> [f32; 4] {
    pixel.map(|byte| f32::from(byte) / 255.0)
}

pub(crate) fn image(device: &Device, format: vk::Format) -> Result<Image> {
    Ok(device.image(ImageDescription::new(format, SIZE))?)
}

pub(crate) fn triangle<'c>(call: Call<'c, Draw<'c, '_, '_>>) -> ashpipe::Result {
    call.draw(0..3, 0..1)
}

/// Runs one pass to its end.
pub(crate) fn render(
    device: &Device,
    targets: &[Target],
    draw: impl FnOnce(&mut Pass) -> ashpipe::Result,
) -> Result {
    Ok(device.run(|cmd| cmd.render(targets, draw))?)
}

/// What `draw` leaves on a blank canvas.
pub(crate) fn paint(
    device: &Device,
    draw: impl FnOnce(&mut Pass) -> ashpipe::Result,
) -> Result<Vec<Pixel>> {
    let canvas = image(device, RGBA)?;
    render(device, &[Target::clear(&canvas, floats(BLANK))], draw)?;
    Ok(canvas.read()?)
}

/// What three vertices leave on a blank canvas.
pub(crate) fn paint_triangle(device: &Device, builder: PipelineBuilder) -> Result<Vec<Pixel>> {
    let pipeline = builder.build()?;
    paint(device, |pass| triangle(pass.graphics(&pipeline)))
}

/// How many of four samples a white triangle covers.
pub(crate) fn covered_samples(
    device: &Device,
    pipeline: &Pipeline,
    draw: impl for<'c> FnOnce(Call<'c, Draw<'c, '_, '_>>) -> ashpipe::Result,
) -> Result<u8> {
    let samples =
        device.image(ImageDescription::new(RGBA, SIZE).samples(vk::SampleCountFlags::TYPE_4))?;
    let resolved = image(device, RGBA)?;
    let target = Target::clear(&samples, floats(BLANK)).resolve(&resolved);
    render(device, &[target], |pass| draw(pass.graphics(pipeline)))?;
    let [red, ..] = resolved.read::<Pixel>()?[0];
    Ok((f32::from(red) / 255.0 * 4.0).round() as u8)
}

/// The indices of the pixels that are not blank.
pub(crate) fn lit(pixels: &[Pixel]) -> Vec<usize> {
    (0..pixels.len()).filter(|&index| pixels[index] != BLANK).collect()
}

/// Builds on a device of its own, on the validated instance, that has only `enabled`.
pub(crate) fn build_with(host: &Device, enabled: &Enabled, builder: &PipelineBuilder) -> Result {
    let instance = host.instance();
    let physical_device = host.physical_device();
    let queues = [vk::DeviceQueueCreateInfo::default()
        .queue_family_index(host.queue_family())
        .queue_priorities(&[1.0])];
    // SAFETY: the device is made with `enabled` on the instance of this entry, and is destroyed after
    // its context.
    unsafe {
        let device = enabled.with_create_info(|info| {
            instance.create_device(physical_device, &info.queue_create_infos(&queues), None)
        })?;
        let built = Context::builder(instance, physical_device, &device, enabled.clone())
            .entry(host.entry())
            .build()
            .and_then(|context| builder.clone().with_context(&context).build().map(drop));
        device.destroy_device(None);
        Ok(built?)
    }
}
