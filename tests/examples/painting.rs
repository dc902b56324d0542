//! The renderer's egui painter, by itself.

#[path = "../../examples/renderer/painter.rs"]
mod painter;

use ashpipe::vk::Format;
use ashpipe::{Device, ImageDescription};
use devicekit::{Result, Test, assert_error, test};
use egui::{Color32, ColorImage, Context, Rect, TextureId, TextureOptions};

use self::painter::Painter;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(colours_are_kept_on_either_kind_of_target),
        test!(a_texture_is_patched_and_clipped),
        test!(a_missing_texture_is_named),
    ]
}

/// The columns from `start` to `end` of the picture.
fn columns(start: f32, end: f32) -> Rect {
    Rect::from_x_y_ranges(start..=end, 0.0..=1.0)
}

/// Paints a row of four pixels that start white.
fn paint(
    device: &Device,
    format: Format,
    context: &Context,
    shapes: impl Fn(&egui::Painter),
) -> ashpipe::Result<Vec<[u8; 4]>> {
    context.tessellation_options_mut(|options| options.feathering = false);
    let output = context.run(Default::default(), |context| shapes(&context.debug_painter()));
    let image = device.image_from(ImageDescription::new(format, [4, 1]), &[[255u8; 4]; 4])?;
    let mut painter = Painter::new(device, format)?;
    device.run(|cmd| painter.paint(cmd, &image, context, output))?;
    image.read()
}

fn colours_are_kept_on_either_kind_of_target(device: &Device) -> Result {
    for format in [Format::R8G8B8A8_UNORM, Format::R8G8B8A8_SRGB, Format::A8B8G8R8_SRGB_PACK32] {
        let pixels = paint(device, format, &Context::default(), |painter| {
            painter.rect_filled(columns(0.0, 2.0), 0, Color32::from_rgb(128, 64, 32));
            painter.rect_filled(columns(2.0, 4.0), 0, Color32::from_white_alpha(128));
        })?;
        let painted = [pixels[0], pixels[3]].concat();
        for (own, expected) in painted.iter().zip([128, 64, 32, 255, 255, 255, 255, 255]) {
            assert!(own.abs_diff(expected) <= 1, "{format:?} has {pixels:?}");
        }
    }
    Ok(())
}

fn a_texture_is_patched_and_clipped(device: &Device) -> Result {
    let context = Context::default();
    let filled = |width, color| ColorImage::filled([width, 1], color);
    let _empty = context.load_texture("empty", filled(0, Color32::RED), TextureOptions::NEAREST);
    let mut texture = context.load_texture("row", filled(4, Color32::RED), TextureOptions::NEAREST);
    texture.set_partial([1, 0], filled(1, Color32::BLUE), TextureOptions::NEAREST);
    let pixels = paint(device, Format::R8G8B8A8_UNORM, &context, |painter| {
        let clipped = painter.with_clip_rect(columns(-5.0, 3.0));
        clipped.image(texture.id(), columns(0.0, 4.0), columns(0.0, 1.0), Color32::WHITE);
    })?;
    let expected = [Color32::RED, Color32::BLUE, Color32::RED, Color32::WHITE];
    assert_eq!(pixels, expected.map(|color| color.to_array()));
    Ok(())
}

fn a_missing_texture_is_named(device: &Device) -> Result {
    let painted = paint(device, Format::R8G8B8A8_UNORM, &Context::default(), |painter| {
        painter.image(TextureId::User(7), columns(0.0, 4.0), columns(0.0, 1.0), Color32::WHITE);
    });
    assert_error(painted, &["never got User(7)"]);
    Ok(())
}
