//! A small assembler: two sections, labels and jumps here, and the operations in `operations`. Nothing
//! outside this module names an encoding. A general encoder would take a fifth of the time of each fragment.

mod encoding;
mod operand;
mod operations;
#[cfg(test)]
mod tests;

use alloc::vec::Vec;

use encoding::Opcode;
use ferrite_js_mir::regalloc::Register;
pub use operand::{Flag, Memory, Operand, Width};
pub use operations::{Alu, FloatOp, Rounding, Shift};

/// The length of a jump that can be patched, and of the no-op that can stand in for one.
pub const JUMP_BYTES: u32 = 5;
pub const CONDITIONAL_JUMP_BYTES: u32 = 6;
const SHORT_JUMP_BYTES: u32 = 2;

/// The no-op of each length from one byte to eight.
const NO_OPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0F, 0x1F, 0],
    &[0x0F, 0x1F, 0x40, 0],
    &[0x0F, 0x1F, 0x44, 0, 0],
    &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
    &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
    &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Section {
    #[default]
    Hot,
    Cold,
    /// Code that is already in the code space. Its offsets count from the start of that space.
    Placed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub section: Section,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

/// A short forward jump that is waiting for [`Assembler::land`].
#[must_use]
pub struct Skip(Label);

/// Where in the code space the two sections go.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub hot: u32,
    pub cold: u32,
}

impl Placement {
    pub fn offset_of(self, position: Position) -> u32 {
        match position.section {
            Section::Hot => self.hot + position.offset,
            Section::Cold => self.cold + position.offset,
            Section::Placed => position.offset,
        }
    }
}

#[derive(Clone, Copy)]
enum Field {
    Relative8,
    Relative32,
    Absolute64,
}

/// A field that ends at `end` and refers to `label`.
#[derive(Clone, Copy)]
struct Fixup {
    field: Field,
    end: Position,
    label: Label,
}

#[derive(Default)]
pub struct Assembler {
    sections: [Vec<u8>; 2],
    section: Section,
    labels: Vec<Option<Position>>,
    fixups: Vec<Fixup>,
    last_hot_label: Option<u32>,
    failed: bool,
}

impl Assembler {
    pub fn clear(&mut self) {
        self.sections.iter_mut().for_each(Vec::clear);
        self.section = Section::Hot;
        self.labels.clear();
        self.fixups.clear();
        self.last_hot_label = None;
        self.failed = false;
    }

    /// Whether some operation had no encoding.
    pub fn failed(&self) -> bool {
        self.failed
    }

    pub fn switch_to(&mut self, section: Section) {
        self.section = section;
    }

    pub fn length(&self, section: Section) -> u32 {
        self.sections[section as usize].len() as u32
    }

    pub fn here(&self) -> Position {
        Position { section: self.section, offset: self.length(self.section) }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    /// A label for code that is already in the code space.
    pub fn placed_label(&mut self, offset: u32) -> Label {
        let label = self.label();
        self.labels[label.0 as usize] = Some(Position { section: Section::Placed, offset });
        label
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some(self.here());
        if self.section == Section::Hot {
            self.last_hot_label = Some(self.length(Section::Hot));
        }
    }

    pub fn position_of(&self, label: Label) -> Position {
        self.labels[label.0 as usize].expect("a label that is used is bound")
    }

    /// Whether a jump could land in the hot section at or after this offset.
    pub fn has_hot_label_from(&self, offset: u32) -> bool {
        self.last_hot_label.is_some_and(|last| last >= offset)
    }

    /// Jumps if `flag` is set, or always; in two bytes if the label is just behind.
    pub fn jump(&mut self, flag: Option<Flag>, label: Label) {
        let here = self.here();
        let is_near = self.labels[label.0 as usize].is_some_and(|target| {
            target.section == here.section && here.offset + SHORT_JUMP_BYTES - target.offset <= 128
        });
        self.jump_with(if is_near { Field::Relative8 } else { Field::Relative32 }, flag, label);
    }

    /// A jump that can reach all of the code space, so that it can be patched.
    pub fn long_jump(&mut self, flag: Option<Flag>, label: Label) {
        self.jump_with(Field::Relative32, flag, label);
    }

    /// Jumps over the next few instructions if `flag` is set.
    pub fn skip_if(&mut self, flag: Flag) -> Skip {
        let label = self.label();
        self.jump_with(Field::Relative8, Some(flag), label);
        Skip(label)
    }

    pub fn land(&mut self, skip: Skip) {
        self.bind(skip.0);
    }

    /// Runs what `write` writes if `flag` is set, and keeps it out of the hot section.
    pub fn rarely(&mut self, flag: Flag, write: impl FnOnce(&mut Self)) {
        let [detour, back] = [self.label(), self.label()];
        if self.section == Section::Hot {
            self.jump(Some(flag), detour);
            self.switch_to(Section::Cold);
            self.bind(detour);
            write(self);
            self.jump(None, back);
            self.switch_to(Section::Hot);
        } else {
            self.jump(Some(flag.negated()), back);
            write(self);
        }
        self.bind(back);
    }

    pub fn call_label(&mut self, label: Label) {
        self.write(&[0xE8, 0, 0, 0, 0]);
        self.refer_to(Field::Relative32, label);
    }

    /// Does nothing until the section's length is a multiple of `alignment`.
    pub fn align(&mut self, alignment: u32) {
        while let missing @ 1.. = self.here().offset.wrapping_neg() % alignment {
            self.write(NO_OPS[NO_OPS.len().min(missing as usize) - 1]);
        }
    }

    /// Does nothing, in the space of a long jump.
    pub fn jump_sized_nop(&mut self) {
        self.write(NO_OPS[JUMP_BYTES as usize - 1]);
    }

    pub fn load_label_address(&mut self, destination: Register, label: Label) {
        self.encode_relative(Opcode::of(0x8D).at(Width::Qword), destination);
        self.refer_to(Field::Relative32, label);
    }

    /// Calls the address that is stored at a label.
    pub fn call_through(&mut self, label: Label) {
        self.write(&[0xFF, 0x15, 0, 0, 0, 0]);
        self.refer_to(Field::Relative32, label);
    }

    /// Writes a label's address as eight bytes of data.
    pub fn table_entry(&mut self, label: Label) {
        self.write(&[0; size_of::<u64>()]);
        self.refer_to(Field::Absolute64, label);
    }

    /// Resolves the labels, and passes each section that has bytes to `write` with its offset.
    /// `origin` is the address at which the code space runs.
    pub fn finish(&mut self, placement: Placement, origin: u64, mut write: impl FnMut(u32, &[u8])) {
        for &Fixup { field, end, label } in &self.fixups {
            let target = placement.offset_of(self.position_of(label));
            let distance = target.wrapping_sub(placement.offset_of(end)) as i32;
            let before_end = &mut self.sections[end.section as usize][..end.offset as usize];
            let mut fill =
                |bytes: &[u8]| before_end[end.offset as usize - bytes.len()..].copy_from_slice(bytes);
            match field {
                Field::Relative8 => {
                    fill(&i8::try_from(distance).expect("a short jump is near").to_le_bytes())
                }
                Field::Relative32 => fill(&distance.to_le_bytes()),
                Field::Absolute64 => fill(&(origin + u64::from(target)).to_le_bytes()),
            }
        }
        for (bytes, offset) in self.sections.iter().zip([placement.hot, placement.cold]) {
            if !bytes.is_empty() {
                write(offset, bytes);
            }
        }
    }

    fn jump_with(&mut self, field: Field, flag: Option<Flag>, label: Label) {
        match (field, flag) {
            (Field::Relative8, Some(flag)) => self.write(&[0x70 | flag as u8, 0]),
            (Field::Relative8, None) => self.write(&[0xEB, 0]),
            (_, Some(flag)) => self.write(&[0x0F, 0x80 | flag as u8, 0, 0, 0, 0]),
            (_, None) => self.write(&[0xE9, 0, 0, 0, 0]),
        }
        self.refer_to(field, label);
    }

    fn refer_to(&mut self, field: Field, label: Label) {
        self.fixups.push(Fixup { field, end: self.here(), label });
    }
}
