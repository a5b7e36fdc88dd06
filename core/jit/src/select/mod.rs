//! Turns typed IR into machine IR. The layouts of values, frames and the allocator end here.
//!
//! A value that is loaded only to be taken apart is never loaded whole: while nothing has been stored
//! since, its halves are read from memory, and an exit that needs all of it reads it again.

mod calls;
mod exits;
mod late;
mod numbers;
mod tables;

use alloc::vec::Vec;

use ferrite_js_mir::{
    self as mir, Access, Address, BinaryOp, Comparison, Condition, EXITED, Function, Tier, UnaryOp,
};
use ferrite_js_vm::{Age, RawCell, Tag, Vm};

pub use calls::select_uncompiled_entry;
pub use exits::Departure;

use self::late::{find_late_nodes, is_step};
use crate::ir::{Block, ExitId, Graph, Node, Op, Origin, Place, Terminator, Test, Type};
use crate::leaves::Leaf;
use crate::runtime::{self, TOKEN_PENDING};

const _: () = assert!(EXITED >> 32 == Tag::Exit as u64);

/// The exits that a graph can take, in the order of their tokens.
pub fn exits_in_use(graph: &Graph) -> Vec<ExitId> {
    let mut is_seen = alloc::vec![false; graph.exit_count()];
    let exits = graph.order.iter().flat_map(|&block| graph.exits_of(block));
    exits.filter(|exit| !core::mem::replace(&mut is_seen[exit.index()], true)).collect()
}

/// Fills `function`, giving each of `exits` its token. It returns what is left to do after each.
pub fn select(
    graph: &Graph,
    tier: Tier,
    exits: &[ExitId],
    tokens: &[u32],
    function: &mut Function,
) -> Vec<Departure> {
    function.clear(if graph.is_entry() { mir::Kind::Entry } else { mir::Kind::Continuation }, tier);
    let mut selector = Selector {
        graph,
        tier,
        f: function,
        values: alloc::vec![None; graph.node_count()],
        load_epochs: alloc::vec![0; graph.node_count()],
        epoch: 0,
        epoch_count: 0,
        first_epochs: alloc::vec![None; graph.block_count()],
        predecessor_counts: alloc::vec![0; graph.block_count()],
        blocks: alloc::vec![None; graph.block_count()],
        tokens: alloc::vec![TOKEN_PENDING; graph.exit_count()],
        exit_blocks: alloc::vec![None; graph.exit_count()],
        pending: None,
        is_late: if tier == Tier::Lazy { Vec::new() } else { find_late_nodes(graph) },
    };
    exits.iter().zip(tokens).for_each(|(exit, &token)| selector.tokens[exit.index()] = token);
    graph
        .order
        .iter()
        .flat_map(|&block| graph[block].terminator.successors())
        .for_each(|next| selector.predecessor_counts[next.index()] += 1);
    selector.blocks[graph.order[0].index()] = Some(mir::Block::ENTRY);
    graph.order.iter().for_each(|&block| selector.select_block(block));
    exits.iter().map(|&exit| Departure::new(graph, tier, exit)).collect()
}

struct Selector<'a> {
    graph: &'a Graph,
    tier: Tier,
    f: &'a mut Function,
    values: Vec<Option<mir::Value>>,
    /// When each load was made. A new epoch starts at each join, and wherever memory may change.
    load_epochs: Vec<u32>,
    epoch: u32,
    epoch_count: u32,
    first_epochs: Vec<Option<u32>>,
    predecessor_counts: Vec<u32>,
    blocks: Vec<Option<mir::Block>>,
    tokens: Vec<u32>,
    /// Each exit's block, with the epoch that it is good for.
    exit_blocks: Vec<Option<(mir::Block, u32)>>,
    pending: Option<mir::Block>,
    is_late: Vec<bool>,
}

fn machine_type(ty: Option<Type>) -> mir::Type {
    match ty {
        Some(Type::Word) => mir::Type::I32,
        Some(Type::Double) => mir::Type::F64,
        Some(Type::Tagged) | None => mir::Type::I64,
    }
}

impl Selector<'_> {
    fn block(&mut self, block: Block) -> mir::Block {
        self.blocks[block.index()].unwrap_or_else(|| {
            let (data, selected) = (&self.graph[block], self.f.block());
            for &parameter in &data.parameters {
                let ty = machine_type(self.graph.type_of(parameter));
                self.values[parameter.index()] = Some(self.f.parameter(selected, ty));
            }
            if data.is_cold {
                self.f.mark_cold(selected);
            }
            *self.blocks[block.index()].insert(selected)
        })
    }

    fn select_block(&mut self, block: Block) {
        let (data, selected) = (&self.graph[block], self.block(block));
        self.f.switch_to(selected);
        self.begin_epoch(block);
        // Adding a constant waits until the sum is needed, by when its operand's register is often free.
        let (mut steps, mut waiting) = (Vec::<Node>::new(), heapless::Vec::<Node, 4>::new());
        for &node in &data.nodes {
            let op = self.graph[node];
            if self.is_late.get(node.index()) == Some(&true) {
                continue;
            }
            { op }.for_each_operand(|operand| {
                if let Some(position) = waiting.iter().position(|sum| sum == operand) {
                    self.compute_now(waiting.remove(position));
                }
            });
            if self.tier != Tier::Lazy && is_step(self.graph, op) && waiting.push(node).is_ok() {
                continue;
            } else if let (Op::Spend { .. } | Op::Tick { .. }, Terminator::Jump(_, arguments)) =
                (op, &data.terminator)
            {
                steps.extend(arguments.iter().filter(|step| self.is_late.get(step.index()) == Some(&true)));
                steps.iter().for_each(|&step| self.compute_now(step));
            }
            self.load_epochs[node.index()] = self.epoch;
            self.values[node.index()] = self.op(op);
            let may_collect = matches!(op, Op::Tick { .. } | Op::Spend { .. });
            if may_collect || op.effects() != crate::regions::Effects::NONE {
                self.new_epoch();
            }
        }
        waiting.into_iter().for_each(|sum| self.compute_now(sum));
        match &data.terminator {
            Terminator::Unfinished => unreachable!("a listed block is finished"),
            Terminator::Jump(target, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|&node| self.value(node)).collect();
                let target = self.block(*target);
                self.f.jump(target, &arguments);
            }
            &Terminator::Branch(test, if_true, if_false) => {
                let (condition, if_true, if_false) =
                    (self.condition(test), self.block(if_true), self.block(if_false));
                self.f.branch(condition, if_true, if_false);
            }
            Terminator::Switch(index, table) => {
                let (index, mut table) =
                    (self.value(*index), table.iter().map(|&next| self.block(next)).collect::<Vec<_>>());
                let default = table.pop().expect("a switch has a default");
                self.f.switch(index, &table, default);
            }
            &Terminator::Return(node) => {
                let value = self.value(node);
                self.f.ret(value);
            }
            &Terminator::Exit(exit) => self.leave(exit),
        }
        steps.iter().for_each(|step| self.values[step.index()] = None);
        for next in data.terminator.successors().filter(|next| self.predecessor_counts[next.index()] == 1) {
            self.first_epochs[next.index()] = Some(self.epoch);
        }
    }

    fn compute_now(&mut self, sum: Node) {
        self.values[sum.index()] = Some(self.value(sum));
    }

    fn new_epoch(&mut self) {
        self.epoch_count += 1;
        self.epoch = self.epoch_count;
    }

    fn begin_epoch(&mut self, block: Block) {
        match self.first_epochs[block.index()] {
            Some(epoch) => self.epoch = epoch,
            None => self.new_epoch(),
        }
    }

    /// Each use of a constant gets its own, so that none holds a register for long.
    fn value(&mut self, node: Node) -> mir::Value {
        match self.graph[node] {
            // A script chooses only the lower half of an int32.
            Op::Const(Type::Tagged, bits, Origin::Script) if bits >> 32 == Tag::Int as u64 => {
                let int = self.f.untrusted_i32(bits as i32);
                self.f.pack(Tag::Int as u32, int)
            }
            Op::Binary(op, counter, step) if self.values[node.index()].is_none() => {
                let (counter, step) = (self.value(counter), self.value(step));
                self.f.binary(op, counter, step)
            }
            op @ (Op::IntToDouble(_) | Op::UintToDouble(_)) if self.values[node.index()].is_none() => {
                self.op(op).expect("a conversion has a result")
            }
            Op::Const(ty, bits, origin) => {
                self.f.constant(machine_type(Some(ty)), bits, origin == Origin::Script)
            }
            _ => self.values[node.index()].expect("the verifier saw a result here"),
        }
    }

    fn condition(&mut self, Test(comparison, left, right): Test) -> Condition {
        Condition::new(comparison, self.value(left), self.value(right))
    }

    fn compare(&mut self, comparison: Comparison, word: mir::Value, constant: u32) -> Condition {
        Condition::new(comparison, word, self.f.u32(constant))
    }

    fn require(&mut self, comparison: Comparison, word: mir::Value, constant: u32, otherwise: mir::Block) {
        let condition = self.compare(comparison, word, constant);
        self.f.guard(condition, otherwise);
    }

    fn add(&mut self, word: mir::Value, constant: u32) -> mir::Value {
        let constant = self.f.u32(constant);
        self.f.binary(BinaryOp::Add, word, constant)
    }

    fn address(&mut self, place: Place) -> Address {
        match place {
            Place::Frame(offset) => Address::frame(offset),
            Place::Engine(offset) => Address::context(offset as i32),
            Place::Heap(base, offset) => Address::heap(self.value(base), offset),
            Place::Indexed(base, index, scale) => {
                Address::heap(self.value(base), 0).indexed(self.value(index), scale)
            }
        }
    }

    /// Where a whole value was loaded from, if it is still there.
    fn source_of(&mut self, node: Node) -> Option<Address> {
        match self.graph[node] {
            Op::Load(Access::I64, place, _) if self.load_epochs[node.index()] == self.epoch => {
                Some(self.address(place))
            }
            _ => None,
        }
    }

    /// One half of a whole value, or all of it as a double.
    fn part(&mut self, node: Node, op: UnaryOp) -> mir::Value {
        let Some(mut address) = self.source_of(node) else {
            let value = self.value(node);
            return self.f.unary(op, value);
        };
        address.offset += if op == UnaryOp::High { 4 } else { 0 };
        self.f.load(if op == UnaryOp::BitsToFloat { Access::F64 } else { Access::I32 }, address)
    }

    /// Builds a cold block, and comes back to the current one.
    fn cold(&mut self, build: impl FnOnce(&mut Self)) -> mir::Block {
        let (current, block) = (self.f.current_block(), self.f.cold_block());
        self.f.switch_to(block);
        build(self);
        self.f.switch_to(current);
        block
    }

    /// Ends the current block by going on in `block`.
    fn join(&mut self, block: mir::Block, arguments: &[mir::Value]) {
        self.f.jump(block, arguments);
        self.f.switch_to(block);
    }

    /// Runs `mend` out of line unless the condition holds.
    fn unless(&mut self, condition: Condition, mend: impl FnOnce(&mut Self)) {
        let done = self.f.block();
        let detour = self.cold(|this| {
            mend(this);
            this.f.jump(done, &[]);
        });
        self.f.guard(condition, detour);
        self.join(done, &[]);
    }

    /// Gives what `common` does if the condition holds, and otherwise what `rare` does out of line.
    fn either(
        &mut self,
        condition: Condition,
        common: impl FnOnce(&mut Self) -> mir::Value,
        rare: impl FnOnce(&mut Self) -> mir::Value,
    ) -> mir::Value {
        let done = self.f.block();
        let detour = self.cold(|this| {
            let value = rare(this);
            this.f.jump(done, &[value]);
        });
        self.f.guard(condition, detour);
        let value = common(self);
        let result = self.f.parameter(done, self.f.type_of(value));
        self.join(done, &[value]);
        result
    }

    fn unary(&mut self, op: UnaryOp, node: Node) -> mir::Value {
        let value = self.value(node);
        self.f.unary(op, value)
    }

    fn op(&mut self, op: Op) -> Option<mir::Value> {
        Some(match op {
            Op::FrameOffset => self.f.frame_offset(),
            Op::Load(access, place, _) => {
                let address = self.address(place);
                self.f.load(access, address)
            }
            Op::TagOf(node) => self.part(node, UnaryOp::High),
            Op::Payload(node) => self.part(node, UnaryOp::Low),
            Op::UnboxDouble(node) => self.part(node, UnaryOp::BitsToFloat),
            Op::Box(tag, node) => {
                let payload = self.value(node);
                self.f.pack(tag as u32, payload)
            }
            Op::BoxDouble(node) => self.unary(UnaryOp::FloatToBits, node),
            Op::BoxNumber(node) => self.box_number(node),
            Op::NumberToDouble(node) => self.number_to_double(node),
            Op::IntToDouble(node) => self.unary(UnaryOp::IntToFloat, node),
            Op::UintToDouble(node) => {
                let wide = self.unary(UnaryOp::ZeroExtend, node);
                self.f.unary(UnaryOp::IntToFloat, wide)
            }
            Op::Truncate(node) => self.unary(UnaryOp::ToInt32, node),
            Op::Unary(op, node) => self.unary(op, node),
            Op::Binary(op, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                self.f.binary(op, left, right)
            }
            Op::Checked(op, left, right, exit) => {
                let (exit, left, right) = (self.exit(exit), self.value(left), self.value(right));
                self.f.checked(op, left, right, exit)
            }
            Op::SetIf(test) => {
                let condition = self.condition(test);
                self.f.set_if(condition)
            }
            Op::Select(test, left, right) => {
                let (condition, left, right) = (self.condition(test), self.value(left), self.value(right));
                self.f.select(condition, left, right)
            }
            Op::CallPure(function, left, right) => self.call_pure(function, left, right),
            Op::Allocate(class, exit) => self.allocate(class, exit),
            Op::Probe { storage, key, hash, is_text } => self.probe(storage, key, hash, is_text),
            Op::Leaf(leaf, arguments) => self.call_leaf(leaf, &arguments),
            Op::LeafUnless(test, shortcut, leaf, arguments) => {
                let (shortcut, condition) = (self.value(shortcut), self.condition(test));
                self.either(condition, |_| shortcut, |this| this.call_leaf(leaf, &arguments))
            }
            Op::Call { callee, base } => self.call(callee, 8 * base),
            Op::Step { base, pc } => {
                let next = self.call_fallible(runtime::step, &[8 * base, pc]);
                self.f.unary(UnaryOp::Low, next)
            }
            Op::StepOut { base, pc } => self.call_fallible(runtime::step, &[8 * base, pc]),
            Op::IsolatedStep { base, pc, code } => {
                let arguments = [self.f.u32(8 * base), self.f.u32(pc), self.value(code)];
                self.f.call_helper(runtime::step_in_isolation, &arguments)
            }
            Op::IsolatedCall { base, target } => {
                let arguments = [self.f.u32(8 * base), self.f.u64(target.0)];
                self.f.call_helper(runtime::call_in_isolation, &arguments)
            }
            Op::Withdraw => self.withdraw(),
            Op::Spend { allowance, cost, exit } => self.spend(allowance, cost, exit),
            _ => {
                self.effect(op);
                return None;
            }
        })
    }

    fn effect(&mut self, op: Op) {
        match op {
            Op::Store(access, place, _, node) | Op::Initialize(access, place, node) => {
                let (access, node) = match self.graph[node] {
                    Op::BoxDouble(double) => (Access::F64, double),
                    _ => (access, node),
                };
                let (address, value) = (self.address(place), self.value(node));
                self.f.store(access, address, value);
            }
            Op::Barrier { owner, slot, tag } => self.barrier(owner, slot, tag),
            Op::Guard(test, exit) => {
                let (exit, condition) = (self.exit(exit), self.condition(test));
                self.f.guard(condition, exit);
            }
            Op::CheckSign { product, factors, exit } => self.check_sign(product, factors, exit),
            Op::Ensure { test, leaf, arguments, exit } => {
                let (exit, condition) = (self.exit(exit), self.condition(test));
                self.unless(condition, |this| {
                    let result = this.call_leaf(leaf, &arguments);
                    let tag = this.f.unary(UnaryOp::High, result);
                    this.require(Comparison::NotEqual, tag, Tag::Exit as u32, exit);
                });
            }
            Op::InvalidationPoint(exit) => {
                let exit = self.exit(exit);
                self.invalidation_point(exit);
            }
            Op::Prologue(prologue) => self.prologue(prologue),
            Op::Tick { cost, exit } => self.tick(cost, exit),
            Op::Deposit(node) => {
                let amount = self.value(node);
                self.deposit(amount);
            }
            _ => unreachable!("{op:?} has a result"),
        }
    }

    fn call_leaf(&mut self, leaf: Leaf, arguments: &[Node]) -> mir::Value {
        let (helper, count) = leaf.helper();
        let arguments: heapless::Vec<_, 3> =
            arguments[..count].iter().map(|&node| self.value(node)).collect();
        self.f.call_helper(helper, &arguments)
    }

    fn allocate(&mut self, class: ferrite_js_arena::SizeClass, exit: ExitId) -> mir::Value {
        let (run, exit) = (Vm::run_offset(class) as i32, self.exit(exit));
        let cursor = self.f.load(Access::I32, Address::context(run));
        let limit = self.f.load(Access::I32, Address::context(run + 4));
        let bump = |this: &mut Self| {
            let next = this.add(cursor, class.size());
            this.f.store(Access::I32, Address::context(run), next);
            cursor
        };
        self.either(Condition::new(Comparison::NotEqual, cursor, limit), bump, |this| {
            let size = this.f.u32(class.size());
            let cell = this.f.call_helper(runtime::allocate, &[size]);
            let cell = this.f.unary(UnaryOp::Low, cell);
            this.require(Comparison::NotEqual, cell, 0, exit);
            cell
        })
    }

    /// An owner that is stored to often is young or remembered, unless it is a large array or holds numbers.
    fn barrier(&mut self, owner: Node, slot: Place, tag: Option<Node>) {
        let done = self.f.block();
        let is_element = matches!(slot, Place::Indexed(..));
        if let Some(tag) = tag.filter(|_| is_element) {
            let (tag, check) = (self.value(tag), self.f.block());
            let is_reference = self.compare(Comparison::AboveOrEqual, tag, Tag::Cell as u32);
            self.f.branch(is_reference, check, done);
            self.f.switch_to(check);
        }
        let remember = self.cold(|this| {
            if tag.is_some() && !is_element {
                let mut high = this.address(slot);
                high.offset += 4;
                let (tag, skip) = (this.f.load(Access::I32, high), this.cold(|this| this.f.jump(done, &[])));
                this.require(Comparison::AboveOrEqual, tag, Tag::Cell as u32, skip);
            }
            let (base, offset) = match slot {
                Place::Indexed(base, index, scale) => {
                    let (index, shift) = (this.value(index), this.f.u32((scale as u32).ilog2()));
                    (this.value(base), this.f.binary(BinaryOp::Shl, index, shift))
                }
                Place::Heap(base, offset) => (this.value(base), this.f.i32(offset)),
                Place::Frame(_) | Place::Engine(_) => unreachable!("roots need no barrier"),
            };
            let arguments = [this.value(owner), this.f.binary(BinaryOp::Add, base, offset)];
            this.f.call_helper(runtime::remember, &arguments);
            this.f.jump(done, &[]);
        });
        let address = self.address(Place::field(owner, RawCell::AGE));
        let age = self.f.load(Access::U8, address);
        self.require(Comparison::NotEqual, age, Age::Old as u32, remember);
        self.join(done, &[]);
    }
}
