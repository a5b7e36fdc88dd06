//! Bytes: copies, views of those in the engine's memory, and buffers that stay the host's.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::Any;
use core::ops::Range;
use core::ptr::NonNull;

use ferrite_js_builtins::{buffer_of, new_uint8_array, uint8_array_over, window_of};
use ferrite_js_vm::{ArrayBuffer, HostData, LentBytes, Vm, global_heap};

use crate::convert::mismatch;
use crate::panic::Contained;
use crate::state::State;
use crate::{Context, Declarations, Error, FromJs, IntoJs, Result, Value};

/// Bytes that are copied: to a new `Uint8Array`, or from an `ArrayBuffer`, a typed array or a `DataView`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bytes<B = Vec<u8>>(pub B);

impl<B: AsRef<[u8]>> IntoJs for Bytes<B> {
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        let bytes = self.0.as_ref();
        let array = cx.uint8_array(bytes.len())?;
        array.bytes_mut(cx)?.copy_from_slice(bytes);
        Ok(array)
    }

    fn typescript_type(_: &mut Declarations) -> String {
        "Uint8Array".into()
    }
}

impl FromJs for Bytes {
    fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
        cx.batch(|cx| {
            let (bytes, mut copy) = (value.bytes(cx)?, Vec::new());
            State::spend_on_copy(cx.vm(), bytes.len())?;
            cx.vm().spend_later((bytes.len() / 16) as u32);
            copy.try_reserve_exact(bytes.len()).map_err(|_| Error::OutOfMemory)?;
            copy.extend_from_slice(bytes);
            Ok(Self(copy))
        })
    }

    fn typescript_type(_: &mut Declarations) -> String {
        "ArrayBuffer | ArrayBufferView".into()
    }
}

/// Becomes a `Uint8Array` over bytes that stay where they are, outside the engine and its memory limit.
///
/// Their owner is dropped when the array's buffer is collected, unless [`Value::take_buffer`] takes it back first.
/// Compiled code does not reach such bytes inline, so for a script that goes over many of them, [`Bytes`] is faster.
#[derive(Debug)]
pub struct HostBuffer<B>(pub B);

/// The owner is behind a plain pointer, since moving a box would claim its bytes for that box alone.
struct Lender<B> {
    owner: NonNull<Option<B>>,
    bytes: LentBytes,
}

// SAFETY: it owns the `B` as a box would.
#[allow(unsafe_code)]
unsafe impl<B: Send> Send for Lender<B> {}

#[allow(unsafe_code)]
impl<B: AsMut<[u8]>> Lender<B> {
    fn new(owner: B) -> Result<Self> {
        let owner = NonNull::from(Box::leak(global_heap::boxed(Some(owner))?));
        // SAFETY: nothing uses the owner again until it is taken, which is after the engine has let go of it.
        let bytes =
            unsafe { LentBytes::new((*owner.as_ptr()).as_mut().map_or(&mut [][..], B::as_mut).into()) };
        Ok(Self { owner, bytes })
    }
}

#[allow(unsafe_code)]
impl<B> Lender<B> {
    fn into_owner(self) -> Option<B> {
        // SAFETY: the box is ours, and no engine has this lender.
        unsafe { (*self.owner.as_ptr()).take() }
    }
}

#[allow(unsafe_code)]
impl<B> Drop for Lender<B> {
    fn drop(&mut self) {
        // SAFETY: `new` leaked this box.
        drop(Contained::new(unsafe { Box::from_raw(self.owner.as_ptr()) }));
    }
}

impl<B: Send + 'static> HostData for Lender<B> {
    fn lent_bytes(&self) -> Option<LentBytes> {
        Some(self.bytes)
    }
}

impl<B: AsMut<[u8]> + Send + 'static> IntoJs for HostBuffer<B> {
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        let lender = global_heap::boxed(Lender::new(self.0)?)?;
        cx.make(|cx| ArrayBuffer::lent(cx, lender).and_then(|buffer| uint8_array_over(cx, buffer)))
    }

    fn typescript_type(_: &mut Declarations) -> String {
        "Uint8Array".into()
    }
}

impl Value {
    fn locate<'h>(&self, vm: &'h Vm) -> Result<(ArrayBuffer<'h>, Range<usize>)> {
        let window = window_of(vm, self.peek(vm)?).filter(|(buffer, _)| buffer.as_slice(vm).is_some());
        window.ok_or_else(|| mismatch(vm, "a buffer or a view that is not detached", self))
    }

    /// The bytes of an `ArrayBuffer`, a typed array or a `DataView`, with no copy. No script can run
    /// while they are borrowed.
    pub fn bytes<'c>(&self, cx: &'c Context) -> Result<&'c [u8]> {
        let (buffer, range) = self.locate(cx.vm())?;
        Ok(&buffer.as_slice(cx.vm()).unwrap_or_default()[range])
    }

    /// As [`bytes`](Self::bytes), for writing.
    #[allow(unsafe_code)]
    pub fn bytes_mut<'c>(&self, cx: &'c mut Context) -> Result<&'c mut [u8]> {
        let scope = &mut cx.scope();
        let (buffer, range) = self.locate(scope)?;
        let buffer = buffer.rooted(scope);
        let bytes: *mut [u8] = &raw mut buffer.as_mut_slice(scope).unwrap_or_default()[range];
        // SAFETY: while the context is borrowed, nothing else can read the heap or collect it.
        Ok(unsafe { &mut *bytes })
    }

    /// Takes back what a [`HostBuffer`] lent to this buffer, or to this view's. The buffer is then detached, so
    /// scripts see it as empty. It works after any limit, and even if a script has transferred the buffer, which copies it.
    pub fn take_buffer<B: 'static>(&self, cx: &mut Context) -> Result<B> {
        let scope = &mut cx.scope();
        let is_wanted = |buffer: &ArrayBuffer<'_>| {
            buffer.lender(scope).is_some_and(|lender| (lender as &dyn Any).is::<Lender<B>>())
        };
        let buffer = buffer_of(scope, self.peek(scope)?).filter(is_wanted).map(|buffer| buffer.rooted(scope));
        let lender = buffer.and_then(|buffer| buffer.take_lender(scope));
        let owner =
            lender.and_then(|lender| (lender as Box<dyn Any>).downcast::<Lender<B>>().ok()?.into_owner());
        owner.ok_or_else(|| mismatch(scope, "a buffer that the host has lent, of that type", self))
    }
}

/// Bytes that are borrowed for as long as their [`Loan`] lasts.
struct Borrowed(NonNull<[u8]>);

// SAFETY: it stands for a `&mut [u8]`.
#[allow(unsafe_code)]
unsafe impl Send for Borrowed {}

#[allow(unsafe_code)]
impl AsMut<[u8]> for Borrowed {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: only `Lender::new` asks, during the borrow.
        unsafe { self.0.as_mut() }
    }
}

/// Detaches the buffer of `array` when it is dropped, so a panic cannot leave that over bytes that are gone.
struct Loan<'c> {
    cx: &'c mut Context,
    array: Value,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let taken = self.array.take_buffer::<Borrowed>(self.cx);
        debug_assert!(taken.is_ok(), "nothing else can name the type to take it");
    }
}

impl Context {
    /// Lends `bytes` to `work` as a `Uint8Array`, with no copy. Its buffer is detached when `work` ends, however that is, so
    /// a script that kept it sees it as empty. This suits the half of a DMA buffer that the device has just left.
    ///
    /// ```
    /// # let mut engine = ferrite_js_core::Engine::builder().build()?;
    /// let on_block: ferrite_js_core::Function = engine.eval("block => block.reverse().length")?;
    /// let mut block = [1, 2, 3];
    /// engine.with_buffer(&mut block, |cx, array| on_block.call::<u32>(cx, (array,)))?;
    /// assert_eq!(block, [3, 2, 1]);
    /// # Ok::<(), ferrite_js_core::Error>(())
    /// ```
    pub fn with_buffer<T>(
        &mut self,
        bytes: &mut [u8],
        work: impl FnOnce(&mut Self, &Value) -> Result<T>,
    ) -> Result<T> {
        // If this fails, no script has seen the array.
        let array = self.value(HostBuffer(Borrowed(bytes.into())))?;
        let loan = Loan { cx: self, array };
        work(loan.cx, &loan.array)
    }

    /// A `Uint8Array` of `len` zeros. Fill it in place through [`Value::bytes_mut`].
    pub fn uint8_array(&mut self, len: usize) -> Result<Value> {
        self.make(|cx| new_uint8_array(cx, len).map(|(array, _)| array))
    }
}
