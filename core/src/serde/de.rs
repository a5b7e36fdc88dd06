//! Reads values into anything that implements `Deserialize`. Getters and proxies run, under the
//! engine's limits, and all that is read counts against the [budget](Budget).

use ferrite_js_builtins::collection_entries;
use ferrite_js_vm::{Chars, Class, JsString, Local, Object, Scope, Unpacked, Value, Vector};
use serde::de::{self, DeserializeSeed, Error as _, Unexpected, Visitor};
use serde::forward_to_deserialize_any;

use super::Fault;
use super::budget::{Budget, is_buffer};
use super::keys::{KeyDeserializer, data_keys, is_field};
use crate::convert::{Integer, MAX_SAFE_INTEGER, sequence_len};

/// The names of a struct's fields, if a struct is what is wanted.
type Fields = Option<&'static [&'static str]>;

pub(super) struct Deserializer<'a, 's> {
    pub cx: &'a mut Scope<'s>,
    pub value: Value<'s>,
    budget: &'a Budget,
    /// Whether `value` is already what `toJSON` gave.
    is_resolved: bool,
}

fn visit_integer<'de, V: Visitor<'de>>(integer: Integer, visitor: V) -> Result<V::Value, Fault> {
    match (integer.to(), integer.to(), integer.to()) {
        (Some(unsigned), _, _) => visitor.visit_u64(unsigned),
        (_, Some(signed), _) => visitor.visit_i64(signed),
        (_, _, Some(signed)) => visitor.visit_i128(signed),
        _ if !integer.is_negative => visitor.visit_u128(integer.magnitude),
        _ => Err(Fault::invalid_value(Unexpected::Other("integer below -2^127"), &visitor)),
    }
}

/// What to call an object whose contents are not in its properties.
fn opaque_kind(class: Class) -> Option<&'static str> {
    Some(match class {
        Class::Ordinary | Class::Arguments | Class::MappedArguments | Class::Error | Class::Host => {
            return None;
        }
        Class::ModuleNamespace | Class::Proxy => return None,
        Class::Promise => "a promise, which has to be awaited first",
        Class::Closure | Class::NativeFunction | Class::BoundFunction | Class::CallableProxy => "function",
        Class::RegExp => "a regular expression",
        Class::ArrayBuffer | Class::SharedArrayBuffer | Class::DataView => "binary data",
        Class::WeakMap | Class::WeakSet | Class::WeakRef => "a weak collection or reference",
        _ => "an iterator or another object that has no data to read",
    })
}

impl<'a, 's> Deserializer<'a, 's> {
    pub fn new(cx: &'a mut Scope<'s>, budget: &'a Budget, value: Value<'s>) -> Self {
        Self { cx, value, budget, is_resolved: false }
    }

    /// Replaces an object by what its `toJSON` gives, and a wrapper by its primitive.
    #[inline]
    fn resolve(&mut self) -> Result<(), Fault> {
        if self.is_resolved || !self.value.is_object() { Ok(()) } else { self.resolve_object() }
    }

    fn resolve_object(&mut self) -> Result<(), Fault> {
        let cx = &mut *self.cx;
        self.is_resolved = true;
        if self.value.as_instance(cx, Class::Array).is_none() {
            let method = self.value.get(cx, "toJSON")?;
            if method.is_callable(cx) {
                self.value = method.call(cx, self.value, &[])?;
            }
        }
        if let Some(object) = self.value.as_object()
            && let Class::BooleanWrapper | Class::NumberWrapper | Class::StringWrapper | Class::BigIntWrapper =
                object.class(cx)
        {
            self.value = object.internal(cx, 0);
        }
        Ok(())
    }

    fn visit_value<'de, V: Visitor<'de>>(mut self, fields: Fields, visitor: V) -> Result<V::Value, Fault> {
        self.resolve()?;
        match self.value.unpack() {
            Unpacked::Undefined | Unpacked::Null => visitor.visit_unit(),
            Unpacked::Bool(truth) => visitor.visit_bool(truth),
            Unpacked::Number(number) => {
                // What a buffer is for is not known yet. An integer serves for a float, but not the reverse.
                let is_wanted = |whole: &Integer| match is_buffer::<V::Value>() {
                    true => whole.to::<i64>().is_some() || whole.to::<u64>().is_some(),
                    false => {
                        whole.magnitude <= MAX_SAFE_INTEGER.into() && number.to_bits() != (-0f64).to_bits()
                    }
                };
                match Integer::of(self.cx, self.value).filter(is_wanted) {
                    Some(whole) => visit_integer(whole, visitor),
                    None => visitor.visit_f64(number),
                }
            }
            Unpacked::String(string) => self.visit_string(string, visitor),
            Unpacked::BigInt(_) => match Integer::of(self.cx, self.value) {
                Some(integer) => visit_integer(integer, visitor),
                None => {
                    Err(Fault::invalid_value(Unexpected::Other("BigInt of more than 128 bits"), &visitor))
                }
            },
            Unpacked::Symbol(_) => Err(Fault::invalid_type(Unexpected::Other("symbol"), &visitor)),
            Unpacked::Object(object) => self.budget.inside(|| self.visit_object(object, fields, visitor)),
        }
    }

    fn visit_whole_number<'de, V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Fault> {
        self.resolve()?;
        match Integer::of(self.cx, self.value) {
            Some(integer) => visit_integer(integer, visitor),
            None => self.visit_value(None, visitor),
        }
    }

    fn visit_string<'de, V: Visitor<'de>>(self, string: JsString<'_>, visitor: V) -> Result<V::Value, Fault> {
        let cx = self.cx;
        cx.charge_bulk(string.len(cx) as usize)?;
        let chars = string.flatten(cx)?.chars(cx);
        self.budget.spend_on_allocation(cx, chars.utf8_len())?;
        match chars.as_ascii() {
            Some(text) => visitor.visit_str(text),
            None => visitor.visit_string(chars.to_utf8()?),
        }
    }

    fn visit_object<'de, V: Visitor<'de>>(
        self,
        object: Object<'s>,
        fields: Fields,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let Self { cx, budget, .. } = self;
        cx.check_depth()?;
        // It may be put in a box.
        budget.spend_on_allocation(cx, if fields.is_some() { size_of::<V::Value>() } else { 0 })?;
        if let Some(len) = sequence_len(cx, self.value)? {
            return Elements { cx, budget, items: Items::Indexed(object), next: 0, len }.visit(visitor);
        }
        let (object, list) = match collection_entries(cx, object)? {
            Some(list) if object.is(cx, Class::Set) => {
                let len = list.len(cx).into();
                return Elements { cx, budget, items: Items::Listed(list), next: 0, len }.visit(visitor);
            }
            Some(entries) => (None, entries),
            None => (Some(object), readable_keys(cx, object, fields, &visitor)?),
        };
        let (key, value) = (cx.local(Value::UNDEFINED)?, cx.local(Value::UNDEFINED)?);
        let is_struct = fields.is_some();
        visitor.visit_map(Entries {
            cx,
            budget,
            object,
            list,
            next: 0,
            is_struct,
            is_first: true,
            key,
            value,
        })
    }
}

/// Refuses an object that would pass for an empty one, and so give every field its default.
fn readable_keys<'s>(
    cx: &mut Scope<'s>,
    object: Object<'s>,
    fields: Fields,
    expected: &dyn de::Expected,
) -> Result<Vector<'s>, Fault> {
    if let Some(kind) = opaque_kind(object.class(cx)) {
        return Err(Fault::invalid_type(Unexpected::Other(kind), expected));
    }
    let keys = data_keys(cx, object, fields)?;
    let Some(fields) = fields.filter(|_| object.is(cx, Class::Error)) else { return Ok(keys) };
    for index in 0..keys.len(cx) {
        let cx = &mut cx.turn()?;
        let key = keys.key(cx, index);
        if is_field(cx, key, fields)? {
            return Ok(keys);
        }
    }
    Err(Fault::invalid_type(Unexpected::Other("an error"), expected))
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.visit_whole_number(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Deserializer<'_, '_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.visit_value(None, visitor)
    }

    integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    /// The visitor wants to own the text, so it is given a copy that the allocator could have refused.
    fn deserialize_string<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Fault> {
        self.resolve()?;
        let Some(string) = self.value.as_string() else { return self.deserialize_any(visitor) };
        self.cx.charge_bulk(string.len(self.cx) as usize)?;
        let chars = string.flatten(self.cx)?.chars(self.cx);
        self.budget.spend_on_allocation(self.cx, chars.utf8_len())?;
        visitor.visit_string(chars.to_utf8()?)
    }

    /// The name of a field or of a variant is only compared, unless it goes to a buffer.
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let is_kept = core::mem::needs_drop::<V::Value>();
        let chars = self.value.as_string().and_then(|name| name.try_chars(self.cx));
        match chars.and_then(Chars::as_ascii).filter(|_| !is_kept) {
            Some(name) => visitor.visit_str(name),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Fault> {
        self.resolve()?;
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

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.visit_value(Some(fields), visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        #[cfg(feature = "typed-arrays")]
        if let Some(bytes) = ferrite_js_builtins::bytes_of(self.cx, self.value) {
            self.budget.spend_on_allocation(self.cx, bytes.len())?;
            self.cx.charge_bulk(bytes.len())?;
            return visitor.visit_bytes(bytes);
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.resolve()?;
        let Self { cx, value, budget, .. } = self;
        cx.check_depth()?;
        let Some(object) = value.as_object() else {
            return visitor.visit_enum(Variant { cx, budget, name: value, content: Value::UNDEFINED });
        };
        let keys = object.enumerable_own_keys(cx)?;
        if keys.len(cx) != 1 {
            return Err(Fault::invalid_length(keys.len(cx) as usize, &"an object with one key"));
        }
        budget.spend_on_allocation(cx, size_of::<V::Value>())?;
        let key = keys.key(cx, 0);
        let (name, content) = (key.to_value(cx)?, object.get(cx, key)?);
        visitor.visit_enum(Variant { cx, budget, name, content })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool f32 f64 char str unit unit_struct seq tuple tuple_struct map
    }
}

enum Items<'s> {
    Indexed(Object<'s>),
    Listed(Vector<'s>),
}

struct Elements<'a, 's> {
    cx: &'a mut Scope<'s>,
    budget: &'a Budget,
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

/// It gives no size hint: a sparse array may claim any length, and room that a visitor reserves is not charged.
impl<'de> de::SeqAccess<'de> for Elements<'_, '_> {
    type Error = Fault;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Fault> {
        if self.next == self.len {
            return Ok(None);
        }
        let (index, budget, cx) = (self.next, self.budget, &mut self.cx.turn()?);
        self.next += 1;
        budget.spend_on_element::<T::Value>(cx, index)?;
        let value = match self.items {
            Items::Indexed(object) => object.get(cx, index)?,
            Items::Listed(list) => list.get(cx, index as u32),
        };
        let element = budget.item(cx, |cx| seed.deserialize(Deserializer::new(cx, budget, value)));
        element.map(Some).map_err(|fault| fault.inside(format_args!("[{index}]")))
    }
}

/// The properties of an object, whose keys are listed; or the listed keys and values of a `Map`.
struct Entries<'a, 's> {
    cx: &'a mut Scope<'s>,
    budget: &'a Budget,
    object: Option<Object<'s>>,
    list: Vector<'s>,
    next: u32,
    /// A struct's fields are part of its own size.
    is_struct: bool,
    is_first: bool,
    /// The entry whose key was read last.
    key: Local<'s>,
    value: Local<'s>,
}

impl<'de> de::MapAccess<'de> for Entries<'_, '_> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Fault> {
        while self.next < self.list.len(self.cx) {
            let (index, budget, cx) = (self.next, self.budget, &mut self.cx.turn()?);
            self.next += if self.object.is_some() { 1 } else { 2 };
            let (key, value) = match self.object {
                Some(object) => {
                    let key = self.list.key(cx, index);
                    (key.to_value(cx)?, object.get(cx, key)?)
                }
                None => (self.list.get(cx, index), self.list.get(cx, index + 1)),
            };
            if self.object.is_some() && value.is_undefined() {
                continue;
            }
            if !self.is_struct {
                budget.spend_on_entry::<K::Value>(cx, self.is_first)?;
            }
            self.key.set(cx, key);
            self.value.set(cx, value);
            let key = Deserializer::new(cx, budget, key);
            let key = if self.object.is_some() {
                seed.deserialize(KeyDeserializer(key))
            } else {
                seed.deserialize(key)
            };
            return key.map(Some);
        }
        Ok(None)
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value, Fault> {
        let (budget, cx) = (self.budget, &mut self.cx.nested());
        if !self.is_struct {
            budget.spend_on_entry::<T::Value>(cx, core::mem::take(&mut self.is_first))?;
        }
        let value = self.value.get(cx);
        let item = budget.item(cx, |cx| seed.deserialize(Deserializer::new(cx, budget, value)));
        item.map_err(|fault| fault.inside(format_args!(".{}", self.key.get(cx).show_bare(cx))))
    }
}

/// A variant's name, and its content, which is undefined if there is none.
struct Variant<'a, 's> {
    cx: &'a mut Scope<'s>,
    budget: &'a Budget,
    name: Value<'s>,
    content: Value<'s>,
}

impl<'de, 'a, 's> de::EnumAccess<'de> for Variant<'a, 's> {
    type Error = Fault;
    type Variant = Deserializer<'a, 's>;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Self::Variant), Fault> {
        let Self { cx, budget, name, content } = self;
        if name.as_string().is_none() {
            return Err(Fault::custom(format_args!(
                "expected the name of a variant, found {}",
                name.show(cx)
            )));
        }
        Ok((seed.deserialize(Deserializer::new(cx, budget, name))?, Deserializer::new(cx, budget, content)))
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
        self.visit_value(None, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.visit_value(Some(fields), visitor)
    }
}
