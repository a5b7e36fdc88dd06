//! Views of the bytes of buffers, which stay where they are in the engine's memory.

use core::ops::Range;

use ferrite_js_builtins::{locate_bytes, new_uint8_array};
use ferrite_js_vm::{Bytes, Vm};

use crate::convert::mismatch;
use crate::{Context, Error, Result, Value};

impl Value {
    fn locate<'h>(&self, vm: &'h Vm) -> Result<(Bytes<'h>, Range<usize>)> {
        let refusal = || -> Error { mismatch(vm, "a buffer or a view that is not detached", self) };
        locate_bytes(vm, self.peek(vm)?).ok_or_else(refusal)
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
        self.make(|cx| new_uint8_array(cx, len).map(|(array, _)| array))
    }
}
