//! A struct for each vertex shader's inputs: one attribute for each location, ascending, each
//! aligned to its components.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;

use super::CodegenError;
use super::names::{Scope, quoted};
use super::record::{Field, Record, RustType};
use crate::{EntryPoint, InterfaceSlot, InterfaceVariable, Module, Stage, Type, TypeKind};

/// Several times what any device offers.
const MAX_LOCATIONS: u64 = 256;

pub(super) fn generate(module: &Module, types: &mut Scope) -> Result<TokenStream, CodegenError> {
    let has_inputs =
        |entry: &EntryPoint| entry.stage() == Stage::Vertex && entry.inputs().len() > 0;
    let entries: Vec<_> = module.entry_points().filter(has_inputs).collect();
    let mut items = TokenStream::new();
    for &entry in &entries {
        let locations: u64 = entry.inputs().map(|input| u64::from(input.locations())).sum();
        if locations > MAX_LOCATIONS {
            let item = format!("the inputs of the {entry}");
            return Err(CodegenError::Layout { item, problem: "no device has so many locations" });
        }
        let prefix = if entries.len() > 1 { entry.name() } else { "" };
        let (offsets, size) = attributes(entry);
        let mut names = Scope::default();
        let mut fields: Vec<_> =
            entry.inputs().flat_map(|input| fields(input, &offsets, &mut names)).collect();
        fields.sort_by_key(|field| field.offset);
        let name = types.ty(Some(&format!("{prefix} vertex")), "Vertex");
        let doc = format!(" The inputs of the vertex shader {}.", quoted(entry.name()));
        Record { name, doc, fields, size }.declare(&mut items)?;
    }
    Ok(items)
}

/// The bytes of its attribute that a slot starts at and ends at.
fn within_attribute(slot: &InterfaceSlot) -> (u64, u64) {
    let size = u64::from(slot.scalar().size());
    // Components are counted in 32 bits, of which a narrower number still takes a whole one.
    let first = u64::from(slot.component()) / size.div_ceil(4);
    (first * size, (first + u64::from(slot.components())) * size)
}

/// The offset of each location's attribute, and the stride.
fn attributes(entry: EntryPoint) -> (BTreeMap<u32, u64>, u64) {
    let mut layouts = BTreeMap::new();
    for slot in entry.inputs().flat_map(|input| input.slots()) {
        let (size, _) = layouts.entry(slot.location()).or_insert((0, slot.scalar().size().into()));
        *size = within_attribute(&slot).1.max(*size);
    }
    let (mut offsets, mut end, mut widest) = (BTreeMap::new(), 0u64, 1);
    for (location, (size, align)) in layouts {
        let offset = end.next_multiple_of(align);
        offsets.insert(location, offset);
        (end, widest) = (offset + size, align.max(widest));
    }
    (offsets, end.next_multiple_of(widest))
}

/// One field, or one for each slot where other inputs lie between them.
fn fields(input: InterfaceVariable, offsets: &BTreeMap<u32, u64>, names: &mut Scope) -> Vec<Field> {
    let place = |slot: InterfaceSlot| {
        let ty = RustType::scalar(slot.scalar());
        let ty = if slot.components() > 1 { ty.array(slot.components().into()) } else { ty };
        (slot.location(), offsets[&slot.location()] + within_attribute(&slot).0, ty)
    };
    let mut parts: Vec<_> = input.slots().map(place).collect();
    if parts.is_sorted_by(|(_, offset, ty), (_, next, _)| offset + ty.size == *next)
        && let (Some(first), Some(whole)) = (parts.first(), dense(input.ty()))
    {
        parts = vec![(first.0, first.1, whole)];
    }
    let field = |(location, offset, ty)| {
        let name = names.value(input.name(), &format!("location{location}"));
        Field { name, doc: Some(format!(" Location {location}.")), offset, ty }
    };
    parts.into_iter().map(field).collect()
}

/// A number, a vector, a matrix or a plain array of these, with no gaps.
fn dense(ty: Type) -> Option<RustType> {
    let (element, length) = match ty.kind() {
        TypeKind::Array { element, length, .. } => (element, length),
        _ => (ty, None),
    };
    let element = match element.kind() {
        TypeKind::Scalar(scalar) => RustType::scalar(scalar),
        TypeKind::Vector { scalar, components } => {
            RustType::scalar(scalar).array(components.into())
        }
        TypeKind::Matrix { scalar, columns, rows } => {
            RustType::scalar(scalar).array(rows.into()).array(columns.into())
        }
        _ => return None,
    };
    Some(length.into_iter().fold(element, |element, length| element.array(length.into())))
}
