// Booleans, null, undefined and strings where numbers are wanted.
const TURNS = 20; // Enough for `--eager`.
const VALUES = [true, false, null, undefined, "", " 12 ", "1.5", "0x10", "abc", "-0", 0, -0, 7, 2147483647, 0.5, NaN];
const OPERATORS = [
  (a, b) => a + b, (a, b) => a - b, (a, b) => a * b, (a, b) => a / b, (a, b) => a % b, (a, b) => a | b, (a, b) => a >>> b,
  (a, b) => a < b, (a, b) => a >= b, (a, b) => a == b, (a, b) => +a + -b, (a, b) => a++ + --b,
];
for (const operator of OPERATORS) {
  for (const [left, right] of [[3, true], [null, 2], [1.5, undefined], ["4", 2], [false, "1"]]) {
    const [hot, cold] = [0, 1].map(() => (0, eval)(`(${operator})`));
    const expected = VALUES.map((a) => VALUES.map((b) => cold(a, b)));
    for (let i = 0; i < TURNS; i++) hot(left, right);
    VALUES.forEach((a, row) => VALUES.forEach((b, column) => assertEquals(hot(a, b), expected[row][column])));
  }
}

const step = (value) => { value++; return -~value; };
for (let i = 0; i < TURNS; i++) assertEquals(step(BigInt(i)), BigInt(i + 2));
assertEquals(step(2n ** 64n - 1n), 2n ** 64n + 1n);
assertEquals(step(-3n), -1n);
assertEquals(step(1), 3);
