//! Code that lies further apart than a conditional jump can cross on some processors.

use ferrite_js::CodeMemory;
use ferrite_js_mir::{Access, Address, Declined, EXITED, Emitter, Function, Kind, Tier};

use crate::patching::choosing;
use crate::processor::Native;
use crate::{FRAME_START, World, emit, returning};

/// A function that takes at least `bytes`.
fn filler(bytes: usize) -> Function {
    let mut f = Function::new(Kind::Continuation, Tier::Lazy);
    let exit = f.exit_block(9);
    // It is 16 bytes on AArch64, and 14 on x86-64.
    (0..bytes / 14).for_each(|_| f.count_down(24, 1 << 12, exit));
    f.exit(0);
    f
}

#[test]
fn exits_and_gates_reach_across_the_space() {
    let mut emitter = Native::new(CodeMemory::new(8 << 20), 1);
    let mut world = World::new();
    let chooser = emit(&mut emitter, &choosing());
    let next = emitter.emit(&returning(Kind::Entry, 10), None).unwrap();
    let gate = emitter.new_gate(next).unwrap();
    let mut caller = Function::new(Kind::Entry, Tier::Optimizing);
    let target = caller.u64(gate.get().into());
    let result = caller.call_code(target, 0);
    caller.ret(result);
    let caller = emit(&mut emitter, &caller);

    // These are larger than the gaps that the fillers leave.
    let far_entry = |result| {
        let mut f = Function::new(Kind::Entry, Tier::Lazy);
        let value = f.load(Access::I64, Address::frame(16));
        (0..20_000).for_each(|_| f.store(Access::I64, Address::frame(16), value));
        let result = f.u64(result);
        f.ret(result);
        f
    };
    let filler = filler(60_000);
    (0..40).for_each(|_| _ = emit(&mut emitter, &filler));
    let far = [20, 30].map(|result| emit(&mut emitter, &far_entry(result)));
    let [mut start, mut end] = [usize::MAX, usize::MAX];
    emitter.for_each_address_range(chooser, &mut |range| start = start.min(range.start));
    emitter.for_each_address_range(far[0], &mut |range| end = end.min(range.start));
    assert!(end - start > 2 << 20);

    let mut both_ways = |emitter: &Native| {
        [0, 1].map(|byte| {
            world.heap[FRAME_START] = byte;
            world.run(emitter.runner(chooser))
        })
    };
    for (token, target, expected) in [
        (1, far[0], [20, EXITED]),
        (2, far[1], [20, 30]),
        (1, next, [10, 30]),
        (2, far[0], [10, 20]),
        (1, far[1], [30, 20]),
    ] {
        emitter.link(chooser, token, target);
        assert_eq!(both_ways(&emitter), expected);
    }
    emitter.redirect_gate(gate, far[1]);
    assert_eq!(world.run(emitter.runner(caller)), 30);
}

#[test]
fn a_function_that_its_own_jumps_cannot_cross_is_declined() {
    let mut emitter = Native::new(CodeMemory::new(8 << 20), 1);
    let fits = emit(&mut emitter, &filler(900_000));
    let mut world = World::new();
    assert_eq!((world.run(emitter.runner(fits)), world.exit().0), (EXITED, 9));
    let declined = emitter.emit(&filler(1 << 20), None).err();
    assert_eq!(declined, cfg!(target_arch = "aarch64").then_some(Declined::TooComplex));
}
