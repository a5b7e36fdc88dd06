//! The instructions that common patterns become on AArch64.

use ferrite_js_emit_arm64::Arm64;
pub use ferrite_js_emit_arm64::Arm64Emitter as Native;
use ferrite_js_mir::Comparison::*;
use ferrite_js_mir::{Access, Address, BinaryOp, CheckedOp, Condition, Function, Type, Value};

use crate::{emit, listing, native, nothing, select};

/// The jumps on a byte that is zero, and on one that is not.
pub const JUMPS_ON_BYTE: [&str; 2] = ["cbz w0", "cbnz w0"];

pub fn kinds() -> Vec<Arm64> {
    // SAFETY: the system says that it has the feature.
    let newer = std::arch::is_aarch64_feature_detected!("jsconv").then(|| unsafe { Arm64::with_jsconv() });
    [Arm64::BASELINE].into_iter().chain(newer).collect()
}

pub fn is_jump(line: &str) -> bool {
    ["b ", "b.", "cbz", "cbnz"].iter().any(|start| line.starts_with(start))
}

#[test]
fn the_accesses_to_one_cell_share_a_pointer() {
    let code = select(|f| {
        let (side, object) = (f.exit_block(1), f.load(Access::I32, Address::frame(8)));
        let (shape, expected) = (f.load(Access::I32, Address::heap(object, 4)), f.i32(0x123));
        f.guard(Condition::new(Equal, expected, shape), side);
        let (flags, mask) = (f.load(Access::U8, Address::heap(object, 1)), f.i32(0x80));
        f.guard(Condition::new(NoBits, flags, mask), side);
    });
    let shape = ["ldr w0, [x26, #0x8]", "add x0, x28, w0", "ldr w1, [x0, #0x4]", "cmp w1, #0x123", "b.ne"];
    assert_eq!(code, [&shape[..], &["ldrb w0, [x0, #0x1]", "tst w0, #0x80", "b.ne"]].concat());
}

#[test]
fn a_pointer_is_made_again_where_a_side_block_could_have_skipped_it() {
    let code = select(|f| {
        let (side, join) = (f.cold_block(), f.block());
        let (object, zero) = (f.load(Access::I32, Address::frame(8)), f.i32(0));
        f.guard(Condition::new(NotEqual, object, zero), side);
        f.store(Access::I32, Address::heap(object, 4), zero);
        f.jump(join, &[]);
        f.switch_to(side);
        f.jump(join, &[]);
        f.switch_to(join);
        f.store(Access::I32, Address::heap(object, 12), zero);
    });
    assert_eq!(code.iter().filter(|line| line.ends_with("x28, w0")).count(), 2, "{code:?}");
}

#[test]
fn checked_addition_and_boxing_stay_in_one_register() {
    let code = select(|f| {
        let (side, lhs) = (f.exit_block(1), f.load(Access::I32, Address::frame(8)));
        let rhs = f.load(Access::I32, Address::frame(12));
        let sum = f.checked(CheckedOp::Add, lhs, rhs, side);
        let boxed = f.pack(0xFFFF_FF80, sum);
        f.store(Access::I64, Address::frame(24), boxed);
    });
    let sum = ["ldp w0, w1, [x26, #0x8]", "adds w0, w0, w1", "b.vs"];
    assert_eq!(code, [&sum[..], &["orr x0, x0, #0xffffff8000000000", "str x0, [x26, #0x18]"]].concat());
}

#[test]
fn a_loop_has_no_moves_and_makes_its_constants_outside() {
    let code = select(|f| {
        let (header, latch, after) = (f.block(), f.block(), f.block());
        let (count, sum) = (f.parameter(header, Type::I32), f.parameter(header, Type::F64));
        let start = [f.i32(100), f.f64(0.0)];
        f.jump(header, &start);
        f.switch_to(header);
        let (one, zero, third) = (f.i32(1), f.i32(0), f.f64(1.0 / 3.0));
        let total = f.binary(BinaryOp::FloatAdd, sum, third);
        let left = f.binary(BinaryOp::Sub, count, one);
        f.branch(Condition::new(GreaterOrEqual, left, zero), latch, after);
        f.switch_to(latch);
        f.jump(header, &[left, total]);
        f.switch_to(after);
        f.store(Access::F64, Address::frame(0), total);
    });
    let from_header = ["fadd d0, d0, d1", "subs w0, w0, #0x1", "b.pl", "str d0, [x26]"];
    assert_eq!(code[code.len() - from_header.len()..], from_header);
}

#[test]
fn the_platforms_registers_are_left_alone() {
    let mut f = Function::default();
    let values: Vec<Value> = (0..50).map(|offset| f.load(Access::U8, Address::frame(offset))).collect();
    f.call_helper(nothing, &[]);
    values.into_iter().for_each(|value| f.store(Access::U8, Address::frame(0), value));
    f.exit(0);
    let mut emitter = native();
    let code = emit(&mut emitter, &f);
    let text = listing(&emitter, code);
    let uses = |name: &str| text.split([' ', ',', '[', ']', '\n']).any(|word| word == name);
    assert!(uses("w24") && !["x18", "w18", "x29", "w29"].into_iter().any(uses), "{text}");
}
