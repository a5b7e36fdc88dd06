//! Prints a unit for `--dump=bytecode` and for tests.

use core::fmt;

use crate::{Constant, Unit, Usage};

impl fmt::Display for Unit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header = self.header();
        writeln!(f, "  parameters: {}, registers: {}", header.parameter_count, header.register_count)?;
        for (pc, instruction) in self.instructions() {
            write!(f, "{pc:6}  {instruction:?}")?;
            let mut result = Ok(());
            instruction.for_each_operand(&mut |usage| {
                result = result.and_then(|()| match usage {
                    Usage::Jump(offset) | Usage::ForwardJump(offset) => write!(f, " -> {}", offset.from(pc)),
                    Usage::Constant(id) => self.print_constant(self.constant(id), f),
                    _ => Ok(()),
                });
            });
            result?;
            writeln!(f)?;
        }
        for handler in self.handlers() {
            let (start, end) = (handler.start, handler.end);
            writeln!(f, "  catch {start}..{end} -> {} in {:?}", handler.target, handler.register)?;
        }
        Ok(())
    }
}

impl Unit<'_> {
    fn print_constant(self, constant: Constant<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match constant {
            Constant::String(text) => write!(f, " \"{}\"", text.escape_ascii()),
            Constant::BigInt(text) => write!(f, " {}n", text.escape_ascii()),
            Constant::Symbol(name) => write!(f, " @@{name:?}"),
            Constant::Function(summary) => {
                write!(f, " function {}", self.string(summary.name).escape_ascii())
            }
            Constant::Excerpt(excerpt) => write!(f, " source {}..{}", excerpt.start, excerpt.end),
            Constant::Template(_) | Constant::Unit(_) | Constant::Data(_) => Ok(()),
        }
    }
}
