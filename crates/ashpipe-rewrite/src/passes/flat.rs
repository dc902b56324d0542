//! Decorates the fragment inputs that cannot be interpolated.

use std::collections::{BTreeMap, HashSet};

use ashpipe_reflect::{
    BuiltInVariable, EntryPoint, InterfaceVariable, Module, Qualifiers, Stage, StorageClass, Type,
    TypeKind,
};
use rspirv::spirv::Decoration;

use crate::edit::{Editor, Footprint, Section};
use crate::{Change, Reason};

const UNINTERPOLATED: Qualifiers = Qualifiers::FLAT.union(Qualifiers::PER_VERTEX);

/// More locations than devices have. Past it, an array's length is not worth counting through.
const MANY_LOCATIONS: u32 = 256;

fn lacks_flat(ty: Type, qualifiers: Qualifiers) -> bool {
    let ty = ty.innermost();
    let needs_flat = match ty.scalar() {
        Some(scalar) => scalar.is_integer() || scalar.bits() == 64,
        None => matches!(ty.kind(), TypeKind::Pointer { .. }),
    };
    needs_flat && !qualifiers.intersects(UNINTERPOLATED)
}

fn built_ins(entry: EntryPoint<'_>) -> impl Iterator<Item = BuiltInVariable<'_>> {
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
        && (built_ins(entry).next().is_some() || entry.inputs().any(may_lack_flat))
}

/// The variables to decorate. A vertex shader may share one, and there `Flat` is illegal.
pub(super) fn footprint(entry: EntryPoint) -> Footprint {
    let inputs = entry.inputs().filter(|input| lacks_flat(input.ty(), input.qualifiers()));
    let built_ins = built_ins(entry).filter(|found| found.member().is_none());
    let variables = inputs.map(|input| input.id()).chain(built_ins.map(|found| found.id()));
    Footprint { variables: variables.collect(), ..Footprint::default() }
}

pub(super) fn apply(editor: &mut Editor, entry: EntryPoint) -> Result<(), Reason> {
    check_shared_locations(entry)?;
    let source = editor.source;
    let variables = footprint(entry).variables.into_iter();
    let mut targets: BTreeMap<_, _> = variables.map(|id| ((id, None), source.label(id))).collect();
    for found in built_ins(entry).filter(|found| found.member().is_some()) {
        let (_, block) = source.variable(found.id())?;
        targets.insert((block, found.member()), found.built_in().to_string());
    }

    let flat = source.members_with(&[Decoration::Flat, Decoration::PerVertexKHR]);
    let inputs = entry.inputs().filter(|input| !input.qualifiers().intersects(UNINTERPOLATED));
    let forbidden = structs_that_forbid_flat(entry.module());
    for ty in structs_in(inputs, &flat) {
        for (member, index) in ty.members().zip(0..) {
            if flat.contains(&(ty.id(), index)) || !lacks_flat(member.ty(), Qualifiers::empty()) {
                continue;
            }
            if forbidden.contains(&ty.id()) {
                return Err(Reason::SharedStruct { name: source.label(ty.id()) });
            }
            targets.insert((ty.id(), Some(index)), format!("member {member}"));
        }
    }

    for ((target, member), input) in targets {
        editor.append(Section::Annotations).decorate(target, member, Decoration::Flat, None);
        editor.report(Change::FlatAdded { input });
    }
    Ok(())
}

/// Inputs in one location must interpolate alike, and making a float `Flat` would change its value.
fn check_shared_locations(entry: EntryPoint) -> Result<(), Reason> {
    let (mut made_flat, mut interpolated) = (BTreeMap::new(), BTreeMap::new());
    for input in entry.inputs() {
        let slots = input.slots().take(MANY_LOCATIONS as usize);
        for slot in slots.filter(|slot| !slot.qualifiers().intersects(UNINTERPOLATED)) {
            let is_changed = lacks_flat(slot.ty(), slot.qualifiers());
            let group = if is_changed { &mut made_flat } else { &mut interpolated };
            let end = slot.location().saturating_add(slot.locations()).min(MANY_LOCATIONS);
            group.extend((slot.location()..end).map(|location| (location, input)));
        }
    }
    made_flat.into_iter().try_for_each(|(location, input)| match interpolated.get(&location) {
        Some(other) => Err(Reason::SharedLocation {
            input: input.to_string(),
            other: other.to_string(),
            location,
        }),
        None => Ok(()),
    })
}

fn structs_that_forbid_flat(module: &Module) -> HashSet<u32> {
    let of_stage = |stage| module.entry_points().filter(move |entry| entry.stage() == stage);
    let attributes = of_stage(Stage::Vertex).flat_map(|entry| entry.inputs());
    let colors = of_stage(Stage::Fragment).flat_map(|entry| entry.outputs());
    structs_in(attributes.chain(colors), &HashSet::new()).iter().map(Type::id).collect()
}

/// Each struct in `variables` once, without looking into the `skipped` members.
fn structs_in<'m>(
    variables: impl Iterator<Item = InterfaceVariable<'m>>,
    skipped: &HashSet<(u32, u32)>,
) -> Vec<Type<'m>> {
    let mut open: Vec<_> = variables.map(|variable| variable.ty()).collect();
    let (mut structs, mut seen) = (Vec::new(), HashSet::new());
    while let Some(ty) = open.pop().map(|ty| ty.innermost()) {
        if matches!(ty.kind(), TypeKind::Struct) && seen.insert(ty.id()) {
            let members =
                ty.members().zip(0..).filter(|(_, at)| !skipped.contains(&(ty.id(), *at)));
            open.extend(members.map(|(member, _)| member.ty()));
            structs.push(ty);
        }
    }
    structs
}
