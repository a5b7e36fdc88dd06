//! Where the engine is in its work.

use core::cell::{Cell, RefCell};

use super::Action;
use super::pause::InnerSteps;
use crate::Frame;

#[repr(C)]
pub(crate) struct Running {
    /// The running frame, or zero. It, `pc` and `top` are current whenever a slow path runs.
    pub frame: Cell<u32>,
    /// The code offset just after the running instruction.
    pub pc: Cell<u32>,
    /// The end of the running frame.
    pub top: Cell<u32>,
    /// The first frame of the innermost run of the interpreter; returning from it ends that run.
    pub entry_frame: Cell<u32>,
    /// How many such runs there have been.
    pub call_count: Cell<u32>,
    /// Whether the innermost one may pause.
    pub can_pause: Cell<bool>,
    /// The first frame of the run that is paused.
    pub paused_entry: Cell<Option<Frame>>,
    /// The bits of a result, between the handler that returned it and the loop around it.
    pub returned: Cell<u64>,
    /// Where the last instruction that was run for compiled code went.
    pub stepped_to: Cell<u32>,
    /// What the interpreter is to do once compiled code has been left.
    pub pending_action: Cell<Action>,
    /// During work [in isolation](super::isolation): the ticks below which it is abandoned.
    pub isolated_until: Cell<Option<i32>>,
    pub inner_steps: RefCell<InnerSteps>,
}

impl Running {
    pub fn new(stack_start: u32) -> Self {
        Self {
            frame: Cell::new(0),
            pc: Cell::new(0),
            top: Cell::new(stack_start),
            entry_frame: Cell::new(0),
            call_count: Cell::new(0),
            can_pause: Cell::new(false),
            paused_entry: Cell::new(None),
            returned: Cell::new(0),
            stepped_to: Cell::new(0),
            pending_action: Cell::new(Action::Throw),
            isolated_until: Cell::new(None),
            inner_steps: RefCell::default(),
        }
    }
}
