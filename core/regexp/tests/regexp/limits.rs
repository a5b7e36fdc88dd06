use std::alloc::Layout;
use std::cell::Cell;
use std::ptr::NonNull;

use allocator_api2::alloc::{AllocError, Allocator, Global};
use ferrite_js_arena::{Job, JobAllocator, Stop};
use ferrite_js_regexp::{Error, Program, Text, compile, validate};

use crate::{compiled, flags};

struct Budget {
    allocations: Cell<usize>,
    units: Cell<u32>,
    stack_base: usize,
}

fn stack_address() -> usize {
    let marker = 0_u8;
    std::hint::black_box(&raw const marker).addr()
}

impl Budget {
    fn new(allocations: usize, units: u32) -> Self {
        Self { allocations: allocations.into(), units: units.into(), stack_base: stack_address() }
    }

    fn exec(&self, pattern: &str, input: &str) -> Result<bool, Stop> {
        Program::new(&compiled(pattern, "")).exec(Text::Latin1(input.as_bytes()), 0, &mut [], self)
    }
}

// SAFETY: Every block comes from `Global` and goes back to it.
unsafe impl Allocator for Budget {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        self.allocations.set(self.allocations.get().checked_sub(1).ok_or(AllocError)?);
        Global.allocate(layout)
    }

    unsafe fn deallocate(&self, block: NonNull<u8>, layout: Layout) {
        // SAFETY: The caller got the block from `allocate`, with this layout.
        unsafe { Global.deallocate(block, layout) }
    }
}

impl Job for Budget {
    fn allocator(&self) -> JobAllocator<'_> {
        self
    }

    fn check_depth(&self) -> Result<(), Stop> {
        if self.stack_base.abs_diff(stack_address()) > 256 << 10 { Err(Stop::TooDeep) } else { Ok(()) }
    }

    fn charge(&self, units: u32) -> Result<(), Stop> {
        self.units.set(self.units.get().checked_sub(units).ok_or(Stop::Interrupted)?);
        Ok(())
    }
}

#[test]
fn short_and_decided_matches_allocate_nothing() {
    let no_memory = Budget::new(0, u32::MAX);
    assert_eq!(no_memory.exec(r"(\w+)@(.*)\.(com|org)", "to: me@example.org"), Ok(true));
    assert_eq!(no_memory.exec("^.*a.*?c$", &("ab".repeat(5000) + "c")), Ok(true));
    assert_eq!(no_memory.exec(r#"^"(?:(\\.)|[^"\\])*""#, &format!("\"{}\"", r"a\n".repeat(5000))), Ok(true));
}

#[test]
fn the_backtracking_stack_grows_in_job_memory() {
    let (pattern, input) = ("^(?:ab|a)*?(?=(?:ab|a)*c)(?:ab|a)*abc$", "ab".repeat(5000) + "c");
    assert_eq!(Budget::new(100, u32::MAX).exec(pattern, &input), Ok(true));
    assert_eq!(Budget::new(2, u32::MAX).exec(pattern, &input), Err(Stop::OutOfMemory));
}

#[test]
fn long_matches_are_interrupted() {
    for pattern in ["(a*)*b", "(?:a|aa)+$", "(?:x*){4000000000}", r"(a+)\1+b", "(?<=a*)b|(?=a*?b)"] {
        let result = Budget::new(100, 100_000).exec(pattern, &("a".repeat(5000) + "!"));
        assert_eq!(result, Err(Stop::Interrupted), "{pattern}");
    }
}

#[test]
fn a_leading_repeat_takes_linear_work() {
    assert_eq!(Budget::new(0, 100_000).exec(r"(\w+)@", &"a".repeat(50_000)), Ok(false));
}

#[test]
fn deep_nesting_is_refused() {
    for (opening, letters) in [("(", ""), ("(?=", ""), ("[", "v")] {
        let pattern = opening.repeat(100_000);
        let result =
            validate(Text::Latin1(pattern.as_bytes()), flags(letters), &Budget::new(usize::MAX, u32::MAX));
        assert_eq!(result, Err(Error::Stop(Stop::TooDeep)));
    }
}

#[test]
fn compiling_survives_the_failure_of_each_allocation() {
    let pattern = Text::Latin1(br"(?<n>a|bc)+[\w--[\q{de|f}]](?<!x{2,})\k<n>");
    let attempt = |allocations| compile(pattern, flags("iv"), &Budget::new(allocations, u32::MAX)).map(drop);
    let needed =
        (0..).find(|&allocations| attempt(allocations) != Err(Error::Stop(Stop::OutOfMemory))).unwrap();
    assert!(needed > 0);
    assert_eq!(attempt(needed), Ok(()));
}

#[test]
fn counts_do_not_grow_a_program() {
    assert_eq!(compiled("((ab){9999}c{9999}){9999}", "").len(), compiled("((ab){2}c{2}){2}", "").len());
}
