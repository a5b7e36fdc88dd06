//! Precompiled scripts: files of bytecode, which an engine runs where they lie. `docs/precompiled.md` has the format.
//!
//! Bytecode is the same in every profile and on every processor. So a file names no target, but only the version of the
//! bytecode and the parts of the library that its syntax needs.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::fmt;

use ferrite_js_bytecode::{Constant, ConstantId, Opcode, Unit};
use ferrite_js_vm::{JsString, Scope, Script, StaticUnit, global_heap, line_table};
use xxhash_rust::xxh32::xxh32;

use crate::source::{InPlace, Purpose};
use crate::{Context, Engine, Error, Result, Source, SourceKind};

const FINGERPRINT: u64 = include!(concat!(env!("OUT_DIR"), "/bytecode_hash.rs"));

/// The words that follow the magic. The checksum covers all that is after it.
#[derive(Clone, Copy)]
enum Field {
    Checksum,
    Len,
    FingerprintLow,
    FingerprintHigh,
    Flags,
    NameLen,
    TextLen,
}

impl Field {
    const fn start(self) -> usize {
        Precompiled::MAGIC.len() + 4 * self as usize
    }
}

const HEADER_LEN: usize = Field::TextLen.start() + 4;

const HAS_ONLY_LINES: u32 = 1;
const IS_MODULE: u32 = 2;
const NEEDS_REGEXP: u32 = 4;
const NEEDS_BIGINT: u32 = 8;

/// The flags that this build can run.
const SUPPORTED: u32 = HAS_ONLY_LINES
    | if cfg!(feature = "modules") { IS_MODULE } else { 0 }
    | if cfg!(feature = "regexp") { NEEDS_REGEXP } else { 0 }
    | if cfg!(feature = "bigint") { NEEDS_BIGINT } else { 0 };

/// Whether a precompiled script has its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceText {
    /// Errors quote it, and a function's `toString` gives it.
    Kept,
    /// Errors still give the file, the line and the column. A function's `toString` is like a built-in's.
    Omitted,
}

/// A script that was compiled elsewhere. Any engine can run it as it would a [`Source`], with no parser, and leaves its
/// bytecode and its text where they are: in flash, for one.
///
/// ```
/// use ferrite_js_core::{Engine, Precompiled, Source, SourceText};
///
/// // In a build script, or with `ferrite --precompile`:
/// let file = Precompiled::compile(Source::script("answer.js", "6 * 7"), SourceText::Omitted)?;
/// # let flash: &'static [u8] = file.leak();
///
/// // On the device:
/// let script = unsafe { Precompiled::open(flash) }?;
/// assert_eq!(Engine::builder().build()?.eval::<u32>(script)?, 42);
/// # Ok::<(), ferrite_js_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Precompiled {
    file: &'static [u8],
}

impl Precompiled {
    /// The first bytes of every such file. The last of them do not survive a transfer that takes it for text.
    pub const MAGIC: [u8; 8] = *b"\x89FJB\r\n\x1A\n";

    /// Makes the file, with an engine of its own. See [`Context::precompile`].
    pub fn compile<'a>(source: impl Into<Source<'a>>, text: SourceText) -> Result<Vec<u8>> {
        Engine::builder().memory_limit(256 << 20).build()?.precompile(source, text)
    }

    /// Checks the file at the start of `bytes`, which may go on past its end as a slot of flash does.
    ///
    /// # Errors
    /// [`Error::Image`] if it is no such file, is cut short or damaged, is from another version of Ferrite, or has syntax
    /// whose library this build lacks.
    ///
    /// # Safety
    /// The file must be trusted as an executable is. Its checksum finds damage, but not forgery.
    pub unsafe fn open(bytes: &'static [u8]) -> Result<Self> {
        Self::check(bytes).map_err(|reason| {
            global_heap::concat(&["the precompiled script ", reason]).map_or(Error::OutOfMemory, Error::Image)
        })
    }

    fn check(bytes: &'static [u8]) -> core::result::Result<Self, &'static str> {
        const CUT_SHORT: &str = "is cut short";
        if !bytes.starts_with(&Self::MAGIC) {
            return Err("does not start as one");
        }
        let header = Self { file: bytes.get(..HEADER_LEN).ok_or(CUT_SHORT)? };
        let file = bytes.get(..header.word(Field::Len) as usize).ok_or(CUT_SHORT)?;
        let fingerprint = [Field::FingerprintLow, Field::FingerprintHigh].map(|half| header.word(half));
        if file.len() < HEADER_LEN || header.word(Field::Checksum) != checksum(file) {
            Err("is damaged")
        } else if fingerprint != [FINGERPRINT as u32, (FINGERPRINT >> 32) as u32] {
            Err("is for another version of Ferrite")
        } else if header.word(Field::Flags) & !SUPPORTED != 0 {
            Err("needs RegExp, BigInt or modules, which this build lacks")
        } else {
            Ok(Self { file })
        }
    }

    /// The whole file.
    pub fn bytes(self) -> &'static [u8] {
        self.file
    }

    /// Its name in errors.
    pub fn name(self) -> &'static str {
        str::from_utf8(self.parts()[0]).unwrap_or_default()
    }

    fn word(self, field: Field) -> u32 {
        self.file[field.start()..].first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes))
    }

    fn has(self, flag: u32) -> bool {
        self.word(Field::Flags) & flag != 0
    }

    /// The name, the text or its line table, and the unit.
    fn parts(self) -> [&'static [u8]; 3] {
        let (name, rest) = self.file[HEADER_LEN..].split_at(self.word(Field::NameLen) as usize);
        let (text, unit) = rest.split_at(self.word(Field::TextLen) as usize);
        [name, text, unit]
    }

    pub(crate) fn new_script<'s>(
        self,
        cx: &mut Scope<'s>,
        name: JsString<'_>,
    ) -> ferrite_js_vm::Result<Script<'s>> {
        Script::in_place(cx, cx.realm(), name, self.parts()[1], self.has(HAS_ONLY_LINES))
    }

    pub(crate) fn unit(self) -> StaticUnit {
        // SAFETY: the file is trusted, is whole, and has this build's fingerprint.
        unsafe { StaticUnit::new(self.parts()[2]) }
    }
}

fn checksum(file: &[u8]) -> u32 {
    xxh32(&file[Field::Len.start()..], 0)
}

impl fmt::Debug for Precompiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Precompiled").field(&self.name()).finish()
    }
}

impl From<Precompiled> for Source<'_> {
    fn from(script: Precompiled) -> Self {
        Self {
            kind: if script.has(IS_MODULE) { SourceKind::Module } else { SourceKind::Script },
            name: script.name(),
            text: "",
            is_strict: false,
            purpose: Purpose::Run,
            wrapper: None,
            program: None,
            in_place: Some(InPlace::File(script)),
        }
    }
}

/// The flags for the syntax in a unit and in those inside it.
fn needs_of(top_level: Unit<'_>) -> Result<u32> {
    let (mut needs, mut units) = (0, Vec::new());
    global_heap::push(&mut units, top_level)?;
    while let Some(unit) = units.pop() {
        if unit.instructions().any(|(_, instruction)| instruction.opcode() == Opcode::NewRegExp) {
            needs |= NEEDS_REGEXP;
        }
        for id in (0..unit.constant_count()).map(ConstantId) {
            match unit.constant(id) {
                Constant::BigInt(_) => needs |= NEEDS_BIGINT,
                Constant::Unit(inner) => global_heap::push(&mut units, Unit::new(inner))?,
                _ => {}
            }
        }
    }
    Ok(needs)
}

impl Context {
    /// Compiles `source` under this engine's limits, runs none of it, and gives a file for [`Precompiled::open`]. The
    /// file suits any processor and any profile of the same version of Ferrite.
    pub fn precompile<'a>(&mut self, source: impl Into<Source<'a>>, text: SourceText) -> Result<Vec<u8>> {
        let program = self.compile(source)?;
        let (program, unit) = (&*program.0, program.0.bytecode.unit());
        let mut flags = needs_of(unit)? | if program.kind == SourceKind::Module { IS_MODULE } else { 0 };
        let mut lines = Vec::new();
        let text = match text {
            SourceText::Kept => program.text.as_bytes(),
            SourceText::Omitted => {
                flags |= HAS_ONLY_LINES;
                line_table(program.text.as_bytes())
                    .try_for_each(|byte| global_heap::push(&mut lines, byte))?;
                &lines
            }
        };
        let parts = [program.name.as_bytes(), text, unit.bytes()];
        let len = HEADER_LEN + parts.iter().map(|part| part.len()).sum::<usize>();
        let header = [
            0,
            u32::try_from(len).map_err(|_| Error::OutOfMemory)?,
            FINGERPRINT as u32,
            (FINGERPRINT >> 32) as u32,
            flags,
            program.name.len() as u32,
            text.len() as u32,
        ];
        let mut file = Vec::new();
        file.try_reserve_exact(len).map_err(|_| Error::OutOfMemory)?;
        file.extend(Precompiled::MAGIC);
        file.extend(header.map(u32::to_le_bytes).as_flattened());
        parts.into_iter().for_each(|part| file.extend(part));
        let checksum = checksum(&file);
        file[Field::Checksum.start()..][..4].copy_from_slice(&checksum.to_le_bytes());
        Ok(file)
    }
}
