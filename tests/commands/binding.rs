//! Every kind of resource reaches the variable that it is bound to.

use ashpipe::ash::khr;
use ashpipe::vk::{self, Format};
use ashpipe::{Device, Enable, Feature, ImageDescription, Overrides, SamplerDescription, Selector};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{ALIGNED, compute, compute_with, evaluate, nearest, row};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(by_name_block_name_or_number),
        test!(ranges_of_one_buffer),
        test!(arrays_and_their_elements),
        test!(dynamic_offsets),
        test!(a_combined_image_and_sampler),
        test!(separate_and_aliased_samplers),
        test!(a_comparing_sampler),
        test!(immutable_samplers_are_pushed).needs(Enable::Extension(khr::push_descriptor::NAME)),
        test!(texel_buffers),
        test!(texels_of_a_format_that_cannot_be_stored),
        test!(a_partially_bound_array_may_have_gaps)
            .needs(Feature::RUNTIME_DESCRIPTOR_ARRAY)
            .needs(Feature::DESCRIPTOR_BINDING_PARTIALLY_BOUND),
    ]
}

fn by_name_block_name_or_number(device: &Device) -> Result {
    let pipeline = compute(device, "add.comp")?;
    let source = device.buffer_from(&[5u32])?;
    let selectors: [[Selector; 3]; 3] = [
        ["sum", "source", "spare"].map(Selector::from),
        ["Sum", "Source", "Spare"].map(Selector::from),
        [(0, 0), (1, 0), (1, 1)].map(Selector::from),
    ];
    for [output, input, unused] in selectors {
        let sum = device.buffer(4)?;
        device.run(|cmd| {
            let call = cmd.compute(&pipeline).bind(output, &sum).bind(input, &source);
            call.bind(unused, &sum).push("amount", 2).dispatch([1; 3])
        })?;
        assert_eq!(sum.read::<u32>()?, [7]);
    }
    Ok(())
}

fn ranges_of_one_buffer(device: &Device) -> Result {
    let mut words: Vec<u32> = (0..128).collect();
    let pipeline = compute(device, "add.comp")?;
    let buffer = device.buffer_from(&words)?;
    device.run(|cmd| {
        cmd.compute(&pipeline)
            .bind("sum", buffer.range(..8))
            .bind("source", buffer.range(ALIGNED..))
            .push("amount", 1000)
            .dispatch([1; 3])
    })?;
    words[..2].copy_from_slice(&[1064, 1065]);
    assert_eq!(buffer.read::<u32>()?, words);
    Ok(())
}

fn arrays_and_their_elements(device: &Device) -> Result {
    let pipeline = compute(device, "uniforms.comp")?;
    let one = device.buffer_from(&[1.0f32; 4])?;
    let two = device.buffer_from(&[2.0f32; 4])?;
    let whole = evaluate(device, &pipeline, |call| call.bind("terms", [&one, &two]))?;
    let singly = evaluate(device, &pipeline, |call| {
        call.bind_element("terms", 1, &one).bind("terms", &two)
    })?;
    let replaced = evaluate(device, &pipeline, |call| {
        call.bind("terms", [&one, &two]).bind_element("terms", 1, &one)
    })?;
    assert_eq!([whole, singly, replaced], [[[21.0; 4]], [[12.0; 4]], [[11.0; 4]]]);
    Ok(())
}

fn dynamic_offsets(device: &Device) -> Result {
    let pipeline = compute_with(device, "uniforms.comp", Overrides::new().dynamic("terms"))?;
    let terms = device.buffer_from(&[[1.0f32; 64], [2.0; 64], [3.0; 64]])?;
    let results = device.buffer(3 * ALIGNED)?;
    let step = ALIGNED as u32;
    let set = device.descriptor_set(pipeline.layout(), 0).bind("terms", [terms.range(..16); 2]);
    let set = set.bind("result", &results).build()?;
    device.run(|cmd| {
        cmd.compute(&pipeline).set(&set).offset("terms", step).dispatch([1; 3])?;
        cmd.copy_buffer(results.range(..16), results.range(16..))?;
        cmd.compute(&pipeline).set(&set).offset_element("terms", 1, 2 * step).dispatch([1; 3])
    })?;
    assert_eq!(results.range(..32).read::<[f32; 4]>()?, [[31.0; 4], [12.0; 4]]);
    Ok(())
}

fn a_combined_image_and_sampler(device: &Device) -> Result {
    let pipeline = compute(device, "combined.comp")?;
    let image = row(device, &[2.0, 4.0])?;
    let linear = device.sampler(SamplerDescription::linear())?;
    let paired = evaluate(device, &pipeline, |call| call.bind("picture", (&image, &linear)))?;
    let apart =
        evaluate(device, &pipeline, |call| call.bind("picture", &linear).bind("picture", &image))?;
    assert_eq!([paired, apart], [[[3.0, 0.0, 0.0, 1.0]]; 2]);
    Ok(())
}

fn separate_and_aliased_samplers(device: &Device) -> Result {
    let first = row(device, &[2.0, 4.0])?;
    let second = row(device, &[5.0, 6.0, 9.0])?;
    let linear = device.sampler(SamplerDescription::linear())?;
    let nearest = nearest(device)?;
    let [separate, aliased] = evaluate(device, &compute(device, "separate.comp")?, |call| {
        let call = call.bind("picture", &first).bind("smoothing", &linear);
        call.bind("aliased", &second).bind("aliasedSampler", &nearest)
    })?;
    assert_eq!((separate[0], aliased[0]), (3.0, 6.0));
    Ok(())
}

fn a_comparing_sampler(device: &Device) -> Result {
    let depth = device.image(ImageDescription::new(Format::D16_UNORM, [2, 2]))?;
    device.run(|cmd| cmd.clear(&depth, 0.5))?;
    let less = device.sampler(SamplerDescription::nearest().compare(vk::CompareOp::LESS))?;
    let lit = evaluate(device, &compute(device, "shadow.comp")?, |call| {
        call.bind("shadow", (&depth, &less))
    })?;
    assert_eq!(lit, [[1.0, 0.0, 0.0, 0.0]]);
    Ok(())
}

fn immutable_samplers_are_pushed(device: &Device) -> Result {
    let samplers = [SamplerDescription::nearest(), SamplerDescription::linear()];
    let overrides = Overrides::new().push_descriptors(2).immutable_samplers("samplers", samplers);
    let pipeline = compute_with(device, "immutable.comp", overrides)?;
    let image = row(device, &[2.0, 6.0])?;
    let [nearest, linear] =
        evaluate(device, &pipeline, |call| call.bind("pictures", [&image; 2]).push("at", 0.625))?;
    assert_eq!([nearest[0], linear[0]], [6.0, 5.0]);

    // Here it is the array of images that is pushed.
    let overrides = Overrides::new().push_descriptors(0).immutable_samplers("samplers", samplers);
    let pipeline = compute_with(device, "immutable.comp", overrides)?;
    let pictures = [row(device, &[1.0])?, row(device, &[3.0])?];
    let [first, second] =
        evaluate(device, &pipeline, |call| call.bind("pictures", &pictures).push("at", 0.5))?;
    assert_eq!([first[0], second[0]], [1.0, 3.0]);

    let overrides =
        Overrides::new().push_descriptors(0).immutable_samplers("picture", [samplers[1]]);
    let combined = compute_with(device, "combined.comp", overrides)?;
    assert_eq!(
        evaluate(device, &combined, |call| call.bind("picture", &image))?,
        [[4.0, 0.0, 0.0, 1.0]]
    );
    Ok(())
}

fn texels_of_a_format_that_cannot_be_stored(device: &Device) -> Result {
    let pipeline = compute(device, "texels.comp")?;
    let source = device.buffer(ALIGNED + 24)?;
    let triples = source.range(ALIGNED..).texels(Format::R32G32B32_SFLOAT)?;
    let doubled = device.buffer(8)?;
    let view = doubled.texels(Format::R32_SFLOAT)?;
    device.run(|cmd| {
        cmd.write(&source, ALIGNED, &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
        let stored = cmd.compute(&pipeline).bind("doubled", &triples).dispatch([1; 3]);
        assert_error(stored, &["`doubled`", "R32G32B32_SFLOAT"]);
        cmd.compute(&pipeline).bind("source", &triples).bind("doubled", &view).dispatch([2, 1, 1])
    })?;
    assert_eq!(doubled.read::<f32>()?, [4.0, 10.0]);
    Ok(())
}

fn texel_buffers(device: &Device) -> Result {
    let pipeline = compute(device, "texels.comp")?;
    let doubled = device.buffer(ALIGNED + 8)?;
    let source = device.buffer_from(&[[1.0f32, 2.0], [3.0, 4.0]])?.texels(Format::R32G32_SFLOAT)?;
    let view = doubled.range(ALIGNED..).texels(Format::R32_SFLOAT)?;
    device.run(|cmd| {
        cmd.compute(&pipeline).bind("source", &source).bind("doubled", &view).dispatch([2, 1, 1])
    })?;
    assert_eq!(doubled.range(ALIGNED - 4..).read::<f32>()?, [0.0, 4.0, 8.0]);
    Ok(())
}

fn a_partially_bound_array_may_have_gaps(device: &Device) -> Result {
    let overrides = Overrides::new().count("pictures", 8).partially_bound("pictures");
    let pipeline = compute_with(device, "bindless.comp", overrides)?;
    let sampler = nearest(device)?;
    // The later sets are recycled ones, whose other elements name images that are gone.
    for index in [5, 2, 7] {
        let image = row(device, &[index as f32])?;
        let [texel] = evaluate(device, &pipeline, |call| {
            call.bind_element("pictures", index, (&image, &sampler)).push("index", index)
        })?;
        assert_eq!(texel[0], index as f32);
    }
    Ok(())
}
