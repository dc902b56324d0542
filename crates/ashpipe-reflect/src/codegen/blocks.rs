//! A Rust struct for each struct that has an explicit layout.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::CodegenError;
use super::names::{Scope, quoted};
use super::plan::{Plan, members_with_room, plan};
use super::record::{Field, Record, RustType, natural_alignment};
use crate::{Member, Module, ScalarType, Type, TypeKind};

/// Parsing and compiling nested arrays recurses, and no shader has more than a few dimensions.
const MAX_DIMENSIONS: usize = 16;

pub(super) fn generate(module: &Module, types: &mut Scope) -> Result<TokenStream, CodegenError> {
    let plans = plan(module);
    let mut wanted = Vec::new();
    let mut names = HashMap::new();
    for (ty, plan) in module.types().zip(&plans) {
        if plan.is_used() {
            module.check_length(ty.index)?;
        }
        if !plan.is_used() || !matches!(ty.kind(), TypeKind::Struct) {
            continue;
        }
        let name = match ty.name() {
            // DXC starts the name of every block so.
            Some(name) => Some(name.strip_prefix("type.").unwrap_or(name)),
            None => plan.variable.as_deref(),
        };
        names.insert(ty.index, types.ty(name, "Struct"));
        wanted.push((ty, plan));
    }

    let mut generator = Generator {
        types,
        names,
        declared: HashMap::new(),
        padded: HashMap::new(),
        items: TokenStream::new(),
    };
    // In the module's order, a struct is declared before any that contains it.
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
        let mut fields = Vec::new();
        let mut scope = Scope::default();
        for (member, room) in members_with_room(ty) {
            let offset = member.offset();
            let field = scope.value(member.name(), &format!("at{offset}"));
            let item = format!("`{name}.{field}`");
            let doc = self.remark(member);
            if let TypeKind::Array { element, length: None, stride } = member.ty().kind() {
                // A runtime array can be no field, so it gets only an alias for its element.
                let element = self.rust_type(member, element, 1, &item)?;
                let element = self.padded(element, stride, &item)?.tokens;
                let alias = self.types.ty(Some(&format!("{name} {field} element")), "Element");
                let summary = format!(" An element of {item}, which starts at byte {offset}.");
                let doc = doc.iter();
                self.items.extend(
                    quote!(#[doc = #summary] #(#[doc = #doc])* pub type #alias = #element;),
                );
            } else if member.size() > room
                && let Some((rest, last)) = self.split_last(member, &item)?
            {
                // HLSL packs the next member into the padding of the last element.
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
        let doc = match ty.name() {
            Some(name) => format!(" {} in the shader.", quoted(name)),
            None => " A struct in the shader.".to_owned(),
        };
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
                if let Some(pointee) = pointee
                    && let Some(name) = self.names.get(&pointee.index)
                {
                    return Some(format!(" The device address of a [`{name}`]."));
                }
                Some(" A device address.".into())
            }
            _ if ty.scalar().is_some_and(|own| own == ScalarType::F16 || own.is_small_float()) => {
                Some(format!(" `{ty}`, as bits."))
            }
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

    /// The elements of an array or a matrix. Any other type is an error.
    fn repetition(
        &mut self,
        member: Member,
        ty: Type,
        depth: usize,
        item: &str,
    ) -> Result<Repetition, CodegenError> {
        match ty.kind() {
            TypeKind::Matrix { scalar, columns, rows } => {
                let count = if member.is_row_major() { rows } else { columns };
                let lanes = if member.is_row_major() { columns } else { rows };
                let stride = member.matrix_stride().unwrap_or(lanes * scalar.size());
                if !stride.is_multiple_of(scalar.size()) || stride / scalar.size() < lanes {
                    return Err(unfit(item, "its matrix stride does not suit its components"));
                }
                // The padding of a column or row becomes extra lanes, so it needs no wrapper.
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
    fn split_last(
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
        let size = match stride {
            Some(stride) => u64::from(stride),
            None => ty.size,
        };
        if size < ty.size {
            return Err(unfit(item, "its elements overlap"));
        }
        if size == ty.size {
            return Ok(ty);
        }
        let key = (ty.tokens.to_string(), size);
        if let Some(wrapper) = self.padded.get(&key) {
            return Ok(wrapper.clone());
        }
        let name = self.types.ty(Some(&format!("Padded{}", ty.word)), "Padded");
        let inner = ty.tokens.clone();
        let doc = format!(" An element of an array whose stride is {size}.");
        let fields = vec![Field { name: format_ident!("value"), doc: None, offset: 0, ty }];
        let wrapper = Record { name: name.clone(), doc, fields, size }.declare(&mut self.items)?;
        self.items.extend(quote! {
            impl ::core::convert::From<#inner> for #name {
                fn from(value: #inner) -> Self { Self { value, ..::bytemuck::Zeroable::zeroed() } }
            }
        });
        self.padded.insert(key, wrapper.clone());
        Ok(wrapper)
    }
}

/// An array or a matrix, as a number of elements.
struct Repetition {
    /// An element without padding.
    bare: RustType,
    /// An element that is one stride long.
    padded: RustType,
    count: u64,
}

fn unfit(item: &str, problem: &'static str) -> CodegenError {
    CodegenError::Layout { item: item.to_owned(), problem }
}
