//! Making objects, arrays, functions and classes.

use ferrite_js_bytecode::{Constant, Datum, MethodKind};

use super::{execute, or_slow};
use crate::heap::RawCell;
use crate::interpreter::Flow;
use crate::interpreter::call::not_a;
use crate::{
    Attributes, Capacity, Class, Closure, Descriptor, Intrinsic, IteratorRecord, JsString, Object, Property,
    Result, Scope, Shape, StringBuilder, Value, names, type_error,
};

/// Slots for an empty literal, whose properties are usually added afterwards.
const SLOTS_OF_EMPTY_LITERAL: u8 = 4;
const MOST_INLINE_SLOTS: u16 = 62;

fn literal_shape<'s>(cx: &mut Scope<'s>, property_count: u16) -> Result<Shape<'s>> {
    let capacity = if property_count == 0 {
        SLOTS_OF_EMPTY_LITERAL
    } else {
        property_count.min(MOST_INLINE_SLOTS) as u8
    };
    let prototype = cx.intrinsic(Intrinsic::ObjectPrototype)?;
    Shape::initial(cx, Class::Ordinary, Some(prototype), 0, Capacity::Fixed(capacity))
}

execute! { NewObject [pure],
    fast |op, m| m.set(op.dst, or_slow!(Object::try_with_shape(m.vm, or_slow!(m.cache(op.cache).shape(m.vm))))),
    slow |op, cx, at| {
        let shape = literal_shape(cx, op.capacity)?;
        at.0.cache(op.cache).hold(cx, at.code(), RawCell::of(shape));
        at.set(op.dst, Object::with_shape(cx, shape)?)
    },
}

execute!(NewArray[pure], slow | op, cx, at | at.set(op.dst, Object::array_from(cx, at.0.list(op.elements))?));
execute!(
    ArrayAppend,
    slow | op,
    cx,
    at | at.object(op.array).push_dense(cx, at.get(op.src)).map(|()| Flow::Next)
);

/// Adds the next `count` items of `data` to `literal`.
fn add_data(cx: &mut Scope<'_>, literal: Object<'_>, data: &mut &[u8], count: u32) -> Result<()> {
    for _ in 0..count {
        let cx = &mut cx.turn()?;
        let Some(first) = unpack(cx, data)? else { break };
        if literal.is(cx, Class::Array) {
            literal.push_dense(cx, first)?;
        } else if let Some(value) = unpack(cx, data)? {
            let key = first.to_property_key(cx)?;
            literal.create(cx, key, value)?;
        }
    }
    Ok(())
}

fn unpack<'s>(cx: &mut Scope<'s>, data: &mut &[u8]) -> Result<Option<Value<'s>>> {
    let (literal, count) = match Datum::read(data) {
        None => return Ok(None),
        Some(Datum::Int(int)) => return Ok(Some(int.into())),
        Some(Datum::Double(number)) => return Ok(Some(Value::arithmetic(number))),
        Some(Datum::String(text)) => return Ok(Some(JsString::atom(cx, text)?.into())),
        Some(Datum::Null) => return Ok(Some(Value::NULL)),
        Some(Datum::Bool(truth)) => return Ok(Some(truth.into())),
        Some(Datum::Array(count)) => (Object::new_array(cx, count.into())?, count),
        Some(Datum::Object(count)) => {
            let shape = literal_shape(cx, count.into())?;
            (Object::with_shape(cx, shape)?, count)
        }
    };
    add_data(cx, literal, data, count.into()).map(|()| Some(literal.into()))
}

execute! { AddLiteralData,
    slow |op, cx, at| {
        if let Constant::Data(mut data) = at.code().unit(cx).constant(op.data) {
            let literal = at.object(op.literal);
            // Growing by steps would leave room to spare. Many short runs have to, or they would take quadratic time.
            if literal.is(cx, Class::Array) && op.count > literal.dense_len(cx) / 4 {
                literal.reserve_elements(cx, literal.dense_len(cx) + op.count)?;
            }
            add_data(cx, literal, &mut data, op.count)?;
        }
        Ok(Flow::Next)
    },
}

execute! { ArraySpread,
    slow |op, cx, at| {
        let (array, source) = (at.object(op.array), at.get(op.src));
        let iterator = IteratorRecord::get_if_iterable(cx, source)?;
        iterator.ok_or_else(|| not_a(cx, source, "iterable"))?.append_to(cx, array).map(|()| Flow::Next)
    },
}

execute! { NewRegExp [pure],
    slow |op, cx, at| {
        let pattern = at.code().constant(cx, op.pattern)?.to_string(cx)?;
        let flags = at.code().constant(cx, op.flags)?.to_string(cx)?;
        let cache = at.0.cache(op.cache);
        let earlier = cx.root(cache.target_object(cx)).map_or_else(|| cx.library.new_regexp(cx, pattern, flags, None), Ok)?;
        cache.hold_target(cx, at.code(), RawCell::of(earlier));
        at.set(op.dst, cx.library.new_regexp(cx, pattern, flags, Some(earlier))?)
    },
}

execute! { SetLiteralPrototype,
    slow |op, cx, at| {
        let prototype = at.get(op.src);
        if prototype.is_object() || prototype.is_null() {
            at.object(op.object).set_prototype_of(cx, prototype.as_object())?;
        }
        Ok(Flow::Next)
    },
}

execute! { CopyDataProperties,
    slow |op, cx, at| {
        at.object(op.object).copy_data_properties(cx, at.get(op.src), at.0.list(op.excluded)).map(|()| Flow::Next)
    },
}

execute! { NewClosure [pure],
    fast<may_call> |op, m| {
        let info = or_slow!(m.constant(op.function).as_cell(m.vm).filter(|_| may_call));
        m.set(op.dst, or_slow!(Closure::try_new(m.vm, m.code.realm(m.vm), info, m.get(op.env).as_cell(m.vm))))
    },
    slow |op, cx, at| {
        let (info, env) = (at.code().function(cx, op.function)?, at.get(op.env).as_cell(cx));
        at.set(op.dst, Closure::new(cx, info, env)?)
    },
}

execute! { SetFunctionName,
    slow |op, cx, at| {
        let (key, mut name) = (at.get(op.key), StringBuilder::new(cx)?);
        name.push_str(cx, match op.kind {
            MethodKind::Method => "",
            MethodKind::Getter => "get ",
            MethodKind::Setter => "set ",
        })?;
        if let Some(symbol) = key.as_symbol() {
            let brackets = if symbol.kind(cx) == crate::SymbolKind::Private { ["", ""] } else { ["[", "]"] };
            if let Some(description) = symbol.description(cx)? {
                name.push_str(cx, brackets[0])?;
                name.push_string(cx, description)?;
                name.push_str(cx, brackets[1])?;
            }
        } else {
            let text = key.to_string(cx)?;
            name.push_string(cx, text)?;
        }
        let property = Property::data(name.finish(cx)?, Attributes::CONFIGURABLE);
        at.object(op.function).put_own(cx, names::NAME, property).map(|()| Flow::Next)
    },
}

execute! { DefineMethod,
    slow |op, cx, at| {
        let (key, function) = (at.get(op.key).to_property_key(cx)?, Some(at.get(op.function)));
        let common = Descriptor { enumerable: Some(op.enumerable), configurable: Some(true), ..Descriptor::default() };
        let descriptor = match op.kind {
            MethodKind::Method => Descriptor { value: function, writable: Some(true), ..common },
            MethodKind::Getter => Descriptor { get: function, ..common },
            MethodKind::Setter => Descriptor { set: function, ..common },
        };
        at.object(op.object).define(cx, key, &descriptor).map(|()| Flow::Next)
    },
}

execute! { NewClassPrototype,
    slow |op, cx, at| {
        let (constructor, heritage) = (at.object(op.constructor), at.get(op.heritage));
        let parent = if heritage.is_empty() {
            Some(cx.intrinsic(Intrinsic::ObjectPrototype)?)
        } else if heritage.is_null() {
            None
        } else {
            let superclass = heritage.as_constructor(cx).ok_or_else(|| not_a(cx, heritage, "a constructor or null"))?;
            let parent = superclass.get(cx, names::PROTOTYPE)?;
            if !parent.is_object() && !parent.is_null() {
                return Err(type_error!(cx, "the 'prototype' of the class being extended is {}", parent.show(cx)));
            }
            constructor.set_prototype_of(cx, Some(superclass))?;
            parent.as_object()
        };
        let prototype = Object::new(cx, Class::Ordinary, parent, &[])?;
        prototype.become_dictionary(cx)?;
        prototype.put_own(cx, names::CONSTRUCTOR, Property::data(constructor, Attributes::HIDDEN))?;
        constructor.put_own(cx, names::PROTOTYPE, Property::data(prototype, Attributes::FROZEN))?;
        at.set(op.dst, Value::from(prototype))
    },
}

execute! { ImportMeta,
    slow |op, cx, at| {
        let script = cx.root(at.code().info(cx).script(cx));
        at.set(op.dst, cx.library.import_meta(cx, script)?)
    },
}

execute! { ImportCall,
    slow |op, cx, at| {
        let script = cx.root(at.code().info(cx).script(cx));
        at.set(op.dst, cx.library.import_call(cx, script, at.get(op.specifier), at.get(op.options))?)
    },
}
