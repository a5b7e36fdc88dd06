//! Runs a program's first rounds, takes a snapshot, and has several engines go on from that at once.
//!
//! One takes all the rounds that are left, and is compared as any configuration is. The others skip some, so each meets
//! other breakers; each is compared with an interpreter that skips the same.

use std::thread;

use fastrand::Rng;
use ferrite_js::{Image, Source};

use super::engines::{Configuration, FUEL, Observation, builder, conclude, set_emitter};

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

fn go_on(image: &Image, driver: &str, skipped: u32, configuration: Configuration, seed: u64) -> Observation {
    let mut engine = builder().build_from(image).expect("an engine");
    let mut observations = [0; 2].map(|_| None);
    // The second time, it has been reset.
    for observation in &mut observations {
        set_emitter(&mut engine, configuration, &mut Rng::with_seed(seed));
        engine.set_fuel(Some(4 * FUEL));
        engine.run(&format!("round += {skipped}")).expect("the program has `round`");
        let ending = engine.run(Source::script("program.js", driver));
        *observation = Some(conclude(&mut engine, ending, 4 * FUEL));
        engine = engine.reset(image).expect("an engine");
    }
    let [first, second] = observations.map(|observation| observation.expect("it has run"));
    agreed(first, &second, "an engine that has been reset")
}

fn agreed(observed: Observation, other: &Observation, culprit: &str) -> Observation {
    match observed.transcript.as_ref().zip(other.transcript.as_ref()) {
        Some((one, another)) if one != another => {
            let lines = one.lines().zip(another.lines()).find(|(one, another)| one != another);
            panic!("{culprit} differs: {lines:?}");
        }
        _ => observed,
    }
}

pub(super) fn observe(program: &str, random: &mut Rng) -> Observation {
    let emitters = [Configuration::Optimized, Configuration::Threaded, Configuration::Deoptimized];
    let mut engine = builder().build().expect("an engine");
    engine.run(Source::script("report.js", include_str!("report.js"))).expect("report.js runs");
    // A large enough heap is mapped, and not copied.
    engine
        .run(&format!("const BALLAST = new ArrayBuffer({})", random.u32(..2) << 18))
        .expect("there is room");
    set_emitter(&mut engine, emitters[random.usize(..3)], random);
    engine.set_fuel(Some(4 * FUEL));
    let halves = split(program, random.u32(4..30));
    let ending =
        engine.run(Source::script("program.js", halves.as_ref().map_or(program, |[first, _]| first)));
    let (Some([_, driver]), Ok(())) = (&halves, &ending) else {
        return conclude(&mut engine, ending, 4 * FUEL);
    };
    let image = &engine.snapshot().expect("a snapshot");
    drop(engine);
    let plans = [0, random.u32(1..6), random.u32(6..16)]
        .map(|skipped| (skipped, emitters[random.usize(..2)], random.u64(..)));
    thread::scope(|scope| {
        let threads = plans.map(|(skipped, configuration, seed)| {
            let work = move || {
                let observed = go_on(image, driver, skipped, configuration, seed);
                if skipped == 0 {
                    return observed;
                }
                agreed(
                    observed,
                    &go_on(image, driver, skipped, Configuration::Interpreter, seed),
                    "an engine that skips",
                )
            };
            thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, work).expect("a thread")
        });
        let [whole, ..] = threads.map(|thread| thread.join().expect("the engines agree"));
        whole
    })
}
