//! Walking and copying an object's own enumerable properties. Where an object has nothing but named
//! properties, this reads its shape and makes no list of keys.

use crate::{Attributes, IS_COMPACT, List, Object, PropertyKey, Result, Scope, Shape, SlotLocation, Value};

#[derive(Clone, Copy)]
pub enum Keys<'a> {
    Strings,
    /// Strings and symbols, but for these, which have been through ToPropertyKey.
    AllBut(&'a [Value<'a>]),
}

pub type Visit<'v> = &'v mut dyn for<'i> FnMut(&mut Scope<'i>, PropertyKey<'i>, Value<'i>) -> Result<()>;

impl Keys<'_> {
    #[inline]
    fn include(self, key: PropertyKey<'_>) -> bool {
        match self {
            Self::Strings => key.as_symbol().is_none(),
            Self::AllBut(excluded) => !excluded.contains(&key.to_raw_value()),
        }
    }
}

impl Object<'_> {
    /// Calls `visit` with each property that is enumerable when its turn comes, in a scope of its own.
    pub fn for_each_enumerable(self, cx: &mut Scope<'_>, which: Keys<'_>, visit: Visit<'_>) -> Result<()> {
        if let Some(shape) = self.shape_as_key_list(cx) {
            for slot in 0..shape.len(cx) {
                let cx = &mut cx.turn()?;
                let Some((key, attributes)) =
                    shape.keyed_entry(cx, slot).filter(|&(key, _)| which.include(key))
                else {
                    continue;
                };
                let key = cx.root(key);
                if self.shape(cx) != shape || attributes.contains(Attributes::ACCESSOR) {
                    self.visit_if_enumerable(cx, key, visit)?;
                } else if attributes.contains(Attributes::ENUMERABLE) {
                    let value = cx.root(self.slot(cx, slot));
                    visit(cx, key, value)?;
                }
            }
            return Ok(());
        }
        let keys = self.own_keys(cx)?;
        for index in 0..keys.len(cx) {
            let cx = &mut cx.turn()?;
            let key = keys.key(cx, index);
            if which.include(key) {
                self.visit_if_enumerable(cx, key, visit)?;
            }
        }
        Ok(())
    }

    /// Its shape, if that never changes and lists just its keys, all strings, in order.
    fn shape_as_key_list<'s>(self, cx: &Scope<'s>) -> Option<Shape<'s>> {
        let shape = self.shape(cx);
        let is_list = !IS_COMPACT
            && self.has_only_named_properties(cx)
            && !shape.is_dictionary(cx)
            && !shape.has_symbols(cx);
        is_list.then(|| cx.root(shape))
    }

    fn visit_if_enumerable<'s>(
        self,
        cx: &mut Scope<'s>,
        key: PropertyKey<'s>,
        visit: Visit<'_>,
    ) -> Result<()> {
        if self.get_own_property(cx, key)?.is_some_and(|property| property.is_enumerable()) {
            let value = self.get(cx, key)?;
            visit(cx, key, value)?;
        }
        Ok(())
    }

    /// Gives an object that is likely to get all of `source`'s properties its storage for them in one step.
    fn make_room_to_copy(self, cx: &mut Scope<'_>, source: Object<'_>) -> Result<()> {
        let Some(shape) = source.shape_as_key_list(cx).filter(|_| self.has_only_named_properties(cx)) else {
            return Ok(());
        };
        let own = self.shape(cx);
        match shape.len(cx).max(own.len(cx)).checked_sub(1).map(|last| own.location(cx, last)) {
            Some(SlotLocation::Overflow(offset)) => self.reserve_overflow(cx, (offset - List::ITEMS) / 8 + 1),
            _ => Ok(()),
        }
    }

    /// CopyDataProperties, onto an object literal. Its data properties are all plain, so where assigning calls no
    /// setter it does what defining would.
    pub fn copy_data_properties(
        self,
        cx: &mut Scope<'_>,
        source: Value<'_>,
        excluded: &[Value<'_>],
    ) -> Result<()> {
        if source.is_nullish() {
            return Ok(());
        }
        let source = source.to_object(cx)?;
        self.make_room_to_copy(cx, source)?;
        source.for_each_enumerable(cx, Keys::AllBut(excluded), &mut |cx, key, value| {
            if self.try_set(cx, key, value)? { Ok(()) } else { self.create(cx, key, value) }
        })
    }

    /// One source of `Object.assign`.
    pub fn assign_from(self, cx: &mut Scope<'_>, source: Object<'_>) -> Result<()> {
        self.make_room_to_copy(cx, source)?;
        source.for_each_enumerable(cx, Keys::AllBut(&[]), &mut |cx, key, value| {
            if self.try_set(cx, key, value)? { Ok(()) } else { self.set(cx, key, value) }
        })
    }
}
