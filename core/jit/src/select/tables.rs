//! The search of a Map's or a Set's hash table.

use ferrite_js_mir::{self as mir, Access, Address, BinaryOp, Comparison, Condition, Scale};
use ferrite_js_vm::{List, probing};

use super::Selector;
use crate::ir::{Node, Op};

impl Selector<'_> {
    /// See [`Op::Probe`].
    pub(super) fn probe(&mut self, storage: Node, key: Node, hash: Node, is_text: bool) -> mir::Value {
        let [storage, key, hash] = [storage, key, hash].map(|node| self.value(node));
        let len = self.f.load(Access::I32, Address::heap(storage, List::LEN as i32));
        let shift = self.f.u32(probing::BUCKET_SHIFT.expect("only such a table is probed inline"));
        let bucket_count = self.f.binary(BinaryOp::Shr, len, shift);
        let mask = self.add(bucket_count, u32::MAX);
        let bucket = self.f.binary(BinaryOp::And, hash, mask);
        let buckets = self.add(storage, probing::BUCKETS);
        let first = self.f.load(Access::I32, Address::heap(buckets, 0).indexed(bucket, Scale::Eight));

        let [look, compare, go_on, absent, found, done] = [(); 6].map(|()| self.f.block());
        let [slot, result] = [look, done].map(|block| self.f.parameter(block, mir::Type::I32));
        self.join(look, &[first]);
        let is_end = self.compare(Comparison::Equal, slot, 0);
        self.f.branch(is_end, absent, compare);

        self.f.switch_to(compare);
        let (items, three) = (self.add(storage, List::ITEMS), self.f.u32(3));
        let distance = self.f.binary(BinaryOp::Shl, slot, three);
        let entry = self.f.binary(BinaryOp::Add, items, distance);
        let stored = self.f.load(Access::I64, Address::heap(entry, 0));
        self.f.branch(Condition::new(Comparison::Equal, stored, key), found, go_on);

        self.f.switch_to(go_on);
        if is_text {
            let undecided = self.cold(|this| {
                let result = this.f.u32(Op::UNDECIDED);
                this.f.jump(done, &[result]);
            });
            let stored_hash = self.f.load(Access::I32, Address::heap(entry, probing::HASH as i32));
            self.f.guard(Condition::new(Comparison::NotEqual, stored_hash, hash), undecided);
        }
        let next = self.f.load(Access::I32, Address::heap(entry, probing::NEXT_SLOT as i32));
        self.f.jump(look, &[next]);

        self.f.switch_to(absent);
        let none = self.f.u32(0);
        self.f.jump(done, &[none]);
        self.f.switch_to(found);
        self.join(done, &[entry]);
        result
    }
}
