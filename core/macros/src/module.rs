//! A `mod` as a `NativeModule`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Error, Item, ItemMod, Result, Visibility};

use crate::function::adapt;
use crate::options::{Options, conditions};

fn has_macro(attributes: &[Attribute], name: &str) -> bool {
    attributes.iter().any(|attribute| attribute.path().segments.last().is_some_and(|last| last.ident == name))
}

/// The statement that adds `item` to `module`, if it is exported.
fn export(item: &mut Item) -> Result<Option<TokenStream>> {
    let (attributes, call) = match item {
        Item::Impl(block) if has_macro(&block.attrs, "class") => {
            let this = &block.self_ty;
            (&block.attrs, Some(quote!(export::<#this>())))
        }
        Item::Fn(function) if has_macro(&function.attrs, "function") => {
            let ident = &function.sig.ident;
            (&function.attrs, Some(quote!(export::<#ident>())))
        }
        Item::Fn(function) if matches!(function.vis, Visibility::Public(_)) => {
            let (options, ident) = (Options::take(&mut function.attrs)?, &function.sig.ident);
            let closure =
                (!options.is_skipped).then(|| adapt(&quote!(#ident), &function.sig, &function.attrs));
            let name = options.camel_case_name(ident);
            (&function.attrs, closure.transpose()?.map(|closure| quote!(function(#name, #closure))))
        }
        Item::Const(constant) if matches!(constant.vis, Visibility::Public(_)) => {
            let (options, ident) = (Options::take(&mut constant.attrs)?, &constant.ident);
            let name = options.plain_name(ident);
            (&constant.attrs, (!options.is_skipped).then(|| quote!(value(#name, #ident))))
        }
        _ => return Ok(None),
    };
    let conditions = conditions(attributes);
    Ok(call.map(|call| quote!(#(#conditions)* let module = module.#call;)))
}

pub fn expand(options: Options, mut module: ItemMod) -> Result<TokenStream> {
    let name = options.plain_name(&module.ident);
    let Some((_, items)) = &mut module.content else {
        return Err(Error::new_spanned(&module.ident, "the module's items have to be here, in braces"));
    };
    let exports = items.iter_mut().map(export).collect::<Result<Vec<_>>>()?;
    items.push(Item::Verbatim(quote! {
        /// What scripts can import from this module.
        pub fn module() -> ::ferrite_js::NativeModule {
            let module = ::ferrite_js::NativeModule::new(#name);
            #(#exports)*
            module
        }
    }));
    Ok(quote!(#module))
}
