//! The property keys that every engine has, at fixed offsets, so that they are plain constants.
//!
//! The arena starts with 16 bytes that stand in for absent cells, so that fast paths need no null
//! test: read at offset 0 they are a binding with no value and a fired watchpoint, and they are the
//! header of the empty elements. The strings and symbols below follow, and are never collected.

use crate::{JsString, PropertyKey, Symbol, Tag, Value, Vm};

const FIRST_STRING: u32 = 16;

const fn string_offset(index: usize) -> u32 {
    let (mut offset, mut before) = (FIRST_STRING, 0);
    while before < index {
        offset += (JsString::CHARS + TEXTS[before].len() as u32).next_multiple_of(8);
        before += 1;
    }
    offset
}

macro_rules! names {
    ($($name:ident = $text:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Index { $($name),* }

        const TEXTS: &[&str] = &[$($text),*];

        $(pub const $name: PropertyKey<'static> =
            PropertyKey::from_atom(Value::tagged(Tag::String, string_offset(Index::$name as usize)));)*
    };
}

names! {
    EMPTY = "",
    LENGTH = "length",
    NAME = "name",
    PROTOTYPE = "prototype",
    CONSTRUCTOR = "constructor",
    CALLEE = "callee",
    MESSAGE = "message",
    STACK = "stack",
    TO_STRING = "toString",
    VALUE_OF = "valueOf",
    VALUE = "value",
    DONE = "done",
    NEXT = "next",
    RETURN = "return",
    THROW = "throw",
    THEN = "then",
    GET = "get",
    SET = "set",
    WRITABLE = "writable",
    ENUMERABLE = "enumerable",
    CONFIGURABLE = "configurable",
    INDEX = "index",
    INPUT = "input",
    GROUPS = "groups",
    LAST_INDEX = "lastIndex",
    EXEC = "exec",
    DEFAULT = "default",
    UNDEFINED = "undefined",
    NULL = "null",
    TRUE = "true",
    FALSE = "false",
    OBJECT = "object",
    BOOLEAN = "boolean",
    NUMBER = "number",
    STRING = "string",
    SYMBOL = "symbol",
    BIGINT = "bigint",
    FUNCTION = "function",
}

const FIRST_SYMBOL: u32 = string_offset(TEXTS.len());

/// The first offset after the permanent cells.
pub(crate) const END: u32 = FIRST_SYMBOL + Symbol::SIZE * WellKnown::ALL.len() as u32;

macro_rules! well_known_symbols {
    ($($name:ident = $text:literal,)*) => {
        /// The well-known symbols.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum WellKnown { $($name),* }

        impl WellKnown {
            pub const ALL: &[WellKnown] = &[$(Self::$name),*];

            pub const fn description(self) -> &'static str {
                match self { $(Self::$name => concat!("Symbol.", $text)),* }
            }
        }
    };
}

well_known_symbols! {
    AsyncDispose = "asyncDispose",
    AsyncIterator = "asyncIterator",
    Dispose = "dispose",
    HasInstance = "hasInstance",
    IsConcatSpreadable = "isConcatSpreadable",
    Iterator = "iterator",
    Match = "match",
    MatchAll = "matchAll",
    Replace = "replace",
    Search = "search",
    Species = "species",
    Split = "split",
    ToPrimitive = "toPrimitive",
    ToStringTag = "toStringTag",
    Unscopables = "unscopables",
}

impl WellKnown {
    pub const fn key(self) -> PropertyKey<'static> {
        PropertyKey::from_atom(Value::tagged(Tag::Symbol, FIRST_SYMBOL + Symbol::SIZE * self as u32))
    }

    pub fn of(symbol: Symbol<'_>) -> Option<Self> {
        let index = Value::from(symbol).payload().checked_sub(FIRST_SYMBOL)? / Symbol::SIZE;
        Self::ALL.get(index as usize).copied()
    }
}

/// Writes the permanent cells, and returns the strings for the atom table.
pub(crate) fn initialize(vm: &Vm) -> impl Iterator<Item = JsString<'static>> + use<'_> {
    // SAFETY: the arena reserved `END` bytes for this, and nothing refers to them yet.
    unsafe {
        vm.pointer(0).write_bytes(0, END as usize);
        vm.store(crate::Binding::VALUE, Value::EMPTY);
        for symbol in WellKnown::ALL {
            vm.store(symbol.key().to_raw_value().payload(), crate::heap::Kind::Symbol);
        }
    }
    TEXTS.iter().scan(FIRST_STRING, move |offset, text| {
        // SAFETY: as above, and this is the offset that the constant names.
        let string = unsafe { JsString::write_permanent(vm, *offset, text) };
        *offset += (JsString::CHARS + text.len() as u32).next_multiple_of(8);
        Some(string)
    })
}
