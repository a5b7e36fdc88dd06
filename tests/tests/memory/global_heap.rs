//! Nothing that a script does aborts through the global allocator, or takes much more of it than its limit.

use std::collections::{BTreeMap, HashMap};

use ferrite_js::{
    Class, Context, Engine, Error, Function, Instance, JitSettings, ModuleLoader, ModuleSource, NativeModule,
    Rest, Result, Serde, Source, Value,
};
use ferrite_js_tests::Backend;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::engine;
use crate::heap::{Refuse, held, peak_of, refusing};

struct Counter(u32);

/// Allocates nothing itself.
struct EmptyModules;

impl ModuleLoader for EmptyModules {
    fn resolve(&self, _: &str, _: &str) -> Result<String> {
        Ok(String::new())
    }

    fn load(&self, _: &mut Context, _: &str) -> Result<ModuleSource> {
        Ok(ModuleSource::Text(String::new()))
    }
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

fn hosting_engine() -> Engine {
    let counter = Class::new("Counter")
        .constructor(|start: u32| Instance(Counter(start)))
        .getter("count", |counter: &mut Counter| counter.0);
    let builder = Engine::builder()
        .memory_limit(1 << 20)
        .web_globals(true)
        .class(counter)
        .module_loader(EmptyModules)
        .module(NativeModule::new("native").value("one", 1))
        .function("count", |Rest(texts): Rest<Vec<String>>| texts.len())
        .function("keys", |cx: &mut Context, object: Value| object.keys(cx))
        .function("apply", |cx: &mut Context, function: Function, rest: Rest<Value>| {
            function.call::<Value>(cx, rest)
        })
        .function("make", |cx: &mut Context, kept: Value| cx.function("made", move || kept.clone()))
        .function("nameOf", |Serde(named): Serde<Named>| named.name);
    builder.build().unwrap()
}

/// Each gives a string, or throws.
const SCRIPTS: [&str; 14] = [
    "function dive(depth) { return depth ? dive(depth - 1) + 1 : null.x } dive(8)",
    "throw Object.assign(new RangeError('é'.repeat(3000)), { name: 'Mine' })",
    "throw Symbol('thrown')",
    "Promise.reject(new Error('late')), ''",
    "let let = 1",
    "`${count(['a', 'é', '😀'], [], ['b'])} ${keys({ x: 1, y: 2 })}`",
    "count([5])",
    "apply((...all) => all.join(), {}, [], 'c', 4, 5n, 6)",
    "apply(() => { throw new Error('through the host') })",
    "Array.from({ length: 20 }, (_, i) => make([new Counter(i)])()[0].count).join()",
    "Counter()",
    "nameOf({ name: 'ü' }) + nameOf({ name: [] })",
    "const big = 7n ** 9000n; `${BigInt(`${big * big}`) / big % 1000n}` + 'a\\u0301\\u0323'.repeat(30).normalize()",
    "import('native'), import('other'), new TextDecoder().decode(new Uint8Array([104, 255]))",
];

#[test]
fn each_request_to_the_global_allocator_can_be_refused() {
    for script in SCRIPTS {
        let source = Source::script("script.js", script);
        let expected = hosting_engine().eval::<String>(source);
        for rule in [Refuse::OneAfter, Refuse::AllAfter] {
            for count in 0.. {
                let engine = &mut hosting_engine();
                let (outcome, has_refused) = refusing(rule(count), || engine.eval::<String>(source));
                let is_shortened = outcome.as_ref().err().and_then(Error::exception).is_some_and(|short| {
                    let whole = expected.as_ref().err().and_then(Error::exception);
                    whole.is_some_and(|whole| {
                        whole.name.starts_with(&short.name) && whole.message.starts_with(&short.message)
                    })
                });
                let is_excused = has_refused && (is_shortened || outcome == Err(Error::OutOfMemory));
                assert!(outcome == expected || is_excused, "{script}, {:?}: {outcome:?}", rule(count));
                assert_eq!(engine.eval("[40, 2].reduce((a, b) => a + b)"), Ok(42));
                if !has_refused {
                    assert!(count > 0, "{script} asked for nothing");
                    break;
                }
            }
        }
    }
}

#[test]
fn intl_and_temporal_ask_for_room_first() {
    for script in [
        "new Intl.DateTimeFormat('de', { dateStyle: 'full', timeStyle: 'full', timeZone: 'Europe/London' }).formatRange(0, 1e9)",
        "(10n ** 900n).toLocaleString('en-IN', { style: 'unit', unit: 'mile-per-day' }) + 'a'.localeCompare('b')",
        "Temporal.Instant.from('2024-01-01T00:00Z').toZonedDateTimeISO('Asia/Gaza').toString()",
    ] {
        let expected = engine(1 << 20).eval::<String>(script).unwrap();
        let outcomes = [0, 2, 8, 20, 40, 70, 100, 1000].map(|kilobytes| {
            let engine = &mut engine(1 << 20);
            refusing(Refuse::Above(held() + (kilobytes << 10)), || engine.eval::<String>(script)).0
        });
        assert_eq!(outcomes[0], Err(Error::OutOfMemory));
        assert_eq!(outcomes[7].as_ref(), Ok(&expected));
        assert!(outcomes.iter().all(|outcome| outcomes[0] == *outcome || outcomes[7] == *outcome));
    }
}

#[test]
fn a_report_is_shortened_to_the_room_that_there_is() {
    let engine = &mut engine(64 << 10);
    let source = Source::script(
        "main.js",
        "function dive(n) { if (n) dive(n - 1); throw Error('x'.repeat(3000)) } dive(8)",
    );
    let error = refusing(Refuse::Above(held() + 2048), || engine.run(source)).0.unwrap_err();
    let exception = error.exception().unwrap();
    assert_eq!((&*exception.name, exception.place.as_ref().map(|place| place.line)), ("Error", Some(1)));
    assert!((300..2048).contains(&exception.message.len()), "{}", exception.message.len());
}

#[test]
fn a_report_takes_a_small_part_of_the_limit() {
    let engine = &mut engine(1 << 20);
    let script = "Error.stackTraceLimit = 200;
        const name = 'n'.repeat(60000), holder = { [name](n) { n ? holder[name](n - 1) : null.x } };
        holder[name](300)";
    let (error, peak) = peak_of(|| engine.run(script).unwrap_err());
    assert!(error.exception().unwrap().frames.len() > 100 && peak < 256 << 10, "{peak} bytes");
}

#[test]
fn bigints_and_normalisation_work_in_the_arena() {
    for script in [
        "for (let n = 3n; ; ) n *= n",
        "for (let bits = 1000n; ; bits *= 2n) ((1n << bits) - 1n).toString()",
        "for (let bits = 1000n; ; bits *= 2n) (1n << bits) / (3n << bits / 2n)",
        "for (let digits = '9'; ; digits += digits) BigInt(digits)",
        "for (let marks = '\\u0301\\u0323'; ; marks += marks) marks.normalize('NFD')",
        "for (let marks = '\\uFDFA\\u0323'; ; marks += marks) marks.normalize('NFKC')",
    ] {
        let engine = &mut engine(128 << 10);
        let (outcome, peak) = peak_of(|| engine.run(script));
        assert!(outcome == Err(Error::OutOfMemory) && peak < 512, "{script}: {outcome:?}, {peak} bytes");
    }
}

#[test]
fn the_jit_compiles_only_what_the_global_heap_has_room_for() {
    let script = "let total = 0;
        for (let size = 1; size < 300; size *= 2) {
            const body = 'n = (n * 3 + 1) % 1001; if (/^\\\\d+7$/.test(n)) n++;'.repeat(size);
            const step = Function('n', body + 'return n');
            for (let n = 0; n < 6; n++) total += step(n);
        }
        total";
    let expected = engine(16 << 20).eval::<u32>(script);
    for backend in Backend::ALL {
        let mut compiled_counts = Vec::new();
        for room in (0..12).map(|step| 40_000 * 3isize.pow(step) / 2isize.pow(step)) {
            let engine = &mut engine(64 << 20);
            backend.install(engine, 1 << 20, JitSettings::eager());
            let (outcome, _) = refusing(Refuse::Above(held() + room), || engine.eval::<u32>(script));
            assert_eq!(outcome, expected, "{room} bytes");
            compiled_counts.push(engine.stats().lazy_blocks + engine.stats().optimized_functions);
        }
        assert!(compiled_counts[0] == 0 && compiled_counts[11] > 0, "{compiled_counts:?}");
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
#[expect(dead_code, reason = "only its size matters")]
enum Untagged {
    Number(f64),
    List(Vec<Untagged>),
    Record(BTreeMap<String, Untagged>),
}

#[derive(Deserialize)]
#[serde(tag = "kind")]
enum Event {
    Click { x: u8 },
}

const LIMIT: usize = 2 << 20;

fn read<T: DeserializeOwned>(script: &str) -> Result<T> {
    let engine = &mut engine(LIMIT);
    let (result, peak) = peak_of(|| engine.eval(script).map(|Serde(value)| value));
    assert!(peak <= 4 * LIMIT, "{script} as {} took {peak} bytes", std::any::type_name::<T>());
    result
}

#[test]
fn serde_takes_at_most_four_times_the_limit() {
    for script in [
        "let a = 0; for (let i = 0; i < 50; i++) a = { x: a }; Array(4e4).fill(a)",
        "let a = 0; for (let i = 0; i < 50; i++) a = [a]; Array(4e4).fill(a)",
        "let a = Array(300).fill(Array(300).fill([1, 2])); for (let i = 0; i < 100; i++) a = { x: a }; a",
        "let a = {}; for (let i = 0; i < 40; i++) a = { left: a, right: a }; a",
        "Array(1e3).fill(Object.fromEntries(Array.from({ length: 3000 }, (_, i) => ['key' + i, i])))",
    ] {
        let too_large = Some("RangeError: the value is too large to copy".to_owned());
        assert_eq!(read::<serde_json::Value>(script).err().map(|error| error.to_string()), too_large);
        assert_eq!(read::<Untagged>(script).err().map(|error| error.to_string()), too_large);
    }
    assert!(read::<Vec<HashMap<String, String>>>("Array(4e4).fill({ a: 'é'.repeat(99) })").is_err());
    // A buffer counts only for as long as it lasts.
    let events: Vec<Event> = read("Array(5000).fill({ kind: 'Click', x: 3 })").unwrap();
    assert!(events.len() == 5000 && events.iter().all(|Event::Click { x }| *x == 3));
}

#[test]
fn serde_stops_before_a_small_global_heap_is_full() {
    let engine = &mut engine(LIMIT);
    let read = || engine.eval::<Serde<serde_json::Value>>("Array(3000).fill([{ text: 'abc' }])").err();
    assert_eq!(refusing(Refuse::Above(held() + 50_000), read).0, Some(Error::OutOfMemory));
}
