//! Type conversion and comparison, under the specification's names.

use ferrite_js_bytecode::TypeName;

use crate::{
    BigInt, Chars, Class, Intrinsic, JsString, Object, PropertyKey, Result, Root, Scope, Unpacked, Value, Vm,
    WellKnown, names, range_error, type_error,
};

/// The largest integer below which all integers are exact.
pub const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// What ToPrimitive should prefer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    Default,
    Number,
    String,
}

/// ToInt32 of a number.
#[inline]
pub fn to_int32(number: f64) -> i32 {
    if number.abs() < 9e18 {
        return number as i64 as i32;
    }
    let (bits, exponent) = (number.to_bits(), (number.to_bits() >> 52 & 0x7FF) as u32);
    let magnitude = (bits as u32).checked_shl(exponent - 1075).unwrap_or(0) as i32;
    if number < 0.0 { magnitude.wrapping_neg() } else { magnitude }
}

/// A buffer for Number::toString in base ten.
#[derive(Default)]
pub struct NumberText {
    #[cfg(not(feature = "compact"))]
    buffer: ryu_js::Buffer,
    #[cfg(feature = "compact")]
    buffer: heapless::String<25, u8>,
}

impl NumberText {
    pub fn new() -> Self {
        Self::default()
    }

    #[cfg(not(feature = "compact"))]
    pub fn format(&mut self, number: f64) -> &str {
        self.buffer.format(number)
    }

    #[cfg(feature = "compact")]
    pub fn format(&mut self, number: f64) -> &str {
        if !number.is_finite() {
            return if number.is_nan() { "NaN" } else { &"-Infinity"[usize::from(number > 0.0)..] };
        }
        self.buffer.clear();
        crate::digits::Digits::write_shortest(number, &mut self.buffer).expect("any number fits");
        &self.buffer
    }
}

/// The value of digits in a radix that is a power of two, correctly rounded.
pub fn parse_binary_radix(digits: impl Iterator<Item = u32>, radix: u32) -> f64 {
    let (mut mantissa, mut exponent) = (0u64, 0i32);
    for digit in digits {
        if mantissa >> 58 == 0 {
            mantissa = mantissa * u64::from(radix) + u64::from(digit);
        } else {
            mantissa |= u64::from(digit != 0);
            exponent = exponent.saturating_add(radix.ilog2() as i32);
        }
    }
    libm::scalbn(mantissa as f64, exponent)
}

/// The value of text that is exactly a StrDecimalLiteral.
pub fn parse_decimal(chars: Chars<'_>) -> Option<f64> {
    let unsigned = chars.slice(usize::from(matches!(chars.get(0)?, 0x2B | 0x2D))..chars.len());
    if unsigned.is("Infinity") {
        return Some(if chars.at(0) == 0x2D { f64::NEG_INFINITY } else { f64::INFINITY });
    }
    match chars {
        // The standard parser also reads words such as `inf`.
        Chars::Latin1(bytes)
            if crate::IS_COMPACT || bytes.iter().all(|byte| b"0123456789.eE+-".contains(byte)) =>
        {
            ferrite_js_bytecode::parse_decimal(bytes)
        }
        Chars::Latin1(_) => None,
        Chars::Utf16(units) => {
            ferrite_js_bytecode::parse_decimal_units(&mut units.iter().map(|&unit| unit.min(0xFF) as u8))
        }
    }
}

/// StringToNumber.
pub fn string_to_number(chars: Chars<'_>) -> f64 {
    if let Some(int) = few_digits(chars) {
        return int.into();
    }
    let chars = chars.slice(chars.trimmed_range());
    let radix = match (chars.get(0), chars.get(1).map(|unit| unit | 0x20)) {
        (None, _) => return 0.0,
        (Some(0x30), Some(0x78)) => 16,
        (Some(0x30), Some(0x6F)) => 8,
        (Some(0x30), Some(0x62)) => 2,
        _ => return parse_decimal(chars).unwrap_or(f64::NAN),
    };
    let digits = chars.units().skip(2).map(|unit| char::from_u32(unit.into())?.to_digit(radix));
    let is_valid = chars.len() > 2 && digits.clone().all(|digit| digit.is_some());
    if is_valid { parse_binary_radix(digits.flatten(), radix) } else { f64::NAN }
}

/// The value of a text that is nothing but a few decimal digits, as most that are converted are.
#[inline]
pub fn few_digits(chars: Chars<'_>) -> Option<i32> {
    let (Chars::Latin1(units), false, 1..=9) = (chars, crate::IS_COMPACT, chars.len()) else { return None };
    units.iter().try_fold(0, |high, unit| unit.is_ascii_digit().then(|| high * 10 + i32::from(unit - b'0')))
}

impl<'a> Value<'a> {
    #[inline]
    pub fn to_boolean(self, vm: &Vm) -> bool {
        match self.unpack() {
            Unpacked::Undefined | Unpacked::Null => false,
            Unpacked::Bool(truth) => truth,
            Unpacked::Number(number) => number != 0.0 && !number.is_nan(),
            Unpacked::String(string) => !string.is_empty(vm),
            Unpacked::Symbol(_) => true,
            Unpacked::BigInt(bigint) => !bigint.is_zero(vm),
            Unpacked::Object(object) => !object.is(vm, Class::HtmlDda),
        }
    }

    #[inline]
    pub fn type_of(self, vm: &Vm) -> TypeName {
        match self.unpack() {
            Unpacked::Undefined => TypeName::Undefined,
            Unpacked::Bool(_) => TypeName::Boolean,
            Unpacked::Number(_) => TypeName::Number,
            Unpacked::String(_) => TypeName::String,
            Unpacked::Symbol(_) => TypeName::Symbol,
            Unpacked::BigInt(_) => TypeName::BigInt,
            Unpacked::Object(object) if object.is(vm, Class::HtmlDda) => TypeName::Undefined,
            Unpacked::Object(object) if object.is_callable(vm) => TypeName::Function,
            Unpacked::Object(_) | Unpacked::Null => TypeName::Object,
        }
    }

    /// What `typeof` gives for a type.
    pub fn type_name(type_name: TypeName) -> Value<'static> {
        use names::*;
        const NAMES: [PropertyKey<'static>; 8] =
            [UNDEFINED, OBJECT, BOOLEAN, NUMBER, STRING, SYMBOL, BIGINT, FUNCTION];
        NAMES[type_name as usize].to_raw_value()
    }

    #[inline]
    pub fn to_primitive<'s>(self, cx: &mut Scope<'s>, hint: Hint) -> Result<Value<'s>> {
        match self.as_object() {
            Some(object) => object.to_primitive(cx, hint),
            None => Ok(cx.root(self)),
        }
    }

    #[inline]
    pub fn to_number(self, cx: &mut Scope<'_>) -> Result<f64> {
        self.as_number().map_or_else(|| self.to_number_slowly(cx), Ok)
    }

    fn to_number_slowly(self, cx: &mut Scope<'_>) -> Result<f64> {
        let cx = &mut cx.nested();
        match self.to_primitive(cx, Hint::Number)?.unpack() {
            Unpacked::Null => Ok(0.0),
            Unpacked::Bool(truth) => Ok(u8::from(truth).into()),
            Unpacked::Number(number) => Ok(number),
            Unpacked::String(string) => {
                cx.charge(string.len(cx) / 4)?;
                Ok(string_to_number(string.flatten(cx)?.chars(cx)))
            }
            Unpacked::Symbol(_) => Err(type_error!(cx, "cannot convert a symbol to a number")),
            Unpacked::BigInt(_) => Err(type_error!(cx, "cannot convert a BigInt to a number")),
            Unpacked::Undefined | Unpacked::Object(_) => Ok(f64::NAN),
        }
    }

    pub fn to_numeric<'s>(self, cx: &mut Scope<'s>) -> Result<Value<'s>> {
        match self.to_primitive(cx, Hint::Number)? {
            numeric if numeric.is_number() || numeric.as_bigint().is_some() => Ok(numeric),
            other => other.to_number(cx).map(Value::number),
        }
    }

    pub fn to_bigint<'s>(self, cx: &mut Scope<'s>) -> Result<BigInt<'s>> {
        let primitive = self.to_primitive(cx, Hint::Number)?;
        match primitive.unpack() {
            Unpacked::BigInt(bigint) => Ok(bigint),
            Unpacked::Bool(truth) => BigInt::from_i128(cx, truth.into()),
            Unpacked::String(string) => (cx.library.string_to_bigint(cx, string)?)
                .ok_or_else(|| crate::syntax_error!(cx, "cannot convert {} to a BigInt", primitive.show(cx))),
            _ => Err(type_error!(cx, "cannot convert {} to a BigInt", primitive.show(cx))),
        }
    }

    /// ToIntegerOrInfinity.
    #[inline]
    pub fn to_integer(self, cx: &mut Scope<'_>) -> Result<f64> {
        if let Some(int) = self.as_int() {
            return Ok(int.into());
        }
        let number = self.to_number(cx)?;
        Ok(if number.is_nan() { 0.0 } else { libm::trunc(number) + 0.0 })
    }

    /// ToIntegerOrInfinity, clamped to the range of an `i32`.
    #[inline]
    pub fn to_clamped_int(self, cx: &mut Scope<'_>) -> Result<i32> {
        self.as_int().map_or_else(|| self.to_number(cx).map(|number| number as i32), Ok)
    }

    #[inline]
    pub fn to_int32(self, cx: &mut Scope<'_>) -> Result<i32> {
        self.as_int().map_or_else(|| self.to_number(cx).map(to_int32), Ok)
    }

    pub fn to_uint32(self, cx: &mut Scope<'_>) -> Result<u32> {
        self.to_int32(cx).map(|int| int as u32)
    }

    #[cfg_attr(not(feature = "compact"), inline)]
    pub fn to_length(self, cx: &mut Scope<'_>) -> Result<u64> {
        match self.as_int().filter(|_| !crate::IS_COMPACT) {
            Some(int) => Ok(int.max(0) as u64),
            None => Ok((self.to_integer(cx)? as u64).min(MAX_SAFE_INTEGER)),
        }
    }

    /// ToIndex; `what` names the thing in the error.
    pub fn to_index(self, cx: &mut Scope<'_>, what: &str) -> Result<u64> {
        match self.to_integer(cx)? {
            index if (0.0..=MAX_SAFE_INTEGER as f64).contains(&index) => Ok(index as u64),
            index => Err(range_error!(cx, "invalid {what} {}", Value::number(index).show(cx))),
        }
    }

    /// An argument of `slice` and its kin: negative counts from `len`, and the result is in `0..=len`.
    #[inline]
    pub fn to_relative_index(self, cx: &mut Scope<'_>, len: u64, if_undefined: u64) -> Result<u64> {
        match self.as_int().filter(|_| !crate::IS_COMPACT) {
            Some(index @ 0..) => Ok(len.min(index as u64)),
            _ if self.is_undefined() => Ok(if_undefined),
            _ => self.to_any_relative_index(cx, len),
        }
    }

    fn to_any_relative_index(self, cx: &mut Scope<'_>, len: u64) -> Result<u64> {
        // The cast saturates, and makes zero of NaN.
        let index = match self.as_int() {
            Some(int) => int.into(),
            None => self.to_number(cx)? as i64,
        };
        Ok(if index < 0 { len.saturating_sub(index.unsigned_abs()) } else { len.min(index as u64) })
    }

    #[inline]
    pub fn to_string<'s>(self, cx: &mut Scope<'s>) -> Result<JsString<'s>> {
        match self.as_string() {
            Some(string) => Ok(cx.root(string)),
            None => self.to_string_slowly(cx),
        }
    }

    /// ToString of a string, or of an integer whose text takes no more than a bump.
    #[inline(always)]
    pub fn try_to_string<'h>(self, vm: &'h Vm) -> Option<JsString<'h>>
    where
        'a: 'h,
    {
        let Some(int) = self.as_int() else { return self.as_string() };
        if (int as u32) < CACHED_INTS {
            return vm
                .root_value(Root::IntStrings)
                .as_cell::<crate::List>(vm)?
                .peek(vm, int as u32)
                .as_string();
        }
        JsString::try_copy(vm, Chars::Latin1(decimal(int, &mut [0; 11])))
    }

    fn to_string_slowly<'s>(self, cx: &mut Scope<'s>) -> Result<JsString<'s>> {
        let primitive = self.to_primitive(cx, Hint::String)?;
        if let Some(int) = primitive.as_int() {
            return int_to_string(cx, int);
        }
        Ok(match primitive.unpack() {
            Unpacked::Null => names::NULL.to_permanent_string(),
            Unpacked::Bool(truth) => if truth { names::TRUE } else { names::FALSE }.to_permanent_string(),
            Unpacked::Number(number) => JsString::new(cx, NumberText::new().format(number))?,
            Unpacked::String(string) => string,
            Unpacked::Symbol(_) => return Err(type_error!(cx, "cannot convert a symbol to a string")),
            Unpacked::BigInt(bigint) => cx.library.bigint_to_string(cx, bigint)?,
            Unpacked::Undefined | Unpacked::Object(_) => names::UNDEFINED.to_permanent_string(),
        })
    }

    /// ToString, with its units readable.
    #[inline]
    pub fn to_flat_string<'s>(self, cx: &mut Scope<'s>) -> Result<crate::FlatString<'s>> {
        self.to_string(cx)?.flatten(cx)
    }

    #[inline]
    pub fn to_property_key<'s>(self, cx: &mut Scope<'s>) -> Result<PropertyKey<'s>> {
        match PropertyKey::at_hand(cx, self).filter(|_| !crate::IS_COMPACT) {
            Some(key) => Ok(cx.root(key)),
            None => self.to_property_key_slowly(cx),
        }
    }

    fn to_property_key_slowly<'s>(self, cx: &mut Scope<'s>) -> Result<PropertyKey<'s>> {
        let primitive = self.to_primitive(cx, Hint::String)?;
        match primitive.unpack() {
            Unpacked::Number(number) if f64::from(number as u32) == number && number as u32 != u32::MAX => {
                Ok(PropertyKey::from_index(number as u32))
            }
            Unpacked::Symbol(symbol) => Ok(symbol.into()),
            _ => {
                let string = primitive.to_string(cx)?;
                PropertyKey::from_string(cx, string)
            }
        }
    }

    #[inline]
    pub fn to_object<'s>(self, cx: &mut Scope<'s>) -> Result<Object<'s>> {
        match self.as_object().filter(|_| !crate::IS_COMPACT) {
            Some(object) => Ok(cx.root(object)),
            None => self.to_object_slowly(cx),
        }
    }

    fn to_object_slowly<'s>(self, cx: &mut Scope<'s>) -> Result<Object<'s>> {
        let (class, prototype) = match self.unpack() {
            Unpacked::Object(object) => return Ok(cx.root(object)),
            Unpacked::Undefined | Unpacked::Null => {
                return Err(type_error!(cx, "cannot convert {} to an object", self.show(cx)));
            }
            Unpacked::Bool(_) => (Class::BooleanWrapper, Intrinsic::BooleanPrototype),
            Unpacked::Number(_) => (Class::NumberWrapper, Intrinsic::NumberPrototype),
            Unpacked::String(string) => {
                string.flatten(cx).map(|_| (Class::StringWrapper, Intrinsic::StringPrototype))?
            }
            Unpacked::Symbol(_) => (Class::SymbolWrapper, Intrinsic::SymbolPrototype),
            Unpacked::BigInt(_) => (Class::BigIntWrapper, Intrinsic::BigIntPrototype),
        };
        Object::of_intrinsic(cx, class, prototype, &[self])
    }

    /// IsStrictlyEqual, unless that means reading two strings.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn strictly_equals_at_a_glance(self, vm: &Vm, other: Value<'_>) -> Option<bool> {
        if self.as_double().is_some() || other.as_double().is_some() {
            return Some(self.is_number() && self.as_number() == other.as_number());
        } else if self.bits() == other.bits() {
            return Some(true);
        } else if let (Some(left), Some(right)) = (self.as_string(), other.as_string()) {
            return left.equals_at_a_glance(vm, right);
        }
        (self.as_bigint().is_none() || other.as_bigint().is_none()).then_some(false)
    }

    #[inline]
    pub fn strictly_equals(self, cx: &mut Scope<'_>, other: Value<'_>) -> Result<bool> {
        if let Some(answer) = self.strictly_equals_at_a_glance(cx, other) {
            return Ok(answer);
        }
        match (self.as_string(), other.as_string()) {
            (Some(left), Some(right)) => left.equals(cx, right),
            _ => Ok(self
                .as_bigint()
                .zip(other.as_bigint())
                .is_some_and(|(left, right)| left.equals(cx, right))),
        }
    }

    pub fn same_value(self, cx: &mut Scope<'_>, other: Value<'_>) -> Result<bool> {
        match (self.as_number(), other.as_number()) {
            (Some(left), Some(right)) => Ok(Value::double(left) == Value::double(right)),
            _ => self.strictly_equals(cx, other),
        }
    }

    pub fn same_value_zero(self, cx: &mut Scope<'_>, other: Value<'_>) -> Result<bool> {
        let is_nan = |value: Value<'_>| value.as_double().is_some_and(f64::is_nan);
        Ok((is_nan(self) && is_nan(other)) || self.strictly_equals(cx, other)?)
    }
}

const CACHED_INTS: u32 = 1024;

/// An integer's digits and sign, at the end of `text`.
#[inline]
pub fn decimal(int: i32, text: &mut [u8; 11]) -> &[u8] {
    let (mut start, mut rest) = (text.len(), int.unsigned_abs());
    for unit in text[1..].iter_mut().rev() {
        (*unit, start, rest) = (b'0' + (rest % 10) as u8, start - 1, rest / 10);
        if rest == 0 {
            break;
        }
    }
    text[start - 1] = b'-';
    &text[start - usize::from(int < 0)..]
}

fn int_to_string<'s>(cx: &mut Scope<'s>, int: i32) -> Result<JsString<'s>> {
    let is_cacheable = (int as u32) < CACHED_INTS && cx.has_room_for_caches();
    let cache = is_cacheable.then(|| cx.root_list(Root::IntStrings, CACHED_INTS)).transpose()?;
    if let Some(string) = cache.and_then(|cache| cache.get(cx, int as u32).as_string()) {
        return Ok(string);
    }
    let string = JsString::from_chars(cx, Chars::Latin1(decimal(int, &mut [0; 11])))?;
    if let Some(cache) = cache {
        cache.set(cx, int as u32, string);
    }
    Ok(string)
}

impl Object<'_> {
    fn to_primitive<'s>(self, cx: &mut Scope<'s>, hint: Hint) -> Result<Value<'s>> {
        let Some(method) = Value::from(self).get_method(cx, WellKnown::ToPrimitive)? else {
            return self.ordinary_to_primitive(cx, hint);
        };
        let hint = match hint {
            Hint::Default => names::DEFAULT,
            Hint::Number => names::NUMBER,
            Hint::String => names::STRING,
        };
        match method.call(cx, self.into(), &[hint.to_raw_value()])? {
            result if result.is_object() => Err(type_error!(cx, "Symbol.toPrimitive returned an object")),
            result => Ok(result),
        }
    }

    /// OrdinaryToPrimitive.
    pub fn ordinary_to_primitive<'s>(self, cx: &mut Scope<'s>, hint: Hint) -> Result<Value<'s>> {
        let order = if hint == Hint::String {
            [names::TO_STRING, names::VALUE_OF]
        } else {
            [names::VALUE_OF, names::TO_STRING]
        };
        for name in order {
            let method = self.get(cx, name)?;
            if method.is_callable(cx) {
                let result = method.call(cx, self.into(), &[])?;
                if !result.is_object() {
                    return Ok(result);
                }
            }
        }
        Err(type_error!(cx, "cannot convert the object to a primitive value"))
    }
}
