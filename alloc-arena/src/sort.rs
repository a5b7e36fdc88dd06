//! Sorting in place. The standard sort takes kilobytes of code for each type that it sorts, so a
//! compact build has a heapsort instead.

use core::cmp::Ordering;

/// Sorts `items`. Equal ones may change places.
#[inline]
pub fn sort_by<T>(items: &mut [T], compare: impl FnMut(&T, &T) -> Ordering) {
    if cfg!(feature = "compact") { heapsort(items, compare) } else { items.sort_unstable_by(compare) }
}

fn heapsort<T>(items: &mut [T], mut compare: impl FnMut(&T, &T) -> Ordering) {
    let len = items.len();
    // The first steps build the heap; each of the last `len` moves its greatest item out.
    for step in (0..len + len / 2).rev() {
        let (mut parent, end) = (step.saturating_sub(len), step.min(len));
        if step < len {
            items.swap(0, step);
        }
        while 2 * parent + 1 < end {
            let mut child = 2 * parent + 1;
            child += usize::from(child + 1 < end && compare(&items[child], &items[child + 1]).is_lt());
            if compare(&items[parent], &items[child]).is_ge() {
                break;
            }
            items.swap(parent, child);
            parent = child;
        }
    }
}

#[test]
fn heapsort_agrees_with_the_standard_sort() {
    for len in 0..70u32 {
        let mut items: alloc::vec::Vec<_> =
            (0..len).map(|n| (n + len).wrapping_mul(0x9E37_79B9) >> 27).collect();
        let mut expected = items.clone();
        expected.sort_unstable();
        heapsort(&mut items, Ord::cmp);
        assert_eq!(items, expected);
    }
}
