//! Works out the [`Case`] of the instruction that a frame is about to run. Nothing here changes the heap.

use ferrite_js_bytecode::{FunctionKind, Instruction, Reg, Window};
use ferrite_js_vm::library::Known;
use ferrite_js_vm::operators::{self, Operator};
use ferrite_js_vm::{
    Class, Closure, Code, Coroutine, CoroutineState, ElementType, ElementsKind, Env, Frame, Handle,
    IteratorRecord, MapCursor, NativeFunction, Object, OrderedMap, StringFlags, TypedArray, Value, Vm,
};

use super::{Case, Detail, Hint, Way};
use crate::lower::{Rhs, operation};
use crate::types::Types;

#[derive(Clone, Copy)]
pub enum Observed {
    /// The instruction's code never depends on what it meets.
    Nothing,
    Case(Case),
    /// Running it once more will tell.
    NotReady,
}

impl Observed {
    pub fn case(self) -> Option<Case> {
        if let Self::Case(case) = self { Some(case) } else { None }
    }
}

const GENERIC: Case = Case { way: Way::Generic, ..BLANK };
const NO_HINT: Hint = Hint { types: Types::empty(), detail: Detail::None, cell: 0 };
const BLANK: Case = Case { hints: [NO_HINT; 3], way: Way::Plain, variant: 0, is_unusual: false };

fn case<const COUNT: usize>(way: Way, given: [Hint; COUNT]) -> Case {
    let mut hints = [NO_HINT; 3];
    hints[..COUNT].copy_from_slice(&given);
    Case { hints, way, ..BLANK }
}

fn plain<const COUNT: usize>(hints: [Hint; COUNT]) -> Case {
    case(Way::Plain, hints)
}

fn type_of(value: Value<'_>) -> Hint {
    Hint { types: Types::of(value), ..NO_HINT }
}

fn detailed(value: Value<'_>, detail: Detail) -> Hint {
    Hint { detail, ..type_of(value) }
}

fn exact(value: Value<'_>) -> Hint {
    Hint { cell: value.payload(), ..detailed(value, Detail::Exact) }
}

fn index_of(key: Value<'_>) -> Option<u32> {
    u32::try_from(Value::number(key.as_number()? + 0.0).as_int()?).ok()
}

struct Observer<'v> {
    vm: &'v Vm,
    frame: Frame,
    code: Code<'v>,
}

pub fn observe(vm: &Vm, frame: Frame, code: Code<'_>, instruction: Instruction) -> Observed {
    let observer = Observer { vm, frame, code };
    match observer.call_instruction(instruction) {
        Some(ready) => ready.map_or(Observed::NotReady, Observed::Case),
        None => observer.instruction(instruction).map_or(Observed::Nothing, Observed::Case),
    }
}

impl<'v> Observer<'v> {
    fn get(&self, reg: Reg) -> Value<'v> {
        self.frame.get(self.vm, reg)
    }

    fn instruction(&self, instruction: Instruction) -> Option<Case> {
        use Instruction::*;
        macro_rules! operand {
            ($field:ident: $($name:ident)|*) => {
                match instruction {
                    $($name(op) => Some(self.get(op.$field)),)*
                    _ => None,
                }
            };
        }
        if let Some(operation) = operation(instruction) {
            let right = match operation.rhs {
                Rhs::Register(reg) => self.get(reg),
                Rhs::Int(int) => Value::int(int),
            };
            return Some(arithmetic(operation.operator, self.get(operation.lhs), right));
        }
        let typed = operand!(src: ToNumber | ToNumeric | ToString | ToObject | ToPropertyKey | Not | JumpTruthy
            | JumpLooselyNull | JumpTypeOf | Switch | CheckObject | CheckCoercible | CheckIterable)
        .or(operand!(lhs: JumpEqualInt | JumpStrictEqualInt | JumpLessInt | JumpLessEqualInt | JumpGreaterInt
            | JumpGreaterEqualInt))
        .or(operand!(this: CoerceThis));
        if let Some(value) = typed {
            return Some(if value.as_instance(self.vm, Class::HtmlDda).is_some() {
                GENERIC
            } else {
                plain([type_of(value)])
            });
        }
        if let Some(left) = operand!(lhs: Less | LessEqual | Greater | GreaterEqual | JumpLess | JumpLessEqual
            | JumpGreater | JumpGreaterEqual)
        {
            let right = operand!(rhs: Less | LessEqual | Greater | GreaterEqual | JumpLess | JumpLessEqual
                | JumpGreater | JumpGreaterEqual)?;
            return Some(plain([type_of(left), type_of(right)]));
        }
        if let Some(object) = operand!(object: GetProp | GetMethod | GetSuperProp | SetProp | DefineProp) {
            return Some(plain([self.receiver(object)]));
        }
        if let Some(object) = operand!(object: GetPrivate | SetPrivate | DefinePrivate) {
            return Some(plain([
                self.receiver(object),
                exact(operand!(name: GetPrivate | SetPrivate | DefinePrivate)?),
            ]));
        }
        Some(match instruction {
            Equal(op) => self.equality(op.lhs, op.rhs, false),
            JumpEqual(op) => self.equality(op.lhs, op.rhs, false),
            StrictEqual(op) => self.equality(op.lhs, op.rhs, true),
            JumpStrictEqual(op) => self.equality(op.lhs, op.rhs, true),
            GetLength(op) => self.length(self.get(op.object)),
            GetElem(op) => self.load(self.get(op.object), self.get(op.key)),
            In(op) if Types::of(self.get(op.key)).is_within(Types::STRING | Types::SYMBOL) => {
                case(Way::Leaf, [type_of(self.get(op.object))])
            }
            In(op) => Some(self.load(self.get(op.object), self.get(op.key)))
                .filter(|case| case.hints[2].detail == Detail::Loaded)
                .unwrap_or(GENERIC),
            SetElem(op) => self.store(self.get(op.object), self.get(op.key), self.get(op.src)),
            ArrayAppend(op) => self.append(self.get(op.array), self.get(op.src)),
            ToElementKey(op) => plain([type_of(self.get(op.object)), type_of(self.get(op.key))]),
            InstanceOf(op) => match self.get(op.constructor) {
                constructor if constructor.is_object() => {
                    plain([self.receiver(self.get(op.value)), exact(constructor)])
                }
                _ => GENERIC,
            },
            NewArray(op) => {
                let kinds = op.elements.iter().map(|reg| ElementsKind::for_value(self.get(reg)));
                let detail = Detail::Dense(kinds.fold(ElementsKind::INT32, ElementsKind::join));
                plain([Hint { detail, ..NO_HINT }, NO_HINT, Hint { detail: Detail::Loaded, ..NO_HINT }])
            }
            RenewEnv(op) => {
                let env = self.get(op.env).as_cell::<Env>(self.vm)?;
                let with_size = |variant| Case { variant, is_unusual: env.is_captured(self.vm), ..BLANK };
                u16::try_from(env.size(self.vm)).map_or(GENERIC, with_size)
            }
            TryArrayIterator(op) => {
                let source = self.get(op.src);
                let is_shortcut = self.code.realm(self.vm).iterates_by_index(self.vm, source);
                case(if is_shortcut { Way::Plain } else { Way::Other }, [type_of(source)])
            }
            ArrayIteratorNext(op) => self.next_by_index(self.get(op.iterator), self.get(op.iterator.plus(1))),
            IteratorClose(op) => match self.get(op.iterator.plus(1)) {
                next if next.has_tag(IteratorRecord::INDEX_TAG) => plain([NO_HINT, type_of(next)]),
                next => plain([self.receiver(self.get(op.iterator)), type_of(next)]),
            },
            ArgumentAt(op) => {
                let is_there = index_of(self.get(op.key))
                    .is_some_and(|index| index < self.frame.argument_count(self.vm));
                if is_there && self.get(op.arguments).is_empty() {
                    plain([type_of(self.get(op.key))])
                } else {
                    GENERIC
                }
            }
            _ => return None,
        })
    }

    fn receiver(&self, value: Value<'_>) -> Hint {
        match value.as_object().map(|object| object.shape(self.vm)) {
            Some(shape) if shape.has_specimens(self.vm) => {
                Hint { cell: shape.offset(), ..detailed(value, Detail::Shape) }
            }
            Some(_) => Hint { cell: value.payload(), ..detailed(value, Detail::Holder) },
            None => type_of(value),
        }
    }

    fn equality(&self, lhs: Reg, rhs: Reg, is_strict: bool) -> Case {
        let [left, right] = [lhs, rhs].map(|reg| self.get(reg));
        let is_atom = |value: Value<'_>| {
            value.as_string().map(|string| string.flags(self.vm).contains(StringFlags::ATOM))
        };
        if is_strict && Types::of(right).is_within(Types::UNIQUE) {
            plain([NO_HINT, type_of(right)])
        } else if is_strict && Types::of(left).is_within(Types::UNIQUE) {
            plain([type_of(left)])
        } else {
            let needs_leaf = is_atom(left).zip(is_atom(right)).is_some_and(|(left, right)| !left || !right);
            Case { is_unusual: needs_leaf, ..plain([type_of(left), type_of(right)]) }
        }
    }

    fn length(&self, value: Value<'_>) -> Case {
        match value.as_instance(self.vm, Class::Array) {
            Some(array) if array.elements_kind(self.vm).is_dense() => {
                plain([detailed(value, Detail::Dense(ElementsKind::ANY))])
            }
            _ => plain([self.receiver(value)]),
        }
    }

    /// A load by a key: of the receiver, the key and the element.
    fn load(&self, receiver: Value<'_>, key: Value<'_>) -> Case {
        let Some(index) = index_of(key) else {
            return match (receiver.is_object(), Types::of(key)) {
                (_, Types::SYMBOL) => plain([self.receiver(receiver), exact(key)]),
                (true, Types::STRING | Types::UNDEFINED) => {
                    case(Way::Leaf, [type_of(receiver), type_of(key)])
                }
                _ => GENERIC,
            };
        };
        if let Some(string) = receiver.as_string() {
            let text = detailed(receiver, Detail::Text { is_wide: string.is_wide(self.vm) });
            if index >= string.len(self.vm) {
                return case(Way::OutOfBounds, [type_of(receiver), type_of(key)]);
            }
            return Case { is_unusual: string.as_flat(self.vm).is_none(), ..plain([text, type_of(key)]) };
        }
        let Some(object) = receiver.as_object() else { return GENERIC };
        if let Some(array) = TypedArray::of(self.vm, object) {
            let (hints, element) = ([self.typed(array), type_of(key)], array.try_get(self.vm, index));
            let is_uint32 = array.element_type(self.vm) == ElementType::Uint32;
            let is_unusual =
                |element: Value<'_>| element.as_double().is_some_and(|number| is_uint32 || number.is_nan());
            return element
                .map_or(GENERIC, |element| Case { is_unusual: is_unusual(element), ..plain(hints) });
        }
        let loaded = |element: Value<'_>| detailed(element, Detail::Loaded);
        let dense = |kind| detailed(receiver, Detail::Dense(kind));
        match object.dense_element(self.vm, index) {
            Some(element) => plain([dense(object.elements_kind(self.vm)), type_of(key), loaded(element)]),
            None if object.has_plain_elements(self.vm) => {
                let way = if index < object.dense_len(self.vm) { Way::Hole } else { Way::OutOfBounds };
                case(way, [dense(ElementsKind::ANY), type_of(key), loaded(Value::UNDEFINED)])
            }
            None => GENERIC,
        }
    }

    fn typed(&self, array: TypedArray<'_>) -> Hint {
        detailed(array.object().into(), Detail::Typed(array.element_type(self.vm)))
    }

    /// A store by a key: of the receiver, the key and, for a typed array, the value.
    fn store(&self, receiver: Value<'_>, key: Value<'_>, value: Value<'_>) -> Case {
        let Some(object) = receiver.as_object() else { return GENERIC };
        let Some(index) = index_of(key) else {
            let is_named = Types::of(key).is_within(Types::STRING | Types::SYMBOL);
            return if is_named { case(Way::Leaf, [type_of(receiver), type_of(key)]) } else { GENERIC };
        };
        if let Some(array) = TypedArray::of(self.vm, object) {
            let hints = [self.typed(array), type_of(key), type_of(value)];
            return if array.try_get(self.vm, index).is_some() { plain(hints) } else { GENERIC };
        }
        let (kind, len) = (object.elements_kind(self.vm).storage(), object.dense_len(self.vm));
        if !object.has_plain_elements(self.vm) || value.is_empty() {
            GENERIC
        } else if index > len || kind.join(ElementsKind::for_value(value)) != kind {
            case(Way::Leaf, [type_of(receiver), type_of(key)])
        } else {
            case(
                if index == len { Way::Append } else { Way::Plain },
                [detailed(receiver, Detail::Dense(kind)), type_of(key)],
            )
        }
    }

    fn append(&self, receiver: Value<'_>, value: Value<'_>) -> Case {
        let len = receiver.as_instance(self.vm, Class::Array).map(|array| array.dense_len(self.vm));
        len.map_or(GENERIC, |len| self.store(receiver, len.into(), value))
    }

    /// Of the array, the position and the element. A loop's end needs no case of its own.
    fn next_by_index(&self, array: Value<'_>, position: Value<'_>) -> Case {
        if !position.has_tag(IteratorRecord::INDEX_TAG) {
            return case(Way::Other, []);
        }
        let mut case = self.load(array, position.payload().into());
        if let (Way::OutOfBounds, Some(array)) = (case.way, array.as_object()) {
            case.hints[0].detail = Detail::Dense(array.elements_kind(self.vm));
            (case.way, case.hints[2].types) = (Way::Plain, Types::empty());
        }
        if case.way == Way::Plain { case } else { GENERIC }
    }

    /// `None` inside is a call that is not ready.
    fn call_instruction(&self, instruction: Instruction) -> Option<Option<Case>> {
        use Instruction::*;
        Some(match instruction {
            Call(op) => self.call(op.window, self.get(op.window.this())),
            CallPlain(op) => self.call(op.window, Value::UNDEFINED),
            CallSpread(op) => self.callee(self.get(op.window.callee())).map(|callee| plain([callee])),
            New(op) => self.construct(op.window.callee(), op.window.callee()),
            Construct(op) => self.construct(op.window.callee(), op.window.this()),
            ConstructForward(op) => {
                self.construct(op.window.callee(), op.window.this()).map(|case| self.forwarding(case))
            }
            CallApplyArguments(op) if self.get(op.arguments).is_empty() => {
                let hints =
                    self.callee(self.get(op.window.callee())).zip(self.callee(self.get(op.window.this())));
                hints.map(|(apply, function)| self.forwarding(plain([apply, function])))
            }
            CallApplyArguments(_) => Some(GENERIC),
            _ => return None,
        })
    }

    fn forwarding(&self, case: Case) -> Case {
        const MOST_FORWARDED: u32 = 8;
        let count = self.frame.argument_count(self.vm);
        if count <= MOST_FORWARDED { Case { variant: count as u16, ..case } } else { GENERIC }
    }

    fn callee(&self, callee: Value<'_>) -> Option<Hint> {
        let Some(object) = callee.as_object() else { return Some(NO_HINT) };
        let Some(closure) = Closure::of(self.vm, object) else { return Some(exact(callee)) };
        let code = closure.code(self.vm)?;
        Some(match closure.info(self.vm).closure_count(self.vm) {
            1 => Hint { cell: callee.payload(), ..detailed(callee, Detail::OnlyClosure) },
            _ => Hint { cell: code.offset(), ..detailed(callee, Detail::Code) },
        })
    }

    fn construct(&self, callee: Reg, new_target: Reg) -> Option<Case> {
        let closure = |reg| self.get(reg).as_object().and_then(|object| Closure::of(self.vm, object));
        let hints = [exact(self.get(callee)), exact(self.get(new_target))];
        let Some((function, target)) = closure(callee).zip(closure(new_target)) else {
            let is_native = self.get(callee).as_instance(self.vm, Class::NativeFunction).is_some();
            return Some(if is_native && self.get(new_target).is_object() { plain(hints) } else { GENERIC });
        };
        let is_derived = function.info(self.vm).kind(self.vm) == FunctionKind::DerivedConstructor;
        let is_ready =
            function.code(self.vm).is_some() && (is_derived || target.instance_shape(self.vm).is_some());
        is_ready.then(|| plain(hints))
    }

    /// Of the callee, and for a function with inline code, of what that depends on.
    fn call(&self, window: Window, this: Value<'_>) -> Option<Case> {
        let function = self.get(window.callee());
        let callee = self.callee(function)?;
        let native = function.as_object().and_then(|object| NativeFunction::of(self.vm, object));
        let arguments: heapless::Vec<_, 3> =
            (0..window.argument_count.min(3)).map(|index| self.get(window.argument(index))).collect();
        let inner = match native.map_or(Known::None, |native| native.known(self.vm)) {
            Known::Call | Known::Apply => plain([self.callee(this)?]),
            known => self.intrinsic(known, this, &arguments),
        };
        // The callee takes the first hint. A key is only needed where there is no element to describe.
        let [first, second, third] = inner.hints;
        let hints = [callee, first, if third.detail == Detail::Loaded { third } else { second }];
        Some(if inner.way == Way::Generic { case(Way::Other, [callee]) } else { Case { hints, ..inner } })
    }

    fn intrinsic(&self, known: Known, this: Value<'_>, arguments: &[Value<'_>]) -> Case {
        use Known::*;
        let rounding = |value: Value<'_>, round: fn(f64) -> f64| {
            let is_unusual =
                value.as_number().is_some_and(|number| Value::number(round(number)).as_int().is_none());
            Case { is_unusual, ..plain([type_of(value)]) }
        };
        let is = |class| this.as_instance(self.vm, class).is_some();
        match (known, arguments) {
            (ArrayPush, &[value]) => self.append(this, value),
            (Define, &[object, key, value]) if key.as_int().is_some() => self.store(object, key, value),
            (ArrayPop, []) => {
                let last = this
                    .as_instance(self.vm, Class::Array)
                    .and_then(|array| array.dense_len(self.vm).checked_sub(1));
                last.map(|last| self.load(this, last.into()))
                    .filter(|case| case.way == Way::Plain)
                    .unwrap_or(GENERIC)
            }
            (CharCodeAt | CharAt, &[index]) if this.as_string().is_some() && index.is_number() => {
                self.load(this, index)
            }
            (ArrayIteratorNext, _) => {
                this.as_instance(self.vm, Class::ArrayIterator).map_or(GENERIC, |this| self.next(this))
            }
            (MathFloor, &[value]) => rounding(value, libm::floor),
            (MathCeil, &[value]) => rounding(value, libm::ceil),
            (MathTrunc, &[value]) => rounding(value, libm::trunc),
            (MathRound, &[value]) => rounding(value, operators::round),
            (MathAbs, &[value]) => {
                Case { is_unusual: value == Value::int(i32::MIN), ..plain([type_of(value)]) }
            }
            (IsArray, &[value]) if value.as_object().is_some_and(|object| object.is_proxy(self.vm)) => {
                GENERIC
            }
            (
                FromCharCode | MathSqrt | MathClz32 | MathSin | MathCos | MathExp | MathLog | IsArray,
                &[value],
            ) => plain([type_of(value)]),
            (MathImul | MathMin | MathMax | MathPow, &[left, right]) => {
                plain([type_of(left), type_of(right)])
            }
            (ArrayValues | ArrayKeys | ArrayEntries, _) => plain([type_of(this)]),
            (TypedArrayValues | TypedArrayKeys | TypedArrayEntries, _) => this
                .as_object()
                .and_then(|object| TypedArray::of(self.vm, object))
                .filter(|array| array.len(self.vm).is_some_and(|len| len > 0))
                .map_or(GENERIC, |array| plain([self.typed(array)])),
            (MapGet | MapHas, [_]) | (MapSet, [_, _]) | (MapKeys | MapValues | MapEntries, _)
                if is(Class::Map) =>
            {
                BLANK
            }
            (SetHas | SetAdd, [_]) | (SetValues, _) if is(Class::Set) => BLANK,
            (MapIteratorNext, _) => {
                this.as_instance(self.vm, Class::MapIterator).map_or(GENERIC, |this| self.next_entry(this))
            }
            (SetIteratorNext, _) => {
                this.as_instance(self.vm, Class::SetIterator).map_or(GENERIC, |this| self.next_entry(this))
            }
            (StringIterator, _) if this.as_string().is_some() => BLANK,
            (StringIteratorNext, _) => this
                .as_instance(self.vm, Class::StringIterator)
                .map_or(GENERIC, |this| self.next_character(this)),
            (GeneratorNext, _) if is(Class::Generator) => self.resumption(this).unwrap_or(GENERIC),
            (None | MathRandom | IteratorSelf, _) => BLANK,
            _ => GENERIC,
        }
    }

    /// Of a suspended generator's code. One that has not started is the unusual one.
    fn resumption(&self, generator: Value<'_>) -> Option<Case> {
        let coroutine = Coroutine::of(self.vm, generator)?;
        let is_unusual = match coroutine.state(self.vm) {
            CoroutineState::SuspendedStart => true,
            CoroutineState::SuspendedYield => false,
            _ => return None,
        };
        let code = Hint { cell: coroutine.code(self.vm)?.offset(), ..detailed(generator, Detail::Code) };
        Some(Case { variant: coroutine.pc(self.vm).try_into().ok()?, is_unusual, ..plain([code]) })
    }

    /// A step of a map's or a set's iterator.
    fn next_entry(&self, iterator: Object<'_>) -> Case {
        let [table, storage, index, kind] = [0, 1, 2, 3].map(|slot| iterator.peek_internal(self.vm, slot));
        let cursor = storage.as_cell(self.vm).map(|storage| MapCursor { storage, index: index.payload() });
        let step = table
            .as_cell::<OrderedMap>(self.vm)
            .zip(cursor)
            .and_then(|(table, cursor)| table.try_next(self.vm, cursor));
        let way = step.map_or(Way::Generic, |(_, key)| if key == 0 { Way::Done } else { Way::Plain });
        Case { way, variant: kind.payload() as u16, ..BLANK }
    }

    /// A step of a string's iterator, unless it is over a surrogate.
    fn next_character(&self, iterator: Object<'_>) -> Case {
        let [string, index] = [0, 1].map(|slot| iterator.peek_internal(self.vm, slot));
        let Some(text) = string.as_string() else { return GENERIC };
        match text.try_chars(self.vm).and_then(|chars| chars.get(index.payload() as usize)) {
            Some(0xD800..=0xDFFF) => GENERIC,
            _ if index.payload() >= text.len(self.vm) => case(Way::Done, []),
            _ => self.load(string, index),
        }
    }

    /// A step of an array iterator.
    fn next(&self, iterator: Object<'_>) -> Case {
        let [iterated, index, kind] = [0, 1, 2].map(|slot| iterator.peek_internal(self.vm, slot));
        let Some((object, position)) = iterated.as_object().zip(index.as_int()) else { return GENERIC };
        let (len, source) = match TypedArray::of(self.vm, object) {
            Some(array) => (array.len(self.vm).filter(|&len| len > 0), self.typed(array)),
            None => (
                (object.is(self.vm, Class::Array) && object.elements_kind(self.vm).is_dense())
                    .then(|| object.dense_len(self.vm)),
                detailed(iterated, Detail::Dense(ElementsKind::ANY)),
            ),
        };
        let step = match len {
            Some(len) if position as u32 >= len => case(Way::Done, [source]),
            Some(_) => {
                Some(self.load(iterated, index)).filter(|case| case.way == Way::Plain).unwrap_or(GENERIC)
            }
            None => GENERIC,
        };
        Case { variant: kind.payload() as u16, ..step }
    }
}

fn arithmetic(operator: Operator, left: Value<'_>, right: Value<'_>) -> Case {
    let is_unusual = match (operator, left.as_number().zip(right.as_number())) {
        (Operator::UShr, Some((left, right))) => operator.on_numbers(left, right).as_int().is_none(),
        _ => left
            .as_int()
            .zip(right.as_int())
            .is_some_and(|(left, right)| operator.on_ints(left, right).is_none()),
    };
    Case { is_unusual, ..plain([type_of(left), type_of(right)]) }
}
