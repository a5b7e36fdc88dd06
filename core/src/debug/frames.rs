//! The calls and the variables of a script that has stopped.
//!
//! A frame that was running compiled code when the debugger attached has lost the variables that it no longer
//! needed, and their registers can hold anything. So what is read is checked, and never shows the engine's own cells.

use alloc::string::String;
use alloc::vec::Vec;

use ferrite_js_bytecode::outline::{Home, Owner};
use ferrite_js_bytecode::{FunctionKind, Reg};
use ferrite_js_vm::{
    self as vm, Binding, Class, Closure, Code, Env, Frame, IntoKey, Intrinsic, List, Object, Tag, Vm,
};

use super::session::{Session, keep};
use super::{Debugging, Location, ScriptId};
use crate::convert::copy_string;
use crate::{Error, Result, Value};

/// How many calls a debugger is shown.
const MAX_FRAMES: usize = 200;

/// A call that is in progress. Those of built-in functions are left out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CallFrame {
    /// Empty for top-level code and anonymous functions.
    pub function: String,
    /// Where it has got to.
    pub location: Location,
    /// Its receiver.
    pub this: Value,
    /// What it can see, innermost first, but for the global object.
    pub scopes: Vec<Scope>,
}

/// Variables that were declared together.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scope {
    /// What declared them.
    pub kind: ScopeKind,
    /// The names and values of those that have been initialised.
    pub variables: Vec<(String, Value)>,
}

/// What a [`Scope`] belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScopeKind {
    /// A block, a loop's head or a `catch` clause.
    Block,
    /// The call itself.
    Local,
    /// Code around the function. It has only the variables that some inner function uses.
    Closure,
    /// The module.
    Module,
    /// The `let`, `const` and `class` declarations of all classic scripts.
    Script,
}

/// Where a variable is kept.
#[derive(Clone, Copy)]
enum Storage {
    Frame(Home),
    /// Under its name in the module's bindings.
    Module,
    /// Under its name among the global lexical bindings.
    Script,
}

struct Variable {
    name: String,
    storage: Storage,
    is_constant: bool,
}

/// A call, as it was found on the stack.
#[derive(Clone, Copy)]
struct Activation {
    frame: Frame,
    script: ScriptId,
    /// In its current instruction.
    pc: u32,
}

/// All that a call can see.
struct Variables {
    frame: Frame,
    this: Option<Home>,
    scopes: Vec<(ScopeKind, Vec<Variable>)>,
}

fn activations(cx: &mut vm::Scope<'_>, session: &Session, count: usize) -> vm::Result<Vec<Activation>> {
    let Some(stop) = session.stop.get() else { return Ok(Vec::new()) };
    let (frames, mut found) = (cx.frames().skip_while(|&(frame, _)| frame > stop.frame), Vec::new());
    for (frame, pc) in frames.take(8 * MAX_FRAMES).collect::<Vec<_>>() {
        let cx = &mut cx.nested();
        if found.len() < count.min(MAX_FRAMES)
            && let Some(code) = cx.root(frame.code(cx))
            && let Some(script) = session.script_of(cx, code)?
        {
            let is_at_start = frame == stop.frame && stop.is_before_instruction;
            found.push(Activation { frame, script, pc: pc.saturating_sub(u32::from(!is_at_start)) });
        }
    }
    Ok(found)
}

fn code_of<'s>(cx: &vm::Scope<'s>, frame: Frame) -> Code<'s> {
    cx.root(frame.code(cx)).expect("an activation runs bytecode")
}

/// Whether scripts can have it.
fn is_visible(vm: &Vm, value: vm::Value<'_>) -> bool {
    let is_internal =
        |object: Object<'_>| matches!(object.class(vm), Class::Internal | Class::AsyncActivation);
    !matches!(value.tag(), Some(Tag::Cell | Tag::Empty))
        && !value.as_object().is_some_and(is_internal)
        && !(value.as_symbol().is_some_and(|symbol| vm::PropertyKey::from(symbol).is_private(vm)))
}

impl Variables {
    fn of(cx: &mut vm::Scope<'_>, session: &Session, activation: Activation) -> vm::Result<Self> {
        let code = code_of(cx, activation.frame);
        let mut variables = Self { frame: activation.frame, this: None, scopes: Vec::new() };
        let (wanted, mut last_owner) = (session.stretch_at(cx, code, activation.pc)?.map(|it| it.id), None);
        code.outline(cx, wanted, &mut |variable| {
            if variable.name == b"this" {
                variables.this.get_or_insert(variable.home);
                return;
            }
            if last_owner.replace(variable.owner) != Some(variable.owner) {
                let kind = match variable.owner {
                    Owner::Block(_) => ScopeKind::Block,
                    Owner::Function => ScopeKind::Local,
                    Owner::Outer(_) => ScopeKind::Closure,
                };
                variables.scopes.push((kind, Vec::new()));
            }
            let (name, storage) =
                (String::from_utf8_lossy(variable.name).into(), Storage::Frame(variable.home));
            if let Some((_, scope)) = variables.scopes.last_mut() {
                scope.push(Variable { name, storage, is_constant: variable.is_constant });
            }
        })?;
        let blocks = variables.scopes.iter().take_while(|scope| scope.0 == ScopeKind::Block).count();
        let has_local = variables.scopes.get(blocks).is_some_and(|scope| scope.0 == ScopeKind::Local);
        if !has_local && code.info(cx).kind(cx) != FunctionKind::TopLevel {
            variables.scopes.insert(blocks, (ScopeKind::Local, Vec::new()));
        }
        variables.add_bindings(cx, ScopeKind::Module, Storage::Module)?;
        variables.add_bindings(cx, ScopeKind::Script, Storage::Script)?;
        Ok(variables)
    }

    fn bindings<'s>(&self, cx: &vm::Scope<'s>, storage: Storage) -> Option<Object<'s>> {
        let script = code_of(cx, self.frame).info(cx).script(cx);
        cx.root(match storage {
            Storage::Module => script.bindings(cx),
            _ => script.realm(cx).existing(cx, Intrinsic::GlobalLexicals),
        })
    }

    fn add_bindings(&mut self, cx: &mut vm::Scope<'_>, kind: ScopeKind, storage: Storage) -> vm::Result<()> {
        let Some(bindings) = self.bindings(cx, storage) else { return Ok(()) };
        let (keys, mut scope) = (bindings.own_keys(cx)?, Vec::new());
        for index in 0..keys.len(cx) {
            let cx = &mut cx.nested();
            let (key, name) = (keys.key(cx, index), keys.get(cx, index).to_flat_string(cx)?);
            let name = cx.or_out_of_memory(name.chars(cx).to_utf8())?;
            if let Some((_, attributes)) = bindings.own_binding(cx, key)?.filter(|_| !name.starts_with('*')) {
                scope.push(Variable {
                    name,
                    storage,
                    is_constant: !attributes.contains(vm::Attributes::WRITABLE),
                });
            }
        }
        if !scope.is_empty() {
            self.scopes.push((kind, scope));
        }
        Ok(())
    }

    fn binding<'s>(&self, cx: &mut vm::Scope<'s>, variable: &Variable) -> vm::Result<Option<Binding<'s>>> {
        let key = variable.name.as_str().into_key(cx)?;
        let found =
            self.bindings(cx, variable.storage).map_or(Ok(None), |bindings| bindings.own_binding(cx, key))?;
        Ok(found.map(|(binding, _)| binding))
    }

    fn slot<'h>(&self, vm: &'h Vm, home: Home) -> Option<(Env<'h>, u32)> {
        let (env, slot) = match home {
            Home::Slot { env, slot, .. } => (self.frame.get(vm, env).as_cell::<Env>(vm)?, slot),
            Home::Outer { hops, slot } => {
                let closure = Closure::of(vm, self.frame.get(vm, Reg::CALLEE).as_object()?)?;
                ((0..hops).try_fold(closure.env(vm)?, |env, _| env.parent(vm))?, slot)
            }
            Home::Register(_) | Home::AlwaysUndefined => return None,
        };
        (slot < env.size(vm)).then_some((env, slot))
    }

    fn read_home<'s>(&self, cx: &vm::Scope<'s>, home: Home) -> Option<vm::Value<'s>> {
        let value = match home {
            Home::Register(register) => self.frame.get(cx, register),
            Home::AlwaysUndefined => vm::Value::UNDEFINED,
            _ => self.slot(cx, home).map(|(env, slot)| env.get(cx, slot))?,
        };
        is_visible(cx, value).then(|| cx.root(value))
    }

    fn read<'s>(&self, cx: &mut vm::Scope<'s>, variable: &Variable) -> vm::Result<Option<vm::Value<'s>>> {
        if let Storage::Frame(home) = variable.storage {
            return Ok(self.read_home(cx, home));
        }
        Ok(self
            .binding(cx, variable)?
            .map(|binding| cx.root(binding.value(cx)))
            .filter(|it| is_visible(cx, *it)))
    }

    fn receiver<'s>(&self, cx: &vm::Scope<'s>) -> vm::Value<'s> {
        self.this.and_then(|home| self.read_home(cx, home)).unwrap_or(vm::Value::UNDEFINED)
    }

    fn write(
        &self,
        cx: &mut vm::Scope<'_>,
        session: &Session,
        variable: &Variable,
        value: vm::Value<'_>,
    ) -> vm::Result<()> {
        let Storage::Frame(home) = variable.storage else {
            return self
                .binding(cx, variable)
                .map(|binding| binding.into_iter().for_each(|it| it.set(cx, value)));
        };
        if let Home::Register(register) = home {
            self.frame.set(cx, register, value);
        }
        let Some((env, slot)) = self.slot(cx, home).map(|(env, slot)| (cx.root(env), slot)) else {
            return Ok(());
        };
        env.set(cx, slot, value);
        // The call that owns a parameter which the source never assigns to reads its own copy.
        for activation in activations(cx, session, MAX_FRAMES)? {
            let owner = Self::of(&mut cx.nested(), session, activation)?;
            for variable in owner.scopes.iter().flat_map(|scope| &scope.1) {
                if let Storage::Frame(home @ Home::Slot { copy: Some(register), .. }) = variable.storage
                    && owner.slot(cx, home) == Some((env, slot))
                {
                    owner.frame.set(cx, register, value);
                }
            }
        }
        Ok(())
    }
}

fn variables_of(cx: &mut vm::Scope<'_>, session: &Session, index: usize) -> vm::Result<Option<Variables>> {
    let activation = activations(cx, session, index.saturating_add(1))?.get(index).copied();
    activation.map(|activation| Variables::of(cx, session, activation)).transpose()
}

/// The expression sees copies of the frame's variables, and those that it changes are copied back.
pub(super) fn evaluate<'s>(
    cx: &mut vm::Scope<'s>,
    session: &Session,
    index: usize,
    source: &str,
) -> vm::Result<Option<vm::Value<'s>>> {
    let Some(variables) = variables_of(cx, session, index)? else { return Ok(None) };
    let outermost_first: Vec<_> = variables.scopes.iter().flat_map(|scope| &scope.1).rev().collect();
    let bindings = Object::new(cx, Class::Ordinary, None, &[])?;
    // For each variable, its copy and the value that this began with.
    let copies = List::new(cx, 2 * outermost_first.len() as u32, vm::Value::UNDEFINED)?;
    for (variable, at) in outermost_first.iter().zip((0..).step_by(2)) {
        let cx = &mut cx.nested();
        let binding = match variable.storage {
            Storage::Frame(home) => {
                let value = variables.read_home(cx, home).unwrap_or(vm::Value::EMPTY);
                let copy = Binding::new(cx, value)?;
                copies.set(cx, at, copy);
                copies.set(cx, at + 1, value);
                Some(copy)
            }
            _ => variables.binding(cx, variable)?,
        };
        let key = variable.name.as_str().into_key(cx)?;
        binding.map_or(Ok(()), |binding| bindings.put_binding(cx, key, binding, !variable.is_constant))?;
    }
    let this = variables.receiver(cx);
    let outcome = match cx.evaluate_with(source, bindings, this) {
        Ok(value) => Ok(value),
        Err(throw) => Err(cx.catch(throw)?),
    };
    for (variable, at) in outermost_first.iter().zip((0..).step_by(2)) {
        let cx = &mut cx.nested();
        let value = cx.root(copies.peek(cx, at).as_cell::<Binding>(cx).map(|copy| copy.value(cx)));
        if let Some(value) = value.filter(|&value| value != copies.peek(cx, at + 1)) {
            variables.write(cx, session, variable, value)?;
        }
    }
    outcome.map(Some).map_err(|exception| cx.throw(exception))
}

fn no_such_frame() -> Error {
    Error::new("there is no such frame")
}

impl Debugging<'_> {
    /// The innermost 200 calls of a script that has stopped, innermost first.
    pub fn frames(&mut self) -> Result<Vec<CallFrame>> {
        self.with(|cx, session| {
            let mut frames = Vec::new();
            for activation in activations(cx, session, MAX_FRAMES)? {
                let cx = &mut cx.nested();
                let (code, variables) =
                    (code_of(cx, activation.frame), Variables::of(cx, session, activation)?);
                let mut scopes = Vec::new();
                for (kind, all) in &variables.scopes {
                    let mut scope = Scope { kind: *kind, variables: Vec::new() };
                    for variable in all {
                        let cx = &mut cx.nested();
                        if let Some(value) = variables.read(cx, variable)? {
                            scope.variables.push((variable.name.clone(), keep(cx, value)?));
                        }
                    }
                    scopes.push(scope);
                }
                let stretch = session.stretch_at(cx, code, activation.pc)?;
                let statement = stretch.and_then(|stretch| stretch.statement);
                let inside = code.unit(cx).position_at(activation.pc).offset;
                let is_at_start = stretch.is_some_and(|stretch| stretch.pc == activation.pc);
                let offset = statement.filter(|&start| is_at_start || inside < start).unwrap_or(inside);
                let info = cx.root(code.info(cx));
                let name = info.name(cx)?;
                frames.push(CallFrame {
                    function: copy_string(cx, name)?,
                    location: session.locate(cx, activation.script, info.script(cx), offset),
                    this: keep(cx, variables.receiver(cx))?,
                    scopes,
                });
            }
            Ok(frames)
        })
    }

    /// Evaluates `source` where one of the [`frames`](Self::frames) has got to. It can assign to variables. It cannot
    /// use `super`, `new.target` or private names.
    pub fn evaluate(&mut self, frame: usize, source: &str) -> Result<Value> {
        self.with(|cx, session| {
            let value = evaluate(cx, session, frame, source)?.ok_or_else(no_such_frame)?;
            Ok(keep(cx, value)?)
        })
    }

    /// Assigns to a variable in one of the scopes of one of the [`frames`](Self::frames).
    pub fn set_variable(&mut self, frame: usize, scope: usize, name: &str, value: &Value) -> Result<()> {
        self.with(|cx, session| {
            let variables = variables_of(cx, session, frame)?.ok_or_else(no_such_frame)?;
            let found =
                variables.scopes.get(scope).and_then(|scope| scope.1.iter().find(|it| it.name == name));
            let variable = found.ok_or_else(|| Error::new("there is no such variable"))?;
            if variable.is_constant || variables.read(cx, variable)?.is_none() {
                return Err(Error::new("the variable is a constant, or has not been initialised").into());
            }
            let value = value.open(cx)?;
            Ok(variables.write(cx, session, variable, value)?)
        })
    }
}
