//! Profiles as bytes, for image files. They are the same on every processor, and only a build with the same
//! fingerprint reads them.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use ferrite_js_vm::{
    Closure, Code, ElementType, ElementsKind, Handle, IterationKind, JsString, Object, Shape, Symbol,
};

use crate::types::Types;

pub trait Wire: Sized {
    fn write(&self, out: &mut Vec<u8>);

    /// # Safety
    /// `write` wrote the start of `bytes`, and the cells that it names are alive where they were.
    unsafe fn read(bytes: &mut &[u8]) -> Self;
}

/// Implements [`Wire`] for a type, from the names of its parts. Leaving one out is a compile error.
macro_rules! wire {
    (struct $type:ty { $($field:tt),* }) => {
        impl $crate::wire::Wire for $type {
            fn write(&self, out: &mut alloc::vec::Vec<u8>) {
                $($crate::wire::Wire::write(&self.$field, out);)*
            }

            unsafe fn read(bytes: &mut &[u8]) -> Self {
                // SAFETY: the caller's promise.
                unsafe { Self { $($field: $crate::wire::Wire::read(bytes)),* } }
            }
        }
    };
    (enum $type:ty { $($variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),* $(,)? }) => {
        const _: () = {
            enum Number { $($variant),* }

            #[allow(clippy::extra_unused_lifetimes)]
            impl<'a> $crate::wire::Wire for $type {
                fn write(&self, out: &mut alloc::vec::Vec<u8>) {
                    match self {$(
                        Self::$variant $(($($item),*))? $({ $($field),* })? => {
                            out.push(Number::$variant as u8);
                            $($($crate::wire::Wire::write($item, out);)*)?
                            $($($crate::wire::Wire::write($field, out);)*)?
                        }
                    )*}
                }

                unsafe fn read(bytes: &mut &[u8]) -> Self {
                    // SAFETY: the caller's promise.
                    unsafe {
                        let number: u8 = $crate::wire::Wire::read(bytes);
                        $(if number == Number::$variant as u8 {
                            $($(let $item = $crate::wire::Wire::read(bytes);)*)?
                            $($(let $field = $crate::wire::Wire::read(bytes);)*)?
                            return Self::$variant $(($($item),*))? $({ $($field),* })?;
                        })*
                    }
                    unreachable!("`write` wrote one of the numbers")
                }
            }
        };
    };
}

pub(crate) use wire;

/// Seven bits to a byte, since most are small.
impl Wire for u64 {
    fn write(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    unsafe fn read(bytes: &mut &[u8]) -> Self {
        let len = bytes.iter().position(|&byte| byte < 0x80).map_or(0, |last| last + 1);
        let groups = bytes.split_off(..len).unwrap_or_default();
        groups.iter().rfold(0, |high, &byte| high << 7 | Self::from(byte & 0x7F))
    }
}

/// For types that stand for one number.
macro_rules! as_numbers {
    ($($type:ty: |$this:ident| $to:expr, |$number:ident| $from:expr;)*) => {$(
        impl Wire for $type {
            fn write(&self, out: &mut Vec<u8>) {
                let $this = *self;
                u64::from($to).write(out);
            }

            unsafe fn read(bytes: &mut &[u8]) -> Self {
                // SAFETY: the caller's promise, also for a cell.
                unsafe {
                    let $number = u64::read(bytes) as u32;
                    $from
                }
            }
        }
    )*};
}

as_numbers! {
    bool: |this| this, |number| number != 0;
    u8: |this| this, |number| number as u8;
    u16: |this| this, |number| number as u16;
    u32: |this| this, |number| number;
    Types: |this| this.bits(), |number| Self::from_bits_retain(number as u16);
    ElementsKind: |this| this.0, |number| Self(number as u8);
    ElementType: |this| this as u8, |number| Self::ALL[number as usize];
    IterationKind: |this| this as u8, |number| Self::of(number);
    Closure<'_>: |this| this.object().offset(), |offset| Self::from_offset(offset);
    Code<'_>: |this| this.offset(), |offset| Self::from_offset(offset);
    JsString<'_>: |this| this.offset(), |offset| Self::from_offset(offset);
    Object<'_>: |this| this.offset(), |offset| Self::from_offset(offset);
    Shape<'_>: |this| this.offset(), |offset| Self::from_offset(offset);
    Symbol<'_>: |this| this.offset(), |offset| Self::from_offset(offset);
}

impl Wire for () {
    fn write(&self, _: &mut Vec<u8>) {}

    unsafe fn read(_: &mut &[u8]) -> Self {}
}

impl<T: Wire> Wire for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|item| item.write(out));
    }

    unsafe fn read(bytes: &mut &[u8]) -> Self {
        // SAFETY: the caller's promise.
        unsafe { bool::read(bytes).then(|| T::read(bytes)) }
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u64).write(out);
        self.iter().for_each(|item| item.write(out));
    }

    unsafe fn read(bytes: &mut &[u8]) -> Self {
        // SAFETY: the caller's promise.
        unsafe { (0..u64::read(bytes)).map(|_| T::read(bytes)).collect() }
    }
}

impl<T: Wire> Wire for BTreeMap<u32, T> {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u64).write(out);
        for (key, item) in self {
            key.write(out);
            item.write(out);
        }
    }

    unsafe fn read(bytes: &mut &[u8]) -> Self {
        // SAFETY: the caller's promise.
        unsafe { (0..u64::read(bytes)).map(|_| (u32::read(bytes), T::read(bytes))).collect() }
    }
}
