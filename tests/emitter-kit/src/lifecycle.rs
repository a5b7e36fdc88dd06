//! What the engine does to code while it runs, and what it assumes of the native stack.

use std::ptr;

use ferrite_js_mir::{
    Access, Address, BinaryOp, CodeId, Comparison, Condition, EXITED, Emitter, Function, Kind, Tier, Type,
};

use crate::generator::CALLEE_OFFSET;
use crate::trial::{Stop, Trial, World};
use crate::{Failure, Kit};

/// More than this in one native frame could pass the margin that the engine keeps below its limit.
const MAX_FRAME_BYTES: u64 = 8192;

pub fn check(kit: &mut Kit<'_>, tier: Tier) -> Result<(), Failure> {
    kit.case(format_args!("invalidation under a running frame"), |trial| meddling(trial, tier))?;
    kit.case(format_args!("the stack pointer"), |trial| stack_pointer(trial, tier))?;
    kit.case(format_args!("a long loop"), |trial| long_loop(trial, tier))
}

struct Host<'a> {
    emitter: &'a mut dyn Emitter,
    running: CodeId,
}

ferrite_js_mir::helper! {
    /// Compiles and releases enough to move the emitter's tables, and invalidates the running code.
    fn meddle(_context, _frame, host) {
        // SAFETY: `meddling` passes its `Host`, and does not touch it while code runs.
        let host = unsafe { &mut *ptr::with_exposed_provenance_mut::<Host<'_>>(host as usize) };
        let tier = if host.emitter.serves(Tier::Lazy) { Tier::Lazy } else { Tier::Optimizing };
        let mut f = Function::new(Kind::Entry, tier);
        f.exit(0);
        let codes: Vec<CodeId> = (0..100).filter_map(|_| host.emitter.emit(&f, None).ok()).collect();
        codes.into_iter().for_each(|code| host.emitter.release(code));
        host.emitter.invalidate(host.running);
        42
    }
}

fn meddling(trial: &mut Trial<'_>, tier: Tier) -> Result<(), Stop> {
    let mut f = Function::new(Kind::Entry, tier);
    let (host, too_early, invalid) = (f.load(Access::I64, Address::context(8)), f.exit_block(1), f.block());
    f.invalidation_point(too_early);
    let result = f.call_helper(meddle, &[host]);
    f.invalidation_point(invalid);
    f.exit(2);
    f.switch_to(invalid);
    f.ret(result);
    trial.add(f, None)?;

    let mut host = Host { running: trial.compiled[0].1[0], emitter: &mut *trial.emitters[0] };
    let (runner, mut world) = (host.emitter.runner(host.running), World::default());
    world.context[1] = (&raw mut host).expose_provenance() as u64;
    // SAFETY: the code touches only the context, and `meddle` gets its `Host`.
    match unsafe { [world.run(runner), world.run(runner)] } {
        [42, EXITED] if world.context[0].to_ne_bytes()[..4] == 1u32.to_ne_bytes() => Ok(()),
        results => Err(Stop::Wrong(format!("two runs gave {results:x?}, not 42 and then exit 1"))),
    }
}

fn stack_pointer(trial: &mut Trial<'_>, tier: Tier) -> Result<(), Stop> {
    let mut callee = Function::new(Kind::Entry, tier);
    let inner = callee.stack_pointer();
    callee.ret(inner);
    trial.add(callee, None)?;

    let mut f = Function::new(Kind::Entry, tier);
    let target = f.load(Access::I64, Address::context(CALLEE_OFFSET));
    let (inner, outer) = (f.call_code(target, 0), f.stack_pointer());
    let depth = f.binary(BinaryOp::Sub, outer, inner);
    let (zero, most, wrong) = (f.u64(0), f.u64(MAX_FRAME_BYTES), f.exit_block(1));
    f.guard(Condition::new(Comparison::Greater, depth, zero), wrong);
    f.guard(Condition::new(Comparison::Less, depth, most), wrong);
    f.ret(zero);
    let caller = trial.add(f, None)?;
    trial.compare(caller, &World::default())
}

/// A loop must take no native stack, however long it runs.
fn long_loop(trial: &mut Trial<'_>, tier: Tier) -> Result<(), Stop> {
    let mut f = Function::new(Kind::Entry, tier);
    let (header, again, done) = (f.block(), f.block(), f.block());
    let (count, zero, one, turns) = (f.parameter(header, Type::I64), f.u64(0), f.u64(1), f.u64(300_000));
    f.jump(header, &[zero]);
    f.switch_to(header);
    let next = f.binary(BinaryOp::Add, count, one);
    f.branch(Condition::new(Comparison::Less, next, turns), again, done);
    f.switch_to(again);
    f.jump(header, &[next]);
    f.switch_to(done);
    f.ret(next);
    let index = trial.add(f, None)?;
    trial.compare(index, &World::default())
}
