//! Functions and objects that the host defines. Their Rust parts sit in side tables, by index, so the
//! heap holds no address of theirs and needs no destructor.
//!
//! A *bound* function is fixed when the engine is made, and lasts as long. Any other part is dropped
//! by the collection that finds its object dead.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::RefCell;
use core::ptr::NonNull;

use crate::global_heap::{self, Reserved};
use crate::heap::Handle;
use crate::library::NativeSpec;
use crate::objects::native_function::NativeId;
use crate::{Call, Class, Intrinsic, JsString, NativeFunction, Object, Persistent, Result, Scope, Value, Vm};

/// The Rust part of a host function. It must not unwind, since compiled frames may be under it.
pub trait HostFunction: Send {
    fn call<'s>(&self, cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>>;

    /// As [`HostData::show_handles`].
    fn show_handles(&self, _visit: &mut dyn FnMut(&Persistent)) {}
}

/// The Rust part of a host object. No method may unwind.
pub trait HostData: Any + Send {
    /// Shows the collector the handles that it owns, so that they are no roots.
    fn show_handles(&self, _visit: &mut dyn FnMut(&Persistent)) {}

    /// The bytes that it lends to an `ArrayBuffer`.
    fn lent_bytes(&self) -> Option<LentBytes> {
        None
    }
}

/// Bytes that belong to a [`HostData`].
#[derive(Clone, Copy)]
pub struct LentBytes(pub(crate) NonNull<[u8]>);

// SAFETY: it stands for a `&mut [u8]`.
unsafe impl Send for LentBytes {}

impl LentBytes {
    /// # Safety
    /// For as long as the part that gives them is in an engine, the bytes stay valid and nothing else uses them.
    pub unsafe fn new(bytes: NonNull<[u8]>) -> Self {
        Self(bytes)
    }
}

/// Where a host function's Rust part is.
pub enum HostTarget {
    /// At this index of [`Vm::bound_functions`].
    Bound(u32),
    Owned(Box<dyn HostFunction>),
}

/// What a script can see of a host function.
#[derive(Clone, Copy)]
pub struct HostSignature<'a> {
    pub name: JsString<'a>,
    pub length: u8,
    pub is_constructor: bool,
}

crate::slots! {
    /// A host function's captures. The index is negated, bit by bit, for a bound function.
    INDEX,
    NAME,
}

/// Dropping a part must not unwind, since compiled frames may be under a collection.
enum Part {
    Function(Box<dyn HostFunction>),
    Data(Box<dyn HostData>),
}

impl Part {
    fn show_handles(&self, visit: &mut dyn FnMut(&Persistent)) {
        match self {
            Self::Function(function) => function.show_handles(visit),
            Self::Data(data) => data.show_handles(visit),
        }
    }
}

#[derive(Default)]
struct Table {
    /// Each part, with the offset of its object.
    entries: Vec<Option<(u32, Part)>>,
    free: Vec<u32>,
    /// The entries since the last collection; a minor one cannot find any other dead.
    young: Vec<u32>,
}

impl Table {
    /// Adds an empty entry. Both lists get room for all entries now, since a collection cannot fail.
    fn grow(&mut self) -> Reserved<u32> {
        let index = self.entries.len();
        for list in [&mut self.free, &mut self.young] {
            list.try_reserve(index + 1 - list.len())?;
        }
        global_heap::push(&mut self.entries, None)?;
        Ok(index as u32)
    }
}

#[derive(Default)]
pub(crate) struct HostParts(RefCell<Table>);

impl HostParts {
    fn add(&self, object: Object<'_>, part: Part) -> Reserved<u32> {
        let table = &mut *self.0.borrow_mut();
        let index = table.free.pop().map_or_else(|| table.grow(), Ok)?;
        table.entries[index as usize] = Some((object.offset(), part));
        table.young.push(index);
        Ok(index)
    }

    /// Shows `visit` the handles in the parts of the objects that `is_wanted` picks by their offsets.
    pub fn show_handles(&self, is_wanted: &dyn Fn(u32) -> bool, visit: &mut dyn FnMut(&Persistent)) {
        let table = self.0.borrow();
        let wanted = table.entries.iter().flatten().filter(|(object, _)| is_wanted(*object));
        wanted.for_each(|(_, part)| part.show_handles(visit));
    }

    /// Shows `visit` the handles in the part of `object`, if it has one.
    pub fn show_handles_of(&self, vm: &Vm, object: Object<'_>, visit: &mut dyn FnMut(&Persistent)) {
        let index = match NativeFunction::of(vm, object) {
            Some(function) => function.is_hosts(vm).then(|| function.host_index(vm) as u32),
            None => object.host_index(vm),
        };
        let table = self.0.borrow();
        let entry = index.and_then(|index| table.entries.get(index as usize)?.as_ref());
        // An object that is being made has no index yet.
        if let Some((_, part)) = entry.filter(|(owner, _)| *owner == object.offset()) {
            part.show_handles(visit);
        }
    }

    /// After cells have moved.
    pub fn relocate(&self, forwarded: impl Fn(u32) -> u32) {
        self.0.borrow_mut().entries.iter_mut().flatten().for_each(|(object, _)| *object = forwarded(*object));
    }

    /// After marking: drops the parts of dead objects. Their destructors cannot reach the engine.
    pub fn drop_dead(&self, vm: &Vm, is_full: bool) {
        let Table { entries, free, young } = &mut *self.0.borrow_mut();
        if is_full {
            young.clear();
            young.extend(0..entries.len() as u32);
        }
        for index in young.drain(..) {
            if entries[index as usize].take_if(|(object, _)| !vm.is_live(*object)).is_some() {
                free.push(index);
            }
        }
    }
}

pub(crate) const fn host_spec(length: u8, is_constructor: bool) -> NativeSpec {
    NativeSpec { is_constructor, ..NativeSpec::new("", length, call_host) }
}

fn call_host<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let result = call_host_function(cx, call);
    // The host's code does not poll, however long it takes.
    #[cfg(feature = "debug")]
    cx.offer_sample();
    result
}

#[inline(always)]
fn call_host_function<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    cx.check_depth()?;
    let (vm, index) = (cx.vm(), call.capture(cx, INDEX).payload());
    if (index as i32) < 0 {
        return vm.bound_functions[!index as usize].call(cx, call);
    }
    let function: *const dyn HostFunction = match &vm.embedding.host_parts.0.borrow().entries[index as usize]
    {
        Some((_, Part::Function(function))) => &raw const **function,
        _ => unreachable!("a live host function has its part"),
    };
    // SAFETY: the frame keeps the callee alive, and so its part, which stays where it is in its box.
    unsafe { &*function }.call(cx, call)
}

impl Vm {
    /// Shows `visit` each object that has [`HostData`].
    pub fn for_each_host_object(&self, visit: &mut dyn FnMut(Object<'_>)) {
        for (offset, part) in self.embedding.host_parts.0.borrow().entries.iter().flatten() {
            if let Part::Data(_) = part {
                // SAFETY: the collection that finds an object dead drops its part.
                visit(unsafe { Object::from_offset(*offset) });
            }
        }
    }
}

impl NativeFunction<'_> {
    /// A function of the current realm that calls the host.
    pub fn of_host<'s>(
        cx: &mut Scope<'s>,
        signature: HostSignature<'_>,
        target: HostTarget,
    ) -> Result<Object<'s>> {
        let (realm, prototype) = (cx.realm(), cx.intrinsic(Intrinsic::FunctionPrototype)?);
        let id = NativeId::of_host(signature.length, signature.is_constructor);
        let object = Self::new(cx, realm, Some(prototype), id, &[Value::UNDEFINED, signature.name.into()])?;
        let index = match target {
            HostTarget::Bound(index) => !index,
            HostTarget::Owned(function) => {
                cx.or_out_of_memory(cx.embedding.host_parts.add(object, Part::Function(function)))?
            }
        };
        object.set_internal(cx, Self::FIRST_CAPTURE + INDEX, index as i32);
        Ok(object)
    }

    fn host_index(self, vm: &Vm) -> i32 {
        self.object().peek_internal(vm, Self::FIRST_CAPTURE + INDEX).payload() as i32
    }

    pub(crate) fn owns_host_part(self, vm: &Vm) -> bool {
        self.is_hosts(vm) && self.host_index(vm) >= 0
    }

    pub(crate) fn rebind(self, vm: &Vm, indices: &[u32]) {
        let index = !indices[!self.host_index(vm) as usize] as i32;
        // A page of a snapshot stays shared until it is written.
        if index != self.host_index(vm) {
            self.object().set_internal(vm, Self::FIRST_CAPTURE + INDEX, index);
        }
    }

    pub(crate) fn host_name(self, vm: &Vm) -> JsString<'_> {
        self.object().peek_internal(vm, Self::FIRST_CAPTURE + NAME).as_string().unwrap_or(JsString::empty())
    }
}

impl<'a> Object<'a> {
    /// An object of class `Host` that owns `data`.
    pub fn of_host(
        cx: &mut Scope<'a>,
        prototype: Option<Object<'_>>,
        data: Box<dyn HostData>,
    ) -> Result<Self> {
        let object = Self::new(cx, Class::Host, prototype, &[Value::UNDEFINED; 2])?;
        object.attach_host_data(cx, data).map(|()| object)
    }

    pub(super) fn attach_host_data(self, cx: &mut Scope<'_>, data: Box<dyn HostData>) -> Result<()> {
        let index = cx.or_out_of_memory(cx.embedding.host_parts.add(self, Part::Data(data)))?;
        self.set_internal(cx, 0, index);
        Ok(())
    }

    fn host_index(self, vm: &Vm) -> Option<u32> {
        self.is(vm, Class::Host).then(|| self.peek_internal(vm, 0).payload())
    }

    /// What [`of_host`](Self::of_host) was given, if that made this object.
    pub fn host_data(self, vm: &Vm) -> Option<&'a dyn HostData> {
        let data: *const dyn HostData =
            match vm.embedding.host_parts.0.borrow().entries.get(self.host_index(vm)? as usize)? {
                // An object from an image has another engine's index until it is given its part.
                Some((owner, Part::Data(data))) if *owner == self.offset() => &raw const **data,
                _ => return None,
            };
        // SAFETY: the object is alive for `'a`, and so is its part, which stays where it is in its box.
        Some(unsafe { &*data })
    }

    /// Takes the Rust part out of this object.
    ///
    /// # Safety
    /// Nothing that `host_data` gave for it is in use, and nothing looks at this object again.
    pub(crate) unsafe fn take_host_data(self, vm: &Vm) -> Option<Box<dyn HostData>> {
        struct Taken;
        impl HostData for Taken {}

        match vm.embedding.host_parts.0.borrow_mut().entries.get_mut(self.host_index(vm)? as usize)? {
            Some((_, Part::Data(data))) => Some(core::mem::replace(data, Box::new(Taken))),
            _ => None,
        }
    }
}
