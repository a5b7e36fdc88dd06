//! Inline caches: the feedback slots beside a function's bytecode.
//!
//! A property cache remembers one shape. A site that sees more goes to the table that all sites share.
//! Both are filled from an [`Access`], which the JIT asks for too, so all tiers agree on what may be
//! assumed. A blank cache is all zeros, which no object's shape is.

mod access;
mod globals;
mod shared;

use core::marker::PhantomData;

use ferrite_js_bytecode::CacheId;

pub use access::Access;
pub use globals::GlobalBinding;
pub(crate) use globals::uninitialized;
pub(crate) use shared::{SharedCache, Use};

use crate::heap::{Handle, RawCell, data_fields, layout};
use crate::{Binding, Code, FieldType, List, Object, Shape, SlotLocation, Value, Vm, Watchpoint};

/// What a property cache does once its shape matches. Each is odd, which tells its word from those that are offsets.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
enum Action {
    Inline = 1,
    Overflow = 3,
    /// A store to an inline slot that has a field type.
    Typed = 5,
    InlineGetter = 7,
    OverflowGetter = 9,
    // The rest need the watchpoint to be valid.
    Constant = 11,
    Missing = 13,
    InheritedInline = 15,
    InheritedOverflow = 17,
    AddInline = 19,
    AddTyped = 21,
    AddOverflow = 23,
    Accessor = 25,
}

/// One cache, in a `Code` or in the table that all sites share.
#[derive(Clone, Copy)]
pub struct Cache<'a>(u32, PhantomData<&'a ()>);

impl<'a> Handle<'a> for Cache<'a> {
    #[inline(always)]
    fn offset(self) -> u32 {
        self.0
    }

    #[inline(always)]
    unsafe fn from_offset(offset: u32) -> Self {
        Self(offset, PhantomData)
    }
}

data_fields!(Action);

layout! { Cache {
    /// The cache of a global or of an object literal has only this word: the binding, or the first shape.
    SHAPE: pub shape: Option<Shape<'h>>;
    WATCHPOINT: watchpoint: Option<Watchpoint<'h>>;
    /// A holder, a function or the next shape. For a private name's cache, the name; for a regular expression
    /// literal's, its first object.
    TARGET: pub(crate) target: Option<RawCell<'h>>;
    ACTION: action: Action;
    /// For a typed store, the low byte of the tag that the value must have.
    TAG: tag_byte: u8;
    /// The slot's byte offset, in words.
    WORD: word: u16;
} }

/// What a cache found for a read.
pub(crate) enum Load<'a> {
    Value(Value<'a>),
    Getter(Object<'a>),
    Miss,
}

/// What a cache did for a write.
pub(crate) enum Store<'a> {
    Done,
    Setter(Object<'a>),
    Miss,
}

impl<'a> Cache<'a> {
    pub(crate) const SIZE: u32 = Self::LAYOUT.size;

    /// Whether any word of any cache is a cell's offset or zero.
    #[inline(always)]
    pub(crate) fn is_reference(word: u32) -> bool {
        const { assert!(Cache::SIZE == 4 * CacheId::WORDS && Cache::ACTION.is_multiple_of(4)) };
        word & 1 == 0
    }

    /// `id` was verified to be one of the code's caches.
    #[inline(always)]
    pub(crate) fn of(code: Code<'a>, id: CacheId) -> Self {
        Self(code.offset() + Code::cache_offset(id.0), PhantomData)
    }

    /// A reference, as the type that the cache's instruction always uses it as.
    #[inline(always)]
    fn field<T: Copy>(self, vm: &Vm, offset: u32) -> T {
        // SAFETY: callers name a field, and the type that it has for their instruction.
        unsafe { vm.load_field(self.0, offset) }
    }

    #[inline(always)]
    fn is_watchpoint_valid(self, vm: &Vm) -> bool {
        // SAFETY: at zero, the arena's first bytes read as a watchpoint that has fired.
        unsafe { vm.load_field(self.watchpoint(vm).map_or(0, Handle::offset), Watchpoint::IS_VALID) }
    }

    #[inline(always)]
    pub fn target_object(self, vm: &Vm) -> Option<Object<'_>> {
        self.field(vm, Self::TARGET)
    }

    #[inline(always)]
    fn byte_offset(self, vm: &Vm) -> u32 {
        8 * u32::from(self.word(vm))
    }

    #[inline(always)]
    fn takes(self, vm: &Vm, value: Value<'_>) -> bool {
        (value.bits() >> 32) as u32 == u32::from(self.tag_byte(vm)) | !0xFF
    }

    /// For a global's cache: its binding's value, which is empty on a miss.
    #[inline(always)]
    pub(crate) fn binding_value(self, vm: &Vm) -> Value<'_> {
        // SAFETY: the word is a binding, or zero, where the arena's first bytes read as an empty one.
        unsafe { vm.load_field(self.field(vm, Self::SHAPE), Binding::VALUE) }
    }

    #[inline(always)]
    pub(crate) fn binding(self, vm: &Vm) -> Option<Binding<'_>> {
        self.field(vm, Self::SHAPE)
    }

    /// The owner's barrier follows.
    fn write(self, vm: &Vm, words: [u32; 4]) {
        // SAFETY: a cache has four words.
        unsafe { vm.store(self.0, words) }
    }

    /// Fills the cache of a global or of an object literal.
    pub(crate) fn hold(self, vm: &Vm, code: Code<'_>, cell: RawCell<'_>) {
        // SAFETY: every cache has this word.
        unsafe { vm.store_field(self.0, Self::SHAPE, cell) };
        vm.barrier(code);
    }

    /// Fills the cache of a regular expression literal.
    pub(crate) fn hold_target(self, vm: &Vm, code: Code<'_>, target: RawCell<'_>) {
        self.write(vm, [0, 0, target.offset(), 0]);
        vm.barrier(code);
    }

    /// Fills the cache. An access to an own slot takes `own_target` along, for its instruction to check.
    pub(crate) fn remember(
        self,
        vm: &Vm,
        code: Code<'_>,
        shape: Shape<'_>,
        access: Access<'_>,
        usage: Use,
        own_target: Option<RawCell<'_>>,
    ) {
        if let Some(mut words) = encode(vm, shape, access, usage) {
            words[2] = own_target.map_or(words[2], Handle::offset);
            self.write(vm, words);
            vm.barrier(code);
        }
    }

    /// Reads a property of `object`, or of a primitive whose prototype that is.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub(crate) fn load<'h>(self, vm: &'h Vm, object: Object<'_>) -> Load<'h> {
        if self.shape(vm) != Some(object.shape(vm)) {
            return Load::Miss;
        }
        let (action, offset) = (self.action(vm), self.byte_offset(vm));
        // SAFETY: the shape, and for a holder the watchpoint, show that the slot is there.
        let read =
            |holder: Object<'_>, location| Load::Value(unsafe { vm.load(holder.slot_offset(vm, location)) });
        if action == Action::Inline {
            return read(object, SlotLocation::Inline(offset));
        } else if action == Action::Overflow {
            return read(object, SlotLocation::Overflow(offset));
        } else if !self.is_watchpoint_valid(vm) {
            let location = match action {
                _ if crate::IS_COMPACT => return Load::Miss,
                Action::InlineGetter => SlotLocation::Inline(offset),
                Action::OverflowGetter => SlotLocation::Overflow(offset),
                _ => return Load::Miss,
            };
            // SAFETY: the shape shows that the slot holds an accessor's list.
            let getter: Value = unsafe { vm.load(object.read_at(vm, location).payload() + List::ITEMS) };
            return getter.as_object().map_or(Load::Miss, Load::Getter);
        }
        match self.target_object(vm) {
            Some(function) if action == Action::Constant => Load::Value(function.into()),
            Some(getter) if action == Action::Accessor => Load::Getter(getter),
            Some(holder) if action == Action::InheritedInline => read(holder, SlotLocation::Inline(offset)),
            Some(holder) => read(holder, SlotLocation::Overflow(offset)),
            None => Load::Value(Value::UNDEFINED),
        }
    }

    /// Writes a property of `object`. Unless `MAY_CALL`, a write that needs the barrier is a miss.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub(crate) fn store<'h, const MAY_CALL: bool>(
        self,
        vm: &'h Vm,
        object: Object<'_>,
        value: Value<'_>,
    ) -> Store<'h> {
        if self.shape(vm) != Some(object.shape(vm)) {
            return Store::Miss;
        }
        let (action, offset) = (self.action(vm), self.byte_offset(vm));
        let is_old = vm.is_old(object);
        let location = match action {
            Action::Inline => SlotLocation::Inline(offset),
            Action::Overflow => SlotLocation::Overflow(offset),
            Action::Typed if self.takes(vm, value) => SlotLocation::Inline(offset),
            _ if !self.is_watchpoint_valid(vm) || (is_old && !MAY_CALL) => return Store::Miss,
            Action::AddInline => SlotLocation::Inline(offset),
            Action::AddTyped if self.takes(vm, value) => SlotLocation::Inline(offset),
            Action::AddOverflow
                if object.overflow(vm).is_some_and(|list| offset < List::ITEMS + 8 * list.len(vm)) =>
            {
                SlotLocation::Overflow(offset)
            }
            Action::Accessor => return self.target_object(vm).map_or(Store::Miss, Store::Setter),
            _ => return Store::Miss,
        };
        if !MAY_CALL && is_old && value.is_reference() {
            return Store::Miss;
        }
        let slot = object.slot_offset(vm, location);
        // SAFETY: the shape shows that the slot is there, or its storage was just checked; the target of
        // an addition is the next shape. Without `MAY_CALL`, no barrier is needed.
        unsafe {
            let is_addition = matches!(action, Action::AddInline | Action::AddTyped | Action::AddOverflow);
            if MAY_CALL {
                vm.store_value(object, slot, value);
                if is_addition {
                    object.follow_transition(vm, self.field(vm, Self::TARGET));
                }
            } else {
                vm.store(slot, value);
                if is_addition {
                    vm.store(object.offset() + Object::SHAPE, self.field::<u32>(vm, Self::TARGET));
                }
            }
        }
        Store::Done
    }

    /// For an `instanceof` cache: the `prototype` of a function whose `Symbol.hasInstance` is the usual one.
    #[inline(always)]
    pub(crate) fn load_guarded<'h>(self, vm: &'h Vm, function: Object<'_>) -> Load<'h> {
        if self.is_watchpoint_valid(vm) { self.load(vm, function) } else { Load::Miss }
    }

    pub(crate) fn remember_guarded(
        self,
        vm: &Vm,
        code: Code<'_>,
        shape: Shape<'_>,
        slot: SlotLocation,
        guard: Watchpoint<'_>,
    ) {
        if let Some(mut words) = encode(vm, shape, Access::Own(slot), Use::Load) {
            words[1] = guard.offset();
            self.write(vm, words);
            vm.barrier(code);
        }
    }
}

/// The words of a cache, in the order of its fields.
fn encode(vm: &Vm, shape: Shape<'_>, access: Access<'_>, usage: Use) -> Option<[u32; 4]> {
    let located = |location, inline, overflow| match location {
        SlotLocation::Inline(offset) => (inline, offset),
        SlotLocation::Overflow(offset) => (overflow, offset),
    };
    let (watchpoint, target, (action, offset)) = match access {
        Access::Own(location) => (0, 0, located(location, Action::Inline, Action::Overflow)),
        Access::OwnGetter(location) => {
            (0, 0, located(location, Action::InlineGetter, Action::OverflowGetter))
        }
        Access::Constant { value, watchpoint } => {
            (watchpoint.offset(), value.offset(), (Action::Constant, 0))
        }
        Access::Missing { watchpoint } => (watchpoint.offset(), 0, (Action::Missing, 0)),
        Access::Accessor { function, watchpoint } => {
            (watchpoint.offset(), function.offset(), (Action::Accessor, 0))
        }
        Access::Inherited { holder, location, watchpoint } => (
            watchpoint.offset(),
            holder.offset(),
            located(location, Action::InheritedInline, Action::InheritedOverflow),
        ),
        Access::Add { shape, location, watchpoint } => {
            (watchpoint.offset(), shape.offset(), located(location, Action::AddInline, Action::AddOverflow))
        }
    };
    let is_inline_store = matches!((action, usage), (Action::Inline | Action::AddInline, Use::Store));
    let field_type =
        if is_inline_store { shape.field_type(vm, SlotLocation::Inline(offset)) } else { FieldType::Any };
    let typed = if action == Action::Inline { Action::Typed } else { Action::AddTyped };
    let (action, tag) = match field_type {
        FieldType::Any => (action, 0),
        FieldType::Only(tag) => (typed, tag as u8),
        FieldType::Unused => return None,
    };
    let [low, high] = u16::try_from(offset / 8).ok()?.to_ne_bytes();
    let last_word = u32::from_ne_bytes([action as u8, tag, low, high]);
    Some([shape.offset(), watchpoint, target, last_word])
}
