//! Partially bound arrays, which hold what many shaders need.

use ashpipe::vk::{self, Format};
use ashpipe::{Device, Feature, Image, ImageDescription, Overrides, Pipeline, SamplerDescription};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{compute_with, evaluate, nearest, row};

pub(crate) fn tests() -> Vec<Test> {
    [
        test!(one_table_serves_every_kind_of_view),
        test!(a_constant_index_asks_only_what_its_variable_does),
        test!(what_is_surely_wrong_is_refused),
    ]
    .map(|test| test.needs(Feature::DESCRIPTOR_BINDING_PARTIALLY_BOUND))
    .into()
}

fn reader(device: &Device, name: &str) -> Result<Pipeline> {
    compute_with(device, name, Overrides::new().count((1, 0), 8).partially_bound((1, 0)))
}

fn cube(device: &Device, value: f32) -> Result<Image> {
    Ok(device.image_from(ImageDescription::cube(Format::R32_SFLOAT, 1), &[value; 6])?)
}

fn one_table_serves_every_kind_of_view(device: &Device) -> Result {
    let flats = reader(device, "table.comp")?;
    let cubes = reader(device, "table_cubes.comp")?;
    let linear = device.sampler(SamplerDescription::linear())?;
    let less = device.sampler(SamplerDescription::nearest().compare(vk::CompareOp::LESS))?;
    let counts = device.image(ImageDescription::new(Format::R32_UINT, [1, 1]))?;
    let depth = device.image(ImageDescription::new(Format::D16_UNORM, [1, 1]))?;
    let volume = device.image(ImageDescription::new(Format::R32_SFLOAT, [1, 1, 1]))?;
    let flat = row(device, &[2.0])?;
    let set = device
        .descriptor_set(flats.layout(), 1)
        .bind_element("flats", 0, (&flat, &linear))
        .bind_element("cubes", 1, (cube(device, 3.0)?, &linear))
        .bind_element("counts", 2, (&counts, &linear))
        .bind_element("shadows", 3, (&depth, &less))
        .bind_element((1, 0), 4, (&volume, &linear))
        .bind_element("cubes", 7, (cube(device, 4.0)?, &linear))
        .build()?;

    let [texel] = evaluate(device, &flats, |call| call.set(&set).push("index", 0))?;
    assert_eq!(texel[0], 2.0);
    let [picked, last] = evaluate(device, &cubes, |call| call.set(&set).push("index", 1))?;
    assert_eq!([picked[0], last[0]], [3.0, 4.0]);

    let mixed = [(cube(device, 3.0)?, &linear), (flat, &linear)];
    let [texel] = evaluate(device, &flats, |call| call.bind("flats", &mixed).push("index", 1))?;
    assert_eq!(texel[0], 2.0);
    Ok(())
}

fn a_constant_index_asks_only_what_its_variable_does(device: &Device) -> Result {
    let pipeline = reader(device, "table_shadows.comp")?;
    let plain = nearest(device)?;
    let less = device.sampler(SamplerDescription::nearest().compare(vk::CompareOp::LESS))?;
    let depth = device.image_from(ImageDescription::new(Format::D16_UNORM, [1, 1]), &[u16::MAX])?;
    let flat = row(device, &[2.0])?;
    let read = |entries: [_; 2]| {
        evaluate(device, &pipeline, |call| call.bind("flats", entries).push("index", 1))
    };
    let [color, lit] = read([(&flat, &plain), (&depth, &less)])?;
    assert_eq!([color[0], lit[0]], [2.0, 1.0]);
    assert_error(read([(&depth, &less), (&depth, &less)]), &["element 0", "compares"]);
    Ok(())
}

fn what_is_surely_wrong_is_refused(device: &Device) -> Result {
    let flats = reader(device, "table.comp")?;
    let cubes = reader(device, "table_cubes.comp")?;
    let sampler = nearest(device)?;
    let flat = row(device, &[2.0])?;
    let table = |pipeline: &Pipeline| device.descriptor_set(pipeline.layout(), 1);

    // No variable of that shader could view it.
    assert_error(
        table(&cubes).bind("cubes", (&flat, &sampler)).build(),
        &["`cubes`", "TYPE_2D", "bind it as (1, 0)"],
    );
    assert_error(table(&flats).bind((1, 0), device.buffer(4)?).build(), &["is given a buffer"]);
    // A constant index picks this element for certain.
    let set = table(&flats).bind_element("flats", 7, (&flat, &sampler)).build()?;
    assert_error(
        evaluate::<2>(device, &cubes, |call| call.set(&set).push("index", 7)),
        &["element 7 of `cubes`", "TYPE_2D"],
    );
    Ok(())
}
