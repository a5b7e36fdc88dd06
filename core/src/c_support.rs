//! What the C API needs, whose functions and classes have no Rust types of their own. It is not part of the stable API.

#![allow(missing_docs)]

use alloc::vec::Vec;

use ferrite_js_vm::{Object, Scope, Vm, global_heap, names};

use crate::bindings::{add_prototype, define_member};
pub use crate::class::Role;
use crate::class::checked_constructor;
use crate::declarations::{Parameter, Signature};
use crate::failure::Fallible;
pub use crate::function::Args;
use crate::function::Body;
use crate::instance::Data;
use crate::state::State;
use crate::{Context, Function, IntoFunction, Result, Value};

/// More than [`Builder::build`](crate::Builder::build) takes from the global heap for an engine with no definitions.
pub const HEAP_PER_ENGINE: usize = size_of::<Vm>() + size_of::<State>() + 256;

/// A function that takes its `length` arguments itself.
pub struct Untyped<F> {
    pub length: u8,
    pub body: F,
}

impl<F: Body> IntoFunction<()> for Untyped<F> {
    fn into_body(self) -> (Signature, impl Body) {
        (
            Signature::new(self.length, |_| {
                (Vec::from([Parameter::Rest("unknown[]".into())]), "unknown".into())
            }),
            self.body,
        )
    }
}

/// A class that is made after its engine was. Unlike a [`Class`](crate::Class), it is known by this handle and not by a type.
#[derive(Clone)]
pub struct LateClass(pub Function);

impl LateClass {
    pub fn new(cx: &mut Context, name: &str, constructor: Option<impl IntoFunction<()>>) -> Result<Self> {
        let checked =
            checked_constructor(global_heap::concat(&[name])?, constructor.map(IntoFunction::erase));
        let constructor = cx.erased_function(name, checked, true)?;
        cx.enter(|cx| Ok(add_prototype(cx, constructor.open_object(cx)?, name)?))?;
        Ok(Self(constructor))
    }

    /// Its constructor, and its `prototype`, which no script can change.
    fn open<'s>(&self, cx: &mut Scope<'s>) -> Fallible<(Object<'s>, Object<'s>)> {
        let constructor = self.0.open_object(cx)?;
        let prototype =
            constructor.get(cx, names::PROTOTYPE)?.as_object().expect("a class has its prototype");
        Ok((constructor, prototype))
    }

    pub fn add(&self, cx: &mut Context, name: &str, role: Role, member: &Function) -> Result<()> {
        cx.enter(|cx| {
            let class = self.open(cx)?;
            Ok(define_member(cx, class, name, role, member.open(cx)?)?)
        })
    }

    /// An instance, whose `data` [`Value::with_instance`] lends.
    pub fn instance(&self, cx: &mut Context, data: impl Send + 'static) -> Result<Value> {
        let data = global_heap::boxed(Data::new(data, None)?)?;
        cx.enter(|cx| {
            let (_, prototype) = self.open(cx)?;
            let object = Object::of_host(cx, Some(prototype), data)?;
            Ok(Value::keep(cx, object.into())?)
        })
    }
}
