//! Array buffers: their layout, and access to their bytes.
//!
//! The bytes are in the heap, except for those that the host lends, and those of a `SharedArrayBuffer` that another
//! engine can reach. For these `HEAP_BYTE_LENGTH` is zero, so compiled code misses and calls the methods here.

use alloc::boxed::Box;
use core::ptr::NonNull;

use ferrite_js_arena::sync::Arc;

use crate::heap::Rootable;
use crate::{Bytes, Class, HostData, Object, Result, Scope, SharedMemory, Value, Vm};

/// How many bytes are copied between two checks for interruption.
const COPY_CHUNK: u32 = 1 << 18;

/// An `ArrayBuffer` or a `SharedArrayBuffer`.
#[derive(Clone, Copy)]
pub struct ArrayBuffer<'a>(pub(super) Object<'a>);

impl<'a> ArrayBuffer<'a> {
    crate::slots! {
        /// The `Bytes`, which may be longer than the buffer; null once detached; a shared memory's index; or the
        /// host's object that lends them.
        pub DATA,
        /// An int32: how many bytes of `DATA` are in use.
        pub HEAP_BYTE_LENGTH,
        /// An int32 if the buffer can be resized. Once it is detached, what `DATA` was if the bytes were lent.
        pub MAX_BYTE_LENGTH,
    }

    /// The most bytes that a buffer can have.
    pub const MAX_LEN: u32 = i32::MAX as u32;

    /// A buffer of one of the two classes, over the first `len` bytes of `data`.
    pub fn new(
        cx: &mut Scope<'a>,
        class: Class,
        prototype: Object<'_>,
        data: Bytes<'_>,
        len: u32,
        max_len: Option<u32>,
    ) -> Result<Self> {
        let slots = [Value::NULL, Value::int(0), max_len.map_or(Value::UNDEFINED, Value::from)];
        let buffer = Self(Object::new(cx, class, Some(prototype), &slots)?);
        buffer.set_data(cx, data, len);
        Ok(buffer)
    }

    /// An `ArrayBuffer` over the bytes that `lender` lends, which it keeps until it is collected.
    pub fn lent(cx: &mut Scope<'a>, lender: Box<dyn HostData>) -> Result<Self> {
        let len = lender.lent_bytes().map_or(0, |bytes| bytes.0.len());
        if len > Self::MAX_LEN as usize {
            return Err(crate::range_error!(cx, "a buffer can have at most {} bytes", Self::MAX_LEN));
        }
        cx.note_outside_bytes(len);
        let prototype = cx.intrinsic(crate::Intrinsic::ArrayBufferPrototype)?;
        let slots = [Object::of_host(cx, None, lender)?.into(), Value::int(0), Value::UNDEFINED];
        Object::new(cx, Class::ArrayBuffer, Some(prototype), &slots).map(Self)
    }

    /// The object of the host's that lends the bytes, or that did until a script detached the buffer.
    fn holder(self, vm: &Vm) -> Option<Object<'_>> {
        let slot = if self.is_detached(vm) { Self::MAX_BYTE_LENGTH } else { Self::DATA };
        self.0.peek_internal(vm, slot).as_object()
    }

    /// What the host has lent to this buffer, and not yet taken back.
    pub fn lender(self, vm: &Vm) -> Option<&dyn HostData> {
        self.holder(vm)?.host_data(vm)
    }

    /// Detaches a buffer whose bytes are lent, and gives their lender back.
    pub fn take_lender(self, cx: &mut Scope<'_>) -> Option<Box<dyn HostData>> {
        // SAFETY: the exclusive borrow ends all views of the lender, and only this buffer names its object.
        let lender = unsafe { self.holder(cx)?.take_host_data(cx) };
        self.detach(cx);
        self.0.set_internal(cx, Self::MAX_BYTE_LENGTH, Value::UNDEFINED);
        lender
    }

    fn lent_bytes(self, vm: &Vm) -> Option<NonNull<[u8]>> {
        let lender = self.lender(vm).filter(|_| !self.is_detached(vm))?;
        lender.lent_bytes().map(|bytes| bytes.0)
    }

    /// The bytes, unless it is detached or another engine can reach them.
    #[inline]
    pub fn as_slice(self, vm: &Vm) -> Option<&[u8]> {
        match self.data(vm) {
            Some(data) => Some(&data.as_slice(vm)[..self.byte_length(vm) as usize]),
            // SAFETY: the lender lives until a collection, and writing takes an exclusive borrow as collecting does.
            None => self.lent_bytes(vm).map(|bytes| unsafe { bytes.as_ref() }),
        }
    }

    /// As [`Self::as_slice`], for writing.
    #[inline]
    pub fn as_mut_slice<'c>(self, cx: &'c mut Scope<'_>) -> Option<&'c mut [u8]> {
        let len = self.byte_length(cx) as usize;
        // SAFETY: nothing is collected during the borrow, and the buffer keeps its data alive.
        match self.data(cx).map(|data| unsafe { data.extend() }) {
            Some(data) => Some(&mut data.as_mut_slice(cx)[..len]),
            // SAFETY: as for `as_slice`.
            None => self.lent_bytes(cx).map(|mut bytes| unsafe { bytes.as_mut() }),
        }
    }

    pub fn of(vm: &Vm, object: Object<'a>) -> Option<Self> {
        matches!(object.class(vm), Class::ArrayBuffer | Class::SharedArrayBuffer).then_some(Self(object))
    }

    pub fn object(self) -> Object<'a> {
        self.0
    }

    /// The same buffer, until `cx` ends.
    pub fn rooted<'s>(self, cx: &Scope<'s>) -> ArrayBuffer<'s> {
        ArrayBuffer(cx.root(self.0))
    }

    /// The cell with the bytes, if they are in the heap.
    #[inline]
    pub fn data(self, vm: &Vm) -> Option<Bytes<'_>> {
        self.0.peek_internal(vm, Self::DATA).as_cell(vm)
    }

    /// Makes the first `len` bytes of `data` the contents.
    pub fn set_data(self, vm: &Vm, data: Bytes<'_>, len: u32) {
        assert!(len <= data.len(vm).min(Self::MAX_LEN));
        self.0.set_internal(vm, Self::DATA, data);
        self.0.set_internal(vm, Self::HEAP_BYTE_LENGTH, len);
    }

    pub fn detach(self, vm: &Vm) {
        // No script can keep the host from taking its bytes back.
        if let Some(holder) = self.holder(vm) {
            self.0.set_internal(vm, Self::MAX_BYTE_LENGTH, holder);
        }
        self.0.set_internal(vm, Self::DATA, Value::NULL);
        self.0.set_internal(vm, Self::HEAP_BYTE_LENGTH, 0);
    }

    #[inline]
    pub fn is_detached(self, vm: &Vm) -> bool {
        self.0.peek_internal(vm, Self::DATA).is_null()
    }

    /// IsSharedArrayBuffer.
    pub fn is_shared(self, vm: &Vm) -> bool {
        cfg!(feature = "shared-memory") && self.0.is(vm, Class::SharedArrayBuffer)
    }

    /// The memory with the bytes, if they are outside the heap.
    #[inline]
    pub fn shared_memory(self, vm: &Vm) -> Option<Arc<dyn SharedMemory>> {
        let index =
            self.0.peek_internal(vm, Self::DATA).as_int().filter(|_| cfg!(feature = "shared-memory"))?;
        Some(vm.embedding.shared_memories.get(index as u32))
    }

    /// Makes `memory` the contents of a `SharedArrayBuffer` with the same maximum length.
    pub fn set_shared_memory(self, vm: &Vm, memory: Arc<dyn SharedMemory>) {
        self.0.set_internal(vm, Self::DATA, vm.embedding.shared_memories.add(memory));
        self.0.set_internal(vm, Self::HEAP_BYTE_LENGTH, 0);
    }

    #[inline]
    pub fn byte_length(self, vm: &Vm) -> u32 {
        match self.0.peek_internal(vm, Self::HEAP_BYTE_LENGTH).payload() {
            0 => self.outside_byte_length(vm),
            len => len,
        }
    }

    #[cold]
    fn outside_byte_length(self, vm: &Vm) -> u32 {
        match self.lent_bytes(vm) {
            Some(bytes) => bytes.len() as u32,
            None => self.shared_memory(vm).map_or(0, |memory| memory.byte_length()),
        }
    }

    /// `None` if the length is fixed.
    pub fn max_byte_length(self, vm: &Vm) -> Option<u32> {
        self.0.peek_internal(vm, Self::MAX_BYTE_LENGTH).as_int().map(|len| len as u32)
    }

    /// Reads 1, 2, 4 or 8 little-endian bytes that are in range.
    #[inline]
    pub fn read(self, vm: &Vm, at: u32, size: u32) -> u64 {
        match self.data(vm) {
            Some(data) => Self::read_bits(&data.as_slice(vm)[at as usize..], size),
            None => self.read_outside(vm, at, size),
        }
    }

    /// Writes 1, 2, 4 or 8 little-endian bytes that are in range.
    #[inline]
    pub fn write(self, cx: &mut Scope<'_>, at: u32, size: u32, bits: u64) {
        // SAFETY: nothing is collected before the write, and the buffer keeps its data alive.
        match self.data(cx).map(|data| unsafe { data.extend() }) {
            Some(data) => Self::write_bits(&mut data.as_mut_slice(cx)[at as usize..], size, bits),
            None => self.write_outside(cx, at, size, bits),
        }
    }

    /// As [`Self::read`], from the start of any bytes.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn read_bits(bytes: &[u8], size: u32) -> u64 {
        fn widen<const SIZE: usize>(bytes: &[u8]) -> u64 {
            let mut wide = [0; 8];
            wide[..SIZE].copy_from_slice(&bytes[..SIZE]);
            u64::from_le_bytes(wide)
        }
        match size {
            1 => widen::<1>(bytes),
            2 => widen::<2>(bytes),
            4 => widen::<4>(bytes),
            _ => widen::<8>(bytes),
        }
    }

    /// As [`Self::write`], to the start of any bytes.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn write_bits(bytes: &mut [u8], size: u32, bits: u64) {
        match size {
            1 => bytes[0] = bits as u8,
            2 => bytes[..2].copy_from_slice(&(bits as u16).to_le_bytes()),
            4 => bytes[..4].copy_from_slice(&(bits as u32).to_le_bytes()),
            _ => bytes[..8].copy_from_slice(&bits.to_le_bytes()),
        }
    }

    #[cold]
    fn read_outside(self, vm: &Vm, at: u32, size: u32) -> u64 {
        let Some(memory) = self.shared_memory(vm) else {
            return self.as_slice(vm).map_or(0, |bytes| Self::read_bits(&bytes[at as usize..], size));
        };
        if at.is_multiple_of(size) {
            return memory.load(at, size);
        }
        (at..at + size).rev().fold(0, |high, at| high << 8 | memory.load(at, 1))
    }

    #[cold]
    fn write_outside(self, cx: &mut Scope<'_>, at: u32, size: u32, bits: u64) {
        let Some(memory) = self.shared_memory(cx) else {
            return self
                .as_mut_slice(cx)
                .map_or((), |bytes| Self::write_bits(&mut bytes[at as usize..], size, bits));
        };
        let step = if at.is_multiple_of(size) { size } else { 1 };
        for done in (0..size).step_by(step as usize) {
            memory.update(at + done, step, &|_| bits >> (8 * done));
        }
    }

    /// Replaces an aligned value in one step, as other agents see it, and returns the old one.
    pub fn update(self, cx: &mut Scope<'_>, at: u32, size: u32, change: &dyn Fn(u64) -> u64) -> u64 {
        if let Some(memory) = self.shared_memory(cx) {
            return memory.update(at, size, change);
        }
        let old = self.read(cx, at, size);
        self.write(cx, at, size, change(old));
        old
    }

    /// Copies `len` bytes that are in range at both ends. The two ranges may overlap, and empty ones may start anywhere.
    pub fn copy_from(
        self,
        cx: &mut Scope<'_>,
        to: u32,
        source: ArrayBuffer<'_>,
        from: u32,
        len: u32,
    ) -> Result<()> {
        let cx = &mut cx.nested();
        if let (Some(target), Some(source)) = (cx.root(self.data(cx)), cx.root(source.data(cx)))
            && (1..=COPY_CHUNK).contains(&len)
            && !crate::IS_COMPACT
        {
            target.copy_from(cx, to, source, from, len);
            return cx.charge(len.div_ceil(64));
        }
        let is_plain = self.as_slice(cx).is_some() && source.as_slice(cx).is_some();
        // In shared memory, move the widest aligned values, so that no other agent sees one torn.
        let step = if is_plain { COPY_CHUNK } else { 1 << (to | from | len | 8).trailing_zeros() };
        let mut rest = len;
        while rest > 0 {
            let count = rest.min(step);
            let at = if to > from { rest - count } else { len - rest };
            rest -= count;
            if is_plain {
                self.copy_plainly(cx, (to + at) as usize, source, (from + at) as usize, count as usize);
            } else {
                let bits = source.read(cx, from + at, count);
                self.write(cx, to + at, count, bits);
            }
            cx.charge(count.div_ceil(64))?;
        }
        Ok(())
    }

    fn copy_plainly(self, cx: &mut Scope<'_>, to: usize, source: ArrayBuffer<'_>, from: usize, len: usize) {
        let has_same_bytes = self.0.peek_internal(cx, Self::DATA) == source.0.peek_internal(cx, Self::DATA);
        let source = source.as_slice(cx).map(|bytes| &raw const bytes[from..from + len]);
        match (self.as_mut_slice(cx), source) {
            (Some(target), _) if has_same_bytes => target.copy_within(from..from + len, to),
            // SAFETY: the two do not overlap, and nothing has been collected since the source was found.
            (Some(target), Some(source)) => target[to..to + len].copy_from_slice(unsafe { &*source }),
            _ => {}
        }
    }

    /// Fills `len` bytes that are in range, a whole number of elements, with the element `bits`.
    pub fn fill(self, cx: &mut Scope<'_>, at: u32, len: u32, size: u32, bits: u64) -> Result<()> {
        /// The copies are made from a block that is small enough to stay in the cache.
        const BLOCK: u32 = 1 << 13;
        let mut done = size.min(len);
        if done > 0 {
            self.write(cx, at, size, bits);
        }
        while done < len {
            let count = done.min(BLOCK).min(len - done);
            self.copy_from(cx, at + done, self, at, count)?;
            done += count;
        }
        Ok(())
    }
}
