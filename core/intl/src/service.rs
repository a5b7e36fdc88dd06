//! What the constructors share: their objects, and the cache of formatters behind those.
//!
//! The fuel for a call never depends on what the cache holds, so that it is the same after a snapshot.

use alloc::collections::VecDeque;
use alloc::string::String;
use alloc::sync::Arc;
use core::any::Any;
use core::cell::RefCell;

use ferrite_js_vm::library::NativeSpec;
use ferrite_js_vm::{
    Attributes, Bytes, Call, Class, Intrinsic, JsString, NativeFunction, Object, Property, PropertyKey,
    Result, Scope, Symbol, SymbolKind, Value, Vm, global_heap, range_error, type_error,
};

use crate::locale;
use crate::options::Options;
use crate::parts::array_of;
use crate::resolved::Resolved;

ferrite_js_vm::slots! {
    /// The intrinsic that is the prototype of this kind of object.
    pub KIND,
    /// A service's `Resolved`, as bytes. Other objects keep their own state here.
    pub STATE,
    /// A service's `format` or `compare`, once that has been asked for.
    pub EXTRA,
}

const KEPT_FORMATTERS: usize = 64;
/// More than any formatter takes while it is made. Nearly all of its data stays in the program's image.
const FORMATTER_BYTES: usize = 64 << 10;
/// More than a call takes for its tags, its options and the text that it makes.
const WORKING_BYTES: usize = 16 << 10;
const RESOLVE_FUEL: u32 = 300;
const USE_FUEL: u32 = 10;

/// A constructor's arguments.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub locales: Value<'a>,
    pub options: Value<'a>,
}

/// The formatter behind the objects of one constructor.
pub trait Service: Any + Send + Sync + Sized {
    const NAME: &str;
    const PROTOTYPE: Intrinsic;
    /// Whether each use takes from the global heap.
    const MAKES_TEXT: bool = true;

    fn resolve(cx: &mut Scope<'_>, request: Request<'_>) -> Result<Resolved>;

    /// `None` if this build lacks some of the data.
    fn build(resolved: &Resolved) -> Option<Self>;

    /// What `resolvedOptions` gives.
    fn report(&self, _vm: &Vm, resolved: Resolved) -> Resolved {
        resolved
    }
}

/// Ends the run unless the global allocator has room for a call's small requests.
pub fn check_room(vm: &Vm) -> Result<()> {
    vm.or_out_of_memory(global_heap::probe(WORKING_BYTES))
}

pub fn prepare_to_resolve(vm: &Vm) -> Result<()> {
    vm.charge(RESOLVE_FUEL)?;
    check_room(vm)
}

fn prepare_to_use<T: Service>(vm: &Vm) -> Result<()> {
    vm.charge(USE_FUEL)?;
    if T::MAKES_TEXT { check_room(vm) } else { Ok(()) }
}

/// Formatters and their keys, the newest first.
#[derive(Default)]
struct Cache(RefCell<VecDeque<(String, Arc<dyn Any + Send + Sync>)>>);

fn find<T: Service>(vm: &Vm, is_key: impl Fn(&str) -> bool) -> Result<Option<Arc<T>>> {
    let cache = vm.library_cache::<Cache>()?.0.borrow();
    let mut matches = cache.iter().filter(|(key, _)| is_key(key));
    Ok(matches.find_map(|(_, formatter)| formatter.clone().downcast().ok()))
}

/// Lends `work` a formatter that has been made, and makes that the first to be found. Sorting asks for one again and
/// again, and a share in it would cost more than a comparison.
#[inline]
fn lend<T: Service, R>(
    vm: &Vm,
    is_key: impl Fn(&str) -> bool,
    work: impl FnOnce(&T) -> R,
) -> Result<Option<R>> {
    let mut cache = vm.library_cache::<Cache>()?.0.borrow_mut();
    let Some(index) = cache.iter().position(|(key, _)| is_key(key)) else { return Ok(None) };
    if index > 0 {
        cache.swap(0, index);
    }
    cache[0].1.downcast_ref().map(|formatter| prepare_to_use::<T>(vm).map(|()| work(formatter))).transpose()
}

/// As [`formatter_of`], if the formatter has been made.
#[inline]
pub fn with_own<T: Service, R>(vm: &Vm, value: Value<'_>, work: impl FnOnce(&T) -> R) -> Result<Option<R>> {
    let Some(object) = as_kind(vm, value, T::PROTOTYPE) else { return Ok(None) };
    lend(vm, |key| key.as_bytes() == resolved_bytes(vm, object), work)
}

fn keep<T: Service>(vm: &Vm, key: String, formatter: &Arc<T>) -> Result<()> {
    let mut cache = vm.library_cache::<Cache>()?.0.borrow_mut();
    cache.truncate(KEPT_FORMATTERS - 1);
    cache.push_front((key, formatter.clone()));
    Ok(())
}

pub fn formatter<T: Service>(cx: &mut Scope<'_>, resolved: &Resolved) -> Result<Arc<T>> {
    if let Some(formatter) = find(cx, |key| key == resolved.0)? {
        return Ok(formatter);
    }
    cx.or_out_of_memory(global_heap::probe(FORMATTER_BYTES))?;
    cx.check_clock_soon();
    let Some(formatter) = T::build(resolved).map(Arc::new) else {
        return Err(range_error!(cx, "this build has no data for such an Intl.{}", T::NAME));
    };
    keep(cx, resolved.0.clone(), &formatter)?;
    Ok(formatter)
}

/// The formatter for a method such as `toLocaleString`. A request that can run no script is not even resolved
/// again. `purpose` tells apart the ways in which `resolve` could treat one request.
pub fn for_method<T: Service>(
    cx: &mut Scope<'_>,
    purpose: char,
    request: Request<'_>,
    resolve: impl FnOnce(&mut Scope<'_>, Request<'_>) -> Result<Resolved>,
) -> Result<Arc<T>> {
    fn plain_tag<'a>(vm: &'a Vm, request: Request<'_>) -> Option<&'a str> {
        match request.locales.as_string() {
            _ if !request.options.is_undefined() || vm.is_rehearsing() => None,
            Some(tag) => tag.try_chars(vm)?.as_ascii().filter(|tag| (1..64).contains(&tag.len())),
            None => request.locales.is_undefined().then_some(""),
        }
    }

    let Some(tag) = plain_tag(cx, request) else {
        prepare_to_resolve(cx)?;
        let resolved = resolve(cx, request)?;
        return formatter(cx, &resolved);
    };
    prepare_to_use::<T>(cx)?;
    if let Some(formatter) = find(cx, |key| key.strip_prefix(purpose) == Some(tag))? {
        return Ok(formatter);
    }
    check_room(cx)?;
    let key = alloc::format!("{purpose}{tag}");
    let formatter =
        cx.without_fuel(|cx| resolve(cx, request).and_then(|resolved| formatter(cx, &resolved)))?;
    keep(cx, key, &formatter)?;
    Ok(formatter)
}

/// An object of `Intl` whose kind is the one with this prototype.
pub fn as_kind<'a>(vm: &Vm, value: Value<'a>, prototype: Intrinsic) -> Option<Object<'a>> {
    let object = value.as_instance(vm, Class::Intl)?;
    (object.peek_internal(vm, KIND) == Value::int(prototype as i32)).then_some(object)
}

pub fn require_kind<'a>(
    cx: &mut Scope<'_>,
    value: Value<'a>,
    prototype: Intrinsic,
    name: &str,
) -> Result<Object<'a>> {
    as_kind(cx, value, prototype).ok_or_else(|| type_error!(cx, "{} is not an Intl.{name}", value.show(cx)))
}

fn resolved_bytes<'a>(vm: &'a Vm, object: Object<'_>) -> &'a [u8] {
    object.peek_internal(vm, STATE).as_cell::<Bytes>(vm).map_or(&[], |bytes| bytes.as_slice(vm))
}

pub fn resolved_of(vm: &Vm, object: Object<'_>) -> Resolved {
    Resolved(String::from_utf8_lossy(resolved_bytes(vm, object)).into_owned())
}

/// The formatter of an object, which has to be of this service.
pub fn formatter_of<T: Service>(cx: &mut Scope<'_>, value: Value<'_>) -> Result<Arc<T>> {
    let object = require_kind(cx, value, T::PROTOTYPE, T::NAME)?;
    prepare_to_use::<T>(cx)?;
    let bytes = resolved_bytes(cx, object);
    match find(cx, |key| key.as_bytes() == bytes)? {
        Some(formatter) => Ok(formatter),
        None => check_room(cx).and_then(|()| formatter(cx, &resolved_of(cx, object))),
    }
}

pub fn construct<'s, T: Service>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    match call.new_target() {
        Some(_) => construct_or_call::<T>(cx, call),
        None => Err(type_error!(cx, "Intl.{} must be called with new", T::NAME)),
    }
}

pub fn construct_or_call<'s, T: Service>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let prototype = call.new_target().unwrap_or(call.callee()).prototype_for_instances(cx, T::PROTOTYPE)?;
    prepare_to_resolve(cx)?;
    let resolved = T::resolve(cx, Request { locales: call.arg(0), options: call.arg(1) })?;
    let state = Bytes::from_slice(cx, resolved.0.as_bytes())?;
    let slots = [Value::int(T::PROTOTYPE as i32), state.into(), Value::UNDEFINED];
    Object::new(cx, Class::Intl, Some(prototype), &slots).map(Value::from)
}

/// A value that each realm has one of. It is kept on the intrinsic that scripts cannot reach.
pub fn realm_value<'s>(
    cx: &mut Scope<'s>,
    name: &str,
    make: impl FnOnce(&mut Scope<'s>) -> Result<Value<'s>>,
) -> Result<Value<'s>> {
    let holder = cx.intrinsic(Intrinsic::LibraryScope)?;
    let key = PropertyKey::from_text(cx, name.as_bytes())?;
    if !holder.has_own_property(cx, key)? {
        let value = make(cx)?;
        holder.put_own(cx, key, Property::data(value, Attributes::FROZEN))?;
    }
    holder.get(cx, key)
}

fn fallback_key<'s>(cx: &mut Scope<'s>) -> Result<PropertyKey<'s>> {
    let symbol = realm_value(cx, "%Intl.FallbackSymbol%", |cx| {
        let description = JsString::new(cx, "IntlLegacyConstructedSymbol")?;
        Symbol::new(cx, SymbolKind::Unique, Some(description)).map(Value::from)
    });
    symbol?.to_property_key(cx)
}

/// For the two constructors that the first edition let a script call on an object of its own.
pub fn construct_or_chain<'s, T: Service>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let made = construct_or_call::<T>(cx, call)?;
    match call.this().as_object() {
        Some(this)
            if call.new_target().is_none()
                && Value::from(call.callee()).ordinary_has_instance(cx, this.into())? =>
        {
            let key = fallback_key(cx)?;
            this.define(cx, key, &Property::data(made, Attributes::FROZEN).into())?;
            Ok(this.into())
        }
        _ => Ok(made),
    }
}

/// The receiver, or the object that [`construct_or_chain`] gave it.
fn unwrap_receiver<'s, T: Service>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Object<'s>> {
    let mut this = call.this();
    let constructor = match T::PROTOTYPE {
        _ if as_kind(cx, this, T::PROTOTYPE).is_some() => None,
        Intrinsic::NumberFormatPrototype => Some(Intrinsic::NumberFormat),
        Intrinsic::DateTimeFormatPrototype => Some(Intrinsic::DateTimeFormat),
        _ => None,
    };
    if let Some(constructor) = constructor
        && Value::from(cx.intrinsic(constructor)?).ordinary_has_instance(cx, this)?
    {
        let key = fallback_key(cx)?;
        this = this.get(cx, key)?;
    }
    require_kind(cx, this, T::PROTOTYPE, T::NAME)
}

/// The getter of `format` or `compare`. The function's one capture is the object.
pub fn bound_function<'s, T: Service>(
    cx: &mut Scope<'s>,
    call: Call<'s>,
    spec: &'static NativeSpec,
) -> Result<Value<'s>> {
    let this = unwrap_receiver::<T>(cx, call)?;
    if this.peek_internal(cx, EXTRA).is_undefined() {
        let function = NativeFunction::closure(cx, T::PROTOTYPE, spec, &[this.into()])?;
        this.set_internal(cx, EXTRA, function);
    }
    Ok(this.internal(cx, EXTRA))
}

pub fn resolved_options<'s, T: Service>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = unwrap_receiver::<T>(cx, call)?;
    prepare_to_resolve(cx)?;
    formatter_of::<T>(cx, this.into())?.report(cx, resolved_of(cx, this)).to_object(cx)
}

pub fn supported_locales_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let requested = locale::requested(cx, call.arg(0))?;
    Options::coerced(cx, call.arg(1))?.check_locale_matcher(cx)?;
    let supported = requested.iter().filter(|tag| locale::best_available(&tag.id).is_some());
    array_of(cx, supported.map(alloc::string::ToString::to_string))
}

/// The table of a service's constructor.
macro_rules! constructor {
    ($service:ident, $length:literal, $function:ident) => {{
        use ferrite_js_vm::library::{NativeSpec, ObjectSpec, method, prototype};
        use $crate::service::{self, Service};
        ObjectSpec::function(
            NativeSpec::constructor($service::NAME, $length, service::$function::<$service>),
            &[prototype($service::PROTOTYPE), method("supportedLocalesOf", 1, service::supported_locales_of)],
        )
    }};
}

pub(crate) use constructor;
