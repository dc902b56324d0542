//! Rust types of known size, and structs that put them at given offsets.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::CodegenError;
use crate::ScalarType;

/// What rustc accepts on every target.
const MAX_SIZE: u64 = i32::MAX as u64;

/// A type with no implicit padding, for which any bytes are a value.
#[derive(Clone)]
pub(super) struct RustType {
    pub(super) tokens: TokenStream,
    /// Describes the type within another's name, as in `PaddedF32x3`.
    pub(super) word: String,
    pub(super) size: u64,
    pub(super) align: u64,
}

impl RustType {
    /// What Rust has no type for is held as bits.
    pub(super) fn scalar(scalar: ScalarType) -> Self {
        let size = u64::from(scalar.size().next_power_of_two());
        let name = match scalar {
            ScalarType::Bool | ScalarType::F16 | ScalarType::Other(_) => format!("u{}", size * 8),
            _ if scalar.is_small_float() => format!("u{}", size * 8),
            _ => scalar.to_string(),
        };
        let ident = format_ident!("{name}");
        Self { tokens: quote!(#ident), word: name.to_uppercase(), size, align: size }
    }

    pub(super) fn array(self, length: u64) -> Self {
        let Self { tokens, word, size, align } = self;
        let count = Literal::u64_unsuffixed(length);
        Self {
            tokens: quote!([#tokens; #count]),
            word: format!("{word}x{length}"),
            size: size.saturating_mul(length),
            align,
        }
    }
}

pub(super) struct Field {
    pub(super) name: Ident,
    pub(super) doc: Option<String>,
    pub(super) offset: u64,
    pub(super) ty: RustType,
}

pub(super) fn natural_alignment(fields: &[Field]) -> u64 {
    fields.iter().map(|field| field.ty.align).max().unwrap_or(1)
}

/// A struct to be declared.
pub(super) struct Record {
    pub(super) name: Ident,
    pub(super) doc: String,
    /// Ascending by offset.
    pub(super) fields: Vec<Field>,
    pub(super) size: u64,
}

impl Record {
    /// Appends the declaration to `items`.
    pub(super) fn declare(self, items: &mut TokenStream) -> Result<RustType, CodegenError> {
        let Self { name, doc, fields, size } = &self;
        let (align, repr) = self.representation();
        let body = self.padded_fields()?;
        let field_names = fields.iter().map(|field| &field.name);
        let offsets = fields.iter().map(|field| Literal::u64_unsuffixed(field.offset));
        let bytes = Literal::u64_unsuffixed(*size);
        // The fields add up to `size`, so asserting it proves that there is no hidden padding.
        items.extend(quote! {
            #[doc = #doc]
            #[derive(Clone, Copy, Debug, PartialEq)]
            #[repr(#repr)]
            pub struct #name { #body }
            unsafe impl ::bytemuck::Zeroable for #name {}
            unsafe impl ::bytemuck::Pod for #name {}
            impl ::core::default::Default for #name {
                fn default() -> Self { ::bytemuck::Zeroable::zeroed() }
            }
            const _: () = {
                assert!(::core::mem::size_of::<#name>() == #bytes);
                #(assert!(::core::mem::offset_of!(#name, #field_names) == #offsets);)*
            };
        });
        Ok(RustType { tokens: quote!(#name), word: name.to_string(), size: *size, align })
    }

    /// The widest alignment that neither moves a field nor lengthens the struct.
    fn representation(&self) -> (u64, TokenStream) {
        let natural = natural_alignment(&self.fields);
        // The alignment must divide all of these, so it is the lowest bit that any of them has set.
        let mut multiples = natural | self.size;
        for field in &self.fields {
            if !field.offset.is_multiple_of(field.ty.align) {
                multiples |= field.offset;
            }
        }
        let align = 1 << multiples.trailing_zeros();
        let packing = Literal::u64_unsuffixed(align);
        let repr = if align == natural { quote!(C) } else { quote!(C, packed(#packing)) };
        (align, repr)
    }

    /// The fields, with a byte array in each gap: `Pod` allows no implicit padding.
    fn padded_fields(&self) -> Result<TokenStream, CodegenError> {
        let fail = |item, problem| Err(CodegenError::Layout { item, problem });
        if self.size > MAX_SIZE {
            return fail(format!("`{}`", self.name), "it is 2 GiB or larger");
        }
        let mut body = TokenStream::new();
        let mut end = 0;
        let mut gaps = 0u32;
        let mut pad = |body: &mut TokenStream, bytes: u64| {
            if bytes > 0 {
                let name = format_ident!("_pad{gaps}");
                let bytes = Literal::u64_unsuffixed(bytes);
                body.extend(quote!(pub #name: [u8; #bytes],));
                gaps += 1;
            }
        };
        for Field { name, doc, offset, ty } in &self.fields {
            if *offset < end || offset.saturating_add(ty.size) > self.size {
                return fail(format!("`{}.{name}`", self.name), "it overlaps its neighbour");
            }
            pad(&mut body, offset - end);
            let doc = doc.iter();
            let tokens = &ty.tokens;
            body.extend(quote!(#(#[doc = #doc])* pub #name: #tokens,));
            end = offset + ty.size;
        }
        pad(&mut body, self.size - end);
        Ok(body)
    }
}
