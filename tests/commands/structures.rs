//! Acceleration structures that recordings build and change.

use ashpipe::vk::{
    self, BuildAccelerationStructureFlagsKHR as Flags, Format,
    GeometryInstanceFlagsKHR as InstanceFlags, IndexType,
};
use ashpipe::{
    AccelerationStructure, BindingTable, Buffer, BufferDescription, Commands, Device, Error,
    Feature, Geometry, PipelineBuilder, RayInstance, ShaderTable, StructureInput as Input,
};
use devicekit::{Result, Test, assert_error, driver, test};

use crate::rays::{BOX, TRIANGLE, table};
use crate::support::{Gate, shader};

const UPDATE: Flags = Flags::ALLOW_UPDATE;
const POSITION: Format = Format::R32G32B32_SFLOAT;

pub(crate) fn tests() -> Vec<Test> {
    [
        test!(one_recording_writes_builds_and_traces).intercepted(),
        test!(refits_and_rebuilds_are_ordered_with_traces),
        test!(a_list_refits_from_what_its_buffer_holds_by_then),
        Gate::allow(test!(a_top_level_holds_just_what_rays_may_still_reach)),
        test!(instances_come_from_a_buffer),
        test!(a_structure_is_reached_by_its_address).intercepted(),
        test!(flags_decide_what_is_opaque),
        test!(what_was_never_submitted_cannot_be_used),
        test!(bad_inputs_are_refused).unvalidated(),
        test!(a_structure_keeps_its_shape).unvalidated(),
    ]
    .map(|test| test.needs(Feature::RAY_TRACING_PIPELINE))
    .into()
}

/// A triangle that ray number `ray` hits.
fn triangle_at(ray: u32) -> [[f32; 3]; 3] {
    TRIANGLE.map(|[x, y, z]| [x + 10.0 * ray as f32, y, z])
}

fn bottom(cmd: &mut Commands, geometry: Geometry) -> ashpipe::Result<AccelerationStructure> {
    cmd.build_structure(Input::Geometries(&[geometry]), UPDATE)
}

/// Hits in it give 1.
fn one(structure: &AccelerationStructure) -> [RayInstance<'_>; 1] {
    [RayInstance::new(structure).custom_index(1)]
}

/// Returns the buffer that three rays write their hits to.
fn trace(
    cmd: &mut Commands,
    table: &ShaderTable,
    scene: &AccelerationStructure,
) -> ashpipe::Result<Buffer> {
    let hits = cmd.device().buffer(12)?;
    cmd.rays(table).bind("scene", scene).bind("Hits", &hits).trace([3, 1, 1])?;
    Ok(hits)
}

fn one_recording_writes_builds_and_traces(device: &Device) -> Result {
    let table = table(device)?;
    let buffer = device.buffer(256)?;
    // Each vertex has a word before its position, and the last has none after it.
    let vertices = triangle_at(1).map(|[x, y, z]| [9.0, x, y, z]);
    let hits = device.run(|cmd| {
        cmd.write(&buffer, 0, &TRIANGLE)?;
        cmd.write(&buffer, 64, &vertices)?;
        cmd.write(&buffer, 128, &[2u16, 1, 0, 0])?;
        cmd.write(&buffer, 160, &BOX)?;
        let before = cmd.barrier_count();
        let plain = Geometry::triangle_buffer(buffer.range(..36), POSITION, 12);
        let indexed = Geometry::indexed_triangle_buffer(
            buffer.range(68..112),
            POSITION,
            16,
            buffer.range(128..134),
            IndexType::UINT16,
        );
        let plain = bottom(cmd, plain)?;
        let indexed = bottom(cmd, indexed)?;
        let boxes = cmd.build_structure(
            Input::Geometries(&[Geometry::box_buffer(buffer.range(160..184))]),
            Flags::PREFER_FAST_BUILD,
        )?;
        assert_eq!(
            cmd.barrier_count(),
            before + 1,
            "bottom levels wait for the writes, but not for each other"
        );
        let moved = [[1.0, 0.0, 0.0, 20.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
        let instances = [
            RayInstance::new(&plain).custom_index(11),
            RayInstance::new(&indexed).custom_index(22),
            RayInstance::new(&boxes).custom_index(33).transform(moved).hit_record(1),
        ];
        let scene = cmd.build_structure(Input::Instances(&instances), Flags::LOW_MEMORY)?;
        let hits = trace(cmd, &table, &scene)?;
        assert_eq!(cmd.barrier_count(), before + 3);
        Ok(hits)
    })?;
    assert_eq!(hits.read::<u32>()?, [11, 22, 33]);
    let flags = driver::with(|driver| driver.structure_flags.clone());
    let flags: Vec<_> = flags.into_iter().map(|flags| flags & !Flags::ALLOW_DATA_ACCESS).collect();
    assert_eq!(flags, [UPDATE, UPDATE, Flags::PREFER_FAST_BUILD, Flags::LOW_MEMORY]);
    Ok(())
}

fn refits_and_rebuilds_are_ordered_with_traces(device: &Device) -> Result {
    let table = table(device)?;
    let (mesh, scene) = device.run(|cmd| {
        let mesh = bottom(cmd, Geometry::triangles(&triangle_at(0)))?;
        let scene = cmd.build_structure(Input::Instances(&one(&mesh)), UPDATE)?;
        Ok((mesh, scene))
    })?;
    let layout = table.table().pipeline().layout();
    let last = device.buffer(12)?;
    let kept =
        device.descriptor_set(layout, 0).bind("scene", &scene).bind("Hits", &last).build()?;
    let [first, second] = device.run(|cmd| {
        let first = trace(cmd, &table, &scene)?;
        cmd.refit_structure(&mesh, Input::Geometries(&[Geometry::triangles(&triangle_at(1))]))?;
        cmd.refit_structure(&scene, Input::Instances(&one(&mesh)))?;
        let second = trace(cmd, &table, &scene)?;
        cmd.rebuild_structure(&mesh, Input::Geometries(&[Geometry::triangles(&triangle_at(2))]))?;
        cmd.rebuild_structure(&scene, Input::Instances(&one(&mesh)))?;
        cmd.rays(&table).set(&kept).trace([3, 1, 1])?;
        // One before each build, and one before each trace but the first.
        assert_eq!(cmd.barrier_count(), 6);
        Ok([first, second])
    })?;
    assert_eq!(
        [first.read::<u32>()?, second.read()?, last.read()?],
        [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    );
    Ok(())
}

fn a_list_refits_from_what_its_buffer_holds_by_then(device: &Device) -> Result {
    let table = table(device)?;
    let vertices = device.buffer_from(&triangle_at(0))?;
    let geometry = [Geometry::triangle_buffer(&vertices, POSITION, 12)];
    let mesh = device.run(|cmd| bottom(cmd, geometry[0]))?;
    let hits = device.buffer(12)?;
    let list = device.record(|cmd| {
        cmd.refit_structure(&mesh, Input::Geometries(&geometry))?;
        let scene = cmd.build_structure(Input::Instances(&one(&mesh)), Flags::empty())?;
        cmd.rays(&table).bind("scene", &scene).bind("Hits", &hits).trace([3, 1, 1])
    })?;
    for (ray, expected) in [(2, [0, 0, 1]), (1, [0, 1, 0])] {
        device.submit(|cmd| cmd.write(&vertices, 0, &triangle_at(ray)))?;
        list.submit()?;
        list.submit()?;
        assert_eq!(hits.read::<u32>()?, expected);
    }
    Ok(())
}

fn a_top_level_holds_just_what_rays_may_still_reach(device: &Device) -> Result {
    let table = table(device)?;
    let mesh_at = |ray| device.bottom_level(&[Geometry::triangles(&triangle_at(ray))]);
    let scene = device.top_level(&one(&mesh_at(0)?))?;
    let hits = [device.buffer(12)?, device.buffer(12)?];
    let trace = |hits| {
        device.submit(|cmd| {
            cmd.rays(&table).bind("scene", &scene).bind("Hits", hits).trace([3, 1, 1])
        })
    };
    let bytes = device.allocated_bytes();

    // A rebuild that is never submitted lets go of nothing.
    let unused = mesh_at(2)?;
    drop(device.record(|cmd| cmd.rebuild_structure(&scene, Input::Instances(&one(&unused))))?);
    drop(unused);
    let next = mesh_at(1)?;
    let gate = Gate::close(device)?;
    trace(&hits[0])?;
    device.submit(|cmd| cmd.rebuild_structure(&scene, Input::Instances(&one(&next))))?;
    drop(next);
    drop(gate);
    device.wait_idle()?;
    trace(&hits[1])?.wait()?;
    assert_eq!([hits[0].read::<u32>()?, hits[1].read()?], [[1, 0, 0], [0, 1, 0]]);
    assert_eq!(device.allocated_bytes(), bytes);
    Ok(())
}

fn instances_come_from_a_buffer(device: &Device) -> Result {
    let table = table(device)?;
    let meshes = [device.bottom_level(&[Geometry::triangles(&TRIANGLE)])?];
    let rows = [1.0f32, 0.0, 0.0, 10.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    let instances = device.buffer(80)?;
    let scene = device.run(|cmd| {
        cmd.write(&instances, 16, &rows)?;
        cmd.write(&instances, 64, &[0xff00_0007u32, 0])?;
        cmd.write(&instances, 72, &[meshes[0].address()])?;
        cmd.build_structure(Input::InstanceBuffer(instances.range(16..), &meshes), Flags::empty())
    })?;
    drop(meshes);
    assert_eq!(device.run(|cmd| trace(cmd, &table, &scene))?.read::<u32>()?, [0, 7, 0]);
    Ok(())
}

fn a_structure_is_reached_by_its_address(device: &Device) -> Result {
    let [raygen, miss, hit] = ["address.rgen", "trace.rmiss", "trace.rchit"].map(shader);
    let pipeline = PipelineBuilder::from_spirv(device, &raygen).stage(&miss).stage(&hit).build()?;
    let table = device.shader_table(BindingTable::new(&pipeline)?)?;
    let mesh = device.bottom_level(&[Geometry::triangles(&triangle_at(2))])?;
    let hits = device.buffer(12)?;
    device.run(|cmd| {
        let scene = cmd.build_structure(Input::Instances(&one(&mesh)), Flags::empty())?;
        cmd.rays(&table)
            .push_all(&scene.address())
            .traces(&scene)
            .bind("Hits", &hits)
            .trace([3, 1, 1])
    })?;
    assert_eq!(hits.read::<u32>()?, [0, 0, 1]);
    let stages = [
        vk::PipelineStageFlags2::ACCELERATION_STRUCTURE_BUILD_KHR,
        vk::PipelineStageFlags2::RAY_TRACING_SHADER_KHR,
    ];
    assert!(driver::with(|driver| driver.barriers.contains(&stages)));
    Ok(())
}

fn flags_decide_what_is_opaque(device: &Device) -> Result {
    // The any-hit shader ignores every hit that it is run for.
    let [raygen, miss, hit, any] =
        ["trace.rgen", "trace.rmiss", "trace.rchit", "ignore.rahit"].map(shader);
    let pipeline = PipelineBuilder::from_spirv(device, &raygen)
        .stage(&miss)
        .stage(&hit)
        .stage(&any)
        .build()?;
    let table = device.shader_table(BindingTable::new(&pipeline)?)?;
    let corners = [0, 1].map(triangle_at);
    let once = vk::GeometryFlagsKHR::NO_DUPLICATE_ANY_HIT_INVOCATION;
    let mesh = device.bottom_level(&[
        Geometry::triangles(&corners[0]),
        Geometry::triangles(&corners[1]).flags(once),
    ])?;
    for (flags, expected) in [
        (InstanceFlags::empty(), [1, 0, 0]),
        (InstanceFlags::FORCE_OPAQUE, [1, 1, 0]),
        (InstanceFlags::FORCE_NO_OPAQUE, [0; 3]),
    ] {
        let scene = device.top_level(&[one(&mesh)[0].flags(flags)])?;
        assert_eq!(
            device.run(|cmd| trace(cmd, &table, &scene))?.read::<u32>()?,
            expected,
            "{flags:?}"
        );
    }
    Ok(())
}

fn what_was_never_submitted_cannot_be_used(device: &Device) -> Result {
    let table = table(device)?;
    let mut escaped = Vec::new();
    let failed = device.run(|cmd| {
        let mesh = bottom(cmd, Geometry::triangles(&TRIANGLE))?;
        escaped.push(cmd.build_structure(Input::Instances(&one(&mesh)), UPDATE)?);
        escaped.push(mesh);
        Err::<(), _>(Error::other("on purpose"))
    });
    assert!(failed.is_err());
    let [scene, mesh] = &escaped[..] else { panic!("both were made") };
    let unsubmitted = &["build has not been submitted"];
    assert_error(device.top_level(&one(mesh)), unsubmitted);
    assert_error(device.run(|cmd| trace(cmd, &table, scene)), unsubmitted);
    assert_error(device.run(|cmd| cmd.rays(&table).traces(scene).trace([1; 3])), unsubmitted);
    assert_error(
        device.run(|cmd| {
            cmd.refit_structure(mesh, Input::Geometries(&[Geometry::triangles(&TRIANGLE)]))
        }),
        unsubmitted,
    );
    assert_error(
        device.descriptor_set(table.table().pipeline().layout(), 0).bind("scene", scene).build(),
        unsubmitted,
    );
    Ok(())
}

fn bad_inputs_are_refused(device: &Device) -> Result {
    let buffer = device.buffer(144)?;
    let plain =
        device.buffer(BufferDescription::new(36).usage(vk::BufferUsageFlags::VERTEX_BUFFER))?;
    let indexed =
        |indices, ty| Geometry::indexed_triangle_buffer(&buffer, POSITION, 12, indices, ty);
    for (geometry, problem) in [
        (
            Geometry::triangle_buffer(&plain, POSITION, 12),
            "needs ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR",
        ),
        (Geometry::triangle_buffer(&buffer, Format::R32_UINT, 12), "from positions of R32_UINT"),
        (Geometry::triangle_buffer(&buffer, POSITION, 8), "cannot have a stride of 8"),
        (Geometry::triangle_buffer(&buffer, POSITION, 14), "cannot have a stride of 14"),
        (
            Geometry::triangle_buffer(buffer.range(2..38), POSITION, 12),
            "positions cannot start at byte 2",
        ),
        (
            Geometry::triangle_buffer(buffer.range(..48), POSITION, 12),
            "4 corners are not a whole number",
        ),
        (Geometry::triangle_buffer(buffer.range(..200), POSITION, 12), "are not within"),
        (indexed(buffer.range(..3), IndexType::UINT8_KHR), "indices are UINT16 or UINT32"),
        (indexed(buffer.range(2..14), IndexType::UINT32), "indices cannot start at byte 2"),
        (indexed(buffer.range(..7), IndexType::UINT16), "are not whole indices"),
        (Geometry::box_buffer(buffer.range(4..28)), "boxes cannot start at byte 4"),
        (Geometry::box_buffer(buffer.range(..30)), "are not whole boxes"),
        (Geometry::boxes(&BOX).flags(vk::GeometryFlagsKHR::from_raw(4)), "not flags of a geometry"),
    ] {
        assert_error(device.bottom_level(&[geometry]), &[problem]);
    }
    let mesh = device.bottom_level(&[Geometry::boxes(&BOX)])?;
    let foreign = [Device::new()?.bottom_level(&[Geometry::boxes(&BOX)])?];
    let both = [one(&mesh)[0].flags(InstanceFlags::FORCE_OPAQUE | InstanceFlags::FORCE_NO_OPAQUE)];
    for (input, flags, problem) in [
        (Input::Instances(&both), UPDATE, "contradict each other"),
        (
            Input::InstanceBuffer(buffer.range(8..72), &[]),
            UPDATE,
            "instances cannot start at byte 8",
        ),
        (Input::InstanceBuffer(buffer.range(..), &[]), UPDATE, "are not whole instances"),
        (Input::InstanceBuffer(buffer.range(..64), &foreign), UPDATE, "belongs to another device"),
        (
            Input::Instances(&[]),
            Flags::PREFER_FAST_BUILD | Flags::PREFER_FAST_TRACE,
            "cannot prefer both",
        ),
        (Input::Instances(&[]), Flags::MOTION_NV, "no structures with the flags MOTION_NV"),
    ] {
        assert_error(device.run(|cmd| cmd.build_structure(input, flags)), &[problem]);
    }
    Ok(())
}

fn a_structure_keeps_its_shape(device: &Device) -> Result {
    let geometry = Geometry::indexed_triangles(&TRIANGLE, &[0, 1, 2]);
    let fixed = device.bottom_level(&[geometry])?;
    let mut inactive = TRIANGLE;
    inactive[1][0] = f32::NAN;
    device.run(|cmd| {
        assert_error(
            cmd.refit_structure(&fixed, Input::Geometries(&[geometry])),
            &["ALLOW_UPDATE"],
        );
        let mesh = bottom(cmd, geometry)?;
        for (input, problem) in [
            (Input::Instances(&[]), "cannot become a TOP_LEVEL one"),
            (Input::Geometries(&[geometry; 2]), "of 1 geometries cannot become"),
            (Input::Geometries(&[geometry.non_opaque()]), "geometry 0 of a structure was"),
            (
                Input::Geometries(&[Geometry::indexed_triangles(&TRIANGLE, &[0; 6])]),
                "become 2 triangles of 3 R32G32B32_SFLOAT vertices and UINT32 indices with flags [OPAQUE]",
            ),
            (
                Input::Geometries(&[Geometry::indexed_triangles(&TRIANGLE, &[2, 1, 0])]),
                "cannot change its indices",
            ),
            (
                Input::Geometries(&[Geometry::indexed_triangles(&inactive, &[0, 1, 2])]),
                "are inactive",
            ),
        ] {
            assert_error(cmd.refit_structure(&mesh, input), &[problem]);
            assert_error(cmd.rebuild_structure(&mesh, input), &[problem]);
        }

        // What the host gives first is what counts, if the first build read a buffer.
        let vertices = device.buffer_from(&TRIANGLE)?;
        let indices = device.buffer_from(&[0u32, 1, 2])?;
        let mesh = bottom(
            cmd,
            Geometry::indexed_triangle_buffer(&vertices, POSITION, 12, &indices, IndexType::UINT32),
        )?;
        cmd.rebuild_structure(&mesh, Input::Geometries(&[geometry]))?;
        let turned = [Geometry::indexed_triangles(&TRIANGLE, &[2, 1, 0])];
        assert_error(
            cmd.refit_structure(&mesh, Input::Geometries(&turned)),
            &["cannot change its indices"],
        );
        Ok(())
    })?;
    Ok(())
}
