// A sum of int32s and a large whole number is computed in words, until a term is no such number.
const TURNS = 20; // Enough for `--eager`.
const ODD = [0.5, -0.5, -0, NaN, Infinity, 2 ** 47, -(2 ** 47) - 1, 2 ** 53, 2 ** 53 + 2, 2 ** 63, 1e300, "1", undefined];
const SUMS = [
  (terms, a, b) => (terms[0] + a + b) | 0,
  (terms, a, b) => (a - terms[0] - (b - terms[1]) + (a >>> 0)) >>> 0,
  (terms, a, b) => (terms[0] + terms[1] + a + b) ^ a,
];
for (const odd of ODD) {
  for (const sum of SUMS) {
    const [hot, cold] = [0, 1].map(() => (0, eval)(`(${sum})`));
    const terms = [2 ** 32 + 5, -(2 ** 40)];
    for (let i = 0; i < TURNS; i++) hot(terms, Math.imul(i, 0x9e3779b1), i);
    for (const changed of [terms, [odd, terms[1]], [odd, odd]]) {
      for (const a of [-1, 1, 2147483647]) assertEquals(hot(changed, a, -2), cold(changed, a, -2));
    }
  }
}

// A whole number that a field holds as a double.
class Point { constructor(x) { this.x = x ? x : 0; } }
const kept = [];
for (let i = 0; i < TURNS; i++) kept[i & 3] = new Point((i & 3) / 2);
assertEquals(kept.map(({ x }) => ["a", "b"][x]).join(), "a,,b,");
assertEquals(new Set([0, 1]).has(kept[2].x) && JSON.stringify(kept[2]), '{"x":1}');
