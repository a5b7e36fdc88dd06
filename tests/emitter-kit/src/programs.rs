//! Random programs must do the same on x86 as on the evaluator. `MIR_SEEDS` sets how many.

use ferrite_js_mir::evaluator::Evaluator;
use ferrite_js_mir::{CodeId, Declined, Emitter, Function, Kind, Tier};

use crate::generator::{CALLEE_OFFSET, Random, TOKENS, generate};
use crate::{World, emit, listing, x86};

/// One function, as x86 code and as the evaluator's.
struct Twins {
    function: Function,
    codes: [CodeId; 2],
}

struct Trial<'a> {
    seed: u64,
    random: Random,
    emitters: [&'a mut dyn Emitter; 2],
    /// The callee, then a chain of code in which links only go forwards.
    compiled: Vec<Twins>,
}

impl Trial<'_> {
    fn add(&mut self, kind: Kind, tier: Tier, follows: Option<(usize, u32)>) -> Result<(), Declined> {
        let function = generate(&mut self.random, kind, tier, !self.compiled.is_empty());
        let follows = |side: usize| follows.map(|(index, token)| (self.compiled[index].codes[side], token));
        let native = self.emitters[0].emit(&function, follows(0))?;
        let evaluated = match follows(1) {
            None => emit(self.emitters[1], &function),
            follows => self.emitters[1].emit(&function, follows)?,
        };
        self.compiled.push(Twins { function, codes: [native, evaluated] });
        Ok(())
    }

    fn compare(&mut self) {
        let mut world = World::new();
        world.heap.fill_with(|| self.random.bits() as u8);
        world.context[2] = 500;
        let index = 1 + self.random.below(self.compiled.len() - 1);
        let [native, evaluated] = [0, 1].map(|side| {
            let (mut world, emitter) = (world.clone(), &self.emitters[side]);
            world.context[CALLEE_OFFSET as usize / 8] = emitter.entry(self.compiled[0].codes[side]);
            let result = world.run(emitter.runner(self.compiled[index].codes[side]));
            world.context[CALLEE_OFFSET as usize / 8] = 0;
            (result, world)
        });
        if native != evaluated {
            for Twins { function, codes } in &self.compiled {
                println!("{function}\n{}", listing(self.emitters[0], codes[0]));
            }
            panic!("seed {} differs when function {index} is run", self.seed);
        }
    }

    fn run(&mut self) -> Result<(), Declined> {
        let tiers = [0; 2].map(|_| self.random.pick(&[Tier::Lazy, Tier::Optimizing]));
        let kinds = [0; 4].map(|_| self.random.pick(&[Kind::Entry, Kind::Continuation, Kind::Continuation]));
        self.add(Kind::Entry, tiers[0], None)?;
        self.add(kinds[0], tiers[1], None)?;
        self.compare();
        if tiers[1] == Tier::Lazy {
            for (previous, &kind) in (1..).zip(&kinds[1..]) {
                let token = self.random.below(TOKENS as usize) as u32;
                self.add(kind, Tier::Lazy, Some((previous, token)))?;
                self.compare();
            }
        }
        for _ in 0..6 {
            let (first, second) =
                (self.random.below(self.compiled.len()), self.random.below(self.compiled.len()));
            let (token, invalidates) = (self.random.below(TOKENS as usize) as u32, self.random.one_in(4));
            for (side, emitter) in self.emitters.iter_mut().enumerate() {
                let [code, target] = [first, second].map(|index| self.compiled[index].codes[side]);
                if invalidates {
                    emitter.invalidate(code);
                } else if 0 < first && first < second {
                    emitter.link(code, token, target);
                }
            }
            self.compare();
        }
        Ok(())
    }
}

#[test]
fn x86_agrees_with_the_evaluator() {
    let seeds = std::env::var("MIR_SEEDS").map_or(400, |seeds| seeds.parse().expect("MIR_SEEDS is a number"));
    let (mut native, mut evaluator) = (x86(), Evaluator::new());
    let mut declined = 0;
    for seed in 0..seeds {
        let emitters: [&mut dyn Emitter; 2] = [&mut native, &mut evaluator];
        let mut trial = Trial { seed, random: Random(seed), emitters, compiled: Vec::new() };
        if let Err(reason) = trial.run() {
            assert_eq!(reason, Declined::TooComplex, "seed {seed}");
            declined += 1;
        }
        for Twins { codes, .. } in trial.compiled {
            native.release(codes[0]);
            evaluator.release(codes[1]);
        }
    }
    println!("{declined} of {seeds} trials ended at a fragment with too many spills");
    assert!(declined < seeds / 3);
    assert_eq!((native.code_bytes(), evaluator.code_bytes()), (0, 0));
}
