//! The jumps that are patched after code is in place.
//!
//! A jump to the very next instruction is written as a no-op of the same length. The fragment that
//! follows does not take over those bytes, so the exit can be linked again, and either fragment can
//! be released without the other.

use alloc::boxed::Box;

use crate::assembler::{Assembler, CONDITIONAL_JUMP_BYTES, Flag, JUMP_BYTES, Placement, Section};
use crate::code_space::CodeSpace;
use crate::lower::{ExitJump, Lowered};

/// A long jump, by offsets in the code space.
#[derive(Clone, Copy)]
pub struct Jump {
    pub at: u32,
    pub flag: Option<Flag>,
    pub to: u32,
}

impl Jump {
    pub fn write(self, asm: &mut Assembler, space: &mut CodeSpace) {
        asm.clear();
        if self.flag.is_none() && self.to == self.at + JUMP_BYTES {
            asm.jump_sized_nop();
        } else {
            let target = asm.placed_label(self.to);
            asm.long_jump(self.flag, target);
        }
        space.write(asm, Placement { hot: self.at, cold: 0 });
    }
}

#[derive(Clone, Copy)]
struct Exit {
    token: u32,
    jump: Jump,
}

/// The exits of one fragment.
pub struct Exits {
    /// In order of token, since a switch has thousands.
    exits: Box<[Exit]>,
    /// If the hot code ends in a choice of two exits, the indexes of the conditional one and of the last.
    final_choice: Option<[usize; 2]>,
}

impl Exits {
    pub fn new(lowered: &Lowered, asm: &Assembler, placement: Placement) -> Self {
        let place = |&ExitJump { token, at, flag, stub }: &ExitJump| Exit {
            token,
            jump: Jump { at: placement.offset_of(at), flag, to: placement.offset_of(asm.position_of(stub)) },
        };
        let is_final_choice = |[first, second]: &[ExitJump; 2]| {
            (first.at.section, second.at.section) == (Section::Hot, Section::Hot)
                && (first.flag.is_some() && second.flag.is_none())
                && first.at.offset + CONDITIONAL_JUMP_BYTES == second.at.offset
                && second.at.offset + JUMP_BYTES == asm.length(Section::Hot)
                && !asm.has_hot_label_from(second.at.offset)
        };
        let mut exits: Box<[Exit]> = lowered.exit_jumps.iter().map(place).collect();
        exits.sort_unstable_by_key(|exit| exit.token);
        let index_of = |jump| exits.iter().position(|exit| exit.jump.at == place(jump).jump.at);
        let final_choice = lowered.exit_jumps.array_windows().find(|pair| is_final_choice(pair));
        let final_choice =
            final_choice.and_then(|[first, second]| Some([index_of(first)?, index_of(second)?]));
        Self { exits, final_choice }
    }

    pub fn link(&mut self, token: u32, target: u32, asm: &mut Assembler, space: &mut CodeSpace) {
        if let Some(choice) = &mut self.final_choice
            && let Ok([conditional, last]) = self.exits.get_disjoint_mut(*choice)
            && conditional.token == token
            && target == last.jump.at + JUMP_BYTES
        {
            // Turn the choice round, so that the way to the next fragment is the one that falls through.
            conditional.jump.flag = conditional.jump.flag.map(Flag::negated);
            conditional.jump.to = last.jump.to;
            conditional.jump.write(asm, space);
            core::mem::swap(&mut conditional.jump, &mut last.jump);
            choice.reverse();
        }
        let first = self.exits.partition_point(|exit| exit.token < token);
        for exit in self.exits[first..].iter_mut().take_while(|exit| exit.token == token) {
            exit.jump.to = target;
            exit.jump.write(asm, space);
        }
    }
}
