// Spread, rest and `Object.assign` share a cache with assignment, and must not do what only assignment does.
const source = { a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7, h: 8, i: 9 };
const text = JSON.stringify;
for (let round = 0; round < 4; round++) {
  assertEquals(text({ b: 0, ...source, a: round }), `{"b":2,"a":${round},"c":3,"d":4,"e":5,"f":6,"g":7,"h":8,"i":9}`);
  const { a, ["c"]: c, ...rest } = source;
  assertEquals(Object.keys(rest).join(""), "bdefghi");
  assertEquals(text(Object.assign({ z: 0 }, source, { z: 1 })), text({ z: 1, ...source }));
  assertEquals(text({ get a() { return 0; }, ...source }), text(source));
  const symbol = Symbol();
  assertEquals({ ...Object.preventExtensions({ [symbol]: 1, a }) }[symbol], 1);
  assertEquals(Object.values(Object.preventExtensions({ [symbol]: 1, c })).join(), "3");
}

let calls = 0;
Object.defineProperty(Object.prototype, "b", { set() { calls++; }, configurable: true });
Object.defineProperty(Object.prototype, "d", { value: 0, configurable: true });
for (let round = 1; round < 4; round++) {
  assertEquals(text({ ...source }), text(source));
  const target = {};
  assertThrows(TypeError, () => Object.assign(target, source));
  assertEquals(Object.keys(target).join("") + calls, "ac" + round);
}
delete Object.prototype.b;
delete Object.prototype.d;
assertEquals(Object.getPrototypeOf({ ...JSON.parse('{"__proto__":null}') }), Object.prototype);

// A dictionary, by keys of every kind.
const table = Object.create({ inherited: -1, get computed() { return this.k0; } });
for (let i = 0; i < 300; i++) table["k" + i] = table[i] = i;
Object.defineProperty(table, "k7", { writable: false });
const bump = (key) => { table[key] = (table[key] ?? 0) + 1; return table[key]; };
for (let round = 1; round < 4; round++) {
  assertEquals(["k1", "k" + 7, "1" + 2, "inherited", "computed"].map(bump).join(), [1 + round, 7, 12 + round, round - 1, 0].join());
}
