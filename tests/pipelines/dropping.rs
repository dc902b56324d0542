//! Modules that a device cannot take as they are.

use ashpipe::{Device, Feature, ImageDescription, spec, vk};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{WHITE, paint_triangle, painter, stages};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(an_entry_point_runs_without_what_another_needs)
            .device(|device| device.without(Feature::SHADER_FLOAT64)),
        test!(debug_information_of_a_recursive_type_is_no_obstacle)
            .needs(Feature::BUFFER_DEVICE_ADDRESS),
        test!(a_short_texel_is_padded),
        test!(an_overlap_counts_only_where_it_is_used).needs(Feature::BUFFER_DEVICE_ADDRESS),
        test!(an_unread_input_attachment_needs_no_feature)
            .device(|device| device.without(Feature::DYNAMIC_RENDERING_LOCAL_READ)),
        test!(a_geometry_stage_says_how_often_it_runs).needs(Feature::GEOMETRY_SHADER),
    ]
}

fn an_entry_point_runs_without_what_another_needs(device: &Device) -> Result {
    let library = |name| stages(device, &["library.spvasm"]).entry_point(name);
    for value in [10u32, 20] {
        // What only the dropped code declares can still be named.
        let values = spec! { "VALUE" => value, "WIDE_VALUE" => 2.0 };
        let pipeline = library("plain").specialize(values).build()?;
        assert_eq!(pipeline.rewrites()[0].to_string(), "compute: dropped 4 other entry points");
        let result = device.buffer_from(&[0u32])?;
        device.run(|cmd| {
            let call = cmd.compute(&pipeline).bind("result", &result).bind("doubles", &result);
            call.dispatch([1, 1, 1])
        })?;
        assert_eq!(result.read::<u32>()?, [value + 3]);
    }
    assert_eq!(device.context().statistics().shader_modules, 1);
    assert_error(library("wide").build(), &["shaderFloat64", "`doubles`"]);
    Ok(())
}

fn debug_information_of_a_recursive_type_is_no_obstacle(device: &Device) -> Result {
    let pipeline = stages(device, &["recursive.comp"]).build()?;
    let [first, second] = [device.buffer(16)?, device.buffer_from(&[0u64, 42])?];
    first.write(0, &[second.address()?, 0])?;
    let head = first.address()?;
    device.run(|cmd| cmd.compute(&pipeline).push("head", head).dispatch([1, 1, 1]))?;
    assert_eq!(first.read::<u64>()?[1], 42);
    Ok(())
}

fn a_short_texel_is_padded(device: &Device) -> Result {
    let pipeline = stages(device, &["short_texel.spvasm"]).build()?;
    let description = ImageDescription::new(vk::Format::R32G32B32A32_SFLOAT, [1, 1]).storage();
    let target = device.image_from(description, &[[9.0f32; 4]])?;
    device.run(|cmd| cmd.compute(&pipeline).bind("target", &target).dispatch([1, 1, 1]))?;
    assert_eq!(target.read::<[f32; 4]>()?, [[3.0, 3.0, 0.0, 0.0]]);
    Ok(())
}

fn a_geometry_stage_says_how_often_it_runs(device: &Device) -> Result {
    let pipeline =
        stages(device, &["cover.vert", "link/stages.spvasm"]).entry_point("geometry").build()?;
    let stated = "geometry: stated that it runs once for each primitive";
    assert!(pipeline.rewrites().iter().any(|rewrite| rewrite.to_string() == stated));
    Ok(())
}

fn an_overlap_counts_only_where_it_is_used(device: &Device) -> Result {
    let with = |values| stages(device, &["overlaps.comp"]).specialize(values).build();
    let pipeline = with(spec! { "IDLE" => 5 })?;
    assert!(
        pipeline
            .rewrites()
            .iter()
            .any(|rewrite| rewrite.to_string().contains("unused instructions"))
    );
    assert_error(
        with(spec! { "REACHED" => 5 }),
        &["`Record` behind a buffer address", "`REACHED` = 5"],
    );
    Ok(())
}

fn an_unread_input_attachment_needs_no_feature(device: &Device) -> Result {
    let pixels = paint_triangle(device, painter(device, &["cover.vert", "idle_subpass.frag"]))?;
    assert_eq!(pixels[0], WHITE);
    Ok(())
}
