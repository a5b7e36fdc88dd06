//! How the standard library describes itself: static tables in read-only memory, from which objects
//! and properties are made on first touch, and the few operations that bytecode needs from it.
//!
//! ```text
//! pub static MATH: ObjectSpec = ObjectSpec::plain(&[
//!     number("PI", PI),
//!     method("floor", 1, floor).pure(),
//!     to_string_tag("Math"),
//! ]);
//! ```
//!
//! A function that two properties share is an intrinsic of its own. Use `static`, not `const`, for a
//! closure's [`NativeSpec`], because it is identified by its address.

mod instantiate;

use core::cmp::Ordering;
use core::ptr::NonNull;

use ferrite_js_arena::{Job, Stop};

pub(crate) use instantiate::{make_object, make_property};

use crate::operators::Operator;
use crate::{
    Attributes, BigInt, Class, Coroutine, Exotic, Intrinsic, JsString, NativeFn, Object, Result, Scope,
    Script, Value, WellKnown, type_error,
};

pub(crate) fn absent<T>(cx: &mut Scope<'_>, part: &str) -> Result<T> {
    Err(type_error!(cx, "{part} is not included in this build"))
}

/// What a built-in iterator's `next` does, without the call and the result object.
pub type Stepper = for<'s> fn(&mut Scope<'s>, Object<'_>) -> Result<Option<Value<'s>>>;

/// The methods of the language that `Intl` takes over in a build that has it.
#[cfg(feature = "temporal")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocaleMethod {
    Compare,
    /// These two give undefined for a language that has Unicode's default case.
    LowerCase,
    UpperCase,
    /// `toLocaleString` of a number or a BigInt.
    Number,
    /// A Date's three.
    DateAndTime,
    Date,
    Time,
    /// `toLocaleString` of any type of `Temporal`.
    Temporal,
    /// The long name of the host's time zone at an instant, which ends a Date's text.
    ZoneName,
}

/// Does a [`LocaleMethod`]. It is given the checked receiver, which for a Date is its time value, and the
/// arguments.
#[cfg(feature = "temporal")]
pub type Localizer = for<'s> fn(&mut Scope<'s>, LocaleMethod, Value<'s>, &[Value<'s>]) -> Result<Value<'s>>;

/// For a build without `Intl`: throws unless the locales and the options in `arguments` ask for nothing but
/// the default. `is_english` says that the default is what `en` and `en-US` would give.
pub fn refuse_locales(cx: &mut Scope<'_>, arguments: &[Value<'_>], is_english: bool) -> Result<()> {
    for (index, argument) in arguments.iter().take(2).enumerate() {
        let locale = argument.as_string().and_then(|locale| locale.try_chars(cx));
        let names_english = index == 0 && locale.is_some_and(|locale| locale.is("en") || locale.is("en-US"));
        if !(argument.is_undefined() || is_english && names_english || cx.ignores_locales()) {
            return Err(crate::range_error!(
                cx,
                "this locale or option needs a build with the `intl` feature"
            ));
        }
    }
    Ok(())
}

/// The standard library. The defaults are for builds that leave a part out.
pub trait Library: Sync {
    fn object(&self, intrinsic: Intrinsic) -> &'static ObjectSpec;

    /// The internal methods of proxies or of module namespaces.
    fn exotic(&self, class: Class) -> &'static dyn Exotic;

    /// For a function of `owner` whose conduct is `IteratorNext`: its work, if it takes iterators of this class.
    fn stepper(&self, owner: Intrinsic, class: Class) -> Option<Stepper>;

    #[cfg(feature = "temporal")]
    fn localizer(&self) -> Option<Localizer> {
        None
    }

    /// `[[Call]]` of a proxy, or `[[Construct]]` if the call has a new target.
    fn call_proxy<'s>(&self, cx: &mut Scope<'s>, _call: crate::Call<'s>) -> Result<Value<'s>> {
        absent(cx, "Proxy")
    }

    /// A proxy's target; it throws if the proxy is revoked.
    fn proxy_target<'s>(&self, cx: &mut Scope<'s>, _proxy: Object<'_>) -> Result<Object<'s>> {
        absent(cx, "Proxy")
    }

    /// Checks a literal's pattern and flags, which are WTF-8.
    fn check_regexp(
        &self,
        _pattern: &[u8],
        _flags: &[u8],
        _job: &dyn Job,
    ) -> core::result::Result<core::result::Result<(), &'static str>, Stop> {
        Ok(Err("RegExp is not included in this build"))
    }

    /// A new object for a literal. `earlier` is one that this literal made, which no script has seen.
    fn new_regexp<'s>(
        &self,
        cx: &mut Scope<'s>,
        _pattern: JsString<'_>,
        _flags: JsString<'_>,
        _earlier: Option<Object<'_>>,
    ) -> Result<Object<'s>> {
        absent(cx, "RegExp")
    }

    fn bigint_operate<'s>(
        &self,
        cx: &mut Scope<'s>,
        _operator: Operator,
        _left: BigInt<'_>,
        _right: BigInt<'_>,
    ) -> Result<BigInt<'s>> {
        absent(cx, "BigInt")
    }

    /// Compares with a BigInt or a number; `None` for NaN.
    fn bigint_compare(
        &self,
        cx: &mut Scope<'_>,
        _left: BigInt<'_>,
        _right: Value<'_>,
    ) -> Result<Option<Ordering>> {
        absent(cx, "BigInt")
    }

    fn bigint_to_string<'s>(&self, cx: &mut Scope<'s>, _bigint: BigInt<'_>) -> Result<JsString<'s>> {
        absent(cx, "BigInt")
    }

    /// StringToBigInt, which also reads literals.
    fn string_to_bigint<'s>(&self, cx: &mut Scope<'s>, _text: JsString<'_>) -> Result<Option<BigInt<'s>>> {
        absent(cx, "BigInt")
    }

    /// A pending promise, for an async function's result.
    fn new_promise<'s>(&self, cx: &mut Scope<'s>) -> Result<Object<'s>> {
        absent(cx, "Promise")
    }

    /// Resolves or rejects a promise from `new_promise`.
    fn settle_promise(
        &self,
        cx: &mut Scope<'_>,
        _promise: Object<'_>,
        _value: Value<'_>,
        _is_rejection: bool,
    ) -> Result<()> {
        absent(cx, "Promise")
    }

    /// Await: arranges for a job to resume `coroutine` once `value` settles.
    fn await_value(&self, cx: &mut Scope<'_>, _coroutine: Coroutine<'_>, _value: Value<'_>) -> Result<()> {
        absent(cx, "Promise")
    }

    /// As `await_value`, where that runs no script. Unless it gives true, it has done nothing.
    fn try_await(&self, _cx: &mut Scope<'_>, _coroutine: Object<'_>, _value: Value<'_>) -> Result<bool> {
        Ok(false)
    }

    /// The same for `settle_promise` with a result.
    fn try_resolve(&self, _cx: &mut Scope<'_>, _promise: Object<'_>, _value: Value<'_>) -> Result<bool> {
        Ok(false)
    }

    /// Shows `visit` the coroutines that wait for the job in progress, innermost first, until it gives false.
    fn for_each_waiter(&self, _vm: &crate::Vm, _visit: &mut dyn FnMut(Coroutine<'_>) -> bool) {}

    /// Gives a new error its own `stack`.
    fn add_stack_property(&self, _cx: &mut Scope<'_>, _error: Object<'_>) -> Result<()> {
        Ok(())
    }

    /// CreateAsyncFromSyncIterator; it gives the wrapper object.
    fn async_from_sync_iterator<'s>(
        &self,
        cx: &mut Scope<'s>,
        _iterator: Object<'_>,
        _next: Value<'_>,
    ) -> Result<Object<'s>> {
        absent(cx, "Promise")
    }

    /// GetDisposeMethod for a `using` value that is not nullish; it throws if there is none.
    fn dispose_method<'s>(
        &self,
        cx: &mut Scope<'s>,
        _value: Value<'_>,
        _is_async: bool,
    ) -> Result<Value<'s>> {
        absent(cx, "resource management")
    }

    fn import_meta<'s>(&self, cx: &mut Scope<'s>, _script: Script<'_>) -> Result<Value<'s>> {
        absent(cx, "the module loader")
    }

    fn import_call<'s>(
        &self,
        cx: &mut Scope<'s>,
        _referrer: Script<'_>,
        _specifier: Value<'_>,
        _options: Value<'_>,
    ) -> Result<Value<'s>> {
        absent(cx, "the module loader")
    }
}

/// What the engine may take for granted about a native function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Conduct {
    /// It may do anything.
    Any = 0,
    /// Unless it calls a script, it changes nothing that a script can see. So compiled code can call it without
    /// making its frames whole, and the interpreter can do it again if that goes wrong.
    Pure,
    /// `Function.prototype.call` and `apply`. The engine calls the native only to have it throw.
    Call,
    Apply,
    /// `Reflect.apply`, which is redirected as `Apply` is.
    ReflectApply,
    /// With a suspended generator for `this`, the engine never calls the native.
    GeneratorNext,
    GeneratorThrow,
    GeneratorReturn,
    /// As `Any`. Native code may call its [`Stepper`] instead.
    IteratorNext,
    /// It gives its `this`, so the engine need not call it.
    Identity,
}

/// Bytecode that the engine runs without checking it.
#[derive(Clone, Copy)]
pub struct LibraryUnit(&'static [u8]);

impl LibraryUnit {
    /// # Safety
    /// This build's compiler made the bytes, for `Goal::Library`.
    pub const unsafe fn new(bytes: &'static [u8]) -> Self {
        Self(bytes)
    }
}

/// A native function.
#[derive(Clone, Copy)]
pub struct NativeSpec {
    pub function: NativeFn,
    /// Empty for a property's function, which is named after its key.
    pub name: &'static str,
    pub length: u8,
    pub is_constructor: bool,
    /// Lets one Rust function serve a family; see [`Call::variant`](crate::Call::variant).
    pub variant: u8,
    pub conduct: Conduct,
}

impl NativeSpec {
    pub const fn new(name: &'static str, length: u8, function: NativeFn) -> Self {
        Self { function, name, length, is_constructor: false, variant: 0, conduct: Conduct::Any }
    }

    pub const fn constructor(name: &'static str, length: u8, function: NativeFn) -> Self {
        Self { is_constructor: true, ..Self::new(name, length, function) }
    }

    pub const fn variant(self, variant: u8) -> Self {
        Self { variant, ..self }
    }

    /// See [`Conduct::Pure`].
    pub const fn pure(self) -> Self {
        self.conduct(Conduct::Pure)
    }

    pub const fn conduct(self, conduct: Conduct) -> Self {
        Self { conduct, ..self }
    }
}

/// What sort of object an intrinsic is.
#[derive(Clone, Copy)]
pub enum ObjectKind {
    Ordinary,
    Function(NativeSpec),
    Array,
    /// The wrappers of false, zero and the empty string.
    Boolean,
    Number,
    String,
}

/// A built-in object.
#[derive(Clone, Copy)]
pub struct ObjectSpec {
    pub kind: ObjectKind,
    pub prototype: Option<Intrinsic>,
    pub properties: &'static [StaticProperty],
    /// Functions that this object's methods make; see [`NativeFunction::closure`].
    pub closures: &'static [&'static NativeSpec],
}

impl ObjectSpec {
    /// An ordinary object that inherits from `Object.prototype`.
    pub const fn plain(properties: &'static [StaticProperty]) -> Self {
        Self {
            kind: ObjectKind::Ordinary,
            prototype: Some(Intrinsic::ObjectPrototype),
            properties,
            closures: &[],
        }
    }

    /// A function that inherits from `Function.prototype`. Its `length` and `name` need no entries.
    pub const fn function(function: NativeSpec, properties: &'static [StaticProperty]) -> Self {
        Self {
            kind: ObjectKind::Function(function),
            prototype: Some(Intrinsic::FunctionPrototype),
            properties,
            closures: &[],
        }
    }

    pub const fn kind(self, kind: ObjectKind) -> Self {
        Self { kind, ..self }
    }

    pub const fn inherits(self, prototype: Option<Intrinsic>) -> Self {
        Self { prototype, ..self }
    }

    pub const fn closures(self, closures: &'static [&'static NativeSpec]) -> Self {
        Self { closures, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StaticKey {
    Name(&'static str),
    Symbol(WellKnown),
}

#[derive(Clone, Copy)]
pub enum StaticValue {
    Method {
        function: NativeFn,
        length: u8,
        variant: u8,
        conduct: Conduct,
    },
    Accessor {
        get: NativeFn,
        set: Option<NativeFn>,
        variant: u8,
        /// Of the getter.
        conduct: Conduct,
    },
    /// An accessor whose getter and setter are both `%ThrowTypeError%`.
    Restricted,
    /// The function with this property's name, in that unit.
    Script(LibraryUnit),
    Undefined,
    Bool(bool),
    /// Bytes, because a double's alignment would pad every entry of a 32-bit build.
    Number([u8; 8]),
    Text(&'static str),
    Symbol(WellKnown),
    Intrinsic(Intrinsic),
    /// A new function like the method or getter of this name in an intrinsic's table, which no script can reach.
    #[cfg(feature = "web")]
    Original(Intrinsic, &'static str),
    /// Likewise, a new object like an intrinsic.
    #[cfg(feature = "web")]
    Twin(Intrinsic),
}

/// A [`StaticKey`] in a pointer and a byte, which saves a word in each entry of the tables.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct PackedKey {
    text: Option<NonNull<u8>>,
    len_or_symbol: u8,
}

// SAFETY: it stands for a `&'static str`.
unsafe impl Sync for PackedKey {}

impl PackedKey {
    const fn name(name: &'static str) -> Self {
        assert!(name.len() <= u8::MAX as usize);
        Self { text: NonNull::new(name.as_ptr().cast_mut()), len_or_symbol: name.len() as u8 }
    }
}

/// A built-in property.
#[derive(Clone, Copy)]
pub struct StaticProperty {
    key: PackedKey,
    pub value: StaticValue,
    attributes: Attributes,
}

/// A writable, configurable property.
pub const fn property(name: &'static str, value: StaticValue) -> StaticProperty {
    StaticProperty { key: PackedKey::name(name), value, attributes: Attributes::HIDDEN }
}

pub const fn method(name: &'static str, length: u8, function: NativeFn) -> StaticProperty {
    property(name, StaticValue::Method { function, length, variant: 0, conduct: Conduct::Any })
}

pub const fn getter(name: &'static str, get: NativeFn) -> StaticProperty {
    property(name, StaticValue::Accessor { get, set: None, variant: 0, conduct: Conduct::Any })
}

pub const fn accessor(name: &'static str, get: NativeFn, set: NativeFn) -> StaticProperty {
    property(name, StaticValue::Accessor { get, set: Some(set), variant: 0, conduct: Conduct::Any })
}

pub const fn intrinsic(name: &'static str, intrinsic: Intrinsic) -> StaticProperty {
    property(name, StaticValue::Intrinsic(intrinsic))
}

/// A constant.
pub const fn number(name: &'static str, number: f64) -> StaticProperty {
    property(name, StaticValue::Number(number.to_le_bytes())).frozen()
}

/// A constructor's `prototype`.
pub const fn prototype(prototype: Intrinsic) -> StaticProperty {
    intrinsic("prototype", prototype).frozen()
}

pub const fn to_string_tag(tag: &'static str) -> StaticProperty {
    property("", StaticValue::Text(tag)).keyed(WellKnown::ToStringTag).read_only()
}

/// The `Symbol.species` getter.
pub const fn species() -> StaticProperty {
    getter("", |_, call| Ok(call.this())).keyed(WellKnown::Species).conduct(Conduct::Identity)
}

impl StaticProperty {
    #[inline]
    pub fn key(&self) -> StaticKey {
        let PackedKey { text, len_or_symbol } = self.key;
        let Some(text) = text else { return StaticKey::Symbol(WellKnown::ALL[usize::from(len_or_symbol)]) };
        // SAFETY: these are the parts of a `&'static str`.
        StaticKey::Name(unsafe {
            str::from_utf8_unchecked(core::slice::from_raw_parts(text.as_ptr(), len_or_symbol.into()))
        })
    }

    /// Uses a symbol in place of the name.
    pub const fn keyed(self, symbol: WellKnown) -> Self {
        Self { key: PackedKey { text: None, len_or_symbol: symbol as u8 }, ..self }
    }

    /// A table with such a property is made whole at once, so that listing enumerable keys makes nothing.
    pub const fn enumerable(self) -> Self {
        Self { attributes: Attributes::PLAIN, ..self }
    }

    pub const fn read_only(self) -> Self {
        Self { attributes: Attributes::CONFIGURABLE, ..self }
    }

    pub const fn frozen(self) -> Self {
        Self { attributes: Attributes::FROZEN, ..self }
    }

    pub const fn variant(mut self, number: u8) -> Self {
        if let StaticValue::Method { variant, .. } | StaticValue::Accessor { variant, .. } = &mut self.value {
            *variant = number;
        }
        self
    }

    /// See [`Conduct::Pure`].
    pub const fn pure(self) -> Self {
        self.conduct(Conduct::Pure)
    }

    pub const fn conduct(mut self, which: Conduct) -> Self {
        if let StaticValue::Method { conduct, .. } | StaticValue::Accessor { conduct, .. } = &mut self.value {
            *conduct = which;
        }
        self
    }
}
