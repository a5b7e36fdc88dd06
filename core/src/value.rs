//! Handles to values, and what can be done with one.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Deref;

use ferrite_js_builtins::Promise;
use ferrite_js_vm::global_heap::{self, Reserved};
use ferrite_js_vm::{self as vm, IntoKey, Intrinsic, Object, Persistent, PropertyKey, Scope, Tag, Vm};

use crate::convert::{copy_string, mismatch};
use crate::failure::Fallible;
use crate::run::{Start, settled};
use crate::state::State;
use crate::{Context, Error, FromJs, IntoArgs, IntoJs, Result};

/// A JavaScript value. It has no lifetime: store it, clone it, send it to another thread, and drop it
/// at any time.
///
/// A string, symbol, BigInt or object belongs to one engine, which keeps it alive for as long as a
/// handle exists. Any other engine refuses it with [`Error::ForeignValue`]. A handle that an instance or a
/// function [shows the collector](crate::Trace) counts only while its holder is alive.
#[derive(Clone)]
pub struct Value(pub(crate) Persistent);

/// The types of the language. Functions and arrays are objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// `undefined`.
    Undefined,
    /// `null`.
    Null,
    /// `true` or `false`.
    Boolean,
    /// A number.
    Number,
    /// A string.
    String,
    /// A symbol.
    Symbol,
    /// A BigInt.
    BigInt,
    /// An object.
    Object,
}

/// Names a property. It is made from a `&str`, a `u32` or a `&Value`.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a>(KeyKind<'a>);

#[derive(Clone, Copy, Debug)]
enum KeyKind<'a> {
    Name(&'a str),
    Index(u32),
    Value(&'a Value),
}

impl<'a> From<&'a str> for Key<'a> {
    fn from(name: &'a str) -> Self {
        Self(KeyKind::Name(name))
    }
}

impl From<u32> for Key<'_> {
    fn from(index: u32) -> Self {
        Self(KeyKind::Index(index))
    }
}

impl<'a> From<&'a Value> for Key<'a> {
    fn from(value: &'a Value) -> Self {
        Self(KeyKind::Value(value))
    }
}

impl Key<'_> {
    fn open<'s>(self, cx: &mut Scope<'s>) -> Fallible<PropertyKey<'s>> {
        Ok(match self.0 {
            KeyKind::Name(name) => PropertyKey::from_text(cx, name.as_bytes())?,
            KeyKind::Index(index) => index.into_key(cx)?,
            KeyKind::Value(value) => value.open(cx)?.to_property_key(cx)?,
        })
    }
}

impl Value {
    /// `undefined`.
    pub const UNDEFINED: Self = Self::immediate(vm::Value::UNDEFINED);
    /// `null`.
    pub const NULL: Self = Self::immediate(vm::Value::NULL);

    #[inline]
    pub(crate) const fn immediate(value: vm::Value<'_>) -> Self {
        Self(Persistent::immediate(value))
    }

    #[inline]
    pub(crate) fn as_immediate(&self) -> Option<vm::Value<'static>> {
        self.0.as_immediate()
    }

    #[inline]
    pub(crate) fn keep(vm: &Vm, value: vm::Value<'_>) -> Reserved<Self> {
        vm.persist(value).map(Self)
    }

    #[inline]
    pub(crate) fn peek<'h>(&self, vm: &'h Vm) -> Result<vm::Value<'h>> {
        match vm.recall(&self.0) {
            Some(value) => Ok(value),
            None => Err(Error::ForeignValue),
        }
    }

    #[inline]
    pub(crate) fn open<'s>(&self, cx: &Scope<'s>) -> Result<vm::Value<'s>> {
        Ok(cx.root(self.peek(cx)?))
    }

    pub(crate) fn open_object<'s>(&self, cx: &Scope<'s>) -> Result<Object<'s>> {
        self.open(cx)?.as_object().ok_or_else(|| mismatch(cx, "an object", self))
    }

    /// Its type.
    #[inline]
    pub fn type_of(&self) -> Type {
        match self.0.tag() {
            None | Some(Tag::Int) => Type::Number,
            Some(Tag::Null) => Type::Null,
            Some(Tag::Bool) => Type::Boolean,
            Some(Tag::String) => Type::String,
            Some(Tag::Symbol) => Type::Symbol,
            Some(Tag::BigInt) => Type::BigInt,
            Some(Tag::Object) => Type::Object,
            Some(_) => Type::Undefined,
        }
    }

    /// Converts it to a Rust type.
    pub fn to<T: FromJs>(&self, cx: &mut Context) -> Result<T> {
        cx.batch(|cx| T::from_js(self.clone(), cx))
    }

    /// What `` `${value}` `` gives, with U+FFFD in place of each lone surrogate.
    pub fn to_text(&self, cx: &mut Context) -> Result<String> {
        cx.enter(|cx| {
            let text = self.open(cx)?.to_string(cx)?;
            copy_string(cx, text)
        })
    }

    /// A readable description, as `console.log` gives for a value inside an array.
    #[cfg(feature = "web")]
    pub fn inspect(&self, cx: &mut Context) -> Result<String> {
        cx.enter(|cx| {
            let value = self.open(cx)?;
            let text = ferrite_js_web::inspect(cx, value)?.to_string(cx)?;
            copy_string(cx, text)
        })
    }

    /// `Object.is(self, other)`.
    pub fn is(&self, cx: &mut Context, other: &Self) -> Result<bool> {
        cx.enter(|cx| Ok(self.open(cx)?.same_value(cx, other.open(cx)?)?))
    }

    /// Reads a property, as `value[key]` does.
    pub fn get<'k, T: FromJs>(&self, cx: &mut Context, key: impl Into<Key<'k>>) -> Result<T> {
        cx.batch(|cx| T::from_js(self.get_value(cx, key.into())?, cx))
    }

    fn get_value(&self, cx: &mut Context, key: Key<'_>) -> Result<Self> {
        cx.enter(|cx| {
            let key = key.open(cx)?;
            let value = self.open(cx)?.get(cx, key)?;
            Ok(Self::keep(cx, value)?)
        })
    }

    /// Assigns to a property of an object, as `value[key] = item` does in strict code.
    pub fn set<'k>(&self, cx: &mut Context, key: impl Into<Key<'k>>, item: impl IntoJs) -> Result<()> {
        cx.batch(|cx| item.into_js(cx).and_then(|item| self.set_value(cx, key.into(), &item)))
    }

    fn set_value(&self, cx: &mut Context, key: Key<'_>, item: &Self) -> Result<()> {
        cx.enter(|cx| {
            let (key, item) = (key.open(cx)?, item.open(cx)?);
            Ok(self.open_object(cx)?.set(cx, key, item)?)
        })
    }

    /// What `Object.keys` gives for an object.
    pub fn keys(&self, cx: &mut Context) -> Result<Vec<String>> {
        cx.enter(|cx| {
            let (keys, mut names) = (self.open_object(cx)?.enumerable_own_keys(cx)?, Vec::new());
            for index in 0..keys.len(cx) {
                let cx = &mut cx.turn()?;
                let name = keys.get(cx, index).to_string(cx)?;
                State::spend_on_copy(cx, size_of::<String>())?;
                global_heap::push(&mut names, copy_string(cx, name)?)?;
            }
            Ok(names)
        })
    }

    /// Calls one of its methods, as `value[key](...args)` does.
    pub fn call_method<'k, T: FromJs>(
        &self,
        cx: &mut Context,
        key: impl Into<Key<'k>>,
        args: impl IntoArgs,
    ) -> Result<T> {
        self.get::<Function>(cx, key)?.call_on(cx, self, args)
    }

    /// The value that this promise is fulfilled with, or `None` while it is pending. If it is rejected,
    /// the reason is the error. A value that is not a promise gives itself.
    pub fn settled<T: FromJs>(&self, cx: &mut Context) -> Result<Option<T>> {
        cx.batch(|cx| self.settled_value(cx)?.map(|value| T::from_js(value, cx)).transpose())
    }

    fn settled_value(&self, cx: &mut Context) -> Result<Option<Self>> {
        cx.enter(|cx| match Promise::of(cx, self.open(cx)?) {
            Some(promise) => Ok(settled(cx, promise)?.map(|value| Self::keep(cx, value)).transpose()?),
            None => Ok(Some(self.clone())),
        })
    }
}

/// `undefined`.
impl Default for Value {
    fn default() -> Self {
        Self::UNDEFINED
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value({:?})", self.type_of())
    }
}

/// A [`Value`] that can be called.
#[derive(Clone, Debug)]
pub struct Function(pub(crate) Value);

impl Function {
    /// Calls it with a tuple of arguments, and `undefined` for `this`. From outside the engine, that is
    /// a run. While another run is paused, the call is part of that one, as an interrupt handler would be:
    /// it may take the [overdraft](crate::Engine::set_overdraft), its promise jobs wait for that run, and
    /// only a limit ends both.
    pub fn call<T: FromJs>(&self, cx: &mut Context, args: impl IntoArgs) -> Result<T> {
        cx.call_to_end(self, &Value::UNDEFINED, args)
    }

    /// As [`call`](Self::call), with a value for `this`.
    pub fn call_on<T: FromJs>(&self, cx: &mut Context, this: &Value, args: impl IntoArgs) -> Result<T> {
        cx.call_to_end(self, this, args)
    }

    /// As [`call`](Self::call), with `new`.
    pub fn construct<T: FromJs>(&self, cx: &mut Context, args: impl IntoArgs) -> Result<T> {
        args.with_values(cx, |cx, args| cx.run_to_end(Start::Construct { function: self, args }))
    }
}

impl Deref for Function {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl From<Function> for Value {
    fn from(function: Function) -> Self {
        function.0
    }
}

impl Context {
    /// The global object. It has `var` and function declarations, but not `let`, `const` or `class`.
    pub fn globals(&mut self) -> Result<Value> {
        self.make(|cx| cx.intrinsic(Intrinsic::Global).map(Into::into))
    }

    /// Reads a property of the global object.
    pub fn global<T: FromJs>(&mut self, name: &str) -> Result<T> {
        self.globals()?.get(self, name)
    }

    /// Assigns to a property of the global object.
    pub fn set_global(&mut self, name: &str, value: impl IntoJs) -> Result<()> {
        self.globals()?.set(self, name, value)
    }

    /// A new, empty object.
    pub fn object(&mut self) -> Result<Value> {
        self.make(|cx| Object::plain(cx).map(Into::into))
    }

    /// A pending promise, and the functions that resolve and reject it, as `Promise.withResolvers` gives. With these, a
    /// host that has no executor can answer later.
    pub fn promise(&mut self) -> Result<(Value, Function, Function)> {
        self.enter(|cx| {
            let promise = Promise::new(cx)?;
            let [resolve, reject] = promise.resolving_functions(cx)?.map(|it| Value::keep(cx, it));
            Ok((Value::keep(cx, promise.into())?, Function(resolve?), Function(reject?)))
        })
    }

    /// Converts a Rust value.
    pub fn value(&mut self, value: impl IntoJs) -> Result<Value> {
        self.batch(|cx| value.into_js(cx))
    }

    pub(crate) fn make(
        &mut self,
        make: impl for<'s> FnOnce(&mut Scope<'s>) -> vm::Result<vm::Value<'s>>,
    ) -> Result<Value> {
        self.enter(|cx| Ok(make(cx).map(|value| Value::keep(cx, value))??))
    }
}
