// Built-ins skip steps whose results they know, but only for as long as they do.
const TURNS = 40; // Enough for `--eager`.

// The keys that a shape keeps, which `for-in` shares.
const listKeys = (object) => { const keys = []; for (const key in object) keys.push(key); return keys.join(); };
const parent = {}, child = () => Object.defineProperty({ __proto__: parent, a: 1, [Symbol()]: 2, b: 3 }, "c", {});
for (let i = 0; i < TURNS; i++) {
  const keys = Object.keys(child());
  assertEquals(keys.join(), "a,b");
  keys[0] = keys.pop();
  assertEquals(listKeys(child()), i > TURNS / 2 ? "a,b,z" : "a,b");
  if (i === TURNS / 2) parent.z = 1;
}
assertEquals(Object.keys(Object.assign(child(), { 0: 1 })).join(), "0,a,b");

// A species is read without a call only while its getter is the library's.
const part = (bytes) => bytes.subarray(1);
class Bytes extends Uint8Array {}
for (let i = 0; i < TURNS; i++) assertEquals(part(i & 1 ? new Bytes(4) : new Uint8Array(4)).constructor, i & 1 ? Bytes : Uint8Array);
Object.defineProperty(Bytes, Symbol.species, { get: () => Int8Array });
assertEquals(part(new Bytes(4)).constructor, Int8Array);

// Built-ins resume a generator directly, unless it is running or its `next` is another.
function* numbers(during) { yield 1; during?.(); yield 2.5; }
for (let i = 0; i < TURNS; i++) assertEquals([...new Set(numbers())].join(), "1,2.5");
const running = numbers(() => new Set(running));
assertThrows(TypeError, () => new Set(running));
const patched = Object.assign(numbers(), { next: numbers.prototype.return });
numbers.prototype.next.call(patched);
assertEquals(new Set(patched).size, 0);

// An atom is scanned for escapes once.
for (let i = 0; i < TURNS; i++) assertEquals(JSON.stringify({ a: "a", 'q"': 'q"', n: "\n" }), '{"a":"a","q\\"":"q\\"","n":"\\n"}');

// Short arrays are searched with no general steps, unless a string has to be flattened or a prototype has an index.
const rope = (text) => "r".repeat(20) + text, few = ["ab", {}, , rope("x"), 1, "a" + "c".repeat(1)];
for (let i = 0; i < TURNS; i++) assertEquals([rope("x"), rope("y"), "ac", few[1], {}, "1"].map((item) => few.indexOf(item)).join(), "3,-1,5,1,-1,-1");
assertEquals(Array.prototype.indexOf.call(Object.setPrototypeOf([, "b"], ["a"]), "a"), 0);

// Tags are known without a lookup only while there are none.
const tags = () => [{}, [], "", 1].map((value) => Object.prototype.toString.call(value).slice(8, -1)).join();
for (let i = 0; i < TURNS; i++) assertEquals(tags(), "Object,Array,String,Number");
Object.prototype[Symbol.toStringTag] = "Any";
assertEquals(tags(), "Any,Any,Any,Any");
delete Object.prototype[Symbol.toStringTag];

// A long BigInt times a short one is made in place.
for (const short of [1n, -3n, 2n ** 32n, 2n ** 64n - 1n]) {
  for (const long of [2n ** 1120n - 1n, -(2n ** 1152n) + 1n, 2n ** 1152n]) assertEquals(long * short, (short << 70n) * long >> 70n);
}

// Constructors that a built-in calls get a new `this` of the right shape.
class Base { constructor(x) { this.x = x; } }
class Derived extends Base {}
function Replacing() { return Replacing; }
for (let i = 0; i < TURNS; i++) {
  const made = [Reflect.construct(Base, [i], Derived), Reflect.construct(Derived, [i]), Reflect.construct(Base, [i])];
  assertEquals(made.map((object) => object.constructor.name + object.x).join(), `Derived${i},Derived${i},Base${i}`);
  assert(Reflect.construct(Replacing, []) === Replacing);
}
