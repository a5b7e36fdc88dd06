// The shortcuts for plain promises stop when a script could notice them.
asyncTest(async () => {
  class Derived extends Promise {}
  assert(Derived.resolve().then() instanceof Derived);

  const { then } = Promise.prototype;
  let calls = 0;
  Promise.prototype.then = function (...handlers) {
    calls++;
    return then.apply(this, handlers);
  };
  await new Promise((resolve) => resolve(Promise.resolve()));
  assertEquals(calls, 1);
  Promise.prototype.then = then;

  Object.defineProperty(Promise, Symbol.species, { value: Derived });
  assert(Promise.resolve().then() instanceof Derived);
});
