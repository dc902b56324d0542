//! A Rust struct for each struct that has an explicit layout.

use std::borrow::Cow;
use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::CodegenError;
use super::names::{Scope, quoted};
use super::record::{Field, Record, RustType, natural_alignment};
use crate::{Member, Module, ScalarType, StorageClass, Type, TypeKind};

/// Parsing and compiling nested arrays recurses, and no shader has more than a few dimensions.
const MAX_DIMENSIONS: usize = 16;

/// What is settled about a struct before any is declared.
#[derive(Clone, Default)]
struct Plan<'m> {
    /// The fewest bytes that it has to itself anywhere, if it is used at all.
    room: Option<u64>,
    /// The least stride at which it repeats.
    stride: Option<u64>,
    /// Stands in for a missing name.
    variable: Option<Cow<'m, str>>,
}

impl Plan<'_> {
    fn confine(&mut self, room: u64) {
        self.room = Some(self.room.map_or(room, |known| known.min(room)));
    }

    fn repeat(&mut self, stride: u32) {
        self.confine(stride.into());
        self.stride = Some(self.stride.unwrap_or(u64::MAX).min(stride.into()));
    }

    /// A struct takes in the padding after it wherever there is room for that, which spares its
    /// arrays a wrapper and itself being packed.
    fn size(&self, ty: Type, align: u64) -> u64 {
        let is_open =
            |member: Member| matches!(member.ty().kind(), TypeKind::Array { length: None, .. });
        let aligned = ty.size().checked_next_multiple_of(align);
        let fits = |size: &u64| *size >= ty.size() && Some(*size) <= self.room;
        let padded = self.stride.into_iter().chain(aligned).find(fits);
        padded.filter(|_| !ty.members().any(is_open)).unwrap_or(ty.size())
    }
}

/// A struct's members by offset, each with the bytes that it has before the next one or the end.
fn spaced(ty: Type<'_>) -> Vec<(Member<'_>, u64)> {
    let mut members: Vec<_> = ty.members().collect();
    members.sort_by_key(|member| (member.offset(), member.size()));
    let ends = members.iter().skip(1).map(Member::offset).chain([ty.size()]);
    members.iter().zip(ends).map(|(member, end)| (*member, end - member.offset())).collect()
}

/// A plan for every type, of which only those of structs in blocks or behind addresses have room.
fn plan(module: &Module) -> Vec<Plan<'_>> {
    let mut plans = vec![Plan::default(); module.types().len()];
    for block in module.blocks() {
        let plan = &mut plans[block.ty().index as usize];
        plan.confine(block.size());
        let is_pushed = block.storage_class() == StorageClass::PUSH_CONSTANT;
        plan.variable = block.name().or(is_pushed.then_some("PushConstants")).map(Cow::from);
    }
    for resource in module.resources().filter(|resource| resource.name().is_none()) {
        let name = format!("Set{}Binding{}", resource.set(), resource.binding());
        plans[resource.ty().innermost().index as usize].variable = Some(name.into());
    }
    for ty in module.types() {
        if let TypeKind::Pointer {
            class: StorageClass::PHYSICAL_STORAGE_BUFFER,
            pointee: Some(to),
        } = ty.kind()
        {
            let plan = &mut plans[to.index as usize];
            plan.confine(u64::MAX);
            ty.stride().into_iter().for_each(|stride| plan.repeat(stride));
        }
    }
    // A type comes after its parts, so going backwards meets every user first.
    for ty in (0..plans.len() as u32).rev().map(|index| Type { module, index }) {
        if plans[ty.index as usize].room.is_none() {
            continue;
        }
        if let TypeKind::Array { element, stride, .. } = ty.kind() {
            let plan = &mut plans[element.index as usize];
            match stride {
                Some(stride) => plan.repeat(stride),
                None => plan.confine(element.size()),
            }
        }
        for (member, room) in spaced(ty) {
            plans[member.ty().index as usize].confine(room);
        }
    }
    plans
}

pub(super) fn generate(module: &Module, types: &mut Scope) -> Result<TokenStream, CodegenError> {
    let plans = plan(module);
    let is_wanted =
        |(ty, plan): &(Type, &Plan)| plan.room.is_some() && matches!(ty.kind(), TypeKind::Struct);
    let wanted: Vec<_> = module.types().zip(&plans).filter(is_wanted).collect();
    let name = |&(ty, plan): &(Type, &Plan)| {
        // DXC starts the name of every block so.
        let own = ty.name().map(|name| name.strip_prefix("type.").unwrap_or(name));
        (ty.index, types.ty(own.or(plan.variable.as_deref()), "Struct"))
    };
    let names = wanted.iter().map(name).collect();
    let (declared, padded, items) = Default::default();
    let mut generator = Generator { types, names, declared, padded, items };
    for (ty, plan) in wanted {
        generator.structure(ty, plan)?;
    }
    Ok(generator.items)
}

struct Generator<'a> {
    types: &'a mut Scope,
    /// By type. An address can point at a struct that is not declared yet.
    names: HashMap<u32, Ident>,
    declared: HashMap<u32, RustType>,
    /// Wrappers, by what they hold and their size.
    padded: HashMap<(String, u64), RustType>,
    items: TokenStream,
}

impl Generator<'_> {
    fn structure(&mut self, ty: Type, plan: &Plan) -> Result<(), CodegenError> {
        let name = self.names[&ty.index].clone();
        let (mut fields, mut scope) = (Vec::new(), Scope::default());
        for (member, room) in spaced(ty) {
            let offset = member.offset();
            let field = scope.value(member.name(), &format!("at{offset}"));
            let item = format!("`{name}.{field}`");
            let doc = self.remark(member);
            if let TypeKind::Array { element, length: None, stride } = member.ty().kind() {
                let element = self.rust_type(member, element, 1, &item)?;
                let element = self.padded(element, stride, &item)?.tokens;
                let alias = self.types.ty(Some(&format!("{name} {field} element")), "Element");
                let summary = format!(" An element of {item}, which starts at byte {offset}.");
                let doc = doc.iter();
                self.items.extend(
                    quote!(#[doc = #summary] #(#[doc = #doc])* pub type #alias = #element;),
                );
            } else if member.size() > room
                && let Some((rest, last)) = self.split(member, &item)?
            {
                let last_offset = offset.saturating_add(rest.size);
                let last_name = scope.value(Some(&format!("{field} last")), "last");
                let remark = format!(" The end of `{field}`, whose padding holds the next member.");
                fields.push(Field { name: field, doc, offset, ty: rest });
                fields.push(Field {
                    name: last_name,
                    doc: Some(remark),
                    offset: last_offset,
                    ty: last,
                });
            } else {
                let ty = self.rust_type(member, member.ty(), 0, &item)?;
                fields.push(Field { name: field, doc, offset, ty });
            }
        }
        let doc = format!(" {} in the shader.", ty.name().map_or("A struct".into(), quoted));
        let size = plan.size(ty, natural_alignment(&fields));
        let declared = Record { name, doc, fields, size }.declare(&mut self.items)?;
        self.declared.insert(ty.index, declared);
        Ok(())
    }

    /// What the Rust type of a member leaves unsaid.
    fn remark(&self, member: Member) -> Option<String> {
        let ty = member.ty().innermost();
        match ty.kind() {
            TypeKind::Matrix { .. } if member.is_row_major() => {
                Some(format!(" `{ty}`, row by row."))
            }
            TypeKind::Matrix { .. } => Some(format!(" `{ty}`, column by column.")),
            TypeKind::Pointer { pointee, .. } => {
                Some(match pointee.and_then(|pointee| self.names.get(&pointee.index)) {
                    Some(name) => format!(" The device address of a [`{name}`]."),
                    None => " A device address.".into(),
                })
            }
            _ if ty.scalar() == Some(ScalarType::F16) => Some(format!(" `{ty}`, as bits.")),
            _ => None,
        }
    }

    /// The type for `ty`, which is that of `member` or lies `depth` arrays inside it.
    fn rust_type(
        &mut self,
        member: Member,
        ty: Type,
        depth: usize,
        item: &str,
    ) -> Result<RustType, CodegenError> {
        match ty.kind() {
            TypeKind::Scalar(scalar) => Ok(RustType::scalar(scalar)),
            TypeKind::Vector { scalar, components } => {
                Ok(RustType::scalar(scalar).array(components.into()))
            }
            TypeKind::Pointer { .. } => Ok(RustType::scalar(ScalarType::U64)),
            TypeKind::Struct => Ok(self.declared[&ty.index].clone()),
            _ => {
                let Repetition { padded, count, .. } = self.repetition(member, ty, depth, item)?;
                Ok(padded.array(count))
            }
        }
    }

    fn repetition(
        &mut self,
        member: Member,
        ty: Type,
        depth: usize,
        item: &str,
    ) -> Result<Repetition, CodegenError> {
        match ty.kind() {
            TypeKind::Matrix { scalar, columns, rows } => {
                let (count, lanes) =
                    if member.is_row_major() { (rows, columns) } else { (columns, rows) };
                let stride = member.matrix_stride().unwrap_or(lanes * scalar.size());
                if !stride.is_multiple_of(scalar.size()) || stride / scalar.size() < lanes {
                    return Err(unfit(item, "its matrix stride does not suit its components"));
                }
                let vector = |lanes: u32| RustType::scalar(scalar).array(lanes.into());
                Ok(Repetition {
                    bare: vector(lanes),
                    padded: vector(stride / scalar.size()),
                    count: count.into(),
                })
            }
            TypeKind::Array { .. } if depth == MAX_DIMENSIONS => {
                Err(unfit(item, "it has too many dimensions"))
            }
            TypeKind::Array { element, length: Some(count @ 1..), stride } => {
                let bare = self.rust_type(member, element, depth + 1, item)?;
                Ok(Repetition {
                    padded: self.padded(bare.clone(), stride, item)?,
                    bare,
                    count: count.into(),
                })
            }
            _ => Err(unfit(item, "its size is not known")),
        }
    }

    /// An array or matrix as all but its last element, and that one without padding.
    fn split(
        &mut self,
        member: Member,
        item: &str,
    ) -> Result<Option<(RustType, RustType)>, CodegenError> {
        if !matches!(member.ty().kind(), TypeKind::Array { .. } | TypeKind::Matrix { .. }) {
            return Ok(None);
        }
        let Repetition { bare, padded, count } = self.repetition(member, member.ty(), 0, item)?;
        Ok(Some((padded.array(count - 1), bare)))
    }

    /// `ty` if it is `stride` bytes long, or else a wrapper that is.
    fn padded(
        &mut self,
        ty: RustType,
        stride: Option<u32>,
        item: &str,
    ) -> Result<RustType, CodegenError> {
        let size = stride.map_or(ty.size, u64::from);
        if size < ty.size {
            return Err(unfit(item, "its elements overlap"));
        }
        let key = (ty.tokens.to_string(), size);
        if let Some(fitting) = (size == ty.size).then_some(&ty).or(self.padded.get(&key)) {
            return Ok(fitting.clone());
        }
        let (name, inner) =
            (self.types.ty(Some(&format!("Padded{}", ty.word)), "Padded"), ty.tokens.clone());
        let doc = format!(" An element of an array whose stride is {size}.");
        let fields = vec![Field { name: format_ident!("value"), doc: None, offset: 0, ty }];
        let wrapper = Record { name: name.clone(), doc, fields, size }.declare(&mut self.items)?;
        self.items.extend(quote! {
            impl ::core::convert::From<#inner> for #name {
                fn from(value: #inner) -> Self { Self { value, ..::bytemuck::Zeroable::zeroed() } }
            }
        });
        Ok(self.padded.entry(key).or_insert(wrapper).clone())
    }
}

/// An array or a matrix, as a number of elements.
struct Repetition {
    bare: RustType,
    /// An element that is one stride long.
    padded: RustType,
    count: u64,
}

fn unfit(item: &str, problem: &'static str) -> CodegenError {
    CodegenError::Layout { item: item.to_owned(), problem }
}
