//! Images, their views, and transfers between them.

use ashpipe::vk::{self, Format};
use ashpipe::{Clear, Device, ImageDescription};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{compute, evaluate, floats, nearest, row};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(shaders_see_layers_faces_slices_and_stencil),
        test!(a_layer_is_written_and_cleared_by_itself),
        test!(mip_levels_are_filtered_down_and_can_be_bound),
        test!(depth_and_stencil_are_read_apart),
        test!(copies_and_blits),
        test!(bad_images_and_views_are_refused).unvalidated(),
        test!(bad_transfers_are_refused).unvalidated(),
    ]
}

fn depth_and_stencil() -> ImageDescription {
    ImageDescription::new(Format::D32_SFLOAT_S8_UINT, [2, 2])
}

fn shaders_see_layers_faces_slices_and_stencil(device: &Device) -> Result {
    let layers = device.image_from(floats([1, 1]).array(4), &[10.0f32, 11.0, 12.0, 13.0])?;
    let layers = layers.layers(1..4, vk::ImageViewType::TYPE_2D_ARRAY)?;
    let faces = [20.0f32, 21.0, 22.0, 23.0, 24.0, 25.0];
    let sky = device.image_from(ImageDescription::cube(Format::R32_SFLOAT, 1), &faces)?;
    let volume = device.image_from(floats([1, 1, 2]), &[30.0f32, 31.0])?;
    let stencil = device.image(depth_and_stencil())?.stencil()?;
    let sampler = nearest(device)?;
    stencil.write(&[40u8; 4])?;
    let seen = evaluate(device, &compute(device, "views.comp")?, |call| {
        call.bind("layers", (&layers, &sampler))
            .bind("sky", (&sky, &sampler))
            .bind("volume", (&volume, &sampler))
            .bind("stencil", (&stencil, &sampler))
    })?;
    assert_eq!(seen, [[12.0, 23.0, 31.0, 40.0]]);
    Ok(())
}

fn a_layer_is_written_and_cleared_by_itself(device: &Device) -> Result {
    let image = device.image_from(floats([1, 1]).array(4), &[1.0f32; 4])?;
    device.run(|cmd| {
        cmd.write_image(&image.layer(1)?, &[2.0f32])?;
        cmd.clear(&image.layer(2)?, [3.0; 4])?;
        cmd.copy_image(&image.layer(1)?, &image.layer(3)?)
    })?;
    assert_eq!(image.read::<f32>()?, [1.0, 2.0, 3.0, 2.0]);
    Ok(())
}

fn mip_levels_are_filtered_down_and_can_be_bound(device: &Device) -> Result {
    let image =
        device.image_from(floats([4, 1]).mip_levels(u32::MAX), &[0.0f32, 2.0, 4.0, 10.0])?;
    assert_eq!(image.mip_level_count(), 3);
    assert_eq!(image.mip_levels(1..3)?.read::<f32>()?, [1.0, 7.0]);
    let last = image.mip_levels(1..3)?.mip_levels(1..2)?;
    let sampler = nearest(device)?;
    let [texel] = evaluate(device, &compute(device, "combined.comp")?, |call| {
        call.bind("picture", (&last, &sampler))
    })?;
    assert_eq!((last.extent(), texel[0]), ([1; 3], 4.0));
    Ok(())
}

fn depth_and_stencil_are_read_apart(device: &Device) -> Result {
    let image = device.image(depth_and_stencil())?;
    device.run(|cmd| cmd.clear(&image, Clear::DepthStencil(0.25, 7)))?;
    assert_eq!(image.read::<f32>()?, [0.25; 4]);
    assert_eq!(image.stencil()?.read::<u8>()?, [7; 4]);
    Ok(())
}

fn copies_and_blits(device: &Device) -> Result {
    let source = device.buffer_from(&[9.0f32, 0.0, 0.0, 1.0, 1.0])?;
    let buffer = device.buffer(4)?;
    let first = device.image(floats([4, 1]))?;
    let second = device.image(floats([4, 1]))?;
    let half = device.image(ImageDescription::new(Format::R8_UNORM, [2, 1]))?;
    device.run(|cmd| {
        cmd.copy_buffer_to_image(source.range(4..), &first)?;
        cmd.copy_image(&first, &second)?;
        cmd.blit(&second, &half)?;
        cmd.copy_image_to_buffer(&half, buffer.range(1..))
    })?;
    assert_eq!(buffer.read::<u8>()?, [0, 0, 255, 0]);
    Ok(())
}

fn bad_images_and_views_are_refused(device: &Device) -> Result {
    let four = vk::SampleCountFlags::TYPE_4;
    for (description, problem) in [
        (floats([0, 4]), "an image cannot be empty"),
        (floats([1 << 30, 1]), "the largest is"),
        (floats([4, 4, 4]).array(2), "with 2 layers"),
        (floats([4, 4]).samples(four).mip_levels(2), "a multisampled image cannot have mip levels"),
        (floats([4]).samples(four), "with 4 samples"),
        (ImageDescription::new(Format::BC1_RGB_UNORM_BLOCK, [4, 4]).storage(), "with the usage"),
        (ImageDescription::new(Format::UNDEFINED, [4, 4]), "UNDEFINED is not a format"),
    ] {
        assert_error(device.image(description), &[problem]);
    }
    let image = device.image(floats([4, 4]).array(6).name("tiles"))?;
    assert_error(image.layer(6), &["layers 6..7 are not among the 6 of image `tiles`"]);
    assert_error(image.mip_levels(0..2), &["mip levels 0..2 are not among the 1"]);
    assert_error(
        image.layers(0..6, vk::ImageViewType::CUBE),
        &["cannot be viewed as CUBE", "`ImageDescription::cube`"],
    );
    assert_error(image.stencil(), &["R32_SFLOAT has no stencil"]);
    Ok(())
}

fn bad_transfers_are_refused(device: &Device) -> Result {
    let image = row(device, &[0.0; 2])?;
    let buffer = device.buffer(16)?;
    let volume = device.image(floats([2; 3]))?;
    let layer = device.image(floats([2, 2]).array(2))?.layer(1)?;
    let integers = device.image(ImageDescription::new(Format::R32_UINT, [2, 1]))?;
    let multisampled = device.image(floats([2, 1]).samples(vk::SampleCountFlags::TYPE_4))?;
    assert_error(image.write(&[0.0f32]), &["take 8 bytes, but 4 were given"]);
    assert_error(device.image_from(depth_and_stencil(), &[1.5f32; 4]), &["depths outside 0 to 1"]);
    assert_error(multisampled.read::<f32>(), &["is multisampled; resolve it first"]);
    device.run(|cmd| {
        assert_error(
            cmd.clear(&image, [1u32; 4]),
            &["format R32_SFLOAT, and cannot be cleared to Unsigned"],
        );
        assert_error(cmd.copy_image(&image, &layer), &["cannot be copied to one of"]);
        assert_error(cmd.copy_image(&image, &image), &["read and write the same texels"]);
        assert_error(cmd.blit(&image, &integers), &["their types or layers differ"]);
        assert_error(cmd.blit(&volume, &layer), &["only to or from the first layer"]);
        assert_error(
            cmd.copy_image_to_buffer(&image, buffer.range(12..)),
            &["takes 8 bytes, but the buffer has 4"],
        );
        assert_error(
            cmd.copy_buffer_to_image(buffer.range(2..), &image),
            &["cannot start at byte 2"],
        );
        Ok(())
    })?;
    Ok(())
}
