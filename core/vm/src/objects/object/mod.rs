//! Objects.
//!
//! ```text
//! | class | age | elements kind | slot count | shape | overflow | elements | internal ... | named ... |
//!   0       1     2               3            4       8          12         16
//! ```
//!
//! Internal slots are plain values whose meaning the class's own module defines. Named properties that
//! do not fit inside are in the overflow list. Indexed properties are the elements.

mod array;
mod array_buffer;
mod element_lists;
mod elements;
mod enumerable;
mod internal_methods;
mod keys;
mod named;
mod operations;
mod shortcuts;
mod sparse;
mod statics;
mod typed_array;

pub use array_buffer::ArrayBuffer;
pub use elements::ElementsKind;
pub use elements::NO_ELEMENTS;
pub use enumerable::{Keys, Visit};
pub use internal_methods::Exotic;
pub(crate) use internal_methods::Lookup;
pub use keys::KeyFilter;
pub use operations::IntegrityLevel;
pub use typed_array::{ElementType, TypedArray};

use crate::heap::{Handle, Kind, RawCell, data_fields, handle, layout};
use crate::{Capacity, Intrinsic, List, RealmShape, Result, Scope, Shape, Value, Vm};

handle! {
    pub struct Object: Object
}

/// Which internal slots and methods an object has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Class {
    Ordinary = Kind::FIRST_CLASS,
    Array,
    Arguments,
    /// Its slots are the environment, and a list with the attributes of each mapped index.
    MappedArguments,
    /// The wrappers keep their primitive in slot 0; a string is flat.
    BooleanWrapper,
    NumberWrapper,
    StringWrapper,
    SymbolWrapper,
    BigIntWrapper,
    /// Slot 0 is the stack trace.
    Error,
    /// One frame of a stack trace.
    CallSite,
    Date,
    RegExp,
    Map,
    Set,
    WeakMap,
    WeakSet,
    WeakRef,
    FinalizationRegistry,
    ArrayBuffer,
    SharedArrayBuffer,
    DataView,
    TypedArray,
    Promise,
    Generator,
    AsyncGenerator,
    /// An async function's suspended frame; scripts never see it.
    AsyncActivation,
    ArrayIterator,
    StringIterator,
    MapIterator,
    SetIterator,
    RegExpStringIterator,
    IteratorHelper,
    IteratorWrapper,
    AsyncFromSyncIterator,
    DisposableStack,
    AsyncDisposableStack,
    RawJson,
    /// Any type of `Temporal`. Slot 0 says which.
    #[cfg(feature = "temporal")]
    Temporal,
    /// Likewise for `Intl`.
    #[cfg(feature = "intl")]
    Intl,
    /// A module record, or any other of the library's own objects that scripts never see.
    Internal,
    /// Defined by the host.
    Host,
    ModuleNamespace,
    Proxy,
    // The rest are callable.
    CallableProxy,
    Closure,
    NativeFunction,
    BoundFunction,
    /// Has `[[IsHTMLDDA]]`; calling it gives null.
    HtmlDda,
}

layout! { Object after RawCell {
    ELEMENTS_KIND: pub elements_kind, set_elements_kind: ElementsKind;
    SLOT_COUNT: pub slot_count: u8;
    SHAPE: pub shape, follow_transition: Shape<'h>;
    OVERFLOW: pub overflow, set_overflow: Option<List<'h>>;
    /// The offset of the first element, inside a list.
    ELEMENTS: pub elements, store_elements: u32;
} }

data_fields!(Class, ElementsKind);

impl<'a> Object<'a> {
    pub const CLASS: u32 = RawCell::KIND;
    pub const SLOTS: u32 = Self::LAYOUT.size;

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn class(self, vm: &Vm) -> Class {
        // SAFETY: that is what an object's first byte is.
        unsafe { vm.load_field(self.offset(), Self::CLASS) }
    }

    #[inline]
    pub(crate) fn set_elements(self, vm: &Vm, first: u32) {
        self.store_elements(vm, first);
        vm.barrier(self);
    }

    #[inline]
    pub(crate) fn set_shape(self, vm: &Vm, shape: Shape<'_>) {
        self.shape(vm).end_stability(vm);
        self.follow_transition(vm, shape);
    }

    /// An object with no properties, whose internal slots start as `internal`.
    #[cfg_attr(not(feature = "compact"), inline)]
    pub fn new(
        cx: &mut Scope<'a>,
        class: Class,
        prototype: Option<Object<'_>>,
        internal: &[Value<'_>],
    ) -> Result<Self> {
        let shape = Self::initial_shape(
            cx,
            class,
            prototype,
            internal.len().try_into().expect("a class has few slots"),
        )?;
        let object = Self::with_shape(cx, shape)?;
        assert!(class.field_slots() == 0 || internal.is_empty());
        for (&value, place) in internal.iter().zip((object.offset() + Self::SLOTS..).step_by(8)) {
            // SAFETY: the shape has these slots, which hold values. A new cell needs no barrier.
            unsafe { cx.store(place, value) };
        }
        Ok(object)
    }

    /// The shape of what `new` makes.
    #[inline]
    pub fn initial_shape(
        cx: &mut Scope<'a>,
        class: Class,
        prototype: Option<Object<'_>>,
        internal_slots: u8,
    ) -> Result<Shape<'a>> {
        let capacity = match class {
            Class::Ordinary => 4,
            Class::Error => 2 - u8::from(crate::IS_COMPACT),
            Class::RegExp => 1,
            Class::BoundFunction => 2,
            _ => 0,
        };
        Shape::initial(cx, class, prototype, internal_slots, Capacity::Fixed(capacity))
    }

    /// As `new`, with one of the current realm's prototypes.
    pub fn of_intrinsic(
        cx: &mut Scope<'a>,
        class: Class,
        prototype: Intrinsic,
        internal: &[Value<'_>],
    ) -> Result<Self> {
        let prototype = cx.intrinsic(prototype)?;
        Self::new(cx, class, Some(prototype), internal)
    }

    /// What `{}` makes.
    pub fn plain(cx: &mut Scope<'a>) -> Result<Self> {
        let shape = cx.realm_shape(RealmShape::PlainObject)?;
        Self::with_shape(cx, shape)
    }

    /// An object of a shared shape whose named slots all fit inside it. Every slot starts as zero.
    #[inline]
    pub fn with_shape(cx: &mut Scope<'a>, shape: Shape<'_>) -> Result<Self> {
        // SAFETY: that is the size.
        unsafe { Self::with_size(cx, shape, Self::SLOTS + 8 * u32::from(shape.object_slot_count(cx))) }
    }

    /// As `with_shape`, and quicker if `size` is a constant.
    ///
    /// # Safety
    /// Objects of the shape have that size.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub(crate) unsafe fn with_size(cx: &mut Scope<'a>, shape: Shape<'_>, size: u32) -> Result<Self> {
        debug_assert_eq!(size, Self::SLOTS + 8 * u32::from(shape.object_slot_count(cx)));
        let kind =
            if shape.class(cx).has_exotic_elements() { ElementsKind::SPARSE } else { ElementsKind::INT32 };
        let header = Self::header_word(cx, shape) | u64::from(kind.0) << (8 * Self::ELEMENTS_KIND);
        // SAFETY: the cell has that size and header, and is filled at once.
        unsafe {
            let cell = cx.allocate_unfilled(header, size)?;
            Ok(Self::fill_new(cx, cell.offset(), size))
        }
    }

    /// An object of a shared shape with dense elements, and all its slots. Their number is a constant, which makes
    /// this the quickest way.
    #[cfg_attr(not(any(debug_assertions, feature = "compact")), inline(always))]
    pub fn with_slots<const COUNT: usize>(
        cx: &mut Scope<'a>,
        shape: Shape<'_>,
        slots: [Value<'_>; COUNT],
    ) -> Result<Self> {
        let header = Self::header_word(cx, shape);
        assert!(usize::from(shape.object_slot_count(cx)) == COUNT && shape.has_only_values(cx));
        // SAFETY: the cell has that size and header, and is filled at once. A new cell needs no barrier.
        unsafe {
            let offset = cx.allocate_unfilled(header, Self::SLOTS + 8 * COUNT as u32)?.offset();
            cx.store(offset + Self::OVERFLOW, Self::STORAGE_WORD);
            cx.store(offset + Self::SLOTS, slots);
            Ok(Self::from_offset(offset))
        }
    }

    /// # Safety
    /// `offset` is a new cell of `size` bytes with an object's first word, which lives for `'a`.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    unsafe fn fill_new(vm: &Vm, offset: u32, size: u32) -> Self {
        // SAFETY: the caller's promise. Volatile keeps a few stores from becoming a call.
        unsafe {
            vm.store(offset + Self::OVERFLOW, Self::STORAGE_WORD);
            for slot in (offset + Self::SLOTS..offset + size).step_by(8) {
                vm.pointer(slot).cast::<u64>().write_volatile(0);
            }
            Self::from_offset(offset)
        }
    }

    /// The first word of a new object with dense elements.
    #[inline(always)]
    pub fn header_word(vm: &Vm, shape: Shape<'_>) -> u64 {
        let header = u32::from_le_bytes([shape.class(vm) as u8, 0, 0, shape.object_slot_count(vm)]);
        u64::from(shape.offset()) << 32 | u64::from(header)
    }

    /// The second word of a new object: no overflow, and no elements.
    pub const STORAGE_WORD: u64 = (NO_ELEMENTS as u64) << 32;

    /// As `with_shape`, for a class with dense elements, unless it would have to collect.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub(crate) fn try_with_shape(vm: &'a Vm, shape: Shape<'_>) -> Option<Self> {
        let size = Self::SLOTS + 8 * u32::from(shape.object_slot_count(vm));
        let offset = vm.try_allocate(Self::header_word(vm, shape), size)?;
        // SAFETY: the cell is new, and nothing is collected while `vm` is borrowed.
        Some(unsafe { Self::fill_new(vm, offset, size) })
    }

    #[inline(always)]
    pub fn is(self, vm: &Vm, class: Class) -> bool {
        self.class(vm) == class
    }

    #[inline(always)]
    pub fn is_callable(self, vm: &Vm) -> bool {
        self.class(vm) >= Class::CallableProxy
    }

    #[inline]
    pub fn is_proxy(self, vm: &Vm) -> bool {
        cfg!(feature = "exotic") && matches!(self.class(vm), Class::Proxy | Class::CallableProxy)
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn internal_slot(self, vm: &Vm, index: u8) -> u32 {
        let is_field = self.is_callable(vm) && index < self.class(vm).field_slots();
        assert!(!is_field && index < self.slot_count(vm));
        self.offset() + Self::SLOTS + 8 * u32::from(index)
    }

    /// Reads an internal slot without rooting.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn peek_internal(self, vm: &Vm, index: u8) -> Value<'_> {
        // SAFETY: the slot was checked.
        unsafe { vm.load(self.internal_slot(vm, index)) }
    }

    #[inline]
    pub fn internal<'s>(self, cx: &Scope<'s>, index: u8) -> Value<'s> {
        cx.root(self.peek_internal(cx, index))
    }

    #[inline]
    pub fn set_internal<'v>(self, vm: &Vm, index: u8, value: impl Into<Value<'v>>) {
        // SAFETY: the slot was checked.
        unsafe { vm.store_value(self, self.internal_slot(vm, index), value.into()) }
    }
}

impl Class {
    /// How many of its objects' first slots are fields, and not values.
    #[inline(always)]
    pub(crate) fn field_slots(self) -> u8 {
        match self {
            Self::Closure => crate::Closure::FIELD_SLOTS,
            Self::NativeFunction => crate::NativeFunction::FIRST_CAPTURE,
            _ => 0,
        }
    }

    /// Whether indexed properties are not just what the elements hold.
    #[inline]
    fn has_exotic_elements(self) -> bool {
        use Class::*;
        matches!(self, StringWrapper | TypedArray | ModuleNamespace | Proxy | CallableProxy)
    }
}

impl Shape<'_> {
    /// Whether its objects' slots take any value, and their elements start dense.
    #[inline(always)]
    fn has_only_values(self, vm: &Vm) -> bool {
        let class = self.class(vm);
        class.field_slots() == 0
            && !class.has_exotic_elements()
            && !self.flags(vm).contains(crate::objects::shape::ShapeFlags::TYPED_FIELDS)
    }
}

impl<'a> Value<'a> {
    /// The object, if it is of `class`.
    #[inline]
    pub fn as_instance(self, vm: &Vm, class: Class) -> Option<Object<'a>> {
        self.as_object().filter(|object| object.is(vm, class))
    }

    #[inline]
    pub fn is_callable(self, vm: &Vm) -> bool {
        self.as_object().is_some_and(|object| object.is_callable(vm))
    }
}
