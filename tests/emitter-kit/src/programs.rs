//! Random programs, which call, are linked and are invalidated.
//!
//! A trial holds a callee, and then a chain of code in which links only go forwards.

use ferrite_js_mir::{Kind, Tier};

use crate::generator::{Random, TOKENS, generate};
use crate::trial::{Stop, Trial, World};

fn compare(trial: &mut Trial<'_>, random: &mut Random) -> Result<(), Stop> {
    let mut world = World::default();
    world.heap.fill_with(|| random.bits() as u8);
    world.context[2] = 500;
    trial.compare(1 + random.below(trial.compiled.len() - 1), &world)
}

pub fn check(trial: &mut Trial<'_>, seed: u64, tiers: &[Tier]) -> Result<(), Stop> {
    let random = &mut Random(seed);
    // Some programs have no doubles, so that an emitter which declines them is tested too.
    let has_floats = !seed.is_multiple_of(4);
    let tiers = [0; 2].map(|_| random.pick(tiers));
    let kinds = [0; 4].map(|_| random.pick(&[Kind::Entry, Kind::Continuation, Kind::Continuation]));
    trial.add(generate(random, Kind::Entry, tiers[0], false, has_floats), None)?;
    trial.add(generate(random, kinds[0], tiers[1], true, has_floats), None)?;
    compare(trial, random)?;
    if tiers[1] == Tier::Lazy {
        for (previous, &kind) in (1..).zip(&kinds[1..]) {
            let token = random.below(TOKENS as usize) as u32;
            trial.add(generate(random, kind, Tier::Lazy, true, has_floats), Some((previous, token)))?;
            compare(trial, random)?;
        }
    }
    for _ in 0..6 {
        let [first, second] = [0; 2].map(|_| random.below(trial.compiled.len()));
        let (token, invalidates) = (random.below(TOKENS as usize) as u32, random.one_in(4));
        for (side, emitter) in trial.emitters.iter_mut().enumerate() {
            let [code, target] = [first, second].map(|index| trial.compiled[index].1[side]);
            if invalidates {
                emitter.invalidate(code);
            } else if 0 < first && first < second {
                emitter.link(code, token, target);
            }
        }
        compare(trial, random)?;
    }
    Ok(())
}
