// Inlined reads of collections check the receiver, and see every change.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
function warm(step) { for (let i = 0; i < 30000; i++) step(i); }
function throws(type, step) { try { step(); } catch (error) { return same(error.constructor, type); } same("no error", type.name); }

const key = {}, map = new Map([[key, 1]]), weak = new WeakMap([[key, 2]]);
const size = (collection) => collection.size, probe = (table, key) => `${table.get(key)} ${table.has(key)}`;
warm(() => same(size(map) + probe(weak, key), "12 true"));
map.set(0, 0);
same(size(map), 2);
same(size(new Set("abc")), 3);
same(size(Object.defineProperty(new Map(), "size", { value: 9 })), 9);
throws(TypeError, () => size({ __proto__: Map.prototype }));
same([probe(weak, {}), probe(weak, 1), probe(weak, Symbol())].join(), "undefined false,undefined false,undefined false");
weak.delete(key);
same(probe(weak, key), "undefined false");
throws(TypeError, () => probe(Object.setPrototypeOf(map, WeakMap.prototype), key));
console.log("ok");
