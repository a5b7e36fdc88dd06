//! What a debugger needs to know of a unit: where its statements start, and where its variables live.
//!
//! No unit records this. The compiler always makes the same code of the same source, so it is run again when a
//! debugger asks, and takes notes. Code that was compiled before any debugger came is thus as open to it as any.

use core::ops::Range;

use ferrite_js_arena::{Job, JobVec, Stop};
use ferrite_js_syntax::ast::{FunctionKind, Node, NodeId};
use ferrite_js_syntax::{self as syntax, Name};

use super::recorded::Outer;
use super::scopes::{Local, State, Storage, VariableKind};
use super::{Compiler, Fault, Landmark, levels_of, with_tree};
use crate::{Goal, Op, Opcode, Reg, Request, Unit, opcodes as op};

/// The start of some code in which the same variables are in scope.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub pc: u32,
    /// The offset in the source of the statement that starts here, if one does.
    pub statement: Option<u32>,
    /// Whether it is in a `try` block that has a `catch`.
    pub is_guarded: bool,
    pub id: StretchId,
}

/// Counts the compiler's landmarks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StretchId(u32);

/// Where a variable's value is.
#[derive(Clone, Copy, Debug)]
pub enum Home {
    Register(Reg),
    /// In the environment in the register `env`, and also in the register `copy`.
    Slot {
        env: Reg,
        slot: u32,
        copy: Option<Reg>,
    },
    /// In an environment that the function closes over.
    Outer {
        hops: u32,
        slot: u32,
    },
    AlwaysUndefined,
}

/// Which scope a variable is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// A block, by its depth.
    Block(u32),
    Function,
    /// A scope of the code around, by its distance.
    Outer(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Variable<'a> {
    /// WTF-8. The receiver is called `this`.
    pub name: &'a [u8],
    pub owner: Owner,
    pub home: Home,
    pub is_constant: bool,
}

pub(super) struct Outliner<'job> {
    stretches: JobVec<'job, Stretch>,
    next_id: u32,
    /// The source of each `try` block with a `catch` that may still be open.
    guarded: JobVec<'job, Range<u32>>,
    wanted: Option<StretchId>,
    /// The locals that were in scope at the wanted stretch.
    locals: JobVec<'job, Local>,
}

/// Gives the stretches of `unit` in order, and shows `visit` the variables of the `wanted` one, innermost first.
/// It gives nothing unless `request` is what made the unit.
pub fn outline<'job>(
    request: &Request<'_>,
    unit: Unit<'_>,
    wanted: Option<StretchId>,
    visit: &mut dyn FnMut(Variable<'_>),
    job: &'job dyn Job,
) -> Result<JobVec<'job, Stretch>, Stop> {
    let (levels, allocator) = (levels_of(request, job)?, job.allocator());
    let outer = Outer::new(&levels);
    let outlined = with_tree(request, outer, job, |parsed| {
        let program = parsed.as_mut().map_err(|error| error.clone())?;
        let mut compiler = Compiler::new(program, request, outer, job);
        compiler.outliner = Some(Outliner {
            stretches: JobVec::new(allocator),
            next_id: 0,
            guarded: JobVec::new(allocator),
            wanted,
            locals: JobVec::new(allocator),
        });
        if compiler.unit().is_err()
            && let Fault::Stopped(stop) = compiler.code.fault()
        {
            return Err(stop.into());
        }
        let is_same =
            compiler.header == unit.header() && opcodes(&compiler.code.bytes).eq(opcodes(unit.code()));
        let Some(mut outliner) = compiler.outliner.take().filter(|_| is_same) else { return Ok(None) };
        let prologue = compiler.scopes.read_before_assignment.len() * op::LoadUndefined::SIZE;
        outliner.stretches.iter_mut().for_each(|stretch| stretch.pc += prologue as u32);
        outliner.stretches.retain(|stretch| (stretch.pc as usize) < unit.code().len());
        compiler.list_variables(&outliner.locals, visit);
        Ok(Some(outliner.stretches))
    });
    match outlined {
        Ok(Some(stretches)) => Ok(stretches),
        Ok(None) | Err(syntax::Error::Syntax(_)) => Ok(JobVec::new(allocator)),
        Err(syntax::Error::Stopped(stop)) => Err(stop),
    }
}

/// Constants are numbered differently in a unit whose inner functions were compiled with it.
fn opcodes(mut code: &[u8]) -> impl Iterator<Item = Opcode> {
    core::iter::from_fn(move || {
        let opcode = Opcode::ALL[usize::from(*code.first()?)];
        code = code.get(opcode.size()..)?;
        Some(opcode)
    })
}

impl Compiler<'_, '_, '_> {
    #[cold]
    pub(super) fn add_to_outline(&mut self, landmark: Landmark) {
        let Some(mut outliner) = self.outliner.take() else { return };
        let added = self.add_landmark(&mut outliner, landmark);
        self.code.attempt(added);
        self.outliner = Some(outliner);
    }

    fn add_landmark(&self, outliner: &mut Outliner<'_>, landmark: Landmark) -> Result<(), Stop> {
        let pc = self.code.bytes.len() as u32;
        let statement = match landmark {
            Landmark::Join => {
                // A statement that came to no code would seem to run on every path to here.
                for stretch in outliner.stretches.iter_mut().rev().take_while(|stretch| stretch.pc >= pc) {
                    (stretch.pc, stretch.statement) = (pc, None);
                }
                return Ok(());
            }
            Landmark::AfterScope => None,
            _ if !self.code.is_reachable() => return Ok(()),
            Landmark::End => match self.request.goal {
                Goal::Function(summary) if matches!(summary.kind, crate::FunctionKind::Initializer) => None,
                Goal::Function(summary) => Some(summary.source_end - 1),
                _ => None,
            },
            Landmark::Statement(node) => match self.ast.node(node) {
                Node::Try { block, handler: Some(handler), .. } => {
                    return outliner.guarded.push(self.ast.position(block)..self.ast.position(handler));
                }
                Node::Block { .. } | Node::Try { .. } | Node::Labelled { .. } | Node::DoWhile { .. } => {
                    return Ok(());
                }
                Node::Declaration { .. } | Node::FunctionDeclaration { .. } | Node::Empty => return Ok(()),
                _ => Some(self.start_of(node)),
            },
        };
        while outliner.stretches.last().is_some_and(|last| last.pc >= pc) {
            outliner.stretches.pop();
        }
        if let Some(offset) = statement {
            outliner.guarded.retain(|range| offset < range.end);
        }
        let id = StretchId(outliner.next_id);
        outliner.next_id += 1;
        if outliner.wanted == Some(id) {
            outliner.locals.extend_from_slice(&self.scopes.locals)?;
        }
        outliner.stretches.push(Stretch { pc, statement, is_guarded: !outliner.guarded.is_empty(), id })
    }

    /// A node's own position is that of its operator.
    fn start_of(&self, node: NodeId) -> u32 {
        let leftmost = |&node: &NodeId| match self.ast.node(node) {
            Node::Binary { left, .. } | Node::Logical { left, .. } | Node::Conditional { test: left, .. } => {
                Some(left)
            }
            Node::Assign { target, .. } | Node::CompoundAssign { target, .. } => Some(target),
            Node::LogicalAssign { target, .. } | Node::Update { target, .. } => Some(target),
            Node::Declarator { target, .. } => Some(target),
            Node::Member { object, .. } | Node::PrivateMember { object, .. } => Some(object),
            Node::Index { object, .. } | Node::Optional(object) | Node::OptionalChain(object) => Some(object),
            Node::Call { callee, .. } | Node::TaggedTemplate { tag: callee, .. } => Some(callee),
            Node::Sequence(list) => self.ast.list(list).first().copied(),
            _ => None,
        };
        core::iter::successors(Some(node), leftmost).map(|node| self.ast.position(node)).min().unwrap_or(0)
    }

    fn list_variables(&self, locals: &[Local], visit: &mut dyn FnMut(Variable<'_>)) {
        let this = self.names.text(Name::THIS);
        let mut show = |name: &[u8], variable: super::scopes::Variable, owner| {
            let is_named = match variable.kind {
                VariableKind::Synthetic => name == this,
                _ => !name.starts_with(b"#") && !name.starts_with(b"*"),
            };
            let home = match (variable.storage, variable.state) {
                (_, State::Uninitialized) | (Storage::Global, _) => return,
                // Unless the code reads it, nothing clears what an earlier frame left there.
                (Storage::Register(register), State::Unassigned)
                    if !self.scopes.read_before_assignment.contains(&register) =>
                {
                    return;
                }
                (Storage::Register(register), _) => Home::Register(register),
                (Storage::Slot { env, slot, copy }, _) => Home::Slot { env, slot, copy },
                (Storage::Outer { hops, slot, .. }, _) => Home::Outer { hops, slot },
                (Storage::Undefined, _) => Home::AlwaysUndefined,
            };
            let is_constant =
                matches!(variable.kind, VariableKind::Const | VariableKind::OwnName) || name == this;
            if is_named {
                visit(Variable { name, owner, home, is_constant });
            }
        };
        let function_depth = u32::from(self.root.body_scope.is_some());
        for scope in locals.chunk_by(|left, right| left.scope == right.scope).rev() {
            for local in scope {
                let owner =
                    if local.scope <= function_depth { Owner::Function } else { Owner::Block(local.scope) };
                show(self.names.text(local.name), local.variable, owner);
            }
        }
        let has_own_this = self.kind.map_or(self.outer.is_empty(), |kind| kind != FunctionKind::Arrow);
        if has_own_this && !locals.iter().any(|local| local.name == Name::THIS) {
            let (kind, state) = (VariableKind::Synthetic, State::Initialized);
            show(
                this,
                super::scopes::Variable { kind, storage: Storage::Register(Reg::THIS), state },
                Owner::Function,
            );
        }
        for (scope, distance) in self.outer.scopes().zip(0..) {
            scope.variables().for_each(|(name, variable)| show(name, variable, Owner::Outer(distance)));
        }
    }
}
