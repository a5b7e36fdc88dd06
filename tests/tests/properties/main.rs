//! The fuzz targets' properties, on seeded mutations of their sample inputs.

mod targets;

use fastrand::Rng;

const MUTANTS: u32 = 3000;

/// Replaces a few bytes with a few from another sample.
fn mutate(random: &mut Rng, samples: &[&str]) -> Vec<u8> {
    let mut pick = || samples[random.usize(..samples.len())].as_bytes();
    let (mut input, donor) = (pick().to_vec(), pick());
    let mut range = |len: usize| {
        let start = random.usize(..=len);
        start..(start + random.usize(..5)).min(len)
    };
    input.splice(range(input.len()), donor[range(donor.len())].iter().copied());
    input
}

fn check(samples: &str, property: fn(&[u8]) -> bool) {
    let samples: Vec<&str> = samples.lines().collect();
    samples.iter().for_each(|sample| assert!(property(sample.as_bytes()), "{sample}"));
    let (mut random, mut valid) = (Rng::with_seed(1), 0);
    for _ in 0..MUTANTS {
        let input = mutate(&mut random, &samples);
        let outcome = std::panic::catch_unwind(|| property(&input));
        valid += u32::from(outcome.unwrap_or_else(|_| panic!("on {}", String::from_utf8_lossy(&input))));
    }
    assert!((MUTANTS / 20..MUTANTS).contains(&valid), "{valid} inputs were valid");
}

#[test]
fn any_source_compiles_whole_or_is_refused() {
    check(include_str!("source.txt"), targets::source);
}

#[test]
fn a_regexp_matches_the_same_however_it_is_reached() {
    check(include_str!("regexp.txt"), targets::regexp);
}

#[test]
fn json_survives_every_round_trip() {
    check(include_str!("json.txt"), targets::json);
}
