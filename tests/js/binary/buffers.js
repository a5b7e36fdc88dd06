assertThrows(RangeError, () => new ArrayBuffer(2 ** 31));
assertThrows(RangeError, () => new Float64Array(2 ** 28));

// Bytes that a shrink cut off come back as zeros, whether or not the buffer moves.
const buffer = new ArrayBuffer(8, { maxByteLength: 4096 });
const tracking = new Uint8Array(buffer).fill(9);
const fixed = new Uint16Array(buffer, 2, 3);
buffer.resize(6);
assertEquals(fixed.length, 0);
assertEquals(fixed[0], undefined);
buffer.resize(8);
assertEquals(tracking.join(""), "99999900");
buffer.resize(4096);
assertEquals(tracking.lastIndexOf(9), 5);
assertEquals(fixed[0], 0x909);

const heir = buffer.transferToFixedLength(3);
assert(buffer.detached && !heir.resizable);
assertEquals(tracking.length, 0);
assertThrows(TypeError, () => tracking.fill(0));
assertEquals(new Uint8Array(heir.transfer(5)).join(""), "99900");

const view = new DataView(new ArrayBuffer(12), 1);
view.setUint32(1, 0x01020304);
assertEquals(view.getUint16(2, true), 0x0302);
view.setBigInt64(3, -2n, true);
assertEquals(view.getBigUint64(3, true), 2n ** 64n - 2n);
view.setFloat16(0, 1.00048828125000022);
assertEquals(view.getFloat16(0), 1.0009765625);
assertThrows(RangeError, () => view.getInt32(8));

// A copy of no bytes may start past the end of a buffer that has just shrunk.
for (const copy of [(array, at) => array.slice(at), (array, at) => array.copyWithin(at, 2), (array, at) => array.buffer.slice(at)]) {
  const array = new Uint8Array(new ArrayBuffer(64, { maxByteLength: 64 })).fill(1);
  const result = copy(array, { valueOf: () => (array.buffer.resize(0), 60) });
  assertEquals(`${new Uint8Array(result)}`, result === array ? "" : "0,0,0,0");
}
