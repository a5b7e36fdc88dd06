//! Runs the compiler for scripts, evals and inner functions, and adopts what it makes.

use ferrite_js_arena::{Job, JobVec, Stop};
use ferrite_js_bytecode::{
    CompileError, Constant, ConstantId, Digests, Enclosing, FunctionFlags, FunctionKind, Goal, Request,
    ScopeId, Unit,
};

use super::digests::{self, DigestWriter};
use crate::global_heap::{self, Reserved};
use crate::{
    Bytes, Closure, Code, Env, ErrorKind, FunctionInfo, IS_COMPACT, Intrinsic, JsString, RawCell, Realm,
    RealmSlot, Result, Scope, Script, ScriptNote, StackTrace, Value, Vm, syntax_error, type_error,
};

impl Script<'_> {
    /// The longest source, in bytes.
    pub const MAX_SOURCE_LEN: usize = 1 << 29;
    /// Starts a first line that the host has put before a file's text, and that places do not count.
    pub const WRAPPER_MARK: &'static str = "/*\0*/";
}

/// The bytecode of a top level and of all its functions, which any engine can copy.
pub struct OwnedUnit(alloc::vec::Vec<u8>);

impl OwnedUnit {
    pub fn unit(&self) -> Unit<'_> {
        Unit::new(&self.0)
    }
}

/// The same, which engines run where it lies.
#[derive(Clone, Copy, Debug)]
pub struct StaticUnit(&'static [u8]);

impl StaticUnit {
    /// # Safety
    /// The bytes are an [`OwnedUnit`]'s, from a build with the same bytecode.
    pub unsafe fn new(bytes: &'static [u8]) -> Self {
        Self(bytes)
    }
}

/// Where a top level's bytecode comes from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// The compiler, which leaves each inner function until its first call.
    Lazy,
    /// The compiler, which leaves nothing.
    Eager,
    /// What the compiler made of the same source and goal.
    Copy(&'a OwnedUnit),
    InPlace(StaticUnit),
}

impl Code<'_> {
    /// A copy of this top level, whose origin was [`Origin::Eager`].
    pub fn copy_unit(self, vm: &Vm) -> Reserved<OwnedUnit> {
        global_heap::collect(self.unit(vm).bytes().iter().copied().map(Ok)).map(OwnedUnit)
    }

    /// Gives each function inside this one, at any depth, its code and its caches. Only one is compiled at a time.
    fn prepare_inner_functions(self, cx: &mut Scope<'_>) -> Result<()> {
        cx.check_depth()?;
        for id in (0..self.unit(cx).constant_count()).map(ConstantId) {
            if let Constant::Function(_) = self.unit(cx).constant(id) {
                let cx = &mut cx.nested();
                self.function(cx, id)?.ensure_code(cx)?.prepare_inner_functions(cx)?;
            }
        }
        Ok(())
    }
}

impl<'a> Closure<'a> {
    /// Compiles a script's top level. Call the result with the global object for `this`, or with
    /// undefined if it is a module.
    pub fn compile(cx: &mut Scope<'a>, script: Script<'_>, goal: Goal) -> Result<Self> {
        Self::top_level(cx, script, goal, Origin::Lazy)
    }

    /// As `compile`, from any origin.
    pub fn top_level(cx: &mut Scope<'a>, script: Script<'_>, goal: Goal, origin: Origin<'_>) -> Result<Self> {
        let info = FunctionInfo::new(cx, script, FunctionKind::TopLevel, FunctionFlags::empty())?;
        let code = match origin {
            Origin::Copy(OwnedUnit(unit)) => {
                let bytes = Bytes::from_slice(cx, unit)?;
                let unit: *const [u8] = bytes.as_slice(cx);
                // SAFETY: only a unit that came from the compiler is ever copied.
                unsafe { Code::new(cx, info, unit, Some(bytes)) }?
            }
            // SAFETY: the promise made to `StaticUnit::new`.
            Origin::InPlace(StaticUnit(unit)) => unsafe { Code::new(cx, info, unit, None) }?,
            Origin::Lazy | Origin::Eager => info.compile(cx, goal, matches!(origin, Origin::Eager))?,
        };
        if cx.config.compiles_at_start {
            code.prepare_inner_functions(cx)?;
        }
        // What is compiled ahead of time does not run here.
        #[cfg(feature = "debug")]
        if !matches!(origin, Origin::Eager) {
            cx.announce_script(info)?;
        }
        Self::new(cx, info, None)
    }

    /// Compiles a direct eval in `scope` of `caller`.
    pub(crate) fn compile_direct_eval(
        cx: &mut Scope<'a>,
        source: JsString<'_>,
        caller: Code<'_>,
        scope: ScopeId,
        env: Option<Env<'_>>,
        strict: bool,
    ) -> Result<Self> {
        cx.check_may_compile_strings()?;
        let (source, outer) = (source.flatten(cx)?.to_wtf8(cx)?, cx.root(caller.info(cx).script(cx)));
        let (realm, name) = (cx.root(outer.realm(cx)), cx.root(outer.name(cx)));
        let script = Script::new(cx, realm, name, source)?;
        script.set_is_dynamic(cx, true);
        script.set_bindings(cx, outer.bindings(cx));
        let info = FunctionInfo::new(cx, script, FunctionKind::TopLevel, FunctionFlags::empty())?;
        info.set_origin(cx, Some(RawCell::of(caller)));
        info.set_position(cx, scope.0);
        info.compile(cx, Goal::Eval { strict }, false)?;
        #[cfg(feature = "debug")]
        cx.announce_script(info)?;
        Self::new(cx, info, env)
    }

    /// The function `name` of a library unit, whose free names are properties of `scope`.
    pub(crate) fn from_library(
        cx: &mut Scope<'a>,
        realm: Realm<'_>,
        scope: Intrinsic,
        unit: &'static [u8],
        name: &str,
    ) -> Result<Self> {
        let unit = Unit::new(unit);
        let declaration =
            unit.declarations().find(|declaration| unit.string(declaration.name) == name.as_bytes());
        let found = declaration.and_then(|declaration| match unit.constant(declaration.function?) {
            Constant::Function(summary) => Some((summary, unit.constant(summary.unit?))),
            _ => None,
        });
        let Some((summary, Constant::Unit(bytes))) = found else {
            return Err(type_error!(cx, "the library has no function '{name}'"));
        };
        let script = library_script(cx, realm, scope)?;
        let info = FunctionInfo::new(cx, script, summary.kind, summary.flags | FunctionFlags::BUILTIN)?;
        let name = JsString::atom(cx, name.as_bytes())?;
        info.set_origin(cx, Some(RawCell::of(name)));
        info.set_length(cx, summary.length);
        // SAFETY: library units come from the compiler, at build time.
        unsafe { Code::new(cx, info, bytes, None) }?;
        Self::new(cx, info, None)
    }

    /// The closure's code, which is compiled now if this is the function's first call.
    #[inline]
    pub fn ensure_code<'s>(self, cx: &mut Scope<'s>) -> Result<Code<'s>> {
        if let Some(code) = self.code(cx) {
            return Ok(cx.root(code));
        }
        let code = cx.root(self.info(cx)).ensure_code(cx)?;
        self.set_code(cx, Some(code));
        Ok(code)
    }
}

fn library_script<'s>(cx: &mut Scope<'s>, realm: Realm<'_>, scope: Intrinsic) -> Result<Script<'s>> {
    let slot = if scope == Intrinsic::Web { RealmSlot::WebScript } else { RealmSlot::LibraryScript };
    if let Some(script) = realm.slot(cx, slot).as_cell::<Script>(cx) {
        return Ok(cx.root(script));
    }
    let (source, scope) = (Bytes::new(cx, 0)?, realm.intrinsic(cx, scope)?);
    let script = Script::new(cx, realm, JsString::empty(), source)?;
    script.set_bindings(cx, Some(scope));
    realm.set_slot(cx, slot, script);
    Ok(script)
}

impl FunctionInfo<'_> {
    /// Its code, which is compiled now if it has none yet.
    pub fn ensure_code<'s>(self, cx: &mut Scope<'s>) -> Result<Code<'s>> {
        if let Some(code) = self.code(cx) {
            return Ok(cx.root(code));
        }
        let (summary, enclosing) =
            self.summary(cx).zip(cx.root(self.enclosing(cx))).expect("an inner function");
        match summary.unit.map(|id| enclosing.unit(cx).constant(id)) {
            Some(Constant::Unit(bytes)) => {
                let owner = cx.root(enclosing.unit_owner(cx));
                // SAFETY: the bytes are part of the enclosing unit, and so of its owner.
                unsafe { Code::new(cx, self, bytes, owner) }
            }
            _ => self.compile(cx, Goal::Function(summary), false),
        }
    }

    /// The code around this one, with the scope of it that this one is in.
    fn surroundings(self, vm: &Vm) -> Option<(Code<'_>, ScopeId)> {
        Some((
            self.enclosing(vm)?,
            self.summary(vm).map_or(ScopeId(self.position(vm)), |summary| summary.scope),
        ))
    }

    /// Shows `work` what the compiler needs to know of this function.
    pub(crate) fn with_request<T>(
        self,
        vm: &Vm,
        goal: Goal,
        is_eager: bool,
        writer: Option<&DigestWriter<'_>>,
        job: &dyn Job,
        work: impl FnOnce(&Request<'_>) -> T,
    ) -> core::result::Result<T, Stop> {
        let mut enclosing = JobVec::new(job.allocator());
        let levels =
            core::iter::successors(self.surroundings(vm), |(code, _)| code.info(vm).surroundings(vm));
        for (code, scope) in levels {
            enclosing.push(Enclosing { unit: code.unit(vm), scope })?;
        }
        let table =
            self.script(vm).note(vm, ScriptNote::Digests).as_cell::<Bytes>(vm).filter(|_| !IS_COMPACT);
        let keep = writer.map(|writer| |position, digest: &[u8]| writer.keep(position, digest));
        let table = table.map(|table| digests::Table(table.as_slice(vm)));
        let digests = match (&keep, &table, goal) {
            (Some(keep), ..) => Digests::Keep(keep),
            (_, Some(table), Goal::Function(_)) => Digests::Find(table),
            _ => Digests::Unused,
        };
        Ok(work(&Request {
            source: self.script(vm).text(vm),
            goal,
            enclosing: &enclosing,
            check_regexp: &|pattern, flags| vm.library.check_regexp(pattern, flags, job),
            digests,
            is_eager,
            hash_seed: vm.hash_seed,
        }))
    }

    fn compile<'s>(self, cx: &mut Scope<'s>, goal: Goal, is_eager: bool) -> Result<Code<'s>> {
        cx.require_compiler()?;
        let script = cx.root(self.script(cx));
        if script.text(cx).len() > Script::MAX_SOURCE_LEN {
            return Err(syntax_error!(cx, "source cannot be longer than {} bytes", Script::MAX_SOURCE_LEN));
        }
        // The compiler has some large frames before its first check.
        if !cx.has_native_stack(1 << 10) {
            return Err(cx.stack_overflow());
        }
        // The inner result is the unit, or a syntax error's message and offset.
        let outcome = cx.run_job(|cx, job| {
            let is_eager = is_eager || cx.embedding.rehearsal.compiles_eagerly;
            let is_first_of_many = !is_eager && !matches!(goal, Goal::Function(_));
            let writer = (!IS_COMPACT && is_first_of_many && cx.has_room_for_caches())
                .then(|| DigestWriter::new(job.allocator(), script.text(cx).len()));
            let outcome = self.with_request(cx, goal, is_eager, writer.as_ref(), job, |request| {
                ferrite_js_bytecode::compile(request, job)
            })?;
            match outcome {
                Ok(unit) => {
                    let kept = writer.map_or(Ok(()), |writer| writer.give_to(cx, script));
                    Ok(kept.and_then(|()| Bytes::from_slice(cx, &unit)).map(Ok))
                }
                Err(CompileError::Syntax { message, offset }) => {
                    Ok(JsString::from_wtf8(cx, &message).map(|text| Err((text, offset))))
                }
                Err(CompileError::Stopped(stop)) => Err(stop),
            }
        })??;
        let bytes = match outcome {
            Ok(bytes) => bytes,
            Err((message, offset)) => return Err(script.throw_syntax_error(cx, message, offset)?),
        };
        let unit: *const [u8] = bytes.as_slice(cx);
        // SAFETY: the compiler just made these bytes.
        let code = unsafe { Code::new(cx, self, unit, Some(bytes)) }?;
        if cfg!(feature = "dump") && cx.config.dump_bytecode {
            let name = Value::from(self.name(cx)?);
            cx.host.write_dump(format_args!("function {}\n{}", name.show(cx), code.unit(cx)));
        }
        Ok(code)
    }
}

impl Script<'_> {
    /// Throws a SyntaxError whose trace starts at `offset` in this script.
    pub fn throw_syntax_error(
        self,
        cx: &mut Scope<'_>,
        message: JsString<'_>,
        offset: u32,
    ) -> Result<crate::Throw> {
        let error = cx.new_error(ErrorKind::Syntax, message)?;
        let trace = StackTrace::here(cx)?.under(cx, self, offset)?;
        error.set_internal(cx, 0, trace);
        Ok(cx.throw(error))
    }
}

impl<'s> Scope<'s> {
    /// Being inlined, this leaves out of a build with no compiler all that would follow it.
    #[inline(always)]
    pub fn require_compiler(&mut self) -> Result<()> {
        if crate::HAS_COMPILER && self.config.compiles_source {
            return Ok(());
        }
        Err(crate::throw_error!(self, Eval, "this build runs only precompiled scripts"))
    }

    /// HostEnsureCanCompileStrings.
    #[inline(always)]
    fn check_may_compile_strings(&mut self) -> Result<()> {
        self.require_compiler()?;
        match self.config.compiles_strings {
            true => Ok(()),
            false => {
                Err(crate::throw_error!(self, Eval, "this host does not allow making code from strings"))
            }
        }
    }

    /// Compiles and runs `source` at the top level of the current realm: indirect eval, and `Function`.
    pub fn evaluate(&mut self, source: JsString<'_>, goal: Goal) -> Result<Value<'s>> {
        self.check_may_compile_strings()?;
        let (source, realm) = (source.flatten(self)?.to_wtf8(self)?, self.realm());
        // `import()` inside it is relative to the script that made it.
        let callers = crate::Frame::walk(self)
            .filter_map(|(frame, _)| Closure::of(self, frame.callee(self).as_object()?));
        let name = callers.map(|closure| closure.info(self).script(self).name(self)).next();
        let name = self.root(name).unwrap_or(JsString::empty());
        let script = Script::new(self, realm, name, source)?;
        script.set_is_dynamic(self, true);
        let (function, global) =
            (Closure::compile(self, script, goal)?, realm.intrinsic(self, Intrinsic::Global)?);
        Value::from(function).call(self, global.into(), &[])
    }
}
