//! RegExp objects. `lastIndex` is made first and cannot be deleted, so it is always in named slot 0.

use ferrite_js_regexp::Flags;
use ferrite_js_vm::internal_slots::regexp::{LAST_INDEX, LEGACY_REALM, PATTERN};
use ferrite_js_vm::{
    Attributes, Capacity, Class, FlatString, Intrinsic, Object, Realm, RealmSlot, Result, Scope, Shape,
    Value, Vm, names,
};

use super::matcher::Matcher;
use super::pattern::{Pattern, text};
use crate::string::substitution::Matched;

#[derive(Clone, Copy)]
pub(super) struct RegExp<'a>(Object<'a>);

/// What the caller of `exec` needs to know about a match.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Array,
    /// Anything but null will do.
    Success,
}

fn shape_for<'s>(cx: &mut Scope<'s>, prototype: Object<'_>) -> Result<Shape<'s>> {
    let initial = Shape::initial(cx, Class::RegExp, Some(prototype), LEGACY_REALM + 1, Capacity::Fixed(1))?;
    initial.with_key(cx, names::LAST_INDEX, Attributes::WRITABLE)
}

impl<'a> RegExp<'a> {
    /// A direct instance of the current realm's `RegExp`.
    pub fn new(cx: &mut Scope<'a>, pattern: Pattern<'_>) -> Result<Self> {
        let realm = cx.realm();
        let shape = match cx.root(realm.slot(cx, RealmSlot::RegExpShape).as_cell::<Shape>(cx)) {
            Some(shape) => shape,
            None => {
                let prototype = cx.intrinsic(Intrinsic::RegExpPrototype)?;
                shape_for(cx, prototype)
                    .inspect(|&shape| realm.set_slot(cx, RealmSlot::RegExpShape, shape))?
            }
        };
        Self::with_shape(cx, shape, pattern, realm.into())
    }

    pub fn of_subclass(cx: &mut Scope<'a>, prototype: Object<'_>, pattern: Pattern<'_>) -> Result<Self> {
        let shape = shape_for(cx, prototype)?;
        Self::with_shape(cx, shape, pattern, Value::UNDEFINED)
    }

    fn with_shape(
        cx: &mut Scope<'a>,
        shape: Shape<'_>,
        pattern: Pattern<'_>,
        legacy_realm: Value<'_>,
    ) -> Result<Self> {
        Object::with_slots(cx, shape, [pattern.0.into(), legacy_realm, Value::int(0)]).map(Self)
    }

    #[inline]
    pub fn of(vm: &Vm, value: Value<'a>) -> Option<Self> {
        value.as_instance(vm, Class::RegExp).map(Self)
    }

    /// The object, if it is as the current realm's `RegExp` makes them, and all that it inherits from
    /// `RegExp.prototype` is as the library made it.
    #[inline]
    pub fn unpatched(vm: &Vm, object: Object<'a>) -> Option<Self> {
        let has_original_prototype =
            || object.shape(vm).prototype(vm).is_some_and(|it| it.has_all_originals(vm));
        (Self(object).has_initial_shape(vm) && has_original_prototype()).then_some(Self(object))
    }

    #[inline]
    fn has_initial_shape(self, vm: &Vm) -> bool {
        vm.current_realm().slot(vm, RealmSlot::RegExpShape) == self.0.shape(vm).into()
    }

    pub fn object(self) -> Object<'a> {
        self.0
    }

    #[inline]
    fn peek_pattern(self, vm: &Vm) -> Pattern<'_> {
        Pattern(self.0.peek_internal(vm, PATTERN).as_cell(vm).expect("a RegExp has a pattern"))
    }

    #[inline]
    pub fn pattern<'s>(self, cx: &Scope<'s>) -> Pattern<'s> {
        Pattern(cx.root(self.peek_pattern(cx).0))
    }

    pub fn set_pattern(self, vm: &Vm, pattern: Pattern<'_>) {
        self.0.set_internal(vm, PATTERN, pattern.0);
    }

    #[inline]
    pub fn flags(self, vm: &Vm) -> Flags {
        self.peek_pattern(vm).flags(vm)
    }

    pub fn is_direct_instance_in(self, vm: &Vm, realm: Realm<'_>) -> bool {
        self.0.peek_internal(vm, LEGACY_REALM) == realm.into()
    }

    /// Converting it may run a script, which may even recompile this object.
    #[inline]
    pub fn last_index(self, cx: &mut Scope<'_>) -> Result<u64> {
        let stored = self.0.internal(cx, LAST_INDEX);
        stored.as_int().map_or_else(|| stored.to_length(cx), |index| Ok(index.max(0) as u64))
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn set_last_index(self, cx: &mut Scope<'_>, index: u32) -> Result<()> {
        if !self.has_initial_shape(cx) {
            return self.0.set(cx, names::LAST_INDEX, index);
        }
        self.0.set_internal(cx, LAST_INDEX, index as i32);
        Ok(())
    }

    /// Looks for one match, using and updating `lastIndex` if the flags say so.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn match_once(self, cx: &mut Scope<'_>, matcher: &mut Matcher<'_>, last_index: u64) -> Result<bool> {
        let uses_last_index = matcher.flags.intersects(Flags::GLOBAL | Flags::STICKY);
        let start = if uses_last_index { u32::try_from(last_index).unwrap_or(u32::MAX) } else { 0 };
        let is_found = matcher.find(cx, start)?;
        if uses_last_index {
            self.set_last_index(cx, if is_found { matcher.span().end } else { 0 })?;
        }
        Ok(is_found)
    }

    /// RegExpBuiltinExec.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn exec<'s>(self, cx: &mut Scope<'s>, input: FlatString<'_>, wanted: Wanted) -> Result<Value<'s>> {
        if !ferrite_js_vm::IS_COMPACT && self.fail_at_once(cx, input).is_some() {
            return Ok(Value::NULL);
        }
        self.search(cx, input, wanted)
    }

    /// Does what a failed search does, if it is plain that one would fail.
    #[inline(always)]
    fn fail_at_once(self, vm: &Vm, input: FlatString<'_>) -> Option<()> {
        let (program, last_index) =
            (self.peek_pattern(vm).compiled(vm)?, self.0.peek_internal(vm, LAST_INDEX).as_int()?);
        let uses_last_index = program.flags().intersects(Flags::GLOBAL | Flags::STICKY);
        let start = if uses_last_index { last_index.max(0) as usize } else { 0 };
        (program.fails_at_once(text(input.chars(vm)), start) && self.has_initial_shape(vm)).then_some(())?;
        if uses_last_index {
            self.0.set_internal(vm, LAST_INDEX, 0);
        }
        Some(())
    }

    #[inline(never)]
    fn search<'s>(self, cx: &mut Scope<'s>, input: FlatString<'_>, wanted: Wanted) -> Result<Value<'s>> {
        let last_index = self.last_index(cx)?;
        Matcher::with(cx, self.pattern(cx), input, |cx, matcher| {
            match (self.match_once(cx, matcher, last_index)?, wanted) {
                (false, _) => Ok(Value::NULL),
                (true, Wanted::Success) => Ok(Value::TRUE),
                (true, Wanted::Array) => matcher.result_array(cx).map(Value::from),
            }
        })
    }
}
