//! Views in other formats and with swizzles, and samplers that take the least or the most.

use ashpipe::layout::{Descriptor, DescriptorWrites};
use ashpipe::vk::{self, ComponentSwizzle as Swizzle, Format, SamplerReductionMode as Reduction};
use ashpipe::{Device, Feature, Image, ImageDescription, Overrides, SamplerDescription, Target};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{compute, compute_with, evaluate, nearest, row};

const UNORM: Format = Format::R8G8B8A8_UNORM;
const SRGB: Format = Format::R8G8B8A8_SRGB;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(a_view_reads_and_draws_in_its_own_format),
        test!(an_srgb_image_is_storage_through_another_format),
        test!(a_swizzle_moves_components),
        test!(bad_views_are_refused).unvalidated(),
        test!(samplers_take_the_least_and_the_most).needs(Feature::SAMPLER_FILTER_MINMAX),
        test!(bad_reductions_are_refused).unvalidated().needs(Feature::SAMPLER_FILTER_MINMAX),
        test!(a_reduction_needs_its_feature)
            .device(|device| device.without(Feature::SAMPLER_FILTER_MINMAX)),
    ]
}

/// What a shader sees of an image of one texel, in bytes.
fn sampled(device: &Device, image: &Image) -> Result<[u8; 4]> {
    let sampler = nearest(device)?;
    let [texel] = evaluate(device, &compute(device, "combined.comp")?, |call| {
        call.bind("picture", (image, &sampler))
    })?;
    Ok(texel.map(|value| (value * 255.0).round() as u8))
}

fn a_view_reads_and_draws_in_its_own_format(device: &Device) -> Result {
    let description = ImageDescription::new(UNORM, [1, 1]).view_formats(&[SRGB, Format::R32_UINT]);
    let image = device.image_from(description, &[128u8; 4])?;
    let srgb = image.with_format(SRGB)?;
    assert_eq!(srgb.format(), SRGB);
    assert_eq!(sampled(device, &image)?, [128; 4]);
    assert_eq!(sampled(device, &srgb)?, [55, 55, 55, 128]);
    assert_eq!(sampled(device, &srgb.with_format(UNORM)?)?, [128; 4]);

    let words = image.with_format(Format::R32_UINT)?;
    device.run(|cmd| cmd.render(&[Target::clear(&words, [0x04030201u32, 0, 0, 0])], |_| Ok(())))?;
    assert_eq!(srgb.read::<u8>()?, [1, 2, 3, 4]);
    Ok(())
}

fn an_srgb_image_is_storage_through_another_format(device: &Device) -> Result {
    let image =
        device.image(ImageDescription::new(SRGB, [1, 1]).storage().view_formats(&[UNORM]))?;
    let paint = compute(device, "paint.comp")?;
    let stored = image.with_format(UNORM)?;
    device.run(|cmd| cmd.compute(&paint).bind("picture", &stored).dispatch([1; 3]))?;
    assert_eq!(sampled(device, &image)?, [55, 55, 55, 128]);
    Ok(())
}

fn a_swizzle_moves_components(device: &Device) -> Result {
    let image =
        device.image_from(ImageDescription::new(UNORM, [1, 1]).storage(), &[1u8, 2, 3, 4])?;
    let moved = image.swizzle([Swizzle::A, Swizzle::ONE, Swizzle::IDENTITY, Swizzle::R])?;
    assert_eq!(sampled(device, &moved)?, [4, 255, 3, 1]);
    assert_eq!(moved.read::<u8>()?, [1, 2, 3, 4]);
    // With none left, it can be a target again.
    let plain = moved.swizzle([Swizzle::R, Swizzle::G, Swizzle::IDENTITY, Swizzle::A])?;
    device.run(|cmd| cmd.render(&[Target::clear(&plain, [1.0; 4])], |_| Ok(())))?;
    assert_eq!(sampled(device, &plain)?, [255; 4]);
    Ok(())
}

fn bad_views_are_refused(device: &Device) -> Result {
    for (own, other) in [
        (UNORM, Format::R16_UNORM),
        (Format::D32_SFLOAT, Format::R32_SFLOAT),
        (Format::BC1_RGB_UNORM_BLOCK, Format::BC1_RGBA_UNORM_BLOCK),
        (Format::BC1_RGB_UNORM_BLOCK, Format::R32G32_UINT),
    ] {
        let description = ImageDescription::new(own, [4, 4]).view_formats(&[other]);
        assert_error(
            device.image(description),
            &[&format!("{own:?} cannot be viewed as {other:?}")],
        );
    }
    let plain = device.image(ImageDescription::new(UNORM, [1, 1]))?;
    let image =
        device.image(ImageDescription::new(UNORM, [1, 1]).storage().view_formats(&[SRGB]))?;
    assert_error(plain.with_format(SRGB), &["describe it with `.view_formats(..)`"]);
    assert_error(image.with_format(Format::R32_UINT), &["describe it with `.view_formats(..)`"]);

    assert_error(image.swizzle([Swizzle::from_raw(99); 4]), &["99 is not a swizzle"]);

    let srgb = image.with_format(SRGB)?;
    let swizzled = image.swizzle([Swizzle::R; 4])?;
    let paint = compute(device, "paint.comp")?;
    device.run(|cmd| {
        assert_error(cmd.clear(&srgb, [0.0; 4]), &["can be cleared only as R8G8B8A8_UNORM"]);
        assert_error(cmd.blit(&srgb, &plain), &["can be blitted only as R8G8B8A8_UNORM"]);
        assert_error(cmd.blit(&swizzled, &plain), &["with no swizzle"]);
        assert_error(cmd.render(&[Target::keep(&swizzled)], |_| Ok(())), &["can only be sampled"]);
        assert_error(
            cmd.compute(&paint).bind("picture", &swizzled).dispatch([1; 3]),
            &["needs STORAGE usage"],
        );
        Ok(())
    })?;
    Ok(())
}

fn samplers_take_the_least_and_the_most(device: &Device) -> Result {
    let image = row(device, &[2.0, 6.0])?;
    let pipeline = compute(device, "combined.comp")?;
    for (mode, expected) in
        [(Reduction::MIN, 2.0), (Reduction::MAX, 6.0), (Reduction::WEIGHTED_AVERAGE, 4.0)]
    {
        let description = SamplerDescription::linear().reduction(mode);
        let sampler = device.sampler(description)?;
        let [bound] = evaluate(device, &pipeline, |call| call.bind("picture", (&image, &sampler)))?;
        let immutable = compute_with(
            device,
            "combined.comp",
            Overrides::new().immutable_samplers("picture", [description]),
        )?;
        let [fixed] = evaluate(device, &immutable, |call| call.bind("picture", &image))?;
        assert_eq!([bound[0], fixed[0]], [expected; 2], "{mode:?}");
    }
    Ok(())
}

fn bad_reductions_are_refused(device: &Device) -> Result {
    let least = SamplerDescription::linear().reduction(Reduction::MIN);
    assert_error(device.sampler(least.compare(vk::CompareOp::LESS)), &["rules out a reduction"]);
    assert_error(
        device.sampler(least.reduction(Reduction::from_raw(9))),
        &["Vulkan does not define"],
    );

    // No format of lavapipe's can be averaged and not reduced, so its features are made up.
    let pipeline = compute(device, "combined.comp")?;
    let image_info = vk::ImageCreateInfo::default()
        .mip_levels(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(vk::ImageUsageFlags::SAMPLED);
    let range = vk::ImageSubresourceRange::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .level_count(1);
    let view_info = vk::ImageViewCreateInfo::default()
        .view_type(vk::ImageViewType::TYPE_2D)
        .format(UNORM)
        .subresource_range(range);
    let mut writes = DescriptorWrites::new(pipeline.layout());
    let result = device.buffer(16)?;
    let buffer_info = vk::BufferCreateInfo::default().size(16).usage(result.usage());
    // SAFETY: these are only checked, and never written to a set.
    unsafe {
        let image = Descriptor::image(
            vk::ImageView::null(),
            &image_info,
            &view_info,
            vk::ImageLayout::GENERAL,
        );
        writes.bind("result", Descriptor::buffer(result.raw(), &buffer_info, 0..16))?;
        writes.bind(
            "picture",
            image.with_format_features(vk::FormatFeatureFlags2::SAMPLED_IMAGE_FILTER_LINEAR),
        )?;
        writes.bind("picture", Descriptor::described_sampler(vk::Sampler::null(), &least))?;
    }
    assert_error(writes.check_complete(0), &["minimum or maximum filter, which the device lacks"]);
    Ok(())
}

fn a_reduction_needs_its_feature(device: &Device) -> Result {
    let least = SamplerDescription::linear().reduction(Reduction::MIN);
    assert_error(device.sampler(least), &["samplerFilterMinmax"]);
    Ok(())
}
