//! The optimising tier, seen through its counters and reports, on the native and the evaluating emitter.

use std::sync::{Arc, Mutex};

use ferrite_js::{
    DeoptReason, Engine, Function, FunctionReport, JitSettings, JitTier, ReservedMemory, ThreadedEmitter,
};
use ferrite_js_mir::evaluator::Evaluator;
use ferrite_js_tests::Backend;

fn interpreter() -> Engine {
    let memory = ReservedMemory::new(64 << 20).unwrap();
    Engine::builder().memory(memory).native_stack_size(1 << 20).build().unwrap()
}

fn engines_up_to(tier: JitTier) -> Vec<Engine> {
    let mut settings = JitSettings::default();
    settings.highest_tier = tier;
    settings.optimize_after_calls = 100;
    settings.optimize_after_turns = 1000;
    let mut engines = vec![interpreter()];
    engines[0].set_emitter(Evaluator::new(), settings);
    engines.push(interpreter());
    Backend::DEFAULT.install(&mut engines[1], 64 << 20, settings);
    engines
}

fn engines() -> Vec<Engine> {
    engines_up_to(JitTier::Optimizing)
}

fn report(engine: &mut Engine, name: &str) -> FunctionReport {
    let function: Function = engine.eval(name).unwrap();
    engine.function_report(&function).expect("the function is warm")
}

fn allocated_by(engine: &mut Engine, script: &str) -> u64 {
    let before = engine.stats().allocated_bytes;
    engine.run(script).unwrap();
    engine.stats().allocated_bytes - before
}

#[test]
fn a_hot_loop_is_replaced_on_the_stack_wherever_it_stands() {
    let body = "for (let i = 0; i < 20000; i++) sum += i;";
    let places = [
        "BODY",
        "{ let outer = () => outer; for (let j = 0; j < 1; j++) { BODY } }",
        "try { BODY throw 1 } catch {} finally { sum |= 0 }",
        "(function* () { yield; BODY })().toArray();",
        "(async () => { await 0; BODY })();",
    ];
    for place in places {
        for mut engine in engines() {
            engine.run(format!("var sum = 0; {}", place.replace("BODY", body)).as_str()).unwrap();
            assert_eq!(engine.eval("sum"), Ok(199_990_000), "{place}");
            let stats = engine.stats();
            assert!(stats.optimized_functions > 0 && stats.optimized_entries > 0, "{place}: {stats:?}");
            assert!(stats.osr_entries > 1, "into the lazy tier, and then out of it: {place}: {stats:?}");
        }
    }
}

#[test]
fn the_highest_tier_is_a_setting() {
    for mut engine in engines_up_to(JitTier::Lazy) {
        engine.run("for (let i = 0; i < 20000; i++);").unwrap();
        assert!(engine.stats().lazy_blocks > 0);
        assert_eq!(engine.stats().optimized_functions, 0);
    }
}

#[test]
fn a_failed_guard_rebuilds_inlined_frames_and_repeats_no_effect() {
    let define = "var effects = 0;
        function inner(box) { effects++; return box.value + 1; }
        function outer(value) { const box = { value }; box.self = box; return inner(box) + box.self.value; }
        for (let i = 0; i < 500; i++) outer(i);";
    for mut engine in engines() {
        engine.run(define).unwrap();
        assert_eq!(report(&mut engine, "outer").tier, JitTier::Optimizing);
        let before = engine.stats().deopts;
        assert_eq!(engine.eval::<String>("outer('a') + effects").unwrap(), "a1a501");
        assert!(engine.stats().deopts > before);
        let deopts = report(&mut engine, "outer").deopts;
        assert!(deopts.iter().any(|deopt| deopt.reason == DeoptReason::Speculation), "{deopts:?}");
    }
}

#[test]
fn a_running_loop_is_deoptimised_when_what_it_assumed_changes() {
    let script = "class Box { get() { return 1; } }
        const patches = [() => {}, () => { Box.prototype.get = () => 100 }];
        function run(box) {
            let sum = 0;
            for (let i = 0; i < 10000; i++) { Reflect.apply(patches[+(i === 9000)], null, []); sum += box.get(); }
            return sum;
        }
        run(new Box)";
    for mut engine in engines() {
        assert_eq!(engine.eval(script), Ok(109_000));
        let report = report(&mut engine, "run");
        assert!(report.optimizations > 0 && report.invalidations > 0, "{report}");
        assert!(engine.stats().deopts > 0);
    }
}

#[test]
fn a_function_that_keeps_failing_becomes_conservative_and_stops() {
    let define = "function f(a, b, c, d, e, f, g, h) { return [a + 1, b + 1, c + 1, d + 1, e + 1, f + 1, g + 1, h + 1] }
        const operands = Array(8).fill(1);
        function round(value) {
            for (let i = 0; i < 8; i++) {
                for (let j = 0; j < 6000; j++) Reflect.apply(f, null, operands);
                operands[i] = value;
            }
        }";
    for mut engine in engines() {
        engine.run(define).unwrap();
        engine.run("round('text')").unwrap();
        let first = report(&mut engine, "f");
        assert!(first.is_conservative && first.failed_speculations == 5, "{first}");
        engine.run("round(0.5)").unwrap();
        let second = report(&mut engine, "f");
        assert_eq!((second.tier, second.optimizations), (JitTier::Optimizing, first.optimizations));
    }
}

#[test]
fn a_script_goes_on_while_a_job_is_out() {
    let call = "var sum = 0; for (let i = 0; i < 500; i++) sum += Reflect.apply(square, null, [i]); sum";
    for mut engine in engines() {
        let jobs = Arc::new(Mutex::new(Vec::new()));
        let queue = Arc::clone(&jobs);
        engine.set_compile_worker(move |job| queue.lock().unwrap().push(job));
        engine.run("function square(x) { return x * x }").unwrap();
        assert_eq!(engine.eval(call), Ok(41_541_750));
        assert_eq!(report(&mut engine, "square").tier, JitTier::Lazy);

        let jobs = std::mem::take(&mut *jobs.lock().unwrap());
        assert!(!jobs.is_empty());
        std::thread::spawn(|| jobs.into_iter().for_each(|job| job.run())).join().unwrap();
        assert_eq!(engine.eval(call), Ok(41_541_750));
        assert_eq!(report(&mut engine, "square").tier, JitTier::Optimizing);
    }
}

#[test]
fn one_function_can_be_compiled_and_uncompiled() {
    for mut engine in engines() {
        let half: Function = engine
            .eval("function half(x) { return x / 2 } for (let i = 0; i < 40; i++) half(i); half")
            .unwrap();
        assert_eq!(report(&mut engine, "half").tier, JitTier::Lazy);
        engine.compile_function(&half).unwrap();
        assert_eq!(report(&mut engine, "half").tier, JitTier::Optimizing);
        assert_eq!(half.call(&mut engine, (3,)), Ok(1.5));
        engine.uncompile_function(&half);
        assert!(engine.function_report(&half).is_none_or(|report| report.tier == JitTier::Interpreter));
        assert_eq!(half.call(&mut engine, (5,)), Ok(2.5));
    }
}

const ITEMS: &str = "const items = Array.from({ length: 100 }, (_, index) => index);
    const set = new Set(items), map = new Map(items.entries()), bytes = new Uint8Array(items);
    class Range {
        constructor(end) { this.end = end }
        [Symbol.iterator]() {
            let next = 0;
            return { next: () => next < this.end ? { value: next++, done: false } : { value: undefined, done: true } };
        }
    }
    const range = new Range(100), endless = (function* () { for (let i = 0; ; i++) yield i % 100 })();
    function second(first = 0) { return arguments[1] }
    function last(...rest) { return rest[rest.length - 1] }";

#[test]
fn abstractions_allocate_nothing_in_optimised_code() {
    let forms = [
        "for (const x of items) sum += x",
        "for (const x of bytes) sum += x",
        "for (const x of set) sum += x",
        "for (const x of range) sum += x",
        "for (const [, x] of map) sum += x",
        "for (const [, x] of items.entries()) sum += x",
        "for (let i = 0; i < 100; i++) sum += endless.next().value",
        "items.forEach(x => { sum += x })",
        "sum = items.reduce((total, x) => total + x, 0)",
        "for (let i = 0; i < 100; i++) { const [a, b] = [i, sum]; sum = a + b }",
        "for (let i = 0; i < 100; i++) sum += second(0, i)",
        "for (let i = 0; i < 100; i++) sum += last(0, 1, i)",
    ];
    let mut failures = Vec::new();
    for form in forms {
        for mut engine in engines() {
            let define = format!(
                "{ITEMS} function form() {{ let sum = 0; {form}; return sum }}
                function run() {{ for (let i = 0; i < 1000; i++) if (form() !== 4950) throw 'wrong' }}"
            );
            engine.run(define.as_str()).unwrap();
            engine.run("run(); run(); run()").unwrap();
            let allocated = allocated_by(&mut engine, "run()");
            // A single object in each call would take at least 16,000.
            if allocated >= 8000 {
                failures.push((form, allocated));
            }
        }
    }
    assert_eq!(failures, [], "the bytes of 1000 calls, with the script that makes them");
}

#[test]
fn a_warm_loop_allocates_nothing_in_the_lower_tiers() {
    let turns = [
        "second(1, 2)",
        "{ let a = i; { let b = a; sum += b } }",
        "for (const key in point) sum++",
        "for (const x of pair) sum += x",
        "await resolved",
        "await i",
    ];
    let mut failures = Vec::new();
    for turn in turns {
        for mut engine in engines_up_to(JitTier::Lazy).into_iter().chain([interpreter()]) {
            let define = format!(
                "const point = {{ x: 1, y: 2 }}, pair = [1, 2], resolved = Promise.resolve(), second = (a, b) => b;
                async function run() {{ let sum = 0; for (let i = 0; i < 10000; i++) {turn} }}
                run()"
            );
            engine.run(define.as_str()).unwrap();
            let allocated = allocated_by(&mut engine, "run()");
            if allocated >= 10_000 {
                failures.push((turn, allocated));
            }
        }
    }
    assert_eq!(failures, [], "the bytes of 10,000 turns");
}

#[test]
fn compiling_waits_until_the_program_has_earned_it() {
    let warm = "var count = 0; function warm(calls) { const f = Function(`return ${count++}`); while (calls--) f(); return f }";
    for mut engine in engines_up_to(JitTier::Lazy) {
        engine.run(warm).unwrap();
        assert_eq!(report(&mut engine, "warm(40)").tier, JitTier::Lazy);
        engine.run("var kept = Array.from({ length: 2000 }, () => warm(40))").unwrap();
        assert!((50..1000).contains(&engine.stats().lazy_blocks), "{:?}", engine.stats());
        assert_eq!(report(&mut engine, "warm(100000)").tier, JitTier::Lazy);
    }
}

#[test]
fn a_tiny_counted_loop_can_stop_in_any_turn() {
    let mut engines = vec![interpreter()];
    engines[0].set_emitter(ThreadedEmitter::new(64 << 20), JitSettings::eager());
    engines.push(interpreter());
    Backend::DEFAULT.install(&mut engines[1], 64 << 20, JitSettings::eager());
    for mut engine in engines {
        engine.run(include_str!("counted-loops.js")).unwrap();
        assert!(engine.stats().deopts > 100, "{:?}", engine.stats());
    }
}
