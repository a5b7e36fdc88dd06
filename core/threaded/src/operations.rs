//! Whole operations. Each lists the words that it reads, with its parts' words in place of their names.

use core::marker::PhantomData;

use ferrite_js_mir::{EXIT_FRAME_OFFSET, EXIT_TOKEN_OFFSET, EXITED};

use crate::arithmetic::CheckedFunction;
use crate::machine::{Flow, Machine, Operation, POINTER_WORDS};
use crate::operands::{Format, FrameOffset, Imm, InContext, InFrame, Input, Place, Whole, Word};

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident$(<$($part:ident: $bound:ident),*>)?($machine:ident) $body:block)*) => {$(
        $(#[$doc])*
        pub struct $name$(<$($part),*>(PhantomData<($($part,)*)>))?;

        impl$(<$($part: $bound),*>)? Operation for $name$(<$($part),*>)? {
            #[inline(always)]
            fn run($machine: &mut Machine) -> Flow $body
        }
    )*};
}

#[inline(always)]
fn assign(machine: &mut Machine, bits: u64) -> Flow {
    machine.write_slot(bits);
    Flow::Next
}

operations! {
    /// `[V, result]`.
    Assign<V: Input>(machine) {
        let bits = V::get(machine);
        assign(machine, bits)
    }

    /// `[P, V]`.
    Store<F: Format, P: Place, V: Input>(machine) {
        let (address, bits) = (P::address(machine), V::get(machine));
        F::store(machine, address, bits);
        Flow::Next
    }

    /// `[C, if true, if false, result]`.
    Select<C: Input>(machine) {
        let (holds, if_true, if_false) = (C::get(machine), Whole::get(machine), Whole::get(machine));
        assign(machine, if holds != 0 { if_true } else { if_false })
    }

    /// `[lhs, R, target on overflow, result]`.
    Checked<F: CheckedFunction, R: Input>(machine) {
        let (lhs, rhs, overflow) = (Word::get(machine), R::get(machine), machine.target());
        match F::apply(lhs as i32, rhs as i32) {
            Some(result) => assign(machine, u64::from(result as u32)),
            None => Flow::Jump(overflow.position()),
        }
    }

    /// `[target]`.
    Jump(machine) { Flow::Jump(machine.target().position()) }

    /// `[C, target]`.
    JumpIf<C: Input>(machine) {
        let (holds, target) = (C::get(machine), machine.target());
        if holds != 0 { Flow::Jump(target.position()) } else { Flow::Next }
    }

    /// `[index, count, a target for each case, the default target]`.
    Switch(machine) {
        let case = Word::get(machine).min(Imm::get(machine));
        machine.skip_words(case as usize);
        Jump::run(machine)
    }

    /// `[offset, amount, target]`.
    CountDown(machine) {
        let (counter, amount, target) = (InContext::address(machine), machine.operand(), machine.target());
        let left = machine.load::<i32>(counter).wrapping_sub(amount);
        machine.store(counter, left);
        if left < 0 { Flow::Unwind(target.position()) } else { Flow::Next }
    }

    /// `[target]`, which is unset until the code is invalidated.
    InvalidationPoint(machine) {
        let target = machine.target();
        if target.is_set() { Flow::Jump(target.position()) } else { Flow::Next }
    }

    /// `[bytes]`.
    MoveFrame(machine) {
        let frame = machine.frame().wrapping_offset(Word::get(machine) as i32 as isize);
        machine.set_frame(frame);
        Flow::Next
    }

    /// `[helper, four arguments, result]`. Each argument is an [`Argument`].
    CallHelper(machine) {
        let helper = machine.operand();
        let arguments = [argument(machine), argument(machine), argument(machine), argument(machine)];
        let result = machine.call_helper(helper, arguments);
        assign(machine, result)
    }

    /// `[entry, frame delta, result]`.
    CallCode(machine) {
        let (entry, frame) = (Whole::get(machine), InFrame::address(machine));
        let result = machine.call_code(entry, frame);
        assign(machine, result)
    }

    /// `[V]`.
    Return<V: Input>(machine) {
        let result = V::get(machine);
        machine.finish(result)
    }

    /// `[token]`.
    Exit(machine) {
        let (token, frame) = (machine.operand::<u32>(), FrameOffset::get(machine) as u32);
        machine.store(machine.context.wrapping_offset(EXIT_TOKEN_OFFSET as isize), token);
        machine.store(machine.context.wrapping_offset(EXIT_FRAME_OFFSET as isize), frame);
        machine.finish(EXITED)
    }

    /// `[A, B's handler, B]`: two operations for one dispatch. The second keeps its own handler, so
    /// it can still be jumped to.
    Then<A: Operation, B: Operation>(machine) {
        match A::run(machine) {
            Flow::Next => {
                machine.skip_words(POINTER_WORDS);
                B::run(machine)
            }
            leave => leave,
        }
    }
}

/// How a helper's argument is given: a word that is one of these, and then the input's one word.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Argument {
    Imm,
    Word,
    Whole,
}

#[inline(always)]
fn argument(machine: &mut Machine) -> u64 {
    match machine.operand() {
        Argument::Imm => Imm::get(machine),
        Argument::Word => Word::get(machine),
        Argument::Whole => Whole::get(machine),
    }
}
