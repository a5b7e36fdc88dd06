//! Reads the typed IR as it is [printed](super::print), so that tests can write a graph by hand.
//!
//! A block's parameters are words, unless one is written `Tagged(n3)` or `Double(n3)`. A region's hash follows
//! from the offset of its place. An exit that is not described stores nothing. Text that is not IR panics.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Debug;
use core::iter::Peekable;

use ferrite_js_mir::{Access, BinaryOp, CheckedOp, Comparison, Scale};
use ferrite_js_vm::Tag;

use super::{
    Block, Exit, ExitId, ExitReason, Graph, Node, Op, Origin, Pending, Place, Terminator, Test, Type,
};
use crate::Map;
use crate::regions::Region;

/// A word, and what is in the brackets after it.
#[derive(Debug)]
struct Term<'t> {
    word: &'t str,
    parts: Vec<Term<'t>>,
}

fn tokens(line: &str) -> impl Iterator<Item = &str> {
    let pieces = line.split_inclusive(['(', ')', '[', ']', ' ', ',', ':', '=']);
    let split = pieces.flat_map(|piece| {
        let word = piece.trim_end_matches(['(', ')', '[', ']', ' ', ',', ':', '=']);
        [word, piece[word.len()..].trim_matches([' ', ',', ':', '='])]
    });
    split.filter(|token| !token.is_empty())
}

/// Brackets after no word add nothing: their terms count as those of the list around them.
fn terms<'t>(tokens: &mut Peekable<impl Iterator<Item = &'t str>>) -> Vec<Term<'t>> {
    let mut list = Vec::new();
    while let Some(word) = tokens.next().filter(|&token| token != ")" && token != "]") {
        if word == "[" {
            list.extend(terms(tokens));
        } else {
            let parts = if tokens.next_if_eq(&"(").is_some() { terms(tokens) } else { Vec::new() };
            list.push(Term { word, parts });
        }
    }
    list
}

fn named<T: Copy + Debug>(term: &Term<'_>, choices: &[T]) -> T {
    let found = choices.iter().find(|choice| format!("{choice:?}") == term.word);
    *found.unwrap_or_else(|| panic!("{} is not one of {choices:?}", term.word))
}

fn access(term: &Term<'_>) -> Access {
    named(term, &[Access::U8, Access::U16, Access::I32, Access::I64, Access::F64])
}

#[derive(Default)]
struct Parser {
    graph: Graph,
    nodes: Map<String, Node>,
    blocks: Map<String, Block>,
    exits: Map<String, ExitId>,
}

impl Graph {
    pub fn parse(text: &str) -> Self {
        let (mut parser, mut block) = (Parser::default(), None);
        for line in text.lines() {
            let line = terms(&mut tokens(line).peekable());
            let Some((first, rest)) = line.split_first() else { continue };
            match first.word.as_bytes()[0] {
                b'b' => block = Some(parser.begin_block(first, rest)),
                b'x' => parser.describe_exit(first, rest),
                b'n' => {
                    let op = parser.op(rest);
                    let node = parser.graph.push(block.expect("a block comes first"), op);
                    parser.nodes.insert(first.word.into(), node);
                }
                _ => parser.statement(block.expect("a block comes first"), &line),
            }
        }
        parser.graph
    }
}

impl Parser {
    fn block(&mut self, term: &Term<'_>) -> Block {
        *self.blocks.entry(term.word.into()).or_insert_with(|| self.graph.new_block())
    }

    fn begin_block(&mut self, label: &Term<'_>, rest: &[Term<'_>]) -> Block {
        let block = self.block(label);
        for term in rest {
            let (name, ty) = match &term.parts[..] {
                _ if term.word == "cold" => {
                    self.graph[block].is_cold = true;
                    continue;
                }
                [name] => (name.word, named(term, &[Type::Tagged, Type::Double])),
                _ => (term.word, Type::Word),
            };
            self.nodes.insert(name.into(), self.graph.parameter(block, ty));
        }
        block
    }

    fn exit(&mut self, term: &Term<'_>) -> ExitId {
        let blank = || Exit::at(0, 0, ExitReason::Bail);
        *self.exits.entry(term.word.into()).or_insert_with(|| self.graph.add_exit(blank()))
    }

    fn describe_exit(&mut self, label: &Term<'_>, rest: &[Term<'_>]) {
        let exit = self.exit(label);
        for pair in rest.windows(2) {
            let Some(slot) = pair[0].word.strip_prefix('r').and_then(|slot| slot.parse().ok()) else {
                continue;
            };
            let pending = match (pair[1].word, &pair[1].parts[..]) {
                ("Payload", [tag, node]) => Pending::Payload(Self::tag(tag), self.node(node)),
                ("Double", [node]) => Pending::Double(self.node(node)),
                ("Number", [node]) => Pending::Number(self.node(node)),
                (_, parts) => Pending::Tagged(self.node(&parts[0])),
            };
            self.graph[exit].stores.push((slot, pending));
        }
    }

    fn tag(term: &Term<'_>) -> Tag {
        named(term, &[Tag::Int, Tag::Bool, Tag::Cell, Tag::String, Tag::Object])
    }

    fn node(&mut self, term: &Term<'_>) -> Node {
        if let Some(&node) = self.nodes.get(term.word) {
            node
        } else if let Ok(int) = term.word.parse::<i32>() {
            self.graph.word(int as u32)
        } else if let Some(Ok(bits)) =
            term.word.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16))
        {
            self.graph.constant(Type::Tagged, bits, Origin::Engine)
        } else {
            let double: f64 = term.word.parse().unwrap_or_else(|_| panic!("{} is not defined", term.word));
            self.graph.constant(Type::Double, double.to_bits(), Origin::Script)
        }
    }

    fn test(&mut self, term: &Term<'_>) -> Test {
        use Comparison::*;
        let [comparison, left, right] = &term.parts[..] else { panic!("{term:?} is not a test") };
        let pairs = [Equal, Less, Greater, Below, Above, AnyBits, FloatEqual, FloatLess]
            .map(|one| [one, one.negated()]);
        Test(named(comparison, pairs.as_flattened()), self.node(left), self.node(right))
    }

    fn place(&mut self, term: &Term<'_>) -> Place {
        let number = |term: &Term<'_>| term.word.parse().expect("an offset");
        match (term.word, &term.parts[..]) {
            ("Frame", [offset]) => Place::Frame(number(offset)),
            ("Heap", [base, offset]) => Place::Heap(self.node(base), number(offset)),
            ("Indexed", [base, index, scale]) => {
                let scale = named(scale, &[Scale::One, Scale::Two, Scale::Four, Scale::Eight]);
                Place::Indexed(self.node(base), self.node(index), scale)
            }
            _ => panic!("{term:?} is not a place"),
        }
    }

    fn region(term: &Term<'_>, place: Place) -> Region {
        use Region::*;
        let hash =
            if let Place::Frame(offset) | Place::Heap(_, offset) = place { (offset / 8) as u8 } else { 0 };
        match term.word {
            "Frame" => Frame(hash),
            "Property" => Property(hash),
            "Variable" => Variable(hash),
            _ => named(
                term,
                &[
                    Immutable, TextLength, Volatile, Shape, Overflow, Storage, Length, Element, Text, Bytes,
                    Settled,
                ],
            ),
        }
    }

    fn op(&mut self, line: &[Term<'_>]) -> Op {
        use BinaryOp::*;
        match (line[0].word, &line[0].parts[..], &line[1..]) {
            ("Load", _, [width, region, place]) => {
                let place = self.place(place);
                Op::Load(access(width), place, Self::region(region, place))
            }
            ("Store", _, [width, region, place, value]) => {
                let place = self.place(place);
                Op::Store(access(width), place, Self::region(region, place), self.node(value))
            }
            ("TagOf", [node], _) => Op::TagOf(self.node(node)),
            ("Payload", [node], _) => Op::Payload(self.node(node)),
            ("Box", [tag, node], _) => Op::Box(Self::tag(tag), self.node(node)),
            ("BoxDouble", [node], _) => Op::BoxDouble(self.node(node)),
            ("UnboxDouble", [node], _) => Op::UnboxDouble(self.node(node)),
            ("IntToDouble", [node], _) => Op::IntToDouble(self.node(node)),
            ("Truncate", [node], _) => Op::Truncate(self.node(node)),
            ("Binary", [op, left, right], _) => {
                let op = named(
                    op,
                    &[Add, Sub, Mul, And, Or, Xor, Shl, Shr, Sar, FloatAdd, FloatSub, FloatMul, FloatDiv],
                );
                Op::Binary(op, self.node(left), self.node(right))
            }
            ("Checked", [op, left, right, exit], _) => {
                let op = named(op, &[CheckedOp::Add, CheckedOp::Sub, CheckedOp::Mul]);
                Op::Checked(op, self.node(left), self.node(right), self.exit(exit))
            }
            ("SetIf", [test], _) => Op::SetIf(self.test(test)),
            ("Select", [test, left, right], _) => {
                Op::Select(self.test(test), self.node(left), self.node(right))
            }
            ("Guard", [test, exit], _) => Op::Guard(self.test(test), self.exit(exit)),
            // Their operands say nothing to a pass.
            ("Step", ..) => Op::Step { base: 0, pc: 0 },
            ("IsolatedCall", ..) => Op::IsolatedCall { base: 0, target: Default::default() },
            _ => panic!("{line:?} is not an operation that can be parsed"),
        }
    }

    fn statement(&mut self, block: Block, line: &[Term<'_>]) {
        let terminator = match (line[0].word, &line[0].parts[..]) {
            ("Jump", [target, arguments @ ..]) => {
                Terminator::Jump(self.block(target), arguments.iter().map(|node| self.node(node)).collect())
            }
            ("Branch", [test, if_true, if_false]) => {
                Terminator::Branch(self.test(test), self.block(if_true), self.block(if_false))
            }
            ("Return", [node]) => Terminator::Return(self.node(node)),
            ("Exit", [exit]) => Terminator::Exit(self.exit(exit)),
            _ => {
                let op = self.op(line);
                self.graph.push(block, op);
                return;
            }
        };
        self.graph.finish(block, terminator);
    }
}
