//! Makes values from anything that implements `Serialize`.

use ferrite_js_builtins::new_map;
use ferrite_js_vm::{Object, OrderedMap, PropertyKey, Scope, Value, Vector};
use serde::ser::{self, Serialize};

use super::Fault;
use crate::convert::Integer;

type Made<'s> = Result<Value<'s>, Fault>;

pub(super) struct Serializer<'a, 's>(pub &'a mut Scope<'s>);

/// An array or an object that is being filled.
pub(super) struct Container<'a, 's> {
    cx: &'a mut Scope<'s>,
    object: Object<'s>,
    /// The variant of an enum that it is the content of.
    variant: Option<&'static str>,
}

/// The keys and values of a map, in turn. What they become depends on all of the keys.
pub(super) struct Entries<'a, 's> {
    cx: &'a mut Scope<'s>,
    list: Vector<'s>,
}

fn tagged<'s>(cx: &mut Scope<'s>, variant: &str, content: Value<'_>) -> Made<'s> {
    let object = Object::plain(cx)?;
    object.create(cx, variant, content)?;
    Ok(object.into())
}

impl<'a, 's> Serializer<'a, 's> {
    fn array(self, len: usize, variant: Option<&'static str>) -> Result<Container<'a, 's>, Fault> {
        self.0.check_depth()?;
        let object = Object::new_array(self.0, len.min(1 << 16) as u32)?;
        Ok(Container { cx: self.0, object, variant })
    }

    fn object(self, variant: Option<&'static str>) -> Result<Container<'a, 's>, Fault> {
        self.0.check_depth()?;
        let object = Object::plain(self.0)?;
        Ok(Container { cx: self.0, object, variant })
    }
}

macro_rules! numbers {
    ($($method:ident: $type:ty as $wide:ty,)*) => {$(
        #[inline]
        fn $method(self, number: $type) -> Made<'s> {
            Ok(<$wide>::from(number).into())
        }
    )*};
}

impl<'a, 's> ser::Serializer for Serializer<'a, 's> {
    type Ok = Value<'s>;
    type Error = Fault;
    type SerializeSeq = Container<'a, 's>;
    type SerializeTuple = Container<'a, 's>;
    type SerializeTupleStruct = Container<'a, 's>;
    type SerializeTupleVariant = Container<'a, 's>;
    type SerializeMap = Entries<'a, 's>;
    type SerializeStruct = Container<'a, 's>;
    type SerializeStructVariant = Container<'a, 's>;

    numbers! {
        serialize_bool: bool as bool,
        serialize_i8: i8 as i32,
        serialize_i16: i16 as i32,
        serialize_i32: i32 as i32,
        serialize_u8: u8 as i32,
        serialize_u16: u16 as i32,
        serialize_u32: u32 as u32,
        serialize_f32: f32 as f64,
        serialize_f64: f64 as f64,
    }

    fn serialize_i64(self, number: i64) -> Made<'s> {
        self.serialize_i128(number.into())
    }

    fn serialize_u64(self, number: u64) -> Made<'s> {
        self.serialize_i128(number.into())
    }

    fn serialize_i128(self, number: i128) -> Made<'s> {
        Ok(Integer::from(number).to_value(self.0)?)
    }

    fn serialize_u128(self, number: u128) -> Made<'s> {
        Ok(Integer { is_negative: false, magnitude: number }.to_value(self.0)?)
    }

    fn serialize_char(self, character: char) -> Made<'s> {
        self.serialize_str(character.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Made<'s> {
        Ok(self.0.string(text)?)
    }

    #[cfg(feature = "typed-arrays")]
    fn serialize_bytes(self, bytes: &[u8]) -> Made<'s> {
        let (array, data) = ferrite_js_builtins::new_uint8_array(self.0, bytes.len())?;
        data.as_mut_slice(self.0).copy_from_slice(bytes);
        Ok(array)
    }

    #[cfg(not(feature = "typed-arrays"))]
    fn serialize_bytes(self, bytes: &[u8]) -> Made<'s> {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Made<'s> {
        Ok(Value::NULL)
    }

    fn serialize_some<T: ?Sized + Serialize>(self, value: &T) -> Made<'s> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Made<'s> {
        Ok(Value::NULL)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Made<'s> {
        Ok(Value::NULL)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Made<'s> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: ?Sized + Serialize>(self, _: &'static str, value: &T) -> Made<'s> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: ?Sized + Serialize>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Made<'s> {
        self.0.check_depth()?;
        let content = value.serialize(Serializer(self.0))?;
        tagged(self.0, variant, content)
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Container<'a, 's>, Fault> {
        self.array(len.unwrap_or(0), None)
    }

    fn serialize_tuple(self, len: usize) -> Result<Container<'a, 's>, Fault> {
        self.array(len, None)
    }

    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Result<Container<'a, 's>, Fault> {
        self.array(len, None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Container<'a, 's>, Fault> {
        self.array(len, Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Entries<'a, 's>, Fault> {
        self.0.check_depth()?;
        Ok(Entries { list: Vector::new(self.0)?, cx: self.0 })
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Container<'a, 's>, Fault> {
        self.object(None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Container<'a, 's>, Fault> {
        self.object(Some(variant))
    }
}

impl<'s> Container<'_, 's> {
    fn push<T: ?Sized + Serialize>(&mut self, item: &T) -> Result<(), Fault> {
        let cx = &mut self.cx.turn()?;
        let item = item.serialize(Serializer(cx))?;
        Ok(self.object.push_dense(cx, item)?)
    }

    fn field<T: ?Sized + Serialize>(&mut self, name: &str, item: &T) -> Result<(), Fault> {
        let cx = &mut self.cx.turn()?;
        let (key, item) = (PropertyKey::from_text(cx, name.as_bytes())?, item.serialize(Serializer(cx))?);
        Ok(self.object.create(cx, key, item)?)
    }

    fn finish(self) -> Made<'s> {
        self.variant.map_or(Ok(self.object.into()), |variant| tagged(self.cx, variant, self.object.into()))
    }
}

macro_rules! containers {
    ($($trait:ident::$method:ident($($name:ident: $type:ty)?) => $add:ident,)*) => {$(
        impl<'s> ser::$trait for Container<'_, 's> {
            type Ok = Value<'s>;
            type Error = Fault;

            fn $method<T: ?Sized + Serialize>(&mut self, $($name: $type,)? item: &T) -> Result<(), Fault> {
                self.$add($($name,)? item)
            }

            fn end(self) -> Made<'s> {
                self.finish()
            }
        }
    )*};
}

containers! {
    SerializeSeq::serialize_element() => push,
    SerializeTuple::serialize_element() => push,
    SerializeTupleStruct::serialize_field() => push,
    SerializeTupleVariant::serialize_field() => push,
    SerializeStruct::serialize_field(name: &'static str) => field,
    SerializeStructVariant::serialize_field(name: &'static str) => field,
}

impl<'s> ser::SerializeMap for Entries<'_, 's> {
    type Ok = Value<'s>;
    type Error = Fault;

    fn serialize_key<T: ?Sized + Serialize>(&mut self, key: &T) -> Result<(), Fault> {
        self.serialize_value(key)
    }

    fn serialize_value<T: ?Sized + Serialize>(&mut self, item: &T) -> Result<(), Fault> {
        let cx = &mut self.cx.turn()?;
        let item = item.serialize(Serializer(cx))?;
        Ok(self.list.push(cx, item)?)
    }

    fn end(self) -> Made<'s> {
        let Self { cx, list } = self;
        let key_indices = (0..list.len(cx) / 2).map(|entry| 2 * entry);
        let needs_map = key_indices
            .clone()
            .map(|index| list.peek(cx, index))
            .any(|key| key.is_object() || key.is_nullish());
        let table = needs_map.then(|| OrderedMap::new(cx)).transpose()?;
        let object = match table {
            Some(table) => new_map(cx, table)?,
            None => Object::plain(cx)?,
        };
        for index in key_indices {
            let cx = &mut cx.turn()?;
            let (key, item) = (list.get(cx, index), list.get(cx, index + 1));
            match table {
                Some(table) => table.set(cx, key, item)?,
                None => key.to_property_key(cx).and_then(|key| object.create(cx, key, item))?,
            }
        }
        Ok(object.into())
    }
}
