//! Each operation, as yaxpeax-arm decodes it. These run on any processor.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use ferrite_js_emit_native::{Assembler as _, Placement};
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{self, InstDecoder};

use super::Arithmetic::*;
use super::Format::*;
use super::Memory::{Indexed, Offset};
use super::Width::{W, X};
use super::{Assembler, Cond, Extend, Flag, FloatBinary, FloatUnary, Logic, Operand, Shift, fits_logic};
use crate::convention::{STACK_POINTER, ZERO, d, x};
use crate::disassemble::write_instructions;

/// The code is placed at 0x100000.
fn decoded(write: impl FnOnce(&mut Assembler)) -> String {
    let mut asm = Assembler::default();
    let mut text = String::new();
    write(&mut asm);
    asm.finish(Placement { hot: 1 << 20, cold: 0 }, 0, |offset, bytes| {
        write_instructions(bytes, offset, &mut text).unwrap()
    });
    text.lines().map(|line| &line[10..]).collect::<Vec<_>>().join("; ")
}

fn operands(write: impl FnOnce(&mut Assembler)) -> Vec<(a64::Opcode, [a64::Operand; 4])> {
    let mut asm = Assembler::default();
    write(&mut asm);
    let decode = |word| InstDecoder::default().decode(&mut U8Reader::new(word)).unwrap();
    asm.bytes().chunks(4).map(decode).map(|instruction| (instruction.opcode, instruction.operands)).collect()
}

type Case = (fn(&mut Assembler), &'static str);

fn check(cases: &[Case]) {
    let wrong =
        cases.iter().map(|&(write, text)| (decoded(write), text)).filter(|(actual, text)| actual != text);
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_operation() {
    check(&[
        (|asm| asm.mov(W, x(1), x(30)), "mov w1, w30"),
        (|asm| asm.mov(X, x(1), d(30)), "fmov x1, d30"),
        (|asm| asm.mov(X, d(31), x(2)), "fmov d31, x2"),
        (|asm| asm.mov(X, d(1), d(2)), "fmov d1, d2"),
        (|asm| asm.mov_bits(x(3), 0), "mov w3, #0x0"),
        (|asm| asm.mov_bits(x(3), 0x1_0002), "mov w3, #0x2; movk w3, #0x1, lsl #16"),
        (|asm| asm.mov_bits(x(3), 0xFFFF_FF80), "mov w3, #0xffffff80"),
        (|asm| asm.mov_bits(x(3), u64::MAX), "mov x3, #0xffffffffffffffff"),
        (|asm| asm.mov_bits(x(3), 0xFFFF_FF80 << 32), "mov x3, #0xffffff8000000000"),
        (|asm| asm.mov_bits(x(3), 0x30_0000_0031), "mov x3, #0x31; movk x3, #0x30, lsl #32"),
        (
            |asm| asm.mov_bits(x(3), 0xFFFF_1234_FFFF_5678),
            "mov x3, #0xffffffffffff5678; movk x3, #0x1234, lsl #32",
        ),
        (|asm| asm.select(Cond::Less, x(1), x(2), ZERO), "csel x1, x2, xzr, lt"),
        (|asm| asm.select(Cond::Minus, d(1), d(2), d(3)), "fcsel d1, d2, d3, mi"),
        (|asm| asm.set_if(Cond::Higher, x(4)), "cset w4, hi"),
        (|asm| asm.negate_if(Cond::Less, x(4), x(5)), "cneg w4, w5, lt"),
        (|asm| asm.arithmetic(Add, W, x(1), x(2), x(3)), "add w1, w2, w3"),
        (|asm| asm.arithmetic(SubSettingFlags, X, x(1), x(2), 4095), "subs x1, x2, #0xfff"),
        (|asm| asm.arithmetic(AddSettingFlags, W, x(1), x(2), -4096), "subs w1, w2, #0x1, lsl #12"),
        (|asm| asm.arithmetic(Add, X, x(1), x(2), 4097), "mov w17, #0x1001; add x1, x2, x17"),
        (|asm| asm.arithmetic(Sub, W, x(1), ZERO, x(2)), "neg w1, w2"),
        (|asm| asm.adjust_stack(-80), "sub sp, sp, #0x50"),
        (|asm| asm.compare(W, x(1), -128), "cmn w1, #0x80"),
        (|asm| asm.add_scaled(x(16), x(1), x(2), 3), "add w16, w1, w2, lsl #3"),
        (
            |asm| asm.arithmetic_extended(Add, x(1), x(28), (x(2), Extend::Sign, 2)),
            "add x1, x28, w2, sxtw #2",
        ),
        (
            |asm| asm.arithmetic_extended(SubSettingFlags, ZERO, x(1), (x(1), Extend::Sign, 0)),
            "cmp x1, w1, sxtw",
        ),
        (|asm| asm.logic(Logic::Xor, X, x(1), x(2), x(3)), "eor x1, x2, x3"),
        (|asm| asm.logic(Logic::AndSettingFlags, W, ZERO, x(2), 0x80), "tst w2, #0x80"),
        (|asm| asm.logic(Logic::And, W, x(1), x(2), 5), "mov w17, #0x5; and w1, w2, w17"),
        (|asm| asm.complement(W, x(1), x(2)), "mvn w1, w2"),
        (|asm| asm.shift(Shift::Left, W, x(1), x(2), 35), "lsl w1, w2, #0x3"),
        (|asm| asm.shift(Shift::Right, X, x(1), x(2), 32), "lsr x1, x2, #0x20"),
        (|asm| asm.shift(Shift::RightSigned, W, x(1), x(2), 31), "asr w1, w2, #0x1f"),
        (|asm| asm.shift(Shift::RightSigned, X, x(1), x(2), x(3)), "asr x1, x2, x3"),
        (|asm| asm.sign_extend(x(1), x(2)), "sxtw x1, w2"),
        (|asm| asm.count_leading_zeros(X, x(1), x(2)), "clz x1, x2"),
        (|asm| asm.multiply(W, x(1), x(2), x(3)), "mul w1, w2, w3"),
        (|asm| asm.multiply_long(x(1), x(2), x(3)), "smull x1, w2, w3"),
        (|asm| asm.subtract_product(X, x(1), x(2), [x(3), x(4)]), "msub x1, x3, x4, x2"),
        (|asm| asm.divide(W, x(1), x(2), x(3)), "sdiv w1, w2, w3"),
        (|asm| asm.float_compare(d(1), Some(d(2))), "fcmp d1, d2"),
        (|asm| asm.float_compare(d(1), None), "fcmp d1, #0.0"),
        (|asm| asm.float_compare_if(Cond::NoOverflow, d(1), d(2)), "fccmp d1, d2, #0x4, vc"),
        (|asm| asm.float_unary(FloatUnary::Widen, d(1), d(2)), "fcvt d1, s2"),
        (|asm| asm.float_unary(FloatUnary::Narrow, d(1), d(2)), "fcvt s1, d2"),
        (|asm| asm.float_unary(FloatUnary::FromInt32, d(1), x(2)), "scvtf d1, w2"),
        (|asm| asm.float_unary(FloatUnary::FromInt64, d(1), x(2)), "scvtf d1, x2"),
        (|asm| asm.float_unary(FloatUnary::ToInt64, x(1), d(2)), "fcvtzs x1, d2"),
        (|asm| asm.float_unary(FloatUnary::WrapToInt32, x(1), d(2)), "fjcvtzs w1, d2"),
        (|asm| asm.call(x(16)), "blr x16"),
        (|asm| asm.jump_indirect(x(4)), "br x4"),
        (|asm| asm.jump_sized_nop(), "nop"),
        (|asm| asm.push_header(), "stp x26, x30, [sp, #-0x10]!; mov x26, x0"),
        (|asm| asm.pop_header_and_return(), "ldp x26, x30, [sp], #0x10; ret"),
    ]);
    use FloatUnary::*;
    let unary = [
        (Abs, "fabs"),
        (Neg, "fneg"),
        (Sqrt, "fsqrt"),
        (RoundUp, "frintp"),
        (RoundDown, "frintm"),
        (RoundTowardsZero, "frintz"),
    ];
    for (op, name) in unary {
        assert_eq!(decoded(|asm| asm.float_unary(op, d(30), d(2))), format!("{name} d30, d2"));
    }
    let binary = [
        (FloatBinary::Add, "fadd"),
        (FloatBinary::Sub, "fsub"),
        (FloatBinary::Mul, "fmul"),
        (FloatBinary::Div, "fdiv"),
    ];
    for (op, name) in binary {
        assert_eq!(decoded(|asm| asm.float_binary(op, d(1), d(2), d(30))), format!("{name} d1, d2, d30"));
    }
}

#[test]
fn every_form_of_address() {
    check(&[
        (|asm| asm.load(U8, x(1), Offset(x(2), 4095)), "ldrb w1, [x2, #0xfff]"),
        (|asm| asm.load(I8, x(1), Offset(x(2), -256)), "ldursb w1, [x2, #-0x100]"),
        (|asm| asm.load(U16, x(1), Offset(x(2), 255)), "ldurh w1, [x2, #0xff]"),
        (|asm| asm.load(I16, x(1), Indexed(x(28), x(2))), "ldrsh w1, [x28, w2, uxtw]"),
        (|asm| asm.load(Bits32, d(1), Offset(x(2), 16380)), "ldr s1, [x2, #0x3ffc]"),
        (|asm| asm.load(Bits64, d(1), Offset(STACK_POINTER, 8)), "ldr d1, [sp, #0x8]"),
        (|asm| asm.store(I8, Offset(x(2), 1), ZERO), "strb wzr, [x2, #0x1]"),
        (|asm| asm.store(Bits64, Indexed(x(28), x(2)), d(3)), "str d3, [x28, w2, uxtw]"),
        (
            |asm| asm.store(Bits32, Offset(x(2), 0x4004), x(1)),
            "add x17, x2, #0x4, lsl #12; str w1, [x17, #0x4]",
        ),
        (|asm| asm.load(Bits32, x(1), Offset(x(2), 257)), "add x17, x2, #0x100; ldur w1, [x17, #0x1]"),
        (
            |asm| asm.load(Bits64, x(1), Offset(x(2), -264)),
            "sub x17, x2, #0x1, lsl #12; ldr x1, [x17, #0xef8]",
        ),
        (
            |asm| asm.load(U8, x(1), Offset(x(2), i32::MAX)),
            "mov w17, #0x7ffff000; add x17, x2, x17; ldrb w1, [x17, #0xfff]",
        ),
    ]);
}

#[test]
fn neighbours_are_paired_unless_that_changes_what_they_do() {
    let loads = |format, [first, second]: [(_, i32); 2]| {
        decoded(|asm| {
            [first, second]
                .into_iter()
                .for_each(|(register, offset)| asm.load(format, register, Offset(x(9), offset)))
        })
    };
    assert_eq!(loads(Bits64, [(x(1), 504), (x(2), 512)]), "ldp x1, x2, [x9, #0x1f8]");
    assert_eq!(loads(Bits32, [(x(1), 8), (x(9), 4)]), "ldp w9, w1, [x9, #0x4]");
    assert_eq!(loads(Bits64, [(d(9), 8), (d(2), 16)]), "ldp d9, d2, [x9, #0x8]");
    for apart in [
        [(x(1), 512), (x(2), 520)],
        [(x(9), 0), (x(2), 8)],
        [(x(1), 0), (x(1), 8)],
        [(x(1), 0), (d(2), 8)],
        [(x(1), 0), (x(2), 16)],
    ] {
        assert_eq!(loads(Bits64, apart).matches("ldr").count(), 2);
    }
    let stores = |has_label| {
        decoded(|asm| {
            asm.store(Bits64, Offset(x(9), 8), x(9));
            let label = asm.label();
            if has_label {
                asm.bind(label);
            }
            asm.store(Bits64, Offset(x(9), 16), ZERO);
        })
    };
    assert_eq!(stores(false), "stp x9, xzr, [x9, #0x8]");
    assert_eq!(stores(true), "str x9, [x9, #0x8]; str xzr, [x9, #0x10]");
}

#[test]
fn jumps_reach_as_far_as_they_say() {
    let jump = |flag, offset: u32| {
        decoded(|asm| {
            let label = asm.placed_label(offset);
            asm.long_jump(flag, label);
        })
    };
    assert_eq!(jump(Some(Flag::Holds(Cond::Overflow)), 4), "b.vs 0x4");
    assert_eq!(jump(Some(Flag::Zero(W, x(3))), (2 << 20) - 4), "cbz w3, 0x1ffffc");
    assert_eq!(jump(Some(!Flag::Zero(X, x(3))), 1 << 20), "cbnz x3, 0x100000");
    assert_eq!(jump(None, (129 << 20) - 4), "b 0x80ffffc");
    let others = decoded(|asm| {
        let label = asm.placed_label(8);
        asm.load_label_address(x(16), label);
        asm.call_label(label);
    });
    assert_eq!(others, "adr x16, 0x8; bl 0x8");
}

#[test]
fn every_pattern_is_an_immediate_and_its_neighbours_are_not() {
    let mut patterns = BTreeSet::new();
    for size in [2, 4, 8, 16, 32, 64] {
        for ones in 1..size {
            let repeated = (0..64).filter(|bit| bit % size < ones).fold(0u64, |bits, bit| bits | 1 << bit);
            patterns.extend((0..size).map(|rotation| repeated.rotate_right(rotation)));
        }
    }
    assert_eq!(patterns.len(), 5334);
    for &bits in &patterns {
        let text = decoded(|asm| asm.logic(Logic::Xor, X, x(1), x(2), Operand::Immediate(bits as i64)));
        assert_eq!(text, format!("eor x1, x2, #{bits:#x}"));
        if bits.rotate_right(32) == bits {
            let text = decoded(|asm| asm.logic(Logic::Xor, W, x(1), x(2), bits as i32));
            assert_eq!(text, format!("eor w1, w2, #{:#x}", bits as u32));
        }
        for other in (0..64).map(|bit| bits ^ 1 << bit) {
            assert_eq!(fits_logic(X, other as i64), patterns.contains(&other), "{other:#x}");
        }
    }
}

#[test]
fn every_small_double_is_an_immediate() {
    let mut count = 0;
    for bits in (1..=u64::from(u16::MAX)).map(|top| top << 48) {
        let written = operands(|asm| _ = asm.try_float_immediate(d(1), bits));
        if let [(opcode, [_, value, ..])] = written[..] {
            assert_eq!(
                (opcode, value),
                (a64::Opcode::FMOV, a64::Operand::ImmediateDouble(f64::from_bits(bits)))
            );
            count += 1;
        }
    }
    assert_eq!(count, 256);
    assert!(operands(|asm| _ = asm.try_float_immediate(d(1), 1f64.next_up().to_bits())).is_empty());
}
