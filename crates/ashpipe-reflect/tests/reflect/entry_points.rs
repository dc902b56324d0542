use ashpipe_reflect::{
    AtomicKind, Capability, Operation, Primitive, ScalarType, SpecConstant, Stage, StorageClass,
    spec,
};

use crate::{first_entry, reflect};

#[test]
fn all_stages_are_told_apart_and_keep_their_own_blocks() {
    let module = reflect("stages.spvasm");
    let stages: Vec<_> = module.entry_points().map(|entry| entry.stage().name()).collect();
    let expected = "vertex tess_control tess_eval geometry task mesh fragment compute raygen \
                    intersection any_hit closest_hit miss callable";
    assert_eq!(stages.join(" "), expected);
    for entry in module.entry_points() {
        assert_eq!(entry.name(), "run");
        assert_eq!(entry.push_constants().is_some(), entry.stage() == Stage::Compute);
        assert_eq!(entry.shader_record().is_some(), entry.stage() == Stage::Miss);
        assert_eq!(entry.workgroup_size(), (entry.stage() == Stage::Compute).then_some([4, 5, 6]));
    }
}

#[test]
fn the_module_states_its_version_capabilities_and_extensions() {
    let module = reflect("stages.spvasm");
    assert_eq!(module.version(), (1, 5));
    assert_eq!(module.capabilities()[0], Capability::SHADER);
    assert_eq!(module.capabilities()[4].to_string(), "RayTracingKHR");
    assert!(module.extensions().eq(["SPV_EXT_mesh_shader", "SPV_KHR_ray_tracing"]));
}

#[test]
fn modes_belong_to_their_entry_point() {
    let module = reflect("stages.spvasm");
    let [vertex, tessellation, geometry] =
        [0, 2, 3].map(|at| module.entry_point(at).unwrap().modes());
    assert_eq!(vertex, Default::default());
    assert_eq!(
        (tessellation.input, tessellation.spacing),
        (Some(Primitive::Quads), Some(ashpipe_reflect::Spacing::FractionalOdd))
    );
    assert_eq!((tessellation.clockwise, tessellation.point_mode), (Some(true), true));
    assert_eq!(
        (geometry.input, geometry.output),
        (Some(Primitive::LinesAdjacency), Some(Primitive::Triangles))
    );
    assert_eq!((geometry.output_vertices, geometry.invocations), (Some(6), Some(2)));

    let fragment = first_entry(&reflect("interface.frag")).modes();
    assert!(fragment.early_fragment_tests && fragment.depth_replacing);
    let mesh = first_entry(&reflect("interface.mesh")).modes();
    assert_eq!((mesh.output_vertices, mesh.output_primitives), (Some(64), Some(20)));
}

#[test]
fn local_size_id_takes_its_constants() {
    let module = reflect("operations.comp").specialize(&spec! { 0 => 48 }).unwrap();
    assert_eq!(first_entry(&module).workgroup_size(), Some([48, 2, 1]));
    let sources = first_entry(&module).workgroup_size_constants();
    assert_eq!(SpecConstant::sources_note(&sources[..1]), " (from id 0 = 48)");
}

#[test]
fn shared_memory_counts_what_is_used_as_specialized() {
    let module = reflect("operations.comp");
    // A `uint64_t`, padding, and 16 bytes for each tile.
    assert_eq!(first_entry(&module).shared_memory_size(), 16 + 2 * 16);
    let module = module.specialize(&spec! { "TILES" => 10 }).unwrap();
    assert_eq!(first_entry(&module).shared_memory_size(), 16 + 10 * 16);
    assert_eq!(first_entry(&reflect("interface.mesh")).task_payload_size(), 32);
}

#[test]
fn operations_that_no_capability_names_are_found() {
    let expected = [
        Operation::LocalSizeId,
        Operation::WorkgroupInitializer,
        Operation::SubgroupExtendedTypes,
        Operation::WideAtomic(AtomicKind::Basic, ScalarType::U64, StorageClass::WORKGROUP),
        Operation::WideAtomic(AtomicKind::FloatAdd, ScalarType::F32, StorageClass::STORAGE_BUFFER),
        Operation::DeviceScope,
    ];
    assert_eq!(reflect("operations.comp").operations(), expected);
}
