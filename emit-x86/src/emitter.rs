//! The [`Emitter`] itself: it drives the stages and keeps track of placed code.

use alloc::boxed::Box;
use core::num::NonZeroU32;
use core::ops::Range;
use core::{fmt, mem, ptr};

use ferrite_js_mir::regalloc::Allocator;
use ferrite_js_mir::{
    Assembled, CodeId, CodeTable, Declined, Emitter, ExecutableMemory, Function, Helper, Kind, Runner,
    Schedule, Tier,
};

use crate::assembler::{Assembler, Placement, Section};
use crate::code_space::CodeSpace;
use crate::convention::ALLOCATABLE;
use crate::exits::{Exits, Jump};
use crate::gates::{self, Gates};
use crate::lower::{Blinder, Input, Lowered, lower};
use crate::runtime::Runtime;
use crate::select::Selection;

/// Code that is called starts on a multiple of this.
const ENTRY_ALIGNMENT: u32 = 16;

/// Placed code, by offsets in the code space.
struct Code {
    kind: Kind,
    tier: Tier,
    /// With any padding before `start`.
    hot: Range<u32>,
    cold: Range<u32>,
    start: u32,
    /// After the prologue; the same as `start` without one.
    body: u32,
    /// Where the cold code ends and its switch tables start.
    tables: u32,
    /// An entry's own.
    gate: Option<NonZeroU32>,
    exits: Exits,
    /// The jumps that invalidation has yet to write.
    invalidation: Box<[Jump]>,
}

/// The stages before encoding. Their memory serves for one function after another.
#[derive(Default)]
struct Stages {
    schedule: Schedule,
    selection: Selection,
    allocator: Allocator,
}

/// A function's machine code, before it has a place.
struct Unplaced {
    asm: Assembler,
    lowered: Lowered,
    kind: Kind,
    tier: Tier,
}

/// What is set up when there is first something to compile.
struct Started {
    latest: Unplaced,
    runtime: Runtime,
    gates: Gates,
}

impl Unplaced {
    fn new() -> Self {
        Self { asm: Assembler::default(), lowered: Lowered::default(), kind: Kind::Entry, tier: Tier::Lazy }
    }
}

impl Stages {
    fn assemble(
        &mut self,
        function: &Function,
        runtime: &Runtime,
        blinder: &mut Blinder,
        output: &mut Unplaced,
    ) -> Result<(), Declined> {
        let Self { schedule, selection, allocator } = self;
        function.debug_verify();
        schedule.compute(function);
        selection.compute(function, schedule, &mut allocator.program)?;
        allocator.run(function, ALLOCATABLE);
        (output.kind, output.tier) = (function.kind(), function.tier());
        lower(
            Input { function, schedule, selection, allocator, runtime },
            &mut output.asm,
            blinder,
            &mut output.lowered,
        )
    }
}

/// The x86-64 [`Emitter`]. It serves both tiers, and on any other processor neither.
///
/// Making one is free: it maps its memory on first use.
pub struct X86Emitter {
    space: CodeSpace,
    started: Option<Started>,
    codes: CodeTable<Code>,
    code_bytes: usize,
    blinder: Blinder,
    stages: Stages,
}

const HAS_STARTED: &str = "there is code only once the emitter has started";

impl X86Emitter {
    /// An emitter that keeps its code in the first 2 GiB of `memory`.
    ///
    /// The keys that hide scripts' constants come from `seed`, which scripts must not be able to guess.
    pub fn new(memory: impl ExecutableMemory + 'static, seed: u64) -> Self {
        Self::with(CodeSpace::new(Box::new(memory)), Blinder(seed))
    }

    fn with(space: CodeSpace, blinder: Blinder) -> Self {
        Self {
            space,
            started: None,
            codes: CodeTable::default(),
            code_bytes: 0,
            blinder,
            stages: Stages::default(),
        }
    }

    fn start(&mut self) -> Result<Runtime, Declined> {
        if let Some(started) = &self.started {
            return Ok(started.runtime);
        }
        self.space.map()?;
        let mut latest = Unplaced::new();
        let gates = Gates::new(&mut self.space).ok_or(Declined::CodeSpaceFull)?;
        let runtime = Runtime::install(&mut latest.asm, &mut self.space, gates.mask())?;
        Ok(self.started.insert(Started { latest, runtime, gates }).runtime)
    }

    /// Writes code to the code space, at `wanted` if that is free. With no `other`, it is the latest of our own.
    fn place(&mut self, other: Option<&mut Unplaced>, wanted: Option<u32>) -> Result<CodeId, Declined> {
        let code = self.write(other, wanted)?;
        if self.codes[code].kind == Kind::Entry {
            self.codes[code].gate = self.new_gate(code);
            if self.codes[code].gate.is_none() {
                self.release(code);
                return Err(Declined::CodeSpaceFull);
            }
        }
        Ok(code)
    }

    fn write(&mut self, other: Option<&mut Unplaced>, wanted: Option<u32>) -> Result<CodeId, Declined> {
        let &mut Unplaced { ref mut asm, ref lowered, kind, tier } =
            other.unwrap_or(&mut self.started.as_mut().expect(HAS_STARTED).latest);
        let hot_bytes = asm.length(Section::Hot);
        let alignment = match (tier, kind) {
            (Tier::Lazy, Kind::Entry) => ENTRY_ALIGNMENT,
            (Tier::Lazy, _) => 1,
            _ => crate::lower::LOOP_ALIGNMENT,
        };
        let hot = self.space.allocate_hot(hot_bytes, alignment, wanted).ok_or(Declined::CodeSpaceFull)?;
        let Some(cold) = self.space.allocate_cold(asm.length(Section::Cold)) else {
            self.space.free(hot);
            return Err(Declined::CodeSpaceFull);
        };
        let placement = Placement { hot: hot.end - hot_bytes, cold: cold.start };
        self.space.write(asm, placement);
        let invalidation = lowered.invalidation_points.iter().map(|&(at, target)| Jump {
            at: placement.offset_of(at),
            flag: None,
            to: placement.offset_of(asm.position_of(target)),
        });
        self.code_bytes += hot.len() + cold.len();
        Ok(self.codes.insert(Code {
            kind,
            tier,
            hot,
            cold,
            start: placement.hot,
            body: placement.hot + lowered.body_offset,
            tables: placement.cold + lowered.cold_code_bytes,
            gate: None,
            exits: Exits::new(lowered, asm, placement),
            invalidation: invalidation.collect(),
        }))
    }
}

// SAFETY: the code is tested against the evaluator, and the code space never moves.
unsafe impl Emitter for X86Emitter {
    fn serves(&self, tier: Tier) -> bool {
        cfg!(target_arch = "x86_64") && matches!(tier, Tier::Lazy | Tier::Optimizing)
    }

    fn emit(&mut self, function: &Function, follows: Option<(CodeId, u32)>) -> Result<CodeId, Declined> {
        if !self.serves(function.tier()) {
            return Err(Declined::Unsupported);
        }
        let runtime = self.start()?;
        let latest = &mut self.started.as_mut().expect(HAS_STARTED).latest;
        self.stages.assemble(function, &runtime, &mut self.blinder, latest)?;
        let code = self.place(None, follows.map(|(previous, _)| self.codes[previous].hot.end))?;
        if let Some((previous, token)) = follows {
            self.link(previous, token, code);
        }
        Ok(code)
    }

    fn assembler(&mut self) -> Option<ferrite_js_mir::Assembler> {
        let (runtime, mut blinder) = (self.start().ok()?, self.blinder.split());
        Some(Box::new(move |function| {
            let mut output = Box::new(Unplaced::new());
            Stages::default().assemble(function, &runtime, &mut blinder, &mut output)?;
            Ok(output)
        }))
    }

    fn install(&mut self, mut assembled: Assembled) -> Result<CodeId, Declined> {
        self.place(Some(assembled.downcast_mut().ok_or(Declined::Unsupported)?), None)
    }

    fn entry(&self, code: CodeId) -> u64 {
        self.codes[code].gate.expect("only an entry can be called").get().into()
    }

    fn new_gate(&mut self, code: CodeId) -> Option<NonZeroU32> {
        let gate = self.started.as_mut().expect(HAS_STARTED).gates.take()?;
        self.redirect_gate(gate, code);
        Some(gate)
    }

    fn redirect_gate(&mut self, gate: NonZeroU32, code: CodeId) {
        let Started { latest, gates, .. } = self.started.as_mut().expect(HAS_STARTED);
        assert!(
            self.codes[code].kind == Kind::Entry && gate.get() <= gates.mask(),
            "a gate leads to an entry"
        );
        gates::point(gate, self.codes[code].start, &mut latest.asm, &mut self.space);
    }

    fn release_gate(&mut self, gate: NonZeroU32) {
        self.started.as_mut().expect(HAS_STARTED).gates.give_back(gate);
    }

    fn runner(&self, code: CodeId) -> Runner {
        let (code, runtime) = (&self.codes[code], self.started.as_ref().expect(HAS_STARTED).runtime);
        let callee = if code.start == code.body { runtime.enter_body } else { code.start };
        let enter = ptr::with_exposed_provenance::<u8>(self.space.address(runtime.enter) as usize);
        // SAFETY: `Runtime::install` wrote a routine with a helper's signature there.
        let enter = unsafe { mem::transmute::<*const u8, Helper>(enter) };
        Runner::new(enter, [self.space.address(callee), self.space.address(code.body)])
    }

    fn link(&mut self, code: CodeId, token: u32, target: CodeId) {
        let are_fragments = self.codes[code].tier == Tier::Lazy && self.codes[target].tier == Tier::Lazy;
        assert!(are_fragments, "only the lazy tier's code can be linked");
        let (body, asm) =
            (self.codes[target].body, &mut self.started.as_mut().expect(HAS_STARTED).latest.asm);
        self.codes[code].exits.link(token, body, asm, &mut self.space);
    }

    fn invalidate(&mut self, code: CodeId) {
        for jump in mem::take(&mut self.codes[code].invalidation) {
            jump.write(&mut self.started.as_mut().expect(HAS_STARTED).latest.asm, &mut self.space);
        }
    }

    fn release(&mut self, code: CodeId) {
        let code = self.codes.remove(code);
        self.code_bytes -= code.hot.len() + code.cold.len();
        self.space.free(code.hot);
        self.space.free(code.cold);
        code.gate.into_iter().for_each(|gate| self.release_gate(gate));
    }

    fn for_sharing(&mut self) -> Option<Box<dyn Emitter>> {
        Some(Box::new(Self::with(self.space.another()?, self.blinder.split())))
    }

    fn trim(&mut self) {
        self.stages = Stages::default();
        self.started.iter_mut().for_each(|started| started.latest = Unplaced::new());
    }

    fn code_bytes(&self) -> usize {
        self.code_bytes
    }

    fn for_each_address_range(&self, code: CodeId, visit: &mut dyn FnMut(core::ops::Range<usize>)) {
        let code = &self.codes[code];
        for range in [code.start..code.hot.end, code.cold.start..code.tables]
            .into_iter()
            .filter(|range| !range.is_empty())
        {
            let bytes = self.space.read(range).as_ptr_range();
            visit(bytes.start.addr()..bytes.end.addr());
        }
    }

    /// Addresses are offsets in the code space. Without the `disassemble` feature, only the extent
    /// of each section is written.
    fn disassemble(&self, code: CodeId, out: &mut dyn fmt::Write) -> fmt::Result {
        let code = &self.codes[code];
        for (name, range) in [("hot", code.start..code.hot.end), ("cold", code.cold.start..code.tables)] {
            if !range.is_empty() {
                writeln!(out, "{name}: {} bytes at {:#x}", range.len(), range.start)?;
                #[cfg(feature = "disassemble")]
                crate::disassemble::write_instructions(self.space.read(range.clone()), range.start, out)?;
            }
        }
        Ok(())
    }
}
