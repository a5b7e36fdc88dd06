//! Linking, invalidating and releasing, also while code runs.

use ferrite_js::CodeMemory;
use ferrite_js_emit_native::LAZY_FRAME_BYTES;
use ferrite_js_mir::evaluator::Evaluator;
use ferrite_js_mir::{
    Access, Address, BinaryOp, CodeId, Comparison, Condition, Declined, EXITED, Emitter, Function, Kind, Tier,
};

use crate::processor::{JUMPS_ON_BYTE, Native};
use crate::{FRAME_START, World, emit, hot_instructions, native, returning};

/// Exits with token 1 if the frame's first byte is zero, and otherwise with token 2.
pub fn choosing() -> Function {
    let mut f = Function::new(Kind::Continuation, Tier::Lazy);
    let (byte, zero) = (f.load(Access::U8, Address::frame(0)), f.i32(0));
    let (first, second) = (f.exit_block(1), f.exit_block(2));
    f.branch(Condition::new(Comparison::Equal, byte, zero), first, second);
    f
}

#[test]
fn either_exit_of_a_branch_can_fall_through_and_be_linked_again() {
    for (token, jump) in [(1, JUMPS_ON_BYTE[1]), (2, JUMPS_ON_BYTE[0])] {
        let (mut emitter, mut world) = (native(), World::new());
        world.heap[FRAME_START] = token as u8 - 1;
        let first = emit(&mut emitter, &choosing());
        assert_eq!(world.run(emitter.runner(first)), EXITED);
        assert_eq!(world.exit(), (token, FRAME_START as u32));

        let second = emitter.emit(&returning(Kind::Continuation, 10), Some((first, token))).unwrap();
        assert_eq!(hot_instructions(&emitter, first)[1..], [jump, "nop"]);
        assert_eq!(world.run(emitter.runner(first)), 10);

        let third = emit(&mut emitter, &returning(Kind::Entry, 20));
        emitter.link(first, token, third);
        assert_eq!([first, second].map(|code| world.run(emitter.runner(code))), [20, 10]);

        world.heap[FRAME_START] ^= 1;
        assert_eq!(world.run(emitter.runner(first)), EXITED);
        assert_eq!(world.exit().0, 3 - token);
    }
}

struct Host {
    emitter: Box<dyn Emitter>,
    running: CodeId,
}

ferrite_js_mir::helper! {
    /// Compiles and runs more code, links the running code to it, and invalidates the running code.
    fn meddle(_context, _frame, host) {
        // SAFETY: the test passes its `Host`, and does not touch it while code runs.
        let host = unsafe { &mut *(host as *mut Host) };
        let code = host.emitter.emit(&returning(Kind::Continuation, 42), Some((host.running, 1))).unwrap();
        host.emitter.invalidate(host.running);
        World::new().run(host.emitter.runner(code))
    }
}

#[test]
fn a_helper_can_use_the_emitter_on_the_code_that_called_it() {
    let flipping = Native::new(CodeMemory::flipping(1 << 16), 1);
    for emitter in [Box::new(native()) as Box<dyn Emitter>, Box::new(flipping), Box::new(Evaluator::new())] {
        let mut f = Function::new(Kind::Entry, Tier::Lazy);
        let (host, invalid) = (f.load(Access::I64, Address::context(8)), f.exit_block(1));
        let result = f.call_helper(meddle, &[host]);
        f.store(Access::I64, Address::context(16), result);
        f.invalidation_point(invalid);
        f.exit(2);

        let (mut host, mut world) = (Host { emitter, running: CodeId(0) }, World::new());
        host.running = emit(&mut *host.emitter, &f);
        let runner = host.emitter.runner(host.running);
        world.context[1] = &raw mut host as u64;
        assert_eq!((world.run(runner), world.context[2]), (42, 42));
    }
}

#[test]
fn a_call_takes_the_documented_stack() {
    let mut emitter = native();
    let mut f = Function::new(Kind::Entry, Tier::Lazy);
    let inner = f.stack_pointer();
    f.ret(inner);
    let callee = emit(&mut emitter, &f);
    f.clear(Kind::Entry, Tier::Lazy);
    let target = f.u64(emitter.entry(callee));
    let (inner, outer) = (f.call_code(target, 0), f.stack_pointer());
    let depth = f.binary(BinaryOp::Sub, outer, inner);
    f.ret(depth);
    let caller = emit(&mut emitter, &f);
    assert_eq!(World::new().run(emitter.runner(caller)), u64::from(LAZY_FRAME_BYTES));
}

#[test]
fn only_the_optimizing_tier_gets_a_large_frame() {
    for (tier, values, fits) in [
        (Tier::Lazy, 60, true),
        (Tier::Lazy, 100, false),
        (Tier::Optimizing, 100, true),
        (Tier::Optimizing, 600, false),
    ] {
        let mut f = Function::new(Kind::Entry, tier);
        let loaded: Vec<_> = (0..values).map(|offset| f.load(Access::U8, Address::frame(offset))).collect();
        loaded.into_iter().for_each(|value| f.store(Access::U8, Address::frame(0), value));
        f.exit(0);
        assert_eq!(
            native().emit(&f, None).err(),
            (!fits).then_some(Declined::TooComplex),
            "{tier:?} {values}"
        );
    }
}

#[test]
fn a_full_space_declines_and_released_space_is_whole_again() {
    let mut emitter = Native::new(CodeMemory::new(4096), 1);
    let mut large = Function::new(Kind::Entry, Tier::Lazy);
    let value = large.load(Access::I64, Address::frame(0));
    // Each takes four bytes, and together they take nearly all the room.
    (0..900).for_each(|_| large.store(Access::I64, Address::frame(8), value));
    large.ret(value);

    for _ in 0..3 {
        let codes: Vec<CodeId> = std::iter::from_fn(|| emitter.emit(&choosing(), None).ok()).collect();
        assert!(emitter.code_bytes() > 3700);
        let (even, odd): (Vec<_>, Vec<_>) =
            codes.into_iter().enumerate().partition(|(index, _)| index % 2 == 0);
        even.into_iter().for_each(|(_, code)| emitter.release(code));
        assert_eq!(emitter.emit(&large, None), Err(Declined::CodeSpaceFull));
        let filler = emit(&mut emitter, &returning(Kind::Continuation, 7));
        assert_eq!(World::new().run(emitter.runner(filler)), 7);
        emitter.release(filler);
        for (_, code) in odd {
            assert_eq!(World::new().run(emitter.runner(code)), EXITED);
            emitter.release(code);
        }
        assert_eq!(emitter.code_bytes(), 0);
        let code = emit(&mut emitter, &large);
        emitter.release(code);
    }
}
