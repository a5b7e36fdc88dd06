//! Works out the [`Feedback`] of the instruction that a frame is about to run. Nothing here changes the heap.

use ferrite_js_bytecode::{ConstantId, FunctionKind, Instruction, Reg, Window};
use ferrite_js_vm::library::Conduct;
use ferrite_js_vm::{
    Class, Closure, Code, Coroutine, CoroutineState, ElementsKind, Env, Frame, IteratorRecord,
    NativeFunction, PropertyKey, Value, Vm, names,
};

use crate::feedback::{
    self, Arithmetic, CallDetail, Callee, Element, Equality, Feedback, IndexStep, Iterable, Load, Operands,
    Property, Receiver, Resumption, Source, Store, Variant,
};
use crate::leaves::MOST_APPENDED;
use crate::lower::{IntrinsicFunction, SeenCall, has_copyable_slots, is_plainly_no_index};
use crate::operation::{Rhs, operation};
use crate::profile::Observed;
use crate::types::Types;

/// A function that passes on more of its own arguments than this does so by the interpreter's path.
const MOST_FORWARDED: u32 = 8;

struct Observer<'v> {
    vm: &'v Vm,
    frame: Frame,
    code: Code<'v>,
}

pub fn observe<'v>(vm: &'v Vm, frame: Frame, code: Code<'v>, instruction: Instruction) -> Observed<'v> {
    Observer { vm, frame, code }.instruction(instruction)
}

fn case<'v>(record: impl Variant<Feedback<'v>>) -> Observed<'v> {
    Observed::Case(record.wrap())
}

fn case_or_generic<'v>(record: Option<impl Variant<Feedback<'v>>>) -> Observed<'v> {
    record.map_or(Observed::Generic, case)
}

impl<'v> Observer<'v> {
    fn get(&self, reg: Reg) -> Value<'v> {
        self.frame.get(self.vm, reg)
    }

    fn instruction(&self, instruction: Instruction) -> Observed<'v> {
        use Instruction::*;
        /// Gives `$result` if the instruction is one of these, with its operands in `$op`.
        macro_rules! any_of {
            ($($name:ident)|*, |$op:ident| $result:expr) => {
                match instruction {
                    $($name($op) => return $result,)*
                    _ => {}
                }
            };
        }
        let vm = self.vm;
        if let Some(operation) = operation(instruction) {
            let right = match operation.rhs {
                Rhs::Register(reg) => self.get(reg),
                Rhs::Int(int) => Value::int(int),
            };
            return case(Arithmetic::of(vm, operation.operator, self.get(operation.lhs), right));
        }
        any_of!(
            ToNumber
                | ToNumeric
                | ToString
                | ToObject
                | TypeOf
                | Not
                | JumpTruthy
                | JumpLooselyNull
                | JumpTypeOf
                | Switch
                | CheckObject
                | CheckCoercible
                | CheckIterable,
            |op| self.operand(op.src)
        );
        any_of!(
            Less | LessEqual
                | Greater
                | GreaterEqual
                | JumpLess
                | JumpLessEqual
                | JumpGreater
                | JumpGreaterEqual,
            |op| case(Operands::of(self.get(op.lhs), self.get(op.rhs)))
        );
        any_of!(JumpLessInt | JumpLessEqualInt | JumpGreaterInt | JumpGreaterEqualInt, |op| case(
            Operands::of(self.get(op.lhs), op.rhs.into())
        ));
        any_of!(Equal | JumpEqual, |op| case(Equality::of(vm, self.get(op.lhs), self.get(op.rhs), false)));
        any_of!(StrictEqual | JumpStrictEqual, |op| case(Equality::of(
            vm,
            self.get(op.lhs),
            self.get(op.rhs),
            true
        )));
        any_of!(GetProp | GetMethod | GetSuperProp, |op| self.named_load(op.object, op.name));
        any_of!(SetProp | DefineProp, |op| case(self.property(op.object).storing(self.get(op.src))));
        any_of!(SetPrivate | DefinePrivate, |op| case(
            self.property(op.object).keyed(self.get(op.name)).storing(self.get(op.src))
        ));
        match instruction {
            CoerceThis(op) => self.operand(op.this),
            ToPropertyKey(op) => {
                let key = self.get(op.src);
                case_or_generic(
                    (PropertyKey::at_hand(vm, key).map(PropertyKey::to_raw_value) == Some(key)
                        && key.as_string().is_none_or(|atom| is_plainly_no_index(vm, atom)))
                    .then(|| Types::of(key)),
                )
            }
            DefineElem(op) => {
                let keyed = self.keyed(self.get(op.object), self.get(op.key));
                case_or_generic(keyed.map(|property| Element::Keyed(property.storing(self.get(op.src)))))
            }
            CopyDataProperties(op) => {
                let source = self.get(op.src).as_object().filter(|source| has_copyable_slots(vm, *source));
                case_or_generic(source.map(|_| self.property(op.src)))
            }
            ArraySpread(op) => case_or_generic(self.spread(self.get(op.src))),
            CreateArguments(op) if !self.get(op.arguments).is_empty() => Observed::Generic,
            CreateArguments(_) | CreateRest(_) => {
                case_or_generic(self.forwarded().map(feedback::ArgumentCount))
            }
            JumpEqualInt(op) => case(Equality::of(vm, self.get(op.lhs), op.rhs.into(), false)),
            JumpStrictEqualInt(op) => case(Equality::of(vm, self.get(op.lhs), op.rhs.into(), true)),
            GetPrivate(op) => case(self.property(op.object).keyed(self.get(op.name))),
            HasPrivate(op) => case(self.property(op.object).keyed(self.get(op.name))),
            GetLength(op) => case(self.length(op.object)),
            HasBinding(op) => self.shaped(op.object),
            GetAsyncIterator(op) => self.shaped(op.src),
            GetElem(op) => case_or_generic(self.load(self.get(op.object), self.get(op.key))),
            SetElem(op) => {
                case_or_generic(self.store(self.get(op.object), self.get(op.key), self.get(op.src)))
            }
            In(op) => case_or_generic(self.has(self.get(op.object), self.get(op.key))),
            ArrayAppend(op) => case_or_generic(Store::appending(vm, self.get(op.array), self.get(op.src))),
            ToElementKey(op) => case(Operands::of(self.get(op.object), self.get(op.key))),
            InstanceOf(op) => {
                let value = Receiver::of(vm, self.get(op.value));
                let constructor = self.get(op.constructor).as_object();
                case_or_generic(constructor.map(|_| feedback::InstanceOf { value, constructor }))
            }
            NewArray(op) => {
                let kinds = op.elements.iter().map(|reg| ElementsKind::for_value(self.get(reg)));
                case(feedback::NewArray(kinds.fold(ElementsKind::INT32, ElementsKind::join)))
            }
            RenewEnv(op) => case_or_generic(self.renewal(op.env)),
            TryArrayIterator(op) => {
                let needs_protocol = !self.code.realm(vm).iterates_by_index(vm, self.get(op.src));
                case(Iterable { types: Types::of(self.get(op.src)), needs_protocol })
            }
            ArrayIteratorNext(op) => case_or_generic(self.index_step(op.iterator)),
            IteratorClose(op) => case(self.closing(op.iterator)),
            ArgumentAt(op) => {
                let is_there = self.get(op.key).as_number().is_some_and(|index| {
                    f64::from(index as u32) == index && (index as u32) < self.frame.argument_count(vm)
                });
                if is_there && self.get(op.arguments).is_empty() {
                    self.operand(op.key)
                } else {
                    Observed::Generic
                }
            }
            Call(op) => self.call(op.window, self.get(op.window.this())).map_or(Observed::NotReady, case),
            CallPlain(op) => self.call(op.window, Value::UNDEFINED).map_or(Observed::NotReady, case),
            CallSpread(op) => match Callee::of(vm, self.get(op.window.callee())) {
                Some(callee) => case(feedback::Call { callee, detail: CallDetail::None }),
                None => Observed::NotReady,
            },
            New(op) => self.construct(op.window.callee(), op.window.callee(), None),
            Construct(op) => self.construct(op.window.callee(), op.window.this(), None),
            ConstructForward(op) => match self.forwarded() {
                None => Observed::Generic,
                count => self.construct(op.window.callee(), op.window.this(), count),
            },
            CallApplyArguments(op) => self.apply_arguments(op.window, op.arguments),
            StartGenerator(_) => self.new_generator(),
            Await(op) => self.operand(op.coroutine),
            FinishCoroutine(op) if !op.threw => {
                // Only whether the result is an object matters.
                let result = if self.get(op.src).is_object() { Types::OBJECT } else { !Types::OBJECT };
                case(Operands { left: Types::of(self.get(op.coroutine)), right: result })
            }
            _ => Observed::Nothing,
        }
    }

    fn operand(&self, reg: Reg) -> Observed<'v> {
        let is_ordinary = self.get(reg).as_instance(self.vm, Class::HtmlDda).is_none();
        case_or_generic(is_ordinary.then(|| Types::of(self.get(reg))))
    }

    fn property(&self, object: Reg) -> Property<'v> {
        Property::of(self.vm, self.get(object))
    }

    fn shaped(&self, object: Reg) -> Observed<'v> {
        let property = self.property(object);
        case_or_generic(matches!(property.receiver, Receiver::Shape(_)).then_some(property))
    }

    fn length(&self, object: Reg) -> Property<'v> {
        match self.get(object).as_instance(self.vm, Class::Array) {
            Some(array) if array.elements_kind(self.vm).is_laid_out_densely() => Receiver::DenseArray.into(),
            _ => self.property(object),
        }
    }

    fn named_load(&self, object: Reg, name: ConstantId) -> Observed<'v> {
        let key = PropertyKey::at_hand(self.vm, self.code.made_constant(self.vm, name));
        let Some((holder, key)) = self.get(object).as_object().zip(key) else {
            return case(self.property(object));
        };
        let property = Property { calls_getter: holder.finds_getter(self.vm, key), ..self.property(object) };
        let Some(getter) = holder.own_getter(self.vm, key) else { return case(property) };
        match Callee::of(self.vm, getter) {
            Some(Callee::Unknown) => Observed::Generic,
            Some(getter) => case(Property { getter, ..property }),
            None => Observed::NotReady,
        }
    }

    /// An access by a symbol or an atom to an object of a shared shape.
    fn keyed(&self, receiver: Value<'v>, key: Value<'v>) -> Option<Property<'v>> {
        let property = Property::of(self.vm, receiver);
        let name = PropertyKey::at_hand(self.vm, key).filter(|name| name.as_index().is_none())?;
        (name.to_raw_value() == key
            && name != names::LENGTH
            && matches!(property.receiver, Receiver::Shape(_)))
        .then(|| property.keyed(key))
    }

    fn load(&self, receiver: Value<'v>, key: Value<'v>) -> Option<Element<'v>> {
        match Types::of(key) {
            Types::SYMBOL => Some(Element::Keyed(Property::of(self.vm, receiver).keyed(key))),
            // A read past the end of a string gives undefined, which is often used as a key.
            types @ (Types::STRING | Types::UNDEFINED) => {
                let named = receiver.is_object().then_some(Element::Named { key: types });
                self.keyed(receiver, key).map(Element::Keyed).or(named)
            }
            _ => Load::of(self.vm, receiver, key).map(Element::Load),
        }
    }

    fn store(&self, receiver: Value<'v>, key: Value<'v>, value: Value<'v>) -> Option<Element<'v>> {
        match Types::of(key) {
            types @ (Types::STRING | Types::SYMBOL) => {
                let named = receiver.is_object().then_some(Element::Named { key: types });
                self.keyed(receiver, key).map(|property| Element::Keyed(property.storing(value))).or(named)
            }
            _ => Store::of(self.vm, receiver, key, value).map(Element::Store),
        }
    }

    fn has(&self, receiver: Value<'v>, key: Value<'v>) -> Option<Element<'v>> {
        receiver.as_object()?;
        if Types::of(key).is_within(Types::STRING | Types::SYMBOL) {
            return Some(
                self.keyed(receiver, key).map_or(Element::Named { key: Types::ANY }, Element::Keyed),
            );
        }
        Load::of(self.vm, receiver, key)
            .filter(|load| !matches!(load.source, Source::Typed { .. }))
            .map(Element::Load)
    }

    fn spread(&self, source: Value<'v>) -> Option<feedback::Spread> {
        let array =
            source.as_object().filter(|_| self.code.realm(self.vm).iterates_by_index(self.vm, source))?;
        let len = array.dense_len(self.vm);
        (array.elements_kind(self.vm).is_packed() && len <= MOST_APPENDED)
            .then_some(feedback::Spread((len <= MOST_FORWARDED).then_some(len as u8)))
    }

    fn renewal(&self, env: Reg) -> Option<feedback::RenewEnv> {
        let env = self.get(env).as_cell::<Env>(self.vm)?;
        Some(feedback::RenewEnv {
            size: env.size(self.vm).try_into().ok()?,
            is_captured: env.is_captured(self.vm),
        })
    }

    fn index_step(&self, pair: Reg) -> Option<IndexStep> {
        let position = self.get(pair.plus(1));
        if !position.has_tag(IteratorRecord::INDEX_TAG) {
            return Some(IndexStep::ByProtocol);
        }
        let kind = self.get(pair).as_object()?.elements_kind(self.vm);
        match Source::of(self.vm, self.get(pair), position.payload())? {
            Source::Dense { result, .. } => Some(IndexStep::ByIndex { kind, result }),
            Source::PastEnd => Some(IndexStep::ByIndex { kind, result: Types::empty() }),
            _ => None,
        }
    }

    fn closing(&self, pair: Reg) -> feedback::IteratorClose<'v> {
        let next = self.get(pair.plus(1));
        let is_by_index = next.has_tag(IteratorRecord::INDEX_TAG);
        let iterator = if is_by_index { Receiver::Unknown } else { Receiver::of(self.vm, self.get(pair)) };
        feedback::IteratorClose { iterator, next: Types::of(next) }
    }

    fn new_generator(&self) -> Observed<'v> {
        let function = self.get(Reg::CALLEE);
        let prototype = function.as_object().and_then(|function| function.try_get(self.vm, names::PROTOTYPE));
        match prototype.map(Value::as_object) {
            None => Observed::NotReady,
            Some(None) => Observed::Generic,
            Some(prototype) => {
                case(feedback::NewGenerator { function: Receiver::of(self.vm, function), prototype })
            }
        }
    }

    fn forwarded(&self) -> Option<u8> {
        let count = self.frame.argument_count(self.vm);
        (count <= MOST_FORWARDED).then_some(count as u8)
    }

    fn apply_arguments(&self, window: Window, arguments: Reg) -> Observed<'v> {
        let forwarded = self.forwarded().filter(|_| self.get(arguments).is_empty());
        let apply = self.get(window.callee()).as_instance(self.vm, Class::NativeFunction);
        match Callee::of(self.vm, self.get(window.this())) {
            _ if forwarded.is_none() || apply.is_none() => Observed::Generic,
            Some(function) => case(feedback::ApplyArguments { apply, function, forwarded }),
            None => Observed::NotReady,
        }
    }

    fn construct(&self, callee: Reg, new_target: Reg, forwarded: Option<u8>) -> Observed<'v> {
        let vm = self.vm;
        let [callee, new_target] = [callee, new_target].map(|reg| self.get(reg).as_object());
        let record = feedback::Construct { callee, new_target, forwarded };
        let [function, target] = [callee, new_target].map(|object| Closure::of(vm, object?));
        let Some((function, target)) = function.zip(target) else {
            let is_native = callee.is_some_and(|callee| callee.is(vm, Class::NativeFunction));
            return case_or_generic((is_native && new_target.is_some()).then_some(record));
        };
        let is_derived = function.info(vm).kind(vm) == FunctionKind::DerivedConstructor;
        let is_ready = function.code(vm).is_some() && (is_derived || target.instance_shape(vm).is_some());
        if is_ready { case(record) } else { Observed::NotReady }
    }

    /// `None` if it is not ready.
    fn call(&self, window: Window, this: Value<'v>) -> Option<feedback::Call<'v>> {
        let callee = Callee::of(self.vm, self.get(window.callee()))?;
        let Some(native) = callee.exact().and_then(|object| NativeFunction::of(self.vm, object)) else {
            return Some(feedback::Call { callee, detail: CallDetail::None });
        };
        let detail = match (native.conduct(self.vm), IntrinsicFunction::called_as(self.vm, native)) {
            (Conduct::Call | Conduct::Apply, _) => CallDetail::Forwards(Callee::of(self.vm, this)?),
            (Conduct::ReflectApply, _) if window.argument_count > 0 => {
                CallDetail::Forwards(Callee::of(self.vm, self.get(window.argument(0)))?)
            }
            (Conduct::GeneratorNext, _) => {
                self.resumption(this).map_or(CallDetail::Declined, CallDetail::Resumes)
            }
            (_, Some(intrinsic)) => {
                let call = SeenCall { vm: self.vm, this, frame: self.frame, window };
                (intrinsic.observe)(&call).map_or(CallDetail::Declined, CallDetail::Intrinsic)
            }
            (_, None) => CallDetail::None,
        };
        Some(feedback::Call { callee, detail })
    }

    fn resumption(&self, generator: Value<'v>) -> Option<Resumption<'v>> {
        generator.as_instance(self.vm, Class::Generator)?;
        let coroutine = Coroutine::of(self.vm, generator)?;
        let is_suspended = coroutine.state(self.vm) <= CoroutineState::SuspendedYield;
        Some(Resumption {
            code: coroutine.code(self.vm).filter(|_| is_suspended)?,
            pc: coroutine.pc(self.vm),
        })
    }
}
