//! Reading a pass's own targets as input attachments.

use ashpipe::vk::{self, Format};
use ashpipe::{Device, Feature, Image, ImageDescription, PipelineBuilder, Target};
use devicekit::{Result, Test, assert_error, driver, test};

use crate::support::{Kit, nearest, row, screen};

const WORDS: Format = Format::R32_UINT;
const DEPTH: Format = Format::D32_SFLOAT;

pub(crate) fn tests() -> Vec<Test> {
    let feature = Feature::DYNAMIC_RENDERING_LOCAL_READ;
    let tests = [
        test!(a_draw_reads_what_the_last_one_wrote).intercepted(),
        // Synchronization validation ignores the mapping, and takes location 0 for the first target.
        test!(draws_that_only_read_share_one_barrier).unvalidated(),
        test!(a_mapping_is_restored_when_the_pass_resumes),
        test!(depth_is_an_input),
        test!(every_view_reads_its_own_layer),
        test!(wrong_inputs_are_refused).unvalidated(),
    ];
    let mut tests = Vec::from(tests.map(|test| test.needs(feature)));
    tests.push(test!(an_input_needs_its_feature).device(|device| device.without(feature)));
    tests
}

fn words() -> ImageDescription {
    ImageDescription::new(WORDS, [4, 4]).input_attachment()
}

/// Writes twice its input, and one more.
fn doubler(device: &Device) -> PipelineBuilder<'_> {
    screen(device, "inputs.frag").color_target(WORDS)
}

/// Like [`doubler`], from the first of two targets to the second.
fn forwarder(device: &Device) -> PipelineBuilder<'_> {
    doubler(device).color_target(WORDS).attachment_locations(&[None, Some(0)])
}

fn a_draw_reads_what_the_last_one_wrote(device: &Device) -> Result {
    let pipeline = doubler(device).build()?;
    let image = device.image(words())?;
    let kept = device.descriptor_set(pipeline.layout(), 0).bind("earlier", &image).build()?;
    device.run(|cmd| {
        cmd.render(&[Target::clear(&image, [1u32; 4])], |pass| {
            pass.graphics(&pipeline).bind("earlier", &image).draw(0..3, 0..1)?;
            pass.graphics(&pipeline).set(&kept).draw(0..3, 0..1)?;
            pass.graphics(&pipeline).set(&kept).draw(0..3, 0..1)
        })?;
        assert_eq!(cmd.barrier_count(), 3);
        Ok(())
    })?;
    assert_eq!(image.read::<u32>()?, [15; 16]);
    assert_eq!(driver::with(|driver| driver.passes.len()), 1);

    // It is an ordinary image elsewhere.
    let kit = Kit::new(device)?;
    let mixed = kit.image(0)?;
    device.run(|cmd| {
        cmd.render(&[Target::keep(&mixed)], |pass| {
            kit.mix(pass, &image, device.buffer_from(&[1u32; 16])?)
        })
    })?;
    assert_eq!(mixed.read::<u32>()?, [14; 16]);
    Ok(())
}

fn draws_that_only_read_share_one_barrier(device: &Device) -> Result {
    let forward = forwarder(device).build()?;
    let fill = screen(device, "mix.frag").color_target(WORDS).color_target(WORDS).build()?;
    let kit = Kit::new(device)?;
    let picture = kit.image(0)?;
    let source = kit.buffer(20)?;
    let scratch = device.image(words().transient())?;
    let result = kit.image(0)?;
    device.run(|cmd| {
        cmd.render(&[Target::overwrite(&scratch).discard(), Target::keep(&result)], |pass| {
            for _ in 0..2 {
                let call = pass.graphics(&fill).bind("picture", (&picture, &kit.sampler));
                call.bind("source", &source).draw(0..3, 0..1)?;
                for _ in 0..5 {
                    pass.graphics(&forward).bind("earlier", &scratch).draw(0..3, 0..1)?;
                }
            }
            Ok(())
        })?;
        // One before each row of readers, and one before their input is written again.
        assert_eq!(cmd.barrier_count(), 3);
        Ok(())
    })?;
    assert_eq!(result.read::<u32>()?, [41; 16]);
    Ok(())
}

fn a_mapping_is_restored_when_the_pass_resumes(device: &Device) -> Result {
    let builder = screen(device, "store.frag").color_target(WORDS).color_target(WORDS);
    let store = builder.attachment_locations(&[None, Some(0)]).build()?;
    let kit = Kit::new(device)?;
    let buffers = [kit.buffer(5)?, kit.buffer(0)?, kit.buffer(0)?];
    let images = [kit.image(0)?, kit.image(0)?];
    device.run(|cmd| {
        cmd.render(&images.each_ref().map(Target::keep), |pass| {
            for pair in buffers.windows(2) {
                pass.graphics(&store)
                    .bind("source", &pair[0])
                    .bind("sum", &pair[1])
                    .draw(0..3, 0..1)?;
            }
            Ok(())
        })
    })?;
    assert_eq!([images[0].read::<u32>()?, images[1].read()?], [[0; 16], [6; 16]]);
    Ok(())
}

fn depth_is_an_input(device: &Device) -> Result {
    let tester =
        |fragment| screen(device, fragment).color_target(Format::R32_SFLOAT).depth_target(DEPTH);
    let writer = tester("one.frag").build()?;
    let reader = tester("input_depth.frag")
        .depth_test(None)
        .input_attachment_indices(&[None], Some(0), None)
        .build()?;
    let sampling = tester("sampled_depth.frag").depth_test(None).build()?;
    let sampler = nearest(device)?;
    let description = ImageDescription::new(DEPTH, [2, 1]).input_attachment();
    for (description, can_sample) in
        [(description.clone(), false), (description.sampled_while_tested(), true)]
    {
        let depth = device.image_from(description, &[0.25f32, 1.0])?;
        let [first, second] = [row(device, &[0.0; 2])?, row(device, &[0.0; 2])?];
        device.run(|cmd| {
            cmd.render(&[Target::keep(&first), Target::keep(&depth)], |pass| {
                pass.graphics(&writer).draw(0..3, 0..1)?;
                pass.graphics(&reader).bind("depth", &depth).draw(0..3, 0..1)
            })?;
            cmd.render(&[Target::keep(&second), Target::read_only(&depth)], |pass| {
                pass.graphics(&reader).bind("depth", &depth).draw(0..3, 0..1)?;
                let sampled =
                    pass.graphics(&sampling).bind("depth", (&depth, &sampler)).draw(0..3, 0..1);
                assert_eq!(sampled.is_ok(), can_sample);
                Ok(())
            })
        })?;
        assert_eq!([first.read::<f32>()?, second.read()?], [[0.25, 0.5]; 2]);
    }
    Ok(())
}

fn every_view_reads_its_own_layer(device: &Device) -> Result {
    let pipeline = doubler(device).view_mask(0b11).build()?;
    let description = ImageDescription::new(WORDS, [1, 1]).array(2).input_attachment();
    let image = device.image_from(description, &[1u32, 2])?;
    device.run(|cmd| {
        cmd.render(&[Target::keep(&image)], |pass| {
            pass.graphics(&pipeline).bind("earlier", &image).draw(0..3, 0..1)
        })
    })?;
    assert_eq!(image.read::<u32>()?, [3, 5]);
    Ok(())
}

fn wrong_inputs_are_refused(device: &Device) -> Result {
    let pipeline = forwarder(device).build()?;
    let layers = device.image(words().array(2).name("layers"))?;
    let [first, second] = [layers.layer(0)?, layers.layer(1)?];
    let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::INPUT_ATTACHMENT;
    let [plain, other] = ["plain", "other"]
        .map(|name| device.image(ImageDescription::new(WORDS, [4, 4]).usage(usage).name(name)));
    let [plain, other] = [plain?, other?];
    let draw = |targets: [&Image; 2], input: &Image| {
        device.run(|cmd| {
            cmd.render(&targets.map(Target::keep), |pass| {
                pass.graphics(&pipeline).bind("earlier", input).draw(0..3, 0..1)
            })
        })
    };
    assert_error(
        draw([&first, &second], &second),
        &["`earlier`", "target number 0, image `layers`, but is given another"],
    );
    let as_array = layers.layers(0..1, vk::ImageViewType::TYPE_2D_ARRAY)?;
    assert_error(draw([&first, &second], &as_array), &["but is given another image or view"]);
    let volume = ImageDescription::new(WORDS, [4, 4, 4]).sliced().input_attachment();
    assert_error(device.image(volume), &["slices cannot be input attachments"]);
    assert_error(draw([&first, &second], &plain), &["but is given another image or view"]);
    assert_error(
        draw([&plain, &second], &plain),
        &["target number 0, image `plain`, which must be described with `.input_attachment()`"],
    );
    assert_error(draw([&plain, &other], &plain), &["no target of the pass is described with"]);
    Ok(())
}

fn an_input_needs_its_feature(device: &Device) -> Result {
    assert_error(device.image(words()), &["dynamicRenderingLocalRead"]);
    Ok(())
}
