//! The characters of strings.

use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale};
use ferrite_js_vm::{JsString, List, Root, Tag, Vm};

use crate::feedback::Source;
use crate::ir::{Node, Op, Place, Test};
use crate::leaves::Leaf;
use crate::lower::{Lowering, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

impl Lowering<'_, '_> {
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
        let (access, scale) = if is_wide { (Access::U16, Scale::Two) } else { (Access::U8, Scale::One) };
        Ok(self.push(Op::Load(access, Place::Indexed(data, index, scale), Region::Text)))
    }

    /// The string of one code unit, which is a Latin-1 one unless `may_be_wide`.
    pub(in crate::lower) fn unit_string(&mut self, unit: Node, may_be_wide: bool) -> Operand {
        let cache = self.cx.root_value(Root::UnitStrings).as_cell::<List>(self.cx).filter(|_| !may_be_wide);
        if cache.is_none() {
            return self.leaf(Leaf::UnitString, &[unit], Types::STRING);
        }
        let cache = self.push(Op::Load(
            Access::I32,
            Place::Engine(Vm::root_offset(Root::UnitStrings)),
            Region::Settled,
        ));
        let place = Place::Indexed(self.binary(BinaryOp::Add, cache, List::ITEMS), unit, Scale::Eight);
        // A string that has not been made yet is undefined, whose low half is zero.
        let cached = self.push(Op::Load(Access::I32, place, Region::Volatile));
        let is_made = self.test(Comparison::NotEqual, cached, 0);
        self.ensure(is_made, Leaf::UnitString, [unit; 2]);
        let string = self.push(Op::Load(Access::I32, place, Region::Volatile));
        self.of_payload(Tag::String, string)
    }
}
