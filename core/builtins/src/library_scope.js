// Helpers for the rest of the library's JavaScript. Each keeps its common case in bytecode, where
// the JIT can fold it away, and leaves the rest to a native function.

// ToObject.
function asObject(value) {
  return typeof value === "object" && value !== null ? value : toObject(value);
}

// LengthOfArrayLike.
function lengthOf(object) {
  const length = object.length;
  if (typeof length === "number" && (length & 0x7fffffff) === length) return length | 0;
  return toLength(length);
}

// Turns a synchronous dispose method's outcome into a promise, without waiting for what it returns.
async function callIgnoringResult(method, receiver) {
  $call(method, receiver);
}
