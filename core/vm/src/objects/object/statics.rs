//! Properties that are made on first touch: those of built-in objects, from their static tables, and
//! the `length`, `name` and `prototype` of functions. Scripts cannot tell that they were not there.

use crate::heap::RawCell;
use crate::library::{StaticKey, StaticProperty};
use crate::objects::shape::{PropertyTable, ShapeFlags, StaticsId};
use crate::{
    Attributes, Class, IntoKey, Intrinsic, List, Object, PropertyKey, Realm, Result, Scope, Value, Vm, names,
};

/// After this many lookups that miss, an engine with room makes the whole table.
const MAX_STATIC_MISSES: u8 = 200;

impl StaticKey {
    fn matches(&self, vm: &Vm, key: PropertyKey<'_>) -> bool {
        match *self {
            Self::Name(name) => {
                key.as_string().and_then(|atom| atom.try_chars(vm)).is_some_and(|chars| chars.is(name))
            }
            Self::Symbol(symbol) => symbol.key() == key,
        }
    }

    fn name<'s>(&self, cx: &mut Scope<'s>) -> Result<RawCell<'s>> {
        let key = match *self {
            Self::Name(name) => name.into_key(cx)?,
            Self::Symbol(symbol) => symbol.key(),
        };
        Ok(key.as_name().expect("static tables have no index keys"))
    }
}

/// Each entry of the table that `statics` names, with its owner and its index there. The host's globals follow
/// the language's.
fn static_entries(
    vm: &Vm,
    statics: Intrinsic,
) -> impl Iterator<Item = (Intrinsic, usize, &'static StaticProperty)> + Clone + use<> {
    let library = vm.library;
    let is_extension = matches!(statics, Intrinsic::WebGlobals | Intrinsic::TimerGlobals);
    let entries = |owner, properties: &'static [StaticProperty]| {
        properties.iter().enumerate().map(move |(index, property)| (owner, index, property))
    };
    let base = if is_extension { library.object(Intrinsic::Global).properties } else { &[] };
    entries(Intrinsic::Global, base).chain(entries(statics, library.object(statics).properties))
}

impl Scope<'_> {
    /// Gives the global object the properties of `table` that it lacks. Each costs nothing until it is touched. It
    /// has one such table at a time, so [`Intrinsic::WebGlobals`] can follow [`Intrinsic::TimerGlobals`], which is part of it.
    pub fn extend_global(&mut self, table: Intrinsic) -> Result<()> {
        let global = self.intrinsic(Intrinsic::Global)?;
        // Once its table has been made whole, a script may have deleted from it.
        if global.shape(self).statics(self).get().is_none() {
            return self.put_globals(table, &|_| true, false);
        }
        global.prepare_layout_change(self)?;
        global.shape(self).set_statics(self, StaticsId::of(table));
        Ok(())
    }

    /// Makes now those properties of `table` whose names are wanted.
    pub fn put_globals(
        &mut self,
        table: Intrinsic,
        is_wanted: &dyn Fn(&str) -> bool,
        replaces: bool,
    ) -> Result<()> {
        let (global, realm) = (self.intrinsic(Intrinsic::Global)?, self.realm());
        for (index, property) in self.library.object(table).properties.iter().enumerate() {
            if let StaticKey::Name(name) = property.key()
                && is_wanted(name)
            {
                let cx = &mut self.nested();
                let key = name.into_key(cx)?;
                if replaces || !global.has_own_property(cx, key)? {
                    let property = crate::library::make_property(cx, realm, table, index)?;
                    global.put_own(cx, key, property)?;
                }
            }
        }
        Ok(())
    }
}

impl Object<'_> {
    /// A function has a shared shape with no slots until one of its own properties is needed.
    #[inline]
    pub(crate) fn lacks_function_properties(self, vm: &Vm) -> bool {
        let shape = self.shape(vm);
        matches!(self.class(vm), Class::Closure | Class::NativeFunction | Class::BoundFunction)
            && shape.is_empty(vm)
            && !shape.is_dictionary(vm)
    }

    #[inline]
    pub(super) fn has_lazy_properties(self, vm: &Vm) -> bool {
        self.shape(vm).statics(vm).get().is_some() || self.lacks_function_properties(vm)
    }

    #[inline]
    pub(crate) fn make_function_properties(self, cx: &mut Scope<'_>) -> Result<()> {
        if !self.lacks_function_properties(cx) {
            return Ok(());
        }
        let cx = &mut cx.nested();
        let blank = cx.root(self.shape(cx));
        // Half of the properties would look like all of them.
        crate::objects::function::add_own_properties(cx, self).inspect_err(|_| self.set_shape(cx, blank))
    }

    pub(super) fn find_lazy(
        self,
        cx: &mut Scope<'_>,
        name: RawCell<'_>,
    ) -> Result<Option<(u32, Attributes)>> {
        let key = PropertyKey::from_name(cx, name);
        let Some(intrinsic) = self.shape(cx).statics(cx).get() else {
            if [names::LENGTH, names::NAME, names::PROTOTYPE].contains(&key) {
                self.make_function_properties(cx)?;
            }
            return Ok(self.shape(cx).find(cx, name));
        };
        match static_entries(cx, intrinsic).find(|(_, _, property)| property.key().matches(cx, key)) {
            Some((owner, index, _)) => self.make_static(cx, owner, index, name)?,
            None if !cx.has_room_for_caches() => return Ok(None),
            None => {
                let misses = self.shape(cx).notes(cx).static_misses;
                self.shape(cx).update_notes(cx, |notes| notes.static_misses = misses.saturating_add(1));
                let is_small = !matches!(
                    intrinsic,
                    Intrinsic::Global
                        | Intrinsic::LibraryScope
                        | Intrinsic::Web
                        | Intrinsic::WebGlobals
                        | Intrinsic::TimerGlobals
                );
                if misses > MAX_STATIC_MISSES && is_small {
                    cx.without_fuel(|cx| self.make_all_properties(cx))?;
                }
                return Ok(None);
            }
        }
        Ok(self.shape(cx).find(cx, name))
    }

    fn make_static(
        self,
        cx: &mut Scope<'_>,
        intrinsic: Intrinsic,
        index: usize,
        name: RawCell<'_>,
    ) -> Result<()> {
        let cx = &mut cx.nested();
        let realm = cx.root(self.realm_of_statics(cx));
        let property = cx.without_fuel(|cx| crate::library::make_property(cx, realm, intrinsic, index))?;
        let stored = Self::stored_form(cx, property)?;
        if self.shape(cx).find(cx, name).is_none() {
            self.append_slot(cx, name, stored, property.attributes | Attributes::STATIC)?;
        }
        Ok(())
    }

    /// A built-in object keeps its realm in its last internal slot.
    fn realm_of_statics(self, vm: &Vm) -> Realm<'_> {
        let slot = self.shape(vm).internal_slots(vm) - 1;
        self.peek_internal(vm, slot).as_cell(vm).expect("a built-in object has its realm")
    }

    /// Makes every lazy property, and puts the static ones in their table's order.
    pub(crate) fn make_all_properties(self, cx: &mut Scope<'_>) -> Result<()> {
        self.make_function_properties(cx)?;
        let Some(intrinsic) = self.shape(cx).statics(cx).get() else { return Ok(()) };
        let cx = &mut cx.nested();
        let entries = static_entries(cx, intrinsic);
        let order = List::new(cx, entries.clone().count() as u32, Value::UNDEFINED)?;
        for ((owner, index, property), place) in entries.zip(0..) {
            let cx = &mut cx.nested();
            let name = property.key().name(cx)?;
            if self.shape(cx).find(cx, name).is_none() {
                self.make_static(cx, owner, index, name)?;
            }
            order.set(cx, place, self.shape(cx).find(cx, name).map_or(0, |(slot, _)| slot));
        }

        self.prepare_layout_change(cx)?;
        let (shape, len) = (cx.root(self.shape(cx)), self.shape(cx).len(cx));
        let (values, table) = (List::new(cx, len, Value::UNDEFINED)?, PropertyTable::new(cx, len)?);
        (0..len).for_each(|slot| values.set(cx, slot, self.slot(cx, slot)));
        let function_slots = if self.is_callable(cx) { 0..2 } else { 0..0 };
        let static_slots = (0..order.len(cx)).map(|index| order.peek(cx, index).payload());
        for slot in function_slots.chain(static_slots).chain(0..len) {
            let (stored, entry) = (values.peek(cx, slot), shape.entry(cx, slot));
            if let Some((name, attributes)) = entry.filter(|_| !stored.is_empty()) {
                self.set_slot(cx, table.len(cx), stored);
                table.push(cx, Some(name), attributes);
                values.set(cx, slot, Value::EMPTY);
            }
        }
        shape.set_table(cx, Some(table));
        shape.set_statics(cx, StaticsId::NONE);
        Ok(())
    }

    /// To be called before a named slot is replaced, redefined or deleted.
    pub(super) fn note_change_of(self, vm: &Vm, slot: u32) {
        let shape = self.shape(vm);
        if shape.entry(vm, slot).is_some_and(|(_, attributes)| attributes.contains(Attributes::STATIC)) {
            shape.add_flags(vm, ShapeFlags::PATCHED);
        }
    }

    /// Whether [`Self::has_original`] holds for every key in this built-in object's static table.
    #[inline]
    pub fn has_all_originals(self, vm: &Vm) -> bool {
        !self.shape(vm).flags(vm).contains(ShapeFlags::PATCHED)
    }

    /// Whether this built-in object's own property `key`, which is in its static table, is still as that says.
    /// Fast paths ask this before they skip an observable step.
    #[inline]
    pub fn has_original(self, vm: &Vm, key: PropertyKey<'_>) -> bool {
        self.has_all_originals(vm) || self.is_unpatched(vm, key)
    }

    fn is_unpatched(self, vm: &Vm, key: PropertyKey<'_>) -> bool {
        let shape = self.shape(vm);
        match key.as_name().and_then(|name| shape.find(vm, name)) {
            Some((_, attributes)) => {
                attributes & (Attributes::STATIC | Attributes::MUTATED) == Attributes::STATIC
            }
            None => shape.statics(vm).get().is_some(),
        }
    }
}
