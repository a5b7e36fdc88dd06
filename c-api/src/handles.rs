//! The values that C holds.
//!
//! A handle is a serial number over the index of a slot. Serial numbers are shared by all engines, so
//! a handle that is stale or another engine's does not match its slot.

use core::cell::{Cell, RefCell};
use core::mem::MaybeUninit;

use ferrite_js_core::Value;
use portable_atomic::{AtomicU32, Ordering};

use crate::status::{FERRITE_BAD_HANDLE, FERRITE_TOO_MANY_HANDLES, Fallible};

/// A handle to a value of one engine. Zero is never one.
pub type FerriteValue = u64;

/// This and `FERRITE_NULL` serve in any engine, and need no release.
pub const FERRITE_UNDEFINED: FerriteValue = 1;
pub const FERRITE_NULL: FerriteValue = 2;

static LAST_SERIAL: AtomicU32 = AtomicU32::new(0);

pub(crate) enum Slot {
    Free { next: u32 },
    Held { serial: u32, value: Value },
}

pub(crate) struct Handles {
    slots: RefCell<&'static mut [Slot]>,
    /// Past the end if no slot is free.
    first_free: Cell<u32>,
}

impl Handles {
    pub(crate) fn new(slots: &'static mut [MaybeUninit<Slot>]) -> Self {
        for (slot, next) in slots.iter_mut().zip(1..) {
            slot.write(Slot::Free { next });
        }
        // SAFETY: each was just written.
        Self { slots: RefCell::new(unsafe { slots.assume_init_mut() }), first_free: Cell::new(0) }
    }

    /// Fails unless `add` would succeed. Call it before work that cannot be undone.
    pub(crate) fn check_room(&self) -> Fallible {
        self.check_room_for(1)
    }

    pub(crate) fn check_room_for(&self, count: usize) -> Fallible {
        let slots = self.slots.borrow();
        let last = (0..count).try_fold(self.first_free.get(), |index, _| match slots.get(index as usize) {
            Some(Slot::Free { next }) => Some(*next),
            _ => None,
        });
        Ok(last.map(drop).ok_or(FERRITE_TOO_MANY_HANDLES)?)
    }

    pub(crate) fn add(&self, value: Value) -> Fallible<FerriteValue> {
        let (index, mut slots) = (self.first_free.get(), self.slots.borrow_mut());
        let Some(&mut Slot::Free { next }) = slots.get_mut(index as usize) else {
            return Err(FERRITE_TOO_MANY_HANDLES.into());
        };
        let serial = LAST_SERIAL.fetch_add(1, Ordering::Relaxed) | 1 << 31;
        slots[index as usize] = Slot::Held { serial, value };
        self.first_free.set(next);
        Ok(u64::from(serial) << 32 | u64::from(index))
    }

    pub(crate) fn get(&self, handle: FerriteValue) -> Fallible<Value> {
        match self.slots.borrow().get(handle as u32 as usize) {
            _ if handle == FERRITE_UNDEFINED => Ok(Value::UNDEFINED),
            _ if handle == FERRITE_NULL => Ok(Value::NULL),
            Some(Slot::Held { serial, value }) if u64::from(*serial) == handle >> 32 => Ok(value.clone()),
            _ => Err(FERRITE_BAD_HANDLE.into()),
        }
    }

    pub(crate) fn remove(&self, handle: FerriteValue) -> Fallible<Value> {
        let (value, index) = (self.get(handle)?, handle as u32);
        if handle > FERRITE_NULL {
            self.slots.borrow_mut()[index as usize] = Slot::Free { next: self.first_free.replace(index) };
        }
        Ok(value)
    }
}

impl Drop for Handles {
    fn drop(&mut self) {
        self.slots.get_mut().fill_with(|| Slot::Free { next: 0 });
    }
}
