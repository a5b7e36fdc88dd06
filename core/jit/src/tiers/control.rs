//! What a host can ask of the JIT between calls.

use alloc::boxed::Box;
use alloc::vec::Vec;

use ferrite_js_vm::{Closure, Code, Scope, Vm};

use super::background::CompileJob;
use super::{CodeListener, Tiers};
use crate::settings::Refusal;
use crate::settings::{FunctionReport, JitStats, JitTier};

impl Tiers {
    pub fn stats(&self) -> JitStats {
        let tables = self.tables.borrow();
        JitStats { code_bytes: tables.emitter.code_bytes() as u64, ..tables.stats }
    }

    pub fn set_worker(&self, worker: Box<dyn FnMut(CompileJob) + Send>) {
        self.tables.borrow_mut().worker = Some(worker);
    }

    pub fn set_listener(&self, listener: CodeListener) {
        self.tables.borrow_mut().listener = Some(listener);
    }

    /// Optimises a function now, with whatever its profile holds.
    pub fn compile(&self, cx: &mut Scope<'_>, closure: Closure<'_>, code: Code<'_>) -> Result<(), Refusal> {
        if !self.optimizes {
            return Err(Refusal::Emitter(ferrite_js_mir::Declined::Unsupported));
        } else if !self.admit(cx, code) {
            return Err(Refusal::TooLarge);
        }
        code.leave_shared_code(cx);
        self.tables.borrow_mut().discard_optimized(cx, code);
        self.optimize(cx, Some(closure), code, None, false)
            .map(|_| ())
            .inspect_err(|&refusal| self.note_refusal(cx, code, refusal))
    }

    /// Throws a function's code away. It is compiled again if it warms up again.
    pub fn uncompile(&self, vm: &Vm, code: Code<'_>) {
        code.leave_shared_code(vm);
        code.reset_heat(vm, vm.initial_heat());
        if code.jit_id(vm) != 0 {
            self.tables.borrow_mut().discard(vm, code);
            self.restart_countdown(vm, code, 0);
        }
    }

    /// The report on a function, if it has been warm.
    pub fn report_on(&self, cx: &mut Scope<'_>, code: Code<'_>) -> Option<FunctionReport> {
        let is_shared = self.shared.is_some() && code.shared_entry(cx) != 0;
        if is_shared {
            self.admit(cx, code);
        }
        let (index, name) = ((code.jit_id(cx) as usize).checked_sub(1)?, Self::name_of(cx, code));
        let tables = self.tables.borrow();
        let (function, history) = (&tables.functions[index], &tables.functions[index].history);
        let tier = match function.fragment_count() {
            _ if is_shared || function.units.values().any(|&unit| tables.units[unit].code.is_some()) => {
                JitTier::Optimizing
            }
            0 => JitTier::Interpreter,
            _ => JitTier::Lazy,
        };
        Some(FunctionReport {
            name,
            tier,
            lazy_blocks: function.fragment_count() as u32,
            optimizations: function.policy.optimizations,
            failed_speculations: function.policy.failures,
            is_conservative: function.policy.is_conservative(),
            invalidations: function.invalidations,
            deopts: history.deopts.clone(),
            declined: history.declined,
        })
    }

    /// The reports on all warm functions that are alive.
    pub fn report(&self, cx: &mut Scope<'_>) -> Vec<FunctionReport> {
        let codes: Vec<_> = self.tables.borrow().codes(cx).into_iter().map(|code| cx.root(code)).collect();
        codes.into_iter().filter_map(|code| self.report_on(cx, code)).collect()
    }
}
