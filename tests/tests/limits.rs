//! Fuel, pausing, time, memory and stack, and that the engine works again after each.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use ferrite_js::{Engine, Error, Host, Output, Progress, ReservedMemory, Source, StdHost};

/// Each of these goes on for ever, in its own way.
const ENDLESS: &[&str] = &[
    "for (;;);",
    "for (;;) try { for (;;); } catch {} finally { continue; }",
    "(function again() { Promise.resolve().then(again) })()",
    "(async () => { for (;;) await 0 })()",
    "(async () => { for await (const _ of (async function* () { for (;;) yield })()); })()",
    "Promise.race({ [Symbol.iterator]: () => ({ next: () => ({ value: { then() {} } }) }) })",
    "throw { get name() { for (;;); } }",
];

/// A clock that gains a millisecond whenever it is read, so that no test depends on real time.
#[derive(Default)]
struct SteppingClock(AtomicU64);

impl Host for SteppingClock {
    fn monotonic_ns(&self) -> u64 {
        self.0.fetch_add(1_000_000, Ordering::Relaxed)
    }
}

fn engine(memory_limit: usize) -> Engine {
    let memory = ReservedMemory::new(memory_limit).unwrap();
    Engine::builder().memory(memory).host(SteppingClock::default()).build().unwrap()
}

fn script(text: &str) -> Source<'_> {
    Source::script("test.js", text)
}

#[track_caller]
fn assert_works(engine: &mut Engine) {
    engine.set_fuel(None);
    engine.set_timeout(None);
    let program = "var total = 0; (async () => { for (const n of [1, 2, 3]) total += await n })()";
    assert_eq!(engine.run(script(program)), Ok(()));
    assert_eq!(engine.eval(script("total")), Ok(Output::Number(6.0)));
}

#[test]
fn fuel_ends_any_endless_script() {
    let engine = &mut engine(64 << 20);
    for text in ENDLESS {
        engine.set_fuel(Some(50_000));
        assert_eq!(engine.run(script(text)), Err(Error::OutOfFuel), "{text}");
        assert_eq!(engine.fuel(), Some(0));
        assert_works(engine);
    }
}

#[test]
fn a_timeout_ends_any_endless_script() {
    let engine = &mut engine(64 << 20);
    for text in ENDLESS {
        engine.set_timeout(Some(Duration::from_millis(5)));
        assert_eq!(engine.run(script(text)), Err(Error::Interrupted), "{text}");
        assert_works(engine);
    }
}

#[test]
fn a_module_that_a_limit_ended_fails_when_it_is_imported_again() {
    struct Library;
    impl ferrite_js::ModuleLoader for Library {
        fn load(&self, _: &mut ferrite_js::Context, _name: &str) -> Result<ferrite_js::ModuleSource, Error> {
            Ok(ferrite_js::ModuleSource::Text("for (;;);".into()))
        }
    }
    let engine = &mut Engine::builder().module_loader(Library).build().unwrap();
    let main = Source::module("main", "import 'endless'");
    engine.set_fuel(Some(10_000));
    assert_eq!(engine.run(main), Err(Error::OutOfFuel));
    assert_works(engine);
    assert_eq!(
        engine.run(main).unwrap_err().to_string(),
        "Error: a limit ended an earlier run of this module"
    );
}

#[test]
fn a_handle_interrupts_from_another_thread() {
    let mut engine = engine(16 << 20);
    let handle = engine.interrupt_handle();
    let runner = thread::spawn(move || (engine.run(script("for (;;);")), engine));
    handle.interrupt();
    let (outcome, mut engine) = runner.join().unwrap();
    assert_eq!(outcome, Err(Error::Interrupted));
    assert_works(&mut engine);
}

#[test]
fn the_same_run_takes_the_same_fuel() {
    let spent = || {
        let mut engine = Engine::builder().host(StdHost::new()).build().unwrap();
        engine.set_fuel(Some(1_000_000));
        engine.run(script("const all = []; for (let i = 0; i < 1000; i++) all.push({ i })")).unwrap();
        1_000_000 - engine.fuel().unwrap()
    };
    // Each engine has its own random seed.
    let first = spent();
    assert!(first >= 1000);
    (0..10).for_each(|_| assert_eq!(spent(), first));
}

#[test]
fn fuel_does_not_depend_on_when_garbage_is_collected() {
    // The collector clears caches. Their misses make a built-in's lazy properties, which fires its watchpoint.
    let miss =
        "(() => { Object.assign({}, { a: i, b: i, c: i, d: i }); })(); Array.from({ length: 20 }, () => []);";
    for step in [
        "({ ['key' + (i % 300)]: i }).missing ?? (() => {}).call()".into(),
        format!("{miss} for (const key in 0);"),
        format!("{miss} [] instanceof Map"),
        // A key that nothing holds stays in the table of atoms until a collection.
        "({})['a long key, made of two parts: ' + (i % 3)]".into(),
        "JSON.parse(`{\"${'long key '.repeat(9) + (i % 3)}\": 0}`)".into(),
        "const keys = [i % 3, i % 3 + 1].map(end => ['long key '.repeat(9), end].join(''));
         keys.forEach(key => ({})[key]);
         keys[0] === keys[1], keys.indexOf(keys[1]), keys[0] === Object.keys({ [keys[0]]: 0 })[0]"
            .into(),
    ] {
        let spent = |gc_stress| {
            let mut engine = Engine::builder().gc_stress(gc_stress).build().unwrap();
            engine.set_fuel(Some(1_000_000));
            engine.run(&*format!("for (let i = 0; i < 400; i++) {{ {step} }}")).unwrap();
            engine.fuel()
        };
        assert_eq!(spent(true), spent(false), "{step}");
    }
}

#[test]
fn one_step_over_a_long_input_takes_fuel_to_match() {
    let chain = |wrap| format!("var chain = function () {{}}; for (let i = 0; i < 300; i++) chain = {wrap};");
    for (setup, step) in [
        (chain("{ __proto__: chain, ['key' + i]: 0 }"), "for (const key in chain);"),
        (chain("{ __proto__: chain }"), "chain.missing"),
        (chain("new Proxy(chain, {})"), "Array.isArray(chain)"),
        (chain("chain.bind()"), "Reflect.construct(Object, [], chain)"),
        ("var key = 1n << 100000n, map = new Map".into(), "map.get(key)"),
        ("var key = 'k'.repeat(1e5), map = new Map([[key, 1]])".into(), "map.get(key)"),
    ] {
        let mut engine = Engine::builder().native_stack_size(1 << 20).build().unwrap();
        engine.run(script(&setup)).unwrap();
        engine.set_fuel(Some(250));
        assert_eq!(
            engine.run(script(&format!("{step}; for (let i = 0; i < 2; i++);"))),
            Err(Error::OutOfFuel),
            "{step}"
        );
    }
}

/// Runs `text` in slices of fuel, and gives its result and how often it paused.
fn run_in_slices(engine: &mut Engine, text: &str) -> Result<(Output, u32), Error> {
    engine.set_fuel(Some(100));
    let (mut progress, mut pauses) = (engine.start(script(text))?, 0);
    loop {
        match progress {
            Progress::Finished(output) => return Ok((output, pauses)),
            Progress::Paused => pauses += 1,
        }
        engine.set_fuel(Some(100));
        progress = engine.resume()?;
    }
}

#[test]
fn a_paused_run_resumes_where_it_was() {
    for text in [
        "var sum = 0; for (let i = 1; i <= 5000; i++) sum += i; 'end'",
        "var sum = 0; for (const i of (function* () { for (let i = 1; i <= 5000; i++) yield i })()) sum += i; 'end'",
        "var sum = 0; Array(5000).fill().forEach((_, i) => { sum += i + 1 }); 'end'",
        "var sum = 0; (async () => { for (let i = 1; i <= 5000; i++) sum += await i })(); 'end'",
        "var sum = 0; (async () => { await 0; for (let i = 1; i <= 5000; i++) sum += i })(); 'end'",
        "var sum; Promise.resolve(0).then((n) => { for (let i = 1; i <= 5000; i++) n += i; throw n })
            .catch((n) => { sum = n }); 'end'",
    ] {
        let engine = &mut engine(16 << 20);
        let (output, pauses) = run_in_slices(engine, text).unwrap();
        assert_eq!(output, Output::String("end".into()));
        assert!(pauses >= 25, "{text} paused {pauses} times");
        assert_eq!(engine.resume::<()>(), Err(Error::NotPaused));
        engine.set_fuel(None);
        assert_eq!(engine.eval(script("sum")), Ok(Output::Number(12_502_500.0)));
    }
}

#[test]
fn under_a_native_frame_a_run_overdraws_and_then_ends() {
    let engine = &mut engine(16 << 20);
    let text = "String({ toString() { for (let i = 0; i < 5000; i++); return 'end' } })";
    assert_eq!(run_in_slices(engine, text).unwrap().0, Output::String("end".into()));
    engine.set_overdraft(1000);
    assert_eq!(run_in_slices(engine, text), Err(Error::OutOfFuel));
    assert_works(engine);
}

#[test]
fn a_new_run_abandons_the_paused_one() {
    let engine = &mut engine(16 << 20);
    engine.set_fuel(Some(1000));
    let text = "var ran = false; Promise.resolve().then(() => { ran = true }); try { for (;;); } finally { ran = true }";
    assert_eq!(engine.start::<()>(script(text)), Ok(Progress::Paused));
    assert_works(engine);
    assert_eq!(engine.resume::<()>(), Err(Error::NotPaused));
    assert_eq!(engine.eval(script("ran")), Ok(Output::Bool(false)));
}

#[test]
fn the_memory_limit_holds_and_cannot_be_caught() {
    let limit = 4 << 20;
    let engine = &mut engine(limit);
    for text in [
        "(() => { let list; for (;;) try { list = { list } } catch {} })()",
        "(() => { const all = []; for (;;) all.push([all.length]) })()",
        "for (;;) Promise.resolve().then(() => {})",
        "for (;;) Promise.reject()",
    ] {
        assert_eq!(engine.run(script(text)), Err(Error::OutOfMemory), "{text}");
        assert_works(engine);
    }
    assert!((limit as u64 / 2..=limit as u64).contains(&engine.stats().peak_heap_bytes));
}

#[test]
fn garbage_does_not_count_against_the_limit() {
    let engine = &mut engine(1 << 20);
    let text =
        "(async () => { for (let i = 0; i < 30000; i++) try { await Promise.reject([i]) } catch {} })()";
    assert_eq!(engine.run(script(text)), Ok(()));
    assert!(engine.stats().allocated_bytes > 1 << 20);
}

#[test]
fn too_little_memory_makes_no_engine() {
    let built = Engine::builder().memory(ReservedMemory::new(1024).unwrap()).build();
    assert_eq!(built.err(), Some(Error::OutOfMemory));
}

#[test]
fn running_out_of_stack_is_a_range_error() {
    let engine = &mut engine(16 << 20);
    for text in ["(function f() { f() })()", "String({ toString() { return String(this) } })"] {
        assert_eq!(engine.run(script(text)).unwrap_err().exception().unwrap().name, "RangeError");
        assert_works(engine);
    }
}
