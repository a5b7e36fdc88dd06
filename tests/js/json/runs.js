// Items that need no script are written in runs. A replacer that changes nothing takes the general way.
const same = (_, value) => value;
const texts = ["", "a", "ab\n", 'abc"', "abcd", "\\bcde", "abcdefg\x1f", "abcdefgh", "abcdefgh\"", "é\x7f", "ā", "\ud800", "x".repeat(5000)];
const primitives = [...texts, 0, -0, -7, 1.5, 1e21, NaN, true, false, null, undefined, Symbol(), () => 0];
const nest = (depth) => (depth ? { depth, inner: [nest(depth - 1)], empty: {}, none: [] } : 1);
const samples = [
  primitives,
  Object.fromEntries(primitives.map((value, index) => [`k${index}`, value])),
  Object.fromEntries(texts.map((text, index) => [text, [index]])),
  { first: undefined, second: { only: undefined }, [Symbol()]: 1, get third() { return [, 1, , ]; } },
  Array.from({ length: 3000 }, (_, index) => (index % 7 ? index : { index })),
  [new Date(0), new Number(1), Object("s"), new Map(), Object.create(null), Object.assign([1], { toJSON: () => 2 })],
  nest(100),
];
for (const sample of samples) {
  for (const gap of [undefined, 1, 10, "\t-", "ā"]) assertEquals(JSON.stringify(sample, null, gap), JSON.stringify(sample, same, gap));
}
assertEquals(JSON.stringify({ a: [1, "b"], c: {} }, null, 1), '{\n "a": [\n  1,\n  "b"\n ],\n "c": {}\n}');

// A script that runs between two runs changes what is left.
const object = { a: 1, b: { toJSON() { delete object.c; object.d = 5; return 2; } }, c: 3, d: 4 };
assertEquals(JSON.stringify(object), '{"a":1,"b":2,"d":5}');
const array = [1, { toJSON() { array.length = 2; return 2; } }, 3];
assertEquals(JSON.stringify(array), "[1,2,null]");
const circle = { list: [] };
circle.list.push(circle);
assertThrows(TypeError, () => JSON.stringify(circle));
