//! The root collation's order of ASCII text, as a table. There each visible character and the space has one primary
//! weight, none forms a contraction, and only a letter's two cases share a weight.

use core::cmp::Ordering;

use icu_collator::CollatorBorrowed;
use icu_collator::options::{CollatorOptions, Strength};

pub struct AsciiOrder {
    /// Zero for a unit that the table does not cover.
    ranks: [u8; 256],
    /// How a small letter compares with its capital.
    small_to_capital: Ordering,
}

impl AsciiOrder {
    /// `collator` has no tailoring, takes digits one by one, and does not ignore punctuation.
    pub fn of(collator: &CollatorBorrowed<'_>) -> Option<Self> {
        let mut options = CollatorOptions::default();
        options.strength = Some(Strength::Primary);
        let primary = CollatorBorrowed::try_new(Default::default(), options).ok()?;
        let mut units: alloc::vec::Vec<u8> =
            (b' '..=b'~').filter(|unit| !unit.is_ascii_uppercase()).collect();
        units.sort_by(|&left, &right| primary.compare_latin1(&[left], &[right]));
        let mut ranks = [0; 256];
        for (unit, rank) in units.into_iter().zip(1..) {
            ranks[usize::from(unit)] = rank;
            ranks[usize::from(unit.to_ascii_uppercase())] = rank;
        }
        Some(Self { ranks, small_to_capital: collator.compare_latin1(b"a", b"A") })
    }

    /// The order of two Latin-1 texts, unless it depends on a unit that the table does not cover.
    #[inline]
    pub fn compare(&self, left: &[u8], right: &[u8]) -> Option<Ordering> {
        let rank = |unit: u8| Some(self.ranks[usize::from(unit)]).filter(|&rank| rank != 0);
        let shared = left.iter().zip(right).take_while(|(left, right)| left == right).count();
        let mut by_case = Ordering::Equal;
        for (&left, &right) in left[shared..].iter().zip(&right[shared..]) {
            match rank(left)?.cmp(&rank(right)?) {
                Ordering::Equal if left == right => {}
                Ordering::Equal if left.is_ascii_lowercase() => by_case = by_case.then(self.small_to_capital),
                Ordering::Equal => by_case = by_case.then(self.small_to_capital.reverse()),
                order => return Some(order),
            }
        }
        let common = left.len().min(right.len());
        match left.get(common).or(right.get(common)) {
            Some(&next) => rank(next).map(|_| left.len().cmp(&right.len())),
            None => Some(by_case),
        }
    }
}
