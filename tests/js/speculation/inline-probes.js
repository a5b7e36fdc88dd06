// Compiled code hashes a key and follows its chain by itself. It must find just what the library put there.
const TURNS = 40; // Enough for `--eager`.

const long = "k".repeat(70), object = {}, symbol = Symbol();
const makeReader = () => new Function("map", "set", "key", "return `${map.get(key)} ${map.has(key)} ${set.has(key)}`");
const sorts = {
  ints: (i) => i * 7919 - 100000,
  atoms: (i) => Object.keys({ [`name${i}`]: 0 })[0],
  texts: (i) => `text${i}`,
  ropes: (i) => `${long.slice(50)}${i}` + long.slice(60),
  longTexts: (i) => long + i,
  wideTexts: (i) => `\u0100${i}`.slice(i & 1),
  objects: ((all) => (i) => (all[i] ??= {}))([]),
  symbols: ((all) => (i) => (all[i] ??= Symbol()))([]),
};
for (const [name, keyOf] of Object.entries(sorts)) {
  const read = makeReader(), map = new Map(), set = new Set();
  for (let i = 0; i < TURNS; i++) {
    assertEquals(read(map, set, keyOf(i)), "undefined false false", name);
    map.set(keyOf(i), i);
    set.add(keyOf(i));
    // The second time, the key has its hash; the third, it has an atom too.
    const key = keyOf(i >> 1);
    for (let time = 0; time < 3; time++) assertEquals(read(map, set, key) + (time === 1 && key in object), `${i >> 1} true truefalse`, name);
  }
  for (let i = 0; i < TURNS; i += 2) assert(map.delete(keyOf(i)));
  for (let i = 0; i < TURNS; i++) assertEquals(read(map, set, keyOf(i)), i & 1 ? `${i} true true` : "undefined false true", name);
  map.clear();
  assertEquals(read(map, set, keyOf(1)), "undefined false true");
  // Keys of other sorts, at a site that has seen only one.
  for (const key of [0, 1.5, NaN, 2n, "", object, symbol, null, undefined, true]) {
    assertEquals(read(new Map([[key, 1]]), new Set([key]), key), "1 true true");
    assertEquals(read(new Map([[key, undefined]]), new Set(), key), "undefined true false");
  }
  assertEquals(read(new Map([[0, 1]]), new Set([-0]), -0), "1 true true");
  assertEquals(read(new Map([[3, 1]]), new Set([3]), new Float64Array([3])[0]), "1 true true");
  assertThrows(TypeError, () => read(Object.setPrototypeOf(new Set(), Map.prototype), set, keyOf(1)));
}
