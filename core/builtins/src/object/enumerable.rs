//! The functions that walk an object's own enumerable properties.

use ferrite_js_vm::{Call, Keys, Object, Result, Scope, Value};

pub fn assign<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let target = call.arg(0).to_object(cx)?;
    for source in call.args_from(1).iter().filter(|source| !source.is_nullish()) {
        let cx = &mut cx.turn()?;
        let source = source.to_object(cx)?;
        target.assign_from(cx, source)?;
    }
    Ok(target.into())
}

pub fn keys<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = call.arg(0).to_object(cx)?;
    if ferrite_js_vm::IS_COMPACT || !object.has_only_named_properties(cx) {
        let keys = object.enumerable_own_keys(cx)?;
        return super::array_of_keys(cx, keys, |_| true);
    }
    object.array_of_names(cx).map(Value::from)
}

pub fn values<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = call.arg(0).to_object(cx)?;
    let result = array_with_room_for(cx, object)?;
    object.for_each_enumerable(cx, Keys::Strings, &mut |cx, _, value| result.push_dense(cx, value))?;
    Ok(result.into())
}

pub fn entries<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = call.arg(0).to_object(cx)?;
    let result = array_with_room_for(cx, object)?;
    object.for_each_enumerable(cx, Keys::Strings, &mut |cx, key, value| {
        let key = key.to_value(cx)?;
        let entry = Object::array_from(cx, &[key, value])?;
        result.push_dense(cx, entry)
    })?;
    Ok(result.into())
}

fn array_with_room_for<'s>(cx: &mut Scope<'s>, object: Object<'_>) -> Result<Object<'s>> {
    let capacity = object.shape(cx).len(cx);
    Object::new_array(cx, capacity)
}
