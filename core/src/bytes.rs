//! Views of the bytes of buffers, which stay where they are in the engine's memory.

use core::ops::Range;

use ferrite_js_vm::{self as vm, ArrayBuffer, Bytes, Class, ElementType, Intrinsic, Scope, TypedArray, Vm};

use crate::convert::mismatch;
use crate::{Context, Error, Result, Value};

/// The cell that has the bytes of a buffer or a view, and where they are in it.
pub(crate) fn locate<'h>(vm: &'h Vm, value: vm::Value<'h>) -> Option<(Bytes<'h>, Range<usize>)> {
    let object = value.as_object()?;
    let (buffer, start, len) = if let Some(array) = TypedArray::of(vm, object) {
        (array.buffer(vm), array.byte_offset(vm), array.len(vm)? * array.element_type(vm).size())
    } else if object.is(vm, Class::DataView) {
        ferrite_js_builtins::data_view_window(vm, object)?
    } else {
        ArrayBuffer::of(vm, object).map(|buffer| (buffer, 0, buffer.byte_length(vm)))?
    };
    Some((buffer.data(vm)?, start as usize..(start + len) as usize))
}

pub(crate) fn new_uint8_array<'s>(cx: &mut Scope<'s>, len: usize) -> vm::Result<vm::Value<'s>> {
    let buffer = ferrite_js_builtins::allocate_buffer(cx, len as u64)?;
    let prototype = cx.intrinsic(Intrinsic::Uint8ArrayPrototype)?;
    Ok(TypedArray::new(cx, prototype, ElementType::Uint8, buffer, 0, Some(len as u32))?.object().into())
}

impl Value {
    fn locate<'h>(&self, vm: &'h Vm) -> Result<(Bytes<'h>, Range<usize>)> {
        let refusal = || -> Error { mismatch(vm, "a buffer or a view that is not detached", self) };
        locate(vm, self.peek(vm)?).ok_or_else(refusal)
    }

    /// The bytes of an `ArrayBuffer`, a typed array or a `DataView`, with no copy. No script can run
    /// while they are borrowed.
    pub fn bytes<'c>(&self, cx: &'c Context) -> Result<&'c [u8]> {
        let (bytes, range) = self.locate(cx.vm())?;
        Ok(&bytes.as_slice(cx.vm())[range])
    }

    /// As [`bytes`](Self::bytes), for writing.
    #[allow(unsafe_code)]
    pub fn bytes_mut<'c>(&self, cx: &'c mut Context) -> Result<&'c mut [u8]> {
        let scope = &mut cx.scope();
        let (bytes, range) = self.locate(scope)?;
        let bytes: *mut [u8] = &raw mut scope.root(bytes).as_mut_slice(scope)[range];
        // SAFETY: while the context is borrowed, nothing else can read the heap or collect it.
        Ok(unsafe { &mut *bytes })
    }
}

impl Context {
    /// A `Uint8Array` of `len` zeros. Fill it in place through [`Value::bytes_mut`].
    pub fn uint8_array(&mut self, len: usize) -> Result<Value> {
        self.make(|cx| new_uint8_array(cx, len))
    }
}
