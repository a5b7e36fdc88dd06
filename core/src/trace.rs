//! How the collector sees the handles inside the host's data.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, BinaryHeap, LinkedList, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::{Cell, OnceCell, RefCell};
use core::marker::PhantomData;

use ferrite_js_arena::sync::Arc;
use ferrite_js_vm::Persistent;

use crate::{Error, Exception, Function, Program, Value, WeakValue};

/// Rust data that can show the collector its handles. Derive it.
///
/// The handles that an instance or a function shows keep their values alive only while it is itself alive. So a cycle
/// that runs through Rust is collected. A handle that is not shown is a root, as any other handle is.
///
/// A mistake is not unsafe. If a handle is shown twice, or by data that does not alone own it, then its value may be
/// collected too soon, and the handle gives [`Error::ForeignValue`].
#[diagnostic::on_unimplemented(
    note = "add `#[derive(Trace)]` to `{Self}`, or `#[js(skip)]` to a field that holds no JavaScript value"
)]
pub trait Trace {
    /// Calls `trace` on each part that may hold a handle.
    fn trace(&self, tracer: &mut Tracer<'_>);
}

/// What [`Trace::trace`] passes on.
pub struct Tracer<'a>(pub(crate) &'a mut dyn FnMut(&Persistent));

impl Trace for Value {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        (tracer.0)(&self.0);
    }
}

impl Trace for Function {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.trace(tracer);
    }
}

impl Trace for Exception {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.value.trace(tracer);
    }
}

impl Trace for Error {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.exception().into_iter().for_each(|exception| exception.trace(tracer));
    }
}

macro_rules! without_handles {
    ($($type:ty),* $(,)?) => {$(
        impl Trace for $type {
            fn trace(&self, _: &mut Tracer<'_>) {}
        }
    )*};
}

without_handles! {
    bool, char, f32, f64, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, (), str, String,
    Cow<'_, str>, Program, WeakValue, core::time::Duration, core::net::IpAddr, core::net::SocketAddr,
    core::sync::atomic::AtomicBool, core::sync::atomic::AtomicI32, core::sync::atomic::AtomicU32,
    core::sync::atomic::AtomicUsize,
}

impl<T: Copy> Trace for Cell<T> {
    fn trace(&self, _: &mut Tracer<'_>) {}
}

impl<T: ?Sized> Trace for PhantomData<T> {
    fn trace(&self, _: &mut Tracer<'_>) {}
}

/// What lasts for ever is a root.
impl<T: ?Sized> Trace for &'static T {
    fn trace(&self, _: &mut Tracer<'_>) {}
}

macro_rules! collections {
    ($(<$($parameter:ident),*> $type:ty;)*) => {$(
        impl<T: Trace, $($parameter),*> Trace for $type {
            fn trace(&self, tracer: &mut Tracer<'_>) {
                self.iter().for_each(|item| item.trace(tracer));
            }
        }
    )*};
}

collections! { <> [T]; <> Option<T>; <> Vec<T>; <> VecDeque<T>; <> LinkedList<T>; <> BTreeSet<T>; <> BinaryHeap<T>; }

impl<T: Trace, const N: usize> Trace for [T; N] {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.as_slice().trace(tracer);
    }
}

impl<K: Trace, V: Trace> Trace for BTreeMap<K, V> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        trace_pairs(self.iter(), tracer);
    }
}

fn trace_pairs<'a>(
    pairs: impl Iterator<Item = (&'a (impl Trace + 'a), &'a (impl Trace + 'a))>,
    tracer: &mut Tracer<'_>,
) {
    for (key, value) in pairs {
        key.trace(tracer);
        value.trace(tracer);
    }
}

impl<T: Trace, E: Trace> Trace for Result<T, E> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        match self {
            Ok(value) => value.trace(tracer),
            Err(error) => error.trace(tracer),
        }
    }
}

impl<T: Trace + ?Sized> Trace for Box<T> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        (**self).trace(tracer);
    }
}

/// While it is shared, its handles are roots.
impl<T: Trace + ?Sized> Trace for Arc<T> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        if Self::strong_count(self) == 1 && Self::weak_count(self) == 0 {
            (**self).trace(tracer);
        }
    }
}

/// While it is being changed, its handles are roots.
impl<T: Trace + ?Sized> Trace for RefCell<T> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.try_borrow().into_iter().for_each(|inner| inner.trace(tracer));
    }
}

impl<T: Trace> Trace for OnceCell<T> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.get().into_iter().for_each(|inner| inner.trace(tracer));
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),+))*) => {$(
        impl<$($type: Trace),+> Trace for ($($type,)+) {
            fn trace(&self, tracer: &mut Tracer<'_>) {
                $(self.$index.trace(tracer);)+
            }
        }
    )*};
}

tuples! { (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) }

#[cfg(target_has_atomic = "64")]
without_handles!(core::sync::atomic::AtomicI64, core::sync::atomic::AtomicU64);

#[cfg(feature = "std")]
mod hosted {
    use std::collections::{HashMap, HashSet};
    use std::sync::{Mutex, OnceLock, RwLock};

    use super::{Trace, Tracer, trace_pairs};

    without_handles!(std::path::PathBuf, std::time::Instant, std::time::SystemTime);
    collections! { <S> HashSet<T, S>; }

    impl<K: Trace, V: Trace, S> Trace for HashMap<K, V, S> {
        fn trace(&self, tracer: &mut Tracer<'_>) {
            trace_pairs(self.iter(), tracer);
        }
    }

    /// While it is locked, its handles are roots.
    impl<T: Trace + ?Sized> Trace for Mutex<T> {
        fn trace(&self, tracer: &mut Tracer<'_>) {
            self.try_lock().into_iter().for_each(|inner| inner.trace(tracer));
        }
    }

    /// While it is locked for writing, its handles are roots.
    impl<T: Trace + ?Sized> Trace for RwLock<T> {
        fn trace(&self, tracer: &mut Tracer<'_>) {
            self.try_read().into_iter().for_each(|inner| inner.trace(tracer));
        }
    }

    impl<T: Trace> Trace for OnceLock<T> {
        fn trace(&self, tracer: &mut Tracer<'_>) {
            self.get().into_iter().for_each(|inner| inner.trace(tracer));
        }
    }
}
