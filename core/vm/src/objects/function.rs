//! Function objects: closures, native functions and bound functions.

use core::marker::PhantomData;

use ferrite_js_bytecode::{FunctionFlags, FunctionKind, Reg};

use crate::embedding::host_object::host_spec;
use core::cell::Cell;

use crate::heap::{Handle, data_fields, handle, layout};
use crate::library::{Conduct, NativeSpec, ObjectKind, StaticKey, StaticValue};
use crate::{
    Attributes, BoundFunction, Capacity, Class, Code, Env, Frame, FunctionInfo, Intrinsic, JsString, Object,
    PropertyKey, Realm, RealmShape, Result, Scope, Shape, StringBuilder, Value, Vm, names,
};

/// Declares the conversions between an object and the handle for one of its classes.
macro_rules! object_subclass {
    ($name:ident) => {
        impl<'a> $name<'a> {
            #[inline(always)]
            pub fn of(vm: &Vm, object: Object<'a>) -> Option<Self> {
                // SAFETY: the class says so.
                object.is(vm, Class::$name).then(|| unsafe { Self::from_offset(object.offset()) })
            }

            #[inline(always)]
            pub fn object(self) -> Object<'a> {
                // SAFETY: it is an object.
                unsafe { Object::from_offset(self.offset()) }
            }
        }
    };
}
pub(super) use object_subclass;

handle! {
    /// A function written in JavaScript.
    pub struct Closure: Object
}
object_subclass!(Closure);

layout! { Closure after Object {
    INFO: pub info, set_info: FunctionInfo<'h>;
    ENV: pub env, set_env: Option<Env<'h>>;
    /// The compiled function, once this closure has been called.
    CODE: pub code, set_code: Option<Code<'h>>;
    /// The shape of what `new` makes with this as its target, once that is settled.
    INSTANCE_SHAPE: pub instance_shape, set_instance_shape: Option<Shape<'h>>;
} }

impl<'a> Closure<'a> {
    /// How many of an object's slots its fields take.
    pub(crate) const FIELD_SLOTS: u8 = (Self::LAYOUT.size - Object::SLOTS).div_ceil(8) as u8;

    pub fn new(cx: &mut Scope<'a>, info: FunctionInfo<'_>, env: Option<Env<'_>>) -> Result<Self> {
        let shape = cx.root(info.script(cx).realm(cx)).shape(cx, info.closure_shape(cx))?;
        let object = Object::with_shape(cx, shape)?;
        Ok(Self::initialize(cx, object, info, env))
    }

    /// As `new`, unless it would have to collect.
    #[inline]
    pub(crate) fn try_new(
        vm: &'a Vm,
        realm: Realm<'_>,
        info: FunctionInfo<'_>,
        env: Option<Env<'_>>,
    ) -> Option<Self> {
        let object = Object::try_with_shape(vm, realm.existing_shape(vm, info.closure_shape(vm))?)?;
        Some(Self::initialize(vm, object, info, env))
    }

    #[inline]
    fn initialize(vm: &Vm, object: Object<'a>, info: FunctionInfo<'_>, env: Option<Env<'_>>) -> Self {
        // SAFETY: callers make the object from a shape whose class is `Closure`.
        let closure = unsafe { Self::from_offset(object.offset()) };
        closure.set_info(vm, info);
        closure.set_code(vm, info.code(vm));
        info.set_closure_count(vm, (info.closure_count(vm) + 1).min(2));
        closure.close_over(vm, env);
        closure
    }

    /// Gives a closure that no script has seen its environment.
    #[inline]
    pub fn close_over(self, vm: &Vm, env: Option<Env<'_>>) {
        self.set_env(vm, env);
        if let Some(env) = env {
            env.capture(vm);
        }
    }

    pub(crate) fn forget_instance_shape(self, vm: &Vm) {
        self.set_instance_shape(vm, None);
    }
}

impl FunctionInfo<'_> {
    pub fn closure_shape(self, vm: &Vm) -> RealmShape {
        match (
            self.flags(vm).contains(FunctionFlags::ASYNC),
            self.flags(vm).contains(FunctionFlags::GENERATOR),
        ) {
            (false, false) => RealmShape::Function,
            (false, true) => RealmShape::GeneratorFunction,
            (true, false) => RealmShape::AsyncFunction,
            (true, true) => RealmShape::AsyncGeneratorFunction,
        }
    }

    pub fn is_class_constructor(self, vm: &Vm) -> bool {
        matches!(self.kind(vm), FunctionKind::BaseConstructor | FunctionKind::DerivedConstructor)
    }

    pub fn is_constructor(self, vm: &Vm) -> bool {
        let never = FunctionFlags::ASYNC | FunctionFlags::GENERATOR | FunctionFlags::BUILTIN;
        self.is_class_constructor(vm)
            || (self.kind(vm) == FunctionKind::Normal && !self.flags(vm).intersects(never))
    }
}

/// A function written in Rust.
pub type NativeFn = for<'s> fn(&mut Scope<'s>, Call<'s>) -> Result<Value<'s>>;

/// A call of a native function. Its frame keeps everything here alive.
#[derive(Clone, Copy)]
pub struct Call<'s> {
    slots: *const Value<'s>,
    frame: PhantomData<&'s ()>,
}

impl<'s> Call<'s> {
    /// # Safety
    /// The frame is complete, and stays as it is for `'s`.
    pub(crate) unsafe fn of(vm: &Vm, frame: Frame) -> Self {
        Self { slots: vm.pointer(frame.offset()).cast(), frame: PhantomData }
    }

    #[inline]
    fn slot(self, index: usize) -> Value<'s> {
        // SAFETY: every frame has the slots before its arguments.
        unsafe { self.slots.add(index).read() }
    }

    #[inline]
    pub fn this(self) -> Value<'s> {
        self.slot(Reg::THIS.index())
    }

    #[inline]
    pub fn callee(self) -> Object<'s> {
        // SAFETY: a callee is an object.
        unsafe { Object::from_offset(self.slot(Reg::CALLEE.index()).payload()) }
    }

    /// `new.target`, if this is a construction.
    #[inline]
    pub fn new_target(self) -> Option<Object<'s>> {
        let offset = (self.slot(1).bits() >> 32) as u32;
        // SAFETY: whoever began the construction keeps its target alive.
        (offset != 0).then(|| unsafe { Object::from_offset(offset) })
    }

    #[inline]
    pub fn args(self) -> &'s [Value<'s>] {
        // SAFETY: the frame has this many arguments, and nothing writes to a native's frame.
        unsafe {
            core::slice::from_raw_parts(
                self.slots.add(Reg::FIRST_PARAMETER.index()),
                self.slot(1).payload() as usize,
            )
        }
    }

    /// An argument, or undefined.
    #[inline]
    pub fn arg(self, index: usize) -> Value<'s> {
        self.args().get(index).copied().unwrap_or(Value::UNDEFINED)
    }

    /// The arguments from `index` on.
    pub fn args_from(self, index: usize) -> &'s [Value<'s>] {
        self.args().get(index..).unwrap_or(&[])
    }

    /// The number that the callee's table entry gave.
    pub fn variant(self, vm: &Vm) -> u8 {
        NativeFunction::of(vm, self.callee()).map_or(0, |native| native.spec(vm).variant)
    }

    /// A value that the callee was made with.
    pub fn capture(self, cx: &Scope<'s>, index: u8) -> Value<'s> {
        self.callee().internal(cx, NativeFunction::FIRST_CAPTURE + index)
    }

    pub fn set_capture<'v>(self, vm: &Vm, index: u8, value: impl Into<Value<'v>>) {
        self.callee().set_internal(vm, NativeFunction::FIRST_CAPTURE + index, value);
    }
}

/// Names a native function by its place in the library's tables, which is the same in every process.
#[derive(Clone, Copy)]
pub(crate) struct NativeId {
    owner: Intrinsic,
    member: u16,
}

impl NativeId {
    const SETTER: u16 = 1 << 13;
    const CLOSURE: u16 = 1 << 14;
    const OBJECT: u16 = 1 << 15;
    /// The host's. The index is the function's length, and the `SETTER` bit marks a constructor.
    const HOST: u16 = Self::OBJECT | Self::CLOSURE;

    pub fn of_host(length: u8, is_constructor: bool) -> Self {
        let member = Self::HOST | u16::from(length) | if is_constructor { Self::SETTER } else { 0 };
        Self { owner: Intrinsic::Global, member }
    }

    pub fn of_object(owner: Intrinsic) -> Self {
        Self { owner, member: Self::OBJECT }
    }

    pub fn of_property(owner: Intrinsic, index: usize, is_setter: bool) -> Self {
        Self { owner, member: index as u16 | if is_setter { Self::SETTER } else { 0 } }
    }

    fn index(self) -> usize {
        usize::from(self.member % Self::SETTER)
    }

    fn spec(self, vm: &Vm) -> NativeSpec {
        let object = vm.library.object(self.owner);
        match (self.member & (Self::OBJECT | Self::CLOSURE), object.kind) {
            (Self::HOST, _) => host_spec(self.index() as u8, self.member & Self::SETTER != 0),
            (Self::OBJECT, ObjectKind::Function(spec)) => spec,
            (Self::CLOSURE, _) => *object.closures[self.index()],
            _ => match object.properties[self.index()].value {
                StaticValue::Method { function, length, variant, conduct } => {
                    NativeSpec { conduct, ..NativeSpec::new("", length, function).variant(variant) }
                }
                StaticValue::Accessor { set: Some(set), variant, .. } if self.member & Self::SETTER != 0 => {
                    NativeSpec::new("set ", 1, set).variant(variant)
                }
                StaticValue::Accessor { get, variant, conduct, .. } => {
                    NativeSpec { conduct, ..NativeSpec::new("get ", 0, get).variant(variant) }
                }
                _ => unreachable!("an id is only made for a native function"),
            },
        }
    }
}

/// The Rust functions of the native functions that were last called. The heap has only their ids, so that nothing
/// which is written there can name an address to jump to.
pub(crate) struct NativeTargets([Cell<(u32, Option<NativeFn>)>; NativeTargets::COUNT]);

impl Default for NativeTargets {
    fn default() -> Self {
        Self([const { Cell::new((0, None)) }; _])
    }
}

impl NativeTargets {
    const COUNT: usize = if crate::IS_COMPACT { 1 } else { 128 };

    #[inline(always)]
    fn find(&self, vm: &Vm, id: NativeId) -> NativeFn {
        #[cold]
        fn fill(entry: &Cell<(u32, Option<NativeFn>)>, vm: &Vm, id: NativeId, key: u32) -> NativeFn {
            let target = id.spec(vm).function;
            entry.set((key, Some(target)));
            target
        }
        let key = u32::from(id.member) | (id.owner as u32) << 16;
        let entry = &self.0[(key.wrapping_mul(0x9E37_79B1) >> 25) as usize * Self::COUNT / 128];
        match entry.get() {
            (known, Some(target)) if known == key => target,
            _ => fill(entry, vm, id, key),
        }
    }
}

handle! {
    pub struct NativeFunction: Object
}
object_subclass!(NativeFunction);

data_fields!(Intrinsic, Conduct);

layout! { NativeFunction after Object {
    REALM: pub realm, set_realm: Realm<'h>;
    MEMBER: member, set_member: u16;
    OWNER: pub(crate) owner, set_owner: Intrinsic;
    CONDUCT: pub conduct, set_conduct: Conduct;
} }

impl NativeFunction<'_> {
    pub(crate) const FIRST_CAPTURE: u8 = (Self::LAYOUT.size - Object::SLOTS).div_ceil(8) as u8;

    #[allow(clippy::new_ret_no_self)]
    pub(crate) fn new<'s>(
        cx: &mut Scope<'s>,
        realm: Realm<'_>,
        prototype: Option<Object<'_>>,
        id: NativeId,
        captures: &[Value<'_>],
    ) -> Result<Object<'s>> {
        Self::with_conduct(cx, realm, prototype, id, id.spec(cx).conduct, captures)
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn with_conduct<'s>(
        cx: &mut Scope<'s>,
        realm: Realm<'_>,
        prototype: Option<Object<'_>>,
        id: NativeId,
        conduct: Conduct,
        captures: &[Value<'_>],
    ) -> Result<Object<'s>> {
        let internal_slots = Self::FIRST_CAPTURE + captures.len() as u8;
        let shape = Shape::initial(cx, Class::NativeFunction, prototype, internal_slots, Capacity::Fixed(0))?;
        let object = Object::with_shape(cx, shape)?;
        // SAFETY: the shape's class is `NativeFunction`.
        let native = unsafe { NativeFunction::from_offset(object.offset()) };
        native.set_realm(cx, realm);
        native.set_member(cx, id.member);
        native.set_owner(cx, id.owner);
        native.set_conduct(cx, conduct);
        captures
            .iter()
            .zip(Self::FIRST_CAPTURE..)
            .for_each(|(&value, slot)| object.set_internal(cx, slot, value));
        Ok(object)
    }

    /// CreateBuiltinFunction, for a `spec` that is among the `closures` of `owner`'s table.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn closure<'s>(
        cx: &mut Scope<'s>,
        owner: Intrinsic,
        spec: &'static NativeSpec,
        captures: &[Value<'_>],
    ) -> Result<Object<'s>> {
        let index = cx.library.object(owner).closures.iter().position(|&listed| core::ptr::eq(listed, spec));
        let id = NativeId {
            owner,
            member: NativeId::CLOSURE | index.expect("the closure is in its table") as u16,
        };
        let (realm, prototype) = (cx.realm(), cx.intrinsic(Intrinsic::FunctionPrototype)?);
        Self::with_conduct(cx, realm, Some(prototype), id, spec.conduct, captures)
    }

    /// A value that `function` was made with, if it is a [closure](Self::closure) of `spec`.
    pub fn capture_of<'h>(
        vm: &'h Vm,
        function: Value<'_>,
        spec: &NativeSpec,
        index: u8,
    ) -> Option<Value<'h>> {
        let native = NativeFunction::of(vm, function.as_object()?)?;
        let id = Some(native.id(vm)).filter(|id| id.member & NativeId::HOST == NativeId::CLOSURE)?;
        let is_of_spec = core::ptr::eq(vm.library.object(id.owner).closures[id.index()], spec);
        is_of_spec.then(|| native.object().peek_internal(vm, Self::FIRST_CAPTURE + index))
    }

    fn id(self, vm: &Vm) -> NativeId {
        NativeId { owner: self.owner(vm), member: self.member(vm) }
    }

    pub(crate) fn is_hosts(self, vm: &Vm) -> bool {
        self.member(vm) >= NativeId::HOST
    }

    #[inline]
    pub fn target(self, vm: &Vm) -> NativeFn {
        vm.native_targets.find(vm, self.id(vm))
    }

    pub fn spec(self, vm: &Vm) -> NativeSpec {
        self.id(vm).spec(vm)
    }

    /// The built-in object that it belongs to, and the key there of the method or the getter that it is. With no
    /// key, it is that object.
    pub fn place_in_library(self, vm: &Vm) -> Option<(Intrinsic, Option<StaticKey>)> {
        let id = self.id(vm);
        match id.member {
            NativeId::OBJECT => Some((id.owner, None)),
            ..NativeId::SETTER => {
                Some((id.owner, Some(vm.library.object(id.owner).properties[id.index()].key())))
            }
            _ => None,
        }
    }

    /// `[[InitialName]]`.
    pub fn initial_name<'s>(self, cx: &mut Scope<'s>) -> Result<JsString<'s>> {
        if self.is_hosts(cx) {
            return Ok(cx.root(self.host_name(cx)));
        }
        let (id, mut name) = (self.id(cx), StringBuilder::new(cx)?);
        let prefix = id.spec(cx).name;
        name.push_str(cx, prefix)?;
        if id.member < NativeId::CLOSURE {
            match cx.library.object(id.owner).properties[id.index()].key() {
                StaticKey::Name(text) => name.push_str(cx, text)?,
                StaticKey::Symbol(symbol) => name.push_fmt(cx, format_args!("[{}]", symbol.description()))?,
            }
        }
        name.finish(cx)
    }
}

impl Object<'_> {
    crate::slots! {
        pub PROXY_IS_CONSTRUCTOR,
    }

    #[inline]
    pub fn is_constructor(self, vm: &Vm) -> bool {
        match Closure::of(vm, self) {
            Some(closure) => closure.info(vm).is_constructor(vm),
            None => self.is_other_constructor(vm),
        }
    }

    fn is_other_constructor(self, vm: &Vm) -> bool {
        match self.class(vm) {
            Class::CallableProxy => self.peek_internal(vm, Self::PROXY_IS_CONSTRUCTOR) == Value::TRUE,
            Class::BoundFunction => self.peek_internal(vm, BoundFunction::IS_CONSTRUCTOR) == Value::TRUE,
            _ => NativeFunction::of(vm, self).is_some_and(|native| native.spec(vm).is_constructor),
        }
    }

    /// `[[Realm]]`.
    #[inline]
    pub fn own_realm(self, vm: &Vm) -> Option<Realm<'_>> {
        match NativeFunction::of(vm, self) {
            Some(native) => Some(native.realm(vm)),
            None => Closure::of(vm, self).map(|closure| closure.info(vm).script(vm).realm(vm)),
        }
    }

    /// GetFunctionRealm.
    pub fn function_realm<'s>(self, cx: &mut Scope<'s>) -> Result<Realm<'s>> {
        cx.check_depth()?;
        if let Some(bound) = BoundFunction::of(cx, self) {
            cx.charge(1)?;
            cx.root(bound.target(cx)).function_realm(cx)
        } else if self.is_proxy(cx) {
            cx.charge(1)?;
            cx.library.proxy_target(cx, self)?.function_realm(cx)
        } else {
            Ok(cx.root(self.own_realm(cx)).unwrap_or_else(|| cx.realm()))
        }
    }

    /// SpeciesConstructor.
    pub fn species_constructor<'s>(self, cx: &mut Scope<'s>, default: Intrinsic) -> Result<Object<'s>> {
        let species = match self.get(cx, names::CONSTRUCTOR)? {
            constructor if let Some(own) = constructor.as_own_species(cx, default) => return Ok(own),
            constructor if constructor.is_undefined() => constructor,
            constructor if constructor.is_object() => constructor.get(cx, crate::WellKnown::Species)?,
            _ => return Err(crate::type_error!(cx, "'constructor' is not an object")),
        };
        match species.as_constructor(cx) {
            Some(constructor) => Ok(constructor),
            None if species.is_nullish() => cx.intrinsic(default),
            None => Err(crate::type_error!(cx, "Symbol.species is not a constructor")),
        }
    }
}

impl<'a> Value<'a> {
    pub fn as_constructor(self, vm: &Vm) -> Option<Object<'a>> {
        self.as_object().filter(|object| object.is_constructor(vm))
    }

    /// This, if it is the current realm's `constructor` and is known at a glance to be its own species.
    #[inline]
    fn as_own_species(self, vm: &Vm, constructor: Intrinsic) -> Option<Object<'a>> {
        let object =
            self.as_object().filter(|&it| vm.current_realm().existing(vm, constructor) == Some(it))?;
        let getter = NativeFunction::of(vm, object.cached_getter(vm, crate::WellKnown::Species.key())?)?;
        (getter.conduct(vm) == Conduct::Identity).then_some(object)
    }

    /// Throws unless this can be called.
    pub fn require_callable(self, cx: &mut Scope<'_>) -> Result<Object<'a>> {
        let callable = self.as_object().filter(|object| object.is_callable(cx));
        callable.ok_or_else(|| crate::type_error!(cx, "{} is not a function", self.show(cx)))
    }

    /// IsArray.
    pub fn is_array(self, cx: &mut Scope<'_>) -> Result<bool> {
        match self.as_object() {
            Some(proxy) if proxy.is_proxy(cx) => {
                cx.check_depth()?;
                cx.charge(1)?;
                Value::from(cx.library.proxy_target(cx, proxy)?).is_array(cx)
            }
            object => Ok(object.is_some_and(|object| object.is(cx, Class::Array))),
        }
    }
}

/// Gives a function its `length`, its `name` and any `prototype`.
pub(crate) fn add_own_properties(cx: &mut Scope<'_>, function: Object<'_>) -> Result<()> {
    let add = |cx: &mut Scope<'_>, object: Object<'_>, key: PropertyKey<'_>, value: Value<'_>, attributes| {
        key.as_name().map_or(Ok(()), |name| object.append_slot(cx, name, value, attributes))
    };
    if let Some(native) = NativeFunction::of(cx, function) {
        let is_thrower = native.owner(cx) == Intrinsic::ThrowTypeError;
        let attributes = if is_thrower { Attributes::FROZEN } else { Attributes::CONFIGURABLE };
        let (length, name) = (i32::from(native.spec(cx).length), native.initial_name(cx)?);
        add(cx, function, names::LENGTH, length.into(), attributes)?;
        add(cx, function, names::NAME, name.into(), attributes)?;
        return if is_thrower { function.prevent_extensions(cx).map(|_| ()) } else { Ok(()) };
    }
    if let Some(bound) = BoundFunction::of(cx, function).filter(|_| !crate::IS_COMPACT) {
        let [length, name] = bound.lazy_properties(cx)?;
        add(cx, function, names::LENGTH, length, Attributes::CONFIGURABLE)?;
        return add(cx, function, names::NAME, name, Attributes::CONFIGURABLE);
    }
    let Some(info) = cx.root(Closure::of(cx, function).map(|closure| closure.info(cx))) else {
        return Ok(());
    };
    let (length, name) = (i32::from(info.length(cx)), info.name(cx)?);
    add(cx, function, names::LENGTH, length.into(), Attributes::CONFIGURABLE)?;
    add(cx, function, names::NAME, name.into(), Attributes::CONFIGURABLE)?;
    let parent = match info.closure_shape(cx) {
        RealmShape::GeneratorFunction => Intrinsic::GeneratorPrototype,
        RealmShape::AsyncGeneratorFunction => Intrinsic::AsyncGeneratorPrototype,
        _ if info.is_constructor(cx) && !info.is_class_constructor(cx) => Intrinsic::ObjectPrototype,
        _ => return Ok(()),
    };
    let parent_object = cx.root(info.script(cx).realm(cx)).intrinsic(cx, parent)?;
    let prototype = Object::new(cx, Class::Ordinary, Some(parent_object), &[])?;
    if parent == Intrinsic::ObjectPrototype {
        add(cx, prototype, names::CONSTRUCTOR, function.into(), Attributes::HIDDEN)?;
    }
    add(cx, function, names::PROTOTYPE, prototype.into(), Attributes::WRITABLE)
}
