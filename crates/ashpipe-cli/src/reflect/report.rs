//! A module as tables for a person.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};

use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{Access, EntryPoint, InterfaceVariable, Member, Module, Resource};

use super::facts;
use crate::output::{Table, list, optional};

pub(super) struct Report<'a> {
    pub(super) file: &'a str,
    pub(super) module: &'a Module,
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let module = self.module;
        let (major, minor) = module.version();
        write!(f, "{}: SPIR-V {major}.{minor}", Printable(self.file))?;
        fact(f, "capabilities", list(module.capabilities()))?;
        fact(f, "extensions", list(module.extensions()))?;
        fact(f, "stepped over", list(module.unrecognized()))?;
        fact(f, "needs other values", list(module.check_constants().err()))?;
        let constants = module.spec_constants().map(|constant| {
            let (default, value) = (constant.default().to_string(), constant.value().to_string());
            let (name, ty) = (optional(constant.name()), constant.ty().to_string());
            [name, constant.id().to_string(), ty, default, value]
        });
        Table::new(["constant", "id", "type", "default", "value"], constants).fmt(f)?;
        module.entry_points().try_for_each(|entry| entry_point(f, entry))?;
        unused_resources(f, module)?;
        for ty in facts::structs(module) {
            let name = Printable(ty.name().unwrap_or("(nameless)"));
            write!(f, "\n\nstruct {name}, {} bytes", ty.size())?;
            Table::new(["member", "type", "offset", "size", "layout"], ty.members().map(member))
                .fmt(f)?;
        }
        writeln!(f)
    }
}

/// One line, unless there is nothing to say.
fn fact(f: &mut Formatter<'_>, name: &str, value: String) -> fmt::Result {
    if value.is_empty() { Ok(()) } else { write!(f, "\n  {name}: {}", Printable(&value)) }
}

fn entry_point(f: &mut Formatter<'_>, entry: EntryPoint) -> fmt::Result {
    write!(f, "\n\n{entry}")?;
    let bytes = |size: u64| list((size > 0).then(|| format!("{size} bytes")));
    let workgroup = entry.workgroup_size().map(|[x, y, z]| format!("{x} x {y} x {z}"));
    fact(f, "workgroup size", list(workgroup))?;
    fact(f, "shared memory", bytes(entry.shared_memory_size()))?;
    fact(f, "task payload", bytes(entry.task_payload_size()))?;
    let modes = facts::modes(&entry.modes()).map(|(name, value)| format!("{name} = {value}"));
    fact(f, "modes", list(modes).replace('"', ""))?;
    for (name, block) in
        [("push constants", entry.push_constants()), ("shader record", entry.shader_record())]
    {
        let range = block.map(|it| format!("{}, bytes {}..{}", it.ty(), it.start(), it.size()));
        fact(f, name, list(range))?;
    }

    let bindings = entry.bindings().map(|binding| {
        let [name, set, number, kind, count, ty] = resource(binding.resource());
        [name, set, number, kind, count, ty, list(facts::access(binding.access() & SHOWN))]
    });
    Table::new(["resource", "set", "binding", "kind", "count", "type", "access"], bindings)
        .fmt(f)?;
    interface("input", entry.inputs()).fmt(f)?;
    interface("output", entry.outputs()).fmt(f)?;
    let built_ins = entry.built_ins().filter(|it| !it.access().is_empty()).map(|it| {
        [it.built_in().to_string(), it.ty().to_string(), list(facts::access(it.access()))]
    });
    Table::new(["built-in", "type", "access"], built_ins).fmt(f)
}

/// Nearly every sampler has the other restrictions, so they are left to the JSON.
const SHOWN: Access =
    Access::READ.union(Access::WRITE).union(Access::ATOMIC).union(Access::COMPARE);

fn unused_resources(f: &mut Formatter<'_>, module: &Module) -> fmt::Result {
    let used: HashSet<_> =
        module.entry_points().flat_map(|entry| entry.bindings()).map(|it| it.id()).collect();
    let unused = module.resources().filter(|it| !used.contains(&it.id())).map(resource);
    Table::new(["unused resource", "set", "binding", "kind", "count", "type"], unused).fmt(f)
}

fn resource(resource: Resource) -> [String; 6] {
    [
        optional(resource.name()),
        resource.set().to_string(),
        resource.binding().to_string(),
        resource.kind().to_string(),
        resource.count().fixed().map_or("runtime".to_owned(), |count| count.to_string()),
        resource.ty().innermost().to_string(),
    ]
}

fn interface<'m>(title: &str, variables: impl Iterator<Item = InterfaceVariable<'m>>) -> Table {
    let rows = variables.map(|variable| {
        let index = variable.index().map(|index| format!("index {index}"));
        [
            optional(variable.name()),
            variable.location().to_string(),
            variable.component().to_string(),
            variable.ty().to_string(),
            list(facts::qualifiers(variable.qualifiers()).into_iter().chain(index)),
        ]
    });
    Table::new([title, "location", "component", "type", "qualifiers"], rows)
}

fn member(member: Member) -> [String; 5] {
    let layout = [
        member.array_stride().map(|stride| format!("array stride {stride}")),
        member.matrix_stride().map(|stride| format!("matrix stride {stride}")),
        member.is_row_major().then(|| "row-major".to_owned()),
    ];
    [
        optional(member.name()),
        member.ty().to_string(),
        member.offset().to_string(),
        member.size().to_string(),
        list(layout.into_iter().flatten()),
    ]
}
