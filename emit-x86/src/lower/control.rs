//! Edges, terminators and exits.
//!
//! A block that only exits, or only jumps without moves, has no code: jumps go straight to where it
//! leads. An edge with moves that cannot be made in line takes a detour through the cold section.

use ferrite_js_mir::regalloc::{Move, Register, Step};
use ferrite_js_mir::{Block, Declined, Terminator, Tier, Value};

use super::conditions::Test;
use super::{ExitJump, Lowering};
use crate::assembler::{Alu, Flag, Label, Memory, Operand, Section, Width};
use crate::convention::{RAX, SCRATCH};
use crate::runtime;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Destination {
    Block(Block),
    /// The exit that is all of this block.
    Exit(Block, u32),
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub step: Step,
    pub nth: usize,
}

/// Restores the operand that a checked operation overwrote.
#[derive(Clone, Copy)]
pub(super) struct Undo {
    pub op: Alu,
    pub destination: Register,
    pub source: Operand,
}

#[derive(Clone, Copy)]
pub(super) struct Detour {
    label: Label,
    edge: Edge,
    undo: Option<Undo>,
}

impl<'a> Lowering<'a> {
    pub(super) fn find_destinations(&mut self) {
        let out = &mut *self.out;
        out.exit_jumps.clear();
        out.invalidation_points.clear();
        out.detours.clear();
        out.stubs.clear();
        out.tables.clear();
        out.table_entries.clear();
        out.labels.clear();
        out.labels.resize(self.function.block_count(), None);
        out.destinations.clear();
        out.destinations.extend(self.function.blocks().map(Destination::Block));
        for block in self.selection.blocks[1..].iter().rev().filter(|block| block.instructions.is_empty()) {
            self.out.destinations[block.block.index()] = match block.terminator {
                Terminator::Exit(token) => Destination::Exit(block.block, token),
                Terminator::Jump { .. } => match self.follow(Edge { step: block.terminator_step, nth: 0 }) {
                    (destination, []) => destination,
                    _ => continue,
                },
                _ => continue,
            };
        }
    }

    pub(super) fn has_code(&self, block: Block) -> bool {
        self.out.destinations[block.index()] == Destination::Block(block)
    }

    pub(super) fn label_of(&mut self, block: Block) -> Label {
        *self.out.labels[block.index()].get_or_insert_with(|| self.asm.label())
    }

    /// `next` is the block whose code comes straight after.
    pub(super) fn lower_terminator(
        &mut self,
        terminator: &Terminator,
        next: Option<Block>,
    ) -> Result<(), Declined> {
        match *terminator {
            Terminator::Jump { .. } => self.take(Edge { step: self.step, nth: 0 }, next),
            Terminator::Branch { condition, .. } => {
                let test = self.compare(condition)?;
                self.branch(test, next);
            }
            Terminator::Switch { index, table, .. } => self.switch(index, self.function.table(table).len()),
            Terminator::Return(value) => {
                self.fetch(RAX, value);
                runtime::epilogue(self.asm, self.spill_bytes);
            }
            Terminator::Exit(token) => self.exit(None, token, None),
            _ => return Err(Declined::Unsupported),
        }
        Ok(())
    }

    /// Takes an edge if the test passes, and otherwise goes on.
    pub(super) fn leave_if(&mut self, test: Test, edge: Edge, undo: Option<Undo>) {
        match (self.follow(edge), undo) {
            ((destination, []), None) => self.jump_if(test, |this, flag| this.go(Some(flag), destination)),
            _ => {
                let detour = self.detour(edge, undo);
                self.jump_if(test, |this, flag| this.asm.jump(Some(flag), detour));
            }
        }
    }

    /// A label that takes an edge, for a jump that linking will not patch.
    pub(super) fn unpatched_label(&mut self, edge: Edge) -> Label {
        match self.follow(edge) {
            (Destination::Block(block), []) => self.label_of(block),
            _ => self.detour(edge, None),
        }
    }

    pub(super) fn lower_out_of_line(&mut self) {
        self.asm.switch_to(Section::Cold);
        for position in 0..self.out.detours.len() {
            let Detour { label, edge, undo } = self.out.detours[position];
            self.asm.bind(label);
            if let Some(Undo { op, destination, source }) = undo {
                self.asm.alu(op, Width::Dword, destination, source);
            }
            self.take(edge, None);
        }
        for position in 0..self.out.stubs.len() {
            let (label, token) = self.out.stubs[position];
            self.stub(label, token);
        }
        self.out.cold_code_bytes = self.asm.length(Section::Cold);
        for (label, entries) in &self.out.tables {
            self.asm.bind(*label);
            self.out.table_entries[entries.clone()].iter().for_each(|&entry| self.asm.table_entry(entry));
        }
    }

    fn follow(&self, edge: Edge) -> (Destination, &'a [Move]) {
        let (block, moves) = self.allocator.edge(edge.step, edge.nth);
        (self.destination_of(block), moves)
    }

    fn destination_of(&self, mut block: Block) -> Destination {
        loop {
            match self.out.destinations[block.index()] {
                Destination::Block(onward) if onward != block => block = onward,
                destination => return destination,
            }
        }
    }

    fn take(&mut self, edge: Edge, next: Option<Block>) {
        let (destination, moves) = self.follow(edge);
        self.make_moves(moves);
        if Some(destination) != next.map(Destination::Block) {
            self.go(None, destination);
        }
    }

    fn branch(&mut self, test: Test, next: Option<Block>) {
        let [if_true, if_false] = [0, 1].map(|nth| Edge { step: self.step, nth });
        let traits = |edge| {
            let (destination, moves) = self.follow(edge);
            let is_hot = matches!(destination, Destination::Block(block) if !self.schedule.is_cold(block));
            (is_hot, !moves.is_empty(), Some(destination) == next.map(Destination::Block))
        };
        // The edge that does not jump should be the hot one, then one with moves, then the next.
        let is_plain_jump =
            |hot, cold| traits(hot) == (true, false, false) && !traits(cold).0 && !traits(cold).1;
        // But a hot edge that must jump anyway, as a loop's does, may as well do so first.
        let falls_if_true = !is_plain_jump(if_true, if_false)
            && (is_plain_jump(if_false, if_true) || traits(if_true) > traits(if_false));
        let (test, jumping, falling) =
            if falls_if_true { (test.negated(), if_false, if_true) } else { (test, if_true, if_false) };
        if let (true, true, _) = traits(jumping) {
            // Both are hot and have moves, so both sets go in line, with `falling` last.
            let label = self.asm.label();
            self.jump_if(test.negated(), |this, flag| this.asm.jump(Some(flag), label));
            self.take(jumping, None);
            self.asm.bind(label);
        } else {
            self.leave_if(test, jumping, None);
        }
        self.take(falling, next);
    }

    fn switch(&mut self, index: Value, cases: usize) {
        let (step, index) = (self.step, self.register(index));
        self.asm.alu(Alu::Compare, Width::Dword, index, cases as i32);
        self.leave_if(Test::Flag(Flag::AboveOrEqual), Edge { step, nth: cases }, None);
        let (table, start) = (self.asm.label(), self.out.table_entries.len());
        for nth in 0..cases {
            let entry = self.unpatched_label(Edge { step, nth });
            self.out.table_entries.push(entry);
        }
        self.out.tables.push((table, start..start + cases));
        self.asm.load_label_address(SCRATCH, table);
        self.asm.jump_indirect(Memory::at(SCRATCH, 0).indexed(index, 8));
    }

    /// Has `jump` write the one or two conditional jumps that are taken when the test passes.
    fn jump_if(&mut self, test: Test, jump: impl Fn(&mut Self, Flag)) {
        match test {
            Test::Flag(flag) => jump(self, flag),
            Test::NotEqualOrUnordered => {
                jump(self, Flag::Parity);
                jump(self, Flag::NotEqual);
            }
            Test::EqualAndOrdered => {
                let unordered = self.asm.skip_if(Flag::Parity);
                jump(self, Flag::Equal);
                self.asm.land(unordered);
            }
        }
    }

    fn go(&mut self, flag: Option<Flag>, destination: Destination) {
        match destination {
            Destination::Block(block) => {
                let label = self.label_of(block);
                self.asm.jump(flag, label);
            }
            Destination::Exit(block, token) => self.exit(flag, token, Some(block)),
        }
    }

    /// Jumps to the stub of an exit. All the jumps to a lone exit's `block` share one stub.
    fn exit(&mut self, flag: Option<Flag>, token: u32, block: Option<Block>) {
        let at = self.asm.here();
        let stub = if flag.is_none() && at.section == Section::Cold {
            // The stub can go right here, since its first instruction is as long as a jump.
            let stub = self.asm.label();
            self.stub(stub, token);
            stub
        } else {
            let stub = block.and_then(|block| self.out.labels[block.index()]).unwrap_or_else(|| {
                let stub = match block {
                    Some(block) => self.label_of(block),
                    None => self.asm.label(),
                };
                self.out.stubs.push((stub, token));
                stub
            });
            self.asm.long_jump(flag, stub);
            stub
        };
        if self.function.tier() == Tier::Lazy {
            self.out.exit_jumps.push(ExitJump { token, at, flag, stub });
        }
    }

    fn stub(&mut self, label: Label, token: u32) {
        self.asm.bind(label);
        self.asm.mov(Width::Dword, RAX, token as i32);
        self.asm.jump(None, self.exit);
    }

    fn detour(&mut self, edge: Edge, undo: Option<Undo>) -> Label {
        let label = self.asm.label();
        self.out.detours.push(Detour { label, edge, undo });
        label
    }
}
