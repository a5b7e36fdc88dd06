//! The host's objects in an image. One that has a *state*, which is any value, is made again from that. Any other, and
//! any function that owns its Rust part, is refused with the way to it.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;
use core::ops::Range;

use crate::heap::{Handle, Visitor};
use crate::{
    Class, Closure, HostData, Intrinsic, Object, RawCell, Result, Root, Scope, Unsavable, Value, Vector, Vm,
};

/// The slot of a host's object that has its state while an image is made.
pub(super) const STATE: u8 = 1;
/// A longer way loses its middle.
const MAX_STEPS: usize = 16;

/// Finds the shortest way to each cell, breadth first.
struct Search<'v> {
    vm: &'v Vm,
    from: u32,
    parents: BTreeMap<u32, u32>,
    queue: VecDeque<u32>,
}

impl Search<'_> {
    fn reach(&mut self, cell: u32) {
        if cell >= crate::names::END && !self.parents.contains_key(&cell) {
            self.parents.insert(cell, self.from);
            self.queue.push_back(cell);
        }
    }

    /// The cells from one of `roots` to `target`. Earlier roots come first, however far they are.
    fn way(vm: &Vm, roots: impl Iterator<Item = u32>, target: u32) -> Vec<u32> {
        let mut search = Search { vm, from: 0, parents: BTreeMap::new(), queue: VecDeque::new() };
        for root in roots {
            search.from = 0;
            search.reach(root);
            while let Some(cell) = search.queue.pop_front().filter(|_| !search.parents.contains_key(&target))
            {
                search.from = cell;
                // SAFETY: it is reachable.
                unsafe { RawCell::from_offset(cell) }.visit_references(vm, &mut search);
            }
        }
        let parent = |cell: &u32| search.parents.get(cell).copied().filter(|&parent| parent != 0);
        let mut way: Vec<u32> = core::iter::successors(Some(target), parent).collect();
        way.reverse();
        way
    }
}

impl Visitor for Search<'_> {
    fn reference(&mut self, place: u32) {
        // SAFETY: the place holds an offset in a live cell.
        self.reach(unsafe { self.vm.load(place) });
    }

    fn values(&mut self, places: Range<u32>) {
        // SAFETY: each place holds a value.
        let values = places.step_by(8).map(|place| unsafe { self.vm.load::<Value>(place) });
        let cells: Vec<u32> = values.filter(|value| value.is_reference()).map(Value::payload).collect();
        cells.into_iter().for_each(|cell| self.reach(cell));
    }

    fn storage(&mut self, object: Object<'_>) {
        self.reference(object.offset() + Object::OVERFLOW);
        if object.elements(self.vm) != crate::NO_ELEMENTS {
            self.reach(self.vm.cells.cell_containing(object.elements(self.vm) - 8));
        }
    }
}

impl<'s> Scope<'s> {
    /// The step from `object`, through `cells`, to the next object on a way.
    fn write_step(&mut self, object: Object<'_>, cells: &[u32], text: &mut String) -> Result<()> {
        let keys = if object.is_proxy(self) { Vector::new(self)? } else { object.own_keys(self)? };
        for index in 0..keys.len(self) {
            let cx = &mut self.nested();
            let key = keys.key(cx, index);
            let value = object.get_own_property(cx, key)?.map(|property| property.value);
            if value.is_some_and(|value| value.is_reference() && cells.contains(&value.payload())) {
                let dot = if text.is_empty() { "" } else { "." };
                _ = match key.as_index() {
                    Some(index) => write!(text, "[{index}]"),
                    None => write!(text, "{dot}{}", key.show(cx)),
                };
                return Ok(());
            }
        }
        // Top-level `let` and `const` are in an object that only the realm has.
        if text == "globalThis" {
            text.clear();
            return Ok(());
        }
        let name = self.root(Closure::of(self, object).map(|closure| closure.info(self)));
        _ = match name.map(|info| info.name(self)).transpose()? {
            Some(name) => {
                write!(text, ".(a variable that the function {} uses)", Value::from(name).show(self))
            }
            None => write!(text, ".(what is inside)"),
        };
        Ok(())
    }

    /// Names `target`, and the way to it. The heap has just been collected, and is a copy that is being given up.
    fn describe_way(&mut self, target: Object<'_>) -> Result<String> {
        let global = self.intrinsic(Intrinsic::Global)?;
        let roots = self.root_values.iter().map(|root| root.get()).filter(|root| root.is_reference());
        let way = Search::way(
            self,
            [global.offset()].into_iter().chain(roots.map(Value::payload)),
            target.offset(),
        );
        // SAFETY: the cells are reachable, and nothing is collected from now on.
        let is_object = |&cell: &u32| unsafe { RawCell::from_offset(cell) }.kind(self).is_none();
        let objects: Vec<usize> = (0..way.len()).filter(|&index| is_object(&way[index])).collect();
        self.collector.is_held_off.set(true);
        let mut text = String::from(if way[0] == global.offset() { "globalThis" } else { "" });
        for (step, pair) in objects.windows(2).enumerate() {
            if step < MAX_STEPS / 2 || step + MAX_STEPS / 2 >= objects.len() {
                // SAFETY: as above.
                let object = unsafe { Object::from_offset(way[pair[0]]) };
                self.nested().write_step(object, &way[pair[0] + 1..=pair[1]], &mut text)?;
            } else if step == MAX_STEPS / 2 {
                text += ".(and so on)";
            }
        }
        let name = match crate::NativeFunction::of(self, target) {
            Some(function) => function.host_name(self).into(),
            None => Value::from(target).get(self, crate::WellKnown::ToStringTag.key())?,
        };
        let name = if name.is_undefined() { self.string("a lent buffer")? } else { name };
        Ok(alloc::format!("{} at {}", name.show_bare(self), text.trim_start_matches('.')))
    }

    /// Fills `Root::CopiedInstances`, in a copy that has just been collected.
    pub(super) fn list_copied_instances(&mut self) -> core::result::Result<(), Unsavable> {
        let vm = self.vm();
        let cells = vm.live_cells().filter(|cell| cell.kind_byte(vm) == Class::Host as u8);
        // SAFETY: the header says so.
        let objects: Vec<Object> = cells.map(|cell| unsafe { Object::from_offset(cell.offset()) }).collect();
        if let Some(&object) = objects.iter().find(|object| object.peek_internal(vm, STATE).is_undefined()) {
            return Err(Unsavable::HostObject(self.describe_way(object).unwrap_or_default()));
        } else if let Some(function) = vm.live_natives().find(|native| native.owns_host_part(vm)) {
            return Err(Unsavable::UnboundFunction(self.describe_way(function.object()).unwrap_or_default()));
        }
        let listed = crate::helpers::without_collecting(self, |cx| {
            let list = Vector::new(cx)?;
            cx.set_root_value(Root::CopiedInstances, list.into());
            objects.iter().try_for_each(|&object| list.push(&mut cx.nested(), object))
        });
        listed.ok_or(Unsavable::OutOfMemory)
    }
}

impl Object<'_> {
    /// Gives one of the host's objects the state that an image is to have for it, or with undefined, takes that away.
    pub fn set_copied_state(self, vm: &Vm, state: Value<'_>) {
        assert!(self.is(vm, Class::Host), "only the host's objects have a state");
        self.set_internal(vm, STATE, state);
    }

    /// Takes the state of one of `Root::CopiedInstances`.
    pub fn take_copied_state<'s>(self, cx: &Scope<'s>) -> Value<'s> {
        let state = self.internal(cx, STATE);
        self.set_copied_state(cx, Value::UNDEFINED);
        state
    }

    /// Gives one of `Root::CopiedInstances` its Rust part.
    pub fn set_host_data(self, cx: &mut Scope<'_>, data: Box<dyn HostData>) -> Result<()> {
        assert!(self.is(cx, Class::Host) && self.host_data(cx).is_none(), "it has no part yet");
        self.attach_host_data(cx, data)
    }
}
