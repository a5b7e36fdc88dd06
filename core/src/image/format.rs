//! The image file. `docs/images.md` describes it. Version 2 only adds to the end of version 1's recipe.
//!
//! The *recipe* has all that is needed to reach the state again, and every later build can read it. The
//! *cache* is that state, and only a build with the same fingerprint looks into it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use ferrite_js_vm::{RecordedZone, Recording};
use xxhash_rust::xxh32::xxh32;

use crate::{Error, Result, Source, SourceKind};

/// Its last bytes do not survive a transfer that takes the file for text.
const MAGIC: &[u8; 8] = b"\x89FJS\r\n\x1A\n";
const VERSION: u32 = 2;
/// The magic, the version, the length and the checksum, which covers all that follows.
const HEADER_LEN: usize = 20;
const KINDS: [SourceKind; 3] = [SourceKind::Script, SourceKind::Module, SourceKind::Detect];

const HAS_CONSOLE: u32 = 1;
const HAS_WEB_GLOBALS: u32 = 2;
const HEEDS_LOCALES: u32 = 4;
const HAS_COMMON_API: u32 = 8;
const HAS_TIMERS: u32 = 16;

/// Names everything that the layout of a heap depends on, and nothing about the CPU.
fn fingerprint() -> [u32; 3] {
    let hash: u64 = include!(concat!(env!("OUT_DIR"), "/source_hash.rs"));
    [
        hash as u32,
        (hash >> 32) as u32,
        xxh32(ferrite_js_builtins::FEATURES.as_bytes(), ferrite_js_vm::HAS_JIT.into()),
    ]
}

/// What the engine had before any source ran.
pub(super) struct Setting<'a> {
    pub has_console: bool,
    pub has_timers: bool,
    pub has_web_globals: bool,
    /// Whether the web's globals were all of today's, and not just the first fifteen.
    pub has_common_api: bool,
    /// The names of the bound functions, by index. One that need not be bound again has an empty name.
    pub functions: Vec<&'a str>,
}

/// A question to the module loader, and its answer.
pub(super) type Exchange = [Vec<String>; 2];

#[derive(Default)]
pub(super) struct Steps<'a> {
    pub recording: Recording,
    pub sources: Vec<Source<'a>>,
    pub exchanges: Vec<Exchange>,
    /// The module, the name and the source text of each native module's value; `None` in version 1.
    pub values: Option<Vec<[String; 3]>>,
    /// Whether the sources are known to have run without overflowing a stack.
    pub had_enough_stack: bool,
}

#[derive(Default)]
pub(super) struct Writer {
    pub file: Vec<u8>,
    /// Where each text is, so that the cache need not have it again.
    pub texts: Vec<Range<usize>>,
}

impl Writer {
    fn word(&mut self, word: usize) {
        self.file.extend((word as u32).to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.word(text.len());
        self.texts.push(self.file.len()..self.file.len() + text.len());
        self.file.extend(text.as_bytes());
    }

    fn list(&mut self, texts: &[impl AsRef<str>]) {
        self.word(texts.len());
        texts.iter().for_each(|text| self.text(text.as_ref()));
    }

    fn patch(&mut self, at: usize, word: u32) {
        self.file[at..at + 4].copy_from_slice(&word.to_le_bytes());
    }

    /// All of a file up to the cache's contents.
    pub fn begin(setting: &Setting<'_>, steps: &Steps<'_>) -> Result<Self> {
        let mut writer = Self::default();
        writer.file.extend(MAGIC);
        [VERSION as usize, 0, 0, 0].into_iter().for_each(|word| writer.word(word));
        writer.word(
            (u32::from(setting.has_console) * HAS_CONSOLE
                + u32::from(setting.has_web_globals) * HAS_WEB_GLOBALS
                + HEEDS_LOCALES
                + u32::from(setting.has_timers) * HAS_TIMERS
                + u32::from(setting.has_common_api) * HAS_COMMON_API) as usize,
        );
        writer.list(&setting.functions);
        let Recording { now_ms, time_zone, random_seed, .. } = &steps.recording;
        writer.file.extend(
            [now_ms.to_bits(), time_zone.first_offset.to_bits(), *random_seed]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
        writer.word(steps.sources.len());
        for source in &steps.sources {
            writer.word(KINDS.iter().position(|&kind| kind == source.kind).unwrap_or(0));
            writer.word(source.is_strict.into());
            writer.text(source.name);
            writer.text(&source.code()?);
        }
        writer.word(steps.exchanges.len());
        steps.exchanges.iter().flatten().for_each(|list| writer.list(list));
        writer.word(time_zone.changes.len());
        writer.file.extend(time_zone.changes.iter().flatten().flat_map(|ms| ms.to_le_bytes()));
        writer.list(steps.values.as_deref().unwrap_or_default().as_flattened());
        writer.word(steps.had_enough_stack.into());
        writer.patch(HEADER_LEN, writer.file.len() as u32);
        fingerprint().into_iter().for_each(|word| writer.word(word as usize));
        Ok(writer)
    }

    /// The file, whose heap has been written from `heap_start` on.
    pub fn finish(mut self, heap_start: usize) -> Result<Vec<u8>> {
        self.word(heap_start);
        let len = u32::try_from(self.file.len())
            .map_err(|_| Error::Image("an image cannot be 4 GiB long".into()))?;
        self.patch(12, len);
        self.patch(16, xxh32(&self.file[HEADER_LEN..], 0));
        Ok(self.file)
    }
}

fn corrupt() -> Error {
    Error::Image("the image is corrupt".into())
}

pub(super) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes<const SIZE: usize>(&mut self) -> Result<[u8; SIZE]> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(corrupt)?;
        self.0 = rest;
        Ok(*first)
    }

    fn word(&mut self) -> Result<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn number(&mut self) -> Result<f64> {
        self.bytes().map(f64::from_le_bytes)
    }

    fn text(&mut self) -> Result<&'a str> {
        let len = self.word()? as usize;
        self.0.split_off(..len).and_then(|bytes| str::from_utf8(bytes).ok()).ok_or_else(corrupt)
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.word()?).map(|_| item(self)).collect()
    }

    fn source(&mut self) -> Result<Source<'a>> {
        let (&kind, is_strict) = (KINDS.get(self.word()? as usize).ok_or_else(corrupt)?, self.word()? != 0);
        Ok(Source::new(kind, self.text()?, self.text()?).strict(is_strict))
    }

    /// The first part of the recipe of a file that has been checked.
    pub fn setting(file: &'a [u8]) -> Result<(Setting<'a>, Self)> {
        let mut reader = Self(&file[HEADER_LEN..]);
        let (_, flags, functions) = (reader.word()?, reader.word()?, reader.list(Self::text)?);
        let (has_console, has_web_globals) = (flags & HAS_CONSOLE != 0, flags & HAS_WEB_GLOBALS != 0);
        Ok((
            Setting {
                has_console,
                has_timers: flags & HAS_TIMERS != 0,
                has_web_globals,
                has_common_api: flags & HAS_COMMON_API != 0,
                functions,
            },
            reader,
        ))
    }

    /// The rest of the recipe of `file`.
    pub fn steps(mut self, file: &[u8]) -> Result<Steps<'a>> {
        let (now_ms, first_offset, random_seed) =
            (self.number()?, self.number()?, u64::from_le_bytes(self.bytes()?));
        let time_zone = RecordedZone { first_offset, changes: Vec::new() };
        let texts = |reader: &mut Self| reader.list(|reader| reader.text().map(String::from));
        let ignores_locales = Reader(&file[HEADER_LEN + 4..]).word()? & HEEDS_LOCALES == 0;
        let mut steps = Steps {
            recording: Recording { now_ms, time_zone, random_seed, ignores_locales },
            sources: self.list(Self::source)?,
            exchanges: self.list(|reader| Ok([texts(reader)?, texts(reader)?]))?,
            ..Steps::default()
        };
        if Reader(&file[MAGIC.len()..]).word()? >= 2 {
            steps.recording.time_zone.changes =
                self.list(|reader| Ok([reader.number()?, reader.number()?]))?;
            steps.values = Some(texts(&mut self)?.as_chunks().0.to_vec());
            steps.had_enough_stack = self.word()? != 0;
        }
        Ok(steps)
    }
}

/// Fails unless `file` is a whole image, of this version or an earlier one.
pub(super) fn check(file: &[u8]) -> Result<()> {
    let refuse = |message: String| Err(Error::Image(message));
    if !file.starts_with(&MAGIC[..file.len().min(MAGIC.len())]) {
        return refuse("it is not a Ferrite image".into());
    } else if file.len() < HEADER_LEN {
        return refuse(format!("the image is truncated: it has only {} bytes", file.len()));
    }
    let mut header = Reader(&file[MAGIC.len()..]);
    let (version, len, checksum) = (header.word()?, header.word()? as usize, header.word()?);
    if version > VERSION {
        refuse(format!("the image has version {version}, which is newer than this build's {VERSION}"))
    } else if file.len() < len {
        refuse(format!("the image is truncated: it has {} of its {len} bytes", file.len()))
    } else if version == 0 || file.len() != len || checksum != xxh32(header.0, 0) {
        Err(corrupt())
    } else {
        Ok(())
    }
}

/// Where the heap of a file that has been checked is, if this build can adopt it.
pub(super) fn heap_of(file: &[u8]) -> Option<Range<usize>> {
    let word_at = |at: usize| Reader(file.get(at..)?).word().ok();
    let (cache, end) = (word_at(HEADER_LEN)? as usize, file.len() - 4);
    let is_ours =
        fingerprint().into_iter().zip((cache..).step_by(4)).all(|(word, at)| word_at(at) == Some(word));
    is_ours.then_some(word_at(end)? as usize..end)
}
