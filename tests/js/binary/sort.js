for (const Type of [Float16Array, Float32Array, Float64Array]) {
  const sorted = Type.of(NaN, 1, 0, -Infinity, -0, -NaN, -1, Infinity).sort();
  const expected = [-Infinity, -1, -0, 0, 1, Infinity, NaN, NaN];
  assert(expected.every((value, index) => Object.is(sorted[index], value)));
}
assertEquals(BigInt64Array.of(1n, -(2n ** 63n), -1n).sort().join(), "-9223372036854775808,-1,1");
assertEquals(Uint8Array.of(1, 200, 30).toSorted((left, right) => right - left).join(), "200,30,1");

// Long enough to be split in place. An odd multiplier permutes the 16-bit integers.
const shuffled = new Int16Array(1 << 16);
for (let index = 0; index < shuffled.length; index++) shuffled[index] = index * 40503;
for (const sorted of [shuffled.toSorted(), new Float64Array(shuffled).sort()]) {
  for (let index = 0; index < sorted.length; index += 61) assert(sorted[index] === index - 32768);
}
