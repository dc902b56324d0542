//! What a pass can do with its targets, beyond clearing and keeping all of them.

use ashpipe::vk::{
    self, AttachmentLoadOp as Load, AttachmentStoreOp as Store, Format, SampleCountFlags,
};
use ashpipe::{
    Blend, ColorTarget, Device, Enable, Feature, ImageDescription, Pipeline, PipelineBuilder,
    StateValue, Target,
};
use devicekit::{Result, Test, assert_error, driver, test};

use crate::support::{Kit, floats, nearest, ones, row, screen, shader};

const FLOAT: Format = Format::R32_SFLOAT;
const DEPTH: Format = Format::D32_SFLOAT;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(depth_is_tested_and_sampled_at_once).intercepted(),
        test!(read_only_depth_is_neither_written_nor_sampled_by_mistake).unvalidated(),
        test!(transient_samples_are_resolved_and_never_stored).intercepted(),
        test!(an_overwritten_target_is_loaded_once_its_pass_resumes).intercepted(),
        test!(a_pass_that_discards_cannot_resume),
        test!(discarded_layers_outside_the_view_mask_are_resolved),
        test!(only_the_area_is_touched),
        test!(targets_may_differ_in_size_and_layers),
        test!(slices_are_drawn_to),
        test!(a_pass_with_no_targets_resumes_for_another_sample_count)
            .device(|device| device.without(Feature::VARIABLE_MULTISAMPLE_RATE)),
        test!(incoherent_advanced_blends_get_barriers)
            .needs(Enable::Extension(ash::ext::blend_operation_advanced::NAME))
            .device(|device| device.without(Feature::ADVANCED_BLEND_COHERENT_OPERATIONS)),
        test!(coherent_advanced_blends_get_none).needs(Feature::ADVANCED_BLEND_COHERENT_OPERATIONS),
        test!(bad_targets_are_refused).unvalidated(),
    ]
}

/// Copies the depth that it samples, where that is further than 0.5.
fn depth_reader(device: &Device) -> PipelineBuilder<'_> {
    screen(device, "sampled_depth.frag").color_target(FLOAT).depth_target(DEPTH)
}

fn passes() -> Vec<Vec<(Load, Store)>> {
    driver::with(|driver| std::mem::take(&mut driver.passes))
}

fn depth_is_tested_and_sampled_at_once(device: &Device) -> Result {
    let pipeline = depth_reader(device).depth_write(false).build()?;
    let depth = device.image(ImageDescription::new(DEPTH, [4, 1]).sampled_while_tested())?;
    let sampler = nearest(device)?;
    let kept =
        device.descriptor_set(pipeline.layout(), 0).bind("depth", (&depth, &sampler)).build()?;
    let [first, second] = [row(device, &[0.0; 4])?, row(device, &[0.0; 4])?];
    device.run(|cmd| {
        cmd.write_image(&depth, &[0.25f32, 0.75, 0.5, 1.0])?;
        cmd.render(&[Target::keep(&first), Target::read_only(&depth)], |pass| {
            pass.graphics(&pipeline).bind("depth", (&depth, &sampler)).draw(0..3, 0..1)
        })?;
        cmd.render(&[Target::clear(&depth, 0.875)], |_| Ok(()))?;
        cmd.render(&[Target::keep(&second), Target::read_only(&depth)], |pass| {
            pass.graphics(&pipeline).set(&kept).draw(0..3, 0..1)
        })
    })?;
    assert_eq!(first.read::<f32>()?, [0.0, 0.75, 0.0, 1.0]);
    assert_eq!(second.read::<f32>()?, [0.875; 4]);
    assert_eq!(passes()[0], [(Load::LOAD, Store::STORE), (Load::LOAD, Store::NONE)]);
    Ok(())
}

fn read_only_depth_is_neither_written_nor_sampled_by_mistake(device: &Device) -> Result {
    const BOTH: Format = Format::D32_SFLOAT_S8_UINT;
    let color = row(device, &[0.0; 4])?;
    let depth = device
        .image_from(ImageDescription::new(BOTH, [4, 1]).name("z"), &[0.0f32, 1.0, 0.0, 1.0])?;
    let sampler = nearest(device)?;
    let writing = ones(device).depth_target(BOTH);
    let testing = writing.clone().depth_write(false);
    let replace = vk::StencilOpState::default().pass_op(vk::StencilOp::REPLACE).write_mask(1);
    let stenciling = testing.clone().stencil(Default::default(), replace).build()?;
    let switched = writing.clone().dynamic(vk::DynamicState::DEPTH_WRITE_ENABLE).build()?;
    let reading = depth_reader(device).depth_target(BOTH).depth_write(false).build()?;
    let discarding =
        writing.clone().dynamic(vk::DynamicState::RASTERIZER_DISCARD_ENABLE).build()?;
    let writing = writing.build()?;
    device.run(|cmd| {
        cmd.render(&[Target::keep(&color), Target::read_only(&depth)], |pass| {
            let writes = &["image `z` is a read-only target", "`.depth_write(false)`"];
            assert_error(pass.graphics(&writing).draw(0..3, 0..1), writes);
            let call = pass.graphics(&discarding).state(StateValue::RasterizerDiscardEnable(true));
            assert_error(call.draw(0..3, 0..1), writes);
            assert_error(pass.graphics(&stenciling).draw(0..3, 0..1), writes);
            pass.graphics(&switched).state(StateValue::DepthWriteEnable(false)).draw(0..3, 0..1)?;
            assert_error(
                pass.graphics(&switched).state(StateValue::DepthWriteEnable(true)).draw(0..3, 0..1),
                &[
                    "image `z` is a read-only target",
                    "`.state(StateValue::DepthWriteEnable(false))`",
                ],
            );
            assert_error(
                pass.graphics(&reading).bind("depth", (&depth, &sampler)).draw(0..3, 0..1),
                &["image `z` is the read-only target", "`.sampled_while_tested()`"],
            );
            Ok(())
        })
    })?;
    assert_eq!(color.read::<f32>()?, [0.0, 1.0, 0.0, 1.0]);
    Ok(())
}

fn transient_samples_are_resolved_and_never_stored(device: &Device) -> Result {
    let four = SampleCountFlags::TYPE_4;
    let pipeline = ones(device).depth_target(DEPTH).samples(four).sample_mask(1).build()?;
    let samples = device.image(floats([2, 1]).samples(four).transient())?;
    let depth = device.image(ImageDescription::new(DEPTH, [2, 1]).samples(four).transient())?;
    let resolved = device.image(floats([2, 1]))?;
    let targets = [
        Target::clear(&samples, [0.0; 4]).discard().resolve(&resolved),
        Target::clear(&depth, 1.0).discard(),
    ];
    draw(device, &pipeline, &targets)?;
    assert_eq!(resolved.read::<f32>()?, [0.25; 2]);
    assert_eq!(passes(), [[(Load::CLEAR, Store::DONT_CARE); 2]]);
    Ok(())
}

fn an_overwritten_target_is_loaded_once_its_pass_resumes(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let [first, second, third] = [kit.buffer(5)?, kit.buffer(0)?, kit.buffer(0)?];
    let image = kit.image(0)?;
    device.run(|cmd| {
        cmd.render(&[Target::overwrite(&image)], |pass| {
            kit.store(pass, &second, &first)?;
            kit.store(pass, &third, &second)
        })
    })?;
    assert_eq!(image.read::<u32>()?, [6; 16]);
    assert_eq!(passes(), [[(Load::DONT_CARE, Store::STORE)], [(Load::LOAD, Store::STORE)]]);
    Ok(())
}

fn a_pass_that_discards_cannot_resume(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let [first, second, third] = [kit.buffer(5)?, kit.buffer(0)?, kit.buffer(0)?];
    let image = device.image(ImageDescription::new(Format::R32_UINT, [4, 4]).name("scratch"))?;
    device.run(|cmd| {
        cmd.render(&[Target::overwrite(&image).discard()], |pass| {
            kit.store(pass, &second, &first)?;
            assert_error(
                kit.store(pass, &third, &second),
                &["depends on an earlier one", "image `scratch`", "`discard`"],
            );
            kit.store(pass, &third, &first)
        })
    })?;
    assert_eq!([second.read::<u32>()?, third.read()?], [[6; 16]; 2]);
    Ok(())
}

/// Those take a turn of their own, which must store what the draws go on with.
fn discarded_layers_outside_the_view_mask_are_resolved(device: &Device) -> Result {
    let four = SampleCountFlags::TYPE_4;
    let pipeline = ones(device).samples(four).sample_mask(0b11).view_mask(0b01).build()?;
    let samples = device.image(floats([1, 1]).array(2).samples(four))?;
    let resolved = device.image(floats([1, 1]).array(2))?;
    let targets = [Target::clear(&samples, [3.0; 4]).discard().resolve(&resolved)];
    draw(device, &pipeline, &targets)?;
    assert_eq!(resolved.layer(0)?.read::<f32>()?, [2.0]);
    Ok(())
}

fn only_the_area_is_touched(device: &Device) -> Result {
    let pipeline = ones(device).build()?;
    let image = row(device, &[5.0; 6])?;
    let left = vk::Rect2D::default().extent(vk::Extent2D { width: 2, height: 9 });
    let wide = vk::Viewport::default().width(6.0).height(1.0);
    device.run(|cmd| {
        cmd.render_area(&[Target::clear(&image, [0.0; 4])], [1, 0], [2, 1], |pass| {
            assert_eq!(pass.extent(), [2, 1]);
            pass.graphics(&pipeline).viewport(wide).scissor(left).draw(0..3, 0..1)
        })?;
        cmd.render_area(&[Target::keep(&image)], [4, 0], [1, 1], |pass| {
            pass.graphics(&pipeline).viewport(wide).scissor(left).draw(0..3, 0..1)?;
            pass.graphics(&pipeline).draw(0..3, 0..1)
        })
    })?;
    assert_eq!(image.read::<f32>()?, [5.0, 1.0, 0.0, 5.0, 1.0, 5.0]);
    Ok(())
}

fn targets_may_differ_in_size_and_layers(device: &Device) -> Result {
    let pipeline = ones(device).depth_target(DEPTH).build()?;
    let color = row(device, &[0.0; 2])?;
    let depth = device.image_from(
        ImageDescription::new(DEPTH, [3, 1]).array(2),
        &[1.0f32, 0.0, 1.0, 1.0, 1.0, 1.0],
    )?;
    device.run(|cmd| {
        let targets = [Target::keep(&color), Target::keep(&depth)];
        cmd.render_area(&targets, [0, 0], color.extent_2d(), |pass| {
            pass.graphics(&pipeline).draw(0..3, 0..1)
        })
    })?;
    assert_eq!(color.read::<f32>()?, [1.0, 0.0]);
    assert_eq!(depth.read::<f32>()?, [0.5, 0.0, 1.0, 1.0, 1.0, 1.0]);
    Ok(())
}

fn draw(device: &Device, pipeline: &Pipeline, targets: &[Target]) -> Result {
    Ok(device.run(|cmd| cmd.render(targets, |pass| pass.graphics(pipeline).draw(0..3, 0..1)))?)
}

fn slices_are_drawn_to(device: &Device) -> Result {
    let volume = device.image_from(floats([1, 1, 6]).sliced().mip_levels(2), &[9.0f32; 9])?;
    let pair = volume.slices(4..6)?;
    assert_eq!((pair.extent(), pair.layer_count(), pair.mip_level_count()), ([1; 3], 2, 1));
    device.run(|cmd| cmd.render(&[Target::clear(&pair, [4.0; 4])], |_| Ok(())))?;
    let pipeline = ones(device).build()?;
    draw(device, &pipeline, &[Target::keep(&pair.layer(1)?)])?;
    draw(device, &pipeline, &[Target::keep(&volume.mip_levels(1..2)?.slices(2..3)?)])?;
    let [first, third] = [volume.slices(0..1)?, volume.slices(2..3)?];
    device.run(|cmd| {
        cmd.render(&[Target::clear(&first, [2.0; 4]), Target::clear(&third, [3.0; 4])], |_| Ok(()))
    })?;
    assert_eq!(volume.read::<f32>()?, [2.0, 9.0, 3.0, 9.0, 4.0, 1.0]);
    assert_eq!(volume.mip_levels(1..2)?.read::<f32>()?, [9.0, 9.0, 1.0]);
    Ok(())
}

fn a_pass_with_no_targets_resumes_for_another_sample_count(device: &Device) -> Result {
    let builder = screen(device, "depth.frag");
    let one = builder.build()?;
    let four = builder.samples(SampleCountFlags::TYPE_4).build()?;
    device.run(|cmd| {
        cmd.render_without_targets([1, 1], |pass| {
            let mut buffers = Vec::new();
            for pipeline in [&one, &four, &four, &one] {
                pass.graphics(pipeline).push("depth", 0).draw(0..3, 0..1)?;
                buffers.push(pass.raw()?);
            }
            // A pass resumes in another command buffer.
            assert_ne!(buffers[0], buffers[1]);
            assert_eq!(buffers[1], buffers[2]);
            assert_ne!(buffers[2], buffers[3]);
            Ok(())
        })
    })?;
    Ok(())
}

/// Subtracts each pixel of a target from 1, three times. Returns the barriers that this took.
fn invert_thrice(device: &Device, target: Target) -> ashpipe::Result<usize> {
    let blend = Blend::advanced(vk::BlendOp::DIFFERENCE_EXT);
    let vertex = shader("screen.vert");
    let fragment = devicekit::shader("tests/pipelines/white.frag");
    let pipeline = PipelineBuilder::from_spirv(device, &vertex)
        .stage(&fragment)
        .color_target(ColorTarget::new(Format::R8G8B8A8_UNORM).blend(blend))
        .build()?;
    device.run(|cmd| {
        cmd.render(&[target], |pass| {
            for _ in 0..3 {
                pass.graphics(&pipeline).draw(0..3, 0..1)?;
            }
            Ok(())
        })?;
        Ok(cmd.barrier_count())
    })
}

fn incoherent_advanced_blends_get_barriers(device: &Device) -> Result {
    let image = device.image(ImageDescription::new(Format::R8G8B8A8_UNORM, [1, 1]))?;
    let target = Target::clear(&image, [0.2, 0.0, 1.0, 1.0]);
    // One follows the clear, and one each draw but the last. The pixels tell nothing, as lavapipe
    // does not blend at all without the feature.
    assert_eq!(invert_thrice(device, target)?, 3);
    assert_eq!(invert_thrice(device, Target::keep(&image))?, 2);
    assert_error(invert_thrice(device, target.discard()), &["advanced blend", "`discard`"]);
    Ok(())
}

fn coherent_advanced_blends_get_none(device: &Device) -> Result {
    let image = device.image(ImageDescription::new(Format::R8G8B8A8_UNORM, [1, 1]))?;
    assert_eq!(invert_thrice(device, Target::clear(&image, [0.2, 0.0, 1.0, 1.0]))?, 0);
    assert_eq!(image.read::<u8>()?, [204, 255, 0, 255]);
    Ok(())
}

fn bad_targets_are_refused(device: &Device) -> Result {
    for (description, problem) in [
        (floats([1, 1]).sampled_while_tested(), "only a depth target that shaders can sample"),
        (
            floats([1, 1]).transient().storage(),
            "a transient image must be a target and nothing else",
        ),
        (floats([1, 1]).sliced(), "only a 3D image can be `sliced`"),
    ] {
        assert_error(device.image(description), &[problem]);
    }
    assert_error(
        device.image(floats([1, 1]).transient())?.read::<f32>(),
        &["needs TRANSFER_SRC usage"],
    );
    assert_error(device.image(floats([1, 1, 2]))?.slices(0..1), &["`.sliced()`"]);
    let volume = device.image(floats([1, 1, 3]).sliced())?;
    assert_error(volume.slices(2..4), &["slices 2..4 are not among the 3"]);
    let [low, high] = [volume.slices(0..2)?, volume.slices(1..3)?];
    assert_error(low.read::<f32>(), &["serve only as targets"]);

    let color = row(device, &[0.0; 4])?;
    let small = row(device, &[0.0; 2])?;
    let samples = device.image(floats([4, 1]).samples(SampleCountFlags::TYPE_4))?;
    let depth = device.image(ImageDescription::new(DEPTH, [4, 1]))?;
    let keep = Target::keep;
    for (targets, offset, size, problem) in [
        (
            &[keep(&color), keep(&small)][..],
            [1, 0],
            [2, 1],
            "an area of [2, 1] at [1, 0] is not within",
        ),
        (
            &[keep(&samples).resolve(&small)],
            [0, 0],
            [3, 1],
            "is not within an unnamed 2 x 1 R32_SFLOAT image",
        ),
        (&[keep(&color)], [u32::MAX, 0], [2, 1], "is not within"),
        (&[keep(&color)], [1, 0], [0, 1], "a pass cannot be empty"),
        (&[keep(&color), keep(&samples)], [0, 0], [1, 1], "the targets differ in samples"),
        (&[Target::read_only(&color)], [0, 0], [1, 1], "only depth and stencil can be read-only"),
        (&[Target::read_only(&depth).discard()], [0, 0], [1, 1], "cannot be discarded"),
        (&[keep(&low), keep(&high)], [0, 0], [1, 1], "is given twice"),
        (&[keep(&volume)], [0, 0], [1, 1], "`slices`"),
    ] {
        assert_error(
            device.run(|cmd| cmd.render_area(targets, offset, size, |_| Ok(()))),
            &[problem],
        );
    }
    Ok(())
}
