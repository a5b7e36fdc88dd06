//! Interned WTF-8 text: identifiers, property names and string values.
//!
//! Equal text has equal [`Name`]s within one parse. Words that the grammar knows have fixed names and
//! cost no memory; other names point into the source wherever it holds their text verbatim.

use core::num::NonZeroU32;

use ferrite_js_arena::{JobAllocator, JobVec, Stop};
use hashbrown::HashTable;

use crate::token::TokenKind;

/// A piece of interned text. See [`Names::text`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(NonZeroU32);

macro_rules! predefined_names {
    ($($(#[$doc:meta])* $name:ident = $text:literal $(=> $kind:ident)?,)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "named after the constants")]
        enum Predefined {
            $($name,)*
        }

        impl Name {
            $($(#[$doc])* pub const $name: Name = Name::from_index(Predefined::$name as usize);)*
        }

        const PREDEFINED: &[&str] = &[$($text,)*];
        const RESERVED_KINDS: &[TokenKind] = &[$($(TokenKind::$kind,)?)*];
    };
}

predefined_names! {
    // Reserved words come first, so that their indices are those of `RESERVED_KINDS`.
    BREAK = "break" => Break,
    CASE = "case" => Case,
    CATCH = "catch" => Catch,
    CLASS = "class" => Class,
    CONST = "const" => Const,
    CONTINUE = "continue" => Continue,
    DEBUGGER = "debugger" => Debugger,
    DEFAULT = "default" => Default,
    DELETE = "delete" => Delete,
    DO = "do" => Do,
    ELSE = "else" => Else,
    ENUM = "enum" => Enum,
    EXPORT = "export" => Export,
    EXTENDS = "extends" => Extends,
    FALSE = "false" => False,
    FINALLY = "finally" => Finally,
    FOR = "for" => For,
    FUNCTION = "function" => Function,
    IF = "if" => If,
    IMPORT = "import" => Import,
    IN = "in" => In,
    INSTANCEOF = "instanceof" => Instanceof,
    NEW = "new" => New,
    NULL = "null" => Null,
    RETURN = "return" => Return,
    SUPER = "super" => Super,
    SWITCH = "switch" => Switch,
    THROW = "throw" => Throw,
    TRUE = "true" => True,
    TRY = "try" => Try,
    TYPEOF = "typeof" => Typeof,
    VAR = "var" => Var,
    VOID = "void" => Void,
    WHILE = "while" => While,
    WITH = "with" => With,
    /// Also the synthetic variable that holds `this`.
    THIS = "this" => This,
    // Reserved in strict code: `IMPLEMENTS..=YIELD`.
    IMPLEMENTS = "implements",
    INTERFACE = "interface",
    LET = "let",
    PACKAGE = "package",
    PRIVATE = "private",
    PROTECTED = "protected",
    PUBLIC = "public",
    STATIC = "static",
    YIELD = "yield",
    // Words with a meaning in some places.
    APPLY = "apply",
    ARGUMENTS = "arguments",
    AS = "as",
    ASYNC = "async",
    AWAIT = "await",
    CONSTRUCTOR = "constructor",
    DONE = "done",
    EVAL = "eval",
    FROM = "from",
    GET = "get",
    LENGTH = "length",
    META = "meta",
    NEXT = "next",
    OF = "of",
    PROTO = "__proto__",
    PROTOTYPE = "prototype",
    SET = "set",
    TARGET = "target",
    UNDEFINED = "undefined",
    USING = "using",
    VALUE = "value",
    PRIVATE_CONSTRUCTOR = "#constructor",
    EMPTY = "",
    /// The synthetic variable that holds `new.target`.
    NEW_TARGET = "new.target",
    /// The synthetic variable that holds the object whose prototype `super.x` reads.
    HOME_OBJECT = "%home",
    /// The synthetic variable that holds the running constructor, for `super()`.
    ACTIVE_FUNCTION = "%function",
    /// The synthetic variable that holds a class's field initialiser.
    FIELDS = "%fields",
    /// The synthetic variable that holds the object of a `with` statement.
    WITH_OBJECT = "%with",
    /// The synthetic variable that holds the variables declared by sloppy direct evals.
    EVAL_VARIABLES = "%vars",
    /// The binding of an anonymous `export default`.
    DEFAULT_EXPORT = "*default*",
}

const SLOT_COUNT: usize = 256;
const VACANT: u8 = u8::MAX;

const fn first_slot(text: &[u8]) -> usize {
    match text {
        [] => 0,
        [first @ last] | [first, .., last] => {
            (*first as usize * 31 + *last as usize * 7 + text.len() * 53) % SLOT_COUNT
        }
    }
}

/// An open-addressed table of indices into `PREDEFINED`.
static PREDEFINED_SLOTS: [u8; SLOT_COUNT] = {
    let mut slots = [VACANT; SLOT_COUNT];
    let mut index = 0;
    while index < PREDEFINED.len() {
        let mut slot = first_slot(PREDEFINED[index].as_bytes());
        while slots[slot] != VACANT {
            slot = (slot + 1) % SLOT_COUNT;
        }
        slots[slot] = index as u8;
        index += 1;
    }
    slots
};

impl Name {
    const fn from_index(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    /// A small number, for tables with an entry per name.
    pub const fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    /// As `index`, for tables of variables, in which the reserved words before `this` share an entry.
    pub const fn variable_index(self) -> usize {
        self.index().saturating_sub(Self::THIS.index() - 1)
    }

    #[inline]
    pub(crate) fn predefined(text: &[u8]) -> Option<Self> {
        let mut slot = first_slot(text);
        loop {
            let index = usize::from(PREDEFINED_SLOTS[slot]);
            let candidate = PREDEFINED.get(index)?.as_bytes();
            // Comparing in line is faster than a call to `memcmp` for words this short.
            if candidate.len() == text.len() && candidate.iter().zip(text).all(|(a, b)| a == b) {
                return Some(Self::from_index(index));
            }
            slot = (slot + 1) % SLOT_COUNT;
        }
    }

    /// The token that this name is, if it is a reserved word.
    pub(crate) fn reserved_kind(self) -> Option<TokenKind> {
        RESERVED_KINDS.get(self.index()).copied()
    }

    pub(crate) fn is_reserved_in_strict_code(self) -> bool {
        (Self::IMPLEMENTS..=Self::YIELD).contains(&self)
    }

    pub(crate) fn is_eval_or_arguments(self) -> bool {
        self == Self::EVAL || self == Self::ARGUMENTS
    }
}

/// Where a name's text lies. Offsets past the end of the source continue into the copied text.
#[derive(Clone, Copy)]
struct Extent {
    start: u32,
    len: u32,
}

struct Texts<'a> {
    source: &'a [u8],
    copied: JobVec<'a, u8>,
    extents: JobVec<'a, Extent>,
}

impl Texts<'_> {
    #[inline]
    fn get(&self, name: Name) -> &[u8] {
        let Some(index) = name.index().checked_sub(PREDEFINED.len()) else {
            return PREDEFINED[name.index()].as_bytes();
        };
        let Extent { start, len } = self.extents[index];
        match (start as usize).checked_sub(self.source.len()) {
            None => &self.source[start as usize..][..len as usize],
            Some(start) => &self.copied[start..][..len as usize],
        }
    }
}

/// The names of one parse.
pub struct Names<'a> {
    texts: Texts<'a>,
    table: HashTable<Name, JobAllocator<'a>>,
    seed: u64,
}

impl<'a> Names<'a> {
    pub(crate) fn new(source: &'a [u8], seed: u64, allocator: JobAllocator<'a>) -> Self {
        let texts = Texts { source, copied: JobVec::new(allocator), extents: JobVec::new(allocator) };
        Self { texts, table: HashTable::new_in(allocator), seed }
    }

    /// The number of names so far, which is more than any [`Name::index`].
    pub fn count(&self) -> usize {
        PREDEFINED.len() + self.texts.extents.len()
    }

    /// The name's WTF-8 text, in which surrogate pairs are always joined.
    #[inline]
    pub fn text(&self, name: Name) -> &[u8] {
        self.texts.get(name)
    }

    /// Where the source spells the name, if it does so with no escapes.
    pub fn place_in_source(&self, name: Name) -> Option<core::ops::Range<u32>> {
        let Extent { start, len } = self.texts.extents[name.index().checked_sub(PREDEFINED.len())?];
        ((start as usize) < self.texts.source.len()).then_some(start..start + len)
    }

    /// The name of `text`, which is copied if it is new.
    pub fn intern(&mut self, text: &[u8]) -> Result<Name, Stop> {
        Name::predefined(text).map_or_else(|| self.intern_other(text, None), Ok)
    }

    /// The name of the text at `start..end` in the source.
    pub(crate) fn intern_source(&mut self, start: u32, end: u32) -> Result<Name, Stop> {
        let text = &self.texts.source[start as usize..end as usize];
        Name::predefined(text).map_or_else(|| self.intern_other(text, Some(start)), Ok)
    }

    /// The name of `text`, which is not predefined, and lies at `source_start` if that is given.
    pub(crate) fn intern_other(&mut self, text: &[u8], source_start: Option<u32>) -> Result<Name, Stop> {
        let Self { texts, table, seed } = self;
        let hash = hash_bytes(*seed, text);
        if let Some(&name) = table.find(hash, |&name| texts.get(name) == text) {
            return Ok(name);
        }
        let start = match source_start {
            Some(start) => start,
            None => {
                texts.copied.extend_from_slice(text)?;
                let end = u32::try_from(texts.source.len() + texts.copied.len());
                end.map_err(|_| Stop::OutOfMemory)? - text.len() as u32
            }
        };
        let name = Name::from_index(PREDEFINED.len() + texts.extents.len());
        texts.extents.push(Extent { start, len: text.len() as u32 })?;
        let rehash = |&name: &Name| hash_bytes(*seed, texts.get(name));
        table.try_reserve(1, rehash).map_err(|_| Stop::OutOfMemory)?;
        table.insert_unique(hash, name, rehash);
        Ok(name)
    }
}

/// A keyed hash. A script that does not know `seed` cannot choose texts that collide.
fn hash_bytes(seed: u64, bytes: &[u8]) -> u64 {
    let mix = |state: u64, word: u64| {
        let product = u128::from(state ^ word) * 0x9E37_79B9_7F4A_7C15;
        (product >> 64) as u64 ^ product as u64
    };
    let (words, rest) = bytes.as_chunks::<8>();
    let state = words.iter().fold(seed, |state, word| mix(state, u64::from_le_bytes(*word)));
    mix(state, rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte)))
}
