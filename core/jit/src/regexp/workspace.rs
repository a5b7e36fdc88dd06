//! The memory that the code of all regular expressions shares. No script runs during a search, so one
//! is enough.

use alloc::boxed::Box;
use core::mem::offset_of;

use ferrite_js_arena::Stop;
use ferrite_js_mir::{Runner, helper};
use ferrite_js_regexp::inspect::Bitmap;
use ferrite_js_regexp::{Program, Text};
use ferrite_js_vm::Vm;
use hashbrown::HashMap;
use rustc_hash::FxBuildHasher;

use super::search::LANDMARK_REACH;

pub const MAX_REGISTERS: usize = 128;
pub const STACK_WORDS: usize = 4096;
const CLASS_TABLES: usize = 64;

/// A step is about one instruction or one scanned unit, and sixteen make a unit of fuel.
const STEPS_PER_POLL: i32 = 1 << 15;

/// What compiled code returns.
#[derive(Clone, Copy)]
pub enum Outcome {
    /// No match starts at or before the position in register 0.
    Failed,
    Matched,
    /// The backtracking stack is full.
    Overflow,
    /// A limit has ended the run.
    Stopped,
}

#[repr(C)]
struct State {
    /// Where an emitter may write.
    exit: [u32; 2],
    vm: usize,
    length: u32,
    last_start: u32,
    /// The steps until the next poll.
    steps: i32,
    /// The number of words on the stack.
    depth: u32,
    registers: [u32; MAX_REGISTERS],
    /// For each Latin-1 unit, one bit in each of eight classes.
    classes: [[u8; 256]; CLASS_TABLES],
    stack: [u32; STACK_WORDS],
}

pub const LENGTH: i32 = offset_of!(State, length) as i32;
pub const LAST_START: i32 = offset_of!(State, last_start) as i32;
pub const STEPS: i32 = offset_of!(State, steps) as i32;
pub const DEPTH: i32 = offset_of!(State, depth) as i32;
pub const REGISTERS: i32 = offset_of!(State, registers) as i32;
pub const STACK: i32 = offset_of!(State, stack) as i32;

helper! {
    /// Pays for the steps that were taken. Gives zero if the run must end.
    pub fn poll(context, _) {
        // SAFETY: the context is the state of a search, whose engine outlives it.
        let (state, vm) = unsafe {
            let state = &mut *context.cast::<State>();
            let vm = &*core::ptr::with_exposed_provenance::<Vm>(state.vm);
            (state, vm)
        };
        let steps = STEPS_PER_POLL.abs_diff(core::mem::replace(&mut state.steps, STEPS_PER_POLL));
        vm.charge_bulk(steps as usize).is_ok().into()
    }
}

pub struct Workspace {
    state: Box<State>,
    class_numbers: HashMap<Bitmap, usize, FxBuildHasher>,
}

impl Workspace {
    pub const SIZE: usize = size_of::<State>();

    pub fn new() -> Self {
        // SAFETY: it is all integers. It is too large to be made on the native stack.
        Self { state: unsafe { Box::new_zeroed().assume_init() }, class_numbers: HashMap::default() }
    }

    /// One for the code that was translated with this.
    pub fn twin(&self) -> Self {
        let (mut twin, used) = (Self::new(), self.class_numbers.len().div_ceil(8));
        twin.state.classes[..used].copy_from_slice(&self.state.classes[..used]);
        twin
    }

    pub fn has_room_for_classes(&self) -> bool {
        self.class_numbers.len() < 8 * CLASS_TABLES
    }

    /// The offset of a table with a byte for each Latin-1 unit, and the bit that the members have there.
    pub(super) fn class_table(&mut self, members: &Bitmap) -> Option<(i32, u32)> {
        let number = match self.class_numbers.get(members) {
            Some(&number) => number,
            None => {
                let number = self.class_numbers.len();
                for (unit, byte) in self.state.classes.get_mut(number / 8)?.iter_mut().enumerate() {
                    *byte |= (members[unit / 8] >> (unit % 8) & 1) << (number % 8);
                }
                self.class_numbers.insert(*members, number);
                number
            }
        };
        Some(((offset_of!(State, classes) + number / 8 * 256) as i32, 1 << (number % 8)))
    }

    /// As [`Program::exec`], with a pair of `captures` for each group. `None` means that the search needs more stack than there is here.
    ///
    /// # Safety
    /// `code` is live, and was translated from `program` with this workspace or its twin, for the width of `input`.
    #[inline(always)]
    pub unsafe fn search(
        &mut self,
        vm: &Vm,
        code: &Runner,
        program: Program<'_>,
        input: Text<'_>,
        start: usize,
        captures: &mut [u32],
    ) -> Result<Option<bool>, Stop> {
        let (units, length) = match input {
            Text::Latin1(units) => (units.as_ptr().cast_mut(), units.len()),
            Text::Utf16(units) => (units.as_ptr().cast_mut().cast(), units.len()),
        };
        let start = program.first_start(input, start);
        let Some(last) = program.last_start(length, start) else { return Ok(Some(false)) };
        let state = &mut *self.state;
        state.vm = core::ptr::from_ref(vm).expose_provenance();
        (state.length, state.last_start, state.steps) = (length as u32, last as u32, STEPS_PER_POLL);
        let mut position = start;
        let is_found = loop {
            // The code looks only a short way for a landmark, since `memchr` is faster over a long one.
            if position + (LANDMARK_REACH as usize) < last
                && let Some(landmark) =
                    program.landmark().filter(|_| position > 0 || !program.favours_start())
            {
                position = landmark.find(input, position..=last).unwrap_or(last + 1);
            }
            if position > last {
                break false;
            }
            state.registers[0] = position as u32;
            // SAFETY: the caller's promise. The code only reads the input, within the length that it is given.
            let outcome = unsafe { code.run(units, units, core::ptr::from_mut(state).cast()) };
            match outcome {
                _ if outcome == Outcome::Failed as u64 => position = state.registers[0] as usize + 1,
                _ if outcome == Outcome::Matched as u64 => break true,
                _ if outcome == Outcome::Overflow as u64 => return Ok(None),
                _ => return Err(Stop::Interrupted),
            }
        };
        if is_found {
            position = state.registers[1] as usize;
            for (capture, result) in captures.iter_mut().zip(&state.registers) {
                // SAFETY: it is a reference. Volatile keeps the load as narrow as the store that has just been
                // made, which the processor can then forward.
                *capture = unsafe { core::ptr::read_volatile(result) };
            }
        }
        let steps = STEPS_PER_POLL.abs_diff(state.steps) as usize + position - start;
        vm.charge_bulk(steps).map(|()| Some(is_found)).map_err(|_| Stop::Interrupted)
    }
}
