// Inline accesses through typed arrays and DataViews see their buffer shrink, grow and detach.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
function warm(step) { for (let i = 0; i < 30000; i++) step(i); }
function throws(type, step) { try { step(); } catch (error) { return same(error.constructor, type); } same("no error", type.name); }

const buffer = new ArrayBuffer(16, { maxByteLength: 64 }), bytes = new Uint8Array(buffer, 4), view = new DataView(buffer, 8);
const describe = (array) => `${array.length} ${array.byteLength} ${array.byteOffset} ${array.at(-1)} ${array[11]}`;
const roundTrip = (view, at, value, isLittle) => { view.setInt32(at, value, isLittle); return view.getUint16(at, isLittle); };
const readDouble = (view, at) => view.getFloat64(at);
warm(() => same(describe(bytes), "12 12 4 0 0"));
warm((i) => { same(roundTrip(view, 0, i, true), i); readDouble(view, 0); });
same(roundTrip(view, 1, 0x01020304, false), 0x0102);
same(roundTrip(view, "4", 2 ** 32 + 5.5, 1), 5);
for (const at of [5, -1, 2 ** 31, 2 ** 32]) throws(RangeError, () => roundTrip(view, at, 0, true));
view.setBigUint64(0, 0xffffff8400000010n);
same(readDouble(view, 0), NaN);
buffer.resize(10);
same(describe(bytes), "6 6 4 255 undefined");
throws(RangeError, () => readDouble(view, 0));
buffer.resize(32);
same(describe(bytes), "28 28 4 0 0");
same(roundTrip(view, 20, 9, true), 9);
buffer.resize(2);
same(describe(new Uint8Array(12)), "12 12 0 0 0");
same(`${bytes.length} ${bytes[0]}`, "0 undefined");
throws(TypeError, () => describe(bytes));
throws(TypeError, () => readDouble(view, 0));
buffer.transfer();
throws(TypeError, () => roundTrip(view, 0, 0, true));
throws(TypeError, () => readDouble({ getFloat64: view.getFloat64 }, 0));
console.log("ok");
