//! `#[derive(Rename)]`: each field in turn, as its attribute says.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Fields, Ident, Result, parse_quote};

/// The statements that rename a field, which is bound to `name`.
fn statements(field: &Field, name: &Ident, to: &Ident) -> Result<TokenStream> {
    let span = field.ty.span();
    let numbers =
        |how| quote_spanned!(span=> ::cmc_core::__private::OfNumbers::change(#name, #to, #how););
    let (mut inner, mut order) = (None, None);
    for attribute in field.attrs.iter().filter(|it| it.path().is_ident("rename")) {
        attribute.parse_nested_meta(|meta| {
            let word = meta.path.get_ident().map(Ident::to_string);
            let (slot, code) = match word.as_deref() {
                Some("node") => (&mut inner, numbers(quote!(::cmc_core::__private::as_node))),
                Some("bits") => (&mut inner, numbers(quote!(::cmc_core::Renaming::bits))),
                Some("skip") => (&mut inner, quote!(let _ = #name;)),
                Some("by_node") => (&mut order, quote_spanned!(span=> #to.reorder(#name);)),
                _ => return Err(meta.error("expected `node`, `bits`, `by_node` or `skip`")),
            };
            match slot.replace(code) {
                None => Ok(()),
                Some(_) => Err(meta
                    .error("a field takes one of `node`, `bits` and `skip`, and `by_node` once")),
            }
        })?;
    }
    let inner = inner.unwrap_or(quote_spanned!(span=> ::cmc_core::Rename::rename(#name, #to);));
    Ok(quote!(#inner #order))
}

fn arm(path: TokenStream, fields: &Fields, to: &Ident) -> Result<TokenStream> {
    let name = |index| format_ident!("field{index}", span = Span::mixed_site());
    let (members, names) = (
        fields.members(),
        Vec::from_iter((0..fields.len()).map(name)),
    );
    let each = fields.iter().zip(&names);
    let each: Result<Vec<_>> = each
        .map(|(field, name)| statements(field, name, to))
        .collect();
    let each = each?;
    Ok(quote!(#path { #(#members: ref mut #names),* } => { #(#each)* }))
}

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let to = Ident::new("to", Span::mixed_site());
    let arms = match &input.data {
        Data::Struct(data) => vec![arm(quote!(Self), &data.fields, &to)?],
        Data::Enum(data) => {
            let of_variant =
                |syn::Variant { ident, fields, .. }: &_| arm(quote!(Self::#ident), fields, &to);
            data.variants
                .iter()
                .map(of_variant)
                .collect::<Result<_>>()?
        }
        Data::Union(data) => {
            let message = "nodes cannot be renamed in a union; use an enum";
            return Err(Error::new(data.union_token.span, message));
        }
    };
    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::cmc_core::Rename));
    }
    let (name, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::cmc_core::Rename for #name #arguments #bounds {
            #[inline]
            fn rename(&mut self, #to: &::cmc_core::Renaming) {
                let _ = #to;
                match *self { #(#arms)* }
            }
        }
    })
}
