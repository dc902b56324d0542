//! Acceleration structures, and rays traced through them.

use ashpipe::vk::{BuildAccelerationStructureFlagsKHR as BuildFlags, Format};
use ashpipe::{BindingTable, Device, Feature, Geometry, GroupKind, ImageDescription};
use ashpipe::{PipelineBuilder, RayInstance, ShaderTable};
use devicekit::{Result, Test, assert_error, driver, test};

use crate::support::shader;

pub(crate) const TRIANGLE: [[f32; 3]; 3] = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]];
pub(crate) const BOX: [[[f32; 3]; 2]; 1] = [[[-1.0; 3], [1.0; 3]]];

pub(crate) fn tests() -> Vec<Test> {
    [
        test!(rays_meet_triangles_boxes_and_instances),
        test!(hit_shaders_fetch_positions).intercepted().needs(Feature::RAY_TRACING_POSITION_FETCH),
        test!(a_tables_data_can_be_overwritten_but_not_its_handles),
        test!(mistakes_are_refused).unvalidated(),
    ]
    .map(|test| test.needs(Feature::RAY_TRACING_PIPELINE))
    .into()
}

/// Ray `n` looks along z at `x = 10 n`. Hit record 0 is for triangles, and 1 for boxes.
pub(crate) fn table(device: &Device) -> Result<ShaderTable> {
    let [raygen, miss, hit, intersection] =
        ["trace.rgen", "trace.rmiss", "trace.rchit", "trace.rint"].map(shader);
    let builder = PipelineBuilder::from_spirv(device, &raygen).stage(&miss).stage(&hit);
    let pipeline = builder.hit_group().stage(&hit).stage(&intersection).build()?;
    Ok(device.shader_table(BindingTable::new(&pipeline)?)?)
}

fn rays_meet_triangles_boxes_and_instances(device: &Device) -> Result {
    let scene = {
        let plain = device.bottom_level(&[Geometry::triangles(&TRIANGLE)])?;
        let indexed = device.bottom_level(&[Geometry::indexed_triangles(&TRIANGLE, &[2, 1, 0])])?;
        let boxes = device.bottom_level(&[Geometry::boxes(&BOX)])?;
        let at = |x| [[1.0, 0.0, 0.0, x], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
        device.top_level(&[
            RayInstance::new(&plain).custom_index(11),
            RayInstance::new(&indexed).transform(at(10.0)).custom_index(22),
            RayInstance::new(&boxes).transform(at(20.0)).custom_index(33).hit_record(1),
            RayInstance::new(&plain).transform(at(30.0)).custom_index(44).mask(0xf0),
        ])?
    };
    let table = table(device)?;
    for (scene, expected) in [(scene, [11, 22, 33, 0, 0]), (device.top_level(&[])?, [0; 5])] {
        let hits = device.buffer_from(&[u32::MAX; 5])?;
        device.submit(|cmd| {
            cmd.rays(&table).bind("scene", scene).bind("Hits", &hits).trace([5, 1, 1])
        })?;
        assert_eq!(hits.read::<u32>()?, expected);
    }
    Ok(())
}

/// What the first ray finds in one triangle, whose custom index is 11.
fn first_hit(device: &Device, table: &ShaderTable) -> Result<u32> {
    let triangle = device.bottom_level(&[Geometry::triangles(&TRIANGLE)])?;
    let scene = device.top_level(&[RayInstance::new(&triangle).custom_index(11)])?;
    let hits = device.buffer(4)?;
    device.run(|cmd| cmd.rays(table).bind("scene", scene).bind("Hits", &hits).trace([1; 3]))?;
    Ok(hits.read()?[0])
}

fn hit_shaders_fetch_positions(device: &Device) -> Result {
    let [raygen, miss, hit] = ["trace.rgen", "trace.rmiss", "positions.rchit"].map(shader);
    let pipeline = PipelineBuilder::from_spirv(device, &raygen).stage(&miss).stage(&hit).build()?;
    assert_eq!(first_hit(device, &device.shader_table(BindingTable::new(&pipeline)?)?)?, 9);
    // lavapipe has the positions whether or not it is told to keep them.
    let flags = driver::with(|driver| driver.structure_flags.clone());
    assert_eq!(flags, [BuildFlags::PREFER_FAST_TRACE | BuildFlags::ALLOW_DATA_ACCESS; 2]);
    Ok(())
}

fn a_tables_data_can_be_overwritten_but_not_its_handles(device: &Device) -> Result {
    let plain = table(device)?.table().clone();
    let with_data = |byte| plain.clone().records(GroupKind::Hit, [(0, [byte; 8]), (1, [byte; 8])]);
    let table = device.shader_table(with_data(1))?;
    let buffer = table.buffer();
    let regions = table.table().regions(0, 0).expect("a raygen record");
    let hit = regions.hit.device_address;
    let miss_handle = plain.pipeline().group_handle(GroupKind::Miss, 0).expect("a miss group");
    let data = hit + miss_handle.len() as u64;

    let spoils = &["would spoil the group handle"];
    assert_error(buffer.write(0, &[0xffu8]), &["RayGen record 0"]);
    assert_error(buffer.write(data - 1, &[0xffu8; 2]), &["Hit record 0"]);
    assert_error(buffer.write(hit + regions.hit.stride, miss_handle), &["Hit record 1"]);
    let zeros = device.buffer(buffer.size())?;
    let texel = device.image(ImageDescription::new(Format::R32_UINT, [1, 1]))?;
    device.run(|cmd| {
        assert_error(cmd.fill(buffer, 0), spoils);
        assert_error(cmd.write(buffer, hit, &[0u32]), spoils);
        assert_error(cmd.copy_buffer(&zeros, buffer), spoils);
        assert_error(cmd.copy_image_to_buffer(&texel, buffer), spoils);
        cmd.fill(buffer.range(data..data + 8), 7)
    })?;
    assert_eq!(buffer.range(data..data + 8).read::<u32>()?, [7; 2]);
    let other = with_data(2).to_bytes()?;
    buffer.write(0, &other)?;
    assert_eq!(buffer.read::<u8>()?, other);
    assert_eq!(first_hit(device, &table)?, 11);
    Ok(())
}

fn mistakes_are_refused(device: &Device) -> Result {
    let triangles = Geometry::triangles(&TRIANGLE);
    let boxes = Geometry::boxes(&BOX);
    for (geometries, problem) in [
        (&[Geometry::triangles(&TRIANGLE[..2])][..], "2 corners are not a whole number"),
        (&[Geometry::indexed_triangles(&TRIANGLE, &[0, 1, 3])], "index 3 is past the last"),
        (&[Geometry::boxes(&[[[1.0; 3], [0.0; 3]]])], "corners in the wrong order"),
        (&[triangles, boxes], "both triangles and boxes"),
    ] {
        assert_error(device.bottom_level(geometries), &[problem]);
    }
    let bottom = device.bottom_level(&[triangles])?;
    let top = device.top_level(&[])?;
    let table = table(device)?;
    assert_error(
        Device::new()?.shader_table(table.table().clone()),
        &["belongs to another device"],
    );
    for (instance, problem) in [
        (RayInstance::new(&top), "must be of a bottom-level structure"),
        (RayInstance::new(&bottom).custom_index(1 << 24), "24 bits"),
        (RayInstance::new(&bottom).transform([[1.0; 4]; 3]), "must be invertible"),
    ] {
        assert_error(device.top_level(&[instance]), &[problem]);
    }
    device.run(|cmd| {
        assert_error(
            cmd.rays(&table).bind("scene", &bottom).trace([1; 3]),
            &["`scene` is given a bottom-level structure"],
        );
        assert_error(cmd.rays(&table).raygen(1).trace([1; 3]), &["no raygen record 1"]);
        assert_error(cmd.rays(&table).trace([1 << 15; 3]), &["maxRayDispatchInvocationCount"]);
        Ok(())
    })?;
    Ok(())
}
