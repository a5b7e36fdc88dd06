//! Each operation, as iced-x86 decodes it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use ferrite_js_mir::regalloc::Register;
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions};

use super::Width::{Byte, Dword, Qword, Word};
use super::{Alu, Assembler, Flag, FloatOp, Memory, Rounding, Shift};
use crate::convention::{R8, RAX, RCX, RDI, RSI, RSP, XMM0};

const NAMES: [&str; 16] = [
    "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14",
    "r15",
];
const XMM9: Register = Register(XMM0.0 + 9);

fn decoded(write: impl FnOnce(&mut Assembler)) -> String {
    let (mut asm, mut formatter) = (Assembler::default(), IntelFormatter::new());
    write(&mut asm);
    formatter.options_mut().set_number_base(iced_x86::NumberBase::Decimal);
    formatter.options_mut().set_signed_immediate_operands(true);
    formatter.options_mut().set_memory_size_options(MemorySizeOptions::Minimal);
    let show = |instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        text
    };
    Decoder::new(64, asm.bytes(), DecoderOptions::NONE).into_iter().map(show).collect::<Vec<_>>().join("; ")
}

#[test]
fn every_base_index_and_displacement() {
    let registers = || (0..16).map(Register).zip(NAMES);
    for ((base, base_name), offset) in
        registers().flat_map(|base| [0, 127, -128, 128, i32::MIN].map(|it| (base, it)))
    {
        let (at, suffix) =
            (Memory::at(base, offset), if offset == 0 { String::new() } else { format!("{offset:+}") });
        assert_eq!(decoded(|asm| asm.mov(Qword, base, at)), format!("mov {base_name},[{base_name}{suffix}]"));
        for ((index, name), scale) in
            registers().zip([2, 4, 8].into_iter().cycle()).filter(|((index, _), _)| *index != RSP)
        {
            let text = decoded(|asm| asm.lea(Dword, R8, at.indexed(index, scale)));
            assert_eq!(text, format!("lea r8d,[{base_name}+{name}*{scale}{suffix}]"));
        }
    }
}

#[test]
fn every_operation() {
    const AT: Memory = Memory { base: RAX, index: None, offset: 0 };
    type Case = (fn(&mut Assembler), &'static str);
    let cases: &[Case] = &[
        (|asm| asm.mov(Qword, XMM9, XMM0), "movaps xmm9,xmm0"),
        (|asm| asm.mov(Qword, XMM9, RDI), "movq xmm9,rdi"),
        (|asm| asm.mov(Qword, R8, XMM9), "movq r8,xmm9"),
        (|asm| asm.mov(Dword, XMM9, AT), "movss xmm9,[rax]"),
        (|asm| asm.mov_bits(R8, 5), "mov r8d,5"),
        (|asm| asm.mov_bits(R8, u64::MAX), "mov r8,-1"),
        (|asm| asm.mov_bits(R8, 1 << 32), "mov r8,4294967296"),
        (|asm| asm.store(Byte, AT, RSI), "mov [rax],sil"),
        (|asm| asm.store(Word, AT, R8), "mov [rax],r8w"),
        (|asm| asm.store(Word, AT, 300), "mov word ptr [rax],300"),
        (|asm| asm.store(Qword, AT, XMM9), "movsd [rax],xmm9"),
        (|asm| asm.zero_extend(Byte, RAX, RDI), "movzx eax,dil"),
        (|asm| asm.zero_extend(Word, RAX, AT), "movzx eax,word ptr [rax]"),
        (|asm| asm.sign_extend(Byte, R8, RCX), "movsx r8d,cl"),
        (|asm| asm.sign_extend(Dword, R8, RCX), "movsxd r8,ecx"),
        (|asm| asm.mov_if(Flag::Less, R8, RCX), "cmovl r8,rcx"),
        (|asm| asm.set_if(!Flag::Parity, RSI), "setnp sil"),
        (|asm| asm.swap_bytes(R8), "bswap r8"),
        (|asm| asm.alu(Alu::Sub, Qword, R8, RCX), "sub r8,rcx"),
        (|asm| asm.alu(Alu::Or, Dword, RCX, AT), "or ecx,[rax]"),
        (|asm| asm.alu(Alu::And, Qword, AT, -2), "and qword ptr [rax],-2"),
        (|asm| asm.alu(Alu::Add, Dword, RCX, 128), "add ecx,128"),
        (|asm| asm.alu(Alu::Compare, Byte, AT, 100), "cmp byte ptr [rax],100"),
        (|asm| asm.test(Byte, RDI.into(), 1.into()), "test dil,1"),
        (|asm| asm.test(Qword, R8.into(), AT.into()), "test [rax],r8"),
        (|asm| asm.multiply(Dword, R8, AT), "imul r8d,[rax]"),
        (|asm| asm.multiply_by(Qword, R8, RCX.into(), 1000), "imul r8,rcx,1000"),
        (|asm| asm.divide(Qword, R8.into()), "cqo; idiv r8"),
        (|asm| asm.shift(Shift::RightSigned, Dword, R8, RCX), "sar r8d,cl"),
        (|asm| asm.shift(Shift::Right, Qword, RAX, 32), "shr rax,32"),
        (|asm| asm.negate(Dword, R8), "neg r8d"),
        (|asm| asm.complement(Qword, RCX), "not rcx"),
        (|asm| asm.highest_bit(Dword, RAX, R8.into()), "bsr eax,r8d"),
        (|asm| asm.float(FloatOp::Compare, XMM9, XMM0), "ucomisd xmm9,xmm0"),
        (|asm| asm.float(FloatOp::Widen, XMM0, XMM9), "cvtss2sd xmm0,xmm9"),
        (|asm| asm.sign_mask(XMM9), "pcmpeqd xmm9,xmm9; psllq xmm9,63"),
        (|asm| asm.int_to_float(Qword, XMM9, RCX.into()), "cvtsi2sd xmm9,rcx"),
        (|asm| asm.truncate(R8, XMM9.into()), "cvttsd2si r8,xmm9"),
        (|asm| asm.round(Rounding::Up, XMM9, XMM0), "roundsd xmm9,xmm0,10"),
        (|asm| asm.float(FloatOp::Or, XMM0, XMM9), "orps xmm0,xmm9"),
        (|asm| asm.push(R8), "push r8"),
        (|asm| asm.call(R8), "call r8"),
        (|asm| asm.jump_indirect(AT), "jmp qword ptr [rax]"),
    ];
    for (write, text) in cases {
        assert_eq!(decoded(write), *text);
    }
}
