//! What a processor has to supply.

use core::fmt;
use core::ops::{DerefMut, Not};

use ferrite_js_mir::regalloc::{Allocator, Move};
use ferrite_js_mir::{Declined, Function, Schedule};

use crate::{Blinder, Label, Layout, Runtime, Section, Sections};

/// A family of processors. A value of it says which optional instructions may be used.
///
/// # Safety
/// The code that it and its assembler write must do what the machine IR and their documentation say, on a
/// processor that has the instructions that the value names.
pub unsafe trait Architecture: Copy + Send + 'static {
    /// What encodes its instructions.
    type Assembler: Assembler;
    /// Buffers that serve for one function after another.
    type Workspace: Default + Send;

    /// Whether this program runs on such a processor.
    const IS_HOST: bool;

    /// What can be found out about this processor. It is asked when there is first something to compile.
    fn detect() -> Self;

    /// Selects instructions, runs the allocator and lowers the result.
    fn assemble(self, workspace: &mut Self::Workspace, job: Job<'_, Self::Assembler>)
    -> Result<(), Declined>;

    /// Writes a line for each instruction in `bytes`, which start at `offset` in the code space.
    fn disassemble(bytes: &[u8], offset: u32, out: &mut dyn fmt::Write) -> fmt::Result;
}

/// One function to assemble.
pub struct Job<'a, A: Assembler> {
    /// It has been verified.
    pub function: &'a Function,
    /// Already computed for it.
    pub schedule: &'a Schedule,
    /// Its program is still to be filled.
    pub allocator: &'a mut Allocator,
    /// The routines that the code may call.
    pub runtime: &'a Runtime,
    /// Where the code goes.
    pub asm: &'a mut A,
    /// For the constants that need blinding.
    pub blinder: &'a mut Blinder,
    /// For [`Control`](crate::Control) to fill.
    pub layout: &'a mut Layout<A>,
}

/// What it takes to make one of the allocator's moves.
pub struct MoveContext<'a> {
    /// It has the constants.
    pub function: &'a Function,
    /// For the constants that need blinding.
    pub blinder: &'a mut Blinder,
    /// How far a call has moved the stack pointer below the slots.
    pub pushed_bytes: u32,
}

/// The instructions that the shared code writes by itself: jumps, frames, moves and the [`Runtime`].
pub trait Assembler: Default + Send + DerefMut<Target = Sections> + 'static {
    /// What a conditional jump tests.
    type Flag: Copy + Send + Not<Output = Self::Flag>;
    /// How to restore the operand that a checked operation overwrote.
    type Undo: Copy + Send;

    /// Every instruction starts on a multiple of this.
    const INSTRUCTION_ALIGNMENT: u32;
    /// A short loop starts on a multiple of this.
    const LOOP_ALIGNMENT: u32;
    /// The length of a [`long_jump`](Self::long_jump) with no flag.
    const JUMP_BYTES: u32;
    /// The length of one with a flag.
    const CONDITIONAL_JUMP_BYTES: u32;
    /// The length of a [`table_entry`](Self::table_entry).
    const TABLE_ENTRY_BYTES: u32;
    /// A jump with no flag reaches any smaller distance. No more of a code space is used.
    const JUMP_REACH: u32;
    /// A jump with a flag reaches any smaller distance. All of one function lies within it.
    const CONDITIONAL_REACH: u32;

    /// Jumps if `flag` holds, or always, in a form that can be patched to go anywhere within its reach.
    fn long_jump(&mut self, flag: Option<Self::Flag>, label: Label);

    /// The same in any form.
    fn jump(&mut self, flag: Option<Self::Flag>, label: Label) {
        self.long_jump(flag, label);
    }

    /// A jump over the next few instructions.
    fn short_jump(&mut self, flag: Self::Flag, label: Label) {
        self.long_jump(Some(flag), label);
    }

    /// Does nothing, in the space of a long jump.
    fn jump_sized_nop(&mut self);

    /// Does nothing until the section's length is a multiple of `alignment`.
    fn align(&mut self, alignment: u32);

    /// What leads to `label` from a switch's table, or from the table of gates.
    fn table_entry(&mut self, label: Label);

    /// Saves the return address and the caller's Frame, and takes the callee's from the first argument.
    fn push_header(&mut self);

    /// Restores the caller's Frame, and returns.
    fn pop_header_and_return(&mut self);

    /// Adds to the stack pointer, unless `bytes` is zero.
    fn adjust_stack(&mut self, bytes: i32);

    /// Copies a value, or makes a constant.
    fn make_move(&mut self, step: Move, context: &mut MoveContext<'_>);

    /// Restores an operand.
    fn undo(&mut self, undo: Self::Undo);

    /// Puts an exit's token where [`record_exit`](Self::record_exit) finds it. It is no shorter than a long jump.
    fn set_token(&mut self, token: u32);

    /// Stores the token and Frame's offset in the context, and makes `EXITED` the result.
    fn record_exit(&mut self);

    /// Writes a [`Helper`](ferrite_js_mir::Helper) of context, frame, heap, the code to call, and a body's address.
    /// `gates` is the address of the table of gates.
    fn write_enter(&mut self, gates: u64);

    /// Jumps to the body whose address was given to the routine of [`write_enter`](Self::write_enter).
    fn jump_to_body(&mut self);

    /// Writes [`Runtime::wrap_large`].
    fn write_wrap_large(&mut self);

    /// Runs what `write` writes if `flag` holds, and keeps it out of the hot section.
    fn rarely(&mut self, flag: Self::Flag, write: impl FnOnce(&mut Self)) {
        let back = self.label();
        if self.here().section == Section::Hot {
            let detour = self.label();
            self.jump(Some(flag), detour);
            self.switch_to(Section::Cold);
            self.bind(detour);
            write(self);
            self.jump(None, back);
            self.switch_to(Section::Hot);
        } else {
            self.jump(Some(!flag), back);
            write(self);
        }
        self.bind(back);
    }
}
