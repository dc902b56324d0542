//! Devices that can do less than lavapipe.

use ashpipe::vk::{self, ComponentSwizzle as Swizzle, Format};
use ashpipe::{Device, Feature, ImageDescription, SamplerDescription, Target};
use devicekit::driver::{self, Lack};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{compute, evaluate, row};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(a_compute_queue_refuses_what_needs_graphics).unvalidated(),
        test!(a_reduction_may_need_red_in_place)
            .unvalidated()
            .needs(Feature::SAMPLER_FILTER_MINMAX),
    ]
}

fn device_with(lack: Lack) -> Result<Device> {
    driver::with(|driver| driver.lack = Some(lack));
    Ok(driver::intercepted(Device::builder()).build()?)
}

fn a_compute_queue_refuses_what_needs_graphics(_: &Device) -> Result {
    let device = device_with(Lack::Graphics)?;
    let no_graphics = &["has no graphics queue"];
    let color = row(&device, &[1.0, 2.0])?;
    let other_color = row(&device, &[0.0, 0.0])?;
    let description = ImageDescription::new(Format::D32_SFLOAT, [2, 1]);
    let depth = device.image(description.clone())?;
    let multisampled = description.samples(vk::SampleCountFlags::TYPE_4);
    let samples = device.image(multisampled.clone())?;
    let other_samples = device.image(multisampled)?;

    assert_error(device.sample_counter(), no_graphics);
    assert_error(depth.rect([0, 0], [1, 1]).read::<f32>(), no_graphics);
    device.run(|cmd| {
        assert_error(cmd.render(&[Target::keep(&color)], |_| Ok(())), no_graphics);
        assert_error(cmd.blit(&color, &other_color), no_graphics);
        assert_error(cmd.clear(&depth, 1.0), no_graphics);
        let whole = samples.rect([0, 0], [2, 1]);
        assert_error(cmd.copy_rect(whole, other_samples.rect([0, 0], [2, 1])), no_graphics);
        cmd.copy_rect(color.rect([1, 0], [1, 1]), other_color.rect([0, 0], [1, 1]))
    })?;
    assert_eq!(other_color.read::<f32>()?, [2.0, 0.0]);
    Ok(())
}

fn a_reduction_may_need_red_in_place(_: &Device) -> Result {
    let device = device_with(Lack::MinmaxComponentMapping)?;
    let pipeline = compute(&device, "combined.comp")?;
    let least = SamplerDescription::linear().reduction(vk::SamplerReductionMode::MIN);
    let least = device.sampler(least)?;
    let image = row(&device, &[2.0, 6.0])?;

    let in_place = image.swizzle([Swizzle::R; 4])?;
    let [texel] = evaluate(&device, &pipeline, |call| call.bind("picture", (&in_place, &least)))?;
    assert_eq!(texel[0], 2.0);

    let moved = image.swizzle([Swizzle::G, Swizzle::R, Swizzle::B, Swizzle::A])?;
    assert_error(
        evaluate::<1>(&device, &pipeline, |call| call.bind("picture", (&moved, &least))),
        &["`picture`", "minimum or maximum filter"],
    );
    Ok(())
}
