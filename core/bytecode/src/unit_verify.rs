//! Checks a unit once, so that the interpreter can read operands unchecked: every register, constant
//! and cache is in range, and control never leaves the code or lands inside an instruction.

use ferrite_js_arena::{JobAllocator, JobVec, Stop};

use crate::{FunctionFlags, Op, Opcode, Reg, Unit, Usage, opcodes};

/// Why a unit was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InvalidUnit {
    /// A fault of the compiler, at this code offset.
    Malformed(u32),
    Stopped(Stop),
}

pub fn verify(unit: Unit<'_>, allocator: JobAllocator<'_>) -> Result<(), InvalidUnit> {
    let code = unit.code();
    let header = unit.header();
    let register_count = u32::from(header.register_count);

    let mut starts = JobVec::new(allocator);
    starts.resize(code.len().div_ceil(8), 0u8).map_err(InvalidUnit::Stopped)?;
    let (mut end, mut falls_through) = (0, true);
    while let Some(&byte) = code.get(end) {
        let opcode = Opcode::ALL.get(usize::from(byte)).ok_or(InvalidUnit::Malformed(end as u32))?;
        starts[end / 8] |= 1 << (end % 8);
        end += opcode.size();
        falls_through = opcode.falls_through();
    }
    let parameters_end = u32::from(Reg::FIRST_PARAMETER.0) + u32::from(header.parameter_count);
    if end != code.len() || falls_through || parameters_end > register_count {
        return Err(InvalidUnit::Malformed(end as u32));
    }
    let is_start = |pc: u32| starts.get(pc as usize / 8).is_some_and(|byte| byte & (1 << (pc % 8)) != 0);
    let in_frame = |first: u32, end: u32| first >= u32::from(Reg::CALLEE.0) && end <= register_count;
    let constant_count = unit.constant_count();

    let (mut rest, mut table_entries_due) = (code, 0);
    while let [byte, operands @ ..] = rest {
        let (pc, opcode) = ((code.len() - rest.len()) as u32, Opcode::ALL[usize::from(*byte)]);
        let mut valid = match opcode {
            Opcode::Jump => true,
            _ if table_entries_due > 0 => false,
            Opcode::CreateArguments
            | Opcode::CreateMappedArguments
            | Opcode::CreateRest
            | Opcode::ArgumentCount
            | Opcode::ArgumentAt
            | Opcode::CallApplyArguments
            | Opcode::ConstructForward => header.flags.contains(FunctionFlags::VARIADIC),
            _ => true,
        };
        table_entries_due = match opcode {
            Opcode::Switch => opcodes::Switch::decode(rest).count,
            _ => table_entries_due.saturating_sub(1),
        };
        rest = operands;
        for role in opcode.roles().iter().map_while(|role| *role) {
            valid &= match role.usage(rest) {
                Usage::Read(range) => range.is_empty() || in_frame(range.start, range.end),
                Usage::Write(range) | Usage::Update(range) => {
                    range.start > u32::from(Reg::CALLEE.0) && in_frame(range.start, range.end)
                }
                Usage::Call(window) | Usage::CallWithoutThis(window) => {
                    let base = u32::from(window.base.0);
                    let size = u32::from(Reg::FIRST_PARAMETER.0) + u32::from(window.argument_count);
                    base >= parameters_end && in_frame(base, base + size)
                }
                Usage::Constant(id) => id.0 < constant_count,
                Usage::Cache(words) => words.end <= header.cache_words,
                Usage::Jump(offset) => is_start(offset.from(pc)),
                Usage::ForwardJump(offset) => offset.0 > 0 && is_start(offset.from(pc)),
                Usage::Immediate => true,
            };
            rest = &rest[role.size()..];
        }
        if !valid {
            return Err(InvalidUnit::Malformed(pc));
        }
    }
    if table_entries_due > 0 {
        return Err(InvalidUnit::Malformed(end as u32));
    }
    for handler in unit.handlers() {
        let register = u32::from(handler.register.0);
        if !is_start(handler.target) || !in_frame(register, register + 1) {
            return Err(InvalidUnit::Malformed(handler.target));
        }
    }
    Ok(())
}
