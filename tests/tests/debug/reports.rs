//! What an uncaught error tells the host, in JavaScript and in TypeScript.

use ferrite_js::{
    Async, Context, Engine, Error, Exception, ModuleLoader, ModuleSource, Result, Source, Value,
};
use pollster::block_on;

fn engine() -> Engine {
    ferrite_js::builder().build().unwrap()
}

fn thrown<'a>(source: impl Into<Source<'a>>) -> Exception {
    engine().run(source).unwrap_err().exception().unwrap().clone()
}

fn frames(exception: &Exception) -> Vec<String> {
    exception.frames.iter().map(ToString::to_string).collect()
}

#[test]
fn an_object_with_no_message_shows_its_properties() {
    let exception = thrown("throw { status: 404, body: { text: 'a' + 'b' }, get trap() { for (;;); } }");
    assert_eq!(exception.to_string(), r#"Object: { status: 404, body: { text: "ab" }, trap: an accessor }"#);
    assert_eq!(thrown("throw {}").to_string(), "Object");
}

#[test]
fn an_error_brings_its_code_and_its_causes() {
    let exception = thrown(
        "const inner = new TypeError('inner', { cause: 7 });
         throw Object.assign(new AggregateError([inner, 'text'], 'all', { cause: new Error('why') }), { code: 'E_ALL' })",
    );
    assert_eq!(exception.properties, [("code".into(), r#""E_ALL""#.into())]);
    let causes: Vec<_> = exception.causes.iter().map(|(label, cause)| (&**label, &*cause.message)).collect();
    assert_eq!(causes, [("cause", "why"), ("errors[0]", "inner"), ("errors[1]", "text")]);
    let inner = &exception.causes[1].1;
    assert_eq!((&*inner.causes[0].1.message, frames(inner)), ("7", vec!["<eval>:1:15".into()]));
}

#[test]
fn causes_end() {
    assert!(thrown("const error = new Error; error.cause = error; throw error").causes.is_empty());
    let chain =
        thrown("let cause; for (let i = 0; i < 1000; i++) cause = new Error(i, { cause }); throw cause");
    assert_eq!(std::iter::successors(Some(&chain), |it| Some(&it.causes.first()?.1)).count(), 33);
}

#[test]
fn an_error_of_an_async_host_function_has_the_frames_of_its_call() {
    let builder =
        ferrite_js::builder().function("fetch", || Async(async { Err::<(), _>(Error::new("down")) }));
    let source =
        "async function load() { await fetch() }\nasync function page() { await null; await load() }\npage()";
    let error = block_on(builder.build().unwrap().eval_async::<()>(source)).unwrap_err();
    assert_eq!(
        frames(error.exception().unwrap()),
        ["fetch (<anonymous>)", "load (<eval>:1:31)", "page (<eval>:2:43)"]
    );
}

#[test]
fn typescript_keeps_its_places_and_is_quoted_with_its_types() {
    let text = "interface A { é: 1 }\nconst a: '😀' = (null as any).b;";
    let place = thrown(Source::script("a.ts", text)).place.unwrap();
    assert_eq!((place.line, place.column, &*place.text_before), (2, 31, "const a: '😀' = (null as any)."));
    assert!(matches!(engine().run(Source::script("a.js", text)), Err(Error::Syntax(_))));
}

#[test]
fn typescript_comes_from_a_loader_a_program_or_a_call() {
    struct Loader;
    impl ModuleLoader for Loader {
        fn load(&self, _: &mut Context, _: &str) -> Result<ModuleSource> {
            Ok(ModuleSource::Text("export type A = number; export const id = <T,>(a: T): T => a".into()))
        }
    }
    let mut engine = ferrite_js::builder().module_loader(Loader).build().unwrap();
    let main = Source::module("main.mts", "import { type A, id } from 'id.ts'; export default id<A>(3)");
    let program = engine.compile(main).unwrap();
    assert_eq!(engine.eval::<Value>(&program).unwrap().get(&mut engine, "default"), Ok(3));
    assert_eq!(engine.erase_types("input", "let a: B").as_deref(), Ok("let a   "));
}

#[test]
fn typescript_that_cannot_be_erased_is_a_syntax_error() {
    let Err(Error::Syntax(error)) = engine().run(Source::script("a.cts", "\n enum A {}")) else { panic!() };
    assert!(error.message.starts_with("an enum cannot be erased"), "{error}");
    assert_eq!(error.place.unwrap().to_string(), "a.cts:2:2");
}

#[test]
fn erasing_is_under_the_limits() {
    for opener in [
        "(",
        "[",
        "{",
        "a<",
        "let a: (",
        "let a: A<",
        "`${",
        "export ",
        "declare ",
        "class A extends ",
        "a => ",
    ] {
        let text = format!("let a: {}", opener.repeat(100_000));
        for text in [&text, &text["let a: ".len()..]] {
            assert!(
                engine().run(Source::script("a.ts", text)).unwrap_err().exception().is_some(),
                "{opener}"
            );
        }
    }
    let mut engine = engine();
    engine.set_fuel(Some(1000));
    assert_eq!(engine.run(Source::script("a.ts", &"type A = 1;".repeat(10_000))), Err(Error::OutOfFuel));
}
