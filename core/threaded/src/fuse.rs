//! Gives common series of operations one handler, which saves the dispatches between them.
//!
//! Fusing changes only the first operation's handler. The others stay as they are, so a series may
//! have a jump into its middle, and series may overlap.

use core::any::TypeId;

use crate::arithmetic::*;
use crate::opcodes::{Opcode, opcode};
use crate::operands::*;
use crate::operations::*;

struct Series {
    parts: &'static [TypeId],
    fused: Opcode,
}

macro_rules! chain {
    ($last:ty) => { $last };
    ($first:ty, $($rest:ty),+) => { Then<$first, chain!($($rest),+)> };
}

macro_rules! series {
    ($($($part:ty),+;)*) => {
        [$(Series { parts: &[$(TypeId::of::<$part>()),+], fused: opcode::<chain!($($part),+)>() }),*]
    };
}

type Copy64 = Assign<Whole>;
type LoadField = Assign<Load<U64, Field>>;
type RequireTag = JumpIf<Binary<Not<Same>, Word, Imm>>;
type Increment = Checked<Add32, Imm>;

static SERIES: &[Series] = &series! {
    Copy64, Copy64;
    Copy64, Jump;
    CountDown, Jump;
    Increment, CountDown, Jump;
    LoadField, RequireTag;
};

/// Gives each operation the handler that reaches the end in the fewest dispatches, if no jump is taken.
pub fn fuse(operations: &mut [(usize, Opcode)]) {
    let identities: alloc::vec::Vec<TypeId> = operations.iter().map(|(_, opcode)| opcode.identity).collect();
    let mut dispatches = alloc::vec![0u32; operations.len() + 1];
    for (index, (_, opcode)) in operations.iter_mut().enumerate().rev() {
        let mut best = dispatches[index + 1];
        for series in SERIES.iter().filter(|series| identities[index..].starts_with(series.parts)) {
            if dispatches[index + series.parts.len()] <= best {
                (best, *opcode) = (dispatches[index + series.parts.len()], series.fused);
            }
        }
        dispatches[index] = best + 1;
    }
}
