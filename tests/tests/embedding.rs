//! Values, host functions and host classes, and every way that safe code can misuse them.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use ferrite_js::{
    Builder, Class, ConsoleStream, Context, Engine, Error, Function, Host, Instance, JitSettings, Progress,
    Rest, Result, Source, This, Type, Value,
};

/// Runs `test` in the interpreter, with a collection at each allocation, and under compiled frames.
fn in_each_engine(configure: impl Fn(Builder) -> Builder, test: impl Fn(&mut Engine)) {
    test(&mut configure(Engine::builder()).build().unwrap());
    test(&mut configure(Engine::builder().gc_stress(true)).build().unwrap());
    let (mut engine, mut settings) = (configure(Engine::builder()).build().unwrap(), JitSettings::default());
    settings.lazy_threshold = 0;
    ferrite_js_tests::Backend::DEFAULT.install(&mut engine, 1 << 20, settings);
    test(&mut engine);
}

fn engine() -> Engine {
    Engine::builder().build().unwrap()
}

fn caught(engine: &mut Engine, code: &str) -> String {
    engine.eval(&*format!("try {{ {code}; 'nothing was thrown' }} catch (e) {{ String(e) }}")).unwrap()
}

#[test]
fn converts_both_ways_without_coercion() {
    in_each_engine(
        |builder| builder,
        |engine| {
            let same: Function = engine.eval("x => x").unwrap();
            assert_eq!(same.call(engine, (u64::MAX,)), Ok(u64::MAX));
            assert_eq!(same.call(engine, (i64::MIN,)), Ok(i64::MIN));
            assert_eq!(same.call(engine, (1u64 << 40,)), Ok(2f64.powi(40)));
            assert_eq!(same.call(engine, ("é😀",)), Ok("é😀".to_owned()));
            assert_eq!(same.call(engine, (vec![Some("a"), None],)), Ok(vec![Some("a".to_owned()), None]));
            assert_eq!(engine.eval("new Uint8Array([1, 2])"), Ok(vec![1u8, 2]));
            for wrong in ["'1'", "1.5", "256", "-1", "NaN", "2n ** 200n", "undefined"] {
                assert!(matches!(engine.eval::<u8>(wrong), Err(Error::Conversion(_))), "{wrong}");
            }
            assert!(engine.eval::<i64>("2 ** 63").is_err());
        },
    );
}

#[test]
fn reads_and_writes_objects() {
    in_each_engine(
        |builder| builder,
        |engine| {
            let object = engine.object().unwrap();
            object.set(engine, "name", "Ada").unwrap();
            object.set(engine, 0, [1, 2]).unwrap();
            engine.set_global("given", &object).unwrap();
            assert_eq!(engine.eval("JSON.stringify(given)"), Ok(r#"{"0":[1,2],"name":"Ada"}"#.to_owned()));
            assert_eq!(object.keys(engine).unwrap(), ["0", "name"]);
            let list: Value = object.get(engine, 0).unwrap();
            assert_eq!(list.call_method(engine, "join", ("+",)), Ok("1+2".to_owned()));
            let map: Value = engine.global::<Function>("Map").unwrap().construct(engine, ()).unwrap();
            assert_eq!((map.type_of(), map.get(engine, "size")), (Type::Object, Ok(0)));
            let exports: Value = engine.eval(Source::module("m", "export const x = await 7")).unwrap();
            assert_eq!(exports.get(engine, "x"), Ok(7));
        },
    );
}

#[test]
fn a_copy_cannot_outgrow_the_engine() {
    let engine = &mut engine();
    let error = engine.eval::<Vec<Option<String>>>("new Array(2 ** 32 - 1)").unwrap_err();
    assert_eq!(error.to_string(), "RangeError: the value is too large to copy");
    assert!(engine.eval::<Vec<String>>("Array(1e5).fill('x'.repeat(1e6))").is_err());
}

#[test]
fn a_handle_keeps_its_value_and_may_outlive_its_engine() {
    let (mut home, mut other) = (engine(), engine());
    let kept: Vec<Value> = home.eval("Array.from({ length: 1000 }, (_, n) => ({ n }))").unwrap();
    let theirs: Vec<Value> = other.eval("Array.from({ length: 1000 }, () => ({}))").unwrap();
    home.collect_garbage();
    home.run("Array.from({ length: 1e4 }, () => ({ n: -1 }))").unwrap();
    for (n, value) in kept.iter().enumerate() {
        assert_eq!(value.get(&mut home, "n"), Ok(n));
        assert_eq!(value.get::<()>(&mut other, "n"), Err(Error::ForeignValue));
    }
    assert_eq!(theirs[0].set(&mut other, "x", &kept[0]), Err(Error::ForeignValue));
    drop(home);
    assert_eq!(kept[0].to_text(&mut engine()), Err(Error::ForeignValue));
    thread::spawn(move || drop(kept)).join().unwrap();
}

#[test]
fn a_dropped_handle_lets_its_value_go() {
    let engine = &mut engine();
    let target: Value = engine.eval("{ const target = {}; var weak = new WeakRef(target); target }").unwrap();
    engine.collect_garbage();
    assert_eq!(engine.eval("!!weak.deref()"), Ok(true));
    drop(target);
    engine.collect_garbage();
    assert_eq!(engine.eval("!!weak.deref()"), Ok(false));
}

#[test]
fn closures_are_functions() {
    let configure = |builder: Builder| {
        let calls = Cell::new(0);
        builder
            .function("count", move || calls.replace(calls.get() + 1))
            .function("greet", |name: String, mark: Option<String>| name + mark.as_deref().unwrap_or("."))
            .function("sum", |This(base): This<f64>, Rest(terms): Rest<f64>| base + terms.iter().sum::<f64>())
            .function("parse", |text: String| text.parse::<u8>())
            .function("refuse", || Err::<(), _>(Error::named("RangeError", "far")))
    };
    in_each_engine(configure, |engine| {
        assert_eq!(engine.eval("count(), count(), count()"), Ok(2));
        assert_eq!(
            engine.eval("greet('a') + greet('b', '!') + greet.name + greet.length"),
            Ok("a.b!greet2".to_owned())
        );
        assert_eq!(engine.eval("sum.call(1, 2, 3)"), Ok(6));
        assert_eq!(caught(engine, "greet('a', 1)"), "TypeError: argument 2: expected a string, found 1");
        assert_eq!(caught(engine, "parse('x')"), "Error: invalid digit found in string");
        assert_eq!(caught(engine, "refuse()"), "RangeError: far");
        assert_eq!(caught(engine, "new count"), "TypeError: count is not a constructor");
    });
}

fn apply(cx: &mut Context, callback: Function) -> Result<Value> {
    callback.call(cx, ())
}

#[test]
fn a_host_function_can_re_enter_the_engine() {
    in_each_engine(
        |builder| builder.function("apply", apply),
        |engine| {
            assert_eq!(engine.eval("const down = n => n && 1 + apply(() => down(n - 1)); down(5)"), Ok(5));
            let same = "const token = {}; try { apply(() => { throw token }) } catch (e) { e === token }";
            assert_eq!(engine.eval(same), Ok(true));
            assert_eq!(
                caught(engine, "(function spin() { apply(spin) })()"),
                "RangeError: too much recursion"
            );
            let order = "const log = []; Promise.resolve().then(() => log.push('job')); apply(() => 0); log.push('end'); log";
            assert_eq!(engine.eval::<Vec<String>>(order).unwrap(), ["end", "job"]);
        },
    );
}

#[test]
fn a_host_function_cannot_swallow_a_limit() {
    let ignore = |cx: &mut Context, callback: Function| drop(callback.call::<()>(cx, ()));
    in_each_engine(
        |builder| builder.function("ignore", ignore),
        |engine| {
            engine.set_fuel(Some(10_000));
            assert_eq!(
                engine.run("ignore(() => { for (;;); }); globalThis.after = 1"),
                Err(Error::OutOfFuel)
            );
            engine.set_fuel(None);
            assert_eq!(engine.eval("'after' in globalThis"), Ok(false));
        },
    );
}

#[test]
fn a_panic_ends_the_run_and_spares_the_engine() {
    let configure = |builder: Builder| {
        builder.function("apply", apply).function("check", |n: u32| assert!(n < 500, "{n} is too many"))
    };
    in_each_engine(configure, |engine| {
        let code = "function spin() { for (let n = 0; ; n++) try { check(n) } catch {} } apply(spin)";
        assert_eq!(engine.run(code), Err(Error::Panic("500 is too many".into())));
        assert_eq!(engine.eval("apply(() => 1)"), Ok(1));
    });
}

#[test]
fn a_callback_can_be_stored_for_later() {
    let listeners = Arc::<Mutex<Vec<Function>>>::default();
    let store = Arc::clone(&listeners);
    let listen = move |listener: Function| store.lock().unwrap().push(listener);
    let mut engine = Engine::builder().function("listen", listen).build().unwrap();
    engine.run("listen(n => n + 1)").unwrap();
    engine.collect_garbage();
    let answer = thread::spawn(move || listeners.lock().unwrap()[0].call(&mut engine, (41,)));
    assert_eq!(answer.join().unwrap(), Ok(42));
}

#[test]
fn an_exception_has_its_value() {
    let engine = &mut engine();
    let error = engine.run("throw { code: 7 }").unwrap_err();
    assert_eq!(error.exception().unwrap().value.as_ref().unwrap().get(engine, "code"), Ok(7));
    let promise: Value = engine.eval("(async () => await 3)()").unwrap();
    assert_eq!(promise.settled(engine), Ok(Some(3)));
}

#[test]
fn a_paused_call_survives_a_look_at_its_state() {
    let engine = &mut engine();
    let count: Function = engine.eval("var n = 0; end => { while (n < end) n++; return 'done' }").unwrap();
    engine.set_fuel(Some(1000));
    let (mut progress, mut seen) = (engine.start_call::<String>(&count, (5000,)).unwrap(), vec![]);
    while progress == Progress::Paused {
        seen.push(engine.global::<u32>("n").unwrap());
        engine.set_fuel(Some(1000));
        progress = engine.resume().unwrap();
    }
    assert_eq!(progress, Progress::Finished("done".into()));
    assert!(seen.len() >= 4 && seen.is_sorted_by(|a, b| a < b), "{seen:?}");
}

struct Account {
    balance: i32,
    drops: Arc<AtomicUsize>,
}

impl Drop for Account {
    fn drop(&mut self) {
        self.drops.fetch_add(1, Ordering::Relaxed);
        assert_ne!(self.balance, -1, "a destructor panics");
    }
}

fn account_class(drops: &Arc<AtomicUsize>) -> Class<Account> {
    let drops = Arc::clone(drops);
    Class::new("Account")
        .constructor(move |balance: i32| Instance(Account { balance, drops: Arc::clone(&drops) }))
        .method("pay", |account: &mut Account, amount: i32| account.balance -= amount)
        .method("during", |_: &mut Account, cx: &mut Context, callback: Function| callback.call::<()>(cx, ()))
        .getter("balance", |account: &mut Account| account.balance)
        .setter("balance", |account: &mut Account, balance: i32| account.balance = balance)
        .static_method("currency", || "EUR")
}

#[test]
fn classes_have_methods_and_accessors() {
    in_each_engine(
        |builder| builder.class(account_class(&Arc::default())),
        |engine| {
            let code = "class Savings extends Account { double() { this.balance *= 2 } }
                var a = new Savings(10); a.pay(3); a.double(); a";
            let account: Value = engine.eval(code).unwrap();
            assert_eq!(account.with_instance(engine, |account: &mut Account| account.balance), Ok(14));
            assert!(account.with_instance(engine, |_: &mut String| ()).is_err());
            assert_eq!(engine.eval("`${a} ${Account.currency()}`"), Ok("[object Account] EUR".to_owned()));
            assert_eq!(caught(engine, "Account(1)"), "TypeError: Account must be made with 'new'");
            assert_eq!(
                caught(engine, "a.pay.call({}, 1)"),
                "TypeError: the value is not an instance of Account"
            );
            assert_eq!(
                caught(engine, "a.during(() => a.pay(1))"),
                "TypeError: the value is in use by a method of Account"
            );
        },
    );
}

#[test]
fn each_instance_is_dropped_once_even_if_that_panics() {
    let drops = Arc::default();
    let mut engine = Engine::builder().class(account_class(&drops)).build().unwrap();
    engine
        .run("var kept = [new Account(-1), new Account(0)]; for (let n = -1; n < 99; n++) new Account(n)")
        .unwrap();
    engine.collect_garbage();
    assert_eq!(drops.load(Ordering::Relaxed), 100);
    drop(engine);
    assert_eq!(drops.load(Ordering::Relaxed), 102);
}

#[test]
fn a_closure_is_dropped_with_its_function() {
    let (engine, token) = (&mut engine(), Arc::new(5));
    let captured = Arc::clone(&token);
    let function = engine.function("five", move || *captured).unwrap();
    engine.collect_garbage();
    assert_eq!(function.call(engine, ()), Ok(5));
    drop(function);
    engine.collect_garbage();
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn bytes_are_viewed_in_place() {
    let engine = &mut engine();
    let array = engine.uint8_array(4).unwrap();
    array.bytes_mut(engine).unwrap().copy_from_slice(&[1, 2, 3, 4]);
    engine.set_global("array", &array).unwrap();
    for (view, bytes) in [
        ("array.buffer", &[1, 2, 3, 4][..]),
        ("new Uint16Array(array.buffer, 2)", &[3, 4]),
        ("new DataView(array.buffer, 1, 2)", &[2, 3]),
    ] {
        assert_eq!(engine.eval::<Value>(view).unwrap().bytes(engine), Ok(bytes));
    }
    engine.run("array.buffer.transfer()").unwrap();
    assert!(matches!(array.bytes(engine), Err(Error::Conversion(_))));
}

#[test]
fn a_panic_in_the_host_trait_ends_the_run_too() {
    struct Broken;
    impl Host for Broken {
        fn write_console(&self, _: ConsoleStream, text: &str) {
            assert_ne!(text, "500", "the console is full");
        }
    }
    in_each_engine(
        |builder| builder.host(Broken).console(true),
        |engine| {
            for code in ["print(500)", "(() => { for (let n = 0; ; n++) print(n) })()"] {
                assert!(
                    matches!(engine.run(code), Err(Error::Panic(message)) if message.contains("is full"))
                );
                assert_eq!(engine.run("print(1)"), Ok(()));
            }
        },
    );
}

#[test]
fn a_program_runs_in_many_engines_and_threads() {
    let text =
        "var runs = (globalThis.runs ?? 0) + 1;\n(function fail(n) { if (n > 1) null.x; return n })(runs)";
    let program = engine().compile(Source::script("once.js", text)).unwrap();
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                let engine = &mut engine();
                assert_eq!(engine.eval(&program), Ok(1));
                let error = engine.run(&program).unwrap_err();
                assert_eq!(error.exception().unwrap().frames[0].to_string(), "fail (once.js:2:37)");
            });
        }
    });
    assert!(matches!(engine().compile("function unused() { let = = 1 }"), Err(Error::Syntax(_))));
}

#[test]
fn a_loader_can_give_compiled_modules() {
    use ferrite_js::{ModuleLoader, ModuleSource, Program, Source};

    struct Compiled(Vec<(&'static str, Program)>);

    impl ModuleLoader for Compiled {
        fn load(&self, _: &mut Context, name: &str) -> ferrite_js::Result<ModuleSource> {
            Ok(ModuleSource::Program(self.0.iter().find(|(known, _)| *known == name).unwrap().1.clone()))
        }
    }

    let compiler = &mut ferrite_js::builder().build().unwrap();
    let sources = [
        (
            "main",
            Source::module(
                "x",
                "import { n } from 'lib'; export default [n + (await import('lib')).n, Error().stack]",
            ),
        ),
        ("lib", Source::module("y", "export let n = 21")),
        ("script", Source::script("z", "1")),
    ];
    let programs = sources.map(|(name, source)| (name, compiler.compile(source).unwrap()));
    let engine = &mut ferrite_js::builder().module_loader(Compiled(programs.into())).build().unwrap();
    let exports: Value = engine.eval(Source::import("main")).unwrap();
    let shown = exports.get::<Value>(engine, "default").unwrap().to_text(engine).unwrap();
    assert!(shown.starts_with("42,") && shown.contains("main:1:"), "{shown}");
    assert!(engine.run(Source::import("script")).unwrap_err().to_string().ends_with("and not as a module"));
}
