//! Calls and constructions. Each builds its callee's frame in a window at the top of the registers.

use ferrite_js_arena::JobVec;
use ferrite_js_syntax::Name;
use ferrite_js_syntax::ast::{List, Node, NodeId};

use super::places::Place;
use super::variables::IfMissing;
use super::{Compiled, Compiler};
use crate::unit_write::append;
use crate::{Constant, ConstantId, Reg, RegList, TemplatePart, ThrownError, Window, opcodes as op};

/// A call with more arguments than this passes them in an array, so that frames stay small.
const MAX_DIRECT_ARGUMENTS: usize = 255;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Receiver {
    /// The window's `this` has not been written.
    Undefined,
    InWindow,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Arguments {
    Direct,
    InArray,
}

impl Compiler<'_, '_, '_> {
    pub(super) fn open_window(&mut self) -> Window {
        Window { base: self.temporaries(Reg::FIRST_PARAMETER.0), argument_count: 0 }
    }

    /// Calls the function in `callee`. All operands are in registers that stay allocated.
    pub(super) fn call_registers(&mut self, callee: Reg, this: Reg, argument: Option<Reg>, dst: Reg) {
        let (mark, mut window) = (self.mark(), self.open_window());
        self.copy(callee, window.callee());
        self.copy(this, window.this());
        if let Some(argument) = argument {
            let register = self.temporary();
            self.copy(argument, register);
            window.argument_count = 1;
        }
        self.emit(op::Call { window, dst });
        self.release(mark);
    }

    fn get_method(&mut self, node: NodeId, object: Reg, name: Name, window: Window) {
        let (name, cache) = (self.string(name), self.cache());
        self.at(node);
        self.emit(op::GetMethod { object, name, cache, dst: window.callee() });
    }

    /// Opens a window that holds the value of `callee`, and allocates the call's destination below it.
    fn begin_call(&mut self, callee: NodeId, dst: Option<Reg>) -> Compiled<(Window, Receiver, Reg)> {
        // Evaluating the object first keeps a chain of method calls from needing a window per link.
        if let Node::Member { object, name } = self.ast.node(callee) {
            let (mark, object) = (self.mark(), self.value(object)?);
            self.release(mark);
            let (dst, window) = (self.destination(dst), self.open_window());
            self.get_method(callee, object, name, window);
            return Ok((window, Receiver::InWindow, dst));
        }
        let (dst, window) = (self.destination(dst), self.open_window());
        Ok((window, self.load_callee(callee, window)?, dst))
    }

    #[inline(never)]
    fn load_callee(&mut self, callee: NodeId, window: Window) -> Compiled<Receiver> {
        self.descend()?;
        let (mark, function, this) = (self.mark(), window.callee(), window.this());
        let mut receiver = Receiver::InWindow;
        match self.ast.node(callee) {
            Node::Identifier(name) if let Some(base) = self.find_binding_object(name, Some(this))? => {
                self.at(callee);
                self.load_dynamic(base, name, IfMissing::Throw, Some(function));
            }
            Node::Member { object, name } => {
                let object = self.value(object)?;
                self.get_method(callee, object, name, window);
            }
            Node::Index { object, key } => {
                self.value_into(object, this)?;
                match self.known_name(key) {
                    Some(name) => self.get_method(callee, this, name, window),
                    None => {
                        let key = self.value(key)?;
                        self.load(callee, Place::Element { object: this, key }, Some(function));
                    }
                }
            }
            Node::PrivateMember { object, name } => {
                self.value_into(object, this)?;
                self.load(callee, Place::Private { object: this, name }, Some(function));
            }
            Node::SuperMember(key) if let Some(name) = self.known_name(key) => {
                self.get_super_property(callee, name, Some(this), function);
            }
            Node::SuperMember(_) => {
                self.value_into(callee, function)?;
                self.load_synthetic(Name::THIS, Some(this));
            }
            Node::Optional(operand) => {
                receiver = self.load_callee(operand, window)?;
                self.cut_chain_if_nullish(function);
            }
            Node::OptionalChain(chain) => {
                let cut_short = [function, this].map(|dst| op::LoadUndefined { dst }.into());
                self.optional_chain(
                    &mut |me| me.load_callee(chain, window).map(|found| receiver = found),
                    &cut_short,
                )?;
            }
            _ => {
                self.value_into(callee, function)?;
                receiver = Receiver::Undefined;
            }
        }
        self.release(mark);
        Ok(receiver)
    }

    fn push_arguments(&mut self, arguments: &[NodeId], window: &mut Window) -> Compiled<Arguments> {
        let is_spread = |&argument: &NodeId| matches!(self.ast.node(argument), Node::Spread(_));
        if arguments.len() > MAX_DIRECT_ARGUMENTS || arguments.iter().any(is_spread) {
            let array = self.temporary();
            self.array(arguments, Some(array))?;
            window.argument_count = 1;
            return Ok(Arguments::InArray);
        }
        for &argument in arguments {
            self.push_value(argument)?;
        }
        window.argument_count = arguments.len() as u16;
        Ok(Arguments::Direct)
    }

    fn emit_call(&mut self, window: Window, receiver: Receiver, arguments: Arguments, dst: Reg) {
        match (receiver, arguments) {
            (Receiver::Undefined, Arguments::Direct) => self.emit(op::CallPlain { window, dst }),
            (Receiver::InWindow, Arguments::Direct) => self.emit(op::Call { window, dst }),
            (_, Arguments::InArray) => {
                self.fill_receiver(window, receiver);
                self.emit(op::CallSpread { window, dst });
            }
        }
        self.next_register = window.base;
    }

    fn fill_receiver(&mut self, window: Window, receiver: Receiver) {
        if receiver == Receiver::Undefined {
            self.emit(op::LoadUndefined { dst: window.this() });
        }
    }

    #[inline(never)]
    pub(super) fn call(
        &mut self,
        node: NodeId,
        callee: NodeId,
        arguments: List,
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        let arguments = self.ast.list(arguments);
        match (self.ast.node(callee), arguments) {
            (Node::Identifier(Name::EVAL), _) => return self.eval_call(node, callee, arguments, dst),
            (Node::Identifier(name), &[function, this, ref rest @ ..])
                if self.is_library() && self.names.text(name) == b"$call" =>
            {
                return self.call_with_receiver(function, this, rest, dst);
            }
            (Node::Member { object, name }, _)
                if self.is_library() && self.names.text(name).starts_with(b"$") =>
            {
                return self.call_as_method(name, object, arguments, dst);
            }
            (Node::Member { name: Name::APPLY, .. }, &[this, list])
                if self.lazy_arguments_at(list).is_some()
                    && !matches!(self.ast.node(this), Node::Spread(_)) =>
            {
                return self.apply_arguments(node, callee, this, list, dst);
            }
            _ => {}
        }
        let (mut window, receiver, dst) = self.begin_call(callee, dst)?;
        let arguments = self.push_arguments(arguments, &mut window)?;
        self.at_subject(node, callee);
        self.emit_call(window, receiver, arguments, dst);
        Ok(dst)
    }

    #[inline(never)]
    fn eval_call(
        &mut self,
        node: NodeId,
        callee: NodeId,
        arguments: &[NodeId],
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        let (env, scope) = (self.environment(None), self.record_scopes()?);
        let (mut window, receiver, dst) = self.begin_call(callee, dst)?;
        self.fill_receiver(window, receiver);
        let spread = self.push_arguments(arguments, &mut window)? == Arguments::InArray;
        self.at_subject(node, callee);
        self.emit(op::CallEval { window, env, scope, spread, dst });
        Ok(dst)
    }

    /// The library's `$call(function, this, ...arguments)`.
    #[inline(never)]
    fn call_with_receiver(
        &mut self,
        function: NodeId,
        this: NodeId,
        arguments: &[NodeId],
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        let (dst, mut window) = (self.destination(dst), self.open_window());
        self.value_into(function, window.callee())?;
        self.value_into(this, window.this())?;
        let arguments = self.push_arguments(arguments, &mut window)?;
        self.emit_call(window, Receiver::InWindow, arguments, dst);
        Ok(dst)
    }

    /// In the library, `this.$name(...)` is `$call($name, this, ...)`, so no patched prototype changes it.
    fn call_as_method(
        &mut self,
        name: Name,
        this: NodeId,
        arguments: &[NodeId],
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        let (dst, mut window) = (self.destination(dst), self.open_window());
        let mark = self.mark();
        self.load_name(name, IfMissing::Throw, Some(window.callee()))?;
        self.release(mark);
        self.value_into(this, window.this())?;
        let arguments = self.push_arguments(arguments, &mut window)?;
        self.emit_call(window, Receiver::InWindow, arguments, dst);
        Ok(dst)
    }

    /// `f.apply(this, arguments)`, which needs no arguments object if `apply` is the built-in one.
    #[inline(never)]
    fn apply_arguments(
        &mut self,
        node: NodeId,
        callee: NodeId,
        this: NodeId,
        list: NodeId,
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        let arguments = self.lazy_arguments_at(list).expect("the caller has checked");
        let (mut window, _, dst) = self.begin_call(callee, dst)?;
        self.push_arguments(&[this], &mut window)?;
        self.temporary();
        self.at_subject(node, callee);
        self.emit(op::CallApplyArguments { window, arguments, dst });
        Ok(dst)
    }

    #[inline(never)]
    pub(super) fn construct(
        &mut self,
        node: NodeId,
        callee: NodeId,
        arguments: List,
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        let (dst, mut window) = (self.destination(dst), self.open_window());
        self.value_into(callee, window.callee())?;
        let arguments = self.push_arguments(self.ast.list(arguments), &mut window)?;
        self.at_subject(node, callee);
        if arguments == Arguments::InArray {
            self.copy(window.callee(), window.this());
            self.emit(op::ConstructSpread { window, dst });
        } else {
            self.emit(op::New { window, dst });
        }
        self.finish_construct(window, dst);
        Ok(dst)
    }

    pub(super) fn finish_construct(&mut self, window: Window, result: Reg) {
        self.emit(op::ConstructResult { this: window.this(), result });
        self.next_register = window.base;
    }

    #[inline(never)]
    pub(super) fn super_call(&mut self, node: NodeId, arguments: List, dst: Option<Reg>) -> Compiled<Reg> {
        let (result, mut window) = (self.workspace(dst), self.open_window());
        let (mark, object) = (self.mark(), self.load_synthetic(Name::ACTIVE_FUNCTION, None));
        self.emit(op::GetPrototype { object, dst: window.callee() });
        self.release(mark);
        self.load_synthetic(Name::NEW_TARGET, Some(window.this()));
        let arguments = self.push_arguments(self.ast.list(arguments), &mut window)?;
        self.at(node);
        match arguments {
            Arguments::Direct => self.emit(op::Construct { window, dst: result }),
            Arguments::InArray => self.emit(op::ConstructSpread { window, dst: result }),
        }
        self.finish_construct(window, result);

        let (this, is_first) = (self.resolve(Name::THIS).storage, self.label());
        let src = self.read(this, None);
        self.emit(op::JumpEmpty { src, expect: true, target: is_first.target() });
        self.throw_error(ThrownError::Reference, "'super()' has already been called", Name::EMPTY, "");
        self.bind(is_first);
        self.write(this, result);
        self.initialize_fields(result);
        Ok(self.deliver(result, dst))
    }

    #[inline(never)]
    pub(super) fn tagged_template(
        &mut self,
        node: NodeId,
        tag: NodeId,
        parts: List,
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        let parts = self.ast.list(parts);
        let (mut window, receiver, dst) = self.begin_call(tag, dst)?;
        let (constant, first) = (self.template_site(node, parts)?, self.temporary());
        self.emit(op::LoadConst { constant, dst: first });
        let mut substitutions = parts.iter().skip(1).step_by(2);
        window.argument_count = 1;
        let arguments = if substitutions.len() < MAX_DIRECT_ARGUMENTS {
            window.argument_count += substitutions.len() as u16;
            substitutions.try_for_each(|&substitution| self.push_value(substitution).map(drop))?;
            Arguments::Direct
        } else {
            self.emit(op::NewArray { elements: RegList { first, count: 1 }, dst: first });
            substitutions.try_for_each(|&substitution| self.append_element(first, substitution))?;
            Arguments::InArray
        };
        self.at_subject(node, tag);
        self.emit_call(window, receiver, arguments, dst);
        Ok(dst)
    }

    #[inline(never)]
    fn template_site(&mut self, node: NodeId, parts: &[NodeId]) -> Compiled<ConstantId> {
        let index = match self.constants.templates.binary_search_by_key(&node, |&(site, _)| site) {
            Ok(index) => return Ok(self.constants.templates[index].1),
            Err(index) => index,
        };
        let mut bytes = JobVec::new(self.job.allocator());
        for &part in parts {
            if let Node::TemplateText { cooked, raw } = self.ast.node(part) {
                let part =
                    TemplatePart { cooked: cooked.map(|text| self.string(text)), raw: self.string(raw) };
                append(&mut bytes, part)?;
            }
        }
        let constant = self.constant(Constant::Template(&bytes));
        self.constants.templates.insert(index, (node, constant))?;
        Ok(constant)
    }
}
