//! The internal slots that the library and compiled code both know.

/// What an iterator gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum IterationKind {
    Values,
    Keys,
    Entries,
}

impl IterationKind {
    /// From its number.
    pub fn of(number: u32) -> Self {
        match number {
            0 => Self::Values,
            1 => Self::Keys,
            _ => Self::Entries,
        }
    }
}

impl From<IterationKind> for crate::Value<'_> {
    fn from(kind: IterationKind) -> Self {
        Self::int(kind as i32)
    }
}

pub mod array_iterator {
    crate::slots! {
        /// The array-like object, or undefined once the iterator is done.
        pub ITERATED,
        pub NEXT_INDEX,
        pub KIND,
    }

    /// A new one's slots, in order.
    pub fn slots<T>(iterated: T, next_index: T, kind: T) -> [T; KIND as usize + 1] {
        [iterated, next_index, kind]
    }
}

/// A map's or a set's.
pub mod table_iterator {
    crate::slots! {
        /// The `OrderedMap`, or undefined once the iterator is done.
        pub TABLE,
        /// The two parts of a `MapCursor`.
        pub STORAGE,
        pub ENTRY,
        pub KIND,
    }

    /// A new one's slots, in order.
    pub fn slots<T>(table: T, storage: T, entry: T, kind: T) -> [T; KIND as usize + 1] {
        [table, storage, entry, kind]
    }
}

pub mod string_iterator {
    crate::slots! {
        pub STRING,
        pub NEXT_INDEX,
    }

    /// A new one's slots, in order.
    pub fn slots<T>(string: T, next_index: T) -> [T; NEXT_INDEX as usize + 1] {
        [string, next_index]
    }
}

/// The keyed collections and weak references.
pub mod collection {
    crate::slots! {
        pub TABLE,
    }
}

pub mod data_view {
    crate::slots! {
        pub BUFFER,
        pub BYTE_OFFSET,
        /// Undefined if the length tracks the buffer's.
        pub BYTE_LENGTH,
    }
}

/// The list that a `for-in` walks. A shared shape keeps it for the next loop, and for `Object.keys`, if all are its own.
pub mod for_in {
    /// The shape that all the keys are own properties of, or undefined.
    pub const SHAPE: u32 = 0;
    /// Valid while no prototype has changed.
    pub const WATCHPOINT: u32 = 1;
    /// The same shape, if the n-th key's value is in its n-th slot; or undefined.
    pub const DIRECT_SHAPE: u32 = 2;
    /// With that: the index in this list of the first key whose slot is not inside the object.
    pub const FIRST_OVERFLOWING: u32 = 3;
    pub const FIRST_KEY: u32 = 4;
}

pub mod promise {
    use crate::Value;

    crate::slots! {
        pub STATE,
        /// The result; while it is pending, undefined, its only reaction, or a vector of them.
        pub CONTENTS,
    }

    pub const PENDING: Value<'static> = Value::int(0);
    pub const FULFILLED: Value<'static> = Value::int(1);

    /// A new one's slots, in order.
    pub fn slots<T>(state: T, contents: T) -> [T; CONTENTS as usize + 1] {
        [state, contents]
    }
}

pub mod regexp {
    crate::slots! {
        pub PATTERN,
        /// The realm whose `compile` may change this object, or undefined for an instance of a subclass.
        pub LEGACY_REALM,
    }
    /// Named slot 0 is inside the object, after the others, whatever its shape becomes.
    pub const LAST_INDEX: u8 = LEGACY_REALM + 1;
}

/// The list that is a regular expression's pattern.
pub mod pattern {
    /// An atom, so that the cache compares only addresses.
    pub const SOURCE: u32 = 0;
    pub const FLAGS: u32 = 1;
    /// Undefined until it has been needed.
    pub const PROGRAM: u32 = 2;
    /// A list of the name and then the number of each named group, if there are any.
    pub const GROUP_NAMES: u32 = 3;
}
