//! The interface between the compilers and whatever runs their output.

use alloc::boxed::Box;
use core::any::Any;
use core::fmt;
use core::num::NonZeroU32;

use crate::{Function, Helper, Tier};

/// What a native frame returns when it ends in an [`Exit`](crate::Terminator::Exit).
pub const EXITED: u64 = 0xFFFF_FF85_0000_0000;

/// Where in the context an exit stores its token, a `u32`.
pub const EXIT_TOKEN_OFFSET: i32 = 0;

/// Where in the context an exit stores Frame minus Heap, a `u32`.
pub const EXIT_FRAME_OFFSET: i32 = 4;

/// Names emitted code until it is released. After that the emitter may use the number again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CodeId(pub u32);

/// Why an emitter made no code. It is left as it was, and can be used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Declined {
    /// It does not serve this tier or one of these operations.
    Unsupported,
    /// The code space has no room, or could not be mapped.
    CodeSpaceFull,
    /// The function needs too large a native frame.
    TooComplex,
}

impl fmt::Display for Declined {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Unsupported => "the emitter does not support this code",
            Self::CodeSpaceFull => "the code space is full",
            Self::TooComplex => "the function is too complex",
        })
    }
}

impl core::error::Error for Declined {}

/// Runs one piece of code without borrowing its emitter, which the code's helpers may then use.
#[derive(Clone, Copy, Debug)]
pub struct Runner {
    function: Helper,
    data: [u64; 2],
}

impl Runner {
    /// A runner that calls `function(context, frame, heap, data[0], data[1], 0)`.
    pub fn new(function: Helper, data: [u64; 2]) -> Self {
        Self { function, data }
    }

    /// Runs the code in a new native frame, and gives what it returns, or [`EXITED`].
    ///
    /// # Safety
    /// - The emitter, this code and all code that it reaches stay alive until the run is over.
    /// - Each function passes [`Function::verify`], and keeps its instructions' preconditions.
    /// - Every address that it uses, and the context's first eight bytes, are valid for that use.
    /// - Its helpers are safe to call as it calls them, and do not unwind.
    /// - The native stack has room, and no other thread is using the emitter or its code, unless that is
    ///   [for sharing](Emitter::for_sharing).
    #[inline]
    pub unsafe fn run(self, heap: *mut u8, frame: *mut u8, context: *mut u8) -> u64 {
        let heap = heap.expose_provenance() as u64;
        // SAFETY: the emitter vouches for the function and its data, and the caller for the code.
        unsafe { (self.function)(context, frame, heap, self.data[0], self.data[1], 0) }
    }
}

/// Code that is ready but for being put in its place, in a form that only its emitter knows.
pub type Assembled = Box<dyn Any + Send>;

/// Does, on any thread, all of [`Emitter::emit`] that comes before [`Emitter::install`].
pub type Assembler = Box<dyn FnOnce(&Function) -> Result<Assembled, Declined> + Send>;

/// Turns machine IR into something that runs.
///
/// Any method can be called from a helper, while code is running. A method may panic if it is given
/// a [`CodeId`] that is not live, or code of a kind that it does not take.
///
/// # Safety
/// The code that a [`Runner`] runs must do what the machine IR says, and nothing else. It must stay
/// valid until it is released or the emitter is dropped, even if the emitter moves.
pub unsafe trait Emitter: Send {
    /// Whether it takes functions from this tier.
    fn serves(&self, tier: Tier) -> bool;

    /// Compiles a function that passes [`Function::verify`].
    ///
    /// With `follows`, it also [links](Self::link) that code's exits with that token to the new
    /// code, and tries to place the new code so that they fall through into it.
    fn emit(&mut self, function: &Function, follows: Option<(CodeId, u32)>) -> Result<CodeId, Declined>;

    /// A way to assemble one function of the optimising tier elsewhere. With none, `emit` does it all.
    fn assembler(&mut self) -> Option<Assembler> {
        None
    }

    /// Finishes what one of this emitter's own [assemblers](Self::assembler) has made.
    fn install(&mut self, assembled: Assembled) -> Result<CodeId, Declined> {
        drop(assembled);
        Err(Declined::Unsupported)
    }

    /// The target that calls an [`Entry`](crate::Kind::Entry) in a
    /// [`CallCode`](crate::Instruction::CallCode). It is never zero.
    fn entry(&self, code: CodeId) -> u64;

    /// A *gate*: a target for a [`CallCode`](crate::Instruction::CallCode) that leads to an entry, and later to
    /// others. Callers can have it as a constant. With none, they look the current entry up at each call.
    fn new_gate(&mut self, code: CodeId) -> Option<NonZeroU32> {
        _ = code;
        None
    }

    /// Makes one of this emitter's [gates](Self::new_gate) lead to another entry.
    fn redirect_gate(&mut self, gate: NonZeroU32, code: CodeId) {
        _ = (gate, code);
    }

    /// Reclaims a gate that no code will call again.
    fn release_gate(&mut self, gate: NonZeroU32) {
        _ = gate;
    }

    /// A way to run code of either kind from Rust.
    fn runner(&self, code: CodeId) -> Runner;

    /// Makes each exit with `token` in `code` go to the start of `target`'s body, in the same native
    /// frame. It replaces any earlier link. Both must be of the lazy tier.
    fn link(&mut self, code: CodeId, token: u32, target: CodeId);

    /// Makes each [`InvalidationPoint`](crate::Instruction::InvalidationPoint) in `code` leave from
    /// now on, also in frames that are already running.
    fn invalidate(&mut self, code: CodeId);

    /// Reclaims code. No native frame may be in it, and no code that will run again may link to it.
    fn release(&mut self, code: CodeId);

    /// A new, empty emitter of the same kind, for the code of a snapshot. With none, a snapshot keeps only profiles.
    ///
    /// Once it has emitted that code, it is only kept and dropped. The code has to be safe to run on any number of
    /// threads at once.
    fn for_sharing(&mut self) -> Option<Box<dyn Emitter>> {
        None
    }

    /// Frees the buffers that it keeps from one function to the next.
    fn trim(&mut self) {}

    /// The memory that live code takes, in bytes.
    fn code_bytes(&self) -> usize;

    /// Visits each range of addresses that native code runs from, for profilers.
    fn for_each_address_range(&self, code: CodeId, visit: &mut dyn FnMut(core::ops::Range<usize>)) {
        _ = (code, visit);
    }

    /// Writes code as text, for people.
    fn disassemble(&self, code: CodeId, out: &mut dyn fmt::Write) -> fmt::Result;
}
