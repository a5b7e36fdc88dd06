//! The debugger's hooks, with no protocol.

use std::sync::{Arc, Mutex};

use ferrite_js::debug::{Debugger, Location, Pause, PauseOnExceptions, Resume, ScriptId, ScriptInfo};
use ferrite_js::{Context, Engine, Error, JitSettings, JitTier, Source, Value};
use ferrite_js_tests::Backend;

type Log = Arc<Mutex<Vec<String>>>;

/// Sets a breakpoint on each line that has the comment `// break`, with any condition that follows it.
struct Scripted<F> {
    log: Log,
    on_pause: F,
}

impl<F: FnMut(&mut Context, Pause) -> (String, Resume) + Send + 'static> Debugger for Scripted<F> {
    fn paused(&mut self, cx: &mut Context, pause: Pause) -> Resume {
        let (entry, resume) = (self.on_pause)(cx, pause);
        self.log.lock().unwrap().push(entry);
        resume
    }

    fn script_added(&mut self, cx: &mut Context, script: &ScriptInfo) {
        for (text, line) in cx.debugging().source(script.id).unwrap().lines().zip(1..) {
            let Some((_, condition)) = text.split_once("// break") else { continue };
            let condition = Some(condition).filter(|condition| !condition.is_empty());
            cx.debugging()
                .set_breakpoint(Location { script: script.id, line, column: 1 }, condition)
                .unwrap()
                .unwrap();
        }
    }

    fn attend(&mut self, cx: &mut Context) {
        for script in cx.debugging().attach().unwrap() {
            self.script_added(cx, &script);
        }
    }
}

fn watch(
    engine: &mut Engine,
    on_pause: impl FnMut(&mut Context, Pause) -> (String, Resume) + Send + 'static,
) -> Log {
    let log = Log::default();
    engine.set_debugger(Scripted { log: Arc::clone(&log), on_pause });
    log
}

/// Runs `source` under a debugger, and gives what `on_pause` said each time.
fn debug<'a>(
    source: impl Into<Source<'a>>,
    on_pause: impl FnMut(&mut Context, Pause) -> (String, Resume) + Clone + Send + 'static,
) -> String {
    let source = source.into();
    let [plain, stressed] = [false, true].map(|is_stressed| {
        let mut engine = ferrite_js::builder().gc_stress(is_stressed).build().unwrap();
        let log = watch(&mut engine, on_pause.clone());
        engine.debugging().attach().unwrap();
        engine.run(source).unwrap();
        log.lock().unwrap().join(" ")
    });
    assert_eq!(plain, stressed);
    plain
}

fn line(cx: &mut Context) -> String {
    cx.debugging().frames().unwrap()[0].location.line.to_string()
}

fn evaluate(cx: &mut Context, frame: usize, source: &str) -> String {
    let value = cx.debugging().evaluate(frame, source);
    value.and_then(|value| value.to_text(cx)).unwrap_or_else(|error| error.to_string())
}

fn steps(source: &str, resume: Resume) -> String {
    debug(source, move |cx, _| (line(cx), resume))
}

const CALLS: &str = "function double(n) {
    const twice = n * 2; // break n == 100
    return twice;
}
function main() {
    debugger;
    for (let i = 0; i < 2; i++)
        double(i);
    if (double(1) > 5) debugger;
    else
        [3].map(double);
}
main();
main.done = true;";

#[test]
fn steps_go_from_statement_to_statement() {
    assert_eq!(steps(CALLS, Resume::Continue), "6");
    assert_eq!(steps(CALLS, Resume::StepOver), "6 7 7 8 7 7 8 7 7 9 11 12 14");
    assert_eq!(steps(CALLS, Resume::StepInto), "6 7 7 8 2 3 7 7 8 2 3 7 7 9 2 3 11 2 3 12 14");
    assert_eq!(steps(CALLS, Resume::StepOut), "6 14");
}

#[test]
fn a_step_over_await_stays_in_its_call() {
    let source = "async function task(isWatched) {
        if (isWatched) debugger;
        await null;
        try { await Promise.reject(); } catch {
            isWatched = 0;
        }
    }
    task(false); task(true);
    task(false);";
    assert!(steps(source, Resume::StepOver).starts_with("2 3 4 5 7"));
}

#[test]
fn a_breakpoint_stops_when_its_condition_holds() {
    let source = "function f(n) {
        n++; // break n % 3 == 0
        n++; // break missing
    }
    for (let i = 1; i < 8; i++) f(i);";
    assert_eq!(debug(source, |cx, _| (evaluate(cx, 0, "n"), Resume::Continue)), "3 6");
}

#[test]
fn frames_have_their_scopes() {
    let source = "const top: number = 1;
    function outer(shared: string, unused?: 1) {
        return function inner(this: 5, a: number) {
            const b = a + 1;
            { let a = shared; debugger; let later; }
        };
    }
    outer('s').call(5, 2);";
    let described = debug(Source::module("a.ts", source), |cx, _| {
        let mut parts = Vec::new();
        for frame in cx.debugging().frames().unwrap() {
            parts.push(format!("{}@{}:{}", frame.function, frame.location.line, frame.location.column));
            parts.push(format!("this={}", frame.this.to_text(cx).unwrap()));
            for scope in frame.scopes {
                let show =
                    |(name, value): &(String, Value)| format!("{name}={:.8}", value.to_text(cx).unwrap());
                parts.push(format!(
                    "{:?}({})",
                    scope.kind,
                    scope.variables.iter().map(show).collect::<Vec<_>>().join(",")
                ));
            }
        }
        (parts.join(" "), Resume::Continue)
    });
    let module = "Module(top=1,outer=function)";
    let expected = format!(
        "inner@5:31 this=5 Block(a=s) Local(a=2,b=3) Closure(shared=s) {module} @8:16 this=undefined {module}"
    );
    assert_eq!(described, expected);
}

#[test]
fn variables_can_be_changed_wherever_they_live() {
    let source = "let global = 1;
    function outer(captured) {
        let local = 1;
        const inner = (parameter) => { const fixed = 1; debugger; return parameter + captured + fixed };
        return inner(1) + local + captured + global;
    }
    if (outer(1) !== 10 + 200 + 1 + 3000 + 200 + 40000) throw new Error('unchanged');";
    let said = debug(source, |cx, _| {
        let ten = cx.value(10).unwrap();
        cx.debugging().set_variable(0, 0, "parameter", &ten).unwrap();
        assert!(cx.debugging().set_variable(0, 0, "fixed", &ten).is_err());
        let sources =
            [(0, "captured = 200"), (1, "local = 3000"), (1, "global = 40000"), (0, "fixed++"), (9, "1")];
        (sources.map(|(frame, source)| evaluate(cx, frame, source)).join("|"), Resume::Continue)
    });
    assert_eq!(
        said,
        "200|3000|40000|TypeError: cannot assign to the constant 'fixed'|Error: there is no such frame"
    );
}

#[test]
fn exceptions_stop_once_where_they_are_thrown() {
    let source = "debugger;
    for (const _ of [1, 2]) try { [1].forEach(() => { try { throw 1 } finally {} }) } catch {}
    async function inner() { await null; null.x }
    (async () => { try { await inner() } catch {} })();
    Promise.resolve().then(() => { throw 2 }).then(undefined, () => {});";
    let pausing = |caught, uncaught| {
        debug(source, move |cx, pause| {
            cx.debugging().pause_on_exceptions(PauseOnExceptions { caught, uncaught }).unwrap();
            let is_caught = matches!(pause, Pause::Exception { is_caught: true, .. });
            (format!("{}{}", line(cx), if is_caught { "c" } else { "" }), Resume::Continue)
        })
    };
    assert_eq!(pausing(true, true), "1 2c 2c 3c 5");
    assert_eq!(pausing(false, true), "1 5");
}

#[test]
fn it_attaches_to_optimised_code_that_is_running() {
    let source = "function scale(point, by) {
        return point.x * by; // break
    }
    function spin() {
        let sum = 0, goesOn = true;
        for (let i = 0; goesOn; i++) { sum += scale({ x: 1 }, 1); if (i % 1000 == 999) knock(i); goesOn &&= sum > 0 }
        return sum;
    }";
    for backend in Backend::ALL {
        let mut engine = ferrite_js::builder().build().unwrap();
        backend.install(&mut engine, 1 << 20, JitSettings::eager());
        let handle = engine.debug_handle();
        let knock = engine
            .function("knock", move |i: u32| {
                if i > 5000 {
                    handle.request_attention()
                }
            })
            .unwrap();
        engine.set_global("knock", knock).unwrap();
        let log = watch(&mut engine, |cx, _| {
            let said = [(0, "by = -1e9, point.x"), (1, "i > 5000 && sum == i")]
                .map(|(frame, it)| evaluate(cx, frame, it));
            cx.debugging().detach();
            (said.join(" "), Resume::Continue)
        });
        engine.run(source).unwrap();
        assert!(engine.eval::<f64>("spin()").unwrap() < 0.0);
        assert_eq!(*log.lock().unwrap(), ["1 true"]);
        assert!(engine.stats().optimized_functions > 0);

        engine.run("for (let i = 0; i < 5000; i++) scale({ x: i }, 2)").unwrap();
        let scale = engine.global("scale").unwrap();
        assert_eq!(engine.function_report(&scale).unwrap().tier, JitTier::Optimizing, "{backend:?}");
    }
}

#[test]
fn it_finds_scripts_that_were_compiled_ahead_of_it() {
    let mut engine = ferrite_js::builder().build().unwrap();
    let program =
        engine.compile(Source::script("old.js", "function f(a) {\n  var b = a;\n  return b;\n}")).unwrap();
    engine.run(&program).unwrap();
    let log = watch(&mut engine, |cx, _| (evaluate(cx, 0, "b"), Resume::Continue));
    let scripts = engine.debugging().attach().unwrap();
    let script = scripts.iter().find(|script| script.name == "old.js").unwrap();
    let at = |line, column| Location { script: script.id, line, column };
    assert_eq!(engine.debugging().statements(at(1, 1), script.end).unwrap(), [at(2, 7), at(3, 3)]);
    let (id, _) = engine.debugging().set_breakpoint(at(2, 8), None).unwrap().unwrap();
    engine.run("f(7)").unwrap();
    engine.debugging().remove_breakpoint(id).unwrap();
    engine.run("f(8)").unwrap();
    assert_eq!(*log.lock().unwrap(), ["7"]);
    assert!(engine.debugging().source(ScriptId(99)).is_err());
}

#[test]
fn a_panic_or_a_limit_in_the_debugger_ends_the_run() {
    let mut engine = ferrite_js::builder().build().unwrap();
    watch(&mut engine, |_, _| panic!("broken"));
    engine.debugging().attach().unwrap();
    assert_eq!(engine.run("try { debugger } catch {}"), Err(Error::Panic("broken".into())));
    watch(&mut engine, |cx, _| (evaluate(cx, 0, "for (;;);"), Resume::Continue));
    engine.debugging().attach().unwrap();
    engine.set_fuel(Some(10_000));
    assert_eq!(engine.run("try { debugger } catch {}"), Err(Error::OutOfFuel));
}

/// Tracing, and looking at frames, must disturb nothing.
#[test]
fn the_tests_of_the_language_pass_a_statement_at_a_time() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    for name in
        ["async-functions", "classes", "destructuring", "eval", "exceptions", "for-of", "generators", "with"]
    {
        let text = std::fs::read_to_string(root.join(format!("js/language/{name}.js"))).unwrap();
        let mut engine = ferrite_js::builder().build().unwrap();
        engine.run(include_str!("../../prelude.js")).unwrap();
        let (mut seen, mut count) = (std::collections::BTreeSet::new(), 0);
        let log = watch(&mut engine, move |cx, _| {
            count += 1;
            let location = (count % 16 == 0).then(|| cx.debugging().frames().unwrap()[0].location);
            if location.is_some_and(|location| seen.insert(location)) {
                assert_eq!(evaluate(cx, 0, "1"), "1");
            }
            (String::new(), if count < 2000 { Resume::StepInto } else { Resume::Continue })
        });
        engine.debugging().attach().unwrap();
        engine.debugging().pause().unwrap();
        engine.run(Source::script(name, &text)).unwrap();
        engine.run("assertAllFinished()").unwrap();
        assert!(log.lock().unwrap().len() > text.lines().count() / 2, "{name}");
    }
}
