//! The bytes of one function's code before it has a place, and the labels in them.

use alloc::vec::Vec;

/// A run of code that is placed as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Section {
    /// What usually runs.
    #[default]
    Hot,
    /// What seldom does.
    Cold,
    /// Code that is already in the code space. Its offsets count from the start of that space.
    Placed,
}

/// A place in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The section.
    pub section: Section,
    /// The distance from its start.
    pub offset: u32,
}

/// A name for a position, which need not be known yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

/// Where in the code space the two sections go.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The offset of the hot one.
    pub hot: u32,
    /// The offset of the cold one.
    pub cold: u32,
}

impl Placement {
    pub(crate) fn offset_of(self, position: Position) -> u32 {
        match position.section {
            Section::Hot => self.hot + position.offset,
            Section::Cold => self.cold + position.offset,
            Section::Placed => position.offset,
        }
    }
}

/// Where a label turned out to be.
#[derive(Clone, Copy)]
pub struct Reference {
    /// From the end of the instruction that refers to it.
    pub distance: i32,
    /// Where it runs.
    pub address: u64,
}

/// Completes the instruction with which the bytes end.
pub type Fill = fn(&mut [u8], Reference);

#[derive(Clone, Copy)]
struct Fixup {
    fill: Fill,
    end: Position,
    label: Label,
}

/// What an [`Assembler`](crate::Assembler) writes to.
#[derive(Default)]
pub struct Sections {
    bytes: [Vec<u8>; 2],
    current: Section,
    labels: Vec<Option<Position>>,
    fixups: Vec<Fixup>,
    last_labels: [Option<u32>; 2],
    failed: bool,
}

impl Sections {
    pub(crate) fn clear(&mut self) {
        self.bytes.iter_mut().for_each(Vec::clear);
        self.current = Section::Hot;
        self.labels.clear();
        self.fixups.clear();
        self.last_labels = [None; 2];
        self.failed = false;
    }

    /// Notes that an operation has no encoding, so that the function is declined.
    #[cold]
    pub fn fail(&mut self) {
        debug_assert!(false, "an operation has no encoding");
        self.failed = true;
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failed
    }

    pub(crate) fn switch_to(&mut self, section: Section) {
        self.current = section;
    }

    /// The bytes of the current section.
    #[inline]
    pub fn bytes(&mut self) -> &mut Vec<u8> {
        &mut self.bytes[self.current as usize]
    }

    /// Appends to the current section.
    #[inline]
    pub fn write(&mut self, bytes: &[u8]) {
        self.bytes().extend_from_slice(bytes);
    }

    #[inline]
    pub(crate) fn length(&self, section: Section) -> u32 {
        self.bytes[section as usize].len() as u32
    }

    /// The end of the current section.
    #[inline]
    pub fn here(&self) -> Position {
        Position { section: self.current, offset: self.length(self.current) }
    }

    /// A label that is still to be bound.
    #[inline]
    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    /// A label for code that is already in the code space.
    #[inline]
    pub fn placed_label(&mut self, offset: u32) -> Label {
        let label = self.label();
        self.labels[label.0 as usize] = Some(Position { section: Section::Placed, offset });
        label
    }

    /// Makes a label name the end of the current section.
    #[inline]
    pub fn bind(&mut self, label: Label) {
        let here = self.here();
        self.labels[label.0 as usize] = Some(here);
        self.last_labels[here.section as usize] = Some(here.offset);
    }

    /// Where a label is, if it has been bound.
    #[inline]
    pub fn find(&self, label: Label) -> Option<Position> {
        self.labels[label.0 as usize]
    }

    pub(crate) fn position_of(&self, label: Label) -> Position {
        self.find(label).expect("a label that is used is bound")
    }

    /// Whether a jump could land at this position, or after it in its section.
    #[inline]
    pub fn has_label_from(&self, position: Position) -> bool {
        self.last_labels[position.section as usize].is_some_and(|last| last >= position.offset)
    }

    /// Has `fill` complete the instruction that was just written, once `label` has its place.
    #[inline]
    pub fn refer_to(&mut self, label: Label, fill: Fill) {
        self.fixups.push(Fixup { fill, end: self.here(), label });
    }

    /// Resolves the labels, and passes each section that has bytes to `write` with its offset.
    /// `origin` is the address at which the code space runs.
    pub fn finish(&mut self, placement: Placement, origin: u64, mut write: impl FnMut(u32, &[u8])) {
        for &Fixup { fill, end, label } in &self.fixups {
            let target = placement.offset_of(self.position_of(label));
            let distance = target.wrapping_sub(placement.offset_of(end)) as i32;
            let before_end = &mut self.bytes[end.section as usize][..end.offset as usize];
            fill(before_end, Reference { distance, address: origin + u64::from(target) });
        }
        for (bytes, offset) in self.bytes.iter().zip([placement.hot, placement.cold]) {
            if !bytes.is_empty() {
                write(offset, bytes);
            }
        }
    }
}
