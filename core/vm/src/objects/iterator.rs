//! The iterator protocol, for native code. An array whose iteration nobody has patched is stepped by
//! index, with no iterator object, unless it turns out that one has to be closed.

use ferrite_js_bytecode::ResumeMode;

use crate::internal_slots::{array_iterator, table_iterator};
use crate::library::{Conduct, Stepper};
use crate::{
    Class, Coroutine, CoroutineState, IS_COMPACT, Intrinsic, IterationKind, NativeFunction, Object,
    OrderedMap, Realm, RealmShape, Result, Scope, Throw, Value, Vm, WellKnown, names, type_error,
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
    /// Whether `object` is an array of this realm with no named properties, frozen or not.
    #[inline]
    pub fn is_bare_array(self, vm: &Vm, object: Object<'_>) -> bool {
        let (shape, bare) = (object.shape(vm), self.existing_shape(vm, RealmShape::Array));
        Some(shape) == bare || (Some(shape.root(vm)) == bare && shape.is_empty(vm))
    }

    /// Whether iterating `value` is known to do just what reading its elements in order does.
    #[inline]
    pub fn iterates_by_index(self, vm: &Vm, value: Value<'_>) -> bool {
        value
            .as_object()
            .is_some_and(|object| Some(object.shape(vm)) == self.existing_shape(vm, RealmShape::Array))
            && self.has_original_array_iteration(vm)
    }

    #[inline]
    fn has_original_array_iteration(self, vm: &Vm) -> bool {
        self.has_original(vm, Intrinsic::ArrayPrototype, WellKnown::Iterator.key())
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
        Self::get_if_iterable(cx, value)?.ok_or_else(|| type_error!(cx, "{} is not iterable", value.show(cx)))
    }

    pub(crate) fn get_if_iterable(cx: &mut Scope<'a>, value: Value<'_>) -> Result<Option<Self>> {
        let realm = cx.current_realm();
        let is_unobserved =
            |&array: &Object<'_>| realm.is_bare_array(cx, array) && realm.has_original_array_iteration(cx);
        if let Some(array) = value.as_object().filter(is_unobserved) {
            return Ok(Some(Self::by_index(cx.root(array), 0)));
        }
        let method = if value.is_nullish() { None } else { value.get_method(cx, WellKnown::Iterator)? };
        method.map(|method| Self::from_method(cx, value, method)).transpose()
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

    /// What does the work of `next`, if that is this realm's own method for the iterator's class.
    #[inline]
    fn native_stepper(self, vm: &Vm) -> Option<Stepper> {
        let next = NativeFunction::of(vm, self.next.as_object().filter(|_| !IS_COMPACT)?)?;
        let Conduct::IteratorNext = next.conduct(vm) else { return None };
        let stepper = vm.library.stepper(next.owner(vm), self.iterator.class(vm));
        stepper.filter(|_| next.realm(vm) == vm.current_realm())
    }

    /// The iterator, if calling `next` would do nothing but resume it.
    #[inline]
    fn suspended_generator(self, vm: &Vm) -> Option<Coroutine<'a>> {
        let generator =
            Value::from(self.iterator).as_instance(vm, Class::Generator).filter(|_| !IS_COMPACT)?;
        let conduct = NativeFunction::of(vm, self.next.as_object()?)?.conduct(vm);
        Coroutine::of(vm, generator.into())
            .filter(|it| conduct == Conduct::GeneratorNext && it.state(vm) == CoroutineState::SuspendedYield)
    }

    /// The table whose entries are all still to come, if this is a map's or a set's own iterator, and what it gives of them.
    pub fn whole_table<'s>(self, cx: &Scope<'s>) -> Option<(OrderedMap<'s>, IterationKind)> {
        if !matches!(self.iterator.class(cx), Class::MapIterator | Class::SetIterator) {
            return None;
        }
        let slot = |slot| self.iterator.peek_internal(cx, slot);
        let table: OrderedMap = slot(table_iterator::TABLE).as_cell(cx)?;
        let is_at_start = slot(table_iterator::STORAGE) == table.storage_list(cx).into()
            && slot(table_iterator::ENTRY).payload() <= table.first(cx);
        let kind = IterationKind::of(slot(table_iterator::KIND).payload());
        (is_at_start && self.native_stepper(cx).is_some()).then(|| (cx.root(table), kind))
    }

    /// Ends the iteration of a map or a set whose entries have been read from its table.
    pub fn skip_table(self, vm: &Vm) {
        self.iterator.set_internal(vm, table_iterator::TABLE, Value::UNDEFINED);
        self.iterator.set_internal(vm, table_iterator::STORAGE, Value::UNDEFINED);
    }

    /// Appends all that is left to a dense array that no script has seen.
    pub fn append_to(mut self, cx: &mut Scope<'_>, array: Object<'_>) -> Result<()> {
        let (source, len) = (self.iterator, self.iterator.dense_len(cx));
        let is_whole_array = self.index() == Some(0) && source.elements_kind(cx).is_laid_out_densely();
        if !IS_COMPACT && is_whole_array && source.has_no_holes_in(cx, 0..len) {
            return array.append_dense(cx, source, 0..len);
        } else if let Some((table, kind @ (IterationKind::Keys | IterationKind::Values))) =
            self.whole_table(cx)
        {
            cx.charge(table.len(cx) / 4)?;
            array.make_room_for(cx, array.dense_len(cx).saturating_add(table.len(cx)))?;
            let pick = |(key, value)| if kind == IterationKind::Keys { key } else { value };
            array.extend_dense(cx, table.entries(cx).map(pick));
            self.skip_table(cx);
            return Ok(());
        }
        loop {
            let cx = &mut cx.turn()?;
            let Some(value) = self.step(cx)? else { return Ok(()) };
            array.push_dense(cx, value)?;
        }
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
        if let Some(stepper) = self.native_stepper(cx) {
            cx.check_depth()?;
            return stepper(cx, self.iterator);
        }
        let result = match self.suspended_generator(cx) {
            Some(generator) => generator.resume(cx, ResumeMode::Next, Value::UNDEFINED)?,
            None => self.next.call(cx, self.iterator.into(), &[])?,
        };
        let result =
            result.as_object().ok_or_else(|| type_error!(cx, "the iterator's result is not an object"))?;
        let usual_shape = cx.current_realm().existing_shape(cx, RealmShape::IteratorResult);
        if !IS_COMPACT && Some(result.shape(cx)) == usual_shape {
            Ok((!result.slot(cx, 1).to_boolean(cx)).then(|| cx.root(result.slot(cx, 0))))
        } else if result.get(cx, names::DONE)?.to_boolean(cx) {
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
