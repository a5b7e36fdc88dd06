//! Throwing and catching. Nothing unwinds: a failure is an `Err(Throw)`, and the engine holds either
//! the exception or the reason why the whole run must end.

use core::fmt::{self, Write};

use crate::{
    Attributes, Class, Intrinsic, JsString, Object, Property, PropertyKey, Realm, Root, Scope, StackTrace,
    Unpacked, Value, Vm, WellKnown, names,
};

/// Proof that an exception is pending, or that the run is ending.
#[derive(Debug)]
#[must_use]
pub struct Throw(());

pub type Result<T> = core::result::Result<T, Throw>;

/// A limit that ends the run. Scripts cannot catch it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Termination {
    OutOfMemory,
    Interrupted,
    OutOfFuel,
    /// No limit: a [pause](Scope::continue_with) is passing through native code.
    Pausing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Error,
    Eval,
    Range,
    Reference,
    Syntax,
    Type,
    Uri,
}

/// Throws an error of some [`ErrorKind`] with a formatted message, and gives the [`Throw`].
#[macro_export]
macro_rules! throw_error {
    ($cx:expr, $kind:ident, $($message:tt)+) => {{
        $cx.set_message(format_args!($($message)+));
        $cx.throw_message($crate::ErrorKind::$kind)
    }};
}

#[macro_export]
macro_rules! type_error {
    ($cx:expr, $($message:tt)+) => { $crate::throw_error!($cx, Type, $($message)+) };
}

#[macro_export]
macro_rules! range_error {
    ($cx:expr, $($message:tt)+) => { $crate::throw_error!($cx, Range, $($message)+) };
}

#[macro_export]
macro_rules! syntax_error {
    ($cx:expr, $($message:tt)+) => { $crate::throw_error!($cx, Syntax, $($message)+) };
}

#[macro_export]
macro_rules! reference_error {
    ($cx:expr, $($message:tt)+) => { $crate::throw_error!($cx, Reference, $($message)+) };
}

impl Vm {
    pub fn throw<'v>(&self, exception: impl Into<Value<'v>>) -> Throw {
        self.set_root_value(Root::Exception, exception.into());
        Throw(())
    }

    /// Ends the run.
    #[cold]
    pub fn terminate(&self, reason: Termination) -> Throw {
        self.termination.set(self.termination.get().or(Some(reason)));
        Throw(())
    }

    /// Why the run is ending, if it is.
    pub fn termination(&self) -> Option<Termination> {
        self.termination.get()
    }

    /// Passes on what is already pending.
    pub(crate) fn rethrow(&self) -> Throw {
        Throw(())
    }

    /// The first half of [`throw_error!`]. A message that is too long is cut short.
    #[cold]
    pub fn set_message(&self, text: fmt::Arguments<'_>) {
        let mut message = self.message.borrow_mut();
        message.clear();
        let _ = message.write_fmt(text);
    }
}

impl<'s> Scope<'s> {
    /// Takes the pending exception, or passes on the end of the run.
    pub fn catch(&mut self, throw: Throw) -> Result<Value<'s>> {
        if self.termination().is_some() {
            return Err(throw);
        }
        let exception = self.root(self.root_value(Root::Exception));
        self.set_root_value(Root::Exception, Value::UNDEFINED);
        Ok(exception)
    }

    /// The second half of [`throw_error!`].
    #[cold]
    pub fn throw_message(&mut self, kind: ErrorKind) -> Throw {
        self.throw_message_in(self.realm(), kind)
    }

    /// As `throw_message`, for an error that belongs to a function that has not begun to run.
    #[cold]
    pub(crate) fn throw_message_in(&mut self, realm: Realm<'_>, kind: ErrorKind) -> Throw {
        let cx = &mut self.nested();
        let text = cx.message.take();
        // An error about depth must be made with no depth to spare.
        let limit = cx.native_stack_limit.replace(0);
        let error = JsString::new(cx, &text).and_then(|message| cx.new_error_in(realm, kind, message));
        cx.native_stack_limit.set(limit);
        error.map_or_else(|throw| throw, |error| cx.throw(error))
    }

    pub fn new_error(&mut self, kind: ErrorKind, message: JsString<'_>) -> Result<Object<'s>> {
        self.new_error_in(self.realm(), kind, message)
    }

    fn new_error_in(
        &mut self,
        realm: Realm<'_>,
        kind: ErrorKind,
        message: JsString<'_>,
    ) -> Result<Object<'s>> {
        let prototype = match kind {
            ErrorKind::Error => Intrinsic::ErrorPrototype,
            ErrorKind::Range => Intrinsic::RangeErrorPrototype,
            ErrorKind::Reference => Intrinsic::ReferenceErrorPrototype,
            ErrorKind::Syntax => Intrinsic::SyntaxErrorPrototype,
            ErrorKind::Type => Intrinsic::TypeErrorPrototype,
            ErrorKind::Eval => Intrinsic::EvalErrorPrototype,
            ErrorKind::Uri => Intrinsic::UriErrorPrototype,
        };
        let (trace, prototype) = (StackTrace::here(self)?, realm.intrinsic(self, prototype)?);
        let error = Object::new_error(self, prototype, trace)?;
        error.put_own(self, names::MESSAGE, Property::data(message, Attributes::HIDDEN))?;
        Ok(error)
    }
}

impl<'s> Object<'s> {
    /// An error with no message.
    pub fn new_error(cx: &mut Scope<'s>, prototype: Object<'_>, trace: StackTrace<'_>) -> Result<Self> {
        let error = Object::new(cx, Class::Error, Some(prototype), &[trace.into()])?;
        cx.library.add_stack_property(cx, error)?;
        Ok(error)
    }
}

/// Describes a value in a message, briefly and without running any script.
struct Shown<'a> {
    vm: &'a Vm,
    value: Value<'a>,
    quote: &'static str,
}

impl<'a> Value<'a> {
    /// For error messages. A string is quoted.
    pub fn show(self, vm: &'a Vm) -> impl fmt::Display + 'a {
        Shown { vm, value: self, quote: "\"" }
    }

    pub fn show_bare(self, vm: &'a Vm) -> impl fmt::Display + 'a {
        Shown { vm, value: self, quote: "" }
    }
}

impl<'a> PropertyKey<'a> {
    /// For error messages.
    pub fn show(self, vm: &'a Vm) -> impl fmt::Display + 'a {
        self.to_raw_value().show_bare(vm)
    }
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 80;
        let Self { vm, value, quote } = *self;
        match value.unpack() {
            Unpacked::Undefined => f.write_str("undefined"),
            Unpacked::Null => f.write_str("null"),
            Unpacked::Bool(truth) => write!(f, "{truth}"),
            Unpacked::Number(number) => f.write_str(crate::convert::NumberText::new().format(number)),
            Unpacked::String(string) => match string.try_chars(vm) {
                Some(chars) if chars.len() > LONGEST => {
                    write!(f, "{quote}{}...{quote}", chars.slice(0..LONGEST))
                }
                Some(chars) => write!(f, "{quote}{chars}{quote}"),
                None => f.write_str("a string"),
            },
            Unpacked::Symbol(symbol) => {
                let description = symbol.stored_description(vm).unwrap_or(JsString::empty());
                let description = Value::from(description).show_bare(vm);
                match WellKnown::of(symbol) {
                    Some(known) => f.write_str(known.description()),
                    None if PropertyKey::from(symbol).is_private(vm) => write!(f, "{description}"),
                    None => write!(f, "Symbol({description})"),
                }
            }
            Unpacked::BigInt(_) => f.write_str("a BigInt"),
            Unpacked::Object(object) if object.is_callable(vm) => f.write_str("a function"),
            Unpacked::Object(object) if object.is(vm, Class::Array) => f.write_str("an array"),
            Unpacked::Object(_) => f.write_str("an object"),
        }
    }
}
