//! Shader groups, binding tables and recursion.

use ashpipe::spec;
use ashpipe::{
    AccelerationStructure, BindingTable, Device, Feature, Geometry, GroupKind, Overrides,
    RayInstance,
};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{shader, stages};

/// What `sky.rmiss` gives.
const SKY: u32 = 1;
const TRIANGLE: [[f32; 3]; 3] = [[-0.4, -0.4, 1.0], [0.4, -0.4, 1.0], [0.0, 0.4, 1.0]];
const BOX: [[[f32; 3]; 2]; 1] = [[[-0.4, -0.4, 1.0], [0.4, 0.4, 2.0]]];

pub(crate) fn tests() -> Vec<Test> {
    let tests = [
        test!(each_instance_has_its_record),
        test!(hit_groups_take_any_hit_and_intersection_shaders),
        test!(rays_recurse),
        test!(callables_and_raygens_have_records),
        test!(a_new_material_compiles_only_its_own_library),
        test!(libraries_keep_the_order_of_groups),
        test!(tables_are_aligned),
        test!(records_are_checked),
    ];
    tests.map(|test| test.needs(Feature::RAY_TRACING_PIPELINE)).into()
}

fn records<const N: usize>(records: [(usize, u32); N]) -> [(usize, [u8; 4]); N] {
    records.map(|(group, value)| (group, value.to_ne_bytes()))
}

/// Geometry N is in the way of ray N, and has hit record N.
fn scene(device: &Device, geometries: &[Geometry]) -> Result<AccelerationStructure> {
    let structures = geometries.iter().map(|&geometry| device.bottom_level(&[geometry]));
    let structures = structures.collect::<ashpipe::Result<Vec<_>>>()?;
    let instances = structures.iter().zip(0..).map(|(structure, index)| {
        let rows = [[1.0, 0.0, 0.0, index as f32], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
        RayInstance::new(structure).transform(rows).hit_record(index)
    });
    Ok(device.top_level(&instances.collect::<Vec<_>>())?)
}

/// The payload of a ray at each geometry, and of one that passes them by.
fn trace(device: &Device, table: BindingTable, geometries: &[Geometry]) -> Result<Vec<u32>> {
    let table = device.shader_table(table)?;
    let scene = scene(device, geometries)?;
    let rays = geometries.len() + 1;
    let result = device.buffer_from(&vec![0u32; rays])?;
    device.run(|cmd| {
        cmd.rays(&table).bind("scene", &scene).bind("result", &result).trace([rays as u32, 1, 1])
    })?;
    Ok(result.read()?)
}

fn each_instance_has_its_record(device: &Device) -> Result {
    let pipeline = stages(device, &["record.rchit", "sky.rmiss", "trace.rgen", "record.rchit"])
        .specialize_stage(spec! { "EXTRA" => 1000 })
        .build()?;
    assert_eq!(pipeline.group_count(GroupKind::Hit), 2);
    let hits = records([(1, 10), (0, 20), (1, 30)]);
    let table = BindingTable::new(&pipeline)?.records(GroupKind::Hit, hits);
    let payloads = trace(device, table, &[Geometry::triangles(&TRIANGLE); 3])?;
    assert_eq!(payloads, [1010, 20, 1030, SKY]);
    Ok(())
}

fn hit_groups_take_any_hit_and_intersection_shaders(device: &Device) -> Result {
    let groups: [&[&str]; 4] =
        [&["record.rchit"], &["ignore.rahit", "record.rchit"], &["record.rchit", "box.rint"], &[]];
    let mut builder = stages(device, &["trace.rgen", "sky.rmiss"]);
    for names in groups {
        builder = names.iter().fold(builder.hit_group(), |group, name| group.stage(shader(name)));
    }
    let pipeline = builder.build()?;
    assert_eq!(pipeline.group_count(GroupKind::Hit), groups.len());

    let hits = records([(0, 10), (1, 20), (2, 30)]);
    let table = BindingTable::new(&pipeline)?.records(GroupKind::Hit, hits);
    let glass = Geometry::triangles(&TRIANGLE).non_opaque();
    assert_eq!(trace(device, table, &[glass, glass, Geometry::boxes(&BOX)])?, [10, SKY, 30, SKY]);
    Ok(())
}

fn rays_recurse(device: &Device) -> Result {
    let builder = stages(device, &["trace.rgen", "sky.rmiss", "bounce.rchit"]);
    let table = BindingTable::new(&builder.clone().recursion_depth(2).build()?)?;
    assert_eq!(trace(device, table, &[Geometry::triangles(&TRIANGLE)])?, [SKY + 100, SKY]);
    assert_error(builder.recursion_depth(9999).build(), &["9999", "maxRayRecursionDepth"]);
    Ok(())
}

fn callables_and_raygens_have_records(device: &Device) -> Result {
    let table = BindingTable::new(&stages(device, &["call.rgen", "scale.rcall"]).build()?)?
        .records(GroupKind::RayGen, records([(0, 1), (0, 100)]))
        .records(GroupKind::Callable, records([(0, 2), (0, 3)]));
    let table = device.shader_table(table)?;
    let result = device.buffer_from(&[0u32; 2])?;
    for (raygen, expected) in [(0, [2, 3]), (1, [200, 300])] {
        device
            .run(|cmd| cmd.rays(&table).raygen(raygen).bind("result", &result).trace([2, 1, 1]))?;
        assert_eq!(result.read::<u32>()?, expected);
    }
    Ok(())
}

fn tables_are_aligned(device: &Device) -> Result {
    let properties = device.context().abilities().ray_tracing_pipeline();
    let pipeline =
        stages(device, &["trace.rgen", "sky.rmiss", "record.rchit", "scale.rcall"]).build()?;
    let kinds = [GroupKind::RayGen, GroupKind::Miss, GroupKind::Hit, GroupKind::Callable];
    let data = [0xab; 37];
    let table = kinds
        .into_iter()
        .fold(BindingTable::new(&pipeline)?, |table, kind| table.records(kind, [(0, data); 3]));
    let bytes = table.to_bytes()?;
    let regions = table.regions(0, 2).expect("three raygen records");

    let regions = [regions.raygen, regions.miss, regions.hit, regions.callable];
    assert_eq!(regions[0].size, regions[0].stride);
    for (kind, region) in kinds.into_iter().zip(regions) {
        assert_eq!(region.device_address % u64::from(properties.shader_group_base_alignment), 0);
        assert_eq!(region.stride % u64::from(properties.shader_group_handle_alignment), 0);
        let handle = pipeline.group_handle(kind, 0).expect("a group of each kind");
        assert_eq!(handle.len(), properties.shader_group_handle_size as usize);
        let last = (region.device_address + region.size - region.stride) as usize;
        assert!(bytes[last..].starts_with(&[handle, &data].concat()), "{kind:?}");
    }
    assert!(table.regions(0, 3).is_none());
    Ok(())
}

fn records_are_checked(device: &Device) -> Result {
    let table = BindingTable::new(&stages(device, &["trace.rgen", "record.rchit"]).build()?)?;
    let hit = |group, bytes| table.clone().records(GroupKind::Hit, [(group, vec![0; bytes])]);
    assert_error(table.to_bytes(), &["`Material`", "takes 4 bytes", "has 0"]);
    assert_error(hit(1, 4).to_bytes(), &["no Hit group 1; the pipeline has 1"]);
    assert_error(hit(0, 1 << 20).to_bytes(), &["maxShaderGroupStride"]);
    assert_error(
        BindingTable::new(&stages(device, &["add.comp"]).build()?),
        &["a compute pipeline has no binding table"],
    );
    Ok(())
}

fn a_new_material_compiles_only_its_own_library(device: &Device) -> Result {
    let context = device.context();
    let first = stages(device, &["trace.rgen", "sky.rmiss", "record.rchit"]).ray_libraries(true);
    let layout = context.family_layout(std::slice::from_ref(&first), &Overrides::new())?;
    let first = first.layout(&layout);
    first.build()?;
    assert_eq!((context.statistics().libraries, context.statistics().compiles), (3, 4));

    let second =
        first.clone().stage(shader("record.rchit")).specialize_stage(spec! { "EXTRA" => 1000 });
    let pipeline = second.build()?;
    assert_eq!((context.statistics().libraries, context.statistics().compiles), (4, 6));
    let table = BindingTable::new(&pipeline)?.records(GroupKind::Hit, records([(1, 10), (0, 20)]));
    assert_eq!(trace(device, table, &[Geometry::triangles(&TRIANGLE); 2])?, [1010, 20, SKY]);

    // All the libraries of a pipeline must state one size of payload, which is at least the shaders'.
    assert_eq!(pipeline.entry_points().next().unwrap().ray_payload_size(), 4);
    assert_eq!(second.clone().ray_payload_size(2).build()?, pipeline);
    first.ray_payload_size(64).build()?;
    assert_eq!(context.statistics().libraries, 7);
    context.trim(0);
    assert_eq!(context.statistics().libraries, 4);
    Ok(())
}

/// An empty group has no library, and Vulkan numbers it before all those that have one.
fn libraries_keep_the_order_of_groups(device: &Device) -> Result {
    let pipeline = stages(device, &["trace.rgen", "sky.rmiss"])
        .hit_group()
        .stage(shader("record.rchit"))
        .hit_group()
        .hit_group()
        .stage(shader("box.rint"))
        .stage(shader("record.rchit"))
        .specialize_stage(spec! { "EXTRA" => 1000 })
        .ray_libraries(true)
        .build()?;
    let table =
        BindingTable::new(&pipeline)?.records(GroupKind::Hit, records([(0, 10), (1, 20), (2, 30)]));
    let geometries =
        [Geometry::triangles(&TRIANGLE), Geometry::triangles(&TRIANGLE), Geometry::boxes(&BOX)];
    let payloads = trace(device, table, &geometries)?;
    // The empty group leaves its payload undefined.
    assert_eq!([payloads[0], payloads[2], payloads[3]], [10, 1030, SKY]);
    Ok(())
}
