//! Makes built-in objects and their properties from the library's tables.

use super::{ObjectKind, StaticKey, StaticProperty, StaticValue, absent};
use crate::objects::native_function::NativeId;
use crate::objects::shape::{ShapeFlags, StaticsId};
use crate::{
    Attributes, Class, Closure, Intrinsic, JsString, NativeFunction, Object, Property, Realm, Result, Scope,
    Shape, Value,
};

/// Makes an intrinsic, with none of its static properties yet. Its last internal slot is its realm.
#[cold]
pub(crate) fn make_object<'s>(
    cx: &mut Scope<'s>,
    realm: Realm<'_>,
    intrinsic: Intrinsic,
) -> Result<Object<'s>> {
    let spec = cx.library.object(intrinsic);
    let prototype = spec.prototype.map(|prototype| realm.intrinsic(cx, prototype)).transpose()?;
    let (class, primitive) = match spec.kind {
        ObjectKind::Ordinary | ObjectKind::Function(_) => (Class::Ordinary, None),
        ObjectKind::Array => (Class::Array, None),
        ObjectKind::Boolean => (Class::BooleanWrapper, Some(Value::FALSE)),
        ObjectKind::Number => (Class::NumberWrapper, Some(Value::int(0))),
        ObjectKind::String => (Class::StringWrapper, Some(JsString::empty().into())),
    };
    let object = if let ObjectKind::Function(_) = spec.kind {
        let function =
            NativeFunction::new(cx, realm, prototype, NativeId::of_object(intrinsic), &[realm.into()])?;
        function.become_dictionary(cx)?;
        function
    } else {
        prototype.map(|prototype| prototype.become_prototype(cx)).transpose()?;
        let realm_slot = u8::from(primitive.is_some());
        let shape = Shape::new_root(cx, class, prototype, realm_slot + 1, 0)?;
        shape.add_flags(cx, ShapeFlags::DICTIONARY);
        let object = Object::with_shape(cx, shape)?;
        object.set_internal(cx, 0, primitive.unwrap_or(Value::UNDEFINED));
        object.set_internal(cx, realm_slot, realm);
        object
    };
    if !spec.properties.is_empty() {
        object.shape(cx).set_statics(cx, StaticsId::of(intrinsic));
    }
    if spec.properties.iter().any(|property| property.attributes.contains(Attributes::ENUMERABLE)) {
        object.make_all_properties(cx)?;
    }
    Ok(object)
}

pub(crate) fn make_property<'s>(
    cx: &mut Scope<'s>,
    realm: Realm<'_>,
    owner: Intrinsic,
    index: usize,
) -> Result<Property<'s>> {
    let property @ StaticProperty { value, attributes, .. } = cx.library.object(owner).properties[index];
    let native = |cx: &mut Scope<'s>, is_setter| {
        let prototype = realm.intrinsic(cx, Intrinsic::FunctionPrototype)?;
        NativeFunction::new(cx, realm, Some(prototype), NativeId::of_property(owner, index, is_setter), &[])
            .map(Value::from)
    };
    let value = match value {
        StaticValue::Method { .. } => native(cx, false)?,
        StaticValue::Accessor { set, .. } => {
            let setter = if set.is_some() { native(cx, true)? } else { Value::UNDEFINED };
            return Ok(Property::accessor(native(cx, false)?, setter, attributes));
        }
        StaticValue::Restricted => {
            let thrower = realm.intrinsic(cx, Intrinsic::ThrowTypeError)?.into();
            return Ok(Property::accessor(thrower, thrower, attributes));
        }
        StaticValue::Script(unit) => {
            let StaticKey::Name(name) = property.key() else {
                return absent(cx, "a library function with a symbol for its name");
            };
            let is_web = cfg!(feature = "web") && owner == Intrinsic::Web;
            let scope = if is_web { Intrinsic::Web } else { Intrinsic::LibraryScope };
            Closure::from_library(cx, realm, scope, unit.0, name)?.into()
        }
        StaticValue::Undefined => Value::UNDEFINED,
        StaticValue::Bool(truth) => Value::bool(truth),
        StaticValue::Number(bytes) => Value::number(f64::from_le_bytes(bytes)),
        StaticValue::Text(text) => JsString::atom(cx, text.as_bytes())?.into(),
        StaticValue::Symbol(symbol) => symbol.key().to_raw_value(),
        StaticValue::Intrinsic(intrinsic) => realm.intrinsic(cx, intrinsic)?.into(),
        #[cfg(feature = "web")]
        StaticValue::Original(holder, name) => {
            let mut table = cx.library.object(holder).properties.iter();
            let Some(index) = table.position(|property| property.key() == StaticKey::Name(name)) else {
                return absent(cx, name);
            };
            make_property(cx, realm, holder, index)?.value
        }
        #[cfg(feature = "web")]
        StaticValue::Twin(intrinsic) => make_object(cx, realm, intrinsic)?.into(),
    };
    Ok(Property::data(value, attributes))
}
