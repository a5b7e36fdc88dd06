//! The jumps that are patched after code is in place.
//!
//! A jump to the very next instruction is written as a no-op of the same length. The fragment that
//! follows does not take over those bytes, so the exit can be linked again, and either fragment can
//! be released without the other.

use alloc::boxed::Box;

use crate::code_space::CodeSpace;
use crate::control::ExitJump;
use crate::{Assembler, Layout, Placement, Section};

/// Writes a long jump, by offsets in the code space.
pub fn write_jump<A: Assembler>(asm: &mut A, space: &mut CodeSpace, at: u32, flag: Option<A::Flag>, to: u32) {
    asm.clear();
    if flag.is_none() && to == at + A::JUMP_BYTES {
        asm.jump_sized_nop();
    } else {
        let target = asm.placed_label(to);
        asm.long_jump(flag, target);
    }
    space.write(asm, Placement { hot: at, cold: 0 });
}

/// The jump of an exit, by offsets in the code space.
struct Exit<A: Assembler> {
    token: u32,
    at: u32,
    flag: Option<A::Flag>,
    /// Only jumps with this token lead there, and they all reach it.
    stub: u32,
    /// The stub, until it is linked.
    to: u32,
}

impl<A: Assembler> Exit<A> {
    /// A conditional jump that cannot reach goes by way of its stub, which becomes a jump that can.
    fn write(&self, asm: &mut A, space: &mut CodeSpace) {
        if self.flag.is_some() && self.at.abs_diff(self.to) >= A::CONDITIONAL_REACH {
            write_jump(asm, space, self.stub, None, self.to);
            write_jump(asm, space, self.at, self.flag, self.stub);
        } else {
            write_jump(asm, space, self.at, self.flag, self.to);
        }
    }
}

/// The exits of one fragment.
pub struct Exits<A: Assembler> {
    /// In order of token, since a switch has thousands.
    exits: Box<[Exit<A>]>,
    /// If the hot code ends in a choice of two exits, the indexes of the conditional one and of the last.
    final_choice: Option<[usize; 2]>,
}

impl<A: Assembler> Exits<A> {
    pub fn new(layout: &Layout<A>, asm: &A, placement: Placement) -> Self {
        let place = |&ExitJump { token, at, flag, stub }: &ExitJump<A::Flag>| {
            let stub = placement.offset_of(asm.position_of(stub));
            Exit { token, at: placement.offset_of(at), flag, stub, to: stub }
        };
        let is_final_choice = |[first, second]: &[ExitJump<A::Flag>; 2]| {
            (first.at.section, second.at.section) == (Section::Hot, Section::Hot)
                && (first.flag.is_some() && second.flag.is_none())
                && first.at.offset + A::CONDITIONAL_JUMP_BYTES == second.at.offset
                && second.at.offset + A::JUMP_BYTES == asm.length(Section::Hot)
                && !asm.has_label_from(second.at)
        };
        let mut exits: Box<[Exit<A>]> = layout.exit_jumps.iter().map(place).collect();
        exits.sort_unstable_by_key(|exit| exit.token);
        let index_of = |jump| exits.iter().position(|exit| exit.at == place(jump).at);
        let final_choice = layout.exit_jumps.array_windows().find(|pair| is_final_choice(pair));
        let final_choice =
            final_choice.and_then(|[first, second]| Some([index_of(first)?, index_of(second)?]));
        Self { exits, final_choice }
    }

    pub fn link(&mut self, token: u32, target: u32, asm: &mut A, space: &mut CodeSpace) {
        if let Some(choice) = &mut self.final_choice
            && let Ok([conditional, last]) = self.exits.get_disjoint_mut(*choice)
            && conditional.token == token
            && target == last.at + A::JUMP_BYTES
        {
            // Turn the choice round, so that the way to the next fragment is the one that falls through.
            core::mem::swap(&mut conditional.at, &mut last.at);
            last.flag = conditional.flag.take().map(|flag| !flag);
            last.write(asm, space);
            choice.reverse();
        }
        let first = self.exits.partition_point(|exit| exit.token < token);
        for exit in self.exits[first..].iter_mut().take_while(|exit| exit.token == token) {
            exit.to = target;
            exit.write(asm, space);
        }
    }
}
