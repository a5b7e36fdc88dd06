//! Realms. A realm is a table of slots that fill on first use, so a new one costs almost nothing.

use crate::heap::{Handle, Visitor, handle};
use crate::{Attributes, Capacity, Class, Frame, Object, Result, Root, Scope, Shape, Value, Vm, names};

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $name:ident)* $([$feature:literal: $($gated:ident)*])*) => {
        /// A built-in object that each realm has one of. The library describes each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Intrinsic { $($(#[$doc])* $name,)* $($(#[cfg(feature = $feature)] $gated,)*)* }

        impl Intrinsic {
            pub const ALL: &[Self] = &[$(Self::$name,)* $($(#[cfg(feature = $feature)] Self::$gated,)*)*];
        }
    };
}

intrinsics! {
    Global
    /// Holds the global `let`, `const` and `class` bindings.
    GlobalLexicals
    /// What the free names of library JavaScript mean.
    LibraryScope
    /// Owns the functions that load and evaluate modules; it is never made.
    ModuleJobs
    /// Likewise owns the functions that `await using` makes.
    DisposalJobs
    /// What the free names of the web's JavaScript mean.
    Web
    /// The web's globals; see [`Scope::extend_global`]. It is never made.
    WebGlobals
    /// Likewise, just the timers among those.
    TimerGlobals
    /// What `require` is made from.
    CommonJs
    Eval ParseFloat ParseInt Console Test262 Test262Agent
    Object ObjectPrototype Function FunctionPrototype ThrowTypeError
    Boolean BooleanPrototype Number NumberPrototype BigInt BigIntPrototype Symbol SymbolPrototype
    String StringPrototype StringIteratorPrototype StringTrimStart StringTrimEnd
    RegExp RegExpPrototype RegExpStringIteratorPrototype
    Array ArrayPrototype ArrayIteratorPrototype ArrayIteratorNext ArrayValues ArrayToString ArrayUnscopables
    Error ErrorPrototype CallSitePrototype EvalError EvalErrorPrototype RangeError RangeErrorPrototype
    ReferenceError ReferenceErrorPrototype SyntaxError SyntaxErrorPrototype TypeError TypeErrorPrototype
    UriError UriErrorPrototype AggregateError AggregateErrorPrototype SuppressedError SuppressedErrorPrototype
    Math Json Reflect Proxy Atomics Date DatePrototype DateToUtcString
    Map MapPrototype MapEntries MapIteratorPrototype Set SetPrototype SetValues SetIteratorPrototype
    WeakMap WeakMapPrototype WeakSet WeakSetPrototype WeakRef WeakRefPrototype
    FinalizationRegistry FinalizationRegistryPrototype
    Iterator IteratorPrototype IteratorHelperPrototype WrapForValidIteratorPrototype
    AsyncIteratorPrototype AsyncFromSyncIteratorPrototype Promise PromisePrototype
    GeneratorFunction GeneratorFunctionPrototype GeneratorPrototype AsyncFunction AsyncFunctionPrototype
    AsyncGeneratorFunction AsyncGeneratorFunctionPrototype AsyncGeneratorPrototype
    DisposableStack DisposableStackPrototype DisposableStackDispose
    AsyncDisposableStack AsyncDisposableStackPrototype AsyncDisposableStackDispose
    ArrayBuffer ArrayBufferPrototype SharedArrayBuffer SharedArrayBufferPrototype DataView DataViewPrototype
    TypedArray TypedArrayPrototype TypedArrayValues
    Int8Array Int8ArrayPrototype Uint8Array Uint8ArrayPrototype Uint8ClampedArray Uint8ClampedArrayPrototype
    Int16Array Int16ArrayPrototype Uint16Array Uint16ArrayPrototype Int32Array Int32ArrayPrototype
    Uint32Array Uint32ArrayPrototype Float16Array Float16ArrayPrototype Float32Array Float32ArrayPrototype
    Float64Array Float64ArrayPrototype BigInt64Array BigInt64ArrayPrototype BigUint64Array BigUint64ArrayPrototype
    ["temporal":
        Temporal TemporalNow Duration DurationPrototype Instant InstantPrototype PlainDate PlainDatePrototype
        PlainDateTime PlainDateTimePrototype PlainMonthDay PlainMonthDayPrototype PlainTime PlainTimePrototype
        PlainYearMonth PlainYearMonthPrototype ZonedDateTime ZonedDateTimePrototype
    ]
    ["intl":
        Intl Collator CollatorPrototype DateTimeFormat DateTimeFormatPrototype DisplayNames DisplayNamesPrototype
        DurationFormat DurationFormatPrototype ListFormat ListFormatPrototype Locale LocalePrototype
        NumberFormat NumberFormatPrototype PluralRules PluralRulesPrototype
        RelativeTimeFormat RelativeTimeFormatPrototype Segmenter SegmenterPrototype SegmentsPrototype
    ]
}

/// Shapes that a realm keeps at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RealmShape {
    PlainObject,
    Array,
    /// `value`, then `done`.
    IteratorResult,
    Function,
    GeneratorFunction,
    AsyncFunction,
    AsyncGeneratorFunction,
}

/// Other state of a realm. Each slot starts undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RealmSlot {
    LibraryScript,
    WebScript,
    /// The shapes of arguments objects: strict, sloppy, and sloppy and mapped.
    StrictArgumentsShape,
    SloppyArgumentsShape,
    MappedArgumentsShape,
    BoundFunctionShape,
    // The rest belong to the library.
    Modules,
    RegExpShape,
    RegExpResultShape,
    LastRegExpMatch,
    PromiseShape,
    /// The getter and the setter of each error's `stack`.
    StackAccessors,
    /// True while `Error.prepareStackTrace` runs.
    IsPreparingStack,
    DescriptorShape,
}

// The slots hold values, and the intrinsics and the shapes are offsets or zero.
const SLOTS: u32 = 8;
const INTRINSICS: u32 = SLOTS + 8 * (RealmSlot::DescriptorShape as u32 + 1);
const SHAPES: u32 = INTRINSICS + 4 * Intrinsic::ALL.len() as u32;
const SIZE: u32 = SHAPES + 4 * (RealmShape::AsyncGeneratorFunction as u32 + 1);

handle! {
    pub struct Realm: Cell, Realm
}

impl<'a> Realm<'a> {
    pub fn new(cx: &mut Scope<'a>) -> Result<Self> {
        if !cx.root_value(Root::Realm).is_undefined() {
            cx.set_root_value(Root::HasOtherRealms, Value::TRUE);
        }
        let realm: Self = cx.allocate(SIZE)?;
        (SLOTS..INTRINSICS).step_by(8).for_each(|place| realm.write(cx, place, Value::UNDEFINED));
        Ok(realm)
    }

    #[inline(always)]
    fn read<T: Copy>(self, vm: &Vm, place: u32) -> T {
        // SAFETY: callers name a place in the realm, and the type that it has.
        unsafe { vm.load_field(self.offset(), place) }
    }

    fn write<T: Copy>(self, vm: &Vm, place: u32, item: T) {
        // SAFETY: as for `read`.
        unsafe { vm.store_field(self.offset(), place, item) };
        vm.barrier(self);
    }

    pub(crate) fn visit_references(self, visitor: &mut impl Visitor) {
        visitor.values(self.offset() + SLOTS..self.offset() + INTRINSICS);
        (INTRINSICS..SIZE).step_by(4).for_each(|place| visitor.reference(self.offset() + place));
    }

    /// An intrinsic, if it has been made. One that has not cannot have been changed.
    #[inline]
    pub fn existing(self, vm: &Vm, intrinsic: Intrinsic) -> Option<Object<'_>> {
        self.read(vm, INTRINSICS + 4 * intrinsic as u32)
    }

    #[inline]
    pub fn intrinsic<'s>(self, cx: &mut Scope<'s>, intrinsic: Intrinsic) -> Result<Object<'s>> {
        if let Some(object) = self.existing(cx, intrinsic) {
            return Ok(cx.root(object));
        }
        let object = crate::library::make_object(cx, self, intrinsic)?;
        self.write(cx, INTRINSICS + 4 * intrinsic as u32, object);
        Ok(object)
    }

    /// Whether `intrinsic` still has its own property `key` just as the library made it.
    #[inline]
    pub fn has_original(self, vm: &Vm, intrinsic: Intrinsic, key: crate::PropertyKey<'_>) -> bool {
        self.existing(vm, intrinsic).is_none_or(|object| object.has_original(vm, key))
    }

    #[inline]
    pub fn slot(self, vm: &Vm, slot: RealmSlot) -> Value<'_> {
        self.read(vm, SLOTS + 8 * slot as u32)
    }

    pub fn set_slot<'v>(self, vm: &Vm, slot: RealmSlot, value: impl Into<Value<'v>>) {
        self.write(vm, SLOTS + 8 * slot as u32, value.into());
    }

    #[inline]
    pub fn existing_shape(self, vm: &Vm, shape: RealmShape) -> Option<Shape<'_>> {
        self.read(vm, SHAPES + 4 * shape as u32)
    }

    #[inline]
    pub fn shape<'s>(self, cx: &mut Scope<'s>, shape: RealmShape) -> Result<Shape<'s>> {
        cx.root(self.existing_shape(cx, shape)).map_or_else(|| self.make_shape(cx, shape), Ok)
    }

    #[cold]
    fn make_shape<'s>(self, cx: &mut Scope<'s>, which: RealmShape) -> Result<Shape<'s>> {
        let (class, prototype, capacity) = match which {
            RealmShape::PlainObject => (Class::Ordinary, Intrinsic::ObjectPrototype, 4),
            RealmShape::IteratorResult => (Class::Ordinary, Intrinsic::ObjectPrototype, 2),
            RealmShape::Array => (Class::Array, Intrinsic::ArrayPrototype, 0),
            RealmShape::Function => (Class::Closure, Intrinsic::FunctionPrototype, 0),
            RealmShape::GeneratorFunction => (Class::Closure, Intrinsic::GeneratorFunctionPrototype, 0),
            RealmShape::AsyncFunction => (Class::Closure, Intrinsic::AsyncFunctionPrototype, 0),
            RealmShape::AsyncGeneratorFunction => {
                (Class::Closure, Intrinsic::AsyncGeneratorFunctionPrototype, 0)
            }
        };
        let prototype = self.intrinsic(cx, prototype)?;
        let internal_slots = if class == Class::Closure { crate::Closure::FIELD_SLOTS } else { 0 };
        let mut shape =
            Shape::initial(cx, class, Some(prototype), internal_slots, Capacity::Fixed(capacity))?;
        if which == RealmShape::IteratorResult {
            shape = shape.with_key(cx, names::VALUE, Attributes::PLAIN)?.with_key(
                cx,
                names::DONE,
                Attributes::PLAIN,
            )?;
        }
        self.write(cx, SHAPES + 4 * which as u32, shape);
        Ok(shape)
    }
}

impl Shape<'_> {
    /// The shared shape with one more named property, for objects that are made many times.
    pub fn with_key<'s>(
        self,
        cx: &mut Scope<'s>,
        key: crate::PropertyKey<'_>,
        attributes: Attributes,
    ) -> Result<Shape<'s>> {
        self.with_property(cx, key.as_name().expect("a key that is not an index"), attributes)
    }
}

impl Object<'_> {
    /// Whether this is `intrinsic` of some realm.
    pub fn is_any_realms(self, vm: &Vm, intrinsic: Intrinsic) -> bool {
        let least = self.class(vm).field_slots();
        let last = self.shape(vm).internal_slots(vm).checked_sub(1).filter(|&last| last >= least);
        let realm = last.and_then(|last| self.peek_internal(vm, last).as_cell::<Realm>(vm));
        realm.is_some_and(|realm| realm.existing(vm, intrinsic) == Some(self))
    }
}

impl Vm {
    /// The realm of the running function.
    #[inline]
    pub fn current_realm(&self) -> Realm<'_> {
        if self.root_value(Root::HasOtherRealms).is_undefined() {
            self.first_realm()
        } else {
            self.callees_realm()
        }
    }

    #[inline]
    pub(crate) fn first_realm(&self) -> Realm<'_> {
        let realm = self.root_value(Root::Realm);
        assert!(realm.is_reference(), "an engine has a realm");
        // SAFETY: that root holds nothing else.
        unsafe { Realm::from_offset(realm.payload()) }
    }

    #[cold]
    fn callees_realm(&self) -> Realm<'_> {
        let own = Frame::running(self).and_then(|frame| frame.callee(self).as_object()?.own_realm(self));
        own.unwrap_or_else(|| self.first_realm())
    }
}

impl<'s> Scope<'s> {
    /// The realm of the running function.
    #[inline]
    pub fn realm(&self) -> Realm<'s> {
        self.root(self.current_realm())
    }

    /// The realm of the function that called the running one. What a constructor returns is checked there.
    #[cold]
    pub(crate) fn callers_realm(&self) -> Realm<'s> {
        let caller = Frame::running(self).and_then(|frame| frame.caller(self));
        let own = caller.and_then(|frame| frame.callee(self).as_object()?.own_realm(self));
        self.root(own.unwrap_or_else(|| self.first_realm()))
    }

    #[inline]
    pub fn intrinsic(&mut self, intrinsic: Intrinsic) -> Result<Object<'s>> {
        self.realm().intrinsic(self, intrinsic)
    }

    #[inline]
    pub fn realm_shape(&mut self, shape: RealmShape) -> Result<Shape<'s>> {
        self.realm().shape(self, shape)
    }
}
