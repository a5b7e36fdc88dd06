//! The scripts in `limits/` end as their names say in each tier, and the engine then works again.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{fs, thread};

use ferrite_js::{Engine, Error, Host, JitSettings, ReservedMemory, Source};
use ferrite_js_tests::Backend;

/// A clock that gains a millisecond whenever it is read, so that no test depends on real time.
#[derive(Default)]
struct SteppingClock(AtomicU64);

impl Host for SteppingClock {
    fn monotonic_ns(&self) -> u64 {
        self.0.fetch_add(1_000_000, Ordering::Relaxed)
    }
}

/// `None` is the interpreter.
type Tier = Option<Backend>;

fn engine(tier: Tier, memory_size: usize) -> Engine {
    let builder = Engine::builder().memory(ReservedMemory::new(memory_size).unwrap()).console(true);
    let mut engine = builder.host(SteppingClock::default()).build().unwrap();
    tier.inspect(|backend| backend.install(&mut engine, memory_size / 8, JitSettings::default()));
    engine
}

/// Calls `check` with each tier and each script whose name starts with `prefix`.
fn for_each_case(prefix: &str, check: impl Fn(Tier, Source<'_>)) {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("limits")).unwrap();
    let mut count = 0;
    for entry in entries.map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.starts_with(prefix) {
            let text = fs::read_to_string(entry.path()).unwrap();
            for tier in Backend::ALL.iter().copied().map(Some).chain([None]) {
                // The harness shows this after a failure.
                println!("{name} in {tier:?}");
                check(tier, Source::script(&name, &text));
            }
            count += 1;
        }
    }
    assert!(count >= 12);
}

#[track_caller]
fn assert_works(engine: &mut Engine) {
    engine.set_timeout(None);
    let program = "(() => { let sum = 0; for (let i = 0; i < 2000; i++) sum += [i].length; return sum })()";
    assert_eq!(engine.eval(program), Ok(2000));
}

#[test]
fn the_deadline_ends_every_endless_script() {
    for_each_case("time-", |tier, source| {
        let engine = &mut engine(tier, 64 << 20);
        engine.set_timeout(Some(Duration::from_millis(12)));
        assert_eq!(engine.run(source), Err(Error::Interrupted));
        assert_works(engine);
    });
}

#[test]
fn the_memory_limit_ends_every_greedy_script() {
    for_each_case("memory-", |tier, source| {
        let engine = &mut engine(tier, 2 << 20);
        assert_eq!(engine.run(source), Err(Error::OutOfMemory));
        // What the script holds in its globals is still alive.
        assert_eq!(engine.eval("1 + 1"), Ok(2));
        assert_eq!(
            engine.run("if (typeof kept == 'object') kept.size ? kept.clear() : kept.length = 0"),
            Ok(())
        );
        assert_works(engine);
    });
}

#[test]
fn no_script_overflows_a_thread_of_64_kib() {
    let on_small_thread = thread::Builder::new().stack_size(64 << 10).spawn(|| {
        for_each_case("stack-", |tier, source| {
            // In a debug build, this stack lets the parser take only a few levels of the script itself.
            let compile = || Engine::builder().build().unwrap().compile(source).unwrap();
            let program = thread::scope(|scope| scope.spawn(compile).join().unwrap());
            let engine = &mut engine(tier, 32 << 20);
            assert_eq!(engine.run(&program), Ok(()));
            assert_works(engine);
        });
    });
    on_small_thread.unwrap().join().unwrap();
}
