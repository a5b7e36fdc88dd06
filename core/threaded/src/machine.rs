//! The state that handlers pass along, and all access to raw memory.
//!
//! A [`Machine`] exists only under [`run`], whose contract is that of
//! [`Runner::run`](ferrite_js_mir::Runner::run). With the assembler's promise that each handler is
//! followed by the operands that it reads, that makes every access here valid. So the methods are
//! safe to call, for an operation that reads its operands in the order in which they were written.
//!
//! ```text
//! code:   | enter function | handler | operand | operand | handler | operand | ...     32-bit words
//! slots:  | frame | result | zero | entries | values ...                               64 bits each
//! ```

use core::mem::MaybeUninit;
use core::num::NonZeroUsize;
use core::ptr;

use ferrite_js_mir::Helper;

/// A position in the code. The next operation's, or null when the function has ended.
pub type Position = *const u32;

pub type Handler = unsafe fn(Position, slots: *mut u8, heap: *mut u8, context: *mut u8) -> Position;

/// Makes the slots on the native stack, and runs the code that follows it.
pub type Enter = unsafe fn(Position, frame: *mut u8, heap: *mut u8, context: *mut u8, *const Entries) -> u64;

/// The address of each function's code. A call names it by its index here, so that the heap holds no such address.
pub type Entries = alloc::vec::Vec<Option<NonZeroUsize>>;

pub const POINTER_WORDS: usize = size_of::<Handler>() / 4;

// Slots are named by their offsets in bytes.
const FRAME_SLOT: u32 = 0;
const RESULT_SLOT: u32 = 8;
/// Stands in for the parts that an address lacks.
pub const ZERO_SLOT: u32 = 16;
const ENTRIES_SLOT: u32 = 24;
pub const FIRST_VALUE_SLOT: u32 = 32;

/// Where the halves of a slot are. An I32 is the lower half.
pub const LOW_HALF: u32 = if cfg!(target_endian = "big") { 4 } else { 0 };
pub const HIGH_HALF: u32 = 4 - LOW_HALF;

/// What follows an operation.
pub enum Flow {
    Next,
    Jump(Position),
    /// A jump by way of the loop in [`enter`], which bounds the native stack even if the Rust
    /// compiler has made a call where a jump was meant.
    Unwind(Position),
}

pub trait Operation: 'static {
    fn run(machine: &mut Machine) -> Flow;
}

pub struct Machine {
    /// The next word to read.
    position: Position,
    slots: *mut u8,
    pub heap: *mut u8,
    pub context: *mut u8,
}

impl Machine {
    /// The next operand.
    #[inline(always)]
    pub fn operand<T: Copy>(&mut self) -> T {
        // SAFETY: the assembler wrote a `T` here.
        let operand = unsafe { self.position.cast::<T>().read_unaligned() };
        self.position = self.position.wrapping_byte_add(size_of::<T>());
        operand
    }

    /// The next operand, as a distance in bytes from itself. Zero means that there is no target.
    #[inline(always)]
    pub fn target(&mut self) -> Target {
        let target = Target(self.position);
        self.position = self.position.wrapping_add(1);
        target
    }

    #[inline(always)]
    pub fn skip_words(&mut self, count: usize) {
        self.position = self.position.wrapping_add(count);
    }

    /// What is in the slot that the next operand names.
    #[inline(always)]
    pub fn read_slot<T: Copy>(&mut self) -> T {
        let slot = self.operand();
        // SAFETY: the register allocator reads only slots that have been written.
        unsafe { self.slot::<T>(slot).read() }
    }

    /// Fills the slot that the next operand names.
    #[inline(always)]
    pub fn write_slot(&mut self, bits: u64) {
        let slot = self.operand();
        // SAFETY: the assembler chose an `Enter` with room for every slot that it names.
        unsafe { self.slot::<u64>(slot).write(bits) }
    }

    #[inline(always)]
    fn slot<T>(&self, offset: u32) -> *mut T {
        self.slots.wrapping_add(offset as usize).cast()
    }

    #[inline(always)]
    pub fn frame(&self) -> *mut u8 {
        // SAFETY: `enter` filled this slot.
        unsafe { self.slot::<*mut u8>(FRAME_SLOT).read() }
    }

    #[inline(always)]
    pub fn set_frame(&mut self, frame: *mut u8) {
        // SAFETY: every native frame has this slot.
        unsafe { self.slot::<*mut u8>(FRAME_SLOT).write(frame) }
    }

    #[inline(always)]
    pub fn stack_pointer(&self) -> usize {
        self.slots.addr()
    }

    #[inline(always)]
    pub fn load<T: Copy>(&self, address: *mut u8) -> T {
        // SAFETY: the caller of `run` vouches for every address.
        unsafe { address.cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub fn store<T: Copy>(&mut self, address: *mut u8, value: T) {
        // SAFETY: the caller of `run` vouches for every address.
        unsafe { address.cast::<T>().write_unaligned(value) }
    }

    #[inline(always)]
    pub fn call_helper(&mut self, helper: Helper, [a, b, c, d]: [u64; 4]) -> u64 {
        // SAFETY: the caller of `run` vouches for the code's helpers.
        unsafe { helper(self.context, self.frame(), a, b, c, d) }
    }

    #[inline(always)]
    pub fn call_code(&mut self, entry: u64, frame: *mut u8) -> u64 {
        // SAFETY: `enter` filled the slot from the emitter, and the caller of `run` keeps both it and the code alive.
        unsafe {
            let entries = self.slot::<*const Entries>(ENTRIES_SLOT).read();
            let address = (&*entries)[entry as usize - 1].expect("the entry is live");
            run(address.get() as u64, frame, self.heap, self.context, entries)
        }
    }

    /// Ends the native frame.
    #[inline(always)]
    pub fn finish(&mut self, result: u64) -> Flow {
        // SAFETY: every native frame has this slot.
        unsafe { self.slot::<u64>(RESULT_SLOT).write(result) };
        Flow::Unwind(ptr::null())
    }
}

/// An operand that says where to jump. It is read only if the jump is taken.
#[derive(Clone, Copy)]
pub struct Target(Position);

impl Target {
    #[inline(always)]
    pub fn position(self) -> Position {
        // SAFETY: `Machine::target` made this from a word of the running code.
        self.0.wrapping_byte_offset(unsafe { self.0.read() } as i32 as isize)
    }

    #[inline(always)]
    pub fn is_set(self) -> bool {
        self.position() != self.0
    }
}

/// # Safety
/// `position` is at a handler in live code, and the rest is the state of a native frame that runs it.
#[inline(always)]
unsafe fn dispatch(position: Position, slots: *mut u8, heap: *mut u8, context: *mut u8) -> Position {
    // SAFETY: as the caller promises.
    unsafe { position.cast::<Handler>().read_unaligned()(position, slots, heap, context) }
}

/// # Safety
/// As for [`dispatch`], with the operands of an `O` after the handler.
pub unsafe fn handler<O: Operation>(
    position: Position,
    slots: *mut u8,
    heap: *mut u8,
    context: *mut u8,
) -> Position {
    let mut machine = Machine { position: position.wrapping_add(POINTER_WORDS), slots, heap, context };
    // Two dispatches, so that a conditional jump is predicted rather than turned into a select.
    match O::run(&mut machine) {
        // SAFETY: an operation that goes on is followed by another.
        Flow::Next if cfg!(ferrite_tail_calls) => unsafe { dispatch(machine.position, slots, heap, context) },
        // SAFETY: the assembler aims jumps at handlers.
        Flow::Jump(target) if cfg!(ferrite_tail_calls) => unsafe { dispatch(target, slots, heap, context) },
        Flow::Next => machine.position,
        Flow::Jump(target) | Flow::Unwind(target) => target,
    }
}

/// # Safety
/// As for [`run`], with `start` the code's first word.
unsafe fn enter<const SLOTS: usize>(
    start: Position,
    frame: *mut u8,
    heap: *mut u8,
    context: *mut u8,
    entries: *const Entries,
) -> u64 {
    let mut storage = MaybeUninit::<[u64; SLOTS]>::uninit();
    let slots = storage.as_mut_ptr().cast::<u8>();
    let mut position = start.wrapping_add(POINTER_WORDS);
    // SAFETY: the fixed slots are in the storage, the code's first handler follows its `Enter`, and
    // handlers return null only once they have written the result.
    unsafe {
        slots.add(FRAME_SLOT as usize).cast::<*mut u8>().write(frame);
        slots.add(ZERO_SLOT as usize).cast::<u64>().write(0);
        slots.add(ENTRIES_SLOT as usize).cast::<*const Entries>().write(entries);
        while !position.is_null() {
            position = dispatch(position, slots, heap, context);
        }
        slots.add(RESULT_SLOT as usize).cast::<u64>().read()
    }
}

/// The `Enter` with the smallest native frame that has this many bytes of slots.
pub fn enter_for(slot_bytes: u32) -> Option<Enter> {
    Some(match slot_bytes / 8 {
        ..=16 => enter::<16>,
        17..=40 => enter::<40>,
        41..=128 => enter::<128>,
        129..=500 => enter::<500>,
        _ => return None,
    })
}

/// # Safety
/// `entry` is the address of assembled code, `entries` are its emitter's, and the rest is as for
/// [`Runner::run`](ferrite_js_mir::Runner::run).
#[inline(always)]
pub unsafe fn run(
    entry: u64,
    frame: *mut u8,
    heap: *mut u8,
    context: *mut u8,
    entries: *const Entries,
) -> u64 {
    let start: Position = ptr::with_exposed_provenance(entry as usize);
    // SAFETY: code starts with its `Enter`.
    unsafe { start.cast::<Enter>().read_unaligned()(start, frame, heap, context, entries) }
}
