//! Runs a program's first rounds, takes a snapshot, and has several engines go on from that at once.
//!
//! Each skips a different number of rounds, and so meets other breakers. Each is compared here with an interpreter that
//! stops and skips in the same way, since jobs run at the stop. A difference is a panic, which the fuzzer reports.

use std::thread;

use fastrand::Rng;
use ferrite_js::{Engine, Image, Source};

use super::engines::{self, Configuration, FUEL, Observation, builder, conclude, set_emitter};

const EMITTERS: [Configuration; 3] =
    [Configuration::Optimized, Configuration::Threaded, Configuration::Deoptimized];
const HEAD_OF_DRIVER: &str = "for (; round < 40; round++)";
const DRIVER_AS_FUNCTION: &str = "function drive() {\n";

/// The program with a driver that stops before `round`, and the driver alone, on the lines that it had.
fn split(program: &str, round: u32) -> Option<[String; 2]> {
    let (before, after) = program.split_once(HEAD_OF_DRIVER)?;
    let own = before.strip_suffix(DRIVER_AS_FUNCTION).unwrap_or(before);
    let (mode, rest) = own.split_once('\n')?;
    let blank = "\n".repeat(rest.matches('\n').count());
    let first = format!("{before}{}{after}", HEAD_OF_DRIVER.replace("40", &format!("{round:2}")));
    Some([first, format!("{mode}\n{blank}{}", &program[own.len()..])])
}

/// Runs the first half of a program in a new engine.
fn begin(first: &str, configuration: Configuration, random: &mut Rng) -> Option<Engine> {
    let mut engine = builder().build().expect("an engine");
    engine.run(Source::script("report.js", include_str!("report.js"))).expect("report.js runs");
    // A large enough heap is mapped, and not copied.
    engine
        .run(&format!("const BALLAST = new ArrayBuffer({})", random.u32(..2) << 18))
        .expect("there is room");
    set_emitter(&mut engine, configuration, random);
    engine.set_fuel(Some(4 * FUEL));
    engine.run(Source::script("program.js", first)).ok().map(|()| engine)
}

fn finish(engine: &mut Engine, driver: &str, skipped: u32) -> Observation {
    engine.set_fuel(Some(4 * FUEL));
    engine.run(&format!("round += {skipped}")).expect("the program has `round`");
    let ending = engine.run(Source::script("program.js", driver));
    conclude(engine, ending, 4 * FUEL)
}

/// Finishes the program from `image`, in a new engine and then again after a reset.
fn check(image: &Image, [first, driver]: &[String; 2], skipped: u32, mut random: Rng) -> Option<Observation> {
    let expected =
        finish(&mut begin(first, Configuration::Interpreter, &mut random)?, driver, skipped).transcript?;
    let (mut engine, mut observed) = (builder().build_from(image).expect("an engine"), None);
    for _ in 0..2 {
        set_emitter(&mut engine, EMITTERS[random.usize(..2)], &mut random);
        let transcript = observed.insert(finish(&mut engine, driver, skipped)).transcript.as_ref()?;
        let difference = transcript.lines().zip(expected.lines()).find(|(line, wanted)| line != wanted);
        assert!(*transcript == expected, "after skipping {skipped} rounds, these differ: {difference:?}");
        engine = engine.reset(image).expect("an engine");
    }
    observed
}

fn check_engines(program: &str, random: &mut Rng) -> Option<Observation> {
    let halves = &split(program, random.u32(4..30))?;
    let image = &begin(&halves[0], EMITTERS[random.usize(..3)], random)?.snapshot().expect("a snapshot");
    let plans = [0, random.u32(1..6), random.u32(6..16)].map(|skipped| (skipped, random.fork()));
    thread::scope(|scope| {
        let threads = plans.map(|(skipped, random)| {
            let work = move || check(image, halves, skipped, random);
            thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, work).expect("a thread")
        });
        let [whole, ..] = threads.map(|thread| thread.join().expect("the engines agree"));
        whole
    })
}

/// Says what the engines did. Its transcript is that of an interpreter that does not stop.
pub(super) fn observe(program: &str, random: &mut Rng) -> Observation {
    let plain = engines::observe(program, Configuration::Interpreter, 0);
    match check_engines(program, random) {
        Some(observed) => Observation { transcript: plain.transcript, ..observed },
        None => plain,
    }
}
