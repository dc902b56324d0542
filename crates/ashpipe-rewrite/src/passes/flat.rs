//! Decorates the fragment inputs that cannot be interpolated.

use std::collections::{BTreeMap, HashSet};

use ashpipe_reflect::{
    BuiltInVariable, EntryPoint, InterfaceVariable, Module, Qualifiers, Stage, StorageClass, Type,
    TypeKind,
};
use rspirv::spirv::Decoration;

use crate::edit::{Editor, Footprint, Section, Source};
use crate::{Change, Reason};

const UNINTERPOLATED: Qualifiers = Qualifiers::FLAT.union(Qualifiers::PER_VERTEX);

/// More locations than devices have. Past it, an array's length is not worth counting through.
const MANY_LOCATIONS: u32 = 256;

/// What gets a decoration: a variable, or a member of a struct.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Target {
    id: u32,
    member: Option<u32>,
}

/// Each target with its name for the report. The order keeps the output the same on every run.
type Targets = BTreeMap<Target, String>;

/// Vulkan requires `Flat` on a fragment input that holds integers or 64-bit floats.
fn lacks_flat(ty: Type, qualifiers: Qualifiers) -> bool {
    let ty = ty.innermost();
    let needs_flat = match ty.scalar() {
        Some(scalar) => scalar.is_integer() || scalar.bits() == 64,
        // A buffer address counts as a 64-bit integer.
        None => matches!(ty.kind(), TypeKind::Pointer { .. }),
    };
    needs_flat && !qualifiers.intersects(UNINTERPOLATED)
}

fn built_ins_lacking_flat(entry: EntryPoint<'_>) -> impl Iterator<Item = BuiltInVariable<'_>> {
    entry.built_ins().filter(|found| {
        found.storage_class() == StorageClass::INPUT && lacks_flat(found.ty(), found.qualifiers())
    })
}

pub(super) fn is_needed(entry: EntryPoint) -> bool {
    let may_lack_flat = |input: InterfaceVariable| {
        input.locations() > MANY_LOCATIONS
            || input.slots().any(|slot| lacks_flat(slot.ty(), slot.qualifiers()))
    };
    entry.stage() == Stage::Fragment
        && (built_ins_lacking_flat(entry).next().is_some() || entry.inputs().any(may_lack_flat))
}

/// The variables to decorate. A vertex shader may share one, and there `Flat` is illegal.
pub(super) fn footprint(entry: EntryPoint) -> Footprint {
    let inputs = entry.inputs().filter(|input| lacks_flat(input.ty(), input.qualifiers()));
    let built_ins = built_ins_lacking_flat(entry).filter(|found| found.member().is_none());
    let variables = inputs.map(|input| input.id()).chain(built_ins.map(|found| found.id()));
    Footprint { variables: variables.collect(), ..Footprint::default() }
}

pub(super) fn apply(editor: &mut Editor, entry: EntryPoint) -> Result<(), Reason> {
    check_shared_locations(entry)?;
    let source = editor.source;
    let mut targets = Targets::new();
    for id in footprint(entry).variables {
        targets.insert(Target { id, member: None }, source.label(id));
    }
    for found in built_ins_lacking_flat(entry) {
        // A member is decorated through the type of its block, not through the variable.
        if let Some(member) = found.member() {
            let (_, block) = source.variable(found.id())?;
            targets
                .insert(Target { id: block, member: Some(member) }, found.built_in().to_string());
        }
    }
    add_struct_members(source, entry, &mut targets)?;

    for (Target { id, member }, input) in targets {
        editor.append(Section::Annotations).decorate(id, member, Decoration::Flat, None);
        editor.report(Change::FlatAdded { input });
    }
    Ok(())
}

/// Adds the members of input structs that need `Flat`. On the variable, it would also stop the
/// struct's floats from being interpolated.
fn add_struct_members(
    source: &Source,
    entry: EntryPoint,
    targets: &mut Targets,
) -> Result<(), Reason> {
    let flat = source.members_with(&[Decoration::Flat, Decoration::PerVertexKHR]);
    let inputs = entry.inputs().filter(|input| !input.qualifiers().intersects(UNINTERPOLATED));
    let forbidden = structs_that_forbid_flat(entry.module());
    for ty in structs_in(inputs, &flat) {
        for (index, member) in ty.members().enumerate() {
            let index = index as u32;
            if flat.contains(&(ty.id(), index)) || !lacks_flat(member.ty(), Qualifiers::empty()) {
                continue;
            }
            if forbidden.contains(&ty.id()) {
                return Err(Reason::SharedStruct { name: source.label(ty.id()) });
            }
            targets.insert(Target { id: ty.id(), member: Some(index) }, format!("member {member}"));
        }
    }
    Ok(())
}

/// Inputs in one location must interpolate alike, and making a float `Flat` would change its value.
fn check_shared_locations(entry: EntryPoint) -> Result<(), Reason> {
    let mut made_flat = BTreeMap::new();
    let mut interpolated = BTreeMap::new();
    for input in entry.inputs() {
        let slots = input.slots().take(MANY_LOCATIONS as usize);
        for slot in slots.filter(|slot| !slot.qualifiers().intersects(UNINTERPOLATED)) {
            let is_changed = lacks_flat(slot.ty(), slot.qualifiers());
            let group = if is_changed { &mut made_flat } else { &mut interpolated };
            let end = slot.location().saturating_add(slot.locations()).min(MANY_LOCATIONS);
            for location in slot.location()..end {
                group.insert(location, input);
            }
        }
    }
    for (location, input) in made_flat {
        if let Some(other) = interpolated.get(&location) {
            return Err(Reason::SharedLocation {
                input: input.to_string(),
                other: other.to_string(),
                location,
            });
        }
    }
    Ok(())
}

/// The structs in any vertex input or fragment output, where Vulkan does not allow `Flat`.
fn structs_that_forbid_flat(module: &Module) -> HashSet<u32> {
    let mut variables = Vec::new();
    for entry in module.entry_points() {
        match entry.stage() {
            Stage::Vertex => variables.extend(entry.inputs()),
            Stage::Fragment => variables.extend(entry.outputs()),
            _ => {}
        }
    }
    structs_in(variables.into_iter(), &HashSet::new()).iter().map(Type::id).collect()
}

/// Each struct in `variables` once, without looking into the `skipped` members.
fn structs_in<'m>(
    variables: impl Iterator<Item = InterfaceVariable<'m>>,
    skipped: &HashSet<(u32, u32)>,
) -> Vec<Type<'m>> {
    let mut open: Vec<_> = variables.map(|variable| variable.ty()).collect();
    let mut structs = Vec::new();
    let mut seen = HashSet::new();
    while let Some(ty) = open.pop() {
        let ty = ty.innermost();
        if !matches!(ty.kind(), TypeKind::Struct) || !seen.insert(ty.id()) {
            continue;
        }
        for (index, member) in ty.members().enumerate() {
            if !skipped.contains(&(ty.id(), index as u32)) {
                open.push(member.ty());
            }
        }
        structs.push(ty);
    }
    structs
}
