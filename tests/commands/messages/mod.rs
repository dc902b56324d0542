//! What errors say while recording.

mod codes;
mod common;
mod odd_names;
mod positions;

use ashpipe::vk::Format;
use ashpipe::{
    Buffer, BufferDescription, Call, Device, Dispatch, Error, ErrorCode, Image, ImageDescription,
    Pipeline, PipelineBuilder, Target,
};
use devicekit::{Result, Test};

use crate::support::shader;

const RGBA: Format = Format::R8G8B8A8_UNORM;

pub(crate) fn tests() -> Vec<Test> {
    let suites = [common::tests(), codes::tests(), odd_names::tests(), positions::tests()];
    suites.into_iter().flatten().collect()
}

/// Asserts the `variant`, the `code` and the whole `text` of an error.
#[track_caller]
fn refused<T>(outcome: ashpipe::Result<T>, variant: &str, code: ErrorCode, text: &str) {
    let Err(error) = outcome else { panic!("expected the error: {text}") };
    assert_eq!(error.to_string(), text);
    assert_eq!(error.code(), code);
    let found = match error {
        Error::Bind(_) => "Bind",
        Error::Usage(_) => "Usage",
        Error::Unsupported(_) => "Unsupported",
        _ => "another",
    };
    assert_eq!(found, variant);
}

fn named(device: &Device, file: &str, name: &str) -> Result<Pipeline> {
    Ok(PipelineBuilder::from_spirv(device, &shader(file)).name(name).build()?)
}

fn saxpy(device: &Device) -> Result<Pipeline> {
    let shader = devicekit::shader("saxpy.comp");
    Ok(PipelineBuilder::from_spirv(device, &shader).name("saxpy").build()?)
}

fn buffer(device: &Device, name: &str, size: u64) -> Result<Buffer> {
    Ok(device.buffer(BufferDescription::new(size).name(name))?)
}

fn describe(name: &str, format: Format) -> ImageDescription {
    ImageDescription::new(format, [4, 4]).name(name)
}

fn dispatch(
    device: &Device,
    pipeline: &Pipeline,
    give: impl for<'c, 'd> FnOnce(Call<'c, Dispatch<'c, 'd>>) -> Call<'c, Dispatch<'c, 'd>>,
) -> ashpipe::Result {
    device.run(|cmd| give(cmd.compute(pipeline)).dispatch([1; 3]))
}

/// Draws one triangle, from `vertices` if there are any.
fn draw(
    device: &Device,
    pipeline: &Pipeline,
    target: &Image,
    vertices: Option<&Buffer>,
) -> ashpipe::Result {
    device.run(|cmd| {
        cmd.render(&[Target::keep(target)], |pass| {
            let mut call = pass.graphics(pipeline);
            if let Some(vertices) = vertices {
                call = call.vertices(vertices);
            }
            call.draw(0..3, 0..1)
        })
    })
}
