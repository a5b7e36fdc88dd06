//! Engines that stay on one thread, and so can own closures and futures that are not `Send`.
//!
//! Inside, such an engine is like any other, and keeps those things in a [`Confined`]. That is sound because a
//! `Confined` goes only into a builder or an engine whose type is not `Send`, nothing turns those back into one that is,
//! and neither an engine nor a context gives up what it owns or lets another thread use it.

#![allow(unsafe_code)]

use core::marker::PhantomData;

use crate::bindings::Holder;
use crate::function::Erased;
use crate::{Builder, Engine, IntoLocalFunction, Result};

/// An [`Engine`] that is not `Send`. It comes from [`Builder::local`].
///
/// ```compile_fail,E0277
/// let engine = ferrite_js_core::Engine::builder().local().build().unwrap();
/// std::thread::spawn(move || drop(engine));
/// ```
pub type LocalEngine = Engine<OneThread>;

/// Marks a [`LocalEngine`].
#[derive(Debug)]
pub struct OneThread(PhantomData<*const ()>);

/// Something that stays on its thread, though its owner's type cannot say so.
struct Confined<T>(T);

// SAFETY: as the module says, it is never sent.
unsafe impl<T> Send for Confined<T> {}

impl<T> Confined<T> {
    /// A closure that named the field would capture only that.
    fn get(&self) -> &T {
        &self.0
    }
}

/// Makes a [`LocalEngine`]. Get one from [`Builder::local`].
#[must_use]
pub struct LocalBuilder(Builder, PhantomData<OneThread>);

impl Builder {
    /// Goes on to make an engine that stays on this thread, or on this executor. Its functions and futures need not be
    /// `Send`, so they can hold an `Rc` or a peripheral. Other settings come first.
    ///
    /// ```
    /// use std::{cell::Cell, rc::Rc};
    ///
    /// let led = Rc::new(Cell::new(false));
    /// let pin = Rc::clone(&led);
    /// let builder = ferrite_js_core::Engine::builder().local();
    /// builder.function("setLed", move |is_on: bool| pin.set(is_on)).build()?.run("setLed(true)")?;
    /// assert!(led.get());
    /// # Ok::<(), ferrite_js_core::Error>(())
    /// ```
    pub fn local(self) -> LocalBuilder {
        LocalBuilder(self, PhantomData)
    }
}

impl LocalBuilder {
    /// As [`Builder::function`].
    pub fn function<Marker>(mut self, name: &str, function: impl IntoLocalFunction<Marker>) -> Self {
        let (signature, body) = function.into_body();
        let body = Confined(body);
        let function = Erased::new(signature, move |cx, args| body.get()(cx, args));
        self.0.bindings.add_function(Holder::Global, name, function);
        self
    }

    /// As [`Builder::build`].
    pub fn build(self) -> Result<LocalEngine> {
        self.0.build().map(Engine::into_local)
    }

    /// As [`Builder::build_from`].
    #[cfg(feature = "image")]
    pub fn build_from(self, image: &crate::Image) -> Result<LocalEngine> {
        self.0.build_from(image).map(Engine::into_local)
    }
}

#[cfg(feature = "async")]
pub use self::futures::LocalAsync;

#[cfg(feature = "async")]
mod futures {
    use alloc::string::String;
    use core::pin::Pin;
    use core::task::{self, Poll};

    use super::Confined;
    use crate::state::State;
    use crate::{Async, Context, Declarations, Error, IntoJs, Result, Value};

    /// As [`Async`], for a future that is not `Send`. Only a [`LocalEngine`](crate::LocalEngine) can take one; in any
    /// other it is an [`Error::Conversion`].
    pub struct LocalAsync<F>(pub F);

    impl<F: Future<Output: IntoJs> + 'static> IntoJs for LocalAsync<F> {
        fn into_js(self, cx: &mut Context) -> Result<Value> {
            if !State::of(cx.vm()).event_loop.is_local.get() {
                return Err(Error::conversion(format_args!("only a LocalEngine can take a LocalAsync")));
            }
            Async(Confined(self.0)).into_js(cx)
        }

        fn typescript_type(declarations: &mut Declarations) -> String {
            Async::<Confined<F>>::typescript_type(declarations)
        }
    }

    impl<F: Future> Future for Confined<F> {
        type Output = Confined<F::Output>;

        fn poll(self: Pin<&mut Self>, waiter: &mut task::Context<'_>) -> Poll<Self::Output> {
            // SAFETY: nothing moves the future out of its wrapper, which has no destructor.
            unsafe { self.map_unchecked_mut(|confined| &mut confined.0) }.poll(waiter).map(Confined)
        }
    }

    impl<T: IntoJs> IntoJs for Confined<T> {
        fn into_js(self, cx: &mut Context) -> Result<Value> {
            self.0.into_js(cx)
        }

        fn typescript_type(declarations: &mut Declarations) -> String {
            T::typescript_type(declarations)
        }
    }
}
