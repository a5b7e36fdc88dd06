//! A script's table of the parser's [digests](ferrite_js_bytecode::Digests).
//!
//! It is a count, that many entries in order, and the digests. An entry is a function's place in the source, and its
//! digest's place after the entries.

use core::cell::RefCell;

use ferrite_js_arena::{JobAllocator, JobVec, Stop, sort_by};
use ferrite_js_bytecode::DigestTable;

use crate::{Bytes, Result, Scope, Script, ScriptNote};

/// Digests take at most this share of a source's size, however deeply its functions nest.
const SOURCE_BYTES_PER_BYTE: usize = 4;

type Entry = [[u8; 4]; 2];

/// Collects a table while a source is first parsed.
pub(crate) struct DigestWriter<'job> {
    parts: RefCell<(JobVec<'job, Entry>, JobVec<'job, u8>)>,
    most_bytes: usize,
}

impl<'job> DigestWriter<'job> {
    pub fn new(allocator: JobAllocator<'job>, source_len: usize) -> Self {
        let parts = RefCell::new((JobVec::new(allocator), JobVec::new(allocator)));
        Self { parts, most_bytes: source_len / SOURCE_BYTES_PER_BYTE }
    }

    pub fn keep(&self, position: u32, digest: &[u8]) -> core::result::Result<(), Stop> {
        let (entries, digests) = &mut *self.parts.borrow_mut();
        if size_of_val(&**entries) + digests.len() + digest.len() <= self.most_bytes {
            entries.push([position, digests.len() as u32].map(u32::to_le_bytes))?;
            digests.extend_from_slice(digest)?;
        }
        Ok(())
    }

    pub fn give_to(self, cx: &mut Scope<'_>, script: Script<'_>) -> Result<()> {
        let (mut entries, digests) = self.parts.into_inner();
        if entries.is_empty() {
            return Ok(());
        }
        sort_by(&mut entries, |left, right| position_of(left).cmp(&position_of(right)));
        let parts = [&(entries.len() as u32).to_le_bytes(), entries.as_flattened().as_flattened(), &digests];
        let table = Bytes::new(cx, parts.iter().map(|part| part.len() as u32).sum())?;
        parts.iter().fold(table.as_mut_slice(cx), |room, part| {
            let (filled, rest) = room.split_at_mut(part.len());
            filled.copy_from_slice(part);
            rest
        });
        script.set_note(cx, ScriptNote::Digests, table.into())
    }
}

fn position_of(entry: &Entry) -> u32 {
    u32::from_le_bytes(entry[0])
}

pub(super) struct Table<'a>(pub &'a [u8]);

impl DigestTable for Table<'_> {
    fn find(&self, position: u32) -> Option<&[u8]> {
        let (&count, rest) = self.0.split_first_chunk()?;
        let (entries, digests) = rest.split_at(u32::from_le_bytes(count) as usize * size_of::<Entry>());
        let entries: &[Entry] = entries.as_chunks().0.as_chunks().0;
        let [_, start] = entries[entries.binary_search_by_key(&position, position_of).ok()?];
        Some(&digests[u32::from_le_bytes(start) as usize..])
    }
}
