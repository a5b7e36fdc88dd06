//! The helpers that compiled code calls without making its frames whole, each with what it may change.

use ferrite_js_mir::{EXITED, Helper, helper};
use ferrite_js_vm::operators::{self, Operator, Relation};
use ferrite_js_vm::{
    BigInt, Chars, Class, Env, Handle, JsString, List, MapCursor, Object, OrderedMap, PropertyKey, Result,
    Scope, Value, Vm, WeakTable, helpers, names,
};

use crate::regions::{Effects, Region};

macro_rules! pure_functions {
    ($($name:ident = $function:expr,)*) => {
        /// A function of one or two doubles that has no machine instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Pure {
            $($name,)*
        }

        impl Pure {
            pub fn helper(self) -> Helper {
                match self {$(
                    Self::$name => {
                        helper! {
                            fn run(_, _, left, right) {
                                let function: fn(f64, f64) -> f64 = $function;
                                Value::double(function(f64::from_bits(left), f64::from_bits(right))).bits()
                            }
                        }
                        run
                    }
                )*}
            }
        }
    };
}

pure_functions! {
    Remainder = operators::remainder,
    Power = operators::power,
    Sin = |number, _| libm::sin(number),
    Cos = |number, _| libm::cos(number),
    Exp = |number, _| operators::exp(number),
    Log = |number, _| libm::log(number),
    Acos = |number, _| libm::acos(number),
    Acosh = |number, _| libm::acosh(number),
    Asin = |number, _| libm::asin(number),
    Asinh = |number, _| libm::asinh(number),
    Atan = |number, _| libm::atan(number),
    Atan2 = libm::atan2,
    Atanh = |number, _| libm::atanh(number),
    Cbrt = |number, _| libm::cbrt(number),
    Cosh = |number, _| libm::cosh(number),
    Expm1 = |number, _| libm::expm1(number),
    Log10 = |number, _| libm::log10(number),
    Log1p = |number, _| libm::log1p(number),
    Log2 = |number, _| libm::log2(number),
    Sinh = |number, _| libm::sinh(number),
    Tan = |number, _| libm::tan(number),
    Tanh = |number, _| libm::tanh(number),
    Min = libm::fminimum,
    Max = libm::fmaximum,
}

/// How a leaf's parameter is passed.
trait Argument {
    /// # Safety
    /// The bits are of this type, and nothing is collected while it is in use.
    unsafe fn from_argument(bits: u64) -> Self;
}

impl Argument for u32 {
    unsafe fn from_argument(bits: u64) -> Self {
        bits as u32
    }
}

impl Argument for Value<'_> {
    unsafe fn from_argument(bits: u64) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Value::from_bits(bits) }
    }
}

macro_rules! handle_arguments {
    ($($name:ident),*) => {$(
        impl Argument for $name<'_> {
            unsafe fn from_argument(bits: u64) -> Self {
                // SAFETY: the caller's promise.
                unsafe { Self::from_offset(bits as u32) }
            }
        }
    )*};
}
handle_arguments!(BigInt, Env, Object, JsString, List, OrderedMap, WeakTable);

macro_rules! leaves {
    ($($(#[$doc:meta])* $name:ident($vm:ident $(, $argument:ident: $ty:ty)*) writes $effects:expr => $body:expr;)*) => {
        /// A helper that needs no frame, runs no script and never collects.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Leaf {
            $($(#[$doc])* $name,)*
        }

        impl Leaf {
            pub fn effects(self) -> Effects {
                use Region::*;
                match self {
                    $(Self::$name => $effects,)*
                }
            }

            /// The function, and the number of its arguments.
            pub fn helper(self) -> (Helper, usize) {
                match self {$(
                    Self::$name => {
                        #[inline(always)]
                        fn body($vm: &Vm $(, $argument: $ty)*) -> Option<u64> {
                            $body
                        }
                        helper! {
                            #[allow(non_snake_case)]
                            fn $name(context, _ $(, $argument)*) {
                                // SAFETY: the context is the engine, and guards have shown the arguments' types.
                                unsafe { body(&*context.cast::<Vm>() $(, Argument::from_argument($argument))*) }
                                    .unwrap_or(EXITED)
                            }
                        }
                        ($name, <[&str]>::len(&[$(stringify!($argument)),*]))
                    }
                )*}
            }
        }
    };
}

#[inline(never)]
fn effect(vm: &Vm, work: impl FnOnce(&mut Scope<'_>) -> Result<()>) -> Option<u64> {
    helpers::leaf(vm, work).map(|()| 0)
}

#[inline(never)]
fn made(vm: &Vm, work: impl FnOnce(&mut Scope<'_>) -> Result<u64>) -> Option<u64> {
    helpers::leaf(vm, work)
}

#[inline(never)]
fn truth(vm: &Vm, work: impl FnOnce(&mut Scope<'_>) -> Result<bool>) -> Option<u64> {
    helpers::leaf(vm, work).map(|truth| Value::bool(truth).bits())
}

#[inline(never)]
fn concatenate(vm: &Vm, left: Value<'_>, right: Value<'_>) -> Option<u64> {
    helpers::leaf(vm, |cx| {
        let (left, right) = (left.to_string(cx)?, right.to_string(cx)?);
        let joined = cx.root(left.try_concat(cx, right)).map_or_else(|| left.concat(cx, right), Ok)?;
        Ok(Value::from(joined).bits())
    })
}

/// The key for a string, a symbol or `undefined`, which a read past the end of a string gives.
#[inline(always)]
fn key_for<'a>(vm: &Vm, key: Value<'a>) -> Option<PropertyKey<'a>> {
    PropertyKey::at_hand(vm, key).or_else(|| match key.as_string() {
        Some(string) => helpers::leaf(vm, |cx| PropertyKey::from_string(cx, string)),
        None => key.is_undefined().then_some(names::UNDEFINED),
    })
}

#[inline(always)]
fn look_up<'h>(vm: &'h Vm, table: OrderedMap<'_>, key: Value<'_>) -> Option<Option<Value<'h>>> {
    #[inline(never)]
    fn with_scope<'h>(vm: &'h Vm, table: OrderedMap<'_>, key: Value<'_>) -> Option<Option<Value<'h>>> {
        let found = helpers::leaf(vm, |cx| table.get(cx, key).map(|value| value.map(Value::bits)))?;
        // SAFETY: nothing is collected while `vm` is borrowed.
        Some(found.map(|bits| unsafe { Value::from_bits(bits) }))
    }
    table.try_get(vm, key).or_else(|| with_scope(vm, table, key))
}

/// A leaf cannot be interrupted, so it copies no more elements than this.
pub const MOST_APPENDED: u32 = 1 << 16;

leaves! {
    CaptureEnv(vm, env: Value<'_>) writes Effects::NONE => {
        env.as_cell::<Env>(vm).inspect(|env| env.capture(vm));
        Some(0)
    };
    NewEnv(vm, parent: Value<'_>, size: u32, var_count: u32) writes Effects::NONE =>
        Env::try_new(vm, parent, size, var_count).map(|env| Value::from(env).bits()).or_else(|| {
            made(vm, |cx| Env::new(cx, parent, size, var_count).map(|env| Value::from(env).bits()))
        });
    ReleaseEnv(vm, env: Env<'_>) writes Effects::NONE => {
        env.release(vm);
        Some(0)
    };
    ReserveOverflow(vm, object: Object<'_>, len: u32) writes Effects::of(&[Overflow]) =>
        effect(vm, |cx| object.reserve_overflow(cx, len));
    GrowElements(vm, object: Object<'_>, len: u32) writes Effects::of(&[Storage]) =>
        if object.try_grow_list(vm) { Some(0) } else { effect(vm, |cx| object.make_room_for(cx, len + 1)) };
    /// Stores into plain elements, whatever that does to their kind and size.
    SetElement(vm, object: Object<'_>, index: u32, value: Value<'_>)
        writes Effects::of(&[ElementsKind, Storage, Length, Element, Settled]) => {
        let is_plain = object.has_plain_elements(vm) && index as i32 >= 0;
        if is_plain && index < object.dense_len(vm) {
            object.put_dense(vm, index, value);
            return Some(0);
        }
        let store = |cx: &mut Scope<'_>| match index == object.dense_len(cx) && object.elements_kind(cx).is_packed() {
            true => object.push_dense(cx, value),
            false => object.create(cx, PropertyKey::from_index(index), value),
        };
        is_plain.then(|| effect(vm, store))?
    };
    Flatten(vm, string: JsString<'_>) writes Effects::of(&[Text]) => effect(vm, |cx| string.flatten(cx).map(|_| ()));
    /// `+` on primitives, of which one is a string.
    Concat(vm, left: Value<'_>, right: Value<'_>) writes Effects::of(&[Text]) => {
        let rope = left.try_to_string(vm).and_then(|left| left.try_concat(vm, right.try_to_string(vm)?));
        rope.map(|rope| Value::from(rope).bits()).or_else(|| concatenate(vm, left, right))
    };
    /// The same, where both are.
    ConcatStrings(vm, left: JsString<'_>, right: JsString<'_>) writes Effects::of(&[Text]) => {
        let rope = left.try_concat(vm, right).map(|rope| Value::from(rope).bits());
        rope.or_else(|| concatenate(vm, left.into(), right.into()))
    };
    /// ToString of a primitive that is no symbol or BigInt.
    Stringify(vm, value: Value<'_>) writes Effects::NONE =>
        value.try_to_string(vm).map(|string| Value::from(string).bits()).or_else(|| {
            made(vm, |cx| value.to_string(cx).map(|string| Value::from(string).bits()))
        });
    ParseNumber(vm, text: JsString<'_>) writes Effects::of(&[Text]) =>
        helpers::leaf(vm, |cx| Value::from(text).to_number(cx)).map(|number| Value::number(number).bits());
    /// `new Array(len)`.
    NewHoles(vm, len: u32) writes Effects::NONE => match Object::try_array_of_holes(vm, len) {
        Some(array) => Some(Value::from(array).bits()),
        None => made(vm, |cx| Object::array_of_holes(cx, len).map(|array| Value::from(array).bits())),
    };
    /// `Object.create(prototype)`, for an object that is a prototype already.
    NewHeir(vm, prototype: Object<'_>) writes Effects::NONE => {
        let create = |cx: &mut Scope<'_>| Object::new(cx, Class::Ordinary, Some(prototype), &[]).map(|it| Value::from(it).bits());
        prototype.is_prototype(vm).then(|| helpers::leaf(vm, create))?
    };
    /// `operator` is an index into [`Operator::ALL`].
    BigIntOperate(vm, operator: u32, left: BigInt<'_>, right: BigInt<'_>) writes Effects::NONE => helpers::leaf(vm, |cx| {
        Operator::ALL[operator as usize].on_bigints(cx, left, right).map(|result| Value::from(result).bits())
    });
    /// The BigInt with these 64 bits.
    NewBigInt(vm, low: u32, high: u32, is_signed: u32) writes Effects::NONE => helpers::leaf(vm, |cx| {
        BigInt::from_word(cx, u64::from(high) << 32 | u64::from(low), is_signed != 0).map(|it| Value::from(it).bits())
    });
    BigIntsEqual(vm, left: BigInt<'_>, right: BigInt<'_>) writes Effects::NONE =>
        Some(Value::bool(left == right || left.equals(vm, right)).bits());
    /// Gives -1, 0 or 1. `right` is a BigInt or an int32.
    BigIntCompare(vm, left: BigInt<'_>, right: Value<'_>) writes Effects::NONE =>
        helpers::leaf(vm, |cx| helpers::library(cx).bigint_compare(cx, left, right))?.map(|order| Value::int(order as i32).bits());
    StringsEqual(vm, left: JsString<'_>, right: JsString<'_>) writes Effects::of(&[Text]) =>
        left.try_equals(vm, right).map(|truth| Value::bool(truth).bits()).or_else(|| truth(vm, |cx| left.equals(cx, right)));
    StringIsLess(vm, left: JsString<'_>, right: JsString<'_>) writes Effects::of(&[Text]) =>
        match left.try_chars(vm).zip(right.try_chars(vm)) {
            // So few units cost no fuel.
            Some((Chars::Latin1(left), Chars::Latin1(right))) if left.len().min(right.len()) < 16 => {
                Some(Value::bool(left.iter().lt(right)).bits())
            }
            _ => truth(vm, |cx| Value::from(left).relates(cx, Relation::Less, right.into())),
        };
    UnitString(vm, unit: u32) writes Effects::NONE =>
        JsString::cached_unit(vm, unit as u16).map(|string| Value::from(string).bits()).or_else(|| {
            helpers::leaf(vm, |cx| JsString::from_unit(cx, unit as u16).map(|string| Value::from(string).bits()))
        });
    /// Reads a data property through the cache that all sites share. `name` is an atom or a symbol.
    LoadNamed(vm, object: Object<'_>, name: Value<'_>) writes Effects::NONE =>
        helpers::load_cached(vm, object, name).map(Value::bits);
    /// The getter that reading that property calls.
    LoadGetter(vm, object: Object<'_>, name: Value<'_>) writes Effects::NONE =>
        object.cached_getter(vm, PropertyKey::at_hand(vm, name)?).map(|getter| Value::from(getter).bits());
    /// The list for a `for-in`, if the object's shape has kept one.
    ForInKeys(vm, object: Object<'_>) writes Effects::NONE =>
        helpers::cached_keys(vm, object).map(|keys| Value::from(keys).bits());
    /// As `LoadNamed`, by any key, or from a dictionary.
    LoadKeyed(vm, object: Object<'_>, key: Value<'_>) writes Effects::of(&[Text]) => {
        let key = key_for(vm, key)?;
        if let Some(index) = key.as_index() {
            let absent = || object.has_plain_elements(vm).then_some(Value::UNDEFINED);
            return object.dense_element(vm, index).or_else(absent).map(Value::bits);
        }
        let cached = helpers::load_cached(vm, object, key.to_raw_value());
        cached.or_else(|| object.shape(vm).is_dictionary(vm).then(|| object.try_get(vm, key))?).map(Value::bits)
    };
    HasKeyed(vm, object: Object<'_>, key: Value<'_>) writes Effects::of(&[Text]) =>
        object.try_has(vm, key_for(vm, key)?).map(|truth| Value::bool(truth).bits());
    StoreKeyed(vm, object: Object<'_>, key: Value<'_>, value: Value<'_>) writes Effects::ALL => {
        let key = key_for(vm, key).filter(|key| key.as_index().is_none())?;
        (object.try_set_cached(vm, key.to_raw_value(), value) || object.try_replace(vm, key, value)).then_some(0)
    };
    /// Whether `prototype` is on a short chain of ordinary objects above `object`.
    InheritsFrom(vm, object: Object<'_>, prototype: Object<'_>) writes Effects::NONE =>
        object.try_inherits_from(vm, prototype).map(|truth| Value::bool(truth).bits());
    HasOwn(vm, object: Object<'_>, key: Value<'_>) writes Effects::of(&[Text]) =>
        object.try_has_own(vm, key_for(vm, key)?).map(|truth| Value::bool(truth).bits());
    /// Appends a packed array's elements to an array literal.
    AppendPacked(vm, array: Object<'_>, source: Object<'_>) writes Effects::of(&[ElementsKind, Storage, Length, Element]) => {
        let len = source.dense_len(vm);
        let is_quick = source.elements_kind(vm).is_packed() && len <= MOST_APPENDED;
        is_quick.then(|| effect(vm, |cx| array.append_dense(cx, source, 0..len)))?
    };
    MapGet(vm, table: OrderedMap<'_>, key: Value<'_>) writes Effects::of(&[Text]) =>
        look_up(vm, table, key).map(|value| value.unwrap_or(Value::UNDEFINED).bits());
    MapHas(vm, table: OrderedMap<'_>, key: Value<'_>) writes Effects::of(&[Text]) =>
        look_up(vm, table, key).map(|value| Value::bool(value.is_some()).bits());
    WeakGet(vm, table: WeakTable<'_>, key: Value<'_>) writes Effects::NONE =>
        Some(table.peek(vm, key).unwrap_or(Value::UNDEFINED).bits());
    WeakHas(vm, table: WeakTable<'_>, key: Value<'_>) writes Effects::NONE =>
        Some(Value::bool(table.peek(vm, key).is_some()).bits());
    MapSet(vm, table: OrderedMap<'_>, key: Value<'_>, value: Value<'_>) writes Effects::of(&[Text]) =>
        if table.try_set(vm, key, value) { Some(0) } else { effect(vm, |cx| table.set(cx, key, value)) };
    /// Gives the two halves of [`OrderedMap::try_next`].
    MapNext(vm, table: OrderedMap<'_>, storage: List<'_>, index: u32) writes Effects::NONE =>
        table.try_next(vm, MapCursor { storage, index }).map(|(next, key)| u64::from(next) << 32 | u64::from(key));
    /// Has a job resume `coroutine` once `value` settles.
    Await(vm, coroutine: Object<'_>, value: Value<'_>) writes Effects::ALL =>
        helpers::leaf(vm, |cx| helpers::library(cx).try_await(cx, coroutine, value))?.then_some(0);
    /// Resolves an async function's promise.
    Resolve(vm, promise: Object<'_>, value: Value<'_>) writes Effects::ALL =>
        helpers::leaf(vm, |cx| helpers::library(cx).try_resolve(cx, promise, value))?.then_some(0);
    Random(vm) writes Effects::NONE => Some(vm.random_fraction().to_bits());
}
