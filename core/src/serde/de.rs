//! Reads values into anything that implements `Deserialize`. Getters and proxies run, under the
//! engine's limits, and all that is read counts against the budget for copies.

use alloc::string::ToString;

use ferrite_js_builtins::collection_entries;
use ferrite_js_vm::{Chars, Class, JsString, Object, PropertyKey, Scope, Unpacked, Value, Vector};
use serde::de::{self, DeserializeSeed, Error as _, Unexpected, Visitor};
use serde::forward_to_deserialize_any;

use super::Fault;
use crate::convert::{MAX_SAFE_INTEGER, as_integer, sequence_len};
use crate::state::State;

/// What an element or an entry is taken to cost in the host's memory, besides its text.
const ITEM_SIZE: usize = 16;

pub(super) struct Deserializer<'a, 's> {
    pub cx: &'a mut Scope<'s>,
    pub value: Value<'s>,
}

fn visit_string<'de, V: Visitor<'de>>(
    cx: &mut Scope<'_>,
    string: JsString<'_>,
    visitor: V,
) -> Result<V::Value, Fault> {
    let len = string.len(cx) as usize;
    State::spend_on_copy(cx, len)?;
    cx.charge_bulk(len)?;
    match string.flatten(cx)?.chars(cx) {
        Chars::Latin1(units)
            if let Some(text) = str::from_utf8(units).ok().filter(|text| text.is_ascii()) =>
        {
            visitor.visit_str(text)
        }
        chars => visitor.visit_string(chars.to_utf8()),
    }
}

fn visit_integer<'de, V: Visitor<'de>>(integer: i128, visitor: V) -> Result<V::Value, Fault> {
    match (u64::try_from(integer), i64::try_from(integer)) {
        (Ok(unsigned), _) => visitor.visit_u64(unsigned),
        (_, Ok(signed)) => visitor.visit_i64(signed),
        _ => visitor.visit_i128(integer),
    }
}

impl<'s> Deserializer<'_, 's> {
    fn visit_object<'de, V: Visitor<'de>>(self, object: Object<'s>, visitor: V) -> Result<V::Value, Fault> {
        let cx = self.cx;
        cx.check_depth()?;
        if object.is_callable(cx) {
            return Err(Fault::invalid_type(Unexpected::Other("function"), &visitor));
        }
        if let Some(len) = sequence_len(cx, self.value)? {
            return Elements { cx, items: Items::Indexed(object), next: 0, len }.visit(visitor);
        }
        if let Some(list) = collection_entries(cx, object)? {
            let len = list.len(cx);
            return match object.class(cx) {
                Class::Set => {
                    Elements { cx, items: Items::Listed(list), next: 0, len: len.into() }.visit(visitor)
                }
                _ => visitor.visit_map(Entries::new(cx, None, list)?),
            };
        }
        let keys = object.enumerable_own_keys(cx)?;
        visitor.visit_map(Entries::new(cx, Some(object), keys)?)
    }

    /// Replaces an object by what its `toJSON` gives.
    fn apply_to_json(&mut self) -> Result<(), Fault> {
        if let Some(object) = self.value.as_object().filter(|object| !object.is(self.cx, Class::Array)) {
            let method = object.get(self.cx, "toJSON")?;
            if method.is_callable(self.cx) {
                self.value = method.call(self.cx, self.value, &[])?;
            }
        }
        Ok(())
    }
}

impl<'de> de::Deserializer<'de> for Deserializer<'_, '_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Fault> {
        if let Some(small) = self.value.as_int() {
            return visit_integer(small.into(), visitor);
        }
        self.apply_to_json()?;
        match self.value.unpack() {
            Unpacked::Undefined | Unpacked::Null => visitor.visit_unit(),
            Unpacked::Bool(truth) => visitor.visit_bool(truth),
            Unpacked::Number(number) => match number as i64 {
                whole
                    if (whole as f64).to_bits() == number.to_bits()
                        && whole.unsigned_abs() <= MAX_SAFE_INTEGER =>
                {
                    visit_integer(whole.into(), visitor)
                }
                _ => visitor.visit_f64(number),
            },
            Unpacked::String(string) => visit_string(self.cx, string, visitor),
            Unpacked::BigInt(_) => match as_integer(self.cx, self.value) {
                Some(integer) => visit_integer(integer, visitor),
                None => Err(Fault::invalid_value(Unexpected::Other("BigInt past 2^127 - 1"), &visitor)),
            },
            Unpacked::Symbol(_) => Err(Fault::invalid_type(Unexpected::Other("symbol"), &visitor)),
            Unpacked::Object(object) => self.visit_object(object, visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.value.is_nullish() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.cx.check_depth()?;
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        #[cfg(feature = "typed-arrays")]
        if let Some((bytes, range)) = ferrite_js_builtins::locate_bytes(self.cx, self.value) {
            State::spend_on_copy(self.cx, range.len())?;
            return visitor.visit_bytes(&bytes.as_slice(self.cx)[range]);
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let Self { cx, value } = self;
        cx.check_depth()?;
        let Some(object) = value.as_object() else {
            return visitor.visit_enum(Variant { cx, name: value, content: Value::UNDEFINED });
        };
        let keys = object.enumerable_own_keys(cx)?;
        if keys.len(cx) != 1 {
            return Err(Fault::invalid_length(keys.len(cx) as usize, &"an object with one key"));
        }
        let key = keys.key(cx, 0);
        let (name, content) = (key.to_value(cx)?, object.get(cx, key)?);
        visitor.visit_enum(Variant { cx, name, content })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string unit unit_struct seq tuple
        tuple_struct map struct identifier
    }
}

enum Items<'s> {
    Indexed(Object<'s>),
    Listed(Vector<'s>),
}

struct Elements<'a, 's> {
    cx: &'a mut Scope<'s>,
    items: Items<'s>,
    next: u64,
    len: u64,
}

impl Elements<'_, '_> {
    fn visit<'de, V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Fault> {
        let result = visitor.visit_seq(&mut self)?;
        if self.next < self.len {
            return Err(Fault::invalid_length(self.len as usize, &"fewer elements"));
        }
        Ok(result)
    }
}

impl<'de> de::SeqAccess<'de> for Elements<'_, '_> {
    type Error = Fault;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Fault> {
        if self.next == self.len {
            return Ok(None);
        }
        let (index, cx) = (self.next, &mut self.cx.turn()?);
        self.next += 1;
        State::spend_on_copy(cx, size_of::<T::Value>().max(1))?;
        let value = match self.items {
            Items::Indexed(object) => object.get(cx, index)?,
            Items::Listed(list) => list.get(cx, index as u32),
        };
        seed.deserialize(Deserializer { cx, value })
            .map(Some)
            .map_err(|fault| fault.inside(format_args!("[{index}]")))
    }

    fn size_hint(&self) -> Option<usize> {
        // A sparse array may claim any length.
        usize::try_from((self.len - self.next).min(1 << 12)).ok()
    }
}

/// The properties of an object, whose keys are listed; or the listed keys and values of a `Map`.
struct Entries<'a, 's> {
    cx: &'a mut Scope<'s>,
    object: Option<Object<'s>>,
    list: Vector<'s>,
    next: u32,
    /// The entry whose key was read last.
    key: ferrite_js_vm::Local<'s>,
    value: ferrite_js_vm::Local<'s>,
}

impl<'a, 's> Entries<'a, 's> {
    fn new(cx: &'a mut Scope<'s>, object: Option<Object<'s>>, list: Vector<'s>) -> Result<Self, Fault> {
        let (key, value) = (cx.local(Value::UNDEFINED)?, cx.local(Value::UNDEFINED)?);
        Ok(Self { cx, object, list, next: 0, key, value })
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_, '_> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Fault> {
        while self.next < self.list.len(self.cx) {
            let (index, cx) = (self.next, &mut self.cx.turn()?);
            State::spend_on_copy(cx, ITEM_SIZE)?;
            self.key.set(cx, self.list.peek(cx, index));
            let Some(object) = self.object else {
                self.next += 2;
                self.value.set(cx, self.list.peek(cx, index + 1));
                let value = self.key.get(cx);
                return seed.deserialize(Deserializer { cx, value }).map(Some);
            };
            self.next += 1;
            let key = self.list.key(cx, index);
            let value = object.get(cx, key)?;
            if !value.is_undefined() {
                self.value.set(cx, value);
                return seed.deserialize(KeyDeserializer { cx, key }).map(Some);
            }
        }
        Ok(None)
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value, Fault> {
        let cx = &mut self.cx.nested();
        let value = self.value.get(cx);
        seed.deserialize(Deserializer { cx, value })
            .map_err(|fault| fault.inside(format_args!(".{}", self.key.get(cx).show_bare(cx))))
    }
}

/// A property's key, which is text unless a number or a boolean is wanted.
struct KeyDeserializer<'a, 's> {
    cx: &'a mut Scope<'s>,
    key: PropertyKey<'s>,
}

macro_rules! parsed_keys {
    ($($method:ident => $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            let text = self.key.show(self.cx).to_string();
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
        let name = self.key.to_raw_value().to_string(self.cx)?;
        visit_string(self.cx, name, visitor)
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
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let name = self.key.to_value(self.cx)?;
        visitor.visit_enum(Variant { cx: self.cx, name, content: Value::UNDEFINED })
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
    }

    forward_to_deserialize_any! {
        f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map struct
        identifier ignored_any
    }
}

/// A variant's name, and its content, which is undefined if there is none.
struct Variant<'a, 's> {
    cx: &'a mut Scope<'s>,
    name: Value<'s>,
    content: Value<'s>,
}

impl<'de, 'a, 's> de::EnumAccess<'de> for Variant<'a, 's> {
    type Error = Fault;
    type Variant = Deserializer<'a, 's>;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Self::Variant), Fault> {
        let Self { cx, name, content } = self;
        if name.as_string().is_none() {
            return Err(Fault::custom(format_args!(
                "expected the name of a variant, found {}",
                name.show(cx)
            )));
        }
        Ok((seed.deserialize(Deserializer { cx, value: name })?, Deserializer { cx, value: content }))
    }
}

impl<'de> de::VariantAccess<'de> for Deserializer<'_, '_> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        de::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Fault> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        de::Deserializer::deserialize_any(self, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        de::Deserializer::deserialize_any(self, visitor)
    }
}
