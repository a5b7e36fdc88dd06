//! Rust closures as JavaScript functions.

use alloc::boxed::Box;

use ferrite_js_vm::{
    self as vm, Call, HostFunction, HostSignature, HostTarget, JsString, NativeFunction, Scope, global_heap,
};

use crate::class::borrow;
use crate::failure::raise;
use crate::panic::{Contained, contain};
use crate::state::State;
use crate::{Context, Error, FromJs, Function, IntoJs, Rest, Result, Value};

/// A closure that can be a JavaScript function: `Fn(A, B, ...) -> R`, or `Fn(&mut Context, A, B, ...) -> R`,
/// with up to eight parameters that are [`FromArgs`] and a result that is [`IntoJs`].
///
/// Write out the parameters' types. A missing argument is `undefined`, so `Option` makes one optional; an
/// argument of the wrong type is a `TypeError`. The closure is `Fn` because a script can call it while it
/// runs; keep its state in a `Cell` or a `RefCell`.
pub trait IntoFunction<Marker>: Sized {
    #[doc(hidden)]
    fn into_body(self) -> (u8, impl Body);

    #[doc(hidden)]
    fn erase(self) -> Erased {
        let (length, body) = self.into_body();
        Erased::new(length, body)
    }
}

/// As [`IntoFunction`], with a first parameter `&mut T` for the instance of a [`Class`](crate::Class).
/// While it runs, any other use of that instance is a `TypeError`.
pub trait IntoMethod<T, Marker> {
    #[doc(hidden)]
    fn erase(self) -> Erased;
}

/// A parameter of a host function: any [`FromJs`] for one argument, [`Rest`] or [`This`].
pub trait FromArgs: Sized {
    /// What it adds to the function's `length`.
    #[doc(hidden)]
    const LENGTH: u8 = 0;

    #[doc(hidden)]
    fn take(args: &mut Args<'_>, cx: &mut Context) -> Result<Self>;
}

/// A host function's parameter that gets `this`, and takes no argument.
#[derive(Clone, Debug)]
pub struct This<T>(pub T);

/// The arguments that have not been converted yet.
pub struct Args<'s> {
    pub(crate) call: Call<'s>,
    next: usize,
}

impl<T: FromJs> FromArgs for T {
    const LENGTH: u8 = 1;

    #[inline]
    fn take(args: &mut Args<'_>, cx: &mut Context) -> Result<Self> {
        let value = Value::keep(cx.vm(), args.call.arg(args.next))?;
        args.next += 1;
        T::from_js(value, cx).map_err(|error| blame_argument(error, args.next))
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
}

impl<T: FromJs> FromArgs for This<T> {
    fn take(args: &mut Args<'_>, cx: &mut Context) -> Result<Self> {
        T::from_js(Value::keep(cx.vm(), args.call.this())?, cx).map(Self)
    }
}

/// A host function that converts its own arguments and result.
pub trait Body: Fn(&mut Context, &mut Args<'_>) -> Result<Value> + Send + 'static {}

impl<F: Fn(&mut Context, &mut Args<'_>) -> Result<Value> + Send + 'static> Body for F {}

/// A host function, with its types forgotten.
pub struct Erased {
    pub(crate) length: u8,
    body: Contained<Box<dyn Body>>,
}

impl Erased {
    pub(crate) fn new(
        length: u8,
        body: impl Fn(&mut Context, &mut Args<'_>) -> Result<Value> + Send + 'static,
    ) -> Self {
        Self { length, body: Contained::new(Box::new(body)) }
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
        let result = Context::within(cx, |cx| contain(|| self.apply(cx, &mut Args { call, next: 0 })));
        State::of(cx).copy_budget.set(outer_budget);
        match (result.flatten().and_then(|value| value.open(cx)), cx.termination()) {
            (Ok(value), None) => Ok(value),
            (Ok(_), Some(limit)) => Err(cx.terminate(limit)),
            (Err(error), _) => Err(raise(cx, error.into())),
        }
    }
}

/// Marks the closures that ask for a context.
pub struct WithContext;

macro_rules! signatures {
    ($(($($type:ident $arg:ident),*))*) => {$(
        impl<Closure, R: IntoJs, $($type: FromArgs),*> IntoFunction<fn($($type),*) -> R> for Closure
        where
            Closure: Fn($($type),*) -> R + Send + 'static,
        {
            fn into_body(self) -> (u8, impl Body) {
                (0 $(+ $type::LENGTH)*, move |cx: &mut Context, _args: &mut Args<'_>| {
                    $(let $arg = $type::take(_args, cx)?;)*
                    self($($arg),*).into_js(cx)
                })
            }
        }

        impl<Closure, R: IntoJs, $($type: FromArgs),*> IntoFunction<(WithContext, fn($($type),*) -> R)> for Closure
        where
            Closure: Fn(&mut Context, $($type),*) -> R + Send + 'static,
        {
            fn into_body(self) -> (u8, impl Body) {
                (0 $(+ $type::LENGTH)*, move |cx: &mut Context, _args: &mut Args<'_>| {
                    $(let $arg = $type::take(_args, cx)?;)*
                    self(cx, $($arg),*).into_js(cx)
                })
            }
        }

        impl<Closure, T: 'static, R: IntoJs, $($type: FromArgs),*> IntoMethod<T, fn($($type),*) -> R> for Closure
        where
            Closure: Fn(&mut T, $($type),*) -> R + Send + 'static,
        {
            fn erase(self) -> Erased {
                Erased::new(0 $(+ $type::LENGTH)*, move |cx, args| {
                    $(let $arg = $type::take(args, cx)?;)*
                    let result = self(&mut *borrow(cx.vm(), args.call.this())?, $($arg),*);
                    result.into_js(cx)
                })
            }
        }

        impl<Closure, T: 'static, R: IntoJs, $($type: FromArgs),*> IntoMethod<T, (WithContext, fn($($type),*) -> R)>
            for Closure
        where
            Closure: Fn(&mut T, &mut Context, $($type),*) -> R + Send + 'static,
        {
            fn erase(self) -> Erased {
                Erased::new(0 $(+ $type::LENGTH)*, move |cx, args| {
                    $(let $arg = $type::take(args, cx)?;)*
                    let result = self(&mut *borrow(cx.vm(), args.call.this())?, cx, $($arg),*);
                    result.into_js(cx)
                })
            }
        }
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
    /// Makes a function of a closure, which is dropped when the function is collected.
    pub fn function<Marker>(&mut self, name: &str, function: impl IntoFunction<Marker>) -> Result<Function> {
        let (length, body) = function.into_body();
        self.erased_function(name, Erased { length, body: Contained::new(global_heap::boxed(body)?) })
    }

    fn erased_function(&mut self, name: &str, function: Erased) -> Result<Function> {
        let (length, function) = (function.length, global_heap::boxed(function)?);
        let made = self.make(|cx| {
            let name = JsString::new(cx, name)?;
            let signature = HostSignature { name, length, is_constructor: false };
            NativeFunction::of_host(cx, signature, HostTarget::Owned(function)).map(Into::into)
        });
        made.map(Function)
    }
}
