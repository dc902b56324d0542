//! A module as JSON.

use ashpipe_reflect::{
    Access, Binding, Block, BuiltInVariable, CooperativeMatrix, DescriptorUse, EntryPoint, HeapUse,
    ImageType, InterfaceVariable, Member, Module, Resource, SpecConstant, Type,
};
use serde_json::{Value, json};

use super::facts;
use crate::output::scalar_json;

/// A JSON array of what `describe` makes of each item.
fn array<T>(items: impl IntoIterator<Item = T>, describe: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(describe).collect()
}

fn text(item: impl ToString) -> Value {
    item.to_string().into()
}

pub(super) fn module(file: &str, module: &Module) -> Value {
    let (major, minor) = module.version();
    json!({
        "file": file,
        "version": format!("{major}.{minor}"),
        "capabilities": array(module.capabilities(), text),
        "extensions": array(module.extensions(), text),
        "unrecognized": array(module.unrecognized(), text),
        "spec_constants": array(module.spec_constants(), spec_constant),
        "entry_points": array(module.entry_points(), entry_point),
        "graphs": array(module.graphs(), text),
        "cooperative_matrices": array(module.cooperative_matrices(), matrix),
        "resources": array(module.resources(), resource),
        "structs": array(facts::structs(module), structure),
    })
}

fn spec_constant(constant: SpecConstant) -> Value {
    json!({
        "id": constant.id(),
        "name": constant.name(),
        "type": text(constant.ty()),
        "default": scalar_json(constant.default()),
        "value": scalar_json(constant.value()),
    })
}

fn entry_point(entry: EntryPoint) -> Value {
    json!({
        "name": entry.name(),
        "stage": entry.stage().name(),
        "workgroup_size": entry.workgroup_size(),
        "shared_memory_size": entry.shared_memory_size(),
        "task_payload_size": entry.task_payload_size(),
        "modes": Value::from_iter(facts::modes(&entry.modes())),
        "bindings": array(entry.bindings(), binding),
        "heap_uses": array(entry.heap_uses(), heap_use),
        "push_constants": entry.push_constants().map(block_range),
        "shader_record": entry.shader_record().map(block_range),
        "inputs": array(entry.inputs(), variable),
        "outputs": array(entry.outputs(), variable),
        "built_ins": array(entry.built_ins(), built_in),
    })
}

fn resource(resource: Resource) -> Value {
    json!({
        "set": resource.set(),
        "binding": resource.binding(),
        "name": resource.name(),
        "type": resource.kind().name(),
        "count": resource.count().fixed(),
        "image": resource.image().map(image),
        "input_attachment_index": resource.input_attachment_index(),
        "struct": resource.block().map(|block| block.ty().id()),
        "user_type": resource.user_type(),
        "counter": resource.counter().map(place),
    })
}

fn place(resource: Resource) -> Value {
    json!({ "set": resource.set(), "binding": resource.binding(), "name": resource.name() })
}

fn heap_use(used: HeapUse) -> Value {
    json!({
        "type": used.kind.name(),
        "declared_as": used.ty.map(text),
        "struct": used.ty.and_then(facts::struct_in).map(|ty| ty.id()),
        "access": facts::access(used.access),
    })
}

fn matrix(matrix: CooperativeMatrix) -> Value {
    json!({
        "type": text(matrix.scalar()),
        "rows": matrix.rows(),
        "columns": matrix.columns(),
        "scope": text(matrix.scope()),
        "role": matrix.role().map(|role| format!("{role:?}")),
    })
}

fn binding(binding: Binding) -> Value {
    // A binding is its resource, with what this entry point does to it.
    let mut row = resource(binding.resource());
    let access = binding.access();
    row["read"] = access.contains(Access::READ).into();
    row["write"] = access.contains(Access::WRITE).into();
    row["atomic"] = access.contains(Access::ATOMIC).into();
    row["block"] = binding.block().map(|block| structure(block.ty())).into();
    row["descriptors"] = array(binding.descriptors(), descriptor);
    row
}

fn descriptor(descriptor: DescriptorUse) -> Value {
    json!({
        "index": descriptor.index(),
        "access": facts::access(descriptor.access()),
        "sampled_images": array(descriptor.sampled_images(), sampled_image),
    })
}

fn sampled_image(image: DescriptorUse) -> Value {
    let resource = image.resource();
    json!({ "set": resource.set(), "binding": resource.binding(), "index": image.index() })
}

fn image(image: ImageType) -> Value {
    json!({
        "dimension": format!("{:?}", image.dimension()),
        "arrayed": image.is_arrayed(),
        "multisampled": image.is_multisampled(),
        "sampled_type": text(image.sampled_type()),
        "format": image.format().map(text),
    })
}

fn block_range(block: Block) -> Value {
    // `Block::size` counts from offset 0, but a Vulkan range counts from its own offset.
    json!({
        "name": block.name(),
        "offset": block.start(),
        "size": block.size().saturating_sub(block.start()),
        "struct": block.ty().id(),
    })
}

fn structure(ty: Type) -> Value {
    json!({
        "id": ty.id(),
        "name": ty.name(),
        "size": ty.size(),
        "members": array(ty.members(), member),
    })
}

fn member(member: Member) -> Value {
    json!({
        "name": member.name(),
        "offset": member.offset(),
        "size": member.size(),
        "type": text(member.ty()),
        "array_stride": member.array_stride(),
        "matrix_stride": member.matrix_stride(),
        "row_major": member.is_row_major(),
        "struct": facts::struct_in(member.ty()).map(|ty| ty.id()),
    })
}

fn variable(variable: InterfaceVariable) -> Value {
    json!({
        "location": variable.location(),
        "component": variable.component(),
        "index": variable.index(),
        "name": variable.name(),
        "semantic": variable.semantic(),
        "locations": variable.locations(),
        "type": text(variable.ty()),
        "arrayed": variable.is_arrayed(),
        "qualifiers": facts::qualifiers(variable.qualifiers()),
    })
}

fn built_in(variable: BuiltInVariable) -> Value {
    json!({
        "built_in": text(variable.built_in()),
        "semantic": variable.semantic(),
        "storage_class": text(variable.storage_class()),
        "type": text(variable.ty()),
        "read": variable.access().contains(Access::READ),
        "write": variable.access().contains(Access::WRITE),
    })
}
