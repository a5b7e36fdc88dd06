// Methods written in JavaScript look native, and ignore what scripts do to globals and prototypes.
const { map, filter, toSorted, reduce, join } = Array.prototype;
const RealTypeError = TypeError;
assert(String(map).includes("[native code]"));
assertEquals(Object.hasOwn(map, "prototype"), false);
assertThrows(TypeError, () => new map(() => 0));

let intercepted = 0;
const spy = { get: () => void intercepted++, set: () => void intercepted++, configurable: true };
const input = Array.from({ length: 40 }, (_, index) => (index * 7) % 40);
Object.defineProperty(Array.prototype, 0, spy);
Object.defineProperty(Object.prototype, 1, spy);
for (const name of ["asObject", "define", "sortList", "TypeError"]) globalThis[name] = null;

const sorted = toSorted.call(input, (a, b) => a - b);
const text = join.call(map.call(filter.call(sorted, (item) => item < 3), (item) => item * 2));
delete Array.prototype[0];
delete Object.prototype[1];

assertEquals(text, "0,2,4");
assertEquals(intercepted, 0);
assertThrows(RealTypeError, () => reduce.call([], () => 0));
