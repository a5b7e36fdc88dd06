// `for-of` and `for-in`.

(function arrayThatChanges() {
  const array = [1, , 3];
  const seen = [];
  for (const item of array) {
    seen.push(item);
    if (item === 1) array.push(4);
  }
  assertEquals(seen.join(), "1,,3,4");
})();

const log = [];
function* source(name) {
  try {
    yield* [1, 2];
    log.push(`${name} ended`);
  } finally {
    log.push(`${name} closed`);
  }
}
outer: for (const x of source("outer")) {
  for (const y of source("inner")) {
    if (x === 1) continue outer;
    break outer;
  }
}
assertEquals(log.join(), "inner closed,inner closed,outer closed");

// The body's exception wins over one from `return`.
const badClose = { [Symbol.iterator]: () => ({ next: () => ({}), return: () => 1 }) };
assertThrows(RangeError, () => {
  for (const _ of badClose) throw new RangeError();
});
assertThrows(TypeError, () => {
  for (const _ of badClose) break;
});

(function keys() {
  const object = { __proto__: { inherited: 1, b: 1 }, b: 1, 2: 1, a: 1, 1: 1, gone: 1 };
  const seen = [];
  for (const key in object) {
    seen.push(key);
    delete object.gone;
  }
  assertEquals(seen.join(), "1,2,b,a,inherited");
})();

(function patchedArrayIterator() {
  const sum = (array) => {
    let total = 0;
    for (const item of array) total += item;
    return total;
  };
  assertEquals(sum([1, 2]), 3);
  const original = Array.prototype[Symbol.iterator];
  Array.prototype[Symbol.iterator] = function* () {
    yield 100;
  };
  const patched = sum([1, 2]);
  Array.prototype[Symbol.iterator] = original;
  assertEquals(patched, 100);
  assertEquals(sum([1, 2]), 3);
})();
