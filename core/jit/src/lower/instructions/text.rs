//! The characters of strings, and comparing them.

use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale};
use ferrite_js_vm::{Chars, JsString, List, PropertyKey, Root, StringFlags, Tag, Value, Vm};

use crate::feedback::{Equality, Source};
use crate::ir::{Node, Op, Origin, Place, Test, Type};
use crate::leaves::Leaf;
use crate::lower::guards::Outcome;
use crate::lower::{Lowering, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

/// A longer constant is not compared inline.
const LONGEST_AFFIX: usize = 16;

/// Whether the low byte of a string's first unit shows that it is not a digit.
pub fn is_plainly_no_index(vm: &Vm, string: JsString<'_>) -> bool {
    string.try_chars(vm).and_then(|chars| chars.get(0)).is_some_and(|first| first as u8 > b'9')
}

impl Lowering<'_, '_> {
    /// The low byte of the first unit. For a rope or the empty string it is arbitrary.
    fn first_byte(&mut self, string: Node) -> (Node, Node) {
        let data = self.field(Access::I32, string, JsString::DATA, Region::Text);
        (data, self.field(Access::U8, data, 0, Region::Text))
    }

    fn require_atom(&mut self, string: Node) {
        let flags = self.field(Access::U8, string, JsString::FLAGS, Region::Text);
        self.require(flags, Comparison::AnyBits, StringFlags::ATOM.bits().into());
    }

    /// Guards that a value is what ToPropertyKey would give for it.
    pub(super) fn require_key(&mut self, value: Operand, seen: Types) -> Result<(), Unlowered> {
        let constant = self.state[value].constant;
        if let Some(constant) = constant {
            let is_key =
                PropertyKey::at_hand(self.cx, constant).map(PropertyKey::to_raw_value) == Some(constant);
            return if is_key { Ok(()) } else { Err(Unlowered::Generic) };
        }
        match self.specialize_types(value, seen)? {
            Types::SYMBOL => {}
            Types::INT => {
                let index = self.payload(value);
                self.require(index, Comparison::GreaterOrEqual, 0);
            }
            Types::STRING => {
                let string = self.payload(value);
                self.require_atom(string);
                let (_, first) = self.first_byte(string);
                self.require(first, Comparison::Above, b'9'.into());
            }
            _ => return Err(Unlowered::Generic),
        }
        Ok(())
    }

    pub(super) fn strings_equal(&mut self, operands: [Operand; 2], seen: Equality) -> Outcome {
        let strings = operands.map(|string| self.payload(string));
        let constants = operands.map(|string| self.state[string].constant.and_then(Value::as_string));
        if let [Some(left), Some(right)] = constants
            && let Some(is_equal) = left.try_equals(self.cx, right)
        {
            return Outcome::Known(is_equal);
        }
        let is_atom = |string: &JsString<'_>| string.flags(self.cx).contains(StringFlags::ATOM);
        if !seen.compares_text && constants.iter().flatten().all(is_atom) {
            for (string, _) in strings.into_iter().zip(constants).filter(|(_, constant)| constant.is_none()) {
                self.require_atom(string);
            }
            return Outcome::Tested(Test(Comparison::Equal, strings[0], strings[1]));
        }
        for (constant, other) in constants.into_iter().zip([strings[1], strings[0]]) {
            if let Some(text) = self.short_text(constant).filter(|_| !seen.has_wide_text) {
                return self.equals_short_text(other, &text);
            }
        }
        // Most strings that are compared differ in their lengths or their first units.
        let [left, right] =
            strings.map(|string| self.field(Access::I32, string, JsString::LEN, Region::TextLength));
        let mut difference = self.push(Op::Binary(BinaryOp::Xor, left, right));
        for (constant, other) in constants.into_iter().zip([strings[1], strings[0]]) {
            let chars = constant.and_then(|constant| constant.try_chars(self.cx));
            let first = chars
                .filter(|chars| chars.len() < JsString::SHORTEST_PAID_COMPARISON as usize)
                .and_then(|chars| chars.get(0));
            let Some(expected) = first else { continue };
            let ((data, first), zero) = (self.first_byte(other), self.word(0));
            let in_first = self.binary(BinaryOp::Xor, first, u32::from(expected as u8));
            let in_first = self.push(Op::Select(Test(Comparison::Equal, data, zero), zero, in_first));
            difference = self.push(Op::Binary(BinaryOp::Or, difference, in_first));
        }
        let differs = self.test(Comparison::NotEqual, difference, 0);
        let no = self.constant(Value::FALSE);
        let no = self.tagged(no);
        let is_equal =
            self.finish_leaf(Op::LeafUnless(differs, no, Leaf::StringsEqual, strings), Types::BOOL);
        let truth = self.payload(is_equal);
        Outcome::Tested(self.test(Comparison::NotEqual, truth, 0))
    }

    /// Whether one string sorts before another. Against one constant character, as in `c >= "a"`, that is inline.
    pub(super) fn string_is_less(&mut self, operands: [Operand; 2]) -> Outcome {
        let strings = operands.map(|string| self.payload(string));
        let texts =
            operands.map(|string| self.short_text(self.state[string].constant.and_then(Value::as_string)));
        let (other, character, comparison) = match texts.each_ref().map(Option::as_deref) {
            [_, Some(&[character])] => (strings[0], character, Comparison::Less),
            [Some(&[character]), _] => (strings[1], character, Comparison::Greater),
            _ => return self.leaf_outcome(Leaf::StringIsLess, &strings),
        };
        // A narrow string ranks by its first unit, and then by whether it has more.
        let ((data, first), zero) = (self.first_byte(other), self.word(0));
        let len = self.field(Access::I32, other, JsString::LEN, Region::TextLength);
        let (doubled, is_longer) =
            (self.binary(BinaryOp::Shl, first, 1), self.test(Comparison::Above, len, 1));
        let is_longer = self.push(Op::SetIf(is_longer));
        let (rank, lowest) = (self.push(Op::Binary(BinaryOp::Add, doubled, is_longer)), self.word(u32::MAX));
        let rank = self.push(Op::Select(Test(Comparison::Equal, len, zero), lowest, rank));
        let bound = self.graph.constant(Type::Word, 2 * u64::from(character), Origin::Script);
        let is_less = self.push(Op::SetIf(Test(comparison, rank, bound)));
        let is_less = self.push(Op::Box(Tag::Bool, is_less));

        let width = self.field(Access::U8, other, JsString::IS_WIDE, Region::Text);
        let narrow_data = self.push(Op::Select(Test(Comparison::Equal, width, zero), data, zero));
        let is_plain = Test(Comparison::NotEqual, narrow_data, zero);
        let is_less =
            self.finish_leaf(Op::LeafUnless(is_plain, is_less, Leaf::StringIsLess, strings), Types::BOOL);
        let truth = self.payload(is_less);
        Outcome::Tested(self.test(Comparison::NotEqual, truth, 0))
    }

    fn short_text(&self, constant: Option<JsString<'_>>) -> Option<heapless::Vec<u8, LONGEST_AFFIX>> {
        let Chars::Latin1(units) = constant?.try_chars(self.cx)? else { return None };
        heapless::Vec::from_slice(units).ok()
    }

    /// Compares with a string that is guarded to be narrow. One as short as `text` is no rope.
    fn equals_short_text(&mut self, string: Node, text: &[u8]) -> Outcome {
        let width = self.field(Access::U8, string, JsString::IS_WIDE, Region::Text);
        self.require(width, Comparison::Equal, 0);
        let len = self.field(Access::I32, string, JsString::LEN, Region::TextLength);
        let has_other_len = self.test(Comparison::NotEqual, len, text.len() as u32);
        let data = self.field(Access::I32, string, JsString::DATA, Region::Text);
        self.has_bytes_unless(has_other_len, data, text)
    }

    /// Whether `bytes` are at `start`. Where the test holds they are not, and the arena's first bytes are read instead.
    fn has_bytes_unless(&mut self, is_ruled_out: Test, start: Node, bytes: &[u8]) -> Outcome {
        let arena_start = self.word(0);
        let start = self.push(Op::Select(is_ruled_out, arena_start, start));
        let (mut difference, mut offset) = (self.push(Op::SetIf(is_ruled_out)), 0);
        while offset < bytes.len() {
            let (access, size) = match bytes.len() - offset {
                4.. => (Access::I32, 4),
                2.. => (Access::U16, 2),
                _ => (Access::U8, 1),
            };
            let expected =
                bytes[offset..offset + size].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            let expected = self.graph.constant(Type::Word, expected, Origin::Script);
            let actual = self.field(access, start, offset as u32, Region::Text);
            let in_part = self.push(Op::Binary(BinaryOp::Xor, actual, expected));
            difference = self.push(Op::Binary(BinaryOp::Or, difference, in_part));
            offset += size;
        }
        Outcome::Tested(self.test(Comparison::Equal, difference, 0))
    }

    pub(in crate::lower) fn code_unit_at(
        &mut self,
        string: Operand,
        source: Source,
        index: Node,
    ) -> Result<Node, Unlowered> {
        let Source::Text { is_wide, is_rope } = source else { return Err(Unlowered::Generic) };
        let string = self.expect(string, Types::STRING)?;
        let len = self.field(Access::I32, string, JsString::LEN, Region::TextLength);
        self.guard(Test(Comparison::Below, index, len));
        let data = self.units_of(string, is_wide, is_rope);
        let (access, scale) = if is_wide { (Access::U16, Scale::Two) } else { (Access::U8, Scale::One) };
        Ok(self.push(Op::Load(access, Place::Indexed(data, index, scale), Region::Text)))
    }

    /// Whether a Latin-1 string starts, or ends, with a short constant one.
    pub(in crate::lower) fn has_affix(
        &mut self,
        string: Operand,
        source: Source,
        affix: Operand,
        is_suffix: bool,
    ) -> Result<Outcome, Unlowered> {
        let affix = self.short_text(self.state[affix].constant.and_then(Value::as_string));
        let (Source::Text { is_wide: false, is_rope }, Some(affix)) = (source, affix) else {
            return Err(Unlowered::Generic);
        };
        let string = self.expect(string, Types::STRING)?;
        let (len, mut start) = (
            self.field(Access::I32, string, JsString::LEN, Region::TextLength),
            self.units_of(string, false, is_rope),
        );
        if is_suffix {
            let end = self.push(Op::Binary(BinaryOp::Add, start, len));
            start = self.binary(BinaryOp::Sub, end, affix.len() as u32);
        }
        let is_short = self.test(Comparison::Below, len, affix.len() as u32);
        Ok(self.has_bytes_unless(is_short, start, &affix))
    }

    /// Where the units are of a string that is guarded to have this width.
    fn units_of(&mut self, string: Node, is_wide: bool, is_rope: bool) -> Node {
        // A rope has no data until it is flattened, which most sites never see.
        let mut data = self.field(Access::I32, string, JsString::DATA, Region::Text);
        let is_flat = self.test(Comparison::NotEqual, data, 0);
        if is_rope {
            self.ensure(is_flat, Leaf::Flatten, [string; 2]);
            data = self.field(Access::I32, string, JsString::DATA, Region::Text);
        } else {
            self.guard(is_flat);
        }
        let width = self.field(Access::U8, string, JsString::IS_WIDE, Region::Text);
        self.require(width, Comparison::Equal, is_wide.into());
        data
    }

    /// The string of one code unit, which is a Latin-1 one unless `may_be_wide`.
    pub(in crate::lower) fn unit_string(&mut self, unit: Node, may_be_wide: bool) -> Operand {
        let cache = self.cx.root_value(Root::UnitStrings).as_cell::<List>(self.cx);
        if cache.is_none() {
            return self.leaf(Leaf::UnitString, &[unit], Types::STRING);
        }
        let cache = self.push(Op::Load(
            Access::I32,
            Place::Engine(Vm::root_offset(Root::UnitStrings)),
            Region::Settled,
        ));
        let index = if may_be_wide { self.binary(BinaryOp::And, unit, 0xFF) } else { unit };
        let place = Place::Indexed(self.binary(BinaryOp::Add, cache, List::ITEMS), index, Scale::Eight);
        // A string that has not been made yet is undefined, whose low half is zero.
        let cached = self.push(Op::Load(Access::I32, place, Region::Volatile));
        if may_be_wide {
            let none = self.word(0);
            let cached = self.push(Op::Select(Test(Comparison::Equal, index, unit), cached, none));
            let (is_made, string) =
                (Test(Comparison::NotEqual, cached, none), self.push(Op::Box(Tag::String, cached)));
            return self
                .finish_leaf(Op::LeafUnless(is_made, string, Leaf::UnitString, [unit; 2]), Types::STRING);
        }
        let is_made = self.test(Comparison::NotEqual, cached, 0);
        self.ensure(is_made, Leaf::UnitString, [unit; 2]);
        let string = self.push(Op::Load(Access::I32, place, Region::Volatile));
        self.of_payload(Tag::String, string)
    }
}
