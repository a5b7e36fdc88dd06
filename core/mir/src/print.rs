//! The text form. Constants appear where they are used, and helpers are numbered rather than shown
//! by address, so that the text is the same in every run.

use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};

use crate::{Address, Block, Condition, Function, Instruction, Terminator, Type, Value};

impl Display for Value {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "v{}", self.0)
    }
}

impl Display for Block {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "b{}", self.0)
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{:?} {:?}", self.tier(), self.kind())?;
        let mut helpers = Vec::new();
        for block in self.blocks() {
            write!(out, "{block}")?;
            if !self.parameters(block).is_empty() {
                let typed =
                    |value| fmt::from_fn(move |out| write!(out, "{value}: {:?}", self.type_of(value)));
                write!(out, "({})", list(self.parameters(block), typed))?;
            }
            writeln!(out, ":{}", if self.is_marked_cold(block) { " cold" } else { "" })?;
            for value in self.instructions(block) {
                out.write_str("  ")?;
                if let Some(ty) = self.result_type(value) {
                    write!(out, "{value}: {ty:?} = ")?;
                }
                self.write_instruction(value, &mut helpers, out)?;
                writeln!(out)?;
            }
            if let Some(terminator) = self.terminator(block) {
                out.write_str("  ")?;
                self.write_terminator(terminator, out)?;
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

fn list<T: Copy, D: Display>(items: &[T], show: impl Fn(T) -> D) -> impl Display {
    fmt::from_fn(move |out| {
        for (position, &item) in items.iter().enumerate() {
            write!(out, "{}{}", if position == 0 { "" } else { ", " }, show(item))?;
        }
        Ok(())
    })
}

impl Function {
    fn show(&self, value: Value) -> impl Display {
        fmt::from_fn(move |out| {
            // An invalid function must print too, since that is how it gets debugged.
            let known = (value.index() < self.value_count()).then(|| self.as_constant(value)).flatten();
            let Some(constant) = known else { return value.fmt(out) };
            if constant.untrusted {
                out.write_str("untrusted ")?;
            }
            match self.type_of(value) {
                Type::I32 => write!(out, "{}", constant.bits as i32),
                Type::I64 => write!(out, "{:#x}", constant.bits),
                Type::F64 => write!(out, "f64:{:#x}", constant.bits),
            }
        })
    }

    fn show_all(&self, values: &[Value]) -> impl Display {
        list(values, |value| self.show(value))
    }

    fn show_condition(&self, Condition { kind, lhs, rhs }: Condition) -> impl Display {
        fmt::from_fn(move |out| write!(out, "{kind:?}({})", self.show_all(&[lhs, rhs])))
    }

    fn show_address(&self, address: Address) -> impl Display {
        fmt::from_fn(move |out| {
            write!(out, "[{:?}", address.space)?;
            if let Some(base) = address.base {
                write!(out, "+{}", self.show(base))?;
            }
            if let Some((index, scale)) = address.index {
                write!(out, "+{}*{}", self.show(index), scale as u8)?;
            }
            write!(out, "{:+}]", address.offset)
        })
    }

    fn write_instruction(
        &self,
        value: Value,
        helpers: &mut Vec<usize>,
        out: &mut Formatter<'_>,
    ) -> fmt::Result {
        match *self.instruction(value) {
            Instruction::Constant(_) | Instruction::Parameter(_) => self.show(value).fmt(out),
            Instruction::Unary { op, operand } => write!(out, "{op:?} {}", self.show(operand)),
            Instruction::Binary { op, lhs, rhs } => write!(out, "{op:?} {}", self.show_all(&[lhs, rhs])),
            Instruction::Checked { op, lhs, rhs, overflow } => {
                write!(out, "Checked{op:?} {} else {overflow}", self.show_all(&[lhs, rhs]))
            }
            Instruction::Pack { high, low } => write!(out, "Pack {high:#x}, {}", self.show(low)),
            Instruction::Load { access, address } => {
                write!(out, "Load{access:?} {}", self.show_address(address))
            }
            Instruction::Store { access, address, value } => {
                write!(out, "Store{access:?} {}, {}", self.show_address(address), self.show(value))
            }
            Instruction::SetIf(condition) => write!(out, "SetIf {}", self.show_condition(condition)),
            Instruction::Select { condition, if_true, if_false } => {
                write!(
                    out,
                    "Select {}, {}",
                    self.show_condition(condition),
                    self.show_all(&[if_true, if_false])
                )
            }
            Instruction::Guard { condition, otherwise } => {
                write!(out, "Guard {} else {otherwise}", self.show_condition(condition))
            }
            Instruction::CountDown { offset, amount, otherwise } => {
                write!(
                    out,
                    "CountDown {}, {amount} else {otherwise}",
                    self.show_address(Address::context(offset))
                )
            }
            Instruction::InvalidationPoint { otherwise } => write!(out, "InvalidationPoint else {otherwise}"),
            Instruction::FrameOffset => out.write_str("FrameOffset"),
            Instruction::MoveFrame(bytes) => write!(out, "MoveFrame {}", self.show(bytes)),
            Instruction::StackPointer => out.write_str("StackPointer"),
            Instruction::CallHelper { helper, arguments } => {
                let number = helpers.iter().position(|&seen| seen == helper as usize).unwrap_or_else(|| {
                    helpers.push(helper as usize);
                    helpers.len() - 1
                });
                write!(out, "CallHelper h{number}({})", self.show_all(self.values(arguments)))
            }
            Instruction::CallCode { target, frame_delta } => {
                write!(out, "CallCode {}, Frame{frame_delta:+}", self.show(target))
            }
        }
    }

    fn write_terminator(&self, terminator: &Terminator, out: &mut Formatter<'_>) -> fmt::Result {
        match *terminator {
            Terminator::Jump { target, arguments } => {
                write!(out, "Jump {target}({})", self.show_all(self.values(arguments)))
            }
            Terminator::Branch { condition, if_true, if_false } => {
                write!(out, "Branch {} then {if_true} else {if_false}", self.show_condition(condition))
            }
            Terminator::Switch { index, table, default } => {
                write!(
                    out,
                    "Switch {} [{}] else {default}",
                    self.show(index),
                    list(self.table(table), |block| block)
                )
            }
            Terminator::Return(value) => write!(out, "Return {}", self.show(value)),
            Terminator::Exit(token) => write!(out, "Exit {token}"),
        }
    }
}
