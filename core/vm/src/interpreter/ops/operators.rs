//! Arithmetic, conversions and comparisons, with the jumps that are fused with them.

use ferrite_js_bytecode::Reg;

use super::{execute, or_slow};
use crate::code::cache::Load;
use crate::interpreter::machine::branch;
use crate::interpreter::{Machine, Site, Step};
use crate::operators::{Operator, Relation};
use crate::{Class, IS_COMPACT, Value, Vm, type_error};

#[inline(always)]
fn operate<'v>(
    m: Machine<'v>,
    operator: Operator,
    left: Value<'_>,
    right: Value<'_>,
    dst: Reg,
    may_call: bool,
) -> Step<'v> {
    if IS_COMPACT && may_call {
        let result = operate_on_numbers(left, right, operator);
        return if result.is_empty() { Step::Slow } else { m.set(dst, result) };
    }
    if let (Some(left), Some(right)) = (left.as_int(), right.as_int())
        && let Some(result) = operator.on_ints(left, right)
    {
        return m.set(dst, result);
    }
    // The processors that a compact build is for have to call for arithmetic on doubles.
    let is_call =
        IS_COMPACT || !matches!(operator, Operator::Add | Operator::Sub | Operator::Mul | Operator::Div);
    if is_call && !may_call {
        return Step::Slow;
    }
    m.set(dst, operator.on_numbers(or_slow!(left.as_number()), or_slow!(right.as_number())))
}

/// One copy for all operators. It gives the empty value unless both operands are numbers.
#[inline(never)]
fn operate_on_numbers(left: Value<'_>, right: Value<'_>, operator: Operator) -> Value<'static> {
    operator.try_apply(left, right).unwrap_or(Value::EMPTY)
}

macro_rules! binary_operators {
    ($($operator:ident $($with_int:ident)?),*) => {$(
        execute! { $operator [pure],
            fast<may_call> |op, m| operate(m, Operator::$operator, m.get(op.lhs), m.get(op.rhs), op.dst, may_call),
            slow |op, cx, at| at.set(op.dst, Operator::$operator.apply(cx, at.get(op.lhs), at.get(op.rhs))?),
        }
        $(execute! { $with_int [pure],
            fast<may_call> |op, m| operate(m, Operator::$operator, m.get(op.lhs), op.rhs.into(), op.dst, may_call),
            slow |op, cx, at| at.set(op.dst, Operator::$operator.apply(cx, at.get(op.lhs), op.rhs.into())?),
        })?
    )*};
}
binary_operators!(
    Add AddInt, Sub SubInt, Mul MulInt, Div DivInt, Rem RemInt, Pow, BitAnd BitAndInt, BitOr BitOrInt,
    BitXor BitXorInt, Shl ShlInt, Shr ShrInt, UShr UShrInt
);

macro_rules! unary_operators {
    ($($name:ident = $operator:ident $constant:literal),*) => {$(
        execute! { $name [pure],
            fast<may_call> |op, m| operate(m, Operator::$operator, m.get(op.src), Value::int($constant), op.dst, may_call),
            slow |op, cx, at| at.set(op.dst, Operator::$operator.apply_with_constant(cx, at.get(op.src), $constant)?),
        }
    )*};
}
unary_operators!(Negate = Mul -1, BitNot = BitXor -1, Increment = Add 1, Decrement = Sub 1);

/// ToBoolean, with the common cases first.
#[cfg_attr(not(feature = "compact"), inline(always))]
pub(super) fn truthiness(vm: &Vm, value: Value<'_>) -> bool {
    if let Some(truth) = value.as_bool() {
        truth
    } else if let Some(object) = value.as_object() {
        !object.is(vm, Class::HtmlDda)
    } else if let Some(number) = value.as_double() {
        number.abs() > 0.0
    } else if let Some(string) = value.as_string() {
        !string.is_empty(vm)
    } else if let Some(bigint) = value.as_bigint() {
        !bigint.is_zero(vm)
    } else {
        value.payload() != 0
    }
}

execute!(Not[pure], fast | op, m | m.set(op.dst, !truthiness(m.vm, m.get(op.src))));
execute!(TypeOf[pure], fast | op, m | m.set(op.dst, Value::type_name(m.get(op.src).type_of(m.vm))));

macro_rules! conversions {
    ($($name:ident: if $is_done:expr, else |$cx:ident, $value:ident| $convert:expr;)*) => {$(
        execute! { $name [pure],
            fast |op, m| if $is_done(m.get(op.src)) { m.set(op.dst, m.get(op.src)) } else { Step::Slow },
            slow |op, $cx, at| {
                let $value = at.get(op.src);
                at.set(op.dst, $convert)
            },
        }
    )*};
}
conversions! {
    ToNumber: if Value::is_number, else |cx, value| value.to_number(cx)?;
    ToNumeric: if Value::is_number, else |cx, value| value.to_numeric(cx)?;
    ToString: if |value: Value| value.as_string().is_some(), else |cx, value| value.to_string(cx)?;
    ToObject: if Value::is_object, else |cx, value| value.to_object(cx)?;
    ToPropertyKey: if |value: Value| value.as_int().is_some_and(|int| int >= 0),
        else |cx, value| value.to_property_key(cx)?.to_raw_value();
}

execute! { Concat [pure],
    slow |op, cx, at| {
        let parts = at.0.list(op.parts).iter().filter_map(|part| part.as_string());
        at.set(op.dst, crate::JsString::join(cx, parts)?)
    },
}

#[inline(always)]
fn relate(relation: Relation, left: Value<'_>, right: Value<'_>) -> Option<bool> {
    match (left.as_int(), right.as_int()) {
        (Some(left), Some(right)) => Some(relation.holds(left, right)),
        _ => relate_numbers(left, right, relation),
    }
}

#[cfg_attr(not(feature = "compact"), inline(always))]
#[cfg_attr(feature = "compact", inline(never))]
fn relate_numbers(left: Value<'_>, right: Value<'_>, relation: Relation) -> Option<bool> {
    Some(relation.holds(left.as_number()?, right.as_number()?))
}

macro_rules! relations {
    ($($name:ident $jump:ident $jump_int:ident),*) => {$(
        execute! { $name [pure],
            fast |op, m| m.set(op.dst, or_slow!(relate(Relation::$name, m.get(op.lhs), m.get(op.rhs)))),
            slow |op, cx, at| at.set(op.dst, at.get(op.lhs).relates(cx, Relation::$name, at.get(op.rhs))?),
        }
        execute! { $jump [pure],
            fast |op, m| branch(relate(Relation::$name, m.get(op.lhs), m.get(op.rhs)), op.expect, op.target),
            slow |op, cx, at| Site::branch(at.get(op.lhs).relates(cx, Relation::$name, at.get(op.rhs))?, op.expect, op.target),
        }
        execute! { $jump_int [pure],
            fast |op, m| branch(relate(Relation::$name, m.get(op.lhs), op.rhs.into()), op.expect, op.target),
            slow |op, cx, at| Site::branch(at.get(op.lhs).relates(cx, Relation::$name, op.rhs.into())?, op.expect, op.target),
        }
    )*};
}
relations!(
    Less JumpLess JumpLessInt, LessEqual JumpLessEqual JumpLessEqualInt,
    Greater JumpGreater JumpGreaterInt, GreaterEqual JumpGreaterEqual JumpGreaterEqualInt
);

#[cfg_attr(not(feature = "compact"), inline(always))]
fn strictly_equal(vm: &Vm, left: Value<'_>, right: Value<'_>) -> Option<bool> {
    if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
        return Some(left == right);
    }
    match (left.as_string(), right.as_string()) {
        // In such a build even strings of one unit are seldom atoms.
        (Some(left), Some(right)) if IS_COMPACT => left.try_equals(vm, right),
        _ => left.strictly_equals_at_a_glance(vm, right),
    }
}

#[cfg_attr(not(feature = "compact"), inline(always))]
fn loosely_equal(vm: &Vm, left: Value<'_>, right: Value<'_>) -> Option<bool> {
    if left.bits() >> 32 == right.bits() >> 32 || (left.is_number() && right.is_number()) {
        strictly_equal(vm, left, right)
    } else {
        (left.is_nullish() || right.is_nullish())
            .then(|| left.is_loosely_null(vm) && right.is_loosely_null(vm))
    }
}

macro_rules! equalities {
    ($($name:ident $jump:ident $jump_int:ident: $fast:ident, $slow:ident;)*) => {$(
        execute! { $name [pure],
            fast |op, m| m.set(op.dst, or_slow!($fast(m.vm, m.get(op.lhs), m.get(op.rhs))) == op.expect),
            slow |op, cx, at| at.set(op.dst, at.get(op.lhs).$slow(cx, at.get(op.rhs))? == op.expect),
        }
        execute! { $jump [pure],
            fast |op, m| branch($fast(m.vm, m.get(op.lhs), m.get(op.rhs)), op.expect, op.target),
            slow |op, cx, at| Site::branch(at.get(op.lhs).$slow(cx, at.get(op.rhs))?, op.expect, op.target),
        }
        execute! { $jump_int [pure],
            fast |op, m| branch($fast(m.vm, m.get(op.lhs), op.rhs.into()), op.expect, op.target),
            slow |op, cx, at| Site::branch(at.get(op.lhs).$slow(cx, op.rhs.into())?, op.expect, op.target),
        }
    )*};
}
equalities! {
    Equal JumpEqual JumpEqualInt: loosely_equal, loosely_equals;
    StrictEqual JumpStrictEqual JumpStrictEqualInt: strictly_equal, strictly_equals;
}

execute! { In [pure],
    fast |op, m| {
        let index = or_slow!(m.get(op.key).as_int()) as u32;
        or_slow!(or_slow!(m.get(op.object).as_object()).dense_element(m.vm, index));
        m.set(op.dst, true)
    },
    slow |op, cx, at| {
        let Some(object) = at.get(op.object).as_object() else {
            return Err(type_error!(cx, "cannot use 'in' on {}", at.get(op.object).show(cx)));
        };
        let key = at.get(op.key).to_property_key(cx)?;
        at.set(op.dst, object.try_has(cx, key).map_or_else(|| object.has_property(cx, key), Ok)?)
    },
}

execute! { InstanceOf [pure],
    fast |op, m| match m.cache(op.cache).load_guarded(m.vm, or_slow!(m.get(op.constructor).as_object())) {
        Load::Value(prototype) => {
            let (object, prototype) = (m.get(op.value).as_object(), or_slow!(prototype.as_object()));
            m.set(op.dst, or_slow!(object.map_or(Some(false), |object| object.try_inherits_from(m.vm, prototype))))
        }
        _ => Step::Slow,
    },
    slow |op, cx, at| {
        if let Some(function) = at.get(op.constructor).as_object()
            && let Some((slot, watchpoint)) = function.instance_test_access(cx)?
        {
            at.0.cache(op.cache).remember_guarded(cx, at.code(), function.shape(cx), slot, watchpoint);
            return at.set(op.dst, Value::from(function).ordinary_has_instance(cx, at.get(op.value))?);
        }
        at.set(op.dst, at.get(op.value).is_instance_of(cx, at.get(op.constructor))?)
    },
}
