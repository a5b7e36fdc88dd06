//! Every allocation can fail, work outside the arena keeps to its limit, and memory goes back.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ferrite_js::{Engine, Error, JitSettings, Memory, ReservedMemory, native_emitter};

thread_local! {
    /// The bytes that this thread has from the global allocator, and the most that it has had.
    static HELD: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes everything on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let now = HELD.get().0 + layout.size() as isize;
        HELD.set((now, now.max(HELD.get().1)));
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.set((HELD.get().0 - layout.size() as isize, HELD.get().1));
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn engine(memory_size: usize) -> Engine {
    Engine::builder().memory(ReservedMemory::new(memory_size).unwrap()).build().unwrap()
}

fn summary(engine: &mut Engine) -> Result<String, Error> {
    Ok(engine.eval::<String>(include_str!("allocation_failure.js"))?
        + &engine.eval::<String>("later.join()")?)
}

/// The run after the failure also meets whatever was left half made.
fn fail_each_allocation(new_engine: impl Fn() -> Engine, step: usize) {
    let expected = summary(&mut new_engine()).unwrap();
    for count in (0..).step_by(step) {
        let engine = &mut new_engine();
        engine.allow_allocations(Some(count));
        let outcome = summary(engine);
        engine.allow_allocations(None);
        if outcome.as_ref() == Ok(&expected) {
            return assert!(count > 500, "only {count} allocations were tried");
        }
        assert_eq!(outcome, Err(Error::OutOfMemory), "at allocation {count}");
        assert_eq!(summary(engine).as_ref(), Ok(&expected), "after allocation {count} failed");
    }
}

#[test]
fn each_allocation_can_fail_and_the_engine_works_afterwards() {
    fail_each_allocation(|| engine(1 << 20), 1);
}

#[test]
fn allocations_can_fail_under_the_compilers_too() {
    let compiling = || {
        let (mut engine, mut settings) = (engine(4 << 20), JitSettings::default());
        settings.lazy_threshold = 0;
        native_emitter(1 << 20).into_iter().for_each(|native| engine.set_emitter(native, settings));
        engine
    };
    // Compiling is slow in a debug build, so this takes a sample.
    fail_each_allocation(compiling, 29);
}

#[test]
fn work_in_the_global_allocator_fits_in_the_engines_free_memory() {
    for script in [
        "for (let n = 3n; ; ) n *= n",
        "for (let bits = 1000n; ; bits *= 2n) ((1n << bits) - 1n).toString()",
        "for (let bits = 1000n; ; bits *= 2n) (1n << bits) / (3n << bits / 2n)",
        "for (let digits = '9'; ; digits += digits) BigInt(digits)",
        "for (let marks = '\\u0301\\u0323'; ; marks += marks) marks.normalize('NFD')",
    ] {
        let size = 128 << 10;
        let engine = &mut engine(size);
        HELD.set((0, 0));
        assert_eq!(engine.run(script), Err(Error::OutOfMemory), "{script}");
        let (outside, inside) = (HELD.get().1 as usize, engine.stats().peak_heap_bytes as usize);
        assert!(
            (1000..size.min(inside)).contains(&outside),
            "{script} took {outside} bytes, and held {inside}"
        );
    }
}

#[test]
fn dropped_engines_and_discarded_code_leave_nothing_behind() {
    let churn =
        "for (let i = 0; i < 20; i++) new Function('n', 'let s = 0; while (n--) s += n; return s')(300)";
    let used_engine = || {
        let mut engine = engine(4 << 20);
        native_emitter(1 << 20)
            .into_iter()
            .for_each(|native| engine.set_emitter(native, JitSettings::default()));
        engine.run(churn).unwrap();
        engine
    };
    drop(used_engine());
    let before = HELD.get().0;
    (0..3).for_each(|_| drop(used_engine()));
    assert_eq!(HELD.get().0, before);

    let engine = &mut used_engine();
    let mut held_after = |rounds| {
        for _ in 0..rounds {
            engine.run(churn).unwrap();
            engine.collect_garbage();
        }
        HELD.get().0
    };
    assert_eq!(held_after(4), held_after(12));
}

struct Watched(ReservedMemory, Arc<AtomicUsize>);

// SAFETY: it passes everything on to a `Memory`.
unsafe impl Memory for Watched {
    fn base(&self) -> NonNull<u8> {
        self.0.base()
    }

    fn size(&self) -> usize {
        self.0.size()
    }

    fn commit(&self, range: Range<usize>) -> bool {
        self.0.commit(range)
    }

    fn discard(&self, range: Range<usize>) {
        self.1.fetch_add(range.len(), Ordering::Relaxed);
        self.0.discard(range);
    }
}

#[test]
fn memory_goes_back_after_a_peak() {
    let discarded = Arc::new(AtomicUsize::new(0));
    let memory = Watched(ReservedMemory::new(256 << 20).unwrap(), Arc::clone(&discarded));
    let mut engine = Engine::builder().memory(memory).build().unwrap();
    let peak =
        "var all = Array.from({ length: 100 }, (_, i) => new Uint8Array(1 << 20).fill(i)), kept = all[70];";
    engine.run(peak).unwrap();
    engine.collect_garbage();
    assert_eq!(discarded.load(Ordering::Relaxed), 0);
    engine.run("all = null").unwrap();
    engine.collect_garbage();
    assert!(discarded.load(Ordering::Relaxed) > 85 << 20);
    assert_eq!(engine.eval("kept[0] + kept.at(-1)"), Ok(140));
    engine.run(peak).unwrap();
}
