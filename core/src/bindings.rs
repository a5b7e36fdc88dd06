//! What a builder defines. Its functions are *bound*: the heap names each by its index in the engine's
//! table, and it lasts as long as the engine.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use ferrite_js_vm::{
    Attributes, Descriptor, HostSignature, HostTarget, Intrinsic, JsString, NativeFunction, Object, Property,
    PropertyKey, Result, Scope, Value, Vm, WellKnown, names,
};

use crate::class::{ErasedClass, Role, register_prototype};
use crate::failure::Fallible;
use crate::function::Erased;
use crate::state::State;

#[derive(Default)]
pub(crate) struct Bindings {
    pub globals: Members,
}

/// Functions and classes that become the properties of one object.
#[derive(Default)]
pub(crate) struct Members {
    functions: Vec<(String, Erased)>,
    classes: Vec<ErasedClass>,
}

impl Members {
    pub fn add_function(&mut self, name: &str, function: Erased) {
        self.functions.push((name.into(), function));
    }

    pub fn add_class(&mut self, class: ErasedClass) {
        self.classes.push(class);
    }
}

/// A function that is in the engine's table.
struct Bound {
    name: String,
    index: u32,
    length: u8,
}

/// The objects that are yet to be made.
pub(crate) struct Layout {
    functions: Vec<Bound>,
    classes: Vec<(Bound, Vec<(Role, Bound)>)>,
}

impl Bindings {
    /// Moves the functions into the engine's table.
    pub fn bind(self, vm: &mut Vm, state: &mut State) -> Layout {
        let mut bind = |name: String, function: Erased| {
            let bound = Bound { name, index: vm.bound_functions.len() as u32, length: function.length };
            vm.bound_functions.push(Box::new(function));
            bound
        };
        let functions =
            self.globals.functions.into_iter().map(|(name, function)| bind(name, function)).collect();
        let classes = self.globals.classes.into_iter().filter_map(|class| {
            state.classes.push((class.type_id, class.name.clone()));
            let members =
                class.members.into_iter().map(|(name, role, function)| (role, bind(name, function)));
            let members = members.collect();
            Some((bind(class.name, class.constructor?), members))
        });
        Layout { functions, classes: classes.collect() }
    }
}

impl Bound {
    fn make<'s>(&self, cx: &mut Scope<'s>, is_constructor: bool) -> Result<Object<'s>> {
        let name = JsString::atom(cx, self.name.as_bytes())?;
        let signature = HostSignature { name, length: self.length, is_constructor };
        NativeFunction::of_host(cx, signature, HostTarget::Bound(self.index))
    }
}

fn define(cx: &mut Scope<'_>, holder: Object<'_>, name: &str, descriptor: Descriptor<'_>) -> Result<()> {
    let key = PropertyKey::from_text(cx, name.as_bytes())?;
    holder.define(cx, key, &descriptor)
}

fn hidden(value: Object<'_>) -> Descriptor<'_> {
    Property::data(value, Attributes::HIDDEN).into()
}

fn make_class<'s>(cx: &mut Scope<'s>, class: &Bound, members: &[(Role, Bound)]) -> Result<Object<'s>> {
    let (constructor, prototype) = (class.make(cx, true)?, Object::plain(cx)?);
    constructor.define(cx, names::PROTOTYPE, &Property::data(prototype, Attributes::FROZEN).into())?;
    prototype.define(cx, names::CONSTRUCTOR, &hidden(constructor))?;
    let tag = Property::data(cx.string(&class.name)?, Attributes::CONFIGURABLE);
    prototype.define(cx, WellKnown::ToStringTag.key(), &tag.into())?;
    register_prototype(cx, &class.name, prototype)?;
    for (role, member) in members {
        let cx = &mut cx.nested();
        let function = member.make(cx, false)?;
        let accessor = Descriptor { configurable: Some(true), ..Descriptor::default() };
        let descriptor = match role {
            Role::Method | Role::Static => hidden(function),
            Role::Getter => Descriptor { get: Some(Value::from(function)), ..accessor },
            Role::Setter => Descriptor { set: Some(Value::from(function)), ..accessor },
        };
        define(cx, if *role == Role::Static { constructor } else { prototype }, &member.name, descriptor)?;
    }
    Ok(constructor)
}

impl Layout {
    pub fn install(&self, cx: &mut Scope<'_>) -> Fallible<()> {
        for function in &self.functions {
            let cx = &mut cx.nested();
            let (global, made) = (cx.intrinsic(Intrinsic::Global)?, function.make(cx, false)?);
            define(cx, global, &function.name, hidden(made))?;
        }
        for (class, members) in &self.classes {
            let cx = &mut cx.nested();
            let (global, made) = (cx.intrinsic(Intrinsic::Global)?, make_class(cx, class, members)?);
            define(cx, global, &class.name, hidden(made))?;
        }
        Ok(())
    }
}
