//! An emitter that interprets machine IR. It is the reference for what each operation means, and
//! lets a compiler be tested on any processor. It is not fast.

mod arithmetic;
mod machine;

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::{fmt, ptr};

use crate::function::Node;
use crate::{CodeId, CodeTable, Declined, Emitter, Function, Kind, Runner, Tier};
use machine::Bases;

/// Shared with the frames that are running it, so it changes only through cells.
struct Code {
    function: Function,
    /// Each linked token, with the [`Code::address`] of its target.
    links: RefCell<Vec<(u32, u64)>>,
    invalidated: Cell<bool>,
}

impl Code {
    fn address(&self) -> u64 {
        ptr::from_ref(self).expose_provenance() as u64
    }

    fn link_target(&self, token: u32) -> Option<u64> {
        self.links.borrow().iter().find(|link| link.0 == token).map(|link| link.1)
    }
}

impl Function {
    /// For tests that damage code on purpose.
    #[doc(hidden)]
    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut crate::Instruction> {
        self.nodes.iter_mut().map(|node| &mut node.instruction)
    }
}

fn size_of_code(function: &Function) -> usize {
    size_of::<Code>() + function.value_count() * size_of::<Node>()
}

/// The evaluating [`Emitter`]. It serves every tier.
pub struct Evaluator {
    /// An `Rc`, unlike a `Box`, can move while running frames point into it.
    codes: CodeTable<Rc<Code>>,
    code_bytes: usize,
    capacity: usize,
}

// SAFETY: no `Rc` is ever cloned, and `Runner::run` excludes other threads while code runs.
unsafe impl Send for Evaluator {}

impl Default for Evaluator {
    fn default() -> Self {
        Self::with_capacity(usize::MAX)
    }
}

impl Evaluator {
    /// An evaluator that never declines.
    pub fn new() -> Self {
        Self::default()
    }

    /// An evaluator whose code space is full at `capacity` bytes.
    pub fn with_capacity(capacity: usize) -> Self {
        Self { codes: CodeTable::default(), code_bytes: 0, capacity }
    }
}

crate::helper! {
    fn enter(context, frame, heap, code) {
        let heap = ptr::with_exposed_provenance_mut(heap as usize);
        // SAFETY: only `Runner::run` calls this, with the address that `runner` gave it.
        unsafe { machine::run(code, Bases { heap, frame, context }) }
    }
}

// SAFETY: `machine` does what the IR says, and each `Code` stays in place until it is released.
unsafe impl Emitter for Evaluator {
    fn serves(&self, _tier: Tier) -> bool {
        true
    }

    fn emit(&mut self, function: &Function, follows: Option<(CodeId, u32)>) -> Result<CodeId, Declined> {
        function.debug_verify();
        if size_of_code(function) > self.capacity - self.code_bytes {
            return Err(Declined::CodeSpaceFull);
        }
        self.code_bytes += size_of_code(function);
        let code =
            Code { function: function.clone(), links: RefCell::default(), invalidated: Cell::new(false) };
        let code = self.codes.insert(Rc::new(code));
        if let Some((previous, token)) = follows {
            self.link(previous, token, code);
        }
        Ok(code)
    }

    fn entry(&self, code: CodeId) -> u64 {
        assert_eq!(self.codes[code].function.kind(), Kind::Entry, "only an entry can be called");
        self.codes[code].address()
    }

    fn runner(&self, code: CodeId) -> Runner {
        Runner::new(enter, [self.codes[code].address(), 0])
    }

    fn link(&mut self, code: CodeId, token: u32, target: CodeId) {
        let (code, target) = (&self.codes[code], &self.codes[target]);
        let are_fragments = code.function.tier() == Tier::Lazy && target.function.tier() == Tier::Lazy;
        assert!(are_fragments, "only the lazy tier's code can be linked");
        let mut links = code.links.borrow_mut();
        links.retain(|link| link.0 != token);
        links.push((token, target.address()));
    }

    fn invalidate(&mut self, code: CodeId) {
        self.codes[code].invalidated.set(true);
    }

    fn release(&mut self, code: CodeId) {
        self.code_bytes -= size_of_code(&self.codes.remove(code).function);
    }

    fn code_bytes(&self) -> usize {
        self.code_bytes
    }

    fn disassemble(&self, code: CodeId, out: &mut dyn fmt::Write) -> fmt::Result {
        write!(out, "{}", self.codes[code].function)
    }
}
