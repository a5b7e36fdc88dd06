//! A tiny arena's last resort: dropping the code of functions that are not running.
//!
//! Such a function is then as it was before its first call, and its next one makes the code again: from the bytecode in
//! flash, or from the source. So what a script ran only at its start does not take memory for ever.

use ferrite_js_bytecode::{ConstantId, FunctionFlags};

use crate::heap::Handle;
use crate::{Closure, Code, Object, Tag, Value, Vm};

impl Vm {
    /// Says whether any code is now garbage. It may be called only just after a full collection.
    pub(crate) fn flush_idle_code(&self) -> bool {
        // Compiled code and breakpoints name a function's code.
        #[cfg(feature = "debug")]
        if self.debugging.is_attached() {
            return false;
        }
        // A host that has compiled everything at the start counts on no call needing memory for its code.
        if !self.cells.blocks().is_tiny() || self.jit().is_some() || self.config.compiles_at_start {
            return false;
        }
        let mut has_flushed = false;
        for cell in self.live_cells() {
            if let Some(code) = cell.downcast::<Code>(self).filter(|&code| self.can_flush(code)) {
                code.info(self).set_code(self, None);
                has_flushed = true;
            }
        }
        for cell in self.live_cells().filter(|cell| cell.kind(self).is_none()) {
            // SAFETY: it has a class.
            if let Some(closure) = Closure::of(self, unsafe { Object::from_offset(cell.offset()) })
                && closure.info(self).code(self).is_none()
            {
                closure.set_code(self, None);
            }
        }
        has_flushed
    }

    fn can_flush(&self, code: Code<'_>) -> bool {
        let info = code.info(self);
        let can_be_made_again = info.summary(self).is_some();
        // A suspended call needs its code, and is on no stack.
        let can_suspend = info.flags(self).intersects(FunctionFlags::ASYNC | FunctionFlags::GENERATOR);
        // An inner function would keep the old code alive, and a template's object has to stay the same.
        let has_identity = |id| {
            let constant = code.made_constant(self, ConstantId(id));
            constant.has_tag(Tag::Cell) || constant.has_tag(Tag::Object)
        };
        let is_held_at = |slot: u32| {
            // SAFETY: the slot is in use.
            let value: Value = unsafe { self.load(slot) };
            let closure = value.as_object().and_then(|object| Closure::of(self, object));
            let held = closure.and_then(|closure| closure.code(self)).or_else(|| value.as_cell::<Code>(self));
            held.is_some_and(|held| held.offset() == code.offset())
        };
        can_be_made_again
            && !can_suspend
            && !(0..code.unit(self).constant_count()).any(has_identity)
            && !self.stacks().into_iter().flat_map(|stack| stack.step_by(8)).any(is_held_at)
    }
}
