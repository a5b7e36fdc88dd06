//! Property descriptors, to and from the objects that scripts see.

use ferrite_js_vm::{
    Attributes, Descriptor, Keys, Object, Property, PropertyKey, RealmShape, RealmSlot, Result, Scope, Shape,
    Value, Vector, names, type_error,
};

use super::require_object;

/// A descriptor's fields, in the order that its object has them.
const FIELDS: [PropertyKey<'static>; 6] =
    [names::VALUE, names::WRITABLE, names::GET, names::SET, names::ENUMERABLE, names::CONFIGURABLE];

type Fields<'a> = [Option<Value<'a>>; FIELDS.len()];

fn to_fields<'a>(descriptor: &Descriptor<'a>) -> Fields<'a> {
    let Descriptor { value, get, set, writable, enumerable, configurable } = *descriptor;
    [value, writable.map(Value::bool), get, set, enumerable.map(Value::bool), configurable.map(Value::bool)]
}

fn from_fields(fields: Fields<'_>) -> Descriptor<'_> {
    let [value, writable, get, set, enumerable, configurable] = fields;
    let [writable, enumerable, configurable] =
        [writable, enumerable, configurable].map(|flag| flag?.as_bool());
    Descriptor { value, get, set, writable, enumerable, configurable }
}

/// ToPropertyDescriptor.
pub fn parse<'s>(cx: &mut Scope<'s>, value: Value<'_>) -> Result<Descriptor<'s>> {
    let object = require_object(cx, value, "a property descriptor")?;
    let descriptor = Descriptor {
        enumerable: field(cx, object, names::ENUMERABLE)?.map(|flag| flag.to_boolean(cx)),
        configurable: field(cx, object, names::CONFIGURABLE)?.map(|flag| flag.to_boolean(cx)),
        value: field(cx, object, names::VALUE)?,
        writable: field(cx, object, names::WRITABLE)?.map(|flag| flag.to_boolean(cx)),
        get: function_field(cx, object, names::GET)?,
        set: function_field(cx, object, names::SET)?,
    };
    if descriptor.is_accessor() && descriptor.is_data() {
        return Err(type_error!(
            cx,
            "a property descriptor cannot have 'get' or 'set' with 'value' or 'writable'"
        ));
    }
    Ok(descriptor)
}

fn field<'s>(cx: &mut Scope<'s>, object: Object<'_>, key: PropertyKey<'_>) -> Result<Option<Value<'s>>> {
    if object.has_property(cx, key)? { object.get(cx, key).map(Some) } else { Ok(None) }
}

fn function_field<'s>(
    cx: &mut Scope<'s>,
    object: Object<'_>,
    key: PropertyKey<'_>,
) -> Result<Option<Value<'s>>> {
    match field(cx, object, key)? {
        Some(function) if !function.is_undefined() && !function.is_callable(cx) => {
            Err(type_error!(cx, "'{}' of a property descriptor is not a function", key.show(cx)))
        }
        function => Ok(function),
    }
}

/// FromPropertyDescriptor.
pub fn to_object<'s>(cx: &mut Scope<'s>, descriptor: &Descriptor<'_>) -> Result<Object<'s>> {
    let object = Object::plain(cx)?;
    for (key, field) in FIELDS.into_iter().zip(to_fields(descriptor)) {
        field.map_or(Ok(()), |value| object.create(cx, key, value))?;
    }
    Ok(object)
}

/// FromPropertyDescriptor, for a whole property.
pub fn of_property<'s>(cx: &mut Scope<'s>, property: Property<'_>) -> Result<Object<'s>> {
    if property.is_accessor() {
        return to_object(cx, &property.into());
    }
    let shape = data_shape(cx)?;
    let object = Object::with_shape(cx, shape)?;
    to_fields(&property.into())
        .into_iter()
        .flatten()
        .zip(0..)
        .for_each(|(value, slot)| object.set_slot(cx, slot, value));
    Ok(object)
}

fn data_shape<'s>(cx: &mut Scope<'s>) -> Result<Shape<'s>> {
    let realm = cx.realm();
    if let Some(shape) = realm.slot(cx, RealmSlot::DescriptorShape).as_cell::<Shape>(cx) {
        return Ok(cx.root(shape));
    }
    let mut shape = cx.realm_shape(RealmShape::PlainObject)?;
    for key in [names::VALUE, names::WRITABLE, names::ENUMERABLE, names::CONFIGURABLE] {
        shape = shape.with_key(cx, key, Attributes::PLAIN)?;
    }
    realm.set_slot(cx, RealmSlot::DescriptorShape, shape);
    Ok(shape)
}

/// ObjectDefineProperties. It reads every descriptor before it applies any.
pub fn define_all(cx: &mut Scope<'_>, target: Object<'_>, descriptors: Value<'_>) -> Result<()> {
    // For each property: its key, then its fields, with empty for an absent one.
    let (descriptors, parsed) = (descriptors.to_object(cx)?, Vector::new(cx)?);
    descriptors.for_each_enumerable(cx, Keys::AllBut(&[]), &mut |cx, key, value| {
        let fields = to_fields(&parse(cx, value)?);
        parsed.push(cx, key.to_raw_value())?;
        fields.into_iter().try_for_each(|field| parsed.push(cx, field.unwrap_or(Value::EMPTY)))
    })?;
    for start in (0..parsed.len(cx)).step_by(1 + FIELDS.len()) {
        let cx = &mut cx.turn()?;
        let field = |index| Some(parsed.get(cx, start + 1 + index as u32)).filter(|field| !field.is_empty());
        let (key, descriptor) = (parsed.key(cx, start), from_fields(core::array::from_fn(field)));
        target.define(cx, key, &descriptor)?;
    }
    Ok(())
}
