//! The handles in the host's own objects, in a full collection. Each is marked if its object is, as the value of a
//! weak table's entry is if its key is. The host moves handles with no barrier, so the last slice looks at them all.

use super::{Age, Marker};
use crate::heap::{Handle, RawCell};
use crate::{Object, Persistent};

impl Marker<'_> {
    fn mark_handle(&mut self, handle: &Persistent) {
        if let Some(value) = self.vm.embedding.persistents.value_of(handle) {
            self.mark_value(value);
        }
    }

    /// Marks what the marked objects hold. In the last slice the others wait to be traced, which keeps the work linear.
    pub(super) fn trace_handles(&mut self) {
        let (vm, is_settling) = (self.vm, self.is_settling());
        let is_marked = |object: u32| {
            if is_settling && !vm.is_live(object) {
                // SAFETY: an object with a part has not been swept.
                unsafe { RawCell::from_offset(object) }.set_age(vm, Age::AwaitedKey);
            }
            vm.is_live(object)
        };
        vm.embedding.host_parts.show_handles(&is_marked, &mut |handle| self.mark_handle(handle));
    }

    #[cold]
    pub(super) fn wake_handles(&mut self, cell: RawCell<'_>) {
        let vm = self.vm;
        if self.is_settling() && cell.kind(vm).is_none() {
            // SAFETY: it has a class.
            let object = unsafe { Object::from_offset(cell.offset()) };
            vm.embedding.host_parts.show_handles_of(vm, object, &mut |handle| self.mark_handle(handle));
        }
    }
}
