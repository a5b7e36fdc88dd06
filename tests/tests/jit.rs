//! The lazy tier and compiled regular expressions, on the native emitter and on the one that evaluates machine IR.

use ferrite_js::{Engine, Error, JitSettings, Output, Progress, ReservedMemory, Source, Stats};
use ferrite_js_mir::evaluator::Evaluator;
use ferrite_js_tests::Backend;

fn interpreter() -> Engine {
    Engine::builder()
        .memory(ReservedMemory::new(64 << 20).unwrap())
        .native_stack_size(1 << 20)
        .build()
        .unwrap()
}

/// An engine for each emitter that this machine has.
fn compilers(lazy_threshold: u32) -> Vec<Engine> {
    let mut settings = JitSettings::default();
    (settings.lazy_threshold, settings.compile_percent) = (lazy_threshold, None);
    let mut engines = vec![interpreter()];
    engines[0].set_emitter(Evaluator::new(), settings);
    engines.push(interpreter());
    Backend::DEFAULT.install(&mut engines[1], 64 << 20, settings);
    engines
}

fn eval(engine: &mut Engine, text: &str) -> Result<Output, Error> {
    engine.eval(Source::script("test.js", text))
}

fn assert_agreement(script: &str, check: fn(Stats)) {
    let Ok(Output::String(expected)) = eval(&mut interpreter(), script) else { panic!("the script failed") };
    for mut engine in compilers(0) {
        let Ok(Output::String(actual)) = eval(&mut engine, script) else { panic!("the script failed") };
        actual.lines().zip(expected.lines()).for_each(|(actual, expected)| assert_eq!(actual, expected));
        assert_eq!(actual.len(), expected.len());
        check(engine.stats());
    }
}

const SUM: &str =
    "function add(a, b) { return a + b; } var sum = 0; for (var i = 0; i < 5000; i++) sum = add(sum, i); sum";
const SUM_RESULT: Result<Output, Error> = Ok(Output::Number(12_497_500.0));

#[test]
fn compiled_code_agrees_with_the_interpreter() {
    for script in [include_str!("../agreement/operators.js"), include_str!("../agreement/objects.js")] {
        assert_agreement(script, |stats| assert!(stats.lazy_blocks > 50));
    }
}

#[test]
fn compiled_regexps_agree_with_the_matcher() {
    let script = include_str!("../agreement/regexps.js");
    assert_agreement(script, |stats| assert!(stats.compiled_regexps > 1000, "{stats:?}"));
}

#[test]
fn a_compiled_regexp_spends_fuel_and_its_code_dies_with_it() {
    let runaways = [
        r"/(a*)*b/.test('a'.repeat(50))",
        r"/a*a*a*[bc]/.test('a'.repeat(100_000))",
        r"/(?=a*?$)[bc]|(?=a*)ad/.test('a'.repeat(100_000))",
        r"/(?:a?){1000000000}/.test('')",
    ];
    for mut engine in compilers(0) {
        for (count, script) in (1..).zip(runaways) {
            engine.set_fuel(Some(100_000));
            assert_eq!(eval(&mut engine, script), Err(Error::OutOfFuel), "{script}");
            assert_eq!(engine.stats().compiled_regexps, count, "{script}");
        }
        engine.set_fuel(None);
        eval(&mut engine, "var all = Array.from({ length: 500 }, (_, i) => new RegExp(`(a|b)+${i}`))")
            .unwrap();
        eval(&mut engine, "all.forEach((regexp) => regexp.test('abab-abab'))").unwrap();
        let in_use = engine.stats().code_bytes;
        eval(&mut engine, "all = null").unwrap();
        engine.collect_garbage();
        assert!(engine.stats().code_bytes < in_use / 4);
    }
}

#[test]
fn only_hot_code_is_compiled_and_only_with_an_emitter() {
    let mut engine = interpreter();
    assert_eq!(eval(&mut engine, SUM), SUM_RESULT);
    assert_eq!(engine.stats().lazy_blocks, 0);
    for mut engine in compilers(30) {
        eval(&mut engine, "for (let i = 0; i < 10; i++);").unwrap();
        assert_eq!(engine.stats().lazy_blocks, 0);
        assert_eq!(eval(&mut engine, SUM), SUM_RESULT);
        let stats = engine.stats();
        assert!(stats.lazy_blocks > 0 && stats.osr_entries > 0, "{stats:?}");
        assert!(stats.side_exits < 20, "the loop stays in compiled code: {stats:?}");
    }
}

#[test]
fn a_running_frame_sees_a_change_to_what_it_assumed() {
    let script = "
        class Box { get() { return 1; } }
        function patch(i) { if (i === 900) Box.prototype.get = () => 100; }
        function run(box) { let sum = 0; for (let i = 0; i < 1000; i++) { patch(i); sum += box.get(); } return sum; }
        run(new Box)";
    for mut engine in compilers(30) {
        assert_eq!(eval(&mut engine, script), Ok(Output::Number(10_900.0)));
        assert!(engine.stats().invalidations > 0);
    }
}

#[test]
fn compiled_code_spends_the_same_fuel_and_can_pause() {
    let spend = |engine: &mut Engine| {
        engine.set_fuel(Some(1_000_000));
        assert_eq!(eval(engine, SUM), SUM_RESULT);
        engine.fuel()
    };
    let left = spend(&mut interpreter());
    for mut engine in compilers(30) {
        assert_eq!(spend(&mut engine), left);
        let recursion = "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } fib(18)";
        engine.set_fuel(Some(100));
        let (mut progress, mut pauses) = (engine.start(Source::script("fib.js", recursion)), 0);
        while progress == Ok(Progress::Paused) {
            engine.set_fuel(Some(100));
            (progress, pauses) = (engine.resume(), pauses + 1);
        }
        assert_eq!(progress, Ok(Progress::Finished(Output::Number(2584.0))));
        assert!(pauses > 50);
        engine.set_fuel(Some(50_000));
        assert_eq!(
            eval(&mut engine, "for (;;) try { for (;;); } finally { continue; }"),
            Err(Error::OutOfFuel)
        );
    }
}

#[test]
fn endless_recursion_in_compiled_code_is_a_range_error() {
    for mut engine in compilers(0) {
        let script =
            "function down() { return down() + 1; } try { down(); } catch (e) { e instanceof RangeError }";
        assert_eq!(eval(&mut engine, script), Ok(Output::Bool(true)));
    }
}

#[test]
fn the_emitter_can_be_cleared_or_run_out_of_room() {
    for mut engine in compilers(0) {
        assert_eq!(eval(&mut engine, SUM), SUM_RESULT);
        engine.clear_emitter();
        assert_eq!(eval(&mut engine, "add(1, 2)"), Ok(Output::Number(3.0)));
        engine.set_emitter(Evaluator::with_capacity(2), JitSettings::default());
        assert_eq!(eval(&mut engine, SUM), SUM_RESULT);
    }
}

#[test]
fn the_code_of_a_function_that_dies_young_is_dropped() {
    for mut engine in compilers(0) {
        let script = "for (let i = 0; i < 200; i++) new Function('x', 'return x + ' + i)(1);";
        eval(&mut engine, script).unwrap();
        let before = engine.stats();
        eval(&mut engine, "for (let i = 0; i < 80; i++) new Array(10000).fill('garbage');").unwrap();
        assert_eq!(eval(&mut engine, "(() => 1)()"), Ok(Output::Number(1.0)));
        let after = engine.stats();
        assert!(after.collections > before.collections && after.full_collections == 0, "{after:?}");
        assert!(after.code_bytes < before.code_bytes / 2, "{before:?} {after:?}");
        engine.clear_emitter();
    }
}

#[test]
fn dead_code_is_dropped_under_a_compiled_loop_that_never_returns() {
    let code_bytes_after = |count: u64| {
        let script = format!(
            "for (let i = 0; i < {count}; i++) new Function('x', 'return x[0] + ' + i)(new Array(10000).fill(1))"
        );
        let run = |mut engine: Engine| {
            eval(&mut engine, &script).unwrap();
            assert!(engine.stats().lazy_blocks >= count);
            engine.stats().code_bytes
        };
        compilers(0).into_iter().map(run).collect::<Vec<_>>()
    };
    // Twenty functions are too few for a collection.
    for (few, many) in code_bytes_after(20).into_iter().zip(code_bytes_after(2000)) {
        assert!(many < 10 * few, "{few} bytes of code, and then {many}");
    }
}

#[test]
fn an_environment_is_reused_unless_a_closure_was_made_over_it() {
    let define = "function scope(keep) { let x = keep; if (keep) globalThis.kept = () => x; }
        function run(keep) { for (let i = 0; i < 10000; i++) scope(keep); }";
    for mut engine in compilers(30).into_iter().chain([interpreter()]) {
        eval(&mut engine, define).unwrap();
        let mut allocated_by = |call| {
            let before = engine.stats().allocated_bytes;
            eval(&mut engine, call).unwrap();
            engine.stats().allocated_bytes - before
        };
        assert!(allocated_by("run(false)") < 10_000, "less than a byte for each call");
        assert!(allocated_by("run(true)") > 10_000 * (24 + 32), "an environment and a closure for each call");
    }
}
