// A BigInt has at most 2^20 bits, and every way past that is refused.
const largest = 1n << 1048575n;
assertEquals(largest >> 1048574n, 2n);
assertThrows(RangeError, () => largest << 1n);
assertThrows(RangeError, () => largest + largest);
assertThrows(RangeError, () => largest * largest);
assertThrows(RangeError, () => 3n ** 30000000n);
assertThrows(RangeError, () => BigInt.asUintN(2 ** 40, -1n));
assertThrows(RangeError, () => BigInt("9".repeat(400000)));

// A long decimal is read in halves.
assertEquals(BigInt("1" + "0".repeat(20500) + "7"), 10n ** 20501n + 7n);
