//! What cannot be bound is refused by name, with no help from the validation layer.

use ashpipe::layout::{Descriptor, DescriptorWrites, DynamicOffset};
use ashpipe::vk::{self, Format};
use ashpipe::{
    Bind, BufferDescription, Device, Image, ImageDescription, Overrides, SamplerDescription,
    Selector,
};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{ALIGNED, Kit, compute, compute_with, evaluate, nearest, row};

pub(crate) fn tests() -> Vec<Test> {
    [
        test!(an_unknown_name),
        test!(a_wrong_kind),
        test!(a_wrong_usage),
        test!(a_buffer_too_small_or_too_large),
        test!(a_misaligned_buffer),
        test!(a_wrong_view_type_or_sample_count),
        test!(a_wrong_format),
        test!(a_sampler_that_should_or_should_not_compare),
        test!(a_filter_that_the_format_lacks),
        test!(unnormalized_coordinates_on_mip_levels),
        test!(a_clear_of_more_than_two_64_bit_components),
        test!(anything_left_unbound),
        test!(an_element_past_the_end),
        test!(bad_dynamic_offsets),
        test!(an_offset_past_another_layouts_array),
        test!(anything_of_another_device),
    ]
    .map(Test::unvalidated)
    .into()
}

/// Asserts that binding `value` to `resource` of `shader` is refused with all of `parts`.
#[track_caller]
fn refused<'s>(
    device: &Device,
    shader: &str,
    resource: impl Into<Selector<'s>>,
    value: impl Bind,
    parts: &[&str],
) -> Result {
    let pipeline = compute(device, shader)?;
    assert_error(
        device.run(|cmd| cmd.compute(&pipeline).bind(resource, value).dispatch([1; 3])),
        parts,
    );
    Ok(())
}

fn flat(format: Format) -> ImageDescription {
    ImageDescription::new(format, [4, 4])
}

fn an_unknown_name(device: &Device) -> Result {
    let buffer = device.buffer(16)?;
    refused(
        device,
        "add.comp",
        "sorce",
        &buffer,
        &["no stage declares a resource named `sorce`", "did you mean `source`"],
    )?;
    refused(
        device,
        "add.comp",
        (2, 0),
        &buffer,
        &["no stage declares a resource at set 2, binding 0"],
    )
}

fn a_wrong_kind(device: &Device) -> Result {
    let buffer = device.buffer(16)?;
    let image = row(device, &[0.0])?;
    refused(
        device,
        "add.comp",
        "sum",
        &image,
        &["`sum` (set 0, binding 0) is STORAGE_BUFFER, but is given an image"],
    )?;
    refused(device, "combined.comp", "picture", &buffer, &["`picture`", "is given a buffer"])?;
    refused(
        device,
        "texels.comp",
        "source",
        &buffer,
        &["`source`", "UNIFORM_TEXEL_BUFFER, but is given a buffer"],
    )?;
    refused(
        device,
        "separate.comp",
        "picture",
        nearest(device)?,
        &["`picture`", "is given a sampler"],
    )
}

fn a_wrong_usage(device: &Device) -> Result {
    let uniform =
        device.buffer(BufferDescription::new(16).usage(vk::BufferUsageFlags::UNIFORM_BUFFER))?;
    refused(device, "add.comp", "sum", uniform, &["`sum`", "needs STORAGE_BUFFER usage"])?;
    refused(
        device,
        "blend.comp",
        "canvas",
        device.image(flat(Format::R32_UINT))?,
        &["`canvas`", "needs STORAGE usage"],
    )?;
    let for_copies =
        device.image(flat(Format::R32_SFLOAT).usage(vk::ImageUsageFlags::TRANSFER_DST))?;
    refused(device, "combined.comp", "picture", for_copies, &["`picture`", "needs SAMPLED usage"])
}

fn a_buffer_too_small_or_too_large(device: &Device) -> Result {
    let small = device.buffer(12)?;
    refused(
        device,
        "uniforms.comp",
        "terms",
        &small,
        &["element 0 of `terms`", "needs at least 16 bytes, but is given 12"],
    )?;
    refused(device, "add.comp", "sum", small.range(4..4), &["`sum`", "but is given 0"])?;
    refused(
        device,
        "add.comp",
        "sum",
        small.range(..16),
        &["`sum`", "bytes 0..16 of a buffer that has 12"],
    )?;
    // Some devices take as much as they can allocate.
    let longest = device.context().abilities().properties().limits.max_uniform_buffer_range;
    if longest <= 1 << 30 {
        let large = device.buffer(u64::from(longest) + 4)?;
        refused(device, "uniforms.comp", "terms", large, &["`terms`", "maxUniformBufferRange"])?;
    }
    Ok(())
}

fn a_misaligned_buffer(device: &Device) -> Result {
    let buffer = device.buffer(64)?;
    refused(
        device,
        "add.comp",
        "sum",
        buffer.range(1..),
        &["`sum`", "offset 1", "minStorageBufferOffsetAlignment"],
    )?;
    refused(
        device,
        "uniforms.comp",
        "terms",
        buffer.range(1..),
        &["`terms`", "minUniformBufferOffsetAlignment"],
    )
}

fn a_wrong_view_type_or_sample_count(device: &Device) -> Result {
    let plain = flat(Format::R32_SFLOAT);
    for (description, given) in [
        (plain.clone().array(2), "a single-sampled view of TYPE_2D_ARRAY"),
        (ImageDescription::cube(Format::R32_SFLOAT, 4), "a single-sampled view of CUBE"),
        (plain.samples(vk::SampleCountFlags::TYPE_4), "a multisampled view of TYPE_2D"),
    ] {
        refused(
            device,
            "combined.comp",
            "picture",
            device.image(description)?,
            &["`picture`", "is image2D<f32>", given],
        )?;
    }
    Ok(())
}

fn a_wrong_format(device: &Device) -> Result {
    let integers = device.image(flat(Format::R32_SINT).storage())?;
    refused(
        device,
        "combined.comp",
        "picture",
        &integers,
        &["`picture`", "R32_SINT, which is not read as f32"],
    )?;
    refused(
        device,
        "blend.comp",
        "canvas",
        &integers,
        &["`canvas`", "is given R32_SINT, not R32_UINT"],
    )?;
    refused(
        device,
        "shadow.comp",
        "shadow",
        row(device, &[0.0])?,
        &["`shadow`", "is compared as depth, but is given R32_SFLOAT"],
    )?;
    let texels = device.buffer(16)?.texels(Format::R32_UINT)?;
    refused(
        device,
        "texels.comp",
        "doubled",
        texels,
        &["`doubled`", "is given R32_UINT, not R32_SFLOAT"],
    )
}

fn a_sampler_that_should_or_should_not_compare(device: &Device) -> Result {
    let less = device.sampler(SamplerDescription::nearest().compare(vk::CompareOp::LESS))?;
    refused(
        device,
        "shadow.comp",
        "shadow",
        nearest(device)?,
        &["`shadow`", "a sampler that does not compare"],
    )?;
    refused(device, "combined.comp", "picture", &less, &["`picture`", "a sampler that compares"])?;
    refused(
        device,
        "separate.comp",
        "smoothing",
        &less,
        &["`smoothing`", "a sampler that compares"],
    )
}

fn a_filter_that_the_format_lacks(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let separate = compute(device, "integers.comp")?;
    let integers = kit.image(0)?;
    let linear = device.sampler(SamplerDescription::linear())?;
    let problem = "linear filter, which the device lacks for R32_UINT";
    let combined = device.descriptor_set(kit.mix.layout(), 0).bind("picture", (&integers, &linear));
    assert_error(combined.bind("source", kit.buffer(0)?).build(), &["`picture`", problem]);

    let kept = device.descriptor_set(separate.layout(), 1).bind("smoothing", &linear).build()?;
    let together = evaluate::<1>(device, &separate, |call| {
        call.bind("counts", &integers).bind("smoothing", &linear)
    });
    let apart = evaluate::<1>(device, &separate, |call| call.bind("counts", &integers).set(&kept));
    assert_error(together, &["`counts`", problem]);
    assert_error(apart, &["`counts`", problem]);
    Ok(())
}

fn unnormalized_coordinates_on_mip_levels(device: &Device) -> Result {
    let texels = SamplerDescription::nearest().unnormalized();
    let sampler = device.sampler(texels)?;
    let plain = nearest(device)?;
    let levels = device.image(flat(Format::R32_SFLOAT).mip_levels(3))?;
    let one = levels.mip_levels(1..2)?;
    let problem = "unnormalized coordinates, but has 3 mip levels";

    let combined = compute(device, "combined.comp")?;
    let sample =
        |image| evaluate::<1>(device, &combined, |call| call.bind("picture", (image, &sampler)));
    assert_error(sample(&levels), &["`picture`", problem]);
    sample(&one)?;
    let overrides = Overrides::new().immutable_samplers("picture", [texels]);
    let immutable = compute_with(device, "combined.comp", overrides)?;
    assert_error(
        evaluate::<1>(device, &immutable, |call| call.bind("picture", &levels)),
        &[problem],
    );

    // Element 1 of the samplers is used on element 1 of the pictures, and on no other.
    let arrays = compute(device, "immutable.comp")?;
    let kept =
        device.descriptor_set(arrays.layout(), 2).bind("samplers", [&plain, &sampler]).build()?;
    let sample = |pictures: [&Image; 2]| {
        evaluate::<2>(device, &arrays, |call| {
            call.set(&kept).bind("pictures", pictures).push("at", 0)
        })
    };
    assert_error(sample([&one, &levels]), &["element 1 of `pictures`", problem]);
    sample([&levels, &one])?;

    // Fetching does not use the sampler.
    let kit = Kit::new(device)?;
    let fetched = device.image(flat(Format::R32_UINT).mip_levels(3))?;
    let set = device.descriptor_set(kit.mix.layout(), 0).bind("picture", (&fetched, &sampler));
    set.bind("source", kit.buffer(0)?).build()?;
    let separate = compute(device, "fetch.comp")?;
    evaluate::<1>(device, &separate, |call| call.bind("picture", &levels).bind("any", &sampler))?;
    Ok(())
}

fn a_clear_of_more_than_two_64_bit_components(device: &Device) -> Result {
    // Few devices have these images, and one that lacks them must say so.
    match device.image(flat(Format::R64G64B64A64_UINT)) {
        Ok(image) => assert_error(device.run(|cmd| cmd.clear(&image, [1u32; 4])), &["two 64-bit"]),
        lacking => assert_error(lacking, &["has no TYPE_2D images of R64G64B64A64_UINT"]),
    }
    match device.image(flat(Format::R64_UINT)) {
        Ok(image) => {
            device.run(|cmd| cmd.clear(&image, [1u32, 0, 0, 0]))?;
            assert_eq!(image.read::<u64>()?, [1; 16]);
            device.run(|cmd| cmd.clear(&image, [u32::MAX; 4]))?;
            assert_eq!(image.read::<u64>()?, [u64::MAX; 16]);
            assert_error(device.run(|cmd| cmd.clear(&image, [1u32; 4])), &["[low, high, 0, 0]"]);
        }
        lacking => assert_error(lacking, &["has no TYPE_2D images of R64_UINT"]),
    }
    Ok(())
}

fn anything_left_unbound(device: &Device) -> Result {
    let buffer = device.buffer(16)?;
    let image = row(device, &[0.0])?;
    let uniforms = compute(device, "uniforms.comp")?;
    let combined = compute(device, "combined.comp")?;
    refused(
        device,
        "uniforms.comp",
        "terms",
        [&buffer; 2],
        &["`result` (set 0, binding 0) is not bound"],
    )?;
    assert_error(
        evaluate::<1>(device, &uniforms, |call| call.bind("terms", &buffer)),
        &["element 1 of `terms`", "is not bound"],
    );
    assert_error(
        evaluate::<1>(device, &combined, |call| call.bind("picture", &image)),
        &["the sampler of `picture`", "is not bound"],
    );
    Ok(())
}

fn an_element_past_the_end(device: &Device) -> Result {
    refused(
        device,
        "uniforms.comp",
        "terms",
        [&device.buffer(16)?; 3],
        &["element 2 of `terms`", "the count is 2"],
    )
}

fn bad_dynamic_offsets(device: &Device) -> Result {
    let pipeline = compute_with(device, "uniforms.comp", Overrides::new().dynamic("terms"))?;
    let terms = device.buffer(ALIGNED)?;
    for (resource, bytes, problem) in [
        (
            "terms",
            1,
            "dynamic offset 1, which is not a multiple of minUniformBufferOffsetAlignment",
        ),
        ("terms", 256, "would end at byte 272 with dynamic offset 256, but its buffer has 256"),
        ("result", 0, "takes no offset"),
        ("turms", 0, "did you mean `terms`"),
    ] {
        let outcome = evaluate::<1>(device, &pipeline, |call| {
            call.bind("terms", [terms.range(..16); 2]).offset(resource, bytes)
        });
        assert_error(outcome, &[resource, problem]);
    }
    Ok(())
}

fn an_offset_past_another_layouts_array(device: &Device) -> Result {
    let with_terms = |count| {
        compute_with(
            device,
            "uniforms.comp",
            Overrides::new().dynamic("terms").count("terms", count),
        )
    };
    let short = with_terms(2)?;
    let long = with_terms(3)?;
    let buffer = device.buffer(ALIGNED)?;
    let info = vk::BufferCreateInfo::default().size(ALIGNED).usage(buffer.usage());
    // SAFETY: the buffer has this size and usage, and the writes never reach the device.
    let term = unsafe { Descriptor::buffer(buffer.raw(), &info, 0..16) };
    let mut writes = DescriptorWrites::new(long.layout());
    writes.bind_element("terms", 2, term)?;

    let offsets = [DynamicOffset::new("terms", 0).element(2)];
    assert_eq!(writes.dynamic_offsets(long.layout(), 0, &offsets)?, [0; 3]);
    assert_error(writes.dynamic_offsets(short.layout(), 0, &offsets), &["element 2", "has 2"]);
    Ok(())
}

fn anything_of_another_device(device: &Device) -> Result {
    let other = Device::new()?;
    let buffer = other.buffer(16)?;
    let pipeline = compute(&other, "uniforms.comp")?;
    refused(device, "add.comp", "sum", &buffer, &["`sum` belongs to another device"])?;
    assert_error(
        device.run(|cmd| cmd.fill(&buffer, 0)),
        &["an unnamed 16-byte buffer belongs to another device"],
    );
    assert_error(
        evaluate::<1>(device, &pipeline, |call| call),
        &["pipeline `uniforms.comp.spv` belongs to another device"],
    );
    assert_error(
        device.descriptor_set(pipeline.layout(), 0).build(),
        &["the layout belongs to another device"],
    );
    Ok(())
}
