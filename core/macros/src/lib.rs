//! The macros that `ferrite-js` re-exports. Each expands to calls of its public builders and traits.
//!
//! Expansions name the crate as `ferrite_js`. A program that depends on `ferrite-js-core` alone says
//! `extern crate ferrite_js_core as ferrite_js;` in its root.
//!
//! Names in `snake_case` become `camelCase`, unless `#[js(name = "...")]` gives another.

mod class;
mod convert;
mod function;
mod module;
mod options;
mod trace;

use proc_macro::TokenStream;
use syn::parse::Parse;

fn expand<T: Parse>(
    input: TokenStream,
    work: impl FnOnce(T) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    syn::parse(input).and_then(work).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a class of an `impl` block, for `Builder::export`. The type has to derive `Trace`, and gets `IntoJs`.
///
/// | In the block | Becomes |
/// |---|---|
/// | `fn new`, or one with `#[js(constructor)]` | the constructor |
/// | A function with `&self` or `&mut self` | a method. Scripts can call back into one with `&self`. |
/// | An `async fn` with `&self` | a method that gives a promise. The type has to be `Sync`. |
/// | `#[js(getter)]`, `#[js(setter)]` | an accessor; `set_` is dropped from the name |
/// | `#[js(symbol = "iterator")]` | a member with that well-known symbol for its key |
/// | `#[js(save)]`, `#[js(load)]` | the two functions of `Class::copied`, for images |
/// | A function with no `self`, or a `const` | a static member |
///
/// Parameters are as for [`macro@function`]. `#[class(name = "Other")]` renames the class, and
/// `#[class(extends = field)]` has it extend the class of one of its fields.
#[proc_macro_attribute]
pub fn class(arguments: TokenStream, input: TokenStream) -> TokenStream {
    expand(input, |block| class::expand(options::Options::parse(arguments.into())?, block))
}

/// Makes a function that can be given to `Builder::export`, as `export::<name>()`. It may be `async`.
///
/// A parameter is any `FromArgs`, `&str` or `&[u8]`. Unless the function is `async`, the first can be `&mut Context`.
/// `#[function(name = "other")]` renames it.
#[proc_macro_attribute]
pub fn function(arguments: TokenStream, input: TokenStream) -> TokenStream {
    expand(input, |function| function::expand(options::Options::parse(arguments.into())?, function))
}

/// Gives a `mod` a function `module()`, for `Builder::module`. That exports the `pub fn`s, the `pub const`s and the
/// `#[class]`es in it. `#[module(name = "host:other")]` gives the specifier.
#[proc_macro_attribute]
pub fn module(arguments: TokenStream, input: TokenStream) -> TokenStream {
    expand(input, |module| module::expand(options::Options::parse(arguments.into())?, module))
}

/// Shows the collector the handles in every field, but for those with `#[js(skip)]`.
#[proc_macro_derive(Trace, attributes(js))]
pub fn derive_trace(input: TokenStream) -> TokenStream {
    expand(input, trace::expand)
}

/// Reads a struct from an object's properties, a struct of one unnamed field as that field, or an enum with no fields
/// from a string.
#[proc_macro_derive(FromJs, attributes(js))]
pub fn derive_from_js(input: TokenStream) -> TokenStream {
    expand(input, convert::expand_from_js)
}

/// Makes what the derived `FromJs` reads.
#[proc_macro_derive(IntoJs, attributes(js))]
pub fn derive_into_js(input: TokenStream) -> TokenStream {
    expand(input, convert::expand_into_js)
}
