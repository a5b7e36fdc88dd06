// The library's quick ways give what its general ones do, also when what they assume stops being true.
const TURNS = 40; // Enough for `--eager`.

// Bound functions that are new at each call.
function add(a, b) { return this.base + a + b; }
const callBound = (bound) => bound(1);
for (let i = 0; i < TURNS; i++) assertEquals(callBound(add.bind({ base: i }, 2)), i + 3);
assertEquals(callBound(add.bind({ base: 1 }, 2, 5)), 8);
assertEquals(callBound(add.bind({ base: "" })), "1undefined");
assertEquals(callBound(Math.max.bind(null, 4)), 4);
assertEquals(callBound(add.bind({ base: 1 }).bind(null, 2)), 4);
assertThrows(TypeError, () => callBound(class {}.bind(null, 2)));
assertEquals(`${add.bind(0, 1).name} ${add.bind(0, 1).length}`, "bound add 1");
// Their own properties are made late, from what the target had when they were bound.
const early = Array.from({ length: 5 }, () => add.bind(0, 1, 2, 3));
Object.defineProperties(add, { name: { value: 1 }, length: { value: Infinity } });
assertEquals(`${add.bind(0, 1).name} ${add.bind(0, 1).length}`, "bound  Infinity");
assertEquals(`${early[0].name} ${early[0].length} ${early[1].bind().name}`, "bound add 0 bound bound add");
early[2].extra = 1;
assertEquals(Reflect.ownKeys(early[2]).join(), "length,name,extra");
assert(delete early[3].name && delete early[3].length);
assertEquals(`${Reflect.ownKeys(early[3]).length}${early[3].name}`, "0");
assertEquals(Object.getOwnPropertyDescriptor(Object.freeze(early[4]), "name").value, "bound add");

// Short constants against strings that are no atoms, and then wide ones.
const sort = (word) => (word === "abc" ? 1 : word === "abcdefg" ? 2 : word === "" ? 3 : word === "sixteen of units" ? 4 : 0);
const words = "abc,abd,abcdefg,abcdeff,,ab,sixteen of units,sixteen of unitz,sixteen of units!".split(",");
for (let i = 0; i < TURNS; i++) assertEquals(words.map(sort).join(""), "102030400");
assertEquals(sort("\u0100".repeat(20).concat("abc").slice(20) + ""), 1);
assertEquals(sort(`\u0161${"bc"}`), 0);
assertEquals(sort("sixteen of " + "units".repeat(3)), 0);

// Arrays of holes, and heirs of a prototype that varies.
const holes = (length) => new Array(length);
const heir = (prototype) => Object.create(prototype);
const parents = [{ n: 0 }, { n: 1 }];
for (let i = 0; i < TURNS; i++) {
  assertEquals(holes(i & 7).length, i & 7);
  assertEquals(0 in holes(3), false);
  assertEquals(heir(parents[i & 1]).n, i & 1);
}
assertEquals(holes(1e5).length, 1e5);
assertEquals(holes("3")[0], "3");
assertThrows(RangeError, () => holes(-1));
assertEquals(heir([5])[0], 5);
assertEquals(Object.getPrototypeOf(heir(null)), null);
assertThrows(TypeError, () => heir(1));

// What the library reads through the shared cache.
const tag = (value) => Object.prototype.toString.call(value);
class Point { x = 1; }
for (let i = 0; i < TURNS; i++) {
  assertEquals(tag("") + tag(i) + tag(new Point()), "[object String][object Number][object Object]");
  assertEquals(JSON.stringify([new Point(), "a"]), '[{"x":1},"a"]');
}
Object.defineProperty(String.prototype, Symbol.toStringTag, { get() { "use strict"; return typeof this; }, configurable: true });
Point.prototype[Symbol.toStringTag] = "Point";
Point.prototype.toJSON = () => 0;
assertEquals(tag("") + tag(new Point()), "[object object][object Point]");
assertEquals(JSON.stringify([new Point(), "a"]), '[0,"a"]');

// Elements that start as numbers and take another kind of value.
const widened = (list, index, value) => ((list[index] = value), list);
for (let i = 0; i < TURNS; i++) {
  assertEquals(widened([1, 2], i % 3, "a")[i % 3], "a");
  assertEquals(widened([], 0, null).length, 1);
}
assertEquals(widened([0.5, 1], 1, "a").join(), "0.5,a");
assertEquals(widened([1], 3, "a").join(), "1,,,a");
assertEquals(widened(Object.freeze([1, 2]), 0, "a").join(), "1,2");
assertEquals(widened(Object.preventExtensions([1]), 1, "a").join(), "1");
assertEquals(widened(new Int8Array(1), 0, "7")[0], 7);

// `parseInt` of a number reads its text.
const whole = (number) => parseInt(number);
for (let i = 0; i < TURNS; i++) assertEquals(whole(i + 1.5) + whole(-i - 1.5) + whole(i), i);
assertEquals([1e21, 5e-7, 2 ** 31, -(2 ** 31) - 0.5, NaN, Infinity, "0x1f"].map(whole).join(), "1,5,2147483648,-2147483648,NaN,NaN,31");
assertEquals(whole(-0.5), -0);
assertEquals(whole(-0), 0);

// `push` of several values, and `concat`.
const grown = (list, other) => (list.push(1, 0.5, "a"), list.concat(other, 2));
for (let i = 0; i < TURNS; i++) assertEquals(grown([i], [3]).join(), `${i},1,0.5,a,3,2`);
assertEquals(1 in grown([], [, 3]).slice(2), false);
assertEquals(grown([], Object.assign([3, 4], { [Symbol.isConcatSpreadable]: false })).length, 5);
assertEquals(grown([], { length: 2, [Symbol.isConcatSpreadable]: true }).length, 6);
assertEquals(grown(new (class extends Array {})(), []).constructor === Array, false);
assertThrows(TypeError, () => grown(Object.seal([]), []));

// The keys of a `for`-`in` that the shape keeps.
const keysOf = (object) => { let keys = ""; for (const key in object) keys += key; return keys; };
class Pair { a = 1; b = 2; }
for (let i = 0; i < TURNS; i++) assertEquals(keysOf(i & 1 ? new Pair() : { c: 1 }), i & 1 ? "ab" : "c");
assertEquals(keysOf(Object.assign(new Pair(), [7])), "0ab");
Pair.prototype.inherited = 0;
assertEquals(keysOf(new Pair()), "abinherited");
assertEquals(keysOf(null) + keysOf("xy") + keysOf(new Proxy({ p: 1 }, {})), "01p");

// Brands and prototypes.
class Stamp extends class { constructor(object) { return object; } } { #mark; static has = (object) => #mark in object; }
const [stamped, bare] = [new Stamp({ a: 1 }), { a: 1 }];
const parentOf = (object) => Object.getPrototypeOf(object);
const character = (codePoint) => String.fromCodePoint(codePoint);
for (let i = 0; i < TURNS; i++) {
  assertEquals(Stamp.has(i & 1 ? stamped : bare), (i & 1) === 1);
  assertEquals(parentOf(bare), Object.prototype);
  assertEquals(character(i).charCodeAt(), i);
}
assertEquals(Stamp.has(new Stamp(bare)), true);
assertThrows(TypeError, () => Stamp.has(1));
assertEquals(parentOf(Object.setPrototypeOf(bare, stamped)), stamped);
assertEquals(parentOf(Object.prototype), null);
assertEquals(parentOf(new Proxy({}, { getPrototypeOf: () => Math })), Math);
assertEquals(parentOf(1), Number.prototype);
assertEquals(character(0x1f600), "\u{1F600}");
assertThrows(RangeError, () => character(-1));

// `forEach` of a map or a set, which sees changes to it and none to its iterators.
const visit = (collection, action) => {
  let seen = "";
  collection.forEach((value, key, self) => { seen += `${key}${value}`; action(self, key); });
  return seen;
};
for (let i = 0; i < TURNS; i++) assertEquals(visit(new Map([[1, 2]]), () => {}) + visit(new Set([3]), () => {}), "1233");
Object.getPrototypeOf(new Map().keys()).next = Object.getPrototypeOf(new Set().keys()).next = null;
const churn = (self, key) => { self.delete(key); if (key < 9) self.set?.(key + 1, 0) ?? self.add(key + 1); };
assertEquals(visit(new Map([[1, 2]]), churn), "122030405060708090");
assertEquals(visit(new Set([7]), churn), "778899");
assertEquals(visit(new Set([1, 2]), (self) => self.clear()), "11");
assertThrows(TypeError, () => Map.prototype.forEach.call(new Set(), () => {}));

// The extremes of several numbers, and remainders of negative ones.
const spread = (a, b, c) => `${Math.min(a, b, c)} ${1 / Math.max(a, b, c, -9)}`;
for (let i = 0; i < TURNS; i++) assertEquals(spread(i & 3, 4, -1), "-1 0.25");
assertEquals([spread(-0, -1, -2), spread(1, 0.5, 2), spread(1, 2, NaN), spread(1, 2, "4")].join(), "-2 -Infinity,0.5 0.5,NaN NaN,1 0.25");
for (const [a, b, rest] of [[-7, 3, -1], [7, -3, 1], [-6, 3, -0], [6, -3, 0], [-0, 0, NaN], [-(2 ** 63), 3, -2], [-Infinity, 2, NaN]]) {
  assertEquals(a % b, rest);
}
assertEquals([-1, 255, 0, 1.5].map((byte) => new Int8Array([0, 0, -1, 0]).subarray(1).indexOf(byte, 1)).join(), "1,-1,2,-1");
