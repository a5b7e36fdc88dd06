//! What a host gets when it sets nothing, or only one thing.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use ferrite_js::{ConsoleStream, Engine, Error, Function, Host, Progress, Value};

const DEEP: [&str; 4] = [
    "JSON.parse('['.repeat(1e5))",
    "eval('('.repeat(1e5))",
    "(function again() { [0].forEach(again) })()",
    "const nested = { toString() { return `${nested}` } }; `${nested}`",
];

#[test]
fn an_engine_finds_the_end_of_each_threads_stack() {
    for mut engine in
        [Engine::builder(), ferrite_js::builder(), ferrite_js::builder().native_stack_size(1 << 30)]
            .map(|builder| builder.build().unwrap())
    {
        for size in [4 << 20, 128 << 10, 512 << 10] {
            let run_all =
                || DEEP.map(|script| engine.run(&format!("{{ {script} }}")).unwrap_err().to_string());
            let errors = thread::scope(|scope| {
                thread::Builder::new().stack_size(size).spawn_scoped(scope, run_all).unwrap().join()
            });
            assert_eq!(errors.unwrap(), ["RangeError: too much recursion"; 4]);
        }
    }
}

#[test]
fn a_stack_size_lowers_what_is_used() {
    let depth_with = |builder: ferrite_js::Builder| {
        let script = "let depth = 0; try { +{ valueOf() { depth++; return +this } } } catch {} depth";
        builder.build().unwrap().eval::<u32>(script).unwrap()
    };
    assert!(4 * depth_with(Engine::builder().native_stack_size(128 << 10)) < depth_with(Engine::builder()));
}

#[derive(Clone, Default)]
struct Console(Arc<Mutex<String>>);

impl Host for Console {
    fn write_console(&self, _: ConsoleStream, text: &str) {
        self.0.lock().unwrap().push_str(text);
    }
}

#[test]
fn capturing_the_console_costs_neither_the_clock_nor_the_timeout() {
    for builder in [Engine::builder(), ferrite_js::builder()] {
        let engine = &mut builder.host(Console::default()).build().unwrap();
        engine.set_timeout(Some(Duration::from_millis(5)));
        // This only ends a test that fails.
        engine.set_fuel(Some(2_000_000_000));
        assert_eq!(engine.run("for (;;);"), Err(Error::Interrupted));
    }
    let console = Console::default();
    let new_engine = || ferrite_js::builder().host(console.clone()).web_globals(true).build().unwrap();
    let script = "setTimeout(() => console.log(new Date().getFullYear() > 2020), 2)";
    pollster::block_on(new_engine().run_async(script)).unwrap();
    assert_eq!(*console.0.lock().unwrap(), "true\n");
    assert_ne!(new_engine().eval::<f64>("Math.random()"), new_engine().eval("Math.random()"));
}

#[test]
fn a_call_leaves_a_paused_run_as_it_is() {
    for builder in [Engine::builder(), ferrite_js::builder()] {
        let engine = &mut builder.build().unwrap();
        let script = "var presses = 0, jobs = 0;
            function press(by) { Promise.resolve().then(() => jobs++); return presses += by }
            function fail() { throw 1 }
            class Button { constructor() { presses++ } }
            globalThis.Button = Button;
            Promise.resolve().then(() => { while (presses < 80); });
            while (presses < 40);
            'done'";
        engine.set_fuel(Some(5000));
        let mut progress = engine.start::<String>(script).unwrap();
        let [press, fail, button] =
            ["press", "fail", "Button"].map(|name| engine.global::<Function>(name).unwrap());
        let mut turns = 0;
        while progress == Progress::Paused {
            assert_eq!(press.call(engine, (1,)), Ok(2 * turns + 1));
            assert!(matches!(fail.call::<()>(engine, ()), Err(Error::Exception(_))));
            button.construct::<Value>(engine, ()).unwrap();
            engine.collect_garbage();
            turns += 1;
            engine.set_fuel(Some(5000));
            progress = engine.resume().unwrap();
        }
        assert_eq!((progress, turns, engine.global("jobs")), (Progress::Finished("done".into()), 40, Ok(40)));
    }
}

#[test]
fn a_host_can_free_a_heap_that_a_script_has_filled() {
    let fills = [
        "for (;;) log = { previous: log }",
        "for (let n = 0; ; n++) log = [log, 'entry ' + n, () => n, Array(n % 300).fill(n)]",
    ];
    for (size, fill) in
        [48 << 10, 256 << 10, 4 << 20].into_iter().flat_map(|size| fills.map(|fill| (size, fill)))
    {
        let engine = &mut ferrite_js::builder().memory_limit(size).build().unwrap();
        engine.run("var log = null").unwrap();
        // However often the host tries before it gives up, and however often that happens.
        for attempts in [1, 30, 1] {
            (0..attempts).for_each(|_| assert_eq!(engine.run(fill), Err(Error::OutOfMemory)));
            assert_eq!(engine.eval("1 + 1"), Ok(2), "{size}: {fill}, {attempts} times");
            assert_eq!(engine.run("log = null"), Ok(()), "{size}: {fill}");
            assert_eq!(
                engine.eval("Array.from({ length: 500 }, (_, i) => i).length"),
                Ok(500),
                "{size}: {fill}, {attempts} times"
            );
        }
    }
}

#[test]
fn a_panic_in_a_closure_of_the_jit_ends_only_the_run() {
    let set_ups: &[fn(&mut Engine)] = &[
        |engine| engine.set_compile_worker(|_| panic!("in the closure")),
        #[cfg(any(target_arch = "aarch64", target_arch = "x86_64"))]
        |engine| engine.on_machine_code(|_, _| panic!("in the closure")),
    ];
    for set_up in set_ups {
        let engine = &mut ferrite_js::builder().build().unwrap();
        set_up(engine);
        let script =
            "function add(n) { return n + 1 } for (let n = 0; n < 1e6; ) try { n = add(n) } catch {}";
        assert_eq!(engine.run(script), Err(Error::Panic("in the closure".into())));
        assert_eq!(engine.eval("6 * 7"), Ok(42));
    }
}
