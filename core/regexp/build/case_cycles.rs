//! Links the characters that `Canonicalize` makes equal into cycles, for both of its modes.

use std::collections::BTreeMap;

pub fn source() -> String {
    table("UPPERCASE_CYCLES", '\u{FFFF}', canonicalize_by_uppercase) + &table("FOLD_CYCLES", char::MAX, fold)
}

fn table(name: &str, last: char, canonicalize: fn(char) -> char) -> String {
    let mut classes: BTreeMap<char, Vec<char>> = BTreeMap::new();
    for c in ('\0'..=last).filter(|&c| c.is_alphabetic() || c.is_lowercase() || c.is_uppercase()) {
        classes.entry(canonicalize(c)).or_default().push(c);
    }
    let mut next = BTreeMap::new();
    for class in classes.values().filter(|class| class.len() > 1) {
        assert!(class.len() <= 4, "a cycle is longer than LONGEST_CYCLE: {class:?}");
        next.extend(class.iter().zip(class.iter().cycle().skip(1)).map(|(&a, &b)| (a as i32, b as i32)));
    }

    let mut runs: Vec<(i32, i32, i32)> = Vec::new();
    for (&from, &to) in &next {
        let in_adjacent_pair = (from - to).abs() == 1 && next[&to] == from;
        let delta = if in_adjacent_pair { 0 } else { to - from };
        match runs.last_mut() {
            Some((_, last, run_delta)) if *last + 1 == from && *run_delta == delta => *last = from,
            _ => runs.push((from, from, delta)),
        }
    }
    let rows: String = runs
        .iter()
        .map(|(first, last, delta)| format!("Run {{ first: {first}, last: {last}, delta: {delta} }},\n"))
        .collect();
    format!("static {name}: &[Run] = &[\n{rows}];\n")
}

fn only(mut chars: impl Iterator<Item = char>) -> Option<char> {
    chars.next().filter(|_| chars.next().is_none())
}

fn canonicalize_by_uppercase(c: char) -> char {
    uppercase(c).filter(|upper| upper.len_utf16() == 1 && (c.is_ascii() || !upper.is_ascii())).unwrap_or(c)
}

#[cfg(feature = "unicode")]
fn uppercase(c: char) -> Option<char> {
    let any_language = icu_locale_core::LanguageIdentifier::UNKNOWN;
    only(icu_casemap::CaseMapper::new().uppercase_to_string(&c.to_string(), &any_language).chars())
}

#[cfg(feature = "unicode")]
fn fold(c: char) -> char {
    icu_casemap::CaseMapper::new().simple_fold(c)
}

#[cfg(not(feature = "unicode"))]
fn uppercase(c: char) -> Option<char> {
    only(c.to_uppercase())
}

#[cfg(not(feature = "unicode"))]
fn fold(c: char) -> char {
    // The dotless i has an ASCII capital, but folds to itself.
    let upper = uppercase(c).filter(|_| c != 'ı').unwrap_or(c);
    only(upper.to_lowercase()).unwrap_or(c)
}
