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

use crate::code_space::{CodeSpace, Request, Room};
use crate::exits::{Exits, write_jump};
use crate::gates::{self, Gates};
use crate::{Architecture, Assembler, Blinder, Job, Layout, Placement, Runtime, Section};

/// Code that is called starts on a multiple of this.
const ENTRY_ALIGNMENT: u32 = 16;

/// Placed code, by offsets in the code space.
struct Code<A: Architecture> {
    kind: Kind,
    tier: Tier,
    room: Room,
    start: u32,
    /// After the prologue; the same as `start` without one.
    body: u32,
    /// Where the cold code ends and its switch tables start.
    tables: u32,
    /// An entry's own.
    gate: Option<NonZeroU32>,
    exits: Exits<A::Assembler>,
    /// The jumps that invalidation has yet to write: where, and where to.
    invalidation: Box<[(u32, u32)]>,
}

impl<A: Architecture> Code<A> {
    /// The hot and the cold instructions, where there are any.
    fn sections(&self) -> impl Iterator<Item = (&'static str, Range<u32>)> {
        let sections = [("hot", self.start..self.room.hot.end), ("cold", self.room.cold.start..self.tables)];
        sections.into_iter().filter(|(_, range)| !range.is_empty())
    }
}

/// The memory of the stages, which serves for one function after another.
struct Stages<A: Architecture> {
    schedule: Schedule,
    workspace: A::Workspace,
    allocator: Allocator,
}

/// A function's machine code, before it has a place.
struct Unplaced<A: Architecture> {
    asm: A::Assembler,
    layout: Layout<A::Assembler>,
    kind: Kind,
    tier: Tier,
}

/// What is set up when there is first something to compile.
struct Started<A: Architecture> {
    latest: Unplaced<A>,
    runtime: Runtime,
    gates: Gates,
}

impl<A: Architecture> Unplaced<A> {
    fn new() -> Self {
        Self { asm: Default::default(), layout: Layout::new(), kind: Kind::Entry, tier: Tier::Lazy }
    }
}

impl<A: Architecture> Stages<A> {
    fn new() -> Self {
        Self { schedule: Schedule::default(), workspace: Default::default(), allocator: Allocator::default() }
    }

    fn assemble(
        &mut self,
        function: &Function,
        (processor, runtime): &(A, Runtime),
        blinder: &mut Blinder,
        output: &mut Unplaced<A>,
    ) -> Result<(), Declined> {
        let Self { schedule, workspace, allocator } = self;
        function.debug_verify();
        schedule.compute(function);
        output.kind = function.kind();
        output.tier = function.tier();
        let Unplaced { asm, layout, .. } = output;
        processor.assemble(workspace, Job { function, schedule, allocator, runtime, asm, blinder, layout })
    }
}

/// The [`Emitter`] for an architecture. It serves both tiers, and on any other processor neither.
///
/// Making one is free: it maps its memory on first use.
pub struct NativeEmitter<A: Architecture> {
    /// Unless it was given, it is detected on first use.
    processor: Option<A>,
    space: CodeSpace,
    started: Option<Started<A>>,
    codes: CodeTable<Code<A>>,
    code_bytes: usize,
    blinder: Blinder,
    stages: Stages<A>,
}

const HAS_STARTED: &str = "there is code only once the emitter has started";

impl<A: Architecture> NativeEmitter<A> {
    /// An emitter that keeps its code in `memory`, or in as much of it as one jump can cross.
    ///
    /// The keys that hide scripts' constants come from `seed`, which scripts must not be able to guess.
    pub fn new(memory: impl ExecutableMemory + 'static, seed: u64) -> Self {
        Self::with(None, CodeSpace::new::<A::Assembler>(Box::new(memory)), Blinder::new(seed))
    }

    /// As [`new`](Self::new), with the choice of optional instructions made by the caller.
    pub fn for_processor(processor: A, memory: impl ExecutableMemory + 'static, seed: u64) -> Self {
        Self { processor: Some(processor), ..Self::new(memory, seed) }
    }

    fn with(processor: Option<A>, space: CodeSpace, blinder: Blinder) -> Self {
        Self {
            processor,
            space,
            started: None,
            codes: CodeTable::default(),
            code_bytes: 0,
            blinder,
            stages: Stages::new(),
        }
    }

    /// What code is assembled for.
    fn start(&mut self) -> Result<(A, Runtime), Declined> {
        let processor = *self.processor.get_or_insert_with(A::detect);
        if let Some(started) = &self.started {
            return Ok((processor, started.runtime));
        }
        let gates = Gates::new(self.space.capacity()).ok_or(Declined::CodeSpaceFull)?;
        self.space.map(gates.bytes::<A::Assembler>())?;
        let mut latest = Unplaced::<A>::new();
        let runtime = Runtime::install(&mut latest.asm, &mut self.space, gates.mask())?;
        self.started = Some(Started { latest, runtime, gates });
        Ok((processor, runtime))
    }

    /// Writes code to the code space, at `wanted` if that is free. With no `other`, it is the latest of our own.
    fn place(&mut self, other: Option<&mut Unplaced<A>>, wanted: Option<u32>) -> Result<CodeId, Declined> {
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

    fn write(&mut self, other: Option<&mut Unplaced<A>>, wanted: Option<u32>) -> Result<CodeId, Declined> {
        let &mut Unplaced { ref mut asm, ref layout, kind, tier } =
            other.unwrap_or(&mut self.started.as_mut().expect(HAS_STARTED).latest);
        let alignment = match (tier, kind) {
            (Tier::Lazy, Kind::Entry) => ENTRY_ALIGNMENT,
            (Tier::Lazy, _) => A::Assembler::INSTRUCTION_ALIGNMENT,
            _ => A::Assembler::LOOP_ALIGNMENT,
        };
        let [hot_bytes, cold_bytes] = [Section::Hot, Section::Cold].map(|section| asm.length(section));
        let room = self.space.allocate(Request { hot_bytes, cold_bytes, alignment, wanted })?;
        let placement = Placement { hot: room.hot.end - hot_bytes, cold: room.cold.start };
        self.space.write(asm, placement);
        let invalidation = layout
            .invalidation_points
            .iter()
            .map(|&(at, target)| (placement.offset_of(at), placement.offset_of(asm.position_of(target))));
        self.code_bytes += room.bytes();
        Ok(self.codes.insert(Code {
            kind,
            tier,
            room,
            start: placement.hot,
            body: placement.hot + layout.body_offset,
            tables: placement.cold + layout.cold_code_bytes,
            gate: None,
            exits: Exits::new(layout, asm, placement),
            invalidation: invalidation.collect(),
        }))
    }
}

// SAFETY: the architecture vouches for the code, and the code space never moves.
unsafe impl<A: Architecture> Emitter for NativeEmitter<A> {
    fn serves(&self, tier: Tier) -> bool {
        A::IS_HOST && matches!(tier, Tier::Lazy | Tier::Optimizing)
    }

    fn emit(&mut self, function: &Function, follows: Option<(CodeId, u32)>) -> Result<CodeId, Declined> {
        if !self.serves(function.tier()) {
            return Err(Declined::Unsupported);
        }
        let target = self.start()?;
        let latest = &mut self.started.as_mut().expect(HAS_STARTED).latest;
        self.stages.assemble(function, &target, &mut self.blinder, latest)?;
        let code = self.place(None, follows.map(|(previous, _)| self.codes[previous].room.hot.end))?;
        if let Some((previous, token)) = follows {
            self.link(previous, token, code);
        }
        Ok(code)
    }

    fn assembler(&mut self) -> Option<ferrite_js_mir::Assembler> {
        let target = self.start().ok()?;
        let mut blinder = self.blinder.split();
        Some(Box::new(move |function| {
            let mut output = Box::new(Unplaced::new());
            Stages::new().assemble(function, &target, &mut blinder, &mut output)?;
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
        let asm = &mut self.started.as_mut().expect(HAS_STARTED).latest.asm;
        for (at, to) in mem::take(&mut self.codes[code].invalidation) {
            write_jump(asm, &mut self.space, at, None, to);
        }
    }

    fn release(&mut self, code: CodeId) {
        let code = self.codes.remove(code);
        self.code_bytes -= code.room.bytes();
        self.space.free(code.room);
        code.gate.into_iter().for_each(|gate| self.release_gate(gate));
    }

    fn for_sharing(&mut self) -> Option<Box<dyn Emitter>> {
        Some(Box::new(Self::with(
            self.processor,
            self.space.another::<A::Assembler>()?,
            self.blinder.split(),
        )))
    }

    fn trim(&mut self) {
        self.stages = Stages::new();
        self.started.iter_mut().for_each(|started| started.latest = Unplaced::new());
    }

    fn code_bytes(&self) -> usize {
        self.code_bytes
    }

    fn for_each_address_range(&self, code: CodeId, visit: &mut dyn FnMut(Range<usize>)) {
        for (_, range) in self.codes[code].sections() {
            let bytes = self.space.read(range).as_ptr_range();
            visit(bytes.start.addr()..bytes.end.addr());
        }
    }

    /// Addresses are offsets in the code space. Without the architecture's `disassemble` feature, only the
    /// extent of each section is written.
    fn disassemble(&self, code: CodeId, out: &mut dyn fmt::Write) -> fmt::Result {
        for (name, range) in self.codes[code].sections() {
            writeln!(out, "{name}: {} bytes at {:#x}", range.len(), range.start)?;
            A::disassemble(self.space.read(range.clone()), range.start, out)?;
        }
        Ok(())
    }
}
