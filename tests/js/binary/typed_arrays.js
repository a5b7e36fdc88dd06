assertEquals(new Uint8ClampedArray(new Int8Array([-1, 1])).join(), "0,1");
assertEquals(new Uint8ClampedArray([0.5, 1.5, NaN, 300]).join(), "0,2,0,255");
assertEquals(new Int16Array([1, , "3", { valueOf: () => 4 }]).join(), "1,0,3,4");
assertEquals(Int8Array.from([1, 2].values(), (value) => value * 100).join(), "100,-56");
assertThrows(TypeError, () => new BigInt64Array(new Int32Array(1)));

// Overlapping copies read the source as it was, in either direction and across types.
assertEquals(Uint8Array.of(1, 2, 3, 4, 5).copyWithin(1, 0).join(""), "11234");
assertEquals(Uint8Array.of(1, 2, 3, 4, 5).copyWithin(0, 2).join(""), "34545");
const wide = new Uint16Array([0x0201, 0x0403, 0, 0]);
wide.set(new Uint8Array(wide.buffer, 0, 4));
assertEquals(wide.join(), "1,2,3,4");

const filled = new Float64Array(3000).fill(0.1, 1, -1);
assertEquals([filled[0], filled[1], filled[2998], filled[2999]].join(), "0,0.1,0.1,0");

const floats = Float32Array.of(NaN, -0, 0.5);
assert(floats.includes(NaN) && !floats.includes(0.1) && !Uint8Array.of(0).includes(256));
assertEquals(floats.indexOf(NaN), -1);
assertEquals(floats.indexOf(0), 1);

assertEquals(Int8Array.of(1, 2, 3).map((value) => value * 2).filter((value) => value > 2).join(), "4,6");
assertEquals(BigInt64Array.of(1n, 2n).reduceRight((sum, value) => sum * 10n + value), 21n);
