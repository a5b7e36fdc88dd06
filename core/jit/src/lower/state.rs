//! What the lowering knows at one point of a path.
//!
//! The slots of the stack are numbered from the outermost frame's start, and an inlined frame is exactly
//! where the interpreter would put it, header and all. A slot holds an [`Operand`], which has whichever
//! forms have been computed so far. A write stays off the stack until something needs it there.
//!
//! An operand that has no form is in a stored slot, and nowhere else. A slot that the state does not
//! mention is dead, or holds its value.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use ferrite_js_vm::{Shape, Value};

use crate::ir::{Layout, Node};
use crate::types::Types;

/// A value, within one state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Operand(u32);

#[derive(Clone, Copy)]
pub struct Facts<'s> {
    /// Operands of different states with one id are the same value.
    pub id: u32,
    pub types: Types,
    pub constant: Option<Value<'s>>,
    /// An object's shared shape, until anything runs that could change it.
    pub shape: Option<Shape<'s>>,
    /// One that it had before that.
    pub former_shape: Option<Shape<'s>>,
    /// Allocated since the last point that could collect, so it needs no barrier.
    pub is_young: bool,
    /// An environment that a closure has been made over.
    pub is_captured: bool,
    pub tagged: Option<Node>,
    pub payload: Option<Node>,
    /// Its numeric value; for an int32, a conversion.
    pub double: Option<Node>,
    /// Its place among the state's objects, while it has not been allocated.
    pub object: Option<usize>,
}

impl<'s> Facts<'s> {
    fn latest_shape(&self) -> Option<Shape<'s>> {
        self.shape.or(self.former_shape)
    }

    fn forget_shape(&mut self) {
        self.former_shape = self.shape.take().or(self.former_shape);
    }

    /// What holds of both. It keeps this one's id, and is not virtual.
    pub fn common(self, other: &Self) -> Self {
        let types = self.types | other.types;
        let shared = |own: Option<Node>, its| own.filter(|_| own == its && self.id == other.id);
        Self {
            id: self.id,
            types,
            constant: self.constant.filter(|_| self.constant == other.constant),
            shape: self.shape.filter(|_| self.shape == other.shape),
            former_shape: self.latest_shape().filter(|_| self.latest_shape() == other.latest_shape()),
            is_young: self.is_young && other.is_young,
            is_captured: self.is_captured && other.is_captured,
            tagged: shared(self.tagged, other.tagged),
            payload: shared(self.payload, other.payload),
            double: shared(self.double, other.double).filter(|_| types.is_within(Types::NUMBER)),
            object: None,
        }
    }

    pub fn new(id: u32, types: Types) -> Self {
        let (tagged, payload, double) = (None, None, None);
        Self {
            id,
            types,
            constant: None,
            shape: None,
            former_shape: None,
            is_young: false,
            is_captured: false,
            tagged,
            payload,
            double,
            object: None,
        }
    }

    /// Whether the whole value can be had without reading the stack.
    pub fn has_form(&self) -> bool {
        self.constant.is_some()
            || self.object.is_some()
            || self.tagged.is_some()
            || (self.payload.is_some() && self.types.tag().is_some())
            || (self.double.is_some() && self.types.contains(Types::DOUBLE))
    }

    /// Forgets what only holds until a collection, or until other code runs.
    pub fn forget_heap(&mut self) {
        self.forget_shape();
        self.is_young = false;
    }

    pub fn forget_forms(&mut self) {
        (self.tagged, self.payload, self.double) = (None, None, None);
    }
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub operand: Operand,
    pub is_stored: bool,
}

/// An object that nothing but this state can see, and that so need not exist.
#[derive(Clone)]
pub struct VirtualObject {
    pub layout: Layout,
    /// Where it was made, in the same terms for each attempt at one compilation.
    pub site: u32,
    pub fields: Vec<Operand>,
}

#[derive(Clone, Default)]
pub struct State<'s> {
    operands: Vec<Facts<'s>>,
    pub slots: Vec<Option<Slot>>,
    pub objects: Vec<VirtualObject>,
    /// The fuel that is in a register, and the fuel that has been used but not yet taken from anywhere.
    pub allowance: Option<Node>,
    pub unpaid_fuel: u32,
    /// For how many instructions this path has been kept apart from another.
    pub time_apart: u32,
}

impl<'s> Index<Operand> for State<'s> {
    type Output = Facts<'s>;

    fn index(&self, operand: Operand) -> &Facts<'s> {
        &self.operands[operand.0 as usize]
    }
}

impl<'s> IndexMut<Operand> for State<'s> {
    fn index_mut(&mut self, operand: Operand) -> &mut Facts<'s> {
        &mut self.operands[operand.0 as usize]
    }
}

impl<'s> State<'s> {
    pub fn with_room_for(slot_count: u32) -> Self {
        let (operands, slots) = (Vec::with_capacity(12), Vec::with_capacity(slot_count.min(64) as usize + 8));
        Self { operands, slots, ..Self::default() }
    }

    pub fn add(&mut self, facts: Facts<'s>) -> Operand {
        self.operands.push(facts);
        Operand(self.operands.len() as u32 - 1)
    }

    pub fn all_facts(&mut self) -> impl Iterator<Item = &mut Facts<'s>> {
        self.operands.iter_mut()
    }

    pub fn slot(&self, slot: u32) -> Option<Slot> {
        self.slots.get(slot as usize).copied().flatten()
    }

    pub fn set_slot(&mut self, slot: u32, operand: Operand, is_stored: bool) {
        self.slots.resize(self.slots.len().max(slot as usize + 1), None);
        self.slots[slot as usize] = Some(Slot { operand, is_stored });
    }

    /// The slots that it mentions.
    pub fn live_slots(&self) -> impl Iterator<Item = (u32, Slot)> + '_ {
        (0..).zip(&self.slots).filter_map(|(index, slot)| Some((index, (*slot)?)))
    }

    pub fn object(&self, operand: Operand) -> Option<&VirtualObject> {
        self[operand].object.map(|index| &self.objects[index])
    }

    pub fn object_mut(&mut self, operand: Operand) -> Option<&mut VirtualObject> {
        self[operand].object.map(|index| &mut self.objects[index])
    }

    /// The slots that `is_picked` picks are dead, or have been written on the stack.
    pub fn forget_slots(&mut self, is_picked: impl Fn(u32) -> bool) {
        (0..).zip(&mut self.slots).filter(|(index, _)| is_picked(*index)).for_each(|(_, slot)| *slot = None);
    }

    pub fn forget_shapes(&mut self) {
        self.operands.iter_mut().for_each(Facts::forget_shape);
    }

    /// After a call out, with everything stored: values are read from the stack again, and only what
    /// cannot change is still known. `is_kept` picks the slots that the call left alone.
    pub fn after_unknown_code(&mut self, is_kept: impl Fn(u32) -> bool) {
        self.forget_slots(|slot| !is_kept(slot));
        for facts in &mut self.operands {
            facts.forget_heap();
            facts.forget_forms();
        }
    }

    /// The objects that are still virtual, with their places. The state must be compact.
    pub fn live_objects(&self) -> impl Iterator<Item = (usize, &VirtualObject)> {
        self.operands.iter().filter_map(|facts| facts.object).map(|index| (index, &self.objects[index]))
    }

    /// A virtual object that `is_wanted` picks. The state must be compact.
    pub fn find_object(&self, is_wanted: impl Fn(&VirtualObject) -> bool) -> Option<Operand> {
        (0..self.operands.len() as u32)
            .map(Operand)
            .find(|&operand| self.object(operand).is_some_and(&is_wanted))
    }

    /// Forgets what an earlier turn could have changed. Calls would evict what is on the stack from its register.
    pub fn enter_loop(&mut self, has_calls: bool) {
        let unstored =
            self.live_slots().filter(|(_, known)| !known.is_stored).map(|(_, known)| known.operand);
        let needed: Vec<Operand> =
            unstored.chain(self.objects.iter().flat_map(|object| &object.fields).copied()).collect();
        for (facts, operand) in self.operands.iter_mut().zip((0..).map(Operand)) {
            facts.forget_heap();
            if has_calls && !needed.contains(&operand) {
                facts.forget_forms();
            }
        }
    }

    /// Between instructions: drops what no slot leads to, if there is enough of that to matter.
    pub fn tidy(&mut self) {
        if self.operands.len() > 32 + 2 * self.slots.len() || self.objects.len() > 8 {
            self.compact();
        }
    }

    /// Drops the operands and objects that no slot leads to.
    pub fn compact(&mut self) {
        let (old_operands, mut old_objects) =
            (core::mem::take(&mut self.operands), core::mem::take(&mut self.objects));
        let mut moved = alloc::vec![None; old_operands.len()];
        let mut keep = |operands: &mut Vec<Facts<'s>>, old: Operand| {
            *moved[old.0 as usize].get_or_insert_with(|| {
                operands.push(old_operands[old.0 as usize]);
                Operand(operands.len() as u32 - 1)
            })
        };
        self.slots
            .iter_mut()
            .flatten()
            .for_each(|slot| slot.operand = keep(&mut self.operands, slot.operand));
        let mut next = 0;
        while let Some(facts) = self.operands.get_mut(next) {
            if let Some(index) = &mut facts.object {
                let old = &mut old_objects[core::mem::replace(index, self.objects.len())];
                let mut object = VirtualObject { fields: core::mem::take(&mut old.fields), ..*old };
                object.fields.iter_mut().for_each(|field| *field = keep(&mut self.operands, *field));
                self.objects.push(object);
            }
            next += 1;
        }
    }
}
