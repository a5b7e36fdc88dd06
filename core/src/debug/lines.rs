//! Converts between offsets in a script and its lines and columns, for those who need many.

use alloc::vec::Vec;
use core::ops::Range;

use ferrite_js_vm::global_heap::{self, Reserved};
use ferrite_js_vm::{Script, utf16_len};

pub(super) struct Lines {
    starts: Vec<u32>,
    /// The text, without what the host wrapped it in.
    pub body: Range<usize>,
}

impl Lines {
    pub fn of(text: &[u8]) -> Reserved<Self> {
        let mut body = 0..text.len();
        if text.starts_with(Script::WRAPPER_MARK.as_bytes()) {
            let is_break = |&byte: &u8| byte == b'\n';
            body.start = text.iter().position(is_break).map_or(0, |at| at + 1);
            body.end = text.iter().rposition(is_break).unwrap_or(0).max(body.start);
        }
        let ends_line = |&at: &usize| match text[at] {
            b'\n' => true,
            b'\r' => text.get(at + 1) != Some(&b'\n'),
            0xA8 | 0xA9 => text[..at].ends_with(&[0xE2, 0x80]),
            _ => false,
        };
        let mut starts = Vec::new();
        for start in [body.start].into_iter().chain(body.clone().filter(ends_line).map(|at| at + 1)) {
            global_heap::push(&mut starts, start as u32)?;
        }
        Ok(Self { starts, body })
    }

    /// The line and the column, from one.
    pub fn place_of(&self, text: &[u8], offset: u32) -> (u32, u32) {
        let offset = (offset as usize).clamp(self.body.start, self.body.end);
        let line = self.starts.partition_point(|&start| start as usize <= offset);
        (line as u32, utf16_len(&text[self.starts[line - 1] as usize..offset]) + 1)
    }

    /// A column past the end of its line stands for the start of the next.
    pub fn offset_of(&self, text: &[u8], line: u32, column: u32) -> u32 {
        let start_of =
            |index: u32| self.starts.get(index as usize).map_or(self.body.end, |&start| start as usize);
        let (start, end, mut units) = (start_of(line.saturating_sub(1)), start_of(line.max(1)), 0);
        let is_before = |&&byte: &&u8| {
            units += utf16_len(&[byte]);
            units < column
        };
        (start + text[start..end].iter().take_while(is_before).count()) as u32
    }
}
