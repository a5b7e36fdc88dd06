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

// Operands that fit on the native stack give what the same ones give in scratch memory, where this shift takes them.
const FAR = 1100n, magnitudes = [0n, 1n, 2n ** 64n, 2n ** 128n - 1n, 3n ** 200n, 2n ** 512n - 1n, 2n ** 1024n - 1n, 2n ** 1024n];
const operands = magnitudes.flatMap((magnitude) => [magnitude, -magnitude]);
for (const left of operands) {
  for (const right of operands) {
    const [farLeft, farRight] = [left << FAR, right << FAR];
    assertEquals((left + right) << FAR, farLeft + farRight);
    assertEquals((left - right) << FAR, farLeft - farRight);
    assertEquals((left * right) << FAR, farLeft * right);
    if (right === 0n) continue;
    assertEquals(left / right, farLeft / farRight);
    assertEquals((left % right) << FAR, farLeft % farRight);
  }
}
