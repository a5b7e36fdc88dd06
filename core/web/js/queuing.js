// Queues, and the queuing strategies of streams.

// A linked list, since taking an array's first item can move all the others.
function newQueue() {
  return { first: undefined, last: undefined, length: 0, totalSize: 0 };
}

function enqueueItem(queue, value, size = 0) {
  if (!(size >= 0 && size < Infinity)) throw new RangeError("a chunk's size must be finite and not negative");
  const node = { value, size, next: undefined };
  if (queue.length++ === 0) queue.first = node;
  else queue.last.next = node;
  queue.last = node;
  queue.totalSize += size;
}

function dequeue(queue) {
  const { value, size, next } = queue.first;
  queue.first = next;
  if (--queue.length === 0) queue.last = undefined;
  // Rounding can take it below zero.
  queue.totalSize = Math.max(queue.totalSize - size, 0);
  return value;
}

function drain(queue, use) {
  while (queue.length > 0) use(dequeue(queue));
}

// Reads a QueuingStrategy. Its high-water mark is checked later, by `highWaterMarkOf`.
function toStrategy(value) {
  const strategy = toDictionary(value, "the strategy");
  const highWaterMark = optional(strategy.highWaterMark, (mark) => +mark);
  const size = optional(strategy.size, requireCallable);
  return { highWaterMark, hasSize: size !== undefined, sizeOf: size === undefined ? countOne : (chunk) => +size(chunk) };
}

function countOne() {
  return 1;
}

function highWaterMarkOf(strategy, usual) {
  const mark = strategy.highWaterMark ?? usual;
  if (!(mark >= 0)) throw new RangeError("the high-water mark must be a number that is not negative");
  return mark;
}

// Makes a method of an underlying source, sink or transformer into a function that always gives a promise.
function toAlgorithm(method, owner) {
  if (method === undefined) return () => resolvedWith(undefined);
  return (...args) => {
    try {
      return resolvedWith(method.$apply(owner, args));
    } catch (error) {
      return rejectedWith(error);
    }
  };
}

function queuingPart() {
  const { attach, brand } = part("recordsPart");
  const byLength = brand("ByteLengthQueuingStrategy");
  const byCount = brand("CountQueuingStrategy");
  const lengthOf = { size: (chunk) => chunk.byteLength }.size;
  const one = { size: () => 1 }.size;

  function strategyRecord(kind, init) {
    const { highWaterMark } = toDictionary(init, "the settings");
    return { kind, subkind: "", highWaterMark: highWaterMark === undefined ? illegal("a highWaterMark is required") : +highWaterMark };
  }

  class ByteLengthQueuingStrategy {
    constructor(init) { attach(this, strategyRecord("ByteLengthQueuingStrategy", init)); }

    get highWaterMark() { return byLength(this).highWaterMark; }
    get size() { return byLength(this), lengthOf; }
  }

  class CountQueuingStrategy {
    constructor(init) { attach(this, strategyRecord("CountQueuingStrategy", init)); }

    get highWaterMark() { return byCount(this).highWaterMark; }
    get size() { return byCount(this), one; }
  }

  return interfaces({ ByteLengthQueuingStrategy, CountQueuingStrategy });
}
