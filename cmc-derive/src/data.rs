//! `#[derive(Data)]`: fields back to back, after a tag byte in an enum.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Result, parse_quote};

/// The bodies of the items of `Data`, for a type or for one variant.
struct Shape {
    size: TokenStream,
    is_fixed: TokenStream,
    write: TokenStream,
    read: TokenStream,
    write_varying: TokenStream,
    read_varying: TokenStream,
}

impl Shape {
    /// Also returns the pattern that must bind the fields before they are written.
    fn of_fields(path: TokenStream, fields: &Fields) -> (TokenStream, Self) {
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
        let plain = Vec::from_iter(fields.iter().map(|field| &field.ty));
        let pattern = quote!(#path { #(#members: #names),* });
        let shape = Self {
            size: quote!(0 #(+ #types::SIZE)*),
            is_fixed: quote!(true #(&& #types::IS_FIXED)*),
            write: quote! {
                #(let (head, bytes) = bytes.split_at_mut(#types::SIZE);
                #types::write(#names, head);)*
                let _ = bytes;
            },
            read: quote! {
                #(let (head, bytes) = bytes.split_at(#types::SIZE);
                let #names = #types::read(head)?;)*
                let _ = bytes;
                ::core::option::Option::Some(#pattern)
            },
            write_varying: quote! {
                #(::cmc_core::__private::append::<#plain>(#names, sink);)*
                let _ = sink;
            },
            read_varying: quote! {
                #(let #names = reader.value::<#plain>()?;)*
                let _ = reader;
                ::core::option::Option::Some(#pattern)
            },
        };
        (pattern, shape)
    }

    fn of_struct(fields: &Fields) -> Self {
        let (pattern, shape) = Self::of_fields(quote!(Self), fields);
        let bound = |body| quote!(let #pattern = self; #body);
        Self {
            write: bound(shape.write),
            write_varying: bound(shape.write_varying),
            ..shape
        }
    }

    fn of_enum(data: &DataEnum) -> Result<Self> {
        if let Some(variant) = data.variants.iter().nth(256) {
            let message = "an enum with `Data` has at most 256 variants, since its tag is one byte";
            return Err(Error::new(variant.ident.span(), message));
        }
        let tags = Vec::from_iter((0..=u8::MAX).take(data.variants.len()));
        let variants = data.variants.iter().map(|variant| {
            let name = &variant.ident;
            Self::of_fields(quote!(Self::#name), &variant.fields)
        });
        let (patterns, shapes): (Vec<_>, Vec<_>) = variants.unzip();
        let each = |part: fn(&Self) -> &TokenStream| Vec::from_iter(shapes.iter().map(part));
        let (sizes, are_fixed) = (each(|it| &it.size), each(|it| &it.is_fixed));
        let (writes, reads) = (each(|it| &it.write), each(|it| &it.read));
        let (appends, takes) = (each(|it| &it.write_varying), each(|it| &it.read_varying));
        // A reference to an enum with no variants cannot be matched.
        let this = if tags.is_empty() {
            quote!(*self)
        } else {
            quote!(self)
        };
        Ok(Self {
            size: quote!(1 + ::cmc_core::__private::largest(&[#(#sizes),*])),
            is_fixed: quote!(true #(&& #are_fixed)*),
            write: quote! {
                let _ = bytes;
                match #this {
                    #(#patterns => { bytes[0] = #tags; let bytes = &mut bytes[1..]; #writes })*
                }
            },
            read: quote! {
                match bytes[0] {
                    #(#tags => { let bytes = &bytes[1..]; #reads })*
                    _ => ::core::option::Option::None
                }
            },
            write_varying: quote! {
                let _ = sink;
                match #this { #(#patterns => { sink.grow(1)[0] = #tags; #appends })* }
            },
            read_varying: quote! {
                match reader.value::<::core::primitive::u8>()? {
                    #(#tags => { #takes })*
                    _ => ::core::option::Option::None
                }
            },
        })
    }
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
    let Shape {
        size,
        is_fixed,
        write,
        read,
        write_varying,
        read_varying,
    } = match &input.data {
        Data::Struct(data) => Shape::of_struct(&data.fields),
        Data::Enum(data) => Shape::of_enum(data)?,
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
            const IS_FIXED: bool = #is_fixed;
            const FIELDS: &'static [::cmc_core::__private::Field] = &[#(#fields),*];

            #[inline]
            fn write(&self, bytes: &mut [u8]) { #write }

            #[inline]
            fn read(bytes: &[u8]) -> ::core::option::Option<Self> { #read }

            #[inline]
            fn write_varying(&self, sink: &mut dyn ::cmc_core::__private::Sink) { #write_varying }

            #[inline]
            fn read_varying(
                reader: &mut ::cmc_core::__private::Reader<'_>,
            ) -> ::core::option::Option<Self> { #read_varying }
        }
    })
}
