// Keyed accesses that have seen one key must not assume it of the next.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
function warm(step) { for (let i = 0; i < 30000; i++) step(i); }

const symbol = Symbol(), object = { x: 1, y: 2, [symbol]: 3, 0: 4, undefined: 5 };
const read = (object, key) => object[key], has = (object, key) => key in object && Object.hasOwn(object, key);
const literal = (key) => ({ [key]: 1 }), write = (object, key) => { object[key] = 9; };
warm(() => { same(read(object, "x") + has(object, "x"), 2); literal("x"); write({ x: 0 }, "x"); });
same(["y", symbol, "0", 0, undefined, { toString: () => "y" }, "z"].map((key) => read(object, key)).join(), "2,3,4,4,5,2,");
same([symbol, "0", "toString", "z"].map((key) => has(object, key)).join(), "true,true,false,false");
same(read({ __proto__: { get x() { return 6; } } }, "x"), 6);
same(["y", 0, "__proto__", ["z"]].map((key) => Object.keys(literal(key))).join(), "y,0,__proto__,z");
const target = { x: 0 };
write(target, "y");
write(Object.freeze(target), "x");
same(JSON.stringify(target), '{"x":0,"y":9}');
console.log("ok");
