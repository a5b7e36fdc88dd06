// Timers and queueMicrotask.
//
// The engine holds the queue while any timer is set, and drops it when a run is cancelled. Its event
// loop reads the next timer's `due`, on the host's clock, and its `owner`, and calls `fire` once for each timer.
// After it has cancelled an owner, it calls `sweep`. A *weak* timer, such as that of `AbortSignal.timeout`, does not
// keep a program from ending: the loop reads `strongCount` for that.
//
// A limit can end one call in the middle of a change, while other calls go on. So `byId` is the truth, and the heap is
// made again from it if a change was left unfinished.
function timersPart() {
  const MAX_DELAY = 2 ** 31 - 1;
  let lastId = 0;
  let lastOrder = 0;

  const isEarlier = (a, b) => a.due < b.due || (a.due === b.due && a.order < b.order);

  // Moves `timer` from `index` of the binary heap to where it belongs.
  function place(heap, timer, index) {
    const moveFrom = (from) => {
      (heap[index] = heap[from]).index = index;
      index = from;
    };
    while (index > 0 && isEarlier(timer, heap[(index - 1) >> 1])) moveFrom((index - 1) >> 1);
    for (let child; (child = 2 * index + 1) < heap.length; moveFrom(child)) {
      if (child + 1 < heap.length && isEarlier(heap[child + 1], heap[child])) child++;
      if (!isEarlier(heap[child], timer)) break;
    }
    (heap[index] = timer).index = index;
  }

  function add(timer) {
    const queue = timers() ??
      { due: 0, owner: undefined, strongCount: 0, isChanging: false, fire, sweep, heap: [], byId: { __proto__: null } };
    beginChange(queue);
    timer.due = monotonicMs() + timer.delay;
    timer.order = ++lastOrder;
    timer.owner = timerOwner();
    queue.byId[`#${timer.id}`] = timer;
    enter(queue, timer);
    endChange(queue);
    setTimers(queue);
    return timer.id;
  }

  function enter(queue, timer) {
    if (!timer.isWeak) queue.strongCount++;
    place(queue.heap, timer, queue.heap.length);
  }

  function remove(id) {
    const queue = timers();
    const timer = queue?.byId[`#${id}`];
    if (timer === undefined) return;
    beginChange(queue);
    delete queue.byId[`#${id}`];
    if (!timer.isWeak) queue.strongCount--;
    const { heap } = queue;
    const last = heap[heap.length - 1];
    heap.length--;
    if (last !== timer) place(heap, last, timer.index);
    endChange(queue);
  }

  function beginChange(queue) {
    if (queue.isChanging) {
      queue.heap = [];
      queue.strongCount = 0;
      for (const key in queue.byId) enter(queue, queue.byId[key]);
    }
    queue.isChanging = true;
  }

  function endChange(queue) {
    if (queue.heap.length === 0) return setTimers(undefined);
    queue.due = queue.heap[0].due;
    queue.owner = queue.heap[0].owner;
    queue.isChanging = false;
  }

  function sweep() {
    const queue = timers();
    queue.isChanging = true;
    for (const key in queue.byId) {
      const timer = queue.byId[key];
      const heir = timerHeir(timer.owner, timer.callback);
      if (heir === undefined) delete queue.byId[key];
      else timer.owner = heir;
    }
    beginChange(queue);
    endChange(queue);
  }

  function fire() {
    const timer = timers().heap[0];
    remove(timer.id);
    if (timer.repeats) add(timer);
    timer.callback.$apply(undefined, timer.args);
  }

  function start(callback, delay, args, repeats) {
    requireCallable(callback);
    delay = +delay;
    delay = delay >= 0 && delay <= MAX_DELAY ? delay : 0;
    return add({ id: ++lastId, callback, args, delay, repeats, isWeak: false, due: 0, order: 0, index: 0 });
  }

  return {
    // For other parts. No script can clear such a timer, since its id is no number.
    schedule(callback, delay, isWeak) {
      add({ id: `task ${++lastOrder}`, callback, args: [], delay, repeats: false, isWeak, due: 0, order: 0, index: 0 });
    },
    setTimeout(callback, delay = 0, ...args) { return start(callback, delay, args, false); },
    setInterval(callback, delay = 0, ...args) { return start(callback, delay, args, true); },
    clearTimeout(id) { if (id !== undefined) remove(+id); },
    clearInterval(id) { if (id !== undefined) remove(+id); },
    queueMicrotask(callback) {
      requireCallable(callback);
      enqueue(() => callback());
    },
  };
}
