//! `derive(Trace)`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Result, parse_quote};

use crate::options::Options;

/// The arm of a `match` that traces the fields of the struct or the variant at `path`.
fn arm(path: &TokenStream, fields: &Fields) -> Result<TokenStream> {
    let (mut bindings, mut statements) = (Vec::new(), Vec::new());
    for (field, member) in fields.iter().zip(fields.members()) {
        if !Options::of(&field.attrs)?.is_skipped {
            let (variable, declared) = (format_ident!("field_{}", bindings.len()), &field.ty);
            bindings.push(quote!(#member: ref #variable));
            let trace = quote_spanned!(declared.span()=> <#declared as ::ferrite_js::Trace>::trace);
            statements.push(quote!(#trace(#variable, _tracer);));
        }
    }
    Ok(quote!(#path { #(#bindings,)* .. } => { #(#statements)* }))
}

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let arms = match &input.data {
        Data::Struct(data) => vec![arm(&quote!(Self), &data.fields)?],
        Data::Enum(data) => {
            let arms = data.variants.iter().map(|variant| {
                let ident = &variant.ident;
                arm(&quote!(Self::#ident), &variant.fields)
            });
            arms.collect::<Result<_>>()?
        }
        Data::Union(_) => return Err(Error::new_spanned(&input.ident, "a union cannot be traced")),
    };
    input
        .generics
        .type_params_mut()
        .for_each(|parameter| parameter.bounds.push(parse_quote!(::ferrite_js::Trace)));
    let (ident, (generics, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        impl #generics ::ferrite_js::Trace for #ident #arguments #bounds {
            fn trace(&self, _tracer: &mut ::ferrite_js::Tracer<'_>) {
                match *self { #(#arms)* }
            }
        }
    })
}
