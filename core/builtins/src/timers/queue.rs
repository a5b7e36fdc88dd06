//! The timers that are set. `Root::Timers` holds the queue while there is one, and is otherwise undefined.
//!
//! Each timer is in two vectors: a binary heap, soonest first, and a list in order of ids. One that ends is only
//! marked, and stays until it comes to the top of the heap or most of the list has ended. So nothing but [`add`]
//! allocates, and timers can be dropped when memory has run out. The top of the heap has never ended.

use ferrite_js_vm::{BoundFunction, List, Result, Root, Scope, Value, Vector, Vm, type_error, unanswered};

use crate::promise::owner;

/// What a timer is for. No script can clear a task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Timeout,
    Interval,
    Task,
    /// A task that does not keep a program from ending, such as that of `AbortSignal.timeout`.
    WeakTask,
}

// A timer's record.
/// Undefined once it has ended.
const CALLBACK: u32 = 0;
const OWNER: u32 = 1;
const KIND: u32 = 2;
/// A task has that of the latest timer before it.
const ID: u32 = 3;
const DELAY_NS: u32 = 4;
/// On the host's clock.
const DUE_NS: u32 = 5;
/// Tells which of two timers with the same time was set first.
const ORDER: u32 = 6;
const TIMER_LEN: u32 = 7;

// The queue's record.
const HEAP: u32 = 0;
const BY_ID: u32 = 1;
/// How many timers have not ended, and how many of those are weak.
const COUNT: u32 = 2;
const WEAK_COUNT: u32 = 3;
const LAST_ORDER: u32 = 4;
const QUEUE_LEN: u32 = 5;

/// The fuel that a timer takes when it is set, for all the work on the queue that it causes.
const FUEL_PER_TIMER: u32 = 20;

fn number(vm: &Vm, record: List<'_>, field: u32) -> f64 {
    record.peek(vm, field).as_number().unwrap_or(0.0)
}

/// Adds `step` to a field, and gives the sum.
fn increase(vm: &Vm, record: List<'_>, field: u32, step: f64) -> Value<'static> {
    let sum = Value::number(number(vm, record, field) + step);
    record.set(vm, field, sum);
    sum
}

fn timer_at<'h>(vm: &'h Vm, timers: Vector<'_>, index: u32) -> List<'h> {
    timers.peek(vm, index).as_cell(vm).expect("a queue holds only timers")
}

fn is_of_kind(vm: &Vm, timer: List<'_>, kind: Kind) -> bool {
    timer.peek(vm, KIND).payload() == kind as u32
}

fn has_ended(vm: &Vm, timer: List<'_>) -> bool {
    timer.peek(vm, CALLBACK).is_undefined()
}

#[derive(Clone, Copy)]
struct Queue<'h> {
    vm: &'h Vm,
    record: List<'h>,
}

impl<'h> Queue<'h> {
    fn of(vm: &'h Vm) -> Option<Self> {
        vm.root_value(Root::Timers).as_cell(vm).map(|record| Self { vm, record })
    }

    fn vector(self, field: u32) -> Vector<'h> {
        self.record.peek(self.vm, field).as_cell(self.vm).expect("a queue has its vectors")
    }

    fn soonest(self) -> List<'h> {
        timer_at(self.vm, self.vector(HEAP), 0)
    }

    /// Swaps the timers at two places of the heap if the child is due before its parent, and says whether it did.
    fn swap_if_sooner(self, child: u32, parent: u32) -> bool {
        let is_sooner = self.is_sooner(child, parent);
        if is_sooner {
            let (vm, heap) = (self.vm, self.vector(HEAP));
            let sooner = heap.peek(vm, child);
            heap.set(vm, child, heap.peek(vm, parent));
            heap.set(vm, parent, sooner);
        }
        is_sooner
    }

    /// Compares the timers at two places of the heap. The first may be past its end.
    fn is_sooner(self, first: u32, second: u32) -> bool {
        let (vm, heap) = (self.vm, self.vector(HEAP));
        let key = |index| {
            let timer = timer_at(vm, heap, index);
            (number(vm, timer, DUE_NS), number(vm, timer, ORDER))
        };
        first < heap.len(vm) && key(first) < key(second)
    }

    fn sift_down(self, mut index: u32) {
        loop {
            let left = 2 * index + 1;
            let child = left + u32::from(self.is_sooner(left + 1, left));
            if !self.swap_if_sooner(child, index) {
                return;
            }
            index = child;
        }
    }

    /// Starts the delay of `timer`, which then has to be moved to its place in the heap.
    fn wind(self, timer: List<'_>) {
        let vm = self.vm;
        timer.set(vm, DUE_NS, Value::number(vm.host.monotonic_ns() as f64 + number(vm, timer, DELAY_NS)));
        timer.set(vm, ORDER, increase(vm, self.record, LAST_ORDER, 1.0));
    }

    fn count(self, timer: List<'_>, step: f64) {
        increase(self.vm, self.record, COUNT, step);
        if is_of_kind(self.vm, timer, Kind::WeakTask) {
            increase(self.vm, self.record, WEAK_COUNT, step);
        }
    }

    /// [`tidy`](Self::tidy) has to follow.
    fn end(self, timer: List<'_>) {
        timer.set(self.vm, CALLBACK, Value::UNDEFINED);
        self.count(timer, -1.0);
    }

    fn tidy(self) {
        let (vm, heap, by_id) = (self.vm, self.vector(HEAP), self.vector(BY_ID));
        let count = number(vm, self.record, COUNT) as u32;
        if count == 0 {
            return vm.set_root_value(Root::Timers, Value::UNDEFINED);
        }
        if by_id.len(vm) > 2 * count {
            let all = (0..by_id.len(vm)).map(|index| timer_at(vm, by_id, index));
            for (timer, index) in all.filter(|&timer| !has_ended(vm, timer)).zip(0..) {
                by_id.set(vm, index, timer);
                heap.set(vm, index, timer);
            }
            by_id.truncate(vm, count);
            heap.truncate(vm, count);
            (0..count / 2).rev().for_each(|index| self.sift_down(index));
        }
        while has_ended(vm, self.soonest()) {
            let last = heap.len(vm) - 1;
            heap.set(vm, 0, heap.peek(vm, last));
            heap.truncate(vm, last);
            self.sift_down(0);
        }
    }
}

fn new_queue<'s>(cx: &mut Scope<'s>) -> Result<List<'s>> {
    let record = List::new(cx, QUEUE_LEN, Value::UNDEFINED)?;
    for field in [HEAP, BY_ID] {
        let vector = Vector::new(cx)?;
        record.set(cx, field, vector);
    }
    Ok(record)
}

/// Sets a timer for the running code's owner, and gives its id.
pub fn add(cx: &mut Scope<'_>, kind: Kind, callback: Value<'_>, delay_ms: f64) -> Result<f64> {
    cx.check_effect()?;
    cx.charge(FUEL_PER_TIMER)?;
    if delay_ms > 0.0 && cx.host.monotonic_ns() == unanswered::CLOCK {
        return Err(type_error!(cx, "the host has no clock for timers"));
    }
    let last_id = cx.root_value(Root::LastTimerId).as_number().unwrap_or(0.0);
    let id = if matches!(kind, Kind::Timeout | Kind::Interval) { last_id + 1.0 } else { last_id };
    let owner = owner::current(cx)?;
    // It counts as ended until nothing more can fail.
    let timer = List::new(cx, TIMER_LEN, Value::UNDEFINED)?;
    timer.set(cx, ID, Value::number(id));
    cx.set_root_value(Root::LastTimerId, Value::number(id));
    let record =
        cx.root(cx.root_value(Root::Timers).as_cell::<List>(cx)).map_or_else(|| new_queue(cx), Ok)?;
    for field in [BY_ID, HEAP] {
        cx.root(Queue { vm: cx, record }.vector(field)).push(cx, timer)?;
    }
    timer.set(cx, CALLBACK, callback);
    timer.set(cx, OWNER, owner);
    timer.set(cx, KIND, kind as i32);
    timer.set(cx, DELAY_NS, Value::number(delay_ms * 1e6));
    cx.set_root_value(Root::Timers, record.into());
    let queue = Queue { vm: cx, record };
    queue.count(timer, 1.0);
    queue.wind(timer);
    let mut index = queue.vector(HEAP).len(cx) - 1;
    while index > 0 && queue.swap_if_sooner(index, (index - 1) / 2) {
        index = (index - 1) / 2;
    }
    Ok(id)
}

/// Ends the script's timer that has this id, if there is one.
pub(super) fn clear(vm: &Vm, id: f64) {
    let Some(queue) = Queue::of(vm) else { return };
    let by_id = queue.vector(BY_ID);
    let mut range = 0..by_id.len(vm) - 1;
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        let is_before = number(vm, timer_at(vm, by_id, middle), ID) < id;
        range = if is_before { middle + 1..range.end } else { range.start..middle };
    }
    let timer = timer_at(vm, by_id, range.start);
    let is_scripts = is_of_kind(vm, timer, Kind::Timeout) || is_of_kind(vm, timer, Kind::Interval);
    if number(vm, timer, ID) == id && is_scripts && !has_ended(vm, timer) {
        queue.end(timer);
        queue.tidy();
    }
}

/// How many timers are set.
pub fn count(vm: &Vm) -> u32 {
    Queue::of(vm).map_or(0, |queue| number(vm, queue.record, COUNT) as u32)
}

/// Whether a timer is set that keeps a program from ending.
pub fn has_strong(vm: &Vm) -> bool {
    Queue::of(vm).is_some_and(|queue| number(vm, queue.record, COUNT) > number(vm, queue.record, WEAK_COUNT))
}

/// When the next timer is due, on the host's clock.
pub fn next_due_ns(vm: &Vm) -> Option<u64> {
    Queue::of(vm).map(|queue| number(vm, queue.soonest(), DUE_NS) as u64)
}

/// Whether the next timer is due at `now_ns`. Times are compared as they were rounded when it was set.
pub fn is_due(vm: &Vm, now_ns: u64) -> bool {
    Queue::of(vm).is_some_and(|queue| number(vm, queue.soonest(), DUE_NS) <= now_ns as f64)
}

/// The next timer, for the caller to fire.
pub struct Fired<'s> {
    pub callback: Value<'s>,
    pub owner: Value<'s>,
}

/// Takes the next timer, whether or not it is due. An interval starts again.
pub fn take_next<'s>(cx: &Scope<'s>) -> Option<Fired<'s>> {
    let queue = Queue::of(cx)?;
    let timer = queue.soonest();
    let fired = Fired { callback: timer.get(cx, CALLBACK), owner: timer.get(cx, OWNER) };
    if is_of_kind(cx, timer, Kind::Interval) {
        queue.wind(timer);
        queue.sift_down(0);
    } else {
        queue.end(timer);
    }
    queue.tidy();
    Some(fired)
}

/// Ends the timers of cancelled owners. One whose result another owner is waiting for passes to that one.
pub fn drop_cancelled(vm: &Vm) {
    let Some(queue) = Queue::of(vm) else { return };
    let by_id = queue.vector(BY_ID);
    for timer in (0..by_id.len(vm)).map(|index| timer_at(vm, by_id, index)) {
        if has_ended(vm, timer) || !owner::is_cancelled(vm, timer.peek(vm, OWNER)) {
            continue;
        }
        let callback = timer.peek(vm, CALLBACK);
        let bound = callback.as_object().and_then(|callback| BoundFunction::of(vm, callback));
        match owner::heir_of_timer(vm, bound.map_or(callback, |bound| bound.target(vm).into())) {
            Some(heir) => timer.set(vm, OWNER, heir),
            None => queue.end(timer),
        }
    }
    queue.tidy();
}
