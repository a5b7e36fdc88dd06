//! A unit: one compiled function, script, eval or module, as immutable position-independent bytes.
//!
//! ```text
//! header | code | constant offsets | constant data | handlers | strict ranges | declarations
//!        | module entries | positions | scopes | section starts
//! ```
//!
//! The section starts and the constant offsets have as few bytes as the unit's length does: one, two or four. Text is WTF-8. A unit names nothing in any
//! engine's heap, so it can lie in read-only memory or be shared between threads.

use core::ops::Range;

use bitflags::bitflags;

use crate::operand::byte_enum;
use crate::{ConstantId, Instructions, Operand, Reg, ScopeId};

#[derive(Clone, Copy)]
pub(crate) enum Section {
    Code,
    ConstantOffsets,
    ConstantData,
    Handlers,
    StrictRanges,
    Declarations,
    ModuleEntries,
    Positions,
    Scopes,
}

pub(crate) const SECTION_COUNT: usize = Section::Scopes as usize + 1;

/// Where the code starts in a unit's bytes.
pub const CODE_START: usize = UnitHeader::SIZE;

/// How many bytes an offset has in a unit of this length.
pub(crate) fn offset_size(unit_len: usize) -> usize {
    match unit_len {
        ..0x100 => 1,
        0x100..0x1_0000 => 2,
        _ => 4,
    }
}

/// Defines a struct that is encoded as its fields in order.
macro_rules! record {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name { $($(#[$field_doc])* pub $field: $type),* }

        impl Operand for $name {
            const SIZE: usize = 0 $(+ <$type>::SIZE)*;

            fn read(rest: &[u8]) -> Self {
                $(let ($field, rest) = (<$type>::read(rest), $crate::operand::after(rest, <$type>::SIZE));)*
                let _ = rest;
                Self { $($field),* }
            }

            fn write(self, rest: &mut [u8]) {
                $(
                    self.$field.write(rest);
                    let rest = $crate::operand::after_mut(rest, <$type>::SIZE);
                )*
                let _ = rest;
            }
        }
    };
}
pub(crate) use record;

bitflags! {
    /// Facts about a function or a unit.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FunctionFlags: u16 {
        const STRICT = 1;
        /// Also set on a module with top-level await, which is compiled as an async function.
        const ASYNC = 1 << 1;
        const GENERATOR = 1 << 2;
        /// On a unit: it uses its actual arguments, so they are kept below its frame.
        const VARIADIC = 1 << 3;
        /// Part of the standard library: it looks native, and its free names are intrinsics.
        const BUILTIN = 1 << 4;
        /// On a unit: eval code, whose global declarations can be deleted.
        const EVAL = 1 << 5;
        /// On a unit: sloppy with simple parameters, so `callee` of its arguments object is the function.
        const SLOPPY_ARGUMENTS = 1 << 6;
        // The high byte is the compiler's own, for what it must know when it compiles the function.
        const _ = !0;
    }
}

impl Operand for FunctionFlags {
    const SIZE: usize = 2;

    fn read(bytes: &[u8]) -> Self {
        Self::from_bits_retain(u16::read(bytes))
    }

    fn write(self, bytes: &mut [u8]) {
        self.bits().write(bytes);
    }
}

impl<T: Operand> Operand for Option<T> {
    const SIZE: usize = 1 + T::SIZE;

    fn read(bytes: &[u8]) -> Self {
        bool::read(bytes).then(|| T::read(&bytes[1..]))
    }

    fn write(self, bytes: &mut [u8]) {
        self.is_some().write(bytes);
        if let Some(value) = self {
            value.write(&mut bytes[1..]);
        }
    }
}

byte_enum! {
    FunctionKind {
        /// A `function` declaration or expression; a constructor unless it is async or a generator.
        Normal,
        Arrow,
        Method,
        Getter,
        Setter,
        BaseConstructor,
        DerivedConstructor,
        /// Runs a class's field initialisers or static blocks.
        Initializer,
        /// A script, an eval or a module.
        TopLevel,
    }
}

record! {
    UnitHeader {
        flags: FunctionFlags,
        /// The whole frame, from `r0`.
        register_count: u16,
        /// Parameters before any rest parameter. Missing ones are undefined on entry.
        parameter_count: u16,
        cache_words: u32,
    }
}

record! {
    /// An inner function that has been checked but not compiled.
    FunctionSummary {
        kind: FunctionKind,
        flags: FunctionFlags,
        /// The `length` property.
        length: u16,
        /// The string constant that is the `name` property.
        name: ConstantId,
        /// The text that `toString` gives; for a constructor, the whole class.
        source_start: u32,
        source_end: u32,
        /// Where the compiler resumes parsing.
        parse_start: u32,
        /// The scope of this unit that the function is in.
        scope: ScopeId,
        /// The function's own unit, if it was compiled ahead of time.
        unit: Option<ConstantId>,
    }
}

record! {
    /// An exception in `start..end` goes to `target` with the thrown value in `register`. Inner
    /// handlers come first.
    Handler { start: u32, end: u32, target: u32, register: Reg }
}

record! {
    /// Code of a sloppy unit that is strict: part of a class.
    StrictRange { start: u32, end: u32 }
}

byte_enum! {
    DeclarationKind {
        Var,
        Function,
        /// The `var` that Annex B adds for a function in a block; skipped if it would conflict.
        BlockFunction,
        Let,
        Const,
    }
}

record! {
    /// A top-level binding. A module's default export without a name is bound as `*default*`.
    Declaration {
        kind: DeclarationKind,
        name: ConstantId,
        /// In a module, the hoisted function, which the engine instantiates when it links.
        function: Option<ConstantId>,
    }
}

byte_enum! {
    ModuleEntryKind {
        /// A requested module, in source order; `name` is its specifier.
        Request,
        /// An attribute of `request`: the key is `name` and the value is `alias`.
        Attribute,
        /// `import { name as alias } from request`.
        Import,
        /// `import * as alias from request`.
        ImportNamespace,
        /// `export { name as alias }`, where `name` is not a named import.
        ExportLocal,
        /// `export { name as alias } from request`.
        ExportIndirect,
        /// `export * as alias from request`.
        ExportNamespace,
        /// `export * from request`.
        ExportStar,
    }
}

record! {
    /// Part of a module's interface. `request` counts `Request` entries. Unused fields are zero.
    ModuleEntry { kind: ModuleEntryKind, request: u32, name: ConstantId, alias: ConstantId }
}

byte_enum! {
    /// The well-known symbols that bytecode names.
    SymbolName { Iterator, AsyncIterator }
}

byte_enum! {
    ConstantTag { String, BigInt, Symbol, Function, Template, Unit, Data, Excerpt }
}

/// A unit's constant.
#[derive(Clone, Copy, Debug)]
pub enum Constant<'a> {
    String(&'a [u8]),
    /// A literal's text, with its radix prefix but no separators or suffix.
    BigInt(&'a [u8]),
    Symbol(SymbolName),
    Function(FunctionSummary),
    /// A tagged template's site: encoded [`TemplatePart`]s, which [`records`] reads.
    Template(&'a [u8]),
    /// The bytes of an inner function's unit.
    Unit(&'a [u8]),
    /// Items of a long literal, which [`Datum`](crate::Datum) reads.
    Data(&'a [u8]),
    /// A long string, as the part of the source that spells it. Only a unit that is compiled lazily has one.
    Excerpt(Excerpt),
}

record! {
    Excerpt { start: u32, end: u32 }
}

record! {
    /// The string constants for one part of a tagged template.
    TemplatePart { cooked: Option<ConstantId>, raw: ConstantId }
}

/// Reads a sequence of fixed-size records.
pub fn records<T: Operand>(bytes: &[u8]) -> impl ExactSizeIterator<Item = T> + Clone {
    bytes.chunks_exact(T::SIZE).map(T::read)
}

/// Where an instruction came from, in bytes of source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The place that an error points at.
    pub offset: u32,
    /// The expression that an error names: a callee, or what is iterated or destructured. May be empty.
    pub subject: Range<u32>,
}

/// A view of a unit's bytes, which must have come from the compiler.
#[derive(Clone, Copy)]
pub struct Unit<'a>(&'a [u8]);

impl<'a> Unit<'a> {
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn bytes(self) -> &'a [u8] {
        self.0
    }

    pub fn header(self) -> UnitHeader {
        UnitHeader::read(self.0)
    }

    /// One of a table of offsets.
    #[inline]
    fn offset(self, table: &[u8], index: usize) -> usize {
        match offset_size(self.0.len()) {
            1 => table[index].into(),
            2 => u16::read(&table[2 * index..]).into(),
            _ => u32::read(&table[4 * index..]) as usize,
        }
    }

    fn section(self, section: Section) -> &'a [u8] {
        // The table does not list the code, which is first, and is itself the end of the last.
        let (body, starts) = self.0.split_at(self.0.len() - (SECTION_COUNT - 1) * offset_size(self.0.len()));
        let start_of = |index: usize| match index {
            0 => CODE_START,
            SECTION_COUNT => body.len(),
            _ => self.offset(starts, index - 1),
        };
        &body[start_of(section as usize)..start_of(section as usize + 1)]
    }

    pub fn code(self) -> &'a [u8] {
        self.section(Section::Code)
    }

    pub fn instructions(self) -> Instructions<'a> {
        Instructions::new(self.code())
    }

    pub fn constant_count(self) -> u32 {
        (self.section(Section::ConstantOffsets).len() / offset_size(self.0.len())) as u32
    }

    pub fn constant(self, id: ConstantId) -> Constant<'a> {
        let ends = self.section(Section::ConstantOffsets);
        let end_of = |index: u32| self.offset(ends, index as usize);
        let bytes = &self.section(Section::ConstantData)[id.0.checked_sub(1).map_or(0, end_of)..end_of(id.0)];
        let data = &bytes[1..];
        match ConstantTag::read(bytes) {
            ConstantTag::String => Constant::String(data),
            ConstantTag::BigInt => Constant::BigInt(data),
            ConstantTag::Symbol => Constant::Symbol(SymbolName::read(data)),
            ConstantTag::Function => Constant::Function(FunctionSummary::read(data)),
            ConstantTag::Template => Constant::Template(data),
            ConstantTag::Unit => Constant::Unit(data),
            ConstantTag::Data => Constant::Data(data),
            ConstantTag::Excerpt => Constant::Excerpt(Excerpt::read(data)),
        }
    }

    /// The text of a string constant; empty for any other kind.
    pub fn string(self, id: ConstantId) -> &'a [u8] {
        match self.constant(id) {
            Constant::String(text) => text,
            _ => &[],
        }
    }

    pub fn handlers(self) -> impl ExactSizeIterator<Item = Handler> + Clone {
        records(self.section(Section::Handlers))
    }

    /// The innermost handler that covers the instruction at `pc`.
    pub fn handler_at(self, pc: u32) -> Option<Handler> {
        self.handlers().find(|handler| (handler.start..handler.end).contains(&pc))
    }

    pub fn is_strict_at(self, pc: u32) -> bool {
        self.header().flags.contains(FunctionFlags::STRICT)
            || records::<StrictRange>(self.section(Section::StrictRanges))
                .any(|range| (range.start..range.end).contains(&pc))
    }

    pub fn declarations(self) -> impl ExactSizeIterator<Item = Declaration> + Clone {
        records(self.section(Section::Declarations))
    }

    pub fn module_entries(self) -> impl ExactSizeIterator<Item = ModuleEntry> + Clone {
        records(self.section(Section::ModuleEntries))
    }

    /// The recorded scopes, in a format that only the compiler knows.
    pub fn scopes(self) -> &'a [u8] {
        self.section(Section::Scopes)
    }

    /// The last position recorded at or before `pc`.
    pub fn position_at(self, pc: u32) -> Position {
        let mut bytes = self.section(Section::Positions);
        let (mut entry_pc, mut position) = (0, Position::default());
        while !bytes.is_empty() {
            let head = read_varint(&mut bytes) as u32;
            entry_pc += head >> 1;
            if entry_pc > pc {
                break;
            }
            position.offset = position.offset.wrapping_add_signed(read_varint(&mut bytes));
            position.subject = 0..0;
            if head & 1 == 1 {
                let start = position.offset.wrapping_add_signed(read_varint(&mut bytes));
                position.subject = start..start.wrapping_add_signed(read_varint(&mut bytes));
            }
        }
        position
    }
}

/// Reads a zigzag LEB128 number.
fn read_varint(bytes: &mut &[u8]) -> i32 {
    let (mut zigzag, mut shift) = (0u32, 0);
    while let Some(&byte) = bytes.split_off_first() {
        zigzag |= u32::from(byte & 0x7f).wrapping_shl(shift);
        shift += 7;
        if byte < 0x80 {
            break;
        }
    }
    (zigzag >> 1) as i32 ^ -((zigzag & 1) as i32)
}
