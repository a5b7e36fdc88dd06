//! Exits and polls. An exit's code stores only what the running code alone knows; in optimised code the
//! rest is described by a [`Departure`], and done by the engine.

use alloc::boxed::Box;

use ferrite_js_mir::{self as mir, Access, Address, BinaryOp, Comparison, Condition, Tier, UnaryOp};
use ferrite_js_vm::{Value, Vm};

use super::Selector;
use crate::context::Context;
use crate::ir::{ExitId, ExitReason, Graph, Node, Pending, RemovedObject};
use crate::runtime;

/// The most fuel that a loop keeps in a register. A collection that is due waits until that is spent.
const ALLOWANCE: u32 = 2048;

/// What is left to do once an exit has been taken. The fields are as in [`Exit`](crate::ir::Exit).
#[derive(Clone, Debug)]
pub struct Departure {
    pub reason: ExitReason,
    pub base: u32,
    pub pc: u32,
    pub unpaid_fuel: u32,
    /// The slots that the exit's code did not store, and their bits.
    pub constants: Box<[(u32, u64)]>,
    pub objects: Box<[RemovedObject]>,
    pub references: Box<[(u32, usize)]>,
    pub context: Context,
}

impl Departure {
    /// The memory that it takes.
    pub fn size(&self) -> usize {
        let objects = self.objects.iter().map(|object| size_of_val(object) + size_of_val(&object.fields[..]));
        size_of::<Self>()
            + size_of_val(&*self.constants)
            + size_of_val(&*self.references)
            + objects.sum::<usize>()
    }

    pub(super) fn new(graph: &Graph, tier: Tier, exit: ExitId) -> Self {
        let exit = &graph[exit];
        let constant =
            |&(slot, pending): &(u32, Pending)| Some((slot, described_bits(graph, tier, pending)?));
        Self {
            reason: exit.reason,
            base: exit.base,
            pc: exit.pc,
            unpaid_fuel: exit.unpaid_fuel,
            constants: exit.stores.iter().filter_map(constant).collect(),
            objects: exit.objects.as_slice().into(),
            references: exit.references.as_slice().into(),
            context: exit.context.clone(),
        }
    }
}

/// The bits of a value that the engine stores. The lazy tier's exits get linked, so they store everything.
fn described_bits(graph: &Graph, tier: Tier, mut pending: Pending) -> Option<u64> {
    let bits = graph.bits(*pending.node_mut()).filter(|_| tier != Tier::Lazy)?;
    Some(match pending {
        Pending::Tagged(_) | Pending::Double(_) => bits,
        Pending::Payload(tag, _) => (tag as u64) << 32 | bits,
        Pending::Number(_) => Value::number(f64::from_bits(bits)).bits(),
    })
}

impl Selector<'_> {
    fn store_for(&mut self, exit: ExitId) {
        let (graph, tier) = (self.graph, self.tier);
        let stores = graph[exit].stores.iter().filter(|store| described_bits(graph, tier, store.1).is_none());
        for &(slot, pending) in stores {
            let (access, value) = match pending {
                // The stores before this one may have overwritten a slot of the stack, but nothing else.
                Pending::Tagged(node) => {
                    match self.source_of(node).filter(|source| source.space == mir::Space::Heap) {
                        Some(source) => (Access::I64, self.f.load(Access::I64, source)),
                        None => (Access::I64, self.value(node)),
                    }
                }
                Pending::Payload(tag, node) => {
                    let payload = self.value(node);
                    (Access::I64, self.f.pack(tag as u32, payload))
                }
                Pending::Double(node) => (Access::F64, self.value(node)),
                Pending::Number(node) => (Access::I64, self.box_number(node)),
            };
            self.f.store(access, Address::frame(8 * slot as i32), value);
        }
    }

    pub(super) fn leave(&mut self, exit: ExitId) {
        self.store_for(exit);
        if let Some(allowance) = self.graph[exit].allowance {
            let allowance = self.value(allowance);
            self.deposit(allowance);
        }
        self.f.exit(self.tokens[exit.index()]);
    }

    /// A block that takes the exit.
    pub(super) fn exit(&mut self, exit: ExitId) -> mir::Block {
        let existing = self.exit_blocks[exit.index()].filter(|&(_, epoch)| epoch == self.epoch);
        let block = existing.map_or_else(|| self.cold(|this| this.leave(exit)), |(block, _)| block);
        self.exit_blocks[exit.index()] = Some((block, self.epoch));
        block
    }

    fn poll(&mut self, exit: ExitId) {
        self.store_for(exit);
        let size = self.f.u32(8 * self.graph.extent);
        // A profiler finds the inlined frames by the exit.
        let token = cfg!(feature = "debug").then(|| self.f.u32(self.tokens[exit.index()]));
        let arguments: heapless::Vec<_, 2> = [size].into_iter().chain(token).collect();
        let may_go_on = self.f.call_helper(runtime::poll, &arguments);
        let (may_go_on, stop) =
            (self.f.unary(UnaryOp::Low, may_go_on), self.f.exit_block(self.tokens[exit.index()]));
        self.require(Comparison::NotEqual, may_go_on, 0, stop);
    }

    pub(super) fn tick(&mut self, cost: u32, exit: ExitId) {
        let done = self.f.block();
        let poll = self.cold(|this| {
            this.poll(exit);
            this.f.jump(done, &[]);
        });
        self.f.count_down(Vm::TICKS as i32, cost as i32, poll);
        self.join(done, &[]);
    }

    pub(super) fn deposit(&mut self, amount: mir::Value) -> mir::Value {
        let ticks = self.f.load(Access::I32, Address::context(Vm::TICKS as i32));
        let ticks = self.f.binary(BinaryOp::Add, ticks, amount);
        self.f.store(Access::I32, Address::context(Vm::TICKS as i32), ticks);
        ticks
    }

    pub(super) fn withdraw(&mut self) -> mir::Value {
        let (ticks, most) =
            (self.f.load(Access::I32, Address::context(Vm::TICKS as i32)), self.f.u32(ALLOWANCE));
        let allowance = self.f.select(Condition::new(Comparison::Less, ticks, most), ticks, most);
        let rest = self.f.binary(BinaryOp::Sub, ticks, allowance);
        self.f.store(Access::I32, Address::context(Vm::TICKS as i32), rest);
        allowance
    }

    pub(super) fn spend(&mut self, allowance: Node, cost: u32, exit: ExitId) -> mir::Value {
        let allowance = self.value(allowance);
        let left = self.add(allowance, cost.wrapping_neg());
        let is_enough = self.compare(Comparison::GreaterOrEqual, left, 0);
        let (enough, done) = (self.f.block(), self.f.block());
        let refill = self.cold(|this| {
            let ticks = this.deposit(left);
            let has_more = this.compare(Comparison::GreaterOrEqual, ticks, 0);
            this.unless(has_more, |this| this.poll(exit));
            let allowance = this.withdraw();
            this.f.jump(done, &[allowance]);
        });
        // As a branch, the test can be the jump that closes the loop.
        self.f.branch(is_enough, enough, refill);
        self.f.switch_to(enough);
        self.join(done, &[left]);
        self.f.parameter(done, mir::Type::I32)
    }
}
