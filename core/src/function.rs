//! Rust closures as JavaScript functions.

use alloc::boxed::Box;
use alloc::vec::Vec;

use ferrite_js_vm::{
    self as vm, Call, HostData, HostFunction, HostSignature, HostTarget, JsString, NativeFunction,
    Persistent, Scope, Vm, global_heap,
};

use crate::declarations::{Parameter, Signature};
use crate::failure::raise;
use crate::instance::{Data, trace_as};
use crate::panic::{Contained, contain};
use crate::state::State;
use crate::{Context, Declarations, Error, FromJs, Function, IntoJs, Rest, Result, Shared, Trace, Value};

/// A closure that can be a JavaScript function: `Fn(A, B, ...) -> R`, or `Fn(&mut Context, A, B, ...) -> R`,
/// with up to eight parameters that are [`FromArgs`] and a result that is [`IntoJs`].
///
/// Write out the parameters' types. A missing argument is `undefined`, so `Option` makes one optional; an
/// argument of the wrong type is a `TypeError`. The closure is `Fn` because a script can call it while it
/// runs; keep its state in a `Cell` or a `RefCell`.
pub trait IntoFunction<Marker>: Sized {
    #[doc(hidden)]
    fn into_body(self) -> (Signature, impl Body);

    #[doc(hidden)]
    fn erase(self) -> Erased {
        let (signature, body) = self.into_body();
        Erased::new(signature, body)
    }
}

/// As [`IntoFunction`], but it need not be `Send`. A [`LocalBuilder`](crate::LocalBuilder) takes these.
pub trait IntoLocalFunction<Marker>: Sized {
    #[doc(hidden)]
    fn into_body(self) -> (Signature, impl LocalBody);
}

/// As [`IntoFunction`], with a first parameter for the instance of a [`Class`](crate::Class):
///
/// | Parameter | While the method runs |
/// |---|---|
/// | `&T` | Scripts can call other such methods on the instance. Take this to call listeners. |
/// | `&mut T` | Any other use of the instance is a `TypeError` |
/// | [`Shared<T>`] | As `&T`, for as long as it is kept, such as by a future |
pub trait IntoMethod<T, Marker>: Sized {
    #[doc(hidden)]
    fn into_body(self) -> (Signature, impl Body);

    #[doc(hidden)]
    fn erase(self) -> Erased {
        let (signature, body) = self.into_body();
        Erased::new(signature, body)
    }
}

/// A parameter of a host function: any [`FromJs`] for one argument, [`Rest`] or [`This`].
pub trait FromArgs: Sized {
    /// What it adds to the function's `length`.
    #[doc(hidden)]
    const LENGTH: u8 = 0;

    #[doc(hidden)]
    fn take(args: &mut Args<'_>, cx: &mut Context) -> Result<Self>;

    #[doc(hidden)]
    fn parameter(declarations: &mut Declarations) -> Parameter;
}

/// A host function's parameter that gets `this`, and takes no argument.
#[derive(Clone, Debug)]
pub struct This<T>(pub T);

/// The arguments that have not been converted yet.
pub struct Args<'s> {
    pub(crate) call: Call<'s>,
    next: usize,
    /// What a function that has data of its own takes in place of an instance.
    own_data: Option<&'s Data>,
}

impl<'s> Args<'s> {
    #[inline]
    fn data<T: 'static>(&self, vm: &Vm) -> Result<&'s Data> {
        self.own_data.map_or_else(|| Data::of::<T>(vm, self.call.this()), Ok)
    }
}

impl<T: FromJs> FromArgs for T {
    const LENGTH: u8 = 1;

    #[inline]
    fn take(args: &mut Args<'_>, cx: &mut Context) -> Result<Self> {
        let value = Value::keep(cx.vm(), args.call.arg(args.next))?;
        args.next += 1;
        T::from_js(value, cx).map_err(|error| blame_argument(error, args.next))
    }

    fn parameter(declarations: &mut Declarations) -> Parameter {
        Parameter::One(T::typescript_type(declarations))
    }
}

#[cold]
fn blame_argument(error: Error, position: usize) -> Error {
    match error {
        Error::Conversion(message) => Error::conversion(format_args!("argument {position}: {message}")),
        other => other,
    }
}

impl<T: FromJs> FromArgs for Rest<T> {
    fn take(args: &mut Args<'_>, cx: &mut Context) -> Result<Self> {
        global_heap::collect((args.next..args.call.args().len()).map(|_| T::take(args, cx))).map(Self)
    }

    fn parameter(declarations: &mut Declarations) -> Parameter {
        Parameter::Rest(Vec::<T>::typescript_type(declarations))
    }
}

impl<T: FromJs> FromArgs for This<T> {
    fn take(args: &mut Args<'_>, cx: &mut Context) -> Result<Self> {
        T::from_js(Value::keep(cx.vm(), args.call.this())?, cx).map(Self)
    }

    fn parameter(_: &mut Declarations) -> Parameter {
        Parameter::This
    }
}

/// A host function that converts its own arguments and result.
pub trait Body: Fn(&mut Context, &mut Args<'_>) -> Result<Value> + Send + 'static {}

impl<F: Fn(&mut Context, &mut Args<'_>) -> Result<Value> + Send + 'static> Body for F {}

/// A [`Body`] that need not be `Send`.
pub trait LocalBody: Fn(&mut Context, &mut Args<'_>) -> Result<Value> + 'static {}

impl<F: Fn(&mut Context, &mut Args<'_>) -> Result<Value> + 'static> LocalBody for F {}

/// A host function, with its types forgotten.
pub struct Erased {
    pub(crate) signature: Signature,
    body: Contained<Box<dyn Body>>,
    own_data: Option<Data>,
}

impl Erased {
    pub(crate) fn new(
        signature: Signature,
        body: impl Fn(&mut Context, &mut Args<'_>) -> Result<Value> + Send + 'static,
    ) -> Self {
        Self { signature, body: Contained::new(Box::new(body)), own_data: None }
    }

    pub(crate) fn apply(&self, cx: &mut Context, args: &mut Args<'_>) -> Result<Value> {
        self.body.get()(cx, args)
    }
}

impl HostFunction for Erased {
    fn call<'s>(&self, cx: &mut Scope<'s>, call: Call<'s>) -> vm::Result<vm::Value<'s>> {
        cx.check_effect()?;
        cx.charge(1)?;
        let outer_budget = State::of(cx).copy_budget.replace(State::full_copy_budget(cx));
        let args = &mut Args { call, next: 0, own_data: self.own_data.as_ref() };
        let result = Context::within(cx, |cx| cx.as_host_call(|cx| contain(|| self.apply(cx, args))));
        State::of(cx).copy_budget.set(outer_budget);
        match (result.flatten().and_then(|value| value.open(cx)), cx.termination()) {
            (Ok(value), None) => Ok(value),
            (Ok(_), Some(limit)) => Err(cx.terminate(limit)),
            (Err(error), _) => Err(raise(cx, error.into())),
        }
    }

    fn show_handles(&self, visit: &mut dyn FnMut(&Persistent)) {
        self.own_data.iter().for_each(|data| data.show_handles(visit));
    }
}

/// Marks the closures that ask for a context.
pub struct WithContext;

/// Marks the methods that take `&T`.
pub struct ByReference;

/// Marks the methods that take `&mut T`.
pub struct Exclusively;

/// Marks the methods that take `Shared<T>`.
pub struct ByShare;

macro_rules! signature {
    ($($type:ident)*) => {
        Signature::new(0 $(+ $type::LENGTH)*, |_declarations| {
            (Vec::from([$($type::parameter(_declarations)),*]), R::typescript_type(_declarations))
        })
    };
}

/// `$this` is the first argument of the closure, made of `$data`.
macro_rules! methods {
    ($marker:ty, $receiver:ty, [$($bound:tt)*], |$data:ident, $vm:ident| $this:expr, $($type:ident $arg:ident),*) => {
        impl<Closure, T: $($bound)*, R: IntoJs, $($type: FromArgs),*> IntoMethod<T, ($marker, fn($($type),*) -> R)>
            for Closure
        where
            Closure: Fn($receiver, $($type),*) -> R + Send + 'static,
        {
            fn into_body(self) -> (Signature, impl Body) {
                (signature!($($type)*), move |cx: &mut Context, args: &mut Args<'_>| {
                    $(let $arg = $type::take(args, cx)?;)*
                    let ($data, $vm) = (args.data::<T>(cx.vm())?, cx.vm());
                    let result = self($this, $($arg),*);
                    result.into_js(cx)
                })
            }
        }

        impl<Closure, T: $($bound)*, R: IntoJs, $($type: FromArgs),*>
            IntoMethod<T, ($marker, WithContext, fn($($type),*) -> R)> for Closure
        where
            Closure: Fn($receiver, &mut Context, $($type),*) -> R + Send + 'static,
        {
            fn into_body(self) -> (Signature, impl Body) {
                (signature!($($type)*), move |cx: &mut Context, args: &mut Args<'_>| {
                    $(let $arg = $type::take(args, cx)?;)*
                    let ($data, $vm) = (args.data::<T>(cx.vm())?, cx.vm());
                    let result = self($this, cx, $($arg),*);
                    result.into_js(cx)
                })
            }
        }
    };
}

/// `$($send)*` is the bound that tells the two traits apart.
macro_rules! functions {
    ($trait:ident, $body:ident, [$($send:tt)*], $($type:ident $arg:ident),*) => {
        impl<Closure, R: IntoJs, $($type: FromArgs),*> $trait<fn($($type),*) -> R> for Closure
        where
            Closure: Fn($($type),*) -> R + $($send)* 'static,
        {
            fn into_body(self) -> (Signature, impl $body) {
                (signature!($($type)*), move |cx: &mut Context, _args: &mut Args<'_>| {
                    $(let $arg = $type::take(_args, cx)?;)*
                    self($($arg),*).into_js(cx)
                })
            }
        }

        impl<Closure, R: IntoJs, $($type: FromArgs),*> $trait<(WithContext, fn($($type),*) -> R)> for Closure
        where
            Closure: Fn(&mut Context, $($type),*) -> R + $($send)* 'static,
        {
            fn into_body(self) -> (Signature, impl $body) {
                (signature!($($type)*), move |cx: &mut Context, _args: &mut Args<'_>| {
                    $(let $arg = $type::take(_args, cx)?;)*
                    self(cx, $($arg),*).into_js(cx)
                })
            }
        }
    };
}

macro_rules! signatures {
    ($(($($type:ident $arg:ident),*))*) => {$(
        functions!(IntoFunction, Body, [Send +], $($type $arg),*);
        functions!(IntoLocalFunction, LocalBody, [], $($type $arg),*);
        methods!(ByReference, &T, ['static], |data, vm| &*data.borrow(vm)?, $($type $arg),*);
        methods!(Exclusively, &mut T, ['static], |data, vm| &mut *data.borrow_mut(vm)?, $($type $arg),*);
        methods!(ByShare, Shared<T>, [Sync + 'static], |data, vm| data.share(vm)?, $($type $arg),*);
    )*};
}

signatures! {
    ()
    (A a)
    (A a, B b)
    (A a, B b, C c)
    (A a, B b, C c, D d)
    (A a, B b, C c, D d, E e)
    (A a, B b, C c, D d, E e, F f)
    (A a, B b, C c, D d, E e, F f, G g)
    (A a, B b, C c, D d, E e, F f, G g, H h)
}

impl Context {
    /// Makes a function of a closure, which is dropped when the function is collected. The handles that the closure
    /// has captured are roots until then, so give any that can lead back to it to
    /// [`function_with`](Self::function_with).
    pub fn function<Marker>(&mut self, name: &str, function: impl IntoFunction<Marker>) -> Result<Function> {
        self.owned_function(name, function.into_body(), None)
    }

    /// Makes a function that owns `data`, whose handles the collector sees. The closure gets it as a method gets its
    /// instance.
    ///
    /// ```
    /// use ferrite_js_core::{Context, Engine, Function};
    ///
    /// let twice = |cx: &mut Context, action: Function| {
    ///     cx.function_with("twice", action, |action: &Function, cx: &mut Context| {
    ///         action.call::<()>(cx, ())?;
    ///         action.call::<u32>(cx, ())
    ///     })
    /// };
    /// let mut engine = Engine::builder().function("twice", twice).build()?;
    /// assert_eq!(engine.eval::<u32>("let n = 0; twice(() => ++n)()")?, 2);
    /// # Ok::<(), ferrite_js_core::Error>(())
    /// ```
    pub fn function_with<T: Trace + Send + 'static, Marker>(
        &mut self,
        name: &str,
        data: T,
        function: impl IntoMethod<T, Marker>,
    ) -> Result<Function> {
        self.owned_function(name, function.into_body(), Some(Data::new(data, Some(trace_as::<T>))?))
    }

    fn owned_function(
        &mut self,
        name: &str,
        (signature, body): (Signature, impl Body),
        own_data: Option<Data>,
    ) -> Result<Function> {
        self.erased_function(
            name,
            Erased { signature, body: Contained::new(global_heap::boxed(body)?), own_data },
            false,
        )
    }

    pub(crate) fn erased_function(
        &mut self,
        name: &str,
        function: Erased,
        is_constructor: bool,
    ) -> Result<Function> {
        let (length, function) = (function.signature.length, global_heap::boxed(function)?);
        let made = self.make(|cx| {
            let name = JsString::new(cx, name)?;
            let signature = HostSignature { name, length, is_constructor };
            NativeFunction::of_host(cx, signature, HostTarget::Owned(function)).map(Into::into)
        });
        made.map(Function)
    }
}
