//! Colour targets: blending, masks, gaps and views.

use ashpipe::vk::{self, BlendFactor as Factor, ColorComponentFlags as Mask};
use ashpipe::{
    Blend, ColorTarget, Device, Feature, ImageDescription, Pipeline, PipelineBuilder, Target,
};
use devicekit::{Result, Test, assert_error, test};

use crate::support::*;

const SOURCE: Pixel = [255, 102, 0, 51];
const BACKGROUND: Pixel = [0, 100, 200, 100];

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(blend_presets_follow_their_equations),
        test!(blend_constants_and_write_masks_apply),
        test!(a_logic_operation_combines_bits).needs(Feature::LOGIC_OP),
        test!(each_target_blends_by_itself).needs(Feature::INDEPENDENT_BLEND),
        // Layers remark on an output that is discarded, each in its own words.
        test!(a_gap_needs_no_independent_blending)
            .tolerating(&["ShaderOutputNotConsumed", "Shader-InterfaceTypeMismatch"])
            .device(|device| device.without(Feature::INDEPENDENT_BLEND)),
        test!(a_second_source_covers_each_channel).needs(Feature::DUAL_SRC_BLEND),
        test!(multiview_draws_the_layers_of_its_mask).needs(Feature::MULTIVIEW),
        test!(a_clear_reaches_the_layers_outside_the_view_mask),
        test!(raw_commands_may_come_before_a_multiview_draw),
        test!(reversed_ranges_draw_nothing),
        test!(targets_are_checked_against_outputs),
    ]
}

fn colored(device: &Device, target: ColorTarget) -> PipelineBuilder<'_> {
    stages(device, &["cover.vert", "color.frag"]).color_target(target)
}

/// What [`SOURCE`] makes of [`BACKGROUND`] in each target.
fn blended<const N: usize>(device: &Device, builder: PipelineBuilder) -> Result<[Pixel; N]> {
    let pipeline = builder.build()?;
    let images = (0..N).map(|_| image(device, RGBA)).collect::<Result<Vec<_>>>()?;
    let targets: Vec<_> =
        images.iter().map(|image| Target::clear(image, floats(BACKGROUND))).collect();
    render(device, &targets, |pass| {
        triangle(pass.graphics(&pipeline).push("color", floats(SOURCE)))
    })?;
    let mut pixels = [BLANK; N];
    for (pixel, image) in pixels.iter_mut().zip(&images) {
        *pixel = image.read()?[0];
    }
    Ok(pixels)
}

fn blend_presets_follow_their_equations(device: &Device) -> Result {
    for (blend, expected) in [
        (Blend::REPLACE, SOURCE),
        (Blend::ALPHA, [51, 100, 160, 131]),
        (Blend::PREMULTIPLIED, [255, 182, 160, 131]),
        (Blend::ADD, [255, 202, 200, 151]),
        (Blend::MULTIPLY, [0, 40, 0, 20]),
        (Blend::new(Factor::ZERO, vk::BlendOp::MAX, Factor::ZERO), [255, 102, 200, 100]),
    ] {
        let [pixel] = blended(device, colored(device, ColorTarget::new(RGBA).blend(blend)))?;
        let is_close = pixel.iter().zip(expected).all(|(own, other)| own.abs_diff(other) <= 1);
        assert!(is_close, "{blend:?} gives {pixel:?}, not {expected:?}");
    }
    Ok(())
}

fn blend_constants_and_write_masks_apply(device: &Device) -> Result {
    let by_constant = Blend::new(Factor::CONSTANT_COLOR, vk::BlendOp::ADD, Factor::ZERO);
    let scaled = colored(device, ColorTarget::new(RGBA).blend(by_constant))
        .blend_constants([0.2, 1.0, 0.0, 0.0]);
    assert_eq!(blended(device, scaled)?, [[51, 102, 0, 0]]);

    let masked = colored(device, ColorTarget::new(RGBA).write_mask(Mask::R | Mask::A));
    assert_eq!(blended(device, masked)?, [[255, 100, 200, 51]]);
    Ok(())
}

fn a_logic_operation_combines_bits(device: &Device) -> Result {
    let [pixel] = blended(device, colored(device, RGBA.into()).logic_op(vk::LogicOp::XOR))?;
    assert_eq!(pixel, std::array::from_fn(|channel| SOURCE[channel] ^ BACKGROUND[channel]));
    Ok(())
}

/// The second output is a `vec2`, so its target keeps its blue and alpha.
fn each_target_blends_by_itself(device: &Device) -> Result {
    let builder = painter(device, &["cover.vert", "two.frag"])
        .color_target(ColorTarget::new(RGBA).blend(Blend::ADD));
    assert_eq!(blended(device, builder)?, [SOURCE, [255, 202, 200, 100]]);
    Ok(())
}

fn a_gap_needs_no_independent_blending(device: &Device) -> Result {
    let two = stages(device, &["cover.vert", "two.frag"]);
    let added = ColorTarget::new(RGBA).blend(Blend::ADD);
    let pipeline = two.clone().color_target(vk::Format::UNDEFINED).color_target(added).build()?;
    let canvas = image(device, RGBA)?;
    render(device, &[Target::NONE, Target::clear(&canvas, floats(BACKGROUND))], |pass| {
        triangle(pass.graphics(&pipeline).push("color", floats(SOURCE)))
    })?;
    assert_eq!(canvas.read::<Pixel>()?, [[255, 202, 200, 100]; 16]);
    assert_error(two.color_target(RGBA).color_target(added).build(), &["independentBlend"]);
    Ok(())
}

fn a_second_source_covers_each_channel(device: &Device) -> Result {
    let target = ColorTarget::new(RGBA).blend(Blend::DUAL_SOURCE);
    let pipeline = stages(device, &["cover.vert", "dual.frag"]).color_target(target).build()?;
    let canvas = image(device, RGBA)?;
    render(device, &[Target::clear(&canvas, floats(BACKGROUND))], |pass| {
        triangle(pass.graphics(&pipeline))
    })?;
    assert_eq!(canvas.read::<Pixel>()?, [[255, 100, 211, 255]; 16]);
    assert_error(colored(device, target).build(), &["no fragment output has index 1"]);
    assert_error(
        stages(device, &["cover.vert", "dual_and_more.frag"]).color_target(target).build(),
        &["location 3 (`spare`)", "maxFragmentDualSrcAttachments"],
    );
    Ok(())
}

/// Draws a point, as lavapipe 22.3 loses the view of a triangle that it must clip.
fn multiview_draws_the_layers_of_its_mask(device: &Device) -> Result {
    let pipeline = painter(device, &["point.vert", "views.frag"])
        .topology(vk::PrimitiveTopology::POINT_LIST)
        .view_mask(0b101)
        .build()?;
    let layers = device.image_from(ImageDescription::new(RGBA, SIZE).array(3), &[BLANK; 48])?;
    render(device, &[Target::keep(&layers)], |pass| pass.graphics(&pipeline).draw(0..1, 0..1))?;
    let pixels = layers.read::<Pixel>()?;
    assert_eq!(lit(&pixels), [5, 2 * 16 + 5]);
    assert_eq!([pixels[5], pixels[2 * 16 + 5]], [[0, 0, 0, 255], [2, 0, 0, 255]]);
    Ok(())
}

fn views(device: &Device, mask: u32) -> Result<Pipeline> {
    let points = painter(device, &["point.vert", "views.frag"]);
    Ok(points.topology(vk::PrimitiveTopology::POINT_LIST).view_mask(mask).build()?)
}

fn a_clear_reaches_the_layers_outside_the_view_mask(device: &Device) -> Result {
    let pipeline = views(device, 0b010)?;
    let layers = device.image_from(ImageDescription::new(RGBA, SIZE).array(3), &[WHITE; 48])?;
    let targets = [Target::clear(&layers, floats(BLANK))];
    render(device, &targets, |pass| pass.graphics(&pipeline).draw(0..1, 0..1))?;
    assert_eq!(lit(&layers.read::<Pixel>()?), [16 + 5]);
    Ok(())
}

fn raw_commands_may_come_before_a_multiview_draw(device: &Device) -> Result {
    let pipeline = views(device, 0b11)?;
    let other = views(device, 0b01)?;
    let layers = device.image_from(ImageDescription::new(RGBA, SIZE).array(2), &[WHITE; 32])?;
    render(device, &[Target::clear(&layers, floats(BLANK))], |pass| {
        pass.raw()?;
        pass.graphics(&pipeline).draw(0..1, 0..1)?;
        assert_eq!(pass.raw()?, pass.raw()?);
        assert_error(pass.graphics(&other).draw(0..1, 0..1), &["view mask"]);
        Ok(())
    })?;
    assert_eq!(lit(&layers.read::<Pixel>()?), [5, 16 + 5]);
    Ok(())
}

#[allow(clippy::reversed_empty_ranges, reason = "they are what is tested")]
fn reversed_ranges_draw_nothing(device: &Device) -> Result {
    let pipeline = white(device).build()?;
    let indices = device.buffer_from(&[0u16, 1, 2])?;
    let pixels = paint(device, |pass| {
        let call = pass.graphics(&pipeline).indices(&indices, vk::IndexType::UINT16);
        assert_error(call.draw_indexed(900..3, 0, 0..1), &["indices 900..3 is reversed"]);
        pass.graphics(&pipeline).draw(900..3, 0..1)?;
        pass.graphics(&pipeline).draw(0..3, 900..1)
    })?;
    assert_eq!(pixels, [BLANK; 16]);
    Ok(())
}

fn targets_are_checked_against_outputs(device: &Device) -> Result {
    let two = painter(device, &["cover.vert", "two.frag"]);
    assert_error(
        two.clone().color_target(ColorTarget::new(RGBA).blend(Blend::ALPHA)).build(),
        &["colour target 1", "writes no alpha"],
    );
    assert_error(two.clone().color_target(DEPTH).build(), &["is not of a colour format"]);
    assert_error(
        two.color_target(vk::Format::BC1_RGB_UNORM_BLOCK).build(),
        &["BC1_RGB_UNORM_BLOCK as a colour target"],
    );
    assert_error(white(device).depth_target(RGBA).build(), &["has no depth or stencil"]);
    assert_error(
        white(device).depth_target(DEPTH).depth_bounds(0.75..=0.25).build(),
        &["the depth bounds 0.75..=0.25 are reversed"],
    );
    Ok(())
}
