//! How optimised code begins: at a call, in the middle of a frame, or wherever a coroutine is suspended.

use alloc::vec::Vec;
use core::cmp::Reverse;

use ferrite_js_bytecode::Reg;
use ferrite_js_mir::Comparison;

use super::build::Builder;
use crate::ir::ExitReason;
use crate::lower::{Failure, Path, is_small_coroutine};
use crate::types::Types;

impl<'s> Builder<'_, 's> {
    /// The paths that the code starts with, each with its offset.
    pub(super) fn start(&mut self) -> Vec<(u32, Path<'s>)> {
        if let Some(pc) = self.request.pc {
            return Vec::from([self.start_at(pc)]);
        }
        let mut starts = Vec::new();
        if is_small_coroutine(self.lower.cx, self.request.code)
            && !self.lower.frame.analysis.suspensions.is_empty()
        {
            starts = self.start_resumptions();
        }
        self.lower.enter();
        if self.request.is_provisional {
            self.lower.count_down(0, true);
        }
        starts.push(self.start_at(0));
        starts
    }

    /// It leaves the lowering on the path of a call that is no resumption.
    fn start_resumptions(&mut self) -> Vec<(u32, Path<'s>)> {
        let (code, analysis) = (self.request.code, self.lower.frame.analysis.clone());
        let mut places: Vec<u32> = analysis.suspensions.iter().map(|suspension| suspension.next_pc).collect();
        places.sort_by_key(|&pc| (!self.is_reachable(pc), Reverse(self.profile().samples_at(pc))));
        let (actual, call) = self.lower.enter_resumption();
        let mut starts = Vec::new();
        for (index, &pc) in places.iter().enumerate() {
            let others = (index + 1 < places.len()).then(|| {
                let is_here = self.lower.test(Comparison::Equal, actual, pc);
                self.lower.fork(is_here)
            });
            let block = self.lower.block;
            self.lower.graph[block].is_cold = !self.is_reachable(pc);
            let restored = self.lower.restore(0, code, &analysis, pc);
            self.lower.frame.restored.extend(restored);
            self.lower.tick(code.call_cost(self.lower.cx), pc);
            starts.push(self.start_at(pc));
            others.into_iter().for_each(|path| self.resume(path));
        }
        self.resume(call);
        starts
    }

    /// The variables around a function with one closure are at fixed places.
    fn start_at(&mut self, pc: u32) -> (u32, Path<'s>) {
        let (lower, callee) = (&mut self.lower, self.request.callee);
        let only =
            callee.filter(|it| it.info(lower.cx).closure_count(lower.cx) == 1 && it.env(lower.cx).is_some());
        lower.move_to(pc);
        lower.assume(Reg::CALLEE, Types::OBJECT);
        if let Some(callee) = only.filter(|_| !self.request.is_conservative) {
            lower.on_failure(Failure::leaving(ExitReason::OtherClosure));
            let operand = lower.read(Reg::CALLEE);
            _ = lower.pin(operand, callee.object().into());
        }
        (pc, self.take_path())
    }
}
