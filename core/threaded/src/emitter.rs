//! The [`Emitter`] itself: it owns the code, and keeps it within a size.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::Cell;
use core::num::NonZeroUsize;
use core::{fmt, ptr};

use ferrite_js_mir::{Assembled, Assembler, CodeId, CodeTable, Declined, Emitter, Function, Runner, Tier};

use crate::assemble::{Assembly, assemble};
use crate::machine;

struct Code {
    /// Running frames point into this, so it never grows, and changes only through its cells.
    words: Vec<Cell<u32>>,
    patches: Vec<(u32, u32)>,
    #[cfg(feature = "disassemble")]
    operations: Vec<(usize, crate::opcodes::Opcode)>,
}

impl Code {
    fn size(&self) -> usize {
        size_of_val(&self.words[..]) + size_of_val(&self.patches[..])
    }
}

/// An emitter for any processor, and for systems that forbid executable memory.
///
/// It serves the optimising tier only: without that tier's work, threaded code is no faster than the
/// interpreter. Its code lies in memory from the global allocator.
pub struct ThreadedEmitter {
    codes: CodeTable<Code>,
    /// By `CodeId`. Running code has its address, so it is in a vector of one, which never moves it.
    entries: Vec<machine::Entries>,
    code_bytes: usize,
    capacity: usize,
}

impl ThreadedEmitter {
    /// An emitter that declines functions once its code takes `capacity` bytes.
    pub fn new(capacity: usize) -> Self {
        Self { codes: CodeTable::default(), entries: alloc::vec![Vec::new()], code_bytes: 0, capacity }
    }
}

fn assemble_checked(function: &Function) -> Result<Assembly, Declined> {
    function.debug_verify();
    assemble(function)
}

ferrite_js_mir::helper! {
    fn enter(context, frame, heap, entry, entries) {
        let (heap, entries) =
            (ptr::with_exposed_provenance_mut(heap as usize), ptr::with_exposed_provenance(entries as usize));
        // SAFETY: only `Runner::run` calls this, with what `runner` gave it.
        unsafe { machine::run(entry, frame, heap, context, entries) }
    }
}

// SAFETY: the operations do what the IR says, and a code's words stay in place until it is released.
unsafe impl Emitter for ThreadedEmitter {
    fn serves(&self, tier: Tier) -> bool {
        tier == Tier::Optimizing
    }

    fn emit(&mut self, function: &Function, follows: Option<(CodeId, u32)>) -> Result<CodeId, Declined> {
        if !self.serves(function.tier()) || follows.is_some() {
            return Err(Declined::Unsupported);
        }
        self.install(Box::new(assemble_checked(function)?))
    }

    fn assembler(&mut self) -> Option<Assembler> {
        Some(Box::new(|function| Ok(Box::new(assemble_checked(function)?))))
    }

    fn install(&mut self, assembled: Assembled) -> Result<CodeId, Declined> {
        let assembly: Assembly = *assembled.downcast().map_err(|_| Declined::Unsupported)?;
        let mut words = Vec::new();
        words.try_reserve_exact(assembly.words.len()).map_err(|_| Declined::CodeSpaceFull)?;
        words.extend(assembly.words.into_iter().map(Cell::new));
        let code = Code {
            words,
            patches: assembly.patches,
            #[cfg(feature = "disassemble")]
            operations: assembly.operations,
        };
        if code.size() > self.capacity - self.code_bytes {
            return Err(Declined::CodeSpaceFull);
        }
        self.entries[0].try_reserve(1).map_err(|_| Declined::CodeSpaceFull)?;
        self.code_bytes += code.size();
        let (address, id) = (code.words.as_ptr().expose_provenance(), self.codes.insert(code));
        let entries = &mut self.entries[0];
        entries.resize(entries.len().max(id.0 as usize + 1), None);
        entries[id.0 as usize] = NonZeroUsize::new(address);
        Ok(id)
    }

    fn entry(&self, code: CodeId) -> u64 {
        u64::from(code.0) + 1
    }

    fn runner(&self, code: CodeId) -> Runner {
        let addresses =
            [self.codes[code].words.as_ptr().expose_provenance(), self.entries.as_ptr().expose_provenance()];
        Runner::new(enter, addresses.map(|address| address as u64))
    }

    fn link(&mut self, _code: CodeId, _token: u32, _target: CodeId) {
        panic!("only the lazy tier's code can be linked");
    }

    fn invalidate(&mut self, code: CodeId) {
        let Code { words, patches, .. } = &self.codes[code];
        patches.iter().for_each(|&(word, bits)| words[word as usize].set(bits));
    }

    fn release(&mut self, code: CodeId) {
        self.entries[0][code.0 as usize] = None;
        self.code_bytes -= self.codes.remove(code).size();
    }

    /// Running code only reads its words and the entries.
    fn for_sharing(&mut self) -> Option<Box<dyn Emitter>> {
        Some(Box::new(Self::new(self.capacity)))
    }

    fn code_bytes(&self) -> usize {
        self.code_bytes
    }

    #[cfg(not(feature = "disassemble"))]
    fn disassemble(&self, code: CodeId, out: &mut dyn fmt::Write) -> fmt::Result {
        writeln!(out, "{} bytes of threaded code", self.codes[code].size())
    }

    #[cfg(feature = "disassemble")]
    fn disassemble(&self, code: CodeId, out: &mut dyn fmt::Write) -> fmt::Result {
        let Code { words, operations, .. } = &self.codes[code];
        let ends = operations.iter().skip(1).map(|&(start, _)| start).chain([words.len()]);
        for (&(start, opcode), end) in operations.iter().zip(ends) {
            write!(out, "{:6}  ", 4 * start)?;
            for path in (opcode.name)().split_inclusive(['<', ' ']) {
                out.write_str(path.rsplit("::").next().unwrap_or(path))?;
            }
            for word in &words[start + machine::POINTER_WORDS..end] {
                write!(out, " {}", word.get() as i32)?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
