//! Families that share only some sets, and tables of kernel variants.

use ashpipe::reflect::{ScalarType, SpecValue};
use ashpipe::{
    DescriptorModel, Device, Feature, ImageDescription, Overrides, PipelineBuilder,
    SamplerDescription, Specialization,
};
use devicekit::{Result, Test, assert_error, test};

use crate::support::*;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(materials_share_their_first_set),
        test!(a_start_is_checked_against_each_member),
        test!(a_family_has_the_model_of_its_members)
            .needs(Feature::DESCRIPTOR_BUFFER)
            .needs(Feature::DESCRIPTOR_HEAP),
        test!(a_variant_takes_words_and_buffers_in_order),
        test!(a_word_suits_only_what_it_cannot_change),
    ]
}

fn materials(device: &Device) -> [PipelineBuilder<'_>; 2] {
    ["textured.frag", "painted.frag"].map(|material| painter(device, &["textured.vert", material]))
}

fn materials_share_their_first_set(device: &Device) -> Result {
    let context = device.context();
    assert_error(
        context.family_layout(&materials(device), &Overrides::new()),
        &["set 1, binding 0"],
    );
    let start = context.partial_family_layout(&materials(device), 1, &Overrides::new())?;
    assert_eq!(start.sets().len(), 1);
    let [textured, painted] =
        materials(device).map(|builder| builder.extend_layout(&start).build());
    let (textured, painted) = (textured?, painted?);
    // Only one of them has push constants, which would otherwise keep any set from being shared.
    assert_eq!(
        textured.layout().description().compatibility(painted.layout().description()).sets,
        1
    );
    assert_eq!(painted.layout().sets()[0], start.sets()[0]);

    let frame = device
        .descriptor_set(&start, 0)
        .bind("frame", &device.buffer_from(&[1.0f32, 0.0])?)
        .build()?;
    let texture = device.image(ImageDescription::new(RGBA, [1, 1]))?;
    texture.write(&[RED])?;
    let sampler = device.sampler(SamplerDescription::nearest())?;
    let green = device.buffer_from(&floats(GREEN))?;
    // Once shifted, the first covers the canvas and the second its right half.
    let corners =
        |left: f32| device.buffer_from(&[[left, -1.0, 0.0], [9.0, -1.0, 0.0], [left, 9.0, 0.0]]);
    let (all, half) = (corners(-2.0)?, corners(-1.0)?);
    let pixels = paint(device, |pass| {
        let call = pass.graphics(&textured).set(&frame).bind("albedo", (&texture, &sampler));
        triangle(call.push("tint", [1.0; 4]).vertices(&all))?;
        triangle(pass.graphics(&painted).set(&frame).bind("paint", &green).vertices(&half))
    })?;
    assert_eq!(pixels, [RED, RED, GREEN, GREEN].repeat(4));
    Ok(())
}

fn a_start_is_checked_against_each_member(device: &Device) -> Result {
    let context = device.context();
    let [textured, painted] = materials(device);
    let start = context.partial_family_layout(
        std::slice::from_ref(&painted),
        1,
        &Overrides::new().dynamic("frame"),
    )?;
    assert_error(textured.extend_layout(&start).build(), &["push-constant", "no range"]);

    // Its own overrides reach only the sets that it derives.
    let pipeline = painted
        .clone()
        .extend_layout(&start)
        .overrides(Overrides::new().dynamic("paint"))
        .build()?;
    assert!(pipeline.layout().description().bindings().all(|(_, binding)| binding.is_dynamic()));
    assert_error(
        painted.clone().extend_layout(&start).layout(&start).build(),
        &["`paint`", "no such binding"],
    );
    assert_error(
        context.partial_family_layout(&[painted], u32::MAX, &Overrides::new()),
        &["past the limit"],
    );
    Ok(())
}

fn a_family_has_the_model_of_its_members(device: &Device) -> Result {
    for model in [DescriptorModel::Buffer, DescriptorModel::Heap] {
        let members = materials(device).map(|builder| builder.descriptors(model));
        let start = device.context().partial_family_layout(&members, 1, &Overrides::new())?;
        let [textured, painted] = materials(device);
        let pipeline = textured.extend_layout(&start).build()?;
        assert_eq!(pipeline.layout().sets()[0], start.sets()[0]);
        assert_eq!(pipeline.layout().sets()[1].description().model(), model);
        let other = painted.extend_layout(&start).descriptors(DescriptorModel::Sets);
        assert_error(other.build(), &["is for descriptor sets", &model.to_string()]);
    }
    Ok(())
}

fn a_variant_takes_words_and_buffers_in_order(device: &Device) -> Result {
    assert!(shader("variant.comp").module().resources().all(|resource| resource.name().is_none()));
    let words = [2, 999, 0.5f32.to_bits(), -3i32 as u32, 7, 999];
    let pipeline =
        stages(device, &["variant.comp"]).specialize(Specialization::from_words(&words)).build()?;
    let buffers = [
        device.buffer_from(&[2.0f32, 4.0, 6.0])?,
        device.buffer(4)?,
        device.buffer_from(&[9.0f32; 3])?,
        device.buffer(4)?,
    ];
    device.run(|cmd| cmd.compute(&pipeline).bind_in_order(0, &buffers).dispatch([1; 3]))?;
    assert_eq!(buffers[2].read::<f32>()?, [2.0, 1.0, 9.0]);

    let too_few =
        device.run(|cmd| cmd.compute(&pipeline).bind_in_order(0, &buffers[..2]).dispatch([1; 3]));
    assert_error(too_few, &["binding 2", "not bound"]);
    Ok(())
}

fn a_word_suits_only_what_it_cannot_change(_: &Device) -> Result {
    let convert =
        |word: u32, ty| SpecValue::Word(word).convert(ty).and_then(|value| value.as_integer());
    assert_eq!(convert(u32::MAX, ScalarType::I64), Some(-1));
    assert_eq!(convert(u32::MAX, ScalarType::U64), Some(u32::MAX.into()));
    assert_eq!(convert(u32::MAX, ScalarType::I8), Some(-1));
    assert_eq!(convert(256, ScalarType::U8), None);
    assert_eq!(SpecValue::Word(1).convert(ScalarType::F16), None);
    Ok(())
}
