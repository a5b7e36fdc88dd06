//! `derive(FromJs)` and `derive(IntoJs)`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Fields, Ident, Result, Type, parse_quote};

use crate::options::Options;

/// What a type is to a script.
enum Form<'a> {
    /// Each field has its name for scripts, unless it is skipped.
    Object(Vec<(&'a Ident, &'a Type, Option<String>)>),
    Transparent(&'a Type),
    Strings(Vec<&'a Ident>, Vec<String>),
}

impl<'a> Form<'a> {
    fn of(input: &'a DeriveInput) -> Result<Self> {
        match &input.data {
            Data::Struct(data) if matches!(data.fields, Fields::Named(_)) => {
                let fields = data.fields.iter().filter_map(|field| Some((field.ident.as_ref()?, field)));
                let fields = fields.map(|(ident, field)| {
                    let options = Options::of(&field.attrs)?;
                    Ok((ident, &field.ty, (!options.is_skipped).then(|| options.camel_case_name(ident))))
                });
                fields.collect::<Result<_>>().map(Self::Object)
            }
            Data::Struct(data) if data.fields.len() == 1 => {
                Ok(Self::Transparent(&data.fields.iter().next().expect("it has one field").ty))
            }
            Data::Enum(data)
                if data.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit)) =>
            {
                let names =
                    data.variants.iter().map(|it| Ok(Options::of(&it.attrs)?.camel_case_name(&it.ident)));
                Ok(Self::Strings(
                    data.variants.iter().map(|it| &it.ident).collect(),
                    names.collect::<Result<_>>()?,
                ))
            }
            _ => Err(Error::new_spanned(&input.ident, "this has no derived conversion; use `Serde`")),
        }
    }

    /// The body of `typescript_type`, in the trait `conversion`.
    fn typescript_type(&self, input: &DeriveInput, conversion: &TokenStream) -> Result<TokenStream> {
        let definition = match self {
            Self::Transparent(inner) => return Ok(quote!(<#inner as #conversion>::typescript_type(types))),
            Self::Strings(_, names) => {
                let union = quoted(names).join(" | ");
                quote!(#union.into())
            }
            Self::Object(fields) => {
                let members = fields.iter().filter_map(|(_, declared, name)| {
                    let (name, type_name) =
                        (name.as_ref()?, quote!(<#declared as #conversion>::typescript_type(types)));
                    Some(quote!(::ferrite_js::Declarations::member(#name, &#type_name).as_str()))
                });
                quote!(["{", #(#members,)* " }"].concat())
            }
        };
        // One name could not stand for each instance of a generic type.
        let name = Options::of(&input.attrs)?.plain_name(&input.ident);
        let is_generic = input.generics.type_params().next().is_some();
        Ok(if is_generic { quote!("object".into()) } else { quote!(types.alias(#name, |types| #definition)) })
    }
}

fn quoted(names: &[String]) -> Vec<String> {
    names.iter().map(|name| format!("{name:?}")).collect()
}

fn implement(
    input: &DeriveInput,
    form: &Form<'_>,
    conversion: &TokenStream,
    method: &TokenStream,
) -> Result<TokenStream> {
    let (ident, mut generics) = (&input.ident, input.generics.clone());
    generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(#conversion)));
    let ((generics, arguments, bounds), type_name) =
        (generics.split_for_impl(), form.typescript_type(input, conversion)?);
    Ok(quote! {
        impl #generics #conversion for #ident #arguments #bounds {
            #method

            #[allow(unused_variables)]
            fn typescript_type(types: &mut ::ferrite_js::Declarations) -> ::ferrite_js::macro_support::String {
                #type_name
            }
        }
    })
}

pub fn expand_from_js(input: DeriveInput) -> Result<TokenStream> {
    let form = Form::of(&input)?;
    let body = match &form {
        Form::Transparent(_) => quote!(Self(::ferrite_js::FromJs::from_js(value, cx)?)),
        Form::Object(fields) => {
            let fields = fields.iter().map(|(ident, _, name)| match name {
                Some(name) => quote!(#ident: ::ferrite_js::macro_support::field(cx, &value, #name)?),
                None => quote!(#ident: ::core::default::Default::default()),
            });
            quote!(Self { #(#fields),* })
        }
        Form::Strings(variants, names) => {
            let (expected, indices) = (quoted(names).join(" or "), 0..names.len());
            quote!(match ::ferrite_js::macro_support::variant_of(cx, &value, &[#(#names),*], #expected)? {
                #(#indices => Self::#variants,)*
                _ => ::core::unreachable!("it is an index of the names"),
            })
        }
    };
    let method = quote! {
        fn from_js(value: ::ferrite_js::Value, cx: &mut ::ferrite_js::Context) -> ::ferrite_js::Result<Self> {
            ::core::result::Result::Ok(#body)
        }
    };
    implement(&input, &form, &quote!(::ferrite_js::FromJs), &method)
}

pub fn expand_into_js(input: DeriveInput) -> Result<TokenStream> {
    let form = Form::of(&input)?;
    let body = match &form {
        Form::Transparent(_) => quote!(::ferrite_js::IntoJs::into_js(self.0, cx)),
        Form::Object(fields) => {
            let fields = fields.iter().filter_map(|(ident, _, name)| {
                name.as_ref().map(|name| quote!(::ferrite_js::macro_support::define_field(cx, &object, #name, self.#ident)?;))
            });
            quote! {
                let object = cx.object()?;
                #(#fields)*
                ::core::result::Result::Ok(object)
            }
        }
        Form::Strings(variants, names) => {
            quote!(::ferrite_js::IntoJs::into_js(match self { #(Self::#variants => #names,)* }, cx))
        }
    };
    let method = quote! {
        fn into_js(self, cx: &mut ::ferrite_js::Context) -> ::ferrite_js::Result<::ferrite_js::Value> {
            #body
        }
    };
    implement(&input, &form, &quote!(::ferrite_js::IntoJs), &method)
}
