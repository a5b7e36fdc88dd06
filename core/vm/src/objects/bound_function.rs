//! Bound functions.

use super::function::object_subclass;
use crate::heap::handle;
use crate::{
    Attributes, Class, Closure, Handle, IS_COMPACT, Intrinsic, JsString, List, Object, RealmSlot, Result,
    Scope, Shape, Value, Vm, names,
};

handle! {
    pub struct BoundFunction: Object
}
object_subclass!(BoundFunction);

impl<'a> BoundFunction<'a> {
    crate::slots! {
        pub TARGET,
        pub THIS,
        /// A list.
        pub ARGUMENTS,
        pub IS_CONSTRUCTOR,
    }

    /// [`Function.prototype.bind`](https://tc39.es/ecma262/#sec-function.prototype.bind).
    pub fn create(
        cx: &mut Scope<'a>,
        target: Object<'_>,
        this: Value<'_>,
        arguments: &[Value<'_>],
    ) -> Result<Object<'a>> {
        let prototype = target.get_prototype_of(cx)?;
        let (length, name) = length_and_name(cx, target)?;
        let length = Value::number((length - arguments.len() as f64).max(0.0));
        let name = JsString::literal(cx, "bound ")?.concat(cx, name)?;
        let (shape, arguments) = (shape_for(cx, prototype)?, List::from_slice(cx, arguments)?);
        let is_constructor = target.is_constructor(cx).into();
        Object::with_slots(
            cx,
            shape,
            [target.into(), this, arguments.into(), is_constructor, length, name.into()],
        )
    }

    pub fn target(self, vm: &Vm) -> Object<'_> {
        self.object().peek_internal(vm, Self::TARGET).as_object().expect("a bound function has a target")
    }

    pub fn this(self, vm: &Vm) -> Value<'_> {
        self.object().peek_internal(vm, Self::THIS)
    }

    pub fn arguments(self, vm: &Vm) -> List<'_> {
        self.object().peek_internal(vm, Self::ARGUMENTS).as_cell(vm).expect("a bound function has arguments")
    }
}

fn length_and_name<'s>(cx: &mut Scope<'s>, target: Object<'_>) -> Result<(f64, JsString<'s>)> {
    // Reading a closure's properties would make them, and its prototype too.
    if let Some(closure) =
        Closure::of(cx, target).filter(|_| !IS_COMPACT && target.lacks_function_properties(cx))
    {
        let info = cx.root(closure.info(cx));
        return Ok((info.length(cx).into(), info.name(cx)?));
    }
    let length = if target.has_own_property(cx, names::LENGTH)? {
        target.get(cx, names::LENGTH)?
    } else {
        Value::UNDEFINED
    };
    let length = if length.is_number() { length.to_integer(cx)? } else { 0.0 };
    Ok((length, target.get(cx, names::NAME)?.as_string().unwrap_or(JsString::empty())))
}

/// The shape with `length` and `name`. The realm keeps the one for its `Function.prototype`.
fn shape_for<'s>(cx: &mut Scope<'s>, prototype: Option<Object<'_>>) -> Result<Shape<'s>> {
    let realm = cx.realm();
    let kept = realm.slot(cx, RealmSlot::BoundFunctionShape).as_cell::<Shape>(cx);
    if let Some(shape) = kept.filter(|shape| shape.prototype(cx) == prototype) {
        return Ok(cx.root(shape));
    }
    let mut shape =
        Object::initial_shape(cx, Class::BoundFunction, prototype, BoundFunction::IS_CONSTRUCTOR + 1)?;
    for key in [names::LENGTH, names::NAME] {
        shape = shape.with_key(cx, key, Attributes::CONFIGURABLE)?;
    }
    if prototype == realm.existing(cx, Intrinsic::FunctionPrototype) {
        realm.set_slot(cx, RealmSlot::BoundFunctionShape, shape);
    }
    Ok(shape)
}
