//! What all cells share: a two-byte header, and handles that say what a cell is.
//!
//! ```text
//!  byte 0: `Kind`, or an object's `Class`    byte 1: `Age`
//! ```
//!
//! The only field that holds an address is `Code`'s bytecode.

use super::{data_fields, layout};
use crate::{Value, Vm};

/// The kinds of cell that are not objects. Object classes follow them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    String = 1,
    Symbol,
    BigInt,
    Bytes,
    List,
    WeakList,
    Ephemerons,
    Env,
    Shape,
    PropertyTable,
    Watchpoint,
    Binding,
    Script,
    FunctionInfo,
    Code,
    Vector,
    OrderedMap,
    WeakTable,
    Realm,
}

impl Kind {
    pub const FIRST_CLASS: u8 = 32;
}

/// Something that the root stack can keep alive.
pub trait Rootable: Copy {
    type For<'b>: Copy;

    fn as_root(&self) -> Value<'_>;

    /// # Safety
    /// The referent stays alive for `'b`.
    unsafe fn extend<'b>(self) -> Self::For<'b>;
}

impl<T: Rootable> Rootable for Option<T> {
    type For<'b> = Option<T::For<'b>>;

    #[inline(always)]
    fn as_root(&self) -> Value<'_> {
        self.as_ref().map_or(Value::UNDEFINED, T::as_root)
    }

    #[inline(always)]
    unsafe fn extend<'b>(self) -> Self::For<'b> {
        // SAFETY: the caller's promise.
        self.map(|inner| unsafe { inner.extend() })
    }
}

/// A typed reference to a cell that stays alive for `'a`.
pub trait Handle<'a>: Copy {
    fn offset(self) -> u32;

    /// # Safety
    /// A cell of this type is at `offset`, and stays alive for `'a`.
    unsafe fn from_offset(offset: u32) -> Self;
}

/// A handle type that stands for exactly one `Kind`.
pub trait CellKind<'a>: Handle<'a> {
    const KIND: Kind;
}

/// Declares a handle type, with the tag of its values and optionally its `Kind`.
macro_rules! handle {
    ($(#[$doc:meta])* $vis:vis struct $name:ident: $tag:ident $(, $kind:ident)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        $vis struct $name<'a>(core::num::NonZeroU32, core::marker::PhantomData<&'a ()>);

        impl<'a> $crate::heap::Handle<'a> for $name<'a> {
            #[inline(always)]
            fn offset(self) -> u32 {
                self.0.get()
            }

            #[inline(always)]
            unsafe fn from_offset(offset: u32) -> Self {
                // SAFETY: no cell is at offset zero.
                Self(unsafe { core::num::NonZeroU32::new_unchecked(offset) }, core::marker::PhantomData)
            }
        }

        impl $crate::heap::Rootable for $name<'_> {
            type For<'b> = $name<'b>;

            #[inline(always)]
            fn as_root(&self) -> $crate::Value<'_> {
                (*self).into()
            }

            #[inline(always)]
            unsafe fn extend<'b>(self) -> $name<'b> {
                $name(self.0, core::marker::PhantomData)
            }
        }

        impl<'a> From<$name<'a>> for $crate::Value<'a> {
            #[inline(always)]
            fn from(handle: $name<'a>) -> Self {
                Self::tagged($crate::Tag::$tag, handle.0.get())
            }
        }

        // SAFETY: it is a cell's offset.
        unsafe impl $crate::heap::Field for $name<'_> {
            const HOLDS: $crate::heap::Holds = $crate::heap::Holds::Reference;
        }

        // SAFETY: it is a cell's offset, or zero.
        unsafe impl $crate::heap::Field for Option<$name<'_>> {
            const HOLDS: $crate::heap::Holds = $crate::heap::Holds::Reference;
        }

        $(impl<'a> $crate::heap::CellKind<'a> for $name<'a> {
            const KIND: $crate::heap::Kind = $crate::heap::Kind::$kind;
        })?
    };
}
pub(crate) use handle;

handle! {
    /// A cell of any kind.
    pub struct RawCell: Cell
}

data_fields!(super::Age);

layout! { RawCell {
    KIND: pub kind_byte: u8;
    AGE: pub age, set_age: super::Age;
} }

impl<'a> RawCell<'a> {
    #[inline(always)]
    pub fn of(handle: impl Handle<'a>) -> Self {
        // SAFETY: every handle names a live cell.
        unsafe { Self::from_offset(handle.offset()) }
    }

    #[inline]
    pub fn downcast<H: CellKind<'a>>(self, vm: &Vm) -> Option<H> {
        // SAFETY: the header says that the cell is an `H`.
        (self.kind_byte(vm) == H::KIND as u8).then(|| unsafe { H::from_offset(self.offset()) })
    }
}

impl Vm {
    #[inline(always)]
    pub(crate) fn pointer(&self, offset: u32) -> *mut u8 {
        self.base.0.as_ptr().wrapping_add(offset as usize)
    }

    /// # Safety
    /// An aligned, valid `T` is at `offset`.
    #[inline(always)]
    pub unsafe fn load<T: Copy>(&self, offset: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.pointer(offset).cast::<T>().read() }
    }

    /// # Safety
    /// An aligned place for a `T` is at `offset`, and no slice borrows it.
    #[inline(always)]
    pub(crate) unsafe fn store<T: Copy>(&self, offset: u32, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.pointer(offset).cast::<T>().write(value) }
    }

    /// Reads `distance` bytes past `start`. The sum is as wide as an address, so the processor can make it as
    /// part of the load.
    ///
    /// # Safety
    /// As for `load`.
    #[inline(always)]
    pub(crate) unsafe fn load_field<T: Copy>(&self, start: u32, distance: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.pointer(start).add(distance as usize).cast::<T>().read() }
    }

    /// # Safety
    /// As for `store`.
    #[inline(always)]
    pub(crate) unsafe fn store_field<T: Copy>(&self, start: u32, distance: u32, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.pointer(start).add(distance as usize).cast::<T>().write(value) }
    }
}
