// for-in asks a proxy about each key once, when that key's turn comes.
function keysOf(object, eachTurn = () => {}) {
  const seen = [];
  for (const key in object) seen.push(key), eachTurn();
  return seen.join();
}

for (const wrap of [(proxy) => proxy, (proxy) => Object.create(proxy), (proxy) => new Proxy(proxy, {})]) {
  const store = { x: 1, y: 2, z: 3 };
  assertEquals(keysOf(wrap(new Proxy(store, {})), () => delete store.y), "x,z");
  assertEquals(keysOf(wrap(new Proxy(store, {})), () => Object.defineProperty(store, "z", { enumerable: false })), "x");
}

// A key that is deleted can still be inherited, and one that is not enumerable hides an inherited one.
const child = Object.create({ b: 0, hidden: 0 }, { hidden: { value: 1 } });
Object.assign(child, { a: 1, b: 2 });
assertEquals(keysOf(new Proxy(child, {}), () => delete child.b), "a,b");

const asked = [];
const watch = (trap) => (target, key) => (asked.push(`${trap} ${key}`), Reflect[trap](target, key));
keysOf(new Proxy({ p: 1, q: 2 }, { has: watch("has"), getOwnPropertyDescriptor: watch("getOwnPropertyDescriptor") }));
assertEquals(asked.join(), "getOwnPropertyDescriptor p,getOwnPropertyDescriptor q");
