//! A collation's order of ASCII text, as a table. `Intl` makes it for a collation in which each visible character and the
//! space has one primary weight, none forms a contraction, and only a letter's two cases share a weight.

use core::cmp::Ordering;

const LONGEST: usize = 4096;

#[derive(Clone)]
pub struct AsciiOrder {
    /// Zero for a unit that the table does not cover.
    pub ranks: [u8; 256],
    /// How a small letter compares with its capital.
    pub small_to_capital: Ordering,
}

impl crate::Vm {
    /// That of the default locale, once `Intl` has found it to have one.
    #[inline]
    pub fn default_ascii_order(&self) -> Option<&AsciiOrder> {
        self.embedding.default_ascii_order.get().filter(|_| !self.is_rehearsing()).map(|order| &**order)
    }

    pub fn keep_default_ascii_order(&self, order: &AsciiOrder) {
        if self.embedding.default_ascii_order.get().is_none()
            && let Ok(order) = crate::global_heap::boxed(order.clone())
        {
            _ = self.embedding.default_ascii_order.set(order);
        }
    }
}

impl AsciiOrder {
    /// The order of two Latin-1 texts, unless it depends on a unit that the table does not cover. Long ones are left to
    /// the way that looks at the limits first.
    #[inline]
    pub fn compare(&self, left: &[u8], right: &[u8]) -> Option<Ordering> {
        if left.len() + right.len() > LONGEST {
            return None;
        }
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
