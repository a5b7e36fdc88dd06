//! Each cell's layout, declared once.
//!
//! [`layout!`] takes a list of typed fields, and makes their offsets, their accessors, the write barrier in each
//! setter that needs one, and the [`Layout`] by which cells are traced, moved and saved. Fields follow each other
//! in order, each aligned to its size, so none can overlap and a layout is the same on every processor.
//!
//! [`slots!`](crate::slots) does the like for the internal slots of a class of objects, which all hold values.

use crate::Value;

/// What the collector makes of a field.
#[derive(Clone, Copy)]
pub(crate) enum Holds {
    Data,
    /// A cell's offset, or zero.
    Reference,
    Value,
}

/// A type that a cell's field can have.
///
/// # Safety
/// The constants are true of the type.
pub(crate) unsafe trait Field: Copy {
    const HOLDS: Holds = Holds::Data;
    const SIZE: u32 = size_of::<Self>() as u32;
}

/// Declares that some types refer to no cell.
macro_rules! data_fields {
    ($($type:ty),*) => {$(
        // SAFETY: it is plain data.
        unsafe impl $crate::heap::Field for $type {}
    )*};
}
pub(crate) use data_fields;

data_fields!(bool, u8, u16, u32, i32, u64);

// SAFETY: an address takes eight bytes on every processor, so that images fit them all.
unsafe impl Field for *const u8 {
    const SIZE: u32 = 8;
}

// SAFETY: it is a value.
unsafe impl Field for Value<'_> {
    const HOLDS: Holds = Holds::Value;
}

/// Where a cell's fixed fields end, and which of them the collector follows.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub size: u32,
    /// Each has a bit for every four bytes, which is set where such a field starts.
    references: u32,
    values: u32,
}

impl Layout {
    pub const EMPTY: Self = Self { size: 0, references: 0, values: 0 };

    /// Where a next field of type `T` would start.
    pub const fn offset_of_next<T: Field>(self) -> u32 {
        self.size.next_multiple_of(T::SIZE)
    }

    pub const fn followed_by<T: Field>(mut self) -> Self {
        let offset = self.offset_of_next::<T>();
        match T::HOLDS {
            Holds::Data => {}
            Holds::Reference => self.references |= 1 << (offset / 4),
            Holds::Value => self.values |= 1 << (offset / 4),
        }
        self.size = offset + T::SIZE;
        self
    }

    /// The same, without the fields from `size` on.
    pub const fn before(self, size: u32) -> Self {
        let kept = (1 << (size / 4)) - 1;
        Self { size, references: self.references & kept, values: self.values & kept }
    }

    /// The same, without the fields of `base`.
    pub const fn beyond(self, base: Self) -> Self {
        Self {
            size: self.size,
            references: self.references & !base.references,
            values: self.values & !base.values,
        }
    }

    #[inline(always)]
    pub fn references(self) -> impl Iterator<Item = u32> {
        offsets_in(self.references)
    }

    #[inline(always)]
    pub fn values(self) -> impl Iterator<Item = u32> {
        offsets_in(self.values)
    }
}

#[inline(always)]
fn offsets_in(mut words: u32) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || {
        let first = (words != 0).then(|| 4 * words.trailing_zeros())?;
        words &= words - 1;
        Some(first)
    })
}

/// Declares a handle's fields, after those of another layout: `OFFSET_NAME: getter, setter: Type;`. A reference's
/// type uses the lifetime `'h`. Cells start zeroed, so a constructor sets each field whose type has no zero before
/// anything reads it.
///
/// Here and in other small, common functions, debug builds do not inline: unoptimised, each copy has its own
/// stack slots, and frames of 10 KiB would leave nothing of a small thread's stack.
macro_rules! layout {
    ($name:ident $(after $base:ident)? { $($fields:tt)* }) => {
        #[allow(clippy::extra_unused_lifetimes, clippy::needless_lifetimes)]
        impl<'h> $name<'h> {
            $crate::heap::layout!(@offsets [$crate::heap::Layout::EMPTY $(, $base::LAYOUT)?] $($fields)*);
        }
        $crate::heap::layout!(@accessors $name $($fields)*);
    };
    (@offsets [$empty:expr, $base:expr] $($fields:tt)*) => {
        $crate::heap::layout!(@offsets [$base] $($fields)*);
    };
    (@offsets [$before:expr]) => {
        pub(crate) const LAYOUT: $crate::heap::Layout = $before;
    };
    (@offsets [$before:expr] $(#[$doc:meta])* $offset:ident: $vis:vis $get:ident $(, $set:ident)?: $type:ty; $($rest:tt)*) => {
        /// A field's byte offset.
        $vis const $offset: u32 = $before.offset_of_next::<$type>();
        $crate::heap::layout!(@offsets [$before.followed_by::<$type>()] $($rest)*);
    };
    (@accessors $name:ident $($(#[$doc:meta])* $offset:ident: $vis:vis $get:ident $(, $set:ident)?: $type:ty;)*) => {
        #[allow(clippy::extra_unused_lifetimes, clippy::needless_lifetimes)]
        impl $name<'_> {$(
            $(#[$doc])*
            #[cfg_attr(not(debug_assertions), inline(always))]
            $vis fn $get<'h>(self, vm: &'h $crate::Vm) -> $type {
                // SAFETY: the cell is alive and has this field; a referent lives while `vm` is borrowed.
                unsafe { vm.load_field($crate::heap::Handle::offset(self), Self::$offset) }
            }

            $crate::heap::layout!(@setter $offset, $type $(, $set)?);
        )*}
    };
    (@setter $offset:ident, $type:ty) => {};
    (@setter $offset:ident, $type:ty, $set:ident) => {
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub(crate) fn $set<'h>(self, vm: &$crate::Vm, value: $type) {
            // SAFETY: the cell is alive and has this field.
            unsafe { vm.store_field($crate::heap::Handle::offset(self), Self::$offset, value) };
            if !matches!(<$type as $crate::heap::Field>::HOLDS, $crate::heap::Holds::Data) {
                vm.barrier(self);
            }
        }
    };
}
pub(crate) use layout;

/// Numbers the internal slots of a class of objects, from zero or `after` another's last.
#[macro_export]
macro_rules! slots {
    (after $last:expr;) => {};
    (after $last:expr; $(#[$doc:meta])* $vis:vis $name:ident, $($rest:tt)*) => {
        $(#[$doc])*
        $vis const $name: u8 = $last + 1;
        $crate::slots!(after $last + 1; $($rest)*);
    };
    ($(#[$doc:meta])* $vis:vis $name:ident, $($rest:tt)*) => {
        $(#[$doc])*
        $vis const $name: u8 = 0;
        $crate::slots!(after 0; $($rest)*);
    };
}
