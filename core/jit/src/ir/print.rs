//! The typed IR as text. Nodes, blocks and exits are numbered as they appear, and offsets of cells are
//! left out, so that the same program always prints the same.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Write};

use super::{Block, ExitId, Graph, Layout, Node, Op, Origin, Terminator, Type};

macro_rules! markers {
    ($($name:ident $marker:literal),*) => {$(
        /// A marker, which printing a whole graph replaces.
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "${}{}$", $marker, self.0)
            }
        }
    )*};
}
markers!(Node 'n', Block 'b', ExitId 'x');

impl Graph {
    fn write_op(&self, out: &mut String, node: Node) -> fmt::Result {
        out.push_str("  ");
        if self.type_of(node).is_some() {
            write!(out, "{node:?} = ")?;
        }
        let name = |region| format!("{region:?}").split('(').next().map(String::from).unwrap_or_default();
        match self[node] {
            Op::Load(access, place, region) => writeln!(out, "Load {access:?} {} {place:?}", name(region)),
            Op::Store(access, place, region, value) => {
                writeln!(out, "Store {access:?} {} {place:?}, {value:?}", name(region))
            }
            Op::Initialize(access, place, value) => {
                writeln!(out, "Initialize {access:?} {place:?}, {value:?}")
            }
            Op::Allocate(class, exit) => writeln!(out, "Allocate({}, {exit:?})", class.size()),
            Op::Call { callee: super::Callee::Gate(_), base } => {
                writeln!(out, "Call {{ callee: Gate, base: {base} }}")
            }
            op => writeln!(out, "{op:?}"),
        }
    }

    fn write_exit(&self, out: &mut String, id: ExitId) -> fmt::Result {
        let exit = &self[id];
        write!(out, "{id:?}: {:?} at {} of the frame at {}", exit.reason, exit.pc, exit.base)?;
        exit.stores.iter().try_for_each(|(slot, value)| write!(out, ", r{slot} = {value:?}"))?;
        exit.references.iter().try_for_each(|(slot, object)| write!(out, ", r{slot} = object {object}"))?;
        for (index, object) in exit.objects.iter().enumerate() {
            let kind = match object.layout {
                Layout::Object { .. } => "Object",
                Layout::Array { .. } => "Array",
                Layout::Env { .. } => "Env",
                Layout::Closure { .. } => "Closure",
                Layout::Word { .. } | Layout::Operation(_) => "BigInt",
            };
            write!(out, ", object {index} = {kind}{:?}", object.fields)?;
        }
        writeln!(out)
    }

    fn write_marked(&self, out: &mut String, with_exits: bool) -> fmt::Result {
        let mut exits = Vec::new();
        for &block in &self.order {
            let data = &self[block];
            write!(out, "{block:?}")?;
            if !data.parameters.is_empty() {
                write!(out, "{:?}", data.parameters)?;
            }
            writeln!(out, "{}:", if data.is_cold { " cold" } else { "" })?;
            data.nodes.iter().try_for_each(|&node| self.write_op(out, node))?;
            match &data.terminator {
                Terminator::Jump(target, arguments) if arguments.is_empty() => {
                    writeln!(out, "  Jump({target:?})")?
                }
                terminator => writeln!(out, "  {terminator:?}")?,
            }
            exits.extend(self.exits_of(block).filter(|_| with_exits));
        }
        let mut is_written = alloc::vec![false; self.exit_count()];
        exits.retain(|exit| !core::mem::replace(&mut is_written[exit.index()], true));
        exits.into_iter().try_for_each(|exit| self.write_exit(out, exit))
    }

    fn write_constant(&self, f: &mut fmt::Formatter<'_>, node: Node) -> Option<fmt::Result> {
        let Op::Const(ty, bits, origin) = self[node] else { return None };
        Some(match (ty, origin) {
            (_, Origin::Heap) => f.write_str("cell"),
            (Type::Word, _) => write!(f, "{}", bits as i32),
            (Type::Double, _) => write!(f, "{:?}", f64::from_bits(bits)),
            (Type::Tagged, _) => write!(f, "{bits:#x}"),
        })
    }
}

/// The alternate form leaves the exits out.
impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut marked = String::new();
        self.write_marked(&mut marked, !f.alternate())?;
        let mut numbers = crate::Map::default();
        let mut counts = crate::Map::<&str, u32>::default();
        for (position, piece) in marked.split('$').enumerate() {
            if position % 2 == 0 {
                f.write_str(piece)?;
                continue;
            }
            let (kind, index) = piece.split_at(1);
            let node = index.parse().ok().filter(|_| kind == "n").map(Node);
            node.and_then(|node| self.write_constant(f, node)).unwrap_or_else(|| {
                let number = *numbers.entry(piece).or_insert_with(|| {
                    let count = counts.entry(kind).or_default();
                    core::mem::replace(count, *count + 1)
                });
                write!(f, "{kind}{number}")
            })?;
        }
        Ok(())
    }
}
