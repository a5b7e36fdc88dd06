// Hot BigInt arithmetic still grows, throws, and meets other types.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
function warm(step) { for (let i = 0; i < 30000; i++) step(i); }
function throws(type, step) { try { step(); } catch (error) { return same(error.constructor, type); } same("no error", type.name); }

const mix = (left, right) => (left * right + left) % right, shift = (left, right) => left << right, add = (left, right) => left + right;
warm(() => same(mix(9n, 7n) + shift(1n, 2n) + add(1n, 1n), 8n));
same(mix(-(2n ** 300n) - 5n, 2n ** 200n), -5n);
same(mix(2n ** 64n, 2n ** 64n - 1n), 1n);
same(shift(-5n, -1n), -3n);
throws(RangeError, () => mix(1n, 0n));
throws(RangeError, () => shift(1n, 2n ** 40n));
throws(TypeError, () => mix(1n, 1));
same(`${mix(9, 7)} ${add(1n, "1")} ${add(Object(1n), 1n)}`, "2 11 2");
console.log("ok");
