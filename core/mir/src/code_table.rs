//! Handles for emitted code.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use crate::CodeId;

const NOT_LIVE: &str = "the code has been released";

/// An emitter's record of each piece of live code. Indexing panics for code that is not live.
#[derive(Debug)]
pub struct CodeTable<T> {
    records: Vec<Option<T>>,
    vacant: Vec<CodeId>,
}

impl<T> Default for CodeTable<T> {
    fn default() -> Self {
        Self { records: Vec::new(), vacant: Vec::new() }
    }
}

impl<T> CodeTable<T> {
    /// Adds a record, under a released number if there is one.
    pub fn insert(&mut self, record: T) -> CodeId {
        let code = self.vacant.pop().unwrap_or_else(|| {
            self.records.push(None);
            CodeId(self.records.len() as u32 - 1)
        });
        self.records[code.0 as usize] = Some(record);
        code
    }

    /// Takes a record out.
    ///
    /// # Panics
    /// If the code is not live.
    pub fn remove(&mut self, code: CodeId) -> T {
        let record = self.records[code.0 as usize].take().expect(NOT_LIVE);
        self.vacant.push(code);
        record
    }
}

impl<T> Index<CodeId> for CodeTable<T> {
    type Output = T;

    fn index(&self, code: CodeId) -> &T {
        self.records[code.0 as usize].as_ref().expect(NOT_LIVE)
    }
}

impl<T> IndexMut<CodeId> for CodeTable<T> {
    fn index_mut(&mut self, code: CodeId) -> &mut T {
        self.records[code.0 as usize].as_mut().expect(NOT_LIVE)
    }
}
