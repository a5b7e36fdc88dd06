//! New objects, arrays, environments and closures.
//!
//! In the optimising tier each starts *virtual*: its fields are operands, and it is allocated only on
//! the paths where something needs its address. The lazy tier's exits cannot describe such an object, so
//! there it is allocated at once.

use alloc::vec::Vec;

use ferrite_js_arena::SizeClass;
use ferrite_js_mir::Access;
use ferrite_js_vm::{
    Closure, ElementsKind, Env, FunctionInfo, Handle, List, Object, RealmShape, Shape, Value,
};

use super::{Facts, Lowering, Operand, Unlowered, VirtualObject};
use crate::ir::{Layout, Node, Op, Origin, Place, Type};
use crate::regions::Region;
use crate::types::Types;

/// Anything with more fields is made by the interpreter's path.
pub const MAX_FIELDS: usize = 32;
/// With more virtual objects than this, the next is allocated at once. That bounds exits and recursion.
const MAX_VIRTUAL_OBJECTS: usize = 24;

impl<'s> Lowering<'_, 's> {
    pub(super) fn new_cell(&mut self, layout: Layout, fields: Vec<Operand>) -> Result<Operand, Unlowered> {
        if fields.len() > MAX_FIELDS {
            return Err(Unlowered::Generic);
        }
        let facts = self.new_facts(match layout {
            Layout::Env { .. } => Types::CELL,
            Layout::Word { .. } | Layout::Operation(_) => Types::BIGINT,
            Layout::Object { .. } | Layout::Array { .. } | Layout::Closure { .. } => Types::OBJECT,
        });
        let site = self.frame.id.wrapping_add(self.current.pc).wrapping_mul(4)
            + u32::from(matches!(layout, Layout::Array { .. }));
        let operand = self.state.add(Facts { object: Some(self.state.objects.len()), ..facts });
        self.state.objects.push(VirtualObject { layout, site, fields });
        if !self.is_optimizing() || self.state.objects.len() > MAX_VIRTUAL_OBJECTS {
            self.materialize(operand);
        }
        Ok(operand)
    }

    /// An object of a shared shape whose named slots are all inside it. `fields` are the ones in use.
    pub(super) fn new_object(
        &mut self,
        shape: Shape<'s>,
        fields: Vec<Operand>,
    ) -> Result<Operand, Unlowered> {
        if usize::from(shape.object_slot_count(self.cx)) > MAX_FIELDS {
            return Err(Unlowered::Generic);
        }
        let layout = Layout::Object { shape: self.keep(shape) };
        self.new_cell(layout, fields)
    }

    /// An array of `elements`, which are guarded to be what `kind` takes.
    pub(super) fn new_array(
        &mut self,
        kind: ElementsKind,
        elements: &[Operand],
    ) -> Result<Operand, Unlowered> {
        if kind != kind.storage() || elements.len() > MAX_FIELDS {
            return Err(Unlowered::Generic);
        }
        let fields = elements.iter().map(|&element| self.admit(kind, element)).collect::<Result<_, _>>()?;
        let shape = self.realm_shape(RealmShape::Array)?;
        let layout = Layout::Array { shape: self.keep(shape), kind };
        self.new_cell(layout, fields)
    }

    /// An object with all its slots and with elements of any kind, which is allocated at once.
    pub(super) fn new_with_elements(
        &mut self,
        shape: Shape<'s>,
        slots: &[Operand],
        elements: &[Operand],
    ) -> Operand {
        slots.iter().chain(elements).for_each(|&value| self.materialize(value));
        self.keep(shape);
        let (cell, _) = self.allocate(Object::SLOTS + 8 * slots.len() as u32);
        self.initialize_header(cell, shape, ElementsKind::ANY);
        self.initialize_values(cell, Object::SLOTS, slots, 0, 0);
        self.initialize_elements(cell, elements);
        let object = self.of_payload(ferrite_js_vm::Tag::Object, cell);
        self.state[object] = Facts { shape: Some(shape), is_young: true, ..self.state[object] };
        object
    }

    /// A list, which is allocated at once.
    pub(super) fn new_list(&mut self, items: &[Operand]) -> Operand {
        items.iter().for_each(|&item| self.materialize(item));
        let len = items.len() as u32;
        let (cell, _) = self.allocate(List::ITEMS + 8 * len);
        self.initialize_bits(cell, 0, List::header_word(len), Origin::Engine);
        self.initialize_values(cell, List::ITEMS, items, 0, 0);
        let list = self.of_payload(ferrite_js_vm::Tag::Cell, cell);
        self.state[list].is_young = true;
        list
    }

    /// The narrowest kind that is known to take all of `elements`.
    pub(super) fn kind_for(&self, elements: &[Operand]) -> ElementsKind {
        match elements.iter().fold(Types::INT, |all, &element| all | self.state[element].types) {
            Types::INT => ElementsKind::INT32,
            _ => ElementsKind::ANY,
        }
    }

    pub(super) fn realm_shape(&mut self, which: RealmShape) -> Result<Shape<'s>, Unlowered> {
        Ok(self.cx.root(self.frame.code.realm(self.cx)).shape(self.cx, which)?)
    }

    pub(super) fn is_virtual_object(&self, operand: Operand) -> bool {
        self.state[operand].object.is_some() && self.state[operand].types == Types::OBJECT
    }

    /// The elements of a virtual array.
    pub(super) fn virtual_elements(&self, operand: Operand) -> Option<&[Operand]> {
        self.state
            .object(operand)
            .filter(|object| matches!(object.layout, Layout::Array { .. }))
            .map(|array| &array.fields[..])
    }

    /// A cell that a layout names.
    pub(super) fn kept<H: Handle<'s>>(&self, offset: u32) -> H {
        // SAFETY: it was rooted when the layout was made.
        unsafe { H::from_offset(offset) }
    }

    /// An object's shared shape, if that is known.
    pub(super) fn known_shape(&self, operand: Operand) -> Option<Shape<'s>> {
        match self.state.object(operand).map(|object| object.layout) {
            Some(Layout::Object { shape } | Layout::Array { shape, .. } | Layout::Closure { shape, .. }) => {
                Some(self.kept(shape))
            }
            Some(_) => None,
            None => self.state[operand].shape,
        }
    }

    /// Allocates it now if it is virtual, and whatever it refers to.
    pub fn materialize(&mut self, operand: Operand) {
        let Some(VirtualObject { layout, fields, .. }) = self.state.object(operand).cloned() else { return };
        if self.state[operand].types == Types::BIGINT {
            return self.materialize_bigint(operand, layout, &fields);
        }
        // Until all the cells are filled, the state is not one that can be left from.
        self.bail_exit();
        let shape = self.known_shape(operand);
        let slot_count = shape.map_or(0, |shape| u32::from(shape.object_slot_count(self.cx)));
        let size = if shape.is_some() {
            Object::SLOTS + 8 * slot_count
        } else {
            List::ITEMS + 8 * fields.len() as u32
        };
        let (cell, _) = self.allocate(size);
        let is_captured = layout == Layout::Env { is_captured: true };
        self.state[operand] = Facts {
            object: None,
            payload: Some(cell),
            shape,
            is_young: true,
            is_captured,
            ..self.state[operand]
        };
        fields.iter().for_each(|&field| self.materialize(field));

        let kind = if let Layout::Array { kind, .. } = layout { kind } else { ElementsKind::INT32 };
        match shape {
            Some(shape) => self.initialize_header(cell, shape, kind),
            None => {
                let header = Env::header_word(fields.len() as u32 - 1, is_captured);
                self.initialize_bits(cell, 0, header, Origin::Engine);
            }
        }
        match layout {
            Layout::Object { .. } => self.initialize_values(cell, Object::SLOTS, &fields, slot_count, 0),
            Layout::Env { .. } => self.initialize_values(cell, List::ITEMS, &fields, 0, 0),
            Layout::Array { .. } => self.initialize_elements(cell, &fields),
            Layout::Closure { info, .. } => self.initialize_closure(cell, self.kept(info), fields[0]),
            Layout::Word { .. } | Layout::Operation(_) => unreachable!("a BigInt is made by a leaf"),
        }
    }

    /// A cell of at least `size` bytes, and its real size.
    fn allocate(&mut self, size: u32) -> (Node, u32) {
        let (class, exit) = (SizeClass::of(size).expect("a cell with few fields is small"), self.bail_exit());
        (self.push(Op::Allocate(class, exit)), class.size())
    }

    fn initialize(&mut self, access: Access, cell: Node, offset: u32, value: Node) {
        self.push(Op::Initialize(access, Place::field(cell, offset), value));
    }

    fn initialize_bits(&mut self, cell: Node, offset: u32, bits: u64, origin: Origin) {
        let bits = self.graph.constant(Type::Tagged, bits, origin);
        self.initialize(Access::I64, cell, offset, bits);
    }

    fn initialize_header(&mut self, object: Node, shape: Shape<'s>, kind: ElementsKind) {
        let header = Object::header_word(self.cx, shape) | u64::from(kind.0) << (8 * Object::ELEMENTS_KIND);
        self.initialize_bits(object, 0, header, Origin::Heap);
        self.initialize_bits(object, Object::OVERFLOW, Object::STORAGE_WORD, Origin::Engine);
    }

    /// Stores `values` from `first` on, and then `fill` until there are `count` in all.
    fn initialize_values(&mut self, cell: Node, first: u32, values: &[Operand], count: u32, fill: u64) {
        for (&value, index) in values.iter().zip(0..) {
            let value = self.tagged(value);
            self.initialize(Access::I64, cell, first + 8 * index, value);
        }
        (values.len() as u32..count)
            .for_each(|index| self.initialize_bits(cell, first + 8 * index, fill, Origin::Engine));
    }

    fn initialize_elements(&mut self, array: Node, elements: &[Operand]) {
        if elements.is_empty() {
            return;
        }
        let (first, len) = (List::ITEMS + Object::CAPACITY_BEFORE_ELEMENTS, elements.len() as u32);
        let (list, size) = self.allocate(first + 8 * len);
        let capacity = (size - first) / 8;
        self.initialize_bits(list, 0, List::header_word(capacity + 1), Origin::Engine);
        self.initialize_bits(list, List::ITEMS, u64::from(len) << 32 | u64::from(capacity), Origin::Engine);
        self.initialize_values(list, first, elements, capacity, Value::EMPTY.bits());
        let storage = self.binary(ferrite_js_mir::BinaryOp::Add, list, first);
        self.initialize(Access::I32, array, Object::ELEMENTS, storage);
    }

    fn initialize_closure(&mut self, closure: Node, info: FunctionInfo<'s>, env: Operand) {
        let (info, env, none) = (self.embed(info), self.payload(env), self.word(0));
        let code = self.field(Access::I32, info, FunctionInfo::CODE, Region::Settled);
        for (offset, value) in [
            (Closure::INFO, info),
            (Closure::ENV, env),
            (Closure::CODE, code),
            (Closure::INSTANCE_SHAPE, none),
        ] {
            self.initialize(Access::I32, closure, offset, value);
        }
    }
}
