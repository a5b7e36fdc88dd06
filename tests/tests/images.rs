//! Snapshots and image files.

use std::mem::MaybeUninit;
use std::thread;

use ferrite_js::{
    Async, Buffer, Builder, Class, Context, Engine, Error, Host, Image, Instance, ModuleLoader, ModuleSource,
    NativeModule, Preinitialized, Result, Source, Value,
};

/// The sources of the images in `fixtures`, which must never be made again.
const SCRIPT: &str = "
    class Tally { #count = 0; add() { return ++this.#count } }
    const tally = new Tally(), words = new Map([['one', /o(n+)e/iu]]), keptScale = scale;
    const steps = (function* () { for (let step = 0; ; ) yield step++ })();
    const marks = new WeakMap([[tally, 'marked']]), sorted = [3, 1, 2].toSorted((a, b) => a - b);
    var drawn = Math.random(), then = Date.now();
    tally.add(), steps.next(), words.get('one').exec('');
    function unused() { return null.x }";
const MODULE: &str =
    "import { twice } from 'helper'; globalThis.twice = twice; globalThis.meta = import.meta.name";
const PROBE: &str =
    "[tally.add(), steps.next().value, words.get('one').exec('ONNE')[1], marks.get(tally), sorted.map(twice),
    keptScale(1), meta, then, Tally.prototype.add].join(' ')";
const PROBED: &str = "2 1 NN marked 2,4,6 7 main 1000 add() { return ++this.#count }";

struct Helpers;

impl ModuleLoader for Helpers {
    fn load(&self, _: &mut Context, name: &str) -> Result<ModuleSource> {
        assert_eq!(name, "helper");
        Ok(ModuleSource::Text("export const twice = n => n * 2".into()))
    }

    fn describe(&self, cx: &mut Context, name: &str, meta: &Value) -> Result<()> {
        meta.set(cx, "name", name)
    }
}

struct Clock(f64);

impl Host for Clock {
    fn now_ms(&self) -> f64 {
        self.0
    }
}

fn preinitialize(builder: Builder, sources: &[Source<'_>]) -> Result<Preinitialized> {
    builder.build()?.preinitialize(sources)
}

fn made() -> Preinitialized {
    let builder =
        ferrite_js::builder().host(Clock(1000.0)).module_loader(Helpers).function("scale", |n: u32| n);
    preinitialize(builder, &[Source::script("script.js", SCRIPT), Source::module("main", MODULE)]).unwrap()
}

/// Has `scale` at another index than the image's builder had, and no loader.
fn target() -> Builder {
    ferrite_js::builder().function("extra", || 1).function("scale", |n: u32| 7 * n)
}

/// The image by its heap, and by its sources.
fn both_ways(file: &[u8]) -> [Image; 2] {
    // SAFETY: the tests made the file.
    [unsafe { Image::adopt(file.to_vec()) }.unwrap(), Image::open(file.to_vec()).unwrap()]
}

#[test]
fn a_heap_and_its_sources_reach_the_same_state() {
    let made = made();
    assert_eq!(made.warnings.len(), 2);
    let images = both_ways(&made.file);
    assert_eq!(images.each_ref().map(Image::has_heap), [true, false]);
    let mut draws = vec![];
    for image in &images {
        for builder in [target(), target().gc_stress(true), target().memory_limit(512 << 10)] {
            let engine = &mut builder.build_from(image).unwrap();
            assert_eq!(engine.eval::<String>(PROBE).unwrap(), PROBED);
            assert_eq!(engine.eval("extra() && Date.now() > then"), Ok(true));
            let error = engine.run("unused()").unwrap_err();
            assert_eq!(error.exception().unwrap().frames[0].to_string(), "unused (script.js:8:37)");
            draws.push(engine.eval::<Vec<f64>>("[drawn, Math.random()]").unwrap());
        }
    }
    assert!(draws.windows(2).all(|pair| pair[0][0] == pair[1][0] && pair[0][1] != pair[1][1]), "{draws:?}");
}

#[test]
fn a_version_1_file_from_another_build_still_opens() {
    // SAFETY: the project made the file.
    let image = unsafe { Image::adopt(&include_bytes!("fixtures/version-1.image")[..]) }.unwrap();
    assert!(!image.has_heap());
    assert_eq!(target().build_from(&image).unwrap().eval::<String>(PROBE).unwrap(), PROBED);
}

#[test]
fn a_version_2_file_from_another_build_still_opens() {
    let image = Image::open(&include_bytes!("fixtures/version-2.image")[..]).unwrap();
    assert_eq!(target().build_from(&image).unwrap().eval::<String>(PROBE).unwrap(), PROBED);
}

#[test]
fn starting_from_a_heap_compiles_nothing() {
    struct NoDumps;
    impl Host for NoDumps {
        fn write_dump(&self, text: std::fmt::Arguments<'_>) {
            panic!("compiled {text}");
        }
    }
    let file = preinitialize(
        Engine::builder(),
        &["function outer() { return () => [5].map(n => n + 1)[0] }".into()],
    )
    .unwrap()
    .file;
    let engine =
        &mut Engine::builder().host(NoDumps).dump_bytecode(true).build_from(&both_ways(&file)[0]).unwrap();
    let inner: ferrite_js::Function = engine.globals().unwrap().call_method(engine, "outer", ()).unwrap();
    assert_eq!(inner.call(engine, ()), Ok(6));
    assert!(matches!(engine.run("0"), Err(Error::Panic(_))));
}

#[test]
fn a_missing_host_function_is_named() {
    for image in both_ways(&made().file) {
        let error = ferrite_js::builder().build_from(&image).err().unwrap();
        assert_eq!(error.to_string(), "the image needs the host function scale, which this engine lacks");
    }
}

#[test]
fn an_effect_stops_the_preinitialiser_at_its_place() {
    for (call, name) in [
        ("print(1)", "print"),
        ("console.log({})", "log"),
        ("setTimeout(Object)", "setTimeout"),
        ("act()", "act"),
    ] {
        let builder =
            ferrite_js::builder().console(true).web_globals(true).function("act", || -> () { panic!() });
        let text = format!("\ntry {{ {call} }} catch {{}}");
        let error = preinitialize(builder, &[Source::script("start.js", &text)]).unwrap_err();
        let exception = error.exception().unwrap();
        assert!(exception.message.contains(&format!("'{name}'")), "{error}");
        assert_eq!(exception.place.as_ref().map(|place| (&*place.file, place.line)), Some(("start.js", 2)));
    }
    let mut used = ferrite_js::builder().build().unwrap();
    used.set_global("x", 1).unwrap();
    assert!(matches!(used.preinitialize(&[]), Err(Error::Image(_))));
}

#[test]
fn a_damaged_file_is_refused_with_its_cause() {
    let file = made().file;
    let refusal = |file: Vec<u8>| Image::open(file).unwrap_err().to_string();
    for len in (0..40).chain((40..file.len()).step_by(997)) {
        assert!(refusal(file[..len].to_vec()).contains("truncated"), "{len}");
    }
    let changed = |at: usize| {
        let mut file = file.clone();
        file[at] ^= 1;
        refusal(file)
    };
    assert_eq!(changed(0), "it is not a Ferrite image");
    assert_eq!(changed(8), "the image has version 3, which is newer than this build's 2");
    assert!((16..file.len()).step_by(499).all(|at| changed(at) == "the image is corrupt"));
}

#[test]
fn sources_that_run_again_are_not_held_to_the_openers_limits() {
    for (script, expected) in [
        ("var result = 0; while (result < 1e5) result++", 100_000),
        (
            "function depth(n) { return n ? depth(n - 1) + 1 : 0 } try { var result = depth(5000) } catch {}",
            5000,
        ),
        ("try { var result = JSON.parse('['.repeat(150) + ']'.repeat(150)).length } catch {}", 1),
    ] {
        let file = preinitialize(ferrite_js::builder(), &[script.into()]).unwrap().file;
        for image in both_ways(&file) {
            let builder =
                ferrite_js::builder().memory_limit(1 << 20).stack_size(16 << 10).native_stack_size(64 << 10);
            let mut engine = builder.build().unwrap();
            engine.set_fuel(Some(1000));
            let mut engine = engine.reset(&image).unwrap();
            assert_eq!((engine.fuel(), engine.global("result")), (Some(1000), Ok(expected)), "{script}");
            assert_eq!(engine.run("new Uint8Array(2 << 20)"), Err(Error::OutOfMemory));
        }
    }
}

#[test]
fn the_timeout_of_a_reset_engine_ends_sources_that_run_again() {
    let file = preinitialize(Engine::builder(), &["for (let n = 0; n < 1e5; n++);".into()]).unwrap().file;
    let mut engine = Engine::builder().build().unwrap();
    engine.set_timeout(Some(std::time::Duration::ZERO));
    assert_eq!(engine.reset(&Image::open(file).unwrap()).err(), Some(Error::Interrupted));
}

#[test]
fn an_image_keeps_the_values_of_native_modules() {
    let with = |limit: u32, tags: Vec<&'static str>| {
        let bytes = ferrite_js::Serde((std::collections::BTreeMap::from([("__proto__", u64::MAX)]), -0.0));
        ferrite_js::builder().module(
            NativeModule::new("config").value("limit", limit).value("tags", tags).value("more", bytes),
        )
    };
    let setup = "import { limit, tags, more } from 'config';
        globalThis.seen = `${limit} ${tags} ${Object.entries(more[0])} ${1 / more[1]}`";
    let file = preinitialize(with(100, vec!["a", "'\"\n"]), &[Source::module("setup", setup)]).unwrap().file;
    for image in both_ways(&file) {
        for opener in [with(200, vec![]), ferrite_js::builder()] {
            let seen: String = opener.build_from(&image).unwrap().global("seen").unwrap();
            assert_eq!(seen, "100 a,'\"\n __proto__,18446744073709551615 -Infinity");
        }
    }
}

#[test]
fn members_that_a_class_has_gained_are_added_after_the_sources() {
    let class = || Class::new("Token").constructor(|| Instance(Token(3)));
    let setup = "var had = 'id' in Token.prototype, Kept = Token";
    let file = preinitialize(Engine::builder().class(class()), &[setup.into()]).unwrap().file;
    for image in both_ways(&file) {
        let grown = class().method("id", |token: &mut Token| token.0).static_method("first", || 1);
        let engine = &mut Engine::builder().class(grown).build_from(&image).unwrap();
        assert_eq!(engine.eval("`${had} ${new Kept().id()} ${Kept.first()}`"), Ok("false 3 1".to_owned()));
    }
}

#[test]
fn an_image_has_the_right_offset_for_each_season() {
    /// It is December of 1970, and summer time lasts from April to September.
    struct Winter;
    impl Host for Winter {
        fn now_ms(&self) -> f64 {
            350.0 * 864e5
        }

        fn time_zone_offset_ms(&self, utc_ms: f64) -> f64 {
            if (90.0..270.0).contains(&(utc_ms / 864e5)) { 2.0 * 36e5 } else { 36e5 }
        }
    }
    let setup = "var hours = [11, 6, 0, 7].map(month => new Date(Date.UTC(1970, month, 5, 10)).getHours())";
    let file = preinitialize(Engine::builder().host(Winter), &[setup.into()]).unwrap().file;
    for image in both_ways(&file) {
        assert_eq!(Engine::builder().build_from(&image).unwrap().global("hours"), Ok(vec![11, 12, 11, 12]));
    }
}

struct Token(u32);

fn tenant(id: u32) -> Builder {
    let class = Class::new("Token")
        .constructor(move || Instance(Token(id)))
        .getter("id", |token: &mut Token| token.0);
    ferrite_js::builder()
        .web_globals(true)
        .class(class)
        .module(NativeModule::new("tenant").function("id", move || id))
}

#[test]
fn engines_from_a_warm_snapshot_are_independent() {
    let mut warm = tenant(0).build().unwrap();
    warm.run("var seen = [], sum = n => { let total = 0; while (n) total += n--; return total }; sum(1e5); new URL('a:b')").unwrap();
    warm.run(Source::module("main", "import { id } from 'tenant'; globalThis.id = id")).unwrap();
    let image = warm.snapshot().unwrap();
    assert_eq!(warm.eval("seen.push('original'), sum(100)"), Ok(5050));
    drop(warm);
    thread::scope(|scope| {
        for id in 1..=3 {
            let image = &image;
            scope.spawn(move || {
                let request = "seen.push(id(), new Token().id, sum(1e4), new URL('x:y').pathname); `${seen}`";
                let mut engine = tenant(id).build_from(image).unwrap();
                let handle = engine.interrupt_handle();
                for _ in 0..3 {
                    assert_eq!(engine.eval(request), Ok(format!("{id},{id},50005000,y")));
                    let stale: Value = engine.eval("seen").unwrap();
                    engine = engine.reset(image).unwrap();
                    assert_eq!(stale.get::<()>(&mut engine, 0), Err(Error::ForeignValue));
                }
                let again = engine.snapshot().unwrap();
                assert_eq!(
                    tenant(9).build_from(&again).unwrap().eval(request),
                    Ok("9,9,50005000,y".to_owned())
                );
                handle.interrupt();
                assert_eq!(engine.run("for (;;);"), Err(Error::Interrupted));
            });
        }
    });
}

#[test]
fn a_snapshot_refuses_what_it_cannot_copy() {
    for (code, what) in [
        ("var kept = new Token()", "host class"),
        ("setTimeout(Object)", "timer"),
        ("wait()", "future"),
        ("var kept = make()", "did not define"),
    ] {
        let builder = tenant(0)
            .function("wait", || Async(async {}))
            .function("make", |cx: &mut Context| cx.function("made", || ()));
        let engine = &mut builder.build().unwrap();
        let _held: Value = engine.eval("new Token()").unwrap();
        engine.snapshot().unwrap();
        engine.run(code).unwrap();
        assert!(matches!(engine.snapshot(), Err(Error::Image(message)) if message.contains(what)), "{code}");
    }
}

#[test]
fn nothing_that_was_in_the_memory_shows() {
    let dirty = Box::leak(vec![MaybeUninit::new(0xA5A5_A5A5_A5A5_A5A5); 1 << 18].into_boxed_slice());
    let mut engine = Engine::builder().memory(Buffer::from_static(dirty)).build().unwrap();
    let image = engine.snapshot().unwrap();
    let look = "var buffers = Array.from({ length: 200 }, (_, size) => new Uint8Array(new ArrayBuffer(size, { maxByteLength: 30 * size })));
        buffers.forEach(bytes => bytes.buffer.resize(bytes.buffer.maxByteLength));
        var isClean = buffers.every(bytes => !bytes.some(Boolean)) && Object.keys(new Array(5000)).length === 0 && typeof secret === 'undefined';
        buffers.forEach(bytes => bytes.fill(0xA5));
        var secret = 1;
        isClean";
    for _ in 0..3 {
        assert_eq!(engine.eval(look), Ok(true));
        engine = engine.reset(&image).unwrap();
    }
}
