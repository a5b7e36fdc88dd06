//! Packs the constant items of a long literal, so that its tree stops growing.

use super::{Parsed, Parser};
use crate::Datum;
use crate::ast::{AstMark, Node, NodeId, PropertyKind, UnaryOp};

/// A literal is long once it has this many nodes. Instructions build a shorter one more quickly, with their caches.
const LONG: u32 = 128;
/// Unpacking recurses no deeper than this.
const MAX_DEPTH: u32 = 6;

/// The items of a literal that have been packed since the last one that could not be.
pub(super) struct Run {
    /// How many nodes the tree had when the literal began.
    first_node: u32,
    /// Where the run starts in `Parser::packed`, and in the source.
    start: usize,
    position: u32,
    count: u32,
}

impl Parser<'_> {
    pub(super) fn begin_literal(&self) -> Run {
        Run { first_node: self.ast.nodes.count() as u32, start: self.packed.len(), position: 0, count: 0 }
    }

    /// Adds `item`, whose nodes are those since `before`, to the run or to the pending list.
    #[inline(never)]
    pub(super) fn push_item(&mut self, item: NodeId, before: &AstMark, run: &mut Run) -> Parsed<()> {
        if before.nodes - run.first_node >= LONG {
            let len = self.packed.len();
            // With no primitive in it, as in `[[], {}]`, an item could yet turn out to be a pattern.
            let is_packed = self.pack(item, 0)? == Some(true);
            if !(is_packed && self.keeps_tree()) {
                self.packed.truncate(len);
            }
            if is_packed {
                run.position = if run.count == 0 { self.ast.position(item) } else { run.position };
                run.count += 1;
                self.ast.rewind(*before);
                return Ok(());
            }
            self.end_run(run)?;
        }
        Ok(self.pending.push(item)?)
    }

    #[inline(never)]
    pub(super) fn end_run(&mut self, run: &mut Run) -> Parsed<()> {
        if run.count > 0 {
            let bytes = self.names.intern(&self.packed[run.start..])?;
            self.packed.truncate(run.start);
            let node =
                self.add(run.position, Node::Data { bytes, count: core::mem::take(&mut run.count) })?;
            self.pending.push(node)?;
        }
        Ok(())
    }

    /// Appends an element or a property, and says whether it has a primitive. `None` if it is not constant.
    fn pack(&mut self, item: NodeId, depth: u32) -> Parsed<Option<bool>> {
        let (datum, items) = match self.ast.node(item) {
            Node::Property { kind: PropertyKind::Value, key, value }
                if matches!(self.ast.node(key), Node::String(_)) =>
            {
                return if self.pack(key, depth)?.is_some() { self.pack(value, depth) } else { Ok(None) };
            }
            Node::Number(number) => (Datum::number(number.value()), None),
            Node::Unary { op: UnaryOp::Minus, operand }
                if let Node::Number(number) = self.ast.node(operand) =>
            {
                (Datum::number(-number.value()), None)
            }
            Node::String(text) if self.names.text(text).len() <= 0xFF => {
                (Datum::String(self.names.text(text)), None)
            }
            Node::Null => (Datum::Null, None),
            Node::Boolean(truth) => (Datum::Bool(truth), None),
            Node::Array { elements, .. } => (Datum::Array(elements.len as u8), Some(elements)),
            Node::Object { properties, .. } => (Datum::Object(properties.len as u8), Some(properties)),
            _ => return Ok(None),
        };
        datum.write(&mut self.packed)?;
        let Some(items) = items else { return Ok(Some(true)) };
        if items.len > 0xFF || depth == MAX_DEPTH {
            return Ok(None);
        }
        let mut has_primitive = false;
        for index in 0..items.len as usize {
            let Some(found) = self.pack(self.ast.list(items)[index], depth + 1)? else { return Ok(None) };
            has_primitive |= found;
        }
        Ok(Some(has_primitive))
    }
}
