//! TypeScript declarations of what a builder defines. They come from the types of the Rust functions, so they cannot
//! fall behind them. The macros add the names of parameters, and the documentation.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;

use crate::function::Body;
use crate::{IntoFunction, IntoMethod};

/// The types that [`FromJs::typescript_type`](crate::FromJs::typescript_type) and its twin can refer to.
pub struct Declarations {
    /// Each class, as code outside its module names it.
    classes: Vec<(TypeId, String)>,
    /// Each name, with its definition.
    aliases: Vec<(String, String)>,
}

impl Declarations {
    /// The name of the class whose instances own a `T`.
    pub fn class<T: 'static>(&self) -> String {
        self.class_named_by(TypeId::of::<T>())
    }

    fn class_named_by(&self, type_id: TypeId) -> String {
        self.classes.iter().find(|(id, _)| *id == type_id).map_or("object", |(_, name)| name).into()
    }

    /// Declares the type `name`, unless it has been, and gives that name. The definition may refer to it.
    pub fn alias(&mut self, name: &str, define: impl FnOnce(&mut Self) -> String) -> String {
        if !self.aliases.iter().any(|(known, _)| known == name) {
            let index = self.aliases.len();
            self.aliases.push((name.into(), String::new()));
            self.aliases[index].1 = define(self);
        }
        name.into()
    }

    /// A member of an object's type. It is optional if it can be undefined.
    #[doc(hidden)]
    pub fn member(name: &str, type_name: &str) -> String {
        format!(" {}{}: {type_name};", key(name), if is_optional(type_name) { "?" } else { "" })
    }
}

fn is_optional(type_name: &str) -> bool {
    type_name.ends_with("| undefined")
}

fn is_identifier(name: &str) -> bool {
    let is_part = |it: char| it.is_alphanumeric() || matches!(it, '_' | '$');
    name.starts_with(|first: char| !first.is_numeric()) && name.chars().all(is_part)
}

/// `name` as the key of a member.
fn key(name: &str) -> String {
    if is_identifier(name) || crate::bindings::symbol_named(name).is_some() {
        name.into()
    } else {
        format!("{name:?}")
    }
}

/// A parameter of a host function, with its type.
pub enum Parameter {
    One(String),
    Rest(String),
    This,
}

/// The parameters of a function, and the type of its result.
type Types = fn(&mut Declarations) -> (Vec<Parameter>, String);

/// What is known of a host function's type.
#[derive(Clone, Copy)]
pub struct Signature {
    pub(crate) length: u8,
    #[cfg(feature = "macros")]
    description: Option<Description>,
}

#[cfg(feature = "macros")]
#[derive(Clone, Copy)]
struct Description {
    types: Types,
    names: &'static [&'static str],
    docs: &'static str,
}

impl Signature {
    /// Of a constructor that scripts cannot call.
    pub(crate) const NONE: Self = Self {
        length: 0,
        #[cfg(feature = "macros")]
        description: None,
    };

    #[inline(always)]
    pub(crate) fn new(length: u8, _types: Types) -> Self {
        Self {
            length,
            #[cfg(feature = "macros")]
            description: Some(Description { types: _types, names: &[], docs: "" }),
        }
    }

    #[cfg(feature = "macros")]
    fn described(self, names: &'static [&'static str], docs: &'static str) -> Self {
        Self { description: self.description.map(|it| Description { names, docs, ..it }), ..self }
    }

    #[cfg(not(feature = "macros"))]
    fn described(self, _: &[&str], _: &str) -> Self {
        self
    }
}

/// A function, the names of its parameters, and its documentation.
pub struct Described<F>(pub F, pub &'static [&'static str], pub &'static str);

impl<F: IntoFunction<Marker>, Marker> IntoFunction<Described<Marker>> for Described<F> {
    fn into_body(self) -> (Signature, impl Body) {
        let (signature, body) = self.0.into_body();
        (signature.described(self.1, self.2), body)
    }
}

impl<T, F: IntoMethod<T, Marker>, Marker> IntoMethod<T, Described<Marker>> for Described<F> {
    fn into_body(self) -> (Signature, impl Body) {
        let (signature, body) = self.0.into_body();
        (signature.described(self.1, self.2), body)
    }
}

#[cfg(feature = "macros")]
mod file;
