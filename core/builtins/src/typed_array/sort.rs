//! Sorting with no comparator. Each element's bits map to an unsigned key in the same order.
//!
//! A short run is sorted as keys in scratch memory. A long one is first split in place, around the
//! middle of its range of keys, so that the scratch is bounded and the sort can be interrupted. Each
//! split halves that range, so no input takes more than 64 levels.

use ferrite_js_arena::{Job, JobVec, Stop};
use ferrite_js_vm::{ArrayBuffer, ElementType, Result, Scope, Value};

use super::view::View;

/// How many elements are gone over between two checks for interruption.
const BATCH: usize = 1 << 14;

/// Sorts all of a view that is in range.
pub fn sort_numerically(cx: &mut Scope<'_>, view: View<'_>) -> Result<()> {
    let Some(data) = cx.root(view.buffer.data(cx)) else {
        // Other agents may be writing, so sort a snapshot.
        let snapshot = view.duplicate(cx)?;
        sort_numerically(cx, snapshot)?;
        return view.copy_bytes(cx, 0, snapshot, 0, view.len);
    };
    let encode = |number: f64| view.element_type.encode(cx, Value::double(number));
    let order = Order::new(view.element_type, encode(f64::INFINITY), encode(f64::NAN));
    let run_len = if cx.has_room_for_caches() { BATCH } else { 128 }.min(view.len as usize);
    cx.run_job(|cx, job| {
        let mut keys = JobVec::new(job.allocator());
        keys.resize(run_len, 0)?;
        let bytes =
            &mut data.as_mut_slice(cx)[view.byte_index(0) as usize..view.byte_index(view.len) as usize];
        Sorter { order, size: view.size(), keys: &mut keys, job }.sort(bytes)
    })
}

/// The map between an element's bits and its key.
#[derive(Clone, Copy)]
struct Order {
    /// The sign bit, or zero if the type has none.
    sign: u64,
    /// The other bits if the type is a float, whose negative values order backwards; else zero.
    magnitude: u64,
    infinity: u64,
    /// The positive NaN that stands for all of them, so that they come last.
    nan: u64,
}

impl Order {
    fn new(element_type: ElementType, infinity: u64, nan: u64) -> Self {
        use ElementType::*;
        let is_unsigned = matches!(element_type, Uint8 | Uint8Clamped | Uint16 | Uint32 | BigUint64);
        let sign = if is_unsigned { 0 } else { 1 << (8 * element_type.size() - 1) };
        let magnitude = if element_type.is_float() { sign - 1 } else { 0 };
        Self { sign, magnitude, infinity, nan: nan & magnitude }
    }

    #[inline]
    fn key(self, bits: u64) -> u64 {
        let bits = if bits & self.magnitude > self.infinity { self.nan } else { bits };
        bits ^ self.sign ^ if bits & self.sign == 0 { 0 } else { self.magnitude }
    }

    #[inline]
    fn bits(self, key: u64) -> u64 {
        key ^ self.sign ^ if key & self.sign == 0 { self.magnitude } else { 0 }
    }
}

struct Sorter<'a> {
    order: Order,
    size: u32,
    keys: &'a mut [u64],
    job: &'a dyn Job,
}

impl Sorter<'_> {
    fn sort(&mut self, bytes: &mut [u8]) -> core::result::Result<(), Stop> {
        if bytes.len() <= self.keys.len() * self.size as usize {
            return self.sort_run(bytes);
        }
        self.job.check_depth()?;
        let (least, most) = self.key_range(bytes)?;
        if least < most {
            let middle = self.partition(bytes, least.midpoint(most))?;
            let (low, high) = bytes.split_at_mut(middle);
            self.sort(low)?;
            self.sort(high)?;
        }
        Ok(())
    }

    fn sort_run(&mut self, bytes: &mut [u8]) -> core::result::Result<(), Stop> {
        let (order, size) = (self.order, self.size);
        let keys = &mut self.keys[..bytes.len() / size as usize];
        for (key, element) in keys.iter_mut().zip(bytes.chunks_exact(size as usize)) {
            *key = order.key(ArrayBuffer::read_bits(element, size));
        }
        ferrite_js_arena::sort_by(keys, Ord::cmp);
        for (&key, element) in keys.iter().zip(bytes.chunks_exact_mut(size as usize)) {
            ArrayBuffer::write_bits(element, size, order.bits(key));
        }
        self.job.charge(2 * keys.len() as u32)
    }

    fn key_range(&self, bytes: &[u8]) -> core::result::Result<(u64, u64), Stop> {
        let (mut least, mut most) = (u64::MAX, 0);
        for batch in bytes.chunks(BATCH * self.size as usize) {
            for element in batch.chunks_exact(self.size as usize) {
                let key = self.order.key(ArrayBuffer::read_bits(element, self.size));
                (least, most) = (least.min(key), most.max(key));
            }
            self.job.charge(BATCH as u32 / 8)?;
        }
        Ok((least, most))
    }

    /// Moves the elements whose keys are at most `pivot` to the front, and returns where they end.
    /// Every element is swapped, which is quicker than a branch that cannot be predicted.
    fn partition(&self, bytes: &mut [u8], pivot: u64) -> core::result::Result<usize, Stop> {
        let (size, step, mut end) = (self.size, self.size as usize, 0);
        for start in (0..bytes.len()).step_by(BATCH * step) {
            for at in (start..bytes.len()).step_by(step).take(BATCH) {
                let (bits, displaced) =
                    (ArrayBuffer::read_bits(&bytes[at..], size), ArrayBuffer::read_bits(&bytes[end..], size));
                ArrayBuffer::write_bits(&mut bytes[at..], size, displaced);
                ArrayBuffer::write_bits(&mut bytes[end..], size, bits);
                end += usize::from(self.order.key(bits) <= pivot) * step;
            }
            self.job.charge(BATCH as u32 / 4)?;
        }
        Ok(end)
    }
}
