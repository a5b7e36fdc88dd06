//! The parts of instruction selection that every processor does alike.

use core::ops::Range;

use ferrite_js_mir::regalloc::{Need, Output, Program, Register, RegisterSet, Reuse, Step};
use ferrite_js_mir::{Address, Block, Declined, Function, Terminator, Type, Value};

/// A block whose steps have been described to the allocator.
pub struct SelectedBlock {
    /// The block.
    pub block: Block,
    /// Its part of the architecture's own list of instructions.
    pub instructions: Range<usize>,
    /// With its condition as the architecture wants it.
    pub terminator: Terminator,
    /// The terminator's step.
    pub terminator_step: Step,
}

/// The registers of calls.
pub struct Convention {
    /// Where helpers and compiled code return.
    pub result: Register,
    /// A helper's parameters after the context and the frame.
    pub helper_arguments: [Register; 4],
    /// What a helper need not preserve.
    pub clobbered_by_helper: RegisterSet,
    /// What compiled code need not preserve.
    pub clobbered_by_code: RegisterSet,
}

impl Convention {
    /// Describes a `CallHelper`.
    pub fn describe_helper_call(
        &self,
        program: &mut Program,
        call: Value,
        arguments: &[Value],
        cold: bool,
    ) -> Output {
        for (&argument, register) in arguments.iter().zip(self.helper_arguments) {
            program.operand(argument, Need::Anywhere, Reuse::IfDead);
            if !cold {
                program.prefer(argument, register);
            }
        }
        self.describe_call(program, call, self.clobbered_by_helper, cold)
    }

    /// Describes a `CallCode`.
    pub fn describe_code_call(
        &self,
        program: &mut Program,
        call: Value,
        target: Value,
        cold: bool,
    ) -> Output {
        program.operand(target, Need::Anywhere, Reuse::IfDead);
        self.describe_call(program, call, self.clobbered_by_code, cold)
    }

    /// A cold call declares no clobbers: it saves and restores what is live, so the hot path keeps its registers.
    fn describe_call(&self, program: &mut Program, call: Value, clobbers: RegisterSet, cold: bool) -> Output {
        if cold {
            program.prefer(call, self.result);
            Output { result: Some(call), ..Output::default() }
        } else {
            Output { result: Some(call), fixed: Some(self.result), clobbers }
        }
    }

    /// Describes a terminator and finishes its step. A branch's condition must have been described already.
    pub fn finish_terminator(
        &self,
        program: &mut Program,
        function: &Function,
        terminator: &Terminator,
    ) -> Result<Step, Declined> {
        match *terminator {
            Terminator::Jump { target, arguments } => {
                return Ok(program.jump(function, target, function.values(arguments)));
            }
            Terminator::Switch { index, .. } => program.operand(index, Need::Register, Reuse::Never),
            Terminator::Return(value) => {
                program.operand(value, Need::Anywhere, Reuse::Never);
                program.prefer(value, self.result);
            }
            Terminator::Branch { .. } | Terminator::Exit(_) => {}
            _ => return Err(Declined::Unsupported),
        }
        terminator.for_each_successor(function, |successor| program.edge(successor));
        Ok(program.finish_step(Output::default()))
    }
}

/// An integer constant, sign-extended, if it may appear in the code as it is.
#[inline]
pub fn plain_integer(function: &Function, value: Value) -> Option<i64> {
    let constant = function.as_constant(value).filter(|constant| !constant.needs_blinding())?;
    match function.type_of(value) {
        Type::I32 => Some((constant.bits as i32).into()),
        Type::I64 => Some(constant.bits as i64),
        Type::F64 => None,
    }
}

/// Moves an address's constants into its offset.
#[inline]
pub fn simplify(function: &Function, mut address: Address) -> Address {
    let moved = |offset: i32, value, scale: i32| {
        let units = i32::try_from(plain_integer(function, value)?).ok().filter(|&units| units >= 0)?;
        offset.checked_add(units.checked_mul(scale)?)
    };
    if let Some(offset) = address.base.and_then(|base| moved(address.offset, base, 1)) {
        address = Address { base: None, offset, ..address };
    }
    if let Some(offset) = address.index.and_then(|(index, scale)| moved(address.offset, index, scale as i32))
    {
        address = Address { index: None, offset, ..address };
    }
    address
}
