//! Inner functions: their summaries, their names, and the closures that are made of them.
//!
//! A function has no slots for its home object or its class's fields. One that needs them is created
//! inside a small scope of its own that binds them.

use ferrite_js_arena::JobVec;
use ferrite_js_syntax::ast::{self, FunctionId, FunctionSyntax, Node, NodeId};
use ferrite_js_syntax::{self as syntax, Name};

use super::recorded::{Level, Outer};
use super::scopes::{State, Storage, Variable, VariableKind};
use super::{Compiled, Compiler, Fault, compile_within};
use crate::{
    Constant, ConstantId, FunctionFlags, FunctionKind, FunctionSummary, Goal, MethodKind, Reg, Request,
    opcodes as op,
};

/// The high byte of a summary's flags holds the parser's own flags, and this one, which marks the
/// second of two kinds of function that the engine does not tell apart.
const SECOND_VARIANT: FunctionFlags = FunctionFlags::from_bits_retain(1 << 15);
const PARSER_FLAGS_SHIFT: u32 = 8;

/// Each kind of the parser's, the engine's name for it, and whether it is the second variant of that.
const KINDS: [(ast::FunctionKind, FunctionKind, bool); 10] = [
    (ast::FunctionKind::Plain, FunctionKind::Normal, false),
    (ast::FunctionKind::NamedExpression, FunctionKind::Normal, true),
    (ast::FunctionKind::Arrow, FunctionKind::Arrow, false),
    (ast::FunctionKind::Method, FunctionKind::Method, false),
    (ast::FunctionKind::Getter, FunctionKind::Getter, false),
    (ast::FunctionKind::Setter, FunctionKind::Setter, false),
    (ast::FunctionKind::BaseConstructor, FunctionKind::BaseConstructor, false),
    (ast::FunctionKind::DerivedConstructor, FunctionKind::DerivedConstructor, false),
    (ast::FunctionKind::InstanceInitializer, FunctionKind::Initializer, false),
    (ast::FunctionKind::StaticInitializer, FunctionKind::Initializer, true),
];

pub(super) fn unit_flags(syntax: ast::FunctionFlags) -> FunctionFlags {
    let mut flags = FunctionFlags::empty();
    flags.set(FunctionFlags::STRICT, syntax.contains(ast::FunctionFlags::STRICT));
    flags.set(FunctionFlags::ASYNC, syntax.contains(ast::FunctionFlags::ASYNC));
    flags.set(FunctionFlags::GENERATOR, syntax.contains(ast::FunctionFlags::GENERATOR));
    flags
}

fn kind_and_flags(syntax: FunctionSyntax) -> (FunctionKind, FunctionFlags) {
    let &(_, kind, is_second) = KINDS.iter().find(|entry| entry.0 == syntax.kind).unwrap_or(&KINDS[0]);
    let mut flags = FunctionFlags::from_bits_retain(u16::from(syntax.flags.bits()) << PARSER_FLAGS_SHIFT);
    flags.set(SECOND_VARIANT, is_second);
    (kind, flags | unit_flags(syntax.flags))
}

/// The inverse of [`kind_and_flags`].
pub(super) fn syntax_of(summary: FunctionSummary) -> FunctionSyntax {
    let variant = (summary.kind, summary.flags.contains(SECOND_VARIANT));
    FunctionSyntax {
        kind: KINDS.iter().find(|entry| (entry.1, entry.2) == variant).unwrap_or(&KINDS[0]).0,
        flags: ast::FunctionFlags::from_bits_truncate((summary.flags.bits() >> PARSER_FLAGS_SHIFT) as u8),
        parse_start: summary.parse_start,
        end: summary.source_end,
    }
}

/// The name that a function or class gets if it has none of its own.
#[derive(Clone, Copy)]
pub(super) enum Naming {
    Static(Name),
    /// A property key.
    Computed(Reg),
}

impl Compiler<'_, '_, '_> {
    /// The specification's NamedEvaluation, for any expression.
    pub(super) fn named(&mut self, node: NodeId, naming: Naming, dst: Option<Reg>) -> Compiled<Reg> {
        match self.ast.node(node) {
            Node::Function(function) => {
                let naming = self.ast.functions[function].name.map_or(naming, Naming::Static);
                let dst = self.destination(dst);
                self.closure(function, naming, MethodKind::Method, dst).map(|()| dst)
            }
            Node::Class(class) => self.class(node, class, naming, dst),
            _ => self.expression(node, dst),
        }
    }

    #[inline(never)]
    pub(super) fn closure(
        &mut self,
        function: FunctionId,
        naming: Naming,
        kind: MethodKind,
        dst: Reg,
    ) -> Compiled {
        let name = match (naming, kind) {
            (Naming::Computed(_), _) => self.string(Name::EMPTY),
            (Naming::Static(name), MethodKind::Method) => self.string(name),
            (Naming::Static(name), MethodKind::Getter) => self.phrase("get ", name, ""),
            (Naming::Static(name), MethodKind::Setter) => self.phrase("set ", name, ""),
        };
        let function = self.function_constant(function, name)?;
        let (mark, env) = (self.mark(), self.environment(None));
        self.emit(op::NewClosure { function, env, dst });
        self.release(mark);
        if let Naming::Computed(key) = naming {
            self.emit(op::SetFunctionName { function: dst, key, kind });
        }
        Ok(())
    }

    pub(super) fn function_constant(
        &mut self,
        function: FunctionId,
        name: ConstantId,
    ) -> Compiled<ConstantId> {
        let ast::FunctionSummary { syntax, start, length, .. } = self.ast.functions[function];
        let (kind, flags) = kind_and_flags(syntax);
        let mut summary = FunctionSummary {
            kind,
            flags: flags | (self.header.flags & FunctionFlags::BUILTIN),
            length: u16::try_from(length).map_err(|_| self.code.fail(Fault::TooLarge))?,
            name,
            source_start: start,
            source_end: syntax.end,
            parse_start: syntax.parse_start,
            scope: self.record_scopes()?,
            unit: None,
        };
        if self.request.is_eager || self.is_library() {
            summary.unit = Some(self.compile_now(summary)?);
        }
        Ok(self.constant(Constant::Function(summary)))
    }

    #[inline(never)]
    fn compile_now(&mut self, summary: FunctionSummary) -> Compiled<ConstantId> {
        let mut levels = JobVec::new(self.job.allocator());
        levels.push(Level { scopes: self.scopes.recorder.bytes(), innermost: summary.scope })?;
        levels.extend_from_slice(self.outer.levels())?;
        let request = Request { goal: Goal::Function(summary), ..*self.request };
        let compiled = compile_within(&request, Outer::new(&levels), self.job);
        drop(levels);
        match compiled {
            Ok(unit) => Ok(self.constants.pool.add(Constant::Unit(&unit))?),
            Err(syntax::Error::Stopped(stop)) => Err(self.code.fail(Fault::Stopped(stop))),
            // The function has been checked, so only its size can be at fault.
            Err(syntax::Error::Syntax(_)) => Err(self.code.fail(Fault::TooLarge)),
        }
    }

    /// Opens a scope that binds each name: to a slot if it is needed, and otherwise to undefined.
    pub(super) fn enter_function_slots(&mut self, variables: &[(Name, bool)]) -> Compiled {
        self.begin_scope()?;
        let size = variables.iter().filter(|&&(_, is_needed)| is_needed).count() as u32;
        let env = (size > 0).then(|| self.new_environment(size, size));
        let mut slots = 0..size;
        for &(name, is_needed) in variables {
            let slot = if is_needed { env.zip(slots.next()) } else { None };
            let storage =
                slot.map_or(Storage::Undefined, |(env, slot)| Storage::Slot { env, slot, copy: None });
            self.declare(
                name,
                Variable { kind: VariableKind::Synthetic, storage, state: State::Initialized },
            )?;
        }
        Ok(())
    }

    /// Makes the closure of the method `node` of the object `home`, in a new temporary.
    pub(super) fn method(
        &mut self,
        node: NodeId,
        home: Reg,
        naming: Naming,
        kind: MethodKind,
    ) -> Compiled<Reg> {
        let Node::Function(function) = self.ast.node(node) else {
            unreachable!("a method's value is a function")
        };
        self.closure_with_home(function, home, naming, kind)
    }

    pub(super) fn closure_with_home(
        &mut self,
        function: FunctionId,
        home: Reg,
        naming: Naming,
        kind: MethodKind,
    ) -> Compiled<Reg> {
        self.descend()?;
        let dst = self.temporary();
        if !self.ast.functions[function].uses_home_object {
            return self.closure(function, naming, kind, dst).map(|()| dst);
        }
        self.enter_function_slots(&[(Name::HOME_OBJECT, true)])?;
        self.initialize(Name::HOME_OBJECT, home)?;
        self.closure(function, naming, kind, dst)?;
        self.leave_scope().map(|()| dst)
    }
}
