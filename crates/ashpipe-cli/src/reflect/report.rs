//! A module as tables for a person.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display, Formatter};

use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{
    Access, Block, EntryPoint, InterfaceVariable, Member, Module, Resource, StorageClass, Type,
    TypeKind,
};

use super::facts;
use crate::output::{Table, count, list, optional};

/// The accesses that the table of bindings shows. Nearly every sampler has the others, so they are
/// left to the JSON.
const SHOWN_ACCESS: Access =
    Access::READ.union(Access::WRITE).union(Access::ATOMIC).union(Access::COMPARE);

pub(super) struct Report<'a> {
    pub(super) file: &'a str,
    pub(super) module: &'a Module,
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // Each part starts with its own line breaks, so that one with nothing to say leaves no gap.
        let module = self.module;
        let (major, minor) = module.version();
        write!(f, "{}: SPIR-V {major}.{minor}", Printable(self.file))?;
        write_fact(f, "capabilities", &list(module.capabilities()))?;
        write_fact(f, "extensions", &list(module.extensions()))?;
        write_fact(f, "stepped over", &list(module.unrecognized()))?;
        write_fact(f, "data graphs", &list(module.graphs()))?;
        write_fact(f, "cooperative matrices", &list(module.cooperative_matrices()))?;
        if let Err(error) = module.check_constants() {
            write_fact(f, "needs other values", &error.to_string())?;
        }
        constant_table(module).fmt(f)?;
        for entry in module.entry_points() {
            write_entry_point(f, entry)?;
        }
        unused_resource_table(module).fmt(f)?;
        let mut users = nameless_blocks(module);
        for ty in facts::structs(module) {
            write_struct(f, ty, users.remove(&ty.id()).unwrap_or_default())?;
        }
        writeln!(f)
    }
}

/// Writes one line, unless there is nothing to say.
fn write_fact(f: &mut Formatter<'_>, name: &str, value: &str) -> fmt::Result {
    if value.is_empty() { Ok(()) } else { write!(f, "\n  {name}: {}", Printable(value)) }
}

fn write_entry_point(f: &mut Formatter<'_>, entry: EntryPoint) -> fmt::Result {
    write!(f, "\n\n{entry}")?;
    if let Some([x, y, z]) = entry.workgroup_size() {
        write_fact(f, "workgroup size", &format!("{x} x {y} x {z}"))?;
    }
    write_size(f, "shared memory", entry.shared_memory_size())?;
    write_size(f, "task payload", entry.task_payload_size())?;
    let modes = facts::modes(&entry.modes());
    let modes = list(modes.iter().map(|(name, value)| format!("{name} = {value}")));
    // The values display as JSON, whose quotes a person does not need.
    write_fact(f, "modes", &modes.replace('"', ""))?;
    write_block(f, "push constants", entry.push_constants())?;
    write_block(f, "shader record", entry.shader_record())?;

    binding_table(entry).fmt(f)?;
    heap_table(entry).fmt(f)?;
    hlsl_table(entry).fmt(f)?;
    interface_table("input", entry.inputs()).fmt(f)?;
    interface_table("output", entry.outputs()).fmt(f)?;
    built_in_table(entry).fmt(f)
}

fn write_size(f: &mut Formatter<'_>, name: &str, size: u64) -> fmt::Result {
    if size == 0 {
        return Ok(());
    }
    write_fact(f, name, &format!("{size} bytes"))
}

fn write_block(f: &mut Formatter<'_>, name: &str, block: Option<Block>) -> fmt::Result {
    let Some(block) = block else { return Ok(()) };
    let mut what = type_name(block.ty());
    if block.name().is_none() {
        what = format!("{block} of {what}");
    }
    write_fact(f, name, &format!("{what}, bytes {}..{}", block.start(), block.size()))
}

/// Errors call what has no name by its id too.
fn name_or_id(name: Option<&str>, id: u32) -> String {
    match name {
        Some(name) => name.to_owned(),
        None => format!("%{id}"),
    }
}

/// A type, in which a nameless struct goes by its id, as in a disassembly.
fn type_name(ty: Type) -> String {
    match facts::struct_in(ty) {
        Some(inner) if inner.name().is_none() => {
            let name = ty.to_string();
            let id = inner.id();
            match ty.innermost().kind() {
                TypeKind::Struct => name.replace("struct", &format!("struct %{id}")),
                _ => name.replace("ptr", &format!("ptr<struct %{id}>")),
            }
        }
        _ => ty.to_string(),
    }
}

/// For each nameless struct that is a block, by its id, what is declared with it.
fn nameless_blocks(module: &Module) -> HashMap<u32, Vec<String>> {
    let mut users = HashMap::<_, Vec<_>>::new();
    for block in module.blocks() {
        if block.ty().name().is_some() {
            continue;
        }
        let user = match block.resource() {
            Some(resource) => format!("set {}, binding {}", resource.set(), resource.binding()),
            None if block.storage_class() == StorageClass::PUSH_CONSTANT => "push constants".into(),
            None => "shader record".into(),
        };
        users.entry(block.ty().id()).or_default().push(user);
    }
    users
}

fn write_struct(f: &mut Formatter<'_>, ty: Type, users: Vec<String>) -> fmt::Result {
    match ty.name() {
        Some(name) => write!(f, "\n\nstruct {}", Printable(name))?,
        None => write!(f, "\n\n{}", type_name(ty))?,
    }
    if !users.is_empty() {
        write!(f, " ({})", users.join("; "))?;
    }
    write!(f, ", {} bytes", ty.size())?;
    let rows = ty.members().enumerate().map(|(position, member)| member_row(position, member));
    Table::new(["member", "type", "offset", "size", "layout"], rows).fmt(f)
}

fn constant_table(module: &Module) -> Table {
    let mut rows = Vec::new();
    for constant in module.spec_constants() {
        rows.push([
            optional(constant.name()),
            constant.id().to_string(),
            constant.ty().to_string(),
            constant.default().to_string(),
            constant.value().to_string(),
        ]);
    }
    Table::new(["constant", "id", "type", "default", "value"], rows)
}

fn binding_table(entry: EntryPoint) -> Table {
    let mut rows = Vec::new();
    for binding in entry.bindings() {
        let [name, set, number, kind, count, ty] = resource_row(binding.resource());
        let access = list(facts::access(binding.access() & SHOWN_ACCESS));
        rows.push([name, set, number, kind, count, ty, access]);
    }
    Table::new(["resource", "set", "binding", "kind", "count", "type", "access"], rows)
}

fn heap_table(entry: EntryPoint) -> Table {
    let mut rows = Vec::new();
    for used in entry.heap_uses() {
        let access = list(facts::access(used.access & SHOWN_ACCESS));
        rows.push([used.kind.to_string(), optional(used.ty.map(type_name)), access]);
    }
    Table::new(["from a heap", "type", "access"], rows)
}

/// What DXC and Slang record with `-fspv-reflect`.
fn hlsl_table(entry: EntryPoint) -> Table {
    let mut rows = Vec::new();
    for binding in entry.bindings() {
        if binding.user_type().is_some() || binding.counter().is_some() {
            let name = optional(binding.name());
            rows.push([name, optional(binding.user_type()), optional(binding.counter())]);
        }
    }
    Table::new(["resource", "HLSL type", "counter"], rows)
}

fn interface_table<'m>(
    title: &str,
    variables: impl Iterator<Item = InterfaceVariable<'m>>,
) -> Table {
    let mut rows = Vec::new();
    for variable in variables {
        let mut qualifiers = facts::qualifiers(variable.qualifiers());
        if let Some(index) = variable.index() {
            qualifiers.push(format!("index {index}"));
        }
        if let Some(semantic) = variable.semantic() {
            qualifiers.push(format!("semantic {semantic}"));
        }
        rows.push([
            name_or_id(variable.name(), variable.id()),
            variable.location().to_string(),
            variable.component().to_string(),
            variable.ty().to_string(),
            list(qualifiers),
        ]);
    }
    Table::new([title, "location", "component", "type", "qualifiers"], rows)
}

fn built_in_table(entry: EntryPoint) -> Table {
    let mut rows = Vec::new();
    for variable in entry.built_ins() {
        // glslang declares all of `gl_PerVertex`, even the members that a shader never touches.
        if variable.access().is_empty() {
            continue;
        }
        let access = list(facts::access(variable.access()));
        rows.push([variable.built_in().to_string(), variable.ty().to_string(), access]);
    }
    Table::new(["built-in", "type", "access"], rows)
}

/// The resources that none of the module's entry points uses.
fn unused_resource_table(module: &Module) -> Table {
    let mut used = HashSet::new();
    for entry in module.entry_points() {
        used.extend(entry.bindings().map(|binding| binding.id()));
    }
    let unused = module.resources().filter(|resource| !used.contains(&resource.id()));
    let rows = unused.map(resource_row);
    Table::new(["unused resource", "set", "binding", "kind", "count", "type"], rows)
}

fn resource_row(resource: Resource) -> [String; 6] {
    [
        name_or_id(resource.name(), resource.id()),
        resource.set().to_string(),
        resource.binding().to_string(),
        resource.kind().to_string(),
        count(resource.count()),
        type_name(resource.ty().innermost()),
    ]
}

/// A nameless member goes by its position, as it does in a path.
fn member_row(position: usize, member: Member) -> [String; 5] {
    let mut layout = Vec::new();
    if let Some(stride) = member.array_stride() {
        layout.push(format!("array stride {stride}"));
    }
    if let Some(stride) = member.matrix_stride() {
        layout.push(format!("matrix stride {stride}"));
    }
    if member.is_row_major() {
        layout.push("row-major".to_owned());
    }
    [
        member.name().map_or(position.to_string(), str::to_owned),
        type_name(member.ty()),
        member.offset().to_string(),
        member.size().to_string(),
        list(layout),
    ]
}
