//! `Proxy`. Each internal method calls the handler's trap, or else the target's own method, and checks
//! that the trap's answer does not contradict what the target has promised never to change.

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, method};
use ferrite_js_vm::{
    Call, Class, Descriptor, Exotic, Intrinsic, NativeFunction, Object, OrderedMap, Property, PropertyKey,
    Result, Scope, Throw, Value, Vector, names, type_error,
};

use crate::object::{descriptor, require_object, require_prototype};

ferrite_js_vm::slots! {
    after Object::PROXY_IS_CONSTRUCTOR;
    /// Both are null once it is revoked.
    TARGET,
    HANDLER,
}

pub static CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(NativeSpec::constructor("Proxy", 2, proxy), &[method("revocable", 2, revocable)])
        .closures(&[&REVOKE]);

static REVOKE: NativeSpec = NativeSpec::new("", 0, revoke);

fn proxy<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    if call.new_target().is_none() {
        return Err(type_error!(cx, "Proxy must be called with 'new'"));
    }
    create(cx, call)
}

/// ProxyCreate.
fn create<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let target = require_object(cx, call.arg(0), "a proxy's target")?;
    let handler = require_object(cx, call.arg(1), "a proxy's handler")?;
    let class = if target.is_callable(cx) { Class::CallableProxy } else { Class::Proxy };
    let slots = [target.is_constructor(cx).into(), target.into(), handler.into()];
    Object::new(cx, class, None, &slots).map(Value::from)
}

fn revocable<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let proxy = create(cx, call)?;
    let (revoke, result) =
        (NativeFunction::closure(cx, Intrinsic::Proxy, &REVOKE, &[proxy])?, Object::plain(cx)?);
    result.create(cx, "proxy", proxy)?;
    result.create(cx, "revoke", revoke)?;
    Ok(result.into())
}

fn revoke<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    if let Some(proxy) = call.capture(cx, 0).as_object() {
        call.set_capture(cx, 0, Value::NULL);
        proxy.set_internal(cx, TARGET, Value::NULL);
        proxy.set_internal(cx, HANDLER, Value::NULL);
    }
    Ok(Value::UNDEFINED)
}

/// A proxy's target; it throws if the proxy is revoked.
pub fn target<'s>(cx: &mut Scope<'s>, proxy: Object<'_>) -> Result<Object<'s>> {
    proxy.internal(cx, TARGET).as_object().ok_or_else(|| type_error!(cx, "the proxy has been revoked"))
}

struct Trap<'s> {
    name: &'static str,
    function: Value<'s>,
    handler: Value<'s>,
    target: Object<'s>,
}

impl<'s> Trap<'s> {
    /// The target of `proxy`, and its handler's trap if there is one.
    fn find(cx: &mut Scope<'s>, proxy: Object<'_>, name: &'static str) -> Result<(Object<'s>, Option<Self>)> {
        let key = ferrite_js_vm::JsString::literal(cx, name)?;
        let key = PropertyKey::from_string(cx, key)?;
        Self::find_by_key(cx, proxy, name, key)
    }

    /// As `find`, where the name is at hand as a key.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn find_by_key(
        cx: &mut Scope<'s>,
        proxy: Object<'_>,
        name: &'static str,
        key: PropertyKey<'_>,
    ) -> Result<(Object<'s>, Option<Self>)> {
        let (target, handler) = (target(cx, proxy)?, proxy.internal(cx, HANDLER));
        let known = handler.as_object().and_then(|handler| handler.try_get_cached(cx, key));
        let function = match cx.root(known.filter(|function| function.is_callable(cx))) {
            None => handler.get_method(cx, key)?,
            known => known,
        };
        Ok((target, function.map(|function| Self { name, function, handler, target })))
    }

    /// Calls the trap with the target, and then with up to three more arguments.
    #[inline]
    fn call(&self, cx: &mut Scope<'s>, rest: &[Value<'_>]) -> Result<Value<'s>> {
        let mut arguments = [self.target.into(); 4];
        arguments[1..=rest.len()].copy_from_slice(rest);
        self.function.call(cx, self.handler, &arguments[..=rest.len()])
    }

    fn ask(&self, cx: &mut Scope<'s>, rest: &[Value<'_>]) -> Result<bool> {
        Ok(self.call(cx, rest)?.to_boolean(cx))
    }

    /// Throws unless the trap's answer `is_consistent` with the target, in general or about one key.
    fn check(&self, cx: &mut Scope<'_>, is_consistent: bool, key: Option<PropertyKey<'_>>) -> Result<()> {
        if is_consistent { Ok(()) } else { Err(self.contradiction(cx, key)) }
    }

    #[cold]
    fn contradiction(&self, cx: &mut Scope<'_>, key: Option<PropertyKey<'_>>) -> Throw {
        let name = self.name;
        match key {
            Some(key) => {
                type_error!(cx, "the proxy's '{name}' trap contradicts its target about '{}'", key.show(cx))
            }
            None => type_error!(cx, "the proxy's '{name}' trap contradicts its target"),
        }
    }

    /// Throws unless the target's property, if there is one, could go away.
    fn check_absence(
        &self,
        cx: &mut Scope<'_>,
        key: PropertyKey<'_>,
        own: Option<Property<'_>>,
    ) -> Result<()> {
        let Some(own) = own else { return Ok(()) };
        let could_go = own.is_configurable() && self.target.is_extensible(cx)?;
        self.check(cx, could_go, Some(key))
    }

    /// The target's own property, if it is not configurable.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn fixed_property<'i>(&self, cx: &mut Scope<'i>, key: PropertyKey<'_>) -> Result<Option<Property<'i>>> {
        if self.target.plainly_lacks_fixed(cx, key) {
            return Ok(None);
        }
        Ok(self.target.get_own_property(cx, key)?.filter(|own| !own.is_configurable()))
    }

    /// Throws unless `claim` could describe the target's property, which is `own`.
    fn check_descriptor(
        &self,
        cx: &mut Scope<'_>,
        key: PropertyKey<'_>,
        claim: &Descriptor<'_>,
        own: Option<Property<'_>>,
        is_extensible: bool,
    ) -> Result<()> {
        let fixed = own.filter(|own| !own.is_configurable());
        let is_too_firm = match fixed {
            Some(fixed) => claim.writable == Some(false) && fixed.is_writable(),
            None => claim.configurable == Some(false),
        };
        let is_consistent = claim.is_compatible(cx, is_extensible, own)? && !is_too_firm;
        self.check(cx, is_consistent, Some(key))
    }

    /// Throws unless `prototype` could be the target's.
    fn check_prototype(&self, cx: &mut Scope<'_>, prototype: Option<Object<'_>>) -> Result<()> {
        let is_consistent = self.target.is_extensible(cx)? || self.target.get_prototype_of(cx)? == prototype;
        self.check(cx, is_consistent, None)
    }
}

/// `[[Call]]`, or `[[Construct]]` if the call has a new target.
pub fn call<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    cx.check_depth()?;
    let name = if call.new_target().is_some() { "construct" } else { "apply" };
    let (target, trap) = Trap::find(cx, call.callee(), name)?;
    let Some(trap) = trap else {
        return match call.new_target() {
            Some(new_target) => target.construct(cx, call.args(), new_target).map(Value::from),
            None => Value::from(target).call(cx, call.this(), call.args()),
        };
    };
    let arguments = Object::array_from(cx, call.args())?.into();
    let Some(new_target) = call.new_target() else { return trap.call(cx, &[call.this(), arguments]) };
    let result = trap.call(cx, &[arguments, new_target.into()])?;
    require_object(cx, result, "the result of a proxy's 'construct' trap").map(Value::from)
}

/// The internal methods of proxies.
pub struct ProxyMethods;

impl Exotic for ProxyMethods {
    fn get_prototype_of<'s>(&self, cx: &mut Scope<'s>, proxy: Object<'_>) -> Result<Option<Object<'s>>> {
        let (target, trap) = Trap::find(cx, proxy, "getPrototypeOf")?;
        let Some(trap) = trap else { return target.get_prototype_of(cx) };
        let result = trap.call(cx, &[])?;
        let prototype = require_prototype(cx, result)?;
        trap.check_prototype(cx, prototype)?;
        Ok(prototype)
    }

    fn set_prototype_of(
        &self,
        cx: &mut Scope<'_>,
        proxy: Object<'_>,
        prototype: Option<Object<'_>>,
    ) -> Result<bool> {
        let (target, trap) = Trap::find(cx, proxy, "setPrototypeOf")?;
        let Some(trap) = trap else { return target.set_prototype_of(cx, prototype) };
        let is_done = trap.ask(cx, &[prototype.map_or(Value::NULL, Value::from)])?;
        if is_done {
            trap.check_prototype(cx, prototype)?;
        }
        Ok(is_done)
    }

    fn is_extensible(&self, cx: &mut Scope<'_>, proxy: Object<'_>) -> Result<bool> {
        let (target, trap) = Trap::find(cx, proxy, "isExtensible")?;
        let Some(trap) = trap else { return target.is_extensible(cx) };
        let (answer, truth) = (trap.ask(cx, &[])?, target.is_extensible(cx)?);
        trap.check(cx, answer == truth, None)?;
        Ok(answer)
    }

    fn prevent_extensions(&self, cx: &mut Scope<'_>, proxy: Object<'_>) -> Result<bool> {
        let (target, trap) = Trap::find(cx, proxy, "preventExtensions")?;
        let Some(trap) = trap else { return target.prevent_extensions(cx) };
        let is_done = trap.ask(cx, &[])?;
        let is_consistent = !is_done || !target.is_extensible(cx)?;
        trap.check(cx, is_consistent, None)?;
        Ok(is_done)
    }

    fn get_own_property<'s>(
        &self,
        cx: &mut Scope<'s>,
        proxy: Object<'_>,
        key: PropertyKey<'_>,
    ) -> Result<Option<Property<'s>>> {
        let (target, trap) = Trap::find(cx, proxy, "getOwnPropertyDescriptor")?;
        let Some(trap) = trap else { return target.get_own_property(cx, key) };
        let name = key.to_value(cx)?;
        let result = trap.call(cx, &[name])?;
        if !result.is_undefined() {
            require_object(cx, result, "a property descriptor")?;
        }
        let own = target.get_own_property(cx, key)?;
        if result.is_undefined() {
            return trap.check_absence(cx, key, own).map(|()| None);
        }
        let is_extensible = target.is_extensible(cx)?;
        let property = descriptor::parse(cx, result)?.applied_to(None);
        trap.check_descriptor(cx, key, &property.into(), own, is_extensible)?;
        Ok(Some(property))
    }

    fn define_own_property(
        &self,
        cx: &mut Scope<'_>,
        proxy: Object<'_>,
        key: PropertyKey<'_>,
        claim: &Descriptor<'_>,
    ) -> Result<bool> {
        let (target, trap) = Trap::find(cx, proxy, "defineProperty")?;
        let Some(trap) = trap else { return target.define_own_property(cx, key, claim) };
        let arguments = [key.to_value(cx)?, descriptor::to_object(cx, claim)?.into()];
        let is_done = trap.ask(cx, &arguments)?;
        if is_done {
            let (own, is_extensible) = (target.get_own_property(cx, key)?, target.is_extensible(cx)?);
            trap.check_descriptor(cx, key, claim, own, is_extensible)?;
        }
        Ok(is_done)
    }

    fn has_property(&self, cx: &mut Scope<'_>, proxy: Object<'_>, key: PropertyKey<'_>) -> Result<bool> {
        let (target, trap) = Trap::find(cx, proxy, "has")?;
        let Some(trap) = trap else { return target.has_property(cx, key) };
        let name = key.to_value(cx)?;
        let is_present = trap.ask(cx, &[name])?;
        if !is_present {
            let own = target.get_own_property(cx, key)?;
            trap.check_absence(cx, key, own)?;
        }
        Ok(is_present)
    }

    fn get<'s>(
        &self,
        cx: &mut Scope<'s>,
        proxy: Object<'_>,
        key: PropertyKey<'_>,
        receiver: Value<'_>,
    ) -> Result<Value<'s>> {
        let (target, trap) = Trap::find_by_key(cx, proxy, "get", names::GET)?;
        let Some(trap) = trap else { return target.get_with_receiver(cx, key, receiver) };
        let name = key.to_value(cx)?;
        let value = trap.call(cx, &[name, receiver])?;
        let is_consistent = match trap.fixed_property(cx, key)? {
            Some(fixed) if fixed.is_accessor() => !fixed.value.is_undefined() || value.is_undefined(),
            Some(fixed) => fixed.is_writable() || value.same_value(cx, fixed.value)?,
            None => true,
        };
        trap.check(cx, is_consistent, Some(key))?;
        Ok(value)
    }

    fn set(
        &self,
        cx: &mut Scope<'_>,
        proxy: Object<'_>,
        key: PropertyKey<'_>,
        value: Value<'_>,
        receiver: Value<'_>,
    ) -> Result<bool> {
        let (target, trap) = Trap::find_by_key(cx, proxy, "set", names::SET)?;
        let Some(trap) = trap else { return target.set_with_receiver(cx, key, value, receiver) };
        let name = key.to_value(cx)?;
        if !trap.ask(cx, &[name, value, receiver])? {
            return Ok(false);
        }
        let is_consistent = match trap.fixed_property(cx, key)? {
            Some(fixed) if fixed.is_accessor() => !fixed.setter.is_undefined(),
            Some(fixed) => fixed.is_writable() || value.same_value(cx, fixed.value)?,
            None => true,
        };
        trap.check(cx, is_consistent, Some(key))?;
        Ok(true)
    }

    fn delete(&self, cx: &mut Scope<'_>, proxy: Object<'_>, key: PropertyKey<'_>) -> Result<bool> {
        let (target, trap) = Trap::find(cx, proxy, "deleteProperty")?;
        let Some(trap) = trap else { return target.delete(cx, key) };
        let name = key.to_value(cx)?;
        let is_done = trap.ask(cx, &[name])?;
        if is_done {
            let own = target.get_own_property(cx, key)?;
            trap.check_absence(cx, key, own)?;
        }
        Ok(is_done)
    }

    fn own_keys<'s>(&self, cx: &mut Scope<'s>, proxy: Object<'_>) -> Result<Vector<'s>> {
        let (target, trap) = Trap::find(cx, proxy, "ownKeys")?;
        let Some(trap) = trap else { return target.own_keys(cx) };
        let result = trap.call(cx, &[])?;
        let keys = key_list(cx, result)?;
        let listed = key_set(cx, keys)?;
        let (is_extensible, target_keys) = (target.is_extensible(cx)?, target.own_keys(cx)?);
        // Every one of the target's properties is looked at before any complaint.
        let mut missing = None;
        for index in 0..target_keys.len(cx) {
            let cx = &mut cx.turn()?;
            let key = target_keys.key(cx, index);
            let must_be_listed = trap.fixed_property(cx, key)?.is_some() || !is_extensible;
            if must_be_listed && listed.get(cx, key.to_raw_value())?.is_none() {
                missing = missing.or(Some(index));
            }
        }
        let missing = missing.map(|index| target_keys.key(cx, index));
        let has_extra_keys = !is_extensible && keys.len(cx) != target_keys.len(cx);
        trap.check(cx, missing.is_none() && !has_extra_keys, missing)?;
        Ok(keys)
    }
}

/// CreateListFromArrayLike, for property keys.
fn key_list<'s>(cx: &mut Scope<'s>, value: Value<'_>) -> Result<Vector<'s>> {
    let object = require_object(cx, value, "the result of a proxy's 'ownKeys' trap")?;
    let keys = Vector::new(cx)?;
    for index in 0..object.length_of_array_like(cx)? {
        let cx = &mut cx.turn()?;
        let item = object.get(cx, index)?;
        if item.as_string().is_none() && item.as_symbol().is_none() {
            return Err(type_error!(cx, "a key must be a string or a symbol, not {}", item.show(cx)));
        }
        let key = item.to_property_key(cx)?;
        keys.push(cx, key.to_raw_value())?;
    }
    Ok(keys)
}

/// The same keys as a set. It throws if one is there twice.
fn key_set<'s>(cx: &mut Scope<'s>, keys: Vector<'_>) -> Result<OrderedMap<'s>> {
    let set = OrderedMap::new(cx)?;
    for index in 0..keys.len(cx) {
        let cx = &mut cx.turn()?;
        let key = keys.get(cx, index);
        set.set(cx, key, Value::TRUE)?;
        if set.len(cx) == index {
            return Err(type_error!(cx, "the proxy's 'ownKeys' trap lists '{}' twice", key.show_bare(cx)));
        }
    }
    Ok(set)
}
