//! Rust types as JavaScript classes.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::marker::PhantomData;

use ferrite_js_arena::sync::Arc;
use ferrite_js_vm::{self as vm, Intrinsic, Object, Root, Scope, Vm, global_heap};

use crate::declarations::Signature;
use crate::function::Erased;
use crate::instance::{Data, ErasedTrace, trace_as};
use crate::state::State;
use crate::{Context, Error, FromJs, IntoFunction, IntoJs, IntoMethod, Result, Trace, Value};

/// Describes a class whose instances each own a `T`. That is dropped when the instance is collected, or
/// with the engine. Scripts can extend the class. The `#[class]` macro makes one from an `impl` block.
///
/// A member that is named like `"[Symbol.iterator]"` has that well-known symbol for its key.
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
    trace: Option<ErasedTrace>,
    parent: Option<Arc<dyn Parent>>,
    copier: Option<Arc<dyn Copier>>,
    docs: &'static str,
    data: PhantomData<fn(T)>,
}

/// What a member of a class is.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "it is not part of the stable API")]
pub enum Role {
    Method,
    Getter,
    Setter,
    Static,
    StaticGetter,
}

impl Role {
    /// Tells it from another member of the same name.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Method => "",
            Self::Getter => "get ",
            Self::Setter => "set ",
            Self::Static => "static ",
            Self::StaticGetter => "static get ",
        }
    }
}

pub(crate) struct ErasedClass {
    pub record: ClassRecord,
    pub docs: &'static str,
    pub constructor: Erased,
    pub members: Vec<(String, Role, Erased)>,
}

/// What an engine knows of one of its classes.
#[derive(Clone)]
pub(crate) struct ClassRecord {
    pub type_id: TypeId,
    /// Its name, and once it is bound, its key in `Root::HostClasses`.
    pub key: String,
    pub trace: Option<ErasedTrace>,
    pub parent: Option<Arc<dyn Parent>>,
    #[cfg_attr(not(feature = "image"), expect(dead_code, reason = "only images copy instances"))]
    pub copier: Option<Arc<dyn Copier>>,
}

impl ClassRecord {
    pub fn of(vm: &Vm, type_id: TypeId) -> Option<&Self> {
        State::of(vm).classes.iter().find(|class| class.type_id == type_id)
    }
}

/// The class that another extends, and the way from the other's data to its own.
pub(crate) trait Parent: Send + Sync {
    fn class(&self) -> TypeId;
    fn part<'a>(&self, whole: &'a dyn Any) -> Option<&'a dyn Any>;
    fn part_mut<'a>(&self, whole: &'a mut dyn Any) -> Option<&'a mut dyn Any>;
}

/// How a class's instances get into an image, and out of it.
#[cfg_attr(not(feature = "image"), expect(dead_code, reason = "only images copy instances"))]
pub(crate) trait Copier: Send + Sync {
    fn save(&self, cx: &mut Context, instance: &Value) -> Result<Value>;
    fn load(&self, cx: &mut Context, state: Value, trace: Option<ErasedTrace>) -> Result<Data>;
}

struct Conversions<T, S>(fn(&T) -> S, fn(S) -> T);

impl<T: Send + 'static, S: IntoJs + FromJs> Copier for Conversions<T, S> {
    fn save(&self, cx: &mut Context, instance: &Value) -> Result<Value> {
        let state = self.0(&*Data::of::<T>(cx.vm(), instance.peek(cx.vm())?)?.borrow(cx.vm())?);
        state.into_js(cx)
    }

    fn load(&self, cx: &mut Context, state: Value, trace: Option<ErasedTrace>) -> Result<Data> {
        Ok(Data::new(self.1(S::from_js(state, cx)?), trace)?)
    }
}

struct Projection<T, P>(fn(&T) -> &P, fn(&mut T) -> &mut P);

impl<T: 'static, P: 'static> Parent for Projection<T, P> {
    fn class(&self) -> TypeId {
        TypeId::of::<P>()
    }

    fn part<'a>(&self, whole: &'a dyn Any) -> Option<&'a dyn Any> {
        Some(self.0(whole.downcast_ref()?))
    }

    fn part_mut<'a>(&self, whole: &'a mut dyn Any) -> Option<&'a mut dyn Any> {
        Some(self.1(whole.downcast_mut()?))
    }
}

impl<T: Send + 'static> Class<T> {
    /// A class with no members, which scripts cannot construct.
    pub fn new(name: &str) -> Self {
        let (constructor, members, trace, parent, copier, docs) = Default::default();
        Self { name: name.into(), constructor, members, trace, parent, copier, docs, data: PhantomData }
    }

    /// Has the collector [see the handles](Trace) that an instance holds. Without this they are roots, so an instance
    /// that one of them leads back to lasts as long as the engine.
    pub fn traced(self) -> Self
    where
        T: Trace,
    {
        Self { trace: Some(trace_as::<T>), ..self }
    }

    /// Extends the class of `P`, which has to be defined first. Its members get the part of a `T` that these give.
    pub fn extends<P: 'static>(self, part: fn(&T) -> &P, part_mut: fn(&mut T) -> &mut P) -> Self {
        let parent: Box<dyn Parent> = Box::new(Projection(part, part_mut));
        Self { parent: Some(parent.into()), ..self }
    }

    /// Lets an image have its instances. `save` gives what an instance is, which can include handles. In each engine
    /// from the image, `load` makes the instance's data again from that.
    pub fn copied<S: IntoJs + FromJs + 'static>(self, save: fn(&T) -> S, load: fn(S) -> T) -> Self {
        let copier: Box<dyn Copier> = Box::new(Conversions(save, load));
        Self { copier: Some(copier.into()), ..self }
    }

    #[doc(hidden)]
    pub fn docs(self, docs: &'static str) -> Self {
        Self { docs, ..self }
    }

    /// What `new` calls. It returns an [`Instance`](crate::Instance), or a `Result` of one.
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

    /// Adds a getter to the class itself.
    pub fn static_getter<Marker>(self, name: &str, getter: impl IntoFunction<Marker>) -> Self {
        self.member(name, Role::StaticGetter, getter.erase())
    }

    fn member(mut self, name: &str, role: Role, function: Erased) -> Self {
        self.members.push((name.into(), role, function));
        self
    }

    pub(crate) fn erase(self) -> ErasedClass {
        let constructor = checked_constructor(self.name.clone(), self.constructor);
        let record = ClassRecord {
            type_id: TypeId::of::<T>(),
            key: self.name,
            trace: self.trace,
            parent: self.parent,
            copier: self.copier,
        };
        ErasedClass { record, docs: self.docs, constructor, members: self.members }
    }
}

/// Demands `new`, and gives the instance the prototype of the class that was named there.
pub(crate) fn checked_constructor(name: String, constructor: Option<Erased>) -> Erased {
    let signature = constructor.as_ref().map_or(Signature::NONE, |constructor| constructor.signature);
    Erased::new(signature, move |cx, args| {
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
