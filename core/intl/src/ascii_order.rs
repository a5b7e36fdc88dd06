//! The root collation's order of ASCII text.

use ferrite_js_vm::AsciiOrder;
use icu_collator::CollatorBorrowed;
use icu_collator::options::{CollatorOptions, Strength};

/// `collator` has no tailoring, takes digits one by one, and does not ignore punctuation.
pub fn of(collator: &CollatorBorrowed<'_>) -> Option<AsciiOrder> {
    let mut options = CollatorOptions::default();
    options.strength = Some(Strength::Primary);
    let primary = CollatorBorrowed::try_new(Default::default(), options).ok()?;
    let mut units: alloc::vec::Vec<u8> = (b' '..=b'~').filter(|unit| !unit.is_ascii_uppercase()).collect();
    units.sort_by(|&left, &right| primary.compare_latin1(&[left], &[right]));
    let mut ranks = [0; 256];
    for (unit, rank) in units.into_iter().zip(1..) {
        ranks[usize::from(unit)] = rank;
        ranks[usize::from(unit.to_ascii_uppercase())] = rank;
    }
    Some(AsciiOrder { ranks, small_to_capital: collator.compare_latin1(b"a", b"A") })
}
