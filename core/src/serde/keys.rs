//! Which properties of an object serde is shown, and how a property's key is read.

use ferrite_js_vm::{
    self as vm, Class, Intrinsic, Object, OrderedMap, PropertyKey, Scope, Value, Vector, names,
};
use serde::de::{self, Error as _, Unexpected, Visitor};
use serde::forward_to_deserialize_any;

use super::Fault;
use super::de::Deserializer;
use crate::convert::copy_string;

/// The keys of an object's data: its own enumerable ones, and those that it has through its class. For a
/// struct, the latter are its `fields`. Otherwise they are the getters, and an error's name and message.
pub(super) fn data_keys<'s>(
    cx: &mut Scope<'s>,
    object: Object<'s>,
    fields: Option<&[&str]>,
) -> vm::Result<Vector<'s>> {
    let (keys, base) = (object.enumerable_own_keys(cx)?, cx.intrinsic(Intrinsic::ObjectPrototype)?);
    if object.is(cx, Class::Ordinary)
        && object.get_prototype_of(cx)?.is_none_or(|prototype| prototype == base)
    {
        return Ok(keys);
    }
    let seen = OrderedMap::new(cx)?;
    for index in 0..keys.len(cx) {
        let cx = &mut cx.turn()?;
        let key = keys.get(cx, index);
        seen.set(cx, key, Value::TRUE)?;
    }
    // What every object inherits is no data, and scripts can add to it.
    let next_holder = cx.local(object)?;
    loop {
        let cx = &mut cx.turn()?;
        let Some(holder) = next_holder.get(cx).as_object().filter(|&holder| holder != base) else { break };
        let own = holder.own_keys(cx)?;
        for index in 0..own.len(cx) {
            let cx = &mut cx.turn()?;
            let key = own.key(cx, index);
            if key.as_symbol().is_none() && seen.get(cx, key.to_raw_value())?.is_none() {
                seen.set(cx, key.to_raw_value(), Value::TRUE)?;
                if is_data(cx, object, holder, key, fields)? {
                    keys.push(cx, key.to_raw_value())?;
                }
            }
        }
        let prototype = holder.get_prototype_of(cx)?;
        next_holder.set(cx, prototype.map_or(Value::NULL, Value::from));
    }
    Ok(keys)
}

fn is_data(
    cx: &mut Scope<'_>,
    object: Object<'_>,
    holder: Object<'_>,
    key: PropertyKey<'_>,
    fields: Option<&[&str]>,
) -> vm::Result<bool> {
    let Some(property) = holder.get_own_property(cx, key)? else { return Ok(false) };
    if !property.is_accessor() && property.value.is_callable(cx) {
        return Ok(false);
    }
    Ok(match fields {
        Some(fields) => is_field(cx, key, fields)?,
        None if object.is(cx, Class::Error) => {
            property.is_enumerable() || key == names::NAME || key == names::MESSAGE
        }
        None => property.is_enumerable() || (property.is_accessor() && holder != object),
    })
}

pub(super) fn is_field(cx: &mut Scope<'_>, key: PropertyKey<'_>, fields: &[&str]) -> vm::Result<bool> {
    let name = key.to_raw_value().to_flat_string(cx)?;
    Ok(fields.iter().any(|field| name.chars(cx).units().eq(field.encode_utf16())))
}

/// A property's key, which is text unless a number or a boolean is wanted. Its value is a string.
pub(super) struct KeyDeserializer<'a, 's>(pub Deserializer<'a, 's>);

macro_rules! parsed_keys {
    ($($method:ident => $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            let name = self.0.value.to_string(self.0.cx)?;
            let text = copy_string(self.0.cx, name)?;
            match text.parse() {
                Ok(parsed) => visitor.$visit(parsed),
                Err(_) => Err(Fault::invalid_value(Unexpected::Str(&text), &visitor)),
            }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for KeyDeserializer<'_, '_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.0.deserialize_any(visitor)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.0.deserialize_string(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.0.deserialize_identifier(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.0.deserialize_enum(name, variants, visitor)
    }

    parsed_keys! {
        deserialize_bool => visit_bool,
        deserialize_i8 => visit_i8,
        deserialize_i16 => visit_i16,
        deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64,
        deserialize_i128 => visit_i128,
        deserialize_u8 => visit_u8,
        deserialize_u16 => visit_u16,
        deserialize_u32 => visit_u32,
        deserialize_u64 => visit_u64,
        deserialize_u128 => visit_u128,
        deserialize_f32 => visit_f32,
        deserialize_f64 => visit_f64,
    }

    forward_to_deserialize_any! {
        char str bytes byte_buf unit unit_struct seq tuple tuple_struct map struct ignored_any
    }
}
