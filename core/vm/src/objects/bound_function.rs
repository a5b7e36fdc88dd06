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
        // Reading a closure's properties would make them. Until it has them they cannot change, so these can wait too.
        let is_lazy = !IS_COMPACT && target.is(cx, Class::Closure) && target.lacks_function_properties(cx);
        let [length, name] = match is_lazy {
            true => [Value::UNDEFINED; 2],
            false => {
                let (length, name) = length_and_name(cx, target)?;
                own_properties(cx, length, name, arguments.len() as u32)?
            }
        };
        let mut shape = blank_shape(cx, prototype)?;
        for key in [names::LENGTH, names::NAME].into_iter().filter(|_| !is_lazy) {
            shape = shape.with_key(cx, key, Attributes::CONFIGURABLE)?;
        }
        let (arguments, is_constructor) = (List::from_slice(cx, arguments)?, target.is_constructor(cx));
        Object::with_slots(
            cx,
            shape,
            [target.into(), this, arguments.into(), is_constructor.into(), length, name],
        )
    }

    /// The `length` and the `name` of one that was made without them.
    pub(super) fn lazy_properties<'s>(self, cx: &mut Scope<'s>) -> Result<[Value<'s>; 2]> {
        let info =
            cx.root(Closure::of(cx, self.target(cx)).expect("only a closure is bound lazily").info(cx));
        let (length, name, count) = (info.length(cx).into(), info.name(cx)?, self.arguments(cx).len(cx));
        own_properties(cx, length, name, count)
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
    let length = if target.has_own_property(cx, names::LENGTH)? {
        target.get(cx, names::LENGTH)?
    } else {
        Value::UNDEFINED
    };
    let length = if length.is_number() { length.to_integer(cx)? } else { 0.0 };
    Ok((length, target.get(cx, names::NAME)?.as_string().unwrap_or(JsString::empty())))
}

/// The `length` and the `name` of a function that binds `count` arguments, from those of its target.
fn own_properties<'s>(
    cx: &mut Scope<'s>,
    length: f64,
    name: JsString<'_>,
    count: u32,
) -> Result<[Value<'s>; 2]> {
    let name = JsString::literal(cx, "bound ")?.concat(cx, name)?;
    Ok([Value::number((length - f64::from(count)).max(0.0)), name.into()])
}

/// The shape with no properties. The realm keeps the one for its `Function.prototype`.
#[inline]
fn blank_shape<'s>(cx: &mut Scope<'s>, prototype: Option<Object<'_>>) -> Result<Shape<'s>> {
    let kept = cx.current_realm().slot(cx, RealmSlot::BoundFunctionShape).as_cell::<Shape>(cx);
    if let Some(shape) = kept.filter(|shape| shape.prototype(cx) == prototype) {
        return Ok(cx.root(shape));
    }
    let shape =
        Object::initial_shape(cx, Class::BoundFunction, prototype, BoundFunction::IS_CONSTRUCTOR + 1)?;
    if prototype == cx.current_realm().existing(cx, Intrinsic::FunctionPrototype) {
        cx.current_realm().set_slot(cx, RealmSlot::BoundFunctionShape, shape);
    }
    Ok(shape)
}
