//! What an image keeps for the JIT, and engines that share it.

use std::thread;

use ferrite_js::{
    Builder, Context, Engine, Error, Function, Image, JitSettings, JitTier, Source, ThreadedEmitter, Trace,
    Value,
};

/// `serve` leans on a global, a prototype, a field's type, a regular expression, a generator and a `catch`.
const PROGRAM: &str = r#"
    var rate = 2, during = () => {}, ballast = Array.from({ length: 4000 }, (_, index) => ({ index, text: `${index}!` }));
    class Line {
        constructor(cents) { this.cents = cents }
        total() { return this.cents * rate }
    }
    function* lines(count) { for (let cents = 1; cents <= count; cents++) yield new Line(cents) }
    function check(text) { try { return JSON.parse(text) } catch { return 0 } }
    function serve(count) {
        let sum = check("{") + check("0");
        for (const line of lines(count)) {
            during(line);
            sum += line.total();
        }
        return `sum ${sum}`.replace(/[0-9]+/, (digits) => `<${digits}>`);
    }"#;

const BREAKERS: [(&str, &str); 6] = [
    ("", "sum <20>"),
    ("rate = 3", "sum <30>"),
    ("Line.prototype.total = () => 1", "sum <4>"),
    ("during = (line) => { line.cents = '1' + line.cents }", "sum <100>"),
    // This one changes an assumption under a frame that is running shared code.
    ("during = (line) => { if (line.cents === 3) Line.prototype.total = () => 100 }", "sum <206>"),
    ("RegExp.prototype.exec = () => null", "sum 20"),
];

fn builder() -> Builder {
    ferrite_js::builder().memory_limit(32 << 20)
}

fn snapshot_of(mut engine: Engine) -> Image {
    engine.run(PROGRAM).unwrap();
    engine.run("for (let request = 0; request < 600; request++) serve(4)").unwrap();
    engine.snapshot().unwrap()
}

fn threaded() -> Engine {
    let mut engine = builder().build().unwrap();
    engine.set_emitter(ThreadedEmitter::new(8 << 20), JitSettings::default());
    engine
}

fn serve(engine: &mut Engine) -> String {
    engine.global::<Function>("serve").unwrap().call(engine, (4,)).unwrap()
}

fn tier_of_serve(engine: &mut Engine) -> Option<JitTier> {
    let serve = engine.global("serve").unwrap();
    engine.function_report(&serve).map(|report| report.tier)
}

#[test]
fn engines_run_a_snapshots_code_and_compile_nothing() {
    for image in [builder().build().unwrap(), threaded()].map(snapshot_of) {
        let mut engine = builder().build_from(&image).unwrap();
        for _ in 0..3 {
            assert_eq!(serve(&mut engine), "sum <20>");
            let stats = engine.stats();
            assert!(stats.optimized_entries > 0 && stats.deopts + stats.code_bytes == 0, "{stats:?}");
            engine = engine.reset(&image).unwrap();
        }
    }
}

#[test]
fn an_engine_that_breaks_an_assumption_affects_no_other() {
    for image in [builder().build().unwrap(), threaded()].map(snapshot_of) {
        let work = |first: usize| {
            let mut engine = builder().build_from(&image).unwrap();
            for (breaker, expected) in BREAKERS.into_iter().cycle().skip(first).take(3 * BREAKERS.len()) {
                engine.run(breaker).unwrap();
                assert_eq!(serve(&mut engine), expected, "{breaker}");
                engine = engine.reset(&image).unwrap();
            }
        };
        thread::scope(|scope| (0..4).for_each(|first| drop(scope.spawn(move || work(first)))));
    }
}

#[test]
fn an_engine_outlasts_its_image_its_emitter_and_its_collections() {
    let image = snapshot_of(builder().build().unwrap());
    let engines =
        [builder(), builder().gc_stress(true), Engine::builder()].map(|it| it.build_from(&image).unwrap());
    drop(image);
    for mut engine in engines {
        engine.run("ballast = null").unwrap();
        engine.collect_garbage();
        assert_eq!(serve(&mut engine), "sum <20>");
        engine.set_emitter(ThreadedEmitter::new(8 << 20), JitSettings::default());
        assert_eq!(
            (serve(&mut engine), tier_of_serve(&mut engine)),
            ("sum <20>".into(), Some(JitTier::Optimizing))
        );
        engine.clear_emitter();
        engine.run("rate = 3").unwrap();
        assert_eq!(serve(&mut engine), "sum <30>");
        engine.set_emitter(ThreadedEmitter::new(8 << 20), JitSettings::default());
        assert_eq!(serve(&mut engine), "sum <30>");
    }
}

#[test]
fn an_engine_that_lasts_compiles_for_itself_and_can_be_saved_again() {
    let image = snapshot_of(builder().build().unwrap());
    let mut engine = builder().build_from(&image).unwrap();
    let mut settings = JitSettings::default();
    (settings.compile_percent, settings.optimize_after_calls, settings.optimize_after_turns) =
        (None, 50, 200);
    engine.set_emitter(ThreadedEmitter::new(8 << 20), settings);
    // The loop inlines a function that only the snapshot has a profile of, and then meets a new type there.
    let work = "function sum(cents) { let all = 0; for (let i = 0; i < 900; i++) all += new Line(cents).total(); return all }
        [sum(1), sum(1), sum(0.5), sum('2')].join()";
    assert_eq!(engine.eval(work), Ok("1800,1800,900,3600".to_owned()));
    assert!(engine.stats().optimized_functions > 0);
    let mut heir = builder().build_from(&engine.snapshot().unwrap()).unwrap();
    assert_eq!((serve(&mut heir), heir.eval("sum(3)")), ("sum <20>".into(), Ok(5400)));
    assert_eq!((heir.stats().code_bytes, tier_of_serve(&mut heir)), (0, Some(JitTier::Optimizing)));
}

#[test]
fn a_reset_undoes_every_write() {
    let mut warm = builder().build().unwrap();
    let setup = "var bytes = new Uint8Array(6 << 20).fill(1), numbers = new Array(50000).fill(0.5);
        var digest = (step) => { let sum = numbers[49999]; for (let at = 0; at < bytes.length; at += step) sum += bytes[at]; return sum }";
    warm.run(setup).unwrap();
    let images = [warm.snapshot().unwrap(), snapshot_of(builder().build().unwrap())];
    let mut engine = builder().build_from(&images[0]).unwrap();
    // A few pages, then more stretches than one scan gives, and then more than an engine keeps.
    for (step, is_collected) in [(1 << 20, false), (3 << 12, true), (1 << 12, false), (1 << 20, true)] {
        engine
            .run(&format!(
                "numbers[49999] = 7; for (let at = 0; at < bytes.length; at += {step}) bytes[at] = 9"
            ))
            .unwrap();
        if is_collected {
            engine.run("bytes = null; new Uint8Array(8 << 20).fill(3)").unwrap();
            engine.collect_garbage();
        }
        engine = engine.reset(&images[0]).unwrap();
        assert_eq!(engine.eval("digest(4096)"), Ok(1536.5), "{step}");
    }
    engine = engine.reset(&images[1]).unwrap();
    assert_eq!(serve(&mut engine), "sum <20>");
    assert_eq!(engine.reset(&images[0]).unwrap().eval("digest(4096)"), Ok(1536.5));
}

#[test]
fn a_brief_engine_from_a_cold_snapshot_compiles_nothing() {
    let mut cold = builder().build().unwrap();
    cold.run(PROGRAM).unwrap();
    let mut engine = builder().build_from(&cold.snapshot().unwrap()).unwrap();
    engine.run("for (let request = 0; request < 300; request++) serve(4)").unwrap();
    assert_eq!(engine.stats().code_bytes, 0);
    engine.run("for (let turn = 0; turn < 2e6; turn++);").unwrap();
    assert!(engine.stats().code_bytes > 0);
}

#[test]
fn a_file_has_profiles_that_bring_optimising_forward() {
    let script = "function mix(a, b) { return (a * 31 + b.x) % 1000 }
        function work(count) { let all = 0; for (let i = 0; i < count; i++) all = mix(all, { x: i }); return all }";
    let optimized = ["", "work(60000); work(60000); work(60000)"].map(|warm_up| {
        let sources = [script, warm_up].map(Source::from);
        let file = builder().build().unwrap().preinitialize(&sources).unwrap().file;
        // SAFETY: this test has just made the file.
        let mut engine = builder().build_from(&unsafe { Image::adopt(file) }.unwrap()).unwrap();
        assert_eq!(engine.stats().optimized_entries, 0);
        assert_eq!(
            engine.eval::<u32>(
                "'a'.repeat(1 << 24).indexOf('b'); 'a'.repeat(1 << 22).indexOf('b'); work(1000)"
            ),
            Ok(500)
        );
        engine.stats().optimized_functions > 0
    });
    assert_eq!(optimized, [false, true]);
}

#[derive(Trace)]
struct Topic {
    name: String,
    listeners: Vec<Function>,
}

#[derive(ferrite_js::FromJs, ferrite_js::IntoJs)]
struct TopicState {
    name: String,
    listeners: Vec<Function>,
}

#[ferrite_js::class]
impl Topic {
    fn new(name: String) -> Self {
        Self { name, listeners: Vec::new() }
    }

    fn on(&mut self, listener: Function) {
        self.listeners.push(listener);
    }

    fn publish(&self, cx: &mut Context) -> ferrite_js::Result<Vec<Value>> {
        self.listeners.iter().map(|listener| listener.call(cx, (&self.name,))).collect()
    }

    #[js(save)]
    fn save(&self) -> TopicState {
        TopicState { name: self.name.clone(), listeners: self.listeners.clone() }
    }

    #[js(load)]
    fn load(TopicState { name, listeners }: TopicState) -> Self {
        Self { name, listeners }
    }
}

#[test]
fn instances_are_copied_as_their_class_says() {
    let builder = || builder().export::<Topic>();
    let mut warm = builder().build().unwrap();
    warm.run("var count = 0, topic = new Topic('news'); topic.on((name) => name + ++count)").unwrap();
    let image = warm.snapshot().unwrap();
    let mut engine = builder().build_from(&image).unwrap();
    for _ in 0..2 {
        assert_eq!(engine.eval("topic.on(String); topic.publish().join()"), Ok("news1,news".to_owned()));
        engine = engine.reset(&image).unwrap();
    }
    assert_eq!(warm.eval("topic.publish().join()"), Ok("news1".to_owned()));
}

#[test]
fn a_refusal_names_the_value_and_the_way_to_it() {
    struct Socket;

    let cases = [
        ("var pool = { idle: [0, open()] }", "is not copied: Socket at globalThis.pool.idle[1]"),
        (
            "var get = ((it) => function get() { return it })(open())",
            "Socket at globalThis.get.(a variable that the function \"get\" uses)",
        ),
        (
            "const byName = new Map([['a', { close: closer() }]])",
            "did not define: close at byName.(what is inside).close",
        ),
    ];
    for (code, expected) in cases {
        let builder = builder()
            .class(ferrite_js::Class::<Socket>::new("Socket"))
            .function("open", || ferrite_js::Instance(Socket));
        let mut engine =
            builder.function("closer", |cx: &mut Context| cx.function("close", || ())).build().unwrap();
        engine.run(code).unwrap();
        let Err(Error::Image(message)) = engine.snapshot() else { panic!("{code} was saved") };
        assert!(message.ends_with(expected), "{message}");
    }
}

#[test]
fn a_new_engine_has_the_stack_that_its_shared_code_needs() {
    let mut engine = builder().build().unwrap();
    engine.run("function serve(count) { return count < 100 ? serve(count + 1) + '' : 'deep' }").unwrap();
    engine.run("for (let request = 0; request < 2000; request++) serve(4)").unwrap();
    let mut engine = builder().build_from(&engine.snapshot().unwrap()).unwrap();
    assert_eq!(serve(&mut engine), "deep");
    assert_eq!((engine.stats().optimized_entries, engine.stats().side_exits), (1, 0));
}

#[test]
fn a_generator_that_had_code_of_its_own_goes_on_in_a_copy() {
    let mut engine = builder().build().unwrap();
    engine.set_emitter(ThreadedEmitter::new(8 << 20), JitSettings::eager());
    let program = "var step = 1, counter = (function* () { for (let n = 0; ; n += step) yield n })();
        function take(times) { let last; while (times--) last = counter.next().value; return last }
        take(200)";
    assert_eq!(engine.eval(program), Ok(199));
    let mut copy = builder().build_from(&engine.snapshot().unwrap()).unwrap();
    assert_eq!(copy.eval("step = 2; take(200)"), Ok(599));
}
