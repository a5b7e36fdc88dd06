//! Compiles source and all its inner functions, as running every one of them would.

use ferrite_js_arena::{Job, Stop};
use ferrite_js_bytecode::{
    CompileError, Constant, ConstantId, Digests, Enclosing, Goal, Request, Unit, compile,
};

pub const SCRIPT: Goal = Goal::Script { strict: false };

#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    Syntax(String),
    Stopped(Stop),
}

/// Calls `visit` with each unit, outermost first, and the code around it.
pub fn compile_all(
    source: &str,
    goal: Goal,
    enclosing: &[Enclosing],
    job: &dyn Job,
    visit: &mut dyn FnMut(Unit, &[Enclosing]),
) -> Result<(), Refusal> {
    compile_all_with(source, goal, enclosing, [Digests::Unused; 2], job, visit)
}

/// As `compile_all`, with digests for the outermost code and for the rest.
pub fn compile_all_with(
    source: &str,
    goal: Goal,
    enclosing: &[Enclosing],
    [digests, inner_digests]: [Digests; 2],
    job: &dyn Job,
    visit: &mut dyn FnMut(Unit, &[Enclosing]),
) -> Result<(), Refusal> {
    let request = Request {
        source: source.as_bytes(),
        goal,
        enclosing,
        check_regexp: &|_, _| Ok(Ok(())),
        digests,
        is_eager: false,
        hash_seed: 1,
    };
    let bytes = compile(&request, job).map_err(|error| match error {
        CompileError::Syntax { message, .. } => {
            Refusal::Syntax(String::from_utf8_lossy(&message).into_owned())
        }
        CompileError::Stopped(stop) => Refusal::Stopped(stop),
    })?;
    let unit = Unit::new(&bytes);
    visit(unit, enclosing);
    for id in 0..unit.constant_count() {
        if let Constant::Function(summary) = unit.constant(ConstantId(id))
            && summary.unit.is_none()
        {
            let chain = [&[Enclosing { unit, scope: summary.scope }], enclosing].concat();
            compile_all_with(source, Goal::Function(summary), &chain, [inner_digests; 2], job, visit)?;
        }
    }
    Ok(())
}
