//! `Object`.

use ferrite_js_mir::Comparison;
use ferrite_js_vm::{Class, PropertyKey, Tag, Value};

use super::{Arguments, Inlined, IntrinsicFunction, SeenCall, intrinsic, two_operands};
use crate::feedback::Operands;
use crate::ir::{Op, Test};
use crate::leaves::Leaf;
use crate::lower::{Lowering, Operand, Outcome, Unlowered};
use crate::types::Types;

#[rustfmt::skip]
pub static ALL: &[IntrinsicFunction] = &[
    intrinsic!(Object."is", "Object.is(x - 9.25, 0)", two_operands, same_value),
    intrinsic!(Object."create", "Object.create(Array.prototype).length", with_prototype, create),
    intrinsic!(Object."getPrototypeOf", "Object.getPrototypeOf(array) === Array.prototype", plain_heir, get_prototype_of),
    intrinsic!(Object."hasOwn", "Object.hasOwn(point, 'x')", |call| own_test(call, call.argument(0)?, call.argument(1)?), |lower, call, ()| has_own(lower, call.exactly()?)),
    intrinsic!(ObjectPrototype."hasOwnProperty", "point.hasOwnProperty('z')", |call| own_test(call, call.this, call.argument(0)?), |lower, call, ()| has_own(lower, [call.this, call.exactly::<1>()?[0]])),
];

fn same_value(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Operands) -> Inlined {
    let [left, right] = call.exactly()?;
    let types = [lower.specialize_types(left, seen.left)?, lower.specialize_types(right, seen.right)?];
    let outcome = if types.iter().any(|types| types.is_within(Types::UNIQUE)) {
        lower.identity(left, right)
    } else if (types[0] | types[1]).is_within(Types::NUMBER) {
        let [left, right] = [left, right].map(|operand| {
            let (number, canonical) = (lower.double(operand), lower.float(f64::NAN));
            let number =
                lower.push(Op::Select(Test(Comparison::FloatOrdered, number, number), number, canonical));
            lower.push(Op::BoxDouble(number))
        });
        Outcome::Tested(Test(Comparison::Equal, left, right))
    } else {
        return Err(Unlowered::Generic);
    };
    Ok(lower.of_outcome(outcome))
}

/// Whether the leaf is likely to have the answer. A string that is not yet a key stands for any name.
fn own_test(call: &SeenCall<'_>, object: Value<'_>, key: Value<'_>) -> Option<()> {
    let key = PropertyKey::at_hand(call.vm, key).or(key.as_string().map(|_| ferrite_js_vm::names::VALUE))?;
    object.as_object()?.try_has_own(call.vm, key).map(drop)
}

fn has_own(lower: &mut Lowering<'_, '_>, [object, key]: [Operand; 2]) -> Inlined {
    lower.has_own(object, key)
}

fn with_prototype(call: &SeenCall<'_>) -> Option<()> {
    let [prototype] = call.arguments()?;
    (prototype.is_null() || prototype.as_object()?.is_prototype(call.vm)).then_some(())
}

fn create(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    let [prototype] = call.exactly()?;
    if lower.state[prototype].constant.is_some() {
        return lower.new_ordinary(prototype);
    }
    let prototype = lower.expect(prototype, Types::OBJECT)?;
    Ok(lower.leaf(Leaf::NewHeir, &[prototype], Types::OBJECT))
}

fn plain_heir(call: &SeenCall<'_>) -> Option<()> {
    let [object] = call.arguments()?;
    let object = object.as_object().filter(|object| object.class(call.vm) < Class::ModuleNamespace)?;
    object.shape(call.vm).prototype(call.vm).map(drop)
}

fn get_prototype_of(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    let [object] = call.exactly()?;
    lower.guard_types(object, Types::OBJECT)?;
    let is_plain = lower.class_test(object, Comparison::Below, Class::ModuleNamespace);
    lower.require_outcome(is_plain)?;
    let prototype = lower.prototype_of(object);
    lower.require(prototype, Comparison::NotEqual, 0);
    Ok(lower.of_payload(Tag::Object, prototype))
}
