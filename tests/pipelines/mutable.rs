//! Bindings whose descriptors are of several types.

use ashpipe::layout::{BindingDescription, DescriptorWrites, PushConstants, SetDescription};
use ashpipe::reflect::DescriptorKind as Kind;
use ashpipe::vk::{self, DescriptorType as Type};
use ashpipe::{
    BindAs, DescriptorModel, Device, Feature, Image, ImageDescription, Overrides, Pipeline,
    SamplerDescription, SetLayout,
};
use devicekit::{Result, Test, assert_error, test};

use crate::engine::{Engine, Used, dispatch, whole};
use crate::support::stages;

pub(crate) fn tests() -> Vec<Test> {
    let mut tests: Vec<_> = [
        test!(each_variables_name_says_the_type),
        test!(each_model_holds_them)
            .needs(Feature::DESCRIPTOR_BUFFER)
            .needs(Feature::DESCRIPTOR_HEAP),
        test!(a_choice_of_types_is_the_callers),
        test!(an_element_takes_the_type_that_was_bound_last),
        test!(an_element_can_be_an_image_with_its_sampler),
        test!(a_constant_index_settles_the_type),
        test!(a_single_descriptor_has_its_variables_type),
        test!(an_adopted_mutable_layout_is_accepted),
    ]
    .map(|test| test.needs(Feature::MUTABLE_DESCRIPTOR_TYPE))
    .into();
    tests.push(
        test!(the_feature_is_named)
            .device(|device| device.without(Feature::MUTABLE_DESCRIPTOR_TYPE)),
    );
    tests
}

fn heap(device: &Device) -> Result<Pipeline> {
    Ok(stages(device, &["heap.comp"]).overrides(Overrides::new().count("textures", 8)).build()?)
}

fn texel(device: &Device, value: f32) -> Result<Image> {
    let description = ImageDescription::new(vk::Format::R32_SFLOAT, [1, 1]).storage();
    Ok(device.image_from(description, &[value])?)
}

fn each_variables_name_says_the_type(device: &Device) -> Result {
    let pipeline = heap(device)?;
    let images = [texel(device, 3.0)?, texel(device, 0.0)?];
    let scale = device.buffer_from(&[2.0f32])?;
    let total = device.buffer_from(&[0.0f32])?;
    // The second dispatch reads as a texture what the first wrote as a storage image.
    device.run(|cmd| {
        for [source, target] in [[&images[0], &images[1]], [&images[1], &images[0]]] {
            cmd.compute(&pipeline)
                .bind_element("textures", 0, source)
                .bind_element("images", 1, target)
                .bind_element("scales", 2, &scale)
                .bind_element("totals", 3, &total)
                .push("source", 0u32)
                .push("target", 1u32)
                .push("scale", 2u32)
                .push("total", 3u32)
                .dispatch([1, 1, 1])?;
        }
        Ok(())
    })?;
    assert_eq!(images[0].read::<f32>()?, [12.0]);
    assert_eq!(total.read::<f32>()?, [6.0 + 12.0]);
    Ok(())
}

fn each_model_holds_them(device: &Device) -> Result {
    for model in [DescriptorModel::Sets, DescriptorModel::Buffer, DescriptorModel::Heap] {
        let builder =
            stages(device, &["heap.comp"]).overrides(Overrides::new().count("textures", 8));
        let pipeline = builder.descriptors(model).build()?;
        let source = texel(device, 3.0)?;
        let target = texel(device, 0.0)?;
        let scale = device.buffer_from(&[2.0f32])?;
        let total = device.buffer_from(&[0.0f32])?;
        let mut engine = Engine::new(device, model)?;
        let mut writes = DescriptorWrites::new(pipeline.layout());
        writes
            .bind_element("textures", 0, engine.image(&source, vk::ImageUsageFlags::SAMPLED))?
            .bind_element("images", 1, engine.image(&target, vk::ImageUsageFlags::STORAGE))?
            .bind_element("scales", 2, whole(&scale))?
            .bind_element("totals", 3, whole(&total))?;
        let mut push = PushConstants::new(pipeline.layout());
        push.set_all(&[0u32, 1, 2, 3])?;
        let used = Used { buffers: &[&scale, &total], images: &[&source, &target] };
        dispatch(&mut engine, &pipeline, &writes, &push, used)?;
        assert_eq!(
            (target.read::<f32>()?, total.read::<f32>()?),
            (vec![6.0], vec![6.0]),
            "{model}"
        );
    }
    Ok(())
}

fn a_choice_of_types_is_the_callers(device: &Device) -> Result {
    let pipeline = heap(device)?;
    let buffer = device.buffer_from(&[0.0f32])?;
    let set = || device.descriptor_set(pipeline.layout(), 1);
    assert_error(
        set().bind_element((1, 0), 2, &buffer).build(),
        &["element 2", "could be a uniform_buffer or a storage_buffer"],
    );
    set().bind_element((1, 0), 2, BindAs(Kind::StorageBuffer, &buffer)).build()?;

    assert_error(set().bind("textures", &buffer).build(), &["`textures`", "is given a buffer"]);
    assert_error(
        set().bind((1, 0), BindAs(Kind::Sampler, &buffer)).build(),
        &["but not a sampler"],
    );
    assert_error(set().bind_element("totals", 8, &buffer).build(), &["past the end"]);
    Ok(())
}

fn an_element_takes_the_type_that_was_bound_last(device: &Device) -> Result {
    let pipeline = heap(device)?;
    let source = texel(device, 3.0)?;
    let scale = device.buffer_from(&[2.0f32])?;
    let total = device.buffer_from(&[0.0f32])?;
    let set = device
        .descriptor_set(pipeline.layout(), 1)
        .bind_element("totals", 0, &total)
        .bind_element("textures", 0, &source)
        .bind_element("images", 1, texel(device, 0.0)?)
        .bind_element("textures", 2, &source)
        .bind_element("scales", 2, &scale)
        .bind_element("totals", 3, &total)
        .build()?;
    device.run(|cmd| {
        cmd.compute(&pipeline).set(&set).push_all(&[0u32, 1, 2, 3]).dispatch([1, 1, 1])
    })?;
    assert_eq!(total.read::<f32>()?, [6.0]);
    Ok(())
}

fn an_element_can_be_an_image_with_its_sampler(device: &Device) -> Result {
    let builder =
        stages(device, &["heap_samplers.comp"]).overrides(Overrides::new().default_count(2));
    let pipeline = match builder.build() {
        Ok(pipeline) => pipeline,
        // Vulkan leaves this mix to each device.
        Err(error) => {
            assert_error(Err::<(), _>(error), &["mutable descriptors of [COMBINED_IMAGE_SAMPLER"]);
            return Ok(());
        }
    };
    let picture = texel(device, 5.0)?;
    let sampler = device.sampler(SamplerDescription::nearest())?;
    let total = device.buffer_from(&[0.0f32])?;
    let set = device.descriptor_set(pipeline.layout(), 0).bind_element("totals", 1, &total);
    let set = set.bind("pictures", (&picture, &sampler)).build()?;
    device.run(|cmd| cmd.compute(&pipeline).set(&set).dispatch([1, 1, 1]))?;
    assert_eq!(total.read::<f32>()?, [5.0]);

    let halved = device.descriptor_set(pipeline.layout(), 0).bind("pictures", &picture);
    assert_error(halved.build(), &["the sampler of", "is not bound"]);
    Ok(())
}

/// A set whose only binding holds `count` descriptors of these `types`.
fn described(device: &Device, count: u32, types: &[Type]) -> Result<SetLayout> {
    let binding = BindingDescription::new(0, Type::MUTABLE_EXT, count, vk::ShaderStageFlags::ALL)
        .with_mutable_types(types.to_vec())
        .with_flags(vk::DescriptorBindingFlags::PARTIALLY_BOUND);
    Ok(device.context().set_layout(&SetDescription::new([binding]))?)
}

fn a_constant_index_settles_the_type(device: &Device) -> Result {
    let layout = described(device, 2, &[Type::SAMPLED_IMAGE, Type::STORAGE_BUFFER])?;
    let fixed = stages(device, &["heap_fixed.comp"]).set_layout(0, &layout).build()?;
    let total = device.buffer_from(&[0.0f32])?;
    let refusal = ["element 0", "is used as a sampled_image, but is bound as a storage_buffer"];
    assert_error(device.descriptor_set(fixed.layout(), 0).bind("totals", &total).build(), &refusal);

    // A set that suits other shaders is checked again for these.
    let single = stages(device, &["heap_single.comp"]).set_layout(0, &layout).build()?;
    let set = device.descriptor_set(single.layout(), 0).bind("total", &total).build()?;
    assert_error(device.run(|cmd| cmd.compute(&fixed).set(&set).dispatch([1, 1, 1])), &refusal);
    Ok(())
}

fn a_single_descriptor_has_its_variables_type(device: &Device) -> Result {
    let layout = described(device, 1, &[Type::UNIFORM_BUFFER, Type::STORAGE_BUFFER])?;
    let pipeline = stages(device, &["heap_single.comp"]).set_layout(0, &layout).build()?;
    let total = device.buffer_from(&[0.0f32])?;
    device.run(|cmd| cmd.compute(&pipeline).bind((0, 0), &total).dispatch([1, 1, 1]))?;
    assert_eq!(total.read::<f32>()?, [1.0]);

    let set = device.descriptor_set(pipeline.layout(), 0);
    let uniform = set.bind((0, 0), BindAs(Kind::UniformBuffer, &total));
    assert_error(uniform.build(), &["is used as a storage_buffer"]);
    Ok(())
}

fn an_adopted_mutable_layout_is_accepted(device: &Device) -> Result {
    let types = [Type::STORAGE_BUFFER, Type::SAMPLED_IMAGE];
    let lists = [vk::MutableDescriptorTypeListEXT::default().descriptor_types(&types)];
    let mut mutable =
        vk::MutableDescriptorTypeCreateInfoEXT::default().mutable_descriptor_type_lists(&lists);
    let flags = [vk::DescriptorBindingFlags::PARTIALLY_BOUND];
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let bindings = [vk::DescriptorSetLayoutBinding::default()
        .descriptor_type(Type::MUTABLE_EXT)
        .descriptor_count(2)
        .stage_flags(vk::ShaderStageFlags::ALL)];
    let info = vk::DescriptorSetLayoutCreateInfo::default()
        .bindings(&bindings)
        .push_next(&mut mutable)
        .push_next(&mut flags);

    let builder = stages(device, &["heap_fixed.comp"]);
    assert_error(builder.build(), &["has two types"]);
    let total = device.buffer_from(&[0.0f32])?;
    let source = texel(device, 4.0)?;
    // SAFETY: the layout is adopted with the info that it was made from, and is destroyed after all
    // that was made with it.
    unsafe {
        let raw = device.raw().create_descriptor_set_layout(&info, None)?;
        let adopted = device.context().adopt_set_layout(raw, &info);
        let pipeline = builder.set_layout(0, &adopted).build()?;
        device.run(|cmd| {
            let call = cmd.compute(&pipeline).bind("textures", &source);
            call.bind_element("totals", 1, &total).dispatch([1, 1, 1])
        })?;
        drop(pipeline);
        device.context().trim(0);
        device.raw().destroy_descriptor_set_layout(raw, None);
    }
    assert_eq!(total.read::<f32>()?, [4.0]);
    Ok(())
}

fn the_feature_is_named(device: &Device) -> Result {
    assert_error(heap(device), &["mutableDescriptorType", "`textures`"]);
    Ok(())
}
