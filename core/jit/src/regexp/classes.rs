//! Sets of code units or code points, and the code that tests one against a set.

use alloc::vec::Vec;

use ferrite_js_mir::{Access, Address, BinaryOp, Block, Comparison, Condition, Scale, Type, UnaryOp, Value};
use ferrite_js_regexp::Program;
use ferrite_js_regexp::inspect::Bitmap;

use super::Width;
use super::translate::Translator;

/// Ranges beyond Latin-1 are found by a binary search in the code. Unicode's largest classes fit.
const MAX_WIDE_RANGES: usize = 1024;
pub(super) const LEAD_SURROGATES: Span = (0xD800, 0xDBFF);
pub(super) const TRAIL_SURROGATES: Span = (0xDC00, 0xDFFF);

/// The first and the last unit.
pub(super) type Span = (u32, u32);

/// What may lie at a position.
#[derive(Clone)]
pub(super) struct Class {
    /// In order, and with gaps between them.
    spans: Vec<Span>,
    /// The highest unit that the input can have, or the highest code point if the class [takes pairs](Self::takes_pairs).
    top: u32,
    pub allows_end: bool,
}

impl Class {
    /// The spans come in order of their first units.
    pub fn new(width: Width, spans: impl IntoIterator<Item = Span>) -> Self {
        Self::up_to(if width == Width::Latin1 { 0xFF } else { 0xFFFF }, spans)
    }

    fn up_to(top: u32, spans: impl IntoIterator<Item = Span>) -> Self {
        let mut joined: Vec<Span> = Vec::new();
        for (first, last) in spans.into_iter().filter(|&(first, _)| first <= top) {
            match joined.last_mut() {
                Some((_, end)) if first <= *end + 1 => *end = last.min(top).max(*end),
                _ => joined.push((first, last.min(top))),
            }
        }
        Self { spans: joined, top, allows_end: false }
    }

    pub fn of_set(width: Width, program: Program<'_>, index: u32) -> Self {
        let (latin1, others) = program.set(index);
        let others = others.map(|range| (0x100.max(*range.start()), *range.end()));
        let spans = Vec::from_iter(members(latin1).chain(others));
        let needs_decoding = |&(first, last): &Span| {
            last > 0xFFFF || (first <= TRAIL_SURROGATES.1 && last >= LEAD_SURROGATES.0)
        };
        if width.joins_surrogates(program) && spans.iter().any(needs_decoding) {
            Self::up_to(char::MAX.into(), spans)
        } else {
            Self::new(width, spans)
        }
    }

    /// Whether its members are code points. Otherwise each is one unit, which in a Unicode mode is no surrogate.
    pub fn takes_pairs(&self) -> bool {
        self.top > 0xFFFF
    }

    pub fn of_guard(width: Width, program: Program<'_>, index: u32) -> Self {
        let guard = program.guard(index);
        let others = guard.allows_other_units.then_some((0x100, 0xFFFF));
        Self { allows_end: guard.allows_end, ..Self::new(width, members(guard.latin1).chain(others)) }
    }

    /// The low bytes of its members.
    pub fn add_low_bytes_to(&self, bitmap: &mut Bitmap) {
        for unit in self.spans.iter().flat_map(|&(first, last)| (first..=last).take(0x100)) {
            bitmap[unit as usize % 0x100 / 8] |= 1 << (unit % 8);
        }
    }

    /// If every member is a pair with one and the same lead: the class of the trails, and that lead.
    pub fn by_trail(&self) -> Option<(u32, Self)> {
        let lead_of = |code_point: u32| Some(LEAD_SURROGATES.0 + (code_point.checked_sub(0x1_0000)? >> 10));
        let lead = lead_of(self.spans.first()?.0)
            .filter(|&lead| Some(lead) == lead_of(self.spans[self.spans.len() - 1].1))?;
        let trail_of = |code_point: u32| TRAIL_SURROGATES.0 + code_point % 0x400;
        Some((
            lead,
            Self::up_to(0xFFFF, self.spans.iter().map(|&(first, last)| (trail_of(first), trail_of(last)))),
        ))
    }

    pub fn has_every_unit(&self) -> bool {
        self.spans == [(0, self.top)]
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let meets = |&(first, last): &Span| other.spans.iter().any(|span| span.0 <= last && first <= span.1);
        (self.allows_end && other.allows_end) || self.spans.iter().any(meets)
    }

    pub fn is_within(&self, other: &Self) -> bool {
        let fits = |&(first, last): &Span| other.spans.iter().any(|span| span.0 <= first && last <= span.1);
        (other.allows_end || !self.allows_end) && self.spans.iter().all(fits)
    }

    fn latin1_bitmap(&self) -> Bitmap {
        let mut bitmap = Bitmap::default();
        for unit in self.spans.iter().flat_map(|&(first, last)| first..=last.min(0xFF)) {
            bitmap[unit as usize / 8] |= 1 << (unit % 8);
        }
        bitmap
    }
}

fn members(bitmap: Bitmap) -> impl Iterator<Item = Span> {
    (0..256).filter(move |&unit| bitmap[unit as usize / 8] >> (unit % 8) & 1 != 0).map(|unit| (unit, unit))
}

impl Translator<'_> {
    /// Goes on if `unit` is in the class.
    pub(super) fn require_member(&mut self, unit: Value, class: &Class, otherwise: Block) {
        match class.spans[..] {
            [] => self.abandon_for(otherwise),
            _ if class.has_every_unit() => {}
            [span] => {
                let is_inside = self.is_inside(unit, span);
                self.require(is_inside, otherwise);
            }
            [(0, below), (above, top)] if top == class.top => {
                let is_in_gap = self.is_inside(unit, (below + 1, above - 1));
                self.require(is_in_gap.negated(), otherwise);
            }
            [(first @ 0x100.., _), .., (_, last)] if last - first < u64::BITS => {
                self.require_in_window(unit, &class.spans, otherwise)
            }
            _ if self.width == Width::Latin1 => self.require_in_table(unit, class, otherwise),
            _ => {
                let (wide, member) = (self.f.block(), self.f.block());
                let is_latin1 = self.is_inside(unit, (0, 0xFF));
                self.require(is_latin1, wide);
                self.require_in_table(unit, class, otherwise);
                self.f.jump(member, &[]);
                self.f.switch_to(wide);
                let spans = &class.spans[class.spans.partition_point(|&(_, last)| last <= 0xFF)..];
                self.is_declined |= spans.len() > MAX_WIDE_RANGES;
                self.search_spans(unit, &spans[..spans.len().min(MAX_WIDE_RANGES)], member, otherwise);
                if class.spans[0].0 <= 0xFF {
                    self.f.mark_cold(wide);
                }
                self.f.switch_to(member);
            }
        }
    }

    /// Tests against spans that lie within 64 units, with a bit for each.
    fn require_in_window(&mut self, unit: Value, spans: &[Span], otherwise: Block) {
        let first = spans[0].0;
        let bits = spans
            .iter()
            .flat_map(|&(from, to)| from..=to)
            .fold(0u64, |bits, member| bits | 1 << (member - first));
        let distance = self.apply(unit, BinaryOp::Sub, first);
        let is_near = self.compare(distance, Comparison::Below, u64::BITS);
        self.require(is_near, otherwise);
        let bits = self.f.constant(Type::I64, bits, true);
        let shifted = self.f.binary(BinaryOp::Shr, bits, distance);
        let low = self.f.unary(UnaryOp::Low, shifted);
        let is_member = self.compare(low, Comparison::AnyBits, 1);
        self.require(is_member, otherwise);
    }

    fn search_spans(&mut self, unit: Value, spans: &[Span], member: Block, otherwise: Block) {
        if spans.len() > 3 {
            let ((lower, upper), in_lower) = (spans.split_at(spans.len() / 2), self.f.block());
            let is_in_upper = self.compare(unit, Comparison::AboveOrEqual, upper[0].0);
            self.require(is_in_upper, in_lower);
            self.search_spans(unit, upper, member, otherwise);
            self.f.switch_to(in_lower);
            return self.search_spans(unit, lower, member, otherwise);
        }
        for &span in spans {
            let is_inside = self.is_inside(unit, span);
            self.require(is_inside.negated(), member);
        }
        self.f.jump(otherwise, &[]);
    }

    fn require_in_table(&mut self, unit: Value, class: &Class, otherwise: Block) {
        self.require_in_bitmap(unit, &class.latin1_bitmap(), otherwise);
    }

    /// `unit` is below 256.
    pub(super) fn require_in_bitmap(&mut self, unit: Value, bitmap: &Bitmap, otherwise: Block) {
        let Some((table, bit)) = self.workspace.class_table(bitmap) else {
            self.is_declined = true;
            return;
        };
        let bits = self.f.load(Access::U8, Address::context(table).indexed(unit, Scale::One));
        let is_member = self.compare(bits, Comparison::AnyBits, bit);
        self.require(is_member, otherwise);
    }

    pub(super) fn is_inside(&mut self, unit: Value, (first, last): Span) -> Condition {
        if first == last {
            return self.compare(unit, Comparison::Equal, first);
        }
        let distance = if first == 0 { unit } else { self.apply(unit, BinaryOp::Sub, first) };
        self.compare(distance, Comparison::BelowOrEqual, last - first)
    }
}
