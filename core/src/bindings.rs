//! What a builder defines. Its functions are *bound*: the heap names each by its index in the engine's
//! table, and it lasts as long as the engine.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;

use ferrite_js_vm::{
    Attributes, Class, Descriptor, HostFunction, HostSignature, HostTarget, Intrinsic, JsString,
    NativeFunction, Object, Property, PropertyKey, Result, Root, Scope, WellKnown, names,
};

use crate::class::{ClassRecord, ErasedClass, Role, register_class, registered_class};
use crate::declarations::Signature;
use crate::failure::Fallible;
use crate::function::Erased;
use crate::{Context, Declarations, Error, Value};

/// The object that a definition is a property of.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Holder {
    Global,
    Loader,
    #[cfg(feature = "web")]
    Transport,
    Module(String),
}

pub(crate) type MakeValue = Box<dyn Fn(&mut Context) -> crate::Result<Value> + Send>;

/// Gives a value's type in TypeScript.
pub(crate) type TypeName = fn(&mut Declarations) -> String;

/// A function in the engine's table.
pub(crate) struct Bound {
    index: u32,
    pub signature: Signature,
}

#[cfg_attr(not(feature = "macros"), expect(dead_code, reason = "only declarations read some fields"))]
pub(crate) struct BoundClass {
    pub type_id: TypeId,
    pub parent: Option<TypeId>,
    pub docs: &'static str,
    pub constructor: Bound,
    pub members: Vec<(String, Role, Bound)>,
}

#[cfg_attr(not(feature = "macros"), expect(dead_code, reason = "only declarations read a value's type"))]
pub(crate) enum Item {
    Function(Bound),
    Class(BoundClass),
    Value(MakeValue, TypeName),
}

pub(crate) struct Definition {
    pub holder: Holder,
    pub name: String,
    pub item: Item,
}

#[derive(Default)]
pub(crate) struct Bindings {
    /// They move to the engine's table.
    pub functions: Vec<Box<dyn HostFunction>>,
    /// What an image knows each function by. Those of the loader and the transport, which no image has, are empty.
    #[cfg(feature = "image")]
    pub names: Vec<String>,
    pub classes: Vec<ClassRecord>,
    pub definitions: Vec<Definition>,
}

/// Says whether to define the function with an index in the engine's table, or with `None`, a value.
pub(crate) type IsWanted<'a> = &'a dyn Fn(Option<usize>) -> bool;

impl Holder {
    fn qualify(&self, name: &str) -> String {
        match self {
            Self::Global => name.into(),
            Self::Module(module) => format!("{name} of '{module}'"),
            _ => String::new(),
        }
    }

    pub fn define(&self, cx: &mut Scope<'_>, name: &str, value: ferrite_js_vm::Value<'_>) -> Result<()> {
        let attributes = if *self == Self::Global { Attributes::HIDDEN } else { Attributes::PLAIN };
        let holder = self.object(cx)?;
        define(cx, holder, name, Property::data(value, attributes).into())
    }

    pub fn object<'s>(&self, cx: &mut Scope<'s>) -> Result<Object<'s>> {
        let (root, name) = match self {
            Self::Global => return cx.intrinsic(Intrinsic::Global),
            Self::Loader => (Root::ModuleLoader, None),
            #[cfg(feature = "web")]
            Self::Transport => (Root::Transport, None),
            Self::Module(name) => (Root::NativeModules, Some(cx.string(name)?)),
        };
        let existing = match name {
            Some(name) => cx.root_map(root)?.get(cx, name)?,
            None => Some(cx.root(cx.root_value(root))),
        };
        let existing = existing.and_then(|existing| existing.as_object());
        let object = existing.map_or_else(|| Object::new(cx, Class::Ordinary, None, &[]), Ok)?;
        match name {
            Some(name) => cx.root_map(root)?.set(cx, name, object.into())?,
            None => cx.set_root_value(root, object.into()),
        }
        Ok(object)
    }
}

impl Bindings {
    fn bind(&mut self, holder: &Holder, name: &str, function: Erased) -> Bound {
        let bound = Bound { index: self.functions.len() as u32, signature: function.signature };
        self.functions.push(Box::new(function));
        #[cfg(feature = "image")]
        self.names.push(holder.qualify(name));
        #[cfg(not(feature = "image"))]
        let _ = (holder, name);
        bound
    }

    pub fn add_function(&mut self, holder: Holder, name: &str, function: Erased) {
        let item = Item::Function(self.bind(&holder, name, function));
        self.definitions.push(Definition { holder, name: name.into(), item });
    }

    pub fn add_class(&mut self, holder: Holder, class: ErasedClass) {
        let ErasedClass { record, docs, constructor, members } = class;
        let (name, type_id) = (record.key.clone(), record.type_id);
        let constructor = self.bind(&holder, &name, constructor);
        let members = members.into_iter().map(|(member, role, function)| {
            let bound = self.bind(&holder, &format!("{}{name}.{member}", role.prefix()), function);
            (member, role, bound)
        });
        let parent = record.parent.as_ref().map(|parent| parent.class());
        let item = Item::Class(BoundClass { type_id, parent, docs, constructor, members: members.collect() });
        self.classes.push(ClassRecord { key: holder.qualify(&name), ..record });
        self.definitions.push(Definition { holder, name, item });
    }

    pub fn add_value(&mut self, holder: Holder, name: &str, make: MakeValue, type_name: TypeName) {
        self.definitions.push(Definition { holder, name: name.into(), item: Item::Value(make, type_name) });
    }

    /// The module and the name of each value.
    #[cfg(feature = "image")]
    pub fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        self.definitions.iter().filter_map(|definition| match definition {
            Definition { holder: Holder::Module(module), name, item: Item::Value(..) } => {
                Some((&**module, &**name))
            }
            _ => None,
        })
    }

    /// Makes the objects that are wanted, once the functions are in the engine's table. A class that the heap
    /// has already can still get members.
    pub fn define(&self, cx: &mut Scope<'_>, is_wanted: IsWanted<'_>) -> Fallible<()> {
        let wants = |function: &Bound| is_wanted(Some(function.index as usize));
        for Definition { holder, name, item } in &self.definitions {
            let cx = &mut cx.nested();
            let value = match item {
                Item::Function(function) if wants(function) => Some(function.make(cx, name, false)?.into()),
                Item::Value(make, _) if is_wanted(None) => Some(Context::within(cx, make)?.open(cx)?),
                Item::Class(BoundClass { constructor, members, parent, .. }) => {
                    let key = holder.qualify(name);
                    let made =
                        wants(constructor).then(|| make_class(cx, constructor, name, &key)).transpose()?;
                    if let Some(parent) = parent.filter(|_| made.is_some()) {
                        self.inherit(cx, &key, parent)?;
                    }
                    for (name, role, member) in members.iter().filter(|(_, _, member)| wants(member)) {
                        add_member(&mut cx.nested(), &key, name, *role, member)?;
                    }
                    made.map(Into::into)
                }
                _ => None,
            };
            value.map_or(Ok(()), |value| holder.define(cx, name, value))?;
        }
        Ok(())
    }

    /// Makes the class under `key` extend that of the type `parent`.
    fn inherit(&self, cx: &mut Scope<'_>, key: &str, parent: TypeId) -> Fallible<()> {
        let parent = self.classes.iter().find(|class| class.type_id == parent).map_or("", |class| &class.key);
        let (own, parent) = (registered_class(cx, key)?, registered_class(cx, parent)?);
        let Some((own, parent)) = own.zip(parent).filter(|(own, parent)| own != parent) else {
            return Err(Error::conversion(format_args!(
                "the class that {key} extends has to be defined first"
            ))
            .into());
        };
        own.0.set_prototype_of(cx, Some(parent.0))?;
        own.1.set_prototype_of(cx, Some(parent.1))?;
        Ok(())
    }
}

impl Bound {
    fn make<'s>(&self, cx: &mut Scope<'s>, name: &str, is_constructor: bool) -> Result<Object<'s>> {
        let name = JsString::atom(cx, name.as_bytes())?;
        let signature = HostSignature { name, length: self.signature.length, is_constructor };
        NativeFunction::of_host(cx, signature, HostTarget::Bound(self.index))
    }
}

fn define(cx: &mut Scope<'_>, holder: Object<'_>, name: &str, descriptor: Descriptor<'_>) -> Result<()> {
    let key = PropertyKey::from_text(cx, name.as_bytes())?;
    holder.define(cx, key, &descriptor)
}

/// Gives the constructor of a class with no members, and registers it under `key`.
fn make_class<'s>(cx: &mut Scope<'s>, constructor: &Bound, name: &str, key: &str) -> Result<Object<'s>> {
    let constructor = constructor.make(cx, name, true)?;
    add_prototype(cx, constructor, name)?;
    register_class(cx, key, constructor)?;
    Ok(constructor)
}

pub(crate) fn add_prototype(cx: &mut Scope<'_>, constructor: Object<'_>, name: &str) -> Result<()> {
    let (prototype, tag) = (Object::plain(cx)?, Property::data(cx.string(name)?, Attributes::CONFIGURABLE));
    constructor.define(cx, names::PROTOTYPE, &Property::data(prototype, Attributes::FROZEN).into())?;
    prototype.define(cx, names::CONSTRUCTOR, &Property::data(constructor, Attributes::HIDDEN).into())?;
    prototype.define(cx, WellKnown::ToStringTag.key(), &tag.into())
}

fn add_member(cx: &mut Scope<'_>, class_key: &str, name: &str, role: Role, member: &Bound) -> Result<()> {
    let Some(class) = registered_class(cx, class_key)? else { return Ok(()) };
    let function = member.make(cx, name, false)?.into();
    define_member(cx, class, name, role, function)
}

pub(crate) fn define_member(
    cx: &mut Scope<'_>,
    (constructor, prototype): (Object<'_>, Object<'_>),
    name: &str,
    role: Role,
    function: ferrite_js_vm::Value<'_>,
) -> Result<()> {
    let accessor = Descriptor { configurable: Some(true), ..Descriptor::default() };
    let descriptor = match role {
        Role::Method | Role::Static => Property::data(function, Attributes::HIDDEN).into(),
        Role::Getter | Role::StaticGetter => Descriptor { get: Some(function), ..accessor },
        Role::Setter => Descriptor { set: Some(function), ..accessor },
    };
    let holder = if matches!(role, Role::Static | Role::StaticGetter) { constructor } else { prototype };
    match symbol_named(name) {
        Some(symbol) => holder.define(cx, symbol.key(), &descriptor),
        None => define(cx, holder, name, descriptor),
    }
}

/// The symbol for a name such as `[Symbol.iterator]`.
pub(crate) fn symbol_named(name: &str) -> Option<WellKnown> {
    let description = name.strip_prefix('[')?.strip_suffix(']')?;
    WellKnown::ALL.iter().copied().find(|symbol| symbol.description() == description)
}
