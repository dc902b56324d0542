//! Acceleration structures, and rays traced through them.

use ashpipe::{BindingTable, Device, Feature, Geometry, PipelineBuilder, RayInstance, ShaderTable};
use devicekit::{Result, Test, assert_error, test};

use crate::support::shader;

const TRIANGLE: [[f32; 3]; 3] = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]];
const BOX: [[[f32; 3]; 2]; 1] = [[[-1.0; 3], [1.0; 3]]];

pub(crate) fn tests() -> Vec<Test> {
    [test!(rays_meet_triangles_boxes_and_instances), test!(mistakes_are_refused).unvalidated()]
        .map(|test| test.needs(Feature::RAY_TRACING_PIPELINE))
        .into()
}

/// Ray `n` looks along z at `x = 10 n`. Hit record 0 is for triangles, and 1 for boxes.
fn table(device: &Device) -> Result<ShaderTable> {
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

fn mistakes_are_refused(device: &Device) -> Result {
    let (triangles, boxes) = (Geometry::triangles(&TRIANGLE), Geometry::boxes(&BOX));
    for (geometries, problem) in [
        (&[Geometry::triangles(&TRIANGLE[..2])][..], "2 corners are not a whole number"),
        (&[Geometry::indexed_triangles(&TRIANGLE, &[0, 1, 3])], "index 3 is past the last"),
        (&[Geometry::boxes(&[[[1.0; 3], [0.0; 3]]])], "corners in the wrong order"),
        (&[triangles, boxes], "both triangles and boxes"),
    ] {
        assert_error(device.bottom_level(geometries), &[problem]);
    }
    let (bottom, top, table) =
        (device.bottom_level(&[triangles])?, device.top_level(&[])?, table(device)?);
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
