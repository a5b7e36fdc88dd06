//! Yielding from anywhere, and calls that do not suffer for one another's faults.

use std::collections::HashMap;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{self, Poll, Waker};
use std::thread;
use std::time::Duration;

use ferrite_js::{
    Async, Builder, CallError, Context, Engine, EngineHandle, Error, Function, Limit, ModuleLoader,
    ModuleSource, Progress, Request, Result, Source, Value,
};
use pollster::block_on;

fn poll<T>(future: Pin<&mut impl Future<Output = T>>) -> Poll<T> {
    future.poll(&mut task::Context::from_waker(Waker::noop()))
}

/// Futures that the test opens by name. One that is dropped unopened leaves its name in `dropped`.
#[derive(Default)]
struct Gates {
    wakers: HashMap<String, Waker>,
    opened: Vec<String>,
    dropped: Vec<String>,
}

struct Gate(String, Arc<Mutex<Gates>>);

impl Drop for Gate {
    fn drop(&mut self) {
        let gates = &mut *self.1.lock().unwrap();
        gates.dropped.extend((!gates.opened.contains(&self.0)).then(|| self.0.clone()));
    }
}

fn open(gates: &Mutex<Gates>, name: &str) {
    let gates = &mut *gates.lock().unwrap();
    gates.opened.push(name.into());
    gates.wakers.remove(name).into_iter().for_each(Waker::wake);
}

/// Each module's name is its text.
struct Inline;

impl ModuleLoader for Inline {
    fn load(&self, _: &mut Context, name: &str) -> Result<ModuleSource> {
        Ok(ModuleSource::Text(name.into()))
    }
}

fn builder(gates: &Arc<Mutex<Gates>>) -> Builder {
    let gates = Arc::clone(gates);
    let gate = move |name: String| {
        let gate = Gate(name, Arc::clone(&gates));
        Async(poll_fn(move |waiter| {
            let (Gate(name, gates), waker) = (&gate, waiter.waker().clone());
            let gates = &mut *gates.lock().unwrap();
            gates.wakers.insert(name.clone(), waker);
            if gates.opened.contains(name) { Poll::Ready(name.clone()) } else { Poll::Pending }
        }))
    };
    ferrite_js::builder()
        .web_globals(true)
        .module_loader(Inline)
        .function("gate", gate)
        .function("callBack", |cx: &mut Context, action: Function| action.call::<Value>(cx, ()))
        .function("holding", |cx: &mut Context, action: Function| {
            cx.without_yielding(|cx| action.call::<Value>(cx, ()))
        })
}

fn engine() -> Engine {
    let mut engine = builder(&Arc::default()).build().unwrap();
    engine.run("function work() { let n = 0; while (n < 30000) n++; return n }").unwrap();
    engine.set_fuel_slice(Some(1000));
    engine
}

/// Modules that give 30000 after working under native frames. Those of the first list can also pause.
const PAUSING: [&str; 7] = [
    "export default work()",
    "import n from 'import m from \"export default work()\"; export default m'; export default n",
    "import 'await 0'; export default work()",
    "export default (await import('export default 0 + work()')).default",
    "async function* g() { yield work() } export default (await g().next()).value",
    "async function* g() { await 0; yield work() } export default (await g().next()).value",
    "async function* g() { try { work(); throw 1 } catch { yield work() } } async function* h() { for await (const n of g()) yield n }
     const it = h(), [first] = await Promise.all([it.next(), it.next()]); export default first.value",
];
const YIELDING: [&str; 7] = [
    "export default +'a'.replace(/a/, work)",
    "export default +JSON.stringify({ toJSON: work })",
    "export default new Proxy({}, { get: work }).x",
    "export default [...(function* () { yield work() })()][0]",
    "export default /^(a+)+$/.test('a'.repeat(19) + 'b') || 30000",
    "export default callBack(() => callBack(work))",
    "let n = 0; while (n < 30000) n = callBack(() => n + 1); export default n",
];

#[test]
fn a_run_yields_from_anywhere_and_can_go_on_on_another_thread() {
    for code in PAUSING.into_iter().chain(YIELDING) {
        let engine = &mut engine();
        let (exports, polls): (Value, _) = {
            let (mut run, mut polls) = (pin!(engine.eval_async(Source::module("main", code))), 1);
            loop {
                match thread::scope(|scope| scope.spawn(|| poll(run.as_mut())).join().unwrap()) {
                    Poll::Ready(exports) => break (exports.unwrap(), polls),
                    Poll::Pending => polls += 1,
                }
            }
        };
        assert!(exports.get(engine, "default") == Ok(30000) && polls > 4, "{code}: {polls} polls");
    }
}

#[test]
fn modules_and_async_generators_pause_with_no_stack() {
    for (code, is_stressed) in PAUSING.into_iter().flat_map(|code| [(code, false), (code, true)]) {
        let engine = &mut builder(&Arc::default()).gc_stress(is_stressed).build().unwrap();
        engine.run("function work() { let n = 0; while (n < 30000) n++; return n }").unwrap();
        engine.set_overdraft(5000);
        engine.set_fuel(Some(2000));
        let mut progress = engine.start::<Value>(Source::module("main", code));
        while matches!(progress, Ok(Progress::Paused)) {
            engine.collect_garbage();
            engine.set_fuel(Some(2000));
            progress = engine.resume();
        }
        engine.set_fuel(None);
        let Ok(Progress::Finished(exports)) = progress else { panic!("{code}: {progress:?}") };
        assert_eq!(exports.get(engine, "default"), Ok(30000), "{code}");
    }
}

#[test]
fn a_run_can_be_dropped_or_leaked_wherever_it_is() {
    for (code, is_leaked) in
        PAUSING.into_iter().chain(YIELDING).flat_map(|code| [(code, false), (code, true)])
    {
        let engine = &mut engine();
        let mut run = Box::pin(engine.eval_async::<()>(Source::module("main", code)));
        (0..4).for_each(|_| assert!(poll(run.as_mut()).is_pending(), "{code}"));
        if is_leaked {
            std::mem::forget(run)
        } else {
            drop(run)
        }
        engine.collect_garbage();
        assert_eq!(block_on(engine.eval_async("callBack(work)")), Ok(30000), "{code}");
    }
}

#[test]
fn a_host_function_can_keep_a_run_from_yielding() {
    let engine = &mut engine();
    let mut run = pin!(engine.eval_async::<u32>("holding(() => work() + work() + work())"));
    assert_eq!((0..4).map(|_| poll(run.as_mut())).find(Poll::is_ready), Some(Poll::Ready(Ok(90000))));
}

#[test]
fn deep_recursion_on_a_runs_own_stack_is_an_error() {
    let other = Mutex::new(engine());
    let overflow =
        move || other.lock().unwrap().eval::<()>("(function f() { 'a'.replace('a', f) })()").is_err();
    let engine = &mut builder(&Arc::default()).function("overflowAnother", overflow).build().unwrap();
    let code = "(function f() { try { return 'a'.replace('a', f) } catch { return overflowAnother() } })()";
    assert_eq!(block_on(engine.eval_async(code)), Ok("true".to_owned()));
}

#[test]
fn atomics_never_hold_the_thread_by_default() {
    let engine = &mut builder(&Arc::default()).host(ferrite_js::StdHost::new()).build().unwrap();
    engine.run("var cell = new Int32Array(new SharedArrayBuffer(4))").unwrap();
    assert_eq!(
        engine.run("Atomics.wait(cell, 0, 0, 1e9)").unwrap_err().exception().unwrap().name,
        "TypeError"
    );
    engine.run("var long = Atomics.waitAsync(cell, 0, 0, 1e9).value").unwrap();
    assert_eq!(
        block_on(engine.eval_async("setTimeout(() => Atomics.notify(cell, 0), 1); long")),
        Ok("ok".to_owned())
    );
    assert_eq!(
        block_on(engine.eval_async("Atomics.waitAsync(cell, 0, 0, 2).value")),
        Ok("timed-out".to_owned())
    );
}

#[test]
fn a_stray_failure_costs_no_call_its_result() {
    let gates = Arc::default();
    let engine = &mut builder(&gates).build().unwrap();
    let handler = "async (name) => { Promise.reject(1); gate(name).then(() => { throw 2 }); setTimeout(() => { throw 3 }); return name }";
    let handler: Function = engine.eval(handler).unwrap();
    assert_eq!(block_on(engine.call_async(&handler, ("a",))), Ok("a".to_owned()));
    assert_eq!(handler.call::<()>(engine, ("b",)), Ok(()));
    ["a", "b"].into_iter().for_each(|name| open(&gates, name));
    assert_eq!(block_on(engine.eval_async("new Promise(done => setTimeout(done, 5, 4))")), Ok(4));

    assert!(engine.run("Promise.reject(5); Promise.resolve().then(() => { throw 6 }); throw 7").is_err());
    assert_eq!(engine.eval("8"), Ok(8));
    let rejects: Function = engine.eval("async () => { throw 9 }").unwrap();
    assert!(matches!(rejects.call::<()>(engine, ()), Err(Error::UnhandledRejection(_))));
    assert!(matches!(
        block_on(engine.eval_async::<()>("Promise.reject(10); 0")),
        Err(Error::UnhandledRejection(_))
    ));

    let (sender, strays) = std::sync::mpsc::channel();
    engine.on_unhandled_rejection(move |error| sender.send(error.to_string()).unwrap());
    assert_eq!(engine.run("Promise.reject(11); Promise.reject(12)"), Ok(()));
    assert_eq!(
        strays.try_iter().collect::<Vec<_>>(),
        [11, 12].map(|n| format!("unhandled rejection: Uncaught: {n}"))
    );
}

#[test]
fn cancelling_a_run_spares_what_others_started() {
    let gates = Arc::default();
    let engine = &mut builder(&gates).build().unwrap();
    let wait: Function = engine
        .eval("async (name) => { await gate(name); return new Promise(done => setTimeout(done, 1, name)) }")
        .unwrap();
    let [first, second]: [Value; 2] = ["a", "b"].map(|name| wait.call(engine, (name,)).unwrap());
    assert!(poll(pin!(engine.resolve::<()>(&first))).is_pending());
    assert!(poll(pin!(engine.call_async::<()>(&wait, ("c",)))).is_pending());
    engine.set_fuel(Some(10_000));
    assert_eq!(engine.run("gate('d'); for (;;);"), Err(Error::OutOfFuel));
    engine.set_fuel(None);
    assert_eq!(gates.lock().unwrap().dropped, ["a", "c", "d"]);
    open(&gates, "b");
    assert_eq!(block_on(engine.resolve(&second)), Ok("b".to_owned()));
}

#[test]
fn each_limit_says_which_it_was_and_where() {
    let engine = &mut builder(&Arc::default()).memory_limit(4 << 20).build().unwrap();
    let code = "function spin() { for (;;); } function fill() { for (let list = null; ; ) list = [list] }
        function outer(inner) { inner(); return 1 }";
    engine.run(code).unwrap();
    let check = |engine: &mut Engine, inner: &str, error: Error, limit: Limit| {
        for is_async in [false, true] {
            engine.set_fuel((limit == Limit::Fuel).then_some(10_000));
            let code = format!("outer({inner})");
            assert_eq!(
                if is_async { block_on(engine.eval_async(&code)) } else { engine.run(&code) },
                Err(error.clone())
            );
            let stop = engine.last_stop().unwrap();
            let names: Vec<_> = stop.frames.iter().map(|frame| &*frame.function).collect();
            assert_eq!((stop.limit, &*names), (limit, &[inner, "outer", ""][..]));
        }
    };
    check(engine, "spin", Error::OutOfFuel, Limit::Fuel);
    check(engine, "fill", Error::OutOfMemory, Limit::Memory);
    engine.set_timeout(Some(Duration::from_millis(200)));
    check(engine, "spin", Error::Interrupted, Limit::Timeout);
    engine.set_timeout(Some(Duration::from_secs(100)));
    engine.set_running_limit(Some(Duration::from_millis(200)));
    check(engine, "spin", Error::Interrupted, Limit::RunningTime);
    engine.interrupt_handle().interrupt();
    assert_eq!(
        (engine.run("spin()"), engine.last_stop().unwrap().limit),
        (Err(Error::Interrupted), Limit::Interrupt)
    );
}

/// A clock that only scripts move, by calling `spend`, and that the test moves while they wait.
#[derive(Clone, Default)]
struct Clock(Arc<Mutex<u64>>);

impl Clock {
    fn advance(&self, milliseconds: u64) {
        *self.0.lock().unwrap() += milliseconds * 1_000_000;
    }
}

impl ferrite_js::Host for Clock {
    fn monotonic_ns(&self) -> u64 {
        *self.0.lock().unwrap()
    }
}

/// An engine that is served on the test's own thread.
struct Served {
    handle: EngineHandle,
    serving: Pin<Box<dyn Future<Output = Engine>>>,
    gates: Arc<Mutex<Gates>>,
    clock: Clock,
}

impl Served {
    fn new(prepare: impl FnOnce(&mut Engine)) -> Self {
        let (gates, clock) = (Arc::default(), Clock::default());
        let spent = clock.clone();
        let builder =
            builder(&gates).host(clock.clone()).function("spend", move |time: u64| spent.advance(time));
        let mut engine = builder.memory_limit(4 << 20).build().unwrap();
        engine.set_fuel_slice(Some(1000));
        prepare(&mut engine);
        let (handle, serving) = engine.serve();
        Self { handle, serving: Box::pin(serving), gates, clock }
    }

    fn work(&mut self) {
        (0..50).for_each(|_| assert!(poll(pin!(&mut self.serving)).is_pending()));
    }

    fn start(&mut self, request: impl FnOnce(&EngineHandle) -> Request<String>) -> Request<String> {
        let mut request = request(&self.handle);
        assert!(poll(Pin::new(&mut request)).is_pending());
        self.work();
        request
    }

    fn eval(&mut self, code: &str) -> Request<String> {
        self.start(|handle| handle.eval(code))
    }

    fn finish(&mut self, mut request: Request<String>) -> std::result::Result<String, CallError> {
        for _ in 0..200 {
            if let Poll::Ready(outcome) = poll(Pin::new(&mut request)) {
                return outcome;
            }
            self.work();
        }
        Err(Error::new("the call is stuck").into())
    }

    fn outcome(&mut self, request: Request<String>) -> String {
        self.finish(request).unwrap_or_else(|error| error.to_string())
    }

    fn run(&mut self, code: &str) -> String {
        let request = self.eval(code);
        self.outcome(request)
    }
}

#[test]
fn one_calls_fault_ends_that_call_alone() {
    let faults = [
        ("throw 1", "Uncaught: 1"),
        ("gate('mine').then(() => { throw 2 })", "Uncaught: 2"),
        ("Promise.reject(3); 'fine'", "fine"),
        ("new Promise(() => setTimeout(() => { throw 4 }))", "Uncaught: 4"),
        ("release(); for (;;) spend(1)", "the script has run for too long"),
        ("(async () => { release(); for (;;) { spend(1); await 0 } })()", "the script has run for too long"),
        ("new Promise(() => setInterval(() => spend(9)))", "the script has run for too long"),
        ("'a'.replace('a', () => { for (;;) spend(1) })", "the script has run for too long"),
        ("setTimeout(() => { for (;;) spend(1) }); 'left'", "left"),
        ("for (let list = null; ; ) list = [list, new ArrayBuffer(9000)]", "out of memory"),
        ("syntax error", "SyntaxError"),
    ];
    for (code, expected) in faults {
        let served = &mut Served::new(|engine| engine.set_running_limit(Some(Duration::from_millis(50))));
        let waiting = ["gate('other')", "new Promise(done => setTimeout(done, 1e6, 'other'))"]
            .map(|code| served.eval(code));
        let woken = served.eval("new Promise(done => globalThis.release = done).then(() => 'other')");
        open(&served.gates, "mine");
        let outcome = served.run(code);
        assert!(outcome.starts_with(expected), "{code}: {outcome}");
        assert_eq!(served.run("release(); 'next'"), "next");
        open(&served.gates, "other");
        served.clock.advance(1_000_000);
        waiting
            .into_iter()
            .chain([woken])
            .for_each(|request| assert_eq!(served.outcome(request), "other", "{code}"));
    }
}

#[test]
fn waiting_counts_for_the_timeout_and_not_for_running_time() {
    let served = &mut Served::new(Engine::measure_time);
    let second = Duration::from_secs(1);
    let patient = served
        .start(|handle| handle.eval("spend(400); gate('a').finally(() => spend(400))").running_limit(second));
    let hasty = served.start(|handle| handle.eval("gate('b')").timeout(second));
    let spinning = served.eval("for (;;);");
    served.clock.advance(5000);
    assert_eq!(served.finish(hasty).unwrap_err().stop.map(|stop| stop.limit), Some(Limit::Timeout));
    drop(spinning);
    open(&served.gates, "a");
    assert_eq!(served.outcome(patient), "a");
    let used = served.start(|handle| handle.with(|cx| Ok(format!("{:?}", cx.time_used()))));
    assert_eq!(served.outcome(used), "Some(800ms)");
    assert_eq!(served.gates.lock().unwrap().dropped, ["b"]);
}

#[test]
fn a_cancelled_call_runs_no_more_but_for_what_another_awaits() {
    let loads = [
        "gate('x')",
        "new Promise(done => setTimeout(done, 5, 'x'))",
        "(await Promise.allSettled([gate('x')]))[0].value",
    ];
    for load in loads {
        let setup = format!("var log = [], cache; async function get(name) {{
            try {{ return await (cache ??= (async () => {{ const it = await {load}; log.push('loaded'); return it }})()) }}
            finally {{ log.push(name) }} }}");
        let served = &mut Served::new(|engine| engine.run(&setup).unwrap());
        let first = served.eval("gate('own'); setInterval(() => log.push('tick'), 1); get('first')");
        let second = served.eval("get('second')");
        drop(first);
        served.work();
        open(&served.gates, "x");
        served.clock.advance(10);
        assert_eq!(
            (served.outcome(second), served.run("log.join()")),
            ("x".into(), "loaded,second".into()),
            "{load}"
        );
        assert_eq!(served.gates.lock().unwrap().dropped, ["own"]);
    }
}

#[test]
fn what_a_cancelled_call_leaves_unsettled_is_rejected() {
    let served = &mut Served::new(|_| {});
    drop(served.eval("globalThis.cache = (async () => await gate('x'))()"));
    assert_eq!(served.run("cache"), "Error: the call that started this was cancelled");
}

#[test]
fn serving_ends_with_the_last_handle_and_calls_with_the_server() {
    let Served { handle, serving, .. } = Served::new(|engine| engine.run("var n = 5").unwrap());
    drop(handle);
    assert_eq!(block_on(serving).eval("n"), Ok(5));

    let mut served = Served::new(|_| {});
    let (request, handle) = (served.eval("callBack(() => { for (;;); })"), served.handle.clone());
    drop(served);
    for request in [request, handle.eval("''")] {
        assert_eq!(block_on(request).map_err(Error::from), Err(Error::EngineGone));
    }
}
