//! The global allocator, for whatever a script can cause. Each request here can be refused, where those of
//! `Box::new`, `format!` and `Vec::push` would abort the host.

use alloc::boxed::Box;
use alloc::collections::TryReserveError;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

pub use super::counted::Counted;
use crate::{Termination, Throw, Vm};

/// The global allocator has refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exhausted;

pub type Reserved<T> = Result<T, Exhausted>;

impl From<TryReserveError> for Exhausted {
    fn from(_: TryReserveError) -> Self {
        Self
    }
}

impl Vm {
    /// Ends the run for lack of memory, if the global allocator refused.
    #[inline]
    pub fn or_out_of_memory<T>(&self, reserved: Reserved<T>) -> Result<T, Throw> {
        reserved.map_err(|Exhausted| self.terminate(Termination::OutOfMemory))
    }
}

pub fn boxed<T>(value: T) -> Reserved<Box<T>> {
    trybox::or_drop(value).map_err(|_| Exhausted)
}

pub fn push<T>(items: &mut Vec<T>, item: T) -> Reserved<()> {
    items.try_reserve(1)?;
    items.push(item);
    Ok(())
}

/// Collects `items`, up to the first error.
pub fn collect<T, E: From<Exhausted>>(
    items: impl ExactSizeIterator<Item = Result<T, E>>,
) -> Result<Vec<T>, E> {
    let mut collected = Vec::new();
    collected.try_reserve_exact(items.len()).map_err(Exhausted::from)?;
    for item in items {
        collected.push(item?);
    }
    Ok(collected)
}

pub fn concat(pieces: &[&str]) -> Reserved<String> {
    let mut text = String::new();
    text.try_reserve_exact(pieces.iter().map(|piece| piece.len()).sum())?;
    pieces.iter().for_each(|piece| text.push_str(piece));
    Ok(text)
}

/// Formats, and keeps at most `max_len` bytes of the result.
pub fn format(arguments: fmt::Arguments<'_>, max_len: usize) -> Reserved<String> {
    struct Writer {
        text: Reserved<String>,
        room: usize,
    }

    impl fmt::Write for Writer {
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            let kept = &piece[..piece.floor_char_boundary(self.room)];
            let text = self.text.as_mut().map_err(|_| fmt::Error)?;
            if text.try_reserve(kept.len()).is_err() {
                self.text = Err(Exhausted);
                return Err(fmt::Error);
            }
            text.push_str(kept);
            self.room -= kept.len();
            if kept.len() == piece.len() { Ok(()) } else { Err(fmt::Error) }
        }
    }

    let mut writer = Writer { text: Ok(String::new()), room: max_len };
    // An error only says that the text is cut short, or that `text` holds the reason.
    let _ = fmt::write(&mut writer, arguments);
    writer.text
}

/// Finds out whether `bytes` can be had just now. It comes before work that cannot be refused memory
/// once it has started.
pub fn probe(bytes: usize) -> Reserved<()> {
    let mut room = Vec::<u8>::new();
    room.try_reserve_exact(bytes)?;
    // The compiler may otherwise drop the request, and assume that it succeeds.
    core::hint::black_box(room.as_ptr());
    Ok(())
}
