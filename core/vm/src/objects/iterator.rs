//! The iterator protocol, for native code. An array whose iteration nobody has patched is stepped by
//! index, with no iterator object, unless it turns out that one has to be closed.

use crate::internal_slots::array_iterator;
use crate::{
    Class, Intrinsic, IterationKind, Object, Realm, RealmShape, Result, Scope, Throw, Value, Vm, WellKnown,
    names, type_error,
};

/// An Iterator Record. Both fields are values, so that they can be kept in slots or registers.
#[derive(Clone, Copy)]
pub struct IteratorRecord<'a> {
    /// The iterator, or the array that is being stepped by index.
    pub iterator: Object<'a>,
    /// The `next` method, or that index under a tag that no script can make.
    pub next: Value<'a>,
}

impl Realm<'_> {
    /// Whether iterating `value` is known to do just what reading its elements in order does.
    #[inline]
    pub fn iterates_by_index(self, vm: &Vm, value: Value<'_>) -> bool {
        value
            .as_object()
            .is_some_and(|object| Some(object.shape(vm)) == self.existing_shape(vm, RealmShape::Array))
            && self.has_original(vm, Intrinsic::ArrayPrototype, WellKnown::Iterator.key())
            && self.has_original(vm, Intrinsic::ArrayIteratorPrototype, names::NEXT)
    }
}

impl<'a> IteratorRecord<'a> {
    /// The tag of an index in place of `next`.
    pub const INDEX_TAG: crate::Tag = crate::Tag::Empty;

    pub(crate) fn by_index(array: Object<'a>, index: u32) -> Self {
        Self { iterator: array, next: Value::tagged(Self::INDEX_TAG, index) }
    }

    /// GetIterator(value, sync). `iterator` may be an array; see [`Self::materialize`].
    pub fn get(cx: &mut Scope<'a>, value: Value<'_>) -> Result<Self> {
        if let Some(array) = value.as_object().filter(|_| cx.current_realm().iterates_by_index(cx, value)) {
            return Ok(Self::by_index(cx.root(array), 0));
        }
        let method = if value.is_nullish() { None } else { value.get_method(cx, WellKnown::Iterator)? };
        let method = method.ok_or_else(|| type_error!(cx, "{} is not iterable", value.show(cx)))?;
        Self::from_method(cx, value, method)
    }

    /// GetIterator(value, async).
    pub fn get_async(cx: &mut Scope<'a>, value: Value<'_>) -> Result<Self> {
        let method =
            if value.is_nullish() { None } else { value.get_method(cx, WellKnown::AsyncIterator)? };
        if let Some(method) = method {
            return Self::from_method(cx, value, method);
        }
        let sync = Self::get(cx, value)?.materialize(cx)?;
        let wrapper = cx.library.async_from_sync_iterator(cx, sync.iterator, sync.next)?;
        Self::direct(cx, wrapper)
    }

    /// GetIteratorFromMethod.
    pub fn from_method(cx: &mut Scope<'a>, value: Value<'_>, method: Value<'_>) -> Result<Self> {
        let iterator = method.call(cx, value, &[])?.as_object();
        let iterator = iterator.ok_or_else(|| type_error!(cx, "the iterator is not an object"))?;
        Self::direct(cx, iterator)
    }

    /// GetIteratorDirect.
    pub fn direct(cx: &mut Scope<'a>, iterator: Object<'_>) -> Result<Self> {
        Ok(Self { iterator: cx.root(iterator), next: iterator.get(cx, names::NEXT)? })
    }

    fn index(self) -> Option<u32> {
        self.next.has_tag(Self::INDEX_TAG).then_some(self.next.payload())
    }

    /// The same iteration, with a real iterator object and method.
    pub fn materialize(self, cx: &mut Scope<'a>) -> Result<Self> {
        let Some(index) = self.index() else { return Ok(self) };
        let slots = array_iterator::slots(self.iterator.into(), index.into(), IterationKind::Values.into());
        let iterator =
            Object::of_intrinsic(cx, Class::ArrayIterator, Intrinsic::ArrayIteratorPrototype, &slots)?;
        Ok(Self { iterator, next: cx.intrinsic(Intrinsic::ArrayIteratorNext)?.into() })
    }

    /// IteratorStepValue; `None` when it is done.
    pub fn step<'s>(&mut self, cx: &mut Scope<'s>) -> Result<Option<Value<'s>>> {
        if let Some(index) = self.index() {
            if index >= self.iterator.array_length(cx).0 {
                return Ok(None);
            }
            *self = Self::by_index(self.iterator, index + 1);
            return self.iterator.get(cx, index).map(Some);
        }
        let result = self.next.call(cx, self.iterator.into(), &[])?;
        let result =
            result.as_object().ok_or_else(|| type_error!(cx, "the iterator's result is not an object"))?;
        if result.get(cx, names::DONE)?.to_boolean(cx) {
            Ok(None)
        } else {
            result.get(cx, names::VALUE).map(Some)
        }
    }

    /// IteratorClose, after a normal completion.
    pub fn close(self, cx: &mut Scope<'_>) -> Result<()> {
        let cx = &mut cx.nested();
        if self.index().is_some() {
            let prototype = cx.intrinsic(Intrinsic::ArrayIteratorPrototype)?;
            if matches!(prototype.lookup(cx, names::RETURN)?, crate::objects::object::Lookup::Missing) {
                return Ok(());
            }
        }
        let record = IteratorRecord { iterator: cx.root(self.iterator), next: cx.root(self.next) };
        let iterator = Value::from(record.materialize(cx)?.iterator);
        let Some(method) = iterator.get_method(cx, names::RETURN)? else { return Ok(()) };
        let is_object = method.call(cx, iterator, &[])?.is_object();
        if is_object {
            Ok(())
        } else {
            Err(type_error!(cx, "the result of the iterator's 'return' is not an object"))
        }
    }

    /// IteratorClose, after `throw`, whose exception it throws again.
    pub fn close_after(self, cx: &mut Scope<'_>, throw: Throw) -> Throw {
        let closed = cx.catch(throw).and_then(|exception| {
            self.close(cx).or_else(|own| cx.catch(own).map(|_| ()))?;
            Ok(exception)
        });
        closed.map_or_else(|throw| throw, |exception| cx.throw(exception))
    }

    /// Calls `visit` for each value, in a scope of its own, and closes the iterator if `visit` throws.
    pub fn for_each(
        mut self,
        cx: &mut Scope<'_>,
        visit: &mut dyn for<'i> FnMut(&mut Scope<'i>, Value<'i>) -> Result<()>,
    ) -> Result<()> {
        loop {
            let cx = &mut cx.turn()?;
            let Some(value) = self.step(cx)? else { return Ok(()) };
            visit(cx, value).map_err(|throw| self.close_after(cx, throw))?;
        }
    }
}
