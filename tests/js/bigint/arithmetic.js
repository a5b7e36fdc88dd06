// Results agree on both sides of 2^127, where the small path hands over to the large one.
for (const bits of [31n, 63n, 64n, 126n, 127n, 128n, 200n]) {
  const power = 1n << bits;
  assertEquals(2n ** bits, power);
  assertEquals((power - 1n) * (power + 1n), power * power - 1n);
  assertEquals((-power - 1n) / power, -1n);
  assertEquals((-power - 1n) % power, -1n);
  assertEquals((-power - 1n) >> bits, -2n);
  assertEquals(-power & (power - 1n), 0n);
  assertEquals(~power ^ power, -1n);
  assertEquals(BigInt.asIntN(Number(bits) + 1, power), -power);
  assertEquals(BigInt.asUintN(Number(bits), -1n), power - 1n);
  assertEquals(BigInt(String(-power)), -power);
  assertEquals(BigInt(Number(power)), power);
  assert(power + 1n > Number(power) && power - 1n < Number(power) && power == Number(power));
}
assertEquals(BigInt.asIntN(0, -5n), 0n);
assertEquals(5n << -1n, 2n);
assertEquals((-1n) ** (1n << 200n), 1n);
assertEquals(-5n >> (1n << 200n), -1n);
assertEquals((-255n).toString(16), "-ff");
assert(0n > -0.5 && 0n < 0.5 && -1n < -0.5 && 1n << 2000n < Infinity);
assertEquals(BigInt(" 0b101\n"), 5n);
assertThrows(SyntaxError, () => BigInt("-0x1"));
assertThrows(RangeError, () => BigInt(0.5));
assertThrows(RangeError, () => 1n / 0n);
assertThrows(TypeError, () => 1n >>> 0n);
