//! The backtracking stack. Its top lies in a fixed buffer, so a short match allocates nothing and
//! the hot path never asks where an entry is. Older entries spill into the job's memory.

use ferrite_js_arena::{Job, JobVec, Stop};

const BUFFERED: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum Entry {
    /// The other way on from a choice.
    Resume { pc: u32, position: u32 },
    /// A register's earlier value.
    Restore { register: u32, value: u32 },
    /// The greedy repeat at `pc` went on from `position`, and can retreat as far as `floor`.
    GiveBack { pc: u32, position: u32, floor: u32 },
    /// The lazy repeat at `pc` went on from `position`, and can take `allowance` more characters.
    TakeMore { pc: u32, position: u32, allowance: u32 },
}

pub(super) struct Stack<'job> {
    top: [Entry; BUFFERED],
    top_len: usize,
    spilled: Option<JobVec<'job, Entry>>,
    spilled_len: usize,
    job: &'job dyn Job,
}

impl<'job> Stack<'job> {
    #[inline]
    pub fn new(job: &'job dyn Job) -> Self {
        let top = [Entry::Resume { pc: 0, position: 0 }; BUFFERED];
        Self { top, top_len: 0, spilled: None, spilled_len: 0, job }
    }

    /// Always fits a register.
    #[inline]
    pub fn depth(&self) -> usize {
        self.spilled_len + self.top_len
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Entry) -> Result<(), Stop> {
        if self.top_len >= BUFFERED {
            self.spill()?;
        }
        self.top[self.top_len % BUFFERED] = entry;
        self.top_len += 1;
        Ok(())
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Entry> {
        if self.top_len == 0 {
            if self.spilled_len == 0 {
                return None;
            }
            self.refill();
        }
        self.top_len -= 1;
        Some(self.top[self.top_len % BUFFERED])
    }

    pub fn truncate(&mut self, depth: usize) {
        self.spilled_len = self.spilled_len.min(depth);
        self.top_len = depth - self.spilled_len;
    }

    /// Moves only half, so that pushing and popping at the boundary do not copy each time.
    #[inline(never)]
    fn spill(&mut self) -> Result<(), Stop> {
        if self.spilled_len > u32::MAX as usize - 2 * BUFFERED {
            return Err(Stop::OutOfMemory);
        }
        let spilled = self.spilled.get_or_insert_with(|| JobVec::new(self.job.allocator()));
        spilled.truncate(self.spilled_len);
        spilled.extend_from_slice(&self.top[..BUFFERED / 2])?;
        self.spilled_len = spilled.len();
        self.top.copy_within(BUFFERED / 2.., 0);
        self.top_len = BUFFERED / 2;
        Ok(())
    }

    #[inline(never)]
    fn refill(&mut self) {
        let spilled = self.spilled.as_deref().unwrap_or_default();
        self.top_len = self.spilled_len.min(BUFFERED / 2);
        self.spilled_len -= self.top_len;
        self.top[..self.top_len].copy_from_slice(&spilled[self.spilled_len..][..self.top_len]);
    }
}
