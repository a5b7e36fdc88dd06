//! Huge, deep and truncated source, and jobs that run short.

mod common;

use std::alloc::Layout;
use std::cell::Cell;
use std::ptr::NonNull;

use allocator_api2::alloc::{AllocError, Allocator, Global};
use common::{Refusal, SCRIPT, compile_all};
use ferrite_js_arena::{Job, JobAllocator, Stop};
use ferrite_js_bytecode::Goal;

const STACK_BUDGET: usize = 256 * 1024;

/// A module that uses most of the language.
const VARIETY: &str = "
    import d, { a as b } from 'm' with { type: 'json' };
    export default class A extends d {
        #x = 1; static [b] = () => super.y; get #g() { return this.#x } static { var v = `${b}\\n` }
        constructor({ p = 1, ...q }, [r, , ...s] = []) { super(...s); this.#x ??= eval(p) }
        async *g() { await using u = b; for await (const v of u) try { yield* v } finally { continue } }
    }
    export function f(n) {
        var t; l: for (let i = 0; i < n; i++) switch (i) { case 0: case 1: case 2: case 3: break l; default: g(() => i) }
        for (t in n?.x) delete t[/r/g], t`a${1n}`, { __proto__: t, m() { super.m++ } };
        return t
    }";

struct LimitedJob {
    /// The one allocation that fails, counted down to.
    failing_allocation: Cell<Option<u32>>,
    fuel: Cell<u64>,
    stack_start: usize,
}

fn stack_position() -> usize {
    std::ptr::from_ref(std::hint::black_box(&Cell::new(0u8))).addr()
}

impl LimitedJob {
    fn new(failing_allocation: Option<u32>, fuel: u64) -> Self {
        Self {
            failing_allocation: Cell::new(failing_allocation),
            fuel: Cell::new(fuel),
            stack_start: stack_position(),
        }
    }

    fn compile(&self, source: &str, goal: Goal) -> Result<(), Refusal> {
        compile_all(source, goal, &[], self, &mut |_, _| {})
    }
}

// SAFETY: every block comes from `Global` and goes back to it.
unsafe impl Allocator for LimitedJob {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let left = self.failing_allocation.get();
        self.failing_allocation.set(left.and_then(|left| left.checked_sub(1)));
        if left == Some(0) { Err(AllocError) } else { Global.allocate(layout) }
    }

    unsafe fn deallocate(&self, pointer: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller got `pointer` from `allocate`, with this layout.
        unsafe { Global.deallocate(pointer, layout) }
    }
}

impl Job for LimitedJob {
    fn allocator(&self) -> JobAllocator<'_> {
        self
    }

    fn check_depth(&self) -> Result<(), Stop> {
        if self.stack_start.abs_diff(stack_position()) > STACK_BUDGET { Err(Stop::TooDeep) } else { Ok(()) }
    }

    fn charge(&self, units: u32) -> Result<(), Stop> {
        self.fuel.set(self.fuel.get().checked_sub(units.into()).ok_or(Stop::Interrupted)?);
        Ok(())
    }
}

fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn any_allocation_may_fail() {
    for failing in 0.. {
        let job = LimitedJob::new(Some(failing), u64::MAX);
        let result = job.compile(VARIETY, Goal::Module);
        if job.failing_allocation.get().is_some() {
            assert_eq!((result, failing > 100), (Ok(()), true));
            return;
        }
        assert_eq!(result, Err(Refusal::Stopped(Stop::OutOfMemory)), "allocation {failing}");
    }
}

#[test]
fn source_with_a_piece_missing_compiles_or_is_a_syntax_error() {
    for at in 0..VARIETY.len() {
        for source in [VARIETY[..at].to_owned(), [&VARIETY[..at], &VARIETY[at + 1..]].concat()] {
            match LimitedJob::new(None, u64::MAX).compile(&source, Goal::Module) {
                Ok(()) => {}
                Err(Refusal::Syntax(message)) => assert!(!message.contains("internal"), "{source}"),
                Err(other) => panic!("{other:?}: {source}"),
            }
        }
    }
}

#[test]
fn long_flat_source_needs_no_stack_and_work_in_proportion() {
    const COUNT: usize = 100_000;
    for body in [
        format!("return a{}", "+a".repeat(COUNT)),
        format!("return a{}", ",a=a".repeat(COUNT)),
        format!("if (a{0}) return a{0}", "&&a".repeat(COUNT)),
        format!("{};", "if (a) a(); else ".repeat(COUNT)),
        format!("a([{0}], {0})", "a,".repeat(COUNT)),
        format!("a`{0}`; `{0}`", "${a} ".repeat(COUNT)),
        format!("return {{ {} }}", repeated(COUNT, |i| format!("p{i}: a = a,"))),
        format!("switch (a) {{ {} }}", repeated(COUNT, |i| format!("case {i}: break;"))),
        repeated(COUNT, |i| format!("let v{i} = a;")),
        format!(
            "{} () => [{}]",
            repeated(COUNT, |i| format!("var v{i};")),
            repeated(COUNT, |i| format!("v{i},"))
        ),
    ] {
        let job = LimitedJob::new(None, 20 * body.len() as u64);
        assert_eq!(job.compile(&format!("function f(a) {{ {body} }}"), SCRIPT), Ok(()), "{}", &body[..30]);
    }
}

#[test]
fn arrows_nested_in_parameters_are_not_parsed_exponentially_often() {
    let source = format!("{}0{}", "(a = ".repeat(24), ") => 0".repeat(24));
    assert_eq!(LimitedJob::new(None, 1_000_000).compile(&source, SCRIPT), Ok(()));
}

#[test]
fn deep_nesting_is_refused() {
    for (prefix, nested) in [
        ("", "("),
        ("", "["),
        ("", "{"),
        ("", "!"),
        ("", "new "),
        ("", "a**"),
        ("", "a=>"),
        ("", "`${"),
        ("", "if(a)"),
        ("", "function f(){"),
        ("(", "class extends "),
        ("let ", "["),
        ("let ", "{a:"),
        ("a", ".b"),
        ("a", "()"),
        ("a", "?.b()"),
    ] {
        let result =
            LimitedJob::new(None, u64::MAX).compile(&[prefix, &nested.repeat(100_000)].concat(), SCRIPT);
        assert_eq!(result, Err(Refusal::Stopped(Stop::TooDeep)), "{nested}");
    }
}

#[test]
fn too_many_parameters_are_a_syntax_error() {
    let source = format!("function f({}) {{}}", repeated(65_200, |i| format!("p{i},")));
    let refusal = Refusal::Syntax("a function is too large to compile".into());
    assert_eq!(LimitedJob::new(None, u64::MAX).compile(&source, SCRIPT), Err(refusal));
}

#[test]
fn parsing_can_be_interrupted() {
    let source = format!("function unused() {{ {} }}", "a;".repeat(100_000));
    assert_eq!(
        LimitedJob::new(None, 1000).compile(&source, SCRIPT),
        Err(Refusal::Stopped(Stop::Interrupted))
    );
}
