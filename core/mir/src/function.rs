//! How a function is stored and read.
//!
//! Everything lies in a few flat vectors. A block's instructions are a chain through them, so that
//! blocks can be filled in any order, and a little at a time.

use alloc::vec::Vec;
use core::iter;

use crate::operand::Span;
use crate::{Block, BlockList, Constant, Instruction, Terminator, Type, Value, ValueList};

/// How a function is entered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// It can be called, and its body can be linked to.
    #[default]
    Entry,
    /// It has only a body: it can be linked to or run from Rust, but not called.
    Continuation,
}

/// Which compiler made a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tier {
    /// A fragment. All fragments have native frames of one small size, so they can be linked.
    #[default]
    Lazy,
    /// A whole function with a native frame of its own size. No link starts or ends in it.
    Optimizing,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub instruction: Instruction,
    pub result: Option<Type>,
    pub next: Option<Value>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    pub parameters: Span,
    pub first: Option<Value>,
    pub last: Option<Value>,
    pub terminator: Option<Terminator>,
    pub cold: bool,
    /// How many blocks had been started before this one was.
    pub rank: Option<u32>,
}

/// A unit of compilation, and its builder: instructions are appended to the current block.
///
/// It prints as text through [`Display`](core::fmt::Display).
#[derive(Clone, Debug)]
pub struct Function {
    kind: Kind,
    tier: Tier,
    pub(crate) nodes: Vec<Node>,
    pub(crate) blocks: Vec<BlockData>,
    pub(crate) value_lists: Vec<Value>,
    pub(crate) block_lists: Vec<Block>,
    pub(crate) current: Block,
    pub(crate) started_blocks: u32,
}

impl Default for Function {
    fn default() -> Self {
        Self::new(Kind::default(), Tier::default())
    }
}

impl Function {
    /// An empty function whose current block is [`Block::ENTRY`].
    pub fn new(kind: Kind, tier: Tier) -> Self {
        let mut function = Self {
            kind,
            tier,
            nodes: Vec::new(),
            blocks: Vec::new(),
            value_lists: Vec::new(),
            block_lists: Vec::new(),
            current: Block::ENTRY,
            started_blocks: 0,
        };
        function.clear(kind, tier);
        function
    }

    /// Starts again as [`new`](Self::new) does, keeping the memory.
    pub fn clear(&mut self, kind: Kind, tier: Tier) {
        self.kind = kind;
        self.tier = tier;
        self.nodes.clear();
        self.blocks.clear();
        self.value_lists.clear();
        self.block_lists.clear();
        self.started_blocks = 0;
        let entry = self.block();
        self.switch_to(entry);
    }

    /// How it is entered.
    #[inline]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Which compiler made it.
    #[inline]
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// The number of constants, parameters and instructions: a measure of its size.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// The number of blocks, reachable or not.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Every block, in order of creation.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// What defines a value.
    #[inline]
    pub fn instruction(&self, value: Value) -> &Instruction {
        &self.nodes[value.index()].instruction
    }

    /// The type of an instruction's result, if it has one.
    #[inline]
    pub fn result_type(&self, value: Value) -> Option<Type> {
        self.nodes[value.index()].result
    }

    /// The type of a value.
    ///
    /// # Panics
    /// If it names an instruction without a result, which the builder never hands out.
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.result_type(value).expect("an operand has a type")
    }

    /// The constant that a value is, if it is one.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<Constant> {
        match *self.instruction(value) {
            Instruction::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// A block's parameters.
    #[inline]
    pub fn parameters(&self, block: Block) -> &[Value] {
        &self.value_lists[self.blocks[block.index()].parameters.range()]
    }

    /// A block's instructions, in order.
    #[inline]
    pub fn instructions(&self, block: Block) -> impl Iterator<Item = Value> {
        iter::successors(self.blocks[block.index()].first, |value| self.nodes[value.index()].next)
    }

    /// How a block ends. Every reachable block of a valid function has a terminator.
    #[inline]
    pub fn terminator(&self, block: Block) -> Option<&Terminator> {
        self.blocks[block.index()].terminator.as_ref()
    }

    /// Whether a block was marked cold. [`Schedule`](crate::Schedule) finds the others.
    #[inline]
    pub fn is_marked_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }

    /// The values in a list.
    #[inline]
    pub fn values(&self, list: ValueList) -> &[Value] {
        &self.value_lists[list.0.range()]
    }

    /// The blocks in a switch's table.
    #[inline]
    pub fn table(&self, list: BlockList) -> &[Block] {
        &self.block_lists[list.0.range()]
    }
}
