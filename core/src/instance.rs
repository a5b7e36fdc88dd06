//! The Rust data of instances and of functions, and the ways to borrow it.
//!
//! The data is behind a `RefCell`, for calls that come back into the same instance, and a count, for futures that
//! outlast a call. It is lent exclusively only when neither is in use.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::string::String;
use core::any::{Any, TypeId, type_name};
use core::cell::{Ref, RefCell, RefMut};
use core::ops::Deref;
use core::ptr::NonNull;

use ferrite_js_vm::global_heap::{self, Counted, Reserved};
use ferrite_js_vm::{self as vm, HostData, Object, Persistent, Vm};

use crate::class::{ClassRecord, registered_class};
use crate::panic::{Contained, contain};
use crate::{Context, Declarations, Error, FromJs, IntoJs, Result, Trace, Tracer, Value};

/// [`Trace::trace`] for one type, on data of that type.
pub(crate) type ErasedTrace = fn(&dyn Any, &mut Tracer<'_>);

pub(crate) fn trace_as<T: Trace + 'static>(data: &dyn Any, tracer: &mut Tracer<'_>) {
    data.downcast_ref::<T>().into_iter().for_each(|data| data.trace(tracer));
}

/// A share of some data. Any other share than that of its [`Data`] gives access only to what is `Sync`.
struct Share(Counted<dyn Any>);

// SAFETY: only data that is `Send` is put in one, and only `Data` reaches it through one.
unsafe impl Send for Share {}

pub(crate) struct Data {
    value: Contained<RefCell<Share>>,
    trace: Option<ErasedTrace>,
}

impl Data {
    pub fn new<T: Send + 'static>(value: T, trace: Option<ErasedTrace>) -> Reserved<Self> {
        let share = Share(Counted::erased(value)?);
        Ok(Self { value: Contained::new(RefCell::new(share)), trace })
    }

    #[cfg(feature = "image")]
    pub fn type_id_of_value(&self) -> Option<TypeId> {
        self.value.get().try_borrow().ok().map(|share| (*share.0).type_id())
    }

    /// That of `value`, which is to be an instance of `T`.
    #[inline]
    pub fn of<'a, T: 'static>(vm: &Vm, value: vm::Value<'a>) -> Result<&'a Self> {
        let data = value.as_object().and_then(|object| (object.host_data(vm)? as &dyn Any).downcast_ref());
        data.ok_or_else(|| not_an_instance::<T>(vm))
    }

    #[inline]
    pub fn borrow<T: 'static>(&self, vm: &Vm) -> Result<Ref<'_, T>> {
        let share = self.value.get().try_borrow().map_err(|_| in_use::<T>(vm))?;
        Ref::filter_map(share, |share| upcast(vm, &*share.0)).map_err(|_| not_an_instance::<T>(vm))
    }

    #[inline]
    pub fn borrow_mut<T: 'static>(&self, vm: &Vm) -> Result<RefMut<'_, T>> {
        let share = self.value.get().try_borrow_mut().ok().filter(|share| share.0.count() == 1);
        let share = share.ok_or_else(|| in_use::<T>(vm))?;
        RefMut::filter_map(share, |share| upcast_mut(vm, share.0.get_mut()?))
            .map_err(|_| not_an_instance::<T>(vm))
    }

    pub fn share<T: Sync + 'static>(&self, vm: &Vm) -> Result<Shared<T>> {
        let part = NonNull::from(&*self.borrow::<T>(vm)?);
        Ok(Shared { part, whole: Share(self.value.get().borrow().0.clone()) })
    }
}

impl HostData for Data {
    fn show_handles(&self, visit: &mut dyn FnMut(&Persistent)) {
        // Data that is shared can outlive its object, so its handles are roots.
        let share = self.value.get().try_borrow().ok().filter(|share| share.0.count() == 1);
        if let Some((trace, share)) = self.trace.zip(share) {
            _ = contain(|| trace(&*share.0, &mut Tracer(visit)));
        }
    }
}

/// The part of `data` that is a `T`: itself, or that of a class which it extends.
#[inline]
fn upcast<'a, T: 'static>(vm: &Vm, mut data: &'a dyn Any) -> Option<&'a T> {
    while !data.is::<T>() {
        data = ClassRecord::of(vm, data.type_id())?.parent.as_ref()?.part(data)?;
    }
    data.downcast_ref()
}

#[inline]
fn upcast_mut<'a, T: 'static>(vm: &Vm, mut data: &'a mut dyn Any) -> Option<&'a mut T> {
    while !data.is::<T>() {
        data = ClassRecord::of(vm, (*data).type_id())?.parent.as_ref()?.part_mut(data)?;
    }
    data.downcast_mut()
}

#[cold]
fn not_an_instance<T: 'static>(vm: &Vm) -> Error {
    let class = ClassRecord::of(vm, TypeId::of::<T>()).map_or("any class", |class| &class.key);
    Error::conversion(format_args!("the value is not an instance of {class}"))
}

#[cold]
fn in_use<T: 'static>(vm: &Vm) -> Error {
    let class = ClassRecord::of(vm, TypeId::of::<T>()).map_or("any class", |class| &class.key);
    Error::conversion(format_args!("the value is in use by a method of {class}"))
}

/// Becomes a new instance of the [`Class`](crate::Class) that the engine has for `T`.
#[derive(Clone, Debug)]
pub struct Instance<T>(pub T);

impl<T: Send + 'static> IntoJs for Instance<T> {
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        cx.enter(|cx| {
            let class = ClassRecord::of(cx, TypeId::of::<T>());
            let key = global_heap::concat(&[class.map_or("", |class| &class.key)])?;
            let data = Data::new(self.0, class.and_then(|class| class.trace))?;
            let Some((_, prototype)) = registered_class(cx, &key)? else {
                return Err(Error::conversion(format_args!(
                    "the engine has no class for {}",
                    type_name::<T>()
                ))
                .into());
            };
            let data: Box<Data> = global_heap::boxed(data)?;
            Ok(Object::of_host(cx, Some(prototype), data).map(|object| Value::keep(cx, object.into()))??)
        })
    }

    fn typescript_type(declarations: &mut Declarations) -> String {
        declarations.class::<T>()
    }
}

/// The Rust data of an instance, for as long as it is kept: for a method's future, or as a parameter that takes an
/// instance. While one exists, the methods that take `&mut T` throw.
pub struct Shared<T> {
    part: NonNull<T>,
    whole: Share,
}

// SAFETY: it gives out only a `&T`.
unsafe impl<T: Sync> Send for Shared<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Shared<T> {}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: it was borrowed from the whole, which our share keeps alive and from being lent exclusively.
        unsafe { self.part.as_ref() }
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self { part: self.part, whole: Share(self.whole.0.clone()) }
    }
}

impl<T: Sync + 'static> FromJs for Shared<T> {
    fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
        Data::of::<T>(cx.vm(), value.peek(cx.vm())?)?.share(cx.vm())
    }

    fn typescript_type(declarations: &mut Declarations) -> String {
        declarations.class::<T>()
    }
}

impl Value {
    /// Lends `work` the Rust data of this instance of a [`Class`](crate::Class).
    pub fn with_instance<T: 'static, R>(&self, cx: &Context, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        Ok(work(&mut *Data::of::<T>(cx.vm(), self.peek(cx.vm())?)?.borrow_mut(cx.vm())?))
    }
}
