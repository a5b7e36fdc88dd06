//! Compiles the tree of one script, module, eval or function to a unit, in one pass.
//!
//! Registers are a stack: parameters, then the variables of the open scopes, then temporaries.
//!
//! Emitting cannot fail. Running out of memory or registers is remembered, and reported by the next
//! [`Compiler::descend`] or at the end; until then the compiler makes code that nobody will read.

mod assembler;
mod calls;
mod classes;
mod closures;
mod conditions;
mod constants;
mod coroutines;
mod expressions;
mod folding;
mod functions;
mod iteration;
mod literals;
mod loops;
mod operators;
#[cfg(feature = "debug")]
pub mod outline;
mod patterns;
mod places;
mod recorded;
mod scopes;
mod statements;
mod switch;
mod top_level;
mod unwinding;
mod variables;

use core::fmt::{self, Write};

use ferrite_js_arena::{Job, JobVec, Stop};
use ferrite_js_syntax::ast::{Ast, FunctionKind, NodeId};
use ferrite_js_syntax::{self as syntax, Bindings, Names, Program, Root, SyntaxError};

use self::assembler::{Assembler, Label};
use self::constants::Constants;
use self::recorded::{Level, Outer, Recorder, Surroundings};
use self::scopes::Scopes;
use self::unwinding::{Control, PendingExit};
use crate::{
    CompileError, ConstantPool, Declaration, FunctionFlags, Goal, InvalidUnit, ModuleEntry, Op, Reg, Request,
    Unit, UnitHeader, UnitParts, opcodes as op, verify,
};

/// How many nodes are compiled between two charges to the job, and what each costs.
const CHARGE_INTERVAL: u32 = 256;
const UNITS_PER_NODE: u32 = 4;

/// Compiles what `request` asks for, and gives the bytes of a verified unit.
pub fn compile<'job>(
    request: &Request<'_>,
    job: &'job dyn Job,
) -> Result<JobVec<'job, u8>, CompileError<'job>> {
    compile_within(request, Outer::new(&levels_of(request, job)?), job).map_err(|error| match error {
        syntax::Error::Stopped(stop) => CompileError::Stopped(stop),
        syntax::Error::Syntax(error) => {
            let mut message = Message(JobVec::new(job.allocator()));
            match write!(message, "{error}") {
                Ok(()) => CompileError::Syntax { message: message.0, offset: error.position },
                Err(fmt::Error) => CompileError::Stopped(Stop::OutOfMemory),
            }
        }
    })
}

fn levels_of<'a>(request: &Request<'a>, job: &'a dyn Job) -> Result<JobVec<'a, Level<'a>>, Stop> {
    let mut levels = JobVec::new(job.allocator());
    for enclosing in request.enclosing {
        levels.push(Level { scopes: enclosing.unit.scopes(), innermost: enclosing.scope })?;
    }
    Ok(levels)
}

struct Message<'job>(JobVec<'job, u8>);

impl Write for Message<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend_from_slice(text.as_bytes()).map_err(|_| fmt::Error)
    }
}

fn compile_within<'job>(
    request: &Request<'_>,
    outer: Outer<'_>,
    job: &'job dyn Job,
) -> Result<JobVec<'job, u8>, syntax::Error> {
    with_tree(request, outer, job, |parsed| compile_tree(parsed, request, outer, job))
}

/// What the parser gave, in the place where it gave it. A copy would be on the native stack while the parser runs.
type Parsed<'a> = Result<Program<'a>, syntax::Error>;

#[inline(never)]
fn compile_tree<'job>(
    parsed: &mut Parsed<'_>,
    request: &Request<'_>,
    outer: Outer<'_>,
    job: &'job dyn Job,
) -> Result<JobVec<'job, u8>, syntax::Error> {
    let output = generate(parsed.as_mut().map_err(|error| error.clone())?, request, outer, job)?;
    // The tree is dropped before the unit is put together, which lowers the peak of scratch memory.
    *parsed = Err(Stop::OutOfMemory.into());
    output.into_unit(job)
}

fn with_tree<T>(
    request: &Request<'_>,
    outer: Outer<'_>,
    job: &dyn Job,
    work: impl FnOnce(&mut Parsed<'_>) -> Result<T, syntax::Error>,
) -> Result<T, syntax::Error> {
    let permissions = outer.surroundings().permissions();
    let is_private_name_declared = &|name: &[u8]| outer.find(name).is_some();
    let goal = match request.goal {
        Goal::Eval { strict } if !outer.is_empty() => {
            syntax::Goal::DirectEval { strict, permissions, is_private_name_declared }
        }
        Goal::Script { strict } | Goal::Eval { strict } => syntax::Goal::Script { strict },
        Goal::Library => syntax::Goal::Script { strict: true },
        Goal::Module => syntax::Goal::Module,
        Goal::DynamicFunction { parameters_end } => syntax::Goal::DynamicFunction { parameters_end },
        Goal::Function(summary) => {
            syntax::Goal::Function { syntax: closures::syntax_of(summary), permissions }
        }
    };
    let Request { source, check_regexp: validate_regexp, digests, hash_seed, .. } = *request;
    let syntax_request = syntax::Request { source, goal, validate_regexp, digests, hash_seed };
    work(&mut syntax::parse(&syntax_request, job))
}

fn refusal(message: &'static str) -> syntax::Error {
    syntax::Error::Syntax(SyntaxError::new(0, message, &[]))
}

#[inline(never)]
fn generate<'job>(
    program: &mut Program<'_>,
    request: &Request<'_>,
    outer: Outer<'_>,
    job: &'job dyn Job,
) -> Result<Output<'job>, syntax::Error> {
    let mut compiler = Compiler::new(program, request, outer, job);
    compiler.check_eval_declarations()?;
    match compiler.unit() {
        Ok(()) => {
            let Compiler { header, code, constants, declarations, module_entries, scopes, .. } = compiler;
            Ok(Output {
                header,
                code,
                constants: constants.pool,
                declarations,
                module_entries,
                scopes: scopes.recorder,
            })
        }
        Err(Failure) => Err(match compiler.code.fault() {
            Fault::Stopped(stop) => stop.into(),
            Fault::TooLarge => refusal("a function is too large to compile"),
        }),
    }
}

/// The sections of a unit.
struct Output<'job> {
    header: UnitHeader,
    code: Assembler<'job>,
    constants: ConstantPool<'job>,
    declarations: JobVec<'job, Declaration>,
    module_entries: JobVec<'job, ModuleEntry>,
    scopes: Recorder<'job>,
}

impl<'job> Output<'job> {
    #[inline(never)]
    fn into_unit(self, job: &'job dyn Job) -> Result<JobVec<'job, u8>, syntax::Error> {
        let is_library = self.header.flags.contains(FunctionFlags::BUILTIN);
        let no_positions = crate::unit_write::PositionTable::new(job.allocator());
        let parts = UnitParts {
            header: self.header,
            code: &self.code.bytes,
            constants: &self.constants,
            handlers: &self.code.handlers,
            strict_ranges: &self.code.strict_ranges,
            declarations: &self.declarations,
            module_entries: &self.module_entries,
            positions: if is_library { &no_positions } else { &self.code.positions },
            scopes: if is_library { &[] } else { self.scopes.bytes() },
        };
        let bytes = parts.write(job.allocator())?;
        match verify(Unit::new(&bytes), job.allocator()) {
            Ok(()) => Ok(bytes),
            Err(InvalidUnit::Stopped(stop)) => Err(stop.into()),
            Err(InvalidUnit::Malformed(_)) => {
                Err(refusal("internal error: the compiler made invalid bytecode"))
            }
        }
    }
}

/// Why compiling ended.
#[derive(Clone, Copy)]
enum Fault {
    Stopped(Stop),
    /// Too many registers, or too much code.
    TooLarge,
}

/// Compiling has ended. It has no fields, which keeps the code after each call small: the assembler
/// has the [`Fault`], unless memory ran out.
#[derive(Clone, Copy)]
struct Failure;

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        debug_assert_eq!(stop, Stop::OutOfMemory);
        Self
    }
}

type Compiled<T = ()> = Result<T, Failure>;

/// A place in the code that matters to a debugger.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "debug"), expect(dead_code))]
enum Landmark {
    /// A statement, a declarator, or a part of a loop's head.
    Statement(NodeId),
    /// The return at a function's closing brace.
    End,
    AfterScope,
    /// Code that jumps lead to.
    Join,
}

/// The top of the register stack at some moment.
#[derive(Clone, Copy)]
struct Mark(Reg);

/// The fields that are used most come first, where instructions that reach them are short.
#[repr(C)]
struct Compiler<'job, 'a, 'parse> {
    next_register: Reg,
    header: UnitHeader,
    ast: &'a Ast<'parse>,
    code: Assembler<'job>,
    job: &'job dyn Job,
    request: &'a Request<'a>,
    outer: Outer<'a>,
    root: Root,
    bindings: &'a Bindings<'parse>,
    names: &'a mut Names<'parse>,
    imports_and_exports: &'a [syntax::ModuleEntry],

    /// `None` for top-level code.
    kind: Option<FunctionKind>,
    constants: Constants<'job>,
    declarations: JobVec<'job, Declaration>,
    module_entries: JobVec<'job, ModuleEntry>,

    scopes: Scopes<'job>,
    surroundings: Surroundings,
    is_strict: bool,
    /// A variable that is being initialised, and so can hold a half-built value unseen.
    unobserved: Option<Reg>,
    controls: JobVec<'job, Control>,
    exits: JobVec<'job, PendingExit>,
    /// The left-leaning operator chains being compiled, outermost first.
    spine: JobVec<'job, NodeId>,
    /// Where the innermost optional chain goes when it is cut short.
    chain_exit: Option<Label>,
    /// The completion value of a script or an eval.
    completion: Option<Reg>,
    coroutine: Option<Reg>,
    /// The register of an `arguments` that is made only if it is needed.
    lazy_arguments: Option<Reg>,
    /// Where a derived constructor checks what it returns, and the register that holds that.
    constructor_exit: Option<(Label, Reg)>,
    nodes_compiled: u32,
    #[cfg(feature = "debug")]
    outliner: Option<outline::Outliner<'job>>,
}

impl<'job, 'a, 'parse> Compiler<'job, 'a, 'parse> {
    fn new(
        program: &'a mut Program<'parse>,
        request: &'a Request<'a>,
        outer: Outer<'a>,
        job: &'job dyn Job,
    ) -> Self {
        let (allocator, root) = (job.allocator(), program.root);
        let mut flags = closures::unit_flags(root.flags);
        match request.goal {
            Goal::Eval { .. } => flags |= FunctionFlags::EVAL,
            Goal::Library => flags |= FunctionFlags::BUILTIN,
            Goal::Function(summary) => flags |= summary.flags & FunctionFlags::BUILTIN,
            _ => {}
        }
        Self {
            job,
            request,
            outer,
            root,
            ast: &program.ast,
            bindings: &program.bindings,
            names: &mut program.names,
            imports_and_exports: &program.module_entries,
            kind: None,
            header: UnitHeader {
                flags,
                register_count: Reg::FIRST_PARAMETER.0,
                parameter_count: 0,
                cache_words: 0,
            },
            code: Assembler::new(allocator),
            constants: Constants::new(allocator),
            declarations: JobVec::new(allocator),
            module_entries: JobVec::new(allocator),
            scopes: Scopes::new(allocator),
            surroundings: outer.surroundings().with_permissions(root.permissions),
            is_strict: flags.contains(FunctionFlags::STRICT),
            next_register: Reg::FIRST_PARAMETER,
            unobserved: None,
            controls: JobVec::new(allocator),
            exits: JobVec::new(allocator),
            spine: JobVec::new(allocator),
            chain_exit: None,
            completion: None,
            coroutine: None,
            lazy_arguments: None,
            constructor_exit: None,
            nodes_compiled: 0,
            #[cfg(feature = "debug")]
            outliner: None,
        }
    }

    /// Emits all the code.
    fn unit(&mut self) -> Compiled {
        // Room for every name at once is less than doubling would come to. Messages add a few names.
        let name_count = self.names.count() + 8;
        self.constants.reserve_names(name_count)?;
        self.scopes.reserve_names(name_count)?;
        match self.request.goal {
            Goal::Function(summary) => self.function(closures::syntax_of(summary).kind),
            _ => self.top_level(),
        }?;
        self.code.finish(&self.scopes.read_before_assignment)
    }

    /// Tells a debugger, if one has asked, what the next instruction is the start of.
    #[inline]
    fn note(&mut self, _landmark: Landmark) {
        #[cfg(feature = "debug")]
        if self.outliner.is_some() {
            self.add_to_outline(_landmark);
        }
    }

    fn has(&self, flags: FunctionFlags) -> bool {
        self.header.flags.contains(flags)
    }

    /// Only a build script compiles the library, so bare targets need none of that code.
    fn is_library(&self) -> bool {
        !cfg!(target_os = "none") && self.has(FunctionFlags::BUILTIN)
    }

    /// To be called for each node, before anything recurses into it.
    fn descend(&mut self) -> Compiled {
        self.code.status()?;
        self.nodes_compiled = self.nodes_compiled.wrapping_add(1);
        if self.nodes_compiled.is_multiple_of(CHARGE_INTERVAL) {
            // Resolving a name costs more the more scopes there are.
            let scopes = (self.scopes.depth() + self.outer.level_count()) as u32;
            self.charge(CHARGE_INTERVAL.saturating_mul(UNITS_PER_NODE + scopes))?;
        }
        self.code.attempt(self.job.check_depth()).ok_or(Failure)
    }

    fn charge(&mut self, units: u32) -> Compiled {
        self.code.attempt(self.job.charge(units)).ok_or(Failure)
    }

    #[inline(always)]
    fn emit(&mut self, instruction: impl Op) {
        self.emit_bytes(instruction.encode().as_ref());
    }

    #[cfg_attr(feature = "compact", inline(never))]
    fn emit_bytes(&mut self, instruction: &[u8]) {
        self.code.emit(instruction);
    }

    #[cfg_attr(feature = "compact", inline(never))]
    fn label(&mut self) -> Label {
        self.code.label()
    }

    #[cfg_attr(feature = "compact", inline(never))]
    fn bind(&mut self, label: Label) {
        self.code.bind(label);
        self.note(Landmark::Join);
    }

    fn jump(&mut self, label: Label) {
        self.emit(op::Jump { target: label.target() });
    }

    fn mark(&self) -> Mark {
        Mark(self.next_register)
    }

    fn release(&mut self, mark: Mark) {
        self.next_register = mark.0;
    }

    /// Allocates consecutive registers, and returns the first.
    #[cfg_attr(feature = "compact", inline(never))]
    fn temporaries(&mut self, count: u16) -> Reg {
        let first = self.next_register;
        if u32::from(first.0) + u32::from(count) > Reg::LIMIT {
            self.code.fail(Fault::TooLarge);
            return first;
        }
        self.next_register = first.plus(count);
        self.header.register_count = self.header.register_count.max(self.next_register.0);
        first
    }

    #[cfg_attr(feature = "compact", inline(never))]
    fn temporary(&mut self) -> Reg {
        self.temporaries(1)
    }

    fn copy(&mut self, src: Reg, dst: Reg) {
        if src != dst {
            self.emit(op::Move { src, dst });
        }
    }
}
