//! The lazy tier's records: each function's versions, the stubs behind exit tokens, and code that is
//! waiting to be released. Code is *retired* when it may still be on the native stack, and released
//! once none is.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::sync::Arc;
use alloc::vec::Vec;

use ferrite_js_mir::{CodeId, Declined, Emitter, Function, Kind, Tier};
use ferrite_js_vm::{Code, Handle, Vm};

use super::JitStats;
use crate::analysis::Analysis;
use crate::context::{Choice, Context, choose_version};
use crate::ir::{ExitReason, TOKEN_CALL, select};
use crate::lower::Output;

const FIRST_TOKEN: u32 = TOKEN_CALL + 1;

/// What an exit that has not been linked leads to.
#[derive(Clone)]
pub struct Stub {
    pub reason: ExitReason,
    pub pc: u32,
    pub context: Context,
    pub source: CodeId,
    /// How often it has been taken.
    pub waits: u8,
    /// False once its code is retired.
    pub is_live: bool,
}

/// Fragments, with the tokens of their exits.
#[derive(Default)]
struct Emitted {
    fragments: Vec<CodeId>,
    tokens: Vec<u32>,
}

#[derive(Default)]
pub struct FunctionRecord {
    /// The offset of its `Code`; zero in a free record.
    code: u32,
    pub analysis: Option<Arc<Analysis>>,
    pub invalidations: u32,
    /// By code offset; `None` is the entry.
    versions: BTreeMap<Option<u32>, Vec<(Context, CodeId)>>,
    compiled_joins: BTreeSet<u32>,
    emitted: Emitted,
}

impl FunctionRecord {
    pub fn choose(&self, pc: Option<u32>, context: &Context) -> (Choice, &[(Context, CodeId)]) {
        let versions = self.versions.get(&pc).map_or(&[][..], Vec::as_slice);
        (choose_version(versions.iter().map(|(context, _)| context), context), versions)
    }

    /// # Safety
    /// The record is in use, so that its function has survived every collection.
    unsafe fn code<'a>(&self) -> Code<'a> {
        // SAFETY: the caller's promise.
        unsafe { Code::from_offset(self.code) }
    }
}

pub struct Tables {
    pub emitter: Box<dyn Emitter>,
    /// The latest fragment's machine IR, whose buffers are used again.
    pub machine_ir: Function,
    pub stats: JitStats,
    /// A function's `jit_id` is its index plus one.
    functions: Vec<FunctionRecord>,
    free_functions: Vec<usize>,
    stubs: Vec<Stub>,
    free_tokens: Vec<u32>,
    retired: Emitted,
}

impl Tables {
    pub fn new(emitter: Box<dyn Emitter>) -> Self {
        Self {
            emitter,
            machine_ir: Function::new(Kind::Entry, Tier::Lazy),
            stats: JitStats::default(),
            functions: Vec::new(),
            free_functions: Vec::new(),
            stubs: Vec::new(),
            free_tokens: Vec::new(),
            retired: Emitted::default(),
        }
    }

    /// The function's record, which is made on first use.
    pub fn function(&mut self, vm: &Vm, code: Code<'_>) -> &mut FunctionRecord {
        if code.jit_id(vm) == 0 {
            let index = self.free_functions.pop().unwrap_or_else(|| {
                self.functions.push(FunctionRecord::default());
                self.functions.len() - 1
            });
            self.functions[index].code = code.offset();
            code.attach_jit(vm, index as u32 + 1, None);
        }
        &mut self.functions[code.jit_id(vm) as usize - 1]
    }

    pub fn has_compiled_join(&self, id: u32, pc: u32) -> bool {
        self.functions[id as usize - 1].compiled_joins.contains(&pc)
    }

    pub fn take_stub(&mut self, token: u32) -> Stub {
        let stub = &mut self.stubs[(token - FIRST_TOKEN) as usize];
        stub.waits = stub.waits.saturating_add(1);
        stub.clone()
    }

    /// Emits a fragment, links `from` to it, and records it as a `version` if it is one.
    pub fn emit(
        &mut self,
        vm: &Vm,
        code: Code<'_>,
        output: &Output<'_>,
        from: Option<(CodeId, u32)>,
        version: Option<(Option<u32>, Context)>,
    ) -> Result<CodeId, Declined> {
        let exits = &output.fragment.exits;
        let mut tokens = self.free_tokens.split_off(self.free_tokens.len().saturating_sub(exits.len()));
        let reused = tokens.len();
        tokens.extend((FIRST_TOKEN + self.stubs.len() as u32..).take(exits.len() - reused));
        select(&output.fragment, &tokens, &mut self.machine_ir);
        debug_assert_eq!(self.machine_ir.verify(), Ok(()), "{}{}", output.fragment, self.machine_ir);
        let source = self
            .emitter
            .emit(&self.machine_ir, from)
            .inspect_err(|_| self.free_tokens.extend(&tokens[..reused]))?;
        for (exit, &token) in exits.iter().zip(&tokens) {
            let stub = Stub {
                reason: exit.reason,
                pc: exit.pc,
                context: exit.context.clone(),
                source,
                waits: 0,
                is_live: true,
            };
            match self.stubs.get_mut((token - FIRST_TOKEN) as usize) {
                Some(place) => *place = stub,
                None => self.stubs.push(stub),
            }
        }
        if output.fragment.is_entry() {
            // SAFETY: this is the function's entry, and `invalidate` takes it away before it is released.
            unsafe { code.install_entry(vm, self.emitter.entry(source)) };
        }
        self.stats.lazy_blocks += 1;
        let function = self.function(vm, code);
        function.emitted.fragments.push(source);
        function.emitted.tokens.extend(tokens);
        function.compiled_joins.extend(&output.joins);
        if let Some((pc, context)) = version {
            function.versions.entry(pc).or_default().push((context, source));
        }
        Ok(source)
    }

    fn retire(&mut self, index: usize) {
        let function = &mut self.functions[index];
        function.versions.clear();
        function.compiled_joins.clear();
        for &token in &function.emitted.tokens {
            self.stubs[(token - FIRST_TOKEN) as usize].is_live = false;
        }
        self.retired.fragments.append(&mut function.emitted.fragments);
        self.retired.tokens.append(&mut function.emitted.tokens);
    }

    /// Throws a function's code away. Frames that are in it leave when they are next returned to.
    pub fn invalidate(&mut self, vm: &Vm, code: Code<'_>) {
        let Some(index) = (code.jit_id(vm) as usize).checked_sub(1) else { return };
        let function = &mut self.functions[index];
        function.invalidations += 1;
        if function.emitted.fragments.is_empty() {
            return;
        }
        function.emitted.fragments.iter().for_each(|&fragment| self.emitter.invalidate(fragment));
        // Each time it has to stay hot for twice as long before it is compiled again.
        code.reset_heat(vm, (Code::HEAT_PER_CALL << function.invalidations.min(16)).min(Code::COLDEST));
        // SAFETY: zero is always a valid entry.
        unsafe { code.install_entry(vm, 0) };
        code.attach_jit(vm, code.jit_id(vm), None);
        self.stats.invalidations += 1;
        self.retire(index);
    }

    fn codes<'a>(&self) -> Vec<Code<'a>> {
        // SAFETY: only records in use are asked.
        self.functions
            .iter()
            .filter(|function| function.code != 0)
            .map(|function| unsafe { function.code() })
            .collect()
    }

    /// Empties a full code space; what is still hot will be compiled again.
    pub fn invalidate_all(&mut self, vm: &Vm) {
        self.codes().into_iter().for_each(|code| self.invalidate(vm, code));
    }

    pub fn retire_dead_functions(&mut self, vm: &Vm) {
        for index in 0..self.functions.len() {
            let code = self.functions[index].code;
            if code != 0 && !vm.is_live(code) {
                self.retire(index);
                self.functions[index] = FunctionRecord::default();
                self.free_functions.push(index);
            }
        }
    }

    /// No compiled code is on the native stack.
    pub fn release_retired(&mut self) {
        self.retired.fragments.drain(..).for_each(|fragment| self.emitter.release(fragment));
        self.free_tokens.append(&mut self.retired.tokens);
    }

    pub fn detach(&mut self, vm: &Vm) {
        self.invalidate_all(vm);
        self.codes().into_iter().for_each(|code| code.attach_jit(vm, 0, None));
    }
}
