// A getter of the object itself is called directly only while it is still that object's getter.
function same(got, want) { if (!Object.is(got, want)) throw new Error(`got ${String(got)}, want ${String(want)}`); }
function warm(step) { for (let i = 0; i < 30000; i++) step(i); }

const make = (value) => Object.defineProperty({}, "x", { get: () => value, configurable: true });
const read = (object) => object.x, first = make(1);
warm(() => same(read(first), 1));
same(read(make(2)), 2);
Object.defineProperty(first, "x", { get() { return this === first; } });
same(read(first), true);
Object.defineProperty(first, "x", { get: undefined });
same(read(first), undefined);
Object.defineProperty(first, "x", { value: 7 });
same(read(first), 7);
console.log("ok");
