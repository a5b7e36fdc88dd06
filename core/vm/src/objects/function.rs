//! Closures, and what all function objects share.

use ferrite_js_bytecode::{FunctionFlags, FunctionKind};

use crate::heap::{Handle, handle, layout};
use crate::library::Conduct;
use crate::{
    Attributes, BoundFunction, Class, Code, Env, FunctionInfo, Intrinsic, NativeFunction, Object,
    PropertyKey, Realm, RealmShape, Result, Scope, Shape, Value, Vm, names,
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
