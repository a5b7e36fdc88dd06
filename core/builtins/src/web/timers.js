// Timers, queueMicrotask and performance.
//
// The engine holds the queue while any timer is set, and drops it when a run is cancelled. Its event
// loop reads the queue's `due`, on the host's clock, and calls `fire` once for each timer.
function timersPart(native) {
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
    const queue = native.timers() ?? { due: 0, fire, heap: [], byId: { __proto__: null } };
    timer.due = native.monotonicMs() + timer.delay;
    timer.order = ++lastOrder;
    queue.byId[`#${timer.id}`] = timer;
    place(queue.heap, timer, queue.heap.length);
    queue.due = queue.heap[0].due;
    native.setTimers(queue);
    return timer.id;
  }

  function remove(id) {
    const queue = native.timers();
    const timer = queue?.byId[`#${id}`];
    if (timer === undefined) return;
    delete queue.byId[`#${id}`];
    const { heap } = queue;
    const last = heap[heap.length - 1];
    heap.length--;
    if (last !== timer) place(heap, last, timer.index);
    if (heap.length === 0) native.setTimers(undefined);
    else queue.due = heap[0].due;
  }

  function fire() {
    const timer = native.timers().heap[0];
    remove(timer.id);
    if (timer.repeats) add(timer);
    const { callback, args } = timer;
    callback(...args);
  }

  function start(callback, delay, args, repeats) {
    requireCallable(callback);
    delay = +delay;
    delay = delay >= 0 && delay <= MAX_DELAY ? delay : 0;
    return add({ id: ++lastId, callback, args, delay, repeats, due: 0, order: 0, index: 0 });
  }

  return {
    setTimeout(callback, delay = 0, ...args) { return start(callback, delay, args, false); },
    setInterval(callback, delay = 0, ...args) { return start(callback, delay, args, true); },
    clearTimeout(id) { if (id !== undefined) remove(+id); },
    clearInterval(id) { if (id !== undefined) remove(+id); },
    queueMicrotask(callback) {
      requireCallable(callback);
      native.enqueue(() => callback());
    },
    performance: {
      now() { return native.monotonicMs(); },
      get timeOrigin() { return Math.round(Date.now() - native.monotonicMs()); },
    },
  };
}
