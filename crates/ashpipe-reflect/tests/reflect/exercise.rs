//! Asks a module everything, and checks what must hold of any module at all. The fuzz targets
//! share this file with the mutation tests.

use std::hint::black_box;

use ashpipe_reflect::{Access, Binding, Constant, EntryPoint, Module, SourcePosition, Type};

/// How many parts of one thing are visited. A few words can claim billions.
const PARTS: u32 = 6;

pub(crate) fn exercise(module: &Module) {
    black_box(format!("{module:?} {:?} {:?}", module.capabilities(), module.unrecognized()));
    black_box(module.extensions().collect::<Vec<_>>());
    black_box(module.check_constants().map_err(|error| error.to_string()).is_ok());
    assert!(module.spec_constants().is_sorted_by(|a, b| a.id() < b.id()));
    module.constants().for_each(|value| constant(value, 2));
    module.types().for_each(ty);
    for block in module.blocks() {
        assert!(block.members().all(|member| member.end() <= block.size()));
        black_box(block.check_overlap().map_err(|error| error.to_string()).is_ok());
        let names = block.members().take(PARTS as usize).filter_map(|member| member.name());
        for path in names.chain(["0[1].0", "[0][0]", "1.1[4294967295]", "missing"]) {
            position(block.member_position(path));
            black_box(block.member(path).map_err(|error| error.to_string()).is_ok());
        }
    }
    for resource in module.resources() {
        black_box((resource.to_string(), resource.count(), resource.is_declared_read_only()));
        position(resource.position());
        black_box((resource.user_type(), resource.counter()));
        assert!(resource.name().is_none_or(|name| module.resource(name).is_some()));
    }
    for matrix in module.cooperative_matrices() {
        black_box((matrix.to_string(), matrix.scope(), matrix.constants()));
    }
    black_box((module.matrix_products().count(), module.vector_products().count()));
    black_box((module.texel_offsets(), module.gather_offsets(), module.emitted_streams()));
    black_box((module.untyped_views().count(), module.graphs().count()));
    module.entry_points().for_each(entry_point);
}

fn position(position: Option<SourcePosition>) {
    let Some(position) = position else { return };
    assert!(position.line() > 0);
    if let Some(span) = position.span() {
        assert!(position.text().and_then(|text| text.get(span)).is_some());
    }
}

fn constant(value: Constant, depth: u32) {
    black_box(value.value());
    if depth > 0 {
        (0..PARTS).filter_map(|index| value.part(index)).for_each(|part| constant(part, depth - 1));
    }
}

fn ty(ty: Type) {
    black_box((ty.to_string(), ty.size(), ty.locations()));
    assert!((0..ty.part_count().min(PARTS)).all(|index| ty.part(index).is_some()));
    black_box(ty.members().filter_map(|member| member.unwrapped().element(1)).count());
}

fn entry_point(entry: EntryPoint) {
    assert!(entry.bindings().is_sorted_by_key(|binding| (binding.set(), binding.binding())));
    let declared = entry.module().resources().count();
    assert_eq!(entry.bindings().len() + entry.unused_resources().count(), declared);
    entry.bindings().for_each(binding);
    position(entry.position());
    assert!(entry.inputs().is_sorted_by_key(|input| input.location()));
    for variable in entry.inputs().chain(entry.outputs()) {
        position(variable.position());
        black_box((variable.to_string(), variable.locations(), variable.qualifiers()));
        black_box(variable.slots().take(PARTS as usize).map(|slot| slot.locations()).sum::<u32>());
    }
    black_box((entry.built_ins().count(), entry.listed_unused().count(), entry.modes()));
    black_box((entry.push_constants(), entry.shader_record()));
    black_box((entry.workgroup_size(), entry.workgroup_size_constants()));
    black_box((entry.workgroup_size_ids(), entry.captures(), entry.task_payload()));
    black_box(entry.heap_uses().map(|used| format!("{used:?}")).collect::<Vec<_>>());
    black_box(entry.built_ins().filter_map(|variable| variable.semantic()).count());
    black_box((entry.shared_memory_size(), entry.task_payload_size()));
}

fn binding(binding: Binding) {
    let each: Access = binding.descriptors().map(|descriptor| descriptor.access()).collect();
    assert_eq!(each, binding.access());
    black_box(binding.descriptors().flat_map(|descriptor| descriptor.sampled_images()).count());
}
