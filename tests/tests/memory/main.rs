//! Every allocation can fail, work outside the arena keeps to its limit, and memory goes back.

mod collector;
mod global_heap;
mod heap;

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ferrite_js::{Engine, Error, JitSettings, Memory, ReservedMemory};
use ferrite_js_tests::Backend;
use heap::{held, peak_of};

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
        Backend::DEFAULT.install(&mut engine, 1 << 20, settings);
        engine
    };
    // Compiling is slow in a debug build, so this takes a sample.
    fail_each_allocation(compiling, 29);
}

#[test]
fn dropped_engines_and_discarded_code_leave_nothing_behind() {
    let churn =
        "for (let i = 0; i < 20; i++) new Function('n', 'let s = 0; while (n--) s += n; return s')(300)";
    let used_engine = || {
        let mut engine = engine(4 << 20);
        Backend::DEFAULT.install(&mut engine, 1 << 20, JitSettings::default());
        engine.run(churn).unwrap();
        engine
    };
    drop(used_engine());
    let before = held();
    (0..3).for_each(|_| drop(used_engine()));
    assert_eq!(held(), before);

    let engine = &mut used_engine();
    let mut held_after = |rounds| {
        for _ in 0..rounds {
            engine.run(churn).unwrap();
            engine.collect_garbage();
        }
        held()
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
    assert!(discarded.swap(0, Ordering::Relaxed) < 30 << 20);
    engine.run("all = null").unwrap();
    engine.collect_garbage();
    assert!(discarded.load(Ordering::Relaxed) > 85 << 20);
    assert_eq!(engine.eval("kept[0] + kept.at(-1)"), Ok(140));
    engine.run(peak).unwrap();
}

const HELPERS: &str = "
    var kept = [];
    function lines(count, line) { return Array.from({ length: count }, (_, i) => line(i)).join('\\n') }
    function heat(body) {
        const f = Function('n', body);
        kept.push(f);
        for (let n = 0; n < 6; n++) f(n);
    }
    heat('return n + 1');";

/// Each makes functions of growing size, some of which fit.
const SHAPES: [(&str, &str); 7] = [
    ("many functions", "for (let i = 0; i < 2500; i++) heat(`return [n + ${i}, { n }].length`)"),
    ("long functions", "for (let k = 50; k < 4000; k *= 1.5) heat(lines(k, i => `n = (n * 3 + ${i}) % 1001;`) + 'return n')"),
    (
        "wide exits",
        "for (let k = 10; k < 3000; k *= 1.5) heat(lines(100, i => `let v${i} = n + ${i};`)
            + lines(k, i => `v${i % 100} += v${(i + 1) % 100} & 7;`) + 'return 0' + lines(100, i => `+ v${i}`))",
    ),
    (
        "many branches",
        "for (let k = 10; k < 2000; k *= 1.5) heat(lines(100, i => `let v${i} = n ^ ${i};`)
            + lines(k, i => `if (n & ${1 + i % 3}) v${i % 100} ^= 1;`) + 'return 0' + lines(100, i => `^ v${i}`))",
    ),
    (
        "tiny loops",
        "for (let k = 2; k < 200; k *= 1.5) heat('let s = 0;' + lines(k, () => 'for (let i = 0; i < n; i++) s += i;') + 'return s')",
    ),
    ("switches", "for (let k = 50; k < 20000; k *= 2) heat(`switch (n) { ${lines(k, i => `case ${i}: return ${i};`)} }`)"),
    (
        "patterns",
        "for (let k = 10; k < 3000; k *= 1.5) {
            kept.push(RegExp(lines(k, i => `a${i}[b-d]+|`).replaceAll('\\n', '') + 'z'));
            kept.at(-1).test('a1bz');
        }",
    ),
];

#[test]
fn compiling_takes_at_most_a_quarter_of_the_limit() {
    const MEMORY_SIZE: usize = 16 << 20;
    for (name, script) in SHAPES {
        for backend in Backend::ALL {
            let mut engine = engine(MEMORY_SIZE);
            backend.install(&mut engine, MEMORY_SIZE, JitSettings::eager());
            let ((), peak) =
                peak_of(|| [HELPERS, script].into_iter().for_each(|code| engine.run(code).unwrap()));
            let stats = engine.stats();
            assert!(stats.optimized_functions > 0, "{name}");
            assert!(peak <= MEMORY_SIZE / 4, "{name}: {peak} bytes");
        }
    }
}

#[test]
fn compiled_code_that_calls_natives_still_collects() {
    let mut engine = engine(256 << 20);
    Backend::DEFAULT.install(&mut engine, 1 << 20, JitSettings::default());
    // The spread polls the limits, and the literals are allocated by compiled code, which cannot collect.
    let script = "const from = { a: 1, b: 2, c: 3 }; for (let i = 0; i < 500000; i++) globalThis.last = { ...from, d: i }";
    engine.run(script).unwrap();
    let stats = engine.stats();
    assert!(stats.allocated_bytes > 32 << 20 && stats.peak_heap_bytes < 12 << 20, "{stats:?}");
}
