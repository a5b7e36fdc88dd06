//! Jumps, returns and throws.

use ferrite_js_bytecode::{Offset, Op, ThrownError, opcodes};

use super::execute;
use super::operators::truthiness;
use crate::interpreter::call::not_a;
use crate::interpreter::machine::branch;
use crate::interpreter::{Flow, Site, Step};
use crate::{ErrorKind, Result, Scope, Value, type_error};

execute!(Jump, fast | op, _ | Step::Jump(op.target));

macro_rules! tests {
    ($($name:ident: |$op:pat_param, $vm:pat_param, $value:ident| $test:expr;)*) => {$(
        execute! { $name [pure],
            fast |op, m| {
                let ($op, $vm, $value) = (op, m.vm, m.get(op.src));
                branch(Some($test), op.expect, op.target)
            },
        }
    )*};
}
tests! {
    JumpTruthy: |_, vm, value| truthiness(vm, value);
    JumpUndefined: |_, _, value| value.is_undefined();
    JumpNull: |_, _, value| value.is_null();
    JumpNullish: |_, _, value| value.is_nullish();
    JumpLooselyNull: |_, vm, value| value.is_loosely_null(vm);
    JumpEmpty: |_, _, value| value.is_empty();
    JumpObject: |_, _, value| value.is_object();
    JumpTypeOf: |op, vm, value| value.type_of(vm) == op.type_name;
}

execute! { Switch,
    fast |op, m| {
        let value = m.get(op.src);
        let int = value.as_int().or_else(|| Value::number(value.as_double()? + 0.0).as_int());
        match int.map(|int| int.wrapping_sub(op.low) as u32).filter(|&case| case < op.count) {
            Some(case) => Step::Jump(Offset((opcodes::Switch::SIZE + case as usize * opcodes::Jump::SIZE) as i32)),
            None => Step::Jump(op.default),
        }
    },
}

execute!(Return, fast | op, m | Step::Return(m.get(op.src)));
execute!(ReturnUndefined, fast | _, _ | Step::Return(Value::UNDEFINED));
execute! { Throw,
    slow |op, cx, at| {
        let thrown = at.get(op.src);
        if !op.is_rethrow {
            crate::StackTrace::note_throw(cx, thrown)?;
            #[cfg(feature = "debug")]
            cx.debugging.note_throw_statement();
        }
        Err(cx.throw(thrown))
    }
}

fn throw_constant<'s>(
    cx: &mut Scope<'s>,
    at: Site<'s>,
    kind: ErrorKind,
    message: ferrite_js_bytecode::ConstantId,
) -> Result<Flow<'s>> {
    let message = at.code().constant(cx, message)?.to_string(cx)?;
    let error = cx.new_error(kind, message)?;
    Err(cx.throw(error))
}

execute! { ThrowError,
    slow |op, cx, at| {
        let kind = match op.error {
            ThrownError::Type => ErrorKind::Type,
            ThrownError::Reference => ErrorKind::Reference,
            ThrownError::Syntax => ErrorKind::Syntax,
            ThrownError::CallersType => {
                let message = at.code().constant(cx, op.message)?;
                cx.set_message(format_args!("{}", message.show_bare(cx)));
                return Err(cx.throw_message_in(cx.callers_realm(), ErrorKind::Type));
            }
        };
        throw_constant(cx, at, kind, op.message)
    },
}

execute! { CheckObject,
    fast |op, m| if m.get(op.src).is_object() { Step::Next } else { Step::Slow },
    slow |op, cx, at| throw_constant(cx, at, ErrorKind::Type, op.message),
}

execute! { CheckCoercible,
    fast |op, m| if m.get(op.src).is_nullish() { Step::Slow } else { Step::Next },
    slow |op, cx, at| Err(type_error!(cx, "cannot destructure {}", at.get(op.src).show(cx))),
}

execute! { CheckIterable,
    fast |op, m| if m.get(op.src).is_nullish() { Step::Slow } else { Step::Next },
    slow |op, cx, at| Err(not_a(cx, at.get(op.iterable), "iterable")),
}

#[cfg(not(feature = "debug"))]
execute!(Debugger, fast | _, _ | Step::Next);

#[cfg(feature = "debug")]
execute! { Debugger,
    fast |_, m| if m.vm.debugging.is_attached() { Step::Slow } else { Step::Next },
    slow |_, cx, _| cx.announce_debugger_statement().map(|()| Flow::Next),
}
