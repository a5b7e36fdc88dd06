//! An `impl` block as a `Class`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Ident, ImplItem, ImplItemFn, ItemImpl, Result, Type};

use crate::function::adapt;
use crate::options::{Options, conditions, docs};

fn method(options: &Options, function: &ImplItemFn) -> Result<TokenStream> {
    let ident = &function.sig.ident;
    let (name, closure) =
        (options.camel_case_name(ident), adapt(&quote!(Self::#ident), &function.sig, &function.attrs)?);
    let is_constructor = options.is_constructor || (ident == "new" && options.name.is_none());
    Ok(match (function.sig.receiver().is_some(), options) {
        (false, _) if is_constructor && function.sig.asyncness.is_none() => quote!(constructor(#closure)),
        _ if is_constructor => {
            return Err(Error::new_spanned(ident, "a constructor has no `self`, and is not async"));
        }
        (false, Options { is_setter: true, .. }) => {
            return Err(Error::new_spanned(ident, "a setter needs `self`"));
        }
        (false, Options { is_getter: true, .. }) => quote!(static_getter(#name, #closure)),
        (false, _) => quote!(static_method(#name, #closure)),
        (true, Options { is_getter: true, .. }) => quote!(getter(#name, #closure)),
        (true, Options { is_setter: true, .. }) => quote!(setter(#name, #closure)),
        (true, _) => quote!(method(#name, #closure)),
    })
}

/// The statement that adds `item` to `class`, unless it is skipped or is one of the two for `copying`.
fn member(item: &mut ImplItem, copying: &mut [Option<Ident>; 2]) -> Result<Option<TokenStream>> {
    let (options, attributes, call) = match item {
        ImplItem::Fn(function) => {
            let options = Options::take(&mut function.attrs)?;
            if options.saves || options.loads {
                copying[usize::from(options.loads)] = Some(function.sig.ident.clone());
                return Ok(None);
            }
            let call = if options.is_skipped { quote!() } else { method(&options, function)? };
            (options, &function.attrs, call)
        }
        ImplItem::Const(constant) => {
            let (options, ident) = (Options::take(&mut constant.attrs)?, &constant.ident);
            let (name, docs) = (options.plain_name(ident), docs(&constant.attrs));
            let getter = quote!(::ferrite_js::macro_support::Described(|| Self::#ident, &[], #docs));
            (options, &constant.attrs, quote!(static_getter(#name, #getter)))
        }
        _ => return Ok(None),
    };
    let conditions = conditions(attributes);
    Ok((!options.is_skipped).then(|| quote!(#(#conditions)* let class = class.#call;)))
}

pub fn expand(options: Options, mut block: ItemImpl) -> Result<TokenStream> {
    let mut copying = [None, None];
    let members =
        block.items.iter_mut().map(|item| member(item, &mut copying)).collect::<Result<Vec<_>>>()?;
    let copied = match copying {
        [Some(save), Some(load)] => Some(quote!(.copied(Self::#save, Self::#load))),
        [Some(half), None] | [None, Some(half)] => {
            return Err(Error::new_spanned(half, "`save` and `load` go together"));
        }
        [None, None] => None,
    };
    let (this, docs) = (&block.self_ty, docs(&block.attrs));
    let last_name = if let Type::Path(path) = &**this { path.path.segments.last() } else { None };
    let name = options
        .plain_name(&last_name.ok_or_else(|| Error::new_spanned(this, "expected a type's name"))?.ident);
    let extends = options.extends.map(|field| quote!(.extends(|this| &this.#field, |this| &mut this.#field)));
    let (generics, _, bounds) = block.generics.split_for_impl();
    Ok(quote! {
        #block

        impl #generics ::ferrite_js::Export for #this #bounds {
            fn definition() -> ::ferrite_js::macro_support::Definition {
                let class = ::ferrite_js::Class::<Self>::new(#name).docs(#docs).traced() #extends #copied;
                #(#members)*
                ::ferrite_js::macro_support::Definition::class(class)
            }
        }

        impl #generics ::ferrite_js::IntoJs for #this #bounds {
            fn into_js(self, cx: &mut ::ferrite_js::Context) -> ::ferrite_js::Result<::ferrite_js::Value> {
                ::ferrite_js::IntoJs::into_js(::ferrite_js::Instance(self), cx)
            }

            fn typescript_type(types: &mut ::ferrite_js::Declarations) -> ::ferrite_js::macro_support::String {
                types.class::<Self>()
            }
        }
    })
}
