//! A small assembler: jumps here, the operations in `operations`, and frames, moves and the shared routines in
//! `routines`. Nothing outside this module names an encoding. A general encoder would take a fifth of the time of
//! each fragment.

mod encoding;
mod moves;
mod operand;
mod operations;
mod routines;
#[cfg(test)]
mod tests;

use core::ops::{Deref, DerefMut};

use encoding::Opcode;
use ferrite_js_emit_native::{Label, Reference, Sections};
use ferrite_js_mir::regalloc::Register;
pub use moves::place;
pub use operand::{Flag, Memory, Operand, Width};
pub use operations::{Alu, FloatOp, Rounding, Shift};
pub use routines::Undo;

const SHORT_JUMP_BYTES: u32 = 2;

/// A short forward jump that is waiting for [`Assembler::land`].
#[must_use]
pub struct Skip(Label);

#[derive(Default)]
pub struct Assembler(Sections);

impl Deref for Assembler {
    type Target = Sections;

    fn deref(&self) -> &Sections {
        &self.0
    }
}

impl DerefMut for Assembler {
    fn deref_mut(&mut self) -> &mut Sections {
        &mut self.0
    }
}

fn fill_end<const LENGTH: usize>(bytes: &mut [u8], field: [u8; LENGTH]) {
    *bytes.last_chunk_mut().expect("the field has been written") = field;
}

fn relative8(bytes: &mut [u8], reference: Reference) {
    fill_end(bytes, i8::try_from(reference.distance).expect("a short jump is near").to_le_bytes());
}

fn relative32(bytes: &mut [u8], reference: Reference) {
    fill_end(bytes, reference.distance.to_le_bytes());
}

fn absolute64(bytes: &mut [u8], reference: Reference) {
    fill_end(bytes, reference.address.to_le_bytes());
}

impl Assembler {
    /// Jumps over the next few instructions if `flag` is set.
    pub fn skip_if(&mut self, flag: Flag) -> Skip {
        let label = self.label();
        self.two_byte_jump(Some(flag), label);
        Skip(label)
    }

    pub fn land(&mut self, skip: Skip) {
        self.bind(skip.0);
    }

    pub fn load_label_address(&mut self, destination: Register, label: Label) {
        self.encode_relative(Opcode::of(0x8D).at(Width::Qword), destination);
        self.refer_to(label, relative32);
    }

    pub fn call_label(&mut self, label: Label) {
        self.write(&[0xE8, 0, 0, 0, 0]);
        self.refer_to(label, relative32);
    }

    /// Calls the address that is stored at a label.
    pub fn call_through(&mut self, label: Label) {
        self.write(&[0xFF, 0x15, 0, 0, 0, 0]);
        self.refer_to(label, relative32);
    }

    /// Whether a label is so little behind that a jump of two bytes reaches it.
    fn is_just_behind(&self, label: Label) -> bool {
        let here = self.here();
        self.find(label).is_some_and(|target| {
            target.section == here.section && here.offset + SHORT_JUMP_BYTES - target.offset <= 128
        })
    }

    fn two_byte_jump(&mut self, flag: Option<Flag>, label: Label) {
        self.write(&[flag.map_or(0xEB, |flag| 0x70 | flag as u8), 0]);
        self.refer_to(label, relative8);
    }
}
