//! The embedding API: results, errors and hosts.

use std::sync::{Arc, Mutex};
use std::thread;

use ferrite_js::{ConsoleStream, Engine, Error, Host, Output, Source, SourceKind, StdHost};

fn engine() -> Engine {
    Engine::builder().build().unwrap()
}

fn eval(engine: &mut Engine, text: &str) -> Result<Output, Error> {
    engine.eval(Source::script("test.js", text))
}

fn text(text: &str) -> Result<Output, Error> {
    Ok(Output::String(text.into()))
}

#[test]
fn copies_completion_values() {
    let engine = &mut engine();
    assert_eq!(eval(engine, "var unused"), Ok(Output::Undefined));
    assert_eq!(eval(engine, "null"), Ok(Output::Null));
    assert_eq!(eval(engine, "1 < 2"), Ok(Output::Bool(true)));
    assert_eq!(eval(engine, "1 / 4"), Ok(Output::Number(0.25)));
    assert_eq!(eval(engine, "'é😀' + '\\ud800'"), text("é😀\u{FFFD}"));
    assert_eq!(eval(engine, "2n ** 64n"), Ok(Output::BigInt("18446744073709551616".into())));
    assert_eq!(eval(engine, "({ toString() { throw 1 } })"), Ok(Output::Opaque));
}

#[test]
fn keeps_its_globals_when_it_moves_to_another_thread() {
    let mut engine = engine();
    eval(&mut engine, "let kept = 41").unwrap();
    assert_eq!(
        thread::spawn(move || eval(&mut engine, "kept + 1")).join().unwrap(),
        Ok(Output::Number(42.0))
    );
}

#[test]
fn a_syntax_error_has_its_place_and_runs_nothing() {
    let engine = &mut engine();
    let Err(Error::Syntax(error)) = eval(engine, "globalThis.ran = 1;\nlet é = ;") else { panic!() };
    let place = error.place.unwrap();
    assert_eq!((error.name.as_str(), place.to_string().as_str()), ("SyntaxError", "test.js:2:9"));
    assert_eq!((place.text_before.as_str(), place.text_after.as_str()), ("let é = ", ";"));
    assert_eq!(eval(engine, "typeof ran"), text("undefined"));
    assert!(matches!(eval(engine, "eval('let = = 1')"), Err(Error::Exception(_))));
}

#[test]
fn an_exception_has_its_frames() {
    let source =
        "function inner() {\n  throw new RangeError('far');\n}\nfunction outer() { inner(); }\nouter();";
    let Err(Error::Exception(error)) = eval(&mut engine(), source) else { panic!() };
    assert_eq!(error.to_string(), "RangeError: far");
    let frames =
        error.frames.iter().map(|frame| (frame.function.as_str(), frame.place.as_ref().unwrap().line));
    assert_eq!(frames.collect::<Vec<_>>(), [("inner", 2), ("outer", 4), ("", 5)]);
}

#[test]
fn describes_whatever_is_thrown() {
    for (thrown, description) in [
        ("'text'", "Uncaught: text"),
        ("null", "Uncaught: null"),
        ("Symbol('s')", "Uncaught: Symbol(s)"),
        ("new (function Custom() { this.message = 'm' })", "Custom: m"),
        (
            "({ get name() { throw 1 }, get message() { throw 2 } })",
            "Object: { name: an accessor, message: an accessor }",
        ),
        ("Object.create(null)", "Uncaught"),
    ] {
        assert_eq!(eval(&mut engine(), &format!("throw {thrown}")).unwrap_err().to_string(), description);
    }
}

#[test]
fn any_thrown_value_has_the_place_of_its_throw() {
    for (source, line) in
        [("try { throw 1 } catch {}\nthrow 1", 2), ("try { throw {} }\nfinally {\nnull }", 1)]
    {
        let error = eval(&mut engine(), source).unwrap_err();
        assert_eq!(error.exception().unwrap().place.as_ref().unwrap().line, line);
    }
}

#[test]
fn reports_only_rejections_that_stay_unhandled() {
    let engine = &mut engine();
    let late = "const late = Promise.reject(1); Promise.resolve().then(() => late.catch(() => {})); 0";
    assert_eq!(eval(engine, late), Ok(Output::Number(0.0)));
    let error = eval(engine, "Promise.reject(new Error('first')); Promise.reject(2)").unwrap_err();
    assert!(matches!(error, Error::UnhandledRejection(reason) if reason.message == "first"));
    assert_eq!(engine.run_jobs(), Ok(()));
}

#[test]
fn jobs_outlast_an_exception() {
    let engine = &mut engine();
    eval(engine, "Promise.resolve().then(() => { globalThis.ran = 'yes' }); throw 0").unwrap_err();
    engine.run_jobs().unwrap();
    assert_eq!(eval(engine, "ran"), text("yes"));
}

#[test]
fn a_module_runs_until_it_settles() {
    let engine = &mut engine();
    engine.run(Source::module("a", "globalThis.awaited = await Promise.resolve('done')")).unwrap();
    assert_eq!(eval(engine, "awaited"), text("done"));
    let thrown = engine.run(Source::module("b", "await 0; throw new TypeError('late')"));
    assert!(matches!(thrown, Err(Error::Exception(error)) if error.message == "late"));
    assert_eq!(engine.run(Source::module("c", "await new Promise(() => {})")), Err(Error::UnsettledAwait));
}

#[test]
fn detects_modules_and_blames_the_reading_that_got_further() {
    let detect = |text| engine().eval(Source::new(SourceKind::Detect, "test.js", text));
    assert_eq!(detect("with ({ x: 1 }) x"), Ok(Output::Number(1.0)));
    assert_eq!(detect("export let x = this === undefined || missing"), Ok(Output::Opaque));
    for text in ["export {};\nlet = = 1", "with ({});\nlet x = ;"] {
        assert_eq!(detect(text).unwrap_err().exception().unwrap().place.as_ref().unwrap().line, 2);
    }
}

#[test]
fn by_default_a_script_reaches_nothing() {
    let engine = &mut Engine::builder().host(StdHost::new()).build().unwrap();
    assert_eq!(
        eval(engine, "[typeof print, typeof console, typeof $262].join()"),
        text("undefined,undefined,undefined")
    );
    let import = format!("import {:?}", concat!(env!("CARGO_MANIFEST_DIR"), "/prelude.js"));
    let error = engine.run(Source::module("main", &import)).unwrap_err();
    assert!(error.to_string().ends_with("this host loads no modules"), "{error}");
}

#[test]
fn the_console_writes_through_the_host() {
    struct Recorder(Arc<Mutex<[String; 2]>>);
    impl Host for Recorder {
        fn write_console(&self, stream: ConsoleStream, text: &str) {
            self.0.lock().unwrap()[usize::from(stream == ConsoleStream::Error)].push_str(text);
        }
    }
    let streams = Arc::default();
    let engine = &mut Engine::builder().host(Recorder(Arc::clone(&streams))).console(true).build().unwrap();
    eval(engine, "print(1, 'é'.repeat(300), Symbol('s')); console.warn([1, 2], Object.create(null))")
        .unwrap();
    assert_eq!(
        *streams.lock().unwrap(),
        [format!("1 {} Symbol(s)\n", "é".repeat(300)), "1,2 [object]\n".into()]
    );
}
