//! A Rust function as a closure that `IntoFunction` or `IntoMethod` takes.

use heck::ToLowerCamelCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Error, FnArg, ItemFn, Pat, Result, ReturnType, Signature, Type};

use crate::options::{Options, docs};

fn is_named(candidate: &Type, name: &str) -> bool {
    matches!(candidate, Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == name))
}

/// The parameters of a closure, and the arguments with which it calls the function.
#[derive(Default)]
struct Adapter {
    parameters: Vec<TokenStream>,
    arguments: Vec<TokenStream>,
    /// Those of the parameters that are converted.
    names: Vec<String>,
}

impl Adapter {
    fn add(&mut self, input: &FnArg, is_async: bool) -> Result<()> {
        let variable = format_ident!("argument_{}", self.parameters.len());
        let (declared, argument) = match input {
            FnArg::Receiver(receiver) => match (&receiver.reference, receiver.mutability, is_async) {
                (Some(_), None, false) => (quote!(&Self), quote!(#variable)),
                (Some(_), Some(_), false) => (quote!(&mut Self), quote!(#variable)),
                (Some(_), None, true) => (quote!(::ferrite_js::Shared<Self>), quote!(&#variable)),
                (Some(_), Some(_), true) => {
                    return Err(Error::new_spanned(input, "an async method has to take `&self`"));
                }
                (None, ..) => {
                    return Err(Error::new_spanned(input, "a method has to take `&self` or `&mut self`"));
                }
            },
            FnArg::Typed(typed) => {
                let referent =
                    if let Type::Reference(reference) = &*typed.ty { Some(&*reference.elem) } else { None };
                let is_context = referent.is_some_and(|referent| is_named(referent, "Context"));
                let name = if let Pat::Ident(name) = &*typed.pat {
                    name.ident.unraw().to_string()
                } else {
                    String::new()
                };
                self.names.extend((!is_context).then(|| name.to_lower_camel_case()));
                match (referent, &typed.ty) {
                    _ if is_context && is_async => {
                        return Err(Error::new_spanned(input, "an async function cannot have a `Context`"));
                    }
                    _ if is_context => (quote!(&mut ::ferrite_js::Context), quote!(#variable)),
                    (Some(text), _) if is_named(text, "str") => {
                        (quote!(::ferrite_js::macro_support::String), quote!(&#variable))
                    }
                    (Some(Type::Slice(slice)), _) if is_named(&slice.elem, "u8") => {
                        (quote!(::ferrite_js::Bytes), quote!(&#variable.0))
                    }
                    (Some(_), _) => {
                        return Err(Error::new_spanned(
                            input,
                            "take this by value, or an instance as `Shared<T>`",
                        ));
                    }
                    (None, declared) => (quote!(#declared), quote!(#variable)),
                }
            }
        };
        self.parameters.push(quote!(#variable: #declared));
        self.arguments.push(argument);
        Ok(())
    }
}

/// A described closure that calls the function at `path`.
pub fn adapt(path: &TokenStream, signature: &Signature, attributes: &[Attribute]) -> Result<TokenStream> {
    let (mut adapter, is_async) = (Adapter::default(), signature.asyncness.is_some());
    signature.inputs.iter().try_for_each(|input| adapter.add(input, is_async))?;
    let (Adapter { parameters, arguments, names }, docs) = (adapter, docs(attributes));
    let mut body =
        if is_async { quote!(#path(#(#arguments),*).await) } else { quote!(#path(#(#arguments),*)) };
    if matches!(&signature.output, ReturnType::Type(_, result) if matches!(**result, Type::Reference(_))) {
        body = quote!(::ferrite_js::macro_support::ToOwned::to_owned(#body));
    }
    if is_async {
        body = quote!(::ferrite_js::Async(async move { #body }));
    }
    Ok(quote!(::ferrite_js::macro_support::Described(|#(#parameters),*| #body, &[#(#names),*], #docs)))
}

/// The function stays as it is. A type with the same name stands for it.
pub fn expand(options: Options, function: ItemFn) -> Result<TokenStream> {
    let (ident, visibility) = (&function.sig.ident, &function.vis);
    let (name, closure) =
        (options.camel_case_name(ident), adapt(&quote!(#ident), &function.sig, &function.attrs)?);
    Ok(quote! {
        #function

        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #visibility enum #ident {}

        impl ::ferrite_js::Export for #ident {
            fn definition() -> ::ferrite_js::macro_support::Definition {
                ::ferrite_js::macro_support::Definition::function(#name, #closure)
            }
        }
    })
}
