//! Placing resources in descriptor heaps and in push data, and shaders that index the heaps.

use ashpipe::layout::{Descriptor, DescriptorWrites, HeapBytes, PushConstants};
use ashpipe::reflect::DescriptorKind as Kind;
use ashpipe::vk::ImageUsageFlags as Usage;
use ashpipe::{
    DescriptorModel::Heap, Device, Feature, Overrides, PipelineBuilder, Placement, ShaderObjects,
    vk,
};
use devicekit::{Result, Test, assert_error, test};

use crate::engine::{Engine, ROOM, Used, bytes_from, dispatch, whole};
use crate::forms::{clamping, numbers, pair, repeating};
use crate::support::{RGBA, image, painter, stages};

pub(crate) fn tests() -> Vec<Test> {
    let tests = [
        test!(fixed_places_are_written_with_their_set),
        test!(push_data_stands_for_resources),
        test!(an_index_may_be_a_push_constant),
        test!(a_shader_indexes_the_heaps_itself),
        test!(a_layout_is_no_object_and_has_no_limits_of_sets),
        test!(wrong_places_are_refused),
        test!(wrong_writes_are_refused),
    ];
    tests.map(|test| test.needs(Feature::DESCRIPTOR_HEAP)).into()
}

fn placed(device: &Device, overrides: Overrides) -> PipelineBuilder<'_> {
    stages(device, &["placed.comp"]).descriptors(Heap).overrides(overrides)
}

fn fixed(resources: u32, samplers: u32) -> Placement {
    Placement::Fixed(HeapBytes { resources, samplers })
}

fn fixed_places_are_written_with_their_set(device: &Device) -> Result {
    let overrides =
        Overrides::new().place("parts", fixed(1024, 0)).place("picture", fixed(2048, 128));
    let pipeline = placed(device, overrides).build()?;
    let result = device.buffer_from(&[0u32; 5])?;
    let numbers = numbers(device)?;
    let picture = pair(device, 10)?;
    let mut engine = Engine::new(device, Heap)?;
    let mut writes = DescriptorWrites::new(pipeline.layout());
    writes
        .bind("result", whole(&result))?
        .bind("block", whole(&numbers))?
        .bind("picture", engine.image(&picture, Usage::SAMPLED))?
        .bind("picture", engine.sampler(clamping())?)?
        .bind_element("parts", 0, bytes_from(&numbers, 256))?
        .bind_element("parts", 1, bytes_from(&numbers, 512))?;
    let mut push = PushConstants::new(pipeline.layout());
    push.set("extra", 7)?;
    let used = Used { buffers: &[&result, &numbers], images: &[&picture] };
    dispatch(&mut engine, &pipeline, &writes, &push, used)?;
    assert_eq!(result.read::<u32>()?, [1000, 11, 1064, 1128, 7]);

    // They are where they were asked to be, so the same bytes can be picked by an index.
    let sizes = *engine.heaps().properties();
    let overrides = Overrides::new()
        .place("parts", Placement::PushedIndex(4))
        .place("picture", Placement::PushedIndex(8));
    let pipeline = placed(device, overrides).build()?;
    let mut writes = DescriptorWrites::new(pipeline.layout());
    writes.bind("result", whole(&result))?.bind("block", bytes_from(&numbers, 768))?;
    let mut push = PushConstants::new(pipeline.layout());
    push.set("extra", 8)?
        .set_index("parts", 1024 / sizes.buffer_descriptor_size)?
        .set_index("picture", 2048 / sizes.image_descriptor_size)?
        .set_sampler_index("picture", 128 / sizes.sampler_descriptor_size)?;
    dispatch(&mut engine, &pipeline, &writes, &push, used)?;
    assert_eq!(result.read::<u32>()?, [1192, 11, 1064, 1128, 8]);
    Ok(())
}

fn all_pushed() -> Overrides {
    Overrides::new()
        .place("block", Placement::PushedData(4))
        .place("result", Placement::PushedAddress(8))
        .place("picture", Placement::PushedIndex(16))
        .place("parts", Placement::PushedIndex(32))
}

/// Runs `placed.comp` with descriptors written one by one, and with what `push` sets.
fn run_pushed(
    device: &Device,
    builder: PipelineBuilder,
    set: impl Fn(&mut PushConstants) -> Result,
) -> Result<Vec<u32>> {
    let pipeline = builder.build()?;
    let result = device.buffer_from(&[0u32; 5])?;
    let numbers = numbers(device)?;
    let picture = pair(device, 10)?;
    let mut engine = Engine::new(device, Heap)?;
    let samplers = [engine.sampler(repeating())?, engine.sampler(clamping())?];
    let heaps = engine.heaps();
    // SAFETY: nothing has been submitted, and no two of these overlap.
    unsafe {
        heaps.write(Kind::StorageBuffer, 2, &bytes_from(&numbers, 256))?;
        heaps.write(Kind::StorageBuffer, 3, &bytes_from(&numbers, 512))?;
        heaps.write(Kind::SampledImage, 100, &engine.image(&picture, Usage::SAMPLED))?;
        heaps.write(Kind::Sampler, 4, &samplers[0])?;
        heaps.write(Kind::Sampler, 5, &samplers[1])?;
    }
    let mut push = PushConstants::new(pipeline.layout());
    push.set_block("block", &33u32.to_ne_bytes())?
        .set_address("result", result.address()?)?
        .set_index("picture", 100)?;
    set(&mut push)?;
    let used = Used { buffers: &[&result, &numbers], images: &[&picture] };
    dispatch(&mut engine, &pipeline, &DescriptorWrites::new(pipeline.layout()), &push, used)?;
    Ok(result.read()?)
}

fn push_data_stands_for_resources(device: &Device) -> Result {
    let builder = placed(device, all_pushed());
    for (builder, sampler, texel) in [
        (builder.clone(), 4, 10),
        (builder.clone(), 5, 11),
        (builder.shader_objects(ShaderObjects::Linked), 5, 11),
    ] {
        let values = run_pushed(device, builder, |push| {
            // Setting the whole block leaves what is placed beside it.
            push.set_sampler_index("picture", sampler)?.set_index("parts", 2)?.set_all(&9u32)?;
            Ok(())
        })?;
        assert_eq!(values, [33, texel, 1064, 1128, 9]);
    }
    Ok(())
}

fn an_index_may_be_a_push_constant(device: &Device) -> Result {
    let builder = placed(device, all_pushed().place("parts", Placement::PushedIndex(0)));
    let values = run_pushed(device, builder, |push| {
        push.set_sampler_index("picture", 4)?.set("extra", 2)?;
        Ok(())
    })?;
    assert_eq!(values, [33, 10, 1064, 1128, 2]);
    Ok(())
}

fn a_shader_indexes_the_heaps_itself(device: &Device) -> Result {
    let shader = devicekit::shader("tests/pipelines/indexed_heap.comp");
    let builder = PipelineBuilder::from_spirv(device, &shader);
    for builder in [builder.clone(), builder.shader_objects(ShaderObjects::Separate)] {
        let pipeline = builder.build()?;
        let result = device.buffer_from(&[0.0f32; 4])?;
        let scale = device.buffer_from(&[2.0f32])?;
        let texture = image(device, RGBA)?;
        texture.write(&[[255u8, 0, 255, 0]; 16])?;
        let mut engine = Engine::new(device, Heap)?;
        let sampler = engine.sampler(clamping())?;
        // SAFETY: nothing has been submitted, and no two of these overlap.
        unsafe {
            engine.heaps().write(
                Kind::SampledImage,
                20,
                &engine.image(&texture, Usage::SAMPLED),
            )?;
            engine.heaps().write(Kind::Sampler, 3, &sampler)?;
            engine.heaps().write(Kind::StorageBuffer, 1, &whole(&result))?;
        }
        let mut writes = DescriptorWrites::new(pipeline.layout());
        writes.bind("scale", whole(&scale))?;
        let mut push = PushConstants::new(pipeline.layout());
        push.set("picked", 20)?;
        dispatch(
            &mut engine,
            &pipeline,
            &writes,
            &push,
            Used { buffers: &[&result, &scale], images: &[&texture] },
        )?;
        assert_eq!(result.read::<f32>()?, [2.0, 0.0, 2.0, 0.0]);
    }
    Ok(())
}

fn a_layout_is_no_object_and_has_no_limits_of_sets(device: &Device) -> Result {
    let most = device.context().abilities().limits().max_per_stage_descriptor_storage_buffers;
    let overrides = Overrides::new().count("parts", most.min(2_000_000) + 1);
    let pipeline = placed(device, overrides).build()?;
    assert_eq!(pipeline.layout().raw(), vk::PipelineLayout::null());
    assert_eq!(pipeline.layout().sets()[0].raw(), vk::DescriptorSetLayout::null());
    assert!(pipeline.layout().description().pool_sizes().is_empty());
    assert_error(
        placed(device, Overrides::new().count("parts", u32::MAX)).build(),
        &["table of set 0", "maxResourceHeapSize"],
    );
    Ok(())
}

fn wrong_places_are_refused(device: &Device) -> Result {
    let place =
        |name: &str, placement| placed(device, Overrides::new().place(name, placement)).build();
    assert_error(place("parts", fixed(4, 0)), &["offset 4", "`parts`", "multiple"]);
    assert_error(place("parts", Placement::PushedIndex(2)), &["`parts`", "multiple of 4"]);
    assert_error(place("parts", Placement::PushedAddress(8)), &["`parts`", "not one buffer"]);
    assert_error(place("picture", Placement::PushedAddress(8)), &["`picture`", "not one buffer"]);
    assert_error(place("result", Placement::PushedAddress(4)), &["`result`", "multiple of 8"]);
    assert_error(
        place("result", Placement::PushedData(4)),
        &["`result`", "not a single uniform buffer"],
    );
    assert_error(place("block", Placement::PushedData(1 << 20)), &["maxPushDataSize"]);
    assert_error(place("block", Placement::PushedData(u32::MAX - 3)), &["maxPushDataSize"]);
    let overlapping = all_pushed().place("parts", Placement::PushedIndex(12));
    assert_error(placed(device, overlapping).build(), &["`parts`", "12..16", "`result`", "8..16"]);
    let under_bounds = Overrides::new().place("frame", Placement::PushedAddress(16));
    let clamped = painter(device, &["textured.vert", "textured.frag"]).clamp_frag_depth();
    assert_error(
        clamped.descriptors(Heap).overrides(under_bounds).build(),
        &["depth bounds are at 16..24"],
    );
    let indexed =
        Overrides::new().count("textures", 8).place("textures", Placement::PushedIndex(16));
    assert_error(
        stages(device, &["heap.comp"]).descriptors(Heap).overrides(indexed).build(),
        &["is mutable"],
    );

    let saxpy = devicekit::shader("saxpy.comp");
    let builder = PipelineBuilder::from_spirv(device, &saxpy);
    let at_address = |name: &str| Overrides::new().place(name, Placement::PushedAddress(8));
    assert_error(
        builder.clone().overrides(at_address("x")).build(),
        &["`x`", "only a layout for descriptor heaps"],
    );
    let builder = builder.descriptors(Heap);
    builder.clone().overrides(at_address("x")).build()?;
    assert_error(builder.clone().overrides(at_address("y")).build(), &["`y`", "asks for a length"]);
    assert_error(
        builder.clone().overrides(Overrides::new().dynamic("x")).build(),
        &["`x`", "PushedAddress"],
    );
    assert_error(
        builder.overrides(Overrides::new().push_descriptors(0)).build(),
        &["push descriptor"],
    );
    Ok(())
}

fn wrong_writes_are_refused(device: &Device) -> Result {
    let buffer = device.buffer(64)?;
    let mut engine = Engine::new(device, Heap)?;
    let for_heaps = engine.sampler(clamping())?;
    let mut for_sets = Engine::new(device, ashpipe::DescriptorModel::Sets)?;
    let with_handle = for_sets.sampler(clamping())?;
    let heaps = engine.heaps();

    let pipeline = placed(device, all_pushed()).build()?;
    let mut push = PushConstants::new(pipeline.layout());
    assert_error(
        DescriptorWrites::new(pipeline.layout()).bind("result", whole(&buffer)),
        &["`result`", "PushConstants"],
    );
    assert_error(push.set_index("result", 1), &["`result`", "pushed index"]);
    assert_error(push.set_sampler_index("parts", 1), &["`parts`", "combined"]);
    assert_error(push.set_address("result", 0x1001), &["`result`", "0x1001"]);
    assert_error(push.set_block("block", &[0; 2]), &["`block`", "takes 4 bytes"]);
    push.set("extra", 1)?.set_block("block", &[0; 4])?.set_address("result", 1 << 16)?;
    push.set_index("parts", 0)?.set_index("picture", 0)?;
    assert_error(push.check_complete(), &["`picture`", "not bound"]);

    let in_table = placed(device, Overrides::new()).build()?;
    assert_error(
        DescriptorWrites::new(in_table.layout()).bind("picture", with_handle),
        &["`picture`", "heap_sampler"],
    );
    let in_set = stages(device, &["placed.comp"]).build()?;
    assert_error(
        DescriptorWrites::new(in_set.layout()).bind("picture", for_heaps.clone()),
        &["`picture`", "takes a handle"],
    );

    let saxpy = devicekit::shader("saxpy.comp");
    let pipeline = PipelineBuilder::from_spirv(device, &saxpy).descriptors(Heap).build()?;
    let mut writes = DescriptorWrites::new(pipeline.layout());
    writes.bind("x", whole(&buffer))?.bind("y", whole(&buffer))?;
    let at = |resources| HeapBytes { resources, samplers: 0 };
    // SAFETY: each is refused, and nothing has been submitted.
    unsafe {
        assert_error(writes.write_to_heaps(0, heaps, at(4)), &["table of set 0", "multiples"]);
        assert_error(
            writes.write_to_heaps(0, heaps, at(ROOM.resources)),
            &["table of set 0", "resource heap"],
        );
        assert_error(
            heaps.write(Kind::StorageBuffer, u32::MAX - 1, &whole(&buffer)),
            &["resource heap"],
        );
        assert_error(heaps.write(Kind::Sampler, ROOM.samplers, &for_heaps), &["sampler heap"]);
        assert_error(heaps.write(Kind::SampledImage, 0, &whole(&buffer)), &["is given a buffer"]);
        assert_error(
            heaps.write(Kind::CombinedImageSampler, 0, &Descriptor::inline(&[])),
            &["not one descriptor"],
        );
    }
    Ok(())
}
