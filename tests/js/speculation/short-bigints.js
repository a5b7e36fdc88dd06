// BigInts that compiled code keeps in machine words, and what happens when they outgrow those.
const TURNS = 20; // Enough for `--eager`.
const MASK = 0xffffffffffffffffn;
const EDGES = [0n, 1n, -1n, 0xffffffffn, 1n << 32n, 1n << 63n, -(1n << 63n), MASK, -MASK, 1n << 64n, -(3n ** 90n)];

// Each is compared with a copy of itself that stays cold.
const FUNCTIONS = [
  (a, b) => (a * 6364136223846793005n + b) & 0xffffffffffffffffn,
  (a, b) => BigInt.asUintN(64, (a ^ (a << 13n)) - b),
  (a, b) => BigInt.asIntN(64, a * b) >> 7n,
  (a, b) => BigInt.asIntN(17, a | b) ^ BigInt.asIntN(64, b),
  (a, b) => (BigInt.asUintN(64, a) >> 33n) | (b & 255n),
  (a, b) => BigInt.asIntN(64, a) & BigInt.asUintN(64, b),
  (a, b) => BigInt.asIntN(64, a) | BigInt.asUintN(64, b),
  (a, b) => (a * b + a) * (a - b),
  (a, b) => (a + b) >> 1n,
  (a, b) => Number(BigInt.asUintN(64, a + b)),
  (a, b) => Number(BigInt.asIntN(64, a - b)),
  (a, b) => { const sum = a + b; return b === 77777n ? [sum, sum * 2n].join() : sum & 15n; },
  (a, b) => { let x = a; for (let i = 0; i < 3; i++) x = (x * 31n + b) & 0xffffffffffffffffn; return x; },
];
for (const hot of FUNCTIONS) {
  const cold = (a, b) => (0, eval)(`(${hot})`)(a, b);
  for (let i = 0; i < TURNS; i++) hot(BigInt(i) * 0x123456789n, BigInt(i & 63));
  assertEquals(hot(5n, 77777n), cold(5n, 77777n));
  for (const a of EDGES) for (const b of EDGES) assertEquals(hot(a, b), cold(a, b));
  assertThrows(TypeError, () => hot(Symbol(), 1n));
}

const widen = (int) => BigInt(int) * -3n;
for (let i = 0; i < TURNS; i++) assertEquals(Number(widen(i - 9)), (9 - i) * 3);
assertEquals(widen(-2147483648), 6442450944n);
assertEquals(widen(2 ** 40), -3298534883328n);
assertThrows(RangeError, () => widen(0.5));

// 64-bit typed arrays.
const [signed, unsigned] = [new BigInt64Array(2), new BigUint64Array(2)];
const throughSigned = (value, index) => ((signed[index] = value), signed[index]);
const throughUnsigned = (value, index) => ((unsigned[index] = value + 1n), unsigned[index]);
for (let i = 0; i < TURNS; i++) {
  assertEquals(throughSigned(BigInt(-i), i & 1), BigInt(-i));
  assertEquals(throughUnsigned(BigInt(i), i & 1), BigInt(i + 1));
}
for (const value of EDGES) {
  assertEquals(throughSigned(value, 0), BigInt.asIntN(64, value));
  assertEquals(throughUnsigned(value, 0), BigInt.asUintN(64, value + 1n));
}
assertEquals(throughSigned("7", 0), 7n);
assertEquals(throughSigned(1n, 2), undefined);
assertThrows(TypeError, () => throughSigned(1, 0));
unsigned.buffer.transfer();
assertEquals(throughUnsigned(1n, 0), undefined);

// Comparisons, with each other and with small numbers.
const COMPARISONS = [
  (a, b) => `${a < b} ${a <= b} ${a > b} ${a >= b} ${a === b} ${a != b} ${!a} ${a > 0} ${a <= -1}`,
  (a, b) => { const [x, y] = [a & 0xffffffffffffffffn, BigInt.asUintN(64, b)]; return `${x < y} ${x >= y} ${x === y} ${!x}`; },
  (a, b) => { const [x, y] = [BigInt.asIntN(64, a), BigInt.asUintN(64, b)]; return `${x < y} ${x === y} ${x ? 1 : 0}`; },
];
for (const hot of COMPARISONS) {
  for (let i = 0; i < TURNS; i++) hot(BigInt(i & 7), BigInt(i & 3));
  for (const a of EDGES) for (const b of EDGES) assertEquals(hot(a, b), (0, eval)(`(${hot})`)(a, b));
}
assertEquals(COMPARISONS[0](1n, 1.5), "true true false false false true false true false");
assertEquals(COMPARISONS[0](1n, "1"), "false true false true false false false true false");

// A few limbs against one.
const LONG = 3n ** 200n;
for (const divisor of [1n, 7n, -10n, MASK, 1n << 64n]) {
  for (const dividend of [LONG, -LONG]) assertEquals((dividend / divisor) * divisor + (dividend % divisor), dividend);
}
for (const count of [0n, 1n, 64n, 65n, 316n, 317n, 320n, 4000n]) assertEquals(LONG >> count, LONG / 2n ** count);
assertEquals(LONG & (2n ** 130n - 1n), LONG % 2n ** 130n);
assertEquals(255n & LONG, LONG % 256n);
assertEquals(LONG / (LONG << 200n), 0n);
assertThrows(RangeError, () => LONG % 0n);
