// Weak collections keep an entry for as long as its key lives.

const keys = Array.from({ length: 50 }, (_, n) => (n % 2 ? {} : Symbol()));
const map = new WeakMap(keys.map((key, n) => [key, [n]]));
keys.forEach((key, n) => n % 3 === 0 && assert(map.delete(key)));
keys.forEach((key, n) => assertEquals(map.get(key)?.[0], n % 3 === 0 ? undefined : n));
assert(!map.has(1) && !map.delete("text"));
assertThrows(TypeError, () => new WeakSet([Symbol.for("registered")]));
assertEquals(new WeakRef({ tag: 1 }).deref().tag, 1);

const registry = new FinalizationRegistry(() => {});
registry.register(keys[0], "held", keys[1]);
assert(registry.unregister(keys[1]));
assert(!registry.unregister(keys[1]));
assertThrows(TypeError, () => registry.register(keys[0], keys[0]));
