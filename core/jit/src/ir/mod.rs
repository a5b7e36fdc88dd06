//! The typed IR: SSA over a control-flow graph, that knows about values, frames and the heap.
//!
//! A block runs from its first node to its terminator, unless a node leaves through an [`Exit`]. A
//! fragment of the lazy tier is one block. Constants and parameters are in no block's list of nodes.
//!
//! Blocks are listed in the order in which they were finished, so each comes after all its
//! predecessors but the ones that close a loop, and a loop's blocks are together. A block that is not
//! listed is garbage. Nothing here refers to the heap but by offset, so a graph can leave the thread.

mod dominators;
mod evaluate;
mod exit;
mod op;
#[cfg(test)]
mod parse;
mod print;
mod verify;

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use ferrite_js_mir::{Access, UnaryOp};

pub use dominators::Dominators;
pub use evaluate::evaluate;
pub use exit::{Exit, ExitReason, Field, Layout, Pending, RemovedObject};
pub use op::{Callee, NativeAddress, Op, Origin, Place, Prologue, Test};

use crate::Map;

/// What compiling takes at its peak, for each unit of a graph's [weight](Graph::weight).
pub const BYTES_PER_WEIGHT: usize = 384 + 16 * size_of::<usize>();
/// What any compilation may take besides its estimate. It is also enough to lower the longest fragment.
pub const SLACK: usize = 8192 * size_of::<usize>();

/// An unrolled loop has this many turns for each back edge.
pub const UNROLLED_TURNS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExitId(u32);

macro_rules! dense_indices {
    ($($name:ident: $table:ident of $item:ty),*) => {$(
        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$name> for Graph {
            type Output = $item;

            fn index(&self, id: $name) -> &$item {
                &self.$table[id.index()]
            }
        }

        impl IndexMut<$name> for Graph {
            fn index_mut(&mut self, id: $name) -> &mut $item {
                &mut self.$table[id.index()]
            }
        }
    )*};
}
dense_indices!(Node: ops of Op, Block: blocks of BlockData, ExitId: exits of Exit);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A whole value, or any other 64 bits.
    Tagged,
    /// The low half of a value, or a field: an int32, a boolean or a cell's offset.
    Word,
    Double,
}

/// Only a jump goes to a block that has parameters.
#[derive(Clone, Debug, Default)]
pub enum Terminator {
    #[default]
    Unfinished,
    Jump(Block, Vec<Node>),
    Branch(Test, Block, Block),
    /// Goes to the block at this index, or to the last if there is none.
    Switch(Node, Vec<Block>),
    Return(Node),
    Exit(ExitId),
}

impl Terminator {
    pub fn successors(&self) -> impl Iterator<Item = Block> + '_ {
        let (pair, table) = match self {
            Self::Jump(target, _) => ([Some(*target), None], &[][..]),
            Self::Branch(_, if_true, if_false) => ([Some(*if_true), Some(*if_false)], &[][..]),
            Self::Switch(_, table) => ([None; 2], &table[..]),
            Self::Unfinished | Self::Return(_) | Self::Exit(_) => ([None; 2], &[][..]),
        };
        pair.into_iter().flatten().chain(table.iter().copied())
    }

    /// Visits the nodes that it reads, but for those of its exit.
    pub fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Node)) {
        match self {
            Self::Jump(_, arguments) => arguments.iter_mut().for_each(visit),
            Self::Branch(Test(_, left, right), ..) => [left, right].into_iter().for_each(visit),
            Self::Switch(node, _) | Self::Return(node) => visit(node),
            Self::Unfinished | Self::Exit(_) => {}
        }
    }
}

#[derive(Default)]
pub struct BlockData {
    pub parameters: Vec<Node>,
    pub nodes: Vec<Node>,
    pub terminator: Terminator,
    pub is_cold: bool,
}

#[derive(Default)]
pub struct Graph {
    ops: Vec<Op>,
    types: Vec<Option<Type>>,
    blocks: Vec<BlockData>,
    exits: Vec<Exit>,
    weight_of_exits: usize,
    constants: Map<Op, Node>,
    /// An empty list with room, for the next block.
    spare_nodes: Vec<Node>,
    /// The finished blocks, starting with the entry.
    pub order: Vec<Block>,
    /// How many slots of the stack the code may use, from the start of its frame.
    pub extent: u32,
    /// If the code is for a snapshot to share: the offset of its function's `Code`.
    pub shared_for: Option<u32>,
}

pub type Predecessors = smallvec::SmallVec<[Block; 4]>;

impl Graph {
    /// Empties it, and keeps its memory for the next.
    pub fn clear(&mut self) {
        self.spare_nodes = self.blocks.drain(..).next().map(|entry| entry.nodes).unwrap_or_default();
        self.spare_nodes.clear();
        self.ops.clear();
        self.types.clear();
        self.exits.clear();
        self.constants.clear();
        self.order.clear();
        (self.weight_of_exits, self.extent) = (0, 0);
    }

    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData { nodes: core::mem::take(&mut self.spare_nodes), ..BlockData::default() });
        Block(self.blocks.len() as u32 - 1)
    }

    pub fn finish(&mut self, block: Block, terminator: Terminator) {
        self[block].terminator = terminator;
        self.order.push(block);
    }

    /// A node that is in no block yet.
    pub fn new_node(&mut self, op: Op) -> Node {
        self.types.push(self.result_type(op));
        self.ops.push(op);
        Node(self.ops.len() as u32 - 1)
    }

    pub fn push(&mut self, block: Block, op: Op) -> Node {
        let node = self.new_node(op);
        self[block].nodes.push(node);
        node
    }

    pub fn parameter(&mut self, block: Block, ty: Type) -> Node {
        let node = self.new_node(Op::Parameter(ty));
        self[block].parameters.push(node);
        node
    }

    pub fn constant(&mut self, ty: Type, bits: u64, origin: Origin) -> Node {
        let op = Op::Const(ty, bits, origin);
        self.constants.get(&op).copied().unwrap_or_else(|| {
            let node = self.new_node(op);
            self.constants.insert(op, node);
            node
        })
    }

    pub fn word(&mut self, word: u32) -> Node {
        self.constant(Type::Word, word.into(), Origin::Engine)
    }

    pub fn add_exit(&mut self, exit: Exit) -> ExitId {
        self.weight_of_exits += self.weight_of_exit(&exit);
        self.exits.push(exit);
        ExitId(self.exits.len() as u32 - 1)
    }

    pub fn node_count(&self) -> usize {
        self.ops.len()
    }

    /// A measure of the time and the memory that compiling it takes.
    pub fn weight(&self) -> usize {
        self.ops.len() + self.blocks.len() + self.weight_of_exits
    }

    /// It grows with the values that the exit's code stores.
    pub fn weight_of_exit(&self, exit: &Exit) -> usize {
        let is_computed = |&&(_, mut pending): &&(u32, Pending)| self.bits(*pending.node_mut()).is_none();
        1 + 2 * exit.stores.iter().filter(is_computed).count()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn exit_count(&self) -> usize {
        self.exits.len()
    }

    /// Whether it starts with a frame as its caller wrote it.
    pub fn is_entry(&self) -> bool {
        self[self.order[0]].nodes.first().is_some_and(|&node| matches!(self[node], Op::Prologue(_)))
    }

    /// Whether it can call other compiled code.
    pub fn has_calls(&self) -> bool {
        let mut nodes = self.order.iter().flat_map(|&block| &self[block].nodes);
        nodes.any(|&node| matches!(self[node], Op::Call { .. } | Op::Step { .. } | Op::StepOut { .. }))
    }

    /// The bits of a constant.
    pub fn bits(&self, node: Node) -> Option<u64> {
        match self[node] {
            Op::Const(_, bits, _) => Some(bits),
            _ => None,
        }
    }

    pub fn type_of(&self, node: Node) -> Option<Type> {
        self.types[node.index()]
    }

    /// For each block, the listed blocks that go to it, once for each edge.
    pub fn predecessors(&self) -> Vec<Predecessors> {
        let mut predecessors = alloc::vec![Predecessors::new(); self.blocks.len()];
        for &block in &self.order {
            self[block].terminator.successors().for_each(|next| predecessors[next.index()].push(block));
        }
        predecessors
    }

    /// The exits that a block's nodes and terminator can take.
    pub fn exits_of(&self, block: Block) -> impl Iterator<Item = ExitId> + '_ {
        let last = if let Terminator::Exit(exit) = self[block].terminator { Some(exit) } else { None };
        self[block].nodes.iter().filter_map(|&node| self[node].exit()).chain(last)
    }

    fn result_type(&self, op: Op) -> Option<Type> {
        use Op::*;
        Some(match op {
            Const(ty, ..) | Parameter(ty) => ty,
            Load(access, ..) => access_type(access),
            Unary(UnaryOp::SignExtend | UnaryOp::ZeroExtend | UnaryOp::Truncate, _) => Type::Tagged,
            Unary(UnaryOp::IntToFloat, _) => Type::Double,
            Unary(_, operand) | Binary(_, operand, _) | Select(_, operand, _) => self.type_of(operand)?,
            Box(..)
            | BoxDouble(_)
            | BoxNumber(_)
            | Leaf(..)
            | LeafUnless(..)
            | Call { .. }
            | StepOut { .. } => Type::Tagged,
            IsolatedStep { .. } | IsolatedCall { .. } => Type::Tagged,
            UnboxDouble(_) | NumberToDouble(_) | IntToDouble(_) | UintToDouble(_) | CallPure(..) => {
                Type::Double
            }
            FrameOffset | TagOf(_) | Payload(_) | Truncate(_) | Checked(..) | SetIf(_) => Type::Word,
            Allocate(..) | Probe { .. } | Step { .. } | Withdraw | Spend { .. } => Type::Word,
            Store(..) | Initialize(..) | Barrier { .. } | Guard(..) | CheckSign { .. } | Ensure { .. } => {
                return None;
            }
            InvalidationPoint(_) | Prologue(_) | Tick { .. } | Deposit(_) => return None,
        })
    }
}

fn access_type(access: Access) -> Type {
    match access {
        Access::I64 => Type::Tagged,
        Access::F32 | Access::F64 => Type::Double,
        _ => Type::Word,
    }
}
