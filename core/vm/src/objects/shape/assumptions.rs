//! What compiled code may assume about the objects of a shared shape, for as long as its watchpoint holds.
//!
//! A shape is *stable* until some object could leave it. An object that was once seen with a stable shape still
//! has it, whatever has run since.
//!
//! The root of a constructor's shapes knows the *field type* of each of the first slots: the one tag that the slot
//! has had in all objects of that tree. Every store keeps this true, by testing the value or by widening the type
//! first, so a load needs no test.

use super::{Shape, ShapeFlags, SlotLocation};
use crate::heap::{Handle, handle, layout};
use crate::{HAS_JIT, IS_COMPACT, Object, Result, Scope, Tag, Value, Vm, Watchpoint};

handle! {
    /// A root whose shapes have the flag `TYPED_FIELDS`.
    pub(super) struct TypedRoot: Cell
}

layout! { TypedRoot after Shape {
    /// For each slot, four bits that stand for a `FieldType`.
    FIELD_TYPES: field_types, set_field_types: u64;
} }

const TYPED_SLOTS: u32 = 16;

/// What a slot has held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldType {
    Unused,
    Only(Tag),
    Any,
}

impl FieldType {
    /// By their bits. A whole number may be held as a double at any time, so doubles have no type.
    const ALL: [Self; 6] = [
        Self::Unused,
        Self::Only(Tag::Int),
        Self::Only(Tag::Bool),
        Self::Only(Tag::String),
        Self::Only(Tag::Object),
        Self::Any,
    ];

    /// The type of a slot that has held only values with this tag. `None` stands for several, or a double.
    pub fn of(tag: Option<Tag>) -> Self {
        tag.map(Self::Only).filter(|only| Self::ALL.contains(only)).unwrap_or(Self::Any)
    }

    fn bits(self) -> u64 {
        Self::ALL.iter().position(|&listed| listed == self).unwrap_or(Self::ALL.len() - 1) as u64
    }
}

impl Shape<'_> {
    pub fn is_stable(self, vm: &Vm) -> bool {
        !self.flags(vm).intersects(ShapeFlags::DICTIONARY | ShapeFlags::UNSTABLE)
    }

    /// Before any object leaves this shape, and when a transition is made by which one could.
    #[inline]
    pub(crate) fn end_stability(self, vm: &Vm) {
        if HAS_JIT && self.is_stable(vm) {
            self.add_flags(vm, ShapeFlags::UNSTABLE);
            self.fire(vm);
        }
    }

    #[cold]
    fn fire(self, vm: &Vm) {
        if let Some(watchpoint) = self.watchpoint(vm) {
            self.set_watchpoint(vm, None);
            watchpoint.fire(vm);
        }
    }

    /// Fires when this shared shape stops being stable.
    pub fn stability_watchpoint<'s>(self, cx: &mut Scope<'s>) -> Result<Watchpoint<'s>> {
        let watchpoint = cx.root(self.watchpoint(cx)).map_or_else(|| Watchpoint::new(cx), Ok)?;
        self.set_watchpoint(cx, Some(watchpoint));
        Ok(watchpoint)
    }

    /// Fires when any field type of this shape's tree changes.
    pub fn field_types_watchpoint<'s>(self, cx: &mut Scope<'s>) -> Result<Watchpoint<'s>> {
        cx.root(self.root(cx)).stability_watchpoint(cx)
    }

    /// The root, and how far its bits for the slot at `location` are shifted.
    #[inline]
    fn typed_field(self, vm: &Vm, location: SlotLocation) -> Option<(TypedRoot<'_>, u32)> {
        let SlotLocation::Inline(offset) = location else { return None };
        let slot = (offset - Object::SLOTS) / 8;
        let is_typed = !IS_COMPACT && self.flags(vm).contains(ShapeFlags::TYPED_FIELDS) && slot < TYPED_SLOTS;
        // SAFETY: shapes with that flag have such a root.
        is_typed.then(|| (unsafe { TypedRoot::from_offset(self.root(vm).offset()) }, 4 * slot))
    }

    #[inline]
    pub fn field_type(self, vm: &Vm, location: SlotLocation) -> FieldType {
        let bits = self.typed_field(vm, location).map(|(root, shift)| root.field_types(vm) >> shift & 15);
        bits.map_or(FieldType::Any, |bits| FieldType::ALL[bits as usize])
    }

    /// Makes a field's type cover `stored`, and gives that type.
    pub fn widen_field(self, vm: &Vm, location: SlotLocation, stored: FieldType) -> FieldType {
        let (old, Some((root, shift))) = (self.field_type(vm, location), self.typed_field(vm, location))
        else {
            return FieldType::Any;
        };
        let new = if old == FieldType::Unused || old == stored { stored } else { FieldType::Any };
        if new != old {
            root.set_field_types(vm, root.field_types(vm) & !(15 << shift) | new.bits() << shift);
        }
        // No code has loaded from a slot that was unused.
        if new != old && old != FieldType::Unused {
            self.root(vm).fire(vm);
        }
        new
    }

    /// Before `value` is stored in an object of this shape.
    #[inline]
    pub(crate) fn admit(self, vm: &Vm, location: SlotLocation, value: Value<'_>) {
        if self.field_type(vm, location) != FieldType::Any {
            self.widen_field(vm, location, FieldType::of(value.tag()));
        }
    }
}
