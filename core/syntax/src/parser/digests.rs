//! Steps over a long function that has been parsed before. Otherwise a function would be read again for each of the
//! functions around it, as they are first called.
//!
//! A digest has all that the code around a function learns from it: each name that it leaves free, then a zero, and
//! then an [`Ending`]. A name is a byte for its length and whether it is assigned, and then its text.

use ferrite_js_arena::Stop;

use super::{Context, Parsed, Parser};
use crate::ast::{FunctionFlags, FunctionSummary};
use crate::scope::Usage;

/// What a parse does about digests. Each is known by its function's
/// [`parse_start`](crate::ast::FunctionSyntax::parse_start).
#[derive(Clone, Copy)]
pub enum Digests<'a> {
    Unused,
    /// For the first parse of a source. It may give the same one twice.
    Keep(KeepDigest<'a>),
    /// For later parses of it.
    Find(&'a dyn DigestTable),
}

type KeepDigest<'a> = &'a dyn Fn(u32, &[u8]) -> Result<(), Stop>;

pub trait DigestTable {
    /// What is found starts with the digest, and may go on beyond it.
    fn find(&self, parse_start: u32) -> Option<&[u8]>;
}

/// A function gets a digest only if its text is this long, and so many times as long as the digest.
const SHORTEST_FUNCTION: u32 = 128;
const LEAST_SAVING: usize = 4;

const LONGEST_NAME: usize = 0x7F;
const IS_ASSIGNED: u8 = 0x80;

/// What is known of a function only once it has been read to its end.
#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub end: u32,
    pub length: u32,
    pub flags: FunctionFlags,
    pub uses_home_object: bool,
}

impl Ending {
    fn read(bytes: &[u8]) -> Option<Self> {
        let (&end, bytes) = bytes.split_first_chunk()?;
        let (&length, bytes) = bytes.split_first_chunk()?;
        let &[flags, uses_home_object] = bytes.first_chunk()?;
        Some(Self {
            end: u32::from_le_bytes(end),
            length: u32::from_le_bytes(length),
            flags: FunctionFlags::from_bits_retain(flags),
            uses_home_object: uses_home_object != 0,
        })
    }
}

impl Parser<'_> {
    /// Just before a function's outermost scope closes: puts its free names in `scratch_text`, or leaves that empty.
    #[inline(never)]
    pub(super) fn begin_digest(&mut self) -> Parsed<()> {
        self.scratch_text.clear();
        if !self.is(Context::DEEP) || self.previous_end - self.scopes.current_start() < SHORTEST_FUNCTION {
            return Ok(());
        }
        let Some(free) = self.scopes.free_references()? else { return Ok(()) };
        for reference in free {
            let text = self.names.text(reference.name);
            if text.len() > LONGEST_NAME {
                self.scratch_text.clear();
                return Ok(());
            }
            let mark = if reference.usage.contains(Usage::ASSIGNED) { IS_ASSIGNED } else { 0 };
            self.scratch_text.push(text.len() as u8 | mark)?;
            self.scratch_text.extend_from_slice(text)?;
        }
        Ok(self.scratch_text.push(0)?)
    }

    /// Completes what `begin_digest` has left, and hands it over if it is worth keeping.
    #[inline(never)]
    pub(super) fn finish_digest(&mut self, summary: &FunctionSummary) -> Parsed<()> {
        let (Digests::Keep(keep), false) = (self.digests, self.scratch_text.is_empty()) else {
            return Ok(());
        };
        let FunctionSummary { syntax, length, uses_home_object, .. } = *summary;
        self.scratch_text.extend_from_slice(&syntax.end.to_le_bytes())?;
        self.scratch_text.extend_from_slice(&length.to_le_bytes())?;
        self.scratch_text.extend_from_slice(&[syntax.flags.bits(), uses_home_object.into()])?;
        if LEAST_SAVING * self.scratch_text.len() <= (syntax.end - syntax.parse_start) as usize {
            keep(syntax.parse_start, &self.scratch_text)?;
        }
        Ok(())
    }

    /// If the function at `parse_start` has a digest, goes on after it as if it had been read.
    #[inline(never)]
    pub(super) fn step_over_function(&mut self, parse_start: u32) -> Parsed<Option<Ending>> {
        let Digests::Find(table) = self.digests else { return Ok(None) };
        let Some(mut digest) = table.find(parse_start) else { return Ok(None) };
        let mut count = 0;
        while let [mark @ 1..=u8::MAX, rest @ ..] = digest {
            let (text, after) = rest.split_at(usize::from(mark & !IS_ASSIGNED));
            let usage = if mark & IS_ASSIGNED != 0 { Usage::ASSIGNED } else { Usage::empty() };
            self.scopes.refer(self.names.intern(text)?, usage | Usage::CAPTURED, parse_start)?;
            (digest, count) = (after, count + 1);
        }
        let ending = Ending::read(&digest[1..]).expect("a digest is whole");
        self.within_limits(self.job.charge(count))?;
        self.closure_count = self.closure_count.wrapping_add(1);
        self.seek(ending.end)?;
        self.previous_end = ending.end;
        Ok(Some(ending))
    }
}
