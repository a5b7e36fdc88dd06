//! Shapes: an object's prototype, class and layout, so that one compare checks all three.
//!
//! Shared shapes form trees of transitions and never change. Each tree's root hangs from the shape of
//! its prototype, and says how many slots are inside the object. A *dictionary* shape belongs to one
//! object and grows in place; when a slot moves or changes its attributes, the object gets a new
//! shape, so that caches miss. Every prototype is a dictionary.

mod assumptions;
mod recent;
mod table;

use bitflags::bitflags;

pub use assumptions::FieldType;
pub(crate) use recent::RecentRoots;
pub(crate) use table::PropertyTable;

use crate::heap::{Handle, RawCell, WeakList, data_fields, handle, layout};
use crate::values::hash::hash_offset;
use crate::{Attributes, Class, HAS_JIT, Intrinsic, List, Object, Result, Root, Scope, Vm, Watchpoint};

handle! {
    pub struct Shape: Cell, Shape
}

bitflags! {
    #[derive(Clone, Copy)]
    pub(crate) struct ShapeFlags: u8 {
        const DICTIONARY = 1;
        const NOT_EXTENSIBLE = 1 << 1;
        const PROTOTYPE = 1 << 2;
        /// A dictionary's shape that some cache holds.
        const CACHED = 1 << 3;
        /// A shared shape of which some key is a symbol or a private name.
        const HAS_SYMBOLS = 1 << 4;
        /// A shared shape that some object may leave.
        const UNSTABLE = 1 << 5;
        /// A shared shape whose root knows its field types.
        const TYPED_FIELDS = 1 << 6;
        /// A property from the static table has been replaced, redefined or deleted.
        const PATCHED = 1 << 7;
    }
}

data_fields!(ShapeFlags);

layout! { Shape after RawCell {
    FLAGS: pub(crate) flags, set_flags: ShapeFlags;
    CLASS: pub class, set_class: Class;
    PARENT: pub(crate) parent, set_parent: Option<Shape<'h>>;
    ROOT: pub(crate) root, set_root: Shape<'h>;
    PROTOTYPE: pub prototype, set_prototype: Option<Object<'h>>;
    TABLE: pub(crate) table, set_table: Option<PropertyTable<'h>>;
    /// A shared shape's children, or the roots whose prototype is this dictionary.
    TRANSITIONS: transitions, set_transitions: Option<WeakList<'h>>;
    /// Fires when this dictionary, or anything on its prototype chain, changes its layout. For a shared shape,
    /// see [`assumptions`].
    WATCHPOINT: pub(crate) watchpoint, set_watchpoint: Option<Watchpoint<'h>>;
    /// The number of named slots.
    LEN: pub len, set_len: u32;
    /// How this shape was reached: added attributes, `CLOSED` with any that were lost, or a root's description. A dictionary
    /// is not reached, and has its [own notes](DictionaryNotes) here.
    EDGE: edge, set_edge: u32;
    /// Slots at the start of the object that belong to its class.
    INTERNAL_SLOTS: pub internal_slots, set_internal_slots: u8;
    /// On a root: named slots inside the object.
    INLINE_CAPACITY: inline_capacity, set_inline_capacity: u8;
    /// On a root: how many more constructions there are before the capacity is trimmed.
    TRIALS_LEFT: trials_left, set_trials_left: u8;
    /// On a root: the largest `len` in the tree.
    MOST_SLOTS: most_slots, set_most_slots: u8;
    /// What `for-in` visits. With no JIT, a shared shape has no watchpoint, so it keeps them there and ends here.
    FOR_IN_KEYS: own_for_in_keys, set_own_for_in_keys: Option<List<'h>>;
} }

/// What a dictionary has in its `EDGE`.
#[derive(Clone, Copy)]
pub(crate) struct DictionaryNotes {
    /// The static table whose properties it has not all made yet.
    pub statics: StaticsId,
    pub static_misses: u8,
    pub times_fired: u8,
}

/// An optional `Intrinsic` for which zero means none.
#[derive(Clone, Copy)]
pub(crate) struct StaticsId(u8);

impl StaticsId {
    pub const NONE: Self = Self(0);

    pub fn of(intrinsic: Intrinsic) -> Self {
        Self(intrinsic as u8 + 1)
    }

    pub fn get(self) -> Option<Intrinsic> {
        Intrinsic::ALL.get(usize::from(self.0.checked_sub(1)?)).copied()
    }
}

/// How many named slots an object has inside itself.
#[derive(Clone, Copy)]
pub enum Capacity {
    Fixed(u8),
    /// Generous for a constructor's first few instances, and then as many as those needed.
    Learned,
}

/// Where a named slot is: a byte offset into the object, or into its overflow list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotLocation {
    Inline(u32),
    Overflow(u32),
}

const CLOSED: u32 = 1 << 8;
const TRIALS: u8 = 6;
/// What a root's description has in place of a fixed capacity.
const LEARNED: u8 = u8::MAX;

impl<'a> Shape<'a> {
    pub(crate) const SIZE: u32 = if HAS_JIT { Self::LAYOUT.size } else { Self::FOR_IN_KEYS };

    /// Those of a shared shape are blank.
    #[inline]
    pub(crate) fn notes(self, vm: &Vm) -> DictionaryNotes {
        let [statics, static_misses, times_fired, _] =
            if self.is_dictionary(vm) { self.edge(vm) } else { 0 }.to_le_bytes();
        DictionaryNotes { statics: StaticsId(statics), static_misses, times_fired }
    }

    pub(crate) fn update_notes(self, vm: &Vm, change: impl FnOnce(&mut DictionaryNotes)) {
        debug_assert!(self.is_dictionary(vm));
        let mut notes = self.notes(vm);
        change(&mut notes);
        self.set_edge(vm, u32::from_le_bytes([notes.statics.0, notes.static_misses, notes.times_fired, 0]));
    }

    #[inline]
    pub(crate) fn statics(self, vm: &Vm) -> StaticsId {
        self.notes(vm).statics
    }

    pub(crate) fn set_statics(self, vm: &Vm, statics: StaticsId) {
        self.update_notes(vm, |notes| notes.statics = statics);
    }

    #[inline(always)]
    pub(crate) fn for_in_keys(self, vm: &Vm) -> Option<List<'_>> {
        match HAS_JIT {
            true => self.own_for_in_keys(vm),
            false => RawCell::of(self.watchpoint(vm)?).downcast(vm),
        }
    }

    /// Only for a shared shape.
    pub(crate) fn set_for_in_keys(self, vm: &Vm, keys: List<'_>) {
        if HAS_JIT {
            return self.set_own_for_in_keys(vm, Some(keys));
        }
        // SAFETY: the field is a reference, and in this build nothing reads a shared shape's as a watchpoint.
        unsafe { vm.store_field(self.offset(), Self::WATCHPOINT, keys) };
        vm.barrier(self);
    }

    /// Whether one more property makes an object a dictionary. A constructor's instances are seldom used as
    /// maps, so they may have more.
    pub(crate) fn is_full(self, vm: &Vm) -> bool {
        let is_constructed = || self.root(vm).edge(vm).to_le_bytes()[3] == LEARNED;
        self.len(vm) >= 128 && (self.len(vm) >= 1024 || !is_constructed() || !vm.has_room_for_caches())
    }

    /// The shape with no properties for these objects.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn initial(
        cx: &mut Scope<'a>,
        class: Class,
        prototype: Option<Object<'_>>,
        internal_slots: u8,
        capacity: Capacity,
    ) -> Result<Self> {
        let description = if let Capacity::Fixed(capacity) = capacity { capacity } else { LEARNED };
        let edge = u32::from_le_bytes([0, class as u8, internal_slots, description]);
        match cx
            .root(cx.recent_roots.find(cx, prototype, edge).or_else(|| Self::find_root(cx, prototype, edge)))
        {
            Some(root) => Ok(root),
            None => Self::add_root(cx, class, prototype, internal_slots, capacity, edge),
        }
    }

    /// The roots that have this prototype.
    #[inline]
    fn roots<'h>(vm: &'h Vm, prototype: Option<Object<'_>>) -> Option<WeakList<'h>> {
        match prototype.map(|prototype| prototype.shape(vm)) {
            Some(shape) => shape.transitions(vm).filter(|_| shape.flags(vm).contains(ShapeFlags::PROTOTYPE)),
            None => vm.root_value(Root::ShapesWithoutPrototype).as_cell(vm),
        }
    }

    #[inline(never)]
    fn find_root<'h>(vm: &'h Vm, prototype: Option<Object<'_>>, edge: u32) -> Option<Shape<'h>> {
        let matches = |shape: Shape<'_>| shape.edge(vm) == edge;
        let roots = Self::roots(vm, prototype)?;
        let root = roots.find(vm, hash_offset(edge), |item| item.downcast(vm).is_some_and(matches))?;
        root.downcast(vm).inspect(|&root| vm.recent_roots.insert(prototype, edge, root))
    }

    #[cold]
    fn add_root(
        cx: &mut Scope<'a>,
        class: Class,
        prototype: Option<Object<'_>>,
        internal_slots: u8,
        capacity: Capacity,
        edge: u32,
    ) -> Result<Self> {
        let inline_capacity = match capacity {
            Capacity::Fixed(capacity) => capacity,
            Capacity::Learned if cx.has_room_for_caches() => 30,
            Capacity::Learned => 8,
        };
        prototype.map_or(Ok(()), |prototype| prototype.become_prototype(cx))?;
        let roots = Self::roots(cx, prototype);
        let roots = cx.root(roots);
        // Field types serve only compiled code, and cost the interpreter a little.
        let is_typed = !crate::IS_COMPACT && matches!(capacity, Capacity::Learned) && cx.jit().is_some();
        let root: Self =
            cx.allocate(if is_typed { assumptions::TypedRoot::LAYOUT.size } else { Self::SIZE })?;
        root.begin_tree(cx, class, prototype, internal_slots, inline_capacity);
        root.set_flags(cx, if is_typed { ShapeFlags::TYPED_FIELDS } else { ShapeFlags::empty() });
        root.set_edge(cx, edge);
        root.set_trials_left(cx, if matches!(capacity, Capacity::Learned) { TRIALS } else { 0 });
        let roots = WeakList::insert(roots, cx, RawCell::of(root))?;
        match prototype {
            Some(prototype) => prototype.shape(cx).set_transitions(cx, Some(roots)),
            None => cx.set_root_value(Root::ShapesWithoutPrototype, roots.into()),
        }
        Ok(root)
    }

    pub(crate) fn new_root(
        cx: &mut Scope<'a>,
        class: Class,
        prototype: Option<Object<'_>>,
        internal_slots: u8,
        inline_capacity: u8,
    ) -> Result<Self> {
        let root: Self = cx.allocate(Self::SIZE)?;
        root.begin_tree(cx, class, prototype, internal_slots, inline_capacity);
        Ok(root)
    }

    fn begin_tree(
        self,
        vm: &Vm,
        class: Class,
        prototype: Option<Object<'_>>,
        internal_slots: u8,
        inline_capacity: u8,
    ) {
        self.set_class(vm, class);
        self.set_root(vm, self);
        self.set_prototype(vm, prototype);
        self.set_internal_slots(vm, internal_slots);
        self.set_inline_capacity(vm, inline_capacity);
    }

    /// The name that the edge to this shape added, or zero.
    fn edge_key(self, vm: &Vm) -> u32 {
        let table = self.table(vm).filter(|_| self.edge(vm) < CLOSED);
        table.and_then(|table| table.key(vm, self.len(vm) - 1)).map_or(0, Handle::offset)
    }

    pub(crate) fn edge_hash(self, vm: &Vm) -> u32 {
        hash_offset(self.edge_key(vm) ^ self.edge(vm))
    }

    #[inline]
    fn find_in<'h>(vm: &'h Vm, shapes: Option<WeakList<'h>>, key: u32, edge: u32) -> Option<Shape<'h>> {
        let matches = |shape: Shape<'_>| shape.edge(vm) == edge && shape.edge_key(vm) == key;
        shapes?.find(vm, hash_offset(key ^ edge), |item| item.downcast(vm).is_some_and(matches))?.downcast(vm)
    }

    /// The shared shape that follows this one when a property is added.
    pub(crate) fn with_property<'s>(
        self,
        cx: &mut Scope<'s>,
        name: RawCell<'_>,
        attributes: Attributes,
    ) -> Result<Shape<'s>> {
        self.transition(cx, Some(name), attributes.bits().into())
    }

    /// The shared shape that follows this one when extensions are prevented, and every property but the private
    /// ones loses `lost`.
    pub(crate) fn closed<'s>(self, cx: &mut Scope<'s>, lost: Attributes) -> Result<Shape<'s>> {
        if self.is_closed(cx, lost) {
            return Ok(cx.root(self));
        }
        self.transition(cx, None, CLOSED | u32::from(lost.bits()))
    }

    /// Whether this is a shared shape that `closed` gave, for at least `lost`.
    pub(crate) fn is_closed(self, vm: &Vm, lost: Attributes) -> bool {
        let edge = CLOSED | u32::from(lost.bits());
        !self.is_extensible(vm) && !self.is_dictionary(vm) && self.edge(vm) & edge == edge
    }

    fn transition<'s>(self, cx: &mut Scope<'s>, name: Option<RawCell<'_>>, edge: u32) -> Result<Shape<'s>> {
        if let Some(child) = Shape::find_in(cx, self.transitions(cx), name.map_or(0, Handle::offset), edge) {
            return Ok(cx.root(child));
        }
        let (len, mut table) = (self.len(cx), cx.root(self.table(cx)));
        let child: Shape = cx.allocate(Self::SIZE)?;
        self.end_stability(cx);
        child.set_flags(cx, self.flags(cx) - ShapeFlags::UNSTABLE);
        if name.is_some_and(|name| name.downcast::<crate::Symbol>(cx).is_some()) {
            child.add_flags(cx, ShapeFlags::HAS_SYMBOLS);
        }
        if name.is_some() {
            let shareable = table.filter(|table| table.len(cx) == len && len < table.capacity(cx));
            // A tiny arena's tables have no room to spare, so a chain would otherwise have one for each shape.
            let expected = if cx.cells.blocks().is_tiny() { self.root(cx).inline_capacity(cx) } else { 0 };
            let capacity = (len + 1).max(expected.into());
            let extended =
                shareable.map_or_else(|| PropertyTable::copy_with_room(cx, table, len, capacity), Ok)?;
            extended.push(cx, name, Attributes::from_bits_retain(edge as u8));
            table = Some(extended);
        } else {
            child.add_flags(cx, ShapeFlags::NOT_EXTENSIBLE);
            if edge != CLOSED && len > 0 {
                table = Some(self.table_without(cx, Attributes::from_bits_retain(edge as u8))?);
            }
        }
        let root = self.root(cx);
        child.set_len(cx, len + u32::from(name.is_some()));
        root.set_most_slots(cx, root.most_slots(cx).max(child.len(cx).min(255) as u8));
        child.set_class(cx, self.class(cx));
        child.set_parent(cx, Some(self));
        child.set_root(cx, root);
        child.set_prototype(cx, self.prototype(cx));
        child.set_table(cx, table);
        child.set_edge(cx, edge);
        child.set_internal_slots(cx, self.internal_slots(cx));
        let siblings = cx.root(self.transitions(cx));
        let children = WeakList::insert(siblings, cx, RawCell::of(child))?;
        self.set_transitions(cx, Some(children));
        Ok(child)
    }

    /// A copy of its table in which every property but the private ones lacks `lost`.
    fn table_without<'s>(self, cx: &mut Scope<'s>, lost: Attributes) -> Result<PropertyTable<'s>> {
        let (table, len) = (cx.root(self.table(cx)), self.len(cx));
        let copy = PropertyTable::copy_of(cx, table, len)?;
        for slot in
            (0..len).filter(|&slot| self.keyed_entry(cx, slot).is_some_and(|(key, _)| !key.is_private(cx)))
        {
            copy.set_attributes(cx, slot, copy.attributes(cx, slot) - lost);
        }
        Ok(copy)
    }

    /// The shared shape with the same slots under `prototype`. This one is extensible.
    pub(crate) fn rebuilt<'s>(self, cx: &mut Scope<'s>, prototype: Option<Object<'_>>) -> Result<Shape<'s>> {
        let (class, internal_slots) = (self.class(cx), self.internal_slots(cx));
        let capacity = Capacity::Fixed(self.root(cx).inline_capacity(cx));
        let root = Shape::initial(cx, class, prototype, internal_slots, capacity)?;
        let latest = cx.local(root)?;
        for slot in 0..self.len(cx) {
            let cx = &mut cx.nested();
            if let (Some(shape), Some((name, attributes))) =
                (latest.get(cx).as_cell::<Shape>(cx), self.entry(cx, slot))
            {
                let name = cx.root(name);
                let next = shape.with_property(cx, name, attributes)?;
                latest.set(cx, next);
            }
        }
        Ok(latest.get(cx).as_cell(cx).unwrap_or(root))
    }

    /// A dictionary shape with the same slots. If this is one already, the copy takes its place.
    pub(crate) fn to_dictionary<'s>(self, cx: &mut Scope<'s>) -> Result<Shape<'s>> {
        let (prototype, mut table) = (cx.root(self.prototype(cx)), cx.root(self.table(cx)));
        let (class, internal_slots, len) = (self.class(cx), self.internal_slots(cx), self.len(cx));
        let capacity = self.root(cx).inline_capacity(cx);
        let copy = Shape::new_root(cx, class, prototype, internal_slots, capacity)?;
        if self.is_dictionary(cx) {
            copy.set_transitions(cx, self.transitions(cx));
            copy.set_watchpoint(cx, self.watchpoint(cx));
            copy.set_edge(cx, self.edge(cx));
        } else if len > 0 {
            table = Some(PropertyTable::copy_of(cx, table, len)?);
        }
        copy.set_flags(
            cx,
            (self.flags(cx) | ShapeFlags::DICTIONARY) - ShapeFlags::CACHED - ShapeFlags::TYPED_FIELDS,
        );
        copy.set_table(cx, table);
        copy.set_len(cx, len);
        Ok(copy)
    }

    /// Counts a construction from this root, and says whether its instances' size is now final.
    pub(crate) fn count_construction(self, vm: &Vm) -> bool {
        let trials_left = self.trials_left(vm);
        if trials_left == 1 {
            self.set_inline_capacity(vm, self.inline_capacity(vm).min(self.most_slots(vm).max(1)));
        }
        self.set_trials_left(vm, trials_left.saturating_sub(1));
        trials_left <= 1
    }

    #[inline]
    pub fn is_dictionary(self, vm: &Vm) -> bool {
        self.flags(vm).contains(ShapeFlags::DICTIONARY)
    }

    #[inline]
    pub fn is_extensible(self, vm: &Vm) -> bool {
        !self.flags(vm).contains(ShapeFlags::NOT_EXTENSIBLE)
    }

    #[inline]
    pub(crate) fn has_symbols(self, vm: &Vm) -> bool {
        self.flags(vm).contains(ShapeFlags::HAS_SYMBOLS)
    }

    pub fn is_empty(self, vm: &Vm) -> bool {
        self.len(vm) == 0
    }

    pub(crate) fn add_flags(self, vm: &Vm, flags: ShapeFlags) {
        self.set_flags(vm, self.flags(vm) | flags);
    }

    /// All the slots inside a new object of this shape.
    #[inline]
    pub fn object_slot_count(self, vm: &Vm) -> u8 {
        self.internal_slots(vm) + self.root(vm).inline_capacity(vm)
    }

    #[inline]
    pub fn location(self, vm: &Vm, slot: u32) -> SlotLocation {
        match slot.checked_sub(self.root(vm).inline_capacity(vm).into()) {
            None => SlotLocation::Inline(Object::SLOTS + 8 * (u32::from(self.internal_slots(vm)) + slot)),
            Some(index) => SlotLocation::Overflow(List::ITEMS + 8 * index),
        }
    }

    #[inline]
    pub(crate) fn find(self, vm: &Vm, name: RawCell<'_>) -> Option<(u32, Attributes)> {
        let table = self.table(vm)?;
        table.find(vm, name, self.len(vm)).map(|slot| (slot, table.attributes(vm, slot)))
    }

    /// The enumerable keys that are strings, in the order of their slots.
    #[inline]
    pub fn enumerable_names<'h>(self, vm: &'h Vm) -> impl Iterator<Item = crate::JsString<'h>> + use<'h> {
        let (table, len) = (self.table(vm), self.len(vm));
        (0..len).filter_map(move |slot| {
            let table = table.filter(|table| table.attributes(vm, slot).contains(Attributes::ENUMERABLE))?;
            table.key(vm, slot)?.downcast(vm)
        })
    }

    /// The name and attributes of a slot below `len`, unless it was removed.
    #[inline]
    pub(crate) fn entry(self, vm: &Vm, slot: u32) -> Option<(RawCell<'_>, Attributes)> {
        let table = self.table(vm).filter(|_| slot < self.len(vm))?;
        Some((table.key(vm, slot)?, table.attributes(vm, slot)))
    }
}
