//! Rectangles of images, copies between formats, and whole chains of mip levels.

use ashpipe::vk::{self, Filter, Format};
use ashpipe::{Device, Feature, Image, ImageDescription};
use devicekit::{Result, Test, assert_error, driver, test};

use crate::support::calls;

const BC1: Format = Format::BC1_RGBA_UNORM_BLOCK;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(the_host_writes_and_reads_rectangles),
        test!(large_rectangles_go_in_pieces),
        test!(commands_move_rectangles),
        test!(a_rectangle_moves_within_its_image),
        test!(rectangles_are_scaled),
        test!(empty_rectangles_do_nothing),
        test!(bits_are_copied_between_formats_and_dimensions),
        test!(blocks_are_copied_as_texels).needs(Feature::TEXTURE_COMPRESSION_BC),
        test!(a_chain_of_levels_is_one_upload).intercepted(),
        test!(a_compressed_chain_is_uploaded).needs(Feature::TEXTURE_COMPRESSION_BC),
        test!(bad_rectangles_are_refused).unvalidated().needs(Feature::TEXTURE_COMPRESSION_BC),
    ]
}

fn bytes<const N: usize>(size: [u32; N]) -> ImageDescription {
    ImageDescription::new(Format::R8_UNORM, size)
}

/// 4 x 3 texels, that count from 0.
fn counting(device: &Device) -> Result<Image> {
    Ok(device.image_from(bytes([4, 3]), &Vec::from_iter(0..12u8))?)
}

fn the_host_writes_and_reads_rectangles(device: &Device) -> Result {
    let image = counting(device)?;
    assert_eq!(image.rect([1, 1], [2, 2]).read::<u8>()?, [5, 6, 9, 10]);
    image.rect([2, 0], [2, 2]).write(&[20u8, 21, 22, 23])?;
    assert_eq!(image.read::<u8>()?, [0, 1, 20, 21, 4, 5, 22, 23, 8, 9, 10, 11]);
    let mut column = [0u8; 3];
    image.rect([3], [1]).read_into(&mut column)?;
    assert_eq!(column, [21, 23, 11]);

    let layers = device.image_from(bytes([2, 1]).array(2), &[0u8, 1, 2, 3])?;
    assert_eq!(layers.rect([1, 0], [1, 1]).size(), 2);
    assert_eq!(layers.rect([1, 0], [1, 1]).read::<u8>()?, [1, 3]);
    let volume = device.image_from(bytes([2, 1, 3]), &[0u8, 1, 2, 3, 4, 5])?;
    assert_eq!(volume.rect([1, 0, 1], [1, 1, 2]).read::<u8>()?, [3, 5]);
    Ok(())
}

fn large_rectangles_go_in_pieces(device: &Device) -> Result {
    const SIDE: usize = 1200;
    let image =
        device.image_from(bytes([SIDE as u32, SIDE as u32, 3]), &vec![0u8; SIDE * SIDE * 3])?;
    let rect = image.rect([7, 9, 1], [1100, 1100, 2]);
    let texels: Vec<u8> = (0..1100 * 1100 * 2).map(|_| fastrand::u8(1..)).collect();
    rect.write(&texels)?;
    assert!(rect.read::<u8>()? == texels);
    let all = image.read::<u8>()?;
    assert_eq!(all[(SIDE + 9) * SIDE + 7], texels[0]);
    assert_eq!(all[(2 * SIDE + 1108) * SIDE + 1106], texels[texels.len() - 1]);
    assert_eq!(all.iter().filter(|&&texel| texel != 0).count(), texels.len());
    Ok(())
}

fn commands_move_rectangles(device: &Device) -> Result {
    let source = counting(device)?;
    let image = device.image_from(bytes([3, 2]), &[0u8; 6])?;
    let buffer = device.buffer(2)?;
    device.run(|cmd| {
        cmd.copy_rect(source.rect([2, 1], [1, 2]), image.rect([0, 0], [1, 2]))?;
        cmd.write_rect(image.rect([1, 1], [2, 1]), &[30u8, 31])?;
        cmd.copy_rect_to_buffer(source.rect([1, 2], [2, 1]), &buffer)?;
        cmd.copy_buffer_to_rect(&buffer, image.rect([1, 0], [2, 1]))
    })?;
    assert_eq!(image.read::<u8>()?, [6, 9, 10, 10, 30, 31]);
    Ok(())
}

fn a_rectangle_moves_within_its_image(device: &Device) -> Result {
    let image = counting(device)?;
    device.run(|cmd| {
        cmd.copy_rect(image.rect([0, 0], [2, 1]), image.rect([2, 1], [2, 1]))?;
        cmd.blit_rect(image.rect([3, 1], [1, 1]), image.rect([0, 2], [3, 1]), Filter::NEAREST)
    })?;
    assert_eq!(image.read::<u8>()?, [0, 1, 2, 3, 4, 5, 0, 1, 1, 1, 1, 11]);
    Ok(())
}

fn rectangles_are_scaled(device: &Device) -> Result {
    let source = device.image_from(bytes([4, 1]), &[0u8, 10, 30, 90])?;
    let image = device.image_from(bytes([6, 1]), &[1u8; 6])?;
    device.run(|cmd| {
        cmd.blit_rect(source.rect([1], [2]), image.rect([0], [4]), Filter::NEAREST)?;
        cmd.blit_rect(source.rect([2], [2]), image.rect([5], [1]), Filter::LINEAR)
    })?;
    assert_eq!(image.read::<u8>()?, [10, 10, 30, 30, 1, 60]);
    Ok(())
}

fn empty_rectangles_do_nothing(device: &Device) -> Result {
    let image = counting(device)?;
    let other = device.image(bytes([4, 3]))?;
    let buffer = device.buffer(4)?;
    let empty = image.rect([4, 1], [0, 2]);
    empty.write::<u8>(&[])?;
    assert!(empty.read::<u8>()?.is_empty());
    device.run(|cmd| {
        cmd.write_rect::<u8>(empty, &[])?;
        cmd.copy_rect(other.rect([0, 0], [0, 2]), empty)?;
        cmd.blit_rect((&other).into(), empty, Filter::NEAREST)?;
        cmd.copy_buffer_to_rect(&buffer, empty)?;
        cmd.copy_rect_to_buffer(empty, &buffer)
    })?;
    assert_eq!(image.read::<u8>()?, Vec::from_iter(0..12));
    Ok(())
}

fn bits_are_copied_between_formats_and_dimensions(device: &Device) -> Result {
    let floats = device
        .image_from(ImageDescription::new(Format::R32_SFLOAT, [1, 1]).array(2), &[1.0f32, 2.0])?;
    let volume = device.image(ImageDescription::new(Format::R8G8B8A8_UNORM, [1, 1, 2]))?;
    let words = device.image(ImageDescription::new(Format::R32_UINT, [1, 1]))?;
    device.run(|cmd| {
        cmd.copy_image(&floats, &volume)?;
        cmd.copy_rect(volume.rect([0, 0, 1], [1; 3]), (&words).into())
    })?;
    assert_eq!(volume.read::<f32>()?, [1.0, 2.0]);
    assert_eq!(words.read::<u32>()?, [2.0f32.to_bits()]);
    Ok(())
}

fn blocks_are_copied_as_texels(device: &Device) -> Result {
    let encoded =
        device.image_from(ImageDescription::new(Format::R32G32_UINT, [2, 1]), &[1u64, 2])?;
    let compressed = device.image(ImageDescription::new(BC1, [8, 4]))?;
    let back = device.image(ImageDescription::new(Format::R16G16B16A16_UINT, [1, 1]))?;
    device.run(|cmd| {
        cmd.copy_image(&encoded, &compressed)?;
        cmd.copy_rect(compressed.rect([4, 0], [4, 4]), (&back).into())
    })?;
    assert_eq!(compressed.read::<u64>()?, [1, 2]);
    assert_eq!(back.read::<u64>()?, [2]);
    Ok(())
}

fn a_chain_of_levels_is_one_upload(device: &Device) -> Result {
    let description = bytes([4, 1]).array(2).mip_levels(3);
    let texels = Vec::from_iter(0..14u8);
    driver::with(|driver| driver.calls.clear());
    let given = device.image_from(description.clone(), &texels)?;
    assert_eq!(given.size_of_levels(), 14);
    device.wait_idle()?;
    assert_eq!(calls("vkQueueSubmit"), 1);

    let recorded = device.image(description)?;
    device.run(|cmd| cmd.write_levels(&recorded, &texels))?;
    for image in [&given, &recorded] {
        assert_eq!(image.read::<u8>()?, texels[..8]);
        assert_eq!(image.mip_levels(1..2)?.read::<u8>()?, texels[8..12]);
        assert_eq!(image.mip_levels(2..3)?.read::<u8>()?, texels[12..]);
    }
    given.mip_levels(1..3)?.write_levels(&[9u8, 9, 9, 9, 7, 7])?;
    assert_eq!(given.mip_levels(2..3)?.read::<u8>()?, [7, 7]);
    Ok(())
}

fn a_compressed_chain_is_uploaded(device: &Device) -> Result {
    // The levels are 10 x 6, 5 x 3, 2 x 1 and 1 x 1.
    let description = ImageDescription::new(BC1, [10, 6]).mip_levels(4).name("bricks");
    let blocks = Vec::from_iter(0..10u64);
    let image = device.image_from(description.clone(), &blocks)?;
    for (level, expected) in (0..).zip([0..6, 6..8, 8..9, 9..10]) {
        assert_eq!(image.mip_levels(level..level + 1)?.read::<u64>()?, blocks[expected]);
    }
    assert_eq!(image.rect([8, 4], [2, 2]).read::<u64>()?, [5]);

    assert_error(
        device.image_from(description, &blocks[..6]),
        &["`bricks` is compressed", "must all be given", "take 80 bytes, but 48"],
    );
    assert_error(
        device.run(|cmd| cmd.generate_mip_levels(&image)),
        &["is compressed", "`write_levels`"],
    );
    Ok(())
}

fn bad_rectangles_are_refused(device: &Device) -> Result {
    let image = counting(device)?;
    let levels = device.image(bytes([4, 1]).mip_levels(3))?;
    let compressed = device.image(ImageDescription::new(BC1, [8, 8]))?;
    let integers = device.image(ImageDescription::new(Format::R32_UINT, [4, 3]))?;
    let depth = device.image(ImageDescription::new(Format::D32_SFLOAT, [4, 3]))?;
    let samples =
        ImageDescription::new(Format::R8_UNORM, [4, 3]).samples(vk::SampleCountFlags::TYPE_4);
    let samples = device.image(samples)?;
    let buffer = device.buffer(3)?;
    let outside = image.rect([3, 0], [2, 1]);
    let square = image.rect([0, 0], [2, 2]);
    let not_within =
        &["[2, 1, 1] texels at [3, 0, 0] are not within an unnamed 4 x 3 R8_UNORM image, \
         which has [4, 3, 1]"];
    assert_error(outside.read::<u8>(), not_within);
    assert_error(outside.write(&[0u8; 2]), not_within);
    assert_error(image.rect([u32::MAX; 3], [u32::MAX; 3]).read::<u8>(), &["are not within"]);
    assert_error(square.write(&[0u8; 3]), &["take 4 bytes, but 3 were given"]);
    assert_error(square.read_into(&mut [0u8; 5]), &["take 4 bytes, but 5 were given"]);
    assert_error(compressed.rect([2, 0], [4, 4]).read::<u8>(), &["are not whole blocks"]);
    assert_error(compressed.rect([0, 0], [4, 6]).read::<u8>(), &["are not whole blocks"]);
    assert_error(
        levels.write_levels(&[0u8; 4]),
        &["3 mip levels of an unnamed 4 x 1 R8_UNORM image take 7 bytes, but 4"],
    );
    assert_error(
        device.image_from(bytes([4, 1]).mip_levels(3), &[0u8; 5]),
        &["4 bytes, or 7 with all"],
    );
    device.run(|cmd| {
        assert_error(cmd.write_rect(outside, &[0u8; 2]), not_within);
        assert_error(cmd.write_levels(&levels, &[0u8; 8]), &["take 7 bytes, but 8"]);
        assert_error(cmd.copy_buffer_to_rect(&buffer, outside), not_within);
        assert_error(
            cmd.copy_rect_to_buffer(square, &buffer),
            &["takes 4 bytes, but the buffer has 3"],
        );
        assert_error(cmd.copy_rect(square, outside), not_within);
        assert_error(
            cmd.copy_rect(square, image.rect([2, 0], [2, 1])),
            &["cannot be copied to one of [2, 1, 1]"],
        );
        assert_error(cmd.copy_rect(square, image.rect([1, 1], [2, 2])), &["the same texels"]);
        assert_error(cmd.copy_image(&image, &integers), &["differ in size or aspect"]);
        assert_error(cmd.copy_image(&depth, &integers), &["differ in size or aspect"]);
        let smaller = device.image(ImageDescription::new(BC1, [6, 6]))?;
        assert_error(
            cmd.copy_image(&compressed, &smaller),
            &["cannot be copied to one of [6, 6, 1]"],
        );
        assert_error(cmd.copy_image(&image, &samples), &["4 samples"]);
        assert_error(cmd.blit_rect(square, outside, Filter::NEAREST), not_within);
        assert_error(
            cmd.blit_rect(square, image.rect([2, 0], [1, 1]), Filter::LINEAR),
            &["must have a NEAREST filter"],
        );
        let halves = [0, 2].map(|x| integers.rect([x], [2]));
        assert_error(
            cmd.blit_rect(halves[0], halves[1], Filter::LINEAR),
            &["cannot be blitted with a LINEAR"],
        );
        Ok(())
    })?;
    Ok(())
}
