//! Rust types as JavaScript classes.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};
use core::cell::{RefCell, RefMut};
use core::marker::PhantomData;

use ferrite_js_vm::{self as vm, Intrinsic, Object, Root, Scope, Vm, global_heap};

use crate::failure::Fallible;
use crate::function::Erased;
use crate::panic::Contained;
use crate::state::State;
use crate::{Context, Error, IntoFunction, IntoJs, IntoMethod, Result, Value};

/// Describes a class whose instances each own a `T`. That is dropped when the instance is collected, or
/// with the engine. Scripts can extend the class.
///
/// ```
/// use ferrite_js_core::{Class, Engine, Instance};
///
/// struct Counter(u32);
///
/// let class = Class::new("Counter")
///     .constructor(|start: u32| Instance(Counter(start)))
///     .method("add", |counter: &mut Counter, step: u32| counter.0 += step)
///     .getter("count", |counter: &mut Counter| counter.0);
/// let mut engine = Engine::builder().class(class).build()?;
/// assert_eq!(engine.eval::<u32>("const c = new Counter(40); c.add(2); c.count")?, 42);
/// # Ok::<(), ferrite_js_core::Error>(())
/// ```
#[must_use]
pub struct Class<T> {
    name: String,
    constructor: Option<Erased>,
    members: Vec<(String, Role, Erased)>,
    data: PhantomData<fn(T)>,
}

/// Becomes a new instance of the [`Class`] that the engine has for `T`.
#[derive(Clone, Debug)]
pub struct Instance<T>(pub T);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Method,
    Getter,
    Setter,
    Static,
}

impl Role {
    /// Tells it from another member of the same name.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Method => "",
            Self::Getter => "get ",
            Self::Setter => "set ",
            Self::Static => "static ",
        }
    }
}

pub(crate) struct ErasedClass {
    pub name: String,
    pub type_id: TypeId,
    pub constructor: Erased,
    pub members: Vec<(String, Role, Erased)>,
}

type Data<T> = Contained<RefCell<T>>;

impl<T: Send + 'static> Class<T> {
    /// A class with no members, which scripts cannot construct.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), constructor: None, members: Vec::new(), data: PhantomData }
    }

    /// What `new` calls. It returns an [`Instance`], or a `Result` of one.
    pub fn constructor<Marker>(mut self, constructor: impl IntoFunction<Marker>) -> Self {
        self.constructor = Some(constructor.erase());
        self
    }

    /// Adds a method to the prototype.
    pub fn method<Marker>(self, name: &str, method: impl IntoMethod<T, Marker>) -> Self {
        self.member(name, Role::Method, method.erase())
    }

    /// Adds a getter to the prototype.
    pub fn getter<Marker>(self, name: &str, getter: impl IntoMethod<T, Marker>) -> Self {
        self.member(name, Role::Getter, getter.erase())
    }

    /// Adds a setter to the prototype.
    pub fn setter<Marker>(self, name: &str, setter: impl IntoMethod<T, Marker>) -> Self {
        self.member(name, Role::Setter, setter.erase())
    }

    /// Adds a method to the class itself.
    pub fn static_method<Marker>(self, name: &str, function: impl IntoFunction<Marker>) -> Self {
        self.member(name, Role::Static, function.erase())
    }

    fn member(mut self, name: &str, role: Role, function: Erased) -> Self {
        self.members.push((name.into(), role, function));
        self
    }

    pub(crate) fn erase(self) -> ErasedClass {
        let constructor = checked_constructor(self.name.clone(), self.constructor);
        ErasedClass { name: self.name, type_id: TypeId::of::<T>(), constructor, members: self.members }
    }
}

/// Demands `new`, and gives the instance the prototype of the class that was named there.
fn checked_constructor(name: String, constructor: Option<Erased>) -> Erased {
    Erased::new(constructor.as_ref().map_or(0, |constructor| constructor.length), move |cx, args| {
        let refuse = |reason| Error::try_named("TypeError", global_heap::concat(&[&name, " ", reason]));
        let constructor = constructor.as_ref().ok_or_else(|| refuse("has no constructor"))?;
        let new_target = args.call.new_target().ok_or_else(|| refuse("must be made with 'new'"))?;
        let instance = constructor.apply(cx, args)?;
        cx.enter(|cx| {
            let object = instance.open_object(cx)?;
            if new_target != args.call.callee() {
                let prototype = new_target.prototype_for_instances(cx, Intrinsic::ObjectPrototype)?;
                object.set_prototype_of(cx, Some(prototype))?;
            }
            Ok(())
        })?;
        Ok(instance)
    })
}

pub(crate) fn register_class(cx: &mut Scope<'_>, key: &str, constructor: Object<'_>) -> vm::Result<()> {
    let (key, classes) = (cx.string(key)?, cx.root_map(Root::HostClasses)?);
    classes.set(cx, key, constructor.into())
}

/// The constructor that was registered under `key`, and its `prototype`, which no script can change.
pub(crate) fn registered_class<'s>(
    cx: &mut Scope<'s>,
    key: &str,
) -> vm::Result<Option<(Object<'s>, Object<'s>)>> {
    let key = vm::JsString::atom(cx, key.as_bytes())?;
    let Some(constructor) = cx.root_map(Root::HostClasses)?.get(cx, key.into())? else { return Ok(None) };
    Ok(constructor.as_object().zip(constructor.get(cx, vm::names::PROTOTYPE)?.as_object()))
}

fn prototype_for<'s>(cx: &mut Scope<'s>, type_id: TypeId, type_name: &str) -> Fallible<Object<'s>> {
    let class = State::of(cx).classes.iter().find(|(id, _)| *id == type_id);
    let key = global_heap::concat(&[class.map_or("", |(_, key)| key)])?;
    let prototype = registered_class(cx, &key)?.map(|(_, prototype)| prototype);
    Ok(prototype.ok_or_else(|| Error::conversion(format_args!("the engine has no class for {type_name}")))?)
}

impl<T: Send + 'static> IntoJs for Instance<T> {
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        cx.enter(|cx| {
            let prototype = prototype_for(cx, TypeId::of::<T>(), type_name::<T>())?;
            let data: Box<Data<T>> = global_heap::boxed(Contained::new(RefCell::new(self.0)))?;
            Ok(Object::of_host(cx, prototype, data).map(|object| Value::keep(cx, object.into()))??)
        })
    }
}

pub(crate) fn borrow<'a, T: 'static>(vm: &Vm, value: vm::Value<'a>) -> Result<RefMut<'a, T>> {
    let data = value.as_object().and_then(|object| object.host_data(vm)?.downcast_ref::<Data<T>>());
    let Some(data) = data else { return Err(refusal(vm, TypeId::of::<T>(), "is not an instance of")) };
    data.get().try_borrow_mut().map_err(|_| refusal(vm, TypeId::of::<T>(), "is in use by a method of"))
}

#[cold]
fn refusal(vm: &Vm, type_id: TypeId, relation: &str) -> Error {
    let class = State::of(vm).classes.iter().find(|(id, _)| *id == type_id);
    Error::conversion(format_args!("the value {relation} {}", class.map_or("any class", |(_, name)| name)))
}

impl Value {
    /// Lends `work` the Rust data of this instance of a [`Class`].
    pub fn with_instance<T: 'static, R>(&self, cx: &Context, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        Ok(work(&mut *borrow(cx.vm(), self.peek(cx.vm())?)?))
    }
}
