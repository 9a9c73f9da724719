//! `#[derive(Data)]`: fields back to back, after a tag byte in an enum.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Result, parse_quote};

/// The code for one struct or variant. `bytes` names the buffer that its fields start in.
struct Shape {
    size: TokenStream,
    pattern: TokenStream,
    write: TokenStream,
    read: TokenStream,
}

impl Shape {
    fn new(path: TokenStream, fields: &Fields) -> Self {
        let members: Vec<_> = fields.members().collect();
        let names: Vec<_> = (0..members.len())
            .map(|index| format_ident!("field{index}", span = Span::mixed_site()))
            .collect();
        // Each use of a type is spelled alike, so that one without an encoding is one error.
        let types: Vec<_> = fields
            .iter()
            .map(|field| {
                let ty = &field.ty;
                quote!(<#ty as ::cmc_core::Data>)
            })
            .collect();
        Self {
            size: quote!(0 #(+ #types::SIZE)*),
            pattern: quote!(#path { #(#members: #names),* }),
            write: quote! {
                #(let (head, bytes) = bytes.split_at_mut(#types::SIZE);
                #types::write(#names, head);)*
                let _ = bytes;
            },
            read: quote! {
                #(let (head, bytes) = bytes.split_at(#types::SIZE);
                let #names = #types::read(head)?;)*
                let _ = bytes;
                ::core::option::Option::Some(#path { #(#members: #names),* })
            },
        }
    }
}

/// The size, and the bodies of `write` and `read`.
fn enum_parts(data: &DataEnum) -> Result<[TokenStream; 3]> {
    if let Some(variant) = data.variants.iter().nth(256) {
        let message = "an enum with `Data` has at most 256 variants, since its tag is one byte";
        return Err(Error::new(variant.ident.span(), message));
    }
    let (mut sizes, mut writes, mut reads) = (Vec::new(), Vec::new(), Vec::new());
    for (tag, variant) in (0..=u8::MAX).zip(&data.variants) {
        let name = &variant.ident;
        let Shape {
            size,
            pattern,
            write,
            read,
        } = Shape::new(quote!(Self::#name), &variant.fields);
        sizes.push(size);
        writes.push(quote!(#pattern => { bytes[0] = #tag; let bytes = &mut bytes[1..]; #write }));
        reads.push(quote!(#tag => { let bytes = &bytes[1..]; #read }));
    }
    let write = if writes.is_empty() {
        quote!(let _ = bytes; match *self {})
    } else {
        quote!(match self { #(#writes)* })
    };
    Ok([
        quote!(1 + ::cmc_core::__private::largest(&[#(#sizes),*])),
        write,
        quote!(match bytes[0] { #(#reads)* _ => ::core::option::Option::None }),
    ])
}

/// An expression for each field of a struct, for reports to name. An enum has none.
fn field_table(data: &Data) -> Vec<TokenStream> {
    let Data::Struct(data) = data else {
        return Vec::new();
    };
    let entry = |(position, field): (usize, &syn::Field)| {
        let name = field.ident.as_ref().map(|name| name.unraw().to_string());
        let (name, ty) = (name.unwrap_or(position.to_string()), &field.ty);
        quote!(::cmc_core::__private::Field {
            name: #name,
            size: <#ty as ::cmc_core::Data>::SIZE,
            fields: <#ty as ::cmc_core::Data>::FIELDS,
        })
    };
    data.fields.iter().enumerate().map(entry).collect()
}

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let [size, write, read] = match &input.data {
        Data::Struct(data) => {
            let shape = Shape::new(quote!(Self), &data.fields);
            let (pattern, write) = (shape.pattern, shape.write);
            [shape.size, quote!(let #pattern = self; #write), shape.read]
        }
        Data::Enum(data) => enum_parts(data)?,
        Data::Union(data) => {
            let message = "a union has no canonical encoding; use an enum";
            return Err(Error::new(data.union_token.span, message));
        }
    };
    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::cmc_core::Data));
    }
    let (name, fields) = (&input.ident, field_table(&input.data));
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        // SAFETY: the patterns below have no `..`, so they compile only if they name every field.
        #[automatically_derived]
        unsafe impl #parameters ::cmc_core::__private::Derived for #name #arguments #bounds {}

        #[automatically_derived]
        impl #parameters ::cmc_core::Data for #name #arguments #bounds {
            const SIZE: usize = #size;
            const FIELDS: &'static [::cmc_core::__private::Field] = &[#(#fields),*];

            #[inline]
            fn write(&self, bytes: &mut [u8]) { #write }

            #[inline]
            fn read(bytes: &[u8]) -> ::core::option::Option<Self> { #read }
        }
    })
}
