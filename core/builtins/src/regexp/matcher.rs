//! One pattern running over one input, and the values that describe its latest match.

use core::ops::Range;

use ferrite_js_arena::{Job, JobVec};
use ferrite_js_regexp::{Flags, Landmark, Program, UNSET};
use ferrite_js_vm::{
    Attributes, Bytes, Capacity, Class, FlatString, Intrinsic, List, Object, RealmSlot, Result, Scope, Shape,
    Value, Vm, names,
};

use super::legacy;
use super::pattern::{Pattern, text};
use crate::string::substitution::Matched;
use crate::string::units::utf16_len;

/// The bounds of more groups than this go in scratch memory.
const INLINE_GROUPS: usize = 16;

pub(super) struct Matcher<'a> {
    pub flags: Flags,
    pub input: FlatString<'a>,
    pattern: Pattern<'a>,
    program: Bytes<'a>,
    /// The one unit that the pattern is, once [`Self::prepare_for_many`] has looked.
    sole_unit: Option<u16>,
    /// The start and end of each group.
    bounds: &'a mut [[u32; 2]],
}

/// AdvanceStringIndex.
pub(super) fn advance(vm: &Vm, input: FlatString<'_>, index: u64, flags: Flags) -> u64 {
    let reads_code_point = flags.either_unicode() && index < input.len(vm).into();
    index + if reads_code_point { utf16_len(input.chars(vm).code_point_at(index as usize)).into() } else { 1 }
}

impl Matcher<'_> {
    /// Lends `work` a matcher.
    #[inline(always)]
    pub fn with<'s, T>(
        cx: &mut Scope<'s>,
        pattern: Pattern<'_>,
        input: FlatString<'_>,
        work: impl FnOnce(&mut Scope<'s>, &mut Matcher<'_>) -> Result<T>,
    ) -> Result<T> {
        let program = pattern.program(cx)?;
        let group_count = Program::new(program.as_slice(cx)).capture_count();
        let (job, mut many);
        let mut few = [[0; 2]; INLINE_GROUPS];
        let bounds = if group_count <= INLINE_GROUPS {
            &mut few[..group_count]
        } else {
            job = cx.job();
            many = JobVec::new(job.allocator());
            cx.run_job(|_, _| many.resize(group_count, [0; 2]))?;
            &mut many[..]
        };
        let flags = pattern.flags(cx);
        work(cx, &mut Matcher { flags, input, pattern, program, sole_unit: None, bounds })
    }

    /// Before a search for every match.
    pub fn prepare_for_many(&mut self, vm: &Vm) {
        self.sole_unit =
            Program::new(self.program.as_slice(vm)).sole_unit().filter(|_| !ferrite_js_vm::IS_COMPACT);
    }

    /// Finds the first match from `start` on; with the sticky flag, only at `start`.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn find(&mut self, cx: &mut Scope<'_>, start: u32) -> Result<bool> {
        let is_found = self.find_quietly(cx, start)?;
        if is_found {
            self.publish(cx)?;
        }
        Ok(is_found)
    }

    /// Makes the latest match the one that `RegExp.$1` and its kin tell of.
    #[inline]
    pub fn publish(&self, cx: &mut Scope<'_>) -> Result<()> {
        legacy::remember(cx, self.pattern, self.input, self.span().start)
    }

    pub fn bounds(&self) -> &[[u32; 2]] {
        self.bounds
    }

    /// As `find`, but the match is not published.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn find_quietly(&mut self, cx: &mut Scope<'_>, start: u32) -> Result<bool> {
        if start > self.input.len(cx) {
            return Ok(false);
        }
        if let Some(unit) = self.sole_unit {
            return self.find_unit(cx, unit, start);
        }
        let bounds = self.bounds.as_flattened_mut();
        match cx.jit().map(|jit| jit.search(cx, self.program, self.input, start, bounds)) {
            Some(Ok(Some(is_found))) => Ok(is_found),
            Some(Err(stop)) => Err(cx.stopped(stop)),
            _ => self.interpret(cx, start),
        }
    }

    #[inline]
    fn find_unit(&mut self, vm: &Vm, unit: u16, start: u32) -> Result<bool> {
        let (input, len) = (text(self.input.chars(vm)), self.input.len(vm) as usize);
        let starts =
            len.checked_sub(1).filter(|&last| start as usize <= last).map(|last| start as usize..=last);
        let found = starts.and_then(|starts| Landmark { unit, distance: 0 }.find(input, starts));
        vm.charge_bulk(found.unwrap_or(len) - start as usize)?;
        found.inspect(|&index| self.bounds[0] = [index as u32, index as u32 + 1]);
        Ok(found.is_some())
    }

    #[inline(never)]
    fn interpret(&mut self, cx: &mut Scope<'_>, start: u32) -> Result<bool> {
        cx.run_job(|cx, job| {
            let program = Program::new(self.program.as_slice(cx));
            program.exec(text(self.input.chars(cx)), start as usize, self.bounds.as_flattened_mut(), job)
        })
    }

    /// Where the search goes on after this match: one character later if the match is empty.
    pub fn next_start(&self, vm: &Vm) -> u32 {
        let span = self.span();
        if span.is_empty() { advance(vm, self.input, span.end.into(), self.flags) as u32 } else { span.end }
    }

    /// Appends these groups to an array that no script has seen.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn push_groups(&self, cx: &mut Scope<'_>, array: Object<'_>, groups: Range<u32>) -> Result<()> {
        for index in groups {
            let cx = &mut cx.turn()?;
            let group = self.group(cx, index)?;
            array.push_dense(cx, group)?;
        }
        Ok(())
    }

    /// What `exec` returns.
    pub fn result_array<'s>(&self, cx: &mut Scope<'s>) -> Result<Object<'s>> {
        let shape = result_shape(cx)?;
        let start = Value::int(self.span().start as i32);
        let array = Object::with_slots(cx, shape, [start, self.input.into(), Value::UNDEFINED])?;
        array.fill_with(cx, self.group_count(), |cx, index| self.group(cx, index))?;
        if let Some(names) = self.pattern.group_names(cx) {
            let groups = self.name_groups(cx, names, Some(array))?;
            array.set_slot(cx, 2, groups);
        }
        if self.flags.contains(Flags::HAS_INDICES) {
            let indices = self.indices_array(cx)?;
            array.create(cx, "indices", indices)?;
        }
        Ok(array)
    }

    /// MakeMatchIndicesIndexPairArray.
    fn indices_array<'s>(&self, cx: &mut Scope<'s>) -> Result<Object<'s>> {
        let indices = Object::new_array(cx, self.group_count())?;
        for &[start, end] in &*self.bounds {
            let cx = &mut cx.turn()?;
            let pair =
                (start != UNSET).then(|| Object::array_from(cx, &[start.into(), end.into()])).transpose()?;
            indices.push_dense(cx, pair.map_or(Value::UNDEFINED, Value::from))?;
        }
        let groups = self.by_name(cx, Some(indices))?;
        indices.create(cx, names::GROUPS, groups)?;
        Ok(indices)
    }

    /// A `groups` object, if the pattern has names. Its values are those that `by_number` has, or
    /// without one the groups' text.
    #[inline]
    fn by_name<'s>(&self, cx: &mut Scope<'s>, by_number: Option<Object<'_>>) -> Result<Value<'s>> {
        self.pattern
            .group_names(cx)
            .map_or(Ok(Value::UNDEFINED), |names| self.name_groups(cx, names, by_number))
    }

    fn name_groups<'s>(
        &self,
        cx: &mut Scope<'s>,
        names: List<'_>,
        by_number: Option<Object<'_>>,
    ) -> Result<Value<'s>> {
        let groups = Object::new(cx, Class::Ordinary, None, &[])?;
        for entry in (0..names.len(cx)).step_by(2) {
            let cx = &mut cx.turn()?;
            let (key, index) =
                (names.get(cx, entry).to_property_key(cx)?, names.peek(cx, entry + 1).payload());
            let value = match by_number {
                Some(array) => array.get(cx, index)?,
                None => self.group(cx, index)?,
            };
            // Of the groups that share a name, at most one took part.
            if (!value.is_undefined() || !groups.has_own_property(cx, key)?)
                && !groups.try_set(cx, key, value)?
            {
                groups.create(cx, key, value)?;
            }
        }
        Ok(groups.into())
    }
}

impl Matched for Matcher<'_> {
    #[inline]
    fn span(&self) -> Range<u32> {
        let [start, end] = self.bounds[0];
        start..end
    }

    #[inline]
    fn group_count(&self) -> u32 {
        self.bounds.len() as u32
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn group<'s>(&self, cx: &mut Scope<'s>, index: u32) -> Result<Value<'s>> {
        match self.bounds[index as usize] {
            [UNSET, _] => Ok(Value::UNDEFINED),
            [start, end] => self.input.substring(cx, start..end).map(Value::from),
        }
    }

    fn named_groups<'s>(&self, cx: &mut Scope<'s>) -> Result<Value<'s>> {
        self.by_name(cx, None)
    }
}

/// The shape of an array with `index`, `input` and `groups`.
#[inline]
fn result_shape<'s>(cx: &mut Scope<'s>) -> Result<Shape<'s>> {
    let shape = cx.current_realm().slot(cx, RealmSlot::RegExpResultShape).as_cell::<Shape>(cx);
    cx.root(shape).map_or_else(|| make_result_shape(cx), Ok)
}

#[cold]
fn make_result_shape<'s>(cx: &mut Scope<'s>) -> Result<Shape<'s>> {
    let prototype = cx.intrinsic(Intrinsic::ArrayPrototype)?;
    let mut shape = Shape::initial(cx, Class::Array, Some(prototype), 0, Capacity::Fixed(3))?;
    for key in [names::INDEX, names::INPUT, names::GROUPS] {
        shape = shape.with_key(cx, key, Attributes::PLAIN)?;
    }
    cx.current_realm().set_slot(cx, RealmSlot::RegExpResultShape, shape);
    Ok(shape)
}
