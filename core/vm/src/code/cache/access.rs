//! Works out how a named property can be reached on every object of one shape, and what that relies on.
//! Nothing here runs a script.

use crate::heap::RawCell;
use crate::objects::shape::ShapeFlags;
use crate::{
    Attributes, Class, Intrinsic, List, Object, PropertyKey, Result, Scope, Shape, SlotLocation, TypedArray,
    Vm, Watchpoint, WellKnown, names,
};

/// A shortcut that holds for objects of one shape while its watchpoint is valid.
#[derive(Clone, Copy)]
pub enum Access<'a> {
    Own(SlotLocation),
    /// The slot of a shared shape holds a list that starts with the getter, or with undefined.
    OwnGetter(SlotLocation),
    Constant {
        value: Object<'a>,
        watchpoint: Watchpoint<'a>,
    },
    Inherited {
        holder: Object<'a>,
        location: SlotLocation,
        watchpoint: Watchpoint<'a>,
    },
    Missing {
        watchpoint: Watchpoint<'a>,
    },
    /// A getter for a read, or a setter for a write.
    Accessor {
        function: Object<'a>,
        watchpoint: Watchpoint<'a>,
    },
    /// A write that adds a property. An overflow slot may not be there yet.
    Add {
        shape: Shape<'a>,
        location: SlotLocation,
        watchpoint: Watchpoint<'a>,
    },
}

enum Search<'a> {
    Found {
        holder: Object<'a>,
        slot: u32,
        attributes: Attributes,
    },
    Missing,
    /// The chain is exotic for this key, or very long.
    Unknown,
}

fn search<'s>(
    cx: &mut Scope<'s>,
    start: Object<'_>,
    key: PropertyKey<'_>,
    name: RawCell<'_>,
) -> Result<Search<'s>> {
    let mut holder = cx.root(start);
    for _ in 0..32 {
        let has_virtual_length =
            key == names::LENGTH && matches!(holder.class(cx), Class::Array | Class::StringWrapper);
        if has_virtual_length
            || holder.exotic(cx).is_some()
            || TypedArray::claiming(cx, holder, key).is_some()
        {
            break;
        }
        if let Some((slot, attributes)) = holder.find_named(cx, name)? {
            return Ok(Search::Found { holder, slot, attributes });
        }
        match holder.shape(cx).prototype(cx) {
            Some(prototype) => holder = cx.root(prototype),
            None => return Ok(Search::Missing),
        }
    }
    Ok(Search::Unknown)
}

impl Shape<'_> {
    /// A blank object of this shared shape, to ask for accesses where only the shape is known. A closure
    /// is given `info`. No script may see it.
    pub fn blank_object<'s>(self, cx: &mut Scope<'s>, info: crate::FunctionInfo<'_>) -> Result<Object<'s>> {
        debug_assert!(self.is_cacheable(cx));
        let object = Object::with_shape(cx, self)?;
        if let Some(closure) = crate::Closure::of(cx, object) {
            closure.set_info(cx, info);
        }
        let last = self.len(cx).checked_sub(1).map(|slot| self.location(cx, slot));
        if let Some(SlotLocation::Overflow(offset)) = last {
            object.reserve_overflow(cx, offset / 8)?;
        }
        Ok(object)
    }

    /// Whether the shape alone decides how a named property is found.
    pub fn is_cacheable(self, vm: &Vm) -> bool {
        let class = self.class(vm);
        !self.is_dictionary(vm) && (class < Class::ModuleNamespace || class == Class::Closure)
    }
}

impl Object<'_> {
    /// Guards all that this object's shape does not: its prototypes, and its own layout if it is a dictionary.
    pub(crate) fn lookup_watchpoint<'s>(self, cx: &mut Scope<'s>) -> Result<Option<Watchpoint<'s>>> {
        let shape = self.shape(cx);
        match cx.root(if shape.is_dictionary(cx) { Some(self) } else { shape.prototype(cx) }) {
            Some(dictionary) => dictionary.chain_watchpoint(cx),
            None => Watchpoint::new(cx).map(Some),
        }
    }

    fn own_access(self, vm: &Vm, slot: u32) -> SlotLocation {
        if self.shape(vm).is_dictionary(vm) {
            self.shape(vm).add_flags(vm, ShapeFlags::CACHED);
        }
        self.shape(vm).location(vm, slot)
    }

    /// The getter (0) or setter (1) in a dictionary's slot.
    fn accessor_access<'s>(
        self,
        cx: &mut Scope<'s>,
        holder: Object<'_>,
        slot: u32,
        half: u32,
    ) -> Result<Option<Access<'s>>> {
        let pair = holder.slot(cx, slot).as_cell::<List>(cx).filter(|_| holder.shape(cx).is_dictionary(cx));
        let Some(function) = pair.and_then(|pair| pair.get(cx, half).as_object()) else { return Ok(None) };
        Ok(self.lookup_watchpoint(cx)?.map(|watchpoint| Access::Accessor { function, watchpoint }))
    }

    /// What [`Access::OwnGetter`] would find, if that is how `key` is read.
    pub fn own_getter<'h>(self, vm: &'h Vm, key: PropertyKey<'_>) -> Option<crate::Value<'h>> {
        let (slot, attributes) = self.shape(vm).find(vm, key.as_name()?)?;
        let is_one = attributes.contains(Attributes::ACCESSOR) && !self.shape(vm).is_dictionary(vm);
        Some(self.slot(vm, slot).as_cell::<List>(vm).filter(|_| is_one)?.peek(vm, 0))
    }

    /// How to read `key`. Take the object's shape afterwards, since lazy properties may change it.
    pub fn load_access<'s>(self, cx: &mut Scope<'s>, key: PropertyKey<'_>) -> Result<Option<Access<'s>>> {
        let Some(name) = key.as_name() else { return Ok(None) };
        let (holder, slot, attributes) = match search(cx, self, key, name)? {
            Search::Found { holder, slot, attributes } if !attributes.contains(Attributes::BOXED) => {
                (holder, slot, attributes)
            }
            Search::Missing => {
                return Ok(self.lookup_watchpoint(cx)?.map(|watchpoint| Access::Missing { watchpoint }));
            }
            _ => return Ok(None),
        };
        if attributes.contains(Attributes::ACCESSOR) {
            if !crate::IS_COMPACT && !holder.shape(cx).is_dictionary(cx) {
                return Ok(Some(Access::OwnGetter(holder.shape(cx).location(cx, slot))));
            }
            return self.accessor_access(cx, holder, slot, 0);
        }
        let may_be_constant = holder.shape(cx).is_dictionary(cx) && !attributes.contains(Attributes::MUTATED);
        let constant =
            holder.slot(cx, slot).as_object().filter(|value| may_be_constant && value.is_callable(cx));
        let constant = cx.root(constant);
        let watchpoint =
            if holder != self || constant.is_some() { self.lookup_watchpoint(cx)? } else { None };
        Ok(match (constant, watchpoint) {
            (Some(value), Some(watchpoint)) => {
                holder.set_attributes(cx, slot, attributes | Attributes::WATCHED);
                Some(Access::Constant { value, watchpoint })
            }
            _ if holder == self => Some(Access::Own(self.own_access(cx, slot))),
            (_, watchpoint) => {
                let location = holder.shape(cx).location(cx, slot);
                watchpoint.map(|watchpoint| Access::Inherited { holder, location, watchpoint })
            }
        })
    }

    /// How to assign to `key`.
    pub fn store_access<'s>(self, cx: &mut Scope<'s>, key: PropertyKey<'_>) -> Result<Option<Access<'s>>> {
        // A function's `prototype` is behind its cached instance shape.
        let Some(name) = key.as_name().filter(|_| key != names::PROTOTYPE || !self.is_callable(cx)) else {
            return Ok(None);
        };
        self.make_function_properties(cx)?;
        match search(cx, self, key, name)? {
            Search::Found { holder, slot, attributes } if attributes.contains(Attributes::ACCESSOR) => {
                self.accessor_access(cx, holder, slot, 1)
            }
            Search::Found { attributes, .. } if !attributes.contains(Attributes::WRITABLE) => Ok(None),
            Search::Found { holder, slot, attributes } if holder == self => {
                let is_known_mutable =
                    attributes & (Attributes::MUTATED | Attributes::BOXED) == Attributes::MUTATED;
                Ok((is_known_mutable || !self.shape(cx).is_dictionary(cx))
                    .then(|| Access::Own(self.own_access(cx, slot))))
            }
            Search::Unknown => Ok(None),
            _ => self.addition(cx, name, Attributes::PLAIN),
        }
    }

    /// How to define `key` as a data property, or as a new private field.
    pub fn define_access<'s>(self, cx: &mut Scope<'s>, key: PropertyKey<'_>) -> Result<Option<Access<'s>>> {
        let Some(name) = key.as_name().filter(|_| self.is(cx, Class::Ordinary)) else { return Ok(None) };
        if let Some((slot, attributes)) = self.find_named(cx, name)? {
            let is_plain = attributes == Attributes::PLAIN && !self.shape(cx).is_dictionary(cx);
            return Ok(is_plain.then(|| Access::Own(self.own_access(cx, slot))));
        }
        self.addition(cx, name, if key.is_private(cx) { Attributes::WRITABLE } else { Attributes::PLAIN })
    }

    /// Where the private field `key` is.
    pub fn private_access(self, vm: &Vm, key: PropertyKey<'_>) -> Option<SlotLocation> {
        self.shape(vm).find(vm, key.as_name()?).map(|(slot, _)| self.own_access(vm, slot))
    }

    fn addition<'s>(
        self,
        cx: &mut Scope<'s>,
        name: RawCell<'_>,
        attributes: Attributes,
    ) -> Result<Option<Access<'s>>> {
        let old = cx.root(self.shape(cx));
        if old.is_dictionary(cx) || !old.is_extensible(cx) || old.is_full(cx) {
            return Ok(None);
        }
        let Some(watchpoint) = self.lookup_watchpoint(cx)? else { return Ok(None) };
        let shape = old.with_property(cx, name, attributes)?;
        Ok(Some(Access::Add { shape, location: shape.location(cx, old.len(cx)), watchpoint }))
    }

    /// For `instanceof`: where this function's `prototype` is, if that is all that the operator reads.
    pub fn instance_test_access<'s>(
        self,
        cx: &mut Scope<'s>,
    ) -> Result<Option<(SlotLocation, Watchpoint<'s>)>> {
        let (Some(prototype), Some(hook)) =
            (names::PROTOTYPE.as_name(), WellKnown::HasInstance.key().as_name())
        else {
            return Ok(None);
        };
        if !matches!(self.class(cx), Class::Closure | Class::NativeFunction) {
            return Ok(None);
        }
        let is_data = |&(_, attributes): &(u32, Attributes)| !attributes.contains(Attributes::ACCESSOR);
        let Some((slot, _)) = self.find_named(cx, prototype)?.filter(is_data) else { return Ok(None) };
        match search(cx, self, WellKnown::HasInstance.key(), hook)? {
            // That one can be neither written nor configured.
            Search::Found { holder, .. } if holder.is_any_realms(cx, Intrinsic::FunctionPrototype) => {
                Ok(self.lookup_watchpoint(cx)?.map(|watchpoint| (self.own_access(cx, slot), watchpoint)))
            }
            _ => Ok(None),
        }
    }
}
