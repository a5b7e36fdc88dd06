// Sites that have seen too many shapes or callees for a case of each.
const TURNS = 100; // Enough for `--eager`.

const classes = Array.from({ length: 24 }, (_, n) => (0, eval)(`(class { f${n} = ${n}; get size() { return this.f${n}; } })`));
const things = classes.map((Class) => new Class());
const sizeOf = (thing) => thing.size;
for (let i = 0; i < TURNS; i++) assertEquals(sizeOf(things[i % 24]), i % 24);
Object.defineProperty(classes[3].prototype, "size", { get: () => "other" });
Object.defineProperty(classes[4].prototype, "size", { value: "data" });
Object.defineProperty(classes[5].prototype, "size", { get: undefined });
Object.defineProperty(classes[6].prototype, "size", { get() { throw new RangeError(); } });
Object.defineProperty(things[7], "size", { value: "own" });
delete classes[8].prototype.size;
assertEquals([3, 4, 5, 7, 8, 9].map((n) => sizeOf(things[n])).join(), "other,data,,own,,9");
assertThrows(RangeError, () => sizeOf(things[6]));
assertEquals(sizeOf(new Map([[1, 2]])), 1);
assertEquals(sizeOf("text"), undefined);
assertThrows(TypeError, () => sizeOf(null));

const adders = Array.from({ length: 24 }, (_, n) => (0, eval)(`(function (a, b) { return this.base + a + b + ${n}; })`));
const self = { base: 100 };
const FORWARDERS = [
  (f, a, b) => f.call(self, a, b),
  (f, a, b) => f.apply(self, [a, b]),
  (f, ...rest) => f.apply(self, rest),
  (f, a, b) => Reflect.apply(f, self, [a, b]),
];
for (const forward of FORWARDERS) {
  for (let i = 0; i < TURNS; i++) assertEquals(forward(adders[i % 24], i, 1), 101 + i + (i % 24));
  assertEquals(forward(Math.max, 1, 2), 2);
  assertEquals(forward(adders[0].bind({ base: 0 }), 1, 2), 3);
  assertEquals(forward(new Proxy(adders[0], { apply: (_, __, list) => list.join() }), 1, 2), "1,2");
  assertThrows(TypeError, () => forward(class {}, 1, 2));
  assertThrows(TypeError, () => forward({ __proto__: Function.prototype }, 1, 2));
}

const reflect = (list) => Reflect.apply(adders[0], self, list);
for (let i = 0; i < TURNS; i++) assertEquals(reflect([i, 1]), 101 + i);
assertEquals(reflect({ length: 2, 0: 1, 1: 2 }), 103);
assertEquals(reflect([1, , 2]), NaN);
assertThrows(TypeError, () => reflect(undefined));

const isTagged = (value) => value.tagged;
for (let i = 0; i < TURNS; i++) assertEquals(isTagged(i % 3 === 0), undefined);
Boolean.prototype.tagged = 1;
assertEquals(isTagged(true), 1);
Object.defineProperty(Boolean.prototype, "tagged", { get() { "use strict"; return this; } });
assertEquals(isTagged(false), false);

// It leaves no frame of its own, in any tier.
const depth = () => new Error().stack.split("\n").length;
const [direct, reflected] = [() => depth(), () => Reflect.apply(depth, null, [])];
for (let i = 0; i < TURNS; i++) assertEquals(reflected(), direct());
