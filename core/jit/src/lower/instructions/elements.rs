//! Accesses by a computed key, dense elements and array literals.

use alloc::vec::Vec;

use ferrite_js_bytecode::{Instruction, Reg, RegList};
use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale};
use ferrite_js_vm::{Class, ElementsKind, Intrinsic, JsString, Object, PropertyKey, Tag, Value};

use super::properties::StoreKind;
use crate::feedback::{self, Destination, Element, Load, Operands, Property, Source, Store};
use crate::ir::{Layout, Node, Op, Place, Test};
use crate::leaves::Leaf;
use crate::lower::objects::MAX_FIELDS;
use crate::lower::{Lowered, Lowering, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

impl<'s> Lowering<'_, 's> {
    pub(super) fn element(&mut self, instruction: Instruction) -> Option<Lowered<'s>> {
        use Instruction::*;
        Some(match instruction {
            GetElem(op) => self.get_element(op.object, op.key, op.dst),
            SetElem(op) => {
                let [object, key, value] = [op.object, op.key, op.src].map(|reg| self.read(reg));
                self.set_element(object, key, value)
            }
            DefineElem(op) => {
                let [object, key, value] = [op.object, op.key, op.src].map(|reg| self.read(reg));
                self.fixed_key(object, key).and_then(|fixed| {
                    let (key, seen) = fixed.ok_or(Unlowered::Generic)?;
                    self.set_keyed(object, key, value, StoreKind::Define, seen)
                })
            }
            In(op) => self.has_element(op.object, op.key, op.dst),
            ToElementKey(op) => {
                let seen: Operands = self.seen();
                let is_coercible = self.convert(op.object, seen.left, op.object, !Types::NULLISH);
                is_coercible.and_then(|_| self.convert(op.key, seen.right, op.dst, !Types::OBJECT))
            }
            NewArray(op) => self.array_literal(op.elements, op.dst),
            ArrayAppend(op) => {
                let (array, value) = (self.read(op.array), self.read(op.src));
                let is_element = self.require_initialized(value);
                let destination = self.case().map(|store: Store| store.destination);
                is_element.and_then(|()| self.append(array, destination, value)).and(self.fall_through())
            }
            _ => return None,
        })
    }

    fn array_literal(&mut self, list: RegList, dst: Reg) -> Lowered<'s> {
        let feedback::NewArray(kind) = self.case().ok_or(Unlowered::Generic)?;
        let elements: Vec<_> = list.iter().take(MAX_FIELDS + 1).map(|reg| self.read(reg)).collect();
        elements.iter().try_for_each(|&element| self.require_initialized(element))?;
        // A literal of int32s at one time and doubles at another is cheaper to test for than to widen later.
        let is_known_wider =
            elements.iter().any(|&element| !self.state[element].types.intersects(Types::NUMBER));
        let array = self.new_array(if is_known_wider { ElementsKind::ANY } else { kind }, &elements)?;
        self.result(dst, array)
    }

    fn kind_of(&mut self, object: Node) -> Node {
        self.field(Access::U8, object, Object::ELEMENTS_KIND, Region::ElementsKind)
    }

    /// Guards that an operand is an object of `class` with dense elements. `Arguments` stands for any plain class.
    pub(in crate::lower) fn require_dense(
        &mut self,
        operand: Operand,
        class: Class,
    ) -> Result<Node, Unlowered> {
        let object = self.require_class(operand, class)?;
        let kind = self.kind_of(object);
        let storage = self.binary(BinaryOp::And, kind, ElementsKind::STORAGE_MASK.into());
        self.require(storage, Comparison::NotEqual, ElementsKind::SPARSE.0.into());
        Ok(object)
    }

    /// Guards that an operand is an array whose dense length is its `length`. It may be frozen.
    pub(in crate::lower) fn require_dense_layout(&mut self, operand: Operand) -> Result<Node, Unlowered> {
        let array = self.require_class(operand, Class::Array)?;
        let kind = self.kind_of(array);
        self.require(kind, Comparison::NotEqual, ElementsKind::SPARSE.0.into());
        Ok(array)
    }

    fn require_class(&mut self, operand: Operand, class: Class) -> Result<Node, Unlowered> {
        let object = self.expect_object(operand)?;
        let comparison = if class == Class::Arguments { Comparison::BelowOrEqual } else { Comparison::Equal };
        let has_class = self.class_test(operand, comparison, class);
        self.require_outcome(has_class).map(|()| object)
    }

    fn assume_plain_prototypes(&mut self) -> Result<(), Unlowered> {
        let watchpoint = self.cx.plain_prototypes_watchpoint()?.ok_or(Unlowered::Generic)?;
        self.rely_on(watchpoint);
        Ok(())
    }

    /// An object's first element and dense length.
    pub(in crate::lower) fn dense_elements(&mut self, object: Node) -> (Node, Node) {
        let elements = self.field(Access::I32, object, Object::ELEMENTS, Region::Storage);
        (
            elements,
            self.field(Access::I32, elements, Object::LENGTH_BEFORE_ELEMENTS.wrapping_neg(), Region::Length),
        )
    }

    pub(in crate::lower) fn set_dense_len(&mut self, elements: Node, len: Node) {
        let place = Place::field(elements, Object::LENGTH_BEFORE_ELEMENTS.wrapping_neg());
        self.push(Op::Store(Access::I32, place, Region::Length, len));
    }

    /// If `kind` holds one type and no holes, guards that kind and gives the type.
    pub(in crate::lower) fn guard_packed(&mut self, object: Node, kind: ElementsKind) -> Option<Types> {
        let types = match kind {
            ElementsKind::INT32 => Types::INT,
            ElementsKind::DOUBLE => Types::DOUBLE,
            _ => return None,
        };
        let actual = self.kind_of(object);
        self.require(actual, Comparison::Equal, kind.0.into());
        Some(types)
    }

    /// Loads an element that is in bounds and must not be a hole. A test of its type can do for both.
    pub(in crate::lower) fn load_element(
        &mut self,
        elements: Node,
        index: Node,
        packed: Option<Types>,
        seen: Types,
    ) -> Result<Operand, Unlowered> {
        let element = self.load(Place::Indexed(elements, index, Scale::Eight), Region::Element);
        match (packed, seen) {
            (Some(types), _) => self.refine(element, types),
            (_, types @ (Types::INT | Types::DOUBLE | Types::OBJECT | Types::STRING)) => {
                self.guard_types(element, types)?
            }
            _ => self.require_initialized(element)?,
        }
        Ok(element)
    }

    /// The element of a virtual array at a constant index.
    fn virtual_index(&self, array: Operand, key: Operand) -> Option<usize> {
        let index = usize::try_from(self.state[key].constant?.as_int()?).ok()?;
        (index < self.virtual_elements(array)?.len()).then_some(index)
    }

    /// The name that a computed key is, or is guarded to be, if the access is worth compiling for that name alone.
    fn fixed_key(
        &mut self,
        receiver: Operand,
        key: Operand,
    ) -> Result<Option<(PropertyKey<'s>, Property<'s>)>, Unlowered> {
        let seen: Element = self.seen();
        let property = if let Element::Keyed(property) = seen { property } else { Property::default() };
        let types = self.narrow(key, seen.key())?;
        let is_worth_it =
            property.key().is_some() || types == Types::SYMBOL || self.known_shape(receiver).is_some();
        let value = self.state[key].constant.or(property.key()).filter(|_| is_worth_it);
        let name = value.and_then(|value| PropertyKey::at_hand(self.cx, value));
        let Some((value, name)) = value.zip(name.filter(|name| name.as_index().is_none())) else {
            return Ok(None);
        };
        self.pin(key, value)?;
        Ok(Some((name, property)))
    }

    fn get_element(&mut self, object: Reg, key: Reg, dst: Reg) -> Lowered<'s> {
        let (receiver, key) = (self.read(object), self.read(key));
        if let Some((name, property)) = self.fixed_key(receiver, key)? {
            return self.get_keyed(receiver, receiver, name, property, dst);
        }
        let seen: Element = self.seen();
        let element = match self.narrow(key, seen.key())? {
            types if types.is_within(Types::NUMBER) => self.element_at(receiver, key, seen)?,
            _ => self.load_by_name(receiver, key)?,
        };
        self.result(dst, element)
    }

    fn element_at(
        &mut self,
        receiver: Operand,
        key: Operand,
        seen: Element<'s>,
    ) -> Result<Operand, Unlowered> {
        if let Some((index, elements)) =
            self.virtual_index(receiver, key).zip(self.virtual_elements(receiver))
        {
            return Ok(elements[index]);
        }
        let Element::Load(Load { key: key_types, source }) = seen else { return Err(Unlowered::Generic) };
        let index = self.index(key, key_types)?;
        match source {
            Source::Text { is_wide, .. } => {
                let unit = self.code_unit_at(receiver, source, index)?;
                Ok(self.unit_string(unit, is_wide))
            }
            Source::PastEndOfText => {
                // It is watched for elements only once it is known as a prototype.
                let realm = self.cx.root(self.frame.code.realm(self.cx));
                realm.intrinsic(self.cx, Intrinsic::StringPrototype)?.become_prototype(self.cx)?;
                self.assume_plain_prototypes()?;
                let string = self.expect(receiver, Types::STRING)?;
                let len = self.field(Access::I32, string, JsString::LEN, Region::TextLength);
                self.guard(Test(Comparison::GreaterOrEqual, index, len));
                Ok(self.constant(Value::UNDEFINED))
            }
            Source::Hole | Source::PastEnd => {
                self.require_absent(receiver, index, source)?;
                Ok(self.constant(Value::UNDEFINED))
            }
            Source::Dense { .. } | Source::Typed { .. } => self.present_element(receiver, source, index),
        }
    }

    /// An element of a dense object or a typed array, which is guarded to be there.
    pub(in crate::lower) fn present_element(
        &mut self,
        receiver: Operand,
        source: Source,
        index: Node,
    ) -> Result<Operand, Unlowered> {
        match source {
            Source::Typed { element_type, gave_rare_number } => {
                self.get_typed(receiver, element_type, index, gave_rare_number)
            }
            Source::Dense { kind, result } => {
                let object = self.expect_object(receiver)?;
                let packed = self.guard_packed(object, kind);
                let (elements, len) = self.dense_elements(object);
                self.guard(Test(Comparison::Below, index, len));
                self.load_element(elements, index, packed, result)
            }
            _ => Err(Unlowered::Generic),
        }
    }

    /// Guards that neither an object nor its prototypes have an element, in the way that was seen.
    fn require_absent(&mut self, receiver: Operand, index: Node, source: Source) -> Result<(), Unlowered> {
        self.assume_plain_prototypes()?;
        let object = self.require_dense(receiver, Class::Arguments)?;
        let (elements, len) = self.dense_elements(object);
        if source == Source::PastEnd {
            self.guard(Test(Comparison::GreaterOrEqual, index, len));
            return Ok(());
        }
        self.guard(Test(Comparison::Below, index, len));
        let element = self.load(Place::Indexed(elements, index, Scale::Eight), Region::Element);
        self.guard_types(element, Types::EMPTY)
    }

    fn has_element(&mut self, object: Reg, key: Reg, dst: Reg) -> Lowered<'s> {
        let (receiver, key) = (self.read(object), self.read(key));
        let seen: Element = self.seen();
        if let (Element::Keyed(_), Some((name, property))) = (seen, self.fixed_key(receiver, key)?) {
            let is_there = self.has_keyed(receiver, name, property)?;
            return self.constant_result(dst, is_there.into());
        }
        let source = match seen {
            Element::Named { .. } => {
                let is_there = self.load_cached(Leaf::HasKeyed, receiver, key)?;
                self.refine(is_there, Types::BOOL);
                return self.result(dst, is_there);
            }
            Element::Load(load) => load.source,
            _ => return Err(Unlowered::Generic),
        };
        let is_there = self.virtual_index(receiver, key).is_some() || source.is_present();
        self.element_at(receiver, key, seen)?;
        self.constant_result(dst, is_there.into())
    }

    /// Guards that `kind` takes a value, and gives it as that kind holds it.
    pub(in crate::lower) fn admit(
        &mut self,
        kind: ElementsKind,
        value: Operand,
    ) -> Result<Operand, Unlowered> {
        match kind {
            ElementsKind::INT32 => self.int(value).map(|int| self.of_payload(Tag::Int, int)),
            ElementsKind::DOUBLE => {
                self.guard_types(value, Types::NUMBER)?;
                let number = self.double(value);
                Ok(self.of_double(number, Types::DOUBLE))
            }
            _ => Ok(value),
        }
    }

    fn set_element(&mut self, receiver: Operand, key: Operand, value: Operand) -> Lowered<'s> {
        if let Some((name, property)) = self.fixed_key(receiver, key)? {
            return self.set_keyed(receiver, name, value, StoreKind::Assign, property);
        }
        let seen: Element = self.seen();
        let types = self.narrow(key, seen.key())?;
        if !types.is_within(Types::NUMBER) {
            return self.store_cached(receiver, key, value);
        }
        let is_any = matches!(self.state.object(receiver), Some(array) if matches!(array.layout, Layout::Array { kind: ElementsKind::ANY, .. }));
        if let Some((index, array)) =
            self.virtual_index(receiver, key).filter(|_| is_any).zip(self.state.object_mut(receiver))
        {
            array.fields[index] = value;
            return self.fall_through();
        }
        let Element::Store(Store { key: key_types, destination }) = seen else {
            return Err(Unlowered::Generic);
        };
        let index = self.index(key, key_types)?;
        match destination {
            Destination::Typed { element_type, value: seen } => {
                self.set_typed(receiver, element_type, index, value, seen)?
            }
            _ => self.store_plain(receiver, destination, Some(index), value)?,
        }
        self.fall_through()
    }

    /// Stores an element of a plain object; with no `index`, at the end of an array.
    pub(in crate::lower) fn store_plain(
        &mut self,
        receiver: Operand,
        destination: Destination,
        index: Option<Node>,
        value: Operand,
    ) -> Result<(), Unlowered> {
        self.assume_plain_prototypes()?;
        let class = if index.is_some() { Class::Arguments } else { Class::Array };
        let (kind, appends) = match destination {
            Destination::Dense { kind, appends } => (kind, appends),
            Destination::Widened { appends } => (ElementsKind::ANY, appends),
            Destination::Reshaped => {
                let (object, value) = (self.require_dense(receiver, class)?, self.tagged(value));
                let index = index.unwrap_or_else(|| self.dense_elements(object).1);
                self.leaf(Leaf::SetElement, &[object, index, value], Types::ANY);
                return Ok(());
            }
            Destination::Typed { .. } => return Err(Unlowered::Generic),
        };
        let object = self.require_class(receiver, class)?;
        let actual = self.kind_of(object);
        let storage = self.binary(BinaryOp::And, actual, ElementsKind::STORAGE_MASK.into());
        let widens = matches!(destination, Destination::Widened { .. });
        if widens {
            self.require(storage, Comparison::NotEqual, ElementsKind::SPARSE.0.into());
            let is_number = self.has_types(value, Types::NUMBER);
            self.require_outcome(is_number.holds_if(false))?;
        } else {
            self.require(storage, Comparison::Equal, kind.0.into());
        }
        let (value, (mut elements, len)) = (self.admit(kind, value)?, self.dense_elements(object));
        if let Some(index) = index {
            self.guard(Test(if appends { Comparison::Equal } else { Comparison::Below }, index, len));
        }
        self.materialize(value);
        if appends {
            let capacity = self.field(
                Access::I32,
                elements,
                Object::CAPACITY_BEFORE_ELEMENTS.wrapping_neg(),
                Region::Storage,
            );
            self.ensure(Test(Comparison::Below, len, capacity), Leaf::GrowElements, [object, len]);
            elements = self.field(Access::I32, object, Object::ELEMENTS, Region::Storage);
            let longer = self.binary(BinaryOp::Add, len, 1);
            self.set_dense_len(elements, longer);
        }
        if widens {
            let holes = self.binary(BinaryOp::And, actual, ElementsKind::HOLEY.into());
            let widened = self.binary(BinaryOp::Or, holes, kind.0.into());
            self.push(Op::Store(
                Access::U8,
                Place::field(object, Object::ELEMENTS_KIND),
                Region::ElementsKind,
                widened,
            ));
        }
        self.store_in_heap(
            receiver,
            Place::Indexed(elements, index.unwrap_or(len), Scale::Eight),
            Region::Element,
            value,
        );
        Ok(())
    }

    /// Appends to an array, and gives its new length.
    pub(in crate::lower) fn append(
        &mut self,
        array: Operand,
        destination: Option<Destination>,
        value: Operand,
    ) -> Result<Operand, Unlowered> {
        if let Some(len) = self.virtual_elements(array).map(<[_]>::len).filter(|&len| len < MAX_FIELDS)
            && self.append_virtual(array, &[value])?
        {
            return Ok(self.constant(Value::int(len as i32 + 1)));
        }
        self.store_plain(array, destination.ok_or(Unlowered::Generic)?, None, value)?;
        let object = self.payload(array);
        let len = self.dense_elements(object).1;
        Ok(self.of_payload(Tag::Int, len))
    }

    /// Appends to a virtual array, if it is known what kind that makes it.
    pub(in crate::lower) fn append_virtual(
        &mut self,
        array: Operand,
        values: &[Operand],
    ) -> Result<bool, Unlowered> {
        self.assume_plain_prototypes()?;
        let types = values.iter().fold(Types::INT, |all, &value| all | self.state[value].types);
        let is_not_numeric = values.iter().any(|&value| !self.state[value].types.intersects(Types::NUMBER));
        let Some(object) = self.state.object_mut(array) else { return Ok(false) };
        let Layout::Array { kind, .. } = &mut object.layout else { return Ok(false) };
        if is_not_numeric {
            *kind = ElementsKind::ANY;
        }
        let is_known = *kind == ElementsKind::ANY || (*kind, types) == (ElementsKind::INT32, Types::INT);
        object.fields.extend(values.iter().filter(|_| is_known));
        Ok(is_known)
    }
}
