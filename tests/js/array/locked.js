// Arrays and objects that are closed, sealed or frozen keep their dense storage, and behave as sparse ones do.
"use strict";
const operations = [
  (a) => (a[0] = 9), (a) => (a[1] = 9), (a) => (a[7] = 9), (a) => delete a[0], (a) => delete a[1],
  (a) => (a.length = 1), (a) => (a.length = 9), (a) => (a.length = 4), (a) => Object.freeze(a), (a) => Object.seal(a),
  (a) => Object.defineProperty(a, 0, { writable: false }), (a) => Object.defineProperty(a, 2, { value: "x" }),
  (a) => Object.defineProperty(a, "length", { writable: false }), (a) => Object.create(a)[2], (a) => Object.assign({}, a),
  ...["push", "pop", "shift", "unshift", "reverse", "sort", "fill", "splice", "slice", "concat", "includes", "copyWithin"].map(
    (name) => (a) => Array.prototype[name].call(a, name === "sort" ? undefined : 1),
  ),
];
const attempt = (operation, a) => {
  try {
    return operation(a);
  } catch (error) {
    return error.name;
  }
};
const state = (a) => [Object.getOwnPropertyDescriptors(a), Object.isFrozen(a), Object.isSealed(a)];
function history(make, lock, isSparse, first, second) {
  const a = make();
  if (isSparse) Object.defineProperty(Object.defineProperty(a, 0, { enumerable: false }), 0, { enumerable: true });
  lock(a);
  return JSON.stringify([attempt(first, a), attempt(second, a), state(a)]);
}
let turn = 0;
for (const make of [() => [3, , 2.5, 1], () => ({ 0: "a", 2: {}, 3: 1, length: 4 })]) {
  for (const lock of [Object.preventExtensions, Object.seal, Object.freeze]) {
    for (const first of operations) {
      const second = operations[(turn++ * 7) % operations.length];
      assertEquals(history(make, lock, false, first, second), history(make, lock, true, first, second));
    }
  }
}
