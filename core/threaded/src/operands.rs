//! The parts of operations that fetch a value or compute an address. Each lists the words that it reads.

use core::marker::PhantomData;

use crate::machine::Machine;

/// A value, as 64 bits. An I32 is zero-extended.
pub trait Input: 'static {
    fn get(machine: &mut Machine) -> u64;
}

/// An address.
pub trait Place: 'static {
    fn address(machine: &mut Machine) -> *mut u8;
}

/// How a value lies in memory.
pub trait Format: 'static {
    fn load(machine: &Machine, address: *mut u8) -> u64;
    fn store(machine: &mut Machine, address: *mut u8, bits: u64);
}

macro_rules! inputs {
    ($($(#[$doc:meta])* $name:ident($machine:ident) $body:block)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl Input for $name {
            #[inline(always)]
            fn get($machine: &mut Machine) -> u64 $body
        }
    )*};
}

inputs! {
    /// `[half of a slot]`: an I32.
    Word(machine) { machine.read_slot::<u32>().into() }
    /// `[slot]`: an I64 or an F64.
    Whole(machine) { machine.read_slot() }
    /// `[bits]`: an I32 constant.
    Imm(machine) { machine.operand::<u32>().into() }
    /// `[bits, bits]`: a 64-bit constant.
    WideImm(machine) { machine.operand() }
    /// `[upper bits, half of a slot]`.
    Packed(machine) { Imm::get(machine) << 32 | Word::get(machine) }
    /// `[]`: Frame minus Heap.
    FrameOffset(machine) { u64::from(machine.frame().addr().wrapping_sub(machine.heap.addr()) as u32) }
    /// `[]`.
    StackPointer(machine) { machine.stack_pointer() as u64 }
}

/// What is in memory at a place.
pub struct Load<F, P>(PhantomData<(F, P)>);

impl<F: Format, P: Place> Input for Load<F, P> {
    #[inline(always)]
    fn get(machine: &mut Machine) -> u64 {
        let address = P::address(machine);
        F::load(machine, address)
    }
}

/// `[offset]`.
#[inline(always)]
fn displace(base: *mut u8, machine: &mut Machine) -> *mut u8 {
    base.wrapping_offset(machine.operand::<i32>() as isize)
}

/// `[base, offset]`.
#[inline(always)]
fn field(space: *mut u8, machine: &mut Machine) -> *mut u8 {
    displace(space.wrapping_add(Word::get(machine) as usize), machine)
}

/// `[base, offset, index, scale]`.
#[inline(always)]
fn element(space: *mut u8, machine: &mut Machine) -> *mut u8 {
    let (base, start) = (Word::get(machine), displace(space, machine));
    // The sum has 32 bits, so that no address is more than 6 GiB past the start of the heap.
    start.wrapping_add(base.wrapping_add(Word::get(machine).wrapping_mul(Imm::get(machine))) as usize)
}

macro_rules! places {
    ($($(#[$doc:meta])* $name:ident($machine:ident) $body:block)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl Place for $name {
            #[inline(always)]
            fn address($machine: &mut Machine) -> *mut u8 $body
        }
    )*};
}

places! {
    /// `[offset]` from Heap.
    InHeap(machine) { displace(machine.heap, machine) }
    /// `[offset]` from Frame.
    InFrame(machine) { displace(machine.frame(), machine) }
    /// `[offset]` from Context.
    InContext(machine) { displace(machine.context, machine) }
    /// `[base, offset]` from Heap.
    Field(machine) { field(machine.heap, machine) }
    /// `[base, offset, index, scale]` from Heap.
    Element(machine) { element(machine.heap, machine) }
    /// `[whether from Frame, base, offset, index, scale]` from Frame or Context.
    Elsewhere(machine) {
        element(if Imm::get(machine) != 0 { machine.frame() } else { machine.context }, machine)
    }
}

macro_rules! formats {
    ($($name:ident: $memory:ty, $widen:expr, $narrow:expr;)*) => {$(
        pub struct $name;

        impl Format for $name {
            #[inline(always)]
            fn load(machine: &Machine, address: *mut u8) -> u64 {
                $widen(machine.load::<$memory>(address))
            }

            #[inline(always)]
            fn store(machine: &mut Machine, address: *mut u8, bits: u64) {
                machine.store::<$memory>(address, $narrow(bits));
            }
        }
    )*};
}

formats! {
    U8: u8, u64::from, |bits| bits as u8;
    I8: i8, |value| u64::from(value as u32), |bits| bits as i8;
    U16: u16, u64::from, |bits| bits as u16;
    I16: i16, |value| u64::from(value as u32), |bits| bits as i16;
    U32: u32, u64::from, |bits| bits as u32;
    U64: u64, u64::from, u64::from;
    F32: f32, |value| f64::from(value).to_bits(), |bits| f64::from_bits(bits) as f32;
}
