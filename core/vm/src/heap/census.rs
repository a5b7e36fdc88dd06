//! What the live cells are, by size.

use core::fmt;

use super::{Handle, Kind};
use crate::{Bytes, Code, Script, Vm};

/// What holds an engine's memory, in bytes. It displays as a list of the parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUse {
    /// Objects of every kind, closures included, without what the other parts count.
    pub objects: u32,
    /// The elements of arrays, the entries of collections, captured variables, and the properties that do not fit
    /// inside their objects.
    pub lists: u32,
    /// Strings, symbols and BigInts.
    pub strings: u32,
    /// The contents of buffers and typed arrays.
    pub buffers: u32,
    /// Source text, bytecode and inline caches.
    pub code: u32,
    /// Shapes, and the engine's tables of names and of built-ins.
    pub shapes: u32,
    /// The size of the cell that there was no room for, if that is why the memory ran out.
    pub refused: u32,
}

impl fmt::Display for MemoryUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { objects, lists, strings, buffers, code, shapes, refused } = self;
        write!(f, "bytes in objects {objects}, lists {lists}, strings {strings}, buffers {buffers}, ")?;
        write!(f, "code {code}, shapes {shapes}")?;
        if *refused == 0 { Ok(()) } else { write!(f, "; no room for {refused} more") }
    }
}

impl Vm {
    /// The cells that the latest collection found alive.
    pub fn memory_use(&self) -> MemoryUse {
        let mut used = MemoryUse { refused: self.collector.refused_size.take(), ..MemoryUse::default() };
        let mut in_bytes_of_code = 0;
        let size_of = |bytes: Bytes<'_>| self.cells.size_of(bytes.offset());
        for cell in self.live_cells() {
            if let Some(code) = cell.downcast::<Code>(self) {
                // An inner function's unit may be part of the one around it.
                let is_whole = |owner: &Bytes<'_>| owner.len(self) as usize == code.unit(self).bytes().len();
                in_bytes_of_code += code.unit_owner(self).filter(is_whole).map_or(0, size_of);
            } else if let Some(script) = cell.downcast::<Script>(self) {
                in_bytes_of_code += size_of(script.source(self));
            }
            *match cell.kind(self) {
                None => &mut used.objects,
                Some(Kind::String | Kind::Symbol | Kind::BigInt) => &mut used.strings,
                Some(Kind::Bytes) => &mut used.buffers,
                Some(Kind::Script | Kind::FunctionInfo | Kind::Code) => &mut used.code,
                Some(Kind::Shape | Kind::PropertyTable | Kind::WeakList | Kind::Watchpoint | Kind::Realm) => {
                    &mut used.shapes
                }
                Some(_) => &mut used.lists,
            } += self.cells.size_of(cell.offset());
        }
        used.buffers = used.buffers.saturating_sub(in_bytes_of_code);
        used.code += in_bytes_of_code;
        used
    }
}
