//! Buffers and their views, as arguments and results of natives.

use core::ops::Range;

use ferrite_js_builtins::{new_uint8_array, window_of};
use ferrite_js_vm::internal_slots::data_view::BYTE_LENGTH;
use ferrite_js_vm::{ArrayBuffer, Call, Class, Object, Result, Scope, TypedArray, Value, Vm};

/// How many bytes are worked on between two looks at the limits.
pub(crate) const STRETCH: usize = 1 << 16;

/// The bytes of an argument. One that has none, such as a detached buffer, is empty.
#[derive(Clone)]
pub(crate) struct Input<'s>(Option<(ArrayBuffer<'s>, Range<usize>)>);

impl<'s> Input<'s> {
    pub fn of(cx: &Scope<'s>, value: Value<'_>) -> Self {
        let window = window_of(cx, value).filter(|(buffer, _)| buffer.as_slice(cx).is_some());
        Self(window.map(|(buffer, range)| (buffer.rooted(cx), range)))
    }

    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |(_, range)| range.len())
    }

    pub fn get<'h>(&self, vm: &'h Vm) -> &'h [u8] {
        self.0
            .as_ref()
            .and_then(|(buffer, range)| buffer.as_slice(vm)?.get(range.clone()))
            .unwrap_or_default()
    }

    pub fn get_mut<'h>(&self, cx: &'h mut Scope<'_>) -> &'h mut [u8] {
        self.0
            .as_ref()
            .and_then(|(buffer, range)| buffer.as_mut_slice(cx)?.get_mut(range.clone()))
            .unwrap_or_default()
    }

    /// Shows `work` the bytes a stretch at a time, and charges as for a hash or a cipher.
    pub fn read(&self, vm: &Vm, mut work: impl FnMut(&[u8])) -> Result<()> {
        for stretch in self.get(vm).chunks(STRETCH) {
            vm.charge(stretch.len() as u32 / 2 + 1)?;
            work(stretch);
        }
        Ok(())
    }

    /// As `read`, for work that changes the bytes.
    pub fn change(&self, cx: &mut Scope<'_>, mut work: impl FnMut(&mut [u8])) -> Result<()> {
        for start in (0..self.len()).step_by(STRETCH) {
            let end = self.len().min(start + STRETCH);
            cx.charge((end - start) as u32 / 2 + 1)?;
            work(&mut self.get_mut(cx)[start..end]);
        }
        Ok(())
    }
}

/// A `Uint8Array` with a copy of `bytes`.
pub(crate) fn new_bytes<'s>(cx: &mut Scope<'s>, bytes: &[u8]) -> Result<Value<'s>> {
    let (array, cell) = new_uint8_array(cx, bytes.len())?;
    cell.as_mut_slice(cx)[..bytes.len()].copy_from_slice(bytes);
    Ok(array)
}

/// `isBufferSource(value)`.
pub(crate) fn is_buffer_source<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    use Class::{ArrayBuffer, DataView, SharedArrayBuffer, TypedArray};
    let class = call.arg(0).as_object().map(|object| object.class(cx));
    Ok(matches!(class, Some(ArrayBuffer | SharedArrayBuffer | DataView | TypedArray)).into())
}

/// `copyBytes(source, start, end)` is a new `Uint8Array`. The bounds are optional, and are clamped.
pub(crate) fn copy_bytes<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let bound = |index: usize| call.arg(index).as_number().map(|bound| bound as usize);
    let Input(Some((source, range))) = Input::of(cx, call.arg(0)) else { return new_bytes(cx, &[]) };
    let end = bound(2).map_or(range.len(), |end| end.min(range.len()));
    let start = bound(1).unwrap_or(0).min(end);
    let (array, _) = new_uint8_array(cx, end - start)?;
    if let Input(Some((copy, _))) = Input::of(cx, array) {
        copy.copy_from(cx, 0, source, (range.start + start) as u32, (end - start) as u32)?;
    }
    Ok(array)
}

/// `elementOf(typedArray)` is `[type, size]`, as in `["Int16", 2]`, or else undefined.
pub(crate) fn element_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some(array) = call.arg(0).as_object().and_then(|object| TypedArray::of(cx, object)) else {
        return Ok(Value::UNDEFINED);
    };
    let (element, mut name) = (array.element_type(cx), ferrite_js_vm::StringBuilder::new(cx)?);
    name.push_fmt(cx, format_args!("{element:?}"))?;
    let fields = [name.finish(cx)?.into(), element.size().into()];
    Object::array_from(cx, &fields).map(Value::from)
}

/// `followsBuffer(view)` says whether its length changes with that of its buffer.
pub(crate) fn follows_buffer<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let view = call.arg(0).to_object(cx)?;
    let follows = match TypedArray::of(cx, view) {
        Some(array) => array.tracks_length(cx),
        None => view.is(cx, Class::DataView) && view.peek_internal(cx, BYTE_LENGTH).is_undefined(),
    };
    Ok(follows.into())
}

/// `findBytes(bytes, wanted, from)` is an index, or -1.
pub(crate) fn find_bytes<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let from = crate::engine::count(cx, call.arg(2))?;
    let (bytes, wanted) = (Input::of(cx, call.arg(0)), Input::of(cx, call.arg(1)));
    let (bytes, wanted) = (bytes.get(cx), wanted.get(cx));
    for start in (from..bytes.len()).step_by(STRETCH) {
        let stretch = &bytes[start..bytes.len().min(start + STRETCH + wanted.len())];
        let found = memchr::memmem::find(stretch, wanted);
        cx.charge_bulk(found.unwrap_or(stretch.len()) + wanted.len())?;
        if let Some(at) = found {
            return Ok(((start + at) as u32).into());
        }
    }
    Ok(Value::int(-1))
}
