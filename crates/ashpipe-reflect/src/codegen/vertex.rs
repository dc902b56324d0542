//! A struct for each vertex shader's inputs: one attribute for each location, ascending, each
//! aligned to its components.

use std::collections::BTreeMap;
use std::ops::Range;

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
        for input in entry.inputs() {
            module.check_length(input.ty().index)?;
        }
        let locations: u64 = entry.inputs().map(|input| u64::from(input.locations())).sum();
        if locations > MAX_LOCATIONS {
            let item = format!("the inputs of the {entry}");
            return Err(CodegenError::Layout { item, problem: "no device has so many locations" });
        }
        // The entry point's name is needed only to tell several structs apart.
        let prefix = if entries.len() > 1 { entry.name() } else { "" };
        let (offsets, size) = attributes(entry);
        let mut names = Scope::default();
        let mut fields = Vec::new();
        for input in entry.inputs() {
            for Piece { location, offset, ty } in pieces(input, &offsets) {
                let name = names.value(input.name(), &format!("location{location}"));
                let doc = Some(format!(" Location {location}."));
                fields.push(Field { name, doc, offset, ty });
            }
        }
        fields.sort_by_key(|field| field.offset);
        let name = types.ty(Some(&format!("{prefix} vertex")), "Vertex");
        let doc = format!(" The inputs of the vertex shader {}.", quoted(entry.name()));
        Record { name, doc, fields, size }.declare(&mut items)?;
    }
    Ok(items)
}

/// The bytes that a slot takes within its attribute.
fn within_attribute(slot: &InterfaceSlot) -> Range<u64> {
    let size = u64::from(slot.scalar().size());
    // Components are counted in 32 bits, of which a narrower number still takes a whole one.
    let first = u64::from(slot.component()) / size.div_ceil(4);
    let end = first + u64::from(slot.components());
    first * size..end * size
}

struct Attribute {
    size: u64,
    align: u64,
}

/// The offset of each location's attribute, and the stride.
fn attributes(entry: EntryPoint) -> (BTreeMap<u32, u64>, u64) {
    // Inputs that share a location share its attribute, which must be long enough for all.
    let mut attributes = BTreeMap::new();
    for input in entry.inputs() {
        for slot in input.slots() {
            let align = slot.scalar().size().into();
            let attribute =
                attributes.entry(slot.location()).or_insert(Attribute { size: 0, align });
            attribute.size = attribute.size.max(within_attribute(&slot).end);
        }
    }
    let mut offsets = BTreeMap::new();
    let mut end = 0u64;
    let mut widest = 1;
    for (location, attribute) in attributes {
        let offset = end.next_multiple_of(attribute.align);
        offsets.insert(location, offset);
        end = offset + attribute.size;
        widest = widest.max(attribute.align);
    }
    (offsets, end.next_multiple_of(widest))
}

/// As much of an input as one field holds.
struct Piece {
    location: u32,
    offset: u64,
    ty: RustType,
}

/// The whole input, or each of its slots where other inputs lie between them.
fn pieces(input: InterfaceVariable, offsets: &BTreeMap<u32, u64>) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for slot in input.slots() {
        let mut ty = RustType::scalar(slot.scalar());
        if slot.components() > 1 {
            ty = ty.array(slot.components().into());
        }
        let offset = offsets[&slot.location()] + within_attribute(&slot).start;
        pieces.push(Piece { location: slot.location(), offset, ty });
    }
    let is_contiguous =
        pieces.windows(2).all(|pair| pair[0].offset + pair[0].ty.size == pair[1].offset);
    if is_contiguous
        && let Some(first) = pieces.first()
        && let Some(whole) = dense(input.ty())
    {
        return vec![Piece { location: first.location, offset: first.offset, ty: whole }];
    }
    pieces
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
    match length {
        Some(length) => Some(element.array(length.into())),
        None => Some(element),
    }
}
