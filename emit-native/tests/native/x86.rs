//! The instructions that common patterns become on x86-64.

use ferrite_js_emit_native::Architecture;
use ferrite_js_emit_x86::X86;
pub use ferrite_js_emit_x86::X86Emitter as Native;
use ferrite_js_mir::Comparison::*;
use ferrite_js_mir::{Access, Address, BinaryOp, CheckedOp, Condition, Type, UnaryOp};

use crate::{nothing, select};

/// The jumps on a byte that is zero, and on one that is not.
pub const JUMPS_ON_BYTE: [&str; 2] = ["je", "jne"];

pub fn kinds() -> [X86; 2] {
    [X86::BASELINE, X86::detect()]
}

pub fn is_jump(line: &str) -> bool {
    line.starts_with('j')
}

#[test]
fn a_guard_compares_memory_with_an_immediate() {
    let code = select(|f| {
        let (side, object) = (f.exit_block(1), f.load(Access::I32, Address::frame(8)));
        let (shape, expected) = (f.load(Access::I32, Address::heap(object, 4)), f.i32(0x1230));
        f.guard(Condition::new(Equal, expected, shape), side);
        let (flags, mask) = (f.load(Access::U8, Address::heap(object, 1)), f.i32(0x80));
        f.guard(Condition::new(NoBits, flags, mask), side);
    });
    let expected = [
        "mov eax, [rbp+8]",
        "cmp dword ptr [r15+rax+4], 0x1230",
        "jne",
        "test byte ptr [r15+rax+1], 0x80",
        "jne",
    ];
    assert_eq!(code, expected);
}

#[test]
fn a_load_is_not_folded_past_a_store() {
    let code = select(|f| {
        let (side, old, five) = (f.exit_block(1), f.load(Access::I32, Address::frame(8)), f.i32(5));
        f.store(Access::I32, Address::frame(8), five);
        f.guard(Condition::new(Less, old, five), side);
    });
    assert_eq!(code, ["mov eax, [rbp+8]", "mov dword ptr [rbp+8], 5", "cmp eax, 5", "jge"]);
}

#[test]
fn checked_addition_and_boxing_stay_in_one_register() {
    let code = select(|f| {
        let (side, lhs) = (f.exit_block(1), f.load(Access::I32, Address::frame(8)));
        let rhs = f.load(Access::I32, Address::frame(16));
        let sum = f.checked(CheckedOp::Add, lhs, rhs, side);
        let boxed = f.pack(0xFFFF_FF81, sum);
        f.store(Access::I64, Address::frame(24), boxed);
    });
    let boxing = ["mov r11, 0xffffff8100000000", "or rax, r11", "mov [rbp+0x18], rax"];
    assert_eq!(code, [["mov eax, [rbp+8]", "add eax, [rbp+0x10]", "jo"], boxing].concat());
}

#[test]
fn a_count_down_is_two_instructions_and_unused_values_are_none() {
    let code = select(|f| {
        let (side, unused) = (f.exit_block(1), f.load(Access::I32, Address::frame(8)));
        f.unary(UnaryOp::IntToFloat, unused);
        f.count_down(16, 3, side);
    });
    assert_eq!(code, ["sub dword ptr [r14+0x10], 3", "js"]);
}

#[test]
fn a_cold_call_costs_the_hot_path_nothing() {
    let code = select(|f| {
        let (slow, join) = (f.cold_block(), f.block());
        let (integer, float) =
            (f.load(Access::I32, Address::frame(8)), f.load(Access::F64, Address::frame(16)));
        let zero = f.i32(0);
        f.branch(Condition::new(Equal, integer, zero), slow, join);
        f.switch_to(slow);
        f.call_helper(nothing, &[integer]);
        f.jump(join, &[]);
        f.switch_to(join);
        f.store(Access::I32, Address::frame(0), integer);
        f.store(Access::F64, Address::frame(8), float);
    });
    let before = ["mov eax, [rbp+8]", "movsd xmm0, [rbp+0x10]", "test eax, eax", "je"];
    assert_eq!(code, [&before[..], &["mov [rbp], eax", "movsd [rbp+8], xmm0"]].concat());
}

#[test]
fn a_loop_has_no_moves_and_makes_its_constants_outside() {
    let code = select(|f| {
        let (header, latch, after) = (f.block(), f.block(), f.block());
        let (count, sum) = (f.parameter(header, Type::I32), f.parameter(header, Type::F64));
        let start = [f.i32(0), f.f64(0.0)];
        f.jump(header, &start);
        f.switch_to(header);
        let (one, limit, half) = (f.i32(1), f.i32(100), f.f64(0.5));
        let next = [f.binary(BinaryOp::Add, count, one), f.binary(BinaryOp::FloatAdd, sum, half)];
        f.branch(Condition::new(Less, next[0], limit), latch, after);
        f.switch_to(latch);
        f.jump(header, &next);
        f.switch_to(after);
        f.store(Access::F64, Address::frame(0), next[1]);
    });
    let from_header = ["add eax, 1", "addsd xmm0, xmm1", "cmp eax, 0x64", "jl short", "movsd [rbp], xmm0"];
    assert_eq!(code[code.len() - from_header.len()..], from_header);
}
